//! glTF materials and their extensions.

use super::document::{Document, Parsed, item};
use crate::assets::maps::{Maps, Source, Sources};
use crate::assets::{Material, Placement, Sampling};
use crate::scene::{AlphaMode, Coordinates, Slot, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Each map's slot, the part of a material that holds it, its key there, and its channel.
const MAPS: [(Slot, &str, &str, u8); 25] = [
    (Slot::Color, PBR, "baseColorTexture", 0),
    (Slot::Opacity, PBR, "baseColorTexture", 3),
    (Slot::Roughness, PBR, "metallicRoughnessTexture", 1),
    (Slot::Metallic, PBR, "metallicRoughnessTexture", 2),
    (Slot::Color, GLOSSY, "diffuseTexture", 0),
    (Slot::Opacity, GLOSSY, "diffuseTexture", 3),
    (Slot::SpecularColor, GLOSSY, "specularGlossinessTexture", 0),
    (Slot::Glossiness, GLOSSY, "specularGlossinessTexture", 3),
    (Slot::Normal, "", "normalTexture", 0),
    (Slot::Emissive, "", "emissiveTexture", 0),
    (Slot::Occlusion, "", "occlusionTexture", 0),
    (Slot::Specular, "specular", "specularTexture", 3),
    (Slot::SpecularColor, "specular", "specularColorTexture", 0),
    (Slot::Clearcoat, "clearcoat", "clearcoatTexture", 0),
    (Slot::ClearcoatRoughness, "clearcoat", "clearcoatRoughnessTexture", 1),
    (Slot::ClearcoatNormal, "clearcoat", "clearcoatNormalTexture", 0),
    (Slot::SheenColor, "sheen", "sheenColorTexture", 0),
    (Slot::SheenRoughness, "sheen", "sheenRoughnessTexture", 3),
    (Slot::Anisotropy, "anisotropy", "anisotropyTexture", 0),
    (Slot::Iridescence, "iridescence", "iridescenceTexture", 0),
    (Slot::IridescenceThickness, "iridescence", "iridescenceThicknessTexture", 1),
    (Slot::Transmission, "transmission", "transmissionTexture", 0),
    (Slot::Thickness, "volume", "thicknessTexture", 1),
    (Slot::DiffuseTransmission, "diffuse_transmission", "diffuseTransmissionTexture", 3),
    (Slot::DiffuseTransmissionColor, "diffuse_transmission", "diffuseTransmissionColorTexture", 0),
];
const PBR: &str = "pbrMetallicRoughness";
const GLOSSY: &str = "pbrSpecularGlossiness";

/// A material's own keys, or those of one of its `KHR_materials_` extensions. Specular-glossiness replaces the core.
fn part<'a>(material: &'a Value, name: &str) -> &'a Value {
    match name {
        "" => material,
        PBR if part(material, GLOSSY).is_object() => &Value::Null,
        PBR => &material[PBR],
        _ if material["extensions"].is_null() => &Value::Null,
        _ => &material["extensions"][format!("KHR_materials_{name}")],
    }
}

