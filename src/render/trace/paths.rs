//! Takes paths from their first surface to their end, a wave at a time (after Laine et al. 2013). Each bounce is a
//! submission of its own, in which every batch shades the paths that met it.

use super::{Tracer, TracingData};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work, table_size};
use crate::render::lights::Rig;
use crate::render::look::Look;
use crate::render::stage::Stage;
use std::cell::Cell;
use std::ops::Range;
use wgpu::TextureFormat::{R32Uint, Rgba32Uint};

/// As in `trace/path.wesl`, `trace/cast.wesl` and `trace/follow.wesl`.
const PATH_TEXELS: usize = 12;
const PATHS_OF_A_THREAD: u32 = 8;
const SHARD_BITS: u32 = 13;
/// The paths in a wave: enough to outweigh its submission, or to fill a GPU.
const CPU_WAVE: u32 = 1 << 18;
const GPU_WAVE: u32 = 1 << 20;
/// Whose light is held until all have ended.
const MOST_PATHS: u32 = 1 << 22;
const MOST_SEEDS: u32 = 1 << 20;

/// Some entries of a list that one batch is to start paths from.
pub struct Seeds {
    pub variant: Variant,
    pub bindings: Bindings,
    pub entries: Range<u32>,
}

/// One render of a traced picture.
pub struct Round<'a> {
    pub(super) tracer: &'a Tracer,
    pub(super) rig: Rig,
    pub(super) number: u32,
    /// Some pixels have settled.
    pub is_adaptive: bool,
    /// It outlasts the render, since water reads it around pixels that go on.
    pub radiance: Texture,
    pub bindings: Bindings,
    /// Paths, and the surfaces that they met after their first.
    pub counts: Cell<[u64; 2]>,
}

/// The tables of a wave.
struct Wave {
    paths: [Texture; 2],
    alive: u32,
    bindings: Bindings,
}

impl Wave {
    fn new(frame: &Frame, [seeds, results]: [u32; 2], paths: u32) -> Self {
        let table = |texels: usize, format| frame.texture(TextureDesc::storage(table_size(texels), format));
        let tables = [
            ("seeds", "seeds_out", table(3 * seeds as usize, Rgba32Uint)),
            ("hits", "hits_out", table(3 * paths as usize, Rgba32Uint)),
            ("strikes", "strikes_out", table(2 * paths as usize, Rgba32Uint)),
            ("results", "results_out", table(results as usize, Rgba32Uint)),
            ("queue", "queue_out", table(paths as usize, R32Uint)),
        ];
        let bindings =
            (tables.iter()).fold(Bindings::default(), |all, (read, written, it)| all.bind(read, it).bind(written, it));
        Self { paths: [(); 2].map(|()| table(PATH_TEXELS * paths as usize, Rgba32Uint)), alive: 0, bindings }
    }
}

