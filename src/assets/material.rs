//! Materials, whatever their source.

use glam::{Affine2, Vec3, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    /// Nits.
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
    pub shadow_catcher: bool,
    /// The second colour of a checker, and the transform from texture coordinates to squares.
    pub checker: Option<(Vec3, Affine2)>,
    /// Indexed by [`Slot`].
    pub maps: [Option<Map>; Slot::COUNT],
    /// Roughness and metalness ride in the normal map's blue and alpha.
    pub surface_in_normal: bool,
    /// Occlusion rides in the colour map's alpha.
    pub occlusion_in_color: bool,
    /// Its shares of wetness, puddles and snow.
    pub weathering: Vec3,
    /// Without one, it follows roughness.
    pub porosity: Option<f32>,
    /// The index among the layout's models of an image that multiplies `weathering`, and how it lies.
    pub weather_mask: Option<(usize, Affine2)>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::new(0.8, 0.8, 0.8, 1.0),
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
            shadow_catcher: false,
            checker: None,
            maps: [None; Slot::COUNT],
            surface_in_normal: false,
            occlusion_in_color: false,
            weathering: Vec3::ONE,
            porosity: None,
            weather_mask: None,
        }
    }
}

impl Material {
    /// For formats that promise no winding, and may have no material. Vertex colours show as they are.
    pub fn of_bare_mesh(colored: bool) -> Self {
        let plain = Self::default();
        Self { color: if colored { Vec4::ONE } else { plain.color }, double_sided: true, ..plain }
    }

    pub fn map(&self, slot: Slot) -> Option<Map> {
        self.maps[slot as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    Mask {
        cutoff: f32,
    },
    Blend,
    /// Blended by the material's opacity alone, where the file's alpha channels mean nothing.
    Fade,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Color,
    Normal,
    /// Roughness in blue, metalness in alpha.
    Surface,
    Emissive,
    Occlusion,
}

impl Slot {
    pub const COUNT: usize = 5;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    /// An index into the model's textures.
    pub texture: usize,
    pub placement: Placement,
}

/// How a texture lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub uv_set: usize,
    pub transform: Affine2,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub wrap: [Wrap; 2],
    /// Texels are magnified as squares.
    pub nearest: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}
