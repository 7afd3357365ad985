//! Measurements, debug outputs, budgets and timings.

use crate::harness::*;
use serde_json::json;

#[test]
fn a_known_cast_is_measured_and_corrected() {
    let folder = Folder::new();
    // White, red, green and blue, with 0.5, 1 and 0.25 of their light.
    folder.write("chart.png", png(4, &[[188, 255, 137, 255], [188, 0, 0, 255], [0, 255, 0, 255], [0, 0, 137, 255]]));
    let patches = "--patch 0,0,1,1=#ffffff --patch 1,0,1,1=#ff0000 --patch 2,0,1,1=#00ff00 --patch 3,0,1,1=#0000ff";
    let found = folder.run(&format!("analyze chart.png --json --histogram bars.png {patches}")).expect(0, &[]).json();
    assert_numbers(&found["correction"]["gains"], &[2.0, 1.0, 4.0], 0.02);
    assert_numbers(&found["correction"]["matrix"][2], &[0.0, 0.0, 4.0], 0.02);
    assert_numbers(
        &json!([found["luminance"]["clipped"], found["saturation"]["mean"], found["correction"]["delta_e_with_gains"]]),
        &[0.5, (3.0 + 118.0 / 255.0) / 4.0, 0.0],
        0.01,
    );
    assert_eq!(folder.image("bars.png").width, 560);
    folder.run("analyze chart.png --region 3,0,2,1").expect(2, &["leaves the 4x1 picture"]);
}

#[test]
fn the_recommended_exposure_brings_a_dim_scene_to_middle_grey() {
    let folder = Folder::with(&json!({ "size": [8, 8], "environment": { "color": [0.01, 0.01, 0.01] } }));
    folder.linear("");
    let factor = folder.run("analyze linear.exr --json").json()["exposure"]["multiplier"].clone();
    assert_near(folder.linear(&format!("--set render.exposure={factor}")).middle()[0], 0.18, 1e-3);
}

#[test]
fn a_check_sees_pixels_regions_and_the_histogram() {
    let script = r##"
        assert(analyze("grey.png").luminance.median == 0.2)
        capture { name = "a", aovs = { "depth", "id" }, check = function(frame)
          local middle = frame:pixel(8, 8)
          assert(middle.r == 1 and middle[4] == 1 and middle.id == 1 and math.abs(middle.depth - 3.5) < 1e-4)
          assert(frame.pixel(0, 0).luminance == 0 and frame.width == 16)
          assert(frame:region(6, 6, 4, 4).luminance.mean > 0.999 and frame.histogram[256] == 36)
          assert(analyze(frame, { patches = { { region = { 7, 7, 2, 2 }, color = "#ffffff" } } }).patches[1].delta_e < 0.01)
          assert(not pcall(frame.pixel, 16, 0) and frame.counters.visible_triangles == 12)
          print("checked")
        end }"##;
    let folder = Folder::scripted(&tiny_scene(), script);
    folder.write("grey.png", png(1, &[[51, 51, 51, 255]]));
    folder.render("").expect(0, &["checked"]);
}

#[test]
fn budgets_fail_a_run_and_the_report_says_where_time_and_memory_went() {
    let folder = crate::models::quad(json!({ "materials": [{ "emissiveTexture": { "index": 0 } }] }));
    folder.write("map.png", png(512, &vec![[0; 4]; 512 * 512]));
    for budget in ["triangles=1", "passes=2", "texture_mb=1", "memory_mb=1"] {
        folder.run(&format!("render scene.json --set budgets.{budget}")).expect(1, &["over the budget"]);
    }
    folder
        .render("--samples 2 --timings --trace trace.json --set budgets.texture_mb=2")
        .expect(0, &["mean ms", "shading"]);
    let (report, trace) = (folder.json("out/report.json"), folder.json("trace.json"));
    assert_numbers(
        &json!([report["texture_memory"]["mb"], report["texture_memory"]["budget_mb"]]),
        &[4.0 / 3.0, 2.0],
        0.01,
    );
    for setting in report["advice"].as_array().unwrap().iter().flat_map(|advice| advice["settings"].as_array().unwrap())
    {
        folder.render(&format!("--dry-run --set {}", setting.as_str().unwrap()));
    }
    assert_eq!(report["advice"][0]["settings"][0], "render.samples=1");
    let shading = trace["traceEvents"].as_array().unwrap().iter().find(|event| event["name"] == "shading").unwrap();
    assert!(shading["ph"] == "X" && shading["dur"].as_f64().unwrap() > 0.0);
}

#[test]
fn debug_outputs_hold_the_channels_and_terms_of_the_colour() {
    let material = json!({ "color": [0.6, 0.3, 0.1], "roughness": 0.4, "metallic": 0.25, "emissive": [0, 0.1, 0] });
    let objects = json!({ "front": { "shape": "box", "material": material }, "back": { "shape": "box", "position": [0.5, 0, -2] } });
    let lights = json!({ "sun": { "type": "directional", "direction": [0.2, 0, -1] } });
    let folder = Folder::with(&merged(
        &front_view(32),
        json!({ "environment": { "color": [1, 1, 1] }, "objects": objects, "lights": lights }),
    ));
    let color = folder
        .linear("--aov albedo,roughness,metallic,emissive,direct,indirect,diffuse,specular,shadow,overdraw,wireframe")
        .middle();
    let output = |name: &str| folder.image(&format!("linear.{name}.exr"));
    let green = |name: &str| f64::from(output(name).middle()[1]);
    assert_numbers(&json!(["albedo", "roughness", "metallic", "emissive"].map(green)), &[0.3, 0.4, 0.25, 0.1], 1e-3);
    assert_near(color[1], green("direct") + green("indirect") + 0.1, 2e-3);
    assert_near(color[1], green("diffuse") + green("specular") + 0.1, 2e-3);
    assert_eq!([26, 31].map(|x| output("shadow").at(x, 16)[0]), [0.0, 1.0]);
    assert_eq!([2, 10, 20].map(|x| output("overdraw").at(x, 16)[0]), [0.0, 0.25, 0.5]);
    assert!(output("wireframe").at(15, 16)[0] > 0.8 && output("wireframe").at(12, 12)[0] < 0.4);

    folder.render("-o a.png --aov texture_sun_maps --debug");
    assert!(folder.image("a.texture_sun_maps.png").width == 2048 && folder.image("a.debug.png").width > 1000);
}
