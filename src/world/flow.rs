//! Motion vectors: where the point that each pixel shows lies in another frame.

use super::{Instance, Layout, Rays, View, World};
use glam::{DVec2, DVec3};
use std::collections::HashMap;

/// What a pixel's centre shows: its instance plus 1, its triangle, and the bits of the weights of two corners.
pub type Hit = [u32; 4];

/// The objects and the camera of the next frame, or of the one before.
pub struct Neighbour {
    pub layout: Layout,
    pub view: View,
}

impl Neighbour {
    pub fn new(mut layout: Layout, view: View) -> Self {
        super::viewed::face_and_fade(&mut layout, &view);
        Self { layout, view }
    }
}

/// What tells each instance of an object from the rest in any frame. A height field's tiles share a part, and go in order.
fn identities(layout: &Layout) -> impl Iterator<Item = Option<(&String, usize, u32, usize)>> {
    let mut seen = HashMap::<_, usize>::new();
    layout.instances.iter().map(move |instance| {
        let (object, earlier) = (instance.object?, seen.entry((instance.object, instance.part)).or_default());
        *earlier += 1;
        Some((layout.scene.objects.get_index(object)?.0, instance.part, layout.mesh(instance).triangles(), *earlier))
    })
}

fn point_on(layout: &Layout, instance: &Instance, triangle: u32, weights: DVec3) -> DVec3 {
    let [a, b, c] = layout.models[instance.finest.model].geometry.corners(instance.finest.mesh, triangle);
    instance.transform.transform_point3(glam::Mat3::from_cols(a, b, c).as_dmat3() * weights)
}

impl Layout {
    /// For each instance of an object, the same in another layout.
    pub fn matches<'a>(&self, other: &'a Self) -> Vec<Option<&'a Instance>> {
        let later: HashMap<_, _> =
            identities(other).zip(&other.instances).filter_map(|(own, it)| Some((own?, it))).collect();
        identities(self).map(|own| later.get(&own?).copied()).collect()
    }
}

impl World {
    /// Pixels right and down for each pixel. What the other frame lacks stands still, and what goes behind its camera has none.
    pub fn flow<'a>(
        &'a self,
        other: &'a Neighbour,
        rays: &'a Rays,
    ) -> impl Fn(usize, Hit, f32) -> [f32; 2] + Sync + 'a {
        let (layout, view) = (&self.layout, &self.view);
        let matches = layout.matches(&other.layout);
        move |index, [instance, triangle, second, third], depth| {
            let (pixel, Some([start, way])) = (rays.pixel(index), rays.at(index)) else { return [0.0; 2] };
            let toward = |point: DVec3| {
                let mut shift = other.view.pixel_of(point).map_or(DVec2::ZERO, |seen| seen - pixel);
                // A panorama's left and right edges meet.
                if let Some(period) = view.optics.period().map(|period| period * view.focal.x) {
                    shift.x -= period * (shift.x / period).round();
                }
                shift.as_vec2().into()
            };
            let Some(instance) = (instance as usize).checked_sub(1) else {
                // The background is infinitely far, so it moves only as the camera turns.
                return if view.orthographic { [0.0; 2] } else { toward(other.view.position + way) };
            };
            let moved = matches.get(instance).copied().flatten().map_or(DVec3::ZERO, |same| {
                let (own, [second, third]) =
                    (&layout.instances[instance], [second, third].map(|bits| f64::from(f32::from_bits(bits))));
                let (triangle, weights) =
                    (triangle - layout.mesh(own).first_triangle(), DVec3::new(1.0 - second - third, second, third));
                point_on(&other.layout, same, triangle, weights) - point_on(layout, own, triangle, weights)
            });
            toward(start + way * f64::from(depth) + moved)
        }
    }
}
