//! The pinhole views that are rendered for a lens: one if it is narrow enough, or else parts of a cube's faces.

use super::optics::{CUBE_FACES, FLIP, Rays, nearest_face};
use super::{Optics, View};
use glam::{DMat3, DVec2, DVec3};

/// Faces reach this far past their edges, in tangents, and blend there. That hides the seams of effects that search the picture.
pub const OVERLAP: f64 = 0.1;
/// One face serves a lens that stays within this tangent.
const NARROW: f64 = 1.7;
/// Pixels that the filter reads around a place.
const MARGIN: f64 = 3.0;

/// Directions have the lens's axes, as in `optics.rs`.
#[derive(Clone, Copy)]
pub struct Face {
    pub view: View,
    pub axes: DMat3,
    reach: f64,
}

impl Face {
    /// Where a direction meets its plane.
    pub fn plane(&self, direction: DVec3) -> Option<DVec2> {
        let own = self.axes.transpose() * direction;
        (own.z > 0.0).then(|| own.truncate() / own.z)
    }

    /// The same, if it has a share in that direction.
    pub fn tangents(&self, direction: DVec3) -> Option<DVec2> {
        self.plane(direction).filter(|at| at.abs().max_element() < self.reach)
    }

    pub fn pixel(&self, tangents: DVec2) -> DVec2 {
        tangents * self.view.focal + self.view.principal
    }

    /// Its view on a camera that has moved, and zoomed by a factor.
    pub fn carried(&self, camera: &View, zoom: DVec2) -> View {
        // The lens's near limit is a sphere, which this plane must lie within.
        let near = camera.near / (1.0 + 2.0 * self.reach.powi(2)).sqrt();
        let (View { size, focal, principal, .. }, axes) = (self.view, camera.axes * FLIP * self.axes * FLIP);
        View { axes, size, focal: focal * zoom, principal, near, optics: Optics::Pinhole, ..*camera }
    }

    /// At least one.
    pub fn all(view: &View) -> Vec<Self> {
        let directions = Rays::new(view).directions;
        let lit = || directions.iter().copied().filter(|direction| *direction != DVec3::ZERO);
        let front = Self { view: *view, axes: DMat3::IDENTITY, reach: NARROW };
        let is_narrow = lit().all(|direction| front.tangents(direction).is_some());
        let faces = match is_narrow {
            true => vec![front],
            false => CUBE_FACES.map(|axes| Self { axes, reach: 1.0 + OVERLAP, ..front }).into(),
        };
        // A face that has only its overlap to give is left out.
        let (mut spans, mut needed) = ([[DVec2::INFINITY, DVec2::NEG_INFINITY]; 6], [false; 6]);
        for direction in lit().chain(is_narrow.then_some(DVec3::Z)) {
            needed[nearest_face(direction)] = true;
            for (face, [min, max]) in faces.iter().zip(&mut spans) {
                face.tangents(direction).inspect(|at| (*min, *max) = (min.min(*at), max.max(*at)));
            }
        }
        // A pincushion magnifies its rim.
        let rim = view.principal.max(view.extent() - view.principal) / view.focal / spans[0][1].max(-spans[0][0]);
        let is_pincushion = is_narrow && matches!(view.optics, Optics::Distorted(..));
        let focal = DVec2::splat(
            view.focal.max_element() * if is_pincushion { rim.min_element().clamp(1.0, 2.0) } else { 1.0 },
        );
        let fitted = |((face, [min, max]), _): ((Self, [DVec2; 2]), bool)| {
            // So that the pixels of a cube fall on those of its faces.
            let phase = view.principal.fract();
            let [min, max] = [(min * focal + phase - MARGIN).floor(), (max * focal + phase + MARGIN).ceil()];
            let face = Self {
                view: View { size: (max - min).as_uvec2().into(), focal, principal: phase - min, ..*view },
                ..face
            };
            Self { view: face.carried(view, DVec2::ONE), ..face }
        };
        faces.into_iter().zip(spans).zip(needed).filter(|(_, needed)| *needed).map(fitted).collect()
    }
}
