//! Directional lights, as `lib/shadows.wesl` reads them.

use super::cascades::Cascade;
use crate::world::{Light, View};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};

/// `Sun` in `lib/shadows.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SunData {
    right: Vec4,
    down: Vec4,
    depth: Vec4,
    toward: Vec3,
    first_layer: u32,
    illuminance: Vec3,
    last_cascade: u32,
    cascades: Mat4,
    fifth: Vec4,
    from_sky: f32,
    spread: f32,
    padding: [f32; 2],
}

impl SunData {
    /// Its spread is how far its shadow rays reach.
    pub fn for_rays(light: &Light, scale: f32) -> Self {
        Self { spread: if light.shadows { 1e20 } else { 0.0 }, ..Self::new(light, scale) }
    }

    pub fn new(light: &Light, scale: f32) -> Self {
        let (toward, from_sky) = (-light.direction.as_vec3(), f32::from(light.from_sky));
        Self {
            toward,
            illuminance: light.intensity * scale,
            from_sky,
            spread: light.half_size.x as f32,
            ..Self::zeroed()
        }
    }
}

/// Layers run from the last cascade to the first, so that the last keeps its layer as others come and go.
pub fn describe_cascades(sun: &mut SunData, cascades: &[Cascade], camera: &View, first_layer: u32) {
    let light = &cascades[0].view;
    (sun.right, sun.down) = (light.axes.x_axis.as_vec3().extend(0.0), -light.axes.y_axis.as_vec3().extend(0.0));
    let own_depth = (camera.position - light.position).dot(light.forward());
    sun.depth = (light.axes.z_axis / light.far).extend(1.0 - own_depth / light.far).as_vec4();
    (sun.first_layer, sun.last_cascade) = (first_layer + cascades.len() as u32 - 1, cascades.len() as u32 - 1);
    let mut columns = [Vec4::new(1e30, 0.0, 0.0, 0.0); 5];
    for (index, Cascade { view, split, .. }) in cascades.iter().enumerate() {
        let camera = view.axes.transpose() * (camera.position - view.position);
        let texel = glam::dvec2(camera.x, -camera.y) * view.focal + view.principal;
        columns[index] = glam::dvec4(split.min(1e30), view.focal.x, texel.x, texel.y).as_vec4();
    }
    (sun.cascades, sun.fifth) = (Mat4::from_cols(columns[0], columns[1], columns[2], columns[3]), columns[4]);
    sun.spread *= light.far as f32;
}
