//! Indirect light: bounces, reflections and probes.

use crate::harness::*;
use serde_json::{Value, json};

fn slab(position: [f64; 3], size: [f64; 3], material: &Value) -> Value {
    json!({ "shape": "box", "position": position, "size": size, "material": material })
}

/// The inside of a closed cube of 4 m, under a white sky.
fn cell(material: Value, more: Value) -> Value {
    let wall = |index: usize| {
        let (mut position, mut size) = ([0.0; 3], [4.4; 3]);
        (position[index / 2], size[index / 2]) = ([2.1, -2.1][index % 2], 0.2);
        (format!("wall{index}"), slab(position, size, &material))
    };
    let scene = json!({
        "size": [32, 32], "environment": { "color": [1, 1, 1] }, "objects": (0..6).map(wall).collect::<serde_json::Map<_, _>>(),
        "camera": { "position": [1, 0.5, 1.5], "target": [-2, -1, -2], "fov": 70 }, "render": { "bake": { "points": 216, "rays": 256 } },
    });
    merged(&scene, more)
}

fn grey() -> Value {
    json!({ "color": [0.5, 0.5, 0.5], "shading": "lambert" })
}

#[test]
fn the_sky_does_not_light_a_closed_room_but_does_light_its_outside() {
    for kind in ["sky", "light"] {
        let folder = Folder::with(&cell(grey(), json!({ "probes": { "all": kind } })));
        assert!(folder.linear("").pixels.iter().all(|pixel| pixel[0] < 0.002), "{kind}");
        assert_near(folder.linear("--set camera.position=[0,0,9] --set camera.target=[0,0,0]").middle()[0], 0.5, 0.01);
        assert!(folder.linear("--set objects.wall2=null").mean_luminance() > 0.05);
    }
    assert!(Folder::with(&cell(grey(), json!({}))).linear("").mean_luminance() > 0.4);
}

#[test]
fn light_does_not_pass_a_wall_within_a_grid() {
    let dark = json!({ "objects": { "screen": slab([1.0, 0.0, 0.0], [0.15, 4.0, 4.0], &grey()), "wall0": null }, "probes": { "all": "sky" } });
    let folder = Folder::with(&cell(
        grey(),
        merged(&dark, json!({ "camera": { "position": [-1.8, 0, 1], "target": [1, -1, -1] } })),
    ));
    assert!(folder.linear("").mean_luminance() < 0.005);
}

#[test]
fn glowing_walls_light_a_room_as_the_series_of_bounces_says() {
    let material = merged(&grey(), json!({ "emissive": [1, 1, 1] }));
    let folder = Folder::with(&cell(
        material,
        json!({ "probes": { "all": { "type": "light", "size": [4, 4, 4] } }, "render": { "ao": false } }),
    ));
    for (bounces, sum) in [(1, 1.5), (2, 1.75), (8, 2.0)] {
        folder
            .linear(&format!("--set render.bake.bounces={bounces}"))
            .pixels
            .iter()
            .for_each(|pixel| assert_near(pixel[0], sum, 0.04));
    }
}

#[test]
fn a_bake_is_kept_until_what_stands_still_changes() {
    let more = json!({
        "fps": 4, "probes": { "all": "light", "gloss": "reflection" }, "objects": { "wall2": null, "toy": { "shape": "sphere" } },
        "environment": null, "sky": { "sun": { "azimuth": 180, "elevation": 60 } },
    });
    let script = r#"animate("objects.toy.position", { { 0, { 0, 0, 0 } }, { 1, { -1, 0, 0 } } }) animate("sky.haze", { { 0, 1 }, { 1, 3 } })
        animate("camera.position", { { 0, { 1, 0.5, 1.5 } }, { 1, { 1, 1, 1 } } })"#;
    let folder = Folder::scripted(&cell(grey(), more), script);
    let run = |flags: &str| {
        Ran::of(folder.command(&format!("render scene.json {flags}")).env("CAVOK_CACHE", folder.path("cache")))
            .expect(0, &[]);
        let frames = folder.json("out/report.json")["frames"].take();
        let baked = frames.as_array().unwrap().iter().map(|frame| frame["counters"]["baked_rays"] != 0);
        (baked.collect::<Vec<_>>(), folder.read("out/main_0003.png"))
    };
    let (cold, warm) = (run(""), run("--frames 3"));
    assert_eq!((&cold.0[..], &warm.0[..]), (&[true, false, false, false][..], &[false][..]));
    assert_eq!(cold.1, warm.1);
    assert_eq!(run("--frames 3 --set objects.wall0.material.color=[1,0,0]").0, [true]);
}

#[test]
fn an_ambient_box_gives_its_own_light_and_the_smaller_wins() {
    let probes = json!({ "near": { "type": "ambient", "size": [1, 1, 1], "color": [0.2, 0, 0] }, "wide": { "type": "ambient", "size": [3, 1, 3], "intensity": 3 } });
    let image = Folder::with(&floor(json!({ "environment": { "color": [1, 1, 1] }, "probes": probes }))).linear("");
    [(32, 0.2), (48, 3.0), (62, 1.0)]
        .into_iter()
        .for_each(|(x, nits)| assert_near(image.at(x, 32)[0], nits, 0.02 * nits));
}

