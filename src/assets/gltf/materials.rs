//! glTF materials.

use super::document::{Document, Parsed, item};
use crate::assets::maps::{Maps, Source, Sources};
use crate::assets::{Alpha, Material, Placement, Sampling, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde::Deserialize;
use serde_json::{Value, json};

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

/// A texture's plain image, or else the one that an extension gives it.
fn image_of(root: &json::Root, texture: &json::Texture) -> Index<json::Image> {
    let extensions = json!(texture.extensions);
    let extended =
        ["EXT_texture_webp", "KHR_texture_basisu"].into_iter().find_map(|name| extensions[name]["source"].as_u64());
    extended
        .filter(|_| texture.source.value() >= root.images.len())
        .map_or(texture.source, |index| Index::new(index as u32))
}

fn source(document: &Document, maps: &mut Maps, reference: Value, is_color: bool) -> Parsed<Option<Source>> {
    let reference: Option<Reference> = serde_json::from_value(reference).map_err(|cause| cause.to_string())?;
    let Some(reference) = reference else { return Ok(None) };
    let root = &document.root;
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
        maps.warn(
            "ignored-texture",
            format!("texture {} uses UV set {uv_set}; only 0 and 1 are read", reference.index),
        );
        return Ok(None);
    }
    let transform =
        Affine2::from_scale_angle_translation(moved.scale.unwrap_or(Vec2::ONE), -moved.rotation, moved.offset);
    let index = image_of(root, texture);
    let image = item(&root.images, index, "image")?;
    let name = image.uri.as_ref().filter(|uri| !uri.starts_with("data:")).map(|uri| format!(" ({uri})"));
    let fetch = || match (&image.uri, image.buffer_view) {
        (Some(uri), _) => Document::fetch(&document.folder, uri),
        (None, Some(view)) => Ok(Ok(document.view(view)?.0.to_vec())),
        (None, None) => Err("it has no data".into()),
    };
    maps.source(
        format!("image {index}{}", name.unwrap_or_default()),
        Placement { uv_set, transform, sampling },
        is_color,
        fetch,
    )
}

pub fn convert(document: &Document, maps: &mut Maps, given: &json::Material) -> Parsed<Material> {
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
    let mut read = |reference: Value, is_color| source(document, maps, reference, is_color);
    let surface = read(json!(pbr.metallic_roughness_texture), false)?;
    let sources = Sources {
        color: read(json!(pbr.base_color_texture), true)?,
        opacity: None,
        normal: read(json!(given.normal_texture), false)?,
        roughness: surface.map(|map| map.channel(1)),
        metallic: surface.map(|map| map.channel(2)),
        emissive: read(json!(given.emissive_texture), false)?,
        occlusion: read(json!(given.occlusion_texture), false)?,
    };
    maps.attach(&mut material, sources);
    Ok(material)
}
