//! Screen-space ambient occlusion. See `occlusion.wesl`.

use super::stage::{ViewExtras, upload_view};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::scene;
use crate::world::{Rect, View};
use wgpu::TextureFormat;

/// The widest search, as a fraction of the picture's height.
const REACH: f32 = 0.2;

#[derive(Clone)]
pub struct Occlusion {
    pub image: Texture,
    /// The texels that hold a result.
    pub rect: Rect,
    /// Texels per pixel of the frame.
    pub scale: f32,
}

pub fn variants(settings: &scene::Occlusion, multisampled: bool) -> [Variant; 3] {
    let pass = |name| Variant::new("occlusion").flag(name, true);
    let search = pass("SEARCH").constant("DIRECTIONS", settings.directions).constant("STEPS", settings.steps);
    [pass("REDUCE").flag("MULTISAMPLED", multisampled), search, pass("SMOOTH")]
}

/// `depth` shows the whole frame through `view`. `sample` turns the noise.
pub fn compute(
    frame: &mut Frame,
    settings: &scene::Occlusion,
    view: &View,
    covered: Rect,
    depth: &Texture,
    sample: u32,
) -> Result<Occlusion> {
    // Each texel takes the first sample of the first of its four pixels.
    let first_sample = if depth.desc.samples > 1 { glam::dvec2(-0.125, -0.375) } else { glam::DVec2::ZERO };
    let half = view.shifted(first_sample - 0.5).reduced(2);
    let rect =
        Rect { min: covered.min.map(|at| at / 2), max: [0, 1].map(|i| covered.max[i].div_ceil(2).min(half.size[i])) };
    let radius = settings.radius.map_or(f32::MAX, |radius| radius.0 as f32);
    let search = [
        radius,
        REACH * half.size[1] as f32,
        settings.intensity,
        (f64::from(sample) * 0.618_033_988_75).fract() as f32,
    ];

    let depths = frame.texture(TextureDesc::storage(half.size, TextureFormat::R32Float));
    let [noisy, image] = [(); 2].map(|()| frame.texture(TextureDesc::storage(half.size, TextureFormat::Rg32Float)));
    let bindings = Bindings::default()
        .bind("view", &upload_view(frame, &half, rect, ViewExtras::default()))
        .bind("search", &frame.upload(&[search]))
        .bind("full_depths", depth)
        .bind("reduced", &depths)
        .bind("depths", &depths)
        .bind("noisy", &noisy);
    let [reduce, search, smooth] = variants(settings, depth.desc.samples > 1);
    frame.compute("occlusion", &reduce, &bindings, Work::Over(half.size))?;
    frame.compute("occlusion", &search, &bindings.clone().bind("result", &noisy), Work::Over(rect.size()))?;
    frame.compute("occlusion", &smooth, &bindings.bind("result", &image), Work::Over(rect.size()))?;
    Ok(Occlusion { image, rect, scale: 0.5 })
}
