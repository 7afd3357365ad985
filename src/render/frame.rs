//! The order of a frame's passes.

use super::blend::Blender;
use super::coverage::{Purpose, Role};
use super::film::Film;
use super::guide::Guidance;
use super::lights::{Lighting, Lit, Rig};
use super::materials::Features;
use super::occlusion::{Occlusion, Search};
use super::pending::{Assembly, Tile};
use super::present::Presenter;
use super::puffs::Puffs;
use super::reflections::{self, Wash};
use super::residency::Residency;
use super::resolve::{Finish, Layers, Resolver};
use super::shading::{self, Visibility};
use super::sky::{Effects, Outdoors};
use super::stage::{Stage, ViewExtras, upload_view};
use super::trace::{Round, Tracer};
use super::truth::Sheets;
use super::visibility::{self, DrawList};
use super::{HDR, Request, Show};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, DEPTH, Frame, Targets, Texture, TextureDesc};
use crate::scene::Aov;
use crate::world::{Rect, View};

/// The most pixels that are rendered at once. Their samples must fit one dispatch.
const TILE_PIXELS: u32 = 2560 * 1600;
const TILE_SIDE: u32 = 1920;

/// Which of the samples of a picture one render takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phases {
    pub first: u32,
    pub step: u32,
    pub total: u32,
}

impl Phases {
    pub const NONE: Self = Self { first: 0, step: 1, total: 0 };
}

impl Default for Phases {
    fn default() -> Self {
        Self { total: 1, ..Self::NONE }
    }
}

pub struct Passes<'a, 'g> {
    pub frame: &'a mut Frame<'g>,
    pub stage: &'a Stage<'a>,
    pub request: &'a Request,
    pub phases: Phases,
    pub presenter: &'a Presenter,
    /// It takes the colour, in place of the outputs.
    pub film: Option<(&'a Film, &'a Guidance<'a>)>,
    pub lighting: &'a Lighting,
    pub outdoors: &'a Outdoors,
    pub ao: &'a crate::scene::Occlusion,
    pub puffs: Option<&'a Puffs>,
    pub residency: &'a mut Residency,
    pub assembly: &'a mut Assembly,
    /// The picture behind glass, once there is one.
    pub behind: Bindings,
    /// While the colour's shading also writes the truth.
    pub sheets: Option<Sheets>,
    pub tracer: Option<&'a Tracer>,
    /// During each render of a traced tile.
    pub round: Option<Round<'a>>,
}

/// The passes that look across the picture. A tile cannot, so a tiled frame takes them from one smaller view of it all.
#[derive(Clone, Default)]
pub(super) struct Overview {
    occlusion: Option<Occlusion>,
    pub reflections: Option<Wash>,
    bounce: Option<Wash>,
    /// The light of particles, and of the lamps that glare.
    pub puffs: Option<Bindings>,
}

/// One render of a view, shaded.
#[derive(Default)]
pub(super) struct Sample {
    pub layers: Layers,
    pub bindings: Bindings,
    pub counters: Vec<Buffer>,
    pub overview: Overview,
    /// The part of the view that anything covers, and its depths.
    depth: Option<(View, Texture)>,
}

impl Passes<'_, '_> {
    pub fn run(&mut self) -> Result<()> {
        let (rects, has_color) = (tiles(self.stage.world.view.size), self.phases != Phases::NONE);
        if has_color && self.tracer.is_none_or(|tracer| tracer.is_hybrid) {
            self.stage.mirrors.iter().try_for_each(|mirror| self.mirror(mirror))?;
            // An overview is never traced.
            if self.tracer.is_none() || rects.len() > 1 {
                self.behind = self.behind_glass()?;
            }
        }
        let overview = (rects.len() > 1 && has_color).then(|| self.overview()).transpose()?;
        for rect in rects {
            let tile = match has_color {
                true => self.tile(rect, overview.as_ref())?,
                false => {
                    self.frame.submit()?;
                    let truth = self.truth(&self.stage.world.view.cropped(rect), rect)?;
                    Tile { rect, display: None, linear: None, truth, shaded: Vec::new() }
                }
            };
            self.assembly.tiles.push_back(tile);
            // The newest tile is not submitted yet, and the one before may still be running.
            self.assembly.receive(2)?;
        }
        Ok(())
    }