/// The value under a key, or a default if there is none.
pub fn field<T: DeserializeOwned>(owner: &Value, key: &str, default: T) -> Parsed<T> {
    Option::deserialize(&owner[key]).map(|given| given.unwrap_or(default)).map_err(|cause| format!("`{key}`: {cause}"))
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

fn transform_of(reference: &Value) -> Parsed<Affine2> {
    let given = &reference["extensions"]["KHR_texture_transform"];
    let (scale, offset) = (field(given, "scale", Vec2::ONE)?, field(given, "offset", Vec2::ZERO)?);
    Ok(Affine2::from_scale_angle_translation(scale, -field::<f32>(given, "rotation", 0.0)?, offset))
}

fn references(material: &Value) -> impl Iterator<Item = (Slot, &Value, u8)> {
    let all = MAPS.iter().map(|(slot, owner, key, channel)| (*slot, &part(material, owner)[key], *channel));
    all.filter(|(_, reference, _)| !reference.is_null())
}

fn uv_set(reference: &Value) -> Parsed<usize> {
    field(&reference["extensions"]["KHR_texture_transform"], "texCoord", field(reference, "texCoord", 0)?)
}

/// The UV sets that a material's meshes keep, in order: 0 and 1, and then the first two others that it uses.
pub fn uv_sets(material: &Value) -> Vec<usize> {
    let used = references(material).filter_map(|(_, reference, _)| uv_set(reference).ok());
    [0, 1].into_iter().chain(used).collect::<std::collections::BTreeSet<_>>().into_iter().take(4).collect()
}

fn source(
    document: &Document,
    maps: &mut Maps,
    material: &Value,
    reference: &Value,
    is_color: bool,
) -> Parsed<Option<Source>> {
    let (root, number) = (&document.root, field(reference, "index", u32::MAX)?);
    let texture = item(&root.textures, Index::new(number), "texture")?;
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
    let set = uv_set(reference)?;
    let Some(kept) = uv_sets(material).iter().position(|kept| *kept == set) else {
        maps.warn(
            "ignored-texture",
            format!("texture {number} uses UV set {set}, past the four that a material may have"),
        );
        return Ok(None);
    };
    let index = image_of(root, texture);
    let image = item(&root.images, index, "image")?;
    let name = image.uri.as_ref().filter(|uri| !uri.starts_with("data:")).map(|uri| format!(" ({uri})"));
    let fetch = || match (&image.uri, image.buffer_view) {
        (Some(uri), _) => Document::fetch(&document.folder, uri),
        (None, Some(view)) => Ok(Ok(document.view(view)?.0.to_vec())),
        (None, None) => Err("it has no data".into()),
    };
    let placement = Placement { source: Coordinates::SETS[kept], transform: transform_of(reference)?, sampling };
    maps.source(format!("image {index}{}", name.unwrap_or_default()), placement, is_color, fetch)
}

/// Reads all that a clip may change.
pub fn read_numbers(material: &mut Material, given: &Value) -> Parsed<()> {
    let factors = &mut material.factors;
    let (pbr, glossy) = (part(given, PBR), part(given, GLOSSY));
    let color = field(glossy, "diffuseFactor", field(pbr, "baseColorFactor", Vec4::ONE)?)?;
    (factors.color, factors.alpha) = (color.truncate(), color.w);
    let numbers = [
        (&mut factors.metallic, pbr, "metallicFactor", 1.0),
        (&mut factors.roughness, pbr, "roughnessFactor", 1.0),
        (&mut factors.cutoff, given, "alphaCutoff", 0.5),
        (&mut factors.normal_scale, &given["normalTexture"], "scale", 1.0),
        (&mut factors.occlusion_strength, &given["occlusionTexture"], "strength", 1.0),
        (&mut factors.emissive_strength, part(given, "emissive_strength"), "emissiveStrength", 1.0),
        (&mut factors.ior, part(given, "ior"), "ior", 1.5),
        (&mut factors.specular, part(given, "specular"), "specularFactor", 1.0),
        (&mut factors.clearcoat, part(given, "clearcoat"), "clearcoatFactor", 0.0),
        (&mut factors.clearcoat_roughness, part(given, "clearcoat"), "clearcoatRoughnessFactor", 0.0),
        (&mut factors.clearcoat_normal_scale, &part(given, "clearcoat")["clearcoatNormalTexture"], "scale", 1.0),
        (&mut factors.sheen_roughness, part(given, "sheen"), "sheenRoughnessFactor", 0.0),
        (&mut factors.anisotropy, part(given, "anisotropy"), "anisotropyStrength", 0.0),
        (&mut factors.anisotropy_rotation, part(given, "anisotropy"), "anisotropyRotation", 0.0),
        (&mut factors.iridescence, part(given, "iridescence"), "iridescenceFactor", 0.0),
        (&mut factors.iridescence_ior, part(given, "iridescence"), "iridescenceIor", 1.3),
        (&mut factors.iridescence_least, part(given, "iridescence"), "iridescenceThicknessMinimum", 100.0),
        (&mut factors.iridescence_thickness, part(given, "iridescence"), "iridescenceThicknessMaximum", 400.0),
        (&mut factors.transmission, part(given, "transmission"), "transmissionFactor", 0.0),
        (&mut factors.thickness, part(given, "volume"), "thicknessFactor", 0.0),
        (&mut factors.attenuation_distance, part(given, "volume"), "attenuationDistance", 1e30),
        (&mut factors.dispersion, part(given, "dispersion"), "dispersion", 0.0),
        (&mut factors.diffuse_transmission, part(given, "diffuse_transmission"), "diffuseTransmissionFactor", 0.0),
    ];
    for (number, owner, key, default) in numbers {
        *number = field::<f32>(owner, key, default)?.clamp(-1e30, 1e30);
    }
    let colors = [
        (&mut factors.emissive, given, "emissiveFactor", 0.0),
        (&mut factors.specular_color, part(given, "specular"), "specularColorFactor", 1.0),
        (&mut factors.sheen_color, part(given, "sheen"), "sheenColorFactor", 0.0),
        (&mut factors.attenuation_color, part(given, "volume"), "attenuationColor", 1.0),
        (
            &mut factors.diffuse_transmission_color,
            part(given, "diffuse_transmission"),
            "diffuseTransmissionColorFactor",
            1.0,
        ),
    ];
    for (color, owner, key, default) in colors {
        *color = field(owner, key, Vec3::splat(default))?.clamp(Vec3::ZERO, Vec3::splat(1e30));
    }
    if glossy.is_object() {
        (factors.metallic, factors.ior) = (0.0, 0.0);
        factors.specular_color = field(glossy, "specularFactor", Vec3::ONE)?;
        factors.roughness = 1.0 - field::<f32>(glossy, "glossinessFactor", 1.0)?;
    }
    for (slot, reference, _) in references(given) {
        let transform = transform_of(reference)?;
        material.maps.entry(slot).and_modify(|map| map.placement.transform = transform);
    }
    Ok(())
}

/// With `animated`, a clip may move its maps one by one.
pub fn convert(document: &Document, maps: &mut Maps, given: &Value, animated: bool) -> Parsed<Material> {
    let mut material = Material {
        alpha: match given["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: field(given, "doubleSided", false)?,
        unlit: part(given, "unlit").is_object(),
        ..Material::default()
    };
    read_numbers(&mut material, given)?;
    let mut sources = Sources::new();
    for (slot, reference, channel) in references(given) {
        let found = source(document, maps, given, reference, slot == Slot::Color)?;
        let counts =
            |found: &Source| slot != Slot::Opacity || material.alpha != AlphaMode::Opaque && maps.has_alpha(*found);
        sources.extend(found.filter(counts).map(|found| (slot, found.channel(channel))));
    }
    maps.attach(&mut material, sources, animated);
    Ok(material)
}
