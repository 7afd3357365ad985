//! From METARs to weather, and back.

use super::{blend, presets};
use crate::metar::{self, Amount, Convective, Layer, Phenomenon, Report};
use crate::scene::{CloudLayer, Color, Genus, GroundFog, Metars, Sky, Weather, Wind};
use jiff::{Timestamp, ToSpan, civil::DateTime, tz::Offset};
use std::sync::{Arc, Mutex};

/// The middle of each amount's range of oktas.
const COVERS: [(Amount, f64); 4] =
    [(Amount::Few, 1.5 / 8.0), (Amount::Scattered, 3.5 / 8.0), (Amount::Broken, 6.0 / 8.0), (Amount::Overcast, 1.0)];
/// Millimetres an hour when light, moderate and heavy.
const RATES: [(&str, [f64; 3]); 4] =
    [("DZ", [0.1, 0.4, 1.0]), ("RA", [1.2, 5.0, 25.0]), ("SN", [0.5, 2.0, 5.0]), ("GR", [1.0, 4.0, 15.0])];
const DAY: f64 = 86_400.0;

/// The text is checked already. Every frame asks for it, so the latest is kept.
fn parsed(metars: &Metars) -> Arc<Vec<Report>> {
    static LATEST: Mutex<Option<(Metars, Arc<Vec<Report>>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().expect("no holder panics");
    latest.take_if(|(known, _)| known != metars);
    let texts = match metars {
        Metars::One(text) => std::slice::from_ref(text),
        Metars::Many(texts) => texts,
    };
    let read = || texts.iter().flat_map(|text| metar::parse(&text.0).unwrap_or_default()).collect();
    latest.get_or_insert_with(|| (metars.clone(), Arc::new(read()))).1.clone()
}

fn utc(seconds: f64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).unwrap_or_default())
}

/// The instant with a report's day and time that is nearest to `near`, in seconds since 1970.
fn dated([day, hour, minute]: [u8; 3], near: f64) -> f64 {
    let in_month = |shift: i32| {
        let date = utc(near).date().first_of_month().checked_add(shift.months()).ok()?.with().day(day as i8).build();
        Some(Offset::UTC.to_timestamp(date.ok()?.at(hour as i8, minute as i8, 0, 0)).ok()?.as_second() as f64)
    };
    (-1..=1).filter_map(in_month).min_by(|a, b| (a - near).abs().total_cmp(&(b - near).abs())).unwrap_or(near)
}

fn is_blank(report: &Report) -> bool {
    report.wind.is_none() && report.visibility.is_none() && report.layers.is_empty() && report.weather.is_empty()
}

/// Reports that tell of any weather, in order of time. Of two for one minute, the later is a correction.
fn in_order<'a>(reports: &'a [Report], sky: &Sky) -> Vec<(f64, &'a Report)> {
    // Without a date, they are taken to be from a month of 31 days.
    let first_day = reports.iter().find_map(|report| report.time).map_or(0.0, |[day, ..]| f64::from(day - 1) * DAY);
    let mut near = sky.clock(0.0).unwrap_or(first_day);
    let told = reports.iter().filter(|report| !is_blank(report));
    let date = |report: &'a Report| {
        near = dated(report.time?, near);
        Some((near, report))
    };
    let mut timed: Vec<_> = told.filter_map(date).collect();
    timed.reverse();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.dedup_by_key(|(time, _)| *time);
    timed
}

/// Why several reports cannot be played back, if they cannot.
pub fn check_playback(metars: &Metars, sky: &Sky) -> Result<(), String> {
    let reports = parsed(metars);
    if reports.len() < 2 {
        return Ok(());
    }
    if let Some(index) = reports.iter().position(|report| report.time.is_none()) {
        return Err(format!(
            "each of several reports needs a time such as `021250Z`, and number {} has none",
            index + 1
        ));
    }
    let mut stations = reports.iter().filter_map(|report| report.station.as_ref());
    if let Some((one, other)) = stations.next().and_then(|one| Some((one, stations.find(|other| *other != one)?))) {
        return Err(format!("the reports must be from one station, but there are {one} and {other}"));
    }
    let timed = in_order(&reports, sky);
    match (sky.clock(0.0), timed.first().zip(timed.last())) {
        (Some(clock), Some((first, last))) if !(first.0 - DAY..last.0 + DAY).contains(&clock) => {
            Err(format!("the reports run from {}Z to {}Z, more than a day from `sky.time`", utc(first.0), utc(last.0)))
        }
        _ => Ok(()),
    }
}

