//! The shadows of lamps, soft shadows, and what is kept from frame to frame.

use crate::harness::*;
use serde_json::{Value, json};

/// Casts a shadow, and is not seen.
fn caster(position: [f64; 3], size: [f64; 3]) -> Value {
    json!({ "shape": "box", "position": position, "size": size, "material": { "shadow": "only" } })
}

#[test]
fn a_moving_car_redraws_no_static_map_and_each_frame_is_as_it_would_be_alone() {
    let scene = floor(json!({
        "fps": 4,
        "objects": { "post": caster([1.0, 0.5, 1.0], [0.2, 1.0, 0.2]), "wall": caster([0.0, 0.5, -3.0], [8.0, 1.0, 0.2]), "car": caster([0.0; 3], [0.6, 0.3, 0.4]) },
        "lights": {
            "sun": { "type": "directional", "direction": [1, -2, 0.5], "intensity": 0.5 },
            "bulb": { "type": "point", "position": [-0.5, 1.5, 0], "shadows": true },
            "spot": { "type": "spot", "position": [1, 2, 0], "outer_angle": 50, "radius": 0.1, "shadows": true },
        },
    }));
    let folder = Folder::scripted(
        &scene,
        r#"animate("objects.car.position", { { 0, { 0.8, 0.3, 0.8 } }, { 1, { 1.1, 0.3, 1.1 } } })"#,
    );
    let frames = folder.frames("");
    assert!(frames[0]["counters"]["static_shadow_maps_drawn"].as_u64().unwrap() >= 3);
    for frame in &frames[1..] {
        assert_eq!(frame["counters"]["static_shadow_maps_drawn"], 0);
        assert!(frame["counters"]["moving_shadow_maps_drawn"].as_u64().unwrap() >= 3);
    }
    folder.render("--frames 3 -o alone/");
    assert_eq!(folder.read("alone/main_0003.png"), folder.read("out/main_0003.png"));
    assert_ne!(folder.read("out/main_0002.png"), folder.read("out/main_0003.png"));
    folder.render("--frames 3 -o still/ --set objects.car.moving=false");
    assert!(folder.image("still/main_0003.png").distance(&folder.image("out/main_0003.png")) < 0.3);
}

#[test]
fn the_budget_goes_to_the_lamps_that_matter_most_and_says_so() {
    let lamp = |x: f64, intensity: f64| json!({ "type": "spot", "position": [x, 2, 0], "intensity": intensity, "outer_angle": 20, "shadows": true });
    let objects = json!({ "a": caster([-1.0, 1.0, 0.0], [0.2; 3]), "b": caster([1.0, 1.0, 0.0], [0.2; 3]) });
    let folder = Folder::with(&floor(
        json!({ "objects": objects, "lights": { "dim": lamp(-1.0, 0.2), "bright": lamp(1.0, 8.0) } }),
    ));
    assert_eq!([16, 48].map(|x| folder.linear("").at(x, 32)[0]), [0.0; 2]);
    let short = folder.linear("--set render.shadows.lamps=1");
    assert!(short.at(16, 32)[0] > 0.01 && short.at(48, 32)[0] == 0.0);
    assert_eq!(folder.frames("--set render.shadows.lamps=1")[0]["counters"]["lamps_over_shadow_budget"], 1);
    assert_eq!(folder.json("out/report.json")["warnings"][0]["code"], "shadow-budget");
}

