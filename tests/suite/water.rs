//! Water against optics: Fresnel's reflectance and Beer's law.

use crate::harness::*;
use serde_json::{Value, json};

/// A calm sea at 0, over an unlit white bed.
fn sea(depth: f64, more: Value) -> Value {
    let base = json!({
        "size": [32, 32], "environment": { "color": [0, 0, 0] }, "render": { "ao": false },
        "camera": { "position": [0, 5, 0], "target": [0, 0, 0], "fov": 4 },
        "water": { "sea": { "waves": 0, "foam": 0, "clarity": 4 } },
        "objects": { "bed": { "shape": "plane", "size": [900, 900], "position": [0, -depth, 0], "material": { "color": [1, 1, 1], "unlit": true } } },
    });
    merged(&base, more)
}

fn fresnel(degrees: f64) -> f64 {
    let (index, cosine) = (1.333_f64, degrees.to_radians().cos());
    let inside = (1.0 - (1.0 - cosine * cosine) / index.powi(2)).sqrt();
    [(cosine, index * inside), (index * cosine, inside)].iter().map(|(a, b)| ((a - b) / (a + b)).powi(2) / 2.0).sum()
}

#[test]
fn the_bed_fades_by_beers_law_and_red_goes_first() {
    for depth in [1.0, 4.0] {
        let [red, green, ..] = Folder::with(&sea(depth, json!({}))).linear("").middle();
        assert_near(green, 0.98 * 3_f64.powf(-depth / 4.0), 0.01);
        assert!(red < 0.7 * green);
    }
    // From within, the whole way is in water.
    let diving = json!({ "camera": { "position": [0, -1, 0], "target": [0, -9, 0] } });
    assert_near(Folder::with(&sea(5.0, diving)).linear("").middle()[1], 1.0 / 3.0, 0.01);
}

#[test]
fn it_mirrors_the_sky_and_objects_by_fresnels_law() {
    let wall = json!({ "shape": "box", "size": [400, 400, 1], "position": [0, 200, -40], "material": { "color": [1, 0, 0], "unlit": true } });
    for degrees in [20.0_f64, 65.0, 80.0] {
        let camera = json!({ "position": [0, 5, 5.0 * degrees.to_radians().tan()] });
        let dark = json!({ "environment": { "color": [0, 1, 0] }, "water": { "sea": { "color": [0, 0, 0] } }, "camera": camera });
        let folder = Folder::with(&sea(500.0, dark));
        assert_near(folder.linear("").middle()[1], fresnel(degrees), 0.005 + 0.2 * fresnel(degrees));
        let mirrored = folder.linear(&format!("--set objects.wall={wall}")).middle();
        assert!(mirrored[0] > 0.7 * fresnel(degrees) as f32 && mirrored[1] < 0.1 * mirrored[0], "{mirrored:?}");
    }
}

#[test]
fn wind_spreads_the_suns_glitter_and_raises_foam() {
    let scene = json!({
        "size": [96, 64], "sky": { "sun": { "azimuth": 0, "elevation": 25 } }, "water": { "sea": 0 }, "render": { "ao": false },
        "camera": { "position": [0, 10, 0], "target": [0, 0, -21], "fov": 40 },
    });
    let at =
        |speed: u32, flags: &str| Folder::with(&scene).linear(&format!("--set weather.wind.speed={speed} {flags}"));
    let glittering = |image: Image| image.pixels.iter().filter(|pixel| pixel[0] > 1.0).count();
    assert!(glittering(at(7, "")) > 5 * glittering(at(0, "")));
    let red = |speed, foam: u32| at(speed, &format!("--set sky.sun.azimuth=180 --set water.sea.foam={foam}")).sum(0);
    assert!(red(3, 1) < 1.02 * red(3, 0) && red(22, 1) > 1.5 * red(22, 0));
}

#[test]
fn caustics_move_light_around_and_add_none() {
    let bed = |waves: u32| {
        let lit = json!({
            "size": [96, 96], "lights": { "sun": { "type": "directional", "direction": [0, -1, 0], "intensity": 3 } },
            "weather": { "wind": { "speed": waves }, "visibility": 1e6 }, "water": { "sea": { "clarity": 900, "waves": 1 } },
            "objects": { "bed": { "material": { "unlit": false, "roughness": 1 } } },
            "camera": { "position": [0, -0.1, 0], "target": [0, -9, 0], "fov": 90 },
        });
        Folder::with(&sea(2.0, lit)).linear("")
    };
    let (still, rippled) = (bed(0), bed(5));
    assert!(rippled.distance(&still) > 0.15 * still.mean_luminance());
    assert_near(rippled.mean_luminance() / still.mean_luminance(), 1.0, 0.1);
}

#[test]
fn a_lake_has_its_own_id_and_depth() {
    let scene =
        merged(&map_view(json!({ "shape": 12 })), json!({ "water": { "pond": { "radius": 10, "center": [8, -8] } } }));
    let folder = Folder::with(&scene);
    assert_eq!(folder.frames("--aov id,depth")[0]["ids"], json!({ "2": "terrain", "3": "water.pond" }));
    let (ids, depth) = (folder.image("out/main.id.png"), folder.image("out/main.depth.exr"));
    assert_eq!([ids.at(40, 24)[0], ids.at(5, 60)[0]], [3.0, 2.0]);
    assert_near(depth.at(40, 24)[0], 988.0, 0.01);
}
