//! What the camera's effects ask of a frame, and checks of them.

use super::check::fault;
use super::{Fault, FilePath, MOST_SHARED_FRAMES, Mask, Metering, Projection, SLOWEST, Scene};
use crate::error::suggestion;
use crate::weather::frames_between_knots;

/// With the thermal filter's, their masks fill one word.
pub const MAX_PASSES: usize = 7;
/// From so many samples, they are taken across the lens and the shutter's time. Fewer would show as ghosts.
const TRUE_BLUR_SAMPLES: u32 = 32;
const MAX_FILM_SIDE: f64 = 16384.0;
const MAX_FILM_PIXELS: f64 = (1 << 26) as f64;

fn lookback(fps: f64, metering: Option<Metering>, shared_frames: u32) -> f64 {
    let metered = metering.map(|it| it.window() * fps + 3.0 * frames_between_knots(fps) as f64);
    let frames = metered.unwrap_or(0.0) + f64::from(shared_frames - 1);
    if frames > 0.0 { frames + 3.0 } else { 0.0 }
}

/// Of a camera with any settings.
pub fn longest_lookback(fps: f64) -> u64 {
    let slowest = Metering { speed_to_dark: SLOWEST, ..Metering::default() };
    (lookback(fps, Some(slowest), MOST_SHARED_FRAMES).ceil() as u64).min(super::MAX_LOOKBACK)
}

impl Scene {
    /// The seconds for which the shutter is open, if any.
    pub fn shutter(&self) -> Option<f64> {
        let camera = &self.camera;
        camera.shutter.or(camera.shutter_angle.map(|degrees| degrees / 360.0 / self.fps)).filter(|open| *open > 0.0)
    }

    pub fn is_blurred(&self) -> bool {
        self.camera.aperture.is_some() || self.shutter().is_some()
    }

    /// Whether each sample has a world of its own.
    pub fn has_true_blur(&self) -> bool {
        self.is_blurred() && self.render.samples >= TRUE_BLUR_SAMPLES
    }

    /// How many frames share their samples.
    pub fn shared_frames(&self) -> u32 {
        if self.render.taa.enabled && !self.has_true_blur() { self.render.taa.frames } else { 1 }
    }

    pub fn metering(&self) -> Option<Metering> {
        self.render.exposure?.metering()
    }

    /// The earlier frames that its exposure and its shared samples read, with those that tell a cut.
    pub(super) fn camera_lookback(&self) -> f64 {
        if self.lidar().is_none() { lookback(self.fps, self.metering(), self.shared_frames()) } else { 0.0 }
    }

    /// Whether it reads the next frame and the one before.
    pub fn reads_neighbours(&self) -> bool {
        self.output.has_flow() || self.shutter().is_some() || self.camera_lookback() > 0.0
    }

    pub fn has_glow(&self) -> bool {
        let render = &self.render;
        render.bloom.enabled || render.flare.enabled || render.starburst.enabled || render.shafts.enabled
    }

    pub fn is_warped(&self) -> bool {
        let render = &self.render;
        [render.distortion.enabled, render.aberration.enabled, render.heat_haze.enabled, render.zoom_blur.enabled]
            .contains(&true)
            || render.pixelate.enabled
    }

    /// That of the thermal filter, and then that of each pass.
    pub fn masks(&self) -> Vec<Mask<'_>> {
        let thermal = &self.render.thermal;
        let first: Mask = if thermal.enabled { [&thermal.objects, &thermal.materials] } else { [&[], &[]] };
        [first].into_iter().chain(self.render.passes.values().map(|it| [&it.objects[..], &it.materials])).collect()
    }

    pub fn has_masks(&self) -> bool {
        self.masks().iter().flatten().any(|names| !names.is_empty())
    }

    /// Whether an effect needs the whole picture's light at once.
    pub fn needs_film(&self) -> bool {
        let render = &self.render;
        let resampled = render.fxaa || render.sharpen.enabled || render.scale != 1.0 || render.taa.enabled;
        let others = self.has_glow() || self.is_warped() || self.has_masks() || !render.passes.is_empty();
        resampled || others || self.is_blurred()
    }

    pub fn effect_files(&self) -> impl Iterator<Item = &FilePath> {
        let shaders = self.render.passes.values().flat_map(|pass| &pass.shader);
        shaders.chain(&self.render.grade.lut).chain(&self.render.bloom.dirt_map)
    }
}

pub fn check(scene: &Scene) -> Result<(), Fault> {
    let (render, camera) = (&scene.render, &scene.camera);
    if let Some((name, _)) = render.passes.iter().find(|(_, pass)| pass.shader.is_none()) {
        let hint = super::check::mistyped(name, render.passes.keys());
        return fault(&["render", "passes", name], format!("a pass needs a `shader`{hint}"));
    }
    if let Some(name) = render.shafts.light.as_ref().filter(|name| !scene.lights.contains_key(*name)) {
        let hint = suggestion(name, scene.lights.keys().map(String::as_str));
        return fault(&["render", "shafts", "light"], format!("there is no light `{name}`{hint}"));
    }
    let anchored = scene.shown_overlays().into_iter().find(|(_, overlay)| overlay.is_in_the_scene());
    if let Some((name, _)) = anchored.filter(|_| render.distortion.enabled) {
        return fault(&["overlays", name], "it cannot follow `render.distortion`; use `camera.distortion`");
    }
    let sides = scene.size.0.map(|side| f64::from(side) * render.scale.max(1.0));
    let too_large = sides[0].max(sides[1]) > MAX_FILM_SIDE || sides[0] * sides[1] > MAX_FILM_PIXELS;
    let (metering, is_flat) = (scene.metering().unwrap_or_default(), camera.projection == Projection::Perspective);
    let faults: [(bool, &[&str], &str); _] = [
        (render.passes.len() > MAX_PASSES, &["render", "passes"], "has more than 7 passes"),
        (too_large && scene.needs_film(), &["size"], "these effects take at most 16,384 pixels a side, and 67 million"),
        (render.grade.gamma.vector().min_element() < 0.01, &["render", "grade", "gamma"], "must be at least 0.01"),
        (metering.min_ev100 > metering.max_ev100, &["render", "exposure", "min_ev100"], "is above `max_ev100`"),
        (
            metering.darkest.0 + metering.brightest.0 > 0.99,
            &["render", "exposure", "darkest"],
            "with `brightest`, it leaves nothing to meter",
        ),
        (camera.aperture.is_some() && !is_flat, &["camera", "aperture"], "needs the perspective projection"),
        (matches!(camera.blades, 1 | 2), &["camera", "blades"], "takes at least 3, or 0 for a circle"),
        (scene.shutter() > Some(2.000_001 / scene.fps), &["camera", "shutter"], "is open for more than two frames"),
        (camera.has_lens() && scene.has_masks(), &["render"], "`objects` and `materials` cannot mask through a lens"),
    ];
    faults.into_iter().find(|(broken, ..)| *broken).map_or(Ok(()), |(_, path, why)| fault(path, why))
}
