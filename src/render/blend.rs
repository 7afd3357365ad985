//! Blended surfaces: their fragments are listed pixel by pixel and shaded in compute. See `lib/fragments.wesl`.

use super::coverage::Purpose;
use super::stage::Stage;
use super::trace::{Round, Seeds};
use super::visibility::{Bin, DrawList};
use crate::error::{Error, Result};
use crate::gpu::{Bindings, DepthUse, Frame, Targets, Texture, TextureDesc, Variant, Work, table_size};
use crate::world::{Rect, View};
use wgpu::TextureFormat;

/// The fragments that are held at once, at 36 bytes each. A view with more is taken in bands.
const MAX_FRAGMENTS: u64 = 6 << 20;

/// The blended part of one render of a view.
pub struct Blender<'a> {
    stage: &'a Stage<'a>,
    list: &'a DrawList,
    /// Of the list's `covered`, with its depths.
    view: View,
    depth: Texture,
    lit: Variant,
    /// Within the list's `covered`; the last is next.
    bands: Vec<Rect>,
}

impl<'a> Blender<'a> {
    /// `lit` is `shade.wesl` with its lights chosen.
    pub fn new(stage: &'a Stage, list: &'a DrawList, (view, depth): (View, Texture), lit: Variant) -> Self {
        let whole = list.blended.iter().fold(Rect::EMPTY, |all, bin| all.union(bin.covered));
        let whole = whole.within(Rect::whole(list.covered.size()));
        Self { stage, list, view, depth, lit, bands: Vec::from_iter((!whole.is_empty()).then_some(whole)) }
    }

    /// The pixels of the view that are left to blend.
    pub fn rect(&self) -> Option<Rect> {
        self.bands.iter().copied().reduce(Rect::union).map(|rect| rect.moved_by(self.list.covered.min))
    }

    /// Enough for most bins, so that few are drawn twice.
    fn guess(&self, bin: &Bin, band: Rect) -> u64 {
        let pixels = |rect: Rect| rect.size().map(u64::from).into_iter().product::<u64>();
        let of_item = |item: &super::visibility::Item| {
            let area = pixels(item.rect.relative_to(self.list.covered.min).within(band));
            area * if item.cull == crate::gpu::Cull::None { 2 } else { 1 }
                + (3 * u64::from(item.triangles(self.stage))).min(4 * area)
        };
        self.list.items[bin.items.clone()].iter().map(of_item).sum()
    }

    /// Lists a band's fragments, with this much room for each bin. Also gives how many each has.
    fn link(&self, frame: &mut Frame, band: Rect, rooms: &[u64], bindings: &Bindings) -> Result<(Bindings, Vec<u64>)> {
        let (size, total) = (self.list.covered.size(), rooms.iter().sum::<u64>() as usize);
        let table = |format| frame.texture(TextureDesc::storage(table_size(total), format));
        let [links, colors, entries] =
            [TextureFormat::Rgba32Uint, TextureFormat::Rgba32Uint, TextureFormat::R32Uint].map(table);
        let (heads, counters) =
            (frame.zeroed_buffer(u64::from(size[0] * size[1]) * 4), frame.zeroed_buffer(4 * rooms.len() as u64));
        let tables = [
            ("links", "links_out", links),
            ("fragment_colors", "fragment_colors_out", colors),
            ("list", "list_out", entries),
        ];
        let lists = Bindings::default().bind("heads", &heads).bind("heads_out", &heads).bind("counters", &counters);
        let lists = tables.iter().fold(lists, |all, (read, written, table)| all.bind(read, table).bind(written, table));

        let region = |(number, first): (usize, u32)| {
            let region = frame.upload(&[[number as u32, first, rooms[number] as u32, 0]]);
            (&self.list.blended[number], bindings.clone().and(&lists).bind("region", &region))
        };
        let bins: Vec<_> = starts(rooms).enumerate().map(region).collect();
        let targets =
            Targets { scissor: band.to_region(), depth_use: DepthUse::Read, ..Targets::new(None, &self.depth, size) };
        self.list.draw(frame, "blend", self.stage, &self.view, bins, targets)?;
        let counts: Vec<u32> = frame.read_now(&counters)?.with(bytemuck::pod_collect_to_vec)?;
        Ok((lists, counts.into_iter().map(u64::from).collect()))
    }

    /// Shades the next band, and gives its pixels in the view and its lists. It waits for the device, so the frame's
    /// textures must have been uploaded.
    pub fn next(
        &mut self,
        frame: &mut Frame,
        bindings: &Bindings,
        round: Option<&Round>,
    ) -> Result<Option<(Rect, Bindings)>> {
        while let Some(band) = self.bands.pop() {
            crate::signal::check()?;
            let mut rooms: Vec<_> = self.list.blended.iter().map(|bin| self.guess(bin, band)).collect();
            let guessed = rooms.iter().sum::<u64>().max(MAX_FRAGMENTS);
            rooms.iter_mut().for_each(|room| *room = (*room as f64 * MAX_FRAGMENTS as f64 / guessed as f64) as u64);
            let (mut lists, counts) = self.link(frame, band, &rooms, bindings)?;
            let pieces = counts.iter().sum::<u64>().div_ceil(MAX_FRAGMENTS);
            if pieces > 1 {
                let rows = band.size()[1] / (pieces as u32 + 1);
                if band.size()[1] == 1 {
                    return Err(Error::input(format!(
                        "more than {MAX_FRAGMENTS} blended fragments lie in one row of pixels"
                    )));
                }
                let strip = |top: u32| Rect { min: [0, top], max: [u32::MAX, top + rows.max(1)] }.within(band);
                self.bands.extend((band.min[1]..band.max[1]).step_by(rows.max(1) as usize).map(strip));
                continue;
            }
            if counts.iter().zip(&rooms).any(|(count, room)| count > room) {
                rooms.clone_from(&counts);
                drop(lists);
                lists = self.link(frame, band, &rooms, bindings)?.0;
            }
            let shared = bindings.clone().and(&self.list.bindings).and(&lists);
            let mut traced = Vec::new();
            for ((bin, first), count) in
                self.list.blended.iter().zip(starts(&rooms)).zip(counts).filter(|(_, count)| *count > 0)
            {
                let unbent = self.stage.batches[bin.batch].look.refracts && self.list.purpose != Purpose::Color;
                let round = round.filter(|round| round.traces(&self.stage.batches[bin.batch].look));
                let lit =
                    round.map_or_else(|| self.lit.clone().flag("BEHIND", unbent), |round| round.spawning(&self.lit));
                let (variant, own) = self.stage.shading(bin.batch, &lit, self.depth.desc.samples > 1, true);
                let counter = frame.upload(&[[0, first, 0, count as u32]]);
                let bindings = shared.clone().and(&own).bind("batch", &bin.uniform).bind("counter", &counter);
                match round {
                    Some(_) => traced.push(Seeds { variant, bindings, entries: first..first + count as u32 }),
                    None => frame.compute("blend", &variant, &bindings, Work::Over([count as u32, 1]))?,
                }
            }
            round.map_or(Ok(()), |round| round.light(frame, self.stage, traced, true, &shared))?;
            return Ok(Some((band.moved_by(self.list.covered.min), lists)));
        }
        Ok(None)
    }
}

/// Where each of a row of regions starts.
fn starts(rooms: &[u64]) -> impl Iterator<Item = u32> {
    rooms.iter().scan(0, |next, room| Some(std::mem::replace(next, *next + *room as u32)))
}
