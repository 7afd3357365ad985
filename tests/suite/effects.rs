//! Glow, resampling and users' passes; and all effects together.

use crate::harness::*;
use serde_json::{Value, json};

/// A bright ball in the dark. A metre is 32 pixels.
fn lamp(position: [f64; 2], render: Value) -> Folder {
    let ball = json!({ "shape": "sphere", "radius": 0.1, "position": [position[0], position[1], 0], "material": { "color": [200, 200, 200], "unlit": true } });
    let more = json!({ "size": [150, 96], "background": "#000000", "camera": { "height": 3 }, "objects": { "ball": ball }, "render": render });
    Folder::with(&merged(&front_view(0), more))
}

#[test]
fn bloom_keeps_the_energy_wherever_the_light_is() {
    for (position, width) in [([0.0, 0.0], 150), ([1.03, -0.61], 148), ([2.3, 1.45], 150), ([2.3, 1.45], 152)] {
        let folder =
            Folder::with(&merged(&lamp(position, json!({})).json("scene.json"), json!({ "size": [width, 96] })));
        let plain = folder.linear("");
        for settings in ["=true", ".threshold=3", ".stretch=8", r#"={"intensity":0.5,"radius":1}"#] {
            let bloomed = folder.linear(&format!("--set render.bloom{settings}"));
            assert_near(bloomed.sum(0) / plain.sum(0), 1.0, 0.01);
            assert!(bloomed.distance(&plain) > 0.1 * plain.mean_luminance());
        }
    }
}

#[test]
fn bloom_has_a_threshold_a_stretch_blends_and_dirt() {
    let folder = lamp([0.0; 2], json!({ "bloom": { "intensity": 0.2 } }));
    let with = |flags: &str| folder.linear(&format!("--set render.bloom{flags}"));
    let (plain, round, wide) = (with("=false"), with("=true"), with(".stretch=8"));
    assert!(with(".threshold=500").distance(&plain) < 1e-3);
    assert_near(round.at(94, 48)[0] / round.at(75, 28)[0], 1.0, 0.15);
    assert!(wide.at(95, 48)[0] > 20.0 * wide.at(75, 28)[0]);
    assert_near(with(".blend=add").sum(0) / plain.sum(0), 1.2, 0.01);
    assert!((plain.sum(0)..with(".blend=add").sum(0) * 0.999).contains(&with(".blend=screen").sum(0)));
    folder.write("dirt.png", png(2, &[[0, 0, 0, 255], [255, 0, 0, 255]]));
    let dirty = with(".dirt_map=dirt.png");
    assert!(dirty.at(120, 48)[0] > 5.0 * round.at(120, 48)[0] && dirty.at(20, 48) == round.at(20, 48));
    assert!(with(".dirt=1").sum(0) > 1.02 * round.sum(0));
}

#[test]
fn ghosts_rays_and_shafts_lie_where_the_light_puts_them() {
    let ghosted = lamp([1.25, 0.625], json!({ "flare": { "ghosts": 1, "halo": 0 } })).linear("");
    assert!(ghosted.at(35, 68)[1] > 0.01 && ghosted.at(35, 28)[1] == 0.0);
    let starred = lamp([0.0; 2], json!({ "starburst": { "rays": 4, "rotation": 0, "length": 0.4 } })).linear("");
    assert!(starred.at(95, 48)[0].min(starred.at(75, 28)[0]) > 0.05 && starred.at(89, 34)[0] < 1e-3);

    let folder = lamp([0.0; 2], json!({ "shafts": { "light": "lamp" } }));
    let post = json!({ "shape": "box", "size": [0.1, 0.5, 0.1], "position": [0.25, 0, 1], "material": { "color": [0, 0, 0], "unlit": true } });
    let more = json!({ "lights": { "lamp": { "type": "point", "position": [0, 0, -1] } }, "objects": { "ball": { "radius": 0.3 }, "post": post } });
    let shafted = Folder::with(&merged(&folder.json("scene.json"), more)).linear("");
    assert!(shafted.at(44, 48)[0] > 0.02 && shafted.at(105, 48)[0] < 0.8 * shafted.at(44, 48)[0]);
}

