//! What a single upper-case group means.

use super::{Amount, Convective, GOOD_VISIBILITY, HEIGHT_STEP, KNOT, Layer, Phenomenon, Wind};
use std::ops::RangeInclusive;

/// Metres.
const MILE: f64 = 1609.344;
/// Metres per second; above any wind measured at the ground.
const MAX_SPEED: f64 = 150.0;
const WEATHER_CODES: [&str; 30] = [
    "MI", "PR", "BC", "DR", "BL", "SH", "TS", "FZ", "DZ", "RA", "SN", "SG", "IC", "PL", "GR", "GS", "UP", "BR", "FG",
    "FU", "VA", "DU", "SA", "HZ", "PY", "PO", "SQ", "FC", "SS", "DS",
];

pub enum Group {
    Wind(Wind),
    Visibility(f64),
    Weather(Phenomenon),
    Layer(Layer),
    VerticalVisibility(f64),
    Temperatures([Option<f64>; 2]),
    /// No cloud to report, or no report at all.
    Nothing,
    Pressure,
    /// Standard, but of no use for a picture.
    Unused,
}

impl Group {
    pub fn parse(text: &str) -> Option<Self> {
        // Every slice below relies on this.
        if !text.is_ascii() {
            return None;
        }
        ["NSC", "NCD", "CLR", "SKC", "NIL"]
            .contains(&text)
            .then_some(Self::Nothing)
            .or_else(|| is_pressure(text).then_some(Self::Pressure))
            .or_else(|| is_unused(text).then_some(Self::Unused))
            .or_else(|| wind(text).map(Self::Wind))
            .or_else(|| visibility(text).map(Self::Visibility))
            .or_else(|| weather(text).map(Self::Weather))
            .or_else(|| layer(text).map(Self::Layer))
            .or_else(|| height(text.strip_prefix("VV")?).map(Self::VerticalVisibility))
            .or_else(|| temperatures(text).map(Self::Temperatures))
    }
}

/// In a shape, `#` is a digit and `?` a digit or a slash.
pub fn fits(text: &str, shape: &str) -> bool {
    let matches = |(byte, wanted): (u8, u8)| match wanted {
        b'#' => byte.is_ascii_digit(),
        b'?' => byte.is_ascii_digit() || byte == b'/',
        _ => byte == wanted,
    };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(matches)
}

/// Whether a trend or the remarks start here.
pub fn ends_observation(text: &str) -> bool {
    let shapes = ["RMK", "RMKS", "NOSIG", "TEMPO", "BECMG", "INTER", "PROB##", "FM", "FM####", "FM######"];
    // Military stations append a forecast to the colour state.
    shapes.iter().any(|shape| fits(text, shape)) || text.strip_suffix("FCST").is_some_and(is_colour_state)
}

fn number(text: &str, digits: RangeInclusive<usize>) -> Option<f64> {
    (digits.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}

fn is_missing(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'/')
}

fn wind(text: &str) -> Option<Wind> {
    let units = [("KT", KNOT), ("KTS", KNOT), ("MPS", 1.0), ("KMH", 1.0 / 3.6)];
    let (text, unit) = units.iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
    let (direction, speeds) = text.split_at_checked(3)?;
    let direction = match direction {
        "VRB" | "///" => None,
        _ => Some(number(direction, 3..=3).filter(|&degrees| degrees <= 360.0)?),
    };
    let read = |text: &str| Some(number(text.trim_start_matches('P'), 2..=3)? * unit).filter(|&v| v <= MAX_SPEED);
    let (speed, gust) = speeds.split_once('G').unwrap_or((speeds, ""));
    Some(Wind { direction, speed: read(speed)?, gust: if is_missing(gust) { None } else { Some(read(gust)?) } })
}

fn visibility(text: &str) -> Option<f64> {
    if text == "CAVOK" {
        return Some(GOOD_VISIBILITY);
    }
    // "Less than" and "more than" are taken at their bound.
    let text = text.strip_prefix(['M', 'P']).unwrap_or(text);
    if let Some(text) = text.strip_suffix("SM") {
        return Some(miles(text)? * MILE);
    }
    if let Some(text) = text.strip_suffix("KM") {
        return Some(number(text, 1..=3)? * 1000.0);
    }
    let (digits, suffix) = text.split_at_checked(4)?;
    let metres = if digits == "9999" { GOOD_VISIBILITY } else { number(digits, 4..=4)? };
    ["", "M", "NDV", "N", "NE", "E", "SE", "S", "SW", "W", "NW"].contains(&suffix).then_some(metres)
}

