//! Where the sun, the moon and the stars stand. Chapters are those of Meeus, Astronomical Algorithms, 2nd edition.

use glam::{DMat3, DVec3, dvec3};
use solar_positioning::{SolarPositions, delta_t, time::JulianDate};

const DAY: f64 = 86_400.0;
const DAYS_PER_CENTURY: f64 = 36_525.0;
const J2000_UNIX_SECONDS: f64 = 946_728_000.0;
const J2000_JULIAN_DATE: f64 = 2_451_545.0;
/// Metres.
const ASTRONOMICAL_UNIT: f64 = 149_597_870_700.0;

pub struct Place {
    /// Degrees.
    pub latitude: f64,
    /// Degrees, east positive.
    pub longitude: f64,
    /// Metres.
    pub altitude: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Body {
    /// Degrees clockwise from north.
    pub azimuth: f64,
    /// Degrees; topocentric, without refraction.
    pub elevation: f64,
    /// Metres.
    pub distance: f64,
}

struct Moment {
    /// Since J2000, in universal time, which follows the earth's turning.
    days: f64,
    /// Seconds by which the uniform time of orbits is ahead.
    delta_t: f64,
}

impl Moment {
    fn at(unix_seconds: f64) -> Self {
        // The solar theory ends at the years -2000 and 6000, and the estimate of delta T at 3000.
        let limit = 39.9 * DAYS_PER_CENTURY;
        let days = ((unix_seconds - J2000_UNIX_SECONDS) / DAY).clamp(-limit, limit);
        let year = 2000.0 + 100.0 * days / DAYS_PER_CENTURY;
        Self { days, delta_t: delta_t::estimate(year.clamp(-500.0, 3000.0)).unwrap_or_default() }
    }

    /// A polynomial in centuries of uniform time, from degrees to radians.
    fn angle(&self, coefficients: [f64; 3]) -> f64 {
        let centuries = (self.days + self.delta_t / DAY) / DAYS_PER_CENTURY;
        coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * centuries + coefficient).to_radians()
    }

    /// From the equator and equinox of the date to east, up and south (chapter 12).
    fn horizon_from_equator(&self, place: &Place) -> DMat3 {
        let turned = (280.460_618_37 + 360.985_647_366_29 * self.days + place.longitude).to_radians();
        let sidereal = turned + self.angle([0.0, 0.0, 0.000_387_933]);
        let (up, east) = (unit(sidereal, place.latitude.to_radians()), dvec3(-sidereal.sin(), sidereal.cos(), 0.0));
        DMat3::from_cols(east, up, east.cross(up)).transpose()
    }

    /// A body that lies at `geocentric`, in metres on equatorial axes of the date.
    fn observe(&self, geocentric: DVec3, place: &Place) -> Body {
        Body::at(self.horizon_from_equator(place) * geocentric - place.offset_from_centre())
    }
}

impl Place {
    /// Metres east, up and south of the earth's centre, on the WGS 84 ellipsoid.
    fn offset_from_centre(&self) -> DVec3 {
        let (radius, eccentricity_squared) = (6_378_137.0, 0.006_694_38);
        let (sin, cos) = self.latitude.to_radians().sin_cos();
        let shrink = (1.0 - eccentricity_squared * sin * sin).sqrt();
        dvec3(0.0, radius * shrink + self.altitude, radius * eccentricity_squared * sin * cos / shrink)
    }
}

impl Body {
    fn at(local: DVec3) -> Self {
        Self {
            azimuth: local.x.atan2(-local.z).to_degrees().rem_euclid(360.0),
            elevation: local.y.atan2(local.x.hypot(local.z)).to_degrees(),
            distance: local.length(),
        }
    }
}

fn unit(longitude: f64, latitude: f64) -> DVec3 {
    dvec3(latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin())
}

/// By NREL's Solar Position Algorithm.
pub fn sun(unix_seconds: f64, place: &Place) -> Body {
    let moment = Moment::at(unix_seconds);
    let date = JulianDate::new(J2000_JULIAN_DATE + moment.days, moment.delta_t);
    // Only a time that is not a number fails, and it spreads as it does for the moon.
    let geocentric = date.and_then(|date| SolarPositions::new().for_time_from_julian(date)).map_or(DVec3::NAN, |sun| {
        let distance = sun.earth_radius_vector().unwrap_or(1.0) * ASTRONOMICAL_UNIT;
        unit(sun.right_ascension().to_radians(), sun.declination().to_radians()) * distance
    });
    moment.observe(geocentric, place)
}

