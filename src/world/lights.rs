//! Lights and the environment, in world space.

use super::layout::Layout;
use crate::assets::{Assets, EnvironmentMap, Lamp, studio};
use crate::error::Result;
use crate::scene::{self, LightType, Scene, Target};
use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3};
use std::sync::Arc;

/// The most that models' own lights add in the studio.
const STUDIO_LUX: f32 = 2.0;

#[derive(Clone, Debug)]
pub struct Light {
    pub kind: LightType,
    pub position: DVec3,
    /// The way it shines.
    pub direction: DVec3,
    /// Lux if directional, or else candela.
    pub intensity: Vec3,
    pub range: f64,
    /// A spot's inner and outer half angles, in radians.
    pub cone: (f64, f64),
    pub shadows: bool,
    /// Clouds and fog shade it.
    pub from_sky: bool,
}

#[derive(Clone, Default)]
pub struct Environment {
    /// Without one, every direction has the radiance `tint`.
    pub map: Option<Arc<EnvironmentMap>>,
    /// What the camera sees behind the scene.
    pub backdrop: Option<Arc<EnvironmentMap>>,
    pub tint: Vec3,
    pub map_from_world: Mat3,
    /// The direction and the lux of the sun that was taken out of `map`.
    pub sun: Option<(DVec3, Vec3)>,
}

impl Environment {
    /// The mean radiance from all around, and that which level ground receives.
    pub fn means(&self) -> [Vec3; 2] {
        let Some(map) = &self.map else { return [self.tint; 2] };
        let sums = map.samples(64).fold([Vec3::ZERO; 2], |[around, above], texel| {
            let light = texel.radiance * texel.solid_angle;
            [around + light / 4.0, above + light * texel.toward.y.max(0.0)]
        });
        sums.map(|sum| sum * self.tint / std::f32::consts::PI)
    }
}

impl Light {
    pub fn of_lamp(lamp: Lamp, placed: DAffine3, strength: f32) -> Self {
        let (direction, intensity) = (-placed.matrix3.z_axis.normalize_or(DVec3::Z), lamp.intensity * strength);
        let sun = Self::directional(direction, intensity, lamp.kind == LightType::Directional);
        let range = if sun.shadows { sun.range } else { lamp.range };
        Self { kind: lamp.kind, position: placed.translation, range, cone: lamp.cone, ..sun }
    }

    pub fn directional(direction: DVec3, intensity: Vec3, shadows: bool) -> Self {
        let (kind, position, range) = (LightType::Directional, DVec3::ZERO, f64::INFINITY);
        Self { kind, position, direction, intensity, range, cone: (0.0, 0.0), shadows, from_sky: false }
    }
}

/// The environment's settings, which are the studio's if the scene has no light of any kind.
pub fn environment_settings(scene: &Scene) -> Option<scene::Environment> {
    scene
        .environment
        .clone()
        .or_else(|| (scene.lights.is_empty() && scene.weather.is_none()).then(scene::Environment::default))
}

fn world_from_map(scene: &Scene, settings: &scene::Environment) -> DMat3 {
    scene.up.upright() * DMat3::from_rotation_y(settings.rotation.to_radians())
}

