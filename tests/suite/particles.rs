//! Emitters.

use crate::harness::*;
use serde_json::{Value, json};

/// Glowing dots that nothing scatters, in a view 16 m high. A metre is 8 pixels.
fn dots(more: Value) -> Value {
    let emitter = json!({ "type": "sparks", "speed": 0, "spread": 0, "radius": 0, "turbulence": 0, "trail": 0, "size": 0.3, "rate": 1, "lifetime": 100, "prewarm": false, "terminal_velocity": 0 });
    merged(
        &front_view(128),
        json!({ "fps": 10, "duration": 4, "background": "#000000", "camera": { "height": 16 }, "emitters": { "jet": merged(&emitter, more) } }),
    )
}

/// Metres right and up of the middle of the light.
fn centroid(image: &Image) -> [f64; 2] {
    let moment = |place: fn(usize) -> f64| {
        image.pixels.iter().enumerate().map(|(at, pixel)| place(at) * f64::from(pixel[0])).sum::<f64>()
    };
    [moment(|at| (at % 128) as f64 - 63.5), moment(|at| 63.5 - (at / 128) as f64)]
        .map(|sum| sum / f64::from(image.sum(0)) / 8.0)
}

#[test]
fn a_particle_tends_to_its_terminal_velocity_and_to_the_wind() {
    let folder = Folder::with(&dots(json!({ "rate": 0.1, "drag": 2, "terminal_velocity": -2 })));
    let travelled = |time: f64| time - (1.0 - (-2.0 * time).exp()) / 2.0;
    assert_near(centroid(&folder.linear("--frames 30"))[1], -2.0 * travelled(3.0), 0.03);
    let windy =
        r#"--frames 20 --set weather={"wind":{"speed":3,"gust":3,"direction":270}} --set environment.color=[0,0,0]"#;
    assert_near(centroid(&folder.linear(windy))[0], 3.0 * travelled(2.0), 0.03);
}

#[test]
fn particles_lie_evenly_along_a_path_however_few_frames_it_takes() {
    let script =
        r#"animate("objects.cart.position", { { 0, { -7, 0, 0 } }, { 0.2, { 7, 0, 0 } }, { 4, { 7, 0, 0 } } })"#;
    let scene =
        merged(&dots(json!({ "rate": 70, "parent": "cart", "inherit": 0 })), json!({ "objects": { "cart": {} } }));
    let folder = Folder::scripted(&scene, script);
    let image = folder.linear("--frames 2");
    let lit: Vec<_> = (1..127).filter(|x| image.at(*x, 64)[0] > 0.1 && image.at(x - 1, 64)[0] <= 0.1).collect();
    assert!(lit.len() == 14 && lit.windows(2).all(|pair| (7..=9).contains(&(pair[1] - pair[0]))), "{lit:?}");
    folder.render("--frames 0-9");
    folder.render("--frames 9 -o alone/");
    assert_eq!(folder.read("alone/main_0009.png"), folder.read("out/main_0009.png"));
}

