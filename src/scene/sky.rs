//! The settings of the physical sky, and its clock.

use super::Color;
use jiff::civil::DateTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const YEARS: std::ops::RangeInclusive<i16> = 1..=5000;

/// A physical sky, in place of `environment`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sky {
    /// The clock at time 0, such as "2026-06-21T19:30:00+02:00".
    pub time: Option<Time>,
    /// For a `time` with no offset: a name such as "Europe/Zurich", or an offset such as "+02:00".
    pub zone: Option<Zone>,
    /// Degrees north. Default: 45.
    #[schemars(range(min = -90, max = 90))]
    pub latitude: Option<f64>,
    /// Degrees east. Default: the meridian of the time's offset.
    #[schemars(range(min = -360, max = 360))]
    pub longitude: Option<f64>,
    /// Metres of the scene's ground above the sea.
    #[schemars(range(min = -500, max = 9000))]
    pub altitude: f64,
    /// Seconds on the clock for each second of the timeline. Clouds drift, and surfaces dry, at this rate too.
    #[schemars(range(min = 0, max = 10_000_000))]
    pub rate: f64,
    /// Where the sun stands, in place of a time and a place.
    #[schemars(extend("x-excludes" = ["time", "zone", "latitude", "longitude"]))]
    pub sun: Option<Bearing>,
    /// Where the moon stands. Its phase follows from the sun.
    pub moon: Option<Bearing>,
    /// Multiplies the light of the stars.
    #[schemars(range(min = 0, max = 1000))]
    pub stars: f32,
    /// The optical depth of dust high in the air, which pales the sky and reddens the sun.
    #[schemars(range(min = 0, max = 3))]
    pub haze: f32,
    /// The colour of the land around, which lights things from below.
    pub ground_albedo: Color,
}

impl Default for Sky {
    fn default() -> Self {
        Self {
            time: None,
            zone: None,
            latitude: None,
            longitude: None,
            altitude: 0.0,
            rate: 1.0,
            sun: None,
            moon: None,
            stars: 1.0,
            haze: 0.01,
            ground_albedo: Color([0.19, 0.2, 0.17]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bearing {
    /// Degrees clockwise from north.
    pub azimuth: f64,
    /// Degrees above the horizon.
    #[schemars(range(min = -90, max = 90))]
    pub elevation: f64,
}

impl Default for Bearing {
    fn default() -> Self {
        Self { azimuth: 215.0, elevation: 38.0 }
    }
}

impl Bearing {
    /// With +Y up and north along -Z.
    pub fn direction(self) -> glam::DVec3 {
        super::UpAxis::Y.orbit_direction(180.0 - self.azimuth, self.elevation)
    }
}

/// An ISO 8601 date and time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "time"))]
pub struct Time(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "zone"))]
pub struct Zone(pub String);

pub fn parse_zone(text: &str) -> Result<TimeZone, String> {
    let zone = DateTimeParser::new().parse_time_zone(text.trim());
    zone.map_err(|_| format!("`{text}` is not a time zone; give a name such as \"Europe/Zurich\", or \"+02:00\""))
}

/// The time on the wall, and its offset if the text gives one or names a zone.
pub fn parse_time(text: &str) -> Result<(DateTime, Option<Offset>), String> {
    let refuse = |cause: &dyn std::fmt::Display| {
        format!("expected a date and a time such as \"2026-06-21T19:30:00+02:00\", found \"{text}\": {cause}")
    };
    let pieces = Pieces::parse(text.trim()).map_err(|_| refuse(&"it is not a real date and time, in that order"))?;
    let wall = pieces.date().to_datetime(pieces.time().ok_or_else(|| refuse(&"it has no time of day"))?);
    if !YEARS.contains(&wall.year()) {
        return Err(refuse(&format!("the year must be from {} to {}", YEARS.start(), YEARS.end())));
    }
    let zone = pieces.to_time_zone().map_err(|cause| refuse(&cause))?;
    Ok((wall, pieces.to_numeric_offset().or_else(|| zone.map(|zone| offset_in(&zone, wall)))))
}

/// A time that the clocks skip or repeat takes the offset from before the change.
fn offset_in(zone: &TimeZone, wall: DateTime) -> Offset {
    use jiff::tz::AmbiguousOffset::{Fold, Gap, Unambiguous};
    match zone.to_ambiguous_timestamp(wall).offset() {
        Unambiguous { offset } | Gap { before: offset, .. } | Fold { before: offset, .. } => offset,
    }
}

fn unix_seconds(wall: DateTime, offset: Option<Offset>) -> f64 {
    offset.unwrap_or(Offset::UTC).to_timestamp(wall).map_or(0.0, |instant| instant.as_duration().as_secs_f64())
}

/// The weighted sum of some times, written with the first one's offset. Times with none share it.
pub fn blend_times<'a>(terms: impl Iterator<Item = (f64, &'a str)>) -> Option<String> {
    let terms: Vec<_> = terms.map(|(weight, text)| Some((weight, parse_time(text).ok()?))).collect::<Option<_>>()?;
    let shared = terms.iter().find_map(|(_, (_, offset))| *offset);
    let seconds = |&(wall, offset): &(DateTime, Option<Offset>)| unix_seconds(wall, offset.or(shared));
    let first = seconds(&terms.first()?.1);
    let sum = first + terms.iter().map(|(weight, time)| weight * (seconds(time) - first)).sum::<f64>();
    written(sum, shared)
}

