//! Times the binary on procedural scenes, as whole processes. `cargo bench -- NAME` picks some.
//! Each frame time is also given as a multiple of the first job's, which is what carries over between machines.

use serde_json::Value;
use std::process::Command;

const FRAMES: usize = 12;

/// For the jobs named `views`, whose frames share submissions.
const MANY_FRAMES: usize = 400;

/// A name, a script, and more flags.
const JOBS: &[(&str, &str, &str)] = &[
    ("ball", "ball()", ""),
    ("ball-fast", "ball()", "--quality fast"),
    ("ball-high", "ball()", "--quality high"),
    ("ball-4k", "ball()", "--size 3840x2160"),
    ("ball-exr-aovs", "ball()", "--set output.format=exr --aov depth,normal,id"),
    ("thumbnail", "ball()", "--size 128x128"),
    ("field-10k", "field(100, 1)", ""),
    ("field-10k-moving", "field(100, 1) stir(100)", ""),
    ("blended-400", "field(20, 0.5)", ""),
    ("glass", "ball() set('objects.ball.material', { transmission = 1, thickness = 1, roughness = 0.1 })", ""),
    ("coated", "ball() set('objects.ball.material', { clearcoat = 1, sheen_color = '#808080', iridescence = 1 })", ""),
    ("lamps-64", "field(20, 1) lamps(8)", ""),
    ("street-1k", include_str!("street.lua"), "--arg lamps=1000"),
    ("street-10k", include_str!("street.lua"), "--arg lamps=10000"),
    (
        "softbox",
        "ball() set('lights.box', { type = 'rectangle', position = { -1, 3, 1 }, intensity = 20, shadows = true })",
        "",
    ),
    ("mirror", "ball() set('ground', { reflection = 'planar', roughness = 0.1 })", ""),
    ("reflections", "ball() set('ground', { reflection = 'screen', roughness = 0.1 })", ""),
    ("probes", "ball() set('probes', { grid = 'light', gloss = 'reflection' })", ""),
    (
        "smoke",
        "ball() set('emitters.smoke', { type = 'smoke', size = 0.1, growth = 0.3, speed = 0.3, terminal_velocity = 0.2 })",
        "",
    ),
    ("ball-traced", "ball()", "--set render.mode=trace --samples 4"),
    (
        "glass-hybrid",
        "ball() set('objects.ball.material', { transmission = 1, thickness = 1, roughness = 0.1 })",
        "--set render.mode=hybrid --samples 4",
    ),
    ("ball-filmic", "ball() filmic()", ""),
    ("ball-defocus", "ball() set('camera.aperture', 0.3)", ""),
    ("ball-shutter", "ball() set('camera.shutter_angle', 20)", ""),
    ("ball-glare", "ball() set('render', { flare = true, starburst = true, shafts = true })", ""),
    ("ball-taa", "ball() set('render.taa', true)", "--quality high"),
    ("ball-half", "ball() set('render', { scale = 0.5, sharpen = true })", ""),
    ("sky-clear", "outdoors('clear')", ""),
    ("sky-cumulus", "outdoors { clouds = { cumulus = 0.4 } }", ""),
    ("sky-fog", "outdoors('fog')", ""),
    ("sky-storm", "outdoors('storm')", ""),
    ("sky-storm-fast", "outdoors('storm')", "--quality fast"),
    (
        "sky-changing",
        "outdoors('hazy') weather.transition { to = 'storm', start = 0, duration = 0.55 } set('duration', 0.5)",
        "",
    ),
    ("valley", include_str!("valley.lua"), "--set weather=rain"),
    ("valley-10m", include_str!("valley.lua"), "--set weather=rain --arg trees=10000000"),
    ("valley-sunny", include_str!("valley.lua"), "--set weather.clouds.cumulus=0.3"),
    ("valley-shower", include_str!("valley.lua"), "--set weather.clouds.cumulus=0.6 --set weather.rain=6"),
    ("valley-dense", include_str!("valley.lua"), "--set weather=rain --set scatter.trees.count=10000000"),
    ("views-128", include_str!("primitives.lua"), "--size 128x128 --arg segments=28"),
    ("views-128-coarse", include_str!("primitives.lua"), "--size 128x128 --arg segments=12"),
    ("views-640", include_str!("primitives.lua"), "--size 640x480 --arg segments=28"),
    ("hills-camera", include_str!("hills.lua"), "--size 640x480 --capture main"),
    ("hills-lidar", include_str!("hills.lua"), "--capture roof"),
];

