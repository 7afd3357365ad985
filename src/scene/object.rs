//! The settings of objects, their materials and the ground.

use super::{Color, FilePath, Fraction, PartName, Positive, Scale};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A model, a shape, or (with neither) a pivot for its children.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Object {
    /// A glTF, OBJ, FBX, STL or PLY file.
    #[schemars(extend("x-excludes" = ["shape", "radius", "height", "size"]))]
    pub model: Option<FilePath>,
    /// One of a glTF file's scenes, by name or by number from 0. Default: the file's own choice.
    pub scene: Option<PartName>,
    /// One of a glTF file's material variants.
    pub variant: Option<String>,
    pub shape: Option<Shape>,
    /// Of a sphere, cylinder, capsule or cone, in metres. Default: 0.5.
    pub radius: Option<Positive>,
    /// Of a cylinder or cone (default 1), or of a capsule with its caps (default 4 radii), in metres.
    pub height: Option<Positive>,
    /// The three sides of a box or the two of a plane, in metres. Default: 1 each.
    #[schemars(length(min = 2, max = 3))]
    pub size: Option<Vec<Positive>>,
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
    /// False hides the object with its children and the lights that it carries.
    pub visible: bool,
    /// A shape's material. On a model, the keys given replace the factors of all its materials.
    pub material: Material,
    /// Changes to a model's materials by name, made after `material`.
    pub materials: IndexMap<String, Material>,
    /// Changes to a model's nodes by name, which reach all that is under them.
    pub parts: IndexMap<String, PartEdit>,
}

impl Object {
    pub fn source(&self) -> Option<ModelSource> {
        Some(ModelSource { file: self.model.clone()?, scene: self.scene.clone(), variant: self.variant.clone() })
    }

    pub fn edits_its_model(&self) -> bool {
        !self.materials.is_empty() || !self.parts.is_empty()
    }

    pub fn all_materials(&self) -> impl Iterator<Item = &Material> {
        let of_parts = self.parts.values().filter_map(|part| part.material.as_ref());
        [&self.material].into_iter().chain(self.materials.values()).chain(of_parts)
    }
}

/// The settings that decide what is read from a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModelSource {
    pub file: FilePath,
    pub scene: Option<PartName>,
    pub variant: Option<String>,
}

/// Moves are in the object's axes, from where the file has the node, and about the node's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PartEdit {
    pub visible: bool,
    /// In the model's units.
    pub position: [f64; 3],
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotation: [f64; 3],
    pub scale: Scale,
    /// The keys given replace the factors of its materials.
    pub material: Option<Material>,
}

impl Default for PartEdit {
    fn default() -> Self {
        Self { visible: true, position: [0.0; 3], rotation: [0.0; 3], scale: Scale::Uniform(1.0), material: None }
    }
}

impl Default for Object {
    fn default() -> Self {
        Self {
            model: None,
            scene: None,
            variant: None,
            shape: None,
            radius: None,
            height: None,
            size: None,
            position: [0.0; 3],
            rotation: [0.0; 3],
            orientation: None,
            scale: Scale::Uniform(1.0),
            parent: None,
            visible: true,
            material: Material::default(),
            materials: IndexMap::new(),
            parts: IndexMap::new(),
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Material {
    /// Base colour.
    #[schemars(extend("default" = [0.8, 0.8, 0.8]))]
    pub color: Option<Color>,
    /// Multiplies the base colour.
    #[schemars(extend("default" = [1, 1, 1]))]
    pub tint: Option<Color>,
    /// Below 1, the surface is blended over what lies behind it.
    #[schemars(extend("default" = 1))]
    pub opacity: Option<Fraction>,
    #[schemars(extend("default" = 0))]
    pub metallic: Option<Fraction>,
    #[schemars(extend("default" = 0.5))]
    pub roughness: Option<Fraction>,
    /// The colour of the light that the surface gives off, in nits.
    #[schemars(extend("default" = [0, 0, 0]))]
    pub emissive: Option<Color>,
    /// Multiplies `emissive`.
    #[schemars(range(min = 0), extend("default" = 1))]
    pub emissive_strength: Option<f32>,
    /// Shows the base colour as it is, whatever the light and the exposure.
    #[schemars(extend("default" = false))]
    pub unlit: Option<bool>,
    /// Draws back faces too. Default: true for planes, false for other shapes.
    pub double_sided: Option<bool>,
    /// Shows only the shadows that fall on it, over the background.
    #[schemars(extend("default" = false))]
    pub shadow_catcher: Option<bool>,
    /// A checker pattern over the texture coordinates.
    pub checker: Option<Checker>,
    pub weathering: Weathering,
}

/// How a surface answers the weather. Each share multiplies what the weather gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weathering {
    pub wetness: Fraction,
    pub puddles: Fraction,
    pub snow: Fraction,
    /// How much water darkens it. Default: more as it is rougher, and none for metal.
    pub porosity: Option<Fraction>,
    /// An image over the texture coordinates, whose red, green and blue multiply the three shares.
    pub mask: Option<FilePath>,
}

impl Default for Weathering {
    fn default() -> Self {
        Self { wetness: Fraction(1.0), puddles: Fraction(1.0), snow: Fraction(1.0), porosity: None, mask: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Checker {
    /// The colour of every other square.
    pub color: Color,
    /// Squares along each texture axis.
    pub squares: [Positive; 2],
}

impl Default for Checker {
    fn default() -> Self {
        Self { color: Color([0.2; 3]), squares: [Positive(8.0); 2] }
    }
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
            shadow_catcher: false,
            weathering: Weathering::default(),
        }
    }
}
