//! Clips, skins, morphs and aims, on glTF files whose motion is known.

use crate::harness::*;
use base64::Engine;
use serde_json::{Value, json};

/// A white square of side 0.5 at the origin, under the nodes `root`, `elbow` and `hand`, which lie 0.5 apart along +X.
struct Rig {
    document: Value,
    floats: Vec<f32>,
}

impl Rig {
    fn new() -> Self {
        let document = json!({
            "asset": { "version": "2.0" }, "accessors": [], "animations": [],
            "nodes": [
                { "name": "root", "children": [1], "translation": [-1, 0, 0] },
                { "name": "elbow", "children": [2], "translation": [0.5, 0, 0] },
                { "name": "hand", "mesh": 0, "translation": [0.5, 0, 0] },
            ],
            "materials": [{ "doubleSided": true, "extensions": { "KHR_materials_unlit": {} } }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }],
        });
        let mut rig = Self { document, floats: Vec::new() };
        rig.accessor("VEC3", &[-0.25, 0.25, 0.0, -0.25, -0.25, 0.0, 0.25, 0.25, 0.0, 0.25, -0.25, 0.0]);
        rig
    }

    fn accessor(&mut self, kind: &str, values: &[f32]) -> usize {
        let width = match kind {
            "SCALAR" => 1,
            "VEC3" => 3,
            "VEC4" => 4,
            _ => 16,
        };
        let all = self.document["accessors"].as_array_mut().unwrap();
        all.push(json!({ "bufferView": 0, "byteOffset": 4 * self.floats.len(), "count": values.len() / width, "type": kind, "componentType": 5126 }));
        self.floats.extend(values);
        all.len() - 1
    }

    /// With keys at 0 s and 2 s.
    fn clip(mut self, name: &str, target: Value, interpolation: &str, kind: &str, values: &[f32]) -> Self {
        let sampler = json!({ "input": self.accessor("SCALAR", &[0.0, 2.0]), "output": self.accessor(kind, values), "interpolation": interpolation });
        let clip = json!({ "name": name, "samplers": [sampler], "channels": [{ "sampler": 0, "target": target }] });
        self.document["animations"].as_array_mut().unwrap().push(clip);
        self
    }

    fn slide(self, name: &str, interpolation: &str, values: &[f32]) -> Self {
        self.clip(name, json!({ "node": 0, "path": "translation" }), interpolation, "VEC3", values)
    }

    fn folder(self) -> Folder {
        let bytes: &[u8] = bytemuck::cast_slice(&self.floats);
        let uri =
            format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes));
        let data = json!({ "buffers": [{ "uri": uri, "byteLength": bytes.len() }], "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }] });
        let scene = json!({ "fps": 4, "duration": 8, "camera": { "height": 4 }, "environment": { "color": [1, 1, 1] }, "objects": { "it": { "model": "rig.gltf" } } });
        let folder = Folder::with(&merged(&front_view(64), scene));
        folder.write("rig.gltf", merged(&self.document, data).to_string());
        folder
    }
}

fn at(folder: &Folder, time: f64, settings: &[&str]) -> Image {
    let flags: String = settings.iter().map(|setting| format!(" --set objects.it.{setting}")).collect();
    folder.linear(&format!("--frames {}{flags}", time * 4.0))
}

/// The middle of what is covered, in metres, and its area.
fn blob(image: &Image) -> Value {
    let moment = |axis: fn(usize) -> usize| {
        image.pixels.iter().enumerate().map(|(index, pixel)| pixel[3] * (axis(index) as f32 - 31.5)).sum::<f32>()
    };
    json!([
        moment(|index| index % 64) / image.sum(3) / 16.0,
        -moment(|index| index / 64) / image.sum(3) / 16.0,
        image.sum(3) / 256.0
    ])
}

const RIGHT: [f32; 6] = [-1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
const UP: [f32; 6] = [-1.0, 0.0, 0.0, -1.0, 1.0, 0.0];

#[test]
fn each_interpolation_follows_the_specification() {
    let spline = [[0.0; 3], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0; 3], [0.0; 3], [0.0; 3]];
    let turn = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -0.866_025_4, -0.5];
    let rig = Rig::new().slide("line", "LINEAR", &RIGHT).slide("step", "STEP", &RIGHT).slide(
        "spline",
        "CUBICSPLINE",
        spline.as_flattened(),
    );
    let folder = rig.clip("turn", json!({ "node": 0, "path": "rotation" }), "LINEAR", "VEC4", &turn).folder();
    let cases = [
        ("null", [0.0, 0.0]),
        ("line", [0.25, 0.0]),
        ("step", [0.0, 0.0]),
        ("2", [0.15625, 0.28125]),
        ("turn", [0.75_f64.sqrt() - 1.0, 0.5]),
    ];
    for (clip, [x, y]) in cases {
        assert_numbers(&blob(&at(&folder, 0.5, &[&format!("animation={clip}")])), &[x, y, 0.25], 0.01);
    }
    folder.run("render scene.json --set objects.it.animation=splime").expect(2, &["did you mean `spline`"]);
}

