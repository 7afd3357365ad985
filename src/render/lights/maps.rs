//! Shadow maps. Each is kept with a hash of all that went into it, and is redrawn only when that changes.
//! What stands still is kept apart, and what moves is drawn over a copy of it.

use crate::cache::{Digest, Key};
use crate::error::Result;
use crate::gpu::{Bindings, Cull, DEPTH, DepthUse, Draw, Frame, Targets, Texture, TextureDesc, Variant};
use crate::render::Counters;
use crate::render::coverage::{Coverage, Purpose};
use crate::render::stage::{Stage, ViewExtras, upload_view};
use crate::render::visibility::{self, DrawList, Item};
use crate::scene::Slot;
use crate::world::{Feature, Rect, View};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

/// A layer, and a corner within it.
type Place = (u32, [u32; 2]);

/// What a place holds.
#[derive(Clone, Copy, PartialEq)]
struct Held {
    still: Key,
    moving: Key,
    /// The texels that moving casters may cover.
    stirred: Rect,
}

/// An array of maps, or an atlas.
#[derive(Default)]
pub struct ShadowMaps {
    pub texture: Option<Texture>,
    held: HashMap<Place, Held>,
    /// Maps of still casters alone, by their hashes.
    kept: HashMap<Key, Texture>,
}

/// A map to have.
pub struct Wanted<'a> {
    pub view: View,
    /// The instances that may cast into it.
    pub casters: std::borrow::Cow<'a, [usize]>,
    /// The texels that will be read.
    pub used: Rect,
    pub purpose: Purpose,
    pub place: Place,
}

impl Wanted<'_> {
    fn draw(&self, frame: &mut Frame, stage: &Stage, items: Vec<Item>, targets: Targets) -> Result<()> {
        let list = DrawList::new(frame, stage, &self.view, self.purpose, items)?;
        let uniform = Bindings::default().bind("view", &upload_view(frame, &self.view, ViewExtras::default()));
        list.rasterise(frame, "shadows", stage, (&self.view, &uniform), targets)
    }
}

impl ShadowMaps {
    /// Makes each place hold its map, in layers of this side. With `shared`, a layer holds more than one.
    pub fn update(
        &mut self,
        (frame, counters): (&mut Frame, &mut Counters),
        stage: &Stage,
        wanted: &[Wanted],
        (side, shared): (u32, bool),
    ) -> Result<()> {
        let Some(layers) = wanted.iter().map(|map| map.place.0 + 1).max() else { return Ok(()) };
        if self.texture.as_ref().is_none_or(|texture| texture.desc.size[0] != side || texture.desc.layers < layers) {
            self.texture = Some(frame.gpu.texture(TextureDesc::target([side; 2], DEPTH, 1).array(layers)));
            self.held.clear();
        }
        let (texture, layout) = (self.texture.as_ref().expect("just made"), &stage.world.layout);
        let moves = |instance: &usize| layout.moves(layout.instances[*instance].object);
        let (before, mut known) = (std::mem::take(&mut self.held), std::mem::take(&mut self.kept));
        for map in wanted {
            let Wanted { view, casters, purpose, place, .. } = map;
            // Receivers that move would change it a little in every frame.
            let stirs = casters.iter().any(moves);
            let used = if stirs && !map.used.is_empty() {
                map.used.aligned([256; 2]).within(Rect::whole(view.size))
            } else {
                map.used
            };
            let mut items = visibility::choose(stage, view, *purpose, casters.iter().copied());
            items.retain(|item| item.unseen || !item.rect.within(used).is_empty());
            let (moving, still): (Vec<_>, Vec<_>) = items.iter().cloned().partition(|item| moves(&item.instance));
            let [still_hash, moving_hash] =
                [&still, &moving].map(|items| content_hash(stage, view, (used, *purpose), items));
            let stirred = moving.iter().fold(Rect::EMPTY, |all, item| all.union(item.rect)).within(used);
            let (now, last) = (Held { still: still_hash, moving: moving_hash, stirred }, before.get(place).copied());
            self.held.insert(*place, now);
            self.kept.extend(known.remove_entry(&still_hash));
            if last == Some(now) {
                continue;
            }
            let (layer, is_settled) = (texture.layer(place.0), last.is_some_and(|last| last.still == still_hash));
            let within = |rect: Rect, depth, corner, texture| Targets {
                depth_use: depth,
                corner,
                scissor: if rect.is_empty() { [0; 4] } else { rect.moved_by(corner).to_region() },
                ..Targets::new(None, texture, view.size)
            };
            let is_kept = self.kept.contains_key(&still_hash);
            // A copy pays only if it will serve again.
            let direct = !shared && !is_kept && (!stirs || still.is_empty() || last.is_some() && !is_settled);
            counters.add("shadow_maps_drawn", u64::from(!is_kept || !moving.is_empty()));
            counters.add("static_shadow_maps_drawn", u64::from(!is_kept && !still.is_empty()));
            counters.add("moving_shadow_maps_drawn", u64::from(!moving.is_empty()));
            if direct {
                map.draw(frame, stage, items, within(used, DepthUse::Clear, [0; 2], &layer))?;
                continue;
            }
            let fresh = (!is_kept).then(|| frame.gpu.texture(TextureDesc::target(view.size, DEPTH, 1)));
            if let Some(fresh) = &fresh {
                map.draw(frame, stage, still, within(used, DepthUse::Clear, [0; 2], fresh))?;
                self.kept.insert(still_hash, fresh.clone());
            }
            let stale = last.filter(|_| is_settled).map_or(Rect::whole(view.size), |last| last.stirred);
            if !stale.is_empty() {
                let bindings = Bindings::default().bind("kept", &self.kept[&still_hash]);
                let bindings = bindings.bind("corner", &frame.upload(&[[place.1[0], place.1[1], 0, 0]]));
                let stamp = Draw { variant: Variant::new("stamp"), cull: Cull::None, bindings, indices: None };
                frame.raster(
                    "shadows",
                    within(stale, DepthUse::Replace, place.1, &layer),
                    &[stamp],
                    &[(0, 0..3, 0..1)],
                )?;
            }
            if !moving.is_empty() {
                map.draw(frame, stage, moving, within(stirred, DepthUse::Keep, place.1, &layer))?;
            }
        }
        Ok(())
    }
}

fn content_hash(stage: &Stage, view: &View, used: (Rect, Purpose), items: &[Item]) -> Key {
    let (layout, mut hasher) = (&stage.world.layout, Digest::default());
    hasher.write(format!("{view:?}{used:?}").as_bytes());
    for item in items {
        let instance = &layout.instances[item.instance];
        let mesh = [layout.models[item.mesh.model].id, item.mesh.mesh as u64, item.cull as u64, item.coverage as u64];
        hasher.write(bytemuck::bytes_of(&mesh));
        if let Some(Feature::Clump { first, count, .. }) = instance.feature {
            (stage.scenery.digest, first, count, stage.world.view.position.to_array().map(f64::to_bits))
                .hash(&mut hasher);
        }
        if item.coverage == Coverage::Cutout {
            let look = &stage.batches[item.batch].look;
            let map = look.taps.get(Slot::Opacity).map(|tap| (layout.models[tap.array.0].id, tap));
            (look.features, look.shadow_taps, map, item.instance % 16).hash(&mut hasher);
            hasher.write(bytemuck::cast_slice(&stage.records[stage.dressed[item.instance].record.clone()]));
        }
        hasher.write(bytemuck::bytes_of(&instance.transform.to_cols_array()));
    }
    hasher.key()
}
