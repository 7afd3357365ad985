//! Shades the visibility buffer in compute: once for each surface in a pixel, batch by batch.

use super::stage::Stage;
use super::visibility::{DrawList, GATHER_BLOCK, MAX_BINS};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Texture, TextureDesc, Variant, Work, table_size};
use crate::world::Rect;

/// The ids and depth of a view.
pub struct Visibility {
    pub size: [u32; 2],
    pub ids: Texture,
    pub depth: Texture,
    /// Whether later passes read its groups. They always do with several samples.
    pub grouped: bool,
}

pub struct Shaded {
    /// See `lib/groups.wesl`.
    pub groups: Texture,
    /// Five words for each bin, the last of which counts the surfaces shaded.
    pub counters: Vec<Buffer>,
}

pub fn classify_variant(multisampled: bool) -> Variant {
    Variant::new("classify").flag("MULTISAMPLED", multisampled)
}

pub fn gather_variant(shared_bins: bool, multisampled: bool, grouped: bool) -> Variant {
    Variant::new("gather")
        .flag("UNGROUPED", !grouped)
        .flag("SHARED_BINS", shared_bins)
        .flag("MULTISAMPLED", shared_bins && multisampled)
}

/// The list must have a bin. `bindings` holds the view, the lights and the outputs.
pub fn shade(
    frame: &mut Frame,
    name: &'static str,
    stage: &Stage,
    list: &DrawList,
    visibility: &Visibility,
    lit: &Variant,
    bindings: &Bindings,
) -> Result<Shaded> {
    let (samples, padded) = (visibility.ids.desc.samples, Rect::whole(visibility.size).aligned(GATHER_BLOCK).max);
    let words = |size| frame.texture(TextureDesc::storage(size, wgpu::TextureFormat::R32Uint));
    // Each workgroup of `gather.wesl` may repeat a few entries.
    let most = padded[0] * padded[1] * samples + padded[0].div_ceil(32) * padded[1].div_ceil(32) * 16;
    let (groups, entries) = (words(padded), words(table_size(most as usize)));
    let shared = bindings.clone().and(&list.bindings).bind("ids", &visibility.ids).bind("depths", &visibility.depth);
    let shared =
        shared.bind("groups", &groups).bind("groups_out", &groups).bind("list", &entries).bind("list_out", &entries);

    let any_batch = shared.clone().bind("batch", &list.bins[0].uniform);
    if visibility.grouped {
        frame.compute("classify", &classify_variant(samples > 1), &any_batch, Work::Over(padded))?;
    }
    let (gather, mut counters) =
        (gather_variant(list.bins.len() > MAX_BINS, samples > 1, visibility.grouped), Vec::new());
    for bin in &list.bins {
        let ((variant, own), counter) =
            (stage.shading(bin.batch, lit, samples > 1, false), frame.upload(&[[0_u32, 1, 1, 0, 0]]));
        let bindings = shared.clone().and(&own).bind("batch", &bin.uniform).bind("counter", &counter);
        let blocks = [0, 1].map(|axis| bin.covered.size()[axis] / GATHER_BLOCK[axis]);
        frame.compute("classify", &gather, &bindings, Work::Over(blocks))?;
        frame.compute(name, &variant, &bindings, Work::Indirect(&counter))?;
        counters.push(counter);
    }
    Ok(Shaded { groups, counters })
}
