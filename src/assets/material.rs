//! Materials, whatever their source.

use super::SurfaceShader;
use crate::scene::{AlphaMode, Blend, Coordinates, LayerGuide, Reflection, Shading, ShadowMode, Slot, Wrap};
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

macro_rules! factors {
    ($($(#[$note:meta])* $name:ident: $kind:ty = $default:expr,)*) => {
        /// The numbers of a material. Shaders read these same bytes, under the same names.
        #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
        #[repr(C)]
        pub struct Factors { $($(#[$note])* pub $name: $kind,)* }

        impl Default for Factors {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Factors {
            /// Each name, with its count of numbers.
            pub const FIELDS: &[(&str, usize)] = &[$((stringify!($name), size_of::<$kind>() / 4),)*];
        }
    };
}

factors! {
    color: Vec3 = Vec3::splat(0.8),
    /// Counts only where the alpha mode does.
    alpha: f32 = 1.0,
    /// Nits.
    emissive: Vec3 = Vec3::ZERO,
    emissive_strength: f32 = 1.0,
    metallic: f32 = 0.0,
    roughness: f32 = 0.5,
    normal_scale: f32 = 1.0,
    occlusion_strength: f32 = 1.0,
    /// Its shares of wetness, puddles and snow.
    weathering: Vec3 = Vec3::ONE,
    /// Below 0, it follows roughness.
    porosity: f32 = -1.0,
    checker_color: Vec3 = Vec3::ZERO,
    cutoff: f32 = 0.5,
    /// From texture coordinates to squares: a scale and an offset.
    checker: [f32; 4] = [0.0; 4],
    /// Fades the surface, whatever its alpha mode.
    opacity: f32 = 1.0,
    /// The share of light that it stops where it is whole.
    shade: f32 = 1.0,
    priority: f32 = 0.0,
    depth_offset: f32 = 0.0,
    specular_color: Vec3 = Vec3::ONE,
    specular: f32 = 1.0,
    /// 0 makes `specular_color` the reflectance itself.
    ior: f32 = 1.5,
    clearcoat: f32 = 0.0,
    clearcoat_roughness: f32 = 0.0,
    clearcoat_normal_scale: f32 = 1.0,
    sheen_color: Vec3 = Vec3::ZERO,
    sheen_roughness: f32 = 0.0,
    anisotropy: f32 = 0.0,
    /// Radians.
    anisotropy_rotation: f32 = 0.0,
    stencil: f32 = 0.0,
    /// Pixels.
    stroke_width: f32 = 2.0,
    iridescence: f32 = 0.0,
    iridescence_ior: f32 = 1.3,
    /// Nanometres where the map is black, and white.
    iridescence_least: f32 = 100.0,
    iridescence_thickness: f32 = 400.0,
    transmission: f32 = 0.0,
    thickness: f32 = 0.0,
    dispersion: f32 = 0.0,
    /// From 0 for a slab to 1 for a ball.
    roundness: f32 = 0.0,
    attenuation_color: Vec3 = Vec3::ONE,
    attenuation_distance: f32 = 1e30,
    diffuse_transmission_color: Vec3 = Vec3::ONE,
    diffuse_transmission: f32 = 0.0,
    subsurface: Vec3 = Vec3::ZERO,
    subsurface_radius: f32 = 0.1,
    backlight: Vec3 = Vec3::ZERO,
    toon_steps: f32 = 2.0,
    rim: Vec3 = Vec3::ZERO,
    rim_width: f32 = 0.3,
    layer_color: Vec3 = Vec3::ONE,
    layer_metallic: f32 = 0.0,
    layer_roughness: f32 = 0.8,
    layer_amount: f32 = 0.0,
    layer_sharpness: f32 = 0.0,
    detail_strength: f32 = 1.0,
    sdf_outline_color: Vec3 = Vec3::ZERO,
    sdf_outline: f32 = 0.0,
    sdf_range: f32 = 0.0,
    parallax: f32 = 0.0,
    distance_fade: Vec2 = Vec2::ZERO,
    proximity_fade: f32 = 0.0,
    /// Lux.
    light_intensity: f32 = std::f32::consts::PI,
    displacement: f32 = 0.0,
    displacement_triangles: f32 = 250_000.0,
    parameters: [f32; 16] = [0.0; 16],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Material {
    pub factors: Factors,
    pub maps: BTreeMap<Slot, Map>,
    pub alpha: AlphaMode,
    pub blend: Blend,
    pub shading: Shading,
    pub shadow: ShadowMode,
    pub stencil: Option<StencilUse>,
    pub layer_guide: Option<LayerGuide>,
    pub reflection: Option<Reflection>,
    pub refuses_decals: bool,
    pub double_sided: bool,
    pub unlit: bool,
    pub flat: bool,
    pub shadow_catcher: bool,
    pub unshadowed: bool,
    /// It shows through whatever stands in front.
    pub on_top: bool,
    /// It lies over another material of the same mesh.
    pub overlay: bool,
    #[serde(skip)]
    pub shader: Option<Arc<SurfaceShader>>,
    /// The file of its height map, and the channel.
    pub heights: Option<(std::path::PathBuf, u8)>,
    #[serde(skip)]
    pub kind: Kind,
    /// Its normals are those of a crown, on both sides.
    #[serde(skip)]
    pub foliage: bool,
    /// It casts no shadow, and is in no ground truth.
    #[serde(skip)]
    pub helper: bool,
    /// Mirrors leave it out.
    #[serde(skip)]
    pub slight: bool,
    #[serde(skip)]
    pub extras: Extras,
}

/// What a material is on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Mesh,
    Terrain,
    Water,
    /// What closes the view under water.
    Murk,
    Copies,
    Impostor,
}

/// What shaders read beside a material's maps and factors.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// The shader module of its graphs, and the numbers that lie before its record for that.
    pub graph: Option<Arc<str>>,
    pub numbers: Vec<[f32; 4]>,
    /// The name of an array, and the model among a layout's and the texture that lie in it.
    pub images: Vec<(&'static str, usize, usize)>,
}

impl Material {
    /// For formats that promise no winding, and may have no material. Vertex colours show as they are.
    pub fn of_bare_mesh(colored: bool) -> Self {
        let plain = Factors::default();
        let factors = if colored { Factors { color: Vec3::ONE, ..plain } } else { plain };
        Self { factors, double_sided: true, ..Self::default() }
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.maps.contains_key(&slot)
    }

    /// The UV set that its tangents follow, if it needs any.
    pub fn tangent_set(&self) -> Option<usize> {
        let map = [Slot::Normal, Slot::ClearcoatNormal, Slot::Anisotropy].iter().find_map(|slot| self.maps.get(slot));
        map.map(|map| map.placement.source as usize).or((self.factors.anisotropy > 0.0).then_some(0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StencilUse {
    Write,
    WriteOnly,
    Inside,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// The index among a layout's models of the one that has the texture; None for the material's own.
    pub model: Option<usize>,
    pub texture: usize,
    pub placement: Placement,
    pub reading: Reading,
}

/// How a texel becomes a map's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reading {
    Whole,
    Channel(u8),
    /// Of red, green and blue.
    Median,
    Normal {
        green_down: bool,
        /// Blue holds the roughness that the normals within a texel add up to.
        spread: bool,
    },
}

/// How a texture lies on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub source: Coordinates,
    pub transform: Affine2,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampling {
    pub wrap: [Wrap; 2],
    /// Texels are magnified as squares.
    pub nearest: bool,
}
