//! The picture of what lies behind refracting glass. See `lib/refraction.wesl`.

use super::HDR;
use super::stage::Stage;
use super::visibility::Item;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc};
use crate::world::{Rect, View};

/// Its sides are multiples of this, so that its finer levels halve exactly and its size seldom changes.
const BLOCK: u32 = 32;

pub struct Behind {
    /// The part of a view of the whole frame that it shows.
    pub rect: Rect,
    pub picture: Texture,
    /// About the depth of the glass.
    pub depth_scale: f32,
}

impl Behind {
    /// `glass` must not be empty.
    pub fn new(frame: &Frame, stage: &Stage, view: &View, glass: &[Item]) -> Self {
        // Rays leave the outline of what bends them, by up to about its own size.
        let reached = |item: &Item| item.rect.grown(item.rect.size().into_iter().max().unwrap_or(0) / 3 + 8);
        let rect =
            glass.iter().map(reached).fold(Rect::EMPTY, Rect::union).within(Rect::whole(view.size)).aligned([BLOCK; 2]);
        let levels = rect.size().into_iter().min().unwrap_or(1).ilog2();
        let picture = frame.texture(TextureDesc { levels, ..TextureDesc::storage(rect.size(), HDR).exact() });
        let far_side = |item: &Item| view.depth_range(stage.world.layout.instances[item.instance].bounds).1;
        Self { rect, picture, depth_scale: glass.iter().map(far_side).fold(1e-9, f64::max) as f32 }
    }

    /// Fills its coarser levels, and binds it. `density` is the view's pixels in one of the frame's.
    pub fn finish(self, frame: &mut Frame, view: &View, density: f32, samplers: &Bindings) -> Result<Bindings> {
        let Self { rect, picture, depth_scale } = self;
        super::environment::halve_levels(frame, "refraction", &picture, samplers)?;
        let terms = [depth_scale, density, (picture.desc.levels - 1) as f32, 0.0];
        let uniform =
            frame.upload(&[&view.cropped(rect).clip_from_relative().as_mat4().to_cols_array()[..], &terms].concat());
        Ok(Bindings::default().bind("behind", &uniform).bind("behind_picture", &picture))
    }
}
