//! Models, whatever their format.

use super::clips::Clip;
use super::maps::Maps;
use super::mesh_data::MeshData;
use super::nodes::{Lamp, Lens, Node, Skin, Tree};
use super::{Geometry, Material, Texture, collada, fbx, gltf, ply, stl, unique_id, urdf, usd};
use crate::cache::{self, Key};
use crate::error::{Error, Result, Warning, shown};
use crate::scene::ModelSource;
use crate::text::Survey;
use glam::DAffine3;
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Extensions of the files that [`Model::load`] reads.
pub const MODEL_EXTENSIONS: [&str; 12] =
    ["gltf", "glb", "obj", "fbx", "dae", "urdf", "stl", "ply", "usd", "usda", "usdc", "usdz"];
/// Formats that it does not, and a program that exports glTF from them.
const CONVERTERS: [(&[&str], &str); 3] = [
    (&["blend", "abc"], "Blender"),
    (&["step", "stp", "iges", "igs", "brep", "fcstd"], "FreeCAD"),
    (&["3ds", "3mf", "x3d", "wrl", "off", "dxf", "lwo"], "`assimp export`"),
];
/// Device textures hold 2^28 texels, and the geometry of a model lives in one.
const MAX_TEXELS: usize = 1 << 28;

/// A model goes into the cache if it took longer than this to read, and than these bytes a second would take.
const WORTH_KEEPING: (Duration, f64) = (Duration::from_millis(15), 150e6);

#[derive(Default, Serialize, Deserialize)]
pub struct Model {
    #[serde(skip)]
    pub id: u64,
    #[serde(skip)]
    pub(super) content: std::sync::OnceLock<Key>,
    pub geometry: Geometry,
    pub parts: Vec<Part>,
    /// A robot's collision shapes, which only helpers show.
    pub collisions: Vec<Part>,
    pub tree: Tree,
    pub looks: Looks,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    pub pointed: Option<gltf::Pointed>,
    pub contents: Contents,
    #[serde(skip)]
    pub textures: Vec<Texture>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// What clips may change beside nodes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Looks {
    pub materials: Vec<Material>,
    pub lenses: Vec<Lens>,
    pub lamps: Vec<Lamp>,
}

/// A mesh in its place within a model.
#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    pub mesh: usize,
    pub material: usize,
    pub node: usize,
    /// Within its node; or within the model, if it has a skin.
    pub transform: DAffine3,
    pub skin: Option<usize>,
}

/// What a file holds, for `inspect`.
#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    pub material_names: Vec<String>,
    pub scenes: Vec<String>,
    pub variants: Vec<String>,
    pub ignored_extensions: Vec<String>,
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What to do about a model in a format that is known, but not read.
pub fn conversion_advice(path: &Path) -> Option<String> {
    if extension(path) == "xacro" {
        return Some("expand its macros first, with `xacro FILE > robot.urdf`".into());
    }
    let (_, program) = CONVERTERS.iter().find(|(extensions, _)| extensions.contains(&extension(path).as_str()))?;
    Some(format!("cavok does not read this format; convert it to .glb with {program}"))
}

impl Model {
    pub fn load(source: &ModelSource) -> Result<Arc<Self>> {
        let path = source.file.0.as_path();
        if path.is_file() && !MODEL_EXTENSIONS.contains(&extension(path).as_str()) {
            let general =
                format!("a model must be one of .{}; Blender converts most others", MODEL_EXTENSIONS.join(", ."));
            return Err(Error::in_file(path, conversion_advice(path).unwrap_or(general)));
        }
        let Survey { bytes, digest, named, .. } =
            Survey::take(path).map_or_else(|| Survey::new(path, Self::dependencies), Ok)?;
        let named = named.into_iter().map(|file| crate::text::read_bytes(&file, 8 << 30).ok());
        // Its messages hold its name.
        let choices = format!("{:?}", (shown(path), &source.scene, &source.variant, &source.bases));
        let key = Key::new("model").with(digest.as_bytes()).with(choices.as_bytes());
        let key = named.fold(key, |key, bytes| key.with(bytes.as_deref().unwrap_or(b"missing")));
        let cooked = |model: Self, maps: Maps| {
            let (textures, warnings) = maps.cook();
            Arc::new(Self { id: unique_id(), content: key.into(), textures, warnings, ..model })
        };
        if let Some((model, maps)) = cache::read(key) {
            return Ok(cooked(model, maps));
        }
        let (started, mut maps) = (Instant::now(), Maps::new(path));
        let model = Self::read(source, bytes, &mut maps).map_err(|cause| Error::in_file(path, cause))?;
        let size = size_of_val(&model.geometry.texels[..]) + size_of_val(&model.geometry.indices[..]) + maps.bytes();
        let slow = started.elapsed() > WORTH_KEEPING.0.max(Duration::from_secs_f64(size as f64 / WORTH_KEEPING.1));
        let (kept, model) = (slow.then(|| maps.clone()), cooked(model, maps));
        kept.into_iter().for_each(|maps| cache::write_later(key, (model.clone(), maps)));
        Ok(model)
    }

