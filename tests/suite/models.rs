//! glTF files that are built here, so that the right picture is known.

use crate::harness::*;
use serde_json::{Value, json};

/// A square from -1 to 1 that faces +Z, with the image upright on it. `more` is merged over the file.
pub fn quad(more: Value) -> Folder {
    let folder = Folder::with(&merged(
        &front_view(16),
        json!({ "environment": { "color": [1, 1, 1] }, "objects": { "quad": { "model": "quad.gltf" } } }),
    ));
    let positions = [-1.0, 1.0, 0.0, -1.0, -1.0, 0.0, 1.0, 1.0, 0.0, 1.0, -1.0, 0.0];
    let floats: Vec<f32> =
        [&positions[..], &[0.0, 0.0, 1.0].repeat(4), &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]].concat();
    let bytes = [[0, 1, 2, 2, 1, 3, 9, 0], [255, 0, 0, 255, 255, 0, 0, 255], [0, 0, 255, 255, 0, 0, 255, 255]].concat();
    folder.write("quad data.bin", [bytemuck::cast_slice(&floats), &bytes[..]].concat());
    let accessor = |offset: u32, count: u32, kind: &str, component: u32| json!({ "bufferView": 0, "byteOffset": offset, "count": count, "type": kind, "componentType": component, "normalized": kind == "VEC4" });
    let document = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2 }, "indices": 3, "material": 0 }] }],
        "materials": [{}], "textures": [{ "source": 0, "sampler": 0 }], "images": [{ "uri": "map.png" }],
        "samplers": [{ "magFilter": 9728, "wrapS": 33071, "wrapT": 33071 }],
        "buffers": [{ "uri": "quad%20data.bin", "byteLength": 152 }], "bufferViews": [{ "buffer": 0, "byteLength": 152 }],
        "accessors": [
            accessor(0, 4, "VEC3", 5126), accessor(48, 4, "VEC3", 5126), accessor(96, 4, "VEC2", 5126),
            accessor(128, 6, "SCALAR", 5121), accessor(136, 4, "VEC4", 5121), accessor(132, 3, "SCALAR", 5121),
        ],
    });
    folder.write("quad.gltf", merged(&document, more).to_string());
    folder.write("map.png", png(2, &[[255, 0, 0, 255], [0, 255, 0, 64], [0, 0, 255, 192], [255, 255, 255, 0]]));
    folder
}

fn unlit(material: Value) -> Value {
    json!({ "materials": [merged(&json!({ "extensions": { "KHR_materials_unlit": {} } }), material)] })
}

fn textured(mode: &str) -> Value {
    unlit(json!({ "alphaMode": mode, "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }))
}

fn quarters(image: &Image) -> [[f32; 4]; 4] {
    [(3, 3), (12, 3), (3, 12), (12, 12)].map(|(x, y)| image.at(x, y).map(|value| (value * 4.0).round() / 4.0))
}

#[test]
fn textures_lie_upright_and_alpha_follows_its_mode() {
    let (red, blue, none) = ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [0.0; 4]);
    assert_eq!(quarters(&quad(textured("OPAQUE")).linear("")), [red, [0.0, 1.0, 0.0, 1.0], blue, [1.0; 4]]);
    assert_eq!(quarters(&quad(textured("MASK")).linear("")), [red, none, blue, none]);
    assert_eq!(
        quarters(&quad(textured("BLEND")).linear("")),
        [red, [0.0, 0.25, 0.0, 0.25], [0.0, 0.0, 0.75, 0.75], none]
    );
}

#[test]
fn cut_outs_cast_their_own_shape() {
    let folder = quad(textured("MASK"));
    let wall = r#"--set objects.wall={"shape":"box","size":[9,9,0.1],"position":[0,0,-1.05]} --set environment=null"#;
    let sun = r#"--set lights.sun={"type":"directional","direction":[0.5,0,-1]} --set render.ao.bounce=false"#;
    let image = folder.linear(&format!("{wall} {sun}"));
    // The left half's shadow reaches a quarter of the picture past it.
    assert!(image.at(10, 8)[1] == 0.0 && image.at(14, 8)[1] > 0.1);
}

#[test]
fn vertex_colours_multiply_the_base_colour() {
    let mesh = json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 4 }, "mode": 5, "material": 0 }] }] });
    let image = quad(merged(&unlit(json!({})), mesh)).linear("");
    assert_numbers(&json!(image.rgb(3, 8)), &[12.5 / 16.0, 0.0, 3.5 / 16.0], 1e-3);
}

#[test]
fn back_faces_show_only_if_double_sided_and_mirroring_keeps_the_front() {
    let covers =
        |material: Value, flags: &str| quad(json!({ "materials": [material] })).linear(flags).middle()[3] == 1.0;
    let (turned, mirrored) = ("--set objects.quad.rotation=[0,180,0]", "--set objects.quad.scale=[-1,1,1]");
    assert_eq!(
        [covers(json!({}), turned), covers(json!({ "doubleSided": true }), turned), covers(json!({}), mirrored)],
        [false, true, true]
    );
}

