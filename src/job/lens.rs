//! Joins the faces of a lens. Colour is resampled from them; ground truth comes from a ray through each pixel.

use super::develop::Take;
use crate::error::Result;
use crate::gpu::PassTime;
use crate::imaging::{self, Picture, remap};
use crate::render::{Casting, Rendered, Renderer, Request};
use crate::scene::Aov;
use crate::world::{Beam, Face, Feature, Instance, Layout, Rays, Struck, World};

/// Whether rays cannot find it as it is drawn: it bends in the wind, or faces the camera.
fn needs_raster(layout: &Layout, instance: &Instance) -> bool {
    matches!(instance.feature, Some(Feature::Clump { .. })) || layout.mesh(instance).attributes.is_strokes()
}

/// What a face is rendered with.
pub fn face_request(request: &Request, face: &World) -> Request {
    let rastered = request.truth && face.layout.instances.iter().any(|instance| needs_raster(&face.layout, instance));
    let highlights =
        face.scene().overlays.values().any(|overlay| overlay.r#type.is_some_and(|kind| kind.is_highlight()));
    Request { truth: rastered || highlights, hits: rastered, ..request.clone() }
}

/// What the nearest pixel of a face has of such instances.
fn rastered(face: &Face, take: &Take<Picture>, direction: glam::DVec3) -> Option<Struck> {
    let (picture, layout) = (&take.color, &take.world.layout);
    let at = face.pixel(face.plane(direction)?).as_uvec2().min(glam::UVec2::from(picture.size) - 1);
    let index = picture.index(at.x, at.y);
    let (hit, mut surface): ([u32; 4], _) = (bytemuck::cast(*picture.flows.get(index)?), picture.surfaces[index]);
    surface[3] /= face.axes.z_axis.dot(direction) as f32;
    let struck = Struck {
        surface,
        albedo: picture.albedos.get(index).copied().unwrap_or_default(),
        hit,
        id: picture.objects[index],
    };
    needs_raster(layout, &layout.instances[hit[0].checked_sub(1)? as usize]).then_some(struck)
}

fn add_truth(
    renderer: &mut Renderer,
    (whole, picture): (&World, &mut Picture),
    faces: &[(Face, Take<Picture>)],
    request: &Request,
) -> Result<Vec<PassTime>> {
    let (rays, view, mut passes) = (Rays::new(&whole.view), &whole.view, Vec::new());
    let (mut all, mut shares) = (vec![Struck::default(); view.area()], vec![Vec::new(); faces.len()]);
    for (index, direction) in
        rays.directions.iter().enumerate().filter(|(_, direction)| direction.length_squared() > 0.0)
    {
        let facing = |face: &usize| faces[*face].0.axes.z_axis.dot(*direction);
        shares[(0..faces.len()).max_by(|a, b| facing(a).total_cmp(&facing(b))).expect("a lens has a face")].push(index);
    }
    for ((face, take), pixels) in faces.iter().zip(shares) {
        let beam = |index: &usize| {
            let ([origin, direction], slant) =
                (rays.at(*index).expect("it has a direction"), face.axes.z_axis.dot(rays.directions[*index]));
            Beam { origin, direction, span: [face.view.near / slant, face.view.far / slant], group: 0 }
        };
        let (beams, layout): (Vec<_>, _) = (pixels.iter().map(beam).collect(), &take.world.layout);
        let group_of = |instance: &Instance| (!needs_raster(layout, instance)).then_some(0);
        let casting = Casting {
            beams: &beams,
            group_of: &group_of,
            fronts: true,
            object_ids: &request.object_ids,
            pass: "truth",
        };
        let (found, times) = renderer.cast(&take.world, &casting)?;
        passes.extend(times);
        for (index, cast) in pixels.into_iter().zip(found) {
            let nearer = rastered(face, take, rays.directions[index])
                .filter(|it| cast.hit[0] == 0 || it.surface[3] < cast.surface[3]);
            all[index] = nearer.unwrap_or(cast);
            // Objects have the same numbers in every face, and the scenery does not.
            if all[index].hit[0]
                .checked_sub(1)
                .is_some_and(|instance| layout.instances[instance as usize].object.is_none())
            {
                all[index].hit[0] = u32::MAX;
            }
        }
    }
    (picture.surfaces, picture.objects) = all.iter().map(|struck| (struck.surface, struck.id)).unzip();
    picture.albedos = all.iter().take_while(|_| request.albedo).map(|struck| struck.albedo).collect();
    picture.flows = all.iter().take_while(|_| request.hits).map(|struck| bytemuck::cast(struck.hit)).collect();
    Ok(passes)
}

/// `takes` are those of the world's faces, in order.
pub fn join(
    renderer: &mut Renderer,
    whole: World,
    takes: Vec<Take<Picture>>,
    request: &Request,
) -> Result<(Take<Picture>, Vec<PassTime>)> {
    let mut faces: Vec<_> = whole.faces.iter().copied().zip(takes).collect();
    for (_, Take { color, highlights, .. }) in &mut faces {
        highlights.drain(..).for_each(|(overlay, alone)| imaging::highlight(color, &alone, &overlay));
    }
    let joined = |pick: &dyn Fn(&Take<Picture>) -> &Picture, transparent: bool| {
        remap(&whole.view, &Vec::from_iter(faces.iter().map(|(face, take)| (face, pick(take)))), transparent)
    };
    let first = &faces[0].1;
    let mut color = joined(&|take| &take.color, whole.scene().is_transparent() && !request.opaque);
    let matte = first.matte.as_ref().map(|_| joined(&|take| take.matte.as_ref().expect("all faces are alike"), true));
    // Textures have sizes of their own.
    let view = |(index, (aov, own)): (usize, &(Aov, Picture))| {
        (*aov, if *aov < Aov::TextureIds { joined(&|take| &take.views[index].1, false) } else { own.clone() })
    };
    let (views, label) = (first.views.iter().enumerate().map(view).collect(), first.label.clone());
    let mut passes = Vec::new();
    if super::shoot::is_finished_whole(&whole) {
        let pending = renderer.develop(&whole, request, renderer.load_film(&color)?, None)?;
        Rendered { picture: color, passes, .. } = renderer.finish(pending)?;
    }
    if request.truth {
        passes.extend(add_truth(renderer, (&whole, &mut color), &faces, request)?);
    }
    Ok((Take { world: whole, label, color, matte, highlights: Vec::new(), views }, passes))
}
