//! Spruce and fir: whorls of drooping boughs, each a tent of needle sprays.

use super::Level;
use super::picture::{Canvas, Cell, Picture};
use super::piece::{kite, steps};
use super::random::{GOLDEN_ANGLE, Random, on_sphere, tiled_noise};
use glam::{FloatExt, Vec2, Vec3, vec2, vec3};
use std::f32::consts::TAU;

/// Height, longest bough, height of the lowest bough, droop and tint of each variant.
const FORMS: [(f32, f32, f32, f32, Vec3); 4] = [
    (20.0, 3.2, 2.8, 0.55, vec3(0.95, 1.0, 0.9)),
    (22.0, 2.8, 4.0, 0.75, vec3(0.85, 0.86, 0.85)),
    (16.0, 3.1, 1.9, 0.35, vec3(1.1, 1.1, 0.8)),
    (18.5, 3.0, 2.6, 0.2, vec3(0.88, 0.92, 1.05)),
];
const WHORLS: usize = 23;
const BOUGHS_PER_WHORL: usize = 5;
const SPRAY: Cell = Cell { centre: vec2(0.25, 0.5), x: vec2(0.25, 0.0), y: vec2(0.0, -0.5) };
const BOUGH: Cell = Cell { centre: vec2(0.75, 0.5), ..SPRAY };

/// Each level draws a bough as many sprays, as three cards, or as one card folded along its spine.
pub fn grow(variant: usize, level: usize, mut random: Random) -> Level {
    let (height, reach, lowest, droop, tint) = FORMS[variant];
    let mut tree = Level::default();
    let lean = random.direction().with_y(0.0) * 0.35;
    let axis = |y: f32| Vec3::Y * y + lean * (y / height * 2.5).sin();
    let girth = |y: f32| 0.014 * (height - y) * (1.0 + 0.8 * (-2.5 * y.max(-0.2)).exp());
    let rings: &[f32] = [&[-1.0, 0.0, 0.25, 0.7, 2.0, 6.0, 11.0][..], &[-1.0, 0.7, 8.0], &[-1.0, 2.0]][level];
    let trunk: Vec<_> = rings.iter().chain([&height]).map(|y| (axis(*y), girth(*y))).collect();
    tree.solid.tube(&trunk, [10, 6, 4][level], |at| Vec3::splat(0.8.lerp(0.35, (at.y / lowest).clamp(0.0, 1.0))));

    for index in 0..WHORLS * BOUGHS_PER_WHORL {
        // From 0 at the spire to 1 at the lowest whorl. Whorls crowd toward the top, where boughs are small.
        let (whorl, turn) = ((index / BOUGHS_PER_WHORL) as f32, (index % BOUGHS_PER_WHORL) as f32);
        let depth = ((whorl + 1.0 + random.around(0.5)) / WHORLS as f32).powf(1.25);
        let fullness = 0.08 + 1.02 * depth.powf(0.72) - 0.2 * depth.powi(6);
        let length = reach * fullness * random.range(0.7, 1.18);
        let out = on_sphere(whorl * GOLDEN_ANGLE + turn * TAU / BOUGHS_PER_WHORL as f32 + random.around(0.4), 0.0);
        let root = axis((height - 0.6).lerp(lowest, depth));
        let slope = 0.55.lerp(-0.2 - droop, depth.powf(0.35)) + random.around(0.14);
        let spine = |t: f32| root + (out * t + Vec3::Y * t * (slope + 0.4 * depth.sqrt() * (t * t - 0.5))) * length;
        // Coarser levels cast less shadow on themselves.
        let color = tint * random.tint(0.14) * [1.15, 0.95, 0.8][level];
        let shade = |at: Vec3| {
            let radial = (at - root).with_y(0.0);
            let exposure = (radial.length() / length).min(1.0);
            let below = ((spine(exposure).y - at.y) / length).clamp(0.0, 0.4);
            let open = (0.75.lerp(0.35, depth.sqrt())).lerp(1.2, exposure * exposure) * (1.0 - 0.7 * below);
            (radial / length + out * 0.3 + Vec3::Y * (0.65 - below), color * open.max(0.35))
        };
        // From the spine to the edge of the tent: sideways, and down.
        let side = out.cross(Vec3::Y) * (0.12 + 0.25 * length);
        let fold = Vec3::NEG_Y * (0.22 + 0.19 * length) * random.range(0.8, 1.2);
        let mut random = random.fork();
        match level {
            0 => {
                if length > 1.8 {
                    let wood = [0.0, 0.4, 0.8].map(|t| (spine(t) - Vec3::Y * 0.03, 0.016 * length * (0.8 - t)));
                    tree.solid.tube(&wood[..], 3, |_| Vec3::splat(0.4));
                }
                // A leading spray, then rows of three: to the left, hanging, and to the right.
                let (size, rows) = (0.55 + 0.22 * length, (1.0 + length * 1.55).ceil() as usize);
                let wing = (side.normalize() + Vec3::Y * random.around(1.0)).normalize() * size * 0.3;
                let leader = kite(spine((1.0 - size / length).max(0.0)), spine(1.04), wing, Vec3::ZERO);
                tree.leaves.card(SPRAY, leader, shade);
                for (row, hand) in (0..rows).flat_map(|row| [-1.0, 0.0, 1.0].map(|hand| (row, hand))) {
                    let t = 0.02 + 0.7 * (row as f32 + random.range(0.0, 1.0)) / rows as f32;
                    let width = (1.2 - 1.7 * (t - 0.3).abs()) * random.range(0.7, 1.2);
                    let hang = random.range(0.25, 1.2) + 0.7 * (1.0 - f32::abs(hand));
                    let tip = spine(t + 0.24) + (side * (hand + random.around(0.2)) + fold * hang) * width;
                    let along = tip - spine(t);
                    let wing = (out + random.direction() * 0.7).reject_from(along).normalize()
                        * (0.06 + 0.26 * along.length());
                    tree.leaves.card(SPRAY, kite(spine(t) - along * 0.2, tip, wing, Vec3::ZERO), shade);
                }
            }
            1 => {
                let wing = (side.normalize() + Vec3::Y * random.around(1.2)).normalize() * (0.12 + 0.17 * length);
                let sag = spine(0.5) - root.midpoint(spine(1.0)) + fold * 0.3;
                tree.leaves.card(BOUGH, kite(root, spine(1.04), wing, sag), shade);
                for hand in [-1.0, 1.0] {
                    let base = spine(random.range(0.0, 0.25));
                    let tip = spine(random.range(0.6, 0.85)) + side * hand * 0.9 + fold * random.range(0.9, 1.5);
                    let wing = (side * hand + fold * -1.5).reject_from(tip - base).normalize();
                    tree.leaves.card(BOUGH, kite(base, tip, wing * (0.15 + 0.22 * length), fold * 0.25), shade);
                }
            }
            _ => tree.leaves.card(BOUGH, kite(root - out * 0.3, spine(1.05), side * 1.2, fold * 1.8), shade),
        }
    }
    for wing in [Vec3::X, Vec3::Z] {
        let spire = kite(axis(height - 1.4), axis(height + 0.3), wing * 0.2, Vec3::NEG_Y * 0.4);
        tree.leaves.card(SPRAY, spire, |at| (at - axis(height - 1.2), tint));
    }
    tree
}

