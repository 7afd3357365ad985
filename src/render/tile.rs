//! The renders of one tile, and what is drawn once over them.

use super::coverage::{Coverage, Purpose, Role};
use super::debug::Dump;
use super::frame::{Overview, Passes, Phases, Sample};
use super::pending::Tile;
use super::puffs::Overlay;
use super::resolve::{Finish, Tallying};
use super::sky::Effects;
use super::stage::{ViewExtras, upload_view};
use super::trace::Tally;
use super::truth::Sheets;
use super::visibility::DrawList;
use crate::error::Result;
use crate::gpu::{Bindings, Resource};
use crate::world::{Rect, View};
use glam::DVec2;

/// The pixels that renders are shifted over, where each has four samples.
const JITTER: f64 = 0.8;

/// A rank-1 lattice over most of the pixel, centred on it. With the four samples of each render it makes a
/// filter between a box and a tent.
fn jitter(sample: u32, samples: u32) -> DVec2 {
    let from_middle = f64::from(sample) - f64::from(samples - 1) / 2.0;
    let golden = from_middle * 0.618_033_988_75;
    glam::dvec2(from_middle / f64::from(samples), golden - golden.round()) * JITTER
}

impl Passes<'_, '_> {
    pub(super) fn tile(&mut self, rect: Rect, overview: Option<&Overview>) -> Result<Tile> {
        let (world, request) = (self.stage.world, self.request);
        let (view, Phases { first, step, total }) = (world.view.cropped(rect), self.phases);
        let list = self.draw_list(&view, Purpose::Color)?;
        self.assembly.counters.add("visible_instances", list.items.len() as u64);
        self.assembly.counters.add("visible_triangles", list.triangles);
        self.assembly.counters.add("batches", list.bins.len() as u64);

        let render = &world.scene().render;
        let shifts = match self.tracer {
            Some(tracer) => tracer.shifts(if render.antialias { JITTER } else { 1.0 }),
            None => (first..total).step_by(step as usize).map(|sample| (sample, jitter(sample, total))).collect(),
        };
        let mut tally = self.tracer.map(|tracer| Tally::new(self.frame, tracer, render, rect, list.covered.size()));
        let (count, mut outputs) = (shifts.len() as u32, self.outdoors.bindings.clone());
        let prints = self.film.is_none().then(|| self.presenter.prints(self.frame, view.size));
        outputs = prints.iter().fold(outputs, |all, prints| all.and(&prints.bindings));
        outputs = self
            .film
            .iter()
            .fold(outputs, |all, (film, _)| all.and(&film.guides.bindings()).bind("film_out", &film.image));
        if count > 1 && tally.is_none() {
            outputs = outputs.bind("sums", &self.frame.buffer(view.area() as u64 * 16));
        }
        let footprint = ((count * step).min(total) as f32).powf(-0.5).max(0.25);

        let (mut shaded, mut sprites, mut puffs) = (Vec::new(), Bindings::default(), None);
        let whole = ViewExtras { origin: rect.min, ..self.extras() };
        for (turn, (sample, shift)) in (0..).zip(shifts) {
            if turn > 0 || rect.min != [0, 0] {
                crate::signal::check()?;
                self.residency.upload_textures(self.frame.gpu)?;
                self.frame.submit()?;
            }
            let view = view.shifted(shift);
            self.round = tally.as_mut().map(|tally| tally.round(sample, self.lighting.rig));
            let extras = ViewExtras { footprint, sample, ..whole };
            self.sheets = self.shows_the_truth(&list).then(|| Sheets::new(self.frame, &list, request));
            let rendered = self.sample(&view, &list, (&view, Rect::whole(view.size)), overview, extras)?;
            if let Some(name) = request.show.texture().filter(|_| turn == 0 && rect.min == [0, 0]) {
                let mirrored = rendered.overview.reflections.iter();
                let mirrored = mirrored.fold(rendered.bindings.clone(), |all, it| all.bind("reflections", &it.image));
                self.dump(&name, &mirrored.and(&self.outdoors.bindings), list.covered.size())?;
            }
            let outputs = outputs.clone().bind("view", &upload_view(self.frame, &view, extras));
            if turn == 0 {
                let lit = rendered.bindings.clone().and(&outputs).and(&self.lighting.bindings(self.frame, None));
                (sprites, puffs) = self.foreground((&view, rect), &list, overview, lit, extras)?;
                if let Some((film, guidance)) = self.film {
                    let tile = (rect, shift, if rendered.layers.multisampled { 4 } else { 1 });
                    film.guides.fill(
                        self.frame,
                        (self.stage, &list, guidance),
                        tile,
                        &rendered.bindings.clone().and(&outputs).and(&sprites),
                    )?;
                }
                shaded.extend(rendered.counters.iter().map(|counter| self.frame.read(counter)));
            }
            let finish = Finish {
                sample: [turn, count],
                puffs: puffs.clone(),
                tallying: self.round.as_ref().map(|round| Tallying::Adds { adaptive: round.is_adaptive }),
                ..self.finish(&rendered, &list, [view.size, world.view.size])
            };
            let outputs = self.round.iter().fold(outputs.and(&sprites), |all, round| all.and(&round.bindings));
            self.resolve(&list, rendered, finish, outputs.clone())?;
            if let Some((tally, round)) = tally.as_mut().zip(self.round.take()) {
                let counts = ["paths", "path_bounces"].into_iter().zip(round.counts.get());
                counts.for_each(|(name, count)| self.assembly.counters.add(name, count));
                crate::terminal::within_frame(turn + 1, count);
                if !tally.goes_on(self.frame, turn + 1, &outputs)? {
                    break;
                }
            }
        }
        if let Some(tally) = tally {
            let outputs = outputs.and(&sprites).bind("view", &upload_view(self.frame, &view, whole));
            let (settled, nothing) = (tally.finish(self.frame, &outputs)?, Sample::default());
            let finish = self.finish(&nothing, &list, [view.size, world.view.size]);
            let finish = Finish { puffs, tallying: Some(Tallying::Settled), covered: Rect::EMPTY, ..finish };
            self.resolve(&list, nothing, finish, outputs.and(&settled))?;
        }
        let truth = match self.sheets.take() {
            Some(sheets) => Some(sheets.read(self.frame, &list, rect)),
            None if request.truth => self.truth(&view, rect)?,
            None => None,
        };
        let [display, linear] = prints.map(|prints| prints.read(self.frame)).unwrap_or_default();
        Ok(Tile { rect, display, linear, truth, shaded })
    }

