//! The land as a function of place, and the pieces that are made of it. Its axes are east, up and south.

mod chunks;
mod cover;
mod habit;
mod planting;
mod route;
mod shaping;
mod soils;
mod source;
mod store;
mod waves;

pub use chunks::{Cell, Chunk, QUADS, TEXELS, Tile};
pub use habit::Habit;
pub use planting::{Bed, Planting, Seedling};
pub use route::point_of;
pub use shaping::Pool;
pub use soils::{Look, soil_maps};
pub use waves::{WAVE_CYCLES, wave_map};

use crate::assets::Bounds;
use crate::cache::Key;
use crate::graph::{Compiled, Input, Paint, Program, Tape, Writer};
use crate::scene::{Fault, Scene, Terrain};
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde_json::json;
use shaping::{Shaping, lattice, run_at};
use source::{Sources, refusal};
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use store::{Recent, Store};

/// Metres from the origin over which things are scattered when there is no terrain.
const BARE_REACH: f64 = 100.0;
/// Samples along each side of the survey that finds the lowest and the highest ground.
const SURVEY: u32 = 128;

pub struct Land {
    /// Of all that its shape and layers depend on.
    pub key: Key,
    shaping: Shaping,
    /// See [`Shaping::tape`], and [`cover::Ground::layers`].
    shape: Tape,
    cover: Tape,
    /// From a survey, so peaks may stand out of it. Empty with no terrain.
    pub bounds: Bounds,
    /// The lowest ground or water, from which the weather's heights count.
    pub datum: f64,
    /// By the bits of their footprints, and their outputs.
    programs: Recent<(u64, bool, Range<usize>), Program>,
    chunks: Store<Cell, Chunk>,
    tiles: Store<Cell, Tile>,
    plantings: Recent<Key, Planting>,
}

/// What the shape and the layers depend on.
fn signature(scene: &Scene) -> Key {
    let terrain = scene.terrain.clone().map(|mut terrain| {
        terrain
            .layers
            .values_mut()
            .for_each(|it| (it.like, it.color, it.roughness, it.texture, it.size) = Default::default());
        terrain.aerial.iter_mut().for_each(|aerial| aerial.strength.0 = 1.0);
        Terrain { variation: None, graphs: Default::default(), ..terrain }
    });
    let graphs =
        terrain.iter().flat_map(|it| it.shape.iter().chain(it.layers.values().flat_map(|layer| &layer.rules.mask)));
    let stamps: Vec<_> = terrain.iter().flat_map(Terrain::files).map(|file| crate::text::stamp(&file.0)).collect();
    let waters: Vec<_> = scene.waters().values().map(|it| json!([it.level, it.center, it.radius, it.depth])).collect();
    Key::new("land")
        .with(json!([terrain, scene.reached_from(graphs), stamps, waters, scene.seed, scene.up]).to_string().as_bytes())
}

impl Land {
    /// The scene must have passed `scene::check`. None if it has no terrain, water or scatter.
    pub fn of(scene: &Scene) -> Result<Option<Arc<Self>>, Fault> {
        static LANDS: Recent<Key, Land> = Recent::new();
        scene.has_land().then(|| signature(scene)).map(|key| LANDS.get(key, 2, || Self::new(scene, key))).transpose()
    }

    /// Finds the faults that show only once files and graphs are read.
    pub fn check(scene: &Scene) -> Result<(), Fault> {
        let Some(land) = Self::of(scene)? else { return Ok(()) };
        land.shader(scene)?;
        scene.scatter.keys().try_for_each(|name| land.planting(scene, name).map(drop))
    }

    fn new(scene: &Scene, key: Key) -> Result<Self, Fault> {
        let sources = scene.terrain.as_ref().map_or(Ok(Sources::flat(DVec2::splat(BARE_REACH))), Sources::new)?;
        let (half, shaping) = (sources.half, Shaping::new(scene, sources)?);
        let (shape, (cover, chunks, tiles), bounds) = (shaping.tape(scene)?, Default::default(), Bounds::EMPTY);
        let (programs, plantings) = (Recent::new(), Recent::new());
        let mut land = Self { key, shaping, shape, cover, bounds, datum: 0.0, programs, chunks, tiles, plantings };
        if scene.terrain.is_some() {
            let survey = land.survey(SURVEY);
            land.datum = survey.iter().map(|point| land.afloat(*point)).fold(f64::MAX, f64::min);
            let Bounds { min, max } = Bounds::of(survey);
            land.bounds = Bounds { min: (-half).extend(min.y).xzy(), max: half.extend(max.y).xzy() };
        }
        let writer = Writer::default();
        land.cover = writer.finish(&land.write(scene, &writer, |ground| ground.layers())?);
        Ok(land)
    }

