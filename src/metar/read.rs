//! From text to reports: where each starts and ends, and what is no report at all.

use super::Report;
use super::groups::{Group, ends_observation, fits, is_correction};
use super::words::{self, Word};

const MAX_BYTES: usize = 1 << 20;
const MAX_REPORTS: usize = 2000;
const EXPECTED: &str = "expected a METAR, such as `EGLL 021250Z 27015KT 3000 RA OVC010 12/11`";
const EXPECTED_GROUP: &str = "expected wind, visibility, weather or cloud, such as `27015KT 3000 RA OVC010`";
const EXPECTED_TIME: &str = "expected a time as day, hour and minute in UTC, such as `021250Z`";
const FORECAST: &str = "expected a METAR, but this is a TAF, which is a forecast";

/// A byte offset, and what is wrong there.
type Fault = (usize, &'static str);

/// One or more reports, never none.
pub fn parse(text: &str) -> Result<Vec<Report>, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("expected at most 1 MB of METAR text, but got {} bytes", text.len()));
    }
    let text = text.trim_start_matches('\u{feff}');
    let mut reports = Vec::new();
    for mut rest in words::split(text).split(|word| word.text == "=") {
        while let Some(first) = rest.first() {
            if reports.len() == MAX_REPORTS {
                return Err(words::point_at(text, first.offset, &format!("expected at most {MAX_REPORTS} reports")));
            }
            let own;
            (own, rest) = rest.split_at(report_length(rest));
            reports.push(read(own).map_err(|(offset, message)| words::point_at(text, offset, message))?);
        }
    }
    if reports.is_empty() { Err(words::point_at(text, 0, EXPECTED)) } else { Ok(reports) }
}

/// What comes before the weather. Any part may be absent.
struct Heading<'a> {
    /// By METAR or SPECI.
    announced: bool,
    station: Option<&'a Word>,
    time: Option<&'a Word>,
    length: usize,
}

impl<'a> Heading<'a> {
    fn of(words: &'a [Word]) -> Self {
        let text = |at: usize| words.get(at).map_or("", |word| word.text.as_str());
        let announced = ["METAR", "SPECI"].contains(&text(0));
        let at = usize::from(announced) + usize::from(is_correction(text(announced.into())));
        // Without a time after it, a name could be weather or prose.
        let named = is_station(text(at))
            && (is_time(text(at + 1))
                || Group::parse(text(at)).is_none()
                    && (announced
                        || ["AUTO", "CAVOK", "NIL"].contains(&text(at + 1))
                        || is_wind(text(at + 1))
                        || fits(text(at + 1), "######")));
        let after = at + usize::from(named);
        let time = words.get(after).filter(|word| is_time(&word.text) || named && fits(&word.text, "######"));
        Self { announced, station: named.then(|| &words[at]), time, length: after + usize::from(time.is_some()) }
    }
}

fn is_station(text: &str) -> bool {
    (3..=4).contains(&text.len())
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        // Remarks give the time of the next report after NEXT.
        && !["TAF", "RMK", "NEXT"].contains(&text)
}

