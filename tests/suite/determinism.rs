//! A frame is a pure function of the inputs and its time.

use crate::harness::*;
use serde_json::json;

const SCRIPT: &str = r#"
camera.orbit { target = {0, 0.5, 0}, radius = {6, 2.5}, elevation = 20, duration = 2 }
animate("objects.glass.position", { {0, {1, 0.5, 0}}, {0.5, {1, 0.5, 1}} })
local drift = vec(0, 0.5, 0)
on_frame(function(frame)
  if frame < 4 then drift = drift + vec(math.random() - 0.5, 0, math.random() - 0.5) * 0.3 end
  set("objects.ball.position", drift)
end)
local calls = 0
animate("lights.lamp.intensity", function() calls = calls + 1 return calls + math.random() end)
for name in pairs { a = 1, b = 1, c = 1, d = 1 } do
  set("objects." .. name, { shape = "cone", scale = 0.4, position = {math.random() * 4 - 2, 0.2, -1} })
end
"#;

fn busy_scene() -> Folder {
    let scene = json!({
        "size": [96, 54], "fps": 4, "ground": true, "environment": {}, "render": { "shadows": { "resolution": 256 } },
        "output": { "aovs": ["depth", "id"] },
        "objects": {
            "ball": { "shape": "sphere", "material": { "metallic": 1, "roughness": 0.3 } },
            "glass": { "shape": "cylinder", "material": { "color": "#40c0ff", "opacity": 0.5 } },
            "tower": { "shape": "box", "size": [2, 20, 2], "position": [-40, 10, -40] },
        },
        "lights": {
            "sun": { "type": "directional", "direction": [-0.4, -0.8, -0.45], "intensity": 2 },
            "lamp": { "type": "point", "position": [0, 2, 1], "shadows": true },
        },
    });
    Folder::scripted(&scene, SCRIPT)
}

#[test]
fn a_frame_has_the_same_bytes_however_it_is_rendered() {
    let folder = busy_scene();
    folder.render("-o full");
    assert_ne!(folder.read("full/main_0005.png"), folder.read("full/main_0006.png"));
    let (cache, threads) = (folder.path("cache"), ["LP_NUM_THREADS", "RAYON_NUM_THREADS"]);
    // The first run finds the cache empty, and the second finds it warm.
    for (name, count) in [("cold", "1"), ("warm", "2")] {
        let mut command = folder.command(&format!("render scene.json --frames 6 -o {name}"));
        Ran::of(command.envs(threads.map(|name| (name, count))).env("MESA_SHADER_CACHE_DIR", &cache)).expect(0, &[]);
        for file in ["main_0006.png", "main_0006.depth.exr", "main_0006.id.png"] {
            assert!(folder.read(&format!("{name}/{file}")) == folder.read(&format!("full/{file}")), "{name}/{file}");
        }
    }
}

#[test]
fn the_seed_changes_what_is_random() {
    let folder = busy_scene();
    let place = |seed: u32| {
        folder.write("seed.lua", "print(get('objects.a.position'))");
        folder
            .run(&format!("render scene.json --script seed.lua --set seed={seed} --frames 99"))
            .expect(2, &["vec("])
            .stderr
    };
    assert_eq!(place(1), place(1));
    assert_ne!(place(1), place(2));
}

#[test]
fn a_shadow_map_is_drawn_again_only_when_it_changes() {
    let scene =
        merged(&tiny_scene(), json!({ "ground": true, "lights": { "sun": { "type": "directional" } }, "duration": 1 }));
    let folder = Folder::scripted(
        &scene,
        r#"camera.orbit { radius = 5 } animate("objects.box.scale", { {0, 1}, {0.75, 2} }, { ease = "step" })"#,
    );
    folder.render("");
    let report = folder.json("out/report.json");
    assert_eq!(
        [0, 1, 2, 3].map(|frame| report["frames"][frame]["counters"]["shadow_maps_drawn"].clone()),
        [1, 0, 0, 1]
    );
}
