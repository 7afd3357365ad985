//! Traced glass against the laws of Snell, Fresnel and Beer.

use crate::harness::*;
use crate::tracing::{mean_in, traced};
use serde_json::{Value, json};

fn glass(more: Value) -> Value {
    merged(&json!({ "color": [1, 1, 1], "roughness": 0, "transmission": 1, "thickness": 1 }), more)
}

fn slab(from: f64, to: f64, material: Value) -> Value {
    json!({ "shape": "box", "size": [9, 9, to - from], "position": [0, 0, (from + to) / 2.0], "material": glass(material) })
}

/// Some objects before a white board, in the dark.
fn before_a_board(side: u32, objects: Value) -> Value {
    let white = json!({ "color": [1, 1, 1], "unlit": true });
    let board = json!({ "shape": "box", "size": [40, 40, 0.1], "position": [0, 0, -8.05], "material": white });
    let objects = merged(&json!({ "board": board }), objects);
    traced(&merged(&front_view(side), json!({ "environment": { "color": [0, 0, 0] }, "objects": objects })))
}

fn mean(scene: &Value) -> f64 {
    mean_in(&Folder::with(scene).linear(""), [0, 0], 16, 1)
}

/// It halves light in a metre, and bends none.
fn smoke(priority: i32) -> Value {
    json!({ "ior": 1, "attenuation_color": [0.5, 0.5, 0.5], "attenuation_distance": 1, "priority": priority })
}

/// The pixels from the left that are dark in a channel.
fn dark_width(image: &Image, channel: usize) -> f64 {
    let column = |x: usize| (0..image.width).map(|y| f64::from(image.at(x, y)[channel])).sum::<f64>();
    let lit = (image.width - 8..image.width).map(column).sum::<f64>() / 8.0;
    (0..image.width).map(|x| 1.0 - column(x) / lit).sum()
}

#[test]
fn a_slab_passes_what_fresnel_and_beer_leave() {
    let reflectance = (1.0_f64 / 3.0).powi(2);
    let clear = mean(&before_a_board(16, json!({ "slab": slab(0.0, 2.0, json!({ "ior": 2 })) })));
    assert_near(clear, (1.0 - reflectance) / (1.0 + reflectance), 0.005);
    assert_near(mean(&before_a_board(16, json!({ "slab": slab(0.0, 2.0, smoke(0)) }))), 0.25, 0.003);
}

#[test]
fn where_solids_overlap_the_higher_priority_fills_the_space() {
    let seen = |priority: i32| {
        let clear = slab(-1.0, 1.0, json!({ "ior": 1, "priority": priority }));
        mean(&before_a_board(16, json!({ "smoke": slab(0.0, 3.0, smoke(0)), "clear": clear })))
    };
    assert_near(seen(1), 0.25, 0.003);
    assert_near(seen(-1), 0.125, 0.003);
}

#[test]
fn a_camera_inside_a_solid_looks_out_through_it() {
    let inside = |material| mean(&before_a_board(16, json!({ "slab": slab(3.0, 7.0, material) })));
    // From the plane of an orthographic camera.
    assert_near(inside(smoke(0)), 0.25, 0.003);
    // Radiance goes with the square of the index.
    assert_near(inside(json!({})), 2.25 / 1.04, 0.02);
}

/// The board ends at x = 0, behind a slab that is turned by 45 degrees.
fn tilted(material: Value) -> Value {
    let pane = merged(&slab(-0.5, 0.5, material), json!({ "rotation": [0, 45, 0] }));
    before_a_board(64, json!({ "slab": pane, "board": { "size": [20, 40, 0.1], "position": [10, 0, -8.05] } }))
}

fn shift(ior: f64) -> f64 {
    let outside = std::f64::consts::FRAC_PI_4;
    let inside = (outside.sin() / ior).asin();
    32.0 * (outside - inside).sin() / inside.cos()
}

