//! Textures that a scene gives, and the ways that they lie.

use crate::harness::*;
use crate::materials::{sample, sunlit};
use serde_json::{Value, json};

const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

fn with_map(scene: &Value, width: u32, texels: &[[u8; 4]]) -> Folder {
    let folder = Folder::with(scene);
    folder.write("map.png", png(width, texels));
    folder
}

fn painted(more: Value) -> Value {
    sample(
        "plane",
        merged(&json!({ "unlit": true, "textures": { "color": { "file": "map.png", "nearest": true } } }), more),
    )
}

/// Which of `QUARTERS` shows in each quarter of a picture.
fn corners(image: &Image) -> [usize; 4] {
    let which =
        |(x, y)| QUARTERS.iter().position(|texel| image.at(x, y).map(|value| (value * 255.0).round() as u8) == *texel);
    [(2, 2), (13, 2), (2, 13), (13, 13)].map(|place| which(place).unwrap_or(9))
}

#[test]
fn maps_follow_their_mapping_and_sheets_their_frame() {
    let shown = |more: Value| corners(&with_map(&painted(more), 2, &QUARTERS).linear(""));
    assert_eq!(shown(json!({})), [0, 1, 2, 3]);
    assert_eq!(shown(json!({ "mapping": { "offset": [0.5, 0] } })), [1, 0, 3, 2]);
    assert_eq!(shown(json!({ "mapping": { "source": "world", "scale": 0.5 } })), [3, 2, 1, 0]);
    let sheet = with_map(&painted(json!({ "sprite": { "grid": [2, 2], "frame": 1, "fps": 24 } })), 2, &QUARTERS);
    assert_eq!(
        [0, 1, 3].map(|frame| corners(&sheet.linear(&format!("--set duration=1 --frames {frame}")))),
        [[1; 4], [2; 4], [0; 4]]
    );
}

#[test]
fn one_image_gives_several_maps_by_channel() {
    let map = |channel: &str| json!({ "file": "map.png", "channel": channel });
    let textures = json!({ "occlusion": "map.png", "roughness": map("g"), "metallic": map("a") });
    let folder = with_map(&sample("plane", json!({ "textures": textures })), 1, &[[51, 102, 0, 204]]);
    folder.linear("--aov occlusion,roughness,metallic");
    let values =
        ["occlusion", "roughness", "metallic"].map(|name| folder.image(&format!("linear.{name}.exr")).middle()[0]);
    assert_numbers(&json!(values), &[0.2, 0.4, 0.8], 0.002);
}

#[test]
fn normal_maps_lean_the_same_way_in_either_convention_and_on_planes() {
    let normal = |texture: Value, green: u8| {
        let textures = json!({ "normal": merged(&json!({ "file": "map.png" }), texture) });
        let folder = with_map(&sample("plane", json!({ "textures": textures })), 1, &[[153, green, 255, 255]]);
        folder.linear("--aov normal");
        json!(folder.image("linear.normal.exr").rgb(8, 8))
    };
    let expected = [0.2, 0.6, 0.6_f64.sqrt()];
    assert_numbers(&normal(json!({}), 204), &expected, 0.002);
    assert_numbers(&normal(json!({ "green": "down" }), 51), &expected, 0.002);
    assert_numbers(&normal(json!({ "mapping": "world" }), 204), &expected, 0.002);
}

#[test]
fn bumps_smaller_than_a_pixel_become_roughness() {
    let ridges: Vec<_> = (0..128 * 128).map(|index| [[102, 153][index % 2], 128, 255, 255]).collect();
    let folder =
        with_map(&sample("plane", json!({ "roughness": 0, "textures": { "normal": "map.png" } })), 128, &ridges);
    folder.linear("--aov roughness");
    assert_near(folder.image("linear.roughness.exr").middle()[0], 0.2_f64.sqrt(), 0.01);
}

#[test]
fn slanted_maps_stay_sharp() {
    // Stripes run along the slant, so nothing needs to blur them.
    let stripes: Vec<_> =
        (0..64 * 64).map(|index| if index / 2 % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] }).collect();
    let slanted = json!({ "size": [64, 64], "objects": { "it": { "rotation": [5, 0, 0], "material": { "textures": { "color": { "nearest": false } } } } } });
    let folder = with_map(&merged(&painted(json!({})), slanted), 64, &stripes);
    let contrast = |flags: &str| {
        let image = folder.linear(flags);
        image.at(32, 32)[0] - image.at(34, 32)[0]
    };
    assert!(contrast("") > 0.5 && contrast("--set render.texture_taps=1") < 0.1);
}