fn written(seconds: f64, offset: Option<Offset>) -> Option<String> {
    let instant = Timestamp::from_duration(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()?;
    Some(match offset {
        Some(offset) => instant.display_with_offset(offset).to_string(),
        None => Offset::UTC.to_datetime(instant).to_string(),
    })
}

/// A time some seconds earlier, in the same form.
pub fn rewind_time(text: &str, seconds: f64) -> Option<String> {
    let (wall, offset) = parse_time(text).ok()?;
    written(unix_seconds(wall, offset) - seconds, offset)
}

impl Sky {
    /// `time` in seconds since 1970, and its offset from UTC. None also if it lacks a zone.
    pub fn start(&self) -> Option<(f64, Offset)> {
        let (wall, offset) = parse_time(&self.time.as_ref()?.0).ok()?;
        let offset = offset.or_else(|| Some(offset_in(&parse_zone(&self.zone.as_ref()?.0).ok()?, wall)))?;
        Some((unix_seconds(wall, Some(offset)), offset))
    }

    /// Seconds since 1970 at a time of the timeline.
    pub fn clock(&self, time: f64) -> Option<f64> {
        self.start().map(|(start, _)| start + self.rate * time)
    }

    /// The key at fault, and why.
    pub(super) fn fault(&self) -> Option<(&'static str, &'static str)> {
        let placed = [
            ("zone", self.zone.is_some()),
            ("latitude", self.latitude.is_some()),
            ("longitude", self.longitude.is_some()),
        ];
        match (&self.time, placed.into_iter().find(|(_, given)| *given)) {
            (None, Some((key, _))) => Some((key, "needs `sky.time`")),
            (Some(_), _) if self.start().is_none() => {
                Some(("time", "needs an offset, such as `+02:00` or `Z` at its end, or else `sky.zone`"))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(time: &str, zone: Option<&str>) -> Option<f64> {
        Sky { time: Some(Time(time.into())), zone: zone.map(|zone| Zone(zone.into())), ..Sky::default() }.clock(0.0)
    }

    #[test]
    fn one_instant_has_many_spellings() {
        for (time, zone) in [
            ("2026-06-21T19:30:00+02:00", None),
            (" 2026-06-21 17:30z ", None),
            ("2026-06-21T19:30[Europe/Zurich]", None),
            ("2026-06-21 19:30", Some("europe/zurich")),
            ("2026-06-21T13:30", Some("-04:00")),
        ] {
            assert_eq!(clock(time, zone), Some(1_782_063_000.0), "{time}");
        }
        assert_eq!(clock("2026-06-21T19:30", None), None);
    }

    #[test]
    fn times_blend_across_midnight_and_offsets() {
        let middle = |from, to| blend_times([(0.5, from), (0.5, to)].into_iter()).unwrap();
        assert_eq!(middle("2026-06-21T22:00+02:00", "2026-06-22T02:00Z"), "2026-06-22T01:00:00+02:00");
        assert_eq!(middle("2026-06-21 06:00", "2026-06-21 07:00"), "2026-06-21T06:30:00");
    }
}
