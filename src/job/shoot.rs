//! The renders that a frame needs: its colour, its highlights and its debug outputs.

use super::develop::Take;
use super::plan::{Plan, PlannedFrame};
use super::setup::{Scope, Setup};
use super::shutter::{Aim, Sitting};
use super::worlds::Worlds;
use super::{formats, lens};
use crate::error::{Error, Result};
use crate::gpu::PassTime;
use crate::render::{Pending, Renderer, Request, Show, Touches};
use crate::scene::{Aov, Classes, Format, Scene};
use crate::world::World;

pub fn request(plan: &Plan, frame: &PlannedFrame, scene: &Scene) -> Result<(Request, Classes)> {
    let (format, truth) = (frame.files[0].2, formats::needs_truth(scene));
    let (object_ids, classes) = if truth { plan.labels(frame, scene)? } else { Default::default() };
    let drawn = &object_ids[..object_ids.len().saturating_sub(usize::from(!scene.ground.enabled && !scene.has_land()))];
    let as_png = frame.files.iter().any(|(aov, _, format)| (*aov, *format) == (Aov::Id, Format::Png));
    if as_png && drawn.iter().any(|id| *id > 65_535) {
        return Err(Error::input(formats::TOO_MANY_IDS));
    }
    let request = Request {
        show: Show::Color,
        linear: format == Format::Exr || scene.output.bit_depth == Some(32),
        deep: format != Format::Exr && scene.output.bit_depth == Some(16),
        opaque: !format.has_alpha(),
        bare: false,
        truth,
        normals: scene.output.wants(Aov::Normal) || scene.terrain.is_some() || plan.capture(frame).check.is_some(),
        hits: scene.output.has_flow(),
        albedo: scene.output.wants(Aov::Albedo),
        object_ids,
    };
    Ok((request, classes))
}

/// The renders of one world, or of its faces.
pub struct Shot<T> {
    /// If it has faces.
    pub whole: Option<World>,
    pub takes: Vec<Take<T>>,
}

/// Starts the renders of one frame.
pub struct Shoot<'a> {
    pub worlds: &'a mut Worlds,
    pub renderer: &'a mut Renderer,
    /// The passes of the renders that no picture waits for.
    pub spent: Vec<PassTime>,
    /// The last of those.
    aside: Option<Pending>,
}

/// Whether the picture of a lens is finished after its faces are joined.
pub fn is_finished_whole(world: &World) -> bool {
    !world.faces.is_empty() && (world.scene().needs_film() || !Touches::of(world).is_empty())
}

/// Whether the colour comes from other worlds than the frame's own.
fn is_indirect(scene: &Scene) -> bool {
    scene.has_true_blur() || scene.render.scale != 1.0
}

impl<'a> Shoot<'a> {
    pub fn new(worlds: &'a mut Worlds, renderer: &'a mut Renderer) -> Self {
        Self { worlds, renderer, spent: Vec::new(), aside: None }
    }

    fn settle(&mut self) -> Result<()> {
        self.aside
            .take()
            .map_or(Ok(()), |pending| self.renderer.finish(pending).map(|done| self.spent.extend(done.passes)))
    }

    /// Waits for the render that was set aside before, so that the host stays one ahead.
    pub fn set_aside(&mut self, pending: Pending) -> Result<()> {
        self.settle().map(|()| self.aside = Some(pending))
    }

    pub fn finish(mut self) -> Result<Vec<PassTime>> {
        self.settle().map(|()| self.spent)
    }

    pub fn exposed_setup(&mut self, scope: Scope) -> Result<Setup> {
        let mut setup = self.worlds.setup(scope)?;
        setup.expose(self.exposure(scope, &setup.layout.scene)?);
        Ok(setup)
    }

