use crate::harness::*;
use glam::{DVec3, dvec3};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

fn bare_room(camera: Value) -> Folder {
    Folder::with(&room(json!({ "size": [48, 32], "camera": camera, "objects": { "ball": null } })))
}

#[test]
fn wide_lenses_see_along_their_own_rays() {
    let from_middle = |x: usize, y: usize| glam::dvec2(x as f64 - 23.5, 15.5 - y as f64);
    let panorama = |x, y| {
        let angles = from_middle(x, y) * glam::dvec2(TAU / 48.0, PI / 32.0);
        Some(dvec3(angles.x.sin() * angles.y.cos(), angles.y.sin(), -angles.x.cos() * angles.y.cos()))
    };
    let fisheye = |x, y| {
        let angle = from_middle(x, y).length() / 16.0 * 110_f64.to_radians();
        (from_middle(x, y).length() < 16.0).then(|| (from_middle(x, y).normalize() * angle.sin()).extend(-angle.cos()))
    };
    let cube = |x: usize, y: usize| {
        let [u, v] = [(x % 16) as f64 - 7.5, 7.5 - (y % 16) as f64];
        let faces = [[u, v, -8.0], [8.0, v, u], [-u, v, 8.0], [-8.0, v, -u], [u, 8.0, v], [u, -8.0, -v]];
        Some(DVec3::from(faces[y / 16 * 3 + x / 16]).normalize())
    };
    type Lens<'a> = (Value, &'a dyn Fn(usize, usize) -> Option<DVec3>);
    let lenses: [Lens; 3] = [
        (json!({ "projection": "equirectangular" }), &panorama),
        (json!({ "projection": "fisheye", "circle": 220 }), &fisheye),
        (json!({ "projection": "cube" }), &cube),
    ];
    for (camera, way) in lenses {
        let [position, distance, depth] = bare_room(camera.clone()).truths(["position", "distance", "depth"], "");
        for (x, y) in position.places() {
            let expected = way(x, y).map_or(DVec3::ZERO, |way| way * to_walls(way));
            assert!(DVec3::from_slice(position.at(x, y)).distance(expected) < 1e-4, "{camera} at {x}, {y}");
            assert_near(distance.at(x, y)[0], expected.length(), 1e-4);
            assert_near(
                depth.at(x, y)[0],
                if camera["projection"] == "cube" { expected.abs().max_element() } else { -expected.z },
                1e-4,
            );
        }
    }
}

#[test]
fn the_colour_of_a_lens_lies_on_its_ground_truth() {
    let ball = json!({ "position": [1.5, 0.8, -1.6], "material": { "color": [1, 1, 1], "unlit": true } });
    let scene = room(
        json!({ "size": [192, 128], "quality": "balanced", "background": "#000000", "objects": { "room": null, "ball": ball } }),
    );
    let lenses = [
        json!({ "fov": 80, "distortion": [-0.15, 0.01, 0.01, 0] }),
        json!({ "projection": "fisheye" }),
        json!({ "projection": "equirectangular" }),
        json!({ "projection": "cube" }),
    ];
    for lens in lenses {
        let folder = Folder::with(&merged(&scene, json!({ "camera": lens })));
        let [id, color] = folder.truths(["id", "color"], "--set output.bit_depth=32");
        let moments = |image: &Array| {
            image.places().map(|(x, y)| dvec3(x as f64, y as f64, 1.0) * image.at(x, y)[0]).sum::<DVec3>()
        };
        let (truth, light) = (moments(&id), moments(&color));
        assert_near(light.z / truth.z, 1.0, 0.04);
        assert!((light / light.z).distance(truth / truth.z) < 0.3, "{lens}: {light} and {truth}");
    }
}

