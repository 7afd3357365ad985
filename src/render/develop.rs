//! The order of the effects that need a whole picture. A frame is exposed onto a film, which is then developed.

use super::blur::Share;
use super::film::{self, Film, Filter, Lab};
use super::frame::{Phases, tiles};
use super::guide::Guidance;
use super::pending::{Assembly, Pending, Tile};
use super::present::Presenter;
use super::{Renderer, Request};
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Frame};
use crate::imaging::Picture;
use crate::scene::BloomBlend;
use crate::world::{World, parameters};

/// One render onto a film.
#[derive(Default)]
pub struct Exposing<'a> {
    pub phases: Phases,
    pub guidance: Guidance<'a>,
    /// Earlier frames to share samples with, latest first.
    pub past: &'a [Film],
    /// It is for later frames to share, and is not filtered.
    pub is_raw: bool,
    pub share: Option<Share>,
}

pub struct Exposed {
    /// As it was rendered, and as it was then filtered.
    pub raw: Film,
    pub film: Film,
    /// With any ground truth, and no colour.
    pub pending: Pending,
}

/// The filters between a film and its glow.
fn filters(world: &World, film: &Film, is_bare: bool) -> Result<Vec<Filter>> {
    let (scene, size) = (world.scene(), world.view.size);
    let (render, finishes) = (&scene.render, !is_bare);
    let resizing = if film.size()[1] > size[1] { "REDUCE" } else { "ENLARGE" };
    let built_in = [
        (render.fxaa && finishes, Filter::new("fxaa", "FXAA", film.size(), &[])),
        (film.size() != size, Filter::new("scale", resizing, size, &[])),
        (render.sharpen.enabled && finishes, Filter::new("sharpen", "SHARPEN", size, &[render.sharpen.amount])),
    ];
    let mut filters: Vec<_> = built_in.into_iter().filter_map(|(on, filter)| on.then_some(filter)).collect();
    let passes = render.passes.values().zip(&world.stock.shaders).zip(1..).filter(|_| finishes);
    for ((pass, shader), mask) in passes {
        let numbers = parameters(pass, shader).map_err(|(_, why)| Error::input(why))?;
        let flags =
            [("MASKED", pass.objects.len() + pass.materials.len() > 0), ("GUIDED", film.guides.surfaces.is_some())];
        let mut filter = Filter::new("passes", "USER", size, numbers.as_flattened()).flags(flags);
        (filter.data.time, filter.data.mask) = (scene.time as f32, mask);
        filters.push(Filter { variant: filter.variant.source(crate::gpu::Variant::USER, &shader.source), ..filter });
    }
    Ok(filters)
}

/// All warps take one pass.
fn warp(world: &World) -> Filter {
    let (render, time) = (&world.scene().render, world.scene().time as f32);
    let (haze, zoom, aberration) = (&render.heat_haze, &render.zoom_blur, &render.aberration);
    let amounts = [aberration.amount * f32::from(aberration.enabled), zoom.amount.0 * f32::from(zoom.enabled)];
    let numbers = [
        &[render.pixelate.size as f32, render.distortion.amount][..],
        &amounts,
        &zoom.center,
        &[haze.amount, haze.size.recip(), haze.speed * time],
    ];
    Filter::new("post", "WARP", world.view.size, &numbers.concat()).flags([
        ("PIXELATE", render.pixelate.enabled),
        ("DISTORTION", render.distortion.enabled),
        ("ABERRATION", aberration.enabled),
        ("HEAT_HAZE", haze.enabled),
        ("ZOOM_BLUR", zoom.enabled),
    ])
}

impl Renderer {
    pub fn expose(&mut self, world: &World, request: &Request, exposing: Exposing) -> Result<Exposed> {
        let Exposing { phases, guidance, past, is_raw, share } = exposing;
        let mut films = None;
        let filter = |lab: &mut Lab, raw: Film| {
            let mut film = raw.clone();
            if !past.is_empty() {
                lab.temporal(&mut film, past, request.linear)?;
            }
            if !is_raw {
                lab.blur(&mut film, &guidance)?;
            }
            share.map_or(Ok(()), |share| lab.add(&mut film, share))?;
            films = Some((raw, film));
            Ok(())
        };
        let pending = self.record(world, request, phases, Some((guidance, Box::new(filter))))?;
        let (raw, film) = films.expect("it has been filtered");
        Ok(Exposed { raw, film, pending })
    }

    /// The ground truth alone.
    pub fn survey(&mut self, world: &World, request: &Request) -> Result<Pending> {
        self.record(world, request, Phases::NONE, None)
    }

    /// A film of a picture's linear image.
    pub fn load_film(&self, picture: &Picture) -> Result<Film> {
        let image = film::upload(&Frame::new(&self.gpu), picture.size, picture.linear.as_flattened())?;
        Ok(Film::new(image, Default::default(), 1.0))
    }

    /// Starts the device on a film's picture, which joins any `truth` of the same world.
    pub fn develop(
        &mut self,
        world: &World,
        request: &Request,
        mut film: Film,
        truth: Option<Pending>,
    ) -> Result<Pending> {
        let (mut frame, scene, size) = (Frame::new(&self.gpu), world.scene(), world.view.size);
        let presenter = Presenter::new(&frame, world, request, &mut self.tables)?;
        let (mut lab, bloom) = (Lab::new(&mut frame, &self.samplers, &world.view), &scene.render.bloom);
        filters(world, &film, request.bare)?.into_iter().try_for_each(|filter| lab.apply(&mut film, filter))?;
        let mut glow = None;
        if scene.has_glow() && !request.bare {
            lab.settle(&mut film)?;
            glow = lab.glow(&film.image, world)?;
        }
        if scene.is_warped() && !request.bare {
            lab.apply(&mut film, warp(world))?;
        }
        let plain = || Filter::new("post", "PLAIN", size, &[]).with(&lab.bindings(&film));
        let mut last = film.next.clone().unwrap_or_else(plain).flags([("PRESENT", true)]);
        if let Some(glow) = glow {
            let blends = |blend| bloom.enabled && bloom.blend == blend;
            let flags =
                [("CONSERVED", blends(BloomBlend::Mix)), ("SCREEN", blends(BloomBlend::Screen)), ("GLOW", true)];
            last = last.flags(flags).with(&Bindings::default().bind("glow", &glow));
            last.data.bloom = [bloom.intensity.0, bloom.threshold, 8.0 * bloom.dirt_strength(), 0.0];
            if let Some(slide) = &world.stock.dirt {
                let known = self.dirt.take().filter(|(content, _)| *content == slide.content).map(|(_, it)| it);
                let dirt =
                    known.map_or_else(|| film::upload(&frame, slide.pixels.dimensions().into(), &slide.pixels), Ok)?;
                last = last.flags([("DIRT", true)]).with(&Bindings::default().bind("dirt", &dirt));
                self.dirt = Some((slide.content, dirt));
            }
        }
        let last = Filter { variant: presenter.output.specialise(last.variant.clone()), ..last };
        let mut pending = truth.unwrap_or_else(|| Pending::new(Assembly::new(size, request.deep)));
        for rect in tiles(size) {
            let prints = presenter.prints(&frame, rect.size());
            last.run(&mut frame, rect, &prints.bindings)?;
            let [display, linear] = prints.read(&mut frame);
            pending.assembly.tiles.push_back(Tile { rect, display, linear, truth: None, shaded: Vec::new() });
        }
        pending.assembly.counters.add("passes", frame.pass_count);
        pending.waits.push(Box::new(frame.finish(true)?));
        Ok(pending)
    }
}
