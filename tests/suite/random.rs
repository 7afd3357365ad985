use crate::harness::*;
use serde_json::json;

#[test]
fn any_sample_can_be_made_again_alone() {
    let script = r#"set("duration", 3) randomize(function(frame)
        assert(get("objects.extra") == nil)
        set("objects.ball", { position = random.uniform({ -1, -1, -4 }, { 1, 1, -3 }), material = { color = random.color() } })
        if random.chance() then set("objects.extra", { shape = "cone", position = { 1, 0, -3 }, orientation = random.orientation() }) end
    end)
    randomize(function(frame) set("weather", frame % 2 == 0 and "rain" or "clear") end)"#;
    let folder = Folder::scripted(&room(json!({ "fps": 2, "environment": null, "objects": { "room": null } })), script);
    let all = folder.frames("--aov id");
    assert_eq!(
        all.iter().map(|frame| frame["digests"]["id"].to_string()).collect::<std::collections::HashSet<_>>().len(),
        6
    );
    for frame in [2, 5] {
        assert_eq!(folder.frames(&format!("--aov id --frames {frame}"))[0]["digests"], all[frame]["digests"]);
    }
    assert_ne!(folder.frames("--aov id --frames 2 --set seed=2")[0]["digests"]["id"], all[2]["digests"]["id"]);
    // Each sample's ground is in balance with its own weather.
    assert!(all[2]["weather"]["wetness"].as_f64() > Some(0.9) && all[3]["weather"]["wetness"] == 0.0);
}

#[test]
fn draws_have_their_distributions() {
    let script = r#"local function mean(draw) local sum = 0 for _ = 1, 20000 do sum = sum + draw() end return sum / 20000 end
    local function near(draw, expected) assert(math.abs(mean(draw) - expected) < 0.03 * math.max(expected, 0.3)) end
    near(function() return random.uniform(2, 4) end, 3)
    near(function() return (random.normal(1, 2) - 1) ^ 2 end, 4)
    near(function() return math.log(random.log_uniform(1, 100), 10) end, 1)
    near(function() return random.integer(1, 6) end, 3.5)
    near(function() return random.choice({ 0, 10 }, { 3, 1 }) end, 2.5)
    near(function() return random.shuffled({ 1, 2, 3 })[1] end, 2)
    near(function() return random.direction().x ^ 2 end, 1 / 3)
    near(function() return random.orientation()[4] ^ 2 end, 1 / 4)
    near(function() return random.chance(0.2) and 1 or 0 end, 0.2)"#;
    Folder::scripted(&tiny_scene(), script).render("--dry-run");
}
