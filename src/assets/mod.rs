//! Models, textures and environment maps, decoded in parallel and kept for the run.

mod bounds;
mod environment;
mod fbx;
mod gltf;
mod ktx;
mod map_sun;
mod maps;
mod material;
mod mesh;
pub mod mipmaps;
mod model;
mod nodes;
mod ply;
pub mod shapes;
mod stl;
pub mod studio;
mod texture;

pub use bounds::Bounds;
pub use environment::EnvironmentMap;
pub use material::*;
pub use mesh::{Attributes, Geometry, Mesh, outermost};
pub use model::{Clip, Contents, MODEL_EXTENSIONS, Model, Part, conversion_advice};
pub use texture::Texture;

use crate::error::{Error, Result};
use crate::scene::{ModelSource, Shape};
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// Names an asset for the device's caches, within this process.
fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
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
    models: Shelf<ModelSource, Result<Arc<Model>>>,
    environments: Shelf<PathBuf, Result<Arc<EnvironmentMap>>>,
    masks: Shelf<PathBuf, Result<Arc<Model>>>,
    shapes: Shelf<(Shape, u32), Arc<Model>>,
    ground: OnceLock<Arc<Model>>,
    studio: OnceLock<[Arc<EnvironmentMap>; 2]>,
}

impl Assets {
    pub fn model(&self, source: &ModelSource) -> Result<Arc<Model>> {
        self.models.get(source.clone(), || Model::load(source).map(Arc::new))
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
    pub fn keep_models(&self, used: impl Fn(&ModelSource) -> bool) {
        self.models.0.lock().expect("no holder panics").retain(|source, _| used(source));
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
