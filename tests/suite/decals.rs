//! Decals.

use crate::harness::*;
use serde_json::{Value, json};

fn with(decal: Value) -> Folder {
    let decal = merged(&json!({ "size": [2, 2] }), decal);
    Folder::with(&floor(
        json!({ "lights": { "sun": { "type": "directional", "intensity": 3 } }, "decals": { "mark": decal } }),
    ))
}

#[test]
fn a_decal_is_lit_as_the_surface_would_be_with_its_material() {
    let look = json!({ "color": [0.8, 0.2, 0.1], "roughness": 0.4, "metallic": 0.5, "emissive": [0, 0.3, 0] });
    let folder = with(look.clone());
    let (marked, bare) = (folder.linear(""), folder.linear("--set decals.mark=null"));
    let painted = folder.linear(&format!("--set decals.mark=null --set objects.floor.material={look}"));
    (0..3).for_each(|channel| assert_near(marked.middle()[channel], painted.middle()[channel].into(), 2e-3));
    assert_eq!(marked.at(50, 32), bare.at(50, 32));
    for flags in
        ["objects.floor.material.decals=false", "decals.mark.position=[0,0.3,0]", "decals.mark.visible_range.far=5"]
    {
        assert_eq!(folder.linear(&format!("--set {flags}")).pixels, bare.pixels, "{flags}");
    }
}

#[test]
fn its_picture_lies_upright_and_alpha_cuts_it() {
    let folder = with(json!({ "textures": { "color": "mark.png" } }));
    let quarters = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0; 4]];
    folder.write("mark.png", png(16, &(0..256).map(|at| quarters[at / 128 * 2 + at % 16 / 8]).collect::<Vec<_>>()));
    folder.render("--aov albedo");
    let albedo = folder.image("out/main.albedo.png");
    let found = [(24, 24), (40, 24), (24, 40), (40, 40)].map(|(x, y)| albedo.rgb(x, y));
    assert_eq!(found, [[255.0, 0.0, 0.0], [0.0, 255.0, 0.0], [0.0, 0.0, 255.0], [255.0; 3]]);
}

#[test]
fn its_normal_map_leans_the_surface() {
    let folder = with(json!({ "textures": { "normal": "lean.png" } }));
    folder.write("lean.png", png(1, &[[204, 128, 230, 255]]));
    let side = |x: f64| {
        let image = folder
            .linear(&format!("--set objects.floor.material.shading=lambert --set lights.sun.direction=[{x},-0.8,0]"));
        image.middle()[0] / image.at(2, 2)[0] * 0.8
    };
    assert_near(side(-0.6), 1.0, 0.01);
    assert_near(side(0.6), 0.28, 0.015);
}

#[test]
fn it_fades_by_edge_angle_and_distance_and_later_ones_lie_on_top() {
    let folder = with(json!({ "color": [0, 0, 0] }));
    let cover = |flags: &str, x: usize| {
        let image = folder.linear(&format!("--set objects.floor.material.shading=lambert {flags}"));
        1.0 - image.at(x, 32)[0] / image.at(1, 1)[0]
    };
    assert_near(cover("--set decals.mark.edge_fade=1", 40), 0.47, 0.04);
    assert_near(cover("--set decals.mark.rotation=[70,0,0]", 32), 0.51, 0.03);
    assert_near(cover(r#"--set decals.mark.visible_range={"far":9,"fade":1}"#, 32), 0.5, 0.01);
    assert_near(cover(r#"--set decals.over={"color":[1,1,1],"opacity":0.25}"#, 32), 0.75, 0.01);
}
