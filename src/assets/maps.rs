//! A material's images, packed into textures. Maps that lie alike on a surface share one, which saves taps and memory.

use super::texture::{Content, Image, Recipe, Route};
use super::{Alpha, Map, Material, Placement, Texture};
use crate::error::{Warning, shown};
use indexmap::{IndexMap, IndexSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An image, and how it lies.
#[derive(Clone, Copy)]
pub struct Source {
    image: usize,
    size: [u32; 2],
    placement: Placement,
    /// The one to read, for a map of one number.
    channel: u8,
}

impl Source {
    pub fn channel(self, channel: u8) -> Self {
        Self { channel, ..self }
    }

    fn route(self, to: u8, count: u8) -> Route {
        Route { image: self.image, from: self.channel, to, count }
    }

    fn lies_like(self, other: Option<Self>) -> bool {
        other.is_some_and(|other| (other.size, other.placement) == (self.size, self.placement))
    }
}

#[derive(Default)]
pub struct Sources {
    pub color: Option<Source>,
    /// In place of the colour map's alpha.
    pub opacity: Option<Source>,
    pub normal: Option<Source>,
    pub roughness: Option<Source>,
    pub metallic: Option<Source>,
    pub emissive: Option<Source>,
    pub occlusion: Option<Source>,
}

/// An image's bytes, or else the file that is missing.
pub type Fetched = Result<Vec<u8>, PathBuf>;

/// The images of one model.
pub struct Maps<'a> {
    path: &'a Path,
    /// By label; None if its file is missing.
    images: IndexMap<String, Option<Arc<Image>>>,
    recipes: IndexSet<Recipe>,
    warnings: Vec<Warning>,
}

impl<'a> Maps<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, images: IndexMap::new(), recipes: IndexSet::new(), warnings: Vec::new() }
    }

    pub fn warn(&mut self, code: &str, message: String) {
        self.warnings.push(Warning::new(code, format!("{}: {message}", shown(self.path))));
    }

    /// A missing image shows as a placeholder in a colour map, and is left out of the others.
    pub fn source(
        &mut self,
        label: String,
        placement: Placement,
        is_color: bool,
        fetch: impl FnOnce() -> Result<Fetched, String>,
    ) -> Result<Option<Source>, String> {
        if !self.images.contains_key(&label) {
            let fetched = fetch().map_err(|cause| format!("{label}: {cause}"))?;
            let bytes = fetched
                .map_err(|file| self.warn("missing-texture", format!("the texture {} is missing", shown(&file))));
            let image = bytes.ok().map(|bytes| Image::open(shown(self.path), label.clone(), bytes)).transpose()?;
            self.images.insert(label.clone(), image.map(Arc::new));
        }
        let (image, _, found) = self.images.get_full(&label).expect("just added");
        let size = found.as_ref().map(|image| image.size).or(is_color.then(|| Image::placeholder().size));
        Ok(size.map(|size| Source { image, size, placement, channel: 0 }))
    }

    pub fn has_alpha(&self, source: Source) -> bool {
        self.images[source.image].as_ref().is_some_and(|image| image.has_alpha)
    }

    /// `rider`, if it can share a texture with `carrier`.
    fn riding(&mut self, rider: Option<Source>, carrier: Option<Source>, what: &str) -> Option<Source> {
        if rider.is_some_and(|rider| carrier.is_some() && !rider.lies_like(carrier)) {
            self.warn("ignored-texture", format!("{what}, which it must match in size and placement"));
            return None;
        }
        rider
    }

    /// Gives a material its maps. Its alpha mode must be set.
    pub fn attach(&mut self, material: &mut Material, sources: Sources) {
        let Sources { color, normal, roughness, emissive, occlusion, .. } = sources;
        let opacity = self.riding(sources.opacity, color, "an opacity map differs from its colour map");
        let metallic = self.riding(sources.metallic, roughness, "a metalness map differs from its roughness map");
        let surface = roughness.or(metallic);
        material.surface_in_normal = surface.is_some_and(|surface| surface.lies_like(normal));
        material.occlusion_in_color =
            material.alpha == Alpha::Opaque && occlusion.is_some_and(|map| map.lies_like(color));

        let content = match material.alpha {
            Alpha::Mask { cutoff } => {
                Content::Coverage { cutoff: Some((cutoff / material.color.w * 255.0).ceil() as u8) }
            }
            Alpha::Blend => Content::Coverage { cutoff: None },
            _ => Content::Color,
        };
        let color_channels = if content == Content::Color || opacity.is_some() { 3 } else { 4 };
        let in_alpha = if material.occlusion_in_color { occlusion } else { opacity };
        let route =
            |source: Option<Source>, to, count| source.map(|source| (source.route(to, count), source.placement));
        let adjacent = roughness.zip(metallic).is_some_and(|(a, b)| a.image == b.image && a.channel + 1 == b.channel);
        let both =
            if adjacent { [route(roughness, 2, 2), None] } else { [route(roughness, 2, 1), route(metallic, 3, 1)] };
        let [in_normal, apart] = if material.surface_in_normal { [both, [None; 2]] } else { [[None; 2], both] };
        let slots = [
            (vec![route(color, 0, color_channels), route(in_alpha, 3, 1)], content),
            (vec![route(normal, 0, 2), in_normal[0], in_normal[1]], Content::Data),
            (apart.into(), Content::Data),
            (vec![route(emissive, 0, 3)], Content::Color),
            (vec![route(occlusion.filter(|_| !material.occlusion_in_color), 0, 1)], Content::Data),
        ];
        material.maps = slots.map(|(routes, content)| {
            let (routes, placements): (Vec<_>, Vec<_>) = routes.into_iter().flatten().unzip();
            let placement = *placements.first()?;
            Some(Map { texture: self.recipes.insert_full(Recipe { routes, content }).0, placement })
        });
    }

    /// Starts decoding every texture that the materials use.
    pub fn cook(self) -> (Vec<Texture>, Vec<Warning>) {
        let image = |index: usize| self.images[index].clone().unwrap_or_else(|| Arc::new(Image::placeholder()));
        (self.recipes.into_iter().map(|recipe| Texture::cook(recipe, image)).collect(), self.warnings)
    }
}
