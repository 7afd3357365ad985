//! Loads a plan's assets, and builds the world of any of its frames.

use super::emitters::EmitterLog;
use super::plan::{Plan, PlannedFrame};
use super::spool::Ticket;
use crate::assets::{Assets, Model};
use crate::error::{Result, Warning, suggestion};
use crate::land::Land;
use crate::scene::{self, Edit, Fault, KeyPath, ModelSource, PartName, Target};
use crate::world::{
    Layout, Motion, Neighbour, Past, Sweep, Tour, View, World, anchor, check_names, mounting, place_of, settle,
    species_of,
};
use glam::DVec3;
use indexmap::IndexMap;
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A whole frame, or one cell of its contact sheet.
pub struct Cell {
    pub label: String,
    pub world: World,
    /// One for each of the world's `faces`.
    pub faces: Vec<World>,
}

pub struct Worlds {
    assets: Arc<Assets>,
    /// With the images that materials name.
    models: IndexMap<u64, Arc<Model>>,
    /// By capture.
    tours: HashMap<usize, Tour>,
    /// Where helpers were in the earlier frames that the last one read, by capture.
    trails: HashMap<(usize, String), HashMap<Ticket, DVec3>>,
    emitters: EmitterLog,
}

impl Worlds {
    /// Textures are still decoding when this returns.
    pub fn load(plan: &Plan, assets: Arc<Assets>) -> Result<Self> {
        assets.keep_models(|source| plan.needs.models.contains_key(source));
        let (models, tours, emitters, trails) = Default::default();
        let mut worlds = Self { assets, models, tours, emitters, trails };
        worlds.prepare(plan).map(|()| worlds)
    }

    /// Loads what the plan's present frames need, and checks them.
    pub fn prepare(&mut self, plan: &Plan) -> Result<()> {
        let (origins, needs, assets) = (&plan.project.origins, &plan.needs, &self.assets);
        let model = |(source, setting): &(&ModelSource, &KeyPath)| {
            assets.model(source).map_err(|error| error.at(origins.find(setting)))
        };
        let environment = |file: &PathBuf| {
            assets
                .environment(file)
                .map(drop)
                .map_err(|error| error.at(origins.find(&KeyPath::of(&["environment", "map"]))))
        };
        // A plain thread waits for the maps: a pool thread that waited could be handed the work it waits for.
        let (models, environments) = std::thread::scope(|scope| {
            let environments = scope.spawn(|| {
                needs.studio.then(|| assets.studio());
                needs.environments.iter().try_for_each(environment)
            });
            let models: Vec<_> = Vec::from_iter(&needs.models).par_iter().map(model).collect();
            (models, environments.join().expect("loading does not panic"))
        });
        self.models = models.into_iter().map(|model| model.map(|model| (model.id, model))).collect::<Result<_>>()?;
        crate::text::let_go();
        environments?;
        needs.slides.iter().try_for_each(|source| assets.slide(source.clone()).map(drop))?;
        plan.frames.iter().filter(|frame| frame.done.is_none()).try_for_each(|frame| self.check(plan, frame))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.models.values().flat_map(|model| &model.warnings)
    }

    /// Waits for every texture, and reports the first that is broken.
    pub fn verify_textures(&self) -> Result<()> {
        self.models.values().flat_map(|model| &model.textures).try_for_each(|texture| texture.verify())
    }

    /// Finds the faults that show only with the models loaded.
    fn check(&mut self, plan: &Plan, frame: &PlannedFrame) -> Result<()> {
        crate::signal::check()?;
        let mut scene = plan.scene(frame.capture, frame.changes, None)?;
        let camera = &scene.camera;
        let aims_at_objects = match camera.target {
            Some(Target::Point(_)) => camera.follow.is_some(),
            Some(Target::Object(_)) => true,
            None => camera.position.is_some() || camera.follow.is_some(),
        };
        if aims_at_objects
            || camera.from.is_some()
            || camera.mount.is_some()
            || scene.lidar().is_some()
            || scene.material_files().next().is_some()
            || scene.has_land()
            || scene.has_graphs()
            || scene.output.sheet.is_some()
            || scene.objects.values().any(|object| object.edits_its_model() || object.helper.is_some())
            || scene.overlays.values().any(|overlay| overlay.part.is_some())
        {
            let cells = plan.cells(&scene).map_err(|fault| plan.explain(fault, frame))?;
            for (_, cell) in cells {
                let (mut layout, _) = self.place(plan, frame, frame.changes, cell.as_ref())?;
                layout.weather(&mut Default::default(), &scene.ground.weathering, Default::default(), &self.assets)?;
                for (name, scatter) in &layout.scene.scatter {
                    let origin = || plan.project.origins.find(&KeyPath::of(&["scatter", name]));
                    let species = species_of(scatter, &self.assets).map_err(|error| error.at(origin()))?;
                    self.models.insert(species.source.id, species.source.clone());
                }
                layout.check_scatter(&self.assets)?;
                self.models.extend(
                    layout
                        .models
                        .into_iter()
                        .filter(|(_, model)| !model.looks.materials.is_empty() && model.parts.is_empty()),
                );
            }
            return Ok(());
        }
        // No object can make this frame fail, and laying them out is most of the cost.
        (scene.objects, scene.camera.frame) = (IndexMap::new(), None);
        Tour::default()
            .view(&Layout::new(Arc::new(scene), &self.assets)?, &self.assets)
            .map(drop)
            .map_err(|fault| plan.explain(fault, frame))
    }