#[test]
fn clips_loop_are_retimed_and_blend() {
    let folder = Rig::new().slide("right", "LINEAR", &RIGHT).slide("up", "LINEAR", &UP).folder();
    let cases = [
        (r#"{"right":{}}"#, [0.25, 0.0]),
        (r#"{"right":{"loop":false}}"#, [1.0, 0.0]),
        (r#"{"right":{"loop":"bounce"}}"#, [0.75, 0.0]),
        (r#"{"right":{"start":2,"speed":2,"offset":0.5}}"#, [0.75, 0.0]),
        (r#"{"right":{"range":[1,2]}}"#, [0.75, 0.0]),
        (r#"{"right":{"time":2,"weight":0.5}}"#, [0.5, 0.0]),
        (r#"{"right":{"time":2,"weight":3},"up":{"time":2}}"#, [0.75, 0.25]),
        (r#"{"right":{"time":2},"up":{"time":1,"additive":true}}"#, [1.0, 0.5]),
        (r#"{"right":{"under":"elbow"}}"#, [0.0, 0.0]),
    ];
    for (playing, [x, y]) in cases {
        assert_numbers(&blob(&at(&folder, 2.5, &[&format!("animations={playing}")])), &[x, y, 0.25], 0.01);
    }
}

/// The square's left side follows `root`, and its right side `elbow`. A morph target lifts its top by 0.5.
fn skinned() -> Rig {
    let mut rig = Rig::new();
    let joints = rig.accessor("VEC4", &[0.0, 1.0, 0.0, 0.0].repeat(4));
    let weights = rig.accessor("VEC4", &[[1.0, 0.0, 0.0, 0.0].repeat(2), [0.0, 1.0, 0.0, 0.0].repeat(2)].concat());
    let lift = rig.accessor("VEC3", &[0.0, 0.5, 0.0, 0.0, 0.0, 0.0].repeat(2));
    let binds = rig.accessor(
        "MAT4",
        [1.0, 0.5].map(|x| glam::Mat4::from_translation(glam::vec3(x, 0.0, 0.0)).to_cols_array()).as_flattened(),
    );
    let primitive = json!({ "attributes": { "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights }, "targets": [{ "POSITION": lift }], "mode": 5, "material": 0 });
    rig.document["meshes"] = json!([{ "primitives": [primitive], "extras": { "targetNames": ["lift"] } }]);
    (rig.document["skins"], rig.document["nodes"][2]["skin"]) =
        (json!([{ "joints": [0, 1], "inverseBindMatrices": binds }]), json!(0));
    let stretch = [0.5, 0.0, 0.0, 1.5, 0.0, 0.0];
    rig.clip("stretch", json!({ "node": 1, "path": "translation" }), "LINEAR", "VEC3", &stretch).clip(
        "rise",
        json!({ "node": 2, "path": "weights" }),
        "LINEAR",
        "SCALAR",
        &[0.0, 1.0],
    )
}

#[test]
fn skins_and_morphs_move_by_clips_and_by_hand_and_copies_pose_apart() {
    let folder = skinned().folder();
    assert_numbers(&blob(&at(&folder, 1.0, &[])), &[0.0, 0.0, 0.25], 0.01);
    assert_numbers(&blob(&at(&folder, 1.0, &["animation=*"])), &[0.25, 0.125, 0.75], 0.01);
    assert_numbers(
        &blob(&at(&folder, 0.0, &["morphs.lift=0.5", "parts.elbow.position=[0.5,0,0]"])),
        &[0.25, 0.125, 0.75],
        0.01,
    );
    let other = r#"animation=stretch --set objects.other={"model":"rig.gltf","position":[0,-1,0],"animation":"rise"}"#;
    assert_near(blob(&at(&folder, 1.0, &[other]))[2].as_f64().unwrap(), 0.5 + 0.375, 0.01);
}

#[test]
fn motion_vectors_follow_the_skin_and_the_camera() {
    let folder = skinned().folder();
    folder.write("pan.lua", r#"animate("camera.position", { {0, {0, 0, 5}}, {8, {0, 2, 5}} }) animate("camera.target", { {0, {0, 0, 0}}, {8, {0, 2, 0}} })"#);
    at(&folder, 1.0, &["animation=stretch --script pan.lua --aov flow,flow_back"]);
    // The right side goes 2 pixels a frame, the left stays, and the camera rises by 1. The square spans pixels 28 to 44.
    for (name, way) in [("flow", 1.0), ("flow_back", -1.0)] {
        let flow = folder.image(&format!("linear.{name}.exr"));
        for x in [29, 36, 42] {
            assert_numbers(&json!(flow.at(x, 36)[..2]), &[way * (x as f64 - 27.5) / 8.0, way], 0.002);
        }
    }
}

#[test]
fn an_arm_reaches_its_target_and_a_node_looks_at_one() {
    let folder = Rig::new().folder();
    let place = |setting: &str| json!(blob(&at(&folder, 0.0, &[setting])).as_array().unwrap()[..2]);
    assert_numbers(&place(r#"parts.hand.reach={"target":[-0.6,0.5,0],"pole":[0,-1,0]}"#), &[-0.6, 0.5], 0.01);
    assert_numbers(&place("parts.hand.reach=[-1,9,0]"), &[-1.0, 1.0], 0.01);
    assert_numbers(
        &place(r#"parts.root.look_at={"target":[2,3,0],"axis":[1,0,0]}"#),
        &[0.5_f64.sqrt() - 1.0, 0.5_f64.sqrt()],
        0.01,
    );
    assert_numbers(
        &place(r#"parts.root.look_at={"target":[2,3,0],"axis":[1,0,0],"limit":30}"#),
        &[0.75_f64.sqrt() - 1.0, 0.5],
        0.01,
    );
    // The forearm comes down from the pole's side, and the hand goes on along it.
    let past_the_wrist = |pole: i32| {
        let mut rig = Rig::new();
        rig.document["nodes"][2] = json!({ "name": "hand", "children": [3], "translation": [0.5, 0, 0] });
        rig.document["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 0, "translation": [0.5, 0, 0] }));
        blob(&at(&rig.folder(), 0.0, &[&format!(r#"parts.hand.reach={{"target":[-0.4,0,0],"pole":[0,{pole},0]}}"#)]))
    };
    assert_numbers(&past_the_wrist(5), &[-0.1, -0.4, 0.25], 0.01);
    assert_numbers(&past_the_wrist(-5), &[-0.1, 0.4, 0.25], 0.01);
}

#[test]
fn pointers_move_materials_cameras_and_lights() {
    let pointer = |to: &str| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } });
    let mut rig = Rig::new()
        .clip(
            "fade",
            pointer("/materials/0/pbrMetallicRoughness/baseColorFactor"),
            "LINEAR",
            "VEC4",
            &[1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 0.5, 1.0],
        )
        .clip("zoom", pointer("/cameras/0/orthographic/ymag"), "LINEAR", "SCALAR", &[2.0, 0.0])
        .clip("glow", pointer("/extensions/KHR_lights_punctual/lights/0/intensity"), "LINEAR", "SCALAR", &[4.0, 12.0]);
    let eye = json!({ "name": "eye", "camera": 0, "translation": [0.25, 0, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } });
    rig.document["nodes"].as_array_mut().unwrap().push(eye);
    rig.document["cameras"] =
        json!([{ "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 2, "znear": 0.1, "zfar": 9 } }]);
    rig.document["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "spot", "intensity": 4, "spot": {} }] } });
    let folder = rig.folder();
    assert_eq!(at(&folder, 1.0, &["animation=fade"]).middle(), [0.5, 1.0, 0.75, 1.0]);
    assert_numbers(&blob(&at(&folder, 1.0, &["animation=zoom --set camera.from=it"])), &[-0.5, 0.0, 1.0], 0.01);
    let lit = |more: &str| {
        at(&folder, 1.0, &[r#"material={"unlit":false,"shading":"lambert"} --set environment.color=[0,0,0]"#, more])
            .at(35, 32)[0]
    };
    assert_numbers(
        &json!(
            ["lights=true", "animation=glow", "lights=3", "lights=false"].map(|more| lit(more) * std::f32::consts::PI)
        ),
        &[1.0, 2.0, 3.0, 0.0],
        0.03,
    );
    folder
        .run(r#"render scene.json --set camera.from={"object":"it","name":"eyes"}"#)
        .expect(2, &["did you mean `eye`"]);
}

#[test]
fn framing_holds_a_whole_clip_and_a_frame_is_the_same_alone() {
    let folder = skinned().folder();
    let flags = "--set camera=null --set duration=2 --set objects.it.animation=* --set ground=true";
    let frames = folder.frames(flags);
    assert!(frames.iter().all(|frame| frame["camera"] == frames[0]["camera"]));
    folder.render(&format!("{flags} --frames 5 -o alone"));
    assert_eq!(folder.read("out/main_0005.png"), folder.read("alone/main_0005.png"));
}

#[test]
fn broken_clips_and_skins_name_their_part() {
    let short = Rig::new().slide("short", "CUBICSPLINE", &RIGHT);
    let lost = Rig::new().clip("lost", json!({ "node": 9, "path": "scale" }), "LINEAR", "VEC3", &RIGHT);
    let mut loose = skinned();
    loose.document["skins"][0]["joints"] = json!([0]);
    for (rig, mention) in [(short, "`short`, channel 0"), (lost, "node 9"), (loose, "joint 1")] {
        rig.folder().run("render scene.json").expect(2, &["rig.gltf", mention]);
    }
}
