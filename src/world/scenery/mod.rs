//! The terrain, water and scatter of one frame, at the detail that its view needs. Axes here are east, up and south.

mod footing;
mod scatter;
mod sight;
mod terrain;
mod truth;
mod water;
mod wind;

pub use footing::settle;
pub use scatter::{CLUMP_BITS, CopyData, species_of};
pub use terrain::Patch;
pub use water::WatersData;

use super::{Instance, Layout, Light, Sky, View};
use crate::assets::{Assets, Bounds, Model};
use crate::error::Result;
use crate::land::Land;
use glam::{DAffine3, DVec2};
use sight::Sight;
use std::sync::Arc;

/// What an instance that belongs to no object is, unless it is the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// Among the scenery's patches.
    Patch(usize),
    /// Some of the scenery's copies. Those that fade are drawn in only some samples. `size` is the largest's, in metres.
    Clump {
        first: u32,
        count: u32,
        fading: bool,
        size: f32,
    },
    Water,
}

#[derive(Default)]
pub struct Scenery {
    pub patches: Vec<Patch>,
    /// Two texels for each of the terrain's layers. See `lib/terrain.wesl`.
    pub soils: Vec<[f32; 4]>,
    pub copies: Vec<CopyData>,
    /// With the picture of waves.
    pub waters: Option<(WatersData, Arc<Model>)>,
    /// The camera is under water.
    pub submerged: bool,
    /// About how many copies each scatter has, drawn or not.
    pub planted: Vec<u64>,
}

/// Adds scenery to a layout.
struct Builder<'a> {
    layout: &'a mut Layout,
    land: &'a Land,
    view: &'a View,
    sight: Sight,
    assets: &'a Assets,
    /// Metres east and south that the air has moved.
    drift: DVec2,
    snow: f64,
    drawn: terrain::Drawn,
    scenery: Scenery,
}

impl Builder<'_> {
    /// `label` is as in [`crate::scene::Scene::labels`].
    fn push(&mut self, instance: Instance, feature: Feature, label: usize, bounds: Bounds) {
        let bounds = bounds.transformed(&DAffine3::from_mat3(self.sight.upright));
        self.layout.instances.push(Instance { feature: Some(feature), label, bounds, ..instance });
    }
}

impl Scenery {
    pub fn new(layout: &mut Layout, view: &View, lights: &[Light], sky: Option<&Sky>, assets: &Assets) -> Result<Self> {
        let Some(land) = layout.land.clone() else { return Ok(Self::default()) };
        let (drift, snow) = sky.map(|sky| (sky.past.history.drift, sky.surface[2])).unwrap_or_default();
        let sight = Sight::new(layout, &land, view, lights);
        let mut builder = Builder {
            layout,
            land: &land,
            view,
            sight,
            assets,
            drift,
            snow,
            drawn: Default::default(),
            scenery: Self::default(),
        };
        builder.add_terrain()?;
        builder.add_water();
        builder.add_scatter()?;
        Ok(builder.scenery)
    }
}
