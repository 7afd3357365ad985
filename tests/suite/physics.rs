//! Pictures against closed forms.

use crate::harness::*;
use serde_json::json;
use std::f64::consts::PI;

fn write_map(folder: &Folder, size: [usize; 2], texel: impl Fn(usize, usize) -> f32 + Sync) {
    exr::prelude::write_rgb_file(folder.path("map.exr"), size[0], size[1], |x, y| {
        (texel(x, y), texel(x, y), texel(x, y))
    })
    .unwrap();
}

#[test]
fn a_white_furnace_hides_white_spheres_of_every_roughness() {
    let ball = |index: usize| {
        let (column, row) = ((index % 11) as f64, (index / 11) as f64);
        let material = json!({ "color": [1, 1, 1], "roughness": column / 10.0, "metallic": row / 2.0 });
        (
            format!("ball{index}"),
            json!({ "shape": "sphere", "position": [3.0 * column - 15.0, 3.0 * row - 3.0, 0], "material": material }),
        )
    };
    let folder = Folder::with(&json!({
        "size": [660, 180], "environment": { "color": [1, 1, 1] }, "render": { "ao": { "radius": 1 } },
        "camera": { "projection": "orthographic", "height": 9, "position": [0, 0, 9], "target": [0, 0, 0] },
        "objects": (0..33).map(ball).collect::<serde_json::Map<_, _>>(),
    }));
    write_map(&folder, [64, 32], |_, _| 1.0);
    for flags in ["", "--set environment.map=map.exr"] {
        let worst = folder.linear(flags).pixels.iter().map(|pixel| (pixel[1] - 1.0).abs()).fold(0.0, f32::max);
        assert!(worst < 0.02, "{flags}: off by {worst}");
    }
}

#[test]
fn a_rough_plane_has_the_radiance_of_lamberts_law() {
    let sun = json!({ "type": "directional", "direction": [0.6, -0.8, 0], "intensity": 10 });
    let folder = Folder::with(&floor(json!({ "lights": { "sun": sun } })));
    assert_near(folder.linear("").middle()[0], 10.0 * 0.8 / PI, 0.025);
    let bright = "--set lights.sun.intensity=100000 --set render.exposure.ev100=14";
    assert_near(folder.linear(bright).middle()[0], 1e5 * 0.8 / PI / (1.2 * 16384.0), 0.013);
}

#[test]
fn lamps_follow_the_inverse_square_law_their_cone_and_their_range() {
    let folder = Folder::with(&floor(
        json!({ "lights": { "lamp": { "type": "point", "position": [0, 2, 0], "intensity": 8 } } }),
    ));
    let predicted = |x: f64| 8.0 * 2.0 / (4.0 + x * x).powf(1.5) / PI;
    let image = folder.linear("");
    assert_near(image.at(32, 32)[0], predicted(0.04), 0.007);
    assert_near(image.at(56, 32)[0], predicted(24.5 / 16.0), 0.005);

    let spot =
        folder.linear("--set lights.lamp.type=spot --set lights.lamp.inner_angle=20 --set lights.lamp.outer_angle=25");
    assert_near(spot.at(42, 32)[0], predicted(10.5 / 16.0), 0.007);
    assert_eq!(spot.at(48, 32)[0], 0.0);
    assert_eq!(folder.linear("--set lights.lamp.range=2.2").at(50, 32)[0], 0.0);
}

#[test]
fn a_sun_past_half_float_range_keeps_its_power_and_its_place() {
    let folder = Folder::with(&floor(json!({ "environment": { "map": "map.exr" } })));
    write_map(&folder, [512, 256], |x, y| if (x, y) == (300, 70) { 2e6 } else { 0.0 });
    let polar = 70.5 / 256.0 * PI;
    let predicted = 2e6 * (PI / 256.0).powi(2) * polar.sin() * polar.cos() / PI;
    assert_near(folder.linear("").middle()[0], predicted, predicted * 0.025);

    let azimuth = (300.5 / 512.0 - 0.5) * 2.0 * PI;
    let target = json!([azimuth.cos() * polar.sin(), polar.cos(), azimuth.sin() * polar.sin()]);
    let camera = json!({ "position": [0, 0, 0], "target": target, "fov": 0.1 });
    folder.write("scene.json", json!({ "size": [9, 9], "environment": "map.exr", "camera": camera }).to_string());
    folder.render("-o sun.exr");
    assert!(folder.image("sun.exr").middle()[0] > 1e6);
}

