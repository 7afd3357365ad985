//! Scatter: where copies stand, how they are culled, and how they move.

use crate::harness::*;
use serde_json::{Value, json};

/// A box that is 1 m along X and Y and 0.5 m along Z, with its foot at the origin.
const POST: &str = "v -.5 0 -.25\nv .5 0 -.25\nv .5 0 .25\nv -.5 0 .25\nv -.5 1 -.25\nv .5 1 -.25\nv .5 1 .25\nv -.5 1 .25\n\
    f 8 7 6 5\nf 1 5 6 2\nf 2 6 7 3\nf 3 7 8 4\nf 4 8 5 1\n";

fn posts(terrain: Value, scatter: Value) -> Folder {
    let scatter = merged(&json!({ "model": "post.obj" }), scatter);
    let folder =
        Folder::with(&merged(&map_view(terrain), json!({ "size": [512, 512], "scatter": { "posts": scatter } })));
    folder.write("post.obj", POST);
    folder
}

/// The places that the scatter covers, east and south. Each is a 64th of a square metre.
fn covered(folder: &Folder, flags: &str) -> Vec<[f64; 2]> {
    let report = &folder.frames(&format!("--aov id {flags}"))[0];
    assert_eq!(report["ids"], json!({ "2": "terrain", "3": "scatter.posts" }));
    let ids = folder.image("out/main.id.png").pixels;
    (0..ids.len())
        .filter(|index| ids[*index][0] == 3.0)
        .map(|index| [index % 512, index / 512].map(|at| (at as f64 - 255.5) / 8.0))
        .collect()
}

fn meadow(more: Value) -> Value {
    let base = json!({
        "size": [160, 96], "fps": 4, "sky": { "sun": { "azimuth": 250, "elevation": 20 } }, "weather": { "wind": { "speed": 9 } },
        "terrain": { "shape": { "node": "multiply", "a": 40, "b": { "node": "fbm", "size": 300, "octaves": 3 } }, "size": [1500, 1500] },
        "water": { "pond": { "center": [0, -30], "radius": 14 } },
        "scatter": { "trees": { "plant": "conifer", "mask": { "node": "smoothstep", "input": { "node": "distance" }, "from": 40, "to": 45 } }, "grass": "grass" },
        "camera": { "position": [0, 3, 0], "target": [0, 3, -40], "on_terrain": true },
    });
    merged(&base, more)
}

#[test]
fn density_count_and_rules_decide_how_many_stand_where() {
    let ramp = json!({ "shape": { "node": "max", "a": 0, "b": "x" } });
    let folder = posts(ramp, json!({ "density": 0.1 }));
    let count = |flags: &str| covered(&folder, flags).len() as f64 / 32.0;
    assert_near(count(""), 409.6, 20.0);
    assert_near(count("--set scatter.posts.count=150 --set scatter.posts.slope=[0,20]"), 150.0, 20.0);
    assert_near(folder.json("out/report.json")["frames"][0]["counters"]["scatter.posts"].as_f64().unwrap(), 150.0, 1.0);
    for (rule, [from, to]) in [
        ("slope=[30,90]", [0.0, 32.0]),
        ("altitude=[10,20]", [10.0, 20.0]),
        ("area=[[-20,-99],[-5,99]]", [-20.0, -5.0]),
    ] {
        let places = covered(&folder, &format!("--set scatter.posts.{rule}"));
        assert!(places.len() > 1000 && places.iter().all(|[x, _]| (from - 1.5..to + 0.6).contains(x)), "{rule}");
    }
    assert_ne!(covered(&folder, "--set seed=2"), covered(&folder, ""));
    assert!(count("--set scatter.posts.clustering=1") < 0.75 * count(""));
}

#[test]
fn a_path_turns_its_copies_and_a_list_places_each() {
    let road = json!({ "shape": 5, "paths": { "road": [[10, -20], [10, 20]] } });
    let along = covered(&posts(road, json!({ "path": { "along": "road", "spacing": 4, "offset": 3 } })), "");
    // Heading south, the right is west.
    assert_eq!(along.len(), 11 * 32);
    assert!(along.iter().all(|[x, z]| (x - 7.0).abs() < 0.25 && (z / 4.0 - (z / 4.0).round()).abs() < 0.125));

    let list = json!([[-10, 0], { "position": [10, 20, 0], "scale": 3, "turn": 90, "tint": [0.5, 0, 1] }]);
    let folder = posts(json!({ "shape": 5 }), json!({ "list": list, "material": { "color": [1, 1, 1] } }));
    let (depth, color) = (folder.aov("depth", ""), folder.aov("albedo", ""));
    assert_numbers(
        &json!([depth.at(176, 256)[0], depth.at(336, 266)[0], depth.at(346, 256)[0]]),
        &[994.0, 977.0, 995.0],
        0.01,
    );
    assert_numbers(&json!(color.rgb(336, 256)), &[0.5, 0.0, 1.0], 0.01);
}

