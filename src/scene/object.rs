//! The settings of objects and the ground.

use super::{
    Color, FilePath, Footing, Fraction, HeightField, Helper, Material, PartEdit, PartName, Playback, Positive,
    Reflection, Scale, Weathering,
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

/// A model, a shape, a mesh, or (with none of them) a pivot for its children.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Object {
    /// A glTF, OBJ, FBX, USD, COLLADA, URDF, STL or PLY file.
    #[schemars(extend("x-excludes" = ["shape", "mesh", "heightfield", "radius", "height", "size", "segments"]))]
    pub model: Option<FilePath>,
    /// One of a glTF file's scenes, by name or by number from 0. Default: the file's own choice.
    pub scene: Option<PartName>,
    /// One of a glTF file's material variants.
    pub variant: Option<String>,
    #[schemars(extend("x-excludes" = ["shape", "heightfield", "radius", "height", "size", "segments"]))]
    pub mesh: Option<MeshArrays>,
    #[schemars(extend("x-excludes" = ["shape", "radius", "height", "size", "segments"]))]
    pub heightfield: Option<HeightField>,
    pub helper: Option<Helper>,
    /// What it is, for the ground truth. The objects under it share that, unless they have their own.
    pub class: Option<String>,
    pub shape: Option<Shape>,
    /// Of a sphere, cylinder, capsule or cone, in metres. Default: 0.5.
    pub radius: Option<Positive>,
    /// Of a cylinder or cone (default 1), or of a capsule with its caps (default 4 radii), in metres.
    pub height: Option<Positive>,
    /// The three sides of a box or the two of a plane, in metres. Default: 1 each.
    #[schemars(length(min = 2, max = 3))]
    pub size: Option<Vec<Positive>>,
    /// Facets around a round shape. Default: as many as look round, and 128 in the ground truth.
    #[schemars(range(min = 3, max = 1024))]
    pub segments: Option<u32>,
    /// Metres from the parent's origin.
    pub position: [f64; 3],
    /// Degrees about the fixed X, then Y, then Z axis.
    #[schemars(extend("x-excludes" = ["orientation"]))]
    pub rotation: [f64; 3],
    /// A quaternion [x, y, z, w].
    pub orientation: Option<[f64; 4]>,
    pub scale: Scale,
    /// The object that carries this one.
    pub parent: Option<String>,
    /// Its height counts from the terrain under it. `tilted` also leans it with the slope.
    pub on_terrain: Footing,
    /// False hides the object with its children and the lights that it carries.
    pub visible: bool,
    pub visible_range: Option<VisibleRange>,
    /// Probes leave out what moves, and shadow maps draw it apart. Default: whether the timeline moves it.
    pub moving: Option<bool>,
    /// Turns its front, or a plane's top, to the camera.
    pub billboard: Option<Billboard>,
    /// The pixels that one of its metres spans, at any distance.
    pub screen_size: Option<Positive>,
    /// A shape's material. On a model, the keys given replace the factors of all its materials.
    pub material: Material,
    /// Changes to a model's materials by name, made after `material`.
    pub materials: IndexMap<String, Material>,
    /// Changes to a model's nodes by name, which reach all that is under them.
    pub parts: IndexMap<String, PartEdit>,
    /// Materials blended over those of the same name; `*` covers all, and shapes.
    pub material_overlays: IndexMap<String, Material>,
    /// A clip to play. With none, a model shows its rest pose.
    pub animation: Option<Playback>,
    /// More clips, blended with that one.
    pub animations: IndexMap<String, Playback>,
    /// The weights of morph targets, by name or number.
    pub morphs: IndexMap<String, f64>,
    /// A robot's joints by name, in degrees or metres.
    pub joints: IndexMap<String, f64>,
    /// The same in radians or metres. These win.
    pub joints_si: IndexMap<String, f64>,
    /// Whether the model's own lights shine, or a multiplier for them. Default: they do, dimmed to suit the studio.
    pub lights: Option<ModelLights>,
}

impl Object {
    pub fn source(&self) -> Option<ModelSource> {
        let (file, scene, variant) = (self.model.clone()?, self.scene.clone(), self.variant.clone());
        let bases = self.all_materials().filter_map(|material| material.base.clone()).collect();
        Some(ModelSource { file, scene, variant, bases })
    }

    pub fn has_form(&self) -> bool {
        self.model.is_some() || self.shape.is_some() || self.mesh.is_some() || self.heightfield.is_some()
    }

    /// Whether it has names that only its model can confirm.
    pub fn edits_its_model(&self) -> bool {
        let lists = [
            self.materials.len(),
            self.parts.len(),
            self.material_overlays.len(),
            self.morphs.len() + self.joints.len() + self.joints_si.len(),
        ];
        self.model.is_some() && (lists != [0; 4] || self.is_animated() || self.material.base.is_some())
    }

    pub fn is_animated(&self) -> bool {
        self.playbacks().next().is_some()
    }

    /// Each with its key in `animations`.
    pub fn playbacks(&self) -> impl Iterator<Item = (Option<&String>, &Playback)> {
        let more = self.animations.iter().map(|(key, playback)| (Some(key), playback));
        self.animation.iter().map(|playback| (None, playback)).chain(more)
    }

