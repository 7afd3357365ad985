use crate::harness::*;
use glam::{DQuat, DVec3, EulerRot, dvec3};
use serde_json::{Value, json};

const ALL: [&str; 7] = ["depth", "distance", "normal", "position", "albedo", "id", "class"];

/// Through a pixel of a 48x32 view with a focal length of 40, to depth 1.
fn way(x: usize, y: usize) -> DVec3 {
    dvec3((x as f64 - 23.5) / 40.0, (15.5 - y as f64) / 40.0, -1.0)
}

#[test]
fn depths_of_planes_and_boxes_are_exact_from_a_centimetre_to_ten_kilometres() {
    let normal = DQuat::from_euler(EulerRot::XYZEx, 70_f64.to_radians(), 0.3, 0.2) * DVec3::Y;
    for (depth, side) in [(0.01, 0.05), (0.01, 2000.0), (1.0, 5.0), (30.0, 40_000.0), (10_000.0, 50_000.0)] {
        for (form, raised) in [
            (json!({ "shape": "plane", "size": [side, side] }), 0.0),
            (json!({ "shape": "box", "size": [side, side, side] }), side / 2.0),
        ] {
            let eye = dvec3(1000.0, -300.0, 70.0);
            let place = json!({ "position": eye - DVec3::Z * depth - normal * raised, "rotation": [70, 0.3_f64.to_degrees(), 0.2_f64.to_degrees()] });
            let camera = json!({ "position": eye, "rotation": [0, 0, 0], "intrinsics": { "fx": 40 } });
            let folder = Folder::with(
                &json!({ "size": [48, 32], "quality": "fast", "camera": camera, "objects": { "face": merged(&form, place) } }),
            );
            let [depths, distances] = folder.truths(["depth", "distance"], "");
            for (x, y) in depths.places() {
                let expected = -depth * normal.z / way(x, y).dot(normal);
                assert_near(depths.at(x, y)[0] / expected, 1.0, 1e-4);
                assert_near(distances.at(x, y)[0] / (expected * way(x, y).length()), 1.0, 1e-4);
            }
        }
    }
}

#[test]
fn every_output_describes_the_same_point() {
    let folder = Folder::with(&room(json!({ "camera": { "intrinsics": { "fx": 40 } } })));
    let [depth, _, normal, position, albedo, id, class] = folder.truths(ALL, "");
    assert_eq!((&depth.shape[..], &normal.shape[..]), (&[32, 48][..], &[32, 48, 3][..]));
    for (x, y) in depth.places() {
        let (point, on_ball) = (DVec3::from_slice(position.at(x, y)), id.at(x, y) == [2.0]);
        assert!(point.distance(way(x, y) * depth.at(x, y)[0]) < 1e-5);
        assert_eq!(class.at(x, y), [f64::from(on_ball)]);
        assert_near(albedo.at(x, y)[0], if on_ball { 0.8 } else { 0.5 }, 1e-6);
        if on_ball {
            assert!(DVec3::from_slice(normal.at(x, y)).distance((point + 3.0 * DVec3::Z) * 2.0) < 2e-3);
        }
    }
    assert!(id.count(2.0) > 100);
    assert_eq!(folder.json("report.json")["frames"][0]["classes"], json!({ "1": "toy" }));
}

#[test]
fn quality_weather_and_noise_leave_the_truth_alone() {
    let scene =
        room(json!({ "objects": { "ball": { "segments": 20, "material": { "textures": { "color": "a.png" } } } } }));
    let folder = Folder::with(&scene);
    folder.write("a.png", png(2, &[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [9, 9, 9, 255]]));
    let plain = folder.truths(ALL, "");
    for flags in
        ["--quality high", "--set weather=snow --set camera.noise.shot=0.1 --set render.exposure=3 --samples 3"]
    {
        for (name, (own, other)) in ALL.iter().zip(plain.iter().zip(folder.truths(ALL, flags))) {
            assert!(own.values == other.values, "{name} with {flags}");
        }
    }
}

