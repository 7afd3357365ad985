//! What the rest of the world decides about lamps: whether they are on, how far they reach, and what glows with them.

use super::viewed::lineage;
use super::{Layout, Light, Sky};
use crate::assets::Bounds;
use crate::math::smoothstep;
use glam::Vec3;
use std::collections::HashMap;

/// Up to this many lamps all reach everywhere.
const FEW_LAMPS: usize = 16;

/// Switches lamps by the daylight, with the glow of their housings. With no sky, they are on.
pub fn switch(lights: &mut Vec<Light>, layout: &mut Layout, sky: Option<&Sky>) {
    let (daylight, mut levels) = (sky.map_or(0.0, Sky::illuminance), HashMap::new());
    for light in lights.iter_mut() {
        let level = light.dusk.map_or(1.0, |lux| smoothstep(1.25, 0.8, daylight / lux as f32));
        light.intensity *= level;
        if let Some(housing) = light.housing {
            let known = levels.entry(housing).or_insert(0.0_f32);
            *known = known.max(if light.intensity == Vec3::ZERO { 0.0 } else { level });
        }
    }
    lights.retain(|light| light.intensity != Vec3::ZERO);
    let mut dimmed = HashMap::new();
    for index in (0..layout.instances.len()).take_while(|_| !levels.is_empty()) {
        let level = lineage(&layout.scene, &layout.instances[index]).find_map(|object| levels.get(&object).copied());
        let (instance, materials) = (&mut layout.instances[index], &mut layout.materials);
        let Some(level) = level.filter(|_| materials[instance.material].factors.emissive != Vec3::ZERO) else {
            continue;
        };
        instance.bulb = true;
        if level < 1.0 {
            instance.material = *dimmed.entry((instance.material, level.to_bits())).or_insert_with(|| {
                let mut material = materials[instance.material].clone();
                material.factors.emissive_strength *= level;
                materials.push(material);
                materials.len() - 1
            });
        }
    }
}

/// Marks the glowing shapes that have a lamp within them.
pub fn find_bulbs(lights: &[Light], layout: &mut Layout) {
    let mut places: Vec<_> = lights.iter().filter(|light| light.is_lamp()).map(|light| light.position).collect();
    let axis = Bounds::of(places.iter().copied()).half_size().max_position();
    places.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
    for index in (0..layout.instances.len()).take_while(|_| !places.is_empty()) {
        let (instance, material) = (&layout.instances[index], &layout.materials[layout.instances[index].material]);
        if layout.shape(instance).is_some() && (material.unlit || material.factors.emissive != Vec3::ZERO) {
            let around = instance.bulb_room();
            let first = places.partition_point(|place| place[axis] < around.min[axis]);
            let mut near = places[first..].iter().take_while(|place| place[axis] <= around.max[axis]);
            layout.instances[index].bulb |= near.any(|place| around.contains(*place));
        }
    }
}

/// Among many lamps, those with no range end where they have grown faint.
pub fn limit_ranges(lights: &mut [Light], cutoff: f64, exposure: f64) {
    if lights.iter().filter(|light| light.is_lamp()).count() <= FEW_LAMPS {
        return;
    }
    for light in lights.iter_mut().filter(|light| light.is_lamp() && light.range.is_infinite()) {
        // In steps, so that an exposure that drifts leaves bakes and shadow maps as they are.
        let exposure = (exposure.log2() * 4.0).ceil().exp2().powf(0.25);
        let squared = f64::from(light.intensity.abs().max_element()) * exposure / (std::f64::consts::PI * cutoff);
        light.range = squared.sqrt() + light.half_size.length();
    }
}
