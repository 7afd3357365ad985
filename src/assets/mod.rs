//! Models, textures and environment maps, decoded in parallel and kept for the run.

mod bounds;
mod environment;
mod gltf;
mod map_sun;
mod material;
mod mesh;
pub mod mipmaps;
pub mod shapes;
pub mod studio;
mod texture;

pub use bounds::Bounds;
pub use environment::EnvironmentMap;
pub use material::*;
pub use mesh::{Attributes, Geometry, Mesh, outermost};
pub use texture::Texture;

use crate::error::{Error, Result, Warning};
use crate::scene::Shape;
use glam::DAffine3;
use serde::Serialize;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// Extensions of the files that [`Model::load`] reads.
pub const MODEL_EXTENSIONS: [&str; 2] = ["gltf", "glb"];

/// Names an asset for the device's caches, within this process.
fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Default)]
pub struct Model {
    pub id: u64,
    pub geometry: Geometry,
    pub parts: Vec<Part>,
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
    /// Its node's.
    pub name: Option<String>,
}

/// What a file holds, for `inspect`.
#[derive(Default, Serialize)]
pub struct Contents {
    pub material_names: Vec<String>,
    pub animations: Vec<Clip>,
    pub cameras: usize,
    pub ignored_extensions: Vec<String>,
}

#[derive(Serialize)]
pub struct Clip {
    pub name: String,
    pub duration: f64,
    pub channels: usize,
}

impl Model {
    pub fn load(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if path.is_file() && !MODEL_EXTENSIONS.contains(&extension.as_str()) {
            return Err(Error::in_file(path, "a model must be a .gltf or .glb file; Blender exports both"));
        }
        gltf::load(path)
    }

    /// The other files that a model names, found without decoding any. A broken model has none.
    pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
        gltf::dependencies(path, bytes)
    }

    fn of_geometry(geometry: Geometry) -> Self {
        Self { id: unique_id(), geometry, ..Self::default() }
    }

    pub fn bounds(&self) -> Bounds {
        self.parts.iter().map(|part| self.geometry.meshes[part.mesh].bounds.transformed(&part.transform)).collect()
    }
}

/// Loads each key once, while other keys load on other threads.
struct Shelf<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Shelf<K, V> {
    fn get(&self, key: K, load: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().expect("no holder panics").entry(key).or_default().clone();
        slot.get_or_init(load).clone()
    }
}

#[derive(Default)]
pub struct Assets {
    models: Shelf<PathBuf, Result<Arc<Model>>>,
    environments: Shelf<PathBuf, Result<Arc<EnvironmentMap>>>,
    masks: Shelf<PathBuf, Result<Arc<Model>>>,
    shapes: Shelf<(Shape, u32), Arc<Model>>,
    ground: OnceLock<Arc<Model>>,
    studio: OnceLock<[Arc<EnvironmentMap>; 2]>,
}

impl Assets {
    pub fn model(&self, path: &Path) -> Result<Arc<Model>> {
        self.models.get(path.into(), || Model::load(path).map(Arc::new))
    }

    pub fn environment(&self, path: &Path) -> Result<Arc<EnvironmentMap>> {
        self.environments.get(path.into(), || EnvironmentMap::load(path).map(Arc::new))
    }

    /// An image of data, as the one texture of a model, since that is what the device keeps.
    pub fn mask(&self, path: &Path) -> Result<Arc<Model>> {
        self.masks.get(path.into(), || {
            let bytes = crate::text::read_bytes(path, 1 << 30)?;
            let image = texture::Image::open(crate::error::shown(path), "the mask".into(), bytes);
            let image = Arc::new(image.map_err(|cause| Error::in_file(path, cause))?);
            let routes = vec![texture::Route { image: 0, from: 0, to: 0, count: 3 }];
            let mask = Texture::cook(texture::Recipe { routes, content: texture::Content::Data }, |_| image.clone());
            mask.verify()?;
            Ok(Arc::new(Model { textures: vec![mask], ..Model::of_geometry(shapes::geometry(Shape::Plane, 0.0)) }))
        })
    }

    /// Frees the models that a new scene does not use.
    pub fn keep_models(&self, used: impl Fn(&Path) -> bool) {
        self.models.0.lock().expect("no holder panics").retain(|path, _| used(path));
    }

    /// See [`shapes::geometry`].
    pub fn shape(&self, shape: Shape, barrel: f32) -> Arc<Model> {
        self.shapes.get((shape, barrel.to_bits()), || Arc::new(Model::of_geometry(shapes::geometry(shape, barrel))))
    }

    /// Frees the capsules that no frame uses, since an animated one has a new mesh in each.
    pub fn release_unused(&self) {
        let in_use = |slot: &OnceLock<Arc<Model>>| slot.get().is_none_or(|model| Arc::strong_count(model) > 1);
        self.shapes
            .0
            .lock()
            .expect("no holder panics")
            .retain(|(shape, _), slot| *shape != Shape::Capsule || in_use(slot));
    }

    pub fn ground(&self) -> Arc<Model> {
        self.ground.get_or_init(|| Arc::new(Model::of_geometry(shapes::ground()))).clone()
    }

    /// The studio's light, and its backdrop.
    pub fn studio(&self) -> [Arc<EnvironmentMap>; 2] {
        self.studio.get_or_init(|| [studio::lighting(), studio::backdrop()].map(Arc::new)).clone()
    }
}