pub fn environment(scene: &Scene, assets: &Assets) -> Result<Environment> {
    let Some(settings) = environment_settings(scene) else {
        return Ok(Environment { map_from_world: scene.up.upright().transpose().as_mat3(), ..Environment::default() });
    };
    let [map, backdrop] = match (&settings.map, settings.color) {
        (Some(file), _) => [(); 2].map(|()| Some(assets.environment(&file.0))),
        (None, Some(_)) => [None, None],
        (None, None) => assets.studio().map(|map| Some(Ok(map))),
    };
    let (map, turn) = (map.transpose()?, world_from_map(scene, &settings));
    let tint = settings.color.map_or(Vec3::ONE, scene::Color::rgb) * settings.intensity as f32;
    // A sun that nothing can shade is better left in the map.
    let directional = scene.lights.values().filter(|light| light.r#type == Some(LightType::Directional)).count();
    let shaded = scene.weather.is_some() || scene.render.shadows.enabled && directional < scene::MAX_DIRECTIONAL_LIGHTS;
    let sun = map.as_ref().filter(|_| settings.sun && settings.map.is_some() && shaded).and_then(|map| map.sun());
    Ok(Environment {
        sun: sun.map(|sun| (turn * sun.toward.as_dvec3(), sun.lux * tint)),
        map: sun.map(|sun| sun.rest.clone()).or(map),
        backdrop: backdrop.transpose()?,
        tint,
        map_from_world: turn.transpose().as_mat3(),
    })
}

pub fn lights(layout: &Layout) -> Vec<Light> {
    let scene = &layout.scene;
    let down = -scene.up.vector();
    let convert = |light: &Arc<scene::Light>| {
        let (parent, shown) = light.parent.as_ref().map_or((DAffine3::IDENTITY, true), |name| layout.placement(name));
        let position = parent.transform_point3(light.position.unwrap_or_default().into());
        let direction = match &light.target {
            Some(Target::Point(point)) => DVec3::from(*point) - position,
            Some(Target::Object(name)) => layout.center(name) - position,
            None => parent.transform_vector3(light.direction.map_or(down, DVec3::from)),
        };
        let outer = light.outer_angle.unwrap_or(30.0).to_radians();
        shown.then_some(Light {
            kind: light.r#type?,
            position,
            direction: direction.normalize_or(down),
            intensity: light.color.rgb() * light.intensity as f32,
            range: light.range.map_or(f64::INFINITY, |range| range.0),
            cone: (light.inner_angle.map_or(outer * 0.75, f64::to_radians), outer),
            shadows: light.casts_shadows() && scene.render.shadows.enabled,
            from_sky: false,
        })
    };
    let studio = environment_settings(scene).filter(|given| given.map.is_none() && given.color.is_none());
    let key = studio.filter(|_| scene.lights.is_empty()).map(|studio| {
        let direction = world_from_map(scene, &studio) * -studio::toward_key();
        Light::directional(direction, studio::KEY_LIGHT * studio.intensity as f32, scene.render.shadows.enabled)
    });
    scene.lights.values().filter_map(convert).chain(key).filter(|light| light.intensity != Vec3::ZERO).collect()
}

/// Adds as many as the limits leave room for, the brightest first.
pub fn add_those_of_models(lights: &mut Vec<Light>, layout: &Layout) {
    if layout.lights.is_empty() {
        return;
    }
    let (scene, bounds) = (&layout.scene, layout.bounds());
    let lux = |light: &Light| {
        let distance = light.position.distance(bounds.center()).max(bounds.radius() / 2.0);
        light.intensity.max_element() / if light.kind == LightType::Directional { 1.0 } else { distance.powi(2) as f32 }
    };
    // Blender's default lamp is 54,000 cd, which would leave nothing to see at the studio's exposure.
    let in_studio =
        scene.environment.is_none() && environment_settings(scene).is_some() && scene.render.exposure.is_none();
    let total: f32 = layout.lights.iter().filter(|(_, given)| !given).map(|(light, _)| lux(light)).sum();
    let dimming = if in_studio { (STUDIO_LUX / total).min(1.0) } else { 1.0 };
    let mut own: Vec<_> = layout.lights.iter().filter(|(light, _)| light.intensity != Vec3::ZERO).collect();
    own.sort_by(|a, b| lux(&b.0).total_cmp(&lux(&a.0)));
    let suns = lights.iter().filter(|light| light.kind == LightType::Directional).count();
    let mut room = [lights.len() - suns..scene::MAX_LOCAL_LIGHTS, suns..scene::MAX_DIRECTIONAL_LIGHTS];
    for (light, given) in own {
        let (intensity, shadows) =
            (light.intensity * if *given { 1.0 } else { dimming }, light.shadows && scene.render.shadows.enabled);
        lights.extend(room[usize::from(light.kind == LightType::Directional)].next().map(|_| Light {
            intensity,
            shadows,
            ..*light
        }));
    }
}