#[test]
fn a_tilted_slab_shifts_an_edge_as_snell_says_and_each_colour_by_its_own_index() {
    let plain = Folder::with(&tilted(json!({}))).linear("--samples 16");
    assert_near((dark_width(&plain, 1) - 32.0).abs(), shift(1.5), 0.2);
    let parted = Folder::with(&tilted(json!({ "dispersion": 10 }))).linear("");
    let [red, blue] = [0, 2].map(|channel| (dark_width(&parted, channel) - 32.0).abs());
    // KHR_materials_dispersion, at the mean wavelengths of the two.
    let index = |nanometres: f64| 1.5 + 0.25 * (523_655.0 / nanometres.powi(2) - 1.5168);
    assert_near(blue - red, shift(index(472.0)) - shift(index(628.0)), 0.5);
}

#[test]
fn rough_glass_blurs_more_the_further_the_thing_behind_it() {
    let blur = |z: f64| {
        let board = json!({ "size": [20, 40, 0.1], "position": [10, 0, z] });
        let scene = before_a_board(32, json!({ "slab": slab(0.0, 0.1, json!({ "roughness": 0.3 })), "board": board }));
        let image = Folder::with(&scene).linear("");
        (0..32).map(|y| f64::from(image.at(10, y)[1])).sum::<f64>() / 32.0
    };
    let (near, far) = (blur(-0.5), blur(-8.0));
    assert!(near < 0.05 && far > 0.15, "{near} {far}");
}

#[test]
fn a_hybrid_picture_traces_its_glass_and_rasterises_the_rest() {
    let ball = json!({ "shape": "sphere", "radius": 0.3, "position": [0.5, 0.7, 3], "material": { "color": [0.2, 0.8, 0.2] } });
    let more = json!({ "objects": { "slab": { "size": [9, 0.8, 1] }, "ball": ball }, "environment": { "color": [0.01, 0.01, 0.01] } });
    let folder = Folder::with(&merged(&tilted(json!({})), more));
    let [raster, hybrid, whole] =
        ["raster --samples 4", "hybrid", "trace"].map(|mode| folder.linear(&format!("--set render.mode={mode}")));
    let gap = |a: &Image, b: &Image, rows: std::ops::Range<usize>| {
        let pixels = rows.start * 64..rows.end * 64;
        pixels.clone().map(|at| f64::from((a.pixels[at][1] - b.pixels[at][1]).abs())).sum::<f64>() / pixels.len() as f64
    };
    // Their renders are shifted differently, which shows on edges.
    (44..52).for_each(|x| assert_near(hybrid.at(x, 9)[1], raster.at(x, 9)[1].into(), 1e-4));
    assert!(hybrid.at(48, 9)[1] > 0.005);
    assert!(gap(&hybrid, &whole, 24..40) < 0.02);
    let paths = |mode: &str| folder.frames(&format!("--set render.mode={mode}"))[0]["counters"]["paths"].as_f64();
    assert!(paths("hybrid").unwrap() < 0.5 * 64.0 * 64.0 * 64.0 && paths("raster").is_none());
}

#[test]
fn a_ball_gathers_the_light_of_an_area_lamp_and_passes_a_suns_straight() {
    let ball = json!({ "shape": "sphere", "position": [-1.2, 0.7, 0], "material": glass(json!({})) });
    let lamp = json!({ "type": "rectangle", "position": [-13.2, 7.7, 0], "target": [0, 0, 0], "size": [6, 6], "intensity": 1000 });
    let scene = traced(&floor(json!({ "objects": { "ball": ball }, "lights": { "key": lamp }, "size": [32, 32] })));
    let folder = Folder::with(&scene);
    let brightest = |flags: &str| {
        let image = folder.linear(&format!("--samples 256 {flags}"));
        let along = (11..19).map(|x| mean_in(&image, [x, 15], 2, 1) / mean_in(&image, [x, 2], 2, 1));
        along.fold(0.0, f64::max)
    };
    assert!(brightest("") > 1.5);
    let sun = json!({ "key": { "type": "directional", "direction": [12, -7, 0], "intensity": 5 } });
    let straight = brightest(&format!("--set lights=null --set lights={sun}"));
    assert!((0.8..1.05).contains(&straight), "{straight}");
}
