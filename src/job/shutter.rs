//! The renders that make one film: a single one that is filtered, one that shares the samples of earlier frames, or many
//! across the lens and the shutter's time.

use super::setup::{Scope, Setup};
use super::shoot::Shoot;
use crate::error::Result;
use crate::render::{Elsewhen, Exposed, Exposing, Film, Guidance, Pending, Phases, Request, Share};
use crate::scene::JUMP;
use crate::world::{Aperture, Face, Layout, Neighbour, View, World};
use glam::DVec2;
use std::sync::Arc;

/// Velocities are taken over this share of the shutter's time.
const INSTANT: f64 = 1.0 / 16.0;
/// Each of n views from the lens is blurred by so many radii over the root of n, which closes the gaps between them.
const LENS_OVERLAP: f64 = 1.3;

/// How the view of a film follows from the camera's.
#[derive(Clone, Copy)]
pub struct Aim {
    /// With the focal length of the camera that it was fitted to.
    pub face: Option<(Face, DVec2)>,
    pub scale: f64,
}

impl Aim {
    fn view(&self, camera: &View) -> View {
        self.face.map_or(*camera, |(face, focal)| face.carried(camera, camera.focal / focal)).scaled(self.scale)
    }

    /// What is measured in pixels keeps its size in the finished picture.
    fn applied(&self, mut setup: Setup) -> Setup {
        if self.scale != 1.0 {
            setup.layout.materials.iter_mut().for_each(|material| material.factors.stroke_width *= self.scale as f32);
            for object in setup.scene().objects.values_mut().filter(|object| object.screen_size.is_some()) {
                Arc::make_mut(object).screen_size.iter_mut().for_each(|pixels| pixels.0 *= self.scale);
            }
        }
        Setup { view: self.view(&setup.view), ..setup }
    }

    fn elsewhen<'a>(&self, other: &'a Neighbour, scale: f64) -> Elsewhen<'a> {
        Elsewhen { layout: &other.layout, view: self.view(&other.view), scale: scale as f32 }
    }
}

/// A step near a share of a count that visits every number below that.
fn stride(count: u32, share: f64) -> u32 {
    let is_coprime =
        |step: &u32| (2..=*step).all(|factor| !(step.is_multiple_of(factor) && count.is_multiple_of(factor)));
    ((f64::from(count) * share) as u32..).find(is_coprime).expect("the count plus 1 is")
}

/// A film in the making.
#[derive(Clone, Copy)]
pub struct Sitting<'a> {
    pub scope: Scope<'a>,
    /// With its exposure.
    pub setup: &'a Setup,
    pub aim: Aim,
    pub request: &'a Request,
}

