//! Models, textures and environment maps, decoded in parallel and kept for the run.

mod bounds;
mod clips;
mod collada;
mod deform;
mod detail;
pub mod elevation;
mod environment;
mod extent;
mod fbx;
mod fbx_rig;
mod gltf;
mod impostor;
mod ktx;
mod lut;
mod map_sun;
mod maps;
mod material;
mod mesh;
mod mesh_data;
pub mod mipmaps;
mod model;
mod nodes;
mod plants;
mod ply;
mod polygons;
mod relief;
pub mod shapes;
mod slides;
mod species;
mod stl;
pub mod studio;
mod texture;
mod urdf;
mod usd;
mod user_shader;
mod xml;

pub use bounds::Bounds;
pub use clips::{Animated, Clip, Mix};
pub use deform::Shaping;
pub use detail::{Levels, least_error};
pub use environment::EnvironmentMap;
pub use extent::outermost;
pub use lut::{Lut, LutSource, Table};
pub use material::*;
pub use mesh::{Attributes, Geometry, Mesh};
pub use model::{Contents, Looks, MODEL_EXTENSIONS, Model, Part, conversion_advice};
pub use nodes::{Joint, Lamp, Lens, Local, Tree};
pub use relief::Relief;
pub use slides::{PUFFS, Slide, SlideSource};
pub use species::{Limb, Origin, Species};
pub use texture::{Content, Texture};
pub use usd::last_words;
pub use user_shader::{MAX_PARAMETERS, PostShader, SurfaceShader};

use crate::cache::Key;
use crate::error::{Error, Result, shown};
use crate::scene::{AlphaMode, MeshArrays, ModelSource, Shape, Slot};
use maps::Maps;
use mesh_data::MeshData;
use relief::Heights;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// Names an asset for the device's caches, within this process.
pub fn unique_id() -> u64 {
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

/// An image file that a scene names, and what is made of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ImageUse {
    pub file: PathBuf,
    pub slot: Slot,
    /// For an opacity map. Default: alpha if it has that, or else red.
    pub channel: Option<u8>,
    pub masked: bool,
}

const MAX_IMAGE_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub struct Assets {
    models: Shelf<ModelSource, Result<Arc<Model>>>,
    environments: Shelf<PathBuf, Result<Arc<EnvironmentMap>>>,
    images: Shelf<ImageUse, Result<Arc<Model>>>,
    heights: Shelf<(PathBuf, u8), Result<Arc<Heights>>>,
    shaders: Shelf<PathBuf, Result<Arc<SurfaceShader>>>,
    post_shaders: Shelf<PathBuf, Result<Arc<PostShader>>>,
    luts: Shelf<LutSource, Result<Arc<Lut>>>,
    slides: Shelf<SlideSource, Result<Arc<Slide>>>,
    shapes: Shelf<(Shape, Option<u32>), Arc<Model>>,
    /// Meshes that may be new in every frame.
    passing: Shelf<Key, Arc<Model>>,
    /// By model and mesh.
    levels: Shelf<(u64, usize), Arc<Levels>>,
    species: Shelf<Origin, Result<Arc<Species>>>,
    disc: OnceLock<Arc<Model>>,
    ground: OnceLock<Arc<Model>>,
    studio: OnceLock<[Arc<EnvironmentMap>; 2]>,
}

impl Assets {
    pub fn model(&self, source: &ModelSource) -> Result<Arc<Model>> {
        self.models.get(source.clone(), || Model::load(source))
    }

    pub fn environment(&self, path: &Path) -> Result<Arc<EnvironmentMap>> {
        self.environments.get(path.into(), || EnvironmentMap::load(path).map(Arc::new))
    }

    /// As the maps of a model's one material, since models are what the device keeps. A colour map brings its alpha.
    pub fn image(&self, wanted: ImageUse) -> Result<Arc<Model>> {
        self.images.get(wanted.clone(), || {
            let ImageUse { file, slot, channel, masked } = wanted;
            crate::text::note_input(&file);
            let bytes =
                if file.exists() { Ok(crate::text::read_bytes(&file, MAX_IMAGE_BYTES)?) } else { Err(file.clone()) };
            let content =
                Key::new(&format!("{:?}", (slot, channel, masked))).with(bytes.as_deref().unwrap_or_default()).into();
            let (mut maps, mut material) = (Maps::new(&file), Material::default());
            material.alpha = if masked { AlphaMode::Mask } else { AlphaMode::Blend };
            let source = maps.source("the image".into(), Placement::default(), slot == Slot::Color, || Ok(bytes));
            if let Some(source) = source.map_err(|cause| Error::in_file(&file, cause))? {
                let alpha = maps.has_alpha(source).then_some(3);
                let opacity =
                    if slot == Slot::Opacity { channel.or(alpha) } else { alpha.filter(|_| slot == Slot::Color) };
                let sources =
                    [(slot, source)].into_iter().chain(opacity.map(|channel| (Slot::Opacity, source.channel(channel))));
                maps.attach(&mut material, sources.collect(), false);
                material.factors.alpha = f32::from(alpha.is_some());
            }
            let ((textures, warnings), looks) = (maps.cook(), Looks { materials: vec![material], ..Looks::default() });
            Ok(Arc::new(Model {
                content,
                textures,
                warnings,
                looks,
                ..Model::of_geometry(shapes::geometry(Shape::Plane, 0.0, None))
            }))
        })
    }

    pub fn shader(&self, path: &Path) -> Result<Arc<SurfaceShader>> {
        self.shaders.get(path.into(), || SurfaceShader::load(path).map(Arc::new))
    }

    pub fn post_shader(&self, path: &Path) -> Result<Arc<PostShader>> {
        self.post_shaders.get(path.into(), || PostShader::load(path).map(Arc::new))
    }

