//! Loads a plan's assets, and builds the world of any of its frames.

use super::emitters::EmitterLog;
use super::past::Chronicle;
use super::plan::{Plan, PlannedFrame};
use super::setup::{Recollection, Scope, Setup};
use super::spool::Ticket;
use crate::assets::{Assets, Model};
use crate::error::{Result, Warning, suggestion};
use crate::land::Land;
use crate::scene::{self, Edit, Fault, KeyPath, ModelSource, PartName, Target};
use crate::world::{
    Layout, Motion, Neighbour, Past, Stock, Sweep, Tour, View, World, anchor, check_masks, check_names, mounting,
    place_of, settle, species_of,
};
use glam::DVec3;
use indexmap::IndexMap;
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Worlds {
    assets: Arc<Assets>,
    /// With the images that materials name.
    models: IndexMap<u64, Arc<Model>>,
    /// By capture.
    tours: HashMap<usize, Tour>,
    /// Where helpers were in the earlier frames that the last one read, by capture.
    trails: HashMap<(usize, String), HashMap<Ticket, DVec3>>,
    emitters: EmitterLog,
    /// Tells the films of this run from those of others on the same device.
    pub(super) id: u64,
    pub(super) recalled: Recollection,
    /// For the frames that the plan does not have.
    pub(super) chronicle: Chronicle,
}

impl Worlds {
    /// Textures are still decoding when this returns.
    pub fn load(plan: &Plan, assets: Arc<Assets>) -> Result<Self> {
        assets.keep_models(|source| plan.needs.models.contains_key(source));
        let (id, (models, tours, emitters, trails, recalled, chronicle)) =
            (crate::assets::unique_id(), Default::default());
        let mut worlds = Self { assets, models, tours, emitters, trails, id, recalled, chronicle };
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
        let origin = || plan.project.origins.find(&KeyPath::of(&["render"]));
        let stock = Stock::new(&scene, &self.assets).map_err(|error| error.at(origin()))?;
        let masks = if scene.has_masks() { check_masks(&scene, &self.assets)? } else { Ok(()) };
        stock.check(&scene).and(masks).map_err(|fault| plan.explain(fault, frame))?;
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
            let cells = plan.project.cells(&scene).map_err(|fault| plan.explain(fault, frame))?;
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
            let (mut last, mut points) = (std::mem::take(known), Vec::new());
            last.retain(|_, _| cell.is_none());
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
        Ok((World::new(layout, (view, past), &self.tours[&frame.capture], false, true, &self.assets)?, sweep))
    }

    /// The objects and the camera at the time of some changes.
    pub(super) fn place(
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
        self.lay_out(plan, frame, scene, cell)
    }

    /// The same, so many seconds after a frame.
    pub(super) fn place_between(
        &mut self,
        Scope { plan, frame, edit, .. }: Scope,
        seconds: f64,
    ) -> Result<(Layout, View)> {
        let is_alone = plan.project.description.is_randomised;
        let [next, before] = plan
            .timeline
            .neighbours(frame.frame)
            .map(|other| other.filter(|_| !is_alone).map(|other| plan.spool.get(other)).transpose());
        let changes = plan.spool.get(frame.changes)?.shifted(&[next?, before?], seconds);
        self.lay_out(plan, frame, plan.project.resolver.scene(changes, plan.project.edits(frame.capture, edit)), edit)
    }

    fn lay_out(
        &mut self,
        plan: &Plan,
        frame: &PlannedFrame,
        scene: scene::Scene,
        cell: Option<&Edit>,
    ) -> Result<(Layout, View)> {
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

    fn with_helpers(
        &mut self,
        Scope { plan, frame, edit, .. }: Scope,
        (mut layout, mut view): (Layout, View),
    ) -> Result<(Layout, View)> {
        let without = layout.instances.len();
        self.add_helpers(plan, frame, &mut layout, edit)?;
        // Its near and far limits take them in.
        if layout.instances.len() > without {
            view = self.view(plan, frame, &layout, edit)?;
        }
        Ok((layout, view))
    }

    pub(super) fn setup(&mut self, scope: Scope) -> Result<Setup> {
        let Scope { plan, frame, cell, edit } = scope;
        let placed = self.place(plan, frame, frame.changes, edit)?;
        let (layout, view) = self.with_helpers(scope, placed)?;
        let emitting = self.emitters.until(plan, frame, edit, &layout.scene)?;
        let mut past =
            Past { history: frame.pasts.get(cell).cloned().unwrap_or_default(), motion: Motion::default(), emitting };
        if let Some(others) = plan.motion(frame, &layout.scene) {
            let [a, b, c] = others.map(|other| match other == frame.changes {
                true => Ok(view),
                false => self.place(plan, frame, other, edit).map(|(_, view)| view),
            });
            past.motion = Motion::through([a?, b?, c?], plan.project.fps);
        }
        Ok(Setup { layout, view, past })
    }

    /// So many seconds after a frame's own setup, whose exposure and weather it keeps.
    pub(super) fn setup_between(&mut self, scope: Scope, own: &Setup, seconds: f64) -> Result<Setup> {
        let placed = self.place_between(scope, seconds)?;
        let (layout, view) = self.with_helpers(scope, placed)?;
        let emitting = self.emitters.until(scope.plan, scope.frame, scope.edit, &layout.scene)?;
        let mut setup = Setup { layout, view, past: Past { emitting, ..own.past.clone() } };
        setup.scene().render.exposure = own.layout.scene.render.exposure;
        Ok(setup)
    }

    pub(super) fn build(&self, scope: Scope, Setup { layout, view, past }: Setup, is_drawn: bool) -> Result<World> {
        World::new(layout, (view, past), &self.tours[&scope.frame.capture], !scope.frame.still, is_drawn, &self.assets)
    }

    /// The world of the first frame, or of its first cell, to look into.
    pub fn first(&mut self, plan: &Plan) -> Result<World> {
        let (frame, cells) = (&plan.frames[0], plan.cells_of(&plan.frames[0])?);
        let scope = Scope { plan, frame, cell: 0, edit: cells[0].1.as_ref() };
        self.setup(scope).and_then(|setup| self.build(scope, setup, true))
    }

    /// The next frame and the one before, if motion vectors lead there.
    pub(super) fn neighbours(
        &mut self,
        Scope { plan, frame, edit, .. }: Scope,
        scene: &scene::Scene,
    ) -> Result<[Option<Neighbour>; 2]> {
        let [next, before] = plan.neighbours(frame, scene).map(|other| {
            let placed =
                other.filter(|_| scene.output.has_flow()).map(|other| self.place(plan, frame, other, edit)).transpose();
            placed.map(|placed| placed.map(|(layout, view)| Neighbour::new(layout, view)))
        });
        Ok([next?, before?])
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