impl Shoot<'_> {
    /// An instant later than `own`, which is so many seconds after the frame; or an instant earlier, if a clip is about to jump.
    fn onward(&mut self, scope: Scope, own: &Layout, seconds: f64) -> Result<Option<Neighbour>> {
        let Some(instant) = own.scene.shutter().map(|open| open * INSTANT) else { return Ok(None) };
        let mut place = |step: f64| {
            self.worlds.place_between(scope, seconds + step).map(|(layout, view)| Neighbour::new(layout, view))
        };
        let (later, plays) = (place(instant)?, own.scene.objects.values().any(|object| object.is_animated()));
        let earlier = (plays && own.scene.time >= instant).then(|| place(-instant)).transpose()?;
        let change = |other: &Neighbour| {
            let pairs = own
                .matches(&other.layout)
                .into_iter()
                .zip(&own.instances)
                .filter_map(|(then, now)| Some((then?.bounds, now.bounds)));
            pairs.map(|(then, now)| then.min.distance(now.min) + then.max.distance(now.max)).sum::<f64>()
        };
        Ok(earlier.filter(|earlier| change(&later) > JUMP * change(earlier)).or(Some(later)))
    }

    /// The frame before one of the timeline, or if that is across a cut its own setup.
    fn before(&mut self, scope: Scope, own: &Setup) -> Result<Neighbour> {
        let (layout, view) = match scope.frame.still || self.worlds.is_cut(scope, scope.frame.frame)? {
            true => (own.layout.clone(), own.view),
            false => {
                let (.., changes) = scope.moment(scope.frame.frame - 1).expect("a shot's frames are kept");
                self.worlds.place(scope.plan, scope.frame, changes, scope.edit)?
            }
        };
        Ok(Neighbour::new(layout, view))
    }

    fn raw_key(&self, Sitting { scope, aim, request, .. }: Sitting, camera: &View, phases: Phases) -> String {
        format!("{:?}", (self.worlds.id, scope.cell, scope.frame.changes, aim.view(camera), phases, request.linear))
    }

    /// The film of a frame as it was rendered, for others to share.
    fn raw(&mut self, sitting: Sitting, number: u64, phases: Phases) -> Result<Film> {
        let Sitting { scope, aim, request, setup } = sitting;
        let earlier = (number != scope.frame.frame).then(|| self.worlds.recall(scope, number)).transpose()?;
        let scope = Scope { frame: earlier.as_ref().unwrap_or(scope.frame), ..scope };
        let camera = match earlier {
            Some(_) => self.worlds.view_in(scope, number)?.expect("a shot's frames are kept"),
            None => setup.view,
        };
        let key = (scope.frame.capture, number, self.raw_key(Sitting { scope, ..sitting }, &camera, phases));
        if let Some(film) = self.renderer.raws.get(&key) {
            return Ok(film.clone());
        }
        let own = if earlier.is_some() { self.exposed_setup(scope)? } else { setup.clone() };
        let before = self.before(scope, &own)?;
        let world = self.worlds.build(scope, aim.applied(own), true)?;
        let guidance = Guidance { back: Some(aim.elsewhen(&before, 1.0)), ..Guidance::default() };
        let exposing = Exposing { phases, guidance, is_raw: true, ..Exposing::default() };
        let Exposed { raw, pending, .. } = self.renderer.expose(&world, &request.without_truth(), exposing)?;
        self.set_aside(pending)?;
        Ok(self.renderer.raws.entry(key).or_insert(raw).clone())
    }

    /// One render, of `world` if that has the aim's view.
    pub fn filtered(&mut self, sitting: Sitting, world: Option<&World>) -> Result<(Film, Pending)> {
        let Sitting { scope, setup, aim, request } = sitting;
        let (scene, number) = (&setup.layout.scene, scope.frame.frame);
        let (frames, capture) = (scene.shared_frames(), scope.frame.capture);
        let phases = |back: u32| Phases {
            first: (number as i64 - i64::from(back)).rem_euclid(frames.into()) as u32,
            step: frames,
            total: scene.render.samples.next_multiple_of(frames),
        };
        let (earliest, is_live) = (number.saturating_sub((frames - 1).into()), scope.plan.is_live);
        self.renderer.raws.retain(|key, _| if key.0 == capture { key.1 >= earliest } else { is_live });
        // What a shot's first frames lack is rendered of its very first.
        let start = if scope.frame.still { number } else { self.worlds.shot_start(scope, number, earliest)? };
        let past =
            (1..frames).map(|back| self.raw(sitting, number.saturating_sub(back.into()).max(start), phases(back)));
        let past: Vec<_> = past.collect::<Result<_>>()?;

        let before = (frames > 1).then(|| self.before(scope, setup)).transpose()?;
        let onward = self.onward(scope, &setup.layout, 0.0)?;
        let guidance = Guidance {
            aperture: Aperture::of(&setup.layout, &setup.view),
            onward: onward.as_ref().map(|other| aim.elsewhen(other, 0.5 / INSTANT)),
            back: before.as_ref().map(|other| aim.elsewhen(other, 1.0)),
        };
        let own = world.is_none().then(|| self.worlds.build(scope, aim.applied(setup.clone()), true)).transpose()?;
        let exposing = Exposing { phases: phases(0), guidance, past: &past, ..Exposing::default() };
        let (world, request) = match world {
            Some(world) => (world, request),
            None => (own.as_ref().expect("it is built"), &request.without_truth()),
        };
        let Exposed { raw, film, pending } = self.renderer.expose(world, request, exposing)?;
        if frames > 1 {
            self.renderer.raws.insert((capture, number, self.raw_key(sitting, &setup.view, phases(0))), raw);
        }
        Ok((film, pending))
    }

    /// A world for each sample. It comes with the render of the first, which is from the middle of the lens and the time.
    pub fn integrated(&mut self, Sitting { scope, setup, aim, request }: Sitting) -> Result<(Film, Pending)> {
        let (scene, request) = (&setup.layout.scene, request.without_truth());
        let (count, mut sum, mut first) = (scene.render.blur_samples(), None, None);
        let (parts, step) = (f64::from(count), stride(count, 0.754_877_666));
        let overlap = LENS_OVERLAP / parts.sqrt();
        for index in 0..count {
            crate::signal::check()?;
            let slot = (f64::from((index * step + count / 2) % count) + 0.5) / parts - 0.5;
            let (seconds, mut own) = (scene.shutter().unwrap_or(0.0) * slot, setup.clone());
            if seconds != 0.0 {
                own = self.worlds.setup_between(scope, setup, seconds)?;
            }
            let (onward, aperture) = (self.onward(scope, &own.layout, seconds)?, Aperture::of(&own.layout, &own.view));
            let narrowed = |share: f64| aperture.map(|whole| Aperture { radius: whole.radius * share, ..whole });
            let through =
                |view: View| narrowed((1.0 - overlap * overlap).sqrt()).map_or(view, |it| it.view(&view, index, count));
            let aimed = aim.applied(own);
            let world = self.worlds.build(scope, Setup { view: through(aimed.view), ..aimed }, true)?;
            let onward = onward.as_ref().map(|other| aim.elsewhen(other, 0.5 / INSTANT / parts));
            let onward = onward.map(|other| Elsewhen { view: through(other.view), ..other });
            let exposing = Exposing {
                phases: Phases { first: index, step: count, total: count },
                guidance: Guidance { aperture: narrowed(overlap), onward, back: None },
                share: Some(Share { sum: sum.take(), weight: 1.0 / count as f32, is_last: index + 1 == count }),
                ..Exposing::default()
            };
            let Exposed { film, pending, .. } = self.renderer.expose(&world, &request, exposing)?;
            sum = Some(film);
            match first {
                None => first = Some(pending),
                Some(_) => self.set_aside(pending)?,
            }
        }
        Ok(sum.zip(first).expect("there is a sample"))
    }
}
