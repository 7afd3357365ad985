//! The path tracer against closed forms, and against the rasteriser where that is exact.

use crate::harness::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn traced(scene: &Value) -> Value {
    merged(&json!({ "render": { "mode": "trace", "trace": { "denoise": false } } }), scene.clone())
}

/// The mean of one channel over a square of pixels.
pub fn mean_in(image: &Image, [x, y]: [usize; 2], side: usize, channel: usize) -> f64 {
    (0..side * side).map(|at| f64::from(image.at(x + at % side, y + at / side)[channel])).sum::<f64>()
        / (side * side) as f64
}

fn matte(color: f64) -> Value {
    json!({ "color": [color, color, color], "shading": "lambert" })
}

/// A matte floor under a sun that throws shadows a metre east for each metre of height.
fn sunlit(objects: Value) -> Value {
    let sun = json!({ "type": "directional", "direction": [1, -1, 0], "intensity": PI * 2.0_f64.sqrt() });
    let scene = json!({ "lights": { "sun": sun }, "render": { "samples": 16, "trace": { "bounces": 0 } } });
    let objects = merged(&json!({ "floor": { "material": matte(1.0) } }), objects);
    traced(&floor(merged(&scene, json!({ "objects": objects }))))
}

#[test]
fn every_layer_keeps_a_furnace_white() {
    let layers = [
        json!({ "shading": "lambert" }),
        json!({ "roughness": 0 }),
        json!({ "roughness": 1, "ior": 2, "specular": 0.6 }),
        json!({ "metallic": 1, "roughness": 0 }),
        json!({ "metallic": 1, "roughness": 1 }),
        json!({ "metallic": 1, "roughness": 0.3, "anisotropy": 0.8 }),
        json!({ "clearcoat": 1, "clearcoat_roughness": 0.3 }),
        json!({ "sheen_color": [1, 1, 1], "sheen_roughness": 0.5 }),
        json!({ "metallic": 1, "iridescence": 1 }),
        json!({ "diffuse_transmission": 0.5 }),
        json!({ "subsurface": [1, 0.3, 0.1] }),
        json!({ "transmission": 1, "roughness": 0.4 }),
        json!({ "transmission": 1, "roughness": 0 }),
        json!({ "transmission": 1, "thickness": 1, "roughness": 0, "dispersion": 2 }),
        json!({ "transmission": 1, "thickness": 1, "roughness": 0.5 }),
        json!({ "opacity": 0.5 }),
    ];
    let ball = |(index, layer): (usize, &Value)| {
        let place = [(index % 4) as f64 - 1.5, 1.5 - (index / 4) as f64, 40.0 * index as f64 - 600.0];
        let material = merged(layer, json!({ "color": [1, 1, 1] }));
        (format!("ball{index}"), json!({ "shape": "sphere", "segments": 64, "position": place, "material": material }))
    };
    let scene = json!({
        "background": "environment", "environment": { "color": [1, 1, 1] }, "camera": { "height": 4 },
        "render": { "samples": 256, "trace": { "noise": 0, "bounces": 64 } },
        "objects": layers.iter().enumerate().map(ball).collect::<serde_json::Map<_, _>>(),
    });
    let image = Folder::with(&traced(&merged(&front_view(64), scene))).linear("");
    let errors = (0..3 * layers.len()).map(|at| {
        // The ball covers a quarter of pi of its square.
        let mean = mean_in(&image, [at / 3 % 4 * 16, at / 12 * 16], 16, at % 3);
        (at / 3, (mean - 1.0) * 4.0 / PI)
    });
    let wrong: Vec<_> = errors.filter(|(_, error)| error.abs() > 0.01).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_closed_room_sums_its_bounces() {
    let walls = merged(&matte(0.5), json!({ "emissive": [1, 1, 1] }));
    let scene = room(json!({ "size": [24, 16], "objects": { "room": { "material": walls }, "ball": null } }));
    let folder = Folder::with(&traced(&scene));
    for (bounces, expected) in [(0, 1.5), (1, 1.75), (24, 2.0)] {
        let image = folder.linear(&format!("--samples 64 --set render.trace.bounces={bounces}"));
        assert_near(image.mean_luminance(), expected, 0.01);
    }
}

#[test]
fn a_small_glowing_panel_lights_as_its_form_factor_says_with_any_map() {
    let glow = json!({ "color": [0, 0, 0], "shading": "lambert", "emissive": [1, 1, 1], "emissive_strength": 100 });
    let panel = json!({ "shape": "plane", "size": [0.1, 0.1], "position": [0, 10, 0], "material": glow });
    let folder = Folder::with(&merged(
        &sunlit(json!({ "panel": panel })),
        json!({ "lights": null, "environment": { "color": [0, 0, 0] } }),
    ));
    let (image, expected) = (folder.linear(""), 100.0 * 0.01 / 100.0 / PI);
    // Rays that the floor draws would hardly ever meet it.
    (28..36).for_each(|x| assert_near(image.at(x, 32)[0], expected, 0.01 * expected));
    folder.write("map.png", png(64, &Vec::from_iter((0..4096).map(|at| [255 * u8::from(at % 64 < 16), 255, 0, 255]))));
    let mapped = folder.linear("--set objects.panel.material.textures.emissive=map.png");
    for (channel, share) in [0.25, 1.0, 0.0].into_iter().enumerate() {
        assert_near(mean_in(&mapped, [24, 24], 16, channel), share * expected, 0.02 * expected);
    }
}

#[test]
fn a_bright_patch_of_a_map_lights_a_floor_without_noise() {
    let more = json!({ "lights": null, "environment": { "map": "map.exr", "sun": false } });
    let folder = Folder::with(&merged(&sunlit(json!({})), more));
    let texel = |x: usize, y: usize| if (40..44).contains(&x) && (20..24).contains(&y) { 1000.0_f32 } else { 0.25 };
    exr::prelude::write_rgb_file(folder.path("map.exr"), 256, 128, |x, y| [texel(x, y); 3].into()).unwrap();
    let [top, bottom] = [20.0, 24.0].map(|row: f64| (row / 128.0 * PI).sin().powi(2));
    let (image, expected) = (folder.linear(""), 0.25 + 999.75 * (bottom - top) * 4.0 / 256.0);
    assert_near(image.mean_luminance(), expected, 0.01 * expected);
    let squares = image.pixels.iter().map(|pixel| (luminance(*pixel) / expected - 1.0).powi(2));
    assert!(squares.sum::<f64>() / 4096.0 < 0.2_f64.powi(2));
}

#[test]
fn shadows_follow_holes_veils_tints_and_shadow_modes() {
    let pane = json!({ "shape": "plane", "position": [-1, 2, 0], "material": matte(0.0) });
    let folder = Folder::with(&sunlit(json!({ "pane": pane })));
    folder.write(
        "holes.png",
        png(64, &Vec::from_iter((0..4096).map(|at| [255, 255, 255, 255 * u8::from(at % 64 < 32)]))),
    );
    // The shadow runs from pixel 40 to 56.
    let halves = |material: Value| {
        let image = folder.linear(&format!("--set objects.pane.material={material}"));
        [42, 50].map(|x| [0, 1].map(|channel| mean_in(&image, [x, 30], 4, channel))).concat()
    };
    let expect = |material: Value, expected: [f64; 4]| assert_numbers(&json!(halves(material)), &expected, 0.01);
    expect(json!({}), [0.0; 4]);
    expect(json!({ "shadow": "off" }), [1.0; 4]);
    expect(json!({ "shadow": "only" }), [0.0; 4]);
    expect(json!({ "opacity": 0.3 }), [0.7; 4]);
    expect(json!({ "alpha": "mask", "textures": { "opacity": "holes.png" } }), [0.0, 0.0, 1.0, 1.0]);
    let stained = json!({ "shading": "physical", "transmission": 1, "roughness": 0, "color": [1, 0.5, 0] });
    expect(stained, [0.958, 0.479, 0.958, 0.479]);
}

#[test]
fn a_mirror_shows_what_the_camera_cannot_see() {
    let chrome = json!({ "shading": "physical", "metallic": 1, "roughness": 0 });
    let sign = json!({ "color": [0, 1, 0], "unlit": true, "alpha": "mask", "textures": { "opacity": "holes.png" } });
    let objects = json!({
        "floor": { "material": chrome },
        "sign": { "shape": "plane", "size": [2, 2], "position": [0, 20, 0], "material": sign },
    });
    let folder = Folder::with(&merged(&sunlit(objects), json!({ "environment": { "color": [1, 0, 0] } })));
    folder.write(
        "holes.png",
        png(64, &Vec::from_iter((0..4096).map(|at| [255, 255, 255, 255 * u8::from(at % 64 < 32)]))),
    );
    let image = folder.linear("");
    for (x, expected) in [(14, [1.0, 0.0]), (17, [0.0, 1.0]), (30, [0.0, 1.0]), (34, [1.0, 0.0])] {
        assert_numbers(&json!(image.at(x, 32)[..2]), &expected, 0.07);
    }
}

#[test]
fn a_shadow_catcher_keeps_only_the_share_that_is_blocked() {
    let pane = json!({ "shape": "plane", "position": [-1, 2, 0], "material": { "opacity": 0.6 } });
    let objects = json!({ "pane": pane, "floor": { "material": { "shadow_catcher": true } } });
    let image = Folder::with(&merged(&sunlit(objects), json!({ "background": "transparent" }))).linear("");
    assert_near(mean_in(&image, [44, 28], 8, 3), 0.6, 0.01);
    assert_eq!(image.at(48, 4), [0.0; 4]);
}

#[test]
fn the_denoiser_keeps_outlines_and_lays_no_colour_on_caught_shadows() {
    let catcher =
        json!({ "background": "transparent", "objects": { "floor": { "material": { "shadow_catcher": true } } } });
    let folder = Folder::with(&merged(&corner(), catcher));
    let [rough, smooth] =
        [false, true].map(|on| folder.linear(&format!("--samples 8 --set render.trace.denoise={on}")));
    for (before, after) in rough.pixels.iter().zip(&smooth.pixels) {
        assert!(if before[0] == 0.0 { after[0] == 0.0 } else { (after[3] - before[3]).abs() < 1e-6 });
    }
}

fn corner() -> Value {
    let block = json!({ "shape": "box", "position": [0, 0.5, 0], "material": { "color": [0.8, 0.3, 0.2] } });
    let more = json!({ "size": [48, 48], "environment": { "color": [1, 1, 1] }, "objects": { "block": block } });
    traced(&floor(more))
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_threads_and_in_any_shard() {
    let moving = "animate('objects.block.position', { {0, {0, 0.5, 0}}, {1, {1, 0.5, 0}} })";
    let folder =
        Folder::scripted(&merged(&corner(), json!({ "fps": 2, "render": { "trace": { "denoise": true } } })), moving);
    folder.render("-o whole/####.exr");
    Ran::of(folder.command("render scene.json -o part/####.exr --frames 1").env("LP_NUM_THREADS", "1")).expect(0, &[]);
    assert!(folder.read("whole/0001.exr") == folder.read("part/0001.exr"));
    folder.render("-o other/####.exr --frames 1 --set seed=2");
    assert!(folder.read("whole/0001.exr") != folder.read("other/0001.exr"));
}

#[test]
fn pixels_stop_at_the_error_target_and_the_denoiser_lowers_the_error() {
    let folder = Folder::with(&corner());
    let paths = |flags: &str| folder.frames(flags)[0]["counters"]["paths"].as_f64().unwrap();
    let [all, some, few] =
        [0.0, 0.01, 0.05].map(|noise| paths(&format!("--samples 256 --set render.trace.noise={noise}")));
    assert!(all >= 256.0 * 48.0 * 48.0 && some < 0.8 * all && few < 0.7 * some, "{all} {some} {few}");

    let converged = folder.linear("--samples 1024 --set render.trace.noise=0 --set seed=2");
    assert!(folder.linear("--samples 1024").distance(&converged) < 0.01);
    let [rough, smooth] =
        [false, true].map(|on| folder.linear(&format!("--samples 16 --set render.trace.denoise={on}")));
    assert!(smooth.distance(&converged) < 0.6 * rough.distance(&converged));
    assert_near(smooth.mean_luminance(), rough.mean_luminance(), 0.003);
}

#[test]
fn a_clamp_takes_light_from_indirect_paths_alone() {
    let lamp = json!({ "type": "point", "position": [0, 2.5, -2], "intensity": 50 });
    let folder = Folder::with(&traced(&room(json!({ "lights": { "lamp": lamp } }))));
    let [whole, clamped, direct] = ["", "--set render.trace.clamp=0.001", "--set render.trace.bounces=0"]
        .map(|flags| folder.linear(flags).mean_luminance());
    assert!(whole > 1.3 * direct);
    assert_near(clamped, direct, 0.01 * direct);
}

#[test]
fn the_ground_truth_is_that_of_the_rasteriser() {
    let folder = Folder::with(&room(json!({})));
    let [raster, traced] = ["", "--set render.mode=trace"].map(|flags| folder.truths(["depth", "id", "normal"], flags));
    assert!(raster.iter().zip(&traced).all(|(a, b)| a.values == b.values));
}

/// The rasteriser is nearly exact on open ground.
#[test]
fn open_ground_has_the_light_of_the_rasteriser_in_any_weather() {
    for weather in ["clear", "fog", "overcast"] {
        let scene = merged(&outdoors(json!(weather)), json!({ "ground": { "roughness": 1 } }));
        let folder = Folder::with(&scene);
        let [raster, traced] = ["", "--set render.mode=trace --samples 16"].map(|flags| folder.linear(flags));
        assert!(traced.distance(&raster) < 0.04 * raster.mean_luminance(), "{weather}");
    }
}

#[test]
fn a_mirror_shows_the_fog_of_the_whole_way() {
    let chrome = json!({ "color": [1, 1, 1], "metallic": 1, "roughness": 0, "weathering": { "wetness": 0 } });
    let board = |z: f64, material| json!({ "shape": "box", "size": [z.abs() / 5.0, z.abs() / 5.0, 0.1], "position": [0, 2, z], "material": material });
    let black = json!({ "color": [0, 0, 0], "unlit": true });
    let weather = json!({ "preset": "overcast", "visibility": 100 });
    let seen = |objects: Value| {
        let scene = merged(
            &outdoors(weather.clone()),
            json!({ "objects": objects, "render": { "fog": "analytic", "samples": 16 } }),
        );
        mean_in(&Folder::with(&traced(&scene)).linear(""), [22, 14], 4, 1)
    };
    let straight = seen(json!({ "board": board(-30.0, black.clone()) }));
    assert_near(seen(json!({ "mirror": board(-5.0, chrome), "board": board(20.0, black) })), straight, 0.06 * straight);
}

#[test]
fn no_daylight_comes_from_the_air_in_a_closed_room() {
    let walls = json!({ "color": [0.9, 0.9, 0.9], "double_sided": true });
    let hall = json!({ "shape": "box", "size": [60, 10, 60], "position": [0, 4, 25], "material": walls });
    let scene = merged(&outdoors(json!("hazy")), json!({ "objects": { "hall": hall }, "render": { "samples": 16 } }));
    let folder = Folder::with(&traced(&scene));
    let [none, many] = [0, 24].map(|count| folder.linear(&format!("--set render.trace.bounces={count}")));
    assert_near(many.mean_luminance(), none.mean_luminance(), 1e-5);
}

#[test]
fn a_lens_blurs_a_traced_picture() {
    let folder = Folder::with(&merged(&traced(&tiny_scene()), json!({ "size": [32, 32] })));
    let (sharp, soft) = (folder.linear(""), folder.linear("--set camera.aperture=0.1 --set camera.focus=1.5"));
    assert_near(soft.sum(0), sharp.sum(0).into(), 0.04 * f64::from(sharp.sum(0)));
    assert!(soft.distance(&sharp) > 0.02);
}
