//! Files, extra outputs, cameras and the report.

use crate::harness::*;
use serde_json::json;

#[test]
fn depth_normals_and_ids_are_those_of_the_pixel_centre() {
    let folder = Folder::with(&json!({
        "size": [64, 48], "camera": { "position": [0, 0, 0], "target": [0, 0, -1], "intrinsics": { "fx": 50, "fy": 60, "cx": 30, "cy": 20 } },
        "objects": {
            "wall": { "shape": "plane", "size": [5, 5], "position": [0, 0, -10], "rotation": [90, 45, 0] },
            "ball": { "shape": "sphere", "position": [-2, 0, -5] },
        },
    }));
    folder.render("-o a.png --aov depth,normal,id");
    let [depth, normal, id] = ["a.depth.exr", "a.normal.exr", "a.id.png"].map(|name| folder.image(name));
    // The wall is x + z = -10, and pixel 35 looks along x = 0.1 depth.
    assert_near(depth.at(35, 25)[0], 10.0 / 0.9, 1e-4);
    assert_numbers(&json!(normal.rgb(35, 25)), &[0.5_f64.sqrt(), 0.0, 0.5_f64.sqrt()], 1e-3);
    assert_near(depth.at(10, 20)[0], 5.0 * (1.0 - 0.5 / 29_f64.sqrt()), 1e-3);
    assert_eq!([id.at(35, 25)[0], id.at(10, 20)[0], id.at(63, 0)[0], depth.at(63, 0)[0]], [1.0, 2.0, 0.0, 0.0]);
    assert_eq!(folder.json("a.report.json")["frames"][0]["ids"], json!({ "1": "wall", "2": "ball" }));
}

