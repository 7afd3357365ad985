//! A lidar's sweep: where each ray goes, and what comes back through the weather.

use super::{Optics, Sky, View, World, turn_of};
use crate::math::Chance;
use crate::scene::{FogVolume, Lidar, Pattern, PointFrame, UpAxis, VolumeShape, Weather};
use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, DVec4, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// The reflectance that still returns from the end of the range in clear air, as data sheets give it.
const FAINTEST: f64 = 0.1;
/// Drops and flakes are seen for this many metres, in a beam of this many square metres.
const NEAR_FIELD: f64 = 8.0;
const BEAM_AREA: f64 = 1e-4;
/// Fog returns from about this many metres, with a chance of this many times its optical depth there.
const FOG_RANGE: f64 = 2.0;
const FOG_ECHO: f64 = 0.6;
const VOLUME_STEPS: u32 = 8;

/// A ray to cast.
#[derive(Clone, Copy)]
pub struct Beam {
    pub origin: DVec3,
    /// Of length 1.
    pub direction: DVec3,
    /// Where it starts and ends.
    pub span: [f64; 2],
    /// Unless 0, it meets only the instances of this group.
    pub group: u32,
}

/// What a beam met; all zero for nothing.
#[derive(Clone, Copy, Default)]
pub struct Struck {
    /// The normal, and the distance.
    pub surface: [f32; 4],
    pub albedo: [f32; 4],
    pub hit: super::flow::Hit,
    pub id: u32,
}

pub struct Point {
    pub position: [f32; 3],
    pub intensity: f32,
    pub ring: u16,
    /// Seconds since the sweep began.
    pub time: f32,
    /// 0 for a false return.
    pub id: u32,
}

pub struct Sweep {
    pub lidar: Arc<Lidar>,
    /// The lidar's pose at some times, in order. The last is the frame's.
    pub poses: Vec<(f64, DAffine3)>,
    pub duration: f64,
}

/// From a lidar's axes to its mount's. One on a part has that part's axes; any other stands upright.
pub fn mounting(lidar: &Lidar, up: UpAxis) -> DAffine3 {
    let given = lidar.orientation.and_then(|turn| DVec4::from(turn).try_normalize());
    let turn = DMat3::from_quat(given.map_or(turn_of(lidar.rotation), DQuat::from_vec4));
    let on_part = lidar.mount.as_ref().is_some_and(|mount| mount.part.is_some());
    let upright = if on_part { DMat3::IDENTITY } else { up.upright() * UpAxis::Z.upright().transpose() };
    DAffine3::from_mat3_translation(turn * upright, lidar.position.into())
}

fn evenly([from, to]: [f64; 2], index: usize, count: usize) -> f64 {
    from + (to - from) * if count > 1 { index as f64 / (count - 1) as f64 } else { 0.5 }
}

impl Sweep {
    pub fn pose(&self) -> DAffine3 {
        self.poses[self.poses.len() - 1].1
    }

    pub fn start(&self) -> f64 {
        self.poses[self.poses.len() - 1].0 - self.duration
    }

    /// Between two poses it moves evenly; before the first it stands still.
    pub fn pose_at(&self, time: f64) -> DAffine3 {
        let next = self.poses.partition_point(|(then, _)| *then < time).min(self.poses.len() - 1);
        let ((early, from), (late, to)) = (self.poses[next.saturating_sub(1)], self.poses[next]);
        if from == to {
            return to;
        }
        let (share, turns) =
            (((time - early) / (late - early)).clamp(0.0, 1.0), [from, to].map(|pose| DQuat::from_mat3(&pose.matrix3)));
        DAffine3::from_rotation_translation(
            turns[0].slerp(turns[1], share),
            from.translation.lerp(to.translation, share),
        )
    }

    fn azimuths(&self) -> [f64; 2] {
        self.lidar.azimuth.unwrap_or(if self.lidar.pattern == Pattern::Spinning {
            [180.0, -180.0]
        } else {
            [60.0, -60.0]
        })
    }

    /// A column's azimuth, and the seconds into the sweep at which it fires.
    fn firing(&self, column: usize) -> (f64, f64) {
        let ([from, to], count) = (self.azimuths(), self.lidar.size()[0]);
        let share = column as f64 / count as f64;
        match self.lidar.pattern {
            Pattern::Spinning => (from + (to - from) * share, self.duration * share * (to - from).abs() / 360.0),
            Pattern::Fixed => (evenly([from, to], column, count), self.duration * share),
        }
    }