/// A spray about a metre long, and a whole bough of them.
pub fn needles() -> Picture {
    let (mut canvas, mut random) = (Canvas::new(), Random::new(1));
    for (cell, forks, needle) in [(SPRAY, 9, 0.028), (BOUGH, 11, 0.022)] {
        // Painted twice as long as wide, so that angles and needles are true.
        let cell = Cell { x: cell.x * 2.0, ..cell };
        // Side branches reach for the kite's edge, and bear twigs on alternate sides.
        let mut shoots = Vec::new();
        for (fork, hand) in steps(forks).flat_map(|fork| [(fork, -1.0), (fork, 1.0)]) {
            let base = vec2(0.0, -0.92 + 1.7 * fork + random.around(0.05));
            let heading = Vec2::Y.rotate(Vec2::from_angle(hand * (0.4 + 0.45 * fork.sqrt() + random.around(0.07))));
            let room = (0.96 - base.y) / (2.0 * heading.x.abs() + heading.y);
            let length = room.min(0.3 + 2.2 * fork) * random.range(0.75, 1.0);
            let twigs = (length * forks as f32 * 0.9 + 0.5) as usize;
            for twig in 0..twigs * 2 {
                let t = (twig as f32 + random.range(0.5, 1.5)) / (twigs * 2 + 2) as f32;
                let turn = Vec2::from_angle(random.range(0.55, 0.85) * if twig % 2 == 0 { 1.0 } else { -1.0 });
                let from = base + heading * length * t;
                shoots.push((
                    from,
                    from + heading.rotate(turn) * (0.07 + 0.26 * length * (1.0 - t)) * random.range(0.6, 1.1),
                ));
            }
            shoots.push((base, base + heading * length));
        }
        shoots.push((vec2(0.0, -0.3), vec2(0.0, 0.9)));
        canvas.line(cell, vec3(70.0, 56.0, 40.0), Vec2::NEG_Y, Vec2::ZERO, 0.014);
        for (from, to) in shoots.into_iter().filter(|(_, to)| 2.0 * to.x.abs() + to.y.abs() < 0.98) {
            let (along, tint) = ((to - from).normalize() * needle, random.range(0.82, 1.15));
            canvas.line(cell, vec3(54.0, 66.0, 42.0) * tint, from, to, needle * 0.62);
            let count = (from.distance(to) / needle * 2.2) as usize + 1;
            for t in steps(count) {
                let (at, fresh) = (from.lerp(to, t), (1.0 - (1.0 - t) * count as f32 / 7.0).max(0.0));
                let color =
                    vec3(60.0, 79.0, 52.0).lerp(vec3(92.0, 110.0, 62.0), fresh) * tint * random.range(0.88, 1.12);
                let needles = [-0.8, 0.0, 0.8].map(|angle| along.rotate(Vec2::from_angle(angle + random.around(0.3))));
                canvas.fill(
                    cell,
                    color,
                    needles.map(|it| [at - it.perp() * 0.2, at + it * 1.25, at + it.perp() * 0.2]),
                );
            }
        }
    }
    canvas.finish()
}

/// Grey and rusty scales, parted by dark cracks.
pub fn bark() -> Picture {
    Picture::tile(|uv| {
        let grain = tiled_noise(uv, [128, 64]);
        let scales = tiled_noise(uv + 0.012 * tiled_noise(uv, [16, 32]), [32, 8]) + 0.5 * tiled_noise(uv, [64, 32]);
        let color = vec3(110.0, 92.0, 76.0).lerp(vec3(116.0, 110.0, 98.0), 0.5 + 0.5 * tiled_noise(uv, [8, 4]));
        color * (0.55 + 0.5 * (scales.abs() * 3.0).min(1.0) + 0.12 * grain)
    })
}
