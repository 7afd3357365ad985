//! Pictures against Mitsuba 3's of the same scenes, which `scripts/reference/mitsuba_*.py` make.

use crate::harness::*;
use std::path::{Path, PathBuf};

fn cases(measure: &str) -> Vec<PathBuf> {
    let all = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/mitsuba")).unwrap();
    let is_case = |path: &PathBuf| {
        path.extension().unwrap() == "json" && path.file_name().unwrap().to_string_lossy().starts_with(measure)
    };
    let found: Vec<_> = all.map(|entry| entry.unwrap().path()).filter(is_case).collect();
    assert!(!found.is_empty());
    found
}

/// The worst relative error of a block with a fifth of the brightest one's light; and that of all the light.
fn errors(scene: &Path, flags: &str) -> (f32, f32) {
    let folder = Folder::new();
    Ran::of(folder.command(&format!("render -o a.exr --set output.bit_depth=32 {flags}")).arg(scene)).expect(0, &[]);
    let (image, expected) = (folder.image("a.exr"), Image::open(&scene.with_extension("exr")));
    let brightest = expected.pixels.iter().map(|block| block[1]).fold(0.0, f32::max);
    let error = |index: usize| {
        let (block, channel) = (index / 3, index % 3);
        let found = (0..64)
            .map(|at| image.at(block % expected.width * 8 + at % 8, block / expected.width * 8 + at / 8)[channel])
            .sum::<f32>()
            / 64.0;
        let expected = expected.pixels[block][channel];
        if expected > brightest / 5.0 { (found / expected - 1.0).abs() } else { 0.0 }
    };
    let found = (
        (0..3 * expected.pixels.len()).map(error).fold(0.0, f32::max),
        (image.sum(1) / 64.0 / expected.sum(1) - 1.0).abs(),
    );
    println!("{:?}: {found:?}", scene.file_name().unwrap());
    found
}

#[test]
fn direct_light_of_every_type_is_within_two_percent() {
    cases("direct").iter().for_each(|scene| assert!(errors(scene, "").0 < 0.02, "{scene:?}"));
}

/// Mitsuba's metal loses the 2% that scatters between its facets more than once.
#[test]
fn highlights_have_the_right_energy_and_shape() {
    for scene in cases("glossy") {
        let (worst, total) = errors(&scene, "");
        assert!(worst < 0.15 && total < 0.025, "{scene:?}");
    }
}

#[test]
fn a_cornell_box_and_a_room_with_one_window_are_within_a_flip_of_a_tenth() {
    for scene in cases("flip") {
        let folder = Folder::new();
        Ran::of(folder.command("render -o a.png").arg(&scene)).expect(0, &[]);
        let flip = Ran::of(folder.command("compare --json a.png").arg(scene.with_extension("png"))).json()["flip_mean"]
            .as_f64()
            .unwrap();
        println!("{:?}: {flip}", scene.file_name().unwrap());
        assert!(flip < 0.1, "{scene:?}");
    }
}

#[test]
fn traced_light_of_every_type_is_within_two_percent() {
    let flags = "--set render.mode=trace --set render.trace.bounces=0";
    cases("direct").iter().for_each(|scene| assert!(errors(scene, flags).0 < 0.02, "{scene:?}"));
}

#[test]
fn a_traced_cornell_box_and_nested_glass_are_within_a_percent() {
    for scene in cases("traced") {
        let (worst, total) = errors(&scene, "");
        assert!(worst < 0.06 && total < 0.01, "{scene:?}");
    }
}
