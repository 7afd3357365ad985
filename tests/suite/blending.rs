//! Surfaces that let others show: their order, their modes, their shadows and their masks.

use crate::harness::*;
use crate::materials::sunlit;
use serde_json::{Value, json};

/// An unlit square that fills the picture, at a depth.
fn sheet(z: f64, material: Value) -> Value {
    let material = merged(&json!({ "unlit": true }), material);
    json!({ "shape": "plane", "size": [4, 4], "rotation": [90, 0, 0], "position": [0, 0, z], "material": material })
}

fn scene(objects: Value) -> Value {
    merged(&front_view(16), json!({ "environment": { "color": [1, 1, 1] }, "objects": objects }))
}

fn shown(objects: Value) -> Image {
    Folder::with(&scene(objects)).linear("")
}

#[test]
fn crossing_surfaces_are_in_order_on_both_sides_and_their_seam_is_smooth() {
    let turned = |degrees: f64, color: [u8; 3]| {
        merged(
            &sheet(0.0, json!({ "color": color, "opacity": 0.5 })),
            json!({ "rotation": [90, degrees, 0], "position": [1.0 / 16.0, 0, 0] }),
        )
    };
    let folder = Folder::with(&scene(json!({ "red": turned(30.0, [1, 0, 0]), "blue": turned(-30.0, [0, 0, 1]) })));
    let image = folder.linear("");
    assert_eq!(
        [3, 8, 12].map(|x| image.at(x, 5)),
        [[0.5, 0.0, 0.25, 0.75], [0.375, 0.0, 0.375, 0.75], [0.25, 0.0, 0.5, 0.75]]
    );
    assert_eq!(folder.linear("--set objects.blue.material.priority=1").at(3, 5), [0.25, 0.0, 0.5, 0.75]);
}

#[test]
fn a_deep_stack_keeps_its_colour_and_needs_no_more_memory_than_a_band() {
    let layers = (0..100).map(|layer| {
        (format!("layer{layer}"), sheet(f64::from(layer) * -0.01, json!({ "color": [1, 0.5, 0], "opacity": 0.02 })))
    });
    // Eight million fragments.
    let image = Folder::with(&scene(layers.collect())).linear("--size 280x280");
    let cover = 1.0 - 0.98_f64.powi(100);
    for pixel in [image.at(9, 0), image.at(200, 140), image.at(100, 279)] {
        assert_numbers(&json!(pixel), &[cover, cover / 2.0, 0.0, cover], 0.01);
    }
}

#[test]
fn each_mode_follows_its_formula_over_a_surface_and_over_a_colour() {
    let modes = [
        ("mix", [0.45, 0.35, 0.25]),
        ("add", [0.7, 0.6, 0.5]),
        ("subtract", [0.3, 0.4, 0.5]),
        ("multiply", [0.35, 0.3, 0.25]),
        ("premultiplied", [0.45, 0.35, 0.25]),
    ];
    for (mode, expected) in modes {
        let over = sheet(0.0, json!({ "color": [0.4, 0.2, 0], "opacity": 0.5, "blend": mode }));
        let on_wall = shown(json!({ "over": over, "wall": sheet(-1.0, json!({ "color": [0.5, 0.5, 0.5] })) }));
        let on_paper =
            Folder::with(&merged(&scene(json!({ "over": over })), json!({ "background": [0.5, 0.5, 0.5] }))).linear("");
        assert_numbers(&json!(on_wall.rgb(8, 8)), &expected, 0.002);
        assert_numbers(&json!(on_paper.rgb(8, 8)), &expected, 0.002);
    }
}

#[test]
fn hashed_alpha_keeps_its_share_and_fades_follow_distance() {
    let white = |more: Value| sheet(0.0, merged(&json!({ "color": [1, 1, 1] }), more));
    assert_near(shown(json!({ "it": white(json!({ "alpha": "hashed", "opacity": 0.3 })) })).sum(3) / 256.0, 0.3, 0.01);
    assert_near(shown(json!({ "it": white(json!({ "distance_fade": [6, 2] })) })).middle()[3], 0.25, 0.002);
    let wall = sheet(-0.5, json!({ "color": [0, 0, 0] }));
    assert_near(shown(json!({ "it": white(json!({ "proximity_fade": 1 })), "wall": wall })).middle()[0], 0.5, 0.002);
    let ranged =
        |range: Value| shown(json!({ "it": merged(&white(json!({})), json!({ "visible_range": range })) })).middle()[3];
    assert_eq!(
        [json!({ "far": 4 }), json!({ "near": 4 }), json!({ "far": 4.5, "fade": 2 })].map(ranged),
        [0.0, 1.0, 0.25]
    );
}

