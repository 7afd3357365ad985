//! The effects that take each pixel alone.

use crate::harness::*;
use serde_json::{Value, json};

fn patch(color: [f64; 3], render: Value) -> Folder {
    let more = json!({ "size": [48, 48], "objects": { "box": { "size": [9, 9, 1], "material": { "color": color } } }, "render": render });
    Folder::with(&merged(&tiny_scene(), more))
}

fn shown(folder: &Folder, flags: &str) -> Image {
    folder.render(&format!("-o a.png {flags}"));
    folder.image("a.png")
}

fn cube(side: usize, change: impl Fn([f64; 3]) -> [f64; 3]) -> String {
    let row = |index: usize| {
        let [r, g, b] =
            change([index % side, index / side % side, index / side / side].map(|at| at as f64 / (side - 1) as f64));
        format!("{r:.6} {g:.6} {b:.6}\n")
    };
    format!("TITLE \"A table\"\nLUT_3D_SIZE {side}\n{}", String::from_iter((0..side.pow(3)).map(row)))
}

/// sRGB values of 0.2, 0.4 and 0.8.
const COLOR: [f64; 3] = [0.033_105, 0.132_868, 0.603_827];

#[test]
fn an_identity_table_changes_no_byte() {
    let folder = Folder::with(&merged(&room(json!({})), json!({ "size": [160, 120], "render": { "tonemap": "agx" } })));
    folder.write("a.cube", cube(33, |color| color));
    folder.write("b.cube", "LUT_1D_SIZE 3\n0 0 0\n0.5 0.5 0.5\n1 1 1\n");
    for flags in ["", "--set output.bit_depth=16", "--set render.bloom=true"] {
        for table in ["a", "b"] {
            assert!(
                shown(&folder, flags).pixels
                    == shown(&folder, &format!("{flags} --set render.grade.lut={table}.cube")).pixels
            );
        }
    }
}

#[test]
fn a_table_is_read_red_first_however_it_is_saved() {
    let (folder, clean) = (patch(COLOR, json!({ "grade": { "lut": "a.cube" } })), cube(5, |[r, g, b]| [b, r, 1.0 - g]));
    let forms = [
        clean.clone(),
        format!("\u{feff}# From a grader\r\n\r\n{}", clean.replace('\n', " \r\n")),
        clean.replace('\n', "\r").replace(' ', "\t").to_lowercase(),
        clean.replace("SIZE 5\n", "SIZE 5\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1.0 1.0 1.0 # all\n").trim_end().into(),
        clean.replace("SIZE 5\n", "SIZE 5\nLUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n2 2 2\n"),
    ];
    for form in forms {
        folder.write("a.cube", form);
        assert_eq!(shown(&folder, "").rgb(9, 9), [204.0, 51.0, 153.0]);
    }
    assert_eq!(shown(&folder, "--set render.grade.strength=0.25").rgb(9, 9)[0], 89.0);
    folder.write("a.cube", "LUT_1D_SIZE 3\n0 0 0\n1 0.25 0.5\n1 1 0\n");
    assert_eq!(shown(&folder, "").rgb(9, 9), [102.0, 51.0, 51.0]);
}

#[test]
fn a_broken_table_is_refused_with_its_line() {
    let (folder, clean) = (patch(COLOR, json!({ "grade": { "lut": "a.cube" } })), cube(2, |color| color));
    let cases = [
        (clean.replacen("1.000000 0.000000 0.000000", "1,0 0,0 0,0", 1), "a.cube:4", "decimal points"),
        (clean.replacen("1.000000 0.000000 0.000000", "1 0", 1), "a.cube:4", "3 numbers"),
        (clean.replacen("1.000000 0.000000 0.000000", "nan 0 0", 1), "a.cube:4", "not a number"),
        (clean.replace("SIZE 2", "SIZE 3"), "a.cube:10", "8 of its 27"),
        (clean.clone() + "0 0 0", "a.cube:11", "more than"),
        (clean.replace("SIZE 2", "SIZE 99999"), "a.cube:2", "2 to 129"),
        (clean.replace("LUT_3D_SIZE 2", ""), "a.cube:3", "LUT_3D_SIZE"),
    ];
    for (text, place, cause) in cases {
        folder.write("a.cube", text);
        folder.refuses("", &[place, cause]);
    }
}

