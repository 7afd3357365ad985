//! Models, whatever their format.

use super::maps::Maps;
use super::mesh::MeshData;
use super::nodes::{self, Node};
use super::{Bounds, Geometry, Material, Texture, fbx, gltf, ply, stl, unique_id};
use crate::error::{Error, Result, Warning};
use crate::scene::ModelSource;
use glam::DAffine3;
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// Extensions of the files that [`Model::load`] reads.
pub const MODEL_EXTENSIONS: [&str; 6] = ["gltf", "glb", "obj", "fbx", "stl", "ply"];
/// Formats that it does not, and a program that exports glTF from them.
const CONVERTERS: [(&[&str], &str); 3] = [
    (&["blend", "usd", "usda", "usdc", "usdz", "abc"], "Blender"),
    (&["step", "stp", "iges", "igs", "brep", "fcstd"], "FreeCAD"),
    (&["dae", "3ds", "3mf", "x3d", "wrl", "off", "dxf", "lwo"], "`assimp export`"),
];
/// Device textures hold 2^28 texels, and the geometry of a model lives in one.
const MAX_TEXELS: usize = 1 << 28;

#[derive(Default)]
pub struct Model {
    pub id: u64,
    pub geometry: Geometry,
    pub parts: Vec<Part>,
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub contents: Contents,
    pub warnings: Vec<Warning>,
}

/// A mesh in its place within a model.
pub struct Part {
    pub mesh: usize,
    pub material: usize,
    pub transform: DAffine3,
    pub node: Option<usize>,
}

/// What a file holds, for `inspect`.
#[derive(Default, Serialize)]
pub struct Contents {
    pub material_names: Vec<String>,
    pub animations: Vec<Clip>,
    pub cameras: usize,
    pub scenes: Vec<String>,
    pub variants: Vec<String>,
    pub ignored_extensions: Vec<String>,
}

#[derive(Serialize)]
pub struct Clip {
    pub name: String,
    pub duration: f64,
    pub channels: usize,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What to do about a model in a format that is known, but not read.
pub fn conversion_advice(path: &Path) -> Option<String> {
    let (_, program) = CONVERTERS.iter().find(|(extensions, _)| extensions.contains(&extension(path).as_str()))?;
    Some(format!("cavok does not read this format; convert it to .glb with {program}"))
}

impl Model {
    pub fn load(source: &ModelSource) -> Result<Self> {
        let path = source.file.0.as_path();
        if path.is_file() && !MODEL_EXTENSIONS.contains(&extension(path).as_str()) {
            let general =
                format!("a model must be one of .{}; Blender converts most others", MODEL_EXTENSIONS.join(", ."));
            return Err(Error::in_file(path, conversion_advice(path).unwrap_or(general)));
        }
        let bytes = crate::text::read_bytes(path, 8 << 30)?;
        let bare = |read: fn(&[u8]) -> Result<MeshData, String>, bytes: Vec<u8>| {
            let mesh = read(&bytes)?;
            drop(bytes);
            Self::of_mesh(path, mesh)
        };
        let loaded = match extension(path).as_str() {
            _ if bytes.starts_with(b"version https://git-lfs") => {
                Err("this is a Git LFS pointer; run `git lfs pull` to fetch the model".into())
            }
            "gltf" | "glb" => gltf::load(source, bytes),
            _ if source.scene.is_some() || source.variant.is_some() => {
                Err("only glTF has a `scene` or a `variant` to choose".into())
            }
            "obj" | "fbx" => fbx::load(path, &bytes),
            "stl" => bare(stl::read, bytes),
            _ => bare(ply::read, bytes),
        };
        loaded.map_err(|cause| Error::in_file(path, cause))
    }

    /// The other files that a model names, found without decoding any. A broken model has none.
    pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
        match extension(path).as_str() {
            "obj" | "fbx" => fbx::dependencies(path, bytes),
            "gltf" | "glb" => gltf::dependencies(path, bytes),
            _ => Vec::new(),
        }
    }

    pub(super) fn of_geometry(geometry: Geometry) -> Self {
        Self { id: unique_id(), geometry, ..Self::default() }
    }

    fn of_mesh(path: &Path, mesh: MeshData) -> Result<Self, String> {
        let (material, part) = (
            Material::of_bare_mesh(!mesh.colors.is_empty()),
            Part { mesh: 0, material: 0, transform: DAffine3::IDENTITY, node: None },
        );
        let contents = Contents { material_names: vec!["default".into()], ..Contents::default() };
        Self::assemble(vec![mesh], MeshData::checked, vec![part], vec![material], Maps::new(path), contents)
    }

    /// Reads and packs the meshes in parallel. Parts whose mesh has no triangle are left out.
    pub(super) fn assemble<T: Send>(
        meshes: Vec<T>,
        read: impl Fn(T) -> Result<Option<MeshData>, String> + Sync,
        parts: Vec<Part>,
        materials: Vec<Material>,
        mut maps: Maps,
        contents: Contents,
    ) -> Result<Self, String> {
        let packed: Vec<_> = meshes.into_par_iter().map(|mesh| Ok(read(mesh)?.map(Geometry::pack))).collect();
        let packed = packed.into_iter().collect::<Result<Vec<_>, String>>()?;
        if packed.iter().flatten().map(|geometry| geometry.texels.len()).sum::<usize>() > MAX_TEXELS {
            return Err("its meshes exceed the limit of 4 GiB".into());
        }
        let mut numbers = 0..;
        let renumbered: Vec<_> = packed.iter().map(|geometry| geometry.as_ref().and_then(|_| numbers.next())).collect();
        let parts = parts.into_iter().filter_map(|part| Some(Part { mesh: renumbered[part.mesh]?, ..part })).collect();
        if renumbered.contains(&None) {
            maps.warn("ignored-primitive", "points, lines and empty primitives are not drawn".into());
        }
        contents
            .ignored_extensions
            .iter()
            .for_each(|name| maps.warn("ignored-extension", format!("the extension {name} is ignored")));
        let ((textures, warnings), geometry) = (maps.cook(), Geometry::join(packed.into_iter().flatten()));
        Ok(Self { id: unique_id(), geometry, parts, nodes: Vec::new(), materials, textures, contents, warnings })
    }

    /// The nodes that hold a part, directly or not; each after its parent.
    pub fn shown_nodes(&self) -> Vec<usize> {
        nodes::holding(&self.nodes, self.parts.iter().filter_map(|part| part.node))
    }

    pub fn node_names(&self) -> IndexSet<&str> {
        self.shown_nodes().into_iter().filter_map(|node| self.nodes[node].name.as_deref()).collect()
    }

    pub fn bounds(&self) -> Bounds {
        self.parts.iter().map(|part| self.geometry.meshes[part.mesh].bounds.transformed(&part.transform)).collect()
    }
}
