//! The order of a frame's passes.

use super::debug::Dump;
use super::lights::{Lighting, Rig};
use super::materials::{Coverage, Features};
use super::occlusion::{self, Occlusion};
use super::pending::{Assembly, Tile, Truth};
use super::residency::Residency;
use super::resolve::{self, Layers};
use super::shading::{self, Visibility};
use super::sky::reflections::{self, Reflections};
use super::sky::{Effects, Outdoors};
use super::stage::{Stage, ViewExtras, upload_view};
use super::visibility::{self, DrawList, Purpose};
use super::{HDR, Request, Show, blend};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, DEPTH, Frame, Resource, Targets, Texture, TextureDesc};
use crate::world::{Rect, View};
use glam::DVec2;

/// The most pixels that are rendered at once. Their samples must fit one dispatch.
const TILE_PIXELS: u32 = 2560 * 1600;
const TILE_SIDE: u32 = 1920;

pub struct Passes<'a, 'g> {
    pub frame: &'a mut Frame<'g>,
    pub stage: &'a Stage<'a>,
    pub request: &'a Request,
    pub lighting: &'a Lighting,
    pub outdoors: &'a Outdoors,
    pub residency: &'a mut Residency,
    pub assembly: &'a mut Assembly,
}

/// The passes that look across the picture. A tile cannot, so a tiled frame takes them from one smaller view of it all.
#[derive(Clone, Default)]
struct Overview {
    occlusion: Option<Occlusion>,
    reflections: Option<Reflections>,
}

/// One render of a view, shaded.
#[derive(Default)]
struct Sample {
    layers: Layers,
    bindings: Bindings,
    counters: Vec<Buffer>,
    overview: Overview,
}

impl Passes<'_, '_> {
    pub fn run(&mut self) -> Result<()> {
        let rects = tiles(self.stage.world.view.size);
        let overview = (rects.len() > 1).then(|| self.overview()).transpose()?;
        for rect in rects {
            let tile = self.tile(rect, overview.as_ref())?;
            self.assembly.tiles.push_back(tile);
            // The newest tile is not submitted yet, and the one before may still be running.
            self.assembly.receive(2)?;
        }
        Ok(())
    }

    fn draw_list(&self, view: &View, purpose: Purpose) -> Result<DrawList> {
        let items = visibility::cull(self.stage, view, purpose, 0..self.stage.roles.len());
        DrawList::new(self.frame, self.stage, view, items)
    }

    fn rasterise(&mut self, name: &'static str, list: &DrawList, samples: u32, view: &Bindings) -> Result<Visibility> {
        let size = list.covered.size();
        let depth = self.frame.texture(TextureDesc::target(size, DEPTH, samples));
        let ids =
            self.frame.texture(TextureDesc::target(depth.desc.size, wgpu::TextureFormat::R32Uint, samples).exact());
        list.rasterise(self.frame, name, self.stage, view, Targets::new(Some(&ids), &depth, size))?;
        Ok(Visibility { size, ids, depth })
    }

    /// Binds the part of a view that a list covers.
    fn bind_covered(&self, view: &View, list: &DrawList, extras: ViewExtras) -> Bindings {
        let extras = ViewExtras { origin: list.covered.moved_by(extras.origin).min, ..extras };
        Bindings::default().bind("view", &upload_view(self.frame, &view.cropped(list.covered), extras))
    }

    fn overview(&mut self) -> Result<Overview> {
        let (whole, settings) = (&self.stage.world.view, &self.stage.world.scene().render.ao);
        let factor = (1..).find(|factor| tiles(whole.reduced(*factor).size).len() == 1).expect("some size fits");
        let view = whole.reduced(factor);
        let list = self.draw_list(&view, Purpose::Color)?;
        let mut overview = Overview::default();
        if settings.enabled && !list.bins.is_empty() {
            let uniform = self.bind_covered(&view, &list, ViewExtras::default());
            let depth = self.rasterise("occlusion", &list, 1, &uniform)?.depth;
            let found = occlusion::compute(self.frame, settings, &view, list.covered, &depth, 0)?;
            overview.occlusion = Some(Occlusion { scale: found.scale / factor as f32, ..found });
        }
        if self.outdoors.effects.contains(Effects::REFLECTIONS) {
            let extras = ViewExtras { exposure: self.stage.world.exposure(), ..ViewExtras::default() };
            overview.reflections = self.sample(&view, &list, 0, None, extras)?.overview.reflections.map(|found| {
                Reflections { placement: found.placement / glam::vec4(factor as f32, factor as f32, 1.0, 1.0), ..found }
            });
            self.residency.upload_textures(self.frame.gpu)?;
        }
        Ok(overview)
    }

