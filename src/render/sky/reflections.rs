//! Reflections of the picture in wet ground. See `reflections.wesl`.

use super::{Effects, image};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, Variant, Work};
use crate::world::Rect;
use glam::{UVec2, Vec2, Vec4};

#[derive(Clone)]
pub struct Reflections {
    pub image: Texture,
    /// The scale and the offset from the frame's pixels to its texture coordinates.
    pub placement: Vec4,
}

pub fn variants(multisampled: bool, sharp_sky: bool) -> [Variant; 2] {
    let pass = || Variant::new("reflections");
    [pass().flag("MULTISAMPLED", multisampled).flag("SHARP_SKY", sharp_sky), pass().flag("SMOOTH", true)]
}

/// `bindings` holds the shaded part `covered` of the frame.
pub fn compute(
    frame: &mut Frame,
    effects: Effects,
    multisampled: bool,
    covered: Rect,
    bindings: &Bindings,
) -> Result<Reflections> {
    let size = covered.size().map(|side| side.div_ceil(2));
    let [traced, image] = [(); 2].map(|()| image(frame, size));
    let [trace, smooth] = variants(multisampled, effects.contains(Effects::SKY) && !effects.contains(Effects::BEYOND));
    frame.compute("reflections", &trace, &bindings.clone().bind("mirrored_out", &traced), Work::Over(size))?;
    frame.compute(
        "reflections",
        &smooth,
        &bindings.clone().bind("traced", &traced).bind("mirrored_out", &image),
        Work::Over(size),
    )?;
    let scale = 0.5 / UVec2::from(size).as_vec2();
    let offset: Vec2 = (0.5 - UVec2::from(covered.min).as_vec2()) * scale;
    Ok(Reflections { image, placement: (scale, offset).into() })
}
