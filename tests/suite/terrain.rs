//! Terrain: its sources, its shaping, its layers, and what stands on it.

use crate::harness::*;
use serde_json::{Value, json};

fn rolling() -> Value {
    json!({ "node": "multiply", "a": 9, "b": { "node": "fbm", "size": 30, "octaves": 4 } })
}

#[test]
fn a_height_image_has_its_first_row_to_the_north_in_either_up_axis() {
    let folder = Folder::with(&map_view(json!({ "heightmap": "ramp.png", "height": [10, 74] })));
    let corners = image::ImageBuffer::<image::Luma<u16>, _>::from_raw(2, 2, vec![0, 16384, 49151, 65535]).unwrap();
    corners.save(folder.path("ramp.png")).unwrap();
    for flags in ["", "--set up=z --set camera.position=[0,0,1000] --set camera.up=[0,1,0]"] {
        for (index, pixel) in folder.aov("depth", flags).pixels.iter().enumerate() {
            let [east, south] = on_map(index);
            assert_near(1000.0 - pixel[0], 42.0 + 0.25 * east + 0.75 * south, 0.01);
        }
    }
    folder.run("render scene.json --set terrain.size=null").expect(2, &["give `terrain.size`"]);
    folder.run("render scene.json --set terrain.height=null").expect(2, &["give `terrain.height`"]);
}

#[test]
fn queries_agree_with_the_drawn_surface_and_objects_stand_on_it() {
    let script = r#"
        set("objects.ball", { shape = "sphere", radius = 2, position = { 10.5, 3, -7.5 }, on_terrain = true })
        capture { name = "map", aovs = { "depth", "normal" }, check = function(frame)
          for x = 3, 60, 7 do
            local pixel, normal = frame.pixel(x, 50), terrain.normal(x - 31.5, 18.5)
            assert(math.abs(1000 - pixel.depth - terrain.height(x - 31.5, 18.5)) < 0.01)
            assert(normal:dot(pixel.normal) > 0.85)
          end
          assert(math.abs(1000 - frame.pixel(42, 24).depth - terrain.height { 10.5, 0, -7.5 } - 5) < 0.05)
        end }
        local function eye(name, camera, height)
          capture { name = name, set = { camera = camera }, check = function(frame)
            local at = frame.camera.position
            assert(math.abs(at[2] - terrain.height(at) - height) < 1e-6, name)
          end }
        end
        eye("walking", { position = { 5, 1.7, 5 }, on_terrain = true }, 1.7)
        eye("buried", { position = { 5, -40, 5 }, target = { 0, -90, 0 }, clearance = 2 }, 2)
        eye("orbiting", { target = { 0, -30, 0 }, distance = 20, elevation = 5, clearance = 3 }, 3)"#;
    Folder::scripted(&map_view(json!({ "shape": rolling() })), script).render("");
}

#[test]
fn an_exported_height_field_reads_back_the_same() {
    let folder = Folder::with(&map_view(json!({ "shape": rolling() })));
    let own = folder.aov("depth", "");
    for name in ["land.tif", "land.png", "land.exr"] {
        let settings = folder.run(&format!("heights scene.json -o {name} --samples 257")).expect(0, &[]).json();
        let size = if name.ends_with("tif") { Value::Null } else { settings["size"].clone() };
        let flags = format!("--set terrain={}", merged(&settings, json!({ "shape": null, "size": size })));
        assert!(folder.aov("depth", &flags).distance(&own) < 0.02, "{name}");
    }
    folder
        .run("heights scene.json -o land.png --set terrain.heightmap=land.png")
        .expect(2, &["would overwrite an input"]);
}

#[test]
fn detail_roughens_slopes_more_than_flats() {
    let folder = Folder::with(&map_view(json!({ "heightmap": "step.png", "height": [0, 24] })));
    folder.write(
        "step.png",
        png(
            9,
            &Vec::from_iter(
                (0..81).map(|index: u8| (index % 9).saturating_sub(4) * 63).map(|grey| [grey, grey, grey, 255]),
            ),
        ),
    );
    let [plain, rough] = ["", "--set terrain.detail=true"].map(|flags| folder.aov("depth", flags));
    let change = |columns: std::ops::Range<usize>| {
        (0..64)
            .flat_map(|y| columns.clone().map(move |x| (x, y)))
            .map(|(x, y)| (plain.at(x, y)[0] - rough.at(x, y)[0]).abs())
            .sum::<f32>()
    };
    assert!(change(0..16) > 0.0 && change(40..56) > 4.0 * change(0..16));
}

