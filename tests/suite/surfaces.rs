//! What falls, and what it does where it lands.

use crate::harness::*;
use serde_json::{Value, json};

/// Looks down on a floor, whose left half has a roof above the camera.
fn half_roofed(weather: Value) -> Folder {
    let layer = json!({
        "size": [32, 32], "environment": { "color": [1, 1, 1] },
        "camera": { "position": [0, 2, 0], "target": [0, 0, 0], "projection": "orthographic", "height": 8 },
        "objects": {
            "floor": { "shape": "plane", "size": [8, 8], "material": { "color": [0.3, 0.3, 0.3], "roughness": 0.9 } },
            "roof": { "shape": "box", "size": [5, 0.1, 10], "position": [-2.5, 3, 0] },
        },
    });
    Folder::with(&merged(&outdoors(weather), layer))
}

/// Under the roof, and in the open.
fn albedos(folder: &Folder, flags: &str) -> [f32; 2] {
    folder.linear(&format!("--aov base_color {flags}"));
    let image = folder.image("linear.base_color.exr");
    [6, 26].map(|x| (0..32).map(|y| image.at(x, y)[1]).sum::<f32>() / 32.0)
}

#[test]
fn water_darkens_by_porosity_and_not_under_a_roof() {
    let folder = half_roofed(json!({ "wetness": 1 }));
    for flags in ["", "--set objects.roof.material.opacity=0.2", "--set render.shadows=false"] {
        let [sheltered, open] = albedos(&folder, flags);
        assert!((sheltered - 0.3).abs() < 0.003 && (0.12..0.18).contains(&open), "{sheltered} {open} {flags}");
    }
    for flags in ["weathering.porosity=0", "weathering.wetness=0", "metallic=1"] {
        assert_near(albedos(&folder, &format!("--set objects.floor.material.{flags}"))[1], 0.3, 0.003);
    }
}

#[test]
fn snow_settles_by_slope_shelter_and_mask() {
    let folder = half_roofed(json!("snow"));
    let [sheltered, open] = albedos(&folder, "");
    assert!((sheltered - 0.3).abs() < 0.003 && open > 0.8);
    let steep =
        "--set objects.floor.rotation=[80,0,0] --set objects.floor.size=[8,80] --set objects.floor.position=[0,-50,0]";
    assert_near(albedos(&folder, steep)[1], 0.3, 0.01);
    folder.write(
        "mask.png",
        png(4, &[[255, 255, 255, 255], [255, 255, 255, 255], [255, 255, 0, 255], [255, 255, 0, 255]]),
    );
    let [left, right] =
        albedos(&folder, "--set objects.roof.visible=false --set objects.floor.material.weathering.mask=mask.png");
    assert!(left > 0.8 && (right - 0.3).abs() < 0.003, "{left} {right}");
    folder.run("render scene.json --set ground.weathering.mask=scene.json").expect(2, &["not a PNG, JPEG"]);
}

#[test]
fn puddles_mirror_what_stands_behind_them() {
    let post = json!({ "shape": "box", "size": [1, 3, 1], "position": [0, 1.5, -12], "material": { "color": [1, 0, 0], "unlit": true } });
    let layer = json!({ "size": [192, 192], "objects": { "post": post }, "ground": { "color": "#333" } });
    let folder = Folder::with(&merged(&outdoors(json!({ "preset": "overcast", "wetness": 1, "puddles": 1 })), layer));
    let redness = |flags: &str| {
        let image = folder.linear(flags);
        (152..184).map(|y| image.at(96, y)[0] - image.at(96, y)[1]).sum::<f32>() / 32.0
    };
    assert!(redness("") > 0.1 && redness("--set render.reflections=false").abs() < 0.02);
}

/// Falling things against a black wall, under even light.
fn against_black(weather: Value) -> Value {
    let wall = json!({ "shape": "box", "size": [200, 200, 1], "position": [0, 2, -25], "material": { "color": "#000", "unlit": true } });
    merged(
        &outdoors(weather),
        json!({ "size": [160, 160], "fps": 24, "environment": { "color": [1, 1, 1] }, "objects": { "wall": wall } }),
    )
}

/// How much a picture changes over a step of pixels.
fn roughness(image: &Image, [right, down]: [isize; 2]) -> f64 {
    let at = |x: isize, y: isize| luminance(image.at(x as usize, y as usize));
    (4..156).flat_map(|y| (4..156).map(move |x| (at(x, y) - at(x + right, y + down)).powi(2))).sum()
}

#[test]
fn each_kind_falls_except_under_a_roof() {
    for kind in ["drizzle", "rain", "snow", "hail"] {
        let folder = Folder::with(&against_black(json!({ kind: 5 })));
        let roof = r#"--set objects.roof={"shape":"box","size":[200,1,200],"position":[0,40,0]}"#;
        let [open, roofed] = ["", roof].map(|flags| roughness(&folder.linear(flags), [2, 0]));
        assert!(open > 1e-3 && roofed < 1e-3 * open, "{kind}: {open} {roofed}");
    }
}

#[test]
fn streaks_lean_with_the_wind_and_against_the_camera() {
    let smoothest = |image: Image| {
        [[-2, 2], [0, 2], [2, 2]].into_iter().min_by_key(|step| (roughness(&image, *step) * 1e9) as u64).unwrap()
    };
    let scene = against_black(json!({ "rain": 20, "wind": 0 }));
    let folder = Folder::with(&scene);
    assert_eq!(smoothest(folder.linear("")), [0, 2]);
    assert_eq!(smoothest(folder.linear("--set weather.wind.speed=7 --set weather.wind.direction=270")), [2, 2]);
    let script = "camera.path { { time = 0, position = {0, 2, 0}, target = {0, 2, -9} }, { time = 1, position = {7, 2, 0}, target = {7, 2, -9} } }";
    for frame in [0, 12] {
        assert_eq!(smoothest(Folder::scripted(&scene, script).linear(&format!("--frames {frame}"))), [-2, 2]);
    }
}

#[test]
fn drops_land_on_the_lens_only_in_rain() {
    let folder = Folder::with(&against_black(json!({ "rain": 10 })));
    let added =
        |flags: &str| folder.linear(&format!("{flags} --set weather.lens_drops=1")).distance(&folder.linear(flags));
    assert!(added("") > 0.003 && added("--set weather.rain=0") == 0.0);
}

#[test]
fn tinted_glass_dims_the_rain_behind_it() {
    let folder = Folder::with(&against_black(json!({ "rain": 20 })));
    let pane = r##"--set objects.pane={"shape":"box","size":[9,9,0.01],"position":[0,2,-0.3],"material":{"color":"#000","unlit":true,"opacity":0.8}}"##;
    let [open, behind] = ["", pane].map(|flags| roughness(&folder.linear(flags), [2, 0]).sqrt());
    assert_near(behind / open, 0.2, 0.06);
}