#[test]
fn sixty_lamps_share_the_smallest_atlas() {
    let script = r#"for index = 0, 63 do
      local x, z = (index % 8 - 3.5) / 2 + 1 / 32, (index // 8 - 3.5) / 2 + 1 / 32
      set("lights.l" .. index, { type = "point", position = { x, 0.2, z }, range = 0.3, intensity = 0.1, shadows = true })
      set("objects.o" .. index, { shape = "box", position = { x, 0.15, z }, size = { 0.04, 0.01, 0.04 }, material = { shadow = "only" } })
    end"#;
    let image =
        Folder::scripted(&floor(json!({ "render": { "shadows": { "lamps": 64, "atlas": 1024 } } })), script).linear("");
    for (x, y) in (0..64).map(|index| (index % 8 * 8 + 4, index / 8 * 8 + 4)) {
        assert!(image.at(x, y)[0] < 0.01 && image.at(x + 2, y)[0] > 0.1, "{x} {y}");
    }
}

#[test]
fn a_housing_casts_no_shadow_from_its_own_lamp_alone() {
    let lamp = |x: i32| json!({ "type": "point", "position": [x, 2, 0], "shadows": true });
    let objects = json!({ "lantern": {}, "shade": merged(&caster([0.0, 1.8, 0.0], [0.2, 0.05, 0.2]), json!({ "parent": "lantern" })) });
    let folder = Folder::with(&floor(json!({ "objects": objects, "lights": { "own": lamp(0) } })));
    assert_eq!(folder.linear("").middle()[0], 0.0);
    assert!(folder.linear("--set lights.own.housing=lantern").middle()[0] > 0.07);
}

/// The metres over which an edge goes from a tenth to nine tenths lit.
fn penumbra(image: &Image, open: &Image) -> f64 {
    let share = |x: usize| (0..16).map(|y| image.at(x, y)[0] / open.at(x, y)[0]).sum::<f32>() / 16.0;
    (0..512).filter(|x| (0.1..0.9).contains(&share(*x))).count() as f64 / 256.0
}

#[test]
fn penumbras_are_as_wide_as_geometry_says() {
    let sun = json!({ "type": "directional", "angle": 2 });
    let globe = json!({ "type": "sphere", "position": [0, 12, 0], "radius": 0.9, "shadows": true });
    // A disc's edge goes from a tenth to nine tenths over 0.69 of its width.
    for (light, height, width) in
        [(&sun, 3.0, 3.0 * 2_f64.to_radians()), (&sun, 6.0, 6.0 * 2_f64.to_radians()), (&globe, 3.0, 1.8 / 3.0)]
    {
        let objects = json!({ "roof": caster([-4.0, height, 0.0], [8.0, 0.01, 8.0]) });
        let folder = Folder::with(&floor(
            json!({ "size": [512, 16], "camera": { "height": 0.0625, "position": [0, 1, 0] }, "objects": objects, "lights": { "light": light } }),
        ));
        let open = folder.linear("--set render.shadows=false");
        assert_near(penumbra(&folder.linear(""), &open), 0.69 * width, 0.15 * width);
        assert!(penumbra(&folder.linear("--set render.shadows.soft=false"), &open) < 0.5 * width);
    }
}

#[test]
fn contact_shadows_find_what_a_coarse_map_misses() {
    let objects = json!({ "far": caster([900.0, 1.0, 0.0], [1.0; 3]), "bar": { "shape": "box", "position": [0, 0.15, 0], "size": [0.25, 0.3, 2] } });
    let folder = Folder::with(&floor(json!({
        "objects": objects, "render": { "shadows": { "resolution": 128, "cascades": 1 } },
        "camera": { "projection": "perspective", "height": null, "fov": 25 },
        "lights": { "sun": { "type": "directional", "direction": [1, -0.7, 0] } },
    })));
    let (plain, fine) = (folder.linear(""), folder.linear("--set render.shadows.contact=true"));
    assert!(fine.at(35, 32)[0] < 0.5 * plain.at(35, 32)[0]);
    assert_eq!([fine.at(26, 32), fine.at(50, 32)], [plain.at(26, 32), plain.at(50, 32)]);
}

#[test]
fn nothing_shades_itself_or_leaks_from_a_centimetre_to_kilometres() {
    for scale in [0.01, 1.0, 2500.0] {
        let at = |point: [f64; 3]| point.map(|metres| metres * scale);
        let lamp = json!({ "type": "point", "position": at([-3.0, 1.5, 0.5]), "intensity": 9.0 * scale * scale, "radius": 0.03 * scale, "shadows": true });
        for light in [json!({ "type": "directional", "direction": [1, -0.3, -0.2], "angle": 0.53 }), lamp] {
            let folder = Folder::with(&json!({
                "size": [96, 64], "render": { "ao": false }, "lights": { "light": light },
                "camera": { "position": at([-1.5, 1.0, 1.5]), "target": at([0.0, 0.3, 0.0]) },
                "objects": { "ball": { "shape": "sphere", "radius": 0.5 * scale, "position": at([0.0, 0.3, 0.0]) } },
            }));
            let open = folder.linear("--set render.shadows=false");
            assert!(folder.linear("").distance(&open) < 0.004 * open.mean_luminance(), "acne at {scale}");
            let shell = json!({ "shape": "box", "size": at([4.0, 3.0, 4.0]), "position": at([0.0, 1.0, 0.0]), "material": { "double_sided": true } });
            assert!(
                folder.linear(&format!("--set objects.shell={shell}")).mean_luminance() < 0.004 * open.mean_luminance(),
                "a leak at {scale}"
            );
        }
    }
}

#[test]
fn a_view_of_kilometres_takes_five_cascades() {
    let hill = |z: f64| json!({ "shape": "cone", "position": [0, 100, z], "radius": 300, "height": 200 });
    let folder = Folder::with(&json!({
        "size": [16, 720], "ground": { "height": 0 }, "camera": { "position": [0, 1, 0], "target": [0, 1, -9] },
        "objects": { "far": hill(-5000.0), "behind": hill(5000.0) }, "lights": { "sun": { "type": "directional" } },
    }));
    assert_eq!(folder.frames("")[0]["counters"]["shadow_maps_drawn"], 5);
}
