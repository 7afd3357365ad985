//! Small things that are drawn as soft strokes, and the stars among them.

use super::stars::STARS;
use super::{Sky, luminance, smoothstep};
use crate::world::View;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Vec2, Vec3, Vec3A};

/// Pixels. A thinner stroke would flicker as it crossed them.
const LEAST_RADIUS: f64 = 0.9;
/// The eye resolves finer than a pixel does, so to it a star stands out more from the sky.
const ACUITY: f32 = 3.0;

/// `Sprite` in `sprites.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sprite {
    /// In the frame's pixels.
    pub ends: [Vec2; 2],
    /// From the camera, in the scene's axes.
    pub position: Vec3,
    pub radius: f32,
    /// Its light; or for one that is lit, its albedo, how much of a beam it passes on, and nothing.
    pub color: Vec3,
    pub opacity: f32,
}

impl Sprite {
    /// A stroke with `ink` square pixels of full strength spread over it. None if it misses the picture.
    pub fn stroke(view: &View, ends: [DVec2; 2], radius: f64, ink: f64) -> Option<Self> {
        let radius = radius.hypot(LEAST_RADIUS);
        let inside = (ends[0].max(ends[1]) + radius).min_element() > 0.0
            && (ends[0].min(ends[1]) - radius).cmplt(view.extent()).all();
        // The integrals of the profile (1 - x^2)^2 over a disc and across a line.
        let area = radius * (std::f64::consts::FRAC_PI_3 * radius + 16.0 / 15.0 * ends[0].distance(ends[1]));
        let (ends, radius, opacity) = (ends.map(|end| end.as_vec2()), radius as f32, (ink / area) as f32);
        inside.then_some(Self { ends, radius, opacity, ..Self::zeroed() })
    }

    /// It gives light, and hides nothing.
    pub fn glowing(self, color: Vec3) -> Self {
        Self { color: color * self.opacity, opacity: 0.0, ..self }
    }
}

impl Sky {
    /// Dimmed by the clear air, and exposed.
    pub fn stars(&self, view: &View) -> Vec<Sprite> {
        let strength = ACUITY * self.settings.stars * self.exposure * (view.focal.x * view.focal.y) as f32;
        // Below this, not even Sirius would show.
        let Some(bodies) = self.bodies.as_ref().filter(|_| strength * 1e-5 > 0.004 && !view.orthographic) else {
            return Vec::new();
        };
        let (atmosphere, height) = (&self.daylight.air.atmosphere, self.height().max(0.0));
        let sprite = |star: &super::stars::Star| {
            let toward: DVec3 = bodies.from_catalogue * star.direction.as_dvec3();
            let pixel = view.pixel_of(view.position + self.upright * toward * 1e9).filter(|_| toward.y > 0.0)?;
            let light = Vec3A::from(star.illuminance) * atmosphere.transmittance(height, toward.y as f32) * strength;
            let beside_moon =
                smoothstep(1.0, 1.1, toward.as_vec3().distance(bodies.toward_moon.into()) / bodies.radii[1]);
            // Bright stars spread, as they do in a lens, and so keep their colour.
            let radius = 0.8 * f64::from(luminance(light)).powf(0.3).max(0.9);
            Some(
                Sprite::stroke(view, [pixel; 2], radius.min(1.0 + view.extent().y / 400.0), beside_moon.into())?
                    .glowing(light.into()),
            )
        };
        STARS.iter().filter_map(sprite).collect()
    }
}
