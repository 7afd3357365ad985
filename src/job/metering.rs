//! Automatic exposure. It follows small renders of the last few seconds, and so hangs on no earlier picture.

use super::setup::{Scope, Setup};
use super::shoot::Shoot;
use crate::color::LUMINANCE;
use crate::error::Result;
use crate::gpu::PassTime;
use crate::imaging::Picture;
use crate::render::Request;
use crate::scene::{Automatic, Exposure, Metering, Mode, Scene};
use crate::weather::frames_between_knots;
use crate::world::{Optics, View};
use glam::{UVec2, Vec4};

/// The most pixels along the meter's view.
const SIDE: u32 = 80;
const MIDDLE_GREY: f64 = 0.18;

/// The mean of the logarithms of luminance between two percentiles, with the middle of the picture counting most.
/// None if nothing gives light.
fn mean_stops(picture: &Picture, settings: &Metering) -> Option<f64> {
    let size = UVec2::from(picture.size);
    let entry = |(pixel, index): (&[f32; 4], u32)| {
        let (color, place) = (Vec4::from(*pixel), UVec2::new(index % size.x, index / size.x).as_vec2());
        let outward = ((place + 0.5) / size.as_vec2() * 2.0 - 1.0).length_squared();
        let stops = (color.truncate().dot(LUMINANCE) / color.w).log2();
        stops.is_finite().then(|| [stops, color.w * (-outward).exp()].map(f64::from))
    };
    let mut histogram: Vec<_> = picture.linear.iter().zip(0..).filter_map(entry).collect();
    histogram.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let total: f64 = histogram.iter().map(|[_, weight]| weight).sum();
    let [low, high] = [settings.darkest.0, 1.0 - settings.brightest.0].map(|share| f64::from(share) * total);
    let (_, sum) = histogram.iter().fold((0.0, 0.0), |(below, sum): (f64, f64), [stops, weight]| {
        (below + weight, sum + stops * ((below + weight).clamp(low, high) - below.clamp(low, high)))
    });
    (high > low).then(|| sum / (high - low))
}

/// Lowers the detail that does not change how bright a picture is. Its shaders stay the same.
fn simplify(scene: &mut Scene) {
    let render = &mut scene.render;
    render.exposure = Some(Exposure::Named(Automatic::Auto));
    render.mode = if render.mode == Mode::Trace { Mode::Trace } else { Mode::Raster };
    render.samples = if render.mode == Mode::Trace { 16 } else { 1 };
    render.shadows.resolution = render.shadows.resolution.min(512);
    (render.clouds.steps, render.fog.resolution) = (render.clouds.steps.min(24), render.fog.resolution.min(12));
    // The exposure that this is for may be far higher than the meter's, and show lamps from further off.
    render.lights.cutoff /= 256.0;
}

impl Shoot<'_> {
    /// The EV100 that brings a frame of the timeline to middle grey.
    fn reading(&mut self, scope: Scope, number: u64) -> Result<f64> {
        let moment = scope.moment(number).expect("a shot's frames are kept");
        if let Some(reading) = self.worlds.recalled.readings.get(&moment) {
            return Ok(*reading);
        }
        let frame = self.worlds.recall(scope, number)?;
        let scope = Scope { frame: &frame, ..scope };
        let mut setup = self.worlds.setup(scope)?;
        let settings = setup.layout.scene.metering().unwrap_or_default();
        simplify(setup.scene());
        // A flash is over before an eye adapts.
        setup.past.history.strikes = Default::default();
        let small = setup.view.reduced(setup.view.size[0].max(setup.view.size[1]).div_ceil(SIDE));
        let world =
            self.worlds.build(scope, Setup { view: View { optics: Optics::Pinhole, ..small }, ..setup }, true)?;
        let pending = self.renderer.start(&world, &Request { linear: true, bare: true, ..Request::default() })?;
        let rendered = self.renderer.finish(pending)?;
        self.spent.extend(rendered.passes.into_iter().map(|pass| PassTime { name: "metering".into(), ..pass }));
        let stops = mean_stops(&rendered.picture, &settings).unwrap_or(MIDDLE_GREY.log2());
        let reading = stops - (MIDDLE_GREY * 1.2 * world.exposure).log2();
        Ok(*self.worlds.recalled.readings.entry(moment).or_insert(reading))
    }

    /// The EV100 at the scope's time, of an eye that was adapted in a frame. It reads the meter at every knot since.
    fn adapted(&mut self, scope: Scope, settings: &Metering, first: u64) -> Result<f64> {
        let (fps, mut level) = (scope.plan.project.fps, None);
        let stride = frames_between_knots(fps);
        let next = |knot: &u64| (knot / stride + 1) * stride;
        for knot in
            std::iter::successors(Some(first), |knot| Some(next(knot))).take_while(|it| *it <= scope.frame.frame)
        {
            let wanted = self.reading(scope, knot)?.clamp(settings.min_ev100, settings.max_ev100);
            let (from, seconds) =
                (level.unwrap_or(wanted), (next(&knot) as f64 / fps).min(scope.frame.time) - knot as f64 / fps);
            let speed = if wanted < from { settings.speed_to_dark } else { settings.speed_to_bright };
            level = Some(wanted + (from - wanted) * (-speed * seconds.max(0.0)).exp());
        }
        Ok(level.expect("there is a first frame"))
    }

    /// The multiplier, if it is automatic.
    pub fn exposure(&mut self, scope: Scope, scene: &Scene) -> Result<Option<f64>> {
        let Some(settings) = scene.metering() else { return Ok(None) };
        let (fps, number) = (scope.plan.project.fps, scope.frame.frame);
        let stride = frames_between_knots(fps);
        let knots = (settings.window() * fps / stride as f64).ceil() as u64;
        let [older, newer] = [knots, knots - 1].map(|back| (number / stride).saturating_sub(back) * stride);
        let start = self.worlds.shot_start(scope, number, older)?;
        let [from, to] = [self.adapted(scope, &settings, start)?, self.adapted(scope, &settings, start.max(newer))?];
        // The oldest reading fades out, so that nothing jumps as it is forgotten.
        let progress = scope.frame.time * fps / stride as f64 - (number / stride) as f64;
        Ok(Some(settings.multiplier(from + (to - from) * progress)))
    }
}
