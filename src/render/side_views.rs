//! The renders that come before a frame's own: what its mirrors show, and what lies behind its glass.

use super::coverage::Purpose;
use super::environment::halve_levels;
use super::frame::Passes;
use super::mirrors::Mirror;
use super::refraction::Behind;
use super::resolve::Finish;
use super::sky::Effects;
use super::stage::{ViewExtras, upload_view};
use super::visibility;
use crate::error::Result;
use crate::gpu::Bindings;
use crate::world::View;

impl Passes<'_, '_> {
    /// Renders a part of a view into the first level of its picture.
    fn side_view(&mut self, whole: &View, part: &Behind, purpose: Purpose, outputs: Bindings) -> Result<()> {
        let (view, from_camera) =
            (whole.cropped(part.rect), (whole.position - self.stage.world.view.position).as_vec3());
        let extras = ViewExtras { origin: part.rect.min, from_camera, ..self.extras() };
        let list = self.draw_list(&view, purpose)?;
        let sample = self.sample(&view, &list, (whole, part.rect), None, extras)?;
        let outputs = outputs.and(&self.outdoors.bindings).bind("behind_out", &part.picture.mip(0));
        let outputs = outputs.bind("view", &upload_view(self.frame, &view, extras));
        let finish =
            Finish { depth_scale: Some(part.depth_scale), ..self.finish(&sample, &list, [view.size, whole.size]) };
        let (mirrored, effects) = (purpose == Purpose::Mirror, finish.effects);
        self.resolve(
            &list,
            sample,
            Finish { mirrored, effects: if mirrored { Effects::empty() } else { effects }, ..finish },
            outputs,
        )
    }

    /// Renders what the nearest refracting surfaces hide, around them.
    pub(super) fn behind_glass(&mut self) -> Result<Bindings> {
        let (stage, (whole, factor)) = (self.stage, self.one_tile());
        let glass = visibility::cull(stage, &whole, Purpose::Color, stage.having(|role| role.refracts));
        if glass.is_empty() || self.request.show.flag().is_some() {
            return Ok(Bindings::default());
        }
        let behind = Behind::new(self.frame, stage, &whole, &glass);
        self.side_view(&whole, &behind, Purpose::Behind, Bindings::default())?;
        behind.finish(self.frame, &whole, 1.0 / factor as f32, &self.outdoors.bindings)
    }

    pub(super) fn mirror(&mut self, mirror: &Mirror) -> Result<()> {
        let (stage, (whole, factor)) = (self.stage, self.one_tile());
        let more = if mirror.of_water && stage.world.scene().render.samples == 1 { 2 } else { 1 };
        let (whole, factor) = (whole.reduced(more), factor * more);
        let view = whole.mirrored(mirror.plane);
        let panes =
            visibility::cull(stage, &View { floor: None, ..view }, Purpose::Color, mirror.instances.iter().copied());
        if panes.is_empty() || !self.request.show.is_light() {
            return Ok(());
        }
        let part = Behind {
            depth_scale: stage.world.layout.bounds().center().distance(view.position).max(view.near) as f32,
            ..Behind::new(self.frame, stage, &view, &panes)
        };
        let picture = self.frame.texture(part.picture.desc);
        self.side_view(&view, &part, Purpose::Mirror, Bindings::default().bind("mirror_out", &picture.mip(0)))?;
        [&picture, &part.picture]
            .into_iter()
            .try_for_each(|image| halve_levels(self.frame, "mirrors", image, &self.outdoors.bindings))?;
        let clip = view.cropped(part.rect).clip_from_relative()
            * glam::DMat4::from_translation(whole.position - view.position);
        let terms = [mirror.plane.as_vec4().with_w(part.depth_scale).to_array(), [1.0 / factor as f32, 0.0, 0.0, 0.0]];
        let uniform = self.frame.upload(&[&clip.as_mat4().to_cols_array()[..], terms.as_flattened()].concat());
        let bindings = Bindings::default()
            .bind("mirror", &uniform)
            .bind("mirror_picture", &picture)
            .bind("mirror_nearness", &part.picture);
        mirror.picture.get_or_init(|| bindings);
        self.assembly.counters.add("mirrors", 1);
        Ok(())
    }
}