const LIBRARY: &str = r#"
function turntable()
  set("ground", true)
  camera.orbit { elevation = 25, duration = 0.5 }
end
function ball()
  turntable()
  set("objects.ball", { shape = "sphere", position = { 0, 0.5, 0 } })
end
function filmic()
  set("render", { bloom = true, exposure = "auto", vignette = true, grain = true, grade = { look = "warm", temperature = 7000, contrast = 1.1 } })
end
function field(side, opacity)
  turntable()
  local shapes = { "box", "sphere", "cone", "cylinder" }
  for index = 0, side * side - 1 do
    set("objects.item" .. index, {
      shape = shapes[index % 4 + 1], position = { index % side * 2, 0.5, index // side * 2 },
      material = { color = { math.random(), math.random(), math.random() }, opacity = opacity },
    })
  end
end
function outdoors(weather)
  ball()
  camera.orbit { target = { 0, 1.4, 0 }, radius = 5, elevation = 2, duration = 0.5 }
  set("sky", { time = "2026-06-21T15:00Z", latitude = 46, longitude = 8, rate = 600 })
  set("weather", weather)
end
function stir(side)
  on_frame(function(_, time)
    for index = 0, side * side - 1 do set("objects.item" .. index .. ".rotation", { 0, index + time * 90, 0 }) end
  end)
end
function lamps(side)
  for index = 0, side * side - 1 do
    set("lights.lamp" .. index, { type = "point", intensity = 9, range = 8, position = { index % side * 5, 2, index // side * 5 } })
  end
end
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let (folder, mut unit) = (tempfile::tempdir()?, None);
    println!("{:18} {:>9} {:>9} {:>6} {:>8}  costliest pass", "job", "first ms", "frame ms", "ratio", "peak MB");
    for (name, script, flags) in
        JOBS.iter().filter(|job| wanted.is_empty() || wanted.iter().any(|word| job.0.contains(word)))
    {
        std::fs::write(folder.path().join("job.lua"), format!("{LIBRARY}{script}"))?;
        let run = |frames: usize| -> Result<Value, Box<dyn std::error::Error>> {
            let line = format!("render job.lua --progress none --frames 0-{} {flags}", frames - 1);
            let status = Command::new(env!("CARGO_BIN_EXE_cavok"))
                .args(line.split_whitespace())
                .current_dir(&folder)
                .status()?;
            status.success().then_some(()).ok_or("the render failed")?;
            Ok(serde_json::from_slice(&std::fs::read(folder.path().join("out/report.json"))?)?)
        };
        let count = if name.starts_with("views") { MANY_FRAMES } else { FRAMES };
        // The first run fills the driver's shader cache.
        let [_, one, all] = [run(count)?, run(1)?, run(count)?];
        let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
        let (first, peak) = (number(&one["total_ms"]), number(&all["peak_memory_mb"]));
        let frame = (number(&all["total_ms"]) - first) / (count - 1) as f64;
        let passes = all["frames"][count - 1]["passes"].as_array().into_iter().flatten();
        let worst = passes.max_by(|a, b| number(&a["ms"]).total_cmp(&number(&b["ms"]))).unwrap_or(&Value::Null);
        let (ratio, pass) = (frame / *unit.get_or_insert(frame), worst["name"].as_str().unwrap_or("none"));
        println!("{name:18} {first:9.0} {frame:9.1} {ratio:6.2} {peak:8.0}  {pass} {:.0} ms", number(&worst["ms"]));
    }
    Ok(())
}