    fn view(&mut self, plan: &Plan, frame: &PlannedFrame, layout: &Layout, cell: Option<&Edit>) -> Result<View> {
        if cell.is_some() {
            self.tours.remove(&frame.capture);
        }
        let tour = self.tours.entry(frame.capture).or_default();
        let missing = tour.missing(&layout.scene);
        if !missing.is_empty() {
            // With no stops, no object moves, and any frame stands for all.
            tour.visit(layout, if plan.timeline.tour.is_empty() { &missing } else { &[] });
            for stop in &plan.timeline.tour {
                let scene = plan.scene(frame.capture, *stop, cell)?;
                scene::check(&scene).map_err(|fault| plan.project.origins.explain(fault))?;
                tour.visit(&Layout::new(Arc::new(scene), &self.assets)?, &missing);
            }
        }
        if layout.scene.lidar().is_some() {
            return Ok(self.sweep_of(plan, frame, &layout.scene)?.view());
        }
        check_parts(layout).and_then(|()| tour.view(layout, &self.assets)).map_err(|fault| plan.explain(fault, frame))
    }

    /// With its objects on the ground.
    fn earlier(plan: &Plan, frame: &PlannedFrame, changes: Ticket, cell: Option<&Edit>) -> Result<Arc<scene::Scene>> {
        let mut scene = Arc::new(plan.scene(frame.capture, changes, cell)?);
        scene::check(&scene).map_err(|fault| plan.explain(fault, frame))?;
        settle(&mut scene).map(|_| scene)
    }

    fn sweep_of(&self, plan: &Plan, frame: &PlannedFrame, now: &scene::Scene) -> Result<Sweep> {
        let lidar = now.lidar().expect("the frame is a lidar's").clone();
        let pose = |scene: &scene::Scene| {
            let own = scene.lidar().unwrap_or(&lidar);
            let mount = own.mount.as_ref().filter(|mount| scene.objects.contains_key(&mount.object));
            let carrier = mount.map(|mount| anchor(scene, mount, &self.assets)).transpose().map_err(|error| {
                plan.explain(
                    Fault::new(
                        KeyPath::of(&["lidars", now.sensor.as_deref().unwrap_or_default(), "mount"]),
                        error.message,
                    ),
                    frame,
                )
            })?;
            Ok((scene.time, carrier.unwrap_or_default() * mounting(own, scene.up)))
        };
        let before = plan.timeline.before(frame.frame, frame.time, now.lookback()).into_iter();
        let poses = before.map(|(_, changes)| pose(&*Self::earlier(plan, frame, changes, None)?)).chain([pose(now)]);
        let duration = if lidar.instant { 0.0 } else { lidar.frames(now.fps) / now.fps };
        Ok(Sweep { poses: poses.collect::<Result<_>>()?, duration, lidar })
    }

    /// Adds the helpers that show other cameras and earlier frames.
    fn add_helpers(
        &mut self,
        plan: &Plan,
        frame: &PlannedFrame,
        layout: &mut Layout,
        cell: Option<&Edit>,
    ) -> Result<()> {
        let (assets, tour, trails) = (&self.assets, &self.tours[&frame.capture], &mut self.trails);
        let view_of = |layout: &Layout, name: &str| {
            tour.view_of(layout, &layout.scene.cameras[name], assets).map_err(|fault| plan.explain(fault, frame))
        };
        let trail_of = |name: &str, duration: f64| {
            let known = trails.entry((frame.capture, name.into())).or_default();
            let (last, mut points) =
                (Some(std::mem::take(known)).filter(|_| cell.is_none()).unwrap_or_default(), Vec::new());
            for (_, changes) in
                plan.timeline.before(frame.frame, frame.time, (duration * plan.project.fps).ceil() as u64)
            {
                let point = match last.get(&changes) {
                    Some(point) => *point,
                    None => match Self::earlier(plan, frame, changes, cell)? {
                        scene if scene.objects.contains_key(name) => place_of(&scene, name, assets)?.translation,
                        _ => continue,
                    },
                };
                points.push(*known.entry(changes).or_insert(point));
            }
            Ok(points)
        };
        layout.add_late_helpers(view_of, trail_of, assets)
    }

