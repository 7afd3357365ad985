//! Settings: their types, and the one mechanism through which files, flags and scripts change them.

mod animation;
mod between;
mod camera;
mod check;
mod check_effects;
mod check_land;
mod check_lights;
mod check_objects;
mod check_sensors;
mod classes;
mod decal;
mod effects;
mod emitter;
mod exposure;
mod file;
mod graph;
mod lighting;
mod material;
mod object;
mod output;
mod overlay;
mod path;
mod probe;
mod render;
mod rule;
mod scatter;
mod sensor;
mod settings;
mod simulation;
mod sky;
mod terrain;
mod texture;
mod trace;
mod values;
mod weather;

pub use animation::*;
pub use between::JUMP;
pub use camera::*;
pub use check::check;
pub use check_effects::longest_lookback;
pub use check_land::{MAX_LAYERS, MAX_WATERS, check_land};
pub use check_lights::{MAX_DIRECTIONAL_LIGHTS, MAX_LOCAL_LIGHTS};
pub use check_sensors::MAX_LOOKBACK;
pub use classes::Classes;
pub use decal::*;
pub use effects::*;
pub use emitter::*;
pub use exposure::*;
pub use file::{load, parse_json, read_json};
pub use graph::{Graph, INPUTS, MaterialGraphs, named_graph, node_names};
pub use lighting::*;
pub use material::*;
pub use object::*;
pub use output::*;
pub use overlay::*;
pub use path::KeyPath;
pub use probe::*;
pub use render::*;
pub use rule::{Fault, Rule};
pub use scatter::*;
pub use sensor::*;
pub use settings::{Changes, Edit, Origins, RULES, Resolver, Settings, typed};
pub use simulation::*;
pub use sky::*;
pub use terrain::*;
pub use texture::*;
pub use trace::*;
pub use values::*;
pub use weather::*;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A cavok scene. Lengths are in metres, times in seconds and angles in degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The version of the scene format.
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// Scene files merged before this one, in order.
    pub include: Option<FilePaths>,
    /// Lua scripts that describe the timeline.
    pub script: Option<FilePaths>,
    pub size: ImageSize,
    /// Frames a second.
    #[schemars(range(min = 0.001, max = 100_000))]
    pub fps: f64,
    /// Seconds. Default: the end of the last keyed animation or transition.
    #[schemars(range(min = 0))]
    pub duration: Option<f64>,
    /// Seeds `math.random`, the dither, clouds, lightning, noise and scatter.
    #[schemars(range(max = u32::MAX))]
    pub seed: u32,
    /// The preset under `render`.
    pub quality: Quality,
    /// The axis that points up.
    pub up: UpAxis,
    pub camera: Camera,
    /// Further cameras. Each gets a capture of its own.
    pub cameras: IndexMap<String, Arc<Camera>>,
    pub lidars: IndexMap<String, Arc<Lidar>>,
    /// The one of `cameras` or `lidars` to render, or `camera`. Default: all.
    pub sensor: Option<String>,
    /// Files of poses that move objects.
    pub playback: IndexMap<String, Arc<Recording>>,
    pub environment: Option<Environment>,
    #[schemars(extend("x-excludes" = ["environment"]))]
    pub sky: Option<Sky>,
    /// With no `environment`, it implies a sky.
    pub weather: Option<Weather>,
    pub background: Background,
    pub ground: Ground,
    pub terrain: Option<Terrain>,
    pub water: IndexMap<String, Arc<Water>>,
    pub scatter: IndexMap<String, Arc<Scatter>>,
    /// Function graphs that others can name.
    pub graphs: IndexMap<String, Arc<Graph>>,
    pub objects: IndexMap<String, Arc<Object>>,
    pub lights: IndexMap<String, Arc<Light>>,
    pub probes: IndexMap<String, Arc<Probe>>,
    pub decals: IndexMap<String, Arc<Decal>>,
    pub emitters: IndexMap<String, Arc<Emitter>>,
    pub overlays: IndexMap<String, Arc<Overlay>>,
    pub render: Render,
    pub output: Output,
    pub compare: Compare,
    pub budgets: Budgets,
    /// The moment of the timeline that these settings are for.
    #[serde(skip)]
    pub time: f64,
    /// The objects whose place the timeline has set.
    #[serde(skip)]
    pub moved: std::collections::BTreeSet<String>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            schema: None,
            version: 1,
            include: None,
            script: None,
            size: ImageSize([1280, 720]),
            fps: 24.0,
            duration: None,
            seed: 1,
            quality: Quality::Balanced,
            up: UpAxis::Y,
            camera: Camera::default(),
            cameras: IndexMap::new(),
            lidars: IndexMap::new(),
            sensor: None,
            playback: IndexMap::new(),
            environment: None,
            sky: None,
            weather: None,
            background: Background::Named(Backdrop::Environment),
            ground: Ground::default(),
            terrain: None,
            water: IndexMap::new(),
            scatter: IndexMap::new(),
            graphs: IndexMap::new(),
            objects: IndexMap::new(),
            lights: IndexMap::new(),
            probes: IndexMap::new(),
            decals: IndexMap::new(),
            emitters: IndexMap::new(),
            render: Render::default(),
            output: Output::default(),
            overlays: IndexMap::new(),
            compare: Compare::default(),
            budgets: Budgets::default(),
            time: 0.0,
            moved: Default::default(),
        }
    }
}

