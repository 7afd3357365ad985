//! Tufts of grass and clumps of flowers, as plain coloured geometry.

use super::Level;
use super::piece::{Piece, steps};
use super::random::{GOLDEN_ANGLE, Random, on_sphere};
use glam::{FloatExt, Vec2, Vec3, vec3};
use std::f32::consts::TAU;

const BLADES: usize = 16;
const FLOWERS: usize = 6;
const STEM: Vec3 = vec3(0.07, 0.13, 0.025);

/// Colours multiply the ground's.
pub fn grass(variant: usize, level: usize, mut random: Random) -> Level {
    let (tallest, arch, dry) = [(0.36, 0.7, 8), (0.26, 0.9, 16), (0.45, 0.55, 5), (0.38, 1.1, 8)][variant];
    let mut tuft = Level::default();
    for index in 0..BLADES {
        let angle = index as f32 * GOLDEN_ANGLE + random.around(0.5);
        let root = on_sphere(angle, 0.0) * 0.18 * (index as f32 / BLADES as f32).sqrt();
        let (out, height) = (on_sphere(angle + random.around(2.0), 0.0), random.range(0.15, tallest));
        let (bend, width) = (arch * random.range(0.2, 1.0), random.range(0.005, 0.008));
        let hue = if index % dry == 3 { vec3(1.9, 1.25, 1.6) } else { random.tint(0.18) };
        let curve = |t: f32| root + (Vec3::Y * t * (1.0 + 0.7 * bend * (1.0 - t)) + out * bend * t * t) * height;
        let side = (out.cross(Vec3::Y) + out * random.around(0.7)).normalize() * width;

        let shade = |t: f32| (Vec3::Y + out * (0.5 * t - 0.1), hue * 0.45.lerp(1.35, t));
        blade(&mut tuft.leaves, 3 - level, curve, side, shade);
    }
    tuft
}

/// Daisies, buttercups, lupins or clover.
pub fn flowers(variant: usize, level: usize, mut random: Random) -> Level {
    let mut clump = Level::default();
    let piece = &mut clump.leaves;
    for index in 0..FLOWERS {
        let out = on_sphere(index as f32 * GOLDEN_ANGLE + random.around(0.5), 0.0);
        let (root, height) = (out * random.range(0.02, 0.12), random.range(0.3, [0.52, 0.48, 0.42, 0.38][variant]));
        let top = root + (Vec3::Y + out * random.range(0.1, 0.35)) * height;
        let stalk = |t: f32| root.lerp(top, t * t).with_y(top.y * t);
        let green = |t: f32| (Vec3::Y + out * 0.4, STEM * 0.55.lerp(1.1, t));
        let side = on_sphere(random.range(0.0, TAU), 0.0) * 0.004;
        // Grown from the top down, so that it is widest under the head and its point is hidden in the grass.
        blade(piece, 2 - level, |t| stalk(1.0 - t), side * 0.7, |t| green(1.0 - t));
        let droop = on_sphere(random.range(0.0, TAU), 0.0) * 0.1;
        let leaf = |t: f32| stalk(0.1) + droop * t * t + Vec3::Y * 0.17 * t;
        blade(piece, 2 - level, leaf, droop.cross(Vec3::Y) * 0.13, green);

        let tilt = [0.7, 0.5, 0.12, 0.3][variant];
        let axis = (Vec3::Y + (out * 0.6 + random.direction()) * tilt * 0.7).normalize();
        let mut head = Head { piece, base: top, axis: axis * random.range(0.8, 1.15), tint: random.tint(0.06) };
        let (white, gold) = (vec3(0.8, 0.8, 0.76), vec3(0.8, 0.56, 0.015));
        let (violet, pink) = (vec3(0.19, 0.12, 0.46), vec3(0.5, 0.18, 0.31));
        match (variant, level) {
            (0, 0) => {
                head.whorl(15, 0.0, (0.03, 0.003), 0.0055, white);
                head.lathe(5, &[(0.009, 0.002), (0.0, 0.008)], gold);
            }
            (0, _) => head.lathe(4, &[(0.033, 0.0), (0.0, 0.008)], white.lerp(gold, 0.1)),
            (1, 0) => {
                head.lathe(5, &[(0.0, 0.0), (0.012, 0.004), (0.016, 0.012)], gold);
                head.whorl(5, 0.008, (0.023, 0.003), 0.011, gold);
            }
            (1, _) => head.lathe(4, &[(0.0, -0.003), (0.024, 0.015)], gold),
            (2, 0) => steps(4).for_each(|t| {
                head.whorl(4, 0.1 * t, (0.028 - 0.017 * t, 0.012), 0.013 - 0.005 * t, violet + 0.12 * t * t)
            }),
            (2, _) => head.lathe(4, &[(0.019, 0.0), (0.0, 0.12)], violet + 0.03),
            (_, 0) => head.lathe(5, &[(0.0, -0.002), (0.015, 0.007), (0.013, 0.023), (0.0, 0.031)], pink),
            _ => head.lathe(4, &[(0.024, 0.002), (0.0, 0.036)], pink),
        }
    }
    clump
}

/// A strip that tapers to a point. Its mean width is that of `side`, however few its segments.
fn blade(
    piece: &mut Piece,
    segments: usize,
    curve: impl Fn(f32) -> Vec3,
    side: Vec3,
    shade: impl Fn(f32) -> (Vec3, Vec3),
) {
    let taper = |t: f32| 1.0 - t * t;
    let mean = (steps(segments).map(taper).sum::<f32>() - 0.5) / segments as f32;
    for (t, hand) in steps(segments).flat_map(|t| [(t, -0.5), (t, 0.5)]) {
        piece.vertex(curve(t) + side * hand * taper(t) / mean, Vec2::ZERO, shade(t));
    }
    piece.stitch(segments + 1, 2);
}

/// A flower's head. Points on it are (distance from the axis, height), scaled by the axis's length.
struct Head<'a> {
    piece: &'a mut Piece,
    base: Vec3,
    axis: Vec3,
    tint: Vec3,
}

impl Head<'_> {
    fn vertex(&mut self, angle: f32, (radius, height): (f32, f32), color: Vec3) -> u32 {
        let up = self.axis.normalize();
        let out = up.any_orthonormal_vector().rotate_axis(up, angle) * self.axis.length();
        let normal = up + out * if radius > 0.0 { 0.5 } else { 0.0 };
        self.piece.vertex(self.base + out * radius + self.axis * height, Vec2::ZERO, (normal, color * self.tint))
    }

    fn lathe(&mut self, sides: usize, profile: &[(f32, f32)], color: Vec3) {
        for (point, t) in profile.iter().zip(steps(profile.len() - 1)) {
            for turn in steps(sides) {
                self.vertex(turn * TAU, *point, color * 0.7.lerp(1.15, t));
            }
        }
        self.piece.stitch(profile.len(), sides + 1);
    }

    /// Petals of one triangle each, that widen from the axis at `height` and twist like a fan's blades.
    fn whorl(&mut self, petals: usize, height: f32, (reach, rise): (f32, f32), half_width: f32, color: Vec3) {
        for turn in steps(petals).skip(1) {
            let (angle, spread) = (turn * TAU + height * 30.0, (half_width / reach).atan());
            let root = self.vertex(angle, (0.0, height), color * 0.75);
            let [left, right] =
                [-1.0, 1.0].map(|hand| self.vertex(angle + spread * hand, (reach, height + rise * hand), color));
            self.piece.indices.extend([root, left, right]);
        }
    }
}
