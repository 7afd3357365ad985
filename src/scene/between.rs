//! The settings at a time near a frame's, for a shutter that is open.

use super::{Changes, RULES, Rule};
use serde_json::Value;

/// What moves within a frame.
const MOVING: [&str; 5] = ["objects", "camera", "cameras", "lights", "decals"];
/// A change that is so many times as fast as that on the frame's other side is a jump, and is not followed.
pub const JUMP: f64 = 4.0;

/// The numbers of a setting that may take any value, in order.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    match value {
        Value::Number(number) if number.is_f64() => Some(vec![number.as_f64()?]),
        Value::Array(items) => Some(items.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

fn refill(value: &mut Value, numbers: &mut impl Iterator<Item = f64>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| refill(item, numbers)),
        number => *number = numbers.next().into(),
    }
}

/// `sides` has the setting in the frame that it moves toward and in the other, each with the seconds to that.
fn shift(value: &mut Value, rule: &Rule, sides: [Option<(&Value, f64)>; 2], seconds: f64) {
    if let Value::Object(map) = value {
        for (key, part) in map {
            let sides = sides.map(|side| side.and_then(|(other, gap)| Some((other.get(key)?, gap))));
            rule.child(key).inspect(|rule| shift(part, rule, sides, seconds));
        }
        return;
    }
    let moves = sides.iter().flatten().any(|(other, _)| *other != value);
    let Some(own) = moves.then(|| numbers(value)).flatten() else { return };
    let rate = |(other, gap): (&Value, f64)| {
        let other = numbers(other).filter(|other| other.len() == own.len())?;
        Some(Vec::from_iter(other.iter().zip(&own).map(|(other, own)| (other - own) / gap)))
    };
    let speed = |rate: &Vec<f64>| rate.iter().map(|part| part * part).sum::<f64>().sqrt();
    let rate = match sides.map(|side| side.and_then(rate)) {
        [Some(toward), Some(other)] if speed(&toward) > JUMP * speed(&other) => other,
        [toward, other] => toward.or(other).unwrap_or(vec![0.0; own.len()]),
    };
    refill(value, &mut own.iter().zip(rate).map(|(own, rate)| rule.clamp(own + rate * seconds)));
}

impl Changes {
    /// So many seconds later. `beside` has the next frame and the one before.
    pub fn shifted(&self, beside: &[Option<Self>; 2], seconds: f64) -> Self {
        let mut shifted = Self { time: self.time + seconds, ..self.clone() };
        let sides = if seconds < 0.0 { [&beside[1], &beside[0]] } else { beside.each_ref() };
        for (key, value) in shifted.settings.iter_mut().filter(|(key, _)| MOVING.contains(&key.as_str())) {
            let sides =
                sides.map(|side| side.as_ref().and_then(|it| Some((it.settings.get(key)?, it.time - self.time))));
            RULES.child(key).inspect(|rule| shift(value, rule, sides, seconds));
        }
        shifted
    }
}
