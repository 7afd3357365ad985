//! Screen-space ambient occlusion. See `occlusion.wesl`.

use super::stage::{ViewExtras, upload_view};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::scene;
use crate::world::{Rect, View};
use glam::Vec2;
use wgpu::TextureFormat;

/// The widest search, as a fraction of the picture's height.
const REACH: f32 = 0.2;

#[derive(Clone)]
pub struct Occlusion {
    pub image: Texture,
    /// The texels that hold a result.
    pub size: [u32; 2],
    /// Where it starts in the frame, in its own texels.
    pub corner: Vec2,
    /// Texels per pixel of the frame.
    pub scale: f32,
}

pub fn variants(settings: &scene::Occlusion, multisampled: bool) -> [Variant; 4] {
    let pass = |name| Variant::new("occlusion").flag(name, true);
    let search = pass("SEARCH").constant("DIRECTIONS", settings.directions).constant("STEPS", settings.steps);
    [pass("REDUCE").flag("MULTISAMPLED", multisampled), search, pass("SMOOTH").flag("ACROSS", true), pass("SMOOTH")]
}

/// `depth` shows the part `covered` of `whole`. `sample` turns the noise.
pub fn compute(
    frame: &mut Frame,
    settings: &scene::Occlusion,
    whole: &View,
    covered: Rect,
    depth: &Texture,
    sample: u32,
) -> Result<Occlusion> {
    // Each texel takes the first sample of the first of its four pixels.
    let first_sample = if depth.desc.samples > 1 { glam::dvec2(-0.125, -0.375) } else { glam::DVec2::ZERO };
    let half = whole.cropped(covered).shifted(first_sample - 0.5).reduced(2);
    let radius = settings.radius.map_or(f32::MAX, |radius| radius.0 as f32);
    let search = [
        radius,
        REACH * whole.size[1] as f32 / 2.0,
        settings.intensity,
        (f64::from(sample) * 0.618_033_988_75).fract() as f32,
    ];

    let depths = frame.texture(TextureDesc::storage(half.size, TextureFormat::R32Float));
    let [image, spare] = [(); 2].map(|()| frame.texture(TextureDesc::storage(half.size, TextureFormat::Rg32Float)));
    let bindings = Bindings::default()
        .bind("view", &upload_view(frame, &half, ViewExtras::default()))
        .bind("search", &frame.upload(&[search]))
        .bind("full_depths", depth)
        .bind("reduced", &depths)
        .bind("depths", &depths);
    let exchanges = [(&spare, &image), (&spare, &image), (&image, &spare), (&spare, &image)];
    for (variant, (noisy, result)) in variants(settings, depth.desc.samples > 1).iter().zip(exchanges) {
        frame.compute(
            "occlusion",
            variant,
            &bindings.clone().bind("noisy", noisy).bind("result", result),
            Work::Over(half.size),
        )?;
    }
    let corner = (glam::UVec2::from(covered.min).as_dvec2() + 0.5 + first_sample).as_vec2() / 2.0;
    Ok(Occlusion { image, size: half.size, corner, scale: 0.5 })
}
