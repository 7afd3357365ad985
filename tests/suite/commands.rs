//! The commands beside `render`.

use crate::harness::*;
use serde_json::json;

#[test]
fn init_makes_a_project_that_renders_and_never_overwrites() {
    let folder = Folder::new();
    folder.run("init demo").expect(0, &[]);
    folder.run("render demo/scene.json --size 64x36 --frames 0 --strict").expect(0, &[]);
    assert_eq!(folder.list("out"), ["bounce_0000.png", "hero.png", "report.json"]);
    folder.write("demo/scene.json", "mine");
    folder.run("init demo").expect(2, &["already exists"]);
    assert_eq!(folder.read("demo/scene.json"), b"mine");
}

#[test]
fn the_annotations_cover_the_api() {
    let folder = Folder::new();
    folder.run("init").expect(0, &[]);
    folder.write(
        "names.lua",
        r#"
        for name, value in pairs(_G) do print(name) end
        for name in pairs(camera) do print("camera." .. name) end
        error("done")"#,
    );
    let standard = "_G _VERSION assert collectgarbage coroutine error getmetatable ipairs load math next pairs pcall print rawequal \
        rawget rawlen rawset require select setmetatable string table tonumber tostring type utf8 warn xpcall";
    let (printed, annotations) =
        (folder.run("render names.lua").stderr, String::from_utf8(folder.read(".cavok/cavok.lua")).unwrap());
    let names: Vec<_> = printed
        .lines()
        .take_while(|line| !line.starts_with("error:"))
        .filter(|name| !standard.split(' ').any(|own| own == *name))
        .collect();
    assert!(names.len() > 12);
    for name in names {
        assert!(
            annotations.contains(&format!("\nfunction {name}(")) || annotations.contains(&format!("\n{name} = ")),
            "{name}"
        );
    }
}

#[test]
fn inspect_counts_and_measures() {
    let clip = json!({ "name": "wave", "samplers": [], "channels": [{ "target": { "path": "pointer" } }] });
    let nodes = json!([{ "mesh": 0, "children": [1] }, { "mesh": 0, "translation": [3, 0, 0] }]);
    let folder = crate::models::quad(json!({ "nodes": nodes, "animations": [clip], "extensionsUsed": ["ACME_glow"] }));
    let facts = folder.run("inspect quad.gltf --json").expect(0, &[]).json();
    assert_eq!(json!([facts["triangles"], facts["instances"], facts["bounds"]["max"]]), json!([4, 2, [4.0, 1.0, 0.0]]));
    assert_eq!(json!([facts["animations"][0]["name"], facts["ignored_extensions"]]), json!(["wave", ["ACME_glow"]]));
    assert!(folder.run("inspect scene.json").expect(0, &[]).stdout.contains("triangles: 4"));
}

#[test]
fn schema_doctor_and_completions() {
    let folder = Folder::new();
    let schema = folder.run("schema").expect(0, &[]).json();
    assert_eq!(schema["additionalProperties"], false);
    assert!(schema["properties"]["camera"].to_string().contains("Vertical field of view"));
    let doctor = folder.run("doctor --json").expect(0, &[]);
    assert!(doctor.json()["ok"] == true && doctor.stderr.is_empty(), "{}", doctor.stderr);
    assert!(folder.run("completions bash").expect(0, &[]).stdout.contains("--quality"));
}
