//! Keyed curves over any setting.

use crate::scene::{Ease, Rule, blend_times};
use glam::DQuat;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// What a curve does before its first key and after its last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outside {
    #[default]
    Clamp,
    Repeat,
    Mirror,
}

impl Outside {
    /// The time within `start..=end` that stands for `time`.
    pub fn fold(self, time: f64, start: f64, end: f64) -> f64 {
        let span = end - start;
        match self {
            Self::Repeat if span > 0.0 => start + (time - start).rem_euclid(span),
            Self::Mirror if span > 0.0 => end - ((time - start).rem_euclid(2.0 * span) - span).abs(),
            _ => time.clamp(start, end),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Key {
    pub time: f64,
    pub value: Value,
    /// Applies from this key to the next.
    pub ease: Ease,
}

#[derive(Clone, Debug)]
pub struct Curve {
    /// At least one, in order of time.
    keys: Vec<Key>,
    outside: Outside,
    rule: &'static Rule,
    quaternion: bool,
}

impl Curve {
    pub fn new(mut keys: Vec<Key>, outside: Outside, rule: &'static Rule, quaternion: bool) -> Result<Self, String> {
        if keys.is_empty() {
            return Err("needs at least one key".into());
        }
        if let Some(pair) = keys.windows(2).find(|pair| pair[1].time < pair[0].time) {
            return Err(format!("keys must be in order of time, but {} follows {}", pair[1].time, pair[0].time));
        }
        if keys.iter().any(|key| key.value.is_object()) && keys.iter().any(|key| key.value.is_number()) {
            return Err("a number cannot blend with a map; give every key the same form".into());
        }
        if quaternion {
            // Neighbours on one hemisphere turn the short way round.
            let mut previous = DQuat::IDENTITY;
            for key in &mut keys {
                let turn = as_quaternion(&key.value);
                previous = if turn.dot(previous) < 0.0 { -turn } else { turn };
                key.value = json!(previous.to_array());
            }
        }
        Ok(Self { keys, outside, rule, quaternion })
    }

    pub fn start(&self) -> f64 {
        self.keys[0].time
    }

    pub fn end(&self) -> f64 {
        self.keys[self.keys.len() - 1].time
    }

    pub fn at(&self, time: f64) -> Value {
        let time = self.outside.fold(time, self.start(), self.end());
        let index = self.keys.partition_point(|key| key.time <= time).saturating_sub(1);
        let from = &self.keys[index];
        let Some(to) = self.keys.get(index + 1).filter(|to| time > from.time && to.value != from.value) else {
            return from.value.clone();
        };
        let t = from.ease.apply((time - from.time) / (to.time - from.time));
        match from.ease {
            Ease::Cubic => weighted_sum(&self.hermite_terms(index, t), self.rule),
            _ if self.quaternion => json!(as_quaternion(&from.value).slerp(as_quaternion(&to.value), t).to_array()),
            _ => weighted_sum(&[(1.0 - t, &from.value), (t, &to.value)], self.rule),
        }
    }

    /// A Catmull-Rom segment over uneven times, as weights of its keys.
    fn hermite_terms(&self, index: usize, t: f64) -> Vec<(f64, &Value)> {
        let (from, to) = (&self.keys[index], &self.keys[index + 1]);
        let arrival = Ease::InOut.apply(t);
        let mut terms = vec![(1.0 - arrival, &from.value), (arrival, &to.value)];
        for (key, basis) in [(index, t * (1.0 - t) * (1.0 - t)), (index + 1, t * t * (t - 1.0))] {
            let ((early, before), (late, after)) = (self.neighbour(key, -1), self.neighbour(key, 1));
            // A key that repeats its neighbour is a rest, and is reached without overshoot.
            let own = &self.keys[key];
            let rests = |time, value| time != own.time && value == &own.value;
            if !rests(early, before) && !rests(late, after) {
                let weight = basis * (to.time - from.time) / (late - early);
                terms.extend([(weight, after), (-weight, before)]);
            }
        }
        terms
    }

    /// The key beside `index`, across the seam of a closed loop; the key itself at an end or a jump.
    fn neighbour(&self, index: usize, step: isize) -> (f64, &Value) {
        let (own, last) = (&self.keys[index], self.keys.len() - 1);
        let closed = self.outside == Outside::Repeat && self.keys[0].value == self.keys[last].value;
        match self.keys.get(index.wrapping_add_signed(step)) {
            Some(key) if key.time != own.time => (key.time, &key.value),
            None if closed => {
                let key = &self.keys[if step < 0 { last - 1 } else { 1 }];
                (key.time + (self.end() - self.start()) * step as f64, &key.value)
            }
            _ => (own.time, &own.value),
        }
    }
}

fn as_quaternion(value: &Value) -> DQuat {
    let parts = serde_json::from_value::<[f64; 4]>(value.clone()).unwrap_or_default();
    glam::DVec4::from(parts).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// Blends numbers and times wherever they lie in the values. Anything else keeps the first term's value.
fn weighted_sum(terms: &[(f64, &Value)], rule: &Rule) -> Value {
    let first = terms[0].1;
    if let Some(sum) = terms.iter().map(|(weight, value)| Some(weight * value.as_f64()?)).sum::<Option<f64>>() {
        return match rule.is_integer() {
            _ if rule.is_choice() => first.clone(),
            true => json!(rule.clamp(sum).round() as i64),
            false => json!(rule.clamp(sum)),
        };
    }
    if rule.is_time() {
        let times = terms.iter().map(|(weight, value)| (*weight, value.as_str().unwrap_or_default()));
        return blend_times(times).map_or(first.clone(), Value::from);
    }
    if let Value::Object(map) = first {
        let entry = |(key, value): (&String, &Value)| {
            let inner: Vec<_> = terms.iter().map(|(weight, term)| (*weight, term.get(key).unwrap_or(value))).collect();
            (key.clone(), weighted_sum(&inner, rule.child(key).unwrap_or(rule)))
        };
        return Value::Object(map.iter().map(entry).collect());
    }
    // One number stands for a whole list, as a scale does. Lists of lists blend if they are as long.
    let numeric = |value: &Value| value.as_array().map_or(value.is_number(), |list| list.iter().all(Value::is_number));
    let alike = |list: &[Value], value: &Value| {
        value.as_array().is_some_and(|own| own.len() == list.len() && own.iter().all(numeric))
    };
    match terms.iter().find_map(|(_, value)| value.as_array()) {
        Some(list) if terms.iter().all(|(_, value)| numeric(value) || alike(list, value)) => (0..list.len())
            .map(|index| {
                let inner: Vec<_> =
                    terms.iter().map(|(weight, term)| (*weight, term.get(index).unwrap_or(term))).collect();
                weighted_sum(&inner, rule)
            })
            .collect(),
        _ => first.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{KeyPath, RULES};

    fn curve(path: &str, keys: &[(f64, Value)], ease: Ease, outside: Outside) -> Curve {
        let keys = keys.iter().map(|(time, value)| Key { time: *time, value: value.clone(), ease }).collect();
        let rule = RULES.find(&KeyPath::parse(path).unwrap()).unwrap();
        Curve::new(keys, outside, rule, path.ends_with("orientation")).unwrap()
    }

    fn ramp(ease: Ease, outside: Outside, time: f64) -> f64 {
        curve("camera.roll", &[(1.0, json!(0)), (3.0, json!(8))], ease, outside).at(time).as_f64().unwrap()
    }

    #[test]
    fn eases_shape_the_way_between_keys() {
        let eases = [Ease::Linear, Ease::Step, Ease::In, Ease::Out, Ease::InOut, Ease::Cubic];
        assert_eq!(eases.map(|ease| ramp(ease, Outside::Clamp, 1.5)), [2.0, 0.0, 0.5, 3.5, 1.25, 2.0]);
    }

    #[test]
    fn time_outside_the_keys_is_folded() {
        let at = |time| [Outside::Clamp, Outside::Repeat, Outside::Mirror].map(|mode| ramp(Ease::Linear, mode, time));
        assert_eq!([at(3.5), at(0.5)], [[8.0, 2.0, 6.0], [0.0, 6.0, 2.0]]);
    }

    #[test]
    fn a_cubic_keeps_its_speed_through_uneven_keys_and_its_limits() {
        let keys = [(0.0, json!(0)), (1.0, json!(1)), (4.0, json!(0.9))];
        let free = curve("camera.roll", &keys, Ease::Cubic, Outside::Clamp);
        let at = |time| free.at(time).as_f64().unwrap();
        assert!(((at(1.0) - at(0.9999)) / (at(1.0001) - at(1.0)) - 1.0).abs() < 0.01);
        assert!(at(2.0) > 1.0);
        assert_eq!(curve("ground.roughness", &keys, Ease::Cubic, Outside::Clamp).at(2.0), json!(1.0));
    }

    #[test]
    fn values_blend_by_their_kind() {
        let middle = |path, from, to| curve(path, &[(0.0, from), (2.0, to)], Ease::Linear, Outside::Clamp).at(1.0);
        assert_eq!(middle("objects.a.scale", json!(1), json!([1, 3, 5])), json!([1.0, 2.0, 3.0]));
        assert_eq!(middle("render.samples", json!(1), json!(4)), json!(3));
        assert_eq!(middle("render.tonemap", json!("aces"), json!("agx")), json!("aces"));
        let turn = as_quaternion(&middle("objects.a.orientation", json!([0, 0, 0, 1]), json!([0, -1, 0, -1])));
        assert!(turn.angle_between(DQuat::from_rotation_y(45_f64.to_radians())) < 1e-6);
    }
}
