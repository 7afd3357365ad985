//! The renders that a frame needs: its colour, its highlights and its debug outputs.

use super::develop::Take;
use super::plan::{Plan, PlannedFrame};
use super::worlds::Cell;
use super::{formats, lens};
use crate::error::{Error, Result};
use crate::render::{Pending, Renderer, Request, Show};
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

pub fn start(renderer: &mut Renderer, request: &Request, Cell { label, world, faces }: Cell) -> Result<Shot<Pending>> {
    if faces.is_empty() {
        return Ok(Shot { whole: None, takes: vec![take(renderer, request, label, world)?] });
    }
    let takes = faces.into_iter().map(|face| take(renderer, &lens::face_request(request, &face), label.clone(), face));
    Ok(Shot { whole: Some(world), takes: takes.collect::<Result<_>>()? })
}

fn take(renderer: &mut Renderer, request: &Request, label: String, world: World) -> Result<Take<Pending>> {
    let (scene, color) = (world.scene().clone(), renderer.start(&world, request)?);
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
