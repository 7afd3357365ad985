//! Clear air around a round earth: its tables of transmittance and multiple scattering (Hillaire 2020).

use glam::{Vec3A, vec3a};
use std::f32::consts::PI;
use std::sync::{Arc, Mutex};

/// Metres.
pub const EARTH_RADIUS: f32 = 6.36e6;
const TOP: f32 = 1e5;
/// Over which the air with its high haze, and the low aerosol, thin by a factor of e.
pub const SCALE_HEIGHTS: [f32; 2] = [8000.0, 1200.0];
/// Per metre at sea level, over the bands of the sRGB primaries.
pub const RAYLEIGH: Vec3A = vec3a(6.5e-6, 12.4e-6, 29.0e-6);
const OZONE: Vec3A = vec3a(2.35e-6, 1.7e-6, 0.1e-6);
/// An Ångström exponent of about 1, with a luminance of 1.
pub const AEROSOL_SPECTRUM: Vec3A = vec3a(0.89, 1.015, 1.18);
pub const AEROSOL_ALBEDO: f32 = 0.95;
/// The cosine of the lowest light that the tables hold.
const DEEPEST: f32 = -0.36;

/// Extinction per metre at the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gases {
    pub rayleigh: Vec3A,
    pub haze: Vec3A,
    pub aerosol: Vec3A,
    pub ground_albedo: Vec3A,
}

/// A stretch of a ray.
#[derive(Clone, Copy)]
pub struct Point {
    pub distance: f32,
    pub height: f32,
    /// The shares of the light here that reach the ray's start, by each kind of scattering.
    pub rayleigh: Vec3A,
    pub mie: Vec3A,
}

/// Bilinear over the unit square.
struct Grid<const W: usize, const H: usize>(Vec<Vec3A>);

impl<const W: usize, const H: usize> Grid<W, H> {
    fn from_rows<R: Fn(f32) -> Vec3A>(row: impl Fn(f32) -> R) -> Self {
        let rows = (0..H).map(|y| row(y as f32 / (H - 1) as f32));
        Self(rows.flat_map(|row| (0..W).map(move |x| row(x as f32 / (W - 1) as f32))).collect())
    }

    fn at(&self, u: f32, v: f32) -> Vec3A {
        let (x, y) = (u.clamp(0.0, 0.99999) * (W - 1) as f32, v.clamp(0.0, 0.99999) * (H - 1) as f32);
        let (column, row) = (x as usize, y as usize);
        let along = |row: usize| self.0[row * W + column].lerp(self.0[row * W + column + 1], x - column as f32);
        along(row).lerp(along(row + 1), y - row as f32)
    }
}

pub struct Atmosphere {
    pub gases: Gases,
    transmittance: Grid<64, 32>,
    /// Fourth roots, which vary slowly through twilight.
    multiple: Grid<40, 12>,
}

/// The tables follow from the gases.
impl std::fmt::Debug for Atmosphere {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.gases.fmt(out)
    }
}

fn horizon_cosine(height: f32) -> f32 {
    -(height * (2.0 * EARTH_RADIUS + height)).sqrt() / (EARTH_RADIUS + height)
}

fn height_along(height: f32, rise: f32, distance: f32) -> f32 {
    let radius = EARTH_RADIUS + height;
    let gain = distance * (distance + 2.0 * radius * rise);
    (height + gain / (radius + (radius * radius + gain).sqrt())).max(0.0)
}

/// To the ground or to space, and whether it is the ground.
fn ray_end(height: f32, rise: f32) -> (f32, bool) {
    let (along, grounded) = ((EARTH_RADIUS + height) * rise, rise < horizon_cosine(height));
    let reach = |shell: f32| (along * along + (shell - height) * (2.0 * EARTH_RADIUS + shell + height)).max(0.0).sqrt();
    (if grounded { -along - reach(0.0) } else { reach(TOP) - along }.max(0.0), grounded)
}