    /// The world of a lidar's frame.
    pub fn sweep(&mut self, plan: &Plan, frame: &PlannedFrame) -> Result<(World, Sweep)> {
        let (layout, view) = self.place(plan, frame, frame.changes, None)?;
        let (sweep, history) =
            (self.sweep_of(plan, frame, &layout.scene)?, frame.pasts.first().cloned().unwrap_or_default());
        let past = Past { history, ..Past::default() };
        Ok((World::new(layout, view, past, &self.tours[&frame.capture], false, &self.assets)?, sweep))
    }

    /// The objects and the camera at the time of some changes.
    fn place(
        &mut self,
        plan: &Plan,
        frame: &PlannedFrame,
        changes: Ticket,
        cell: Option<&Edit>,
    ) -> Result<(Layout, View)> {
        let scene = plan.scene(frame.capture, changes, cell)?;
        // The plan has checked the frame's own.
        if changes != frame.changes {
            scene::check(&scene).map_err(|fault| plan.explain(fault, frame))?;
        }
        Land::check(&scene).map_err(|fault| plan.explain(fault, frame))?;
        for (name, object) in scene.objects.iter().filter(|(_, object)| object.edits_its_model()) {
            let model = self.assets.model(&object.source().expect("only models have edits"))?;
            check_names(name, object, &model).map_err(|fault| plan.explain(fault, frame))?;
        }
        let layout = Layout::new(Arc::new(scene), &self.assets)?;
        let view = self.view(plan, frame, &layout, cell)?;
        self.assets.release_unused();
        Ok((layout, view))
    }

    /// Each cell of a frame.
    pub fn worlds(&mut self, plan: &Plan, frame: &PlannedFrame) -> Result<Vec<Cell>> {
        let plain =
            plan.project.resolver.outdoors(plan.spool.get(frame.changes)?, plan.project.edits(frame.capture, None));
        let world = |(index, (label, cell)): (usize, (String, Option<Edit>))| {
            let (mut layout, mut view) = self.place(plan, frame, frame.changes, cell.as_ref())?;
            let without = layout.instances.len();
            self.add_helpers(plan, frame, &mut layout, cell.as_ref())?;
            // Its near and far limits take them in.
            if layout.instances.len() > without {
                view = self.view(plan, frame, &layout, cell.as_ref())?;
            }
            let emitting = self.emitters.until(plan, frame, cell.as_ref(), &layout.scene)?;
            let mut past = Past {
                history: frame.pasts.get(index).cloned().unwrap_or_default(),
                motion: Motion::default(),
                emitting,
            };
            if let Some(others) = plan.motion(frame, &layout.scene) {
                let [a, b, c] = others.map(|other| match other == frame.changes {
                    true => Ok(view),
                    false => self.place(plan, frame, other, cell.as_ref()).map(|(_, view)| view),
                });
                past.motion = Motion::through([a?, b?, c?], plan.project.fps);
            }
            let [next, before] = plan.neighbours(frame, &layout.scene).map(|other| {
                let placed = other.map(|other| self.place(plan, frame, other, cell.as_ref())).transpose();
                placed.map(|placed| placed.map(|(layout, view)| Neighbour::new(layout, view)))
            });
            let build = |layout, view, past| {
                World::new(layout, view, past, &self.tours[&frame.capture], !frame.still, &self.assets)
            };
            let plain = view.has_lens().then(|| (layout.clone(), past.clone()));
            let world = World { neighbours: [next?, before?], ..build(layout, view, past)? };
            let faces = plain.iter().flat_map(|(layout, past)| {
                world.faces.iter().map(|face| build(layout.clone(), face.view, past.clone()))
            });
            Ok(Cell { label, faces: faces.collect::<Result<_>>()?, world })
        };
        plan.cells(&plain).map_err(|fault| plan.explain(fault, frame))?.into_iter().enumerate().map(world).collect()
    }
}

fn check_parts(layout: &Layout) -> Result<(), Fault> {
    for (name, overlay) in &layout.scene.overlays {
        let (Some(part), object) = (&overlay.part, overlay.object.as_deref()) else { continue };
        let all: Vec<_> = layout.chosen(object, None).collect();
        if !all.is_empty() && layout.chosen(object, Some(part)).next().is_none() {
            let names: indexmap::IndexSet<_> = all
                .iter()
                .filter_map(|index| layout.part_name(&layout.instances[*index]))
                .map(String::as_str)
                .collect();
            let message = match part {
                PartName::Node(node) => {
                    format!("the object has no node `{node}` with a mesh{}", suggestion(node, names))
                }
                PartName::Number(number) => format!("the object has {} parts, and none is number {number}", all.len()),
            };
            return Err(Fault::new(KeyPath::of(&["overlays", name, "part"]), message));
        }
    }
    Ok(())
}
