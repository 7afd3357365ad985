//! The terrain's height: its source, then coasts, lakes and tracks.

use super::route::{FromLine, Line, trace};
use super::source::{Sources, refusal};
use crate::graph::{Input, Program, Reader, Site, Tape, Term, Value, Writer};
use crate::scene::{Fault, Scene, Terrain, Track};
use glam::{DVec2, Vec3Swizzles};
use serde_json::json;
use std::sync::Arc;

/// A dug lake's shore wanders by this share of its radius.
const WANDER: f64 = 0.35;
/// The rise of a beach in a metre.
const BEACH_SLOPE: f64 = 0.05;
/// The metres over which `hollow` compares.
const HOLLOW_WIDTH: f64 = 70.0;
const HIGHEST: f64 = 1e6;

/// Where a water lies.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub level: f64,
    pub center: DVec2,
    /// To past its shore. Infinite for a sea.
    pub reach: f64,
    radius: f64,
    depth: f64,
}

pub struct Shaping {
    pub sources: Sources,
    pub pools: Vec<Pool>,
    /// One for each of the terrain's paths.
    pub lines: Vec<Arc<Line>>,
    /// The sea's level, once the land may sink into it.
    sea: Option<f64>,
}

fn bank(track: &Track) -> f64 {
    track.bank.map_or(2.0 * track.width.0, |bank| bank.0)
}

/// The middles of so many equal cells along each side of a box.
pub fn lattice([min, max]: [DVec2; 2], side: u32) -> Vec<DVec2> {
    let share = |index: u32| (glam::uvec2(index % side, index / side).as_dvec2() + 0.5) / f64::from(side);
    (0..side * side).map(|index| min + (max - min) * share(index)).collect()
}

pub fn run_at(program: &Program, places: &[DVec2]) -> Vec<Vec<f64>> {
    let [east, south] = [0, 1].map(|axis| Vec::from_iter(places.iter().map(|place| place[axis])));
    program.run(&[&east, &south])
}

impl Shaping {
    /// Each step takes its levels from the land as the earlier ones leave it.
    pub fn new(scene: &Scene, sources: Sources) -> Result<Self, Fault> {
        let (mut shaping, plain) =
            (Self { sources, pools: Vec::new(), lines: Vec::new(), sea: None }, Terrain::default());
        let (terrain, waters, half) = (scene.terrain.as_ref().unwrap_or(&plain), scene.waters(), shaping.sources.half);
        let heights = |shaping: &Self, places: &[DVec2], footprint: f64| {
            let tape = shaping.tape(scene)?.holding(Input::Footprint as u8, footprint, 0..1);
            Ok::<_, Fault>(run_at(&Program::new(tape, false), places).remove(0))
        };
        let mut sea = 0.0;
        if terrain.island.is_some() || terrain.coast.is_some() {
            let lowest = heights(&shaping, &lattice([-half, half], 64), 0.0)?.into_iter().fold(f64::MAX, f64::min);
            sea = waters
                .values()
                .find(|water| water.radius.is_none())
                .and_then(|sea| sea.level)
                .unwrap_or(lowest.max(0.0).floor());
            shaping.sea = Some(sea);
        }
        for water in waters.values() {
            let (center, radius) =
                (scene.up.on_plan(water.center.unwrap_or_default()), water.radius.map_or(f64::INFINITY, |it| it.0));
            let depth =
                if radius.is_finite() && scene.terrain.is_some() { water.depth.unwrap_or(radius / 20.0) } else { 0.0 };
            let level = match water.level {
                Some(level) => level,
                None if radius.is_infinite() => sea,
                // A lake in the data is level already, and the water must lie over it.
                None => heights(&shaping, &[center], 0.0)?[0] + if depth > 0.0 { 0.0 } else { 0.002 * radius },
            };
            shaping.pools.push(Pool {
                level,
                center,
                radius,
                depth,
                reach: radius * if depth > 0.0 { 1.05 / (1.0 - WANDER) } else { 1.0 },
            });
        }
        for track in terrain.paths.values() {
            let mut points = trace(&track.points, scene.up, track.width.0);
            let ground =
                heights(&shaping, &Vec::from_iter(points.iter().map(|point| point.xz())), 2.0 * track.width.0)?;
            for (index, point) in points.iter_mut().enumerate().filter(|(_, point)| point.y.is_nan()) {
                let reach = index.min(ground.len() - 1 - index).min(3);
                point.y = ground[index - reach..=index + reach].iter().sum::<f64>() / (2 * reach + 1) as f64;
            }
            shaping.lines.push(Arc::new(Line::new(points, track.width.0 / 2.0 + bank(track).max(4.0))));
        }
        Ok(shaping)
    }