impl Point {
    /// The cosine of a light from the vertical here. `toward` is its cosine from the ray.
    pub fn light_rise(&self, start_height: f32, start_rise: f32, toward: f32) -> f32 {
        ((EARTH_RADIUS + start_height) * start_rise + self.distance * toward) / (EARTH_RADIUS + self.height)
    }
}

pub fn rayleigh_phase(cosine: f32) -> f32 {
    3.0 / (16.0 * PI) * (1.0 + cosine * cosine)
}

/// `haze_phase` in `lib/air.wesl`, with its narrow peak spread into the broad lobe.
pub fn haze_phase(cosine: f32) -> f32 {
    let (g, spread) = (0.7, 1.49 - 1.4 * cosine);
    (0.12 + 0.88 * (1.0 - g * g) / (spread * spread.sqrt())) / (4.0 * PI)
}

impl Gases {
    pub fn ozone(&self, height: f32) -> Vec3A {
        OZONE * (1.0 - (height - 25e3).abs() / 15e3).max(0.0) * f32::from(self.rayleigh.x > 0.0)
    }

    /// Visits a ray from `from` metres on. Returns the transmittance of that part.
    pub fn march(&self, (height, rise): (f32, f32), from: f32, steps: u32, mut visit: impl FnMut(Point)) -> Vec3A {
        let (end, grounded) = ray_end(height, rise);
        // Steps are shortest where the air is densest.
        let eased = |share: f32| if grounded { share * (2.0 - share) } else { share * share };
        let place = |step: f32| from + (end - from).max(0.0) * eased(step / steps as f32);
        (0..steps).map(|step| step as f32).fold(Vec3A::ONE, |through, step| {
            let (distance, length) = (place(step).midpoint(place(step + 1.0)), place(step + 1.0) - place(step));
            let height = height_along(height, rise, distance);
            let [high, low] = SCALE_HEIGHTS.map(|scale| (-height / scale).exp());
            let (rayleigh, dust) = (self.rayleigh * high, self.haze * high + self.aerosol * low);
            let extinction = rayleigh + dust + self.ozone(height) + 1e-20;
            let lost = (extinction * length).map(|depth| -(-depth).exp_m1());
            let share = through * lost / extinction;
            visit(Point { distance, height, rayleigh: rayleigh * share, mie: dust * AEROSOL_ALBEDO * share });
            through * (1.0 - lost)
        })
    }
}

/// Places spread over the sphere: 12 cosines from the vertical, closer near the horizon, each with its weight.
fn rings() -> impl Iterator<Item = (f32, f32)> {
    (0..12).map(|ring| (ring as f32 + 0.5) / 6.0 - 1.0).map(|root| (root * root.abs(), root.abs() / 6.0))
}

/// Cosines between a ring's rays and a light, at three azimuths.
fn around(rise: f32, light_rise: f32) -> [f32; 3] {
    [0.866, 0.0, -0.866]
        .map(|turn| rise * light_rise + turn * ((1.0 - rise * rise) * (1.0 - light_rise * light_rise)).max(0.0).sqrt())
}

impl Atmosphere {
    /// The latest is kept, as most frames have the air of the one before.
    pub fn of(gases: Gases) -> Arc<Self> {
        static LATEST: Mutex<Option<Arc<Atmosphere>>> = Mutex::new(None);
        let mut latest = LATEST.lock().expect("no holder panics");
        latest.take_if(|known| known.gases != gases);
        latest.get_or_insert_with(|| Arc::new(Self::new(gases))).clone()
    }

    fn new(gases: Gases) -> Self {
        let transmittance = Grid::from_rows(|v| {
            let (height, horizon) = (v * v * TOP, horizon_cosine(v * v * TOP));
            move |u| gases.march((height, horizon + 1e-6 + u * u * (1.0 - horizon)), 0.0, 20, drop)
        });
        let mut atmosphere = Self { gases, transmittance, multiple: Grid(Vec::new()) };
        atmosphere.multiple = Grid::from_rows(|v| atmosphere.multiple_at_height(v * v * TOP * 0.6 + 10.0));
        atmosphere
    }