/// The weather between the two reports around the clock. Without `sky.time`, that starts at the first.
pub fn played_back(metars: &Metars, sky: &Sky, time: f64) -> Weather {
    let reports = parsed(metars);
    let timed = in_order(&reports, sky);
    let mut weather = match timed[..] {
        [] => reports.first().map(described).unwrap_or_default(),
        [(_, only)] => described(only),
        [(first, _), ..] => {
            let clock = sky.clock(time).unwrap_or(first + sky.rate * time);
            let next = timed.partition_point(|(at, _)| *at <= clock).clamp(1, timed.len() - 1);
            let ((from, before), (to, after)) = (timed[next - 1], timed[next]);
            blend::weather(&described(before), &described(after), (clock - from) / (to - from))
        }
    };
    weather.derived.blank = reports.iter().all(is_blank);
    weather.derived.timed = timed.len() > 1;
    weather.derived.skipped = reports.iter().flat_map(|report| report.skipped.clone()).take(20).collect();
    weather
}

/// The Magnus formula, as the logarithm of the vapour pressure of saturated air.
fn magnus(celsius: f64) -> f64 {
    17.625 * celsius / (243.04 + celsius)
}

fn described(report: &Report) -> Weather {
    let mut weather = Weather::default();
    let here = || report.weather.iter().filter(|phenomenon| !phenomenon.vicinity);
    let find = |codes: &[&str]| here().find(|phenomenon| phenomenon.codes.iter().any(|code| codes.contains(code)));
    // Blowing and drifting snow is lifted from the ground, and does not fall from cloud.
    let rate = |codes: &[&str], kind: usize| {
        let found = here().filter(|phenomenon| phenomenon.codes.iter().any(|code| codes.contains(code)));
        let strength = |it: &Phenomenon| if matches!(it.codes[0], "BL" | "DR") { 0 } else { it.intensity + 1 };
        found.map(|phenomenon| RATES[kind].1[strength(phenomenon) as usize]).fold(0.0, f64::max)
    };
    (weather.drizzle, weather.rain) = (rate(&["DZ"], 0), rate(&["RA", "UP"], 1));
    (weather.snow, weather.hail) = (rate(&["SN", "SG", "IC"], 2), rate(&["GR", "GS", "PL"], 3));

    if let Some(wind) = &report.wind {
        let direction = wind.direction.unwrap_or(weather.wind.direction);
        weather.wind = Wind { speed: wind.speed, direction, gust: wind.gust.unwrap_or(0.0) };
    }
    // 0000 stands for less than 50 m.
    let unreported = if find(&["FG"]).is_some() {
        500.0
    } else if here().count() > 0 {
        5000.0
    } else {
        10_000.0
    };
    weather.visibility = report.visibility.map_or(unreported, |metres| if metres > 0.0 { metres } else { 25.0 });
    weather.temperature = report.temperature.unwrap_or(if weather.snow > 0.0 { -2.0 } else { 15.0 });
    let typical = if weather.is_falling() || find(&["FG", "BR"]).is_some() { 0.95 } else { 0.6 };
    weather.humidity =
        report.dew_point.map_or(typical, |dew| (magnus(dew) - magnus(weather.temperature)).exp().min(1.0));

    weather.fog.height = if find(&["FG"]).is_some() { 120.0 } else { 400.0 };
    if find(&["MI", "BC", "PR"]).is_some() {
        weather.fog.ground = GroundFog { density: 0.12, height: 0.25 };
    }
    if find(&["DU", "SA", "DS", "SS", "PO"]).is_some() {
        weather.fog.color = Color([0.95, 0.78, 0.56]);
    } else if find(&["FU", "VA", "HZ"]).is_some() {
        weather.fog.color = Color([0.92, 0.87, 0.8]);
    }
    if let Some(thunder) = report.weather.iter().find(|phenomenon| phenomenon.codes.contains(&"TS")) {
        weather.lightning.rate = if thunder.vicinity { 2.0 } else { 8.0 + 4.0 * f64::from(thunder.intensity) };
    }
    add_layers(report, weather.is_falling() && find(&["SH"]).is_none(), &mut weather);
    weather.derived.station = report.station.clone();
    weather
}