    /// Draws what lies over a tile's surfaces: stars and rain, and then particles. `lit` binds a render of it.
    fn foreground(
        &mut self,
        (view, tile): (&View, Rect),
        list: &DrawList,
        overview: Option<&Overview>,
        mut lit: Bindings,
        extras: ViewExtras,
    ) -> Result<(Bindings, Option<Overlay>)> {
        if !list.blended.is_empty() && (self.outdoors.effects.contains(Effects::SPRITES) || self.puffs.is_some()) {
            // The nearest blended surfaces dim the particles behind them.
            let blended = |role: &Role| role.coverage(Purpose::Color) == Coverage::Blended;
            let covered = view.cropped(list.covered);
            let (panes, uniform) =
                (self.list_of(&covered, Purpose::Shelter, blended)?, self.bind_covered(view, list, extras));
            let nearest = self.ids_and_depth("particles", &panes, 1, (&covered, &uniform))?;
            lit = lit.bind("glass_depths", &nearest.depth).bind("glass_covers", &nearest.ids);
        }
        let sprites = self.outdoors.sprites.draw(self.frame, self.lighting.rig, (view, tile, list.covered), &lit)?;
        let Some(puffs) = self.puffs else { return Ok((sprites, None)) };
        let light = match overview.and_then(|overview| overview.puffs.clone()) {
            Some(light) => light,
            None => puffs.light(self.frame, self.lighting.rig, list.covered, &lit)?,
        };
        Ok((sprites, puffs.draw(self.frame, tile, list.covered, &lit.and(&light))?))
    }

    /// Copies out the texture that is bound to a name. With none, the picture stays black.
    fn dump(&mut self, name: &str, bindings: &Bindings, covered: [u32; 2]) -> Result<()> {
        let Some(Resource::Texture(texture)) = bindings.find(name) else { return Ok(()) };
        let all = texture.desc.layers * texture.desc.samples;
        let (used, layers) = match name {
            "ids" | "depths" | "groups" | "radiance" => (covered, all),
            "ambient_occlusion" => ([0, 1].map(|axis| covered[axis].div_ceil(2).min(texture.desc.size[axis])), all),
            "sun_maps" => (texture.desc.size, self.lighting.maps[0]),
            "lamp_maps" => (texture.desc.size, self.lighting.maps[1]),
            _ => (texture.desc.size, all),
        };
        self.assembly.dump =
            (layers > 0).then(|| Dump::record(self.frame, texture, used, layers, name == "radiance")).transpose()?;
        Ok(())
    }
}