    pub(super) fn list_of(&self, view: &View, purpose: Purpose, test: impl Fn(&Role) -> bool) -> Result<DrawList> {
        let items = visibility::choose(self.stage, view, purpose, self.stage.having(test));
        DrawList::new(self.frame, self.stage, view, purpose, items)
    }

    pub(super) fn draw_list(&self, view: &View, purpose: Purpose) -> Result<DrawList> {
        self.list_of(view, purpose, |_| true)
    }

    pub(super) fn ids_and_depth(
        &mut self,
        name: &'static str,
        list: &DrawList,
        samples: u32,
        view: (&View, &Bindings),
    ) -> Result<Visibility> {
        let size = view.0.size;
        let depth = self.frame.texture(TextureDesc::target(size, DEPTH, samples));
        let ids =
            self.frame.texture(TextureDesc::target(depth.desc.size, wgpu::TextureFormat::R32Uint, samples).exact());
        // With four samples, `classify.wesl` tells the background by its depth.
        let cleared = samples == 1 || list.purpose == Purpose::Marks || self.request.show.texture().is_some();
        list.rasterise(
            self.frame,
            name,
            self.stage,
            view,
            Targets { cleared, ..Targets::new(Some(&ids), &depth, size) },
        )?;
        Ok(Visibility { size, ids, depth, grouped: samples > 1 })
    }

    /// Rasterises the part of a view that a list covers, after the masks that it needs. Binds all that it makes.
    pub(super) fn rasterise(
        &mut self,
        name: &'static str,
        (view, list): (&View, &DrawList),
        samples: u32,
        extras: ViewExtras,
    ) -> Result<(Visibility, Bindings)> {
        let (covered, mut bindings) = (view.cropped(list.covered), self.bind_covered(view, list, extras));
        if self.stage.any_has(Features::STENCIL) {
            let markers = self.draw_list(&covered, Purpose::Marks)?;
            let marks = self.ids_and_depth(name, &markers, samples, (&covered, &bindings))?.ids;
            bindings = bindings.bind("marks", &marks);
        }
        if list.purpose == Purpose::Behind {
            let glass = self.list_of(&covered, Purpose::Truth, |role| role.refracts)?;
            let depths = self.frame.texture(TextureDesc::target(covered.size, DEPTH, 1));
            glass.rasterise(
                self.frame,
                name,
                self.stage,
                (&covered, &bindings),
                Targets::new(None, &depths, covered.size),
            )?;
            bindings = bindings.bind("glass_depths", &depths);
        }
        let visibility = self.ids_and_depth(name, list, samples, (&covered, &bindings))?;
        let bindings = bindings.bind("ids", &visibility.ids).bind("depths", &visibility.depth);
        Ok((visibility, bindings))
    }

    pub(super) fn extras(&self) -> ViewExtras {
        let world = self.stage.world;
        ViewExtras { exposure: world.exposure(), time: world.scene().time as f32, ..ViewExtras::default() }
    }

    /// The whole frame, as small as one tile must be; and how many times smaller that is.
    pub(super) fn one_tile(&self) -> (View, u32) {
        let whole = &self.stage.world.view;
        let factor = (1..).find(|factor| tiles(whole.reduced(*factor).size).len() == 1).expect("some size fits");
        (whole.reduced(factor), factor)
    }

    pub(super) fn finish(&self, shaded: &Sample, list: &DrawList, sizes: [[u32; 2]; 2]) -> Finish {
        let (effects, reflections) = (self.outdoors.effects, shaded.overview.reflections.clone());
        let opaque = shaded.layers.opaque && self.request.show != Show::View(Aov::TextureBlended);
        Finish {
            sample: [0, 1],
            tallying: None,
            output: self.presenter.output,
            to_film: self.film.is_some(),
            sizes,
            covered: list.covered,
            layers: Layers { opaque, ..shaded.layers },
            effects,
            reflections,
            bounce: shaded.overview.bounce.clone(),
            puffs: None,
            depth_scale: None,
            mirrored: false,
        }
    }

