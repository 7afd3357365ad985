//! The files that a terrain is made from, and where their samples lie.

use crate::graph::noise::{Fractal, gullies};
use crate::graph::{Raster, Reader, Reading, Site, Term};
use crate::scene::{Fault, KeyPath, Terrain};
use glam::DVec2;
use std::sync::Arc;

const DEFAULT_SIDE: f64 = 8000.0;

pub struct Sources {
    /// Metres east and south from the middle to the edges.
    pub half: DVec2,
    /// With the metres of a sample of 0 and of 1.
    heights: Option<(Arc<Raster>, [f64; 2])>,
    /// With the samples that lie on a 3x3 grid over the terrain.
    aerial: Option<(Arc<Raster>, [[DVec2; 3]; 3])>,
}

pub fn refusal(key: &str, cause: impl std::fmt::Display) -> Fault {
    Fault::new(KeyPath::of(&["terrain", key]), cause.to_string())
}

impl Sources {
    pub fn new(terrain: &Terrain) -> Result<Self, Fault> {
        let raster = terrain.heightmap.as_ref().map(|file| Raster::open(&file.0, true));
        let raster = raster.transpose().map_err(|error| refusal("heightmap", error))?;
        let own_size = |raster: &Arc<Raster>| Some(raster.place.as_ref()?.spacing(raster.size) * raster.span());
        let size = terrain.size.map(DVec2::from).or(raster.as_ref().map_or(Some(DVec2::splat(DEFAULT_SIDE)), own_size));
        let size =
            size.ok_or_else(|| refusal("heightmap", "the file does not say how large it is; give `terrain.size`"))?;
        let scale = terrain.height.or(raster.as_ref().is_none_or(|raster| raster.in_metres).then_some([0.0, 1.0]));
        let scale = scale
            .ok_or_else(|| refusal("heightmap", "the file has no units; give `terrain.height`: [black, white]"))?;

        let picture =
            terrain.aerial.as_ref().and_then(|aerial| aerial.file.as_ref()).map(|file| Raster::open(&file.0, false));
        let lay = |picture: Arc<Raster>| {
            let placed = raster
                .as_ref()
                .and_then(|raster| Some((raster.place.as_ref()?, raster.span())))
                .zip(picture.place.as_ref());
            let mapping = placed.map(|((from, span), to)| from.mapping_to(to).map(|mapping| (mapping, span)));
            let mapping = mapping.transpose().map_err(|cause| refusal("aerial", cause))?;
            let sample = |share: DVec2| {
                mapping.as_ref().map_or(share * (picture.span() + 1.0) - 0.5, |(to, span)| to(share * span))
            };
            let grid = [0.0, 0.5, 1.0].map(|down| [0.0, 0.5, 1.0].map(|along| sample(DVec2::new(along, down))));
            let [least, most] =
                [DVec2::min, DVec2::max].map(|pick| grid.as_flattened().iter().copied().fold(grid[0][0], pick));
            let meets = most.min_element() > 0.0 && least.cmplt(picture.span() + 1.0).all();
            meets
                .then_some((picture, grid))
                .ok_or_else(|| refusal("aerial", "the picture shows no part of the heightmap"))
        };
        let aerial = picture.transpose().map_err(|error| refusal("aerial", error))?.map(lay).transpose()?;
        Ok(Self { half: size / 2.0, heights: raster.map(|raster| (raster, scale)), aerial })
    }

    pub fn flat(half: DVec2) -> Self {
        Self { half, heights: None, aerial: None }
    }

    /// Of the heightmap, if there is one.
    pub fn samples(&self) -> Option<[u32; 2]> {
        self.heights.as_ref().map(|(raster, _)| raster.size)
    }

    /// The altitude of lasting snow at the heightmap's latitude, roughly.
    pub fn snow_line(&self) -> Option<f64> {
        Some(5400.0 * self.heights.as_ref()?.0.place.as_ref()?.latitude()?.to_radians().cos().max(0.0).powf(1.4))
    }

    /// The metres between its samples.
    pub fn cell(&self) -> Option<f64> {
        self.heights.as_ref().map(|(raster, _)| (2.0 * self.half / raster.span()).min_element())
    }

    pub fn height<'w>(&self, site: Site<'w>, smooth: bool) -> Term<'w> {
        let Some(((raster, [black, white]), cell)) = self.heights.as_ref().zip(self.cell()) else {
            return site.footprint * 0.0;
        };
        let along = |axis: usize| {
            site.plan()[axis].affine(raster.span()[axis] / 2.0 / self.half[axis], raster.span()[axis] / 2.0)
        };
        let reading = Arc::new(Reading { smooth, ..Reading::of(raster) });
        site.footprint.writer().look(reading, [along(0), along(1), site.footprint / cell]).affine(white - black, *black)
    }

    /// Gullies and bumps that are finer than the samples, and stronger where the land is steep.
    pub fn detail<'w>(&self, reader: &Reader<'_, 'w>, site: Site<'w>) -> Term<'w> {
        let (cell, number) = (self.cell().unwrap_or(1.0), |value| reader.writer.number(value));
        let Ok(slope) =
            site.gradient::<std::convert::Infallible>(number(0.7 * cell), |site| Ok(self.height(site, true)));
        let octaves = (cell.log2() as u32 + 2).clamp(3, 12);
        let cut = gullies(
            site.plan(),
            slope,
            site.footprint,
            Fractal::plain(number(1.6 * cell), octaves.min(7), reader.seed(1.0)),
        );
        let bumps = reader.noise(site, cell, octaves, 2.0) * slope[0].hypot(slope[1]).min(1.0).affine(0.03, 0.006);
        cut.affine(0.15, bumps) * cell
    }

    /// Linear colour, and alpha that is 0 where the picture has nothing.
    pub fn aerial<'w>(&self, reader: &Reader<'_, 'w>, site: Site<'w>) -> Option<[Term<'w>; 4]> {
        let (raster, grid) = self.aerial.as_ref()?;
        // Parabolas follow one projection from another to within a few metres in a hundred kilometres.
        let through = |t: Term<'w>, [a, b, c]: [Term<'w>; 3]| t.affine(t.affine((a + c) * 0.5 - b, (c - a) * 0.5), b);
        let [east, south] = [0, 1].map(|axis| site.plan()[axis] / reader.writer.given(self.half[axis]));
        let at = [0, 1].map(|axis| {
            through(south, grid.map(|row| through(east, row.map(|sample| reader.writer.given(sample[axis])))))
        });
        let density = reader.writer.given(grid[1][2].distance(grid[1][0]) / 2.0 / self.half.x);
        let mut pixel = reader.pixel(&Reading::of(raster), [at[0], at[1], site.footprint * density]);
        for (axis, middle) in (raster.span() / 2.0).to_array().into_iter().enumerate() {
            pixel[3] = pixel[3] * (middle + 1.6 - (at[axis] - middle).abs()).saturate();
        }
        Some(pixel)
    }
}
