//! Grids of values that tapes look up, with mipmaps.

use super::{Lookup, Tap};
use crate::assets::elevation::{Aerial, Heights, Place};
use crate::assets::{Content, Model, Texture};
use crate::cache::Key;
use crate::error::{Error, Result};
use glam::{DVec2, IVec2, UVec2};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

/// Files that stay decoded, beside those in use.
const KEPT_FILES: usize = 8;

enum Samples {
    Heights(Vec<f32>),
    Pixels(Vec<[u8; 4]>),
}

struct Level {
    size: IVec2,
    samples: Samples,
}

pub struct Raster {
    key: Key,
    pub size: [u32; 2],
    pub place: Option<Place>,
    /// Heights that are not run from 0 to 1.
    pub in_metres: bool,
    levels: Vec<Level>,
    on_device: OnceLock<Arc<Model>>,
}

impl Level {
    fn halved(&self) -> Option<Self> {
        let size = (self.size + 1) / 2;
        let corners = (0..size.element_product()).map(|index| {
            let corner = 2 * IVec2::new(index % size.x, index / size.x);
            [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| self.address((corner + step).min(self.size - 1)))
        });
        let samples = match &self.samples {
            Samples::Heights(all) => {
                Samples::Heights(corners.map(|four| four.iter().map(|at| all[*at]).sum::<f32>() / 4.0).collect())
            }
            Samples::Pixels(all) => {
                let mean = |four: [usize; 4]| {
                    four.map(|at| glam::U8Vec4::from(all[at]).as_uvec4()).iter().sum::<glam::UVec4>()
                };
                Samples::Pixels(corners.map(|four| ((mean(four) + 2) / 4).as_u8vec4().into()).collect())
            }
        };
        (size != self.size).then_some(Self { size, samples })
    }

    fn address(&self, at: IVec2) -> usize {
        (at.y * self.size.x + at.x) as usize
    }

    fn filtered<const N: usize>(&self, at: DVec2, reading: &Reading, weights: impl Fn(f64) -> [f64; N]) -> f64 {
        let corner = at.floor();
        let [columns, rows] = [0, 1].map(|axis| {
            let (first, side) = ((corner[axis] as i32).saturating_sub(N as i32 / 2 - 1), self.size[axis]);
            let weights = weights(at[axis] - corner[axis]);
            std::array::from_fn::<_, N, _>(|tap| {
                let index = first.saturating_add(tap as i32);
                (if reading.repeats { index.rem_euclid(side) } else { index.clamp(0, side - 1) }, weights[tap])
            })
        });
        let value = |x, y| match &self.samples {
            Samples::Heights(all) => f64::from(all[self.address(IVec2::new(x, y))]),
            Samples::Pixels(all) => f64::from(all[self.address(IVec2::new(x, y))][reading.channel]) / 255.0,
        };
        rows.iter().map(|(y, down)| down * columns.iter().map(|(x, along)| along * value(*x, *y)).sum::<f64>()).sum()
    }
}

impl Raster {
    /// As heights, or else as a picture. Scripts and frames share it for as long as the file stays the same.
    pub fn open(path: &Path, as_heights: bool) -> Result<Arc<Self>> {
        type Opened = (PathBuf, bool, Option<(std::time::SystemTime, u64)>);
        static OPENED: Mutex<Vec<(Opened, Arc<Raster>)>> = Mutex::new(Vec::new());
        crate::text::note_input(path);
        let (wanted, mut opened) =
            ((path.into(), as_heights, crate::text::stamp(path)), OPENED.lock().expect("no holder panics"));
        if let Some((_, raster)) = opened.iter().find(|(own, _)| *own == wanted) {
            return Ok(raster.clone());
        }
        let (bytes, fault) = (crate::text::read_bytes(path, 4 << 30)?, |cause| Error::in_file(path, cause));
        let (size, place, in_metres, samples) = if as_heights {
            let Heights { size, values, in_metres, place } = Heights::read(path, &bytes).map_err(fault)?;
            (size, place, in_metres, Samples::Heights(values))
        } else {
            let Aerial { size, pixels, place } = Aerial::read(path, &bytes).map_err(fault)?;
            (size, place, false, Samples::Pixels(pixels))
        };
        let finest = Level { size: UVec2::from(size).as_ivec2(), samples };
        let (key, levels) =
            (Key::new(&as_heights.to_string()).with(&bytes), std::iter::successors(Some(finest), Level::halved));
        let raster =
            Arc::new(Self { key, size, place, in_metres, levels: levels.collect(), on_device: OnceLock::new() });
        let crowded = opened.len() >= KEPT_FILES;
        opened.retain(|(_, raster)| !crowded || Arc::strong_count(raster) > 1);
        opened.push((wanted, raster.clone()));
        Ok(raster)
    }

    /// Of a picture's linear colours.
    pub fn mean(&self) -> glam::Vec3 {
        let level = self.levels.iter().find(|level| level.size.max_element() <= 64).map(|level| &level.samples);
        let Some(Samples::Pixels(pixels)) = level else { return glam::Vec3::ZERO };
        let linear = |pixel: &[u8; 4]| crate::color::decode_srgb(glam::U8Vec3::from_slice(pixel).as_vec3() / 255.0);
        pixels.iter().map(linear).sum::<glam::Vec3>() / pixels.len() as f32
    }

    /// From the first sample to the last.
    pub fn span(&self) -> DVec2 {
        UVec2::from(self.size).as_dvec2() - 1.0
    }
}

/// One way to read a raster. Coordinates and footprints are in samples, from the middle of the first.
#[derive(Clone)]
pub struct Reading {
    pub raster: Arc<Raster>,
    pub channel: usize,
    pub repeats: bool,
    /// By Catmull-Rom splines, which leave no creases.
    pub smooth: bool,
}

impl Reading {
    pub fn of(raster: &Arc<Raster>) -> Self {
        Self { raster: raster.clone(), channel: 0, repeats: false, smooth: false }
    }

    fn in_level(&self, at: DVec2, number: usize) -> f64 {
        let (level, finest) = (&self.raster.levels[number], self.raster.levels[0].size);
        let at = (at + 0.5) * level.size.as_dvec2() / finest.as_dvec2() - 0.5;
        let spline = |t: f64| {
            let [near, far] = [1.0 - t, t].map(|t| [t * (0.5 + t * (2.0 - 1.5 * t)), 0.5 * t * t * (t - 1.0)]);
            [near[1], near[0], far[0], far[1]]
        };
        if self.smooth { level.filtered(at, self, spline) } else { level.filtered(at, self, |t| [1.0 - t, t]) }
    }
}

impl Lookup for Reading {
    fn key(&self) -> Key {
        self.raster.key.with(&[self.channel as u8, self.repeats.into(), self.smooth.into()])
    }

    fn at(&self, place: DVec2, footprint: f64) -> f64 {
        let level = if footprint > 1.0 { footprint.log2().min(self.raster.levels.len() as f64 - 1.0) } else { 0.0 };
        let (finer, share) = (self.in_level(place, level as usize), level.fract());
        if share > 0.0 { finer + (self.in_level(place, level as usize + 1) - finer) * share } else { finer }
    }

    fn tap(&self) -> Option<Tap> {
        let Samples::Pixels(pixels) = &self.raster.levels[0].samples else { return None };
        let texture = || Texture::of_pixels(self.raster.size, pixels, Content::Data);
        let model = self.raster.on_device.get_or_init(|| Arc::new(Model::of_textures(vec![texture()]))).clone();
        Some(Tap { model, channel: self.channel, repeats: self.repeats })
    }
}
