//! Loads a plan's assets, and builds the world of any of its frames.

use super::plan::{Plan, PlannedFrame};
use crate::assets::{Assets, Model};
use crate::error::{Error, Result, Warning};
use crate::render::Request;
use crate::scene::{self, Aov, Format, KeyPath, Scene, Target};
use crate::world::{Layout, Tour, World};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Worlds {
    pub plan: Plan,
    assets: Arc<Assets>,
    models: Vec<Arc<Model>>,
    /// The tour of the capture that was last asked for.
    tour: (usize, Tour),
}

impl Worlds {
    /// Textures are still decoding when this returns.
    pub fn load(plan: Plan, assets: Arc<Assets>) -> Result<Self> {
        let origins = &plan.project.origins;
        let model = |(file, setting): &(&PathBuf, &KeyPath)| {
            assets.model(file).map_err(|error| error.at(origins.find(setting)))
        };
        let environment = |file: &PathBuf| {
            assets
                .environment(file)
                .map(drop)
                .map_err(|error| error.at(origins.find(&KeyPath::of(&["environment", "map"]))))
        };
        // Plain threads wait for each asset: a pool thread that waited could be handed the work it waits for.
        let (models, environments) = std::thread::scope(|scope| {
            let environments = scope.spawn(|| {
                plan.uses_studio.then(|| assets.studio());
                plan.environments.iter().try_for_each(environment)
            });
            let models: Vec<_> = Vec::from_iter(&plan.models).par_iter().map(model).collect();
            (models, environments.join().expect("loading does not panic"))
        });
        let models = models.into_iter().collect::<Result<_>>()?;
        environments?;
        let mut worlds = Self { plan, assets, models, tour: Default::default() };
        worlds.plan.check_outputs(&worlds.inputs()?)?;
        (0..worlds.plan.frames.len()).try_for_each(|index| worlds.check_camera(index))?;
        Ok(worlds)
    }

    /// Every file that the pictures depend on.
    pub fn inputs(&self) -> Result<IndexSet<PathBuf>> {
        let (project, of_models) = (&self.plan.project, self.models.iter().flat_map(|model| &model.files));
        Ok(project
            .files
            .iter()
            .chain(&project.script.inputs()?)
            .chain(of_models)
            .chain(&self.plan.environments)
            .cloned()
            .collect())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.models.iter().flat_map(|model| &model.warnings)
    }

    /// Waits for every texture, and reports the first that is broken.
    pub fn verify_textures(&self) -> Result<()> {
        self.models.iter().flat_map(|model| &model.textures).try_for_each(|texture| texture.verify())
    }

    fn check_camera(&mut self, index: usize) -> Result<()> {
        crate::signal::check()?;
        let frame = &self.plan.frames[index];
        let mut scene = self.plan.scene(frame.capture, frame.changes)?;
        let camera = &scene.camera;
        let aims_at_objects = camera.position.is_some() && !matches!(camera.target, Some(Target::Point(_)));
        if aims_at_objects || camera.follow.is_some() || matches!(camera.target, Some(Target::Object(_))) {
            return self.view(index, scene).map(drop);
        }
        // No object can make this camera degenerate, and laying them out is most of the cost.
        (scene.objects, scene.camera.frame) = (IndexMap::new(), None);
        Tour::default()
            .view(&Layout::new(Arc::new(scene), &self.assets)?)
            .map(drop)
            .map_err(|fault| self.plan.explain(fault, frame))
    }

    fn view(&mut self, index: usize, scene: Scene) -> Result<(Layout, crate::world::View)> {
        let frame = &self.plan.frames[index];
        let layout = Layout::new(Arc::new(scene), &self.assets)?;
        if self.tour.0 != frame.capture {
            self.tour = (frame.capture, Tour::default());
        }
        let (missing, tour) = (self.tour.1.missing(&layout.scene), &mut self.tour.1);
        if !missing.is_empty() {
            // With no stops, no object moves, and any frame stands for all.
            tour.visit(&layout, if self.plan.tour.is_empty() { &missing } else { &[] });
            for stop in &self.plan.tour {
                let scene = self.plan.scene(frame.capture, *stop)?;
                scene::check(&scene).map_err(|fault| self.plan.project.origins.explain(fault))?;
                tour.visit(&Layout::new(Arc::new(scene), &self.assets)?, &missing);
            }
        }
        let view = tour.view(&layout).map_err(|fault| self.plan.explain(fault, frame))?;
        Ok((layout, view))
    }

    pub fn world(&mut self, index: usize) -> Result<World> {
        let frame = &self.plan.frames[index];
        let (layout, view) = self.view(index, self.plan.scene(frame.capture, frame.changes)?)?;
        self.assets.release_unused();
        World::new(layout, view, &self.tour.1, &self.assets)
    }

    /// What the renderer must produce for a frame's files.
    pub fn request(&self, frame: &PlannedFrame, scene: &Scene) -> Result<Request> {
        let format = frame.files[0].2;
        let mut request = Request {
            linear: format == Format::Exr,
            deep: format == Format::Png && scene.output.bit_depth == Some(16),
            opaque: format == Format::Jpeg,
            truth: frame.files.len() > 1,
            object_ids: Vec::new(),
        };
        if let Some((.., format)) = frame.files.iter().find(|(aov, ..)| *aov == Aov::Id) {
            request.object_ids = self.plan.project.resolver.object_ids(&self.plan.spool.get(frame.changes)?, scene);
            let drawn = &request.object_ids[..scene.objects.len() + usize::from(scene.ground.enabled)];
            if *format == Format::Png && drawn.iter().any(|id| *id > 65_535) {
                return Err(Error::input("PNG holds ids up to 65,535; write EXR, with -o '{aov}/####.exr'"));
            }
        }
        Ok(request)
    }
}