    fn tile(&mut self, rect: Rect, overview: Option<&Overview>) -> Result<Tile> {
        let (world, request) = (self.stage.world, self.request);
        let (view, render) = (world.view.cropped(rect), &world.scene().render);
        let pixels = u64::from(view.size[0] * view.size[1]);
        let list = self.draw_list(&view, Purpose::Color)?;
        self.assembly.counters.add("visible_instances", list.items.len() as u64);
        self.assembly.counters.add("visible_triangles", list.triangles);
        self.assembly.counters.add("batches", list.bins.len() as u64);

        let display = self.frame.buffer(pixels * if request.deep { 8 } else { 4 });
        let linear = request.linear.then(|| self.frame.buffer(pixels * 16));
        let sums = (render.samples > 1).then(|| self.frame.buffer(pixels * 16));
        let optional = [("linear_out", &linear), ("sums", &sums)]
            .into_iter()
            .filter_map(|(name, buffer)| Some((name, buffer.as_ref()?)));
        let outputs = optional
            .fold(self.outdoors.bindings.clone().bind("display_out", &display), |all, (name, buffer)| {
                all.bind(name, buffer)
            });
        let extras = ViewExtras {
            exposure: world.exposure(),
            footprint: (render.samples as f32).powf(-0.5).max(0.25),
            origin: rect.min,
        };

        let (mut shaded, mut sprites) = (Vec::new(), Bindings::default());
        for sample in 0..render.samples {
            if sample > 0 || rect.min != [0, 0] {
                crate::signal::check()?;
                self.residency.upload_textures(self.frame.gpu)?;
                self.frame.submit()?;
            }
            let view = view.shifted(jitter(sample, render.samples));
            let Sample { layers, bindings: samples, counters, overview } =
                self.sample(&view, &list, sample, overview, extras)?;
            if let Some(name) = request.show.texture().filter(|_| sample == 0 && rect.min == [0, 0]) {
                let mirrored =
                    overview.reflections.iter().fold(samples.clone(), |all, it| all.bind("reflections", &it.image));
                self.dump(&name, &mirrored.and(&self.outdoors.bindings), list.covered.size())?;
            }
            let bindings = samples.and(&outputs).bind("view", &upload_view(self.frame, &view, extras));
            if sample == 0 {
                let mut lit = bindings.clone().and(&self.lighting.bindings(self.frame, None));
                if layers.blended && self.outdoors.effects.contains(Effects::SPRITES) {
                    lit = lit.bind("glass_depths", &self.glass_depths(&view.cropped(list.covered))?);
                }
                sprites =
                    self.outdoors.sprites.draw(self.frame, self.lighting.rig, (&view, rect, list.covered), &lit)?;
            }
            let finish = resolve::Finish {
                sample,
                size: view.size,
                covered: list.covered,
                layers,
                effects: self.outdoors.effects,
                reflections: overview.reflections,
            };
            resolve::run(self.frame, world, request, finish, &bindings.and(&sprites))?;
            shaded.extend(counters.iter().filter(|_| sample == 0).map(|counter| self.frame.read(counter)));
        }
        let truth = if request.truth { self.truth(&view, rect)? } else { None };
        let (display, linear) = (self.frame.read(&display), linear.map(|linear| self.frame.read(&linear)));
        Ok(Tile { rect, display, linear, truth, shaded })
    }

