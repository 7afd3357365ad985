//! Function graphs, on the host and in shaders.

use crate::harness::*;
use serde_json::json;

/// The terrain's height at each pixel, for a Lua expression.
fn as_height(graph: &str) -> Vec<f64> {
    let depth = Folder::scripted(&map_view(json!({})), &format!("local g = graph\nset('terrain.shape', {graph})"))
        .aov("depth", "");
    depth.pixels.iter().map(|pixel| 1000.0 - f64::from(pixel[0])).collect()
}

fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    (values.clone().map(|value| value * value).sum::<f64>() / count - (values.sum::<f64>() / count).powi(2))
        .max(0.0)
        .sqrt()
}

#[test]
fn arithmetic_curves_and_regions_have_their_closed_forms() {
    type Expected = fn(f64, f64) -> f64;
    let cases: [(&str, Expected); 6] = [
        ("(g.x / 8) ^ 2 - g.abs(g.z) * 0.5 + 2 ^ (g.z / 16)", |x, z| {
            (x / 8.0).powi(2) - z.abs() * 0.5 + (z / 16.0).exp2()
        }),
        ("3 * g.sin(g.x * 9) + g.cos(g.z * 5) + g.sqrt(g.z + 40)", |x, z| {
            3.0 * (x * 9.0).to_radians().sin() + (z * 5.0).to_radians().cos() + (z + 40.0).sqrt()
        }),
        ("g.curve(g.x, { { -10, 4 }, { 0, 0 }, { 20, 10 } })", |x, _| {
            if x < 0.0 { (-0.4 * x).min(4.0) } else { (0.5 * x).min(10.0) }
        }),
        ("g.mix(1, 5, g.clamp(g.x / 9)) + g.max(g.min(g.z, 3), -2)", |x, z| {
            1.0 + 4.0 * (x / 9.0).clamp(0.0, 1.0) + z.clamp(-2.0, 3.0)
        }),
        ("g.shift { input = g.distance { center = { 3, 4 } }, by = { 5, 0, -9 } }", |x, z| (x - 8.0).hypot(z + 5.0)),
        (
            "(set('graphs.lift', 2) or g.region { input = g.use 'lift' * 3, radius = 10, edge = 8, set = { lift = 4 } })",
            |x, z| {
                let share = ((18.0 - x.hypot(z)) / 8.0).clamp(0.0, 1.0);
                6.0 + 6.0 * share * share * (3.0 - 2.0 * share)
            },
        ),
    ];
    for (graph, expected) in cases {
        for (index, height) in as_height(graph).into_iter().enumerate() {
            assert!(
                (height - expected(on_map(index)[0], on_map(index)[1])).abs() < 0.02,
                "{graph} at {:?}",
                on_map(index)
            );
        }
    }
}

#[test]
fn shaders_and_the_host_agree_on_every_kind_of_noise() {
    let graphs = [
        "g.fbm { size = 40, octaves = 3 } + g.noise { size = 12, type = 'value', seed = 3 }",
        "g.ridged { size = 50, octaves = 3 } + g.multifractal { size = 40, octaves = 2 }",
        "g.warp { input = g.noise { size = 20, type = 'cellular' }, size = 30, amount = 5, octaves = 1 }",
        "g.erode { input = g.x * 0.02, size = 25, octaves = 1, depth = 3 } + g.noise { size = 20, type = 'cracks' }",
    ];
    for graph in graphs {
        let script = format!("local g = graph\nset('terrain.graphs.color', 0.5 + 0.15 * ({graph}))");
        let (color, heights) =
            (Folder::scripted(&map_view(json!({ "shape": 0 })), &script).aov("albedo", ""), as_height(graph));
        assert!(spread(heights.iter().copied()) > 0.12, "{graph} is flat");
        color.pixels.iter().zip(heights).for_each(|(pixel, height)| assert_near(pixel[0], 0.5 + 0.15 * height, 0.005));
    }
}

#[test]
fn noise_finer_than_a_pixel_fades_and_does_not_alias() {
    let contrast = |size: f64| {
        let material = json!({ "graphs": { "color": { "node": "mix", "from": 0.5, "to": 0.9, "input": { "node": "fbm", "size": size } } } });
        let color = Folder::with(&floor(json!({ "objects": { "floor": { "material": material } } }))).aov("albedo", "");
        spread(color.pixels.iter().map(|pixel| pixel[0].into()))
    };
    assert!(contrast(0.6) > 0.08 && contrast(0.06) < 1e-3);
}

#[test]
fn materials_read_images_slope_time_and_named_numbers_that_animate() {
    let script = r#"
        local g = graph
        function g.stripe(options) return g.smoothstep(g.x, options.at - 0.1, options.at + 0.1) end
        animate("graphs.edge", { { 0, -1 }, { 1, 1 } })
        set("objects.floor.material.graphs", {
          color = { g.stripe { at = g.use "edge" }, g.image { file = "map.png", size = { 4, 4 }, channel = "green" }, g.time / 2 },
          roughness = g.roughness * 0.5 + g.slope,
        })
        capture { name = "main", time = 0.75 }"#;
    let folder = Folder::scripted(&floor(json!({})), script);
    folder.write("map.png", png(2, &[[0, 255, 0, 255], [0, 255, 0, 255], [0, 51, 0, 255], [0, 51, 0, 255]]));
    let color = folder.aov("albedo", "");
    assert_numbers(&json!([color.rgb(36, 4), color.rgb(44, 60)].concat()), &[0.0, 1.0, 0.375, 1.0, 0.2, 0.375], 0.005);
    assert_near(folder.aov("roughness", "").middle()[0], 0.5, 0.01);
}

#[test]
fn faults_name_the_node_and_the_cause() {
    let shape = |graph| json!({ "terrain": { "shape": graph } });
    let doubling = (0..15).map(|level| {
        (format!("g{level}"), json!({ "node": "add", "a": format!("g{}", level + 1), "b": format!("g{}", level + 1) }))
    });
    let cases = [
        (json!({ "graphs": { "a": { "node": "abs", "input": "b" }, "b": "a" } }), "cycle: b -> a -> b"),
        (shape(json!({ "node": "fbm", "size": "#ff0000" })), "`size` of `fbm`: expected a number"),
        (shape(json!({ "node": "gradient", "input": "x", "points": [[0, "#fff"]] })), "`gradient` is a colour"),
        (shape(json!({ "node": "fmb" })), "did you mean `fbm`"),
        (shape(json!({ "node": "fbm", "size": 1, "octave": 2 })), "did you mean `octaves`"),
        (shape(json!({ "node": "fbm" })), "needs `size`"),
        (shape(json!({ "node": "fbm", "size": 0 })), "must be above 0"),
        (shape(json!({ "node": "fbm", "size": 1, "octaves": "x" })), "one number for all places"),
        (shape(json!({ "node": "curve", "input": "x", "points": [[1, 0], [0, 1]] })), "must rise"),
        (shape(json!("vally")), "did you mean `valley`"),
        (shape(json!("slope")), "`slope` is not known here"),
        (
            merged(
                &shape(json!("g0")),
                json!({ "graphs": doubling.chain([("g15".into(), json!("x"))]).collect::<serde_json::Value>() }),
            ),
            "past the limit",
        ),
    ];
    for (scene, message) in cases {
        Folder::with(&merged(&tiny_scene(), scene)).run("render scene.json").expect(2, &[message]);
    }
}
