//! The world at one time: settings and assets resolved into instances, lights and a view.

mod anchor;
mod camera;
mod decals;
mod effects;
mod faces;
mod fields;
mod flats;
mod flow;
mod helpers;
mod lamps;
mod layout;
mod lidar;
mod lights;
mod materials;
mod media;
mod models;
mod names;
mod optics;
mod particles;
mod pose;
mod scenery;
pub mod sky;
mod view;
mod viewed;

pub use anchor::{anchor, unscaled};
pub use decals::Decal;
pub use effects::{Aperture, Stock, check_masks, parameters};
pub use faces::{Face, OVERLAP};
pub use flow::Neighbour;
pub use helpers::place_of;
pub use layout::{Instance, Layout, MeshId};
pub use lidar::{Beam, Point, Struck, Sweep, mounting};
pub use lights::{Environment, Light, environment_settings};
pub use names::check_names;
pub use optics::{FLIP, Optics, Rays};
pub use particles::{Emitting, Particle};
pub use pose::turn_of;
pub use scenery::{CLUMP_BITS, Feature, Scenery, settle, species_of};
pub use sky::{Motion, Past, Sky};
pub use view::{Rect, View};
pub use viewed::lineage;

use crate::assets::{Assets, Bounds, Material, mipmaps, outermost};
use crate::error::Result;
use crate::scene::{Camera, Fault, Scene};
use glam::{Affine2, DAffine3, DMat3, DVec3, Vec2};
use std::collections::HashMap;
use std::sync::Arc;

/// The outlines of the scene (None) and of framed objects, over a few times along the timeline. Automatic
/// framing and the ground's height use them, so that the camera and the floor hold still while objects move.
#[derive(Default)]
pub struct Tour(HashMap<Option<String>, Vec<DVec3>>);

impl Tour {
    /// The outlines that a scene needs and that are not known yet.
    pub fn missing(&self, scene: &Scene) -> Vec<Option<String>> {
        let framed = (scene.camera.frames() && scene.lidar().is_none()).then(|| scene.camera.frame.clone());
        let grounded = (scene.ground.enabled && scene.ground.height.is_none()).then_some(None);
        framed.into_iter().chain(grounded).filter(|name| !self.0.contains_key(name)).collect()
    }

    /// Takes in the scene at one time.
    pub fn visit(&mut self, layout: &Layout, names: &[Option<String>]) {
        for name in names.iter().filter(|name| name.as_ref().is_none_or(|name| layout.scene.objects.contains_key(name)))
        {
            let known = self.0.entry(name.clone()).or_default();
            known.extend(layout.outline(name.as_ref()));
            *known = outermost(known.iter().copied(), Bounds::of(known.iter().copied()));
        }
    }

    fn outline(&self, now: &Layout, name: &Option<String>) -> Vec<DVec3> {
        self.0.get(name).filter(|known| !known.is_empty()).cloned().unwrap_or_else(|| now.outline(name.as_ref()))
    }

    /// The view that a layout's camera has.
    pub fn view(&self, layout: &Layout, assets: &Assets) -> Result<View, Fault> {
        self.view_of(layout, &layout.scene.camera, assets)
    }

    /// Of any of its cameras.
    pub fn view_of(&self, layout: &Layout, camera: &Camera, assets: &Assets) -> Result<View, Fault> {
        camera::solve(layout, camera, assets, || self.outline(layout, &camera.frame))
    }
}

/// Of objects at full detail, without the ground and the studio.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Counts {
    pub triangles: u64,
    pub instances: u64,
    pub lights: u64,
}

impl Counts {
    pub fn max(self, other: Self) -> Self {
        Self {
            triangles: self.triangles.max(other.triangles),
            instances: self.instances.max(other.instances),
            lights: self.lights.max(other.lights),
        }
    }
}

pub struct World {
    pub layout: Layout,
    pub view: View,
    pub lights: Vec<Light>,
    /// How many of the models' own lights the limits had no room for.
    pub lights_left_out: usize,
    pub decals: Vec<Decal>,
    pub particles: Vec<Particle>,
    pub environment: Environment,
    pub sky: Option<Sky>,
    pub scenery: Scenery,
    pub exposure: f64,
    /// The next frame and the one before, where motion vectors are wanted and the timeline has them.
    pub neighbours: [Option<Neighbour>; 2],
    /// What is rendered in its place, if its view has a lens. It then has no scenery itself.
    pub faces: Vec<Face>,
    pub stock: Stock,
    /// The instances of solid glass that a traced camera is in, the smallest first.
    pub immersed_in: Vec<usize>,
}