#[test]
fn a_normal_map_leans_right_with_red_and_up_with_green() {
    let folder = quad(json!({ "materials": [{ "doubleSided": true, "normalTexture": { "index": 0 } }] }));
    folder.write("map.png", png(1, &[[189, 209, 204, 255]]));
    let cases = [
        ("scale=1", [0.48, 0.64, 0.6]),
        ("scale=[-1,1,1]", [-0.48, 0.64, 0.6]),
        ("rotation=[0,180,0]", [0.48, -0.64, 0.6]),
    ];
    for (change, expected) in cases {
        folder.render(&format!("-o a.png --aov normal --set objects.quad.{change}"));
        assert_numbers(&json!(folder.image("a.normal.exr").rgb(8, 8)), &expected, 0.01);
    }
}

#[test]
fn each_map_reads_its_own_channels_packed_or_not() {
    let index = |index: u32| json!({ "index": index });
    let pbr = json!({ "baseColorTexture": index(0), "metallicRoughnessTexture": index(1) });
    let mapped = json!({ "pbrMetallicRoughness": pbr, "occlusionTexture": index(1), "normalTexture": index(2), "emissiveTexture": index(0), "emissiveFactor": [0.5, 0, 0] });
    let files = json!({ "textures": [{ "source": 0 }, { "source": 1 }, { "source": 2 }], "images": [{ "uri": "c.png" }, { "uri": "m.png" }, { "uri": "n.png" }] });
    let lamp = r#"--set lights.sun={"type":"directional","direction":[0.2,0,-1]}"#;
    let [packed, apart] = [1, 2].map(|side: usize| {
        let folder = quad(merged(&files, json!({ "materials": [mapped] })));
        folder.write("c.png", png(1, &[[188, 188, 188, 255]]));
        folder.write("m.png", png(side as u32, &vec![[255, 102, 255, 255]; side * side]));
        folder.write("n.png", png(1, &[[128, 128, 255, 255]]));
        let open = folder.linear(lamp).middle();
        folder.write("m.png", png(side as u32, &vec![[0, 102, 255, 255]; side * side]));
        assert_near(folder.linear("").middle()[1], 0.0, 1e-3);
        open
    });
    let factors = json!({ "pbrMetallicRoughness": { "baseColorFactor": [0.503, 0.503, 0.503, 1], "roughnessFactor": 0.4 }, "emissiveFactor": [0.2515, 0, 0] });
    let plain = quad(json!({ "materials": [factors] })).linear(lamp).middle().map(f64::from);
    [packed, apart].iter().for_each(|found| assert_numbers(&json!(found), &plain, 0.04));
}

#[test]
fn distant_textures_average_in_linear_light() {
    let folder = quad(textured("OPAQUE"));
    folder.write(
        "map.png",
        png(256, &(0..1 << 16).map(|at: u32| [255 * ((at + at / 256) % 2) as u8; 4]).collect::<Vec<_>>()),
    );
    folder.linear("").pixels.iter().for_each(|pixel| assert_near(pixel[0], 0.5, 0.01));
}

#[test]
fn more_batches_than_bins_keep_their_own_materials() {
    let folder = quad(textured("OPAQUE"));
    let mut objects = serde_json::Map::from_iter([("quad".into(), Value::Null)]);
    for index in 0..128_u8 {
        let name = format!("copy{index}.gltf");
        folder.write(
            &name,
            String::from_utf8(folder.read("quad.gltf")).unwrap().replace("map.png", &format!("{index}.png")),
        );
        folder.write(&format!("{index}.png"), png(1, &[[index, 200, 0, 255]]));
        let position = [(f64::from(index % 16) - 7.5) / 8.0, (7.5 - f64::from(index / 16)) / 8.0, 0.0];
        objects.insert(name.clone(), json!({ "model": name, "scale": 0.0625, "position": position }));
    }
    folder.write("scene.json", merged(&folder.json("scene.json"), json!({ "objects": objects })).to_string());
    folder.render("-o a.png");
    let image = folder.image("a.png");
    (0..128).for_each(|index| assert_near(image.pixels[index][0], index as f64, 1.0));
}

#[test]
fn broken_models_are_named_with_the_part_at_fault() {
    let cases = [
        (
            json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 5 }] }] }),
            "index 9 is out of range",
        ),
        (json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 77 } }] }] }), "accessor 77 does not exist"),
        (json!({ "nodes": [{ "mesh": 0, "children": [0] }] }), "cycle"),
        (json!({ "bufferViews": [{ "buffer": 0, "byteLength": 999 }] }), "truncated"),
        (json!({ "buffers": [{ "uri": "gone.bin", "byteLength": 1 }] }), "gone.bin is missing"),
        (json!({ "extensionsRequired": ["ACME_warp"] }), "ACME_warp"),
    ];
    for (fault, cause) in cases {
        quad(fault).run("render scene.json").expect(2, &["quad.gltf", cause]);
    }
    let folder = quad(textured("OPAQUE"));
    folder.write("map.png", &folder.read("map.png")[..50]);
    folder.run("render scene.json").expect(2, &["map.png"]);
    assert!(!folder.path("out").exists());
    std::fs::remove_file(folder.path("map.png")).unwrap();
    folder.run("render scene.json --strict").expect(2, &["map.png is missing"]);
    folder.render("").expect(0, &["warning", "map.png is missing"]);
}

#[test]
fn any_uv_set_places_a_map() {
    let mesh = json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_6": 2 }, "indices": 3, "material": 0 }] }] });
    let material = unlit(
        json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0, "texCoord": 6 } } }),
    );
    assert_eq!(quarters(&quad(merged(&material, mesh)).linear("")), quarters(&quad(textured("MASK")).linear("")));
}
