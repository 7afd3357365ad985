//! Overlays, highlights, the shadow catcher, cropping and sheets.

use crate::harness::*;
use serde_json::{Value, json};

/// A 64x64 front view with nothing but these overlays and objects.
fn drawn(overlays: Value, objects: Value) -> Folder {
    Folder::with(&merged(
        &front_view(64),
        json!({ "environment": { "color": [1, 1, 1] }, "overlays": overlays, "objects": objects }),
    ))
}

fn picture(folder: &Folder, flags: &str) -> Image {
    folder.render(&format!("-o a.png {flags}"));
    folder.image("a.png")
}

fn alone(overlay: Value) -> Image {
    picture(&drawn(json!({ "one": overlay }), json!({})), "")
}

fn block(color: &str, position: [f64; 3], scale: f64) -> Value {
    json!({ "shape": "box", "position": position, "scale": scale, "material": { "color": color, "unlit": true } })
}

#[test]
fn shapes_cover_their_area_in_their_place() {
    let rect = alone(
        json!({ "type": "rect", "anchor": "bottom-right", "position": [4, 2], "size": [10, 20], "fill": "#ff8000" }),
    );
    assert_eq!((rect.extent(), rect.at(55, 50)), ([50, 42, 59, 61], [255.0, 128.0, 0.0, 255.0]));
    let disc = json!({ "type": "disc", "at": [0, 0, 0], "radius": 20, "fill": "#ffffff" });
    assert_near(alone(disc.clone()).sum(3) / 255.0, 400.0 * std::f64::consts::PI, 8.0);
    assert_eq!(alone(merged(&disc, json!({ "clip": [32, 0, 9, 30] }))).extent(), [32, 12, 40, 29]);
    assert_eq!(
        alone(json!({ "type": "arc", "at": [32, 32], "radius": 20, "angles": [0, 90] })).extent(),
        [31, 11, 52, 32]
    );
    assert_eq!(alone(json!({ "type": "line", "from": [-0.5, 0, 0], "to": [0.5, 0, 0] })).extent(), [15, 31, 48, 32]);
    let arrow = alone(json!({ "type": "arrow", "from": [4, 32], "to": [60, 32] }));
    assert!(arrow.at(49, 35)[3] > 200.0 && arrow.at(20, 35)[3] == 0.0);
}

#[test]
fn text_wraps_and_says_what_it_cannot_show() {
    let text = json!({ "type": "text", "text": "one two three", "font_size": 9 });
    let [line, wrapped] =
        [alone(text.clone()), alone(merged(&text, json!({ "wrap": 26 })))].map(|image| image.extent());
    assert!(line[2] > 55 && line[3] < 11 && wrapped[2] < 26 && wrapped[3] > 25);
    let folder = drawn(json!({ "note": text }), json!({}));
    folder.render("--set overlays.note.text=天").expect(0, &["lacks `天`"]);
    folder.write("mono.ttf", dejavu::sans_mono::regular());
    assert_ne!(picture(&folder, "--set overlays.note.font=mono.ttf").pixels, picture(&folder, "").pixels);
    folder.run("render scene.json --set overlays.note.font=scene.json").expect(2, &["not a TrueType"]);
    folder.run("render scene.json --set overlays.note.slice=2").expect(2, &["does not apply"]);
}

#[test]
fn a_label_follows_its_object() {
    let label =
        json!({ "type": "label", "at": "dot", "text": "A", "font_size": 8, "offset": [0, -20], "color": "#00ff00" });
    let folder = drawn(json!({ "label": label }), json!({ "dot": block("#ff0000", [0.5, -0.5, 0.0], 0.5) }));
    let image = picture(&folder, "");
    assert_eq!([image.rgb(48, 48), image.rgb(53, 53)], [[0.0, 255.0, 0.0], [255.0, 0.0, 0.0]]);
    assert!(image.at(48, 38)[3] > 100.0 && image.at(44, 28)[3] > 200.0);
}

#[test]
fn a_panel_stretches_all_but_its_corners() {
    let folder =
        drawn(json!({ "panel": { "type": "panel", "image": "skin.png", "slice": 2, "size": [40, 30] } }), json!({}));
    let edge = |at: u32| 255 * u8::from(!(2..4).contains(&at));
    folder.write("skin.png", png(6, &(0..36).map(|at| [edge(at % 6), edge(at / 6), 9, 255]).collect::<Vec<_>>()));
    let image = picture(&folder, "");
    assert_eq!(
        [(1, 1), (2, 1), (37, 27), (38, 27)].map(|(x, y)| [image.at(x, y)[0], image.at(x, y)[1]]),
        [[255.0, 255.0], [0.0, 255.0], [0.0, 0.0], [255.0, 0.0]]
    );
    assert_eq!(
        picture(&folder, "--set overlays.panel.type=image --set overlays.panel.slice=null").extent(),
        [0, 0, 39, 29]
    );
    folder.run("render scene.json -o skin.png").expect(2, &["overwrite an input"]);
}