impl World {
    /// One that is not drawn has no scenery.
    pub fn new(
        mut layout: Layout,
        (view, past): (View, Past),
        tour: &Tour,
        in_sequence: bool,
        is_drawn: bool,
        assets: &Assets,
    ) -> Result<Self> {
        if !layout.scene.camera.weather {
            Arc::make_mut(&mut layout.scene).weather.iter_mut().for_each(crate::scene::Weather::clear_the_air);
        }
        let scene = layout.scene.clone();
        viewed::face_and_fade(&mut layout, &view);
        let (environment, shadows) = (lights::environment(&scene, assets)?, scene.render.shadows.enabled);
        let particles = particles::particles(&scene, &past.emitting, assets)?;

        let sky = Sky::new(&scene, (&view, layout.datum()), &environment, past);
        let key = match &sky {
            Some(sky) => sky.key_light(shadows, layout.highest()),
            None => environment.sun.map(|(toward, lux)| Light::sun(-toward, lux, shadows)),
        };
        let mut lights: Vec<_> = key.into_iter().chain(lights::lights(&layout, &view, assets)?).collect();
        lamps::switch(&mut lights, &mut layout, sky.as_ref());
        let lights_left_out = lights::add_those_of_models(&mut lights, &layout);
        lamps::find_bulbs(&lights, &mut layout);
        let natural = sky.as_ref().map_or(1.0, |sky| sky.exposure.into());
        let exposure = scene.render.exposure.and_then(|given| given.multiplier()).unwrap_or(natural);
        lamps::limit_ranges(&mut lights, scene.render.lights.cutoff, exposure);
        if is_drawn && !view.has_lens() {
            viewed::choose_detail(&mut layout, &view, in_sequence, assets);
        }
        let faces = if view.has_lens() && scene.lidar().is_none() { Face::all(&view) } else { Vec::new() };
        let scenery = if is_drawn && faces.is_empty() {
            Scenery::new(&mut layout, &view, &lights, sky.as_ref(), assets)?
        } else {
            Scenery::default()
        };
        if scene.ground.enabled {
            add_ground(&mut layout, &view, tour, assets)?;
        }
        let is_traced = is_drawn && scene.render.mode != crate::scene::Mode::Raster;
        let immersed_in = if is_traced { media::immerse(&mut layout, view.position) } else { Vec::new() };
        let (decals, neighbours) = (decals::decals(&layout, &view, assets)?, Default::default());
        let mut stock = Stock::new(&scene, assets)?;
        if scene.render.shafts.enabled {
            stock.shaft_light = match &scene.render.shafts.light {
                Some(name) => lights::convert(&scene.lights[name], &layout, &view, assets)?,
                None => lights.first().cloned(),
            };
        }
        Ok(Self {
            stock,
            immersed_in,
            layout,
            view,
            lights,
            lights_left_out,
            decals,
            particles,
            environment,
            sky,
            scenery,
            exposure,
            neighbours,
            faces,
        })
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.layout.scene
    }

    /// Some of the instances, unlit and with nothing else.
    pub fn isolated(&self, chosen: impl Iterator<Item = usize>) -> Self {
        let mut layout = self.layout.clone();
        layout.instances = chosen.map(|index| self.layout.instances[index].clone()).collect();
        Self {
            layout,
            view: self.view,
            lights: Vec::new(),
            lights_left_out: 0,
            decals: Vec::new(),
            particles: Vec::new(),
            environment: Environment::default(),
            sky: None,
            scenery: Scenery::default(),
            exposure: 1.0,
            neighbours: Default::default(),
            faces: Vec::new(),
            stock: Stock::default(),
            immersed_in: Vec::new(),
        }
    }

    /// Of the models' textures and the environment map, with their mipmaps.
    pub fn texture_bytes(&self) -> u64 {
        let textures = self
            .layout
            .models
            .values()
            .flat_map(|model| &model.textures)
            .map(|texture| 4 * mipmaps::texel_count(texture.size));
        textures.chain(self.environment.map.iter().map(|map| size_of_val(&map.texels[..]))).sum::<usize>() as u64
    }

    pub fn counts(&self) -> Counts {
        let layout = &self.layout;
        let counts = |instance: &&Instance| instance.object.is_some() && !layout.materials[instance.material].overlay;
        let objects = || layout.instances.iter().filter(counts);
        let triangles = |instance: &Instance| layout.mesh(instance).faces();
        Counts {
            triangles: objects().map(triangles).map(u64::from).sum(),
            instances: objects().count() as u64,
            lights: (layout.scene.lights.len() + layout.lights.len()) as u64,
        }
    }

    pub fn exposure(&self) -> f32 {
        self.exposure as f32
    }
}

/// Centres the ground's disc under the camera, and scales it so that its rim stays on the horizon. It has +Y up.
fn to_the_horizon(view: &View, upright: DMat3, height: f64, least_scale: f64) -> DAffine3 {
    let eye = upright.transpose() * view.position;
    let scale =
        (eye.y - height).abs().max(view.near * 10.0).max(view.pixel_size(0.0) * view.extent().y).max(least_scale);
    DAffine3::from_mat3_translation(DMat3::from_diagonal(DVec3::splat(scale)), eye.with_y(height))
}

fn add_ground(layout: &mut Layout, view: &View, tour: &Tour, assets: &Assets) -> Result<()> {
    let scene = layout.scene.clone();
    let (ground, upright) = (&scene.ground, scene.up.upright());
    let lowest = || tour.outline(layout, &None).iter().map(|point| point.dot(upright.y_axis)).fold(0.0, f64::min);
    let height = ground.height.unwrap_or_else(lowest);

    let (eye, level) = (upright.transpose() * view.position, to_the_horizon(view, upright, height, 0.0));
    let (scale, transform) = (level.matrix3.x_axis.x, DAffine3::from_mat3(upright) * level);
    let phase = Vec2::from([eye.x, eye.z].map(|metres| (metres / ground.square.0).rem_euclid(2.0) as f32));
    let (side, mut material) = ((scale / ground.square.0) as f32, Material::default());
    let factors = &mut material.factors;
    (factors.color, factors.roughness, material.shadow_catcher) =
        (ground.color.rgb(), ground.roughness.0, ground.shadow_catcher);
    (factors.metallic, material.reflection) = (ground.metallic.0, ground.reflection);
    factors.checker_color = ground.checker.map_or(ground.color.rgb() * 0.72, |color| color.rgb());
    factors.checker = [side, side, phase.x, phase.y];
    let pairs = Affine2::from_scale_angle_translation(Vec2::splat(side / 2.0), 0.0, phase / 2.0);
    layout.weather(&mut material, &ground.weathering, pairs, assets)?;
    layout.materials.push(material);
    let instance = layout.instance(&assets.ground(), 0, layout.materials.len() - 1, transform);
    layout.add(instance, &[], assets)
}
