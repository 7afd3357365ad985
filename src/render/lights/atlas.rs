//! Which lamps get shadow maps, how large, and where in the atlas. It depends on the present frame alone.

use crate::math::smoothstep;
use crate::scene::LightType;
use crate::world::{Light, View, World};
use glam::{DMat3, DVec2, DVec3};

const SMALLEST: u32 = 16;
/// Radians. A wider spot light takes a cube, since one map would starve its middle.
const WIDEST_SPOT: f64 = 1.0;
/// The exposed radiance of white under which a lamp's shadows hardly show.
const FAINT: f64 = 0.01;

/// The maps of one lamp.
pub struct Allotment {
    /// Among the candidates.
    pub lamp: usize,
    /// Falls to 0 as it nears the end of the budget, so that shadows do not pop.
    pub strength: f32,
    /// As `lamp_shadow` numbers them, with their corners. One that the lamp cannot light is absent.
    pub faces: Vec<Option<(View, [u32; 2])>>,
}

/// The pixels that the radius of what a lamp lights well spans.
pub fn importance(light: &Light, world: &World, scene_radius: f64) -> f64 {
    let strength = f64::from(light.intensity.abs().max_element() * light.presence) * world.exposure;
    let radius = (strength / (std::f64::consts::PI * FAINT)).sqrt().min(light.range).min(2.0 * scene_radius);
    radius / world.view.pixel_size(light.position.distance(world.view.position) + 0.5 * radius)
}

/// The forward and right axes of each face.
fn faces(light: &Light) -> Vec<Option<(DVec3, DVec3)>> {
    let axes = [light.direction, light.right, light.direction.cross(light.right)];
    let face = |face: usize| {
        (face != 1 || light.spread() > 2.0).then(|| (axes[face / 2] * [1.0, -1.0][face % 2], axes[(face / 2 + 1) % 3]))
    };
    (0..if light.spread() <= WIDEST_SPOT { 1 } else { 6 }).map(face).collect()
}

/// Takes every other bit.
fn unweave(bits: u32) -> u32 {
    (0..16).map(|bit| (bits >> (2 * bit) & 1) << bit).sum()
}

/// `lamps` come with their importance, greatest first. Also gives the atlas's side.
pub fn allot(lamps: &[(&Light, f64)], world: &World, scene_radius: f64) -> (Vec<Allotment>, u32) {
    let settings = &world.scene().render.shadows;
    let (chosen, rest) = lamps.split_at(lamps.len().min(settings.lamps as usize));
    let is_soft = |light: &Light| light.has_soft_shadows(settings);
    let wanted = |(light, pixels): &(&Light, f64)| {
        let largest = 1
            << ((settings.resolution / 2).min(settings.atlas).ilog2() - u32::from(light.has_area() && is_soft(light)));
        (pixels.min(1e5) as u32).next_power_of_two().max(256).min(largest)
    };
    let mut sides: Vec<u32> = chosen.iter().map(wanted).collect();
    let counts: Vec<_> = chosen.iter().map(|(light, _)| faces(light).iter().flatten().count() as u64).collect();
    let area =
        |sides: &[u32]| sides.iter().zip(&counts).map(|(side, count)| u64::from(side * side) * count).sum::<u64>();
    while area(&sides) > u64::from(settings.atlas).pow(2) {
        let excess = |index: &usize| f64::from(sides[*index]) / chosen[*index].1.sqrt();
        let richest =
            (0..sides.len()).filter(|index| sides[*index] > SMALLEST).max_by(|a, b| excess(a).total_cmp(&excess(b)));
        sides[richest.expect("the smallest maps fit any atlas")] /= 2;
    }
    // Squares that halve in size pack with no gaps along a Z curve. Their lamps' places keep the order from frame to frame.
    let mut order: Vec<_> = (0..chosen.len()).collect();
    order.sort_by_key(|index| {
        (std::cmp::Reverse(sides[*index]), chosen[*index].0.position.to_array().map(f64::to_bits))
    });
    let mut filled = 0;
    let allotment = |lamp: usize| {
        let ((light, pixels), side) = (chosen[lamp], sides[lamp]);
        let tangent =
            if light.kind == LightType::Spot && light.spread() <= WIDEST_SPOT { light.cone.1.tan() } else { 1.0 };
        // The filter reads past the edge of what a face lights.
        let border = if is_soft(light) { f64::from(side) / 10.0 } else { f64::from(side / 8).min(8.0) };
        let mut face = |(forward, right): (DVec3, DVec3)| {
            let corner = [unweave(filled), unweave(filled >> 1)];
            filled += side * side;
            let view = View {
                position: light.position,
                axes: DMat3::from_cols(right, right.cross(forward), -forward),
                size: [side; 2],
                focal: DVec2::splat((f64::from(side) / 2.0 - border) / tangent),
                principal: DVec2::splat(f64::from(side) / 2.0),
                orthographic: false,
                optics: Default::default(),
                near: (scene_radius.min(light.range).clamp(1e-6, 100.0) * 1e-4).log2().round().exp2(),
                far: f64::INFINITY,
                floor: None,
                subject: 0.0,
            };
            (view, corner)
        };
        let strength = rest.first().map_or(1.0, |(_, next)| smoothstep(1.0, 1.15, (pixels / next) as f32));
        Allotment { lamp, strength, faces: faces(light).into_iter().map(|axes| axes.map(&mut face)).collect() }
    };
    let allotments = order.into_iter().map(allotment).collect();
    (allotments, (area(&sides).max(1) as f64).sqrt().log2().ceil().exp2() as u32)
}
