//! Broadleaf trees and bushes: clumps of leaf cards, and limbs that fork to reach them.

use super::Level;
use super::picture::{Canvas, Cell, Picture};
use super::piece::{Piece, kite, steps};
use super::random::{GOLDEN_ANGLE, Random, noise, on_sphere, tiled_noise};
use glam::{FloatExt, Vec2, Vec3, vec2, vec3};

/// The crown's centre height, half width and half height, and the tints of leaves and bark.
type Form = (f32, f32, f32, Vec3, Vec3);
/// Beech, maple, birch and ash.
const TREES: [Form; 4] = [
    (7.6, 4.3, 5.8, vec3(0.9, 0.95, 0.8), Vec3::splat(0.45)),
    (6.2, 4.6, 4.4, vec3(0.72, 0.84, 0.8), vec3(0.42, 0.36, 0.3)),
    (7.6, 2.7, 5.6, vec3(1.15, 1.08, 0.9), Vec3::splat(1.6)),
    (8.2, 3.7, 6.0, vec3(0.9, 0.92, 1.1), vec3(0.5, 0.46, 0.4)),
];
const BUSHES: [Form; 4] = [
    (0.45, 0.6, 0.65, vec3(0.85, 0.92, 0.8), Vec3::splat(0.3)),
    (0.28, 0.7, 0.5, vec3(0.6, 0.72, 0.8), Vec3::splat(0.3)),
    (0.6, 0.5, 0.8, vec3(1.1, 1.02, 0.8), Vec3::splat(0.3)),
    (0.4, 0.7, 0.7, vec3(0.85, 0.85, 1.4), Vec3::splat(0.3)),
];
/// Quarters of the texture, each with more and smaller leaves than the last.
const CELLS: [Cell; 3] = [cell(0.25, 0.25), cell(0.75, 0.25), cell(0.25, 0.75)];

/// The number of twigs and the length of a leaf, in each cell.
pub const TREE_LEAVES: [(usize, f32); 3] = [(18, 0.155), (50, 0.095), (100, 0.068)];
pub const BUSH_LEAVES: [(usize, f32); 3] = [(9, 0.2), (28, 0.125), (0, 0.0)];

const fn cell(u: f32, v: f32) -> Cell {
    Cell { centre: vec2(u, v), x: vec2(0.25, 0.25), y: vec2(0.25, -0.25) }
}

/// What a level of detail spends.
struct Detail {
    cell: Cell,
    cards_per_clump: usize,
    /// Half of a card's length, and its distance from the middle of its clump, in clump radii.
    card: (f32, f32),
    /// Around the trunk.
    sides: usize,
    segments: usize,
    /// Limbs that carry fewer clumps than this are left out.
    least_load: usize,
}

pub fn tree(variant: usize, level: usize, random: Random) -> Level {
    let (cards_per_clump, card, sides, segments, least_load) =
        [(44, (0.46, 0.9), 10, 2, 1), (10, (0.96, 0.68), 6, 1, 2), (3, (1.52, 0.3), 4, 1, 8)][level];
    let detail = Detail { cell: CELLS[level], cards_per_clump, card, sides, segments, least_load };
    grow(TREES[variant], 40, &detail, random)
}

pub fn bush(variant: usize, level: usize, random: Random) -> Level {
    let (cards_per_clump, card, least_load) = [(14, (0.85, 0.8), 2), (4, (1.33, 0.48), usize::MAX)][level];
    let detail = Detail { cell: CELLS[level], cards_per_clump, card, sides: 3, segments: 1, least_load };
    grow(BUSHES[variant], 12, &detail, random)
}