    /// Each with its path within the object.
    pub fn named_materials(&self) -> impl Iterator<Item = ([&str; 3], &Material)> {
        let of_parts =
            self.parts.iter().filter_map(|(name, part)| Some((["parts", name, "material"], part.material.as_ref()?)));
        let lists = [("materials", &self.materials), ("material_overlays", &self.material_overlays)].into_iter();
        let listed = lists.flat_map(|(key, list)| list.iter().map(move |(name, material)| ([key, name, ""], material)));
        [(["material", "", ""], &self.material)].into_iter().chain(listed).chain(of_parts)
    }

    pub fn all_materials(&self) -> impl Iterator<Item = &Material> {
        self.named_materials().map(|(_, material)| material)
    }
}

/// The settings that decide what is read from a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModelSource {
    pub file: FilePath,
    pub scene: Option<PartName>,
    pub variant: Option<String>,
    /// Materials to read even if nothing shows them.
    pub bases: std::collections::BTreeSet<String>,
}

impl ModelSource {
    pub fn of(file: &std::path::Path) -> Self {
        Self { file: FilePath(file.into()), scene: None, variant: None, bases: Default::default() }
    }
}

impl Default for Object {
    fn default() -> Self {
        Self {
            model: None,
            scene: None,
            variant: None,
            mesh: None,
            heightfield: None,
            helper: None,
            class: None,
            segments: None,
            joints: IndexMap::new(),
            joints_si: IndexMap::new(),
            shape: None,
            radius: None,
            height: None,
            size: None,
            position: [0.0; 3],
            rotation: [0.0; 3],
            orientation: None,
            scale: Scale::Uniform(1.0),
            parent: None,
            on_terrain: Footing::Upright(false),
            visible: true,
            visible_range: None,
            moving: None,
            billboard: None,
            screen_size: None,
            material: Material::default(),
            materials: IndexMap::new(),
            parts: IndexMap::new(),
            material_overlays: IndexMap::new(),
            animation: None,
            animations: IndexMap::new(),
            morphs: IndexMap::new(),
            lights: None,
        }
    }
}

/// Shapes are centred on their origin and stand along the up axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Sphere,
    Box,
    Cylinder,
    Capsule,
    Cone,
    Plane,
}

/// Arrays with a value for each vertex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MeshArrays {
    pub positions: Vec<[f32; 3]>,
    /// Vertices by number from 0. Default: all, in order.
    #[schemars(inner(range(max = u32::MAX)))]
    pub indices: Option<Vec<u32>>,
    /// Default: flat faces, or with `smooth` those of the faces around each vertex.
    pub normals: Vec<[f32; 3]>,
    #[schemars(extend("x-excludes" = ["normals"]))]
    pub smooth: bool,
    pub uvs: Vec<[f32; 2]>,
    pub colors: Vec<Color>,
    pub mode: Topology,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Topology {
    #[default]
    Triangles,
    Lines,
    Points,
}

impl Topology {
    pub fn corners(self) -> usize {
        3 - self as usize
    }
}

/// The distances from the camera between which an object shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VisibleRange {
    pub near: Option<Positive>,
    pub far: Option<Positive>,
    /// Metres over which it fades, centred on each limit.
    #[schemars(range(min = 0))]
    pub fade: f64,
}

impl VisibleRange {
    /// The share that shows at a distance.
    pub fn presence(self, distance: f64) -> f64 {
        let past = |limit: f64| ((distance - limit) / self.fade.max(1e-12) + 0.5).clamp(0.0, 1.0);
        self.near.map_or(1.0, |near| past(near.0)) * self.far.map_or(1.0, |far| 1.0 - past(far.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Billboard {
    /// Parallel to the picture.
    Full,
    /// Turns only about the up axis.
    Upright,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ModelLights {
    On(bool),
    Multiplier(Positive),
}

/// A checkered floor that reaches the horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Ground {
    pub enabled: bool,
    /// Metres along the up axis. Default: 0, or the lowest point of the objects if that is lower.
    pub height: Option<f64>,
    pub color: Color,
    /// The colour of every other square. Default: a little darker than `color`.
    pub checker: Option<Color>,
    /// The side of a square, in metres.
    pub square: Positive,
    pub roughness: Fraction,
    pub metallic: Fraction,
    pub reflection: Option<Reflection>,
    /// It lights what stands on it, in place of the environment's lower half.
    pub bounce: bool,
    /// Shows only the shadows that fall on it, over the background.
    pub shadow_catcher: bool,
    /// Its mask repeats every two squares.
    pub weathering: Weathering,
}

impl Default for Ground {
    fn default() -> Self {
        Self {
            enabled: false,
            height: None,
            color: Color([0.42; 3]),
            checker: None,
            square: Positive(1.0),
            roughness: Fraction(0.8),
            metallic: Fraction(0.0),
            reflection: None,
            bounce: true,
            shadow_catcher: false,
            weathering: Weathering::default(),
        }
    }
}