#[test]
fn highlights_and_guides_know_what_is_hidden() {
    let objects =
        json!({ "back": block("#ff0000", [0.0, 0.0, -1.0], 1.0), "front": block("#000000", [0.75, 0.0, 1.0], 1.5) });
    let folder = drawn(json!({ "mark": { "type": "outline", "object": "back", "color": "#00ff00" } }), objects);
    let greens = |flags: &str| {
        let image = picture(&folder, flags);
        [12, 14, 20, 33, 40].map(|x| image.at(x, 32)[1] > 60.0)
    };
    assert_eq!(greens(""), [false, true, false, true, false]);
    assert_eq!(greens("--set overlays.mark.type=xray"), [false, false, false, true, true]);
    let boxed = picture(&folder, "--set overlays.mark.type=bounds --set overlays.mark.width=2");
    assert!(boxed.at(24, 16)[1] == 255.0 && (30.0..140.0).contains(&boxed.at(40, 16)[1]));
}

#[test]
fn one_instance_of_a_model_can_be_highlighted() {
    let node =
        |name: &str, x: f64| json!({ "mesh": 0, "name": name, "translation": [x, 0, 0], "scale": [0.25, 0.25, 1] });
    let folder = crate::models::quad(
        json!({ "scenes": [{ "nodes": [0, 1] }], "nodes": [node("left", -0.5), node("right", 0.5)] }),
    );
    let mark = r##"--set overlays.mark={"type":"outline","object":"quad","width":1}"##;
    assert_eq!(picture(&folder, &format!("{mark} --set overlays.mark.part=right")).extent(), [2, 5, 14, 10]);
    assert_eq!(picture(&folder, &format!("{mark} --set overlays.mark.part=0")).extent(), [1, 5, 13, 10]);
    folder
        .run(&format!("render scene.json {mark} --set overlays.mark.part=rihgt"))
        .expect(2, &["did you mean `right`"]);
}

#[test]
fn a_shadow_catcher_shows_the_share_of_light_that_is_lost() {
    let folder = Folder::with(&json!({
        "size": [64, 64], "background": "transparent", "ground": { "shadow_catcher": true }, "render": { "ao": false },
        "camera": { "projection": "orthographic", "height": 8, "position": [0, 9, 0], "target": [0, 0, 0] },
        "environment": { "color": [1, 1, 1] }, "objects": { "box": { "shape": "box", "position": [0, 2, 0] } },
        "lights": { "sun": { "type": "directional", "direction": [1, -1, 0], "intensity": std::f64::consts::PI * 2_f64.sqrt() } },
    }));
    let image = folder.linear("");
    assert_numbers(&json!(image.at(48, 32)), &[0.0, 0.0, 0.0, 0.5], 0.02);
    assert_eq!([image.at(10, 10)[3], image.middle()[3]], [0.0, 1.0]);
}

#[test]
fn cropping_trims_every_output_over_any_background() {
    let folder = drawn(json!({}), json!({ "box": block("#ff0000", [0.25, 0.25, 0.0], 0.5) }));
    for background in ["transparent", "#336699", "environment"] {
        assert_eq!(
            picture(&folder, &format!("--aov depth --set output.crop.padding=2 --set background={background}")).width,
            20
        );
        let frame = &folder.json("a.report.json")["frames"][0];
        assert_eq!(
            json!([frame["crop"], frame["camera"]["intrinsics"]["cx"], folder.image("a.depth.exr").width]),
            json!([[30, 14, 20, 20], 1.5, 20])
        );
    }
}

#[test]
fn a_sheet_has_a_labelled_cell_for_each_value() {
    let folder = drawn(json!({}), json!({ "box": block("#000000", [0.0; 3], 2.0) }));
    let image = picture(
        &folder,
        r##"--set output.sheet={"setting":"objects.box.material.color","values":["#ff0000","#00ff00","#0000ff"],"columns":2}"##,
    );
    assert_eq!(
        [(30, 30), (100, 30), (30, 110)].map(|(x, y)| image.rgb(x, y)),
        [[255.0, 0.0, 0.0], [0.0, 255.0, 0.0], [0.0, 0.0, 255.0]]
    );
    assert!((2..66).any(|x| image.at(x, 75)[1] > 120.0));
    folder
        .run(r#"render scene.json --set output.sheet={"setting":"camera.fov","values":[400]}"#)
        .expect(2, &["below 180"]);
}
