//! Real models and maps. `CAVOK_CORPUS` names a folder with models, `hdri/` and `metar/`.

use crate::harness::*;
use std::path::PathBuf;

fn files(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let mut pending =
        vec![std::path::absolute(std::env::var("CAVOK_CORPUS").expect("CAVOK_CORPUS is set")).unwrap().join(folder)];
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        pending.extend(std::fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        found
            .extend(extensions.iter().any(|wanted| path.extension().is_some_and(|own| own == *wanted)).then_some(path));
    }
    assert!(!found.is_empty());
    found
}

#[test]
#[ignore = "needs the corpus"]
fn every_model_renders() {
    let folder = Folder::new();
    for model in files("", &["gltf", "glb", "obj", "stl", "STL", "ply", "fbx"]) {
        let ran = Ran::of(folder.command("render --size 96x96 --set background=transparent -o a.exr").arg(&model));
        ran.expect(0, &[]);
        let image = folder.image("a.exr");
        assert!(image.pixels.as_flattened().iter().all(|value| value.is_finite() && *value >= 0.0), "{model:?}");
        assert!(image.sum(3) > 50.0 && image.sum(0) + image.sum(1) + image.sum(2) > 5.0, "{model:?} is blank");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_white_floor_returns_the_irradiance_of_each_map() {
    let scene = serde_json::json!({
        "size": [8, 8], "camera": { "position": [0, 1, 0], "target": [0, 0, 0], "fov": 5 },
        "objects": { "floor": { "shape": "plane", "material": { "color": [1, 1, 1], "roughness": 1 } } },
    });
    for map in files("hdri", &["hdr"]) {
        let texels = image::open(&map).unwrap().into_rgb32f();
        let step = std::f64::consts::PI / f64::from(texels.height());
        let share = |y: u32| ((f64::from(y) + 0.5) * step * 2.0).sin().max(0.0) * step / f64::from(texels.width());
        let expected: f64 = texels.enumerate_pixels().map(|(_, y, texel)| f64::from(texel[1]) * share(y)).sum();
        let folder = Folder::with(&merged(&scene, serde_json::json!({ "environment": map })));
        assert_near(folder.linear("").middle()[1], expected, expected * 0.04);
    }
}

#[test]
#[ignore = "needs the corpus, and python-metar in CAVOK_PYTHON"]
fn every_metar_loads_and_agrees_with_python_metar() {
    let reports = &files("metar", &["txt"])[0];
    let script = r#"
        local count = 0
        for line in read_text("reports.txt"):gmatch("[^\n]+") do
          count = count + 1
          capture { name = "report" .. count, set = { weather = { metar = line } } }
        end"#;
    let folder = Folder::scripted(
        &merged(&outdoors("clear".into()), serde_json::json!({ "size": [2, 2], "quality": "fast" })),
        script,
    );
    folder.write("reports.txt", std::fs::read(reports).unwrap());
    let mut python = std::process::Command::new(std::env::var("CAVOK_PYTHON").expect("CAVOK_PYTHON is set"));
    let reference = Ran::of(python.arg("scripts/reference/metar_values.py").arg(reports)).expect(0, &[]).stdout;
    let frames = folder.frames("");
    assert_eq!(frames.len(), reference.lines().count());
    for (frame, line) in frames.iter().zip(reference.lines()).filter(|(_, line)| *line != "null") {
        let (ours, theirs): (_, serde_json::Value) = (&frame["weather"], serde_json::from_str(line).unwrap());
        let agree = |ours: &serde_json::Value, theirs: Option<f64>| {
            let near = |theirs: f64| (ours.as_f64().unwrap() - theirs).abs() <= 1e-3 * theirs;
            assert!(theirs.is_none_or(near), "{frame} against {line}");
        };
        agree(&ours["wind_speed"], theirs["wind_speed"].as_f64());
        agree(&ours["wind_gust"], theirs["wind_gust"].as_f64());
        agree(&ours["wind_direction"], theirs["wind_direction"].as_f64().map(|degrees| degrees % 360.0));
        // 0000 means under 50 m, and is shown as 25.
        agree(&ours["visibility"], theirs["visibility"].as_f64().map(|metres| metres.max(25.0)));
        let layers = theirs["layers"].as_array().unwrap().iter().filter(|layer| {
            layer[1].is_number()
                || layer[2].is_string()
                || ["FEW", "SCT", "BKN", "OVC"].iter().any(|cover| layer[0] == *cover)
        });
        let layers: Vec<_> = layers.collect();
        assert_eq!(ours["layers"].as_array().unwrap().len(), layers.len(), "{frame} against {line}");
        for (ours, theirs) in ours["layers"].as_array().unwrap().iter().zip(layers) {
            agree(&ours["base"], theirs[1].as_f64());
            assert_eq!(ours["genus"] == "cumulonimbus", theirs[2] == "CB", "{frame} against {line}");
        }
    }
}

/// With its own reader: the middle of each sample of an SRTM tile is a pixel.
#[test]
#[ignore = "needs the corpus"]
fn depth_from_above_matches_the_elevation_files() {
    let named =
        |name: &str| files("terrain", &["hgt", "tif", "tiff"]).into_iter().find(|file| file.ends_with(name)).unwrap();
    let tile = std::fs::read(named("N43E006.hgt")).unwrap();
    let srtm: Vec<f32> = tile.as_chunks::<2>().0.iter().map(|bytes| i16::from_be_bytes(*bytes).into()).collect();
    let decoded =
        tiff::decoder::Decoder::new(std::fs::File::open(named("rmnp-dem.tif")).unwrap()).unwrap().read_image();
    let Ok(tiff::decoder::DecodingResult::U16(rockies)) = decoded else { panic!("it has 16 bits") };
    let rockies: Vec<f32> = rockies.into_iter().map(f32::from).collect();
    // The metres between samples are geodesic distances on WGS 84, from pyproj.
    let cases = [
        ("N43E006.hgt", &srtm, [1201, 1201], [67.3972, 92.5854]),
        ("N43E006.tiff", &srtm, [1201, 1201], [67.3972, 92.5854]),
        ("rmnp-dem.tif", &rockies, [152, 187], [233.608, 234.298]),
    ];
    for (name, samples, size, spacing) in cases {
        let camera = serde_json::json!({ "height": 40_000, "position": [0, 5000, 0] });
        let view = map_view(serde_json::json!({ "heightmap": named(name), "size": null }));
        let depth =
            Folder::with(&merged(&view, serde_json::json!({ "camera": camera, "size": [160, 200] }))).aov("depth", "");
        for (index, pixel) in depth.pixels.iter().enumerate() {
            let metres = [(index % 160) as f64 - 79.5, (index / 160) as f64 - 99.5].map(|pixels| pixels * 200.0);
            let [x, y] = [0, 1].map(|axis| metres[axis] / spacing[axis] + (size[axis] - 1) as f64 / 2.0);
            let row = |y: usize| [0, 1].map(|step| f64::from(samples[y * size[0] + x as usize + step]));
            let [above, below] = [0, 1].map(|step| row(y as usize + step)).map(|[a, b]| a + (b - a) * x.fract());
            assert_near(5000.0 - pixel[0], above + (below - above) * y.fract(), 0.25);
        }
    }
}

/// Rock and snow above the tree line are far brighter than forest, so the picture matches the heights best where it belongs.
#[test]
#[ignore = "needs the corpus"]
fn the_landsat_picture_lands_on_the_peaks() {
    let named = |name: &str| files("terrain", &["tif"]).into_iter().find(|file| file.ends_with(name)).unwrap();
    let view = map_view(
        serde_json::json!({ "heightmap": named("rmnp-dem.tif"), "aerial": named("rmnp-rgb.tif"), "size": null }),
    );
    let folder = Folder::with(&merged(
        &view,
        serde_json::json!({ "camera": { "height": 32_000, "position": [0, 5000, 0] }, "size": [128, 128] }),
    ));
    let (color, depth) = (folder.aov("albedo", ""), folder.aov("depth", ""));
    let agreement = |[east, south]: [usize; 2]| {
        let pairs = (4..124)
            .flat_map(|y| (4..124).map(move |x| (x, y)))
            .map(|(x, y)| (depth.at(x, y)[0] < 1500.0, color.at(x + east - 4, y + south - 4)[0] > 0.3));
        pairs.filter(|(high, bright)| high == bright).count() as f64 / 14400.0
    };
    assert!(agreement([4, 4]) > 0.8, "{}", agreement([4, 4]));
    assert!([[1, 4], [7, 4], [4, 1], [4, 7]].into_iter().all(|shift| agreement(shift) < agreement([4, 4])));
}
