//! Gathers the renders of a traced tile, stops the pixels that have settled, and smooths what noise is left.
//! See `trace/tally.wesl`.

use super::{Round, Tracer};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::render::HDR;
use crate::render::lights::Rig;
use crate::scene::{Render, Tracing};
use crate::world::Rect;
use wgpu::TextureFormat::{R32Uint, Rgba32Uint};

/// Of the denoiser, each with twice the step of the last.
const LEVELS: u32 = 5;
/// A pixel takes at least so many renders, and so many paths, before its error is believed.
const LEAST_RENDERS: u32 = 4;
const LEAST_PATHS: u32 = 16;

pub struct Tally<'a> {
    tracer: &'a Tracer,
    settings: Tracing,
    size: [u32; 2],
    /// The latest comes first.
    sums: [Texture; 2],
    unsettled: Option<Texture>,
    radiance: Texture,
    bindings: Bindings,
}

fn denoise_variant(first: bool, last: bool) -> Variant {
    Variant::new("trace/denoise").flag("START", first).flag("FINISH", last && !first).flag("KEEP", first && last)
}

#[cfg(test)]
pub fn variants() -> impl Iterator<Item = Variant> {
    let judges = [false, true].map(|adaptive| Variant::new("trace/judge").flag("ADAPTIVE", adaptive));
    (0..4).map(|bits| denoise_variant(bits & 1 == 1, bits > 1)).chain(judges)
}

impl<'a> Tally<'a> {
    /// `covered` is the size of the part of the tile that has samples.
    pub fn new(frame: &Frame, tracer: &'a Tracer, render: &Render, tile: Rect, covered: [u32; 2]) -> Self {
        let samples = if render.antialias { 4 } else { 1 };
        let layered = |format| TextureDesc::storage(covered.map(|side| side.max(1)), format).array(samples);
        let looks = frame.texture(layered(Rgba32Uint));
        let bindings = (Bindings::default().bind("looks", &looks).bind("looks_out", &looks))
            .bind("tile_corner", &frame.upload(&[tile.to_array()]));
        let sums = [(); 2].map(|()| frame.texture(TextureDesc::storage(tile.size(), Rgba32Uint).array(3)));
        let radiance = frame.gpu.texture(layered(HDR));
        Self { tracer, settings: render.trace, size: tile.size(), sums, unsettled: None, radiance, bindings }
    }

    /// Its bindings also serve the pass that adds it to the tally.
    pub fn round(&mut self, number: u32, rig: Rig) -> Round<'a> {
        self.sums.reverse();
        let bindings = self.bindings.clone().bind("tally", &self.sums[1]).bind("tally_out", &self.sums[0]);
        Round {
            tracer: self.tracer,
            rig,
            number,
            is_adaptive: self.unsettled.is_some(),
            radiance: self.radiance.clone(),
            bindings: self.unsettled.iter().fold(bindings, |all, mask| all.bind("unsettled", mask)),
            counts: Default::default(),
        }
    }

    /// Whether any pixel needs more than so many renders. `view` binds the tile's. It may wait for the device.
    pub fn goes_on(&mut self, frame: &mut Frame, done: u32, view: &Bindings) -> Result<bool> {
        let (tracer, target) = (self.tracer, self.settings.noise as f32);
        let total = tracer.renders.len() as u32;
        let due = done.is_multiple_of((total / 8).max(LEAST_RENDERS)) && done * tracer.data.paths >= LEAST_PATHS;
        // The passes of a hybrid picture look across all of it.
        if !due || done == total || target == 0.0 || tracer.is_hybrid {
            return Ok(true);
        }
        let (next, any) = (frame.texture(TextureDesc::storage(self.size, R32Uint)), frame.zeroed_buffer(4));
        let bindings = (view.clone().and(&self.bindings).bind("tally", &self.sums[0]))
            .bind("allowed", &frame.upload(&[target * target * tracer.shares as f32]))
            .bind("any_left", &any)
            .bind("unsettled_out", &next);
        let before = self.unsettled.replace(next);
        let variant = Variant::new("trace/judge").flag("ADAPTIVE", before.is_some());
        let bindings = before.iter().fold(bindings, |all, mask| all.bind("unsettled", mask));
        frame.compute("denoise", &variant, &bindings, Work::Over(self.size))?;
        frame.read_now(&any)?.with(|bytes| bytes != [0; 4])
    }

    /// Binds the picture as `settled`.
    pub fn finish(self, frame: &mut Frame, view: &Bindings) -> Result<Bindings> {
        let (passes, [sums, spare]) = (if self.settings.denoise { LEVELS } else { 0 }, self.sums);
        let mut images = [spare, frame.texture(sums.desc)];
        for pass in 0..=passes {
            // Pictures that are to be averaged need only lose the noise that will be left in their mean.
            let level = [(1 << pass >> 1) as f32, (self.tracer.shares as f32).recip(), 0.0, 0.0];
            let bindings = (view.clone().bind("tally", &sums).bind("level", &frame.upload(&[level])))
                .bind("noisy", &images[1])
                .bind("smoother", &images[0]);
            frame.compute("denoise", &denoise_variant(pass == 0, pass == passes), &bindings, Work::Over(self.size))?;
            images.reverse();
        }
        Ok(Bindings::default().bind("settled", &images[1]))
    }
}
