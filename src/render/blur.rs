//! The filters that gather a picture over time and across the lens.

use super::film::{Film, Filter, Lab, image};
use super::guide::{Guidance, tile_side};
use crate::error::Result;
use crate::gpu::{Bindings, Texture, TextureDesc, Variant, Work};
use std::f32::consts::{PI, TAU};
use wgpu::TextureFormat::Rgba32Uint;

/// Each frame's flag, film and trail, latest first. See `lib/temporal.wesl`.
const PAST: [[&str; 3]; 8] = [
    ["PAST_0", "film", "trail_0"],
    ["PAST_1", "film_1", "trail_1"],
    ["PAST_2", "film_2", "trail_2"],
    ["PAST_3", "film_3", "trail_3"],
    ["PAST_4", "film_4", "trail_4"],
    ["PAST_5", "film_5", "trail_5"],
    ["PAST_6", "film_6", "trail_6"],
    ["PAST_7", "film_7", "trail_7"],
];

/// One of the films that are averaged into a picture.
pub struct Share {
    /// Of those before it.
    pub sum: Option<Film>,
    pub weight: f32,
    pub is_last: bool,
}

impl Lab<'_, '_> {
    /// `past` has the films of earlier frames, latest first. With `energy` they are averaged as light.
    pub fn temporal(&mut self, film: &mut Film, past: &[Film], energy: bool) -> Result<()> {
        let all: Vec<_> = [&*film].into_iter().chain(past).collect();
        let gains: Vec<_> = all.iter().map(|each| film.exposure / each.exposure).collect();
        let mut filter = Filter::new("taa", "TEMPORAL", film.size(), &gains).flags([("ENERGY", energy)]);
        for (each, [flag, image, trail]) in all.into_iter().zip(PAST) {
            let own = each.guides.trail.iter().fold(Bindings::default(), |own, texture| own.bind(trail, texture));
            filter = filter.flags([(flag, true)]).with(&own.bind(image, &each.image));
        }
        // It binds too many textures to share a pass.
        self.apply(film, filter).and_then(|()| self.settle(film))
    }

    /// See `reach.wesl`.
    fn reach(&mut self, film: &Film, name: &'static str) -> Result<Texture> {
        let side = tile_side(film.size());
        let size = film.size().map(|pixels| pixels.div_ceil(side));
        let [own, spread] = [(); 2].map(|()| image(self.frame, size));
        let bindings = self.bindings(film).bind("tiling", &self.frame.upload(&[[side; 4]])).bind("tiles", &own);
        for (is_spread, output) in [(false, &own), (true, &spread)] {
            let variant = Variant::new("reach").flag("SPREAD", is_spread);
            self.frame.compute(name, &variant, &bindings.clone().bind("tiles_out", output), Work::Over(size))?;
        }
        Ok(spread)
    }

    fn defocus(&mut self, film: &mut Film, blades: u32, tiles: &Texture) -> Result<()> {
        self.settle(film)?;
        let (size, tile, sides) = (film.size(), tile_side(film.size()), blades as f32);
        // The widest circle spans two tiles of half size, and five texels of the last level.
        let levels = (tile * 2).div_ceil(5).next_power_of_two().ilog2() + 1;
        let half = size.map(|side| side.div_ceil(2).next_multiple_of(1 << (levels - 1)));
        let desc = TextureDesc { levels, ..TextureDesc::storage(half, Rgba32Uint).exact() };
        let [near, far] = [(); 2].map(|()| self.frame.texture(desc));
        for level in 0..levels {
            let mut bindings =
                self.bindings(film).bind("near_spots_out", &near.mip(level)).bind("far_spots_out", &far.mip(level));
            if level > 0 {
                bindings = bindings.bind("near_spots", &near.mip(level - 1)).bind("far_spots", &far.mip(level - 1));
            }
            let variant = Variant::new("defocus").flag(if level == 0 { "SPLIT" } else { "HALVE" }, true);
            self.frame.compute("defocus", &variant, &bindings, Work::Over(half.map(|side| side >> level)))?;
        }
        let area = if blades == 0 { PI } else { 0.5 * sides * (TAU / sides).sin() };
        let uniform = self.frame.upload(&[[sides, area, tile as f32, (levels - 1) as f32]]);
        let mut bindings = Bindings::default().bind("defocus", &uniform).bind("tiles", tiles);
        let half = size.map(|side| side.div_ceil(2));
        for [written, read] in [["near_out", "near_blur"], ["far_out", "far_blur"], ["cover_out", "near_cover"]] {
            let layer = image(self.frame, half);
            bindings = bindings.bind(written, &layer).bind(read, &layer);
        }
        let spots = bindings.clone().bind("near_spots", &near).bind("far_spots", &far);
        self.frame.compute("defocus", &Variant::new("defocus").flag("BLADES", blades > 0), &spots, Work::Over(half))?;
        self.apply(film, Filter::new("defocus", "DEFOCUS", size, &[]).with(&bindings))
    }

    pub fn blur(&mut self, film: &mut Film, guidance: &Guidance) -> Result<()> {
        let Some(name) = guidance.aperture.map(|_| "defocus").or(guidance.onward.map(|_| "motion_blur")) else {
            return Ok(());
        };
        let tiles = self.reach(film, name)?;
        if guidance.onward.is_some() {
            // It comes first, while the colours of each surface still end where that does.
            let streaks = Filter::new("motion_blur", "STREAKS", film.size(), &[tile_side(film.size()) as f32]);
            self.apply(film, streaks.with(&Bindings::default().bind("tiles", &tiles)))?;
        }
        guidance.aperture.map_or(Ok(()), |aperture| self.defocus(film, aperture.blades, &tiles))
    }

    /// Until the last, the result holds sums in full precision, and is only fit to be added to.
    pub fn add(&mut self, film: &mut Film, Share { sum, weight, is_last }: Share) -> Result<()> {
        let flags = [("READ_SUM", sum.is_some()), ("WRITE_SUM", !is_last)];
        let earlier = sum.iter().fold(Bindings::default(), |bindings, sum| bindings.bind("sums", &sum.image));
        self.apply(film, Filter::new("resolve", "SUM", film.size(), &[weight]).flags(flags).with(&earlier))?;
        film.guides = sum.map_or(film.guides.clone(), |sum| sum.guides);
        let Some(filter) = film.next.take_if(|_| !is_last) else { return Ok(()) };
        film.image = self.frame.texture(TextureDesc::storage(filter.data.size, Rgba32Uint).exact());
        filter.run(
            self.frame,
            crate::world::Rect::whole(film.size()),
            &Bindings::default().bind("sums_out", &film.image),
        )
    }
}
