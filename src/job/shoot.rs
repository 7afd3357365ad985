//! The renders that a frame needs: its colour, its highlights and its debug outputs.

use super::develop::Take;
use super::formats;
use super::plan::{Plan, PlannedFrame};
use crate::error::{Error, Result};
use crate::render::{Pending, Renderer, Request, Show};
use crate::scene::{Aov, Format, Scene};
use crate::world::World;

pub fn request(plan: &Plan, frame: &PlannedFrame, scene: &Scene) -> Result<Request> {
    let format = frame.files[0].2;
    let mut request = Request {
        show: Show::Color,
        linear: format == Format::Exr,
        deep: format == Format::Png && scene.output.bit_depth == Some(16),
        opaque: !format.has_alpha(),
        truth: formats::needs_truth(scene),
        hits: scene.output.has_flow(),
        object_ids: Vec::new(),
    };
    let of_ids = frame.files.iter().find(|(aov, ..)| matches!(aov, Aov::Id | Aov::Debug)).map(|file| file.2);
    // The terrain's depths are refined where its id shows.
    if of_ids.is_some() || request.truth && scene.terrain.is_some() {
        request.object_ids = plan.project.resolver.object_ids(&plan.spool.get(frame.changes)?, scene);
        let drawn =
            &request.object_ids[..request.object_ids.len() - usize::from(!scene.ground.enabled && !scene.has_land())];
        if of_ids == Some(Format::Png) && drawn.iter().any(|id| *id > 65_535) {
            return Err(Error::input(formats::TOO_MANY_IDS));
        }
    }
    Ok(request)
}

pub fn start(renderer: &mut Renderer, request: &Request, label: String, world: World) -> Result<Take<Pending>> {
    let (scene, color) = (world.scene().clone(), renderer.start(&world, request)?);
    let needs_matte = scene.output.crop.enabled && scene.shows_environment();
    let matte = needs_matte
        .then(|| renderer.start(&world, &Request { show: Show::Matte, ..Request::default() }))
        .transpose()?;
    let terrain_id = scene.terrain.as_ref().and(request.object_ids.get(scene.objects.len() + 1).copied());
    let mut take = Take { world, label, color, terrain_id, matte, highlights: Vec::new(), views: Vec::new() };
    let wants = |aov: &Aov| scene.output.aovs.contains(aov) || scene.output.aovs.contains(&Aov::Debug);
    for aov in scene.output.aovs.iter().any(|aov| *aov > Aov::Id).then(Aov::views).into_iter().flatten().filter(wants) {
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