#[test]
fn a_mirror_sees_the_environment_oriented_as_documented() {
    let mirror =
        json!({ "shape": "sphere", "radius": 1, "material": { "color": [1, 1, 1], "metallic": 1, "roughness": 0 } });
    let folder =
        Folder::with(&merged(&front_view(64), json!({ "environment": "map.exr", "objects": { "ball": mirror } })));
    // Quarters centred on -X, -Z, +X and +Z, and a cap around +Y.
    write_map(&folder, [256, 128], |x, y| if y < 24 { 9.0 } else { ((x + 32) / 64 % 4 + 1) as f32 });
    let seen = |image: Image| [(9, 32), (32, 32), (54, 32), (32, 9)].map(|(x, y)| image.at(x, y)[0].round());
    assert_eq!(seen(folder.linear("")), [1.0, 4.0, 3.0, 9.0]);
    // A quarter turn anticlockwise carries +Z to +X.
    assert_eq!(seen(folder.linear("--set environment.rotation=90")), [2.0, 1.0, 4.0, 9.0]);
}

#[test]
fn unlit_colours_come_back_byte_for_byte() {
    let bytes = |index: usize| [index, 255 - index, index * 7 % 256];
    let tile = |index: usize| {
        let ([r, g, b], place) = (bytes(index), |cell: usize| (cell as f64 - 7.5) / 8.0);
        let material = json!({ "color": format!("#{r:02x}{g:02x}{b:02x}"), "unlit": true });
        (
            index.to_string(),
            json!({ "shape": "box", "scale": 0.125, "position": [place(index % 16), -place(index / 16), 0], "material": material }),
        )
    };
    let objects: serde_json::Map<_, _> = (0..256).map(tile).collect();
    let folder = Folder::with(&merged(&front_view(64), json!({ "objects": objects, "render": { "exposure": 7 } })));
    for flags in ["", "--samples 4", "--quality fast"] {
        folder.render(&format!("-o tiles.png {flags}"));
        let image = folder.image("tiles.png");
        for index in 0..256 {
            assert_eq!(
                image.rgb(index % 16 * 4 + 2, index / 16 * 4 + 2),
                bytes(index).map(|byte| byte as f32),
                "{flags}"
            );
        }
    }
}

/// Where the light along the middle row rises through half of what it would be, in metres.
fn shadow_edge(folder: &Folder, flags: &str) -> f64 {
    let (shadowed, open) = (folder.linear(flags), folder.linear(&format!("{flags} --set render.shadows=false")));
    let share = |x: usize| f64::from(shadowed.at(x, 128)[0] / open.at(x, 128)[0]);
    assert!(share(140) < 0.001 && (220..256).all(|x| share(x) > 0.999), "no umbra, or acne");
    2.0 - (140..256).map(share).sum::<f64>() / 64.0
}

