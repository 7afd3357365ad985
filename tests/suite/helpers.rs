use crate::harness::*;
use crate::robots::with_arm;
use serde_json::{Value, json};

/// 32 pixels to a metre.
fn drawn(object: Value) -> Folder {
    Folder::with(&merged(
        &front_view(64),
        json!({ "environment": { "color": [1, 1, 1] }, "objects": { "aid": object } }),
    ))
}

#[test]
fn markers_points_and_lines_blend_between_two_colours() {
    let points = json!({ "points": [[-0.5, 0, 0], [0, 0, 0], [0.5, 0, 0]], "values": [0, 0.5, 1], "color": [1, 0, 0], "to_color": [0, 0, 1] });
    for kind in [
        json!({ "type": "markers", "size": 0.25, "shape": "box" }),
        json!({ "type": "points", "width": 8 }),
        json!({ "type": "line", "width": 8 }),
    ] {
        let picture =
            drawn(json!({ "helper": merged(&points, kind.clone()), "material": { "unlit": true } })).linear("");
        for (x, blue) in [(16, 0.0), (32, 0.5), (47, 1.0)] {
            // A line's caps take part in its blend.
            let slack = if kind["type"] == "line" { 0.1 } else { 0.005 };
            assert_near(picture.at(x, 32)[2], blue, slack);
            assert_near(picture.at(x, 32)[0], 1.0 - blue, slack);
        }
        assert_eq!([picture.extent()[1], picture.extent()[3]], [28, 35], "{kind}");
    }
}

#[test]
fn axes_collision_shapes_and_trails_follow_a_robot() {
    let folder = with_arm(json!({ "fps": 8, "objects": { "aid": { "parent": "arm", "helper": "collision" } } }));
    let turned = folder.linear("--set objects.arm.joints.shoulder=90");
    assert!(
        turned.extent() == [28, 16, 35, 31]
            && turned.at(28, 20)[3] < 0.5
            && turned.at(28, 20)[1] > turned.at(28, 20)[0]
    );
    let axes = folder.linear(
        r#"--set objects.arm.joints.shoulder=90 --set objects.aid.helper={"type":"axes","part":"slider","size":1.5}"#,
    );
    // The slider's Y is then the world's -X.
    assert!(axes.at(12, 16)[1] > 3.0 * axes.at(12, 16)[0] && axes.extent()[0] < 10);

    folder.write("swing.lua", r#"animate("objects.arm.joints.shoulder", {{0, 0}, {2, 360}}) set("objects.aid.helper", { type = "trail", part = "slider", duration = 0.5 })"#);
    let trail = folder.linear("--script swing.lua --frames 8");
    let at = |degrees: f64| {
        trail.at(
            (32.0 + 16.0 * degrees.to_radians().cos()) as usize,
            (32.0 - 16.0 * degrees.to_radians().sin()) as usize,
        )[3]
    };
    assert!(at(100.0) > 0.9 && at(150.0) > 0.9 && at(70.0) == 0.0 && at(200.0) == 0.0);
    assert_eq!(
        folder.frames("--script swing.lua")[8]["digests"],
        folder.frames("--script swing.lua --frames 8")[0]["digests"]
    );
}

#[test]
fn a_frustum_has_its_cameras_shape() {
    let folder = drawn(json!({ "helper": { "type": "frustum", "camera": "eye", "size": 0.5, "width": 1 } }));
    let camera = r#"--set cameras.eye={"position":[0,0,0],"target":[1,0,0],"fov":90,"size":[8,8]} --set sensor=camera"#;
    let extent = folder.linear(camera).extent();
    assert!(extent.iter().zip([32, 16, 48, 48]).all(|(found, expected)| found.abs_diff(expected) <= 1), "{extent:?}");
}

#[test]
fn sensors_and_ground_truth_do_not_see_helpers() {
    let sensors = json!({ "cameras": { "eye": { "position": [0, 0, 0], "target": [0, 0, -1] } }, "lidars": { "scan": { "channels": 4, "columns": 64 } }, "output": { "aovs": ["depth", "id"] } });
    let folder = Folder::with(&merged(&room(json!({ "objects": { "ball": { "helper": "plain" } } })), sensors));
    let (with, without) = (folder.frames(""), folder.frames("--set objects.ball.visible=false"));
    assert_ne!(with[0]["digests"]["color"], without[0]["digests"]["color"]);
    assert_eq!(
        [&with[0]["digests"]["depth"], &with[0]["digests"]["id"]],
        [&without[0]["digests"]["depth"], &without[0]["digests"]["id"]]
    );
    assert_eq!([&with[1]["digests"], &with[2]["digests"]], [&without[1]["digests"], &without[2]["digests"]]);
    assert_eq!(folder.frames("--set cameras.eye.helpers=true")[1]["digests"], with[0]["digests"]);
    folder.refuses("--set objects.a.helper=line", &["`objects.a.helper.points`: is missing"]);
    folder.refuses(r#"--set objects.a.helper={"type":"axes","closed":true}"#, &["does not apply"]);
    folder.refuses(
        r#"--set objects.a.helper={"type":"points","points":[[0,0,0]],"values":[1,0]}"#,
        &["2 values for 1 points"],
    );
}