    pub(super) fn read(source: &ModelSource, bytes: Vec<u8>, maps: &mut Maps) -> Result<Self, String> {
        let mesh = match extension(&source.file.0).as_str() {
            _ if bytes.starts_with(b"version https://git-lfs") => {
                return Err("this is a Git LFS pointer; run `git lfs pull` to fetch the model".into());
            }
            "gltf" | "glb" => return gltf::load(source, bytes, maps),
            _ if source.scene.is_some() || source.variant.is_some() => {
                return Err("only glTF has a `scene` or a `variant` to choose".into());
            }
            "obj" | "fbx" => return fbx::load(&source.file.0, &bytes, maps),
            "usd" | "usda" | "usdc" | "usdz" => return usd::load(&source.file.0, maps),
            "dae" => return collada::load(&source.file.0, &bytes, true, maps),
            "urdf" => return urdf::load(&source.file.0, &bytes, maps),
            "stl" => stl::read(&bytes)?,
            _ => ply::read(&bytes)?,
        };
        drop(bytes);
        Self::of_mesh(mesh, maps)
    }

    /// The other files that a model names, found without decoding any. A broken model has none.
    pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
        match extension(path).as_str() {
            "obj" | "fbx" => fbx::dependencies(path, bytes),
            "gltf" | "glb" => gltf::dependencies(path, bytes),
            "dae" => collada::dependencies(path, bytes),
            "urdf" => urdf::dependencies(path, bytes),
            "usd" | "usda" | "usdc" | "usdz" => usd::dependencies(path, bytes),
            _ => Vec::new(),
        }
    }

    /// The same for the same meshes and textures, in any process.
    pub fn content(&self) -> Key {
        *self.content.get_or_init(|| Key::new("geometry").with(bytemuck::cast_slice(&self.geometry.texels)))
    }

    pub(super) fn of_geometry(geometry: Geometry) -> Self {
        Self { id: unique_id(), geometry, ..Self::default() }
    }

    /// Models are what the device keeps.
    pub fn of_textures(textures: Vec<Texture>) -> Self {
        Self { textures, ..Self::of_geometry(super::shapes::geometry(crate::scene::Shape::Plane, 0.0, None)) }
    }

    pub(super) fn of_mesh(mesh: MeshData, maps: &mut Maps) -> Result<Self, String> {
        let tree = Tree { nodes: vec![Node::default()], order: vec![0] };
        Ok(Self {
            looks: Looks { materials: vec![Material::of_bare_mesh(!mesh.colors.is_empty())], ..Looks::default() },
            contents: Contents { material_names: vec!["default".into()], ..Contents::default() },
            ..Self::assemble(vec![mesh], MeshData::checked, vec![Part::default()], tree, maps)?
        })
    }

    /// Reads and packs the meshes in parallel. Parts whose mesh is empty are left out.
    pub(super) fn assemble<T: Send>(
        meshes: Vec<T>,
        read: impl Fn(T) -> Result<Option<MeshData>, String> + Sync,
        parts: Vec<Part>,
        tree: Tree,
        maps: &mut Maps,
    ) -> Result<Self, String> {
        let placed = tree.place(&tree.rest());
        if let Some(node) = tree.order.iter().find(|node| !placed[**node].is_finite()) {
            return Err(format!("the transform of node {node} is not finite"));
        }
        let packed: Vec<_> = meshes.into_par_iter().map(|mesh| Ok(read(mesh)?.map(Geometry::pack))).collect();
        let packed = packed.into_iter().collect::<Result<Vec<_>, String>>()?;
        if packed.iter().flatten().map(|geometry| geometry.texels.len()).sum::<usize>() > MAX_TEXELS {
            return Err("its meshes exceed the limit of 4 GiB".into());
        }
        let mut numbers = 0..;
        let renumbered: Vec<_> = packed.iter().map(|geometry| geometry.as_ref().and_then(|_| numbers.next())).collect();
        let parts = parts.into_iter().filter_map(|part| Some(Part { mesh: renumbered[part.mesh]?, ..part })).collect();
        if renumbered.contains(&None) {
            maps.warn("ignored-primitive", "a mesh has nothing to draw".into());
        }
        Ok(Self { parts, tree, ..Self::of_geometry(Geometry::join(packed.into_iter().flatten())) })
    }

    pub fn node_names(&self) -> IndexSet<&str> {
        self.tree.order.iter().filter_map(|node| self.tree.nodes[*node].name.as_deref()).collect()
    }

    pub fn morph_names(&self) -> IndexSet<&str> {
        self.tree.order.iter().flat_map(|node| &self.tree.nodes[*node].morphs).map(String::as_str).collect()
    }

    /// Each with its node, and by that node's name or else its own number.
    pub fn cameras(&self) -> Vec<(String, usize)> {
        let holders = self.tree.order.iter().filter_map(|node| Some((self.tree.nodes[*node].camera?, *node)));
        let named = |(number, (_, node)): (usize, (usize, usize))| {
            (self.tree.nodes[node].name.clone().unwrap_or(number.to_string()), node)
        };
        std::collections::BTreeSet::from_iter(holders).into_iter().enumerate().map(named).collect()
    }
}