fn grow((middle, width, height, tint, bark): Form, clumps: usize, detail: &Detail, mut random: Random) -> Level {
    let mut plant = Level::default();
    let (heart, radii, seed) = (Vec3::Y * middle, vec3(width, height, width), random.direction() * 50.0);
    let size = 2.0 * (width * height / clumps as f32).sqrt();
    let mut centres = Vec::new();
    for index in 0..clumps {
        let out = on_sphere(
            index as f32 * GOLDEN_ANGLE + random.around(0.4),
            1.0 - 1.8 * (index as f32 + 0.5) / clumps as f32,
        );
        // Every fifth clump fills the inside, and noise makes lobes of the rest.
        let inset = if index % 5 == 3 { 0.45 } else { random.range(0.72, 1.0) + 0.25 * noise(out * 1.6 + seed) };
        let centre = heart + out * radii * inset * (1.0 - 0.3 * out.y * (1.0 - out.y.abs()));
        let (radius, color) = (size * random.range(0.72, 1.15), tint * random.tint(0.12));
        centres.push(centre);
        let mut random = random.fork();
        for card in 0..detail.cards_per_clump {
            let y = 1.0 - 1.7 * (card as f32 + 0.5) / detail.cards_per_clump as f32;
            let way = on_sphere((card + index) as f32 * GOLDEN_ANGLE, y);
            let at = centre + way * vec3(1.0, 0.7, 1.0) * radius * detail.card.1 * random.range(0.5, 1.3);
            let facing = (way + Vec3::Y * 0.3 + random.direction() * 0.9).normalize();
            let heading = (way + out * 0.6 + random.direction() * 0.6 - Vec3::Y * 0.4).reject_from(facing).normalize();
            let half = radius * detail.card.0 * random.range(0.85, 1.15);
            let [along, wing] = [heading, heading.cross(facing)].map(|it| it * vec3(1.0, 0.85, 1.0) * half);
            let color = color * random.tint(0.08);
            plant.leaves.card(detail.cell, kite(at - along, at + along, wing, facing * half * -0.25), |point| {
                // Corners overhang the leaves, so they are shaded as if nearer to the card's middle.
                let point = point.lerp(at, 0.3);
                let (in_crown, in_clump) = ((point - heart) / radii, (point - centre) / radius);
                let open = (in_crown.length() - 0.35 + 0.15 * in_crown.y + 0.3 * in_clump.y).clamp(0.0, 1.0);
                (in_crown * 0.7 + in_clump * 0.7 + facing * 0.25 + Vec3::Y * 0.5, color * 0.38.lerp(1.1, open))
            });
        }
    }
    let twig = 0.009 * (width + height) / 2.0;
    let color = |at: Vec3| bark * (1.0 - 0.5 * (at.y / middle).clamp(0.0, 1.0));
    let fork = (Vec3::Y + random.direction() * 0.08) * (middle - 0.95 * height).max(0.0);
    let girth = twig * (clumps as f32).sqrt();
    if fork.y > 0.5 {
        let rings: &[f32] = if detail.segments > 1 { &[-0.5, 0.0, 0.1, 0.3, 1.0, 1.3] } else { &[-0.5, 1.0] };
        let trunk: Vec<_> = rings
            .iter()
            .map(|t| (fork * *t, girth * (1.0 + 0.7 * (-7.0 * t.max(0.0)).exp() - (t - 1.0).max(0.0) * 2.0)))
            .collect();
        plant.solid.tube(&trunk, detail.sides, color);
    }
    Limbs { wood: &mut plant.solid, detail, twig, clumps, color: &color }.split(fork, Vec3::Y, &mut centres);
    plant
}

struct Limbs<'a> {
    wood: &'a mut Piece,
    detail: &'a Detail,
    /// The radius of a limb that carries one clump. Cross-sections add up at a fork.
    twig: f32,
    clumps: usize,
    color: &'a dyn Fn(Vec3) -> Vec3,
}