#[test]
fn culling_changes_no_byte_and_a_frame_is_the_same_alone() {
    let folder = Folder::scripted(
        &meadow(json!({})),
        "animate('camera.position', { { 0, { 0, 3, 0 } }, { 1, { 30, 3, -70 } } })",
    );
    let frames = folder.frames("");
    assert!(frames[3]["counters"]["occluded_copies"].as_u64().unwrap() > 100);
    let whole = folder.read("out/main_0003.png");
    for flags in
        ["", "--set render.culling.occlusion=false", r#"--set render.culling={"frustum":false,"occlusion":false}"#]
    {
        folder.render(&format!("--frames 3 -o alone.png {flags}"));
        assert!(folder.read("alone.png") == whole, "{flags}");
    }
    let drawn = |report: &Value| report["counters"]["visible_instances"].as_u64().unwrap();
    assert!(drawn(&folder.json("alone.report.json")["frames"][0]) > drawn(&frames[3]));
}

#[test]
fn a_tree_keeps_its_outline_and_colour_through_every_form() {
    for plant in ["conifer", "broadleaf"] {
        let scene = json!({
            "size": [144, 144], "background": "transparent", "environment": { "color": [1, 1, 1] }, "render": { "ao": false },
            "camera": { "projection": "orthographic", "height": 26, "position": [20, 14, 50], "target": [0, 9, 0] },
            "scatter": { "tree": { "plant": plant, "list": [{ "position": [0, 0], "scale": 1 }] } },
        });
        // From the finest mesh that this size reaches, to the impostor.
        let [mesh, simpler, impostor] =
            [0.06, 0.15, 4.0].map(|error| Folder::with(&scene).linear(&format!("--set render.lod.error={error}")));
        for other in [simpler, impostor] {
            assert_near(other.sum(3) / mesh.sum(3), 1.0, 0.15);
            assert_near(other.sum(1) / mesh.sum(1), 1.0, 0.25);
        }
    }
}

#[test]
fn a_larger_forest_draws_hardly_more() {
    let triangles = |side: u32| {
        let land = json!({ "terrain": { "shape": 0, "size": [side, side] }, "scatter": { "grass": null }, "water": null, "render": { "shadows": false } });
        let counters =
            Folder::with(&meadow(land)).frames("--set camera.position=[0,60,0]").remove(0)["counters"].take();
        ["scatter.trees", "visible_triangles"].map(|name| counters[name].as_f64().unwrap())
    };
    let (small, large) = (triangles(6000), triangles(19000));
    assert!(small[0] > 8e5 && large[0] > 9.5 * small[0] && large[1] < 1.5 * small[1], "{small:?} {large:?}");
}

#[test]
fn the_wind_bends_trees_downwind_and_calm_leaves_them_still() {
    let scene = json!({
        "size": [96, 96], "fps": 1, "duration": 3, "background": "transparent", "render": { "ao": false, "shadows": false },
        "camera": { "projection": "orthographic", "height": 26, "position": [0, 11, 50], "target": [0, 11, 0] },
        "scatter": { "tree": { "plant": "conifer", "list": [{ "position": [0, 0], "scale": 1 }] } },
    });
    // The middle of the upper half of the crown, in each frame.
    let crowns = |speed: f64, direction: f64| {
        let folder =
            Folder::with(&merged(&scene, json!({ "weather": { "wind": { "speed": speed, "direction": direction } } })));
        folder.render("");
        [0, 1, 2].map(|frame| {
            let upper = &folder.image(&format!("out/main_000{frame}.png")).pixels[..96 * 45];
            upper.iter().zip((0..96_u8).cycle()).map(|(pixel, x)| pixel[3] * f32::from(x)).sum::<f32>()
                / upper.iter().map(|pixel| pixel[3]).sum::<f32>()
        })
    };
    let (calm, westerly, easterly) = (crowns(0.0, 0.0), crowns(20.0, 270.0), crowns(20.0, 90.0));
    assert!(calm[0] == calm[1] && westerly[0] != westerly[1]);
    assert!(
        (0..3).all(|frame| westerly[frame] > calm[0] + 0.5 && easterly[frame] < calm[0] - 0.5),
        "{calm:?} {westerly:?}"
    );
}

#[test]
fn grass_has_the_colour_of_the_carpet_that_it_merges_into() {
    let scene = json!({
        "size": [96, 54], "environment": { "color": [1, 1, 1] }, "camera": { "position": [0, 2, 0], "target": [0, 0, -20], "fov": 3 },
        "terrain": { "shape": 0, "size": [200, 200], "layers": { "forest": false, "grass": { "color": [0.3, 0.15, 0.05] } } },
    });
    for light in ["", "--set render.ao=false", r#"--set sky.sun={"azimuth":100,"elevation":35}"#] {
        let [carpet, blades] =
            ["", "--set scatter.grass=grass"].map(|flags| Folder::with(&scene).linear(&format!("{light} {flags}")));
        assert!(blades.distance(&carpet) > 0.005);
        (0..2).for_each(|channel| assert_near(blades.sum(channel) / carpet.sum(channel), 1.0, 0.2));
    }
}
