//! Motion vectors: where the point that each pixel shows lies in another frame.

use super::{Instance, Layout, View, World};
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

fn identity<'a>(layout: &'a Layout, instance: &Instance) -> Option<(&'a String, usize, u32)> {
    Some((layout.scene.objects.get_index(instance.object?)?.0, instance.part, layout.mesh(instance).triangles()))
}

fn point_on(layout: &Layout, instance: &Instance, triangle: u32, weights: DVec3) -> DVec3 {
    let [a, b, c] = layout.models[instance.finest.model].geometry.corners(instance.finest.mesh, triangle);
    instance.transform.transform_point3(glam::Mat3::from_cols(a, b, c).as_dmat3() * weights)
}

impl World {
    /// Pixels right and down for each pixel. What the other frame lacks stands still, and what goes behind its camera has none.
    pub fn flow<'a>(&'a self, other: &'a Neighbour) -> impl Fn(usize, Hit, f32) -> [f32; 2] + 'a {
        let (layout, view) = (&self.layout, &self.view);
        let later: HashMap<_, _> =
            other.layout.instances.iter().filter_map(|it| Some((identity(&other.layout, it)?, it))).collect();
        let matches: Vec<_> = layout.instances.iter().map(|own| later.get(&identity(layout, own)?).copied()).collect();
        move |index, [instance, triangle, second, third], depth| {
            let width = view.size[0] as usize;
            let pixel = DVec2::new((index % width) as f64, (index / width) as f64) + 0.5;
            let Some(instance) = (instance as usize).checked_sub(1) else {
                // The background is infinitely far, so it moves only as the camera turns.
                let direction = view.point_at(pixel, 1.0) - view.position;
                let seen = other.view.pixel_of(other.view.position + direction).filter(|_| !view.orthographic);
                return seen.map_or([0.0; 2], |seen| (seen - pixel).as_vec2().into());
            };
            let own = &layout.instances[instance];
            let moved = matches[instance].map_or(DVec3::ZERO, |same| {
                let [second, third] = [second, third].map(|bits| f64::from(f32::from_bits(bits)));
                let (triangle, weights) =
                    (triangle - layout.mesh(own).first_triangle(), DVec3::new(1.0 - second - third, second, third));
                point_on(&other.layout, same, triangle, weights) - point_on(layout, own, triangle, weights)
            });
            let seen = other.view.pixel_of(view.point_at(pixel, depth.into()) + moved);
            seen.map_or([0.0; 2], |seen| (seen - pixel).as_vec2().into())
        }
    }
}
