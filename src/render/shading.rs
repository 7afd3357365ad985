//! Shades the visibility buffer in compute: once for each surface in a pixel, batch by batch.

use super::stage::Stage;
use super::trace::{Round, Seeds};
use super::visibility::{Bin, DrawList, GATHER_BLOCK, MAX_BINS};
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

/// The list must have a bin. `bindings` holds the view, the lights and the outputs. With a `round`, it waits for the device.
pub fn shade(
    frame: &mut Frame,
    (name, round): (&'static str, Option<&Round>),
    stage: &Stage,
    list: &DrawList,
    visibility: &Visibility,
    lit: &Variant,
    bindings: &Bindings,
) -> Result<Shaded> {
    let (samples, padded) = (visibility.ids.desc.samples, Rect::whole(visibility.size).aligned(GATHER_BLOCK).max);
    let words = |size| frame.texture(TextureDesc::storage(size, wgpu::TextureFormat::R32Uint));
    // Each workgroup of `gather.wesl` may repeat a few entries.
    let repeats = |size: [u32; 2]| size[0].div_ceil(32) * size[1].div_ceil(32) * 16;
    let (traced, lit_here): (Vec<_>, Vec<_>) =
        list.bins.iter().partition(|bin| round.is_some_and(|round| round.traces(&stage.batches[bin.batch].look)));
    let all_repeats = traced.iter().map(|bin| repeats(bin.covered.size())).fold(repeats(padded), u32::saturating_add);
    let most = padded[0] * padded[1] * samples + all_repeats.min(15 * padded[0] * padded[1] * samples);
    let (groups, entries) = (words(padded), words(table_size(most as usize)));
    let shared = bindings.clone().and(&list.bindings).bind("ids", &visibility.ids).bind("depths", &visibility.depth);
    let shared =
        shared.bind("groups", &groups).bind("groups_out", &groups).bind("list", &entries).bind("list_out", &entries);

    let any_batch = shared.clone().bind("batch", &list.bins[0].uniform);
    if visibility.grouped {
        let classify = classify_variant(samples > 1)
            .flag("ADAPTIVE", round.is_some_and(|round| round.is_adaptive))
            .flag("SPLIT", round.is_some_and(Round::splits_pixels));
        frame.compute("classify", &classify, &any_batch, Work::Over(padded))?;
    }
    let (gather, mut counters) =
        (gather_variant(list.bins.len() > MAX_BINS, samples > 1, visibility.grouped), Vec::new());
    let new_counter = |frame: &Frame| frame.upload(&[[0_u32, 1, 1, 0, 0]]);
    let gathered = |frame: &mut Frame, bin: &Bin, lit: &Variant, counter: &Buffer| {
        let (variant, own) = stage.shading(bin.batch, lit, samples > 1, false);
        let bindings = shared.clone().and(&own).bind("batch", &bin.uniform).bind("counter", counter);
        let blocks = [0, 1].map(|axis| bin.covered.size()[axis] / GATHER_BLOCK[axis]);
        frame.compute("classify", &gather, &bindings, Work::Over(blocks)).map(|()| (variant, bindings))
    };
    for bin in lit_here {
        let counter = new_counter(frame);
        let (variant, bindings) = gathered(frame, bin, lit, &counter)?;
        frame.compute(name, &variant, &bindings, Work::Indirect(&counter))?;
        counters.push(counter);
    }
    if let Some(round) = round.filter(|_| !traced.is_empty()) {
        // They share one list, so that their paths can share waves.
        let (counter, lit, mut listed) = (new_counter(frame), round.spawning(lit), Vec::new());
        for bin in traced {
            listed.push((gathered(frame, bin, &lit, &counter)?, frame.read(&counter)));
        }
        frame.wait()?;
        let (mut all, mut end) = (Vec::new(), 0);
        for ((variant, bindings), counted) in listed {
            let first = std::mem::replace(&mut end, counted.with(|bytes| bytemuck::cast_slice::<_, u32>(bytes)[3])?);
            all.push(Seeds { variant, bindings, entries: first..end });
        }
        round.light(frame, stage, all, false, &shared)?;
        counters.push(counter);
    }
    Ok(Shaded { groups, counters })
}