#[test]
fn ids_stay_with_their_objects() {
    let scene =
        merged(&tiny_scene(), json!({ "duration": 0.5, "objects": { "last": { "shape": "sphere", "radius": 0.2 } } }));
    let folder =
        Folder::scripted(&scene, r#"on_frame(function(frame) if frame == 1 then set("objects.box", null) end end)"#);
    folder.render("--aov id -o {aov}/##.exr");
    assert_eq!([folder.image("id/00.exr").middle()[0], folder.image("id/01.exr").middle()[0]], [1.0, 2.0]);
}

#[test]
fn every_format_holds_the_same_colour() {
    let folder = Folder::with(&merged(
        &tiny_scene(),
        json!({ "objects": { "box": { "scale": 3, "material": { "color": [0.2, 0.2, 0.2] } } } }),
    ));
    let encoded = 1.055 * 0.2_f64.powf(1.0 / 2.4) - 0.055;
    let cases = [
        ("a.png", "", encoded * 255.0, 0.5),
        ("b.png", "--set output.bit_depth=16", encoded * 65535.0, 16.0),
        ("c.jpg", "", encoded * 255.0, 1.5),
        ("d.exr", "", 0.2, 1e-3),
    ];
    for (name, flags, expected, tolerance) in cases {
        folder.render(&format!("-o {name} {flags}"));
        assert_near(folder.image(name).middle()[0], expected, tolerance);
    }
    folder.run("render scene.json -o e.jpg --set output.bit_depth=16").expect(2, &["JPEG has 8"]);
}

#[test]
fn a_transparent_background_leaves_no_fringe() {
    let ball = json!({ "shape": "sphere", "material": { "color": "#e08020", "unlit": true } });
    let folder = Folder::with(&merged(
        &front_view(32),
        json!({ "environment": { "color": [0, 0, 5] }, "objects": { "ball": ball } }),
    ));
    folder.render("-o ball.png --samples 4");
    let image = folder.image("ball.png");
    assert!(image.pixels.iter().filter(|pixel| (1.0..255.0).contains(&pixel[3])).count() > 30);
    assert!(image.pixels.iter().all(|pixel| *pixel == [0.0; 4] || pixel[..3] == [224.0, 128.0, 32.0]));
    let red = folder.linear("");
    assert!(
        red.pixels.iter().all(|pixel| (pixel[0] - pixel[3] * red.middle()[0]).abs() < 1e-3),
        "EXR is premultiplied"
    );
}

#[test]
fn a_background_colour_is_shown_as_given() {
    let folder = Folder::with(&tiny_scene());
    folder.render("-o a.png --set background=#fa8012 --set render.tonemap=aces --set render.exposure=9");
    assert_eq!(folder.image("a.png").rgb(0, 0), [250.0, 128.0, 18.0]);
}

#[test]
fn the_report_describes_the_run() {
    let folder = Folder::with(&merged(&tiny_scene(), json!({ "duration": 0.5, "camera": { "fov": 90 } })));
    let ran = folder.render("");
    assert!(ran.stdout.is_empty() && ran.stderr.lines().all(|line| line.contains("frames")), "{}", ran.stderr);
    assert_eq!(folder.list("out"), ["main_0000.png", "main_0001.png", "report.json"]);
    let report = folder.json("out/report.json");
    let frame = &report["frames"][1];
    assert_eq!(
        json!([report["schema"], report["scene"], report["warnings"]]),
        json!([1, { "triangles": 12, "instances": 1, "lights": 0 }, []])
    );
    assert_eq!(
        json!([frame["capture"], frame["frame"], frame["time"], frame["files"]]),
        json!(["main", 1, 0.25, { "color": "main_0001.png" }])
    );
    assert_numbers(
        &json!(["fx", "fy", "cx", "cy"].map(|key| &frame["camera"]["intrinsics"][key])),
        &[8.0, 8.0, 7.5, 7.5],
        1e-9,
    );
    let passes: f64 = frame["passes"].as_array().unwrap().iter().map(|pass| pass["ms"].as_f64().unwrap()).sum();
    assert!(passes > 0.0 && frame["passes"][0]["name"] == "visibility");
    assert_near(passes, frame["device_ms"].as_f64().unwrap(), 1e-3);
    assert_near(
        frame["luminance"]["mean"].as_f64().unwrap(),
        f64::from(folder.image("out/main_0001.png").sum(1)) / 255.0 / 256.0,
        1e-3,
    );
}

#[test]
fn automatic_framing_fills_any_aspect_at_any_scale_and_place() {
    let cases = [
        ("96x48", 1e-4, 0.0, "perspective"),
        ("48x96", 1e5, 0.0, "perspective"),
        ("64x64", 1.0, 6.4e6, "perspective"),
        ("96x48", 3.0, 0.0, "orthographic"),
    ];
    for (size, scale, place, projection) in cases {
        let object = json!({ "shape": "box", "size": [2, 1, 1], "scale": scale, "position": [place, place, 0] });
        let scene = json!({ "background": "transparent", "environment": { "color": [1, 1, 1] }, "camera": { "projection": projection }, "objects": { "box": object } });
        let image = Folder::with(&scene).linear(&format!("--size {size}"));
        let ([left, top, right, bottom], width, height) =
            (image.extent(), image.width, image.pixels.len() / image.width);
        assert!(left > 0 && top > 0 && right < width - 1 && bottom < height - 1, "{size} is cropped");
        assert_near(
            ((right - left + 1) as f64 / width as f64).max((bottom - top + 1) as f64 / height as f64),
            0.87,
            0.04,
        );
    }
}

#[test]
fn children_ride_their_parents_through_x_then_y_then_z() {
    let objects = json!({
        "pivot": { "position": [0.5, 0, 0], "rotation": [90, 90, 90], "scale": 0.5 },
        "dot": { "shape": "box", "parent": "pivot", "position": [0, 1, 0], "scale": 0.25 },
    });
    // +Y goes to +Z, then to +X, then to +Y.
    let folder =
        Folder::with(&merged(&front_view(64), json!({ "environment": { "color": [1, 1, 1] }, "objects": objects })));
    assert_eq!(folder.linear("").extent(), [46, 14, 49, 17]);
    folder.render("--set objects.pivot.visible=false").expect(0, &["sees no object"]);
}

#[test]
fn z_up_is_the_same_world_turned() {
    let scene = |up: &str, position: [f64; 3]| json!({ "size": [48, 48], "up": up, "ground": true, "camera": { "target": "ball", "distance": 7 }, "objects": { "cone": { "shape": "cone", "position": position }, "ball": { "shape": "sphere" } } });
    let [y, z] =
        [scene("y", [1.0, 0.5, -2.0]), scene("z", [1.0, 2.0, 0.5])].map(|scene| Folder::with(&scene).linear(""));
    assert!(y.pixels.iter().zip(&z.pixels).map(|(a, b)| (a[0] - b[0]).abs()).sum::<f32>() < 0.002 * y.sum(0));
}

#[test]
fn a_tiled_frame_has_no_seams() {
    let wall = json!({ "shape": "plane", "size": [1, 1], "rotation": [90, 0, 0], "material": { "color": [0.5, 0.5, 0.5], "unlit": true } });
    let folder =
        Folder::with(&merged(&front_view(2100), json!({ "objects": { "wall": wall }, "camera": { "height": 21 } })));
    folder.render("-o big.png --aov id");
    let image = folder.image("big.png");
    assert_eq!(
        (image.extent(), image.sum(3), folder.image("big.id.png").sum(0)),
        ([1000, 1000, 1099, 1099], 255.0 * 1e4, 1e4)
    );
}

#[cfg(unix)]
#[test]
fn files_get_ordinary_permissions_and_failures_exit_3() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(&tiny_scene());
    folder.render("-o a.png");
    let mode = |name| std::fs::metadata(folder.path(name)).unwrap().permissions().mode();
    assert_eq!(mode("a.png"), mode("scene.json"));
    folder.run("render scene.json -o scene.json/b.png").expect(3, &["cannot write"]);
}

#[test]
fn the_ground_fills_an_orthographic_view() {
    let scene = json!({ "size": [32, 24], "ground": true, "background": "transparent", "objects": { "box": { "shape": "box" } } });
    assert_eq!(
        Folder::with(&scene).linear("--set camera.projection=orthographic --set camera.height=12").sum(3),
        32.0 * 24.0
    );
}

#[test]
fn each_tile_shows_its_own_part_of_the_scene() {
    let ball = |index: i32| {
        let position = [f64::from(index % 3 - 1) * 0.8, f64::from(index / 3 - 1) * 0.8, 0.0];
        let material = json!({ "color": [f64::from(index) / 9.0, 0.5, 0.2] });
        (
            index.to_string(),
            json!({ "shape": (["sphere", "box", "cone"][index as usize % 3]), "scale": 0.3, "position": position, "material": material }),
        )
    };
    let folder = Folder::with(&merged(
        &front_view(2100),
        json!({ "objects": (0..9).map(ball).collect::<serde_json::Map<_, _>>() }),
    ));
    folder.render("-o tiled.png");
    folder.render("-o whole.png --size 420x420");
    let (tiled, whole) = (folder.image("tiled.png"), folder.image("whole.png"));
    for (x, y) in (0..9).map(|cell| (42 + cell % 3 * 168, 42 + cell / 3 * 168)) {
        assert_numbers(&json!(tiled.at(5 * x + 2, 5 * y + 2)), &whole.at(x, y).map(f64::from), 6.0);
    }
}
