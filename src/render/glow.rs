//! Bloom, flare, starburst and shafts, summed into one small picture. See `glow.wesl`.

use super::film::{Lab, image};
use crate::error::Result;
use crate::gpu::{Texture, Variant, Work};
use crate::scene::{Bloom, Flare, Shafts, Starburst};
use crate::world::World;
use glam::{UVec2, Vec2};

const NAME: &str = "glow";
/// Rows of the finest picture that each takes, so that they look alike at any size.
const BLOOM_ROWS: f32 = 384.0;
const FLARE_ROWS: u32 = 135;
const SHAFT_ROWS: u32 = 270;
const STAR_ROWS: u32 = 540;
/// Bloom's coarsest level has about so many.
const FEWEST_ROWS: u32 = 4;
/// The taps of `rays` along one of them.
const RAY_TAPS: f32 = 8.0;

fn extent(texture: &Texture) -> Vec2 {
    UVec2::from(texture.desc.size).as_vec2()
}

fn halved(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.div_ceil(2))
}

pub fn variant(step: &'static str, adds: bool) -> Variant {
    Variant::new("glow").flag(step, true).flag("SO_FAR", adds).flag("SHAFTS", step == "SOURCE")
}

struct Glow<'a, 'l, 'g> {
    lab: &'a mut Lab<'l, 'g>,
    film: &'a Texture,
    /// The last that was asked for, with its threshold.
    bright: Option<(f32, Texture)>,
    sum: Option<Texture>,
}