#[test]
fn depth_can_be_ignored_or_offset_and_priority_settles_a_tie() {
    let red_shows = |z: f64, more: Value| {
        let red = sheet(z, merged(&json!({ "color": [1, 0, 0] }), more));
        shown(json!({ "wall": sheet(0.0, json!({ "color": [0, 0, 1] })), "red": red })).sum(0) / 256.0
    };
    assert_eq!(red_shows(-1.0, json!({ "depth_test": false })), 1.0);
    assert_eq!([0.9, 1.1].map(|offset| red_shows(-1.0, json!({ "depth_offset": offset }))), [0.0, 1.0]);
    assert_eq!([-1, 1].map(|priority| red_shows(0.0, json!({ "priority": priority }))), [0.0, 1.0]);
}

#[test]
fn a_stencil_splits_the_picture_and_the_ids() {
    let window = merged(&sheet(1.0, json!({ "stencil": { "write": 7, "hidden": true } })), json!({ "size": [1, 1] }));
    let inside = sheet(0.0, json!({ "color": [1, 0, 0], "stencil": { "inside": 7 } }));
    let outside = sheet(0.5, json!({ "color": [0, 1, 0], "opacity": 0.5, "stencil": { "outside": 7 } }));
    let folder = Folder::with(&scene(json!({ "window": window, "inside": inside, "outside": outside })));
    let (image, ids) = (folder.linear("--aov id"), folder.image("linear.id.png"));
    assert_eq!([image.sum(0), image.sum(1), ids.at(8, 8)[0], ids.at(1, 1)[0]], [64.0, 96.0, 2.0, 3.0]);
}

/// The least and the most light along a white wall, in the shadow of a card; and how much of the picture the card covers.
fn shade_of(card: Value, wall: Value, flags: &str) -> [f32; 3] {
    let card = merged(
        &sheet(0.5, merged(&json!({ "color": [0, 0, 0] }), card)),
        json!({ "size": [1, 4], "position": [-0.5, 0, 0.5] }),
    );
    let wall = sheet(-0.5, merged(&json!({ "unlit": false, "shading": "lambert", "color": [1, 1, 1] }), wall));
    let lit = sunlit(&scene(json!({ "card": card, "wall": wall })), [1.0, 0.0, -1.0]);
    let folder = Folder::with(&merged(&lit, json!({ "lights": { "sun": { "shadows": true } } })));
    let direct = "--set render.shadows.resolution=256 --set render.ao.bounce=false";
    let image = folder.linear(&format!("--size 64x64 --aov id {direct} {flags}"));
    let row = || (40..56).map(|x| image.at(x, 20)[0] * 2_f32.sqrt());
    [
        row().fold(9.0, f32::min),
        row().fold(0.0, f32::max),
        f32::from(folder.image("linear.id.png").at(16, 32)[0] == 1.0),
    ]
}

#[test]
fn a_veil_casts_an_even_shadow_of_its_own_depth() {
    for filter in [3, 5, 7] {
        let [least, most, _] =
            shade_of(json!({ "opacity": 0.75 }), json!({}), &format!("--set render.shadows.filter={filter}"));
        assert!((least - 0.25).abs() < 0.04 && most - least < 0.01, "{filter}: {least} {most}");
    }
}

#[test]
fn shadow_modes() {
    let shade = |card: Value, wall: Value| json!(shade_of(card, wall, ""));
    assert_numbers(&shade(json!({}), json!({})), &[0.0, 0.0, 1.0], 0.01);
    assert_numbers(&shade(json!({ "shadow": "off" }), json!({})), &[1.0, 1.0, 1.0], 0.01);
    assert_numbers(&shade(json!({ "shadow": "only" }), json!({})), &[0.0, 0.0, 0.0], 0.01);
    assert_numbers(&shade(json!({}), json!({ "receive_shadows": false })), &[1.0, 1.0, 1.0], 0.01);
    let from_behind =
        |mode: &str| shade_of(json!({ "shadow": mode }), json!({}), "--set objects.card.rotation=[-90,0,0]")[0].round();
    assert_eq!(
        [from_behind("both-sides"), from_behind("front"), shade_of(json!({ "shadow": "front" }), json!({}), "")[1]],
        [0.0, 1.0, 0.0]
    );
}

#[test]
fn fog_dims_blended_surfaces_and_glass_as_it_does_solid_ones() {
    let wall =
        |more: Value| merged(&sheet(-60.0, merged(&json!({ "color": [0, 0, 0] }), more)), json!({ "size": [40, 40] }));
    let fogged = |objects: Value| {
        let weather = json!({ "preset": "fog", "visibility": 150 });
        Folder::with(&merged(&outdoors(weather), json!({ "objects": objects }))).linear("").middle()[1]
    };
    let solid = f64::from(fogged(json!({ "wall": wall(json!({})) })));
    assert_near(fogged(json!({ "wall": wall(json!({ "opacity": 0.999 })) })), solid, 0.01 * solid);
    let air = json!({ "unlit": false, "color": [1, 1, 1], "transmission": 1, "thickness": 0.1, "ior": 1 });
    let pane = merged(&sheet(-30.0, air), json!({ "size": [20, 20] }));
    assert_near(fogged(json!({ "wall": wall(json!({})), "pane": pane })), solid, 0.02 * solid);
}
