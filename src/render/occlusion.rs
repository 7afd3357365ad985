//! Screen-space ambient occlusion, and the light that the occluders give back. See `occlusion.wesl`.

use super::reflections::Wash;
use super::stage::{ViewExtras, upload_view};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::scene;
use crate::world::{Rect, View};
use glam::{DVec2, Vec2};
use wgpu::TextureFormat;

/// The widest search, as a fraction of the picture's longer side.
const REACH: f32 = 0.4;
/// About how many texels the bounce has along the picture's longer side.
const BOUNCE_TEXELS: u32 = 160;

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

pub fn variants(settings: &scene::Occlusion, multisampled: bool, (bounce, pixels): (bool, u32)) -> Vec<Variant> {
    let pass = |name| Variant::new("occlusion").flag(name, true).flag("BOUNCE", bounce).constant("PIXELS", pixels);
    let steps = if bounce { (2 * settings.steps).div_ceil(3) } else { settings.steps };
    let search = pass("SEARCH").constant("DIRECTIONS", settings.directions).constant("STEPS", steps);
    let smooth = |turn: u32| pass("SMOOTH").flag("ACROSS", turn.is_multiple_of(2)).flag("FINAL", turn == 3);
    [pass("REDUCE").flag("MULTISAMPLED", multisampled), search]
        .into_iter()
        .chain((0..if bounce { 4 } else { 2 }).map(smooth))
        .collect()
}

/// A search of the depths of the part `covered` of a view.
pub struct Search<'a> {
    pub settings: &'a scene::Occlusion,
    pub whole: &'a View,
    pub covered: Rect,
    pub depth: &'a Texture,
    /// Turns the noise.
    pub sample: u32,
}

impl Search<'_> {
    /// From the centre of its pixel.
    fn first_sample(&self) -> DVec2 {
        if self.depth.desc.samples > 1 { glam::dvec2(-0.125, -0.375) } else { DVec2::ZERO }
    }

    /// Along each side of a texel of the bounce. Eight divides the corner of what is covered.
    fn bounce_pixels(&self) -> u32 {
        1 << (self.whole.size[0].max(self.whole.size[1]) / BOUNCE_TEXELS).clamp(2, 8).ilog2()
    }

    /// With `shaded`, it finds the bounce. Each texel takes the first sample of the first of its pixels.
    fn run(&self, frame: &mut Frame, shaded: Option<&Bindings>) -> Result<(Texture, [u32; 2])> {
        let (name, pixels, formats) = match shaded {
            Some(_) => ("bounce", self.bounce_pixels(), [TextureFormat::Rgba32Float, super::HDR]),
            None => ("occlusion", 2, [TextureFormat::R32Float, TextureFormat::Rg32Float]),
        };
        let small =
            self.whole.cropped(self.covered).shifted(self.first_sample() - f64::from(pixels - 1) / 2.0).reduced(pixels);
        let search = [
            self.settings.radius.map_or(f32::MAX, |radius| radius.0 as f32),
            REACH * self.whole.extent().max_element() as f32 / pixels as f32,
            self.settings.intensity,
            (f64::from(self.sample) * 0.618_033_988_75).fract() as f32,
        ];
        let depths = frame.texture(TextureDesc::storage(small.size, formats[0]));
        let desc = TextureDesc::storage(small.size, formats[1]);
        let [image, spare] = [(); 2].map(|()| frame.texture(desc));
        let with_normals = |shaded: &Bindings| {
            let normals = frame.texture(desc);
            shaded.clone().bind("normals", &normals).bind("normals_out", &normals)
        };
        let bindings = (shaded.map(with_normals).unwrap_or_default())
            .bind("view", &upload_view(frame, &small, ViewExtras::default()))
            .bind("search", &frame.upload(&[search]))
            .bind("full_depths", self.depth)
            .bind("reduced", &depths)
            .bind("depths", &depths);
        let exchanges = [(&image, &spare), (&spare, &image)].into_iter().cycle();
        for (variant, (noisy, result)) in
            variants(self.settings, self.depth.desc.samples > 1, (shaded.is_some(), pixels)).iter().zip(exchanges)
        {
            frame.compute(
                name,
                variant,
                &bindings.clone().bind("noisy", noisy).bind("result", result),
                Work::Over(small.size),
            )?;
        }
        Ok((image, small.size))
    }

    pub fn occlusion(&self, frame: &mut Frame) -> Result<Occlusion> {
        let corner = (glam::UVec2::from(self.covered.min).as_dvec2() + 0.5 + self.first_sample()).as_vec2() / 2.0;
        self.run(frame, None).map(|(image, size)| Occlusion { image, size, corner, scale: 0.5 })
    }

    /// The mean radiance of what occludes each pixel.
    pub fn bounce(&self, frame: &mut Frame, shaded: &Bindings) -> Result<Wash> {
        let size = self.covered.size().map(|side| side.div_ceil(self.bounce_pixels()));
        let image = frame.texture(TextureDesc::storage(size, TextureFormat::Rg32Uint).exact());
        self.run(frame, Some(&shaded.clone().bind("bounce_out", &image)))?;
        Ok(Wash::new(image, self.covered, self.bounce_pixels()))
    }
}