impl Glow<'_, '_, '_> {
    fn step(&mut self, step: &'static str, source: &Texture, own: [f32; 3]) -> Result<Texture> {
        let size = if step == "BRIGHT" { halved(source.desc.size) } else { source.desc.size };
        self.run((step, source, size), None, 1.0, own)
    }

    /// Adds a step to the sum, at the size of the larger.
    fn add(&mut self, step: &'static str, source: &Texture, strength: f32, own: [f32; 3]) -> Result<()> {
        let sum = self.sum.take();
        let size = sum.iter().fold(UVec2::from(source.desc.size), |size, sum| size.max(sum.desc.size.into()));
        self.sum = Some(self.run((step, source, size.into()), sum, strength, own)?);
        Ok(())
    }

    fn run(
        &mut self,
        (step, source, size): (&'static str, &Texture, [u32; 2]),
        sum: Option<Texture>,
        strength: f32,
        [x, y, z]: [f32; 3],
    ) -> Result<Texture> {
        let (output, numbers) =
            (image(self.lab.frame, size), self.lab.frame.upload(&[[strength, 0.0, 0.0, 0.0, x, y, z, 0.0]]));
        let bindings = self.lab.common.clone().bind("film", source).bind("glow_out", &output).bind("numbers", &numbers);
        let bindings = sum.iter().fold(bindings, |bindings, sum| bindings.bind("so_far", sum));
        self.lab
            .frame
            .compute(NAME, &variant(step, sum.is_some()).flag("WRAPS", self.lab.wraps), &bindings, Work::Over(size))
            .map(|()| output)
    }

    fn reduce(&mut self, larger: &Texture, size: [u32; 2]) -> Result<Texture> {
        self.run(("REDUCE", larger, size), None, 1.0, [0.0; 3])
    }

    /// The light above a threshold, at half size, or less until it has at most so many rows.
    fn bright(&mut self, threshold: f32, rows: u32) -> Result<Texture> {
        let known = self.bright.take().filter(|(own, _)| *own == threshold).map(|(_, half)| half);
        let mut picture = known.map_or_else(|| self.step("BRIGHT", self.film, [threshold, 0.0, 0.0]), Ok)?;
        self.bright = Some((threshold, picture.clone()));
        while picture.desc.size[1] > rows {
            picture = self.reduce(&picture, halved(picture.desc.size))?;
        }
        Ok(picture)
    }

    /// A sum of blurs, each twice as wide as the last, whose weights add up to the intensity (Jimenez 2014).
    fn bloom(&mut self, settings: &Bloom) -> Result<()> {
        let (mut round, threshold) = (halved(halved(self.film.desc.size)), settings.threshold);
        let mut level = match threshold {
            0.0 if round.map(|side| 4 * side) == self.film.desc.size => {
                self.run(("QUARTER", self.film, round), None, 1.0, [0.0; 3])?
            }
            _ => self.bright(threshold, u32::MAX).and_then(|half| self.reduce(&half, round))?,
        };
        let weight = |rows: u32| {
            let octaves = (BLOOM_ROWS / rows as f32).log2();
            octaves.clamp(0.0, 1.0) * (octaves * (3.0 * settings.radius.0 - 1.5)).exp2()
        };
        let mut levels = vec![(level.clone(), weight(round[1]))];
        while round[1] > 2 * FEWEST_ROWS {
            round = halved(round);
            let rows = ((round[1] as f32 * settings.stretch) as u32).min(level.desc.size[1]);
            level = self.reduce(&level, [round[0], rows])?;
            levels.push((level.clone(), weight(round[1])));
        }
        let scale = settings.intensity.0 / levels.iter().map(|(_, weight)| weight).sum::<f32>();
        let mut used = levels.iter().rev().filter(|(_, weight)| *weight > 0.0);
        used.try_for_each(|(level, weight)| self.add("LEVEL", level, weight * scale, [0.0; 3]))
    }

    fn flare(&mut self, settings: &Flare, blades: u32) -> Result<()> {
        let bright = self.bright(settings.threshold, FLARE_ROWS)?;
        // A circle is near enough a polygon of many sides.
        let (radius, sides) = ((0.055 * extent(&bright).y).max(1.0), if blades == 0 { 64.0 } else { blades as f32 });
        let discs = self.step("OPENING", &bright, [radius, sides, 0.0])?;
        self.add("GHOSTS", &discs, 0.05 * settings.intensity, [settings.ghosts as f32, settings.halo, 0.0])
    }

    fn starburst(&mut self, settings: &Starburst) -> Result<()> {
        let (bright, lines) = (self.bright(settings.threshold, STAR_ROWS)?, settings.rays / 2);
        let texels = settings.length * extent(&bright).y / RAY_TAPS;
        (0..lines).try_for_each(|line| {
            let way = Vec2::from_angle(-(settings.rotation + 180.0 * line as f32 / lines as f32).to_radians());
            let step = way * texels / extent(&bright);
            let smeared = self.step("SMEAR", &bright, [step.x, step.y, (2.0 * texels).ceil().clamp(2.0, 96.0)])?;
            self.add("RAYS", &smeared, 0.1 * settings.intensity / (lines as f32).sqrt(), [step.x, step.y, 0.0])
        })
    }

    fn shafts(&mut self, settings: &Shafts, world: &World) -> Result<()> {
        let Some((pixel, facing)) = world.shaft_source() else { return Ok(()) };
        let (light, bright) = ((pixel / world.view.extent()).as_vec2(), self.bright(settings.threshold, SHAFT_ROWS)?);
        let share = settings.length.0.min(0.99);
        let fine = self.step("SOURCE", &bright, [light.x, light.y, 1.0 - (1.0 - share).powf(1.0 / 16.0)])?;
        let strength = 0.3 * settings.intensity * crate::math::smoothstep(0.1, 0.4, facing as f32);
        self.add("SHAFTS", &fine, strength, [light.x, light.y, share])
    }
}

impl Lab<'_, '_> {
    /// None if nothing glows.
    pub fn glow(&mut self, film: &Texture, world: &World) -> Result<Option<Texture>> {
        let (render, mut glow) = (&world.scene().render, Glow { lab: self, film, bright: None, sum: None });
        if render.bloom.enabled {
            glow.bloom(&render.bloom)?;
        }
        if render.flare.enabled {
            glow.flare(&render.flare, world.scene().camera.blades)?;
        }
        if render.shafts.enabled {
            glow.shafts(&render.shafts, world)?;
        }
        if render.starburst.enabled {
            glow.starburst(&render.starburst)?;
        }
        Ok(glow.sum)
    }
}
