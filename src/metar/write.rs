//! Reports as text, in the steps of WMO FM 15. Groups with no value are left out.

use super::{Amount, Convective, GOOD_VISIBILITY, HEIGHT_STEP, KNOT, Layer, Phenomenon, Report, Wind};
use std::fmt::{self, Display};

/// Metres; cloud below this rules out CAVOK.
const SIGNIFICANT_BASE: f64 = 1500.0;

impl Report {
    fn is_cavok(&self) -> bool {
        let is_high = |layer: &Layer| layer.convective.is_none() && layer.base >= Some(SIGNIFICANT_BASE);
        self.visibility >= Some(GOOD_VISIBILITY)
            && self.weather.is_empty()
            && self.vertical_visibility.is_none()
            && self.layers.iter().all(is_high)
    }

    fn write_conditions(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_cavok() {
            return write!(out, " CAVOK");
        }
        if let Some(metres) = self.visibility {
            write!(out, " {:04}", visibility_code(metres))?;
        }
        self.weather.iter().try_for_each(|phenomenon| write!(out, " {phenomenon}"))?;
        self.layers.iter().try_for_each(|layer| write!(out, " {layer}"))?;
        match self.vertical_visibility {
            Some(metres) => write!(out, " VV{}", height_code(metres)),
            None if self.layers.is_empty() => write!(out, " NSC"),
            None => Ok(()),
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "METAR {}", self.station.as_deref().filter(|name| name.len() == 4).unwrap_or("ZZZZ"))?;
        if let Some([day, hour, minute]) = self.time {
            write!(out, " {day:02}{hour:02}{minute:02}Z")?;
        }
        if let Some(wind) = &self.wind {
            write!(out, " {wind}")?;
        }
        self.write_conditions(out)?;
        match [self.temperature, self.dew_point] {
            [None, None] => Ok(()),
            both => write!(out, " {}", both.map(|it| it.map_or("//".into(), temperature_code)).join("/")),
        }
    }
}

impl Display for Wind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let knots = |speed: f64| ((speed / KNOT).round() as u32).min(199);
        let speed = knots(self.speed);
        match self.direction {
            _ if speed == 0 => return write!(out, "00000KT"),
            // North is 360, as 000 means calm.
            Some(degrees) => write!(out, "{:02}0", ((degrees.rem_euclid(360.0) / 10.0).round() as u32 + 35) % 36 + 1)?,
            None => write!(out, "VRB")?,
        }
        match self.gust.map(knots).filter(|&gust| gust > speed) {
            Some(gust) => write!(out, "{speed:02}G{gust:02}KT"),
            None => write!(out, "{speed:02}KT"),
        }
    }
}

impl Display for Phenomenon {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = ["-", "", "+"][(self.intensity.signum() + 1) as usize];
        write!(out, "{sign}{}{}", if self.vicinity { "VC" } else { "" }, self.codes.concat())
    }
}

impl Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (amount, base) = (self.amount.map_or("///", Amount::code), self.base.map_or("///".into(), height_code));
        write!(out, "{amount}{base}{}", self.convective.map_or("", Convective::code))
    }
}

/// Rounds down, but not for a float's last digits.
fn whole(value: f64) -> u32 {
    (value + 1e-6) as u32
}

fn visibility_code(metres: f64) -> u32 {
    match whole(metres) {
        metres @ 0..800 => metres / 50 * 50,
        metres @ 800..5000 => metres / 100 * 100,
        metres @ 5000..10_000 => metres / 1000 * 1000,
        _ => 9999,
    }
}

fn height_code(metres: f64) -> String {
    format!("{:03}", whole(metres / HEIGHT_STEP).min(999))
}

/// Halves round up, and M00 is just below freezing.
fn temperature_code(degrees: f64) -> String {
    format!("{}{:02}", if degrees.is_sign_negative() { "M" } else { "" }, (degrees + 0.5).floor().abs().min(99.0))
}

#[cfg(test)]
mod tests {
    use super::super::parse;
    use super::*;

    #[test]
    fn reports_print_back_as_they_were_read() {
        for text in [
            "METAR EGXY 021250Z 27015G28KT 3000 +TSRA VCSH FEW007 BKN029CB OVC110 12/11",
            "METAR EGXY 310000Z 00000KT 0050 FZFG VV001 M00/M03",
            "METAR EGXY 021250Z 360105KT 9999 ///015 BKN///TCU 05///",
            "METAR ZZZZ VRB02KT CAVOK ///M01",
            "METAR ZZZZ 7000 -DZ NSC",
            "METAR ZZZZ NSC",
        ] {
            assert_eq!(parse(text).unwrap()[0].to_string(), text);
        }
    }

    #[test]
    fn values_take_the_steps_of_the_code() {
        assert_eq!([49.0, 799.0, 4999.0, 9999.0, 1e9].map(visibility_code), [0, 750, 4900, 9000, 9999]);
        assert_eq!([-2.5, -0.4, 0.4, 2.5].map(temperature_code), ["M02", "M00", "00", "03"]);
        assert_eq!(Wind { direction: Some(-2.0), speed: 5.0, gust: Some(5.0) }.to_string(), "36010KT");
        assert!((0..1000).all(|steps| height_code(f64::from(steps) * HEIGHT_STEP) == format!("{steps:03}")));
    }

    #[test]
    fn cavok_needs_no_weather_and_no_low_or_convective_cloud() {
        let is_cavok = |text| parse(text).unwrap()[0].to_string().contains("CAVOK");
        assert!(is_cavok("10SM BKN050"));
        assert!(!["9000 NSC", "9999 FEW049", "9999 FEW060CB", "9999 VCSH", "9999 FEW///"].into_iter().any(is_cavok));
    }
}
