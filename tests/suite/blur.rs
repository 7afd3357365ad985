//! Depth of field, motion blur and temporal anti-aliasing.

use crate::harness::*;
use serde_json::{Value, json};

const FOCAL: f64 = 400.0;

/// A small bright ball in the dark, so far along -Z.
fn spark(depth: f64, camera: Value) -> Value {
    json!({
        "size": [96, 96], "fps": 10, "background": "#000000", "environment": { "color": [0, 0, 0] }, "render": { "ao": false },
        "camera": merged(&json!({ "position": [0, 0, 0], "rotation": [0, 0, 0], "intrinsics": { "fx": FOCAL } }), camera),
        "objects": { "ball": { "shape": "sphere", "radius": 1.5 * depth / FOCAL, "position": [0, 0, -depth],
            "material": { "color": [50, 50, 50], "unlit": true } } },
    })
}

/// The energy, the middle, and the variance along x and y.
fn moments(image: &Image) -> (f64, [f64; 2], [f64; 2]) {
    let over = |term: &dyn Fn([f64; 2]) -> f64| {
        let place = |at: usize| [at % image.width, at / image.width].map(|it| it as f64 + 0.5);
        image.pixels.iter().enumerate().map(|(at, pixel)| f64::from(pixel[0]) * term(place(at))).sum::<f64>()
    };
    let energy = over(&|_| 1.0);
    let middle = [0, 1].map(|axis| over(&|place| place[axis]) / energy);
    (energy, middle, [0, 1].map(|axis| over(&|place| (place[axis] - middle[axis]).powi(2)) / energy))
}

/// The variance that some flags add along x and y. They must keep the energy and the middle.
#[track_caller]
fn spread(folder: &Folder, common: &str, flags: &str) -> [f64; 2] {
    let samples = flags.find("--samples").map_or("", |at| &flags[at..]);
    let [sharp, blurred] = [samples, flags].map(|flags| moments(&folder.linear(&format!("{common} {flags}"))));
    // Depth of field treats a speck as covering the whole of a coarse texel.
    assert_near(blurred.0 / sharp.0, 1.0, if flags.contains("aperture") { 0.25 } else { 0.05 });
    assert_numbers(&json!(blurred.1), &sharp.1, 0.6);
    [0, 1].map(|axis| blurred.2[axis] - sharp.2[axis])
}

#[test]
fn blur_circles_follow_the_thin_lens() {
    // 400 pixels of 96 on a sensor of 24 mm make a lens of 100 mm.
    for (depth, f_number) in [(8.0, 1.0), (1.0, 1.0), (4.0, 0.25), (1.5, 0.5), (3.0, 0.6)] {
        let folder = Folder::with(&spark(depth, json!({ "focus": 2 })));
        let diameter = 0.1 / f_number * FOCAL * (0.5 - 1.0 / depth).abs();
        for samples in ["", "--samples 128"] {
            // An even disc's variance is a sixteenth of its diameter's square.
            for variance in spread(&folder, "", &format!("--set camera.aperture={f_number} {samples}")) {
                assert_near(4.0 * variance.sqrt() / diameter, 1.0, 0.05);
            }
        }
    }
}

#[test]
fn what_is_in_focus_stays_sharp() {
    for focus in [json!("ball"), json!([0, 0, -3]), json!(3)] {
        let folder = Folder::with(&spark(3.0, json!({ "focus": focus })));
        assert!(folder.linear("--set camera.aperture=1").distance(&folder.linear("")) < 1e-3);
    }
}

#[test]
fn blades_shape_the_highlights_alike_in_the_filter_and_in_truth() {
    for depth in [8.0, 1.2] {
        let folder = Folder::with(&spark(depth, json!({ "focus": 2, "aperture": 0.3, "blades": 3 })));
        let [round, filtered, sampled] =
            ["--set camera.blades=0", "", "--samples 128"].map(|flags| folder.linear(flags));
        assert!(filtered.distance(&sampled) < 0.4 * round.distance(&sampled));
    }
}

#[test]
fn streaks_follow_the_shutter() {
    // Each moves the ball by 40 pixels in a frame.
    let scripts = [
        "animate('objects.ball.position', { { 0, { -0.2, 0, -2 } }, { 0.2, { 0.2, 0, -2 } } })",
        "set('duration', 0.3) on_frame(function(frame) set('camera.position', { 0.2 * (frame - 1), 0, 0 }) end)",
        "set('duration', 0.3) animate('camera.rotation', function(time) return { 0, math.deg(time - 0.1), 0 } end)",
        "set('duration', 0.3) set('objects.ball', null) on_frame(function(frame) local x = 0.2 * (frame - 1)
          set('objects.quad', { material = { color = { 50, 50, 50 }, unlit = true }, mesh = { indices = { 0, 1, 2, 0, 2, 3 },
            positions = { { x - 0.01, -0.01, -2 }, { x + 0.01, -0.01, -2 }, { x + 0.01, 0.01, -2 }, { x - 0.01, 0.01, -2 } } } }) end)",
    ];
    for script in scripts {
        let folder = Folder::scripted(&spark(2.0, json!({})), script);
        for (flags, length) in [("shutter=0.05", 20.0), ("shutter_angle=360", 40.0), ("shutter=0.1 --samples 32", 40.0)]
        {
            let [across, down] = spread(&folder, "--frames 1", &format!("--set camera.{flags}"));
            // An even streak's variance is a twelfth of its length's square.
            assert_near((12.0 * across).sqrt() / length, 1.0, 0.05);
            assert_near(down, 0.0, 0.3);
        }
    }
}

