//! Boulders: blocks cut by fracture planes, weathered, and stained by lichen and moss.

use super::Level;
use super::picture::Picture;
use super::random::{GOLDEN_ANGLE, Random, noise, on_sphere, tiled_noise};
use glam::{IVec3, Vec3, Vec3Swizzles, ivec3, vec2, vec3};
use std::collections::HashMap;

/// The proportions and mossiness of each variant.
const FORMS: [(Vec3, f32); 4] = [
    (vec3(1.0, 0.95, 0.9), 0.0),
    (vec3(1.15, 0.7, 0.9), -0.2),
    (vec3(0.85, 1.1, 0.8), -0.4),
    (vec3(1.1, 0.8, 0.8), 0.3),
];
const FRACTURES: usize = 17;
/// Corners that would reach further than this are worn off.
const WORN_RADIUS: f32 = 0.56;

pub fn grow(variant: usize, level: usize, mut random: Random) -> Level {
    let ((scale, mossiness), seed) = (FORMS[variant], random.direction() * 50.0);
    // Each plane's normal over its distance.
    let planes: [Vec3; FRACTURES] = std::array::from_fn(|index| {
        let even = on_sphere(index as f32 * GOLDEN_ANGLE, 1.0 - (2 * index + 1) as f32 / FRACTURES as f32);
        // The first and last cut deep, as a block splits along its bedding.
        let distance = if index % (FRACTURES - 1) == 0 { 0.34 } else { random.range(0.38, 0.52) };
        (even + random.direction() * 0.35).normalize() / distance
    });
    let divisions = [12, 6, 3][level];
    let surface = |grid: IVec3| {
        let mut way = grid.as_vec3().normalize();
        let mut near = planes;
        near.sort_by(|a, b| b.dot(way).total_cmp(&a.dot(way)));
        // Vertices beside an edge slide onto it, which keeps it straight and sharp.
        let across = (near[0] - near[1]).normalize();
        let on_edge = way.dot(across) < 0.95 / divisions as f32;
        way = if on_edge { way.reject_from(across) } else { way };
        let point = way / planes.iter().map(|plane| plane.dot(way)).fold(way.length() / WORN_RADIUS, f32::max);
        let rough = 0.06 * noise(point * 4.0 + seed) + 0.03 * noise(point * vec3(7.0, 18.0, 7.0) + seed);
        // Coarse levels swell to make up for the corners that they cut.
        point * ([1.0, 1.015, 1.06][level] + rough)
    };
    let color = |at: Vec3, normal: Vec3| {
        let patches = |size: f32| noise(at / size - seed) + 0.5 * noise(at / size * 2.7 + seed);
        let stone = Vec3::splat(0.72) * (1.0 + 0.25 * patches(0.35) + 0.22 * noise(at * vec3(4.0, 17.0, 4.0) + seed));
        let lichen = stone.lerp(vec3(0.7, 0.72, 0.42), (patches(0.14) * 2.0 - 0.7).clamp(0.0, 0.7));
        let moss = (patches(0.3) + 0.6 * normal.y - 0.4 * normal.z + mossiness - 0.5) * 2.5;
        lichen.lerp(vec3(0.24, 0.34, 0.08), moss.clamp(0.0, 0.95)) * (0.55 + at.y * 2.5).clamp(0.5, 1.0)
    };

    let (mut rock, mut shared) = (Level::default(), HashMap::new());
    for grid in octahedron(divisions) {
        let points = grid.map(surface);
        let middle = points.iter().sum::<Vec3>();
        let face = (0..FRACTURES).max_by(|a, b| planes[*a].dot(middle).total_cmp(&planes[*b].dot(middle))).unwrap_or(0);
        let flat = (planes[face] / scale).normalize();
        let points = points.map(|point| (point + Vec3::Y * 0.15) * scale);
        for (grid, at) in grid.into_iter().zip(points) {
            let index = *shared.entry((grid, face)).or_insert_with(|| {
                let bumps = Vec3::from([at.xyz(), at.yzx(), at.zxy()].map(|at| noise(at * 9.0 + seed)));
                let ((u, v), out) = (flat.any_orthonormal_pair(), (at - Vec3::Y * 0.15).normalize());
                let uv = vec2(at.dot(u), at.dot(v)) * 1.3;
                rock.solid.vertex(at, uv, (flat + out * 0.5 + bumps * 0.33, color(at, out)))
            });
            rock.solid.indices.push(index);
        }
    }
    rock
}

/// The anticlockwise triangles of |x| + |y| + |z| = `divisions`.
fn octahedron(divisions: i32) -> Vec<[IVec3; 3]> {
    let mut triangles = Vec::new();
    for octant in 0..8 {
        let signs = 1 - 2 * (ivec3(octant, octant >> 1, octant >> 2) & 1);
        for (x, y) in (0..divisions).flat_map(|x| (0..divisions - x).map(move |y| (x, y))) {
            let base = ivec3(x, y, divisions - 1 - x - y);
            let inverted = (base.z > 0).then(|| IVec3::AXES.map(|axis| base + ivec3(1, 1, 0) - axis));
            for [a, b, c] in inverted.into_iter().chain([IVec3::AXES.map(|axis| base + axis)]) {
                triangles.push(if signs.element_product() > 0 { [a, b, c] } else { [a, c, b] }.map(|at| at * signs));
            }
        }
    }
    triangles
}

/// Speckled grey with hairline cracks and crusts of pale lichen.
pub fn stone() -> Picture {
    Picture::tile(|uv| {
        let [broad, mid, fine, grit] = [4, 16, 64, 256].map(|count| tiled_noise(uv, [count; 2]));
        let crack = (1.0 - (tiled_noise(uv, [2, 4]) + 0.15 * mid + 0.05 * fine).abs() * 40.0).max(0.0);
        let crust = ((0.7 * tiled_noise(uv, [8, 8]) + 0.6 * tiled_noise(uv, [32, 32]) + 0.5 * fine - 0.55) * 4.0)
            .clamp(0.0, 0.55);
        // Flakes darken gradually and end in a step.
        let flakes = (1.3 * broad + 0.45 * mid + 0.15 * fine).rem_euclid(1.0);
        let grey =
            1.09 - 0.22 * flakes * flakes + 0.08 * (mid + fine) + 0.13 * grit - 0.4 * crack * (mid + 0.5).max(0.0);
        (vec3(134.0, 132.0, 128.0) * grey).lerp(vec3(168.0, 172.0, 154.0), crust)
    })
}