    pub fn half(&self) -> DVec2 {
        self.shaping.sources.half
    }

    /// Of its heightmap, if it has one.
    pub fn samples(&self) -> Option<[u32; 2]> {
        self.shaping.sources.samples()
    }

    pub fn pools(&self) -> &[Pool] {
        &self.shaping.pools
    }

    /// The highest water that spans a place, whether or not the ground there is under it.
    pub fn water_at(&self, place: DVec2) -> Option<&Pool> {
        self.pools()
            .iter()
            .filter(|pool| pool.center.distance(place) < pool.reach)
            .max_by(|a, b| a.level.total_cmp(&b.level))
    }

    fn relief(&self) -> f64 {
        (self.bounds.max.y - self.datum).max(0.0)
    }

    /// Some outputs of the shape's tape, or of the cover's.
    fn program(&self, footprint: f64, of_cover: bool, outputs: Range<usize>) -> Arc<Program> {
        let tape = if of_cover { &self.cover } else { &self.shape };
        // Only the height itself needs doubles, unless the land is too large for floats to place its texels.
        let rough = (of_cover || outputs.start > 0) && self.half().max_element() < 2e5 * footprint;
        let held = || {
            Ok::<_, Infallible>(Program::new(tape.holding(Input::Footprint as u8, footprint, outputs.clone()), rough))
        };
        let Ok(program) = self.programs.get((footprint.to_bits(), of_cover, outputs.clone()), 128, held);
        program
    }

    /// As the finest triangles have them. Past the edges, they are those of the edge.
    pub fn heights(&self, places: &[DVec2]) -> Vec<f64> {
        let places: Vec<_> = places.iter().map(|place| place.clamp(-self.half(), self.half())).collect();
        run_at(&self.program(self.finest() / 2.0, false, 0..1), &places).remove(0)
    }

    pub fn height(&self, place: DVec2) -> f64 {
        self.heights(&[place])[0]
    }

    /// Of the ground, or of any water over it.
    pub fn surface(&self, place: DVec2) -> f64 {
        self.afloat(place.extend(self.height(place)).xzy())
    }

    fn afloat(&self, ground: DVec3) -> f64 {
        self.water_at(ground.xz()).map_or(ground.y, |pool| ground.y.max(pool.level))
    }

    /// Over some metres each way, or over the finest triangles.
    pub fn normal(&self, place: DVec2, reach: f64) -> DVec3 {
        let reach = reach.max(self.finest());
        let heights = self.heights(&[DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y].map(|way| place + way * reach));
        DVec3::new(heights[1] - heights[0], 2.0 * reach, heights[3] - heights[2]).normalize()
    }

    /// Points of the surface, evenly spread.
    pub fn survey(&self, side: u32) -> Vec<DVec3> {
        let places =
            lattice([-self.half(), self.half()].map(|corner| corner * f64::from(side) / f64::from(side - 1)), side);
        places.iter().zip(self.heights(&places)).map(|(place, height)| place.extend(height).xzy()).collect()
    }

    /// What gives the terrain's colour in shaders.
    pub fn shader(&self, scene: &Scene) -> Result<Compiled, Fault> {
        let writer = Writer::for_shader();
        for file in scene.terrain.iter().flat_map(|terrain| terrain.layers.values()).flat_map(|layer| &layer.texture) {
            crate::graph::Raster::open(&file.0, false).map_err(|error| refusal("layers", error))?;
        }
        let [.., red, green, blue] = Input::Color.terms::<8>(&writer);
        let paint = self.write(scene, &writer, |ground| ground.paint(Paint::of_inputs(&writer), [red, green, blue]))?;
        Compiled::new(&writer.finish(&paint.outputs())).map_err(|cause| refusal("graphs", cause))
    }
}
