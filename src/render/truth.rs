//! The ground truth of a pinhole view: one sample at each pixel's centre, at full detail.

use super::coverage::Purpose;
use super::frame::Passes;
use super::lights::{Lit, Rig};
use super::materials::Features;
use super::pending::Truth;
use super::visibility::DrawList;
use super::{Request, Show, shading};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Variant};
use crate::world::{Rect, View};

/// What the truth is written to, over the pixels that a list covers.
pub struct Sheets {
    depths_and_objects: Buffer,
    /// With the depths again.
    normals: Option<Buffer>,
    hits: Option<Buffer>,
    albedos: Option<Buffer>,
}

impl Sheets {
    pub fn new(frame: &mut Frame, list: &DrawList, request: &Request) -> Self {
        let pixels = u64::from(list.covered.size().iter().product::<u32>());
        let [normals, hits, albedos] = [request.normals, request.hits, request.albedo]
            .map(|wanted| wanted.then(|| frame.zeroed_buffer(pixels * 16)));
        Self { depths_and_objects: frame.zeroed_buffer(pixels * 8), normals, hits, albedos }
    }

    /// Makes a variant of `shade.wesl` write them.
    pub fn attach(&self, variant: Variant, bindings: Bindings) -> (Variant, Bindings) {
        let bindings = bindings.bind("depths_and_objects", &self.depths_and_objects);
        let optional =
            [("NORMALS", "normals", &self.normals), ("HITS", "hits", &self.hits), ("ALBEDO", "albedos", &self.albedos)];
        let given = optional.into_iter().filter_map(|(flag, name, buffer)| Some((flag, name, buffer.as_ref()?)));
        given.fold((variant.flag("TRUTH", true), bindings), |(variant, bindings), (flag, name, buffer)| {
            (variant.flag(flag, true), bindings.bind(name, buffer))
        })
    }

    pub fn read(self, frame: &mut Frame, list: &DrawList, tile: Rect) -> Truth {
        let instances = || list.items.iter().map(|item| item.instance as u32).collect();
        Truth {
            rect: list.covered.moved_by(tile.min),
            depths_and_objects: frame.read(&self.depths_and_objects),
            normals: self.normals.map(|normals| frame.read(&normals)),
            hits: self.hits.map(|hits| (frame.read(&hits), instances())),
            albedos: self.albedos.map(|albedos| frame.read(&albedos)),
        }
    }
}

impl Passes<'_, '_> {
    /// Whether the colour's own samples are those of the truth, so that one pass can shade both.
    pub(super) fn shows_the_truth(&self, list: &DrawList) -> bool {
        let (stage, render) = (self.stage, &self.stage.world.scene().render);
        let is_same = |(instance, dressed): (&crate::world::Instance, &super::stage::Dressed)| {
            instance.drawn == instance.finest
                && dressed.role.coverage(Purpose::Color) == dressed.role.coverage(Purpose::Truth)
        };
        (self.request.truth
            && self.request.show == Show::Color
            && !render.antialias
            && self.phases.total == 1
            && self.tracer.is_none()
            && !list.bins.is_empty())
            && !stage.any_has(Features::HASHED | Features::COPIES | Features::STENCIL)
            && stage.batches.iter().all(|batch| batch.look.texture_taps == 1)
            && stage.world.layout.instances.iter().zip(&stage.dressed).all(is_same)
    }

    /// Of the pixels that `tile` may have any in.
    pub(super) fn truth(&mut self, view: &View, tile: Rect) -> Result<Option<Truth>> {
        let list = self.draw_list(view, Purpose::Truth)?;
        if list.bins.is_empty() {
            return Ok(None);
        }
        let sheets = Sheets::new(self.frame, &list, self.request);
        let (visibility, drawn) = self.rasterise("truth", (view, &list), 1, self.extras())?;
        let decals = if self.request.albedo { self.lighting.rig.lit & Lit::OF_DECALS } else { Lit::empty() };
        let bindings = drawn.and(&self.outdoors.bindings).and(&self.lighting.bindings(self.frame, None));
        let (unlit, bindings) = sheets.attach(Rig { lit: decals, ..Rig::default() }.specialise(false), bindings);
        shading::shade(
            self.frame,
            ("truth", None),
            self.stage,
            &list,
            &visibility,
            &unlit.flag("UNSHADED", true),
            &bindings,
        )?;
        Ok(Some(sheets.read(self.frame, &list, tile)))
    }
}