impl Round<'_> {
    pub fn traces(&self, look: &Look) -> bool {
        self.tracer.traces(look)
    }

    /// Whether each of a pixel's four samples starts its own share of the paths.
    pub fn splits_pixels(&self) -> bool {
        self.tracer.splits_pixels
    }

    /// Makes a variant of `shade.wesl` start paths.
    pub fn spawning(&self, lit: &Variant) -> Variant {
        self.tracer
            .traits
            .specialise(lit.clone(), self.rig.lit)
            .flag("ADAPTIVE", self.is_adaptive)
            .flag("SPLIT", self.splits_pixels())
    }

    /// Traces the seeds' paths, and writes their light where shading would have. `bindings` has the view, the lights
    /// and that place. It waits for the device.
    pub fn light(
        &self,
        frame: &mut Frame,
        stage: &Stage,
        mut all: Vec<Seeds>,
        are_fragments: bool,
        bindings: &Bindings,
    ) -> Result<()> {
        let tracer = self.tracer;
        let each = tracer.data.paths / if self.splits_pixels() && !are_fragments { 4 } else { 1 };
        let total: u32 = all.iter().map(|seeds| seeds.entries.len() as u32).sum();
        if total == 0 {
            return Ok(());
        }
        let seeds = total.div_ceil(total.div_ceil((MOST_PATHS / each).min(MOST_SEEDS)));
        let room = (if frame.gpu.adapter.r#type == "cpu" { CPU_WAVE } else { GPU_WAVE }).min(seeds * each);
        let data = TracingData { first_sample: self.number * tracer.data.paths, paths: each, ..tracer.data };
        let mut wave = Wave::new(frame, [seeds, seeds * each], room);
        let own = wave.bindings.clone().bind("tracing_data", &frame.upload(&[data]));
        let shared = bindings.clone().and(&tracer.bindings).and(&own);
        let settle = Variant::new("trace/settle").flag("FRAGMENTS", are_fragments);
        let mut shaders = vec![None; tracer.list.bins.len()];
        for first in (0..total).step_by(seeds as usize) {
            let (wanted, mut taken) = (seeds.min(total - first), 0);
            while taken < wanted || wave.alive > 0 {
                // New paths join those that are left, so that the longest do not each hold up a wave.
                for seeds in &mut all {
                    let count = ((room - wave.alive) / each).min(wanted - taken).min(seeds.entries.len() as u32);
                    if count > 0 {
                        let counter = frame.upload(&[[taken, seeds.entries.start, wave.alive, count]]);
                        let bindings = shared.clone().and(&seeds.bindings).bind("paths_out", &wave.paths[0]);
                        let bindings = bindings.bind("counter", &counter);
                        frame.compute("shading", &seeds.variant, &bindings, Work::Over([count, 1]))?;
                        (taken, seeds.entries.start) = (taken + count, seeds.entries.start + count);
                        wave.alive += count * each;
                    }
                }
                self.bounce(frame, stage, &mut wave, &mut shaders, &shared)?;
            }
            let bindings = shared.clone().bind("wave", &frame.upload(&[[taken, each, 0, 0]]));
            frame.compute("resolve", &settle, &bindings, Work::Over([taken, 1]))?;
        }
        self.counts.update(|[paths, bounces]| [paths + u64::from(total) * u64::from(each), bounces]);
        Ok(())
    }

    /// Takes each path of a wave to its next surface, and on from there. `shaders` keeps those of each bin.
    fn bounce(
        &self,
        frame: &mut Frame,
        stage: &Stage,
        wave: &mut Wave,
        shaders: &mut [Option<(Variant, Bindings)>],
        shared: &Bindings,
    ) -> Result<()> {
        crate::signal::check()?;
        let (bins, [cast, follow, bounce]) = (&self.tracer.list.bins, self.tracer.traits.variants(self.rig));
        // A shard's counters have their own lines of the cache.
        let (width, alive) = (bins.len().next_multiple_of(16), wave.alive);
        let counters = frame.zeroed_buffer(4 * width as u64 * u64::from(alive.div_ceil(1 << SHARD_BITS)));
        let bindings = (shared.clone().bind("paths", &wave.paths[0]).bind("paths_out", &wave.paths[1]))
            .bind("wave", &frame.upload(&[[alive, width as u32, 0, 0]]))
            .bind("counts", &counters);
        frame.compute("rays", &cast, &bindings, Work::Over([alive.div_ceil(PATHS_OF_A_THREAD), 1]))?;
        frame.compute("paths", &follow, &bindings, Work::Over([alive, 1]))?;
        let mut starts: Vec<u32> = frame.read_now(&counters)?.with(bytemuck::pod_collect_to_vec)?;
        let (mut end, mut runs) = (0, Vec::new());
        for bin in 0..bins.len() {
            let first = end;
            for counted in starts[bin..].iter_mut().step_by(width) {
                (*counted, end) = (end, end + *counted);
            }
            runs.extend((end > first).then_some((bin, [first, end - first, 0, 0])));
        }
        if end > 0 {
            let sorting = bindings.clone().bind("starts", &frame.table(&starts)?);
            frame.compute(
                "paths",
                &Variant::new("trace/follow").flag("SORT", true),
                &sorting,
                Work::Over([alive, 1]),
            )?;
        }
        for (bin, run) in runs {
            let (variant, own) =
                shaders[bin].get_or_insert_with(|| stage.shading(bins[bin].batch, &bounce, false, false));
            let bindings = bindings.clone().and(own).bind("batch", &bins[bin].uniform);
            frame.compute("paths", variant, &bindings.bind("run", &frame.upload(&[run])), Work::Over([run[1], 1]))?;
        }
        self.counts.update(|[paths, bounces]| [paths, bounces + u64::from(end)]);
        wave.paths.reverse();
        wave.alive = end;
        Ok(())
    }
}