    /// A view all round it, with a pixel for each ray, to choose the land's detail by.
    pub fn view(&self) -> View {
        let (pose, [from, to]) = (self.pose(), self.azimuths());
        let travel =
            self.poses.iter().map(|(_, other)| other.translation.distance(pose.translation)).fold(0.0, f64::max);
        let density = self.lidar.size()[0] as f64 / (to - from).abs().max(1.0).to_radians();
        View {
            position: pose.translation,
            axes: pose.matrix3 * crate::scene::CameraAxes::Ros.matrix(),
            size: self.lidar.size().map(|count| count as u32),
            focal: DVec2::splat(density.clamp(150.0, 600.0)),
            principal: DVec2::ZERO,
            orthographic: false,
            optics: Optics::Equirectangular,
            near: 1e-3,
            far: self.lidar.range[1] + travel,
            floor: None,
            subject: 0.0,
        }
    }

    /// Column by column. What is nearer than its range still blocks them.
    pub fn beams(&self) -> Vec<Beam> {
        let (lidar, [columns, rings]) = (&self.lidar, self.lidar.size());
        let slope = |ring| lidar.elevations.get(ring).copied().unwrap_or(evenly(lidar.elevation, ring, rings));
        let slopes: Vec<_> = (0..rings).map(|ring| DVec2::from_angle(slope(ring).to_radians())).collect();
        let column = |column: usize| {
            let ((azimuth, time), listed) = (self.firing(column), lidar.directions.get(column));
            let (pose, way) =
                (self.pose_at(self.start() + time), DVec2::from_angle(listed.map_or(azimuth, |it| it[0]).to_radians()));
            slopes.iter().map(move |slope| {
                let slope = listed.map_or(*slope, |it| DVec2::from_angle(it[1].to_radians()));
                let direction = pose.matrix3 * (way * slope.x).extend(slope.y);
                Beam { origin: pose.translation, direction, span: [0.0, lidar.range[1]], group: 0 }
            })
        };
        (0..columns).flat_map(column).collect()
    }

    /// `sheltered` keeps rain and snow from its near field.
    pub fn points(
        &self,
        world: &World,
        (beams, found): (&[Beam], &[Struck]),
        sheltered: bool,
        chance: Chance,
    ) -> Vec<Point> {
        let (lidar, rings, to_own) = (&self.lidar, self.lidar.size()[1], self.pose().inverse());
        let murk = world.sky.as_ref().filter(|_| lidar.weather).map(|sky| Murk::new(sky, sheltered));
        let column = |(column, (beams, found)): (usize, (&[Beam], &[Struck]))| {
            let time = self.firing(column).1;
            let frame = match lidar.frame {
                PointFrame::Sensor => self.pose_at(self.start() + time).inverse(),
                PointFrame::Deskewed => to_own,
                PointFrame::World => DAffine3::IDENTITY,
            };
            let point = |(ring, (beam, struck)): (usize, (&Beam, &Struck))| {
                let mut chance = chance.fork((column * rings + ring) as u64);
                let (range, intensity, id) = echo(lidar, murk.as_ref(), beam, struck, &mut chance)?;
                let range = range + if lidar.noise > 0.0 { lidar.noise * chance.normal() } else { 0.0 };
                let position = frame.transform_point3(beam.origin + beam.direction * range).as_vec3().into();
                let is_kept =
                    (lidar.range[0]..=lidar.range[1]).contains(&range) && chance.uniform() >= lidar.dropout.0.into();
                is_kept.then_some(Point {
                    position,
                    intensity: intensity as f32,
                    ring: ring as u16,
                    time: time as f32,
                    id,
                })
            };
            Vec::from_iter(beams.iter().zip(found).enumerate().filter_map(point))
        };
        beams.par_chunks(rings).zip(found.par_chunks(rings)).enumerate().flat_map_iter(column).collect()
    }
}

/// The range, the intensity and the id of a beam's return.
fn echo(
    lidar: &Lidar,
    murk: Option<&Murk>,
    beam: &Beam,
    struck: &Struck,
    chance: &mut Chance,
) -> Option<(f64, f64, u32)> {
    let range = if struck.hit[0] > 0 { f64::from(struck.surface[3]) } else { f64::INFINITY };
    let slant = Vec3::from_slice(&struck.surface).as_dvec3().dot(beam.direction).abs().min(1.0);
    let intensity = f64::from(Vec3::from_slice(&struck.albedo).dot(crate::color::LUMINANCE)).min(1.0) * slant;
    let Some(murk) = murk else { return range.is_finite().then_some((range, intensity, struck.id)) };
    if let Some(nearer) = murk.false_return(beam, lidar.range[0], chance).filter(|nearer| *nearer < range) {
        return Some((nearer, 0.05 * chance.uniform().powi(2), 0));
    }
    let depth = Some(range).filter(|range| range.is_finite()).map(|range| murk.depth(beam, range))?;
    // The air is patchy, so the edge of what is seen is ragged.
    let signal = intensity.max(FAINTEST) * (-2.0 * depth * (0.75 + 0.5 * chance.uniform())).exp();
    (signal >= FAINTEST * (range / lidar.range[1]).powi(2)).then_some((
        range,
        intensity * (-2.0 * depth).exp(),
        struck.id,
    ))
}