fn slanted() -> Folder {
    let more = json!({ "size": [64, 64], "render": { "antialias": false }, "objects": { "box": { "rotation": [0, 0, 9], "scale": 1.5, "material": { "color": [0.3, 0.3, 0.3] } } } });
    Folder::with(&merged(&tiny_scene(), more))
}

#[test]
fn fxaa_and_a_larger_scale_smooth_edges_and_sharpening_steepens_them() {
    let folder = slanted();
    let (truth, jagged) = (folder.linear("--samples 31 --set render.antialias=true"), folder.linear(""));
    for flags in ["--set render.fxaa=true", "--set render.scale=2"] {
        assert!(folder.linear(flags).distance(&truth) < 0.7 * jagged.distance(&truth), "{flags}");
    }
    let steepness = |image: &Image| image.pixels.windows(2).map(|pair| (pair[0][0] - pair[1][0]).powi(2)).sum::<f32>();
    let [soft, sharp] = ["false", "true"]
        .map(|on| folder.linear(&format!("--samples 8 --set render.scale=0.5 --set render.sharpen={on}")));
    assert!(soft.width == 64 && soft.distance(&truth) < 0.01, "{}", soft.distance(&truth));
    assert!(steepness(&sharp) > 1.1 * steepness(&soft), "{}", steepness(&sharp) / steepness(&soft));
}

#[test]
fn warps_move_the_picture_by_their_amounts() {
    let middle = |image: &Image, channel: usize| {
        image.pixels.iter().enumerate().map(|(at, pixel)| pixel[channel] * ((at % 150) as f32 - 74.5)).sum::<f32>()
            / image.sum(channel)
    };
    let folder = lamp([1.5, 0.0], json!({}));
    let with =
        |flags: &str| folder.linear(&format!("--set objects.ball.material.color=[0.5,0.5,0.5] --set render.{flags}"));
    let fringed = with("aberration.amount=0.04");
    assert_near(middle(&fringed, 0) - middle(&fringed, 2), 0.04 * 48.0, 0.1);
    let outward = f64::from(middle(&with("distortion.amount=0.3"), 0));
    assert_near(outward * (1.0 + 0.3 * outward * outward / (75.0 * 75.0 + 48.0 * 48.0)) / 1.3, 48.0, 0.3);
    assert_near(middle(&with("zoom_blur.amount=0.2"), 0), 54.0, 0.6);
    let blocks = with("pixelate.size=6");
    assert!(blocks.at(120, 48)[0] > 0.05 && (0..6).all(|step| blocks.at(120 + step, 48 + step) == blocks.at(120, 48)));
    let [early, late] = [0, 3].map(|frame| with(&format!("heat_haze.amount=0.02 --set duration=1 --frames {frame}")));
    assert!(early.distance(&late) > 1e-4 && (middle(&early, 0) - 48.0).abs() < 3.0);
}

const TINT: &str = "struct Params { amount: f32, color: vec3f }
fn post(pixel: Pixel, params: Params) -> vec4f {
    return vec4(mix(pixel.color.rgb, params.color, params.amount), pixel.color.a);
}";

#[test]
fn a_pass_takes_animated_parameters_a_mask_and_the_depths() {
    let pass = json!({ "shader": "tint.wgsl", "params": { "color": "#ff0000" }, "objects": ["ball"] });
    let scene = room(json!({ "fps": 4, "render": { "passes": { "tint": pass } } }));
    let folder = Folder::scripted(&scene, "animate('render.passes.tint.params.amount', { { 0, 0 }, { 1, 1 } })");
    folder.write("tint.wgsl", TINT);
    let [plain, half] = [0, 2].map(|frame| folder.linear(&format!("--frames {frame}")));
    assert_near(half.middle()[0], 0.5 + 0.5 * f64::from(plain.middle()[0]), 2e-3);
    assert_near(half.middle()[1], 0.5 * f64::from(plain.middle()[1]), 2e-3);
    assert_eq!(half.at(2, 2), plain.at(2, 2));

    folder.write(
        "probe.wgsl",
        "fn post(pixel: Pixel) -> vec4f { return vec4(pixel.depth, pixel.time, color_at(vec2(0.5)).g, 1.0); }",
    );
    let probed = folder.linear("--frames 2 --set render.passes.probe=probe.wgsl");
    assert_numbers(&json!(probed.middle()[..3]), &[2.5, 0.5, half.middle()[1].into()], 0.02);
    folder.write(
        "probe.wgsl",
        "fn post(pixel: Pixel) -> vec4f { return vec4(sqrt(-pixel.depth), -1.0, 1.0 / (pixel.time - 0.5), 7.0); }",
    );
    assert!(
        folder
            .linear("--frames 2 --set render.passes.probe=probe.wgsl")
            .middle()
            .iter()
            .all(|it| it.is_finite() && *it >= 0.0)
    );
}

