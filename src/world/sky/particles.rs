//! Drops, flakes and hailstones. Each falls for ever through a box that repeats in every direction, so where it is
//! follows from the time and the wind's drift alone. Larger boxes fill the distance, with fewer that stand for more.

use super::{Sky, Sprite, smoothstep};
use crate::weather::chance;
use crate::world::View;
use glam::{DMat3, DQuat, DVec2, DVec3, Vec3, dvec3};
use std::f64::consts::TAU;

/// Metres along each box, and how many particles it has for each one in the first.
const BOXES: [(f64, f64); 3] = [(3.0, 1.0), (9.0, 7.0), (28.0, 20.0)];
/// Splashes are drawn anew this many times a second.
const SPLASH_RATE: f64 = 12.0;

struct Kind {
    /// In the first box at 1 mm/h.
    count: f64,
    /// Of the smallest and the largest: the radius in metres, and the speed in metres a second.
    radii: [f64; 2],
    speeds: [f64; 2],
    /// Metres that it sways by.
    flutter: f64,
    /// Seconds of its path that show.
    shutter: f64,
    /// How many particles each stands for, in each box.
    weights: [f64; 3],
    /// Of the light around it, and of a beam behind it.
    response: [f32; 2],
}

/// Drizzle, rain, snow and hail.
const KINDS: [Kind; 4] = [
    Kind {
        count: 5000.0,
        radii: [1.5e-4, 3e-4],
        speeds: [1.2, 2.2],
        flutter: 0.02,
        shutter: 0.016,
        weights: [30.0, 70.0, 170.0],
        response: [1.5, 1.0],
    },
    Kind {
        count: 620.0,
        radii: [5e-4, 1.2e-3],
        speeds: [5.0, 8.5],
        flutter: 0.0,
        shutter: 0.018,
        weights: [7.0, 14.0, 32.0],
        response: [1.6, 1.0],
    },
    Kind {
        count: 2600.0,
        radii: [1.2e-3, 4.5e-3],
        speeds: [0.7, 1.3],
        flutter: 0.1,
        shutter: 0.004,
        weights: [1.5, 2.0, 4.5],
        response: [1.3, 0.3],
    },
    Kind {
        count: 260.0,
        radii: [2e-3, 4.5e-3],
        speeds: [9.0, 15.0],
        flutter: 0.0,
        shutter: 0.0025,
        weights: [2.0, 2.5, 5.0],
        response: [1.5, 0.3],
    },
];

/// Of the camera, in the scene's axes.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    velocity: DVec3,
    /// Radians a second about its own direction.
    spin: DVec3,
}

impl Motion {
    /// From three frames. The lesser of their two moves counts, so that a cut leaves no streaks.
    pub fn through(views: [View; 3], fps: f64) -> Self {
        let lesser = |change: fn(&View, &View) -> DVec3| {
            let [early, late] = [0, 1].map(|index| change(&views[index], &views[index + 1]) * fps);
            if early.length() < late.length() { early } else { late }
        };
        let turn = |from: &View, to: &View| {
            let turn = DQuat::from_mat3(&(to.axes * from.axes.transpose()));
            (turn * turn.w.signum()).to_scaled_axis()
        };
        Self { velocity: lesser(|from, to| to.position - from.position), spin: lesser(turn) }
    }
}

impl Sky {
    pub fn particles(&self, view: &View) -> Vec<Sprite> {
        let rates = [self.weather.drizzle, self.weather.rain, self.weather.snow, self.weather.hail];
        // It falls from the highest of the low clouds, or else from a clear sky.
        let low = self
            .weather
            .clouds
            .values()
            .filter(|layer| layer.cover > 0.02)
            .filter_map(|layer| layer.base.zip(layer.depth));
        let source = low
            .filter(|(base, _)| *base < 5000.0)
            .map(|(base, depth)| base + 0.5 * depth)
            .reduce(f64::max)
            .unwrap_or(4000.0);
        let under_cloud = f64::from(smoothstep(source as f32, 0.8 * source as f32, self.height()));
        let mut sprites = Vec::new();
        for (kind, rate) in rates.into_iter().enumerate() {
            for level in 0..BOXES.len() {
                self.fill_box(view, kind, level, (rate * under_cloud).min(100.0), &mut sprites);
            }
        }
        sprites
    }

