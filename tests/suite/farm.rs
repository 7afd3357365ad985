//! Shards, resuming, merging, and faults along the way.

use crate::harness::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

pub fn turning(duration: f64) -> Folder {
    Folder::scripted(
        &merged(&tiny_scene(), json!({ "duration": duration })),
        r#"animate("objects.box.rotation", function(time) return { 0, 0, time * 17 } end)"#,
    )
}

fn images(folder: &Folder, name: &str) -> Vec<(String, Vec<u8>)> {
    let names = folder.list(name).into_iter().filter(|file| !file.starts_with("report"));
    names.map(|file| (file.clone(), folder.read(&format!("{name}/{file}")))).collect()
}

/// A run that reports its progress as JSON.
pub struct Running(pub Child, Box<dyn Iterator<Item = Value>>);

impl Running {
    pub fn start(folder: &Folder, flags: &str) -> Self {
        let mut child = folder
            .command(&format!("render scene.json --progress json {flags}"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        Self(child, Box::new(lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap())))
    }

    pub fn until(&mut self, event: &str) -> Value {
        self.1.find(|line| line["event"] == event).unwrap_or_else(|| panic!("no `{event}` event"))
    }

    /// Returns the exit code.
    pub fn signal(mut self, name: &str) -> Option<i32> {
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
        self.1.for_each(drop);
        self.0.wait().unwrap().code()
    }
}

#[test]
fn shards_make_the_whole_and_merge_names_the_gaps() {
    let folder = turning(2.5);
    folder.render("-o whole");
    for shard in [1, 3] {
        folder.render(&format!("--shard {shard}/3"));
    }
    assert_eq!(
        [1, 3].map(|shard| folder.json(&format!("out/report.{shard}-of-3.json"))["frames"].as_array().unwrap().len()),
        [4, 3]
    );
    std::fs::remove_file(folder.path("out/main_0009.png")).unwrap();
    assert_eq!(folder.run("merge out").expect(1, &["--frames 4-6,9"]).stdout, "4-6,9\n");
    folder.render("--frames 4-6,9");
    folder.run("merge out").expect(0, &["10 frames"]);
    assert!(images(&folder, "out") == images(&folder, "whole"));
    let frames = folder.json("out/report.json")["frames"]
        .as_array()
        .unwrap()
        .iter()
        .map(|frame| frame["frame"].clone())
        .collect::<Vec<_>>();
    assert_eq!(frames, (0..10).collect::<Vec<_>>());
    folder.render("--shard 40/40 -o spare").expect(0, &["0 frames"]);
}

#[test]
fn merge_spans_folders_and_notices_strangers() {
    let folder = turning(0.5);
    folder.render("--shard 1/2 -o a");
    folder.render("--shard 2/2 -o b");
    folder.write(
        "b/report.2-of-2.json",
        merged(&folder.json("b/report.2-of-2.json"), json!({ "processor": "another" })).to_string(),
    );
    folder.run("merge a b").expect(0, &["different drivers or processors"]);
    assert_eq!(folder.json("a/report.json")["frames"][1]["files"]["color"], "../b/main_0001.png");
    folder.render("--shard 2/2 -o b --set seed=2");
    folder.run("merge a b").expect(2, &["different scenes"]);
}

#[test]
fn resume_renders_exactly_what_changed() {
    let folder = crate::models::quad(
        json!({ "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }] }),
    );
    let script = |fov: u32| {
        format!(
            "capture {{ name = 'model' }} capture {{ name = 'ball', set = {{ objects = {{ quad = null, ball = {{ shape = 'sphere' }} }}, ['camera.height'] = {fov} }} }}"
        )
    };
    let rendered = || {
        folder.render("--script shots.lua --resume");
        let frames = folder.json("out/report.json")["frames"].as_array().unwrap().clone();
        frames
            .iter()
            .filter(|frame| frame["resumed"] != true)
            .map(|frame| frame["capture"].as_str().unwrap().to_string())
            .collect::<Vec<_>>()
    };
    folder.write("shots.lua", script(2));
    assert_eq!([rendered().len(), rendered().len()], [2, 0]);
    folder.write("shots.lua", script(3));
    assert_eq!(rendered(), ["ball"]);
    folder.write("map.png", png(1, &[[9, 99, 9, 255]]));
    assert_eq!(rendered(), ["model"]);
    folder.write("out/ball.png", "damaged");
    assert_eq!(rendered(), ["ball"]);

    // A run of one capture forgets none of the others, and rewrites no picture that is the same.
    let written = || std::fs::metadata(folder.path("out/ball.png")).unwrap().modified().unwrap();
    let before = written();
    folder.render("--script shots.lua --capture ball");
    assert_eq!((rendered().len(), written()), (0, before));
    assert_eq!(folder.list("out"), ["ball.png", "model.png", "report.json"]);
}

#[test]
fn resume_judges_a_failed_frame_again() {
    let folder =
        Folder::scripted(&tiny_scene(), "capture { name = 'a', check = function() return false, 'never' end }");
    for _ in 0..2 {
        folder.run("render scene.json --resume").expect(1, &["never"]);
    }
}

#[cfg(unix)]
#[test]
fn a_killed_run_resumes_to_the_bytes_of_an_unbroken_one() {
    let folder = turning(150.0);
    folder.render("-o whole");
    for signal in ["KILL", "TERM", "KILL", "INT"] {
        let mut running = Running::start(&folder, "--resume");
        (0..5).for_each(|_| drop(running.until("frame")));
        let code = running.signal(signal);
        let pictures = folder
            .list("out")
            .into_iter()
            .filter(|name| name.ends_with(".png"))
            .inspect(|name| drop(folder.image(&format!("out/{name}"))))
            .count();
        if signal != "KILL" {
            assert_eq!(code, Some(if signal == "INT" { 130 } else { 143 }));
            assert_eq!(folder.json("out/report.json")["frames"].as_array().unwrap().len(), pictures);
        }
    }
    let mut running = Running::start(&folder, "--resume");
    assert!(running.until("start")["kept"].as_u64().unwrap() >= 20);
    running.until("done");
    assert!(running.0.wait().unwrap().success() && images(&folder, "out") == images(&folder, "whole"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_exits_3_and_resumes() {
    let folder = turning(2.0);
    folder.render("-o whole");
    std::fs::create_dir(folder.path("out")).unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path("out/main_0003.png")).unwrap();
    folder.run("render scene.json").expect(3, &["main_0003.png", "No space left"]);
    std::fs::remove_file(folder.path("out/main_0003.png")).unwrap();
    folder.render("--resume").expect(0, &["and kept"]);
    assert!(images(&folder, "out") == images(&folder, "whole"));
}

#[test]
fn a_dry_run_lists_everything_and_needs_no_device() {
    let folder = turning(2.0);
    let plan =
        Ran::of(folder.command("render scene.json --dry-run --shard 2/4 --aov depth").env("VK_ICD_FILENAMES", "none"))
            .expect(0, &[])
            .json();
    assert_eq!(
        (plan["frames"].as_array().unwrap().len(), &plan["frames"][0]["files"]["depth"]),
        (2, &json!("out/main_0002.depth.exr"))
    );
    assert!(
        plan["inputs"][1].as_str().unwrap().ends_with("script.lua") && plan["outputs"][4] == "out/report.2-of-4.json"
    );
    assert_eq!(folder.list(""), ["scene.json", "script.lua"]);
}

#[cfg(unix)]
#[test]
fn watch_renders_each_save_and_outlives_mistakes() {
    let folder = Folder::scripted(&tiny_scene(), "");
    let mut running = Running::start(&folder, "--watch");
    running.until("done");
    folder.write("script.lua", "require('tint')");
    assert!(running.until("error")["message"].as_str().unwrap().contains("tint.lua"));
    folder.write("tint.lua", "set('objects.box.material.color', '#00ff00')");
    running.until("done");
    assert_eq!(folder.image("out/main.png").middle(), [0.0, 255.0, 0.0, 255.0]);
    assert_eq!(running.signal("INT"), Some(130));
}

#[test]
fn merge_refuses_other_assets_and_never_replaces_a_newer_report() {
    let folder = crate::models::quad(json!({}));
    folder.render("--set duration=0.1 --shard 1/2");
    folder.write("map.png", png(1, &[[1, 2, 3, 4]]));
    folder.render("--set duration=0.1 --shard 2/2");
    folder.run("merge out").expect(2, &["different scenes, assets"]);
    std::fs::remove_file(folder.path("out/report.1-of-2.json")).unwrap();
    folder.render("--set duration=0.2");
    folder.run("merge out").expect(2, &["different"]);
    assert_eq!(folder.json("out/report.json")["frames"].as_array().unwrap().len(), 5);
}