#[test]
fn what_was_emitted_outlives_its_emitter_and_resume_knows_that() {
    let script =
        |rate: u32| format!(r#"on_frame(function(frame) set("emitters.jet.rate", frame < 10 and {rate} or 0) end)"#);
    let folder = Folder::scripted(&dots(json!({})), &script(20));
    assert_eq!(folder.frames("--frames 30")[0]["counters"]["particles"], 20);
    folder.write("script.lua", script(30));
    assert_eq!(folder.frames("--frames 30 --resume")[0]["counters"]["particles"], 30);
    let warm = Folder::with(&dots(json!({ "prewarm": true, "rate": 100, "lifetime": 5 })));
    assert_near(warm.frames("--frames 0")[0]["counters"]["particles"].as_f64().unwrap(), 400.0, 20.0);
}

#[test]
fn a_trail_follows_the_path_and_particles_grow() {
    let folder = Folder::with(&dots(json!({ "rate": 0.1, "drag": 1000, "terminal_velocity": 2, "trail": 1.5 })));
    let image = folder.linear("--frames 30");
    let rows: Vec<_> = (0..128).filter(|y| image.at(64, *y)[0] > 0.01).collect();
    assert!((14..=16).contains(&rows[0]) && (38..=41).contains(&rows[rows.len() - 1]) && rows.len() > 22, "{rows:?}");
    let area = |frame: u32| {
        let image = folder.linear(&format!("--frames {frame} --set emitters.jet.trail=0 --set emitters.jet.growth=2"));
        image.pixels.iter().filter(|pixel| pixel[0] > 0.0).count() as f64
    };
    assert_near(area(20) / area(10), ((0.3 + 2.0 * 2_f64.powf(0.7)) / 2.3).powi(2), 0.15);
}

#[test]
fn a_sheet_plays_at_its_rate() {
    let folder = Folder::with(&dots(
        json!({ "rate": 0.1, "size": 4, "emissive": [1, 1, 1], "texture": "sheet.png", "sprite": { "grid": [2, 1], "fps": 1 } }),
    ));
    folder.write(
        "sheet.png",
        png(32, &(0..512).map(|at| if at % 32 < 16 { [255, 0, 0, 255] } else { [0, 255, 0, 255] }).collect::<Vec<_>>()),
    );
    let [first, second] = [5, 15].map(|frame| folder.linear(&format!("--frames {frame}")).middle());
    assert!(first[0] > 0.9 && first[1] < 0.01 && second[1] > 0.9 && second[0] < 0.01);
}

fn cloud(more: Value) -> Folder {
    let steam = json!({ "type": "steam", "speed": 0, "terminal_velocity": 0, "turbulence": 0, "size": 1, "growth": 0, "radius": 0.2 });
    Folder::with(&merged(
        &merged(&front_view(32), json!({ "environment": { "color": [0, 0, 0] }, "emitters": { "steam": steam } })),
        more,
    ))
}

#[test]
fn smoke_is_lit_and_shadowed_by_suns_and_lamps() {
    let roof = json!({ "shape": "box", "position": [0, 2, 0], "size": [4, 0.1, 4] });
    for light in [
        json!({ "type": "directional", "intensity": 4 }),
        json!({ "type": "point", "position": [0, 5, 0], "intensity": 100, "shadows": true }),
    ] {
        let folder = cloud(json!({ "lights": { "light": light } }));
        let image = folder.linear("");
        assert!(
            image.middle()[3] > 0.99 && image.at(16, 10)[0] > 1.5 * image.at(16, 22)[0] && image.at(16, 22)[0] > 0.0,
            "{:?}",
            [10, 16, 22].map(|y| image.at(16, y))
        );
        assert!(folder.linear(&format!("--set objects.roof={roof}")).sum(0) < 0.01 * image.sum(0));
    }
}

#[test]
fn smoke_fades_into_a_wall_and_into_fog() {
    let wall = json!({ "shape": "box", "position": [0, 0, -9], "size": [9, 9, 0.1], "material": { "color": [0, 0, 1], "unlit": true } });
    let folder = cloud(json!({ "objects": { "wall": wall }, "emitters": { "steam": { "rate": 1, "radius": 0 } } }));
    let hidden = [-9.0, -0.15, 0.05, 0.9]
        .map(|z| 1.0 - folder.linear(&format!("--set objects.wall.position=[0,0,{z}]")).middle()[2]);
    assert!(hidden.windows(2).all(|pair| pair[0] > pair[1] + 0.01) && hidden[3] == 0.0, "{hidden:?}");

    let far =
        json!({ "emitters": { "smoke": { "type": "smoke", "position": [0, 0, -30], "size": 5, "color": [0, 0, 0] } } });
    let folder = Folder::with(&merged(&outdoors(json!("fog")), far));
    let contrast = |metres: u32| {
        let flags = format!("--set weather.visibility={metres}");
        1.0 - folder.linear(&flags).middle()[1] / folder.linear(&format!("{flags} --set emitters=null")).middle()[1]
    };
    assert!(contrast(3000) > 0.8 && contrast(20) < 0.1);
}