fn add_layers(report: &Report, steady_fall: bool, weather: &mut Weather) {
    let obscured = report.vertical_visibility.map(|base| Layer {
        amount: Some(Amount::Overcast),
        base: Some(base),
        convective: None,
    });
    let layers: Vec<_> = report
        .layers
        .iter()
        .chain(&obscured)
        .filter(|it| it.amount.is_some() || it.base.is_some() || it.convective.is_some())
        .collect();
    for (index, layer) in layers.iter().enumerate() {
        let (amount, base) = (layer.amount.unwrap_or(Amount::Few), layer.base.unwrap_or(1000.0));
        let genus = match (layer.convective, amount) {
            (Some(Convective::Cumulonimbus), _) => Genus::Cumulonimbus,
            (Some(Convective::Towering), _) => Genus::ToweringCumulus,
            _ if base >= 5500.0 => Genus::Cirrus,
            _ if steady_fall && amount >= Amount::Broken && index + 1 == layers.len() => Genus::Nimbostratus,
            (_, Amount::Overcast) if base >= 2000.0 => Genus::Altostratus,
            _ if base >= 2400.0 => Genus::Altocumulus,
            _ if base < 350.0 => Genus::Stratus,
            (_, Amount::Broken | Amount::Overcast) => Genus::Stratocumulus,
            _ => Genus::Cumulus,
        };
        // An amount counts the layers below it too, as it does in North America.
        let (total, open) = (COVERS[amount as usize].1, 1.0 - weather.cloud_cover());
        let cover = if total < 1.0 { (1.0 - (1.0 - total) / open.max(1e-9)).max(0.05) } else { 1.0 };
        let mut cloud = CloudLayer { genus: Some(genus), cover, base: layer.base, ..CloudLayer::default() };
        let name: String = crate::scene::typed(serde_json::json!(genus));
        presets::complete(&name, &mut cloud);
        let mut names = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        weather
            .clouds
            .insert(names.find(|name| !weather.clouds.contains_key(name)).expect("the range is endless"), cloud);
    }
}

fn phenomena(weather: &Weather) -> Vec<Phenomenon> {
    let amounts = [weather.drizzle, weather.rain, weather.snow, weather.hail];
    let falling = RATES.iter().zip(amounts).filter(|((_, rates), amount)| *amount > rates[0] / 10.0);
    // The bounds lie half way between the rates, on a logarithmic scale.
    let grade =
        |rates: &[f64; 3], amount: f64| rates.windows(2).filter(|pair| amount * amount > pair[0] * pair[1]).count();
    let intensity = falling.clone().map(|((_, rates), amount)| grade(rates, amount) as i8 - 1).max().unwrap_or(0);
    let thunder = (weather.lightning.rate > 0.0).then_some("TS");
    let codes: Vec<_> = thunder.into_iter().chain(falling.map(|((code, _), _)| *code)).collect();
    let obscuring = match weather.visibility {
        metres if metres > 5000.0 || !codes.is_empty() => vec![],
        _ if weather.humidity < 0.8 => vec!["HZ"],
        ..1000.0 => vec!["FG"],
        _ => vec!["BR"],
    };
    let groups = [(intensity, codes), (0, obscuring)].into_iter().filter(|(_, codes)| !codes.is_empty());
    groups.map(|(intensity, codes)| Phenomenon { intensity, vicinity: false, codes }).collect()
}

/// What an observer would report, at `clock` seconds since 1970.
pub fn to_metar(weather: &Weather, clock: Option<f64>) -> String {
    let mut clouds: Vec<_> = weather.clouds.values().filter(|layer| layer.cover > 0.01).collect();
    clouds.sort_by(|a, b| a.base.partial_cmp(&b.base).unwrap_or(std::cmp::Ordering::Equal));
    let layers = clouds.into_iter().scan(1.0, |open, layer| {
        *open *= 1.0 - layer.cover;
        let grade = [2.5, 4.5, 7.99].into_iter().filter(|oktas| 8.0 * (1.0 - *open) > *oktas).count();
        let convective = match layer.genus {
            Some(Genus::Cumulonimbus) => Some(Convective::Cumulonimbus),
            genus => (genus == Some(Genus::ToweringCumulus)).then_some(Convective::Towering),
        };
        Some(Layer { amount: Some(COVERS[grade].0), base: layer.base, convective })
    });
    let Wind { speed, direction, gust } = weather.wind;
    let saturation = magnus(weather.temperature) + weather.humidity.max(0.01).ln();
    let report = Report {
        station: weather.derived.station.clone(),
        time: clock.map(utc).map(|at| [at.day(), at.hour(), at.minute()].map(|part| part as u8)),
        wind: Some(metar::Wind { direction: Some(direction), speed, gust: Some(gust) }),
        visibility: Some(weather.visibility),
        weather: phenomena(weather),
        layers: layers.collect(),
        temperature: Some(weather.temperature),
        dew_point: Some(243.04 * saturation / (17.625 - saturation)),
        ..Report::default()
    };
    report.to_string()
}