/// Mean elongation, the sun's anomaly, the moon's anomaly and its argument of latitude (chapter 47).
const LUNAR_ARGUMENTS: [[f64; 3]; 4] = [
    [297.850_192, 445_267.111_403, -0.001_882],
    [357.529_109, 35_999.050_291, -0.000_154],
    [134.963_396, 477_198.867_506, 0.008_741],
    [93.272_095, 483_202.017_523, -0.003_654],
];

/// Multiples of the arguments; their sine's weight in longitude (degrees), their cosine's in distance (km).
const LUNAR_ORBIT: [([i8; 4], f64, f64); 25] = [
    ([0, 0, 1, 0], 6.288_774, -20_905.0),
    ([2, 0, -1, 0], 1.274_027, -3699.0),
    ([2, 0, 0, 0], 0.658_314, -2956.0),
    ([0, 0, 2, 0], 0.213_618, -570.0),
    ([0, 1, 0, 0], -0.185_116, 49.0),
    ([0, 0, 0, 2], -0.114_332, -3.0),
    ([2, 0, -2, 0], 0.058_793, 246.0),
    ([2, -1, -1, 0], 0.057_066, -152.0),
    ([2, 0, 1, 0], 0.053_322, -171.0),
    ([2, -1, 0, 0], 0.045_758, -205.0),
    ([0, 1, -1, 0], -0.040_923, -130.0),
    ([1, 0, 0, 0], -0.034_720, 109.0),
    ([0, 1, 1, 0], -0.030_383, 105.0),
    ([2, 0, 0, -2], 0.015_327, 10.0),
    ([0, 0, 1, 2], -0.012_528, 0.0),
    ([0, 0, 1, -2], 0.010_980, 80.0),
    ([4, 0, -1, 0], 0.010_675, -35.0),
    ([0, 0, 3, 0], 0.010_034, -23.0),
    ([4, 0, -2, 0], 0.008_548, -22.0),
    ([2, 1, -1, 0], -0.007_888, 24.0),
    ([2, 1, 0, 0], -0.006_766, 31.0),
    ([1, 0, -1, 0], -0.005_163, -8.0),
    ([1, 1, 0, 0], 0.004_987, -17.0),
    ([2, -1, 1, 0], 0.004_036, -13.0),
    ([2, 0, 2, 0], 0.003_994, -10.0),
];

/// Multiples of the arguments, and their sine's weight in latitude (degrees).
const LUNAR_LATITUDE: [([i8; 4], f64); 13] = [
    ([0, 0, 0, 1], 5.128_122),
    ([0, 0, 1, 1], 0.280_602),
    ([0, 0, 1, -1], 0.277_693),
    ([2, 0, 0, -1], 0.173_237),
    ([2, 0, -1, 1], 0.055_413),
    ([2, 0, -1, -1], 0.046_271),
    ([2, 0, 0, 1], 0.032_573),
    ([0, 0, 2, 1], 0.017_198),
    ([2, 0, 1, -1], 0.009_266),
    ([0, 0, 2, -1], 0.008_822),
    ([2, -1, 0, -1], 0.008_216),
    ([2, 0, -2, -1], 0.004_324),
    ([2, 0, 1, 1], 0.004_200),
];

/// By the largest terms of ELP-2000/82.
pub fn moon(unix_seconds: f64, place: &Place) -> Body {
    let moment = Moment::at(unix_seconds);
    let arguments = LUNAR_ARGUMENTS.map(|argument| moment.angle(argument));
    let phase = |multiples: [i8; 4]| (0..4).map(|i| f64::from(multiples[i]) * arguments[i]).sum::<f64>();
    let (mut longitude, mut kilometres) = (moment.angle([218.316_448, 481_267.881_234, -0.001_579]), 385_000.56);
    for (multiples, ahead, farther) in LUNAR_ORBIT {
        let (sin, cos) = phase(multiples).sin_cos();
        longitude += ahead.to_radians() * sin;
        kilometres += farther * cos;
    }
    let latitude: f64 = LUNAR_LATITUDE.iter().map(|&(multiples, north)| north * phase(multiples).sin()).sum();
    let equator_from_ecliptic = DMat3::from_rotation_x(moment.angle([23.439_291, -0.013_004, 0.0]));
    moment.observe(equator_from_ecliptic * unit(longitude, latitude.to_radians()) * kilometres * 1000.0, place)
}