#[test]
fn details_and_layers_lie_over_the_base() {
    let shown = |more: Value| {
        let material = merged(&json!({ "unlit": true, "color": [0.5, 0.5, 0.5] }), more);
        json!(with_map(&sample("plane", material), 1, &[[51, 102, 153, 255]]).linear("").rgb(8, 8))
    };
    assert_numbers(&shown(json!({ "textures": { "detail_color": "map.png" } })), &[0.2, 0.4, 0.6], 0.002);
    let layer = json!({ "textures": { "layer_mask": "map.png" }, "layer": { "color": [1, 0, 0] } });
    assert_numbers(&shown(layer), &[0.6, 0.4, 0.4], 0.002);
    assert_numbers(&shown(json!({ "layer": { "color": [1, 0, 0], "by": "up" } })), &[0.5; 3], 0.002);
}

#[test]
fn light_maps_give_their_lux_and_bent_normals_turn_to_the_light() {
    let matte = json!({ "shading": "lambert", "color": [0.5, 0.5, 0.5] });
    let baked = sample("plane", merged(&matte, json!({ "textures": { "light": "map.png" }, "light_intensity": 2 })));
    let dark = with_map(&sunlit(&baked, [0.0, 0.0, 1.0]), 1, &[[255; 4]]).linear("");
    assert_near(dark.middle()[0], 1.0 / std::f64::consts::PI, 0.002);
    let bent = |green: u8| {
        let scene = sample("plane", merged(&matte, json!({ "textures": { "bent_normal": "map.png" } })));
        with_map(&merged(&scene, json!({ "environment": null })), 1, &[[128, green, 128, 255]]).linear("").middle()[0]
    };
    assert!(bent(240) > 1.1 * bent(15));
}

#[test]
fn heights_raise_the_mesh_or_sink_the_picture() {
    let raised = sample(
        "plane",
        json!({ "textures": { "height": "map.png" }, "displacement": 0.5, "displacement_triangles": 2000 }),
    );
    let folder = with_map(&raised, 4, &[[0; 4], [0; 4], [255; 4], [255; 4]]);
    folder.linear("--aov depth");
    let depth = folder.image("linear.depth.exr");
    assert_numbers(&json!([3, 7, 11].map(|x| depth.at(x, 8)[0])), &[5.0, 5.0 - 0.5 * 0.375, 4.5], 0.005);

    // At 45 degrees, a floor 0.25 m down shows what lies 0.25 m further on, which is 0.25 cos 45 across the picture.
    let red_area = |depth: f64| {
        let scene = painted(json!({ "textures": { "height": "low.png" }, "parallax": depth }));
        let folder = with_map(
            &merged(&scene, json!({ "size": [64, 64], "objects": { "it": { "rotation": [90, 45, 0] } } })),
            2,
            &QUARTERS,
        );
        folder.write("low.png", png(1, &[[0, 0, 0, 255]]));
        let image = folder.linear("");
        (20..44).map(|x| image.at(x, 10)[0]).sum::<f32>()
    };
    assert_near(red_area(0.0) - red_area(0.25), 0.25 * 0.5_f64.sqrt() * 32.0, 0.6);
}

#[test]
fn a_signed_distance_keeps_a_sharp_edge_and_gets_an_outline() {
    let material = json!({ "unlit": true, "color": [1, 1, 1], "textures": { "opacity": { "file": "map.png", "channel": "r", "wrap": "clamp" } }, "sdf": { "range": 1, "outline": 0.25 } });
    let image = with_map(&sample("plane", material), 2, &[[0, 0, 0, 255], [255; 4]]).linear("");
    assert_numbers(&json!([5, 6, 7, 8].map(|x| image.at(x, 8)[3])), &[0.0, 1.0, 1.0, 1.0], 0.16);
    assert_numbers(&json!([6, 7, 8, 9].map(|x| image.at(x, 8)[0])), &[0.0, 0.0, 1.0, 1.0], 0.16);
}

#[test]
fn a_missing_texture_is_a_placeholder_and_a_wrong_key_an_error() {
    let folder = Folder::with(&painted(json!({})));
    folder.run("render scene.json").expect(0, &["map.png", "missing"]);
    assert_eq!(folder.image("out/main.png").rgb(0, 0), [255.0, 0.0, 255.0]);
    folder.run("render scene.json --strict").expect(2, &["map.png"]);
    let faults = [
        ("textures.ruoghness=a.png", "did you mean `roughness`"),
        ("textures.color.channel=g", "one number"),
        ("parallax=0.1", "`height`"),
        ("parameters=[1]", "`shader`"),
    ];
    for (setting, mention) in faults {
        folder.run(&format!("render scene.json --set objects.it.material.{setting}")).expect(2, &[mention]);
    }
    folder.write("map.png", "not a picture");
    folder.run("render scene.json").expect(2, &["map.png", "not a PNG"]);
}
