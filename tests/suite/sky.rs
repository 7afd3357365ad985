//! The sun, the moon, the stars and the clouds.

use crate::harness::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

/// Looks straight down on matte white ground.
fn lux_on_the_ground(sky: Value, weather: Value) -> (f64, f64) {
    let white = json!({ "shape": "plane", "size": [50, 50], "material": { "color": [1, 1, 1], "roughness": 1 } });
    let layer = json!({ "sky": sky, "objects": { "white": white }, "camera": { "target": [0, 0, 0] }, "size": [8, 8] });
    let folder = Folder::with(&merged(&outdoors(weather), layer));
    let (shown, frame) = (folder.linear("").mean_luminance(), &folder.json("linear.report.json")["frames"][0]);
    (PI * shown / frame["exposure"].as_f64().unwrap(), frame["weather"]["illuminance"].as_f64().unwrap())
}

#[test]
fn noon_and_the_full_moon_give_their_known_lux() {
    let place = |time, latitude| json!({ "time": time, "latitude": latitude, "longitude": 0 });
    for (sky, range) in [
        (place("2026-06-21T12:00Z", 46.5), 80e3..120e3),
        (place("2026-03-20T12:07Z", 0.0), 80e3..120e3),
        (place("2026-12-24T00:00Z", 46.5), 0.1..0.34),
        (place("2026-04-02T00:00Z", 20.0), 0.1..0.3),
        // The end of civil twilight is defined by the sun alone, and has about 3 lx.
        (json!({ "sun": { "elevation": -6 }, "moon": { "elevation": -20 } }), 1.5..8.0),
    ] {
        let (measured, reported) = lux_on_the_ground(sky.clone(), json!("clear"));
        assert!(range.contains(&measured), "{measured} lx under {sky}");
        assert_near(reported / measured, 1.0, 0.2);
    }
}

#[test]
fn the_light_under_clouds_is_what_the_report_says() {
    for (preset, range) in [("overcast", 10e3..35e3), ("rain", 4e3..15e3), ("storm", 500.0..5e3)] {
        let (measured, reported) =
            lux_on_the_ground(json!({}), json!({ "preset": preset, "wetness": 0, "puddles": 0 }));
        assert!(range.contains(&measured), "{measured} lx in {preset}");
        assert_near((reported / measured).ln(), 0.0, 0.35);
    }
}

#[test]
fn the_report_agrees_with_pvlib_and_pyephem() {
    let script = r#"
        for index, row in ipairs(read_csv("places.csv")) do
          if index % 10 == 0 then
            -- Frame 1 is 1000 s on, and the table's seconds count from 1970.
            local sky = { time = "1950-01-01T00:00Z", rate = (row.unix_time + 631152000) / 1000 }
            sky.latitude, sky.longitude = row.latitude, row.longitude
            capture { name = tostring(index), time = 1000, set = { sky = sky, size = { 2, 2 } } }
          end
        end"#;
    let folder = Folder::scripted(&merged(&outdoors(json!("clear")), json!({ "fps": 0.001 })), script);
    let table = include_str!("../data/ephemeris.csv");
    folder.write("places.csv", table);
    let direction = |azimuth: f64, elevation: f64| {
        glam::DVec2::from_angle(azimuth.to_radians()).extend(elevation.to_radians().tan())
    };
    for frame in folder.frames("") {
        let row = table.lines().nth(frame["capture"].as_str().unwrap().parse().unwrap()).unwrap();
        let expected: Vec<f64> = row.split(',').map(|value| value.parse().unwrap()).collect();
        for (body, column, limit) in [("sun", 3, 0.02), ("moon", 5, 0.3)] {
            let found = direction(frame[body]["azimuth"].as_f64().unwrap(), frame[body]["elevation"].as_f64().unwrap());
            assert!(
                found.angle_between(direction(expected[column], expected[column + 1])).to_degrees() < limit,
                "{row}"
            );
        }
        assert_near(frame["moon"]["illuminated"].as_f64().unwrap(), expected[7], 0.015);
    }
}

#[test]
fn the_disc_and_the_shadow_are_where_the_sun_is() {
    for (up, target, pole) in [("y", [100, 100, 0], [0, 1, 0]), ("z", [100, 0, 100], [0, 0, 1])] {
        let scene = json!({
            "size": [65, 65], "up": up, "sky": { "sun": { "azimuth": 90, "elevation": 45 } },
            "camera": { "position": [0, 0, 0], "target": target, "fov": 2 },
        });
        let image = Folder::with(&scene).linear("--set render.exposure=1e-9");
        let disc: Vec<_> = image.pixels.iter().filter(|pixel| pixel[1] > 0.3).collect();
        assert_near(2.0 * (disc.len() as f64 / PI).sqrt() * 2.0 / 65.0, 0.533, 0.05);
        let lux = disc.iter().map(|pixel| luminance(**pixel)).sum::<f64>() * 1e9 * (2_f64.to_radians() / 65.0).powi(2);
        assert!((80e3..110e3).contains(&lux) && image.middle()[1] > 1.0, "{lux}");

        let ball = json!({ "shape": "sphere", "position": pole, "radius": 0.3 });
        let above = json!({ "position": pole.map(|axis| axis * 9), "target": [0, 0, 0], "projection": "orthographic", "height": 4, "fov": null });
        let shadowed = merged(&scene, json!({ "camera": above, "ground": true, "objects": { "ball": ball } }));
        let image = Folder::with(&shadowed).linear("");
        assert!(luminance(image.at(16, 32)) < 0.3 * luminance(image.at(48, 32)), "{up}");
    }
}

