//! A material's images, packed into textures. Maps that lie alike on a surface share one, which saves taps and memory.

use super::texture::{Content, Image, Recipe, Route};
use super::{Map, Material, Placement, Reading, Texture};
use crate::error::{Warning, shown};
use crate::scene::{AlphaMode, Slot, SlotKind};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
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

    fn lies_like(self, other: Self) -> bool {
        (other.size, other.placement) == (self.size, self.placement)
    }
}

pub type Sources = BTreeMap<Slot, Source>;

/// An image's bytes, or else the file that is missing.
pub type Fetched = Result<Vec<u8>, PathBuf>;

/// Maps, and the maps of one number that may ride in their spare channels.
const CARRIERS: [(Slot, &[(Slot, u8)]); 3] = [
    (Slot::Color, &[(Slot::Opacity, 3), (Slot::Occlusion, 3)]),
    (Slot::Normal, &[(Slot::Roughness, 2), (Slot::Metallic, 3)]),
    (Slot::SpecularColor, &[(Slot::Glossiness, 3), (Slot::Specular, 3)]),
];

/// The images of one model, and how to make its textures from them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Maps {
    /// How messages name the model.
    owner: String,
    /// By label; None if its file is missing.
    images: IndexMap<String, Option<Arc<Image>>>,
    recipes: IndexSet<Recipe>,
    warnings: IndexSet<(String, String)>,
}

impl Maps {
    pub fn new(path: &Path) -> Self {
        Self { owner: shown(path), ..Self::default() }
    }

    pub fn warn(&mut self, code: &str, message: String) {
        self.warnings.insert((code.into(), format!("{}: {message}", self.owner)));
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
            let image = bytes.ok().map(|bytes| Image::open(&self.owner, &label, bytes)).transpose()?;
            self.images.insert(label.clone(), image.map(Arc::new));
        }
        let (image, _, found) = self.images.get_full(&label).expect("just added");
        let size = found.as_ref().map(|image| image.size).or(is_color.then(|| Image::placeholder().size));
        Ok(size.map(|size| Source { image, size, placement, channel: 0 }))
    }

    /// Of the images, as they are encoded.
    pub fn file(&mut self, file: &Path, placement: Placement, is_color: bool) -> Result<Option<Source>, String> {
        self.source(shown(file), placement, is_color, || match file.is_file() {
            true => crate::text::read_bytes(file, 4 << 30).map(Ok).map_err(|error| error.message),
            false => Ok(Err(file.into())),
        })
    }

    pub fn bytes(&self) -> usize {
        self.images.values().flatten().map(|image| image.bytes.len()).sum()
    }

    pub fn has_alpha(&self, source: Source) -> bool {
        self.images[source.image].as_ref().is_some_and(|image| image.has_alpha)
    }

    /// Gives a material its maps. Its alpha mode must be set. Maps whose placements may change must stay `apart`.
    pub fn attach(&mut self, material: &mut Material, mut sources: Sources, apart: bool) {
        while let Some((slot, source)) = sources.pop_first() {
            let whole = Source { channel: 0, ..source };
            let (route, reading) = match slot.kind() {
                SlotKind::Number if slot == Slot::Opacity => (source.route(3, 1), Reading::Channel(3)),
                SlotKind::Number => (whole.route(0, 4), Reading::Channel(source.channel)),
                SlotKind::Normal => (whole.route(0, 2), Reading::Whole),
                SlotKind::Color => (whole.route(0, 3), Reading::Whole),
                SlotKind::Data => (whole.route(0, 4), Reading::Whole),
            };
            let (mut routes, mut readings) = (vec![route], vec![(slot, reading)]);
            let seats = CARRIERS.iter().filter(|(carrier, _)| *carrier == slot).flat_map(|(_, seats)| *seats);
            for &(rider, to) in seats.filter(|(rider, _)| !apart || *rider == Slot::Opacity) {
                let free = readings.iter().all(|(_, taken)| *taken != Reading::Channel(to));
                let Some(given) = sources.get(&rider).filter(|given| free && given.lies_like(source)) else { continue };
                match routes.last_mut() {
                    Some(last)
                        if (last.image, last.from + last.count, last.to + last.count)
                            == (given.image, given.channel, to) =>
                    {
                        last.count += 1
                    }
                    _ => routes.push(given.route(to, 1)),
                }
                readings.push((rider, Reading::Channel(to)));
                sources.remove(&rider);
            }
            let holds = |slot: Slot| readings.iter().any(|(own, _)| *own == slot);
            let cutoff = (material.factors.cutoff / material.factors.alpha * 255.0).ceil() as u8;
            let content = match slot.kind() {
                _ if holds(Slot::Opacity) => {
                    Content::Coverage { cutoff: (material.alpha == AlphaMode::Mask).then_some(cutoff) }
                }
                SlotKind::Color => Content::Color,
                SlotKind::Normal => Content::Normals { rough: holds(Slot::Roughness) },
                _ => Content::Data,
            };
            if let Content::Normals { rough } = content {
                readings[0].1 = Reading::Normal { green_down: false, spread: !rough };
            }
            let (texture, placement) = (self.recipes.insert_full(Recipe { routes, content }).0, source.placement);
            let map = |(slot, reading)| (slot, Map { model: None, texture, placement, reading });
            material.maps.extend(readings.into_iter().map(map));
        }
    }

    /// Starts decoding every texture that the materials use.
    pub fn cook(self) -> (Vec<Texture>, Vec<Warning>) {
        let image = |index: usize| self.images[index].clone().unwrap_or_else(|| Arc::new(Image::placeholder()));
        let warnings = self.warnings.iter().map(|(code, message)| Warning::new(code, message)).collect();
        (self.recipes.into_iter().map(|recipe| Texture::cook(recipe, image)).collect(), warnings)
    }
}
