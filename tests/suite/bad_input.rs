//! Mistakes get their file, line, cause and a likely fix, and nothing is written.

use crate::harness::*;
use serde_json::json;

#[track_caller]
fn refused(folder: &Folder, flags: &str, mentions: &[&str]) {
    folder.run(&format!("render scene.json {flags}")).expect(2, mentions);
    assert!(!folder.path("out").exists());
}

#[test]
fn scene_mistakes() {
    let cases: [(&str, &[&str]); 13] = [
        ("{\n\"camra\": {} }", &["scene.json:2", "did you mean `camera`"]),
        ("{ \"objects\": { \"a\": {\n\n \"shape\": \"spere\" } } }", &["scene.json:3", "did you mean `sphere`"]),
        ("{ \"fps\": 24\n \"seed\": 1 }", &["scene.json:1", "comma"]),
        ("{ \"fps\": 24,\n \"fps\": 25 }", &["scene.json:2", "twice"]),
        ("{ \"fps\": 1e999 }", &["`fps`"]),
        ("{ \"size\": [99999, 1] }", &["at most"]),
        ("{ \"duration\": 1e9 }", &["limit"]),
        ("{ \"version\": 2 }", &["newer cavok"]),
        ("{ \"include\": \"scene.json\" }", &["includes itself"]),
        ("{ \"objects\": { \"a\": { \"shape\": \"box\",\n \"radius\": 1 } } }", &["scene.json:2", "takes `size`"]),
        ("{ \"objects\": { \"a\": { \"parent\": \"b\" }, \"b\": { \"parent\": \"a\" } } }", &["cycle"]),
        ("{ \"objects\": { \"a\": {\n \"model\": \"gone.glb\" } } }", &["scene.json:2", "gone.glb"]),
        ("{ \"camera\": {\n \"position\": [1, 2, 3], \"target\": [1, 2, 3] } }", &["scene.json:2", "degenerate"]),
    ];
    let folder = Folder::new();
    for (text, mentions) in cases {
        folder.write("scene.json", text);
        refused(&folder, "", mentions);
    }
}

#[test]
fn script_mistakes() {
    let cases: [(&str, &[&str]); 11] = [
        ("\nanimte('fps')", &["script.lua:2", "did you mean `animate`"]),
        ("camera.orbt {}", &["script.lua:1", "did you mean `orbit`"]),
        ("\ncamera.orbit { raduis = 2 }", &["script.lua:2", "did you mean `radius`"]),
        ("\n\nset('objects.box.material.roughnes', 1)", &["script.lua:3", "did you mean `roughness`"]),
        ("\nset('objects.bx.position', {1, 2, 3})", &["script.lua:2", "did you mean `box`"]),
        ("set('camera.fov', 0/0)", &["script.lua:1", "finite"]),
        ("\nif then", &["script.lua:2"]),
        ("\nlocal v = vec(1, 'a', 3)", &["script.lua:2", "three numbers"]),
        ("animate('camera.fov', { {1, 30}, {0, 40} })", &["order of time"]),
        (
            "set('duration', 9)\non_frame(function(frame)\n assert(frame < 30, 'late') end)",
            &["script.lua:3", "late", "7.5 s"],
        ),
        ("animate('camera.position', { {0, {0, 0, 4}}, {2, {0, 0, -4}} })", &["script.lua:1", "degenerate", "frame 4"]),
    ];
    for (script, mentions) in cases {
        refused(&Folder::scripted(&tiny_scene(), script), "", mentions);
    }
}

#[test]
fn flag_mistakes() {
    let folder = Folder::with(&merged(&tiny_scene(), json!({ "duration": 1 })));
    refused(&folder, "--set render.tonmap=aces", &["--set render.tonmap", "did you mean `tonemap`"]);
    refused(&folder, "--set camera.position=[1,2", &["not valid JSON"]);
    refused(&folder, "--aov detph", &["did you mean `depth`"]);
    refused(&folder, "--frames 50", &["from 0 to 3"]);
    refused(&folder, "--capture mian", &["did you mean `main`"]);
    refused(&folder, "-o out/one.png", &["two outputs"]);
    refused(&folder, "--report out/x/../main_0000.png", &["two outputs"]);
    refused(&folder, "--dry-run --set camera.position=[0,0,0]", &["degenerate"]);
    refused(&folder, "--report scene.json", &["overwrite an input"]);
}

#[test]
fn files_as_editors_save_them_give_the_same_picture() {
    let (folder, text) = (Folder::with(&tiny_scene()), format!("// note\n{:#}\n", tiny_scene()));
    folder.render("-o clean.png");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), text.replace('\n', "\r").into_bytes(), utf16]
    {
        folder.write("scene.json", bytes);
        folder.render("-o saved.png");
        assert!(folder.read("saved.png") == folder.read("clean.png"));
    }
}

#[test]
fn blank_pictures_are_never_silent() {
    let folder = Folder::with(&tiny_scene());
    refused(&folder, "--set camera.target=[0,0,9] --strict", &["sees no object"]);
    folder.render("--set camera.target=[0,0,9]").expect(0, &["warning"]);
    assert_eq!(folder.json("out/report.json")["warnings"][0]["code"], "empty-view");
    folder.render("--set objects.box.material.unlit=false --set environment.intensity=0").expect(0, &["all black"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_missing_adapter_exits_3_with_the_fix() {
    let folder = Folder::with(&tiny_scene());
    for line in ["render scene.json", "doctor"] {
        let hidden = [("VK_ICD_FILENAMES", folder.path("none.json")), ("VK_DRIVER_FILES", folder.path("none.json"))];
        Ran::of(folder.command(line).envs(hidden)).expect(3, &["apt-get install mesa-vulkan-drivers libvulkan1"]);
    }
    folder.run("render scene.json --device 99").expect(3, &["cavok doctor"]);
}