#[test]
fn a_low_sun_is_redder_and_haze_pales_the_sky() {
    let folder = Folder::with(&merged(&outdoors(json!("clear")), json!({ "camera": { "target": [0, 12, -10] } })));
    let blueness = |flags: &str| {
        let [red, _, blue, _] = folder.linear(flags).middle();
        blue / red
    };
    let plain = blueness("");
    assert!(plain > 2.5 && blueness("--set sky.haze=0.5") < 0.7 * plain);
    let zenith = |flags: &str| folder.linear(&format!("--set render.exposure=1 {flags}")).mean_luminance();
    assert!(
        zenith("--set sky.altitude=4000") < 0.8 * zenith("")
            && zenith("--set sky.ground_albedo=#fff") > 1.15 * zenith("")
    );
    assert!(
        blueness(
            "--set sky.sun.azimuth=0 --set sky.sun.elevation=1 --set camera.target=[0,2.4,-10] --set camera.fov=1"
        ) < 0.5
    );
}

#[test]
fn sirius_stands_in_its_place_until_cloud_hides_it() {
    // It crosses the meridian of Greenwich then, at 90 - 51.48 - 16.75 degrees.
    let layer = json!({
        "size": [41, 41], "sky": { "time": "2026-01-17T22:57:00Z", "latitude": 51.48, "longitude": 0 },
        "camera": { "position": [0, 2, 0], "target": [0, 2.0 + 21.79_f64.to_radians().tan(), 1], "fov": 8 },
    });
    let folder = Folder::with(&merged(&outdoors(json!("clear")), layer));
    let contrast = |flags: &str| {
        let image = folder.linear(flags);
        luminance(image.middle()) / image.mean_luminance()
    };
    assert!(contrast("") > 30.0);
    assert!(
        contrast("--set sky.time=2026-01-17T23:05Z")
            .max(contrast("--set weather=overcast"))
            .max(contrast("--set sky.stars=0"))
            < 2.0
    );
}

#[test]
fn every_hour_is_readable_and_a_time_lapse_has_no_jump() {
    let script = r#"animate("sky.time", { { 0, "2026-03-03T15:00+01:00" }, { 30, "2026-03-03T21:00+01:00" } })"#;
    let layer = json!({ "size": [24, 16], "ground": true, "sky": { "latitude": 46, "longitude": 8 } });
    let frames = Folder::scripted(&merged(&outdoors(json!("clear")), layer), script).frames("");
    assert_eq!(frames[60]["clock"], "2026-03-03T17:00:00Z");
    let means: Vec<f64> = frames.iter().map(|frame| frame["luminance"]["mean"].as_f64().unwrap()).collect();
    assert!(means.iter().all(|mean| (0.08..0.75).contains(mean)), "{means:?}");
    assert!(means.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.05), "{means:?}");
}

/// The share of the sky within 60 degrees of the zenith in which cloud hides a red ceiling.
fn hidden_share(image: &Image) -> f64 {
    let (mut hidden, mut all) = (0.0, 0.0);
    for (index, pixel) in image.pixels.iter().enumerate() {
        let [x, y] =
            [index % image.width, index / image.width].map(|at| ((at as f64 + 0.5) / 32.0 - 1.0) * 3_f64.sqrt());
        let weight = if x * x + y * y < 3.0 { (1.0 + x * x + y * y).powf(-1.5) } else { 0.0 };
        (hidden, all) = (hidden + weight * f64::from(pixel[0] < 0.6), all + weight);
    }
    hidden / all
}

