//! `cavok compare`.

use crate::harness::*;
use serde_json::json;

/// Writes a 200x150 picture.
fn picture(folder: &Folder, name: &str, pixel: impl Fn(u32, u32) -> [u8; 4]) {
    folder.write(name, png(200, &(0..200 * 150).map(|at| pixel(at % 200, at / 200)).collect::<Vec<_>>()));
}

#[test]
fn the_default_threshold_fails_real_changes_and_passes_noise() {
    let scene = json!({
        "size": [320, 180], "ground": true, "camera": { "position": [0, 2, 6], "target": [0, 0.5, 0] },
        "objects": {
            "ball": { "shape": "sphere", "position": [0, 0.5, 0], "material": { "color": [0.4, 0.2, 0.2] } },
            "speck": { "shape": "sphere", "radius": 0.1, "position": [2, 1, 0], "material": { "color": [0.2, 0.2, 0.25] } },
        },
    });
    let folder = Folder::with(&scene);
    folder.render("-o a.png --aov id");
    assert!(folder.image("a.id.png").pixels.iter().filter(|id| id[0] == 2.0).count() <= 320 * 180 / 1000);
    let changes = [
        ("--set seed=9 --set camera.roll=0.002", 0),
        ("--set objects.speck.visible=false", 1),
        ("--set render.shadows=false", 1),
        ("--set objects.ball.material.color=[0.2,0.26,0.2]", 1),
    ];
    for (flags, code) in changes {
        folder.render(&format!("-o b.png {flags}"));
        let found = folder.run("compare a.png b.png --json").expect(code, &[]).json();
        assert!(found["changed_pixels"].as_u64().unwrap() > 0 && found["passed"] == (code == 0), "{flags}");
    }
}

#[test]
fn the_numbers_are_those_of_the_stored_values() {
    let folder = Folder::new();
    picture(&folder, "a.png", |_, _| [100, 100, 100, 255]);
    picture(&folder, "b.png", |x, y| {
        if (50..60).contains(&x) && (20..50).contains(&y) { [151, 151, 151, 255] } else { [100, 100, 100, 255] }
    });
    let found = folder.run("compare a.png b.png --json --diff heat.png").expect(1, &["near pixel 5"]).json();
    assert_eq!(found["changed_pixels"], 300);
    assert_numbers(&json!([found["max_error"], found["psnr"]]), &[0.2, -10.0 * (0.04_f64 * 0.01).log10()], 1e-4);
    let heat = folder.image("heat.png");
    assert!(heat.at(55, 35)[0] > 150.0 && heat.at(150, 100)[0] < 30.0);

    picture(&folder, "mask.png", |x, _| [255 * u8::from(x >= 70); 4]);
    for flags in ["--mask mask.png", "--ignore 50,20,10,30 --threshold 0", "--threshold 0.9"] {
        folder.run(&format!("compare a.png b.png {flags}")).expect(0, &[]);
    }
    folder.run("compare a.png b.png --diff a.png").expect(2, &["overwrite"]);
    folder.run("compare a.png gone.png").expect(2, &["gone.png"]);
    folder.write("small.png", png(1, &[[0; 4]]));
    folder.run("compare a.png small.png").expect(1, &["1x1, not 200x150"]);
}

#[test]
fn alpha_counts_and_colour_under_none_does_not() {
    let folder = Folder::new();
    for (name, pixel) in [("clear.png", [0, 0, 0, 0]), ("tinted.png", [255, 0, 0, 0]), ("black.png", [0, 0, 0, 255])] {
        picture(&folder, name, |_, _| pixel);
    }
    folder.run("compare clear.png tinted.png --threshold 0").expect(0, &[]);
    folder.run("compare clear.png black.png").expect(1, &[]);
}

#[test]
fn exr_differences_count_above_white_and_ids_count_as_labels() {
    let folder = Folder::with(&tiny_scene());
    for (name, flags) in
        [("a", "[20,20,20]"), ("b", "[40,40,40] --set objects.box.position=[0,0,0.5]"), ("c", "[20.1,20.1,20.1]")]
    {
        folder.render(&format!("-o {name}.exr --aov depth,id --set objects.box.material.color={flags}"));
    }
    let everywhere_but_the_middle = "--ignore 0,0,16,6 --ignore 0,10,16,6 --ignore 0,0,6,16 --ignore 10,0,6,16";
    folder.run(&format!("compare a.exr b.exr {everywhere_but_the_middle}")).expect(1, &[]);
    folder.run("compare a.exr c.exr").expect(0, &[]);
    folder.run("compare a.depth.exr b.depth.exr").expect(1, &[]);
    folder.render("-o d.exr --aov depth --set objects.box.position=[0,0,0.02]");
    folder.run("compare a.depth.exr d.depth.exr").expect(1, &[]);
    folder.run("compare a.id.png b.id.png").expect(1, &[]);
    folder.run("compare a.exr a.id.png").expect(2, &["linear light"]);
}