#[test]
fn lakes_islands_and_tracks_reshape_the_land() {
    let slope = json!({ "node": "add", "a": 20, "b": { "node": "multiply", "a": 0.2, "b": "x" } });
    let ground = |terrain: Value, water: Value, places: &[[f64; 2]]| -> Vec<f64> {
        let scene = merged(&map_view(merged(&json!({ "shape": slope }), terrain)), json!({ "water": water }));
        let script = places.iter().map(|[x, z]| format!("print(terrain.height({x}, {z}))\n")).collect::<String>();
        let printed = Folder::scripted(&scene, &script).render("--dry-run").stderr;
        printed.lines().filter_map(|line| line.split_whitespace().last()?.parse().ok()).collect()
    };
    let rim: Vec<_> = (0..24).map(|step| [f64::from(step).cos() * 15.0, f64::from(step).sin() * 15.0]).collect();
    let lake = json!({ "lake": { "radius": 9, "depth": 3 } });
    assert_near(ground(json!({}), lake.clone(), &[[0.0; 2]])[0], 17.0, 0.01);
    assert!(ground(json!({}), lake, &rim).iter().all(|height| *height > 20.0), "the water would spill");

    for sunk in [json!({ "island": 18 }), json!({ "coast": 6 })] {
        let found = ground(sunk, json!({ "sea": 5 }), &[[0.0; 2], [31.0, 0.0], [0.0, -31.0]]);
        assert!(found[0] > 19.0 && found[1] < 5.0 && found[2] < 5.0, "{found:?}");
    }
    let track = json!({ "paths": { "road": { "points": [[0, -30], [0, 30]], "width": 6, "bank": 4 } } });
    assert_numbers(
        &json!(ground(track, json!({}), &[[-2.9, 3.0], [2.9, 3.0], [10.0, 0.0]])),
        &[20.0, 20.0, 22.0],
        1e-6,
    );
    let raised = json!({ "paths": { "road": [[0, 30, -30], [0, 36, 30]] } });
    assert_near(ground(raised, json!({}), &[[0.0; 2]])[0], 33.0, 0.01);
}

#[test]
fn layers_follow_their_rules() {
    // A cone, 45 degrees steep, on a plain.
    let cone = json!({ "node": "max", "a": 0, "b": { "node": "subtract", "a": 24, "b": { "node": "distance" } } });
    let off = json!({ "forest": false, "scree": false, "rock": false, "snow": false, "grass": { "like": "snow", "color": [0, 1, 0] } });
    let rules = [
        (json!({ "slope": [30, 90] }), [[32, 20], [5, 5]]),
        (json!({ "altitude": [15, 99] }), [[34, 32], [32, 14]]),
        (json!({ "aspect": [315, 45], "slope": [10, 90] }), [[32, 20], [32, 44]]),
        (json!({ "aspect": [45, 135], "slope": [10, 90] }), [[44, 32], [20, 32]]),
        (json!({ "mask": "x" }), [[60, 5], [5, 5]]),
    ];
    for (rules, [inside, outside]) in rules {
        let marked = merged(&json!({ "like": "snow", "color": [1, 0, 0] }), rules.clone());
        let terrain = json!({ "shape": cone, "layers": merged(&off, json!({ "mark": marked })) });
        let color = Folder::with(&map_view(terrain)).aov("albedo", "");
        assert!(color.at(inside[0], inside[1])[0] > 0.85 && color.at(outside[0], outside[1])[1] > 0.85, "{rules}");
    }
}

#[test]
fn an_aerial_picture_colours_the_ground_and_its_classes_place_layers() {
    let folder = Folder::with(&map_view(
        json!({ "shape": 0, "aerial": "photo.png", "layers": { "grass": { "like": "snow" }, "forest": { "like": "snow" } } }),
    ));
    let quarters = [[20, 60, 20, 255], [250, 250, 250, 255], [128, 0, 0, 255], [0, 0, 128, 255]];
    folder.write("photo.png", png(8, &Vec::from_iter((0..64).map(|index| quarters[index / 32 * 2 + index % 8 / 4]))));
    let draped = folder.aov("albedo", "");
    assert_near(draped.at(8, 56)[0], 0.216, 0.02);
    assert_near(draped.at(56, 56)[2], 0.216, 0.02);
    let layers = folder.aov("albedo", "--set terrain.aerial.strength=0 --set terrain.layers.forest.color=[1,0,1]");
    assert!(layers.at(8, 8)[1] < 0.05 && layers.at(56, 8)[1] > 0.7);
}

