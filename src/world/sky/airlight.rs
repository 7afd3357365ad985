//! The light that the air adds along every ray from the camera: the sky, and aerial perspective, in one table.
//!
//! A texel holds a source function: the radiance that the path would have if it were opaque. That is smooth even
//! where opacity is not, and shaders find opacity in closed form. The key light's forward lobe is too narrow for
//! a table, so its weight rides in alpha.

use super::atmosphere::{AEROSOL_ALBEDO, Point, haze_phase, rayleigh_phase};
use super::daylight::Level;
use super::{Sky, luminance, smoothstep};
use glam::{Vec3A, Vec4};
use half::{f16, slice::HalfFloatSliceExt};

/// Azimuths from the sun, and elevations. As in `lib/air.wesl`.
const SIZE: [u32; 2] = [24, 65];
/// Metres. Slices are even up to about `NEAR`, and grow by one ratio from there to `FAR`. One more reaches `SPACE`.
const NEAR: f32 = 3.0;
const FAR: f32 = 60_000.0;
const SPACE: f32 = 1e6;
/// Rays end on the land, which lies at least this far below the camera.
const LEAST_DROP: f32 = 25.0;
/// The moon's disc is shown dimmed, and its full aureole would drown it.
const MOON_AUREOLE: f32 = 0.3;

/// Slices for each doubling of distance.
pub fn slice_scale(slices: u32) -> f32 {
    (slices - 2) as f32 / (1.0 + FAR / NEAR).log2()
}

/// The slices that start within a distance.
pub fn slices_within(distance: f32, slices: u32) -> u32 {
    (((1.0 + distance / NEAR).log2() * slice_scale(slices)) as u32 + 2).min(slices - 1)
}

pub struct Airlight {
    pub size: [u32; 3],
    /// Of the whole path to each slice, under the mean shade of the clouds.
    pub mean: Vec<f16>,
    /// Of the stretch that ends at each slice. Its lobe is unshaded, and in units of the beam at the camera. Empty unless asked for.
    pub local: Vec<f16>,
    /// The colour of the lobe.
    pub tint: Vec3A,
}

/// The part of a ray between two slices.
struct Stretch {
    /// Whose shares are of the stretch's opacity.
    points: Vec<(Point, Level)>,
    /// The share of the light at the camera that comes from it.
    weight: Vec3A,
    /// The share of its opacity that dust and droplets scatter.
    hazy: Vec3A,
}

/// Light that is even over a few degrees, and the lobe's weight without and with the clouds' shade.
type Glow = [Vec3A; 3];

impl Sky {
    fn stretches(&self, rise: f32, slices: u32) -> Vec<Stretch> {
        let (air, height) = (&self.daylight.air, self.height());
        let end = |slice: u32| {
            if slice + 1 < slices { NEAR * ((slice as f32 / slice_scale(slices)).exp2() - 1.0) } else { SPACE }
        };
        let to_land = height.max(LEAST_DROP) / (-rise).max(1e-9);
        let (mut through, mut past_ozone) = (Vec3A::ONE, Vec3A::ONE);
        let stretch = |slice: u32| {
            let (from, to) = (end(slice - 1).min(to_land), end(slice).min(to_land));
            let before = air.columns(height, rise, from);
            let depths_to =
                |distance| air.depths((air.columns(height, rise, distance) - before).as_vec4().max(Vec4::splat(1e-9)));
            let [gas, dust, fog] = depths_to(to);
            let depth = gas + dust + fog + 1e-20;
            let opacity = depth.map(|depth| -(-depth).exp_m1());
            let mut points = Vec::new();
            if slice + 1 == slices && rise >= 0.0 && gas.y > fog.y {
                let share = past_ozone / opacity;
                let keep = |point: Point| {
                    points.push(Point { rayleigh: point.rayleigh * share, mie: point.mie * share, ..point })
                };
                air.atmosphere.gases.march((height.max(0.0), rise), from, 12, keep);
            } else {
                // Half of the stretch's light comes from before this point.
                let median = -(-0.5 * opacity.y).ln_1p();
                let bisect = |(near, far): (f32, f32), _| match near.midpoint(far) {
                    middle if depths_to(middle).iter().sum::<Vec3A>().y > median => (near, middle),
                    middle => (middle, far),
                };
                let even = depth.y < 0.2 && (rise * (to - from)).abs() < air.scale_heights.w;
                let (near, far) = (0..if even { 0 } else { 4 }).fold((from, to.min(4.0 * FAR)), bisect);
                let (distance, share) = (near.midpoint(far), past_ozone / depth);
                let (height, mie) = ((height + rise * distance).max(0.0), dust * AEROSOL_ALBEDO + fog * air.fog_color);
                points.push(Point { distance, height, rayleigh: gas * share, mie: mie * share });
                past_ozone *= (-air.atmosphere.gases.ozone(height) * (to - from)).exp();
            }
            let weight = through * opacity + 1e-30;
            through *= 1.0 - opacity;
            Stretch {
                points: points.into_iter().map(|point| (point, self.daylight.level(point.height))).collect(),
                weight,
                hazy: (dust + fog * air.fog_color) / depth,
            }
        };
        (1..slices).map(stretch).collect()
    }