#[test]
fn a_pass_masks_by_material() {
    let pass = json!({ "shader": "tint.wgsl", "params": { "color": [0, 0, 7], "amount": 1 }, "materials": ["left"] });
    let folder = Folder::with(&merged(
        &front_view(16),
        json!({ "objects": { "it": { "model": "a.obj" } }, "render": { "passes": { "tint": pass } } }),
    ));
    folder.write("tint.wgsl", TINT);
    folder.write("a.mtl", "newmtl left\nKd 1 1 1\nnewmtl right\nKd 1 0 0\n");
    folder.write(
        "a.obj",
        "mtllib a.mtl\nv 0 -2 0\nv 0 2 0\nv -2 0 0\nv 2 0 0\nusemtl left\nf 1 2 3\nusemtl right\nf 2 1 4\n",
    );
    let image = folder.linear("");
    assert!(image.at(4, 8)[2] == 7.0 && image.at(12, 8)[2] < 1.0);
    folder.refuses("--set render.passes.tint.materials=[\"lift\"]", &["did you mean `left`"]);
}

#[test]
fn a_broken_pass_is_refused_with_its_line_before_any_frame() {
    let script = "set('duration', 1) on_frame(function(frame) if frame == 3 then
        set('render.passes.tint', { shader = 'tint.wgsl', params = { amount = 1, color = '#ff0000' } }) end end)";
    let folder = Folder::scripted(&tiny_scene(), script);
    let cases = [
        (TINT.replace("params.amount)", "params.amount"), "tint.wgsl:3"),
        (TINT.replace("pixel.color.a", "pixel.colour.a"), "tint.wgsl:3"),
        (TINT.replace("-> vec4f", "-> vec3f"), "tint.wgsl:3"),
        (TINT.replace("return", "let slope = dpdx(pixel.depth); return"), "tint.wgsl:2"),
        (TINT.replace("fn post", "fn main"), "fn post(pixel: Pixel)"),
        (TINT.replace('}', "").replacen("vec3f", "vec3f }", 1), "tint.wgsl:3"),
        (TINT.replace("amount", "amounts"), "did you mean `amounts`"),
        (TINT.replace("f32,", "f32, more: f32,"), "params.more"),
        (TINT.replace("amount: f32", "amount: vec3f"), "the shader takes 3"),
    ];
    for (text, mention) in cases {
        folder.write("tint.wgsl", text);
        folder.refuses("", &[mention]);
    }
}

fn everything() -> Value {
    let names = "bloom flare starburst shafts vignette aberration distortion grain sharpen letterbox fxaa taa pixelate posterize \
        night_vision thermal scanlines heat_haze zoom_blur";
    let switches = Value::from_iter(names.split_whitespace().map(|name| (name, true)));
    let render = merged(
        &switches,
        json!({ "exposure": "auto", "grade": { "look": "warm", "temperature": 5000, "gamma": 1.1 }, "pixelate": { "size": 2 } }),
    );
    json!({ "render": render, "camera": { "aperture": 0.5, "focus": 2, "shutter_angle": 180 } })
}

