//! Presets, transitions, reports and what the weather leaves behind.

use crate::harness::*;
use serde_json::{Value, json};

fn series(frames: &[Value], key: &str) -> Vec<f64> {
    frames.iter().map(|frame| frame["weather"][key].as_f64().unwrap()).collect()
}

fn speck(weather: Value) -> Value {
    merged(&outdoors(weather), json!({ "size": [4, 4], "quality": "fast" }))
}

#[test]
fn fields_lie_over_presets_and_reports() {
    let folder = Folder::with(&speck(json!("rain")));
    let weather = |flags: &str| folder.frames(flags)[0]["weather"].take();
    let foggy = weather("--set weather.visibility=300");
    assert!(foggy["visibility"] == 300.0 && foggy["precipitation"] == 4.0 && foggy["wetness"].as_f64() > Some(0.99));
    assert_eq!(weather("--set weather.clouds.nimbostratus=null")["cloud_cover"], 0.0);
    folder.write("report.json", json!({ "include": "scene.json", "weather": { "metar": "EGLL 021250Z 27015G28KT 3000 -RA FEW007 BKN029CB 12/11 Q1003" } }).to_string());
    folder.run("render report.json --set weather.temperature=3").expect(0, &[]);
    let text = folder.json("out/report.json")["frames"][0]["weather"]["metar"].take();
    assert_eq!(text, "METAR EGLL 27015G28KT 3000 -RA FEW007 BKN029CB 03/02");
}

