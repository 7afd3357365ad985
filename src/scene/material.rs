//! The settings of materials.

use super::{Color, FilePath, Fraction, Mapping, Positive, Texture};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

/// Changes to a material. What is left out stays as the model has it, or at its default on a shape.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Material {
    /// Starts from this other material of the model.
    #[schemars(extend("x-excludes" = ["replace"]))]
    pub base: Option<String>,
    /// Starts from the default material, without the model's maps.
    pub replace: Option<bool>,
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
    /// Multiplies the slopes of the normal map.
    pub normal_scale: Option<f32>,
    pub occlusion_strength: Option<Fraction>,

    /// Index of refraction. Default: 1.5.
    #[schemars(range(min = 1, max = 10))]
    pub ior: Option<f32>,
    /// Multiplies what a non-metal mirrors.
    pub specular: Option<Fraction>,
    pub specular_color: Option<Color>,
    pub clearcoat: Option<Fraction>,
    pub clearcoat_roughness: Option<Fraction>,
    /// The glow of fibres at grazing angles.
    pub sheen_color: Option<Color>,
    pub sheen_roughness: Option<Fraction>,
    /// Stretches highlights along the texture's u axis.
    pub anisotropy: Option<Fraction>,
    /// Degrees, anticlockwise.
    pub anisotropy_rotation: Option<f32>,
    /// The cover of a thin film.
    pub iridescence: Option<Fraction>,
    #[schemars(range(min = 1, max = 10))]
    pub iridescence_ior: Option<f32>,
    /// Nanometres where its map is white. Default: 400.
    #[schemars(range(min = 0))]
    pub iridescence_thickness: Option<f32>,
    /// Makes it glass.
    pub transmission: Option<Fraction>,
    /// Of the solid under the surface, in the mesh's units, or metres on a shape. At 0 it is a thin wall.
    #[schemars(range(min = 0))]
    pub thickness: Option<f32>,
    /// What white light turns into over `attenuation_distance`.
    pub attenuation_color: Option<Color>,
    /// Metres.
    pub attenuation_distance: Option<Positive>,
    /// 20 over the Abbe number.
    #[schemars(range(min = 0, max = 20))]
    pub dispersion: Option<f32>,
    /// The share of diffuse light that goes through, as in a leaf.
    pub diffuse_transmission: Option<Fraction>,
    pub diffuse_transmission_color: Option<Color>,
    /// The colour of light that spreads under the surface, into its shade.
    pub subsurface: Option<Color>,
    /// Metres that it spreads.
    pub subsurface_radius: Option<Positive>,
    /// The share of light from behind that is added to the front.
    pub backlight: Option<Color>,
    /// A glow along the outline, which follows the light.
    pub rim: Option<Color>,
    pub rim_width: Option<Fraction>,

    /// Shows the base colour as it is, whatever the light and the exposure.
    #[schemars(extend("default" = false))]
    pub unlit: Option<bool>,
    pub shading: Option<Shading>,
    /// Bands of light with `toon` shading.
    #[schemars(range(min = 1, max = 16))]
    pub toon_steps: Option<u32>,
    /// Shades each triangle by its own plane.
    pub flat: Option<bool>,
    /// Draws back faces too. Default: true for planes, false for other shapes.
    pub double_sided: Option<bool>,
    pub graphs: Option<super::MaterialGraphs>,
    /// A function in WGSL that changes the surface.
    pub shader: Option<FilePath>,
    /// Numbers for the `shader`.
    #[schemars(length(max = 16))]
    pub parameters: Option<Vec<f32>>,

    /// Images by the name of what they multiply.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub textures: IndexMap<String, Texture>,
    /// How all maps lie, but for textures with a mapping of their own.
    pub mapping: Option<Mapping>,
    /// A checker pattern over the texture coordinates.
    pub checker: Option<Checker>,
    pub sprite: Option<Sprite>,
    /// Reads the opacity map as a signed distance.
    pub sdf: Option<Sdf>,
    /// Of the `detail_color` and `detail_normal` maps.
    pub detail_strength: Option<Fraction>,
    pub layer: Option<Layer>,
    /// Metres below the surface at which black in the `height` map seems to lie.
    #[schemars(range(min = 0))]
    pub parallax: Option<f32>,
    /// Metres by which white in the `height` map moves the surface out.
    pub displacement: Option<f32>,
    /// About how many triangles a displaced mesh is cut into.
    #[schemars(range(min = 1, max = 16_000_000))]
    pub displacement_triangles: Option<u32>,
    /// Lux where the `light` map is white.
    #[schemars(range(min = 0))]
    pub light_intensity: Option<f32>,

    /// Where its reflections come from. Default: by `render.reflections`.
    pub reflection: Option<Reflection>,
    /// Whether decals change it.
    #[schemars(extend("default" = true))]
    pub decals: Option<bool>,

    pub alpha: Option<AlphaMode>,
    /// With `mask`, the least alpha that shows.
    pub cutoff: Option<Fraction>,
    pub blend: Option<Blend>,
    /// A blended surface lies over those of lower priority; a solid one wins where they coincide.
    #[schemars(range(min = -8, max = 7))]
    pub priority: Option<i32>,
    /// False shows it through whatever stands in front.
    pub depth_test: Option<bool>,
    /// Metres nearer the camera at which it is tested.
    pub depth_offset: Option<f32>,
    /// The distances from the camera at which it is gone, and whole.
    pub distance_fade: Option<[f32; 2]>,
    /// Metres before a solid surface within which it fades.
    pub proximity_fade: Option<Positive>,
    pub stencil: Option<Stencil>,
    /// Pixels across lines and points.
    #[schemars(range(min = 0.1, max = 256))]
    pub stroke_width: Option<f32>,

    pub shadow: Option<ShadowMode>,
    pub receive_shadows: Option<bool>,
    /// Shows only the shadows that fall on it, over the background.
    #[schemars(extend("default" = false))]
    pub shadow_catcher: Option<bool>,
    pub weathering: Weathering,
}

