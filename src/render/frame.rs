//! The order of a frame's passes.

use super::lights::{Lighting, Rig};
use super::occlusion::{self, Occlusion};
use super::picture::{Counters, Tile};
use super::residency::Residency;
use super::resolve::{self, Layers};
use super::shading::{self, Visibility};
use super::stage::{Stage, ViewExtras, upload_view};
use super::visibility::{self, DrawList, Purpose};
use super::{HDR, Request, blend};
use crate::error::Result;
use crate::gpu::{Bindings, DEPTH, Frame, TextureDesc};
use crate::world::{Rect, View};
use glam::DVec2;

/// The most pixels that are rendered at once. Their list of samples must fit one binding and one dispatch.
const TILE_PIXELS: u32 = 2560 * 1600;
const TILE_SIDE: u32 = 1920;

pub struct Passes<'a, 'g> {
    pub frame: &'a mut Frame<'g>,
    pub stage: &'a Stage<'a>,
    pub request: &'a Request,
    pub lighting: &'a Lighting,
    pub environment: &'a Bindings,
    pub residency: &'a mut Residency,
    pub counters: &'a mut Counters,
}

impl Passes<'_, '_> {
    pub fn run(&mut self) -> Result<Vec<Tile>> {
        let rects = tiles(self.stage.world.view.size);
        let overview = if rects.len() > 1 { self.overview_occlusion()? } else { None };
        rects.into_iter().map(|rect| self.tile(rect, overview.as_ref())).collect()
    }

    fn draw_list(&self, view: &View, purpose: Purpose) -> Result<DrawList> {
        let items = visibility::cull(self.stage, view, purpose, 0..self.stage.roles.len());
        DrawList::new(self.frame, self.stage, view, items)
    }

    fn rasterise(
        &mut self,
        name: &'static str,
        list: &DrawList,
        size: [u32; 2],
        samples: u32,
        view: &Bindings,
    ) -> Result<Visibility> {
        let [ids, depth] = [wgpu::TextureFormat::R32Uint, DEPTH]
            .map(|format| self.frame.texture(TextureDesc::target(size, format, samples)));
        list.rasterise(self.frame, name, self.stage, view, Some(&ids), &depth)?;
        Ok(Visibility { ids, depth })
    }

    /// Occluders may lie in another tile, so a tiled frame takes its occlusion from one smaller view of it all.
    fn overview_occlusion(&mut self) -> Result<Option<Occlusion>> {
        let (whole, settings) = (&self.stage.world.view, &self.stage.world.scene().render.ao);
        let factor = (1..).find(|factor| tiles(whole.reduced(*factor).size).len() == 1).expect("some size fits");
        let view = whole.reduced(factor);
        let list = self.draw_list(&view, Purpose::Color)?;
        if !settings.enabled || list.bins.is_empty() {
            return Ok(None);
        }
        let uniform =
            Bindings::default().bind("view", &upload_view(self.frame, &view, list.covered, ViewExtras::default()));
        let depth = self.rasterise("occlusion", &list, view.size, 1, &uniform)?.depth;
        let found = occlusion::compute(self.frame, settings, &view, list.covered, &depth, 0)?;
        Ok(Some(Occlusion { scale: found.scale / factor as f32, ..found }))
    }

    fn tile(&mut self, rect: Rect, overview: Option<&Occlusion>) -> Result<Tile> {
        let (world, request) = (self.stage.world, self.request);
        let (view, render) = (world.view.cropped(rect), &world.scene().render);
        let pixels = u64::from(view.size[0] * view.size[1]);
        let list = self.draw_list(&view, Purpose::Color)?;
        self.counters.add("visible_instances", list.items.len() as u64);
        self.counters.add("visible_triangles", list.triangles);
        self.counters.add("batches", list.bins.len() as u64);

        let display = self.frame.buffer(pixels * if request.deep { 8 } else { 4 });
        let linear = request.linear.then(|| self.frame.buffer(pixels * 16));
        let sums = (render.samples > 1).then(|| self.frame.buffer(pixels * 16));
        let optional = [("linear_out", &linear), ("sums", &sums)]
            .into_iter()
            .filter_map(|(name, buffer)| Some((name, buffer.as_ref()?)));
        let outputs = optional
            .fold(self.environment.clone().bind("display_out", &display), |all, (name, buffer)| all.bind(name, buffer));
        let extras = ViewExtras {
            exposure: world.exposure(),
            footprint: (render.samples as f32).powf(-0.5).max(0.25),
            origin: rect.min,
        };

        let mut shaded = None;
        for sample in 0..render.samples {
            if sample > 0 || rect.min != [0, 0] {
                crate::signal::check()?;
                self.residency.upload_textures(self.frame.gpu)?;
                self.frame.submit()?;
            }
            let view = view.shifted(jitter(sample, render.samples));
            let bindings = outputs.clone().bind("view", &upload_view(self.frame, &view, list.covered, extras));
            let counts = self.sample(&view, &list, sample, overview, bindings)?;
            shaded = shaded.or_else(|| counts.map(|counts| self.frame.read(&counts)));
        }
        let truth = request.truth.then(|| self.truth(&view)).transpose()?;
        let (display, linear) = (self.frame.read(&display), linear.map(|linear| self.frame.read(&linear)));
        Ok(Tile { rect, display, linear, truth, shaded })
    }