    /// The width of the sea's beach, and the metres inland from the waterline.
    fn inland<'w>(&self, reader: &Reader<'_, 'w>, terrain: &Terrain, site: Site<'w>) -> Option<(f64, f64, Term<'w>)> {
        let half = self.sources.half;
        if let Some(island) = terrain.island {
            let radius = island.radius.map_or(half.min_element() / 1.5, |radius| radius.0);
            let shore = reader.noise(site, 0.9 * radius, 7, 3.0).affine(0.22 * radius, radius);
            let inland = shore - site.distance(reader.scene.up.on_plan(island.center));
            return Some((island.beach.map_or(radius / 40.0, |beach| beach.0), 0.6 * radius, inland));
        }
        let coast = terrain.coast?;
        let margin = coast.margin.map_or(half.min_element() / 6.0, |margin| margin.0);
        // Its corners are round.
        let [east, south] = [0, 1].map(|axis| site.plan()[axis].abs() - (half[axis] - 2.5 * margin));
        let inside = 2.5 * margin - east.max(0.0).hypot(south.max(0.0)) - east.max(south).min(0.0);
        let inland = inside - reader.noise(site, 2.5 * margin, 7, 3.0).affine(0.45 * margin, margin);
        Some((coast.beach.map_or(margin / 10.0, |beach| beach.0), 2.0 * margin, inland))
    }

    /// How far above water the shore's layer reaches.
    pub fn beach_height<'w>(&self, reader: &Reader<'_, 'w>, site: Site<'w>) -> f64 {
        let inland = reader.scene.terrain.as_ref().and_then(|terrain| self.inland(reader, terrain, site));
        inland.map_or(0.45, |(beach, ..)| beach * BEACH_SLOPE)
    }

    /// Metres from the middle of a path, up to its reach.
    pub fn off_path<'w>(&self, number: usize, site: Site<'w>) -> Term<'w> {
        site.footprint
            .writer()
            .look(Arc::new(FromLine(self.lines[number].clone(), false)), [site.at[0], site.at[2], site.at[0]])
    }

    fn height<'w>(&self, scene: &Scene, site: Site<'w>, for_shading: bool) -> Result<Term<'w>, Fault> {
        let (writer, none) = (site.footprint.writer(), |_: &str, _| None);
        let Some(terrain) = &scene.terrain else { return Ok(writer.number(0.0)) };
        let (bare, detail) =
            (Reader::new(scene, writer, &none), terrain.detail.map_or(for_shading.into(), |it| it.multiplier()));
        let base = |name: &str, site: Site<'w>| {
            let height = || {
                self.sources.detail(&bare, site).affine(detail, self.sources.height(site, for_shading || detail > 0.0))
            };
            (name == "base" && terrain.heightmap.is_some()).then(|| Value::Number(height()))
        };
        let (reader, plain) =
            (Reader::new(scene, writer, &base), json!(if terrain.heightmap.is_some() { "base" } else { "hills" }));
        let given = reader.number(terrain.shape.as_ref().map_or(&plain, |shape| &shape.0), site);
        let mut height = given.map_err(|cause| refusal("shape", cause))?.min(HIGHEST).max(-HIGHEST);

        if let Some((sea, (beach, rise, inland))) = self.sea.zip(self.inland(&reader, terrain, site)) {
            let shelf = (0.0 - inland / beach).max(0.0).squared() * (-0.01 * beach);
            let profile = (inland.min(1.5 * beach).affine(BEACH_SLOPE, shelf)).max(-80.0) + sea;
            height = inland.smoothstep(0.8 * beach, beach + rise).blend(profile, height.max(profile));
        }
        for (number, pool) in self.pools.iter().enumerate().filter(|(_, pool)| pool.depth > 0.0) {
            let wander = (reader.noise(site, 0.9 * pool.radius, 6, 10.0 + number as f64) * 1.3).max(-1.0).min(1.0);
            // In radii, with the waterline at 1.
            let out = site.distance(pool.center) / pool.radius * wander.affine(WANDER, 1.0);
            let beach = (out - 1.0) * (pool.radius * BEACH_SLOPE);
            let profile = out
                .smoothstep(0.95, 0.2)
                .affine(-pool.depth, beach.max(-0.1 * pool.depth).min(0.8) * out.smoothstep(0.2, 0.5))
                + pool.level;
            let dammed = height + (profile - height).max(0.0) * out.smoothstep(3.2, 2.2);
            height = out.smoothstep(1.0, 1.7).blend(profile, dammed);
        }
        for (number, (line, track)) in self.lines.iter().zip(terrain.paths.values()).enumerate() {
            let bed = writer.look(Arc::new(FromLine(line.clone(), true)), [site.at[0], site.at[2], site.at[0]]);
            let share = self.off_path(number, site).smoothstep(track.width.0 / 2.0 + bank(track), track.width.0 / 2.0);
            height = (share * site.footprint.smoothstep(2.0 * (bank(track) + track.width.0), bank(track)))
                .blend(height, bed);
        }
        Ok(height)
    }

    /// Gives the height, the height that shading takes its slopes from, and that of the ground around.
    pub fn tape(&self, scene: &Scene) -> Result<Tape, Fault> {
        let writer = Writer::default();
        let site = Site {
            at: [Input::East.term(&writer), writer.number(0.0), Input::South.term(&writer)],
            ..Site::on_land(&writer)
        };
        let width =
            HOLLOW_WIDTH.max(2.0 * self.sources.cell().unwrap_or(0.0)).min(self.sources.half.min_element() / 16.0);
        let (around, shaded) = (
            self.height(scene, Site { footprint: site.footprint.max(width), ..site }, true)?,
            self.height(scene, site, true)?,
        );
        Ok(writer.finish(&[self.height(scene, site, false)?, shaded, around]))
    }

    /// Metres above the nearest water. They grow with the distance from a lake.
    pub fn shore<'w>(&self, site: Site<'w>) -> Term<'w> {
        let writer = site.footprint.writer();
        let above = |pool: &Pool| {
            let above = Input::Altitude.term(writer) - writer.given(pool.level);
            if pool.reach.is_finite() {
                above.max(site.distance(pool.center) - writer.given(pool.reach))
            } else {
                above
            }
        };
        self.pools.iter().map(above).fold(writer.number(HIGHEST), Term::min)
    }
}