impl Limbs<'_> {
    /// Parts clumps by their direction from a fork, and sends a limb toward each part.
    fn split(&mut self, fork: Vec3, heading: Vec3, clumps: &mut [Vec3]) {
        let way = |to: &Vec3| (*to - fork).normalize();
        let mean: Vec3 = clumps.iter().map(way).sum();
        let stray = clumps.iter().map(way).min_by(|a, b| a.dot(mean).total_cmp(&b.dot(mean))).unwrap_or(heading);
        clumps.sort_by(|a, b| way(b).dot(stray).total_cmp(&way(a).dot(stray)));
        for part in <[_; 2]>::from(clumps.split_at_mut(clumps.len().div_ceil(4))) {
            if part.len() < self.detail.least_load {
                continue;
            }
            let (load, target) = (part.len() as f32, part.iter().sum::<Vec3>() / part.len() as f32);
            let end = fork.lerp(target, 0.12 + 0.88 / load) + Vec3::X * self.twig * 4.0 * noise(target);
            let radius = self.twig * load.sqrt();
            let (start, bow) = (fork - heading * radius, heading * fork.distance(end) * 0.4);
            let segments = if radius * 6.0 > fork.distance(end) { 1 } else { self.detail.segments };
            let taper = if part.len() == 1 { 1.0 } else { 0.22 };
            let path: Vec<_> =
                steps(segments).map(|t| ((start + bow * t).lerp(end, t), radius * (1.0 - taper * t) * 1.15)).collect();
            let sides = (self.detail.sides as f32 * (load / self.clumps as f32).sqrt() * 0.8) as usize;
            self.wood.tube(&path, sides.max(3), self.color);
            if part.len() > 1 {
                self.split(end, (end - fork).normalize(), part);
            }
        }
    }
}

/// Leafy twigs that fan out from each cell's base.
pub fn leaves(cells: [(usize, f32); 3]) -> Picture {
    let (mut canvas, mut random) = (Canvas::new(), Random::new(2));
    for (cell, (twigs, leaf)) in CELLS.into_iter().zip(cells) {
        for twig in (0..twigs).rev() {
            let spread = ((twig as f32 + 0.5) / twigs as f32).sqrt();
            let way = Vec2::from_angle(twig as f32 * GOLDEN_ANGLE + random.around(0.2));
            let tip = way / way.abs().element_sum().powf(0.7) * spread * (0.95 - leaf) * random.range(0.85, 1.0);
            let heading = (tip + vec2(0.0, 0.7) + way * 0.3).normalize() * leaf;
            let (base, tint) = (tip - heading * 1.7, random.tint(0.08));

            canvas.line(cell, vec3(62.0, 62.0, 36.0), base.lerp(Vec2::NEG_Y * 0.5, leaf), tip, leaf * 0.04);
            for (t, turn) in steps(6).zip([1.1, -1.1, 1.0, -1.0, 0.8, -0.8, 0.0]) {
                let along = heading.rotate(Vec2::from_angle(turn + random.around(0.3))) * random.range(0.75, 1.1);
                let (at, across) = (base.lerp(tip, t), along.perp() * random.range(0.7, 1.1));
                if [0.0, 1.05].iter().any(|t| (at + along * *t).abs().element_sum() > 0.96) {
                    continue;
                }
                let color = vec3(78.0, 100.0, 48.0) * tint * random.range(0.76, 1.2);
                for (hand, light) in [(-1.0, 0.93), (1.0, 1.06)] {
                    let half = [(0.0, 0.0), (0.12, 0.19), (0.36, 0.31), (0.62, 0.27), (0.84, 0.12), (1.0, 0.0)];
                    canvas.fill(cell, color * light, [half.map(|(x, y)| at + along * x + across * y * hand)]);
                }
            }
        }
    }
    canvas.finish()
}

/// Pale and smooth with dark scars. Vertex colours darken it for all but the birch.
pub fn bark() -> Picture {
    Picture::tile(|uv| {
        let grain = tiled_noise(uv, [64, 16]) + tiled_noise(uv, [32, 128]);
        let scar = ((tiled_noise(uv, [4, 16]) + tiled_noise(uv, [8, 4]) + 0.3 * grain - 0.6) * 3.0).clamp(0.0, 1.0);
        vec3(150.0, 146.0, 134.0).lerp(vec3(72.0, 68.0, 58.0), scar) * (1.0 + 0.08 * grain)
    })
}
