//! The layers of a material, against closed forms.

use crate::harness::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

/// A shape with this material, seen head on in a white furnace.
pub fn sample(shape: &str, material: Value) -> Value {
    let object = match shape {
        "sphere" => json!({ "shape": "sphere", "radius": 0.9, "material": material }),
        _ => json!({ "shape": "plane", "size": [2, 2], "rotation": [90, 0, 0], "material": material }),
    };
    let scene =
        json!({ "environment": { "color": [1, 1, 1] }, "render": { "ao": false }, "objects": { "it": object } });
    merged(&front_view(16), scene)
}

/// In the dark, with a sun of π lux that shines this way.
pub fn sunlit(scene: &Value, direction: [f64; 3]) -> Value {
    let sun = json!({ "type": "directional", "direction": direction, "intensity": PI, "shadows": false });
    merged(scene, json!({ "environment": { "color": [0, 0, 0] }, "lights": { "sun": sun } }))
}

fn middle(scene: &Value) -> [f32; 4] {
    Folder::with(scene).linear("").middle()
}

#[test]
fn white_layers_keep_a_furnace_white() {
    let layers = [
        json!({ "clearcoat": 1, "clearcoat_roughness": 0.2, "sheen_color": [1, 1, 1], "sheen_roughness": 0.5 }),
        json!({ "ior": 2, "specular": 0.6, "diffuse_transmission": 0.5, "subsurface": [1, 0.3, 0.1] }),
        json!({ "metallic": 1, "anisotropy": 0.8 }),
        json!({ "transmission": 1, "thickness": 1.8, "roughness": 0.3, "dispersion": 2 }),
        json!({ "shading": "lambert" }),
    ];
    for layer in layers {
        let scene = merged(
            &sample("sphere", merged(&layer, json!({ "color": [1, 1, 1] }))),
            json!({ "background": "environment" }),
        );
        let worst = Folder::with(&scene)
            .linear("")
            .pixels
            .as_flattened()
            .iter()
            .map(|value| (value - 1.0).abs())
            .fold(0.0, f32::max);
        assert!(worst < 0.01, "{layer}: {worst}");
    }
}

#[test]
fn reflectance_follows_the_index_the_tint_and_the_coat() {
    let mirror = |more: Value| middle(&sample("plane", merged(&json!({ "color": [0, 0, 0], "roughness": 0 }), more)));
    assert_near(mirror(json!({ "ior": 2.42 }))[1], (1.42_f64 / 3.42).powi(2), 0.002);
    assert_numbers(
        &json!(mirror(json!({ "specular": 0.5, "specular_color": [2, 1, 0] }))),
        &[0.04, 0.02, 0.0, 1.0],
        0.001,
    );
    assert_near(mirror(json!({ "clearcoat": 1 }))[1], 0.04 + 0.96 * 0.04, 0.001);
}

#[test]
fn a_thin_film_cancels_at_a_quarter_wave_and_vanishes_at_a_half() {
    // On glass of index 2.25, a film of 1.5 is a perfect coating for green at 555 nm.
    let green = |waves: f64| {
        let film = json!({ "iridescence": 1, "iridescence_ior": 1.5, "iridescence_thickness": 555.0 / 1.5 * waves });
        middle(&sample("plane", merged(&film, json!({ "color": [0, 0, 0], "roughness": 0, "ior": 2.25 }))))[1]
    };
    assert_near(green(0.25), 0.0, 0.01);
    assert_near(green(0.5), (1.25_f64 / 3.25).powi(2), 0.012);
}

#[test]
fn anisotropy_stretches_a_highlight_along_its_axis() {
    let spread = |degrees: f64| {
        let metal = json!({ "metallic": 1, "roughness": 0.3, "anisotropy": 0.8, "anisotropy_rotation": degrees });
        let image = Folder::with(&sunlit(&sample("sphere", metal), [0.0, 0.0, -1.0])).linear("--size 33x33");
        image.at(20, 16)[0] / image.at(16, 20)[0]
    };
    assert!(spread(0.0) > 5.0 && spread(90.0) < 0.2);
}

