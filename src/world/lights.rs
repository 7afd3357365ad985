//! Lights and the environment, in world space.

use super::{Layout, View};
use crate::assets::{Assets, Bounds, EnvironmentMap, Lamp, Slide, SlideSource, studio};
use crate::error::Result;
use crate::scene::{self, LightType, Scene, Target};
use glam::{DAffine3, DMat3, DVec2, DVec3, Mat3, Vec3};
use std::f64::consts::PI;
use std::sync::Arc;

/// The most that models' own lights add in the studio.
const STUDIO_LUX: f32 = 2.0;

/// The tangent of the sun's angular radius, and the moon's.
const SUN_RADIUS: f64 = 0.004_65;

#[derive(Clone)]
pub struct Light {
    pub kind: LightType,
    pub position: DVec3,
    /// The way it shines, and its right side as seen from behind.
    pub direction: DVec3,
    pub right: DVec3,
    /// Lux if directional, or else candela.
    pub intensity: Vec3,
    pub range: f64,
    /// A spot's inner and outer half angles, in radians.
    pub cone: (f64, f64),
    /// Half a rectangle's sides, or else a radius twice. A directional light's is at a distance of 1.
    pub half_size: DVec2,
    /// What it projects, and whether that is a beam's pattern.
    pub slide: Option<(Arc<Slide>, bool)>,
    pub shadows: bool,
    /// The number of the object that casts no shadow from it.
    pub housing: Option<usize>,
    /// The lux of daylight under which it is on.
    pub dusk: Option<f64>,
    pub glare: f32,
    /// The share that its distance from the camera leaves.
    pub presence: f32,
    pub baked: bool,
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
    /// The mean radiance from all around, that which level ground receives, and that which a ceiling does.
    pub fn means(&self) -> [Vec3; 3] {
        let Some(map) = &self.map else { return [self.tint; 3] };
        let sums = map.samples(64).fold([Vec3::ZERO; 3], |[around, above, below], texel| {
            let light = texel.radiance * texel.solid_angle;
            [around + light / 4.0, above + light * texel.toward.y.max(0.0), below - light * texel.toward.y.min(0.0)]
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
        Self {
            kind: LightType::Directional,
            position: DVec3::ZERO,
            direction,
            right: direction.any_orthonormal_vector(),
            intensity,
            range: f64::INFINITY,
            cone: (0.0, 0.0),
            half_size: DVec2::ZERO,
            slide: None,
            shadows,
            housing: None,
            dusk: None,
            glare: 0.0,
            presence: 1.0,
            baked: true,
            from_sky: false,
        }
    }

    /// With the size of the sun's disc.
    pub fn sun(direction: DVec3, lux: Vec3, shadows: bool) -> Self {
        Self { half_size: DVec2::splat(SUN_RADIUS), ..Self::directional(direction, lux, shadows) }
    }

    pub fn is_lamp(&self) -> bool {
        self.kind != LightType::Directional
    }

    pub fn has_soft_shadows(&self, settings: &crate::scene::Shadows) -> bool {
        settings.soft && self.half_size.x > 0.0
    }

    pub fn has_area(&self) -> bool {
        matches!(self.kind, LightType::Rectangle | LightType::Sphere)
    }

    /// The angle from its axis within which it shines.
    pub fn spread(&self) -> f64 {
        match self.kind {
            LightType::Spot => self.cone.1,
            LightType::Rectangle => PI / 2.0,
            _ => PI,
        }
    }

    /// A box around all that a lamp reaches. Its range must be finite.
    pub fn reach(&self) -> Bounds {
        let extent =
            |axis: DVec3| (axis.angle_between(self.direction) - self.spread()).max(0.0).cos().max(0.0) * self.range;
        let [least, most] = [-1.0, 1.0].map(|side| DVec3::from(DVec3::AXES.map(|axis| extent(axis * side))) * side);
        Bounds { min: self.position + least, max: self.position + most }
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

pub(super) fn convert(light: &scene::Light, layout: &Layout, view: &View, assets: &Assets) -> Result<Option<Light>> {
    let (scene, (parent, shown)) = (&layout.scene, layout.carrier(&light.parent));
    let Some(kind) = light.r#type.filter(|_| shown) else { return Ok(None) };
    let (upright, position) = (scene.up.upright(), parent.transform_point3(light.position.unwrap_or_default().into()));
    let direction = match &light.target {
        Some(Target::Point(point)) => DVec3::from(*point) - position,
        Some(Target::Object(name)) => layout.center(name) - position,
        None => parent.transform_vector3(light.direction.map_or(-upright.y_axis, DVec3::from)),
    };
    let direction = direction.normalize_or(-upright.y_axis);
    // Its top is toward its parent's, or toward the north if it shines straight up or down.
    let level = |top: DVec3| {
        Some(direction.cross(parent.transform_vector3(top).normalize_or(top))).filter(|right| right.length() > 1e-6)
    };
    let right = level(upright.y_axis)
        .or_else(|| level(-upright.z_axis))
        .map_or(direction.any_orthonormal_vector(), DVec3::normalize);
    let radius = light.radius.map(|radius| radius.0);
    let (half_size, area) = match kind {
        LightType::Directional => (DVec2::splat((light.angle.unwrap_or(0.0) / 2.0).to_radians().tan()), 0.0),
        LightType::Rectangle => (light.size.map_or(DVec2::ONE, |size| size.map(|side| side.0).into()) / 2.0, 4.0),
        LightType::Sphere => (DVec2::splat(radius.unwrap_or(0.1)), PI),
        LightType::Point | LightType::Spot => (DVec2::splat(radius.unwrap_or(0.0)), 0.0),
    };
    let strength =
        light.luminance.map_or(light.intensity.unwrap_or(1.0), |nits| nits * area * half_size.element_product());
    let tint = light.color.map_or(Vec3::ONE, scene::Color::rgb)
        * light.temperature.map_or(Vec3::ONE, crate::color::black_body);
    let source = light
        .texture
        .as_ref()
        .map(|file| SlideSource::File(file.0.clone(), true))
        .or(light.beam.map(SlideSource::Beam));
    let (outer, number) =
        (light.outer_degrees().to_radians(), |name: &Option<String>| scene.objects.get_index_of(name.as_ref()?));
    Ok(Some(Light {
        kind,
        position,
        direction,
        right: light.roll.map_or(right, |degrees| right.rotate_axis(direction, degrees.to_radians())),
        intensity: tint * strength as f32,
        range: light.range.map_or(f64::INFINITY, |range| range.0),
        cone: (light.inner_angle.map_or(outer * 0.75, f64::to_radians), outer),
        half_size,
        slide: source.map(|source| assets.slide(source)).transpose()?.map(|slide| (slide, light.beam.is_some())),
        shadows: light.casts_shadows(scene.render.mode) && scene.render.shadows.enabled,
        housing: number(&light.housing),
        dusk: light.dusk.and_then(scene::Dusk::lux),
        glare: light.glare.unwrap_or(0.0),
        presence: light.visible_range.map_or(1.0, |range| range.presence(position.distance(view.position))) as f32,
        baked: light.bake.unwrap_or(!layout.moves(number(&light.parent))),
        from_sky: false,
    }))
}

/// Those of the scene, or else the studio's key light.
pub fn lights(layout: &Layout, view: &View, assets: &Assets) -> Result<Vec<Light>> {
    let scene = &layout.scene;
    let studio = environment_settings(scene).filter(|given| given.map.is_none() && given.color.is_none());
    let key = studio.filter(|_| scene.lights.is_empty()).map(|studio| {
        let direction = world_from_map(scene, &studio) * -studio::toward_key();
        Light::directional(direction, studio::KEY_LIGHT * studio.intensity as f32, scene.render.shadows.enabled)
    });
    scene
        .lights
        .values()
        .filter_map(|light| convert(light, layout, view, assets).transpose())
        .chain(key.map(Ok))
        .collect()
}

/// Adds as many as the limits leave room for, the brightest first. Returns how many are left out.
pub fn add_those_of_models(lights: &mut Vec<Light>, layout: &Layout) -> usize {
    if layout.lights.is_empty() {
        return 0;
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
    let wanted = lights.len() + own.len();
    for (light, given) in own {
        let intensity = light.intensity * if *given { 1.0 } else { dimming };
        let shadows = (light.shadows || scene.render.mode == scene::Mode::Trace) && scene.render.shadows.enabled;
        lights.extend(room[usize::from(light.kind == LightType::Directional)].next().map(|_| Light {
            intensity,
            shadows,
            ..light.clone()
        }));
    }
    wanted - lights.len()
}