impl Scene {
    /// In the order in which they are drawn.
    pub fn shown_overlays(&self) -> Vec<(&String, &Overlay)> {
        let mut shown: Vec<_> = self
            .overlays
            .iter()
            .map(|(name, overlay)| (name, &**overlay))
            .filter(|(_, overlay)| overlay.visible != Some(false))
            .collect();
        shown.sort_by(|a, b| a.1.order.unwrap_or(0.0).total_cmp(&b.1.order.unwrap_or(0.0)));
        shown
    }

    /// The textures and shaders that materials name.
    pub fn material_files(&self) -> impl Iterator<Item = &FilePath> {
        let materials = self.objects.values().flat_map(|object| object.all_materials());
        let materials = materials.chain(self.scatter.values().map(|scatter| &scatter.material));
        materials.flat_map(Material::files).chain(&self.ground.weathering.mask)
    }

    /// The images of lights, decals and emitters, each with whether it holds colours.
    pub fn slide_files(&self) -> impl Iterator<Item = (&FilePath, bool)> {
        let of_lights = self.lights.values().map(|light| &light.texture);
        let colors = of_lights.chain(self.emitters.values().map(|emitter| &emitter.texture)).map(|file| (file, true));
        let of_decals = self.decals.values().flat_map(|decal| decal.textures.all());
        colors.chain(of_decals).filter_map(|(file, is_color)| Some((file.as_ref()?, is_color)))
    }

    pub fn has_land(&self) -> bool {
        self.terrain.is_some() || !self.water.is_empty() || !self.scatter.is_empty()
    }

    /// With the sea that an island or a coast implies.
    pub fn waters(&self) -> IndexMap<&str, Arc<Water>> {
        let mut waters: IndexMap<_, _> =
            self.water.iter().map(|(name, water)| (name.as_str(), water.clone())).collect();
        let sinks = self.terrain.as_ref().is_some_and(|terrain| terrain.island.is_some() || terrain.coast.is_some());
        if sinks && waters.values().all(|water| water.radius.is_some()) {
            waters.insert(if waters.contains_key("sea") { "ocean" } else { "sea" }, Arc::default());
        }
        waters
    }

    /// The names in the `id` output of all that is not an object: the ground, and any terrain, waters and scatter.
    pub fn labels(&self) -> Vec<String> {
        let waters = self.waters().into_keys().map(|name| format!("water.{name}"));
        let scatter = self.scatter.keys().map(|name| format!("scatter.{name}"));
        ["ground"]
            .into_iter()
            .chain(self.terrain.as_ref().map(|_| "terrain"))
            .map(String::from)
            .chain(waters)
            .chain(scatter)
            .collect()
    }

    /// Among ids as [`Resolver::object_ids`] gives them.
    pub fn terrain_id(&self, ids: &[u32]) -> Option<u32> {
        self.terrain.as_ref().and(ids.get(self.objects.len() + 1).copied())
    }

    pub fn shows_environment(&self) -> bool {
        self.background == Background::Named(Backdrop::Environment)
    }

    pub fn is_transparent(&self) -> bool {
        self.background == Background::Named(Backdrop::Transparent)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpAxis {
    Y,
    Z,
}

impl UpAxis {
    /// Turns what was made with +Y up and north along -Z into this scene's axes.
    pub fn upright(self) -> glam::DMat3 {
        use glam::{DMat3, DVec3};
        match self {
            Self::Y => DMat3::IDENTITY,
            Self::Z => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
        }
    }

    /// From a place on the map, in the scene's two level axes, to east and south.
    pub fn on_plan(self, [first, second]: [f64; 2]) -> glam::DVec2 {
        glam::dvec2(first, if self == Self::Z { -second } else { second })
    }

    pub fn vector(self) -> glam::DVec3 {
        self.upright().y_axis
    }

    /// The unit vector from an orbit's target to its camera. Angles are in degrees.
    pub fn orbit_direction(self, azimuth: f64, elevation: f64) -> glam::DVec3 {
        let ((east, south), (rise, run)) = (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        self.upright() * glam::dvec3(east * run, rise, south * run)
    }
}

/// The JSON Schema of scene files.
pub fn schema() -> serde_json::Value {
    let mut schema = rule::schema_of::<Scene>();
    rule::publish(&mut schema);
    schema
}
