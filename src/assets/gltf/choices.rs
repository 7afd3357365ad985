//! A file's scenes and material variants (`KHR_materials_variants`), of which one each is shown.

use super::document::{Parsed, item};
use crate::error::suggestion;
use crate::scene::PartName;
use gltf::json::mesh::Primitive;
use gltf::json::{Index, Material, Root, Scene};
use serde_json::json;

const VARIANTS: &str = "KHR_materials_variants";

pub fn scenes(root: &Root) -> Vec<String> {
    root.scenes.iter().enumerate().map(|(index, scene)| scene.name.clone().unwrap_or(index.to_string())).collect()
}

pub fn variants(root: &Root) -> Vec<String> {
    let all = json!(root.extensions)[VARIANTS]["variants"].take();
    all.as_array().into_iter().flatten().map(|variant| variant["name"].as_str().unwrap_or_default().into()).collect()
}

fn position(kind: &str, names: &[String], name: &str) -> Parsed<usize> {
    let missing = || format!("it has no {kind} `{name}`{}", suggestion(name, names.iter().map(String::as_str)));
    names.iter().position(|own| own == name).ok_or_else(missing)
}

pub fn variant(root: &Root, name: &str) -> Parsed<usize> {
    position("variant", &variants(root), name)
}

/// None if the file has no scenes, and none is asked for.
pub fn scene<'a>(root: &'a Root, wanted: Option<&PartName>) -> Parsed<Option<&'a Scene>> {
    let index = match wanted {
        Some(PartName::Number(number)) => Some(Index::new(*number)),
        Some(PartName::Node(name)) => Some(Index::new(position("scene", &scenes(root), name)? as u32)),
        None => root.scene,
    };
    Ok(index.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first()))
}

/// A primitive that a variant does not mention keeps its own material.
pub fn material(primitive: &Primitive, variant: Option<usize>) -> Option<Index<Material>> {
    let mapped = variant.and_then(|variant| {
        let mappings = json!(primitive.extensions)[VARIANTS]["mappings"].take();
        let lists = |mapping: &&serde_json::Value| {
            mapping["variants"].as_array().is_some_and(|all| all.contains(&json!(variant)))
        };
        Some(Index::new(mappings.as_array()?.iter().find(lists)?["material"].as_u64()?.try_into().ok()?))
    });
    mapped.or(primitive.material)
}