    /// A cell's world, with its setup if more worlds are to be built from that.
    pub fn world(&mut self, scope: Scope) -> Result<(World, Option<Setup>)> {
        let setup = self.exposed_setup(scope)?;
        let scene = setup.layout.scene.clone();
        let kept = (scene.needs_film() || setup.view.has_lens()).then(|| setup.clone());
        let is_drawn = !is_indirect(&scene)
            || formats::needs_truth(&scene)
            || !scene.output.aovs.is_empty()
            || scene.output.crop.enabled;
        let neighbours = self.worlds.neighbours(scope, &scene)?;
        self.worlds
            .recalled
            .forget_before(scope.frame.capture, scope.frame.frame.saturating_sub(scope.plan.timeline.lookback));
        Ok((World { neighbours, ..self.worlds.build(scope, setup, is_drawn)? }, kept))
    }

    fn color(&mut self, sitting: Sitting, world: &World) -> Result<Pending> {
        let (scene, request) = (world.scene(), sitting.request);
        if !scene.needs_film() {
            return self.renderer.start(world, request);
        }
        if !is_indirect(scene) {
            let (film, pending) = self.filtered(sitting, Some(world))?;
            return self.renderer.develop(world, request, film, Some(pending));
        }
        let (film, source) =
            if scene.has_true_blur() { self.integrated(sitting)? } else { self.filtered(sitting, None)? };
        let truth = request.truth.then(|| self.renderer.survey(world, request)).transpose()?;
        let mut pending = self.renderer.develop(world, request, film, truth)?;
        pending.source = Some(source.into());
        Ok(pending)
    }

    pub fn start(
        &mut self,
        scope: Scope,
        request: &Request,
        label: String,
        (world, setup): (World, Option<Setup>),
    ) -> Result<Shot<Pending>> {
        let aim = Aim { face: None, scale: world.scene().render.scale };
        let Some(setup) = setup.as_ref().filter(|_| !world.faces.is_empty()) else {
            let color = match &setup {
                Some(setup) => self.color(Sitting { scope, setup, aim, request }, &world)?,
                None => self.renderer.start(&world, request)?,
            };
            return Ok(Shot { whole: None, takes: vec![take(self.renderer, request, label, world, color)?] });
        };
        let (bare, mut takes) = (is_finished_whole(&world), Vec::new());
        for face in &world.faces {
            let own = self.worlds.build(scope, Setup { view: face.view, ..setup.clone() }, true)?;
            let of_face = Request { bare, linear: bare || request.linear, ..lens::face_request(request, &own) };
            let aim = Aim { face: Some((*face, world.view.focal)), ..aim };
            let color = self.color(Sitting { scope, setup, aim, request: &of_face }, &own)?;
            takes.push(take(self.renderer, request, label.clone(), own, color)?);
        }
        Ok(Shot { whole: Some(world), takes })
    }
}

/// Starts the further renders of a world.
fn take(
    renderer: &mut Renderer,
    request: &Request,
    label: String,
    world: World,
    color: Pending,
) -> Result<Take<Pending>> {
    let scene = world.scene().clone();
    let needs_matte = scene.output.crop.enabled && scene.shows_environment();
    let matte = needs_matte
        .then(|| renderer.start(&world, &Request { show: Show::Matte, ..Request::default() }))
        .transpose()?;
    let mut take = Take { world, label, color, matte, highlights: Vec::new(), views: Vec::new() };
    for aov in scene
        .output
        .aovs
        .iter()
        .any(|aov| *aov > Aov::Id)
        .then(Aov::views)
        .into_iter()
        .flatten()
        .filter(|aov| scene.output.wants(*aov))
    {
        let request = Request { show: Show::View(aov), linear: request.linear, ..Request::default() };
        take.views.push((aov, renderer.start(&take.world, &request)?));
    }
    for (_, overlay) in
        scene.shown_overlays().into_iter().filter(|(_, overlay)| overlay.r#type.is_some_and(|kind| kind.is_highlight()))
    {
        let alone = take.world.isolated(take.world.layout.chosen(overlay.object.as_deref(), overlay.part.as_ref()));
        take.highlights.push((
            overlay.clone(),
            renderer.start(&alone, &Request { show: Show::Facing, truth: true, ..Request::default() })?,
        ));
    }
    Ok(take)
}