    fn fill_box(&self, view: &View, kind: usize, level: usize, rate: f64, sprites: &mut Vec<Sprite>) {
        let (of, Motion { velocity, spin }) = (&KINDS[kind], self.past.motion);
        // A heavier fall has more particles, and larger ones (Marshall and Palmer 1948).
        let (count, growth) = (of.count * BOXES[level].1 * rate.powf(0.42), (rate / 3.0).max(0.3).powf(0.2));
        // A long lens sees deeper. With none, the boxes lie around the ground in the middle of the picture.
        let zoom = (view.focal.y / view.extent().y / 1.4).clamp(1.0, 8.0).log2().round().exp2();
        let forward = self.upright.transpose() * view.forward();
        let (side, centre) = match view.orthographic {
            false => (BOXES[level].0 * zoom, forward * 0.42 * BOXES[level].0 * zoom),
            true => {
                let side = ((view.extent() / view.focal).max_element() * 1.4).log2().ceil().exp2();
                (side, forward * ((self.eye.y - 0.25 * side) / -forward.y).clamp(0.5 * side, 1e5))
            }
        };
        let (drift, wind) = (self.past.history.drift, self.weather.wind.velocity(self.time));
        let corner = self.eye + centre - side / 2.0 - dvec3(drift.x, 0.0, drift.y);
        let turned = DMat3::from_quat(DQuat::from_scaled_axis(spin * of.shutter));
        let stream = u64::from(self.seed) << 8 | (kind * 4 + level) as u64;
        for index in 0..count.ceil() as u64 {
            let random = |draw: u64| chance([stream, index, draw]);
            let size = random(3).powi(2);
            let [radius, speed] = [of.radii, of.speeds].map(|[least, most]| least + (most - least) * size);
            let start = dvec3(random(0), random(1), random(2)) - DVec3::Y * (speed * self.time / side);
            let inside = (start - corner / side).fract_gl() - 0.5;
            let mut offset = centre + inside * side;
            if offset.dot(forward) < 0.02 * side {
                continue;
            }
            let mut pace = dvec3(wind.x, -speed, wind.y) + dvec3(random(4) - 0.5, 0.0, random(5) - 0.5) * 0.08 * speed;
            if of.flutter > 0.0 {
                let beat = 1.5 + 2.0 * random(6);
                let sway = DVec2::from_angle(beat * self.time + TAU * random(7)) * of.flutter;
                offset += dvec3(sway.x, 0.0, sway.y);
                pace += dvec3(-sway.y, 0.0, sway.x) * beat;
            }
            let now = self.upright * offset;
            let before = turned * (now - (self.upright * pace - velocity) * of.shutter);
            let (depth, reach) = (now.dot(view.forward()), (offset.length() / side) as f32);
            let nearest = if level == 0 { 0.08 } else { 0.2 };
            let fade =
                smoothstep(0.5, 0.42, inside.abs().max_element() as f32) * smoothstep(nearest, 1.6 * nearest, reach);
            let ends = view.pixel_of(view.position + before).zip(view.pixel_of(view.position + now));
            let Some((tail, head)) = ends.filter(|_| fade > 0.0) else { continue };
            let (pixels, share) =
                (radius * growth * zoom.sqrt() / view.pixel_size(depth), (count - index as f64).min(1.0));
            let weight =
                if view.orthographic { of.weights[2] * (side / BOXES[2].0).max(0.2) } else { of.weights[level] };
            let ink = std::f64::consts::PI * pixels * pixels * weight * share * f64::from(fade);
            // What is close to the lens is out of focus.
            let blur = if view.orthographic { 0.0 } else { 0.0011 / view.pixel_size(depth) };
            let tail = head + (tail - head).clamp_length_max(view.extent().y / 2.0);
            sprites.extend(Sprite::stroke(view, [tail, head], (1.6 * pixels).hypot(blur), ink).map(|sprite| Sprite {
                position: now.as_vec3(),
                color: Vec3::new(of.response[0], of.response[1], 0.0),
                ..sprite
            }));
        }
    }

    /// Pixels where a drop may be landing. `color` holds a splash's age from 0 to 1 and two random numbers.
    pub fn splashes(&self, view: &View) -> Vec<Sprite> {
        let count = 330.0 * (self.weather.rain + self.weather.hail).min(80.0).powf(0.5);
        let splash = |index: u64| {
            let phase = self.time * SPLASH_RATE + chance([index, 0, 9]);
            let random = |draw: u64| chance([u64::from(self.seed) << 32 | index, phase as u64, draw]);
            let pixel = (DVec2::new(random(0), random(1)) * view.extent()).as_vec2();
            let color = dvec3(phase.fract(), random(2), random(3)).as_vec3();
            Sprite {
                ends: [pixel; 2],
                position: Vec3::ZERO,
                radius: 0.0,
                color,
                opacity: (count - index as f64).min(1.0) as f32,
            }
        };
        (0..count.ceil() as u64).map(splash).collect()
    }
}
