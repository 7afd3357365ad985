//! Reflections of the picture in glossy surfaces. See `reflections.wesl`.

use super::HDR;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::world::{Rect, World};
use glam::{UVec2, Vec2, Vec4};

/// A smooth picture over a part of the frame.
#[derive(Clone)]
pub struct Wash {
    pub image: Texture,
    /// The scale and the offset from the frame's pixels to its texture coordinates.
    pub placement: Vec4,
}

impl Wash {
    /// Each texel stands for the first of so many pixels along each side, from the corner of `covered`.
    pub fn new(image: Texture, covered: Rect, pixels: u32) -> Self {
        let scale = 1.0 / (pixels * UVec2::from(image.desc.size)).as_vec2();
        let offset: Vec2 = (0.5 * (pixels - 1) as f32 - UVec2::from(covered.min).as_vec2()) * scale;
        Self { image, placement: (scale, offset).into() }
    }

    /// For a frame that is so many times as large.
    pub fn enlarged(self, factor: u32) -> Self {
        Self { placement: self.placement / glam::vec4(factor as f32, factor as f32, 1.0, 1.0), ..self }
    }
}

pub fn variants(steps: u32, multisampled: bool, sharp_sky: bool) -> [Variant; 3] {
    let pass = || Variant::new("reflections").constant("STEPS", steps);
    [
        pass().flag("MULTISAMPLED", multisampled).flag("SHARP_SKY", sharp_sky),
        pass().flag("SMOOTH", true),
        pass().flag("SMOOTH", true).flag("WIDE", true),
    ]
}

/// `bindings` holds the shaded part `covered` of a frame of this size.
pub fn compute(
    frame: &mut Frame,
    world: &World,
    sharp_sky: bool,
    (whole, covered): ([u32; 2], Rect),
    bindings: &Bindings,
) -> Result<Wash> {
    let (size, render) = (covered.size().map(|side| side.div_ceil(2)), &world.scene().render);
    let [traced, cover, image] = [(); 3].map(|()| frame.texture(TextureDesc::storage(size, HDR).exact()));
    let terms = [UVec2::from(whole).as_vec2().recip().extend(0.0), world.scene().up.vector().as_vec3()]
        .map(|it| it.extend(0.0));
    let bindings =
        bindings.clone().bind("whole", &frame.upload(&[terms])).bind("cover_out", &cover).bind("traced_cover", &cover);
    let exchanges = [(&traced, &image), (&image, &traced), (&traced, &image)];
    for (variant, (read, written)) in
        variants(render.reflections.steps, render.antialias, sharp_sky).iter().zip(exchanges)
    {
        frame.compute(
            "reflections",
            variant,
            &bindings.clone().bind("traced", read).bind("mirrored_out", written),
            Work::Over(size),
        )?;
    }
    Ok(Wash::new(image, covered, 2))
}
