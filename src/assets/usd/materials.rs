//! `UsdPreviewSurface` and its textures.

use super::{Any, Parsed, said};
use crate::assets::maps::{Maps, Source, Sources};
use crate::assets::mesh_data::with_v_down;
use crate::assets::{Material, Placement, Sampling};
use crate::scene::{AlphaMode, Coordinates, Slot, Wrap};
use glam::{Affine2, Vec2, Vec3};
use openusd::ar::{DefaultResolver, ResolvedPath, Resolver, split_package_relative_path_outer};
use openusd::sdf::Value;
use openusd::usd::SchemaBase;
use std::path::Path;

/// Of connections that are followed in a row.
const MAX_LINKS: usize = 32;

/// The material of a prim, or of the nearest above it that has one.
pub fn bound(prim: &Any) -> Parsed<Option<Any>> {
    for path in std::iter::successors(Some(prim.path().clone()), |path| path.parent()) {
        for name in ["material:binding:preview", "material:binding"].into_iter().filter(|_| path.name().is_some()) {
            if let Some(target) = said(prim.at(path.clone())?.0.relationship(name).targets())?.first() {
                return prim.at(target.clone()).map(Some);
            }
        }
    }
    Ok(None)
}

/// The prim and the attribute at the end of an attribute's connections.
fn follow(prim: &Any, name: &str) -> (Any, String) {
    let next = |(prim, name): &(Any, String)| {
        let targets = prim.0.attribute(name.as_str()).connections().ok()?;
        targets.first()?.split_property().and_then(|(path, name)| Some((prim.at(path).ok()?, name.into())))
    };
    std::iter::successors(Some((prim.clone(), name.into())), next).take(MAX_LINKS).last().expect("it has a start")
}

fn input(shader: &Any, name: &str) -> Parsed<Vec<f32>> {
    let (prim, name) = follow(shader, &format!("inputs:{name}"));
    prim.numbers(&name)
}

fn word(shader: &Any, name: &str) -> Parsed<String> {
    let (prim, name) = follow(shader, &format!("inputs:{name}"));
    prim.word(&name)
}

/// Where a texture shader's file is, or would be.
pub fn file_of(texture: &Any, stage: &Path) -> Option<String> {
    let (prim, name) = follow(texture, "inputs:file");
    let Ok(Some(Value::AssetPath(file))) = prim.value(&name) else { return None };
    let beside = || stage.with_file_name(file.asset_path().replace('\\', "/")).to_string_lossy().into_owned();
    Some(file.resolved_path().filter(|path| !path.is_empty()).map_or_else(beside, String::from))
}