#[test]
fn a_cut_or_a_jump_leaves_no_streak() {
    let scripts = [
        "set('duration', 0.4) camera.cut { time = 0, position = { 0, 0, 0 } } camera.cut { time = 0.2, position = { 0.1, 0, 0 } }",
        "set('duration', 0.4) on_frame(function(frame) set('objects.ball.position', { frame // 2 * 0.1, 0, -2 }) end)",
    ];
    for (script, frame) in scripts.into_iter().flat_map(|script| [(script, 1), (script, 2)]) {
        let folder = Folder::scripted(&spark(2.0, json!({})), script);
        for samples in ["", "--samples 32"] {
            let flags = format!("--set camera.shutter_angle=360 {samples}");
            assert_near(spread(&folder, &format!("--frames {frame}"), &flags)[0], 0.0, 0.3);
        }
    }
}

fn fence() -> Value {
    let post = |index: i32| {
        let place = [f64::from(index) * 0.37 - 1.5, 0.0, 0.0];
        let post = json!({ "shape": "box", "size": [0.16, 3, 0.1], "rotation": [0, 0, 12], "position": place, "material": { "color": [0.8, 0.8, 0.8], "unlit": true } });
        (format!("post{index}"), post)
    };
    let more = json!({ "size": [64, 48], "fps": 10, "duration": 1.2, "render": { "antialias": false } });
    merged(
        &merged(&tiny_scene(), more),
        json!({ "objects": merged(&Value::from_iter((0..9).map(post)), json!({ "box": { "visible": false } })) }),
    )
}

#[test]
fn shared_frames_come_close_to_many_samples_still_or_moving() {
    for script in ["", "animate('camera.position', { { 0, { 0, 0, 4 } }, { 1.2, { 1, 0.3, 4 } } })"] {
        let folder = Folder::scripted(&fence(), script);
        let [one, shared, many] = ["", "--set render.taa.frames=8", "--samples 31"]
            .map(|flags| folder.linear(&format!("--frames 9 {flags}")));
        assert!(
            shared.distance(&many) < 0.75 * one.distance(&many),
            "{} {}",
            shared.distance(&many),
            one.distance(&many)
        );
    }
}

#[test]
fn shared_frames_are_the_same_in_shards_and_hold_nothing_from_before_a_cut() {
    let script = "camera.orbit { target = { 0, 0, 0 }, radius = 4, from = 0, to = 20, duration = 0.6 }
        camera.orbit { target = { 0, 0, 0 }, radius = 4, from = 40, to = 60, start = 0.6, duration = 0.6 }
        on_frame(function(frame) set('objects.post4.material.color', frame < 6 and args.early or '#ffffff') end)";
    let folder = Folder::scripted(&merged(&fence(), json!({ "render": { "taa": true, "exposure": "auto" } })), script);
    folder.render("-o whole --arg early=#ff0000");
    folder.render("-o other --arg early=#0000ff");
    (1..=3).for_each(|shard| drop(folder.render(&format!("-o parts --arg early=#ff0000 --shard {shard}/3"))));
    for frame in 0..12 {
        let [whole, other, part] =
            ["whole", "other", "parts"].map(|name| folder.read(&format!("{name}/main_{frame:04}.png")));
        assert!(whole == part, "{frame}");
        assert_eq!(whole == other, frame >= 6, "{frame}");
    }
}

#[test]
fn a_lens_or_a_shutter_that_cannot_be_is_refused() {
    let folder = Folder::with(&tiny_scene());
    folder.refuses("--set camera.aperture=2 --set camera.projection=fisheye", &["camera.aperture", "perspective"]);
    folder.refuses("--set camera.aperture=2 --set camera.focus=bax", &["did you mean `box`"]);
    folder.refuses("--set camera.shutter=60", &["camera.shutter", "two frames"]);
}

#[test]
fn shared_frames_keep_the_rain_and_leave_no_ghost() {
    let folder =
        Folder::with(&merged(&outdoors(json!("heavy_rain")), json!({ "size": [96, 54], "fps": 24, "duration": 1 })));
    let streaks = |flags: &str| {
        let image = folder.linear(&format!("--frames 5 {flags}"));
        image.pixels[..96 * 24].windows(2).map(|pair| (pair[0][1] - pair[1][1]).abs()).sum::<f32>()
    };
    assert_near(streaks("--set render.taa=true") / streaks(""), 1.0, 0.15);

    let script =
        "set('objects.ball', { shape = 'sphere', radius = 0.3, material = { color = '#ff0000', unlit = true } })
        animate('objects.ball.position', { { 0, { -1.5, 0, 0.4 } }, { 0.4, { 1.5, 0, 0.4 } } })";
    let image = Folder::scripted(&fence(), script).linear("--frames 4 --set render.taa=true");
    assert!((0..48).all(|y| (0..48).all(|x| image.at(x, y)[0] - image.at(x, y)[1] < 0.01)));
}

#[test]
fn tracks_and_shots_may_switch_on_what_reads_other_frames() {
    let script = "animate('render.exposure.speed_to_dark', { { 0, 2 }, { 1, 0.1 } }) animate('render.taa.frames', { { 0, 2 }, { 1, 8 } })
        camera.cut { time = 0.5, position = { 1, 0, 4 }, shutter_angle = 180 }";
    let folder = Folder::scripted(&tiny_scene(), script);
    folder.render("");
    folder.render("--frames 3 -o alone");
    assert!(folder.read("out/main_0003.png") == folder.read("alone/main_0003.png"));
}
