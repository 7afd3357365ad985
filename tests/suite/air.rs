//! Visibility, fog and what lights it.

use crate::harness::*;
use serde_json::{Value, json};

/// A black wall across the left half of a narrow view along the horizon.
fn target_at(distance: f64, weather: Value) -> Folder {
    let black = json!({ "color": [0, 0, 0], "unlit": true });
    let wall = json!({ "shape": "box", "size": [distance * 0.02, distance * 0.02, 0.01], "position": [-distance * 0.01, 2, -distance], "material": black });
    let layer = json!({ "size": [64, 33], "objects": { "wall": wall }, "camera": { "fov": 0.02 } });
    Folder::with(&merged(&outdoors(weather), layer))
}

fn contrast(image: &Image) -> f64 {
    1.0 - luminance(image.at(16, 15)) / luminance(image.at(48, 15))
}

#[test]
fn a_black_target_keeps_five_percent_at_the_visibility() {
    for (preset, visibility) in [
        ("fog", 50),
        ("fog", 300),
        ("clear", 300),
        ("overcast", 1500),
        ("hazy", 7000),
        ("clear", 20_000),
        ("night_clear", 800),
    ] {
        let folder = target_at(visibility.into(), json!({ "preset": preset, "visibility": visibility }));
        for mode in ["volume", "analytic"] {
            let found = contrast(&folder.linear(&format!("--set render.fog={mode} --set render.shadows=false")));
            assert!((0.04..0.06).contains(&found), "{found} at {visibility} m in {preset}, {mode}");
        }
    }
}

#[test]
fn fog_thins_with_height_by_its_scale() {
    let folder = target_at(100.0, json!({ "visibility": 100, "fog": { "height": 20 } }));
    let raised =
        "--set camera.position=[0,22,0] --set camera.target=[0,22,-10] --set objects.wall.position=[-1,22,-100]";
    assert_near(contrast(&folder.linear(raised)), 0.05_f64.powf((-1_f64).exp()), 0.02);
    let shallow = "--set weather.visibility=60000 --set weather.fog.ground={\"density\":0.02,\"height\":2}";
    assert_near(contrast(&folder.linear(shallow)), (-2.0 / std::f64::consts::E).exp(), 0.03);
    assert_near(folder.json("linear.report.json")["frames"][0]["weather"]["visibility"].as_f64().unwrap(), 406.0, 2.0);
}

#[test]
fn a_volume_adds_its_optical_depth_or_takes_fog_away() {
    let volume = |density: f64| json!({ "shape": "box", "position": [0, 2, -20], "size": [50, 50, 20], "density": density, "softness": 0 });
    for (visibility, density, expected) in [(60_000, 0.05, 1.0), (100, -1.0, 80.0 * 0.02996)] {
        let folder =
            target_at(100.0, json!({ "visibility": visibility, "fog": { "volumes": { "slab": volume(density) } } }));
        for mode in ["volume", "analytic"] {
            let [dark, bright] = ["0,0,0", "1,1,1"].map(|color| {
                let flags = format!("--set render.fog={mode} --set objects.wall.material.color=[{color}]");
                luminance(folder.linear(&flags).at(16, 15))
            });
            assert_near(-(bright - dark).ln(), expected, 0.08);
        }
    }
}

#[test]
fn the_two_modes_agree_on_an_open_view() {
    for weather in [json!({ "visibility": 2000 }), json!("hazy"), json!({ "preset": "fog", "fog": { "noise": 0 } })] {
        let folder = Folder::with(&merged(
            &outdoors(weather),
            json!({ "ground": true, "sky": { "sun": { "azimuth": 20, "elevation": 15 } } }),
        ));
        let [volume, analytic] = ["volume", "analytic"].map(|mode| folder.linear(&format!("--set render.fog={mode}")));
        assert!(volume.distance(&analytic) < 0.08 * analytic.mean_luminance());
    }
}

#[test]
fn shadows_and_lamps_show_in_fog() {
    // The roof is out of view, and shades the air to the left.
    let roof = json!({ "shape": "box", "size": [100, 1, 200], "position": [-50, 60, -100] });
    let layer = json!({ "objects": { "roof": roof }, "sky": { "sun": { "elevation": 90 } } });
    let folder = Folder::with(&merged(&outdoors(json!({ "visibility": 150, "fog": { "height": 10 } })), layer));
    let ratio = |image: Image| luminance(image.at(4, 15)) / luminance(image.at(43, 15));
    assert!(ratio(folder.linear("")) < 0.93);
    assert_near(ratio(folder.linear("--set render.fog=analytic")), 1.0, 0.02);

    let lamp = json!({ "type": "spot", "position": [0, 5, -10], "intensity": 100, "outer_angle": 20 });
    let layer = json!({ "lights": { "lamp": lamp }, "render": { "exposure": 1 }, "sky": { "sun": { "elevation": -60 }, "moon": { "elevation": -60 } } });
    let folder = Folder::with(&merged(&outdoors(json!({ "visibility": 300 })), layer));
    let [lit, dark] = ["", "--set lights.lamp=null"].map(|flags| folder.linear(flags));
    let added = |x, y| luminance(lit.at(x, y)) - luminance(dark.at(x, y));
    // Extinction, times lux 3 m down, times the phase at a right angle, times the width of the cone.
    let expected = 0.01 * 100.0 / 9.0 * 0.03 * 1.9;
    assert_near(added(24, 16) / expected, 1.0, 0.35);
    assert!(added(8, 16) < 0.1 * expected);
}

#[test]
fn noise_drifts_with_the_wind_and_keeps_the_mean() {
    let layer = json!({ "objects": { "wall": { "shape": "box", "size": [99, 99, 1], "position": [0, 2, -25], "material": { "color": "#000", "unlit": true } } } });
    let folder =
        Folder::with(&merged(&outdoors(json!({ "visibility": 150, "fog": { "noise": 1, "noise_size": 6 } })), layer));
    let render = |flags: &str| folder.linear(&format!("--set duration=2 --set render.shadows=false {flags}"));
    let [first, later, even] = ["--frames 0", "--frames 6", "--frames 0 --set weather.fog.noise=0"].map(render);
    assert!(first.distance(&later) > 0.02 * even.mean_luminance());
    assert_near(first.mean_luminance() / even.mean_luminance(), 1.0, 0.15);
}