fn source(texture: &Any, is_color: bool, uv_names: &mut Vec<String>, maps: &mut Maps) -> Parsed<Option<Source>> {
    let Some(file) = file_of(texture, texture.stage().root_layer().identifier().as_ref()) else { return Ok(None) };
    let (mut reader, mut moved) = (follow(texture, "inputs:st").0, Affine2::IDENTITY);
    if reader.word("info:id")? == "UsdTransform2d" {
        let pair = |name: &str, default| {
            input(&reader, name).map(|all| all.first_chunk().map_or(default, |pair| Vec2::from(*pair)))
        };
        let angle = input(&reader, "rotation")?.first().map_or(0.0, |degrees| degrees.to_radians());
        let (scale, shift) = (pair("scale", Vec2::ONE)?, pair("translation", Vec2::ZERO)?);
        moved = with_v_down(Affine2::from_scale_angle_translation(scale, angle, shift));
        reader = follow(&reader, "inputs:in").0;
    }
    let name = Some(word(&reader, "varname")?).filter(|name| !name.is_empty()).unwrap_or("st".into());
    uv_names.extend((!uv_names.contains(&name)).then(|| name.clone()));
    let set = uv_names.iter().position(|own| *own == name).and_then(|set| Coordinates::SETS.get(set));
    let wrap = [word(texture, "wrapS")?, word(texture, "wrapT")?].map(|mode| match mode.as_str() {
        "clamp" | "black" => Wrap::Clamp,
        "mirror" => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let placement = Placement {
        source: set.copied().unwrap_or_default(),
        transform: moved,
        sampling: Sampling { wrap, nearest: false },
    };
    let packed = split_package_relative_path_outer(&file);
    let label = packed.as_ref().map_or_else(|| crate::error::shown(file.as_ref()), |(_, inner)| inner.clone());
    maps.source(label, placement, is_color, || {
        let bytes = match packed {
            Some(_) => {
                DefaultResolver::new().open_asset(&ResolvedPath::new(&file)).and_then(|mut asset| asset.read_all()).ok()
            }
            None => crate::text::read_bytes(file.as_ref(), 4 << 30).ok(),
        };
        Ok(bytes.ok_or(file.into()))
    })
}

/// Also gives the names of the UV sets that it uses.
pub fn convert(given: &Any, maps: &mut Maps) -> Parsed<(Material, Vec<String>)> {
    let (shader, mut uv_names) = (follow(given, "outputs:surface").0, Vec::new());
    let (mut material, mut sources) = (Material::default(), Sources::new());
    if shader.word("info:id")? != "UsdPreviewSurface" {
        maps.warn(
            "ignored-extension",
            format!("the material {} has no UsdPreviewSurface, and shows grey", given.path()),
        );
        return Ok((material, vec!["st".into()]));
    }
    let mut read = |slot: Slot, name: &str, default: f32| {
        let (node, output) = follow(&shader, &format!("inputs:{name}"));
        let channel = ["outputs:r", "outputs:g", "outputs:b", "outputs:a"].iter().position(|own| *own == output);
        let (numbers, default) = match node.word("info:id")?.as_str() {
            "UsdUVTexture" => {
                let found = source(&node, slot == Slot::Color, &mut uv_names, maps)?;
                sources.extend(found.map(|found| (slot, found.channel(channel.unwrap_or(0) as u8))));
                (input(&node, "scale")?.into_iter().skip(channel.unwrap_or(0)).collect(), 1.0)
            }
            _ => (node.numbers(&output)?, default),
        };
        Parsed::Ok(Vec3::from(std::array::from_fn(|channel| numbers.get(channel).copied().unwrap_or(default))))
    };
    let factors = &mut material.factors;
    (factors.color, factors.emissive) =
        (read(Slot::Color, "diffuseColor", 0.18)?, read(Slot::Emissive, "emissiveColor", 0.0)?);
    (factors.metallic, factors.roughness) =
        (read(Slot::Metallic, "metallic", 0.0)?.x, read(Slot::Roughness, "roughness", 0.5)?.x);
    (factors.alpha, factors.clearcoat) =
        (read(Slot::Opacity, "opacity", 1.0)?.x, read(Slot::Clearcoat, "clearcoat", 0.0)?.x);
    factors.clearcoat_roughness = read(Slot::ClearcoatRoughness, "clearcoatRoughness", 0.01)?.x;
    read(Slot::Normal, "normal", 0.0)?;
    read(Slot::Occlusion, "occlusion", 1.0)?;
    let number = |name: &str, default: f32| input(&shader, name).map(|all| all.first().copied().unwrap_or(default));
    (factors.ior, factors.cutoff) = (number("ior", 1.5)?, number("opacityThreshold", 0.0)?);
    if number("useSpecularWorkflow", 0.0)? != 0.0 {
        (factors.specular_color, factors.ior, factors.metallic) =
            (read(Slot::SpecularColor, "specularColor", 0.0)?, 0.0, 0.0);
    }
    if factors.alpha < 1.0 || sources.contains_key(&Slot::Opacity) {
        material.alpha = if factors.cutoff > 0.0 { AlphaMode::Mask } else { AlphaMode::Blend };
    }
    maps.attach(&mut material, sources, false);
    uv_names.extend(uv_names.is_empty().then(|| "st".into()));
    Ok((material, uv_names))
}
