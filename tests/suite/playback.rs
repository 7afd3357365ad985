use crate::harness::*;
use crate::robots::with_arm;
use serde_json::{Value, json};

const CLEAN: &str = "time,x,y,yaw (deg),shoulder (deg),slide (m)\n0,0,1,170,0,0\n1,2.5,1,-170,90,0.5\n";

fn recorded(playback: Value) -> Folder {
    let cameras = json!({ "tool": { "mount": { "object": "arm", "part": "slider" }, "size": [4, 4] } });
    with_arm(
        json!({ "fps": 2, "quality": "fast", "sensor": "tool", "cameras": cameras, "playback": { "arm": playback } }),
    )
}

/// Where the slider is, half way through.
#[track_caller]
fn assert_half_way(folder: &Folder, flags: &str) {
    let frames = folder.frames(flags);
    assert_eq!(frames.len(), 2);
    assert_numbers(&frames[1]["camera"]["position"], &[1.25 - 0.5_f64.sqrt(), 1.0 - 0.5_f64.sqrt(), 0.25], 1e-6);
}

#[test]
fn a_pose_file_as_people_save_it_plays_as_a_clean_one() {
    let folder = recorded(json!("poses.csv"));
    let saved = [
        CLEAN.to_string(), CLEAN.replace("(m)", "(m),note").replace("0.5", "0.5,checked"),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n\r\n").to_uppercase()),
        format!("Run 7, by time\n\n{}\n,,,\n", CLEAN.replace(',', " , ")),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        CLEAN.replace(',', "\t"),
        "# timestamp tx ty yaw_deg shoulder_deg slide[mm]\n1 2.5 1 -170 90 500\n0  0  1  170 0 0\n".into(),
        "\"Time (ms)\",\"Arm.x (cm)\",arm_y,yaw_deg,arm.shoulder [rad],slide (m),\n0,0,1,170,0,0,\n500,125,1,,,,\n1000,250,1,-170,1.57079632679,\"0,5\",\n".replace("\"0,5\"", "0.5"),
        "t,Object,x,y,qx,qy,qz,qw,shoulder (deg),slide (m)\n0,ARM,0,1,0,0,0.9961947,0.0871557,0,0\n1,arm,2.5,1,0,0,-0.9961947,0.0871557,90,0.5\n".into(),
    ];
    for text in saved {
        folder.write("poses.csv", &text);
        println!("{text}");
        assert_half_way(&folder, "");
    }
    let lines = r#"{"time": 1700000000000000000, "position": [0, 1, 0], "rotation": [0, 0, 170], "joints": {"shoulder": 0, "slide": 0}, "vx": 3}

        {"Time": 1700000001000000000, "objects": {"arm": {"position": [2.5, 1, 0], "rotation": [0, 0, -170]}}, "shoulder": 90, "slide": 0.5}"#;
    folder.write("poses.jsonl", lines);
    assert_half_way(
        &folder,
        r#"--set playback.arm={"file":"poses.jsonl","angles":"degrees","origin":"first","time_unit":"ns","ignore":["v*"]}"#,
    );
}

#[test]
fn what_a_pose_file_leaves_in_doubt_is_named() {
    let folder = recorded(json!("poses.csv"));
    let faults: [(&str, &str, &[&str]); 11] = [
        ("\n1,", "\n#REF!,", &["poses.csv:3", "not a number"]),
        ("2.5", "\"2,500\"", &["thousands"]),
        ("yaw (deg)", "yaw", &["poses.csv:2", "degrees or radians"]),
        ("time", "step", &["no header with a `time` column"]),
        ("2.5", "2,5", &["poses.csv:3", "decimal commas"]),
        ("2.5", "N/A", &["poses.csv:3", "\"N/A\" in place of a number"]),
        ("2.5", "", &["poses.csv:3", "lacks one of its 3 numbers"]),
        ("\n0,", "\n1700000000,", &["`origin`"]),
        ("slide (m)", "slid (m)", &["poses.csv", "did you mean `slide`"]),
        ("slide (m)", "slide (in)", &["unknown unit"]),
        (",y,", ",x,", &["two columns"]),
    ];
    for (right, wrong, mentions) in faults {
        folder.write("poses.csv", CLEAN.replace(right, wrong));
        folder.refuses("", mentions);
    }
}

#[test]
fn recordings_can_be_retimed_read_by_scripts_and_resumed() {
    let folder = recorded(json!({ "file": "poses.csv", "start": 1, "speed": 0.5, "step": true }));
    folder.write("poses.csv", CLEAN);
    folder.write("read.lua", r#"on_frame(function(_, time) assert(get("objects.arm.position").x == (time < 3 and 0 or 2.5)) end) set("duration", 4)"#);
    assert_eq!(folder.frames("--script read.lua").len(), 8);
    folder.write("poses.csv", CLEAN.replace("0.5", "0.6"));
    let kept = folder.frames("--script read.lua --resume").iter().filter(|frame| frame["resumed"] == true).count();
    assert_eq!(kept, 6);
}

#[test]
fn meshes_deform_and_their_flow_follows() {
    let mesh = json!({ "positions": [[-1, -1, 0], [0, -1, 0], [0, 1, 0]] });
    let folder = Folder::with(&merged(
        &front_view(32),
        json!({ "fps": 2, "objects": { "sheet": { "mesh": mesh } }, "playback": { "sheet": "a.jsonl" } }),
    ));
    folder.write("a.jsonl", "{\"t\":0,\"mesh\":{\"positions\":[[-1,-1,0],[0,-1,0],[0,1,0]]}}\n{\"t\":1,\"mesh\":{\"positions\":[[0,-1,2],[1,-1,2],[1,1,2]]}}");
    folder.render("-o {aov}{frame}.npy --aov depth,flow");
    assert_near(folder.array("depth1.npy").at(22, 20)[0], 4.0, 1e-5);
    assert_near(folder.array("flow0.npy").at(14, 20)[0], 8.0, 1e-3);
}