    /// Blends and resolves a render. `outputs` binds the whole of its view.
    pub(super) fn resolve(&mut self, list: &DrawList, sample: Sample, finish: Finish, outputs: Bindings) -> Result<()> {
        let resolver = Resolver::new(self.stage.world, self.request, &finish, sample.bindings.clone().and(&outputs));
        let mut blender =
            sample.depth.map(|depth| Blender::new(self.stage, list, depth, self.rig(list).specialise(false)));
        let blended = blender.as_ref().and_then(Blender::rect);
        resolver.run_unblended(self.frame, &finish, blended.unwrap_or(Rect::EMPTY))?;
        let Some(blender) = blender.as_mut().filter(|_| blended.is_some()) else { return Ok(()) };
        self.residency.upload_textures(self.frame.gpu)?;
        self.assembly.counters.add("blend_passes", 1);
        while let Some((band, lists)) = blender.next(self.frame, &sample.bindings, self.round.as_ref())? {
            resolver.run(self.frame, band, Layers { blended: true, ..finish.layers }, &lists)?;
        }
        Ok(())
    }

    /// What reads the camera's own picture or its volume of fog is of no use to a mirror.
    fn rig(&self, list: &DrawList) -> Rig {
        let Rig { effects, lit, .. } = self.lighting.rig;
        let effects = effects - Effects::FOG_VOLUME - Effects::VEIL - Effects::REFLECTIONS - Effects::SHARP_SKY;
        match list.purpose {
            Purpose::Mirror if self.stage.mirrors.iter().all(|mirror| mirror.of_water) => Rig {
                effects,
                lit: (lit | Lit::MIRRORED | Lit::IN_WATER) - Lit::CONTACT - Lit::SOFT_SUNS,
                ..self.lighting.rig
            },
            Purpose::Mirror => Rig { effects, lit: (lit | Lit::MIRRORED) - Lit::CONTACT, ..self.lighting.rig },
            _ => self.lighting.rig,
        }
    }

    fn bounces(&self) -> bool {
        self.ao.enabled && self.ao.bounce && matches!(self.request.show, Show::Color | Show::Matte)
    }

    /// Binds the part of a view that a list covers.
    pub(super) fn bind_covered(&self, view: &View, list: &DrawList, extras: ViewExtras) -> Bindings {
        let extras = ViewExtras { origin: list.covered.moved_by(extras.origin).min, ..extras };
        Bindings::default().bind("view", &upload_view(self.frame, &view.cropped(list.covered), extras))
    }

    fn overview(&mut self) -> Result<Overview> {
        let ((view, factor), settings) = (self.one_tile(), self.ao);
        let list = self.draw_list(&view, Purpose::Color)?;
        let mut overview = Overview::default();
        if settings.enabled && !list.bins.is_empty() {
            let depth = self.rasterise("occlusion", (&view, &list), 1, ViewExtras::default())?.0.depth;
            let found = Search { settings, whole: &view, covered: list.covered, depth: &depth, sample: 0 }
                .occlusion(self.frame)?;
            overview.occlusion = Some(Occlusion { scale: found.scale / factor as f32, ..found });
        }
        if self.bounces() || self.lighting.rig.effects.contains(Effects::REFLECTIONS) {
            let found = self.sample(&view, &list, (&view, Rect::whole(view.size)), None, self.extras())?.overview;
            [overview.reflections, overview.bounce] =
                [found.reflections, found.bounce].map(|wash| wash.map(|wash| wash.enlarged(factor)));
            self.residency.upload_textures(self.frame.gpu)?;
        }
        if let Some(puffs) = self.puffs {
            let mut bindings = self.outdoors.bindings.clone().and(&self.lighting.bindings(self.frame, None));
            if puffs.has_halos() && !list.bins.is_empty() {
                bindings = bindings.and(&self.rasterise("particles", (&view, &list), 1, self.extras())?.1);
            }
            let bindings = bindings.bind("view", &upload_view(self.frame, &view, self.extras()));
            overview.puffs = Some(puffs.light(self.frame, self.lighting.rig, list.covered, &bindings)?);
        }
        Ok(overview)
    }

