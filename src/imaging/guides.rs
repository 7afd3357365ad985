//! Overlays that stand in the scene: axes, a grid and bounding boxes.

use super::canvas::Ink;
use super::overlays::Painter;
use super::text::{Font, Layout};
use crate::assets::Bounds;
use crate::scene::Color;
use crate::world::View;
use glam::{DVec3, Vec2};

const MAX_GRID_LINES: f64 = 200.0;

/// The part of a segment that is in or near the view: the pixel and the depth of each end.
pub fn on_screen(view: &View, from: DVec3, to: DVec3) -> Option<[(Vec2, f64); 2]> {
    let clip = view.clip_from_relative();
    let ends = [from, to].map(|point| clip * (point - view.position).extend(1.0));
    let (mut first, mut last) = (0.0_f64, 1.0_f64);
    // The near plane, with a little to spare, and sides well outside the picture.
    for plane in [
        [0.0, 0.0, -1.0, 0.999_99],
        [1.0, 0.0, 0.0, 1.5],
        [-1.0, 0.0, 0.0, 1.5],
        [0.0, 1.0, 0.0, 1.5],
        [0.0, -1.0, 0.0, 1.5],
    ] {
        match ends.map(|end| end.dot(plane.into())) {
            [a, b] if a < 0.0 && b < 0.0 => return None,
            [a, b] if a < 0.0 => first = first.max(a / (a - b)),
            [a, b] if b < 0.0 => last = last.min(a / (a - b)),
            _ => {}
        }
    }
    let end = |point: DVec3| Some((view.pixel_of(point)?.as_vec2(), (point - view.position).dot(view.forward())));
    (first < last).then_some([end(from.lerp(to, first))?, end(from.lerp(to, last))?])
}

impl Painter<'_> {
    /// A line that surfaces hide. Hidden parts show at `ghost` of its opacity.
    fn scene_line(&mut self, from: DVec3, to: DVec3, width: f32, ink: Ink, ghost: f32) {
        let (view, picture) = (&self.world.view, self.picture);
        let Some([(start, near), (end, far)]) = on_screen(view, from, to) else { return };
        let steps = start.distance(end).ceil().max(1.0);
        let sample = |step: u32| {
            let share = step as f32 / steps;
            let (pixel, share) = (start.lerp(end, share), f64::from(share));
            let depth = if view.orthographic {
                near + (far - near) * share
            } else {
                ((1.0 - share) / near + share / far).recip()
            };
            // A line that lies on a surface must show, so the farthest of the four depths around it decides.
            let behind = |corner: u32| {
                let at = (pixel - 0.5).floor() + glam::uvec2(corner & 1, corner >> 1).as_vec2();
                let at = at.as_uvec2().min(glam::UVec2::from(picture.size) - 1);
                let surface = f64::from(picture.surfaces[picture.index(at.x, at.y)][3]);
                surface > 0.0 && depth > surface + view.pixel_size(depth)
            };
            (pixel, (0..4).all(behind))
        };
        let samples: Vec<_> = (0..=steps as u32).map(sample).collect();
        for run in samples.chunk_by(|a, b| a.1 == b.1) {
            let opacity = if run[0].1 { ink.0.w * ghost } else { ink.0.w };
            if opacity > 0.0 {
                self.canvas.line(&[run[0].0, run[run.len() - 1].0], width, Ink(ink.0.with_w(opacity)));
            }
        }
    }

    /// The radius of the scene, for guides that are given no length.
    fn scene_radius(&self) -> f64 {
        Some(self.world.layout.bounds()).filter(|bounds| !bounds.is_empty()).map_or(1.0, Bounds::radius)
    }

    pub(super) fn axes(&mut self) {
        let frame =
            self.overlay.object.as_ref().map_or(glam::DAffine3::IDENTITY, |name| self.world.layout.transform(name));
        let origin = self.overlay.at.as_ref().and_then(|at| self.in_world(at)).unwrap_or(frame.translation);
        let length = self.overlay.length.map_or(self.scene_radius() * 0.5, |length| length.0);
        let colors = [Color([0.9, 0.06, 0.05]), Color([0.1, 0.62, 0.08]), Color([0.06, 0.22, 1.0])];
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let tip = origin + frame.matrix3.col(axis).normalize_or_zero() * length;
            let Some([(from, _), (to, _)]) = on_screen(&self.world.view, origin, tip) else { continue };
            let (ink, em) = (self.ink(colors[axis]), self.overlay.font_size.unwrap_or(16.0));
            self.canvas.arrow(from, to, self.width(2.5), ink);
            let letter = Layout::new(&Font::default(), name, em, None);
            self.canvas.text(&letter, to + (to - from).normalize_or_zero() * em * 0.7 - letter.size / 2.0, 0.0, ink);
        }
    }

    pub(super) fn grid(&mut self) {
        let (upright, center) = (
            self.world.scene().up.upright(),
            self.overlay.at.as_ref().and_then(|at| self.in_world(at)).unwrap_or_default(),
        );
        let reach = self.overlay.length.map_or(self.scene_radius() * 2.0, |length| length.0 / 2.0);
        let spacing = self.overlay.spacing.map_or(10_f64.powf((reach / 2.0).log10().floor()), |spacing| spacing.0);
        let lines = (reach / spacing + 1e-9).floor().clamp(1.0, MAX_GRID_LINES);
        let ink = self.ink(Color([0.7; 3]));
        for line in -lines as i32..=lines as i32 {
            for (along, across) in [(upright.x_axis, upright.z_axis), (upright.z_axis, upright.x_axis)] {
                let (middle, half) = (center + across * spacing * f64::from(line), along * spacing * lines);
                let ink = Ink(ink.0.with_w(ink.0.w * if line % 5 == 0 { 0.9 } else { 0.45 }));
                self.scene_line(middle - half, middle + half, self.width(1.0), ink, 0.0);
            }
        }
    }

    pub(super) fn bounds(&mut self) {
        let layout = &self.world.layout;
        let chosen = layout.chosen(self.overlay.object.as_deref(), self.overlay.part.as_ref());
        let bounds = Bounds::of(chosen.flat_map(|index| layout.hull(&layout.instances[index])));
        let corners = bounds.corners();
        for (from, axis) in
            (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, axis))).filter(|(corner, axis)| corner & axis == 0)
        {
            if !bounds.is_empty() {
                self.scene_line(
                    corners[from],
                    corners[from | axis],
                    self.width(1.5),
                    self.ink(Color([1.0, 0.62, 0.05])),
                    0.25,
                );
            }
        }
    }
}