#[test]
fn a_ridge_out_of_view_shades_a_valley_kilometres_away() {
    // 1 km high and 3 km to the east: the sun clears it at 18.4 degrees.
    let ridge = json!({ "node": "curve", "input": "x", "points": [[2500, 0], [3000, 1000], [3500, 0]] });
    let scene = json!({
        "size": [32, 32], "terrain": { "shape": ridge }, "environment": { "color": [0, 0, 0] }, "render": { "ao": false },
        "camera": { "position": [0, 2, 0], "target": [-5, 0, 0] },
    });
    let lit = |degrees: f64| {
        let light =
            json!({ "type": "directional", "direction": [-1.0, -degrees.to_radians().tan(), 0], "intensity": 10 });
        Folder::with(&merged(&scene, json!({ "lights": { "sun": light } }))).linear("").mean_luminance()
    };
    assert!(lit(17.0) < 1e-4 && lit(20.0) > 0.03);
}

#[test]
fn no_crack_opens_and_nothing_pops_as_detail_changes() {
    let scene = json!({
        "size": [128, 96], "fps": 24, "background": "transparent", "environment": { "color": [1, 1, 1] },
        "render": { "ao": false }, "terrain": { "shape": "mountains", "size": [3000, 3000] },
        "camera": { "target": [0, 0, 0], "up": [0, 0, -1], "fov": 60 },
    });
    // It sinks through three levels of detail. Zooming out by as much would change them too, so steps are compared.
    let script = r#"
        local ground = terrain.height(0, 0)
        animate("camera.position", function(time) return { 0, ground + 700 * 0.125 ^ (time / 2), 0 } end)
        set("duration", 2)"#;
    let folder = Folder::scripted(&scene, script);
    folder.render("");
    let frames: Vec<_> = (0..48).map(|frame| folder.image(&format!("out/main_{frame:04}.png"))).collect();
    assert!(frames.iter().flat_map(|frame| &frame.pixels).all(|pixel| pixel[3] == 255.0));
    let steps: Vec<_> = frames.windows(2).map(|pair| pair[0].distance(&pair[1])).collect();
    assert!(steps.windows(3).all(|three| three[1] < 1.15 * three[0].max(three[2])), "{steps:?}");
}

#[test]
fn the_weather_counts_heights_from_the_lowest_ground() {
    let picture = |altitude: f64| {
        let camera = json!({ "position": [0, 2, 0], "target": [0, 2, -10], "on_terrain": true });
        let land = json!({ "terrain": { "shape": altitude, "size": [900, 900] }, "camera": camera });
        Folder::with(&merged(&outdoors("fog".into()), land)).linear("")
    };
    assert!(picture(0.0).distance(&picture(2500.0)) < 0.002);
}

#[test]
fn bad_land_is_refused_by_name() {
    let cases = [
        (json!({ "terrain": { "heightmap": "none.tif" } }), "none.tif"),
        (json!({ "terrain": { "layers": { "rock": { "slope": [50, 10] } } } }), "the lesser first"),
        (json!({ "terrain": { "layers": { "rock": { "texture": "none.png" } } } }), "none.png"),
        (json!({ "terrain": { "layers": { "rock": { "slop": [1, 2] } } } }), "did you mean `slope`"),
        (json!({ "terrain": { "detail": true } }), "needs a `heightmap`"),
        (
            json!({ "terrain": { "paths": { "a": { "points": [[0, 0], [1, 1]], "layer": "rok" } } } }),
            "did you mean `rock`",
        ),
        (json!({ "water": { "lake": { "center": [1, 2] } } }), "needs a `radius`"),
        (json!({ "scatter": { "a": { "density": 1 } } }), "needs a `plant` or a `model`"),
        (json!({ "scatter": { "a": { "plant": "bush", "path": "road" } } }), "no path `road`"),
        (json!({ "scatter": { "a": { "model": "none.glb" } } }), "none.glb"),
        (json!({ "objects": { "box": { "on_terrain": true } } }), "needs a `terrain`"),
    ];
    for (layer, message) in cases {
        let folder = Folder::with(&merged(&tiny_scene(), layer));
        folder.run("render scene.json").expect(2, &[message]);
        assert!(folder.list("out").is_empty());
    }
}