#[test]
fn light_comes_through_leaves_and_wraps_under_skin() {
    let matte = json!({ "color": [0.5, 0.5, 0.5], "shading": "lambert" });
    let lit = |more: Value, way| middle(&sunlit(&sample("plane", merged(&matte, more)), way));
    let leaf = json!({ "diffuse_transmission": 0.4, "diffuse_transmission_color": [1, 0.5, 0] });
    assert_numbers(&json!(lit(leaf.clone(), [0.0, 0.0, 1.0])), &[0.4, 0.2, 0.0, 1.0], 0.002);
    assert_near(lit(leaf, [0.0, 0.0, -1.0])[0], 0.3, 0.002);
    assert_near(lit(json!({ "backlight": [0.6, 0, 0] }), [0.0, 0.0, 1.0])[0], 0.3, 0.002);
    let past_the_terminator = lit(json!({ "subsurface": [1, 0, 0] }), [1.0, 0.0, 0.1]);
    assert!(past_the_terminator[0] > 0.03 && past_the_terminator[1] == 0.0);
}

#[test]
fn toon_has_bands_flat_has_facets_and_rim_has_an_outline() {
    let row = |material: Value| {
        let scene = sunlit(
            &sample("sphere", merged(&json!({ "specular": 0, "color": [1, 1, 1] }), material)),
            [0.0, 0.0, -1.0],
        );
        let image = Folder::with(&scene).linear("--size 33x33");
        (16..31).map(|x| image.at(x, 16)[0]).collect::<Vec<_>>()
    };
    let (toon, smooth) = (row(json!({ "shading": "toon" })), row(json!({})));
    assert!(toon[..12].iter().all(|value| (value - 1.0).abs() < 0.01) && (toon[14] - 0.5).abs() < 0.01, "{toon:?}");
    assert!(row(json!({ "flat": true })).iter().zip(&smooth).any(|(flat, smooth)| (flat - smooth).abs() > 0.01));
    let rim = row(json!({ "color": [0, 0, 0], "rim": [1, 1, 1] }));
    assert!(rim[0] == 0.0 && rim[14] > 0.2, "{rim:?}");
}

/// A glowing wall whose right half is white, behind a sheet of glass.
fn behind_glass(glass: Value) -> Value {
    let wall = |x: f64, shade: f64| json!({ "shape": "plane", "size": [8, 8], "rotation": [90, 0, 0], "position": [x, 0, -3], "material": { "color": [shade, shade, shade], "unlit": true } });
    let clear = json!({ "color": [1, 1, 1], "transmission": 1, "roughness": 0 });
    let scene = json!({ "size": [64, 64], "environment": { "color": [0, 0, 0] }, "objects": { "left": wall(-4.0, 0.0), "right": wall(4.0, 1.0) } });
    merged(&sample("plane", merged(&clear, glass)), scene)
}

#[test]
fn glass_absorbs_by_beers_law_and_shifts_by_snells() {
    let tinted = json!({ "thickness": 0.5, "attenuation_color": [1, 0.5, 0.25], "attenuation_distance": 0.25 });
    assert_numbers(&json!(Folder::with(&behind_glass(tinted)).linear("").rgb(50, 32)), &[0.96, 0.24, 0.06], 0.004);

    let turned = json!({ "objects": { "it": { "size": [1.5, 1.5], "scale": 2, "rotation": [90, 45, 0] } } });
    let slab = Folder::with(&merged(&behind_glass(json!({ "thickness": 0.4, "dispersion": 10 })), turned)).linear("");
    for (channel, ior) in [1.375, 1.5, 1.625].into_iter().enumerate() {
        let lit: f32 = (8..56).map(|x| slab.at(x, 32)[channel] / slab.at(55, 32)[channel]).sum();
        let bend = PI / 4.0 - ((PI / 4.0).sin() / ior).asin();
        assert_near(24.0 - lit, 0.8 * bend.sin() * 32.0, 0.25);
    }
}

#[test]
fn rough_glass_blurs_and_a_ball_turns_the_picture_over() {
    let edge = |roughness: f64| Folder::with(&behind_glass(json!({ "roughness": roughness }))).linear("").at(28, 32)[0];
    assert!(edge(0.0) == 0.0 && (0.1..0.48).contains(&edge(0.35)));
    let ball = json!({ "objects": { "it": { "shape": "sphere", "radius": 0.6, "size": null, "material": { "thickness": 1.2 } } } });
    let image = Folder::with(&merged(&behind_glass(json!({})), ball)).linear("");
    assert!(image.at(27, 32)[0] > 0.85 && image.at(37, 32)[0] < 0.1);
}

#[test]
fn what_stands_before_glass_does_not_show_in_it() {
    let post = json!({ "objects": { "post": { "shape": "box", "size": [0.3, 2, 0.1], "position": [-0.6, 0, 1], "material": { "color": [9, 0, 0], "unlit": true } } } });
    let frosted = behind_glass(json!({ "roughness": 0.2 }));
    let [with, without] = [merged(&frosted, post), frosted].map(|scene| Folder::with(&scene).linear("").at(19, 32)[0]);
    assert_near(with, without.into(), 0.02);
}

