//! The weather at one time, from presets, reports and transitions; and what it has left behind by then.

mod blend;
mod history;
mod lightning;
mod presets;
mod reports;

pub use history::{History, frames_between_knots};
pub use lightning::{Strike, StrikeEntry, Strikes};
pub use reports::{check_playback, to_metar};

use crate::scene::{Preset, RULES, Sky, Transition, Weather, typed};
use serde_json::{Value, json};

/// Holds a whole state, in place of a preset, once transitions are folded in.
const BLENDED: &str = "blended";
const SOURCES: [&str; 3] = ["preset", "metar", BLENDED];
const HELD: [&str; 3] = ["wetness", "puddles", "snow_cover"];

/// A repeatable number from 0 to 1 for each list of keys (SplitMix64).
pub fn chance(keys: [u64; 3]) -> f64 {
    let mixed = keys.into_iter().fold(0_u64, |state, key| {
        let state = (state ^ key).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        state ^ state >> 31
    });
    (mixed >> 11) as f64 / (1_u64 << 53) as f64
}

/// The state that the setting `given` stands for. Its transitions play no part.
pub fn resolve(given: &Value, sky: &Sky, time: f64) -> Weather {
    let state = state_over(&Weather::default(), given, sky, time);
    Weather { preset: typed(given["preset"].clone()), metar: typed(given["metar"].clone()), ..state }
}

fn state_over(before: &Weather, given: &Value, sky: &Sky, time: f64) -> Weather {
    let mut state = match SOURCES.map(|key| given.get(key)) {
        [_, _, Some(blended)] => blended.clone(),
        [_, Some(metar), _] => json!(in_setting_of(before, reports::played_back(&typed(metar.clone()), sky, time))),
        [Some(preset), ..] => json!(in_setting_of(before, presets::weather(typed::<Preset>(preset.clone())))),
        _ => json!(before),
    };
    let mut fields = given.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !SOURCES.contains(&key.as_str()) && key != "transitions");
    let held = HELD.map(|key| fields.contains_key(key));
    RULES.child("weather").expect("a scene has `weather`").merge(&mut state, &fields.into());
    let layers = state["clouds"].as_object().into_iter().flatten().filter(|(_, layer)| !layer.is_null());
    state["clouds"] = layers.map(|(name, layer)| (name.clone(), layer.clone())).collect();

    let mut state: Weather = typed(state);
    state.derived.held = [0, 1, 2].map(|index| if held[index] { 1.0 } else { state.derived.held[index] });
    state.clouds.iter_mut().for_each(|(name, layer)| presets::complete(name, layer));
    state
}

/// A new weather, with what belongs to the place or the camera kept from the one before.
fn in_setting_of(before: &Weather, mut weather: Weather) -> Weather {
    weather.fog.volumes = before.fog.volumes.clone();
    weather.lightning = crate::scene::Lightning { rate: weather.lightning.rate, ..before.lightning.clone() };
    Weather { soak_time: before.soak_time, dry_time: before.dry_time, lens_drops: before.lens_drops, ..weather }
}

pub fn transitions(given: &Value) -> Vec<Transition> {
    given.get("transitions").cloned().map(typed).unwrap_or_default()
}

/// The setting at a time: `base` taken through its transitions, under whatever has been `changed` since.
/// None if there is nothing to fold in.
pub fn folded(base: &Value, changed: Option<&Value>, sky: &Sky, time: f64) -> Option<Value> {
    let mut transitions = transitions(base);
    let replaced = |changed: &Value| changed.is_null() || SOURCES.iter().any(|key| changed[key] != base[key]);
    if transitions.is_empty() || changed.is_some_and(replaced) {
        return None;
    }
    transitions.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut state = state_over(&Weather::default(), base, sky, time);
    let mut pace = 0.0;
    // Each starts from where the earlier ones have got to, so those that overlap make no jump.
    for Transition { to, start, duration, ease } in transitions.iter().take_while(|each| each.start <= time) {
        let progress = if *duration > 0.0 { (time - start) / duration } else { 1.0 };
        state = blend::weather(&state, &state_over(&state, &to.0, sky, time), ease.unwrap_or_default().apply(progress));
        pace += (8.0 * progress.min(1.0 - progress)).clamp(0.0, 1.0) / duration.max(0.5);
    }
    state.derived.pace = pace;
    let mut setting = changed.and_then(|changed| difference(changed, base)).unwrap_or(json!({}));
    setting[BLENDED] = json!(state);
    Some(setting)
}

fn difference(changed: &Value, base: &Value) -> Option<Value> {
    let differing = |(key, value): (&String, &Value)| match base.get(key) {
        Some(before) => Some((key.clone(), difference(value, before)?)),
        None => Some((key.clone(), value.clone())),
    };
    match changed {
        _ if changed == base => None,
        Value::Object(map) => Some(Value::Object(map.iter().filter_map(differing).collect())),
        _ => Some(changed.clone()),
    }
}