impl Material {
    pub fn files(&self) -> impl Iterator<Item = &FilePath> {
        self.textures
            .values()
            .filter_map(|texture| texture.file.as_ref())
            .chain(&self.shader)
            .chain(&self.weathering.mask)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shading {
    #[default]
    Physical,
    Lambert,
    Toon,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
    /// Keeps a share of the samples.
    Hashed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Blend {
    #[default]
    Mix,
    Add,
    Subtract,
    Multiply,
    Premultiplied,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ShadowMode {
    #[default]
    BothSides,
    /// Only faces that look toward the light cast one.
    Front,
    Off,
    /// It casts one, and does not show.
    Only,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reflection {
    /// Reflection probes and the environment.
    Probe,
    /// What is in the picture, and where that has nothing, probes.
    Screen,
    /// A second render, mirrored in the plane of a flat mesh or of a box's thinnest side.
    Planar,
}

/// Plays the cells of a sheet, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sprite {
    /// Columns and rows.
    #[schemars(inner(range(min = 1, max = 4096)))]
    pub grid: [u32; 2],
    /// The cell at time 0.
    pub frame: f64,
    pub fps: f64,
    /// The cells in use. Default: all.
    #[schemars(range(min = 1, max = 16_777_216))]
    pub count: Option<u32>,
}

impl Default for Sprite {
    fn default() -> Self {
        Self { grid: [1; 2], frame: 0.0, fps: 0.0, count: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Sdf {
    pub enabled: bool,
    /// Texels between a value of 0 and one of 1.
    pub range: Positive,
    /// Takes the median of red, green and blue.
    pub multichannel: bool,
    /// Texels.
    #[schemars(range(min = 0))]
    pub outline: f32,
    pub outline_color: Color,
}

impl Default for Sdf {
    fn default() -> Self {
        Self { enabled: false, range: Positive(8.0), multichannel: false, outline: 0.0, outline_color: Color([0.0; 3]) }
    }
}

/// A second surface over the first, where the `layer_mask` map and `by` say.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    pub color: Color,
    pub metallic: Fraction,
    pub roughness: Fraction,
    pub amount: Fraction,
    /// At 1 the mask has a hard edge, which `amount` moves.
    pub sharpness: Fraction,
    pub by: Option<LayerGuide>,
}

impl Default for Layer {
    fn default() -> Self {
        let [metallic, roughness, amount, sharpness] = [0.0, 0.8, 1.0, 0.0].map(Fraction);
        Self { color: Color::WHITE, metallic, roughness, amount, sharpness, by: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LayerGuide {
    /// Where the surface faces up.
    Up,
    /// By the red of the vertex colours, which then tint nothing.
    Vertex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stencil {
    /// Marks the pixels that it covers with this number.
    #[schemars(range(min = 1, max = 255), extend("x-excludes" = ["inside", "outside"]))]
    pub write: Option<u32>,
    /// It only marks, and does not show.
    pub hidden: bool,
    /// Shows only in pixels with this mark.
    #[schemars(range(min = 1, max = 255), extend("x-excludes" = ["outside"]))]
    pub inside: Option<u32>,
    /// Shows only in pixels without this mark.
    #[schemars(range(min = 1, max = 255))]
    pub outside: Option<u32>,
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
