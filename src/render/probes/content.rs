//! What a bake is made from: the instances that stand still and the lights, and keys to their content.

use crate::cache::Key;
use crate::render::coverage::{Coverage, Purpose};
use crate::render::lights::clusters::Fixtures;
use crate::render::lights::slides::Slides;
use crate::render::lights::{LightsData, Lit, SunData, records};
use crate::render::stage::Stage;
use crate::world::{Light, World};
use bytemuck::Zeroable;
use glam::{DVec3, Vec3, Vec4};
use std::hash::{Hash, Hasher};

/// The sky's sun is baked from the nearest of a lattice of directions this fine, in radians.
const SUN_STEP: f64 = 0.015;

/// The instances that stand still and cast shadows.
pub fn still_instances(stage: &Stage) -> Vec<usize> {
    let layout = &stage.world.layout;
    let stands = |index: &usize| {
        let instance = &layout.instances[*index];
        instance.object.is_some() && !layout.moves(instance.object) && instance.transform.inverse().is_finite()
    };
    stage.having(|role| role.coverage(Purpose::Shadow) != Coverage::Absent).filter(stands).collect()
}

pub fn of_instances(stage: &Stage, instances: &[usize]) -> Key {
    let (layout, mut hasher) = (&stage.world.layout, crate::cache::Digest::default());
    let looks: Vec<_> = stage
        .batches
        .iter()
        .map(|batch| {
            let mut own = crate::cache::Digest::default();
            let look = &batch.look;
            (look.features, &look.shader, look.texture_taps, look.z_up).hash(&mut own);
            look.taps.0.iter().for_each(|tap| {
                (layout.models[tap.array.0].content(), tap.array.1, tap.slot, tap.sampling, tap.source, tap.reading)
                    .hash(&mut own)
            });
            own.key()
        })
        .collect();
    let is_housing = crate::render::bvh::housings(stage.world);
    for index in instances {
        let (instance, dressed) = (&layout.instances[*index], &stage.dressed[*index]);
        (layout.models[instance.finest.model].content(), instance.finest.mesh, looks[dressed.batches[1]])
            .hash(&mut hasher);
        (instance.bulb, is_housing(instance), layout.materials[instance.material].double_sided).hash(&mut hasher);
        hasher.write(bytemuck::bytes_of(&instance.transform.to_cols_array()));
        hasher.write(bytemuck::cast_slice(&stage.records[dressed.record.clone()]));
    }
    hasher.key()
}

/// The way to the sky's sun, and its exposed lux on the ground. Both are zero if there is none.
pub fn sky_sun(world: &World) -> [Vec3; 2] {
    let (Some(light), Some(sky)) = (world.lights.iter().find(|light| light.from_sky), &world.sky) else {
        return [Vec3::ZERO; 2];
    };
    let level = sky.daylight.level(0.0);
    let toward = (-light.direction / SUN_STEP).round().normalize().as_vec3();
    [toward, light.intensity * level.through_clouds * level.through_fog * world.exposure()]
}

/// The lights of a bake, but for the sky's sun, around its origin.
pub struct BakedLights<'a> {
    pub data: LightsData,
    pub suns: u32,
    pub fixtures: Fixtures<'a>,
    pub lit: Lit,
    /// Nits in one unit of their light, which keeps it within half floats.
    pub unit: f32,
    pub key: Key,
}

impl<'a> BakedLights<'a> {
    /// `radius` is about that of what they light. Without `wanted`, there are none.
    pub fn new(world: &'a World, origin: DVec3, radius: f64, wanted: bool, slides: &Slides) -> Self {
        let lights: Vec<&Light> =
            world.lights.iter().filter(|light| wanted && light.baked && !light.from_sky).collect();
        let lux = |light: &&Light| {
            let distance = light.position.distance(origin).max(radius);
            light.intensity.abs().max_element() / if light.is_lamp() { distance.powi(2) as f32 } else { 1.0 }
        };
        let glows = world
            .layout
            .materials
            .iter()
            .map(|it| 0.01 * it.factors.emissive.max_element() * it.factors.emissive_strength);
        let unit = lights.iter().map(lux).chain(glows).fold(1e-12, f32::max).log(16.0).round().exp2().powi(4);
        let (mut data, mut fixtures, mut lit, mut suns) =
            (LightsData::zeroed(), Fixtures::new(origin), Lit::empty(), 0);
        let mut key = Key::new("lights");
        for light in lights {
            if light.is_lamp() {
                records::add_lamp(
                    (&mut fixtures, &mut lit),
                    light,
                    1.0 / unit,
                    light.shadows.then_some(Vec4::ONE),
                    slides,
                );
                key = light
                    .slide
                    .as_ref()
                    .map_or(key, |(slide, _)| key.and(slide.content).with(&slides.side().to_le_bytes()));
            } else {
                data.suns[suns] = SunData::for_rays(light, 1.0 / unit);
                suns += 1;
            }
        }
        let key =
            key.with(bytemuck::cast_slice(&fixtures.records)).with(bytemuck::bytes_of(&data)).with(&unit.to_le_bytes());
        // Shadows come from rays, and the class alone says who has them.
        lit.set(Lit::PLAIN_LAMPS, lit.intersects(Lit::LAMPS));
        Self { data, suns: suns as u32, fixtures, lit: lit - Lit::LAMP_SHADOWS - Lit::SHAPED_LAMPS, unit, key }
    }
}
