use crate::harness::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

struct Stream(Child, Lines<BufReader<ChildStdout>>);

impl Stream {
    fn open(folder: &Folder, flags: &str) -> Self {
        let mut child = folder
            .command(&format!("stream scene.json {flags}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    fn send(&mut self, line: impl std::fmt::Display) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
        serde_json::from_str(&self.1.next().unwrap().unwrap()).unwrap()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn a_stream_gives_the_files_that_a_script_would() {
    let lidar = json!({ "mount": "ball", "channels": 4, "columns": 32 });
    let scene = room(
        json!({ "fps": 4, "weather": "clear", "environment": null, "lidars": { "scan": lidar }, "output": { "aovs": ["flow_back"], "coco": true } }),
    );
    let script = r#"set("duration", 1) on_frame(function(frame) set("objects.ball.position", { frame / 8, 0, -3 }) if frame == 1 then set("weather", "rain") end end)"#;
    let folder = Folder::with(&scene);
    folder.write("a.lua", script);
    folder.write("idle.lua", "on_frame(function() end)");
    let expected = folder.frames("--script a.lua");
    for flags in ["-o live", "-o live --script idle.lua"] {
        let mut stream = Stream::open(&folder, flags);
        for frame in 0..4 {
            let mut line = json!({ "objects.ball": { "position": [frame as f64 / 8.0, 0, -3] }, "tag": [frame] });
            if frame == 1 {
                line["weather"] = json!("rain");
            }
            let answer = stream.send(line);
            assert_eq!(
                [&answer["frame"], &answer["time"], &answer["tag"]],
                [&json!(frame), &json!(frame as f64 / 4.0), &json!([frame])]
            );
            for sensor in 0..2 {
                assert_eq!(
                    answer["captures"][sensor]["digests"],
                    expected[4 * sensor + frame]["digests"],
                    "{frame} of {sensor}"
                );
            }
            assert_eq!(
                folder.read(answer["captures"][0]["files"]["color"].as_str().unwrap()),
                folder.read(&format!("out/main_{frame:04}.png"))
            );
        }
        drop(stream);
        assert_eq!(folder.json("live/coco.json"), folder.json("out/coco.json"));
    }
}

#[test]
fn a_bad_line_is_answered_changes_nothing_and_the_stream_goes_on() {
    let folder = Folder::with(&room(json!({})));
    let mut stream = Stream::open(&folder, "");
    let first = stream.send("\u{feff}{}\r\n");
    let faults = [
        ("{nonsense", "one JSON object"),
        ("[1]", "one JSON object"),
        (r#"{"objects.ball.radius": 2, "camera.fvo": 3}"#, "did you mean `fov`"),
        (r#"{"objects.ball.radius": 2, "objects.ball.parent": "ball"}"#, "cycle"),
        (r#"{"objects.ball.radius": 2, "objects.new.model": "gone.glb"}"#, "gone.glb"),
        (r#"{"objects.ball.material.textures.color": "scene.json"}"#, "scene.json"),
        (r#"{"fps": 3}"#, "cannot change"),
        (r#"{"output.aovs": ["flow"]}"#, "flow_back"),
        (r#"{"capture": "mian"}"#, "did you mean `main`"),
    ];
    for (line, message) in faults {
        let answer = stream.send(line);
        assert!(answer["error"].as_str().unwrap().contains(message), "{answer}");
    }
    let next = stream.send("{}");
    assert_eq!([&next["frame"], &next["captures"][0]["digests"]], [&json!(1), &first["captures"][0]["digests"]]);
    assert_eq!(stream.send(r#"{"capture": []}"#)["captures"], json!([]));
}

#[test]
fn an_edit_of_a_height_field_uploads_only_its_tile() {
    let field = json!({ "heightfield": { "samples": [129, 129], "size": [64, 64] } });
    let scene =
        merged(&map_view(json!({})), json!({ "terrain": null, "quality": "fast", "objects": { "field": field } }));
    let folder = Folder::with(&scene);
    let mut stream = Stream::open(&folder, "-o {aov}.npy --aov depth");
    let mut uploaded =
        |line: Value| stream.send(line)["captures"][0]["counters"]["uploaded_mesh_bytes"].as_u64().unwrap();
    let whole = uploaded(json!({}));
    assert_eq!(uploaded(json!({ "objects.field.position": [0, 1, 0] })), 0);
    assert_eq!(
        uploaded(json!({ "objects.field.heightfield.edits.pit": { "row": 11, "column": 21, "heights": [[-2, -3]] } })),
        whole / 16
    );
    let depth = folder.array("depth.npy");
    assert_near(depth.at(10, 5)[0], 1001.0, 1e-3);
    assert_near(depth.at(11, 5)[0], 999.0, 1e-3);
    let outside = stream.send(json!({ "objects.field.heightfield.edits.pit.column": 128 }));
    assert!(outside["error"].as_str().unwrap().contains("reaches past"));
}

#[test]
#[ignore = "needs Python"]
fn the_python_example_drives_the_rover() {
    let (folder, binary) = (Folder::new(), std::path::Path::new(env!("CARGO_BIN_EXE_cavok")));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut python = std::process::Command::new(std::env::var("CAVOK_PYTHON").unwrap_or("python3".into()));
    python
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/robot/simulate.py"), "3"])
        .env("PATH", path)
        .current_dir(folder.path(""));
    assert!(Ran::of(&mut python).expect(0, &[]).stdout.lines().last().unwrap().starts_with("at 0.16"));
    assert_eq!(folder.array("out/front_0002.depth.npy").shape, [400, 640]);
}
