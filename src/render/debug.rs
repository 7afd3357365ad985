//! Debug outputs: a channel or a term in place of the colour, or one of the frame's own textures.

use crate::error::Result;
use crate::gpu::{Frame, Readback, Texture, Variant, Work};
use crate::imaging::Picture;
use crate::scene::Aov;
use wgpu::TextureFormat;

/// The most texels that a dump holds.
const DUMP_TEXELS: u64 = 1 << 22;

/// What a render shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Show {
    #[default]
    Color,
    View(Aov),
    /// The colour, over a transparent background.
    Matte,
    /// How squarely surfaces face the camera, over a transparent background.
    Facing,
}

impl Show {
    /// Its flag in `lib/debug.wesl`.
    pub fn flag(self) -> Option<&'static str> {
        let Self::View(aov) = self else { return (self == Self::Facing).then_some("SHOW_FACING") };
        Some(match aov {
            Aov::BaseColor => "SHOW_BASE_COLOR",
            Aov::Roughness => "SHOW_ROUGHNESS",
            Aov::Metallic => "SHOW_METALLIC",
            Aov::Emissive => "SHOW_EMISSIVE",
            Aov::Occlusion => "SHOW_OCCLUSION",
            Aov::Uv => "SHOW_UV",
            Aov::Direct => "SHOW_DIRECT",
            Aov::Indirect => "SHOW_INDIRECT",
            Aov::Diffuse => "SHOW_DIFFUSE",
            Aov::Specular => "SHOW_SPECULAR",
            Aov::Shadow => "SHOW_SHADOW",
            Aov::Ao => "SHOW_AO",
            Aov::Cascades => "SHOW_CASCADES",
            Aov::Clusters => "SHOW_CLUSTERS",
            Aov::Overdraw => "SHOW_OVERDRAW",
            Aov::Wireframe => "SHOW_WIREFRAME",
            _ => return None,
        })
    }

    /// Whether its values are light, to be tone mapped like the colour.
    pub fn is_light(self) -> bool {
        self.flag().is_none()
            || matches!(self, Self::View(Aov::Emissive | Aov::Direct | Aov::Indirect | Aov::Diffuse | Aov::Specular))
    }

    /// Whether its values are stored as they are, with no sRGB curve.
    pub fn is_data(self) -> bool {
        !self.is_light() && self != Self::View(Aov::BaseColor)
    }

    /// The name under which shaders bind the texture that it shows.
    pub fn texture(self) -> Option<String> {
        let Self::View(aov) = self else { return None };
        aov.name().strip_prefix("texture_").filter(|_| aov != Aov::TextureBlended).map(String::from)
    }
}

pub struct Dump {
    size: [u32; 2],
    format: TextureFormat,
    scaled_by_alpha: bool,
    texels: Readback,
}

pub fn dump_variant(depth: bool, whole_numbers: bool, multisampled: bool, stride: u32) -> Variant {
    Variant::new("dump")
        .flag("DEPTH", depth)
        .flag("UINT", whole_numbers)
        .flag("MULTISAMPLED", multisampled)
        .constant("STRIDE", stride)
}

impl Dump {
    /// `used` is the part of a pooled texture that holds anything.
    pub fn record(
        frame: &mut Frame,
        texture: &Texture,
        used: [u32; 2],
        layers: u32,
        scaled_by_alpha: bool,
    ) -> Result<Self> {
        let (format, multisampled) = (texture.desc.format, texture.desc.samples > 1);
        let columns = (1..=layers).find(|columns| columns * columns >= layers).unwrap_or(1);
        let grid = [columns, layers.div_ceil(columns)];
        let sized = |stride: u32| [0, 1].map(|axis| used[axis].div_ceil(stride) * grid[axis]);
        let area = |size: [u32; 2]| u64::from(size[0]) * u64::from(size[1]);
        let stride = (1..).find(|stride| area(sized(*stride)) <= DUMP_TEXELS).expect("some stride fits");
        let (size, layer) = (sized(stride), used.map(|side| side.div_ceil(stride)));
        let texels = frame.zeroed_buffer(area(size) * 16);
        let bindings = crate::gpu::Bindings::default()
            .bind("source", &if multisampled { texture.clone() } else { texture.level(0, 0..texture.desc.layers) })
            .bind("dump", &frame.upload(&[[layer[0], layer[1], layers, columns]]))
            .bind("texels", &texels);
        let variant = dump_variant(format.has_depth_aspect(), format == TextureFormat::R32Uint, multisampled, stride);
        frame.compute("debug", &variant, &bindings, Work::Layers(layer, layers))?;
        Ok(Self { size, format, scaled_by_alpha, texels: frame.read(&texels) })
    }

    pub fn picture(self) -> Result<Picture> {
        let texels: Vec<[u32; 4]> = self.texels.with(bytemuck::pod_collect_to_vec)?;
        if self.format == TextureFormat::R32Uint {
            let labels = Picture::of_labels(self.size, texels.iter().map(|texel| texel[0]).collect());
            return Ok(Picture {
                linear: texels.iter().map(|texel| [texel[0] as f32, 0.0, 0.0, 1.0]).collect(),
                objects: Vec::new(),
                ..labels
            });
        }
        let value = |texel: [u32; 4]| match texel.map(f32::from_bits) {
            // The occlusion image's second channel is depth.
            [visibility, ..] if self.format == TextureFormat::Rg32Float => [visibility, visibility, visibility, 1.0],
            [r, g, b, a] if self.scaled_by_alpha => [r * a, g * a, b * a, 1.0],
            [r, g, b, _] => [r, g, b, 1.0],
        };
        Ok(Picture::of_values(self.size, texels.into_iter().map(value).collect(), !self.scaled_by_alpha))
    }
}
