//! A whole picture's light on the device, and the filters that take one to the next. See `post.wesl`.

use super::HDR;
use super::guide::Guides;
use super::residency::Samplers;
use crate::assets::{MAX_PARAMETERS, Sampling};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Texture, TextureDesc, Variant, Work};
use crate::scene::Wrap;
use crate::world::{Rect, View};
use bytemuck::{Pod, Zeroable};
use half::{f16, slice::HalfFloatSliceExt};

/// `Post` in `post.wesl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PostData {
    pub rect: [u32; 4],
    pub size: [u32; 2],
    pub time: f32,
    pub mask: u32,
    pub bloom: [f32; 4],
    pub numbers: [[f32; 4]; MAX_PARAMETERS],
}

#[derive(Clone)]
pub struct Filter {
    /// Its pass in the report.
    pub name: &'static str,
    pub variant: Variant,
    pub bindings: Bindings,
    pub data: PostData,
}

impl Filter {
    pub fn new(name: &'static str, flag: &'static str, size: [u32; 2], numbers: &[f32]) -> Self {
        let mut data = PostData { size, ..PostData::default() };
        data.numbers.as_flattened_mut()[..numbers.len()].copy_from_slice(numbers);
        Self { name, variant: Variant::new("post").flag(flag, true), bindings: Bindings::default(), data }
    }

    pub fn flags(self, flags: impl IntoIterator<Item = (&'static str, bool)>) -> Self {
        Self { variant: flags.into_iter().fold(self.variant, |variant, (name, on)| variant.flag(name, on)), ..self }
    }

    pub fn with(self, bindings: &Bindings) -> Self {
        Self { bindings: self.bindings.and(bindings), ..self }
    }

    pub fn run(&self, frame: &mut Frame, rect: Rect, outputs: &Bindings) -> Result<()> {
        let uniform: Buffer = frame.upload(&[PostData { rect: rect.to_array(), ..self.data }]);
        let bindings = self.bindings.clone().and(outputs).bind("post", &uniform);
        frame.compute(self.name, &self.variant, &bindings, Work::Over(rect.size()))
    }
}

/// Linear, exposed and premultiplied.
#[derive(Clone)]
pub struct Film {
    pub(super) image: Texture,
    /// It waits, so that the last filter can run in the pass that writes the outputs.
    pub(super) next: Option<Filter>,
    pub(super) guides: Guides,
    pub(super) exposure: f32,
}

/// Filters read its size.
pub fn image(frame: &Frame, size: [u32; 2]) -> Texture {
    frame.texture(TextureDesc::storage(size, HDR).exact())
}

pub fn upload(frame: &Frame, size: [u32; 2], values: &[f32]) -> Result<Texture> {
    let (texture, mut halves) = (frame.gpu.texture(TextureDesc::uploaded(size, HDR, 1)), vec![f16::ZERO; values.len()]);
    halves.convert_from_f32_slice(values);
    halves.iter_mut().for_each(|half| *half = half.min(f16::MAX));
    frame.gpu.write(&texture, 0, bytemuck::cast_slice(&halves)).map(|()| texture)
}

/// A frame in which films are filtered.
pub struct Lab<'a, 'g> {
    pub frame: &'a mut Frame<'g>,
    /// Whether the left and right edges meet.
    pub wraps: bool,
    /// Binds the sampler.
    pub common: Bindings,
}

impl<'a, 'g> Lab<'a, 'g> {
    pub fn new(frame: &'a mut Frame<'g>, samplers: &Samplers, view: &View) -> Self {
        let across = if view.optics.period().is_some() { Wrap::Repeat } else { Wrap::Clamp };
        let sampler = samplers.get(frame.gpu, Sampling { wrap: [across, Wrap::Clamp], nearest: false }, false);
        Self { frame, wraps: across == Wrap::Repeat, common: Bindings::default().bind("film_sampler", &sampler) }
    }

    /// Runs the filter that waits.
    pub fn settle(&mut self, film: &mut Film) -> Result<()> {
        let Some(filter) = film.next.take() else { return Ok(()) };
        film.image = image(self.frame, filter.data.size);
        filter.run(self.frame, Rect::whole(filter.data.size), &Bindings::default().bind("film_out", &film.image))
    }

    /// What a pass reads of a film that is settled.
    pub fn bindings(&self, film: &Film) -> Bindings {
        self.common.clone().and(&film.guides.bindings()).bind("film", &film.image)
    }

    pub fn apply(&mut self, film: &mut Film, filter: Filter) -> Result<()> {
        self.settle(film)?;
        film.next = Some(filter.with(&self.bindings(film)));
        Ok(())
    }
}

impl Film {
    pub(super) fn new(image: Texture, guides: Guides, exposure: f32) -> Self {
        Self { image, next: None, guides, exposure }
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.next.as_ref().map_or(self.image.desc.size, |filter| filter.data.size)
    }
}