#[test]
fn formats_hold_the_same_numbers() {
    let folder = Folder::with(&room(json!({})));
    let [depth, normal, id] = folder.truths(["depth", "normal", "id"], "");
    folder.render("-o a.png --aov depth,normal,albedo --set output.truth_format=png");
    assert_near(folder.image("a.depth.png").at(20, 12)[0], depth.at(20, 12)[0] * 1000.0, 0.5);
    assert_near(folder.image("a.normal.png").at(20, 12)[0], (normal.at(20, 12)[0] + 1.0) * 32767.5, 0.51);
    assert_near(folder.image("a.albedo.png").at(0, 0)[0], 0.735_357 * 65535.0, 1.0);
    folder
        .render("-o far.png --aov depth --set output.truth_format=png --set output.depth_scale=20000")
        .expect(0, &["cannot hold"]);
    assert_eq!(folder.image("far.depth.png").at(0, 0)[0], 0.0);

    folder.render("-o all/a.exr --aov depth,id,normal --set output.layers=true");
    assert_eq!(folder.list("all"), ["a.exr", "a.report.json"]);
    let layer = exr::prelude::read_first_flat_layer_from_file(folder.path("all/a.exr")).unwrap().layer_data;
    let at = |name: &str| {
        let channel = layer.channel_data.list.iter().find(|channel| channel.name.eq(name)).unwrap();
        f64::from(channel.sample_data.value_by_flat_index(12 * 48 + 20).to_f32())
    };
    assert_eq!(
        [at("depth.Z"), at("normal.G"), at("id.id")],
        [depth.at(20, 12)[0], normal.at(20, 12)[1], id.at(20, 12)[0]]
    );
    folder.refuses("--aov position --set output.truth_format=png", &["PNG cannot hold positions"]);
    folder.refuses("--set output.layers=true", &["needs EXR"]);
}

#[test]
fn warping_by_flow_gives_the_next_frame_through_any_lens() {
    let script = r#"animate("objects.ball.position", {{0, {0, 0, -3}}, {1, {0.4, 0.1, -3}}}) animate("camera.position", {{0, {0, 0, 0}}, {1, {0.2, 0, 0.1}}})"#;
    let folder = Folder::scripted(&room(json!({ "fps": 2, "size": [192, 128] })), script);
    for lens in [
        "",
        "--set camera.distortion=[-0.2,0,0,0]",
        "--set camera.projection=fisheye",
        "--set camera.projection=equirectangular",
    ] {
        folder.render(&format!("-o {{aov}}{{frame}}.npy --aov flow,flow_back,position,id,normal {lens}"));
        let [flow, back, before, after, id, later_id, normal] =
            ["flow0", "flow_back1", "position0", "position1", "id0", "id1", "normal1"]
                .map(|name| folder.array(&format!("{name}.npy")));
        let mut checked = 0;
        for (x, y) in flow.places().filter(|(x, y)| id.at(*x, *y)[0] > 0.0) {
            let [u, v] = [x as f64 + flow.at(x, y)[0], y as f64 + flow.at(x, y)[1]];
            let (left, top) = (u as usize, v as usize);
            if u < 0.0 || v < 0.0 || left > 190 || top > 126 {
                continue;
            }
            let corners = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| (left + i, top + j));
            let points = corners.map(|(x, y)| DVec3::from_slice(after.at(x, y)));
            // Where the four lie in one plane of one thing, they can be blended.
            let normals = corners.map(|(x, y)| DVec3::from_slice(normal.at(x, y)));
            let is_flat = normals.iter().all(|normal| normal.dot(normals[0]) > 0.97);
            if is_flat && corners.iter().all(|(i, j)| later_id.at(*i, *j) == id.at(x, y)) {
                let warped = points[0].lerp(points[1], u.fract()).lerp(points[2].lerp(points[3], u.fract()), v.fract());
                let moved = if id.at(x, y) == [2.0] { dvec3(0.2, 0.05, 0.0) } else { DVec3::ZERO };
                let pixel = points[0].distance(points[3]).max(points[1].distance(points[2]));
                assert!(
                    warped.distance(DVec3::from_slice(before.at(x, y)) + moved) < 0.25 * pixel,
                    "{lens} at {x}, {y}"
                );
                checked += usize::from((back.at(left, top)[0] + flow.at(x, y)[0]).abs() < 0.2);
            }
        }
        assert!(checked > 6000, "{lens}: {checked}");
    }
}

/// A square of 16 pixels, a quarter of which a nearer one hides; and one that is all hidden.
fn squares() -> Value {
    let square =
        |position: [f64; 3], side: f64| json!({ "shape": "box", "size": [side, side, 0.2], "position": position });
    let objects = json!({
        "far": merged(&square([0.0; 3], 1.0), json!({ "class": "crate" })),
        "pair": { "class": "cart" },
        "near": merged(&square([0.5, 0.5, 1.0], 1.0), json!({ "parent": "pair" })),
        "wheel": merged(&square([-0.75, -0.75, 0.0], 0.25), json!({ "parent": "pair" })),
        "lost": square([0.0, 0.0, -1.0], 0.5),
    });
    merged(&front_view(32), json!({ "objects": objects }))
}

