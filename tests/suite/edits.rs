//! Choices within a model, and changes to it.

use crate::harness::*;
use crate::models::quad;
use serde_json::{Value, json};

/// A red square in the left half and a green one in the right, both under `pair`. The second scene has one large one.
fn squares() -> Folder {
    let paint = |name: &str, [r, g, b]: [u8; 3]| json!({ "name": name, "pbrMetallicRoughness": { "baseColorFactor": [r, g, b, 1] }, "extensions": { "KHR_materials_unlit": {} } });
    let mesh = |material: u32, extensions: Value| json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 3, "material": material, "extensions": extensions }] });
    let node = |name: &str, mesh: u32, x: f64| json!({ "name": name, "mesh": mesh, "translation": [x, 0, 0], "scale": [0.25, 0.25, 1] });
    let by_night = json!({ "KHR_materials_variants": { "mappings": [{ "material": 2, "variants": [1] }] } });
    quad(json!({
        "scenes": [{ "nodes": [2] }, { "name": "poster", "nodes": [3] }],
        "nodes": [node("left", 0, -0.5), node("right.001", 1, 0.5), { "name": "pair", "children": [0, 1] }, { "mesh": 1 }],
        "meshes": [mesh(0, by_night), mesh(1, json!({}))],
        "materials": [paint("red", [1, 0, 0]), paint("green", [0, 1, 0]), paint("blue", [0, 0, 1])],
        "extensions": { "KHR_materials_variants": { "variants": [{ "name": "day" }, { "name": "night" }] } },
    }))
}

fn flags(settings: &[&str]) -> String {
    settings.iter().map(|setting| format!(" --set objects.quad.{setting}")).collect()
}

/// The pixels of red, of green and of blue.
fn areas(folder: &Folder, settings: &[&str]) -> [f32; 3] {
    let image = folder.linear(&flags(settings));
    [0, 1, 2].map(|channel| image.sum(channel).round())
}

#[test]
fn scenes_and_variants_are_chosen_by_name() {
    let folder = squares();
    assert_eq!(areas(&folder, &[]), [16.0, 16.0, 0.0]);
    assert_eq!(areas(&folder, &["variant=day"]), [16.0, 16.0, 0.0]);
    assert_eq!(areas(&folder, &["variant=night"]), [0.0, 16.0, 16.0]);
    assert_eq!([areas(&folder, &["scene=poster"]), areas(&folder, &["scene=1"])], [[0.0, 256.0, 0.0]; 2]);
    let facts = folder.run("inspect quad.gltf --json").json();
    assert_eq!([&facts["scenes"], &facts["variants"]], [&json!(["0", "poster"]), &json!(["day", "night"])]);
    assert_eq!(facts["nodes"], json!(["pair", "left", "right.001"]));
}

#[test]
fn materials_change_by_object_then_by_name_then_by_part() {
    let folder = squares();
    let all = ["material.color=[1,1,1]", "materials.red.tint=[1,0,0.5]", "parts.pair.material.tint=[0.5,1,1]"];
    assert_eq!(areas(&folder, &all[..2]), [32.0, 16.0, 24.0]);
    assert_eq!(areas(&folder, &all), [16.0, 16.0, 24.0]);
    assert_eq!(areas(&folder, &["material.opacity=0.5", "materials.green.opacity=1"]), [8.0, 16.0, 0.0]);
}

#[test]
fn a_part_takes_what_is_under_it_along() {
    let folder = squares();
    assert_eq!(areas(&folder, &["parts.left.visible=false"]), [0.0, 16.0, 0.0]);
    assert_eq!(areas(&folder, &[r#"parts."right.001".scale=2"#]), [16.0, 64.0, 0.0]);
    // A quarter turn puts the left square at the bottom, and its own move, which turns with it, to the right.
    let image = folder.linear(&flags(&["parts.pair.rotation=[0,0,90]", "parts.left.position=[0,-0.5,0]"]));
    assert_eq!([image.rgb(12, 12), image.rgb(8, 4)], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn scripts_animate_parts_in_the_axes_of_the_scene() {
    let folder = squares();
    let script = r#"
        set("up", "z") set("duration", 2) set("fps", 1) set("camera.position", { 0, -5, 0 })
        animate("objects.quad.parts.left.position", { { 0, { 0, 0, 0 } }, { 1, { 0, 0, 0.5 } } })"#;
    folder.write("move.lua", script);
    assert_eq!(folder.linear("--script move.lua --frames 1").rgb(4, 4), [1.0, 0.0, 0.0]);
}

#[test]
fn a_name_that_the_model_lacks_is_an_error() {
    let folder = squares();
    for (setting, hint) in [
        ("variant=nigth", "did you mean `night`"),
        ("scene=postre", "did you mean `poster`"),
        ("scene=7", "scene 7 does not exist"),
        ("materials.gren.opacity=0.5", "did you mean `green`"),
        ("parts.lfet.visible=false", "did you mean `left`"),
    ] {
        folder.run(&format!("render scene.json{}", flags(&[setting]))).expect(2, &[hint]);
    }
    folder.run("render scene.json --set objects.a.shape=box --set objects.a.variant=x").expect(2, &["`model`"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn materials_are_remapped_replaced_and_overlaid() {
    let folder = squares();
    // No part of this variant shows the blue one.
    assert_eq!(areas(&folder, &["materials.red.base=blue"]), [0.0, 16.0, 16.0]);
    assert_eq!(areas(&folder, &[r#"material={"replace":true,"shading":"lambert"}"#]), [26.0; 3]);
    let veil = r#"material_overlays.green={"color":[0,0,1],"unlit":true,"opacity":0.25}"#;
    assert_eq!(areas(&folder, &[veil]), [16.0, 12.0, 4.0]);
    folder
        .run(&format!("render scene.json {}", flags(&["materials.red.base=gren"])))
        .expect(2, &["did you mean `green`"]);
}
