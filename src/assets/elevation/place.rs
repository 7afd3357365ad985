//! Where a raster lies. Every datum is taken for WGS 84, which NAD83 and ETRS89 are within two metres of.

use glam::{DVec2, dvec2};

/// Metres, at the equator.
const RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;

// Krüger's series in the third flattening, good to a millimetre in a zone (Karney 2011, "Transverse Mercator with an
// accuracy of a few nanometers", equations 14, 35 and 36).
const N: f64 = FLATTENING / (2.0 - FLATTENING);
const N2: f64 = N * N;
const N3: f64 = N2 * N;
const UTM_RADIUS: f64 = 0.9996 * RADIUS / (1.0 + N) * (1.0 + N2 / 4.0);
const ALPHA: [f64; 3] = [N / 2.0 - N2 * 2.0 / 3.0 + N3 * 5.0 / 16.0, N2 * 13.0 / 48.0 - N3 * 0.6, N3 * 61.0 / 240.0];
const BETA: [f64; 3] = [N / 2.0 - N2 * 2.0 / 3.0 + N3 * 37.0 / 96.0, N2 / 48.0 + N3 / 15.0, N3 * 17.0 / 480.0];
/// From conformal latitude to geodetic.
const DELTA: [f64; 3] = [N * 2.0 - N2 * 2.0 / 3.0 - N3 * 2.0, N2 * 7.0 / 3.0 - N3 * 1.6, N3 * 56.0 / 15.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum System {
    Degrees,
    Utm {
        zone: u16,
        south: bool,
    },
    WebMercator,
    /// With its EPSG code, if it has one.
    Other(Option<u16>),
}

#[derive(Clone, Debug)]
pub struct Place {
    pub(super) system: System,
    pub(super) name: String,
    /// The centre of the north-west sample, in degrees or in metres of the projection.
    pub(super) first: DVec2,
    /// To the next column and row, so y is negative.
    pub(super) step: DVec2,
    pub(super) columns: u32,
}

impl Place {
    /// From a name like N43E006, which is the centre of the south-west sample.
    pub(super) fn of_tile(name: &str, side: u32) -> Option<Self> {
        let degrees = |text: &[u8], letters: &[u8; 2]| {
            let sign = [1.0, -1.0][letters.iter().position(|letter| letter.eq_ignore_ascii_case(&text[0]))?];
            Some(sign * text[1..].iter().try_fold(0, |sum, &d| Some(sum * 10 + char::from(d).to_digit(10)?))? as f64)
        };
        let corner = |text: &[u8]| Some(dvec2(degrees(&text[3..], b"EW")?, degrees(&text[..3], b"NS")?));
        let on_earth = |at: &DVec2| at.x.abs() <= 180.0 && (-90.0..90.0).contains(&at.y);
        let first = name.as_bytes().windows(7).filter_map(corner).find(on_earth)? + DVec2::Y;
        let step = dvec2(1.0, -1.0) / f64::from(side - 1);
        Some(Self { system: System::Degrees, name: "WGS 84 (EPSG:4326)".into(), first, step, columns: side })
    }

    /// Of its first sample, in degrees, if its system says.
    pub fn latitude(&self) -> Option<f64> {
        (!matches!(self.system, System::Other(_))).then(|| self.system.unproject(self.first).y)
    }

    /// Metres east and south between neighbouring samples, at the middle of a raster of this size.
    pub fn spacing(&self, size: [u32; 2]) -> DVec2 {
        let middle = self.first + self.step * (DVec2::from(size.map(f64::from)) - 1.0) / 2.0;
        let (sin, cos) = self.system.unproject(middle).y.to_radians().sin_cos();
        let radians = match self.system {
            System::Degrees => self.step.map(f64::to_radians),
            System::WebMercator => self.step * dvec2(1.0, cos) / RADIUS,
            System::Utm { .. } | System::Other(_) => return self.step.abs(),
        };
        // The radii of the parallel and of the meridian.
        let e2 = FLATTENING * (2.0 - FLATTENING);
        let w2 = 1.0 - e2 * sin * sin;
        radians.abs() * dvec2(cos, (1.0 - e2) / w2) * RADIUS / w2.sqrt()
    }

    /// From this raster's sample coordinates to another's; (0, 0) is the centre of the first sample.
    pub fn mapping_to(&self, other: &Place) -> Result<impl Fn(DVec2) -> DVec2 + Sync + use<>, String> {
        let same = self.system == other.system && self.system != System::Other(None);
        if !same && [self, other].iter().any(|place| matches!(place.system, System::Other(_))) {
            return Err(format!(
                "{} cannot be converted to {}: bring both into one system with `gdalwarp -t_srs EPSG:<code>`",
                self.name, other.name
            ));
        }
        let [(from, first, step), (to, to_first, to_step)] = [self, other].map(|p| (p.system, p.first, p.step));
        let middle = to.unproject(to_first + to_step * dvec2(f64::from(other.columns) / 2.0, 0.0)).x;
        Ok(move |sample: DVec2| {
            let mut at = first + step * sample;
            if !same || from == System::Degrees {
                at = from.unproject(at);
                // Longitudes may run from 0 to 360, or across the date line.
                at.x -= ((at.x - middle) / 360.0).round() * 360.0;
                at = to.project(at);
            }
            (at - to_first) / to_step
        })
    }
}

impl System {
    pub(super) fn projected(code: Option<u16>) -> Self {
        match code {
            Some(code @ (32601..=32660 | 32701..=32760 | 25828..=25838 | 26901..=26923)) => {
                Self::Utm { zone: code % 100, south: code > 32700 }
            }
            Some(3857 | 3785) => Self::WebMercator,
            _ => Self::Other(code),
        }
    }

    /// From longitude and latitude in degrees.
    pub(super) fn project(self, degrees: DVec2) -> DVec2 {
        let latitude = degrees.y.to_radians();
        match self {
            Self::Degrees | Self::Other(_) => degrees,
            Self::WebMercator => dvec2(degrees.x.to_radians(), latitude.tan().asinh()) * RADIUS,
            Self::Utm { zone, south } => {
                let (meridian, origin) = utm_origin(zone, south);
                let (sin, cos) = (degrees.x - meridian).to_radians().sin_cos();
                let e = (FLATTENING * (2.0 - FLATTENING)).sqrt();
                let tan = (latitude.tan().asinh() - e * (e * latitude.sin()).atanh()).sinh();
                let sphere = dvec2((sin / tan.hypot(cos)).asinh(), tan.atan2(cos));
                origin + (sphere + series(ALPHA, sphere)) * UTM_RADIUS
            }
        }
    }

    /// To longitude and latitude in degrees.
    pub(super) fn unproject(self, at: DVec2) -> DVec2 {
        match self {
            Self::Degrees | Self::Other(_) => at,
            Self::WebMercator => dvec2(at.x / RADIUS, (at.y / RADIUS).sinh().atan()).map(f64::to_degrees),
            Self::Utm { zone, south } => {
                let (meridian, origin) = utm_origin(zone, south);
                let plane = (at - origin) / UTM_RADIUS;
                let sphere = plane - series(BETA, plane);
                let conformal = (sphere.y.sin() / sphere.x.cosh()).asin();
                let latitude = conformal + series(DELTA, dvec2(0.0, conformal)).y;
                dvec2(meridian + sphere.x.sinh().atan2(sphere.y.cos()).to_degrees(), latitude.to_degrees())
            }
        }
    }
}

/// A zone's central meridian, and the coordinates at which that meets the equator.
fn utm_origin(zone: u16, south: bool) -> (f64, DVec2) {
    (f64::from(zone) * 6.0 - 183.0, dvec2(5e5, if south { 1e7 } else { 0.0 }))
}

fn series(terms: [f64; 3], at: DVec2) -> DVec2 {
    let term = |at: DVec2| dvec2(at.y.cos() * at.x.sinh(), at.y.sin() * at.x.cosh());
    terms.iter().zip([2.0, 4.0, 6.0]).map(|(factor, order)| term(at * order) * *factor).sum()
}