    /// Second-order light, and the geometric series of the orders after it.
    fn multiple_at_height(&self, height: f32) -> impl Fn(f32) -> Vec3A {
        let ray = |(rise, weight): (f32, f32)| {
            let (mut points, (distance, grounded)) = (Vec::new(), ray_end(height, rise));
            let through = self.gases.march((height, rise), 0.0, 10, |point| points.push(point));
            let ground = Point { distance, height: 0.0, rayleigh: through * f32::from(grounded), mie: Vec3A::ZERO };
            (rise, weight, points, ground)
        };
        let rays: Vec<_> = rings().map(ray).collect();
        let scattered = |points: &[Point]| points.iter().map(|point| point.rayleigh + point.mie).sum::<Vec3A>();
        let returned: Vec3A = rays.iter().map(|(_, weight, points, _)| scattered(points) * *weight).sum();
        move |u| {
            let root = (1.0 + (-DEEPEST).sqrt()) * u - (-DEEPEST).sqrt();
            let (light_rise, mut sum) = (root * root.abs(), Vec3A::ZERO);
            for (rise, weight, points, ground) in &rays {
                for toward in around(*rise, light_rise) {
                    let lit =
                        |point: &Point| self.transmittance(point.height, point.light_rise(height, light_rise, toward));
                    let air: Vec3A = points.iter().map(|point| (point.rayleigh + point.mie) * lit(point)).sum();
                    let slant = ground.light_rise(height, light_rise, toward).max(0.0);
                    let land = ground.rayleigh * self.gases.ground_albedo * lit(ground) * slant;
                    sum += (air / 4.0 + land) / PI * (*weight / 3.0);
                }
            }
            (sum / (1.0 - returned).max(Vec3A::splat(0.05))).powf(0.25)
        }
    }

    /// Toward space, with the horizon cutting across a disc as wide as the sun's.
    pub fn transmittance(&self, height: f32, rise: f32) -> Vec3A {
        let horizon = horizon_cosine(height);
        let above = (rise - horizon) / (1.0 - horizon);
        self.transmittance.at(above.max(0.0).sqrt(), (height / TOP).sqrt()) * (above * 110.0 + 0.5).clamp(0.0, 1.0)
    }

    /// The mean radiance of light that has scattered already, for each lux above the air.
    pub fn multiple(&self, height: f32, rise: f32) -> Vec3A {
        let u = (rise.abs().sqrt().copysign(rise) + (-DEEPEST).sqrt()) / (1.0 + (-DEEPEST).sqrt());
        let root = self.multiple.at(u, (height / (TOP * 0.6)).sqrt());
        (root * root) * (root * root)
    }

    /// On level ground from the sky alone, for each lux above the air; and for air that glows with 1 nit.
    pub fn skylight(&self, light_rise: f32) -> [Vec3A; 2] {
        let mut sums = [Vec3A::ZERO; 2];
        for (rise, weight) in rings().filter(|(rise, _)| *rise > 0.0) {
            let slanted = 4.0 * PI * weight * rise;
            self.gases.march((0.0, rise), 0.0, 16, |point| {
                for toward in around(rise, light_rise) {
                    let local = point.light_rise(0.0, light_rise, toward);
                    // Three azimuths would miss the forward lobe, most of which lands on the ground.
                    let dust = (1.0 + 0.9 * light_rise.max(0.0)) / (4.0 * PI)
                        * (1.0 + 1.2 * light_rise.max(0.0) * (rise - 0.5));
                    let single = (point.rayleigh * rayleigh_phase(toward) + point.mie * dust)
                        * self.transmittance(point.height, local);
                    sums[0] +=
                        (single + (point.rayleigh + point.mie) * self.multiple(point.height, local)) * slanted / 3.0;
                }
                sums[1] += (point.rayleigh + point.mie) * slanted;
            });
        }
        sums
    }
}