#[test]
fn balance_saturation_and_contrast_act_on_light() {
    let folder = patch([0.4; 3], json!({}));
    // Light of 3,000 K, as the lamps have it, comes out grey.
    let lamp = json!({ "lights": { "lamp": { "type": "directional", "direction": [0, 0, -1], "temperature": 3000 } }, "environment": { "color": [0, 0, 0] },
        "objects": { "box": { "material": { "unlit": false, "shading": "lambert" } } } });
    let lit = Folder::with(&merged(&folder.json("scene.json"), lamp));
    let [r, g, b, _] = lit.linear("--set render.grade.temperature=3000").middle();
    assert!(
        lit.linear("").middle()[2] < 0.4 * r && (r / g - 1.0).abs() < 0.07 && (b / g - 1.0).abs() < 0.07,
        "{r} {g} {b}"
    );
    let magenta = folder.linear("--set render.grade.tint=0.5").middle();
    assert!(magenta[1] < 0.39 && magenta[0] > 0.42 && (luminance(magenta) - 0.4).abs() < 1e-3);
    assert_near(folder.linear("--set render.grade.contrast=2").middle()[0], 0.4 * 0.4 / 0.18, 2e-3);
    let grey = patch(COLOR, json!({ "grade": { "saturation": 0 } })).linear("").middle();
    assert_numbers(&json!(grey[..3]), &[0.145_66; 3], 2e-4);
}

#[test]
fn lift_gamma_gain_and_looks_act_on_the_display() {
    let folder = patch(COLOR, json!({}));
    let graded = |flags: &str| shown(&folder, &format!("--set render.grade{flags}")).rgb(9, 9);
    assert_eq!(graded(".lift=0.4"), [133.0, 163.0, 224.0]);
    assert_eq!(graded(".gain=[1,0.5,0.25]"), [51.0; 3]);
    assert_eq!(graded(".gamma=0.5"), [10.0, 41.0, 163.0]);
    let looks = ["vivid", "warm", "cool", "teal_orange", "bleach_bypass", "faded", "sepia", "noir"]
        .map(|name| graded(&format!("={name}")));
    assert!(
        looks.iter().enumerate().all(|(index, look)| *look != [51.0, 102.0, 204.0] && !looks[..index].contains(look))
    );
    assert!(looks[6][0] > looks[6][2] && (looks[7][0] - looks[7][2]).abs() <= 1.0);
}

#[test]
fn vignette_grain_and_bars_have_their_measures() {
    let folder = patch([0.214; 3], json!({}));
    let darkened = folder.linear("--set render.vignette.intensity=0.6");
    assert_near(darkened.middle()[0], 0.214, 1e-3);
    assert_near(darkened.at(0, 0)[0], 0.214 * 0.4, 1e-3);

    folder.render("-o grain --size 128x128 --set duration=0.5 --set render.grain.intensity=0.04");
    let [first, second] = [0, 1].map(|frame| folder.image(&format!("grain/main_000{frame}.png")));
    let mean = |term: &dyn Fn(usize) -> f32| (0..first.pixels.len()).map(term).sum::<f32>() / first.pixels.len() as f32;
    let noise = |image: &Image, at: usize| image.pixels[at][1] / 255.0 - 0.5;
    assert_near(mean(&|at| noise(&first, at)), 0.0, 2e-3);
    assert_near(mean(&|at| noise(&first, at).powi(2)).sqrt(), 0.04, 0.003);
    assert_near(mean(&|at| noise(&first, at) * noise(&second, at)) / 0.0016, 0.0, 0.06);

    let barred = shown(&folder, "--set render.letterbox.aspect=2");
    assert_eq!([11, 12, 35, 36].map(|y| barred.at(9, y)[0] > 0.0), [false, true, true, false]);
    assert_eq!(shown(&folder, "--set render.letterbox.aspect=0.5 --set background=transparent").at(3, 9), [0.0; 4]);
}

#[test]
fn stylised_filters_give_their_colours() {
    let folder = patch(COLOR, json!({}));
    assert_eq!(shown(&folder, "--set render.posterize.levels=4").rgb(9, 9), [85.0, 85.0, 170.0]);
    let lines = shown(&folder, "--set render.scanlines.intensity=1");
    assert_eq!([8, 10, 12].map(|y| lines.at(9, y)[2]), [204.0, 0.0, 204.0]);
    let night = shown(&folder, "--set render.night_vision=true");
    assert!(night.middle()[1] > 150.0 && night.middle()[1] > 1.4 * night.middle()[2] && night.at(0, 0)[1] < 9.0);
    let [cold, hot] =
        ["=true", ".objects=[\"box\"]"].map(|flags| shown(&folder, &format!("--set render.thermal{flags}")).middle());
    assert!(cold[2] > cold[1] && hot[0] == 255.0 && hot[1] > 150.0, "{cold:?} {hot:?}");
}