#[test]
fn each_named_camera_and_each_eye_has_a_capture() {
    let cameras = json!({
        "top": { "position": [0, 2, -3], "target": "ball", "size": [8, 8], "aovs": ["depth"] },
        "pair": { "position": [0, 0, 0], "target": "ball", "stereo": 0.5, "intrinsics": { "fx": 40 }, "aovs": ["id"] },
    });
    let folder = Folder::with(&room(json!({ "camera": null, "cameras": cameras })));
    let frames = folder.frames("");
    assert_eq!(
        folder.list("out"),
        [
            "pair_left.id.png",
            "pair_left.png",
            "pair_right.id.png",
            "pair_right.png",
            "report.json",
            "top.depth.exr",
            "top.png"
        ]
    );
    assert_eq!(
        [&frames[0]["size"], &frames[0]["sensor"], &frames[1]["camera"]["baseline"]],
        [&json!([8, 8]), &json!("top"), &json!(0.5)]
    );
    assert_numbers(&frames[1]["camera"]["position"], &[-0.25, 0.0, 0.0], 1e-12);
    let middle = |eye: &str| {
        let ids = folder.image(&format!("out/pair_{eye}.id.png"));
        let columns: Vec<_> =
            (0..48 * 32).filter(|index| ids.pixels[*index][0] == 2.0).map(|index| (index % 48) as f64).collect();
        columns.iter().sum::<f64>() / columns.len() as f64
    };
    assert_near(middle("left") - middle("right"), 40.0 * 0.5 * 3.0 / (9.0 - 0.25), 0.2);

    folder.write("shots.lua", r#"capture { name = "a" } capture { name = "b", sensor = "top" } set("camera.fov", 50)"#);
    let names: Vec<_> = folder.frames("--script shots.lua").iter().map(|frame| frame["capture"].clone()).collect();
    assert_eq!(names, ["a", "a_top", "a_pair_left", "a_pair_right", "b"]);
    folder.refuses("--set sensor=tpo", &["did you mean `top`"]);
}

#[test]
fn a_mounted_camera_turns_with_its_carrier() {
    let objects = json!({ "rig": { "position": [1, 2, 3], "rotation": [0, 0, 90], "scale": 5 } });
    let camera = json!({ "mount": "rig", "position": [0.5, 0, 0], "target": null, "axes": "ros" });
    let frames = Folder::with(&room(json!({ "up": "z", "objects": objects, "camera": camera }))).frames("");
    let pose = &frames[0]["camera"]["camera_from_world"];
    // It stands at (1, 2.5, 3), and looks along +Y.
    for (row, expected) in [[1.0, 0.0, 0.0, -1.0], [0.0, 0.0, -1.0, 3.0], [0.0, 1.0, 0.0, -2.5]].iter().enumerate() {
        assert_numbers(&pose[row], expected, 1e-12);
    }
}

#[test]
fn noise_has_the_deviation_that_is_asked_for() {
    let camera = json!({ "fov": 5, "noise": { "shot": 0.04, "read": 0.015, "depth": 0.002, "dropout": 0.1 } });
    let wall = json!({ "material": { "color": [0.25, 0.25, 0.25], "unlit": true } });
    let folder =
        Folder::with(&room(json!({ "size": [96, 96], "camera": camera, "objects": { "ball": null, "room": wall } })));
    let [color, sensed] = folder.truths(["color", "sensed_depth"], "--set output.bit_depth=32");
    let deviation = |values: Vec<f64>, mean: f64| {
        (values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
    };
    assert_near(deviation(color.values.clone(), 0.25), 0.025, 0.001);
    assert_near(sensed.count(0.0) as f64 / 9216.0, 0.1, 0.015);
    assert_near(deviation(sensed.values.into_iter().filter(|depth| *depth > 0.0).collect(), 5.0), 0.05, 0.002);
    assert!(folder.truths(["color"], "--set output.bit_depth=32")[0].values == color.values);
    assert!(folder.truths(["color"], "--set output.bit_depth=32 --set seed=2")[0].values != color.values);
}

#[test]
fn a_camera_can_be_spared_the_weather() {
    let wall = json!({ "shape": "box", "size": [99, 99, 1], "position": [0, 0, -60], "material": { "color": [0, 0, 0], "unlit": true } });
    let folder = Folder::with(&merged(
        &outdoors(json!({ "preset": "fog", "visibility": 40 })),
        json!({ "objects": { "wall": wall } }),
    ));
    let [foggy, clear] = ["", "--set camera.weather=false"].map(|flags| luminance(folder.linear(flags).middle()));
    assert!(foggy > 0.1 && clear < 0.02 * foggy, "{foggy} and {clear}");
}

#[test]
fn settings_that_a_lens_cannot_use_are_refused() {
    let folder = bare_room(json!({}));
    folder.refuses("--set camera.distortion=[0.1,0.2]", &["takes 4, 5, 8, 12 or 14"]);
    folder.refuses("--set camera.projection=cube --size 32x32", &["3:2"]);
    folder.refuses("--set camera.projection=fisheye --set camera.fov=170", &["takes `circle`"]);
    folder.refuses("--set camera.projection=fisheye --set overlays.g.type=grid", &["cannot bend"]);
    folder.refuses("--set cameras.a.mount=rom", &["did you mean `room`"]);
    folder.refuses("--set cameras.\"../a\".fov=30", &["would leave the output folder"]);
}