    fn sample(
        &mut self,
        view: &View,
        list: &DrawList,
        sample: u32,
        overview: Option<&Overview>,
        extras: ViewExtras,
    ) -> Result<Sample> {
        let (stage, rig, render) = (self.stage, self.lighting.rig, &self.stage.world.scene().render);
        let catchers = stage.batches.iter().any(|batch| batch.features.contains(Features::SHADOW_CATCHER));
        let mut layers =
            Layers { opaque: !list.bins.is_empty(), blended: false, multisampled: render.antialias, catchers };
        let (samples, mut counters) = (if render.antialias { 4 } else { 1 }, Vec::new());
        if list.items.is_empty() {
            return Ok(Sample { layers, ..Sample::default() });
        }
        let mut bindings = self.bind_covered(view, list, extras).and(&self.outdoors.bindings);
        let visibility = self.rasterise("visibility", list, samples, &bindings)?;
        bindings = bindings.bind("ids", &visibility.ids).bind("depths", &visibility.depth);
        let occlusion = match overview {
            None if render.ao.enabled && layers.opaque && self.request.show != Show::Facing => {
                Some(occlusion::compute(self.frame, &render.ao, view, list.covered, &visibility.depth, sample)?)
            }
            overview => overview.and_then(|overview| overview.occlusion.clone()),
        };
        let mut reflections = overview.and_then(|overview| overview.reflections.clone());
        bindings = bindings.and(&self.lighting.bindings(self.frame, occlusion.as_ref()));
        if layers.opaque {
            // Layers that no surface writes hold old data, which a dump must not show.
            let desc = TextureDesc::storage(visibility.size, HDR).array(samples);
            let radiance = if self.request.show.texture().is_some() {
                self.frame.gpu.texture(desc)
            } else {
                self.frame.texture(desc)
            };
            bindings = bindings.bind("radiance", &radiance);
            let mirrors = rig.effects.contains(Effects::REFLECTIONS);
            if mirrors {
                bindings = bindings.bind("gloss", &self.frame.texture(TextureDesc::storage(visibility.size, HDR)));
            }
            let lit = rig.specialise("shade", occlusion.is_some());
            let shaded = shading::shade(self.frame, "shading", stage, list, &visibility, &lit, &bindings)?;
            (bindings, counters) = (bindings.bind("groups", &shaded.groups), shaded.counters);
            if mirrors && overview.is_none() {
                reflections =
                    Some(reflections::compute(self.frame, rig.effects, samples > 1, list.covered, &bindings)?);
            }
        }
        let (covered, lit) = (view.cropped(list.covered), rig.specialise("blend", false));
        if let Some(blended) = blend::draw(self.frame, stage, list, &covered, &visibility.depth, &lit, &bindings)? {
            (bindings, layers.blended) = (bindings.bind("blended", &blended), true);
            self.assembly.counters.add("blend_passes", 1);
        }
        Ok(Sample { layers, bindings, counters, overview: Overview { occlusion, reflections } })
    }

    /// Of the nearest blended surfaces, which dim the particles behind them.
    fn glass_depths(&mut self, view: &View) -> Result<Texture> {
        let roles = &self.stage.roles;
        let blended = (0..roles.len()).filter(|index| roles[*index].in_color == Coverage::Blended);
        let list =
            DrawList::new(self.frame, self.stage, view, visibility::cull(self.stage, view, Purpose::Shelter, blended))?;
        let depths = self.frame.texture(TextureDesc::target(view.size, DEPTH, 1));
        let uniform = Bindings::default().bind("view", &upload_view(self.frame, view, ViewExtras::default()));
        list.rasterise(self.frame, "particles", self.stage, &uniform, Targets::new(None, &depths, view.size))?;
        Ok(depths)
    }

    /// Copies out the texture that is bound to a name. With none, the picture stays black.
    fn dump(&mut self, name: &str, bindings: &Bindings, covered: [u32; 2]) -> Result<()> {
        let Some(Resource::Texture(texture)) = bindings.find(name) else { return Ok(()) };
        let all = texture.desc.layers * texture.desc.samples;
        let (used, layers) = match name {
            "ids" | "depths" | "groups" | "radiance" | "blended" => (covered, all),
            "ambient_occlusion" => ([0, 1].map(|axis| covered[axis].div_ceil(2).min(texture.desc.size[axis])), all),
            "sun_maps" => (texture.desc.size, self.lighting.maps[0]),
            "lamp_maps" => (texture.desc.size, self.lighting.maps[1]),
            _ => (texture.desc.size, all),
        };
        self.assembly.dump =
            (layers > 0).then(|| Dump::record(self.frame, texture, used, layers, name == "radiance")).transpose()?;
        Ok(())
    }

    /// Normals with depth, and object ids, at the centres of the pixels that `tile` may have any in.
    fn truth(&mut self, view: &View, tile: Rect) -> Result<Option<Truth>> {
        let list = self.draw_list(view, Purpose::Truth)?;
        if list.bins.is_empty() {
            return Ok(None);
        }
        let pixels = u64::from(list.covered.size().iter().product::<u32>());
        let (surfaces, objects) = (self.frame.zeroed_buffer(pixels * 16), self.frame.zeroed_buffer(pixels * 4));
        let bindings = self
            .bind_covered(view, &list, ViewExtras::default())
            .bind("normals_and_depths", &surfaces)
            .bind("objects", &objects);
        let visibility = self.rasterise("truth", &list, 1, &bindings)?;
        let unlit = Rig::default().specialise("shade", false).flag("TRUTH", true);
        shading::shade(self.frame, "truth", self.stage, &list, &visibility, &unlit, &bindings)?;
        Ok(Some(Truth {
            rect: list.covered.moved_by(tile.min),
            surfaces: self.frame.read(&surfaces),
            objects: self.frame.read(&objects),
        }))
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