/// What the weather puts in a beam's way.
struct Murk<'a> {
    sky: &'a Sky,
    /// Extinction per metre: of what falls, and of the air that counts as clear.
    falling: f64,
    clear: f64,
    /// Drops and flakes in a cubic metre that are large enough to return a pulse.
    particles: f64,
    /// Each with the transform to its unit shape.
    volumes: Vec<(FogVolume, DAffine3)>,
}

impl<'a> Murk<'a> {
    fn new(sky: &'a Sky, sheltered: bool) -> Self {
        let Weather { rain, drizzle, hail, snow, .. } = sky.weather;
        // In dB/km, for rain and for dry snow (ITU-R P.1817).
        let decibels = 1.076 * (rain + drizzle + hail).powf(0.67) + 5.5 * snow.powf(1.38);
        // Exponential sizes: drops over 2 mm (Marshall and Palmer 1948), and flakes that melt to 1 mm (Gunn and Marshall 1958).
        let larger = |rate: f64, [count, count_power, slope, slope_power]: [f64; 4], least: f64| {
            let slope = slope * rate.powf(slope_power);
            if rate > 0.0 { count * rate.powf(count_power) / slope * (-slope * least).exp() } else { 0.0 }
        };
        let particles =
            larger(rain + hail, [8000.0, 0.0, 4.1, -0.21], 2.0) + larger(snow, [3800.0, -0.87, 2.55, -0.48], 1.0);
        Self {
            sky,
            falling: decibels * std::f64::consts::LN_10 / 1e4,
            clear: 3.1 / Weather::default().visibility,
            particles: if sheltered { 0.0 } else { particles },
            volumes: sky
                .weather
                .fog
                .volumes
                .values()
                .map(|volume| (*volume, super::sky::volume_space(volume)))
                .collect(),
        }
    }

    /// The optical depth of the air and its fog. Infrared passes through fog as light does.
    fn fog(&self, beam: &Beam, range: f64) -> f64 {
        let (air, up) = (&self.sky.daylight.air, self.sky.upright.y_axis);
        let height = (beam.origin.dot(up) - self.sky.datum) as f32;
        let [_, dust, fog] = air.depths(air.columns(height, beam.direction.dot(up) as f32, range as f32).as_vec4());
        let within = |(volume, space): &(FogVolume, DAffine3)| {
            let (start, way) = (space.transform_point3(beam.origin), space.transform_vector3(beam.direction));
            let Some([from, to]) = crate::assets::Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }.crossing(start, way)
            else {
                return 0.0;
            };
            let step = (to.min(range) - from).max(0.0) / f64::from(VOLUME_STEPS);
            let share = |index: u32| {
                let point = start + way * (from + step * (f64::from(index) + 0.5));
                let out = if volume.shape == VolumeShape::Box { point.abs() } else { DVec3::X * point.length() };
                ((1.0 - out) / volume.softness.max(1e-3)).saturate().element_product()
            };
            volume.density * step * (0..VOLUME_STEPS).map(share).sum::<f64>()
        };
        (f64::from(dust.y + fog.y) - self.clear * range + self.volumes.iter().map(within).sum::<f64>()).max(0.0)
    }

    /// The visibility takes in what falls, unless that alone leaves less.
    fn depth(&self, beam: &Beam, range: f64) -> f64 {
        self.fog(beam, range).max(self.falling * range)
    }

    fn false_return(&self, beam: &Beam, blind: f64, chance: &mut Chance) -> Option<f64> {
        let mut free_path = |rate: f64| -(1.0 - chance.uniform()).ln() / rate;
        let drop = Some(free_path(self.particles * BEAM_AREA)).filter(|range| *range < NEAR_FIELD);
        let fog = self.fog(beam, FOG_RANGE) - self.falling * FOG_RANGE;
        let fog = (fog > 0.0 && free_path(FOG_ECHO * fog) < 1.0).then(|| free_path(1.0 / FOG_RANGE));
        drop.into_iter().chain(fog).reduce(f64::min).map(|range| blind + range)
    }
}