#[test]
fn the_truth_is_the_same_with_every_effect_on() {
    let (script, names) = (
        "animate('objects.ball.position', { { 0, { 0, 0, -3 } }, { 1, { 1, 0, -3 } } })",
        ["depth", "normal", "id", "albedo", "flow"],
    );
    let truths = |scene: &Value, flags: &str| {
        Folder::scripted(scene, script).truths(names, &format!("--frames 5 {flags}")).map(|it| it.values)
    };
    let (plain, all) = (truths(&room(json!({})), ""), room(everything()));
    for flags in ["", "--set render.scale=0.6", "--samples 32"] {
        assert!(truths(&all, flags) == plain, "{flags}");
    }
}

#[test]
fn a_transparent_background_stays_so_with_every_effect_on() {
    let more = json!({ "size": [128, 96], "background": "transparent", "render": { "letterbox": { "aspect": 1.5 }, "flare": false }, "objects": { "box": { "scale": 0.7 } } });
    let folder = Folder::with(&merged(&merged(&tiny_scene(), everything()), more));
    for flags in ["", "--set render.scale=0.6", "--set camera.aperture=null --set camera.distortion=[0.1,0,0,0]"] {
        folder.render(&format!("-o a.png {flags}"));
        let image = folder.image("a.png");
        assert!(
            image.middle()[3] == 255.0 && [(0, 0), (3, 9), (124, 86)].iter().all(|(x, y)| image.at(*x, *y)[3] <= 1.0),
            "{flags}"
        );
    }
    // Blur moves cover about, and an edge keeps its colour.
    let folder = Folder::with(&merged(
        &tiny_scene(),
        json!({ "size": [64, 64], "background": "transparent", "objects": { "box": { "material": { "color": "#ff8000" } } } }),
    ));
    let (sharp, flags) = (folder.linear(""), "--set camera.aperture=0.1 --set camera.focus=2");
    assert_near(folder.linear(flags).sum(3) / sharp.sum(3), 1.0, 0.03);
    folder.render(&format!("-o a.png {flags}"));
    let edge =
        Vec::from_iter(folder.image("a.png").pixels.into_iter().filter(|pixel| (20.0..230.0).contains(&pixel[3])));
    assert!(edge.len() > 300 && edge.iter().all(|pixel| pixel[0] > 252.0 && (pixel[1] - 128.0).abs() < 3.0));
}

#[test]
fn effects_span_the_faces_of_a_lens_and_the_tiles_of_a_large_picture() {
    let more = json!({ "size": [96, 48], "camera": { "projection": "equirectangular" } });
    let folder = Folder::with(&room(more));
    let (plain, bloomed) =
        (folder.linear(""), folder.linear("--set render.bloom=true --set render.vignette.intensity=1"));
    assert!(
        bloomed.at(0, 0)[0] < 0.02 * plain.at(0, 0)[0] && (bloomed.middle()[0] / plain.middle()[0] - 1.0).abs() < 0.1
    );

    let folder = lamp([0.0; 2], json!({ "bloom": true, "vignette": true, "antialias": false, "ao": false }));
    folder.render("-o a.png --size 2600x1600");
    let image = folder.image("a.png");
    assert!(
        (1..900).step_by(7).all(|x| (image.at(1300 + x, 700)[0] - image.at(1299 - x, 700)[0]).abs() <= 2.0)
            && image.at(1300, 700)[0] > 20.0
    );
}

#[test]
fn bloom_wraps_around_a_panorama_and_overlays_refuse_a_distortion() {
    let ball = json!({ "shape": "sphere", "radius": 0.15, "position": [0.3, 0, 7], "material": { "color": [300, 300, 300], "unlit": true } });
    let folder = Folder::with(&merged(
        &tiny_scene(),
        json!({ "size": [160, 80], "camera": { "projection": "equirectangular" }, "objects": { "ball": ball } }),
    ));
    let image = folder.linear("--set render.bloom=true");
    assert_near(image.at(0, 30)[0] / image.at(159, 30)[0], 1.0, 0.15);
    let outlined = merged(&tiny_scene(), json!({ "overlays": { "ring": { "type": "outline", "object": "box" } } }));
    Folder::with(&outlined).refuses("--set render.distortion=true", &["overlays.ring", "camera.distortion"]);
}
