//! Many lamps, and what each kind can do.

use crate::harness::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

fn lit_by(lamp: Value) -> Folder {
    let lamp = merged(&json!({ "type": "point", "position": [0, 2, 0], "intensity": 8 }), lamp);
    Folder::with(&floor(json!({ "lights": { "lamp": lamp } })))
}

const TOWN: &str = r#"
local kinds = { "point", "spot", "rectangle", "sphere" }
for index = 0, 119 do
  local kind = kinds[index % 4 + 1]
  set("lights.lamp" .. index, {
    type = kind, position = { index % 12 * 3 - 16, 0.5 + index % 3, -(index // 12) * 4 }, range = 2 + index % 5, intensity = 4,
    color = { math.random(), math.random(), math.random() }, shadows = index % 17 == 0,
    direction = (kind == "spot" or kind == "rectangle") and { math.random() - 0.5, -0.6, math.random() - 0.5 } or nil,
  })
end
set("lights.far", { type = "point", position = { 9000, 2, -70000 }, range = 5 })
set("lights.wide", { type = "point", position = { 0, 30, 0 }, range = 1e6, intensity = 20 })
set("objects.pane", { shape = "box", position = { 1, 1, -3 }, size = { 2, 2, 0.1 }, material = { opacity = 0.5 } })
set("objects.wall", { shape = "box", position = { -3, 1, -6 }, size = { 2, 2, 1 } })
set("emitters.smoke", { type = "smoke", position = { -1, 0, -5 }, rate = 5 })
"#;

#[test]
fn clusters_give_the_picture_that_trying_every_lamp_does() {
    let scene = merged(
        &outdoors(json!({ "preset": "night_rain", "visibility": 80 })),
        json!({ "ground": true, "render": { "exposure": 1 } }),
    );
    let folder = Folder::scripted(&scene, TOWN);
    let clustered = folder.linear("");
    assert!(clustered.mean_luminance() > 0.01);
    assert!(
        clustered.distance(&folder.linear("--set render.lights.clustered=false")) < 1e-4 * clustered.mean_luminance()
    );
    let counters = &folder.frames("--aov clusters")[0]["counters"];
    assert!(
        counters["most_lamps_in_a_cluster"].as_u64().unwrap() < 20 && counters["visible_lamps"].as_u64().unwrap() > 60,
        "{counters}"
    );
    let heat = folder.image("out/main.clusters.png");
    assert!(heat.at(24, 31)[2] > heat.at(24, 19)[2], "the edge of town is bluer than its middle");
}

#[test]
fn every_one_of_ten_thousand_lamps_shines() {
    let script = r#"for index = 0, 9999 do
      set("lights.l" .. index, { type = "point", position = { (index % 100 - 49.5) / 4, 0.05, (index // 100 - 49.5) / 4 }, intensity = 0.0025, range = 0.15 })
    end"#;
    let scene =
        floor(json!({ "size": [100, 100], "camera": { "height": 25 }, "objects": { "floor": { "size": [30, 30] } } }));
    let image = Folder::scripted(&scene, script).linear("");
    let under = (1.0 - (0.05_f64 / 0.15).powi(4)) / PI;
    image.pixels.iter().for_each(|pixel| assert_near(pixel[0], under, 0.01));
}

#[test]
fn among_many_lamps_those_with_no_range_end_where_they_are_faint() {
    let script = r#"for index = 0, 39 do set("lights.l" .. index, { type = "point", position = { index * 30, 2, 0 }, intensity = 1 }) end"#;
    let folder = Folder::scripted(&floor(json!({})), script);
    assert_eq!(folder.frames("")[0]["counters"]["visible_lamps"], 1);
    assert_near(folder.linear("").middle()[0], folder.linear("--set render.lights.cutoff=0").middle()[0].into(), 0.002);
}

#[test]
fn temperature_tints_and_keeps_luminance() {
    let white = lit_by(json!({})).linear("").middle();
    let [candle, daylight] = [2856, 6504].map(|kelvin| lit_by(json!({ "temperature": kelvin })).linear("").middle());
    assert_near(luminance(candle), luminance(white), 0.002);
    // CIE illuminant A is (1.845, 0.826, 0.233) in linear sRGB.
    [1.845, 0.826, 0.233].into_iter().zip(candle).for_each(|(share, found)| assert_near(found / white[0], share, 0.01));
    assert_near(daylight[0] / daylight[2], 1.0, 0.04);
}

#[test]
fn luminance_is_intensity_over_area() {
    let by_candela = lit_by(json!({ "type": "rectangle", "size": [2, 0.5], "intensity": 3 }));
    assert_eq!(by_candela.linear("").pixels, by_candela.linear("--set lights.lamp.luminance=3").pixels);
    let (wide, turned) = (by_candela.linear(""), by_candela.linear("--set lights.lamp.roll=90"));
    assert!(wide.at(60, 32)[0] > 1.1 * wide.at(32, 60)[0]);
    assert_near(turned.at(32, 60)[0], wide.at(60, 32)[0].into(), 1e-3);
}

#[test]
fn a_negative_light_takes_away_down_to_black() {
    let folder = lit_by(json!({}));
    let with = |candela: i32| {
        folder
            .linear(&format!(r#"--set lights.dark={{"type":"point","position":[0,2,0],"intensity":{candela}}}"#))
            .middle()[0]
    };
    assert_near(with(-2), 0.75 * f64::from(folder.linear("").middle()[0]), 1e-3);
    assert_eq!(with(-20), 0.0);
}

#[test]
fn a_lamp_fades_with_its_distance_from_the_camera() {
    let whole = f64::from(lit_by(json!({})).linear("").middle()[0]);
    assert_near(lit_by(json!({ "visible_range": { "far": 7, "fade": 2 } })).linear("").middle()[0], whole / 2.0, 1e-3);
    assert_eq!(lit_by(json!({ "visible_range": { "far": 6 } })).linear("").middle()[0], 0.0);
}

#[test]
fn a_low_beam_is_cut_off_at_the_horizon_and_turns_with_its_car() {
    let scene = json!({
        "size": [64, 64], "render": { "ao": false }, "camera": { "position": [0, 0, 0], "target": [0, 0, -1], "fov": 20 },
        "objects": { "wall": { "shape": "box", "position": [0, 0, -10.5], "size": [20, 20, 1], "material": { "color": [1, 1, 1], "shading": "lambert" } }, "car": {} },
        "lights": { "beam": { "type": "spot", "beam": "low", "direction": [0, 0, -1], "parent": "car", "intensity": 100.0 * PI } },
    });
    let folder = Folder::with(&scene);
    let (image, overturned) = (folder.linear(""), folder.linear("--set objects.car.rotation=[0,0,180]"));
    assert!(
        (0.8..1.0).contains(&image.at(37, 36)[0])
            && image.at(24, 28)[0] < 0.01
            && image.at(48, 31)[0] > 5.0 * image.at(15, 31)[0]
    );
    assert_near(overturned.at(26, 27)[0], image.at(37, 36)[0].into(), 0.02);
}

#[test]
fn a_point_light_wraps_its_texture_all_round() {
    let folder = lit_by(json!({ "texture": "halves.png", "direction": [0, 0, -1] }));
    let row: Vec<_> = (0..16).map(|x| if x < 8 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }).collect();
    folder.write("halves.png", png(16, &row.repeat(8)));
    let image = folder.linear("");
    assert!(image.at(8, 32)[0] > 0.1 && image.at(8, 32)[2] == 0.0 && image.at(56, 32)[2] > 0.1);
    folder.run("render scene.json --set lights.lamp.texture=lost.png").expect(2, &["lost.png"]);
}

#[test]
fn lamps_and_their_housings_come_on_at_dusk() {
    let more = json!({
        "ground": { "height": 0 }, "render": { "exposure": 0.01 },
        "objects": { "globe": { "shape": "sphere", "position": [0, 2, -5], "material": { "color": [0, 0, 0], "emissive": [0, 1, 0], "emissive_strength": 90 } } },
        "lights": { "lamp": { "type": "point", "parent": "globe", "housing": "globe", "color": [1, 0, 0], "intensity": 2000, "dusk": true } },
    });
    let folder = Folder::with(&merged(&outdoors(json!("clear")), more));
    let at = |elevation: i32, flags: &str| {
        folder.linear(&format!(r#"--set sky.sun={{"azimuth":180,"elevation":{elevation}}} {flags}"#))
    };
    assert_eq!(
        at(2, "").pixels,
        at(2, "--set lights.lamp=null --set objects.globe.material.emissive_strength=1e-20").pixels
    );
    assert_eq!(at(-9, "").pixels, at(-9, "--set lights.lamp.dusk=false").pixels);
    assert!(at(-9, "").middle()[1] > 0.8 && at(-9, "").at(24, 31)[0] > 0.1);
}

#[test]
fn glare_holds_three_percent_of_a_lamp_that_shows_and_none_of_one_that_is_hidden() {
    let scene = json!({
        "size": [128, 128], "camera": { "position": [0, 0, 0], "target": [0, 0, -1], "fov": 20 },
        "objects": { "screen": { "shape": "box", "position": [9, 0, -5], "scale": 0.3, "material": { "color": [0, 0, 0], "unlit": true } } },
        "lights": { "lamp": { "type": "point", "position": [0, 0, -10], "intensity": 100, "glare": 1 } },
    });
    let folder = Folder::with(&scene);
    let steradians = (10_f64.to_radians().tan() / 64.0).powi(2);
    assert_near(f64::from(folder.linear("").sum(0)) * steradians, 0.0285, 0.002);
    assert_eq!(folder.linear("--set objects.screen.position=[0,0,-5]").sum(0), 0.0);
}

#[test]
fn keys_that_do_not_apply_are_refused() {
    let folder = lit_by(json!({}));
    for (setting, mention) in [
        ("lights.lamp.size=[1,1]", "does not apply to a point light"),
        ("lights.lamp.beam=low", "does not apply to a point light"),
        ("lights.lamp.housing=flor", "did you mean `floor`"),
        (r#"probes.a={"type":"ambient","spacing":1}"#, "does not apply"),
        (r#"probes.a={"type":"light","spacing":0.001}"#, "raise its `spacing`"),
        ("probes.a.intensity=2", "needs a `type`"),
        ("emitters.a.rate=2", "needs a `type`"),
        (r#"emitters.a={"type":"smoke","rate":100000}"#, "exceed the limit"),
        ("decals.a.angle_fade=[50,40]", "must start before"),
    ] {
        folder.run(&format!("render scene.json --set {setting}")).expect(2, &[mention]);
    }
}
