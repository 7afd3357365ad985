//! Lights and the environment, in world space.

use super::layout::Layout;
use crate::assets::{Assets, EnvironmentMap, studio};
use crate::error::Result;
use crate::scene::{self, LightType, Scene, Target};
use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3};
use std::sync::Arc;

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
}

#[derive(Clone, Default)]
pub struct Environment {
    /// Without one, every direction has the radiance `tint`.
    pub map: Option<Arc<EnvironmentMap>>,
    /// What the camera sees behind the scene.
    pub backdrop: Option<Arc<EnvironmentMap>>,
    pub tint: Vec3,
    pub map_from_world: Mat3,
}

/// The environment's settings, which are the studio's if the scene has no light of any kind.
pub fn environment_settings(scene: &Scene) -> Option<scene::Environment> {
    scene.environment.clone().or_else(|| scene.lights.is_empty().then(scene::Environment::default))
}

fn world_from_map(scene: &Scene, settings: &scene::Environment) -> DMat3 {
    scene.up.upright() * DMat3::from_rotation_y(settings.rotation.to_radians())
}

pub fn environment(scene: &Scene, assets: &Assets) -> Result<Environment> {
    let Some(settings) = environment_settings(scene) else { return Ok(Environment::default()) };
    let [map, backdrop] = match (&settings.map, settings.color) {
        (Some(file), _) => [(); 2].map(|()| Some(assets.environment(&file.0))),
        (None, Some(_)) => [None, None],
        (None, None) => assets.studio().map(|map| Some(Ok(map))),
    };
    Ok(Environment {
        map: map.transpose()?,
        backdrop: backdrop.transpose()?,
        tint: settings.color.map_or(Vec3::ONE, scene::Color::rgb) * settings.intensity as f32,
        map_from_world: world_from_map(scene, &settings).transpose().as_mat3(),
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
        })
    };
    let studio = environment_settings(scene).filter(|given| given.map.is_none() && given.color.is_none());
    let key = studio.filter(|_| scene.lights.is_empty()).map(|studio| Light {
        kind: LightType::Directional,
        position: DVec3::ZERO,
        direction: world_from_map(scene, &studio) * -studio::toward_key(),
        intensity: studio::KEY_LIGHT * studio.intensity as f32,
        range: f64::INFINITY,
        cone: (0.0, 0.0),
        shadows: scene.render.shadows.enabled,
    });
    scene.lights.values().filter_map(convert).chain(key).filter(|light| light.intensity != Vec3::ZERO).collect()
}
