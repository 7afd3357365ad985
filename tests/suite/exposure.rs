//! Automatic exposure.

use crate::harness::*;
use serde_json::{Value, json};

/// Nothing but an even light.
fn glow(exposure: Value) -> Value {
    json!({
        "size": [16, 16], "fps": 12, "environment": { "color": [1, 1, 1] }, "render": { "exposure": exposure },
        "camera": { "position": [0, 0, 4], "target": [0, 0, 0] },
    })
}

fn stops(frames: &[Value]) -> Vec<f64> {
    frames.iter().map(|frame| frame["exposure"].as_f64().unwrap().log2()).collect()
}

#[test]
fn any_light_is_brought_to_middle_grey_within_the_limits() {
    let folder = Folder::with(&glow(json!("auto")));
    let level =
        |nits: f64, flags: &str| folder.linear(&format!("--set environment.intensity={nits} {flags}")).middle()[1];
    [0.002, 1.0, 30_000.0].into_iter().for_each(|nits| assert_near(level(nits, ""), 0.18, 0.002));
    assert_near(level(5.0, "--set render.exposure.compensation=1"), 0.36, 0.004);
    assert_near(level(0.012, "--set render.exposure.min_ev100=0"), 0.01, 1e-4);
    assert_near(level(4.8, "--set render.exposure.max_ev100=1"), 2.0, 0.01);
    assert_near(level(1.2, "--set render.exposure.min_ev100=-3 --set render.exposure.ev100=1"), 0.5, 0.01);
    folder.refuses("--set render.exposure.min_ev100=30", &["min_ev100", "above"]);
}

#[test]
fn a_small_lamp_and_an_empty_background_do_not_move_the_meter() {
    let wall = json!({ "shape": "box", "size": [2, 2, 0.1], "material": { "color": [0, 0, 0], "specular": 0, "emissive": [3, 3, 3] } });
    let lamp = json!({ "shape": "sphere", "radius": 0.1, "position": [0.5, 0.5, 0.2], "material": { "emissive": [9000, 9000, 9000] } });
    let more = json!({ "size": [64, 64], "background": "transparent", "objects": { "wall": wall, "lamp": lamp } });
    assert_near(Folder::with(&merged(&glow(json!("auto")), more)).linear("").middle()[1], 0.18, 0.004);
}

#[test]
fn it_adapts_at_its_two_speeds_without_a_jump_and_alike_in_shards() {
    let script = "set('duration', 7) animate('environment.intensity', function(time) return (time < 1 or time >= 5) and 64 or 1 end)";
    let folder = Folder::scripted(&glow(json!({ "speed_to_dark": 1.5, "speed_to_bright": 4 })), script);
    let found = stops(&folder.frames(""));
    for (frame, stops) in found.iter().enumerate() {
        let time = frame as f64 / 12.0;
        let opened = 6.0 * (1.0 - (-1.5 * (time.min(5.0) - 1.0).max(0.0)).exp()) * (-4.0 * (time - 5.0).max(0.0)).exp();
        // It forgets the last 2% of a change.
        assert_near(stops - found[0], opened, 0.12);
    }
    assert!(found[20..60].windows(3).all(|three| (three[0] - 2.0 * three[1] + three[2]).abs() < 0.05));
    (1..=4).for_each(|shard| drop(folder.render(&format!("-o parts --shard {shard}/4"))));
    for name in (0..84).map(|frame| format!("main_{frame:04}.png")) {
        assert!(folder.read(&format!("out/{name}")) == folder.read(&format!("parts/{name}")), "{name}");
    }
}

#[test]
fn a_cut_starts_it_afresh_and_a_resumed_run_sees_a_changed_past() {
    let script =
        "set('duration', 2) animate('environment.intensity', function(time) return time < 1.1 and args.early or 1 end)
        if args.cut then camera.cut { time = 1.1, position = { 4, 0, 0 }, target = { 0, 0, 0 } } end";
    let folder = Folder::scripted(&glow(json!("auto")), script);
    let cut = stops(&folder.frames("--arg early=64 --arg cut=true"));
    assert_near(cut[14] - cut[13], 6.0, 0.01);
    let before = stops(&folder.frames("--arg early=64"));
    let after = stops(&folder.frames("--arg early=8 --resume"));
    assert!(after[20] > before[20] + 0.5);
}