    /// Shades what is not blended. Occlusion is searched as if the view were this part of a whole.
    pub(super) fn sample(
        &mut self,
        view: &View,
        list: &DrawList,
        (whole, part): (&View, Rect),
        overview: Option<&Overview>,
        extras: ViewExtras,
    ) -> Result<Sample> {
        let (stage, mut rig, render) = (self.stage, self.rig(list), &self.stage.world.scene().render);
        let catchers = stage.any_has(Features::SHADOW_CATCHER);
        let layers = Layers { opaque: !list.bins.is_empty(), blended: false, multisampled: render.antialias, catchers };
        let (samples, mut counters) = (if render.antialias { 4 } else { 1 }, Vec::new());
        if list.items.is_empty() {
            return Ok(Sample { layers, ..Sample::default() });
        }
        let (mut visibility, drawn) = self.rasterise("visibility", (view, list), samples, extras)?;
        visibility.grouped |= self.round.is_some()
            || self.ao.enabled
            || rig.effects.contains(Effects::REFLECTIONS)
            || self.request.show.texture().is_some();
        let drawn = self.round.iter().fold(drawn, |all, round| all.and(&round.bindings));
        let mut bindings = drawn.and(&self.outdoors.bindings).and(&self.behind);
        let covered = list.covered.moved_by(part.min);
        let search = Search { settings: self.ao, whole, covered, depth: &visibility.depth, sample: extras.sample };
        let mut found = overview.cloned().unwrap_or_default();
        if overview.is_none() && self.ao.enabled && layers.opaque && self.request.show != Show::Facing {
            found.occlusion = Some(search.occlusion(self.frame)?);
        }
        bindings = bindings.and(&self.lighting.bindings(self.frame, found.occlusion.as_ref()));
        if layers.opaque {
            let layered = |format| TextureDesc::storage(visibility.size, format).array(samples);
            // Layers that no surface writes hold old data, which a dump must not show.
            let radiance = match (&self.round, self.request.show.texture()) {
                (Some(round), _) => round.radiance.clone(),
                (_, Some(_)) => self.frame.gpu.texture(layered(HDR)),
                _ => self.frame.texture(layered(HDR)),
            };
            bindings = bindings.bind("radiance", &radiance).bind("opaque_radiance", &radiance);
            rig.effects.set(Effects::BOUNCE, self.bounces() && found.occlusion.is_some());
            let kept = [
                (Effects::REFLECTIONS, "gloss", "gloss_out", wgpu::TextureFormat::Rgba32Uint),
                (Effects::BOUNCE, "bounce_weights", "bounce_weights_out", wgpu::TextureFormat::Rg32Uint),
            ];
            for (_, read, written, format) in kept.into_iter().filter(|(effect, ..)| rig.effects.contains(*effect)) {
                let texture = self.frame.texture(layered(format));
                bindings = bindings.bind(read, &texture).bind(written, &texture);
            }
            let mut lit = rig.specialise(found.occlusion.is_some()).flag("TALLIED", self.round.is_some());
            if let Some(sheets) = &self.sheets {
                (lit, bindings) = sheets.attach(lit, bindings);
            }
            let shaded = shading::shade(
                self.frame,
                ("shading", self.round.as_ref()),
                stage,
                list,
                &visibility,
                &lit,
                &bindings,
            )?;
            (bindings, counters) = (bindings.bind("groups", &shaded.groups), shaded.counters);
            if overview.is_none() && rig.effects.contains(Effects::BOUNCE) {
                found.bounce = Some(search.bounce(self.frame, &bindings)?);
            }
            if overview.is_none() && rig.effects.contains(Effects::REFLECTIONS) {
                let indoors = rig.lit.intersects(Lit::AMBIENT_BOXES | Lit::GRIDS | Lit::PROBES);
                let sharp_sky =
                    rig.effects.contains(Effects::SKY) && !rig.effects.contains(Effects::BEYOND) && !indoors;
                found.reflections =
                    Some(reflections::compute(self.frame, stage.world, sharp_sky, (whole.size, covered), &bindings)?);
            }
        }
        Ok(Sample {
            layers,
            bindings,
            counters,
            overview: found,
            depth: Some((view.cropped(list.covered), visibility.depth)),
        })
    }
}

pub fn tiles(size: [u32; 2]) -> Vec<Rect> {
    if size[0].next_multiple_of(4) * size[1].next_multiple_of(2) <= TILE_PIXELS {
        return vec![Rect::whole(size)];
    }
    let [width, height] = size.map(|side| side.div_ceil(side.div_ceil(TILE_SIDE)).next_multiple_of(4));
    let corners =
        (0..size[1]).step_by(height as usize).flat_map(|y| (0..size[0]).step_by(width as usize).map(move |x| [x, y]));
    corners.map(|min| Rect { min, max: [(min[0] + width).min(size[0]), (min[1] + height).min(size[1])] }).collect()
}