/// Degrees to add to a true elevation in standard air, by Sæmundsson's formula (chapter 16).
pub fn refraction(elevation: f64) -> f64 {
    // The formula holds down to sunset. Below, it fades slowly enough that a body never seems to turn back.
    let (lowest, fade_span) = (-1.0, 4.0);
    let held = elevation.max(lowest);
    let arcminutes = 1.02 / (held + 10.3 / (held + 5.11)).to_radians().tan();
    let faded = ((lowest - elevation) / fade_span).clamp(0.0, 1.0);
    arcminutes.max(0.0) / 60.0 * (1.0 - faded * faded * (3.0 - 2.0 * faded))
}

/// From J2000 equatorial axes to +X east, +Y up and -Z north, with precession (chapter 21).
pub fn horizon_from_catalogue(unix_seconds: f64, place: &Place) -> DMat3 {
    let moment = Moment::at(unix_seconds);
    let arcseconds = [[0.0, 2306.2181, 0.30188], [0.0, 2004.3109, -0.42665], [0.0, 2306.2181, 1.09468]];
    let [zeta, theta, z] = arcseconds.map(|terms| moment.angle(terms) / 3600.0);
    let precession = DMat3::from_rotation_z(z) * DMat3::from_rotation_y(-theta) * DMat3::from_rotation_z(zeta);
    moment.horizon_from_equator(place) * precession
}

#[cfg(test)]
mod tests {
    use super::*;

    fn direction(body: Body) -> DVec3 {
        unit(body.azimuth.to_radians(), body.elevation.to_radians())
    }

    #[test]
    fn bodies_stand_where_pvlib_and_pyephem_put_them() {
        for row in include_str!("../../../tests/data/ephemeris.csv").lines().skip(1) {
            let values: Vec<f64> = row.split(',').map(|value| value.parse().unwrap()).collect();
            let pair = |at: usize| unit(values[at].to_radians(), values[at + 1].to_radians());
            let (time, place) = (values[0], Place { latitude: values[1], longitude: values[2], altitude: 0.0 });
            let (sun, moon) = (sun(time, &place), moon(time, &place));
            let star = Body::at(horizon_from_catalogue(time, &place) * pair(10));
            for (body, column, limit) in [(sun, 3, 0.01), (moon, 5, 0.05), (star, 8, 0.02)] {
                assert!(direction(body).angle_between(pair(column)).to_degrees() < limit, "{body:?} in {row}");
            }
            let [to_sun, to_moon] = [sun, moon].map(|body| direction(body) * body.distance);
            let lit = (1.0 + (to_sun - to_moon).angle_between(-to_moon).cos()) / 2.0;
            // PyEphem's fraction is seen from the earth's centre.
            assert!((lit - values[7]).abs() < 0.01, "{lit} in {row}");
        }
    }

    #[test]
    fn distant_years_and_the_poles_are_finite() {
        for (year, latitude) in [1000.0, 3001.0, 1e9].into_iter().flat_map(|year| [(year, -90.0), (year, 90.0)]) {
            let (time, place) = ((year - 1970.0) * 365.25 * DAY, Place { latitude, longitude: 540.0, altitude: 3e3 });
            assert!(sun(time, &place).elevation.abs() < 24.1 && moon(time, &place).elevation.abs() < 31.0);
            assert!((horizon_from_catalogue(time, &place).determinant() - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn refraction_is_continuous_and_keeps_the_order_of_elevations() {
        assert!((refraction(-0.57) - 0.57).abs() < 0.01);
        assert_eq!([refraction(-90.0), refraction(90.0)], [0.0; 2]);
        for elevation in (-9000..9000).map(|step| f64::from(step) / 100.0) {
            assert!((refraction(elevation + 0.01) - refraction(elevation)).abs() < 0.003, "{elevation}");
        }
    }
}