    /// Renders one sample into the sum, or into the output if it is the last. Returns the shading counters.
    fn sample(
        &mut self,
        view: &View,
        list: &DrawList,
        sample: u32,
        overview: Option<&Occlusion>,
        mut bindings: Bindings,
    ) -> Result<Option<crate::gpu::Buffer>> {
        let (stage, rig, render) = (self.stage, self.lighting.rig, &self.stage.world.scene().render);
        let mut layers = Layers { opaque: !list.bins.is_empty(), blended: false, multisampled: render.antialias };
        let (samples, mut counts) = (if render.antialias { 4 } else { 1 }, None);
        if !list.items.is_empty() {
            let visibility = self.rasterise("visibility", list, view.size, samples, &bindings)?;
            let occlusion = match overview {
                None if render.ao.enabled && layers.opaque => {
                    Some(occlusion::compute(self.frame, &render.ao, view, list.covered, &visibility.depth, sample)?)
                }
                overview => overview.cloned(),
            };
            bindings = bindings.and(&self.lighting.bindings(self.frame, occlusion.as_ref()));
            if layers.opaque {
                bindings =
                    bindings.bind("radiance", &self.frame.texture(TextureDesc::storage(view.size, HDR).array(samples)));
                let lit = rig.specialise("shade", occlusion.is_some());
                let shaded = shading::shade(self.frame, "shading", stage, list, &visibility, &lit, &bindings)?;
                (bindings, counts) = (bindings.bind("groups", &shaded.groups), Some(shaded.counters));
            }
            if let Some(blended) = blend::draw(
                self.frame,
                stage,
                list,
                view,
                &visibility.depth,
                &rig.specialise("blend", false),
                &bindings,
            )? {
                (bindings, layers.blended) = (bindings.bind("blended", &blended), true);
                self.counters.add("blend_passes", 1);
            }
        }
        resolve::run(self.frame, stage.world, self.request, sample, (view.size, list.covered), layers, &bindings)?;
        Ok(counts)
    }

    /// Normals with depth, and object ids, at the centres of the pixels.
    fn truth(&mut self, view: &View) -> Result<[crate::gpu::Readback; 2]> {
        let pixels = u64::from(view.size[0] * view.size[1]);
        let (surfaces, objects) = (self.frame.zeroed_buffer(pixels * 16), self.frame.zeroed_buffer(pixels * 4));
        let list = self.draw_list(view, Purpose::Truth)?;
        if !list.bins.is_empty() {
            let uniform = upload_view(self.frame, view, list.covered, ViewExtras::default());
            let bindings = Bindings::default()
                .bind("view", &uniform)
                .bind("normals_and_depths", &surfaces)
                .bind("objects", &objects);
            let visibility = self.rasterise("truth", &list, view.size, 1, &bindings)?;
            let unlit = Rig::default().specialise("shade", false).flag("TRUTH", true);
            shading::shade(self.frame, "truth", self.stage, &list, &visibility, &unlit, &bindings)?;
        }
        Ok([self.frame.read(&surfaces), self.frame.read(&objects)])
    }
}

fn tiles(size: [u32; 2]) -> Vec<Rect> {
    if size[0].next_multiple_of(4) * size[1].next_multiple_of(2) <= TILE_PIXELS {
        return vec![Rect::whole(size)];
    }
    let [width, height] = size.map(|side| side.div_ceil(side.div_ceil(TILE_SIDE)).next_multiple_of(4));
    let corners =
        (0..size[1]).step_by(height as usize).flat_map(|y| (0..size[0]).step_by(width as usize).map(move |x| [x, y]));
    corners.map(|min| Rect { min, max: [(min[0] + width).min(size[0]), (min[1] + height).min(size[1])] }).collect()
}

/// A rank-1 lattice over most of the pixel, centred on it. With the four samples of each render it makes a
/// filter between a box and a tent.
fn jitter(sample: u32, samples: u32) -> DVec2 {
    let from_middle = f64::from(sample) - f64::from(samples - 1) / 2.0;
    let golden = from_middle * 0.618_033_988_75;
    glam::dvec2(from_middle / f64::from(samples), golden - golden.round()) * 0.8
}