/// `10`, `3/4`, or `11/2` for one and a half.
fn miles(text: &str) -> Option<f64> {
    let Some((above, below)) = text.split_once('/') else { return number(text, 1..=3) };
    let (above, below) = (number(above, 1..=2)?, number(below, 1..=2)?);
    let (whole, part) = if above < below { (0.0, above) } else { ((above / 10.0).floor(), above % 10.0) };
    (part < below).then(|| whole + part / below)
}

fn weather(text: &str) -> Option<Phenomenon> {
    let intensity = i8::from(text.starts_with('+')) - i8::from(text.starts_with('-'));
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (vicinity, text) = text.strip_prefix("VC").map_or((false, text), |rest| (true, rest));
    let code = |pair: &[u8]| WEATHER_CODES.into_iter().find(|code| code.as_bytes() == pair);
    let codes: Vec<_> = text.as_bytes().chunks(2).map(code).collect::<Option<_>>()?;
    (!codes.is_empty()).then_some(Phenomenon { intensity, vicinity, codes })
}

fn height(text: &str) -> Option<f64> {
    Some(number(text, 3..=3)? * HEIGHT_STEP)
}

fn layer(text: &str) -> Option<Layer> {
    let (cover, base, kind) = (text.get(..3)?, text.get(3..6)?, text.get(6..)?);
    let amounts = [Amount::Few, Amount::Scattered, Amount::Broken, Amount::Overcast];
    let amount = amounts.into_iter().find(|amount| amount.code() == cover);
    let convective = [Convective::Towering, Convective::Cumulonimbus].into_iter().find(|it| it.code() == kind);
    let parts = [(amount.is_some(), cover), (height(base).is_some(), base), (convective.is_some(), kind)];
    let valid = parts.iter().all(|&(known, text)| known || is_missing(text));
    valid.then(|| Layer { amount, base: height(base), convective })
}

fn temperatures(text: &str) -> Option<[Option<f64>; 2]> {
    let read = |text: &str| {
        if is_missing(text) || text == "M" || text == "XX" {
            return Some(None);
        }
        let (sign, digits) = text.strip_prefix(['M', '-']).map_or((1.0, text), |digits| (-1.0, digits));
        Some(sign * number(digits, 2..=2)?).filter(|&degrees| degrees <= 60.0).map(Some)
    };
    let (air, dew) = text.strip_prefix("///").map(|dew| ("", dew)).or(text.split_once('/'))?;
    Some([read(air)?, read(dew)?])
}

fn is_pressure(text: &str) -> bool {
    ["Q????", "A????", "Q###", "QNH####", "QNH####INS", "QFE###", "QFE####"].iter().any(|shape| fits(text, shape))
}

fn is_unused(text: &str) -> bool {
    const STATUS: [&str; 7] = ["AUTO", "COR", "AMD", "RTD", "NSW", "SNOCLO", "$"];
    const MISSING: [&str; 6] = ["M", "/////KT", "/////MPS", "////SM", "////NDV", "VV///"];
    const WIND_SHEAR: [&str; 5] = ["WS", "ALL", "RWY", "TKOF", "LDG"];
    // A wind sector, the old form of a runway's state, and the state of the sea.
    const SHAPES: [&str; 10] = [
        "???V???",
        "##??????",
        "##CLRD??",
        "W??/S?",
        "WM??/S?",
        "W??/H?",
        "W??/H??",
        "W??/H???",
        "WM??/H??",
        "WM??/H???",
    ];
    let after = |prefix: &str, test: fn(&str) -> bool| text.strip_prefix(prefix).is_some_and(test);
    let is_runway = |rest: &str| fits(rest.split('/').next().unwrap_or(rest).trim_end_matches(['L', 'C', 'R']), "##");
    is_missing(text)
        || [&STATUS[..], &MISSING, &WIND_SHEAR].iter().any(|words| words.contains(&text))
        || SHAPES.iter().any(|shape| fits(text, shape))
        || is_correction(text)
        || is_colour_state(text)
        || after("R", is_runway)
        || after("RWY", is_runway)
        || text.starts_with("R/")
        || after("RE", |recent| is_missing(recent) || weather(recent).is_some())
        || after("RF", |rainfall| fits(rainfall, "??.?/???.?") || is_missing(rainfall))
}

/// CCA for the first correction, CCB for the second.
pub fn is_correction(text: &str) -> bool {
    text == "COR" || matches!(text.as_bytes(), [b'C', b'C', b'A'..=b'Z'])
}

fn is_colour_state(text: &str) -> bool {
    let colours = ["BLACK", "BLU+", "BLU", "WHT", "GRN", "YLO1", "YLO2", "YLO", "AMB", "RED"];
    let mut rest = text;
    while let Some(more) = colours.iter().find_map(|colour| rest.strip_prefix(colour)) {
        rest = more;
    }
    rest.is_empty()
}
