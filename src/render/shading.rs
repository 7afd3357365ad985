//! Shades the visibility buffer in compute: once for each surface in a pixel, batch by batch.

use super::materials::Features;
use super::stage::Stage;
use super::visibility::{DrawList, MAX_BINS};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Texture, Variant, Work};

/// The ids and depth of a view.
pub struct Visibility {
    pub ids: Texture,
    pub depth: Texture,
}

pub struct Shaded {
    /// See `lib/groups.wesl`.
    pub groups: Buffer,
    /// Four words for each bin, the last of which counts the surfaces shaded.
    pub counters: Buffer,
}

pub fn classify_variant(multisampled: bool) -> Variant {
    Variant::new("classify").flag("MULTISAMPLED", multisampled)
}

pub fn gather_variant(shared_bins: bool, multisampled: bool) -> Variant {
    Variant::new("gather").flag("SHARED_BINS", shared_bins).flag("MULTISAMPLED", shared_bins && multisampled)
}

/// `lit` is `shade.wesl` with its lights chosen.
pub fn shade_variant(
    lit: Variant,
    features: Features,
    one_instance: bool,
    one_material: bool,
    multisampled: bool,
) -> Variant {
    features
        .specialise(lit)
        .flag("ONE_INSTANCE", one_instance)
        .flag("ONE_MATERIAL", one_material)
        .flag("MULTISAMPLED", multisampled)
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
    let ([width, height], samples) = (visibility.ids.desc.size, visibility.ids.desc.samples);
    let pixels = u64::from(width.next_multiple_of(4) * height.next_multiple_of(2));
    let (groups, entries) = (frame.buffer(pixels * 4), frame.buffer(pixels * 4 * u64::from(samples)));
    let counters = frame.upload(&vec![[0_u32, 1, 1, 0]; list.bins.len()]);
    let shared = bindings.clone().and(&list.bindings).bind("ids", &visibility.ids).bind("depths", &visibility.depth);
    let shared = shared.bind("groups", &groups).bind("list", &entries).bind("counters", &counters);

    let any_batch = shared.clone().bind("batch", &list.bins[0].uniform);
    frame.compute("classify", &classify_variant(samples > 1), &any_batch, Work::Over(list.covered.size()))?;
    let gather = gather_variant(list.bins.len() > MAX_BINS, samples > 1);
    for (bin, counter) in list.bins.iter().zip(0..) {
        let (batch, [width, height]) = (&stage.batches[bin.batch], bin.covered.size());
        let bindings = shared.clone().and(&batch.bindings).bind("batch", &bin.uniform);
        frame.compute("classify", &gather, &bindings, Work::Over([width / 4, height / 2]))?;
        let variant = shade_variant(lit.clone(), batch.features, batch.one_instance, batch.one_material, samples > 1);
        frame.compute(name, &variant, &bindings, Work::Indirect(&counters, counter * 16))?;
    }
    Ok(Shaded { groups, counters })
}
