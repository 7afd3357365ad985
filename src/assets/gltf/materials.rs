//! glTF materials. Maps that lie alike on a surface share a texture, which saves taps and memory.

use super::document::{Document, Parsed, item};
use crate::assets::texture::{Content, Image, Recipe, Route};
use crate::assets::{Alpha, Map, Material, Placement, Sampling, Slot, Texture, Wrap};
use crate::error::{Warning, shown};
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

/// What the four kinds of texture reference have in common.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    index: Index<json::Texture>,
    #[serde(default)]
    tex_coord: usize,
    #[serde(default)]
    extensions: Option<ReferenceExtensions>,
}

#[derive(Deserialize)]
struct ReferenceExtensions {
    #[serde(rename = "KHR_texture_transform")]
    transform: Option<Transform>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transform {
    offset: Vec2,
    rotation: f32,
    scale: Option<Vec2>,
    tex_coord: Option<usize>,
}

#[derive(Clone, Copy)]
struct Source {
    image: usize,
    size: [u32; 2],
    placement: Placement,
}

impl Source {
    fn route(self, from: u8, to: u8, count: u8) -> Route {
        Route { image: self.image, from, to, count }
    }

    fn lies_like(self, other: Option<Self>) -> bool {
        other.is_some_and(|other| (other.size, other.placement) == (self.size, self.placement))
    }
}

pub struct Materials<'a> {
    document: &'a Document,
    path: &'a Path,
    images: HashMap<usize, Option<Arc<Image>>>,
    recipes: IndexSet<Recipe>,
    pub warnings: Vec<Warning>,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Document, path: &'a Path) -> Self {
        Self { document, path, images: HashMap::new(), recipes: IndexSet::new(), warnings: Vec::new() }
    }

    /// The image, or None if its file is missing.
    fn image(&mut self, index: Index<json::Image>) -> Parsed<Option<Arc<Image>>> {
        if let Some(known) = self.images.get(&index.value()) {
            return Ok(known.clone());
        }
        let image = item(&self.document.root.images, index, "image")?;
        let name = image.uri.as_ref().filter(|uri| !uri.starts_with("data:")).map(|uri| format!(" ({uri})"));
        let label = format!("image {index}{}", name.unwrap_or_default());
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => self.document.fetch(uri).map_err(|cause| format!("{label}: {cause}"))?,
            (None, Some(view)) => Ok(self.document.view(view)?.0.to_vec()),
            (None, None) => return Err(format!("{label} has no data")),
        };
        let image = match bytes {
            Ok(bytes) => Some(Arc::new(Image::open(shown(self.path), label, bytes)?)),
            Err(file) => {
                let message = format!("{}: the texture {} is missing", shown(self.path), shown(&file));
                self.warnings.push(Warning::new("missing-texture", message));
                None
            }
        };
        self.images.insert(index.value(), image.clone());
        Ok(image)
    }

    /// A missing image shows as a placeholder in a colour map, and is left out of the others.
    fn source(&mut self, reference: &Option<impl serde::Serialize>, slot: Slot) -> Parsed<Option<Source>> {
        let reference: Option<Reference> =
            serde_json::from_value(json!(reference)).map_err(|cause| cause.to_string())?;
        let Some(reference) = reference else { return Ok(None) };
        let root = &self.document.root;
        let texture = item(&root.textures, reference.index, "texture")?;
        let wrap = |mode: Checked<WrappingMode>| match mode {
            Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        let sampler = texture.sampler.map(|index| item(&root.samplers, index, "sampler")).transpose()?;
        let sampling = sampler.map_or(Sampling::default(), |sampler| Sampling {
            wrap: [wrap(sampler.wrap_s), wrap(sampler.wrap_t)],
            nearest: sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)),
        });
        let moved = reference.extensions.and_then(|extensions| extensions.transform).unwrap_or_default();
        let uv_set = moved.tex_coord.unwrap_or(reference.tex_coord);
        if uv_set > 1 {
            let message = format!(
                "{}: texture {} uses UV set {uv_set}; only 0 and 1 are read",
                shown(self.path),
                reference.index
            );
            self.warnings.push(Warning::new("ignored-texture", message));
            return Ok(None);
        }
        let transform =
            Affine2::from_scale_angle_translation(moved.scale.unwrap_or(Vec2::ONE), -moved.rotation, moved.offset);
        let image =
            self.image(texture.source)?.or_else(|| (slot == Slot::Color).then(|| Arc::new(Image::placeholder())));
        let placement = Placement { uv_set, transform, sampling };
        Ok(image.map(|image| Source { image: texture.source.value(), size: image.size, placement }))
    }

    pub fn convert(&mut self, given: &json::Material) -> Parsed<Material> {
        let (pbr, extensions) = (&given.pbr_metallic_roughness, json!(given.extensions));
        let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].as_f64().unwrap_or(1.0);
        let mut material = Material {
            color: Vec4::from(pbr.base_color_factor.0),
            metallic: pbr.metallic_factor.0,
            roughness: pbr.roughness_factor.0,
            emissive: Vec3::from(given.emissive_factor.0) * strength as f32,
            normal_scale: given.normal_texture.as_ref().map_or(1.0, |map| map.scale),
            occlusion_strength: given.occlusion_texture.as_ref().map_or(1.0, |map| map.strength.0),
            alpha: match given.alpha_mode {
                Checked::Valid(AlphaMode::Mask) => Alpha::Mask { cutoff: given.alpha_cutoff.map_or(0.5, |at| at.0) },
                Checked::Valid(AlphaMode::Blend) => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            double_sided: given.double_sided,
            unlit: extensions["KHR_materials_unlit"].is_object(),
            ..Material::default()
        };
        let color = self.source(&pbr.base_color_texture, Slot::Color)?;
        let normal = self.source(&given.normal_texture, Slot::Normal)?;
        let surface = self.source(&pbr.metallic_roughness_texture, Slot::Surface)?;
        let emissive = self.source(&given.emissive_texture, Slot::Emissive)?;
        let occlusion = self.source(&given.occlusion_texture, Slot::Occlusion)?;
        material.surface_in_normal = surface.is_some_and(|surface| surface.lies_like(normal));
        material.occlusion_in_color =
            material.alpha == Alpha::Opaque && occlusion.is_some_and(|map| map.lies_like(color));

        let (content, color_channels) = match material.alpha {
            Alpha::Mask { cutoff } => {
                (Content::Coverage { cutoff: Some((cutoff / material.color.w * 255.0).ceil() as u8) }, 4)
            }
            Alpha::Blend => (Content::Coverage { cutoff: None }, 4),
            _ => (Content::Color, 3),
        };
        let packed_occlusion = occlusion.filter(|_| material.occlusion_in_color).map(|map| map.route(0, 3, 1));
        let packed_surface = surface.filter(|_| material.surface_in_normal).map(|map| map.route(1, 2, 2));
        let slots = [
            (color, (0, 0, color_channels), packed_occlusion, content),
            (normal, (0, 0, 2), packed_surface, Content::Data),
            (surface.filter(|_| !material.surface_in_normal), (1, 2, 2), None, Content::Data),
            (emissive, (0, 0, 3), None, Content::Color),
            (occlusion.filter(|_| !material.occlusion_in_color), (0, 0, 1), None, Content::Data),
        ];
        material.maps = slots.map(|(source, (from, to, count), rider, content)| {
            let source = source?;
            let routes = [source.route(from, to, count)].into_iter().chain(rider).collect();
            Some(Map { texture: self.recipes.insert_full(Recipe { routes, content }).0, placement: source.placement })
        });
        Ok(material)
    }

    /// Starts decoding every texture that the converted materials use.
    pub fn cook(self) -> Vec<Texture> {
        let image = |index: usize| self.images[&index].clone().unwrap_or_else(|| Arc::new(Image::placeholder()));
        self.recipes.into_iter().map(|recipe| Texture::cook(recipe, image)).collect()
    }
}