#[test]
fn boxes_count_what_shows_and_what_is_hidden() {
    let folder = Folder::with(&squares());
    folder.render("--aov boxes");
    let boxes = folder.json("out/main.boxes.json");
    let [far, pair, lost] = [0, 1, 2].map(|index| &boxes["objects"][index]);
    assert_eq!(boxes["classes"], json!({ "1": "crate", "2": "cart" }));
    assert_eq!(
        [&far["pixels"], &far["full_pixels"], &far["visible"], &far["box"]],
        [&json!(192), &json!(256), &json!(0.75), &json!([8, 8, 16, 16])]
    );
    assert_eq!(
        [&pair["name"], &pair["ids"], &pair["box"], &pair["truncated"]],
        [&json!("pair"), &json!([3, 4]), &json!([2, 0, 30, 30]), &json!(true)]
    );
    assert_eq!(
        [&lost["visible"], &lost["box"], &lost["full_box"], &lost["class"]],
        [&json!(0.0), &Value::Null, &json!([12, 12, 8, 8]), &json!(0)]
    );
    assert_numbers(&pair["box_3d"]["size"], &[1.875, 1.875, 1.2], 1e-6);
    assert_numbers(&far["box_3d"]["corners"][7], &[23.5, 7.5], 1e-6);
    let runs: Vec<u64> = serde_json::from_value(far["mask"].clone()).unwrap();
    assert_eq!((runs[0], runs.iter().sum(), runs.iter().skip(1).step_by(2).sum()), (8 * 32 + 8, 1024, 192));
    folder.refuses("--aov boxes --set output.crop=true", &["need a whole picture"]);
    folder.refuses("--aov class --set output.classes=[\"crate\"]", &["must list the class `cart`"]);
}

#[test]
fn coco_is_whole_after_shards_and_resuming() {
    let folder = Folder::with(&merged(&squares(), json!({ "fps": 4, "duration": 1, "output": { "coco": true } })));
    folder.render("-o whole");
    let coco = folder.json("whole/coco.json");
    assert_eq!([coco["images"].as_array().unwrap().len(), coco["annotations"].as_array().unwrap().len()], [4, 8]);
    assert_eq!(coco["images"][3]["file_name"], "main_0003.png");
    (1..=2).for_each(|shard| _ = folder.render(&format!("-o parts --shard {shard}/2")));
    folder.run("merge parts").expect(0, &[]);
    assert_eq!(folder.json("parts/coco.json"), coco);
    std::fs::remove_file(folder.path("whole/main_0001.boxes.json")).unwrap();
    folder.render("-o whole --resume");
    assert_eq!(folder.json("whole/coco.json"), coco);
    // A run of some frames keeps the rest, as its report's journal does.
    folder.render("-o whole --frames 2");
    assert_eq!(folder.json("whole/coco.json"), coco);
}

#[test]
fn a_check_picks_what_a_pixel_shows() {
    let script = r#"capture { name = "a", aovs = args.aovs, check = function(frame)
        local hit = frame.pick(24, 16)
        assert(hit.object == "ball" and hit.class == "toy" and math.abs(hit.distance - 2.5) < 0.01)
        assert(math.abs(hit.position:distance { 0, 0, -3 } - 0.5) < 1e-3 and hit.normal.z > 0.98)
        assert(frame.pick(0, 0) == nil)
    end }"#;
    let folder = Folder::scripted(&room(json!({ "objects": { "room": { "visible": false } } })), script);
    folder.render("--arg aovs=[\"depth\"]");
    folder.run("render scene.json").expect(1, &["has no ground truth"]);
}

#[test]
fn small_frames_that_share_a_submission_have_the_bytes_of_single_ones() {
    let script = r#"for index = 1, 20 do set("objects.c" .. index, { shape = "capsule", radius = 0.1, height = 0.2 + index / 40, position = { index / 7 - 1.5, 0, -2.5 } }) end
        animate("objects.c3.position", {{0, {0, 1, -2}}, {1, {1, -1, -2}}}) animate("sky.sun.elevation", {{0, 10}, {1, 50}})"#;
    let folder =
        Folder::scripted(&room(json!({ "fps": 40, "environment": null, "objects": { "room": null } })), script);
    let all = folder.frames("--aov depth,id");
    for frame in [0, 15, 16, 39] {
        assert_eq!(folder.frames(&format!("--aov depth,id --frames {frame}"))[0]["digests"], all[frame]["digests"]);
    }
}
