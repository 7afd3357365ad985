//! The Lua API and the layers of settings.

use crate::harness::*;
use serde_json::{Value, json};

/// The report's frames for a script over the tiny scene.
#[track_caller]
fn frames(script: &str, flags: &str) -> Vec<Value> {
    let folder = Folder::scripted(&tiny_scene(), script);
    folder.render(flags);
    folder.json("out/report.json")["frames"].as_array().unwrap().clone()
}

fn position(frame: &Value) -> glam::DVec3 {
    serde_json::from_value(frame["camera"]["position"].clone()).unwrap()
}

#[test]
fn later_layers_win() {
    let folder =
        Folder::scripted(&merged(&tiny_scene(), json!({ "include": ["lib/base.json"], "size": [12, 12] })), "");
    folder.write("lib/base.json", r#"{ "size": [11, 11], "render": { "exposure": 3 }, /* merged first */ }"#);
    let width = |script: &str, flags: &str| {
        folder.write("script.lua", script);
        folder.render(flags);
        let frame = folder.json("out/report.json")["frames"][0].clone();
        assert_eq!(frame["exposure"], 3.0);
        frame["size"][0].clone()
    };
    let (set, capture) =
        ("set('size', {13, 13})", "animate('size', {{0, {9, 9}}}) capture { name = 'a', size = {14, 14} }");
    assert_eq!([width("", ""), width(set, ""), width(capture, ""), width(capture, "--size 15x15")], [12, 13, 14, 15]);
}

#[test]
fn captures_take_their_frames_from_the_timeline() {
    let script = r#"
        animate("camera.position", { {0, {0, 0, 4}}, {3, {3, 0, 4}} })
        capture { name = "late", start = 2, duration = 0.5 }
        capture { name = "hero", time = 1.3, set = { ["camera.fov"] = 90 } }"#;
    let all = frames(script, "");
    assert_eq!(
        all.iter().map(|frame| &frame["files"]["color"]).collect::<Vec<_>>(),
        ["late_0008.png", "late_0009.png", "hero.png"]
    );
    assert_eq!((position(&all[1]).x, &all[2]["frame"]), (2.25, &json!(5)));
    assert_near(position(&all[2]).x, 1.3, 1e-12);
    assert_eq!([frames(script, "--frames 5").len(), frames(script, "--capture la*").len()], [1, 2]);
    assert_eq!(frames(r#"animate("camera.fov", { {0, 30}, {2, 50} })"#, "").len(), 8);
}

#[test]
fn an_orbit_starts_on_z_and_turns_toward_x() {
    let orbit =
        frames("camera.orbit { target = {0, 1, 0}, radius = 2, elevation = 30, from = 0, to = 360, duration = 1 }", "");
    assert_numbers(&orbit[0]["camera"]["position"], &[0.0, 2.0, 3_f64.sqrt()], 1e-9);
    assert_numbers(&orbit[1]["camera"]["position"], &[3_f64.sqrt(), 2.0, 0.0], 1e-9);
    let late = "camera.orbit { target = {0, 0, 0}, radius = 2 } set('duration', 1) on_frame(function() assert(get('camera.position').y > 1.7) end)";
    assert_numbers(
        &frames(late, "--set camera.elevation=60")[1]["camera"]["position"],
        &[1.0, 3_f64.sqrt(), 0.0],
        1e-9,
    );
    let framed = frames("camera.orbit { duration = 2 }", "");
    framed.iter().for_each(|frame| assert_near(position(frame).length(), position(&framed[0]).length(), 1e-9));
}

#[test]
fn a_path_meets_its_keys_or_keeps_its_speed() {
    let keys = "{ time = 0, position = {0, 0, 9} }, { time = 1, position = {1, 0, 8} }, { time = 4, position = {12, 3, 4}, fov = 20 }";
    let timed = frames(&format!("camera.path {{ {keys} }}"), "");
    assert_numbers(&timed[4]["camera"]["position"], &[1.0, 0.0, 8.0], 1e-9);
    assert_near(timed[8]["camera"]["intrinsics"]["fy"].as_f64().unwrap(), 8.0 / 15_f64.to_radians().tan(), 1e-6);
    let steady = frames(&format!("camera.path {{ {keys}, constant_speed = true }}"), "--set fps=16");
    let steps: Vec<f64> = steady.windows(2).map(|pair| position(&pair[0]).distance(position(&pair[1]))).collect();
    steps.iter().for_each(|step| assert_near(step / steps[0], 1.0, 0.01));
}

#[test]
fn shots_cut_and_follow() {
    let script = r#"
        animate("objects.box", { {0, { position = {0, 0, 0}, rotation = {0, 0, 0} }}, {1, { position = {4, 0, 0}, rotation = {0, 180, 0} }} })
        camera.follow { object = "box", offset = {0, 1, 3} }
        camera.follow { object = "box", offset = {0, 1, 3}, rotate = true, start = 0.5 }
        camera.cut { time = 0.75, position = {9, 9, 9}, target = "box" }"#;
    let all = frames(script, "");
    for (frame, expected) in all[1..].iter().zip([[1.0, 1.0, 3.0], [5.0, 1.0, 0.0], [9.0; 3]]) {
        assert_numbers(&frame["camera"]["position"], &expected, 1e-9);
    }
}

#[test]
fn colours_blend_in_linear_light() {
    let folder = Folder::scripted(
        &tiny_scene(),
        r##"animate("objects.box.material.color", { {0, "#000000"}, {1, "#ff0000"} })"##,
    );
    assert_eq!(folder.linear("--frames 2").middle(), [0.5, 0.0, 0.0, 1.0]);
}

#[test]
fn scripts_read_settings_arguments_modules_and_tables() {
    let script = r#"
        assert(get("camera.fov") == 33 and get("objects.box.scale") == 1 and get("objects.nothing") == nil)
        assert(get("camera.position").z == 4 and args.count == 3 and args.word == "hi")
        assert(require("lib.twice")(21) == 42 and require("lib.twice") == require("lib/twice"))
        assert(read_json("data.json").point:length() == 5)
        local rows = read_csv("track.csv")
        assert(#rows == 2 and rows[2].time == 1.5 and rows[1].name == "a, b")
        assert(select(2, pcall(function() return rows[1].Time end)):find("did you mean `time`"))
        assert(vec(1, 0, 0):cross { 0, 1, 0 } * 2 - 1 == vec(-1, -1, 1))
        assert(vec(1, 0, 0):rotated({ 0, 1, 0 }, 90):distance { 0, 0, -1 } < 1e-12)
        local order = {}
        for key in pairs { z = 1, a = 1, 7, m = 1 } do order[#order + 1] = key end
        assert(table.concat(order) == "1amz")
        animate("camera.roll", function(time) return time * 8 end)
        on_frame(function(frame, time) assert(get("camera.roll") == frame * 2) end)
        print("all", "read")"#;
    let folder = Folder::scripted(&merged(&tiny_scene(), json!({ "duration": 0.5 })), script);
    folder.write("lib/twice.lua", "return function(x) return 2 * x end");
    folder.write("data.json", r#"{ "point": [3, 4, 0] }"#);
    folder.write("track.csv", "\u{feff}time, name\r\n0,\"a, b\"\r\n1.5,c\r\n  \r\n");
    folder.render("--set camera.fov=33 --arg count=3 --arg word=hi").expect(0, &["all\tread"]);
}

#[test]
fn scripts_cannot_leave_their_folder() {
    let folder = Folder::new();
    folder.write("secret.json", "1");
    let attempts = [
        ("os.execute('true')", "sandboxed"),
        ("io.open('x', 'w')", "sandboxed"),
        ("read_json('../secret.json')", "outside"),
        ("assert(load('\\27Lua'))", "binary chunk"),
        ("capture { name = '../up' }", "would leave the output folder"),
        ("local s = 'x' while true do s = s .. s end", "1 GB"),
    ];
    for (script, cause) in attempts {
        folder.write("scene/script.lua", script);
        folder.run("render scene/script.lua").expect(2, &["script.lua", cause]);
    }
    assert_eq!(folder.list(""), ["scene", "secret.json"]);
}

#[test]
fn endless_scripts_are_stopped() {
    let scripts = [
        "while true do pcall(function() while true do end end) end",
        "string.find(('a'):rep(99), ('a*'):rep(40) .. 'b')",
    ];
    std::thread::scope(|scope| {
        for script in scripts {
            scope.spawn(move || {
                Folder::scripted(&tiny_scene(), script).run("render scene.json").expect(2, &["ran for 10 s"])
            });
        }
    });
}

#[test]
fn a_failed_check_exits_1_and_keeps_the_picture() {
    let script =
        "capture { name = 'a', check = function(frame)\n assert(frame.luminance.mean > args.least, 'too dark') end }";
    let folder = Folder::scripted(&tiny_scene(), script);
    folder.run("render scene.json --arg least=0.9").expect(1, &["script.lua:2", "too dark"]);
    assert_eq!(folder.list("out"), ["a.png", "report.json"]);
    folder.render("--arg least=0.05");
}

#[test]
fn a_cut_waits_for_its_time_and_framing_ignores_other_captures() {
    let cut = frames("set('duration', 0.5) camera.cut { time = 0.25, position = {5, 0, 0} }", "");
    assert_eq!([position(&cut[0]).x, position(&cut[1]).x], [0.0, 5.0]);
    let moving = "set('camera', null) animate('objects.box.position', { {0, {0, 0, 0}}, {2, {9, 0, 0}} }) capture { name = 'a', time = 0 }";
    assert_eq!(
        position(&frames(moving, "")[0]),
        position(&frames(&format!("{moving} capture {{ name = 'z', time = 2 }}"), "")[0])
    );
}