    /// `toward` is the cosine between the ray and the sun. The moon's light is taken as even all round.
    fn glow(&self, stretch: &Stretch, rise: f32, toward: f32, flash: Vec3A) -> Glow {
        let (daylight, [sun, moon]) = (&self.daylight, self.daylight.sources);
        // A light under the horizon shows no lobe, and its glow has many colours.
        let in_lobe = smoothstep(-0.03, -0.005, daylight.key().toward.y) * daylight.key.1;
        let mut sums = [Vec3A::ZERO; 3];
        for (point, level) in &stretch.points {
            let rises = [point.light_rise(self.height().max(0.0), sun.toward.y, toward), moon.toward.y];
            sums[0] += (point.rayleigh + point.mie) * (daylight.diffuse(level, point.height, rises, rise) + flash);
            for (index, (source, cosine)) in [(sun, toward), (moon, 0.55)].into_iter().enumerate() {
                let beam =
                    source.lux * daylight.air.atmosphere.transmittance(point.height, rises[index]) * level.through_fog;
                let lobe = if index == daylight.key.0 { in_lobe } else { 0.0 };
                let even = point.rayleigh * rayleigh_phase(cosine) + point.mie * haze_phase(cosine) * (1.0 - lobe);
                sums[0] += beam * even * level.through_clouds;
                let lobe = lobe * if index == 1 { MOON_AUREOLE } else { 1.0 };
                sums[1] += beam * point.mie * lobe;
                sums[2] += beam * point.mie * lobe * level.through_clouds;
            }
        }
        sums
    }

    /// Exposed.
    pub fn airlight(&self, slices: u32, with_local: bool) -> Airlight {
        let (sun, flash) = (self.daylight.sources[0].toward, Vec3A::from(self.flash_in_air()) / self.exposure);
        let key_rise = self.daylight.key().toward.y.max(0.0);
        let to_key = self.stretches(key_rise, slices);
        let lobe: Vec3A = to_key.iter().map(|it| self.glow(it, key_rise, 1.0, flash)[1] * it.weight).sum();
        let lobe = lobe / to_key.iter().map(|it| it.weight).sum::<Vec3A>() + 1e-20;
        let (tint, beam) = (lobe / luminance(lobe), self.daylight.key_lux(self.height()));

        let [columns, rows] = SIZE.map(|side| side as usize);
        let mut tables =
            [true, with_local].map(|wanted| vec![Vec4::ZERO; usize::from(wanted) * columns * rows * slices as usize]);
        for row in 0..rows {
            let root = 2.0 * row as f32 / (rows - 1) as f32 - 1.0;
            let rise = root * root.abs();
            let stretches = self.stretches(rise, slices);
            let mut nearby: Vec<Option<Glow>> = vec![None; stretches.len()];
            for column in 0..columns {
                let turn = 1.0 - 2.0 * (column as f32 / (columns - 1) as f32).powi(2);
                let toward = rise * sun.y + turn * ((1.0 - rise * rise) * (1.0 - sun.y * sun.y)).max(0.0).sqrt();
                let phase = haze_phase(if self.daylight.key.0 == 0 { toward } else { 0.55 });
                // The colour that the lobe's one number misses goes with the even light.
                let texel = |even: Vec3A, missed: Vec3A, lobe: f32| {
                    ((even + missed * phase) * self.exposure).extend(lobe).clamp(Vec4::splat(-6e4), Vec4::splat(6e4))
                };
                let (mut sums, mut total) = ([Vec3A::ZERO; 2], Vec3A::ZERO);
                for (index, stretch) in stretches.iter().enumerate() {
                    // Once the air before it is opaque, what a stretch holds hardly matters.
                    let hidden = stretch.weight.max_element() < 1e-6 * total.min_element() && total.y > 0.99;
                    let known = nearby[index].filter(|_| hidden);
                    let [even, lobe, shaded] =
                        *nearby[index].insert(known.unwrap_or_else(|| self.glow(stretch, rise, toward, flash)));
                    sums = [sums[0] + even * stretch.weight, sums[1] + shaded * stretch.weight];
                    total += stretch.weight;
                    let place = ((index + 1) * rows + row) * columns + column;
                    let mean_lobe = luminance(sums[1] / total);
                    tables[0][place] =
                        texel(sums[0] / total, sums[1] / total - tint * mean_lobe, mean_lobe * self.exposure);
                    if with_local {
                        let unit = beam * stretch.hazy;
                        let strength = (lobe / (unit + 1e-20)).min_element().min(4.0);
                        tables[1][place] = texel(even, shaded * (1.0 - unit * strength / (lobe + 1e-20)), strength);
                    }
                }
            }
        }
        let [mean, local] = tables.map(|mut table| {
            let slice = (columns * rows).min(table.len());
            table.copy_within(slice..2 * slice, 0);
            let mut halves = vec![f16::ZERO; 4 * table.len()];
            halves.convert_from_f32_slice(bytemuck::cast_slice(&table));
            halves
        });
        Airlight { size: [SIZE[0], SIZE[1], slices], mean, local, tint }
    }
}
