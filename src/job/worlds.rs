//! Loads a plan's assets, and builds the world of any of its frames.

use super::emitters::EmitterLog;
use super::plan::{Plan, PlannedFrame};
use super::spool::Ticket;
use crate::assets::{Assets, Model};
use crate::error::{Result, Warning, suggestion};
use crate::land::Land;
use crate::scene::{self, Edit, Fault, KeyPath, ModelSource, PartName, Target};
use crate::world::{Layout, Motion, Neighbour, Past, Tour, View, World, check_names, species_of};
use indexmap::IndexMap;
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Worlds {
    assets: Arc<Assets>,
    /// With the images that materials name.
    models: IndexMap<u64, Arc<Model>>,
    /// The tour of the capture that was last asked for.
    tour: (usize, Tour),
    emitters: EmitterLog,
}

impl Worlds {
    /// Textures are still decoding when this returns.
    pub fn load(plan: &Plan, assets: Arc<Assets>) -> Result<Self> {
        let (origins, needs) = (&plan.project.origins, &plan.needs);
        assets.keep_models(|source| needs.models.contains_key(source));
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
        let models = models.into_iter().map(|model| model.map(|model| (model.id, model))).collect::<Result<_>>()?;
        crate::text::let_go();
        environments?;
        needs.slides.iter().try_for_each(|source| assets.slide(source.clone()).map(drop))?;
        let mut worlds = Self { assets, models, tour: Default::default(), emitters: Default::default() };
        plan.frames.iter().filter(|frame| frame.done.is_none()).try_for_each(|frame| worlds.check(plan, frame))?;
        Ok(worlds)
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
            || scene.material_files().next().is_some()
            || scene.has_land()
            || scene.has_graphs()
            || scene.output.sheet.is_some()
            || scene.objects.values().any(|object| object.edits_its_model())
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
            .view(&Layout::new(Arc::new(scene), &self.assets)?)
            .map(drop)
            .map_err(|fault| plan.explain(fault, frame))
    }

    fn view(&mut self, plan: &Plan, frame: &PlannedFrame, layout: &Layout, cell: Option<&Edit>) -> Result<View> {
        if self.tour.0 != frame.capture || cell.is_some() {
            self.tour = (frame.capture, Tour::default());
        }
        let (missing, tour) = (self.tour.1.missing(&layout.scene), &mut self.tour.1);
        if !missing.is_empty() {
            // With no stops, no object moves, and any frame stands for all.
            tour.visit(layout, if plan.timeline.tour.is_empty() { &missing } else { &[] });
            for stop in &plan.timeline.tour {
                let scene = plan.scene(frame.capture, *stop, cell)?;
                scene::check(&scene).map_err(|fault| plan.project.origins.explain(fault))?;
                tour.visit(&Layout::new(Arc::new(scene), &self.assets)?, &missing);
            }
        }
        check_parts(layout).and_then(|()| tour.view(layout)).map_err(|fault| plan.explain(fault, frame))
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
        scene::check(&scene).map_err(|fault| plan.explain(fault, frame))?;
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

    /// The world of each cell of a frame, with its label.
    pub fn worlds(&mut self, plan: &Plan, frame: &PlannedFrame) -> Result<Vec<(String, World)>> {
        let plain =
            plan.project.resolver.outdoors(plan.spool.get(frame.changes)?, plan.project.edits(frame.capture, None));
        let world = |(index, (label, cell)): (usize, (String, Option<Edit>))| {
            let (layout, view) = self.place(plan, frame, frame.changes, cell.as_ref())?;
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
            let world = World::new(layout, view, past, &self.tour.1, !frame.still, &self.assets)?;
            Ok((label, World { neighbours: [next?, before?], ..world }))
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