    pub fn lut(&self, source: LutSource) -> Result<Arc<Lut>> {
        self.luts.get(source.clone(), || Lut::new(&source).map(Arc::new))
    }

    pub fn slide(&self, source: SlideSource) -> Result<Arc<Slide>> {
        self.slides.get(source.clone(), || Slide::new(&source).map(Arc::new))
    }

    /// Frees the models that a new scene does not use.
    pub fn keep_models(&self, used: impl Fn(&ModelSource) -> bool) {
        self.models.0.lock().expect("no holder panics").retain(|source, _| used(source));
        self.levels.0.lock().expect("no holder panics").clear();
        self.species.0.lock().expect("no holder panics").retain(|origin, _| matches!(origin, Origin::Plant(_)));
    }

    /// See [`shapes::geometry`].
    pub fn shape(&self, shape: Shape, barrel: f32, segments: Option<u32>) -> Arc<Model> {
        let make = || Arc::new(Model::of_geometry(shapes::geometry(shape, barrel, segments)));
        match shape {
            Shape::Capsule => self
                .passing
                .get(Key::new("capsule").with(bytemuck::bytes_of(&[barrel.to_bits(), segments.unwrap_or(0)])), make),
            _ => self.shapes.get((shape, segments), make),
        }
    }

    /// The meshes of some models, one after another, so that they are shaded together.
    pub fn joined(&self, models: &[&Arc<Model>]) -> Arc<Model> {
        let key = models.iter().fold(Key::new("joined"), |key, model| key.with(&model.id.to_le_bytes()));
        let meshes =
            models.iter().flat_map(|model| (0..model.geometry.meshes.len()).map(|mesh| model.geometry.extract(mesh)));

        self.passing.get(key, || Arc::new(Model::of_geometry(Geometry::join(meshes))))
    }

    /// The arrays must have passed `scene::check`.
    pub fn mesh(&self, arrays: &MeshArrays) -> Arc<Model> {
        self.mesh_for(Key::new("arrays").with(&rmp_serde::to_vec(arrays).expect("plain data")), || arrays)
    }

    /// The same, for arrays that a key stands for.
    pub fn mesh_for<T: std::borrow::Borrow<MeshArrays>>(&self, key: Key, arrays: impl FnOnce() -> T) -> Arc<Model> {
        self.passing.get(key, || {
            let model = Model::of_mesh(MeshData::of_arrays(arrays().borrow()), &mut Maps::default());
            Arc::new(model.expect("the arrays are checked"))
        })
    }

    /// A mesh for each shaping.
    pub fn shaped(&self, model: &Model, shapings: &[Shaping]) -> Arc<Model> {
        let key = shapings.iter().fold(Key::new("shaped").with(&model.id.to_le_bytes()), |key, each| {
            key.with(&each.mesh.to_le_bytes())
                .with(bytemuck::cast_slice(&each.weights))
                .with(bytemuck::cast_slice(&each.joints))
        });
        let meshes = shapings.iter().map(|shaping| model.geometry.shaped(shaping));
        self.passing.get(key, || Arc::new(Model::of_geometry(Geometry::join(meshes))))
    }

    /// One mesh, raised by a channel of an image.
    pub fn displaced(&self, model: &Model, mesh: usize, map: &(PathBuf, u8), relief: &Relief) -> Result<Arc<Model>> {
        let heights = self.heights.get(map.clone(), || {
            let image =
                texture::Image::open(&shown(&map.0), "the image", crate::text::read_bytes(&map.0, MAX_IMAGE_BYTES)?);
            let image = image.map_err(|cause| Error::in_file(&map.0, cause))?;
            Ok(Arc::new(Heights { size: image.size, values: image.heights(map.1)? }))
        })?;
        let key = Key::new("displaced").with(format!("{:?}", (model.id, mesh, map, relief)).as_bytes());
        let raised = || Geometry::pack(model.geometry.unpack(mesh).displaced(&heights, relief));
        Ok(self.passing.get(key, || Arc::new(Model::of_geometry(raised()))))
    }

    pub fn levels(&self, model: &Model, mesh: usize) -> Arc<Levels> {
        self.levels.get((model.id, mesh), || Arc::new(Levels::new(&model.geometry, mesh)))
    }

    /// Frees the passing meshes that no frame uses.
    pub fn release_unused(&self) {
        let in_use = |slot: &OnceLock<Arc<Model>>| slot.get().is_none_or(|model| Arc::strong_count(model) > 1);
        self.passing.0.lock().expect("no holder panics").retain(|_, slot| in_use(slot));
    }

    pub fn ground(&self) -> Arc<Model> {
        self.ground.get_or_init(|| Arc::new(Model::of_geometry(shapes::disc(shapes::GROUND_RINGS, 8)))).clone()
    }

    /// Of radius 1.
    pub fn disc(&self) -> Arc<Model> {
        self.disc.get_or_init(|| Arc::new(Model::of_geometry(shapes::disc(1, 96)))).clone()
    }

    pub fn species(&self, origin: Origin) -> Result<Arc<Species>> {
        self.species.get(origin.clone(), || Species::new(&origin, self).map(Arc::new))
    }

    /// See [`Geometry::grids`]. `key` stands for the positions.
    pub fn grids(&self, key: Key, quads: usize, positions: impl FnOnce() -> Vec<Vec<glam::Vec3>>) -> Arc<Model> {
        self.passing.get(key, || Arc::new(Model::of_geometry(Geometry::grids(quads, &positions()))))
    }

    /// The studio's light, and its backdrop.
    pub fn studio(&self) -> [Arc<EnvironmentMap>; 2] {
        self.studio.get_or_init(|| [studio::lighting(), studio::backdrop()].map(Arc::new)).clone()
    }
}