#[test]
fn a_shadows_edge_lands_where_geometry_puts_it() {
    // A slab whose top right edge is at x = 0, y = 1.
    let slab = json!({ "shape": "box", "size": [1, 0.5, 2], "position": [-0.5, 0.75, 0] });
    let folder = Folder::with(&floor(json!({ "size": [256, 256], "objects": { "slab": slab } })));
    let lights = [
        (r#"{"type":"directional","direction":[0.75,-1,0]}"#, 0.75),
        (r#"{"type":"point","position":[-2,3,0],"shadows":true}"#, 1.0),
        (r#"{"type":"spot","position":[-2,3,0],"target":[1,0,0],"shadows":true}"#, 1.0),
    ];
    for (light, edge) in lights {
        assert_near(shadow_edge(&folder, &format!("--set lights.key={light}")), edge, 0.02);
    }
}

#[test]
fn shadows_hold_from_a_centimetre_to_kilometres() {
    for scale in [0.01, 1.0, 1000.0] {
        let scaled = |point: [f64; 3]| point.map(|metres| metres * scale);
        let folder = Folder::with(&json!({
            "size": [96, 64], "render": { "ao": false }, "ground": { "color": [1, 1, 1], "checker": [1, 1, 1], "roughness": 1, "bounce": false },
            "camera": { "position": scaled([0.0, 1.0, 3.0]), "target": scaled([1.0, 0.0, 0.0]) },
            "lights": { "sun": { "type": "directional", "direction": [1, -1, 0] } },
            "objects": {
                "post": { "shape": "box", "scale": scale, "position": scaled([0.0, 1.0, 0.0]) },
                "far": { "shape": "box", "scale": scale, "position": scaled([300.0, 0.5, 300.0]) },
            },
        }));
        let image = folder.linear("");
        assert_eq!(image.middle()[0], 0.0, "{scale}");
        (0..96).for_each(|x| assert_near(image.at(x, 60)[0], 0.5_f64.sqrt() / PI, 0.006));
    }
}

#[test]
fn occlusion_halves_the_sky_in_a_corner_and_spares_direct_light() {
    let dark = json!({ "color": [0.02, 0.02, 0.02], "roughness": 1 });
    let folder = Folder::with(&json!({
        "size": [256, 256], "environment": { "color": [1, 1, 1] },
        "camera": { "position": [0, 4, 4], "target": [0, 0, 0] },
        "objects": {
            "floor": { "shape": "plane", "size": [20, 20], "material": dark },
            "wall": { "shape": "plane", "size": [20, 20], "rotation": [90, 0, 0], "material": dark },
        },
    }));
    let (with, without) = (folder.linear(""), folder.linear("--set render.ao=false"));
    assert_near(with.at(128, 131)[0] / without.at(128, 131)[0], 0.55, 0.12);
    assert_near(with.at(128, 240)[0] / without.at(128, 240)[0], 1.0, 0.01);
    let sunlit = r#"--set environment=null --set lights.sun={"type":"directional","direction":[0,-1,-1]}"#;
    assert_eq!(
        folder.linear(&format!("{sunlit} --set render.ao.bounce=false")).at(128, 131),
        folder.linear(&format!("{sunlit} --set render.ao=false")).at(128, 131)
    );
}

#[test]
fn coverage_adds_up_to_area_and_more_samples_refine_it() {
    let square = json!({ "shape": "box", "rotation": [0, 0, 7], "material": { "unlit": true } });
    let folder = Folder::with(&merged(&front_view(64), json!({ "objects": { "square": square } })));
    let levels = |flags: &str| {
        let image = folder.linear(flags);
        assert_near(image.sum(3), 1024.0, 6.0);
        image.pixels.iter().map(|pixel| pixel[3].to_bits()).collect::<std::collections::HashSet<_>>().len()
    };
    assert_eq!([levels("--set render.antialias=false"), levels("")], [2, 5]);
    assert!(levels("--samples 16") > 30);
}

#[test]
fn blended_layers_composite_from_back_to_front() {
    let pane = |color: [u8; 3], z: f64| json!({ "shape": "plane", "rotation": [90, 0, 0], "position": [0, 0, z], "material": { "color": color, "opacity": 0.5, "unlit": true } });
    let objects = json!({ "near": pane([1, 0, 0], 1.0), "far": pane([0, 0, 1], -1.0), "middle": pane([0, 1, 0], 0.0) });
    assert_eq!(
        Folder::with(&merged(&front_view(16), json!({ "objects": objects }))).linear("").middle(),
        [0.5, 0.25, 0.125, 0.875]
    );
}

#[test]
fn tone_maps_rise_steadily_and_neutral_keeps_colours() {
    let step = |index: i32| {
        let material = json!({ "color": vec![2_f64.powi(index - 5); 3], "unlit": true });
        (
            index.to_string(),
            json!({ "shape": "box", "size": [0.25, 2, 1], "position": [(f64::from(index) - 3.5) / 4.0, 0, 0], "material": material }),
        )
    };
    let folder = Folder::with(&merged(
        &front_view(16),
        json!({ "objects": (0..8).map(step).collect::<serde_json::Map<_, _>>() }),
    ));
    let ramps = ["neutral", "aces", "agx", "filmic"].map(|name| {
        folder.render(&format!("-o ramp.png --set render.tonemap={name} --set render.dither=false"));
        let image = folder.image("ramp.png");
        let ramp: Vec<u8> = (0..8).map(|step| image.at(2 * step, 8)[1] as u8).collect();
        assert!(ramp.is_sorted_by(|a, b| a < b) && ramp[0] < 70 && (215..255).contains(&ramp[7]), "{name}: {ramp:?}");
        ramp
    });
    // Between its toe and its knee, Khronos PBR Neutral takes off 0.04 and nothing more.
    assert_eq!(ramps[0][4], 181);
    assert_eq!(ramps.iter().collect::<std::collections::HashSet<_>>().len(), 4);
}

#[test]
fn dither_keeps_the_mean_between_two_steps() {
    let wall = json!({ "shape": "box", "scale": 3, "material": { "color": [0.3, 0.3, 0.3], "unlit": true } });
    let folder = Folder::with(&merged(
        &front_view(64),
        json!({ "objects": { "wall": wall }, "render": { "tonemap": "neutral" } }),
    ));
    folder.render("-o wall.png");
    assert_near(folder.image("wall.png").sum(0) / 4096.0, 255.0 * (1.055 * 0.26_f64.powf(1.0 / 2.4) - 0.055), 0.06);
}
