//! Times what surrounds rendering: `cavok test`, `--resume` and the start of a late shard. Each is a ratio.

use serde_json::Value;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const SCENE: &str =
    r#"{ "size": [320, 180], "ground": true, "objects": { "ball": { "shape": "sphere", "position": [0, 0.5, 0] } } }"#;
const CAPTURES: &str =
    r#"for index = 1, 50 do capture { name = "view" .. index, set = { ["camera.azimuth"] = index * 7 } } end"#;
const LONG: &str = r#"
set("duration", 10000 / 24)
camera.orbit { radius = 4, target = { 0, 0.5, 0 } }
local level = 0
animate("objects.ball.material.roughness", function(time) return 0.5 + 0.4 * math.sin(time) end)
on_frame(function() level = (level + math.random()) % 1 set("objects.ball.material.metallic", level) end)
"#;

fn cavok(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cavok"));
    command.args(line.split_whitespace()).current_dir(folder).stderr(Stdio::piped());
    command
}

fn milliseconds(folder: &Path, line: &str) -> Fallible<f64> {
    let started = Instant::now();
    cavok(folder, line).output()?.status.success().then_some(()).ok_or(format!("`{line}` failed"))?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}

/// Until the first frame is written.
fn start_up(folder: &Path, shard: u32) -> Fallible<f64> {
    let started = Instant::now();
    let mut child =
        cavok(folder, &format!("render scene.json --script long.lua -o long --progress json --shard {shard}/8"))
            .spawn()?;
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().ok_or("no stderr")?));
    lines.find(|line| line.as_ref().is_ok_and(|line| line.contains(r#""event":"frame""#))).ok_or("no frame")??;
    let elapsed = started.elapsed().as_secs_f64() * 1e3;
    child.kill()?;
    child.wait()?;
    Ok(elapsed)
}

fn main() -> Fallible<()> {
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    std::fs::create_dir(folder.join("many"))?;
    for (name, text) in [
        ("scene.json", SCENE),
        ("captures.lua", CAPTURES),
        ("long.lua", LONG),
        ("one.json", r#"{ "include": "scene.json", "script": "captures.lua" }"#),
    ] {
        std::fs::write(folder.join(name), text)?;
    }
    for index in 0..50 {
        std::fs::write(
            folder.join(format!("many/{index}.json")),
            format!(r#"{{ "include": "../scene.json", "camera": {{ "azimuth": {index} }} }}"#),
        )?;
    }

    for (name, scenes) in [("50 captures of one scene", "one.json"), ("50 scenes", "many")] {
        cavok(folder, &format!("test {scenes}")).output()?;
        milliseconds(folder, "approve")?;
        let whole = milliseconds(folder, &format!("test {scenes}"))?;
        let results: Value = serde_json::from_slice(&std::fs::read(folder.join("out/test/results.json"))?)?;
        let inside: f64 = ["render_ms", "compare_ms"].iter().filter_map(|key| results[key].as_f64()).sum();
        println!("test, {name}: {whole:.0} ms, {:.1}% outside rendering and comparing", 100.0 * (1.0 - inside / whole));
    }
    let [first, again] =
        [milliseconds(folder, "render one.json --resume")?, milliseconds(folder, "render one.json --resume")?];
    println!("resume with nothing changed: {again:.0} ms, {:.1}% of {first:.0} ms", 100.0 * again / first);
    let [_, first, last] = [start_up(folder, 1)?, start_up(folder, 1)?, start_up(folder, 8)?];
    println!("first frame of shard 8/8 of 10,000 frames: {last:.0} ms, {:.2}x that of shard 1/8", last / first);
    Ok(())
}
