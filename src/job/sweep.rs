//! A lidar's frame: its sweep, cast and written.

use super::plan::{Plan, PlannedFrame};
use super::worlds::Worlds;
use super::write::{Written, span};
use crate::error::{Result, Warning};
use crate::output::{self, FrameEntry, LidarEntry};
use crate::render::{Casting, Renderer};
use crate::scene::{Aov, Scene};
use crate::world::{Beam, Instance, Point, World, lineage};
use std::path::PathBuf;

/// The top of the chain of parents that an object is in.
fn root(scene: &Scene, name: &str) -> Option<usize> {
    let chain =
        std::iter::successors(scene.objects.get_full(name), |(.., it)| scene.objects.get_full(it.parent.as_ref()?));
    chain.last().map(|(index, ..)| index)
}

pub struct Swept {
    pub world: World,
    pub points: Vec<Point>,
    /// By id.
    pub classes: Vec<u32>,
}

pub fn take(
    plan: &Plan,
    frame: &PlannedFrame,
    (worlds, renderer): (&mut Worlds, &mut Renderer),
    entry: &mut FrameEntry,
) -> Result<Swept> {
    let (world, sweep) = worlds.sweep(plan, frame)?;
    let (scene, lidar) = (world.scene(), &sweep.lidar);
    let (object_ids, classes) = plan.labels(frame, scene)?;
    let carrier = lidar.mount.as_ref().filter(|_| lidar.ignore_carrier).and_then(|mount| root(scene, &mount.object));
    let group_of = |instance: &Instance| (carrier.is_none() || lineage(scene, instance).last() != carrier).then_some(0);
    let mut beams = sweep.beams();
    // One more asks whether it is under a roof.
    beams.push(Beam {
        origin: world.view.position,
        direction: scene.up.vector(),
        span: [0.0, lidar.range[1]],
        group: 0,
    });
    let casting = Casting { beams: &beams, group_of: &group_of, fronts: false, object_ids: &object_ids, pass: "lidar" };
    let (mut found, passes) = renderer.cast(&world, &casting)?;
    let sheltered = beams.pop().and(found.pop()).is_some_and(|roof| roof.hit[0] > 0);
    if let Some(id) = scene.terrain_id(&object_ids) {
        let (mut surfaces, ids): (Vec<_>, Vec<_>) = found.iter().map(|struck| (struck.surface, struck.id)).unzip();
        world.refine_terrain(&mut surfaces, (&ids, id), |index| Some([beams[index].origin, beams[index].direction]));
        found.iter_mut().zip(surfaces).for_each(|(struck, surface)| struck.surface = surface);
    }
    let points = sweep.points(&world, (&beams, &found), sheltered, scene.chance());
    entry.add_passes(passes, false);
    entry.counters.add("rays", beams.len() as u64);
    (entry.size, entry.lidar) = (world.view.size, Some(LidarEntry::new(&sweep, &points)));
    entry.describe(&world, &object_ids);
    entry.classes = Some(classes.named());
    Ok(Swept { world, points, classes: classes.by_id })
}

pub fn write(swept: &Swept, files: &[(Aov, PathBuf, crate::scene::Format)], mut entry: FrameEntry) -> Result<Written> {
    let began = std::time::Instant::now();
    for (aov, path, format) in files {
        let bytes = output::encode_points(&swept.points, &swept.classes, *format).map_err(crate::Error::input)?;
        output::write(path, &bytes)?;
        entry.digests.insert(aov.name(), output::digest(&bytes));
    }
    let empty =
        || Warning::new("empty-view", format!("capture `{}` has sweeps in which no ray returns", entry.capture));
    let (scene, warnings) = (swept.world.scene().clone(), Vec::from_iter(swept.points.is_empty().then(empty)));
    Ok(Written { entry, scene, picture: None, streamed: None, warnings, span: span(began) })
}