/// A polished floor in a cell with glowing marks on its walls; and where the floor should show the red one.
fn showroom() -> (Folder, [usize; 2]) {
    let mark =
        |x: f64, color: [f64; 3]| slab([x, -1.0, -2.0], [1.0, 1.0, 0.02], &json!({ "color": color, "unlit": true }));
    let more = json!({
        "size": [64, 64], "camera": { "position": [0, -1, 1.9], "target": [0, -2, -2], "fov": 60 },
        "objects": { "red": mark(-1.0, [1.0, 0.0, 0.0]), "green": mark(1.0, [0.0, 1.0, 0.0]), "wall3": { "material": { "color": [1, 1, 1], "metallic": 1, "roughness": 0, "unlit": false } } },
    });
    let focal = 32.0 / 30_f64.to_radians().tan();
    let (forward, image) = (glam::dvec3(0.0, -1.0, -3.9).normalize(), glam::dvec3(-1.0, -2.0, -3.9));
    let pixel = [image.x, image.dot(forward.cross(glam::DVec3::X))]
        .map(|aside| (32.0 + focal * aside / image.dot(forward)) as usize);
    (Folder::with(&cell(json!({ "color": [0, 0, 0.2], "unlit": true }), more)), pixel)
}

#[test]
fn every_kind_of_reflection_shows_a_thing_where_a_mirror_would() {
    let (folder, [x, y]) = showroom();
    assert!(folder.linear("").at(x, y)[1] > 0.8, "with none, the floor mirrors the sky");
    for setting in [
        "objects.wall3.material.reflection=planar",
        "objects.wall3.material.reflection=screen",
        "render.reflections.everywhere=true",
        r#"probes.a={"type":"reflection","size":[4,4,4],"eye":[0.5,0.5,1]}"#,
        "probes.a=reflection",
    ] {
        let image = folder.linear(&format!("--set {setting}"));
        for (x, expected) in [(x, [1.0, 0.0, 0.0]), (63 - x, [0.0, 1.0, 0.0]), (32, [0.0, 0.0, 0.2])] {
            assert!(
                image.rgb(x, y).iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.06),
                "{setting}: {:?}",
                image.rgb(x, y)
            );
        }
    }
}

#[test]
fn a_mirror_shows_what_is_behind_the_camera_and_nothing_behind_itself() {
    let unlit = |color: [f64; 3]| json!({ "color": color, "unlit": true });
    let objects = json!({
        "mirror": slab([0.0; 3], [2.0, 2.0, 0.1], &json!({ "color": [1, 1, 1], "metallic": 1, "roughness": 0, "reflection": "planar" })),
        "behind_camera": slab([0.0, 0.0, 6.0], [1.0; 3], &unlit([1.0, 0.0, 0.0])),
        "behind_mirror": slab([0.0, 0.0, -1.0], [1.0; 3], &unlit([0.0, 1.0, 0.0])),
    });
    let scene = json!({ "size": [32, 32], "environment": { "color": [0, 0, 1] }, "camera": { "position": [0, 0, 4], "target": [0, 0, 0] }, "objects": objects });
    let image = Folder::with(&scene).linear("");
    assert!(image.middle()[0] > 0.97 && image.sum(1) < 0.01 && image.at(8, 16)[2] > 0.97);
}

#[test]
fn probes_are_placed_one_to_a_room() {
    let divided = json!({ "objects": { "screen": slab([0.4, 0.0, 0.0], [0.2, 4.0, 4.0], &grey()), "table": slab([-1.0, -1.6, 0.0], [0.8; 3], &grey()) }, "probes": { "all": "reflection" } });
    assert_eq!(Folder::with(&cell(grey(), divided)).frames("")[0]["counters"]["probes"], 2);
}

#[test]
fn a_glowing_wall_lights_the_floor_at_its_foot() {
    let wall = slab([0.0, 1.0, -0.5], [8.0, 2.0, 1.0], &json!({ "color": [0, 0, 0], "emissive": [1, 0, 0] }));
    let camera = json!({ "position": [0, 4, 4], "target": [0, 0, 0], "height": 2 });
    let folder = Folder::with(&floor(
        json!({ "size": [192, 192], "environment": { "color": [0, 0, 0] }, "objects": { "wall": wall }, "camera": camera, "render": { "ao": true } }),
    ));
    // The wall fills half of the sky of a point at its foot. The search ends short of its top, so it finds less.
    assert!((0.25..0.5).contains(&folder.linear("").at(96, 101)[0]));
    assert_eq!(folder.linear("--set render.ao.bounce=false").at(96, 101)[0], 0.0);
}

#[test]
fn the_ground_lights_what_faces_it() {
    let folder = Folder::with(&json!({
        "size": [8, 8], "environment": { "color": [0, 0, 1] }, "lights": { "sun": { "type": "directional", "intensity": std::f64::consts::PI } },
        "ground": { "color": [0.6, 0.3, 0.1], "height": 0 }, "camera": { "position": [0, 1, 0], "target": [0, 50, 0.1], "fov": 0.5 },
        "objects": { "roof": slab([0.0, 50.0, 0.0], [2.0; 3], &merged(&grey(), json!({ "color": [1, 1, 1] }))) },
    }));
    folder
        .linear("")
        .middle()
        .into_iter()
        .zip([0.6, 0.3, 0.2])
        .for_each(|(found, nits)| assert_near(found, nits, 0.01));
    assert_near(folder.linear("--set ground.bounce=false").middle()[2], 1.0, 0.01);
}