#[test]
fn rendered_cover_is_within_an_okta_of_the_cover_asked_for() {
    let script = r#"
        for genus in args.genera:gmatch("[^,]+") do
          for _, oktas in ipairs { 1, 3, 5, 7, 8 } do
            capture { name = genus .. "-" .. oktas, set = { ["weather.clouds"] = { [genus] = oktas / 8 } } }
          end
        end"#;
    let red = json!({ "shape": "plane", "size": [2e5, 2e5], "position": [0, 20_000, 0], "material": { "color": [1, 0, 0], "unlit": true } });
    let layer = json!({
        "size": [64, 64], "environment": { "color": [0, 0, 0] }, "objects": { "ceiling": red }, "output": { "format": "exr" },
        "camera": { "target": [0, 10, 0], "fov": 120 },
    });
    let folder = Folder::scripted(&merged(&outdoors(json!("clear")), layer), script);
    let genera = "cumulus,towering_cumulus,cumulonimbus,stratus,stratocumulus,nimbostratus,altocumulus,altostratus";
    for quality in ["balanced", "fast"] {
        for frame in folder.frames(&format!("--arg genera={genera} --quality {quality}")) {
            let found = hidden_share(&folder.image(&format!("out/{}", frame["files"]["color"].as_str().unwrap())));
            let asked = frame["weather"]["cloud_cover"].as_f64().unwrap();
            assert!((found - asked).abs() <= 0.125, "{} at {quality}: {found}", frame["capture"]);
        }
    }
}

#[test]
fn cloud_shadows_drift_over_the_ground_with_the_wind() {
    let weather =
        json!({ "clouds": { "cumulus": 0.4 }, "wind": { "speed": 50, "direction": 270 }, "visibility": 200_000 });
    let layer = json!({
        "size": [64, 64], "ground": { "checker": [0.42, 0.42, 0.42] }, "sky": { "sun": { "elevation": 90 } },
        "camera": { "position": [0, 900, 0], "target": [0, 0, 0], "projection": "orthographic", "height": 6400 },
    });
    let folder = Folder::with(&merged(&outdoors(weather), layer));
    let [before, after] = [0, 20].map(|frame| folder.linear(&format!("--set duration=6 --frames {frame}")));
    let lit = before.pixels.iter().filter(|pixel| luminance(**pixel) > before.mean_luminance()).count() as f64 / 4096.0;
    assert_near(lit, 0.62, 0.18);
    let mismatch = |shift: usize| {
        let gap = |index: usize| {
            (luminance(before.at(index % 50, index / 50)) - luminance(after.at(index % 50 + shift, index / 50))).abs()
        };
        ((0..50 * 64).map(gap).sum::<f64>() * 1e3) as u64
    };
    // Five seconds at 1.6 times the wind on the ground is four pixels to the east.
    assert_eq!((0..12).min_by_key(|shift| mismatch(*shift)), Some(4));
}

#[test]
fn clouds_hide_what_is_in_them_and_show_in_mirrors() {
    let tower = json!({ "shape": "box", "size": [400, 3000, 10], "position": [0, 1500, -3000], "material": { "color": [1, 0, 0], "unlit": true } });
    let layer = json!({ "objects": { "tower": tower }, "camera": { "target": [0, 1100, -3000] } });
    let folder = Folder::with(&merged(&outdoors(json!("overcast")), layer));
    let redness = |image: &Image, y| image.at(24, y)[0] - image.at(24, y)[1];
    let (below, inside) = (folder.linear(""), folder.linear("--set camera.position=[0,1150,-2700]"));
    assert!(redness(&below, 27) > 0.4 && redness(&below, 6).abs() < 0.03 && redness(&inside, 16).abs() < 0.05);

    let mirror = json!({ "shape": "plane", "size": [99, 99], "material": { "color": [1, 1, 1], "metallic": 1, "roughness": 0 } });
    let weather = json!({ "clouds": { "cumulus": 0.4 } });
    let folder =
        Folder::with(&merged(&outdoors(weather), json!({ "objects": { "mirror": mirror }, "camera": { "fov": 90 } })));
    let image = folder.linear("--size 192x128");
    let gap = |(x, y)| (luminance(image.at(x, y)) - luminance(image.at(x, 127 - y))).abs();
    assert_near((0..192 * 40).map(|index| gap((index % 192, index / 192))).sum::<f64>() / 7680.0, 0.0, 0.07);
}

#[test]
fn a_maps_sun_becomes_a_light_that_keeps_its_power() {
    let layer = json!({
        "size": [64, 64], "ground": { "checker": [0.42, 0.42, 0.42] }, "environment": "sky.exr", "render": { "ao": false },
        "objects": { "ball": { "shape": "sphere", "position": [0, 1, 0], "radius": 0.3 } },
        "camera": { "position": [0, 9, 0], "target": [0, 0, 0], "projection": "orthographic", "height": 4 },
    });
    let folder = Folder::with(&layer);
    // 45 degrees up, toward +X.
    let texel =
        |x: usize, y: usize| if x / 2 == 128 && y / 2 == 32 { (9000_f32, 9000_f32, 9000_f32) } else { (0.2, 0.2, 0.2) };
    exr::prelude::write_rgb_file(folder.path("sky.exr"), 512, 256, texel).unwrap();
    let [with, without] = ["", "--set environment.sun=false"].map(|flags| folder.linear(flags));
    assert_near(luminance(with.at(48, 32)) / luminance(without.at(48, 32)), 1.0, 0.03);
    assert!(luminance(with.at(16, 32)) < 0.25 * luminance(without.at(16, 32)));
}
