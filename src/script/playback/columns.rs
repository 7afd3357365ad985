//! What the name of a recording's column means.

use crate::scene::{KeyPath, RULES};

/// A unit, and the seconds, metres or degrees in one of it.
const UNITS: [(&[&str], Unit); 9] = [
    (&["s", "sec", "secs", "seconds"], Unit::Time(1.0)),
    (&["ms"], Unit::Time(1e-3)),
    (&["us", "µs"], Unit::Time(1e-6)),
    (&["ns"], Unit::Time(1e-9)),
    (&["m", "metres", "meters"], Unit::Length(1.0)),
    (&["cm"], Unit::Length(0.01)),
    (&["mm"], Unit::Length(0.001)),
    (&["deg", "degrees", "°"], Unit::Angle(1.0)),
    (&["rad", "radians"], RADIANS),
];
pub const RADIANS: Unit = Unit::Angle(180.0 / std::f64::consts::PI);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Time(f64),
    Length(f64),
    Angle(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// An object's vector, and which of its numbers.
    Axis(&'static str, usize),
    Joint(String),
    /// Any other setting of an object.
    Own(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Time,
    /// It names the object of each row.
    Name,
    /// With the object, if the column names one.
    Field(Option<String>, Field),
    Setting(KeyPath),
}

/// Splits off a unit that is in brackets, or that follows a `_`. One in brackets must be known.
pub fn without_unit(name: &str) -> Result<(&str, Option<Unit>), String> {
    let known = |text: &str| {
        UNITS.iter().find(|(names, _)| names.contains(&text.trim().to_lowercase().as_str())).map(|it| it.1)
    };
    if let Some((bare, unit)) = name.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '['])) {
        let unknown = || format!("the column `{name}` has an unknown unit; use s, ms, us, ns, m, cm, mm, deg or rad");
        return Ok((bare.trim(), Some(known(unit).ok_or_else(unknown)?)));
    }
    let suffixed = name.rsplit_once(['_', ' ']).and_then(|(bare, unit)| Some((bare, known(unit)?)));
    // A joint's own name may end in `_s` or `_m`.
    let suffixed =
        suffixed.filter(|(bare, unit)| matches!(unit, Unit::Angle(_)) || is_time(bare) || axis(bare).is_some());
    Ok(suffixed.map_or((name, None), |(bare, unit)| (bare, Some(unit))))
}

fn squeezed(name: &str) -> String {
    name.to_lowercase().replace([' ', '_', '-', '.'], "")
}

fn is_time(bare: &str) -> bool {
    ["time", "t", "timestamp", "stamp", "seconds", "simtime"].contains(&squeezed(bare).as_str())
}

pub fn is_time_column(name: &str) -> bool {
    is_time(without_unit(name).map_or_else(|_| name.split(['(', '[']).next().unwrap_or_default(), |(bare, _)| bare))
}

fn axis(name: &str) -> Option<Field> {
    let name = squeezed(name);
    if let Some(index) = ["roll", "pitch", "yaw"].iter().position(|angle| *angle == name) {
        return Some(Field::Axis("rotation", index));
    }
    let index = "xyzw".find(name.chars().last()?)?;
    match &name[..name.len() - 1] {
        "" | "p" | "t" | "pos" | "position" | "translation" if index < 3 => Some(Field::Axis("position", index)),
        "q" | "quat" | "quaternion" | "orientation" => Some(Field::Axis("orientation", index)),
        _ => None,
    }
}

fn field(keys: &[String]) -> Field {
    let (first, of_object) = (keys[0].to_lowercase(), RULES.child("objects").and_then(|objects| objects.entries()));
    match axis(&keys.concat()) {
        Some(axis) => axis,
        None if first == "joints" && keys.len() > 1 => Field::Joint(keys[1..].join(".")),
        None if of_object.is_some_and(|rule| rule.child(&first).is_some()) => {
            Field::Own([&[first], &keys[1..]].concat())
        }
        None => Field::Joint(keys.join(".")),
    }
}

/// `object` gives the scene's own name for that of an object.
pub fn meaning(bare: &str, object: impl Fn(&str) -> Option<String>) -> Meaning {
    let keys = KeyPath::parse(bare).map_or_else(|_| vec![bare.into()], |path| path.0);
    let keys = if keys.len() > 2 && keys[0].eq_ignore_ascii_case("objects") { &keys[1..] } else { &keys[..] };
    let setting = KeyPath([&[keys[0].to_lowercase()], &keys[1..]].concat());
    // As in `arm_x` and `arm x`.
    let prefixed = bare.rsplit_once(['_', ' ', '/']).and_then(|(name, rest)| Some((object(name)?, axis(rest)?)));
    match keys {
        _ if is_time(bare) => Meaning::Time,
        _ if ["object", "name", "body"].contains(&squeezed(bare).as_str()) => Meaning::Name,
        [first, rest @ ..] if !rest.is_empty() && object(first).is_some() => Meaning::Field(object(first), field(rest)),
        [_, _, ..] if RULES.find(&setting).is_ok() => Meaning::Setting(setting),
        _ => prefixed
            .map_or_else(|| Meaning::Field(None, field(keys)), |(object, axis)| Meaning::Field(Some(object), axis)),
    }
}