#[test]
fn bad_weather_and_times_are_explained() {
    let folder = Folder::with(&speck(json!("clear")));
    for (setting, mention) in [
        ("weather=strom", "did you mean `storm`"),
        ("weather.clouds.cumulous=0.5", "did you mean `cumulus`"),
        ("weather.metar=sunny", "line 1, column 1: expected a METAR"),
        (r#"weather.metar=["CAVOK","OVC010"]"#, "needs a time"),
        (r#"weather.transitions=[{"to":"strom","duration":1}]"#, "did you mean `storm`"),
        ("sky.time=2026-06-21T12:00", "needs an offset"),
        ("sky.time=2026-02-30T12:00Z", "expected a date and a time"),
        ("sky.zone=Mars/Olympus", "not a time zone"),
        ("sky.latitude=10", "needs `sky.time`"),
    ] {
        folder.run(&format!("render scene.json --set {setting}")).expect(2, &[mention]);
    }
    let folder = Folder::with(&speck(json!({ "metar": "EGLL 021250Z 27015KT 3000 XYZZY OVC010" })));
    folder.render("").expect(0, &["XYZZY"]);
    folder.run("render scene.json --strict").expect(2, &["XYZZY"]);
    let late = "on_frame(function() weather.transition { to = 'rain', duration = 1 } end)";
    Folder::scripted(&speck(json!("clear")), late).run("render scene.json").expect(2, &["lays out the timeline"]);
}

#[test]
fn transitions_are_the_same_from_a_file_and_from_lua() {
    let start = json!({ "preset": "fog", "visibility": 100 });
    let listed =
        json!({ "transitions": [{ "to": { "preset": "clear", "visibility": 10_000 }, "start": 1, "duration": 2 }] });
    let script = "weather.transition { to = { preset = 'clear', visibility = 10000 }, start = 1, duration = 2 }";
    let [from_file, from_lua] = [Folder::with(&speck(merged(&start, listed))), Folder::scripted(&speck(start), script)]
        .map(|folder| folder.frames(""));
    assert_eq!((from_file.len(), &from_file[11]["digests"]), (12, &from_lua[11]["digests"]));
    assert_numbers(&json!([4, 8].map(|frame| series(&from_lua, "visibility")[frame])), &[100.0, 1000.0], 1e-6);
}

#[test]
fn tracks_callbacks_and_flags_lie_over_a_transition() {
    let script = r#"
        weather.transition { to = { wind = 10 }, duration = 2, ease = "in" }
        animate("weather.humidity", { { 0, 0.2 }, { 2, 0.4 } })
        on_frame(function(frame)
          if frame == 2 then set("weather.rain", 3) end
          if frame == 4 then assert(get("weather.wind.speed") == 4 and weather.metar():find(" RA "), weather.metar()) end
        end)"#;
    let frames = Folder::scripted(&speck(json!("clear")), script).frames("--set weather.visibility=900");
    let found = ["wind_speed", "humidity", "precipitation", "visibility"].map(|key| series(&frames, key)[4]);
    assert_numbers(&json!(found), &[4.0, 0.3, 3.0, 900.0], 1e-9);
}

#[test]
fn overlapping_transitions_make_no_jump() {
    let script = r#"
        weather.transition { to = { clouds = { cumulus = 0.4 } }, start = 0.5, duration = 2 }
        weather.transition { to = { preset = "storm", lightning = 0 }, start = 1.5, duration = 6 }
        weather.transition { to = "night_clear", start = 6, duration = 8, ease = "in-out" }"#;
    let layer = json!({ "size": [32, 24], "fps": 12, "duration": 14.5, "ground": true, "output": { "format": "exr" } });
    let folder = Folder::scripted(&merged(&outdoors(json!("clear")), layer), script);
    let frames = folder.frames("");
    let means: Vec<f64> = frames.iter().map(|frame| frame["luminance"]["mean"].as_f64().unwrap()).collect();
    // A pop is a step that its neighbours do not share.
    let bends = means.windows(3).map(|three| (three[0] - 2.0 * three[1] + three[2]).abs());
    assert!(bends.fold(0.0, f64::max) < 0.04, "{means:.3?}");
}

#[test]
fn surfaces_soak_then_dry_by_the_humidity_and_snow_melts() {
    let script = r#"
        weather.transition { to = { rain = 4 }, start = 1, duration = 0 }
        weather.transition { to = { rain = 0, humidity = args.humidity }, start = 11, duration = 0 }"#;
    let folder = Folder::scripted(&merged(&speck(json!("clear")), json!({ "duration": 60 })), script);
    let wetness =
        |humidity: f64| series(&folder.frames(&format!("--arg humidity={humidity} --frames 2,14,44,164")), "wetness");
    let (dry_air, damp_air) = (wetness(0.5), wetness(0.9));
    // One soak time into the rain, and one dry time after it.
    let rest = (-1_f64).exp();
    assert_numbers(&json!(dry_air), &[0.0, 1.0 - rest, 0.98, 0.98 * rest], 0.03);
    assert!(damp_air[3] > 0.7);

    let thaw = "weather.transition { to = { preset = 'clear', temperature = args.temperature }, duration = 1 }";
    let folder = Folder::scripted(&merged(&speck(json!("snow")), json!({ "duration": 200 })), thaw);
    let [cold, warm] = [-5, 10].map(|degrees| folder.frames(&format!("--arg temperature={degrees} --frames 160")));
    assert!(series(&cold, "snow_cover")[0] > 0.95 && series(&cold, "wetness")[0] < 0.01);
    assert!(series(&warm, "snow_cover")[0] < 0.4 && series(&warm, "wetness")[0] > 0.3);
}

#[test]
fn timed_reports_play_back_across_the_end_of_a_month() {
    let day = "LSZH 010020Z 27020KT 1000 RA OVC005\nLSZH 302320Z 27010KT 4000 BKN010\nLSZH 302350Z NIL";
    let layer = json!({ "duration": 4, "sky": { "time": "2026-07-01T00:20+02:00", "rate": 3600 } });
    let scene = merged(&speck(json!("clear")), layer);
    let folder = Folder::scripted(&scene, "set('weather.metar', read_text('day.txt'))");
    folder.write("day.txt", day);
    let frames = folder.frames("--frames 0,4,6,8,12");
    assert_numbers(&json!(series(&frames, "visibility")), &[4000.0, 4000.0, 2000.0, 1000.0, 1000.0], 1e-6);
    folder.run("render scene.json --set sky.time=2026-07-15T12:00Z").expect(2, &["more than a day from `sky.time`"]);
}

#[test]
fn each_strike_reaches_the_report_and_the_script_and_lights_its_frame() {
    let script = r#"
        weather.transition { to = { lightning = 90 }, duration = 5 }
        weather.on_lightning(function(strike) print(("strike %.6f %.6f"):format(strike.time, strike.thunder_delay)) end)"#;
    let given = json!({ "strikes": [{ "time": 0.5, "position": [0, 2, -686] }] });
    let layer = json!({ "size": [16, 16], "fps": 8, "duration": 8, "ground": true });
    let folder = Folder::scripted(
        &merged(&outdoors(json!({ "preset": "storm", "temperature": 20, "lightning": given })), layer),
        script,
    );
    let (heard, report) = (folder.render("").stderr, folder.json("out/report.json"));
    let frames = report["frames"].as_array().unwrap();
    let strikes: Vec<_> = frames.iter().flat_map(|frame| frame["lightning"].as_array().unwrap()).collect();
    let number = |value: &Value| value.as_f64().unwrap();
    assert!((7..13).contains(&strikes.len()) && heard.matches("strike ").count() == strikes.len(), "{heard}");
    assert!(strikes.iter().all(|it| heard.contains(&format!(
        "strike {:.6} {:.6}",
        number(&it["time"]),
        number(&it["thunder_delay"])
    ))));
    assert_near(number(&frames[4]["lightning"][0]["thunder_delay"]), 2.0, 0.005);
    assert!(number(&frames[4]["luminance"]["mean"]) > 1.25 * number(&frames[3]["luminance"]["mean"]));
}

#[test]
fn frame_500_of_a_storm_is_the_same_alone_and_in_the_full_run() {
    let script = r#"
        camera.orbit { target = { 0, 1.5, 0 }, radius = 5, elevation = 3, duration = 21 }
        weather.transition { to = "storm", start = 12, duration = 8.7 }"#;
    let layer = json!({
        "size": [24, 16], "fps": 24, "ground": true, "objects": { "ball": { "shape": "sphere" } },
        "sky": { "time": "2026-06-21T15:00Z", "rate": 60 }, "weather": { "lens_drops": 1 },
        "render": { "shadows": { "resolution": 128 }, "clouds": { "steps": 8 }, "fog": { "slices": 16 } },
    });
    let folder = Folder::scripted(&merged(&outdoors(json!({ "preset": "rain" })), layer), script);
    folder.render("-o all");
    folder.render("-o one --frames 500");
    assert_eq!(folder.read("all/main_0500.png"), folder.read("one/main_0500.png"));
    assert_ne!(folder.read("all/main_0500.png"), folder.read("all/main_0499.png"));
}

#[test]
fn resume_renders_again_when_the_weather_before_a_frame_changes() {
    let script = "animate('weather.rain', { { 0, args.rain }, { 1, 0 } }) capture { name = 'after', time = 3 }";
    let folder = Folder::scripted(&speck(json!("clear")), script);
    let resumed = |rain: u32| folder.frames(&format!("--resume --arg rain={rain}"))[0]["resumed"] == true;
    assert_eq!([5, 5, 0].map(resumed), [false, true, false]);
}
