//! Lenses that no one matrix describes. Directions here have OpenCV's axes: right, down and forward.

use super::View;
use glam::{DMat2, DMat3, DVec2, DVec3, dvec2, dvec3};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

/// Right, down and forward of each face of a cube: front, right, back, left, up and down.
pub const CUBE_FACES: [DMat3; 6] = [
    DMat3::IDENTITY,
    DMat3::from_cols(DVec3::NEG_Z, DVec3::Y, DVec3::X),
    DMat3::from_cols(DVec3::NEG_X, DVec3::Y, DVec3::NEG_Z),
    DMat3::from_cols(DVec3::Z, DVec3::Y, DVec3::NEG_X),
    DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
    DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
];
/// Between those axes and a view's, either way.
pub const FLIP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z);
/// Tables of directions that are kept, for rigs of several lenses.
const KEPT_TABLES: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Optics {
    /// Or orthographic.
    #[default]
    Pinhole,
    /// OpenCV's k1, k2, p1, p2, k3 to k6, s1 to s4 and two tilts; and the tangent past which they fold over.
    Distorted([f64; 14], f64),
    /// OpenCV's k1 to k4, and the angle from the axis at which the picture ends.
    Fisheye([f64; 4], f64),
    Equirectangular,
    /// With so many faces in a row.
    Cube(u32),
}

fn radial(k: &[f64; 14], r2: f64) -> f64 {
    (1.0 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1.0 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))
}

fn distorted(k: &[f64; 14], at: DVec2) -> DVec2 {
    let (r2, twice) = (at.length_squared(), 2.0 * at.x * at.y);
    let tangential =
        dvec2(k[2] * twice + k[3] * (r2 + 2.0 * at.x * at.x), k[2] * (r2 + 2.0 * at.y * at.y) + k[3] * twice);
    let level = at * radial(k, r2) + tangential + dvec2(k[8] + k[9] * r2, k[10] + k[11] * r2) * r2;
    if k[12..] == [0.0; 2] {
        return level;
    }
    let turn = DMat3::from_rotation_y(-k[13]) * DMat3::from_rotation_x(-k[12]);
    let (turned, axis) = (turn * level.extend(1.0), turn.z_axis);
    (turned.truncate() * axis.z - axis.truncate() * turned.z) / turned.z
}

fn bent(k: &[f64; 4], angle: f64) -> f64 {
    angle * k.iter().rfold(0.0, |sum, term| (sum + term) * angle * angle) + angle
}

/// Where a function stops rising, at the latest at `end`.
fn crest(end: f64, function: impl Fn(f64) -> f64) -> f64 {
    let at = |step: u32| end * f64::from(step) / 2048.0;
    at((0..2048).find(|step| function(at(step + 1)) <= function(at(*step))).unwrap_or(2048))
}

/// Newton's method, with steps halved until they help and stay within `limit` of the middle.
fn inverted(function: impl Fn(DVec2) -> DVec2, wanted: DVec2, limit: f64) -> Option<DVec2> {
    let mut at = wanted.clamp_length_max(0.7 * limit);
    for _ in 0..40 {
        let (here, nudge) = (function(at), 1e-7);
        if here.distance(wanted) < 1e-11 {
            return Some(at);
        }
        let slopes = DMat2::from_cols(function(at + DVec2::X * nudge) - here, function(at + DVec2::Y * nudge) - here);
        let step = (slopes * (1.0 / nudge)).inverse() * (wanted - here);
        let helps = |next: &DVec2| next.length() <= limit && function(*next).distance(wanted) < here.distance(wanted);
        at = (0..8).map(|halvings| at + step / f64::from(1 << halvings)).find(helps)?;
    }
    None
}