#[test]
fn gltf_extensions_are_the_same_layers_as_the_scenes() {
    let extensions = json!({
        "KHR_materials_clearcoat": { "clearcoatFactor": 0.7, "clearcoatRoughnessFactor": 0.3 },
        "KHR_materials_sheen": { "sheenColorFactor": [0.2, 0.5, 0.1], "sheenRoughnessFactor": 0.6 },
        "KHR_materials_ior": { "ior": 1.8 }, "KHR_materials_specular": { "specularColorFactor": [1, 2, 3] },
        "KHR_materials_iridescence": { "iridescenceFactor": 0.5, "iridescenceThicknessMaximum": 300 },
        "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": 0.3 },
    });
    let same = json!({
        "clearcoat": 0.7, "clearcoat_roughness": 0.3, "sheen_color": [0.2, 0.5, 0.1], "sheen_roughness": 0.6, "ior": 1.8,
        "specular_color": [1, 2, 3], "iridescence": 0.5, "iridescence_thickness": 300, "diffuse_transmission": 0.3,
    });
    let pbr = json!({ "baseColorFactor": [0.3, 0.1, 0.1, 1], "metallicFactor": 0, "roughnessFactor": 0.4 });
    let sun = r#"--set lights.sun={"type":"directional","direction":[0.3,0,-1]}"#;
    let of_file =
        crate::models::quad(json!({ "materials": [{ "pbrMetallicRoughness": pbr, "extensions": extensions }] }))
            .linear(sun);
    let plain = crate::models::quad(json!({ "materials": [{ "pbrMetallicRoughness": pbr }] }));
    assert!(of_file.distance(&plain.linear(&format!("{sun} --set objects.quad.material={same}"))) < 1e-4);
    assert!(of_file.distance(&plain.linear(sun)) > 0.02);

    let glossy = json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.9, 0.5, 0.1], "glossinessFactor": 1 });
    let gold = crate::models::quad(
        json!({ "materials": [{ "extensions": { "KHR_materials_pbrSpecularGlossiness": glossy } }] }),
    );
    assert_numbers(&json!(gold.linear("").middle()), &[0.9, 0.5, 0.1, 1.0], 0.002);
}

#[test]
fn a_users_shader_paints_and_its_faults_name_their_line() {
    let folder = Folder::with(&sample(
        "plane",
        json!({ "unlit": true, "alpha": "blend", "shader": "own.wgsl", "parameters": [0.5], "textures": { "custom": "map.png" } }),
    ));
    folder.write("map.png", png(1, &[[0, 0, 51, 255]]));
    let own = "fn square(x: f32) -> f32 { return x * x; }
        fn surface(point: Point, paint: Paint) -> Paint {
            var out = paint;
            out.color = vec3(square(point.position.x), point.uv.y, custom_texture(point.uv).b);
            out.opacity = point.parameters[0].x;
            return out;
        }";
    folder.write("own.wgsl", own);
    assert_numbers(&json!(folder.linear("").at(12, 3)), &[0.5625 * 0.5625 / 2.0, 3.5 / 32.0, 0.1, 0.5], 0.002);
    let faults = [
        (own.replace("point.uv.y", "point.vu.y"), "own.wgsl:4"),
        (own.replace("fn surface", "fn other"), "must define"),
        (own.replace("point.uv.y", "dpdx(point.uv.y)"), "not available"),
        (format!("@group(0) @binding(0) var<uniform> x: f32;{own}"), "no bindings"),
    ];
    for (text, mention) in faults {
        folder.write("own.wgsl", text);
        folder.run("render scene.json").expect(2, &[mention]);
        assert!(folder.list("out").is_empty());
    }
}

#[test]
fn glass_that_fades_still_bends_and_tinted_glass_stays_pale_over_nothing() {
    let frosted = |opacity: f64| {
        Folder::with(&behind_glass(json!({ "roughness": 0.35, "opacity": opacity }))).linear("").at(28, 32)[0]
    };
    assert_near(frosted(0.5), f64::from(frosted(1.0)) / 2.0, 0.01);
    let green = json!({ "color": [0.4, 1, 0.4], "transmission": 1, "roughness": 0, "specular": 0 });
    assert_numbers(&json!(middle(&sample("plane", green))), &[0.0, 0.6, 0.0, 0.6], 0.002);
}
