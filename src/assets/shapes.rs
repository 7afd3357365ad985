//! The meshes of the built-in shapes, at unit size and standing along +Y.

use super::Geometry;
use super::mesh_data::MeshData;
use crate::scene::Shape;
use glam::{Vec2, Vec3, vec2, vec3};
use std::f32::consts::{PI, TAU};

/// Segments around a round shape, at each level of detail.
const SEGMENTS: [u32; 4] = [128, 64, 32, 16];
/// The most that a round outline may fall short of the true one, in pixels.
const OUTLINE_ERROR: f64 = 0.12;
/// The ground's rings. Each is four times as wide as the one inside it.
pub const GROUND_RINGS: u32 = 8;

/// The coarsest mesh of a round shape that still looks round with this radius in pixels.
pub fn level_of_detail(radius: f64) -> usize {
    let error = |segments: u32| radius * (1.0 - (std::f64::consts::PI / f64::from(segments)).cos());
    SEGMENTS.iter().rposition(|segments| error(*segments) <= OUTLINE_ERROR).unwrap_or(0)
}

/// Round shapes have radius 1. A capsule's caps are `barrel` apart; other heights and sides are 1.
/// Without `segments`, they have a mesh for each level of detail.
pub fn geometry(shape: Shape, barrel: f32, segments: Option<u32>) -> Geometry {
    match shape {
        Shape::Plane => Geometry::pack(faces(&[(Vec3::Y, Vec3::X)], 0.0)),
        Shape::Box => {
            let sides = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y.cross(normal)));
            Geometry::pack(faces(&[&sides[..], &[(Vec3::Y, Vec3::X), (Vec3::NEG_Y, Vec3::X)]].concat(), 0.5))
        }
        _ => {
            let levels = if segments.is_some() { segments.as_slice() } else { &SEGMENTS };
            Geometry::join(
                levels.iter().map(|&segments| Geometry::pack(lathe(&profiles(shape, barrel, segments), segments))),
            )
        }
    }
}

/// A disc of rings around the origin. Small triangles near the camera keep interpolation exact there.
/// Its texture coordinates are its x and z.
pub fn disc(rings: u32, segments: u32) -> Geometry {
    let radii = [0.0].into_iter().chain((0..rings).map(|ring| 4_f32.powi(ring as i32)));
    let mut disc = lathe(&[radii.map(|radius| (vec2(radius, 0.0), Vec2::Y)).collect()], segments);
    disc.uvs[0] = disc.positions.iter().map(|position| vec2(position.x, position.z)).collect();
    Geometry::pack(MeshData { tangents: Vec::new(), ..disc })
}

/// Unit squares, each given by its normal and the direction of its u axis.
fn faces(squares: &[(Vec3, Vec3)], offset: f32) -> MeshData {
    let mut mesh = MeshData::default();
    for &(normal, right) in squares {
        mesh.indices.extend([0, 2, 1, 1, 2, 3].map(|corner| mesh.positions.len() as u32 + corner));
        for uv in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            mesh.positions.push(normal * offset + right * (uv.x - 0.5) + right.cross(normal) * (uv.y - 0.5));
            mesh.normals.push(normal);
            mesh.uvs[0].push(uv);
        }
    }
    mesh
}

/// A smooth run of (point, normal) from top to bottom, as (distance from the axis, height).
type Profile = Vec<(Vec2, Vec2)>;

fn profiles(shape: Shape, barrel: f32, segments: u32) -> Vec<Profile> {
    let base = vec![(vec2(1.0, -0.5), Vec2::NEG_Y), (vec2(0.0, -0.5), Vec2::NEG_Y)];
    match shape {
        Shape::Cylinder => {
            let top = vec![(vec2(0.0, 0.5), Vec2::Y), (vec2(1.0, 0.5), Vec2::Y)];
            vec![top, vec![(vec2(1.0, 0.5), Vec2::X), (vec2(1.0, -0.5), Vec2::X)], base]
        }
        // Rings crowd toward the tip, where one long triangle would shade in streaks.
        Shape::Cone => {
            let radii = [0.0, 0.004, 0.016, 0.06, 0.15, 0.3, 0.6, 1.0];
            vec![radii.map(|radius| (vec2(radius, 0.5 - radius), Vec2::ONE.normalize())).into(), base]
        }
        _ => {
            let rings = segments.div_ceil(4);
            let point = |ring: u32, shift: f32| {
                let (across, along) = (ring as f32 / rings as f32 * PI / 2.0).sin_cos();
                let normal = vec2(if ring == 2 * rings { 0.0 } else { across }, along);
                (normal + vec2(0.0, shift), normal)
            };
            let lower = rings + u32::from(barrel == 0.0)..=2 * rings;
            vec![
                (0..=rings)
                    .map(|ring| point(ring, barrel / 2.0))
                    .chain(lower.map(|r| point(r, -barrel / 2.0)))
                    .collect(),
            ]
        }
    }
}

fn lathe(profiles: &[Profile], segments: u32) -> MeshData {
    let mut mesh = MeshData::default();
    let turns: Vec<_> =
        (0..=segments).map(|step| ((step % segments) as f32 / segments as f32 * TAU).sin_cos()).collect();
    for profile in profiles {
        let length: f32 = profile.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
        let (mut travelled, mut previous) = (0.0, None::<Vec2>);
        for &(point, normal) in profile {
            let first = mesh.positions.len() as u32;
            travelled += previous.map_or(0.0, |previous| previous.distance(point));
            for (step, (sin, cos)) in turns.iter().enumerate() {
                mesh.positions.push(vec3(point.x * sin, point.y, point.x * cos));
                mesh.normals.push(vec3(normal.x * sin, normal.y, normal.x * cos));
                mesh.tangents.push(glam::vec4(*cos, 0.0, -sin, 1.0));
                mesh.uvs[0].push(vec2(step as f32 / segments as f32, travelled / length));
            }
            if let Some(previous) = previous.replace(point) {
                for below in first..first + segments {
                    let above = below - segments - 1;
                    mesh.indices.extend((point.x > 0.0).then_some([above, below, below + 1]).into_iter().flatten());
                    mesh.indices
                        .extend((previous.x > 0.0).then_some([above, below + 1, above + 1]).into_iter().flatten());
                }
            }
        }
    }
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By the divergence theorem, which also proves the mesh closed and wound outward.
    fn volume(shape: Shape, barrel: f32) -> f32 {
        let geometry = geometry(shape, barrel, None);
        (0..geometry.meshes[0].faces())
            .map(|face| geometry.corners(0, face))
            .map(|[a, b, c]| (a + 1.0).dot((b + 1.0).cross(c + 1.0)) / 6.0)
            .sum()
    }

    #[test]
    fn shapes_enclose_their_volume() {
        let ball = 4.0 / 3.0 * PI;
        let cases = [
            (Shape::Box, 0.0, 1.0),
            (Shape::Sphere, 0.0, ball),
            (Shape::Cylinder, 0.0, PI),
            (Shape::Cone, 0.0, PI / 3.0),
            (Shape::Capsule, 2.0, ball + 2.0 * PI),
        ];
        for (shape, barrel, expected) in cases {
            assert!((volume(shape, barrel) / expected - 1.0).abs() < 0.002, "{shape:?}");
        }
    }
}