impl Optics {
    pub fn distorted(terms: &[f64]) -> Self {
        let k = std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0));
        Self::Distorted(k, crest(1.54, |angle| angle.tan() * radial(&k, angle.tan().powi(2))).tan())
    }

    /// `circle` is in degrees. Also gives its radius, in focal lengths.
    pub fn fisheye(terms: &[f64], circle: f64) -> (Self, f64) {
        let k = terms.try_into().unwrap_or([0.0; 4]);
        let limit = crest(circle.to_radians() / 2.0, |angle| bent(&k, angle));
        (Self::Fisheye(k, limit), bent(&k, limit))
    }

    /// The unit direction that shows at a place, in focal lengths from the principal point.
    pub fn direction(&self, at: DVec2) -> Option<DVec3> {
        Some(match self {
            Self::Pinhole => at.extend(1.0).normalize(),
            Self::Distorted(k, limit) => inverted(|at| distorted(k, at), at, *limit)?.extend(1.0).normalize(),
            Self::Fisheye(k, limit) if at.length() > bent(k, *limit) => return None,
            Self::Fisheye(k, limit) => {
                let angle = inverted(|it| dvec2(bent(k, it.x), it.y), dvec2(at.length(), 0.0), *limit)?.x;
                (at.normalize_or_zero() * angle.sin()).extend(angle.cos())
            }
            Self::Equirectangular => dvec3(at.x.sin() * at.y.cos(), at.y.sin(), at.x.cos() * at.y.cos()),
            Self::Cube(columns) => {
                let cell = ((at + 1.0) / 2.0).floor();
                let face = CUBE_FACES.get((cell.y * f64::from(*columns) + cell.x) as usize)?;
                (face * (at - 2.0 * cell).extend(1.0)).normalize()
            }
        })
    }

    /// The reverse of [`Self::direction`], for one of any length.
    pub fn place(&self, direction: DVec3) -> Option<DVec2> {
        let (across, flat) = (direction.truncate(), (direction.z > 0.0).then(|| direction.truncate() / direction.z));
        match self {
            Self::Pinhole => flat,
            Self::Distorted(k, limit) => flat.filter(|at| at.length() <= *limit).map(|at| distorted(k, at)),
            Self::Fisheye(k, _) => Some(across.normalize_or_zero() * bent(k, across.length().atan2(direction.z))),
            Self::Equirectangular => {
                Some(dvec2(direction.x.atan2(direction.z), direction.y.atan2(direction.x.hypot(direction.z))))
            }
            Self::Cube(columns) => {
                let face = nearest_face(direction) as u32;
                let own = CUBE_FACES[face as usize].transpose() * direction;
                Some(own.truncate() / own.z + 2.0 * glam::uvec2(face % columns, face / columns).as_dvec2())
            }
        }
    }

    /// The planar depth of a point at a distance of 1. A cube's is along the axis of its face.
    pub fn depth_share(&self, direction: DVec3) -> f64 {
        if let Self::Cube(_) = self { direction.abs().max_element() } else { direction.z }
    }

    /// How far apart two places may be in x before the other way round is shorter.
    pub fn period(&self) -> Option<f64> {
        (*self == Self::Equirectangular).then_some(2.0 * PI)
    }
}

pub fn nearest_face(direction: DVec3) -> usize {
    let facing = |face: &usize| CUBE_FACES[*face].z_axis.dot(direction);
    (0..6).max_by(|a, b| facing(a).total_cmp(&facing(b))).expect("a cube has faces")
}

/// The rays through the centres of a view's pixels.
pub struct Rays {
    view: View,
    /// Empty for a pinhole; zero where the lens shows nothing.
    pub directions: Arc<Vec<DVec3>>,
}

impl Rays {
    pub fn new(view: &View) -> Self {
        static TABLES: Mutex<Vec<(View, Arc<Vec<DVec3>>)>> = Mutex::new(Vec::new());
        let mut rays = Self { view: *view, directions: Arc::default() };
        if !view.has_lens() {
            return rays;
        }
        let lens = |view: &View| (view.optics, view.size, view.focal, view.principal);
        let known = TABLES.lock().expect("no holder panics").iter().find(|(own, _)| lens(own) == lens(view)).cloned();
        rays.directions = known.map_or_else(
            || {
                let at = |index| {
                    view.optics.direction((rays.pixel(index) - view.principal) / view.focal).unwrap_or_default()
                };
                let table = Arc::new(Vec::from_par_iter((0..view.area()).into_par_iter().map(at)));
                let mut tables = TABLES.lock().expect("no holder panics");
                tables.truncate(KEPT_TABLES - 1);
                tables.insert(0, (*view, table.clone()));
                table
            },
            |(_, table)| table,
        );
        rays
    }

    pub fn pixel(&self, index: usize) -> DVec2 {
        let width = self.view.size[0] as usize;
        dvec2((index % width) as f64, (index / width) as f64) + 0.5
    }

    /// As [`View::ray`].
    pub fn at(&self, index: usize) -> Option<[DVec3; 2]> {
        match self.directions.get(index) {
            Some(direction) => {
                (*direction != DVec3::ZERO).then(|| [self.view.position, self.view.axes * (FLIP * direction)])
            }
            None => self.view.ray(self.pixel(index)),
        }
    }

    /// The planar depth and the distance of a point that is 1 along a ray.
    pub fn lengths(&self, index: usize) -> [f64; 2] {
        match self.directions.get(index) {
            Some(direction) => [self.view.optics.depth_share(*direction), 1.0],
            None => [1.0, self.at(index).map_or(0.0, |[_, way]| way.length())],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_and_directions_undo_each_other() {
        let terms = [-0.3, 0.1, 0.002, -0.001, -0.01, 0.02, 0.01, 0.0, 0.001, 0.0, -0.002, 0.0, 0.02, -0.03];
        let lenses = [
            Optics::distorted(&terms),
            Optics::fisheye(&terms[..4], 200.0).0,
            Optics::Equirectangular,
            Optics::Cube(3),
        ];
        for optics in lenses {
            for at in [dvec2(0.0, 0.0), dvec2(0.5, -0.3), dvec2(-0.6, 0.4)] {
                assert!(optics.place(optics.direction(at).unwrap()).unwrap().distance(at) < 1e-9, "{optics:?}");
            }
        }
    }

    #[test]
    fn a_lens_shows_nothing_past_its_fold() {
        // r - r^3 / 3 peaks at 2/3.
        let optics = Optics::distorted(&[-1.0 / 3.0, 0.0, 0.0, 0.0]);
        assert!(optics.direction(dvec2(0.66, 0.0)).is_some() && optics.direction(dvec2(0.67, 0.0)).is_none());
        assert!(optics.place(dvec3(1.1, 0.0, 1.0)).is_none());
    }
}