/// Whether it is meant as a time; it need not be a possible one.
fn is_time(text: &str) -> bool {
    text.strip_suffix('Z').is_some_and(|digits| digits.len() > 3 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_wind(text: &str) -> bool {
    matches!(Group::parse(text), Some(Group::Wind(_)))
}

/// How many words belong to the first report. A line break alone may be only a wrap.
fn report_length(words: &[Word]) -> usize {
    let (mut has_wind, mut in_appendix) = (false, false);
    for (at, word) in words.iter().enumerate().skip(Heading::of(words).length) {
        let (next, wind) = (Heading::of(&words[at..]), is_wind(&word.text));
        let is_nil = words.get(at + next.length).is_some_and(|word| word.text == "NIL");
        let is_headed = next.station.is_some() && (next.time.is_some() || is_nil);
        let starts = match (word.starts_line, in_appendix) {
            (true, true) => is_headed || word.text == "TAF",
            (true, false) => is_headed || word.text == "TAF" || has_wind && (wind || next.length > 0),
            (false, true) => is_headed && next.announced,
            (false, false) => is_headed,
        };
        if starts && at > 0 {
            return at;
        }
        has_wind |= wind;
        in_appendix |= word.text != "NOSIG" && ends_observation(&word.text);
    }
    words.len()
}

fn read_time(word: &Word) -> Result<[u8; 3], Fault> {
    let digits = word.text.trim_end_matches('Z');
    match [0, 2, 4].map(|at| digits.get(at..at + 2).and_then(|pair| pair.parse().ok())) {
        [Some(day @ 1..=31), Some(hour @ 0..24), Some(minute @ 0..60)] if digits.len() == 6 => Ok([day, hour, minute]),
        _ => Err((word.offset, EXPECTED_TIME)),
    }
}

fn read(words: &[Word]) -> Result<Report, Fault> {
    let heading = Heading::of(words);
    let body = &words[heading.length..];
    let observation = &body[..body.iter().take_while(|word| !ends_observation(&word.text)).count()];
    let mut before_cloud = observation.iter().take(3);
    if let Some(word) = before_cloud.find(|word| word.text == "TAF" || fits(&word.text, "####/####")) {
        return Err((word.offset, FORECAST));
    }
    let (station, time) = (heading.station.map(|word| word.text.clone()), heading.time.map(read_time).transpose()?);
    let mut report = Report { station, time, ..Report::default() };
    let understood = read_observation(observation, &mut report);
    // Prose holds the odd group by chance: "up", "2024".
    let plain_words = report.skipped.iter().filter(|text| !text.contains(|c: char| c.is_ascii_digit())).count();
    let unmistakable = time.is_some() || report.wind.is_some() || !report.layers.is_empty();
    match (understood > if unmistakable { 0 } else { plain_words }, heading.time) {
        (true, _) => Ok(report),
        // A station whose sensors are down sends its status alone.
        (false, Some(_)) if !body.is_empty() && report.skipped.is_empty() => Ok(report),
        (false, Some(time)) => Err((body.first().unwrap_or(time).offset, EXPECTED_GROUP)),
        (false, None) => Err((words[0].offset, EXPECTED)),
    }
}

/// Returns how many groups told of the weather.
fn read_observation(mut words: &[Word], report: &mut Report) -> usize {
    let (mut understood, mut past_pressure) = (0, false);
    while let [word, rest @ ..] = words {
        // `1 1/2SM` is one group.
        let fraction = rest.first().filter(|next| fits(&word.text, "#") && fits(&next.text, "#/#SM"));
        let joined = fraction.map(|next| format!("{}{}", word.text, next.text));
        words = &rest[usize::from(fraction.is_some())..];
        match Group::parse(joined.as_ref().unwrap_or(&word.text)) {
            Some(Group::Unused) => continue,
            Some(Group::Nothing) => {}
            Some(Group::Pressure) => past_pressure |= understood > 0,
            Some(Group::Temperatures(both)) => [report.temperature, report.dew_point] = both,
            Some(Group::Wind(wind)) if report.wind.is_none() => report.wind = Some(wind),
            // A second one is the minimum.
            Some(Group::Visibility(metres)) if !past_pressure => _ = report.visibility.get_or_insert(metres),
            Some(Group::Weather(phenomenon)) if !past_pressure => report.weather.push(phenomenon),
            Some(Group::Layer(layer)) if !past_pressure => report.layers.push(layer),
            Some(Group::VerticalVisibility(metres)) if !past_pressure => report.vertical_visibility = Some(metres),
            // After the pressure, some stations add remarks without RMK.
            _ => {
                report.skipped.extend([word].into_iter().chain(fraction).map(|word| word.text.clone()));
                continue;
            }
        }
        understood += 1;
    }
    understood
}

#[cfg(test)]
mod tests {
    use super::super::{Amount, Convective, KNOT, Layer, Phenomenon, Wind};
    use super::*;

    const CLEAN: &str =
        "METAR EGXY 021250Z 27015G28KT 3000 -SHRA VCTS BKN010CB 12/M01 Q1003 TEMPO 30030KT 0800 +RA RMK NEXT 021800Z";

    fn one(text: &str) -> Report {
        let [report] = parse(text).unwrap().try_into().unwrap();
        report
    }

    #[test]
    fn every_part_of_the_observation_is_read_and_the_trend_is_not() {
        let expected = Report {
            station: Some("EGXY".into()),
            time: Some([2, 12, 50]),
            wind: Some(Wind { direction: Some(270.0), speed: 15.0 * KNOT, gust: Some(28.0 * KNOT) }),
            visibility: Some(3000.0),
            weather: vec![
                Phenomenon { intensity: -1, vicinity: false, codes: vec!["SH", "RA"] },
                Phenomenon { intensity: 0, vicinity: true, codes: vec!["TS"] },
            ],
            layers: vec![Layer {
                amount: Some(Amount::Broken),
                base: Some(304.8),
                convective: Some(Convective::Cumulonimbus),
            }],
            temperature: Some(12.0),
            dew_point: Some(-1.0),
            ..Report::default()
        };
        assert_eq!(one(CLEAN), expected);
    }

    #[test]
    fn pasted_text_reads_like_clean_text() {
        let gaps = ["\t", "\u{a0}", "\r\n     "].map(|gap| CLEAN.replace(' ', gap));
        let frames = [("\u{feff}", "=\r\n"), ("2024/01/02 12:50\n", "\n\n"), ("202401021250 ", " ="), ("“", "”")];
        let framed = frames.map(|(before, after)| format!("{before}{CLEAN}{after}"));
        for text in gaps.into_iter().chain(framed).chain([CLEAN.to_lowercase(), CLEAN.replace("METAR ", "")]) {
            assert_eq!(one(&text), one(CLEAN), "{text}");
            for separator in ["\n", "=", "\r\n\r\n"] {
                assert_eq!(parse(&[text.as_str(); 3].join(separator)).unwrap(), vec![one(CLEAN); 3], "{text}");
            }
        }
    }

    #[test]
    fn fragments_need_no_station_or_time() {
        let reports = parse("27015KT 3000 RA\nOVC010 NOSIG\nVRB02MPS CAVOK = TSRA = SASA 021250Z NIL").unwrap();
        let summary = reports.iter().map(|it| (it.station.as_deref(), it.weather.len(), it.layers.len()));
        assert_eq!(summary.collect::<Vec<_>>(), [(None, 1, 1), (None, 0, 0), (None, 1, 0), (Some("SASA"), 0, 0)]);
    }

    #[test]
    fn visibility_is_the_prevailing_one_in_metres() {
        let miles = [("1 1/2SM", 2414.016), ("M1/4SM", 402.336), ("P6SM", 9656.064), ("15/16SM", 1508.76)];
        for (text, metres) in miles.into_iter().chain([("9999NDV", 1e4), ("4000 0900SE", 4e3), ("25KM", 25e3)]) {
            let report = one(text);
            assert!((report.visibility.unwrap() - metres).abs() < 1e-6 && report.skipped.is_empty(), "{text}");
        }
    }

    #[test]
    fn standard_groups_of_no_use_are_not_listed() {
        let text = "EGXY 021250Z CCA /////KT 200V280 //// R09L/P1500U // VV/// ///// Q0998 RETS WS R27 W12/S3 BLACKRED";
        assert_eq!(one(text), Report { station: Some("EGXY".into()), time: Some([2, 12, 50]), ..Report::default() });
    }

    #[test]
    fn absurd_groups_are_skipped() {
        let report = one("EGXY 021250Z 40010KT 270999KT 1/0SM 1 0/0SM FEW0é0 雨 OVC010 99/99");
        assert_eq!(report.skipped, ["40010KT", "270999KT", "1/0SM", "1", "0/0SM", "FEW0é0", "雨", "99/99"]);
        assert_eq!((report.wind, report.visibility, report.layers.len()), (None, None, 1));
    }

    #[test]
    fn other_text_is_refused_at_its_place() {
        for (text, place, message) in [
            (" = ", "line 1, column 1", EXPECTED),
            ("look up, the sky is red", "line 1, column 1", EXPECTED),
            ("EGXY 021250Z CAVOK\nTAF EGXY 021100Z 0212/0318 CAVOK", "line 2, column 1", FORECAST),
            ("EGXY 021100Z 0212/0318 27015KT", "line 1, column 14", FORECAST),
            ("EGXY 021250Z nice day", "line 1, column 14", EXPECTED_GROUP),
            ("EGXY 021250Z", "line 1, column 6", EXPECTED_GROUP),
        ] {
            assert_eq!(parse(text).unwrap_err().lines().next().unwrap(), format!("{place}: {message}"));
        }
        let expected = format!("line 2, column 6: {EXPECTED_TIME}\nEGXY 329999Z CAVOK\n     ^");
        assert_eq!(parse("\r\nEGXY\t329999Z CAVOK\r\n").unwrap_err(), expected);
    }

    #[test]
    fn a_long_line_is_cut_round_the_fault() {
        let error = parse(&format!("{0}EGXY 329999Z CAVOK={0}", "CAVOK=".repeat(50))).unwrap_err();
        let [_, line, caret] = error.lines().collect::<Vec<_>>().try_into().unwrap();
        assert!(line.len() < 110 && line[caret.len() - 1..].starts_with("329999Z"), "{error}");
    }

    #[test]
    fn too_much_text_is_refused() {
        assert_eq!(parse(&"CAVOK=".repeat(MAX_REPORTS)).unwrap().len(), MAX_REPORTS);
        assert!(parse(&"CAVOK=".repeat(MAX_REPORTS + 1)).unwrap_err().contains("2000 reports"));
        assert!(parse(&"RA ".repeat(MAX_BYTES / 2)).unwrap_err().contains("1 MB"));
    }
}
