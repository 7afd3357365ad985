//! Meshes from arrays, lines and points, what faces the camera, levels of detail, and the cache.

use crate::harness::*;
use serde_json::{Value, json};

fn alone(object: Value) -> Value {
    merged(&front_view(64), json!({ "environment": { "color": [1, 1, 1] }, "objects": { "it": object } }))
}

#[test]
fn a_script_builds_a_mesh_and_changes_it() {
    let script = r#"on_frame(function(frame)
        set("objects.it.mesh", { positions = { {0, 0, 0}, {1, 0, 0}, {0, 0.5 + frame / 2, 0} }, colors = { "red", "red", "red" } })
    end)"#;
    let scene = merged(&alone(json!({ "shape": "box", "material": { "unlit": true } })), json!({ "duration": 1 }));
    let folder = Folder::scripted(&scene, &script.replace("\"red\"", "{1, 0, 0}"));
    let areas =
        ["--frames 0", "--frames 1"].map(|flags| folder.linear(flags)).map(|image| [image.sum(0), image.sum(1)]);
    assert_numbers(&json!(areas.as_flattened()), &[256.0, 0.0, 512.0, 0.0], 2.0);
    let faults = [
        (r#""indices":[0,1,3]"#, "out of range"),
        (r#""indices":[0,1]"#, "multiple of 3"),
        (r#""uvs":[[0,0]]"#, "1 values for 3"),
    ];
    for (key, mention) in faults {
        folder.run(&format!("render scene.json --set objects.it.mesh={{{key}}}")).expect(2, &[mention]);
    }
}

#[test]
fn lines_and_points_are_as_wide_as_asked_at_any_distance() {
    let area = |mode: &str, depth: f64| {
        let mesh = json!({ "positions": [[-depth / 4.0, 0, -depth], [depth / 4.0, 0, -depth]], "mode": mode });
        let camera = json!({ "camera": { "projection": "perspective", "height": null, "fov": 90, "position": [0, 0, 0], "target": [0, 0, -1] } });
        Folder::with(&merged(&alone(json!({ "mesh": mesh, "material": { "stroke_width": 6 } })), camera))
            .linear("")
            .sum(3)
    };
    for depth in [1.0, 500.0] {
        assert_near(area("lines", depth), 22.0 * 6.0, 1.0);
        assert_near(area("points", depth), 2.0 * std::f64::consts::PI * 9.0, 5.0);
    }
}

#[test]
fn a_point_cloud_and_gltf_line_loops_open() {
    let folder = Folder::with(&alone(json!({ "model": "a.ply" })));
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n";
    folder.write("a.ply", format!("{header}{colors}-0.5 0 0 255 0 0\n0.5 0 0 0 0 255\n0 0.5 0 0 0 255\n"));
    let image = folder.linear("");
    assert!(image.sum(0) > 2.0 && (image.sum(2) - 2.0 * image.sum(0)).abs() < 0.1 && image.sum(1) == 0.0);

    let outline = json!({ "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 2 }] }] });
    let facts = crate::models::quad(outline).run("inspect quad.gltf --json").json();
    assert_eq!([&facts["lines"], &facts["triangles"]], [4, 0]);
}

#[test]
fn billboards_face_the_camera_and_keep_their_size() {
    let extent = |more: Value, position: [f64; 3]| {
        let camera = json!({ "camera": { "projection": "perspective", "height": null, "position": position } });
        let scene = alone(merged(&json!({ "shape": "plane", "screen_size": 20 }), more));
        Folder::with(&merged(&scene, camera)).linear("").extent()
    };
    for position in [[3.0, 2.0, 1.0], [-90.0, -10.0, 40.0]] {
        assert_eq!(extent(json!({ "billboard": "full" }), position), [22, 22, 41, 41]);
    }
    let [_, top, _, bottom] =
        extent(json!({ "billboard": "upright" }), [1.0, 3_f64.sqrt(), 0.0].map(|part| part * 50.0));
    assert!((10..=12).contains(&(bottom - top + 1)), "{top} {bottom}");
}

/// A bumpy ball of 32,768 triangles.
fn dense_obj() -> String {
    let point = |index: u32| {
        let (down, around) = (
            f64::from(index / 128) / 128.0 * std::f64::consts::PI,
            f64::from(index % 128) / 128.0 * std::f64::consts::TAU,
        );
        let radius = 1.0 + 0.05 * (6.0 * down).sin() * (6.0 * around).sin();
        format!(
            "v {} {} {}\n",
            radius * down.sin() * around.sin(),
            radius * down.cos(),
            radius * down.sin() * around.cos()
        )
    };
    let face = |index: u32| {
        let next = index / 128 * 128 + (index + 1) % 128;
        format!("f {} {} {} {}\n", index + 1, index + 129, next + 129, next + 1)
    };
    (0..129 * 128).map(point).chain(["s 1\n".into()]).chain((0..128 * 128).map(face)).collect()
}

fn crowd() -> Folder {
    let copy = |index: i32| {
        (
            format!("copy{index}"),
            json!({ "model": "ball.obj", "scale": 0.25, "position": [f64::from(index % 3 - 1) * 0.6, f64::from(index / 3 - 1) * 0.6, 0] }),
        )
    };
    let folder = Folder::with(&merged(&front_view(96), json!({ "objects": (0..9).map(copy).collect::<Value>() })));
    folder.write("ball.obj", dense_obj());
    folder
}

#[test]
fn simpler_meshes_do_not_show_and_leave_the_truth_alone() {
    let folder = crowd();
    let shot = |flags: &str| {
        let image = folder.linear(&format!("--aov depth {flags}"));
        let triangles =
            folder.json("linear.report.json")["frames"][0]["counters"]["visible_triangles"].as_u64().unwrap();
        (image, folder.read("linear.depth.exr"), triangles)
    };
    let (simple, full) = (shot(""), shot("--set render.lod=false"));
    assert!(simple.2 * 4 < full.2 && simple.1 == full.1, "{} of {}", simple.2, full.2);
    let converged = shot("--set render.lod=false --samples 32").0;
    assert_near(simple.0.distance(&converged) / full.0.distance(&converged), 1.0, 0.5);
    assert_near(simple.0.sum(3) / full.0.sum(3), 1.0, 0.01);
}

#[test]
fn the_cache_changes_no_byte_mends_itself_and_keeps_to_its_size() {
    let folder = crowd();
    let command = |megabytes: &str, name: &str| {
        let mut command = folder.command(&format!("render scene.json --progress none -o {name}.png"));
        command.env("CAVOK_CACHE", folder.path("cache")).env("CAVOK_CACHE_MB", megabytes);
        command
    };
    let picture = |megabytes: &str| {
        Ran::of(&mut command(megabytes, "a")).expect(0, &[]);
        folder.read("a.png")
    };
    let entries =
        || folder.list("cache").into_iter().map(|name| folder.read(&format!("cache/{name}"))).collect::<Vec<_>>();
    let plain = picture("0");
    assert!(entries().is_empty());
    let racers = ["b", "c", "d"].map(|name| (name, command("100", name).spawn().unwrap()));
    racers.into_iter().for_each(|(name, mut racer)| {
        assert!(racer.wait().unwrap().success() && folder.read(&format!("{name}.png")) == plain)
    });
    assert!(entries().len() >= 2 && picture("100") == plain);

    let sound = entries();
    for (name, mut bytes) in folder.list("cache").into_iter().zip(sound.clone()) {
        bytes[1000..2000].fill(0x55);
        folder.write(&format!("cache/{name}"), bytes);
    }
    assert!(picture("100") == plain && sound.iter().filter(|entry| entries().contains(entry)).count() >= 2);

    folder.write("cache/mine.txt", "not an entry");
    folder.write("ball.obj", dense_obj().replace("s 1", "s off"));
    assert!(picture("2") != plain && entries().iter().map(Vec::len).sum::<usize>() <= 2 << 20);
    assert_eq!(folder.read("cache/mine.txt"), b"not an entry");
}

#[test]
fn a_dense_mesh_has_no_holes_from_outside_or_from_within() {
    let folder = Folder::with(&alone(json!({ "model": "ball.obj", "material": { "unlit": true } })));
    folder.write("ball.obj", dense_obj());
    let outside = folder.linear("--set render.samples=3");
    assert!((12..52).all(|x| (12..52).all(|y| outside.at(x, y)[3] == 1.0)));
    assert_eq!(folder.linear("--set camera.position=[0,0,0.1] --set camera.height=1").sum(3), 64.0 * 64.0);
}

#[test]
fn a_parents_billboard_and_range_reach_its_children_and_are_framed() {
    let card = json!({ "shape": "box", "size": [1, 2, 0.01], "parent": "it" });
    let scene =
        merged(&alone(json!({ "billboard": "upright" })), json!({ "camera": null, "objects": { "card": card } }));
    let folder = Folder::with(&scene);
    let [left, top, right, bottom] = folder.linear("--set camera.azimuth=90 --set camera.elevation=0").extent();
    assert!(top > 0 && bottom < 63 && (2 * (right - left)).abs_diff(bottom - top) <= 3);
    assert_eq!(folder.linear("--set objects.it.visible_range.far=0.1").sum(3), 0.0);
}
