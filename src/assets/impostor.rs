//! Pictures of a model from all around, for a quad that stands in for it far away. See `lib/copies.wesl`.
//!
//! They are taken in the space in which its box runs from -1 to 1, and drawn on the host: they are small, and are
//! needed before the device has anything.

use super::mesh_data::MeshData;
use super::species::Limb;
use super::{Bounds, Content, Geometry, Material, Model, Texture, mipmaps};
use crate::cache::{self, Key, Plain};
use crate::color::{decode_srgb, to_byte};
use crate::error::Result;
use crate::scene::{AlphaMode, Slot};
use glam::{Affine3A, Mat3, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use std::sync::Arc;

/// As in the shader.
const AZIMUTHS: usize = 8;
const ELEVATIONS: usize = 4;
const ELEVATION_STEP: f32 = 0.45;
/// A picture's height. Each texel has four samples.
const HEIGHT: u32 = 128;
/// The most texels along a map that is read.
const MAP_SIDE: u32 = 128;

/// A small copy of a map, in linear values.
struct Swatch {
    size: [u32; 2],
    texels: Vec<Vec4>,
    transform: glam::Affine2,
}

impl Swatch {
    fn of(source: &Model, material: &Material, slot: Slot) -> Result<Option<Self>> {
        let Some(map) = material.maps.get(&slot) else { return Ok(None) };
        let texture = &source.textures[map.texture];
        let larger = mipmaps::sizes(texture.size).take_while(|size| size[0].max(size[1]) > MAP_SIDE);
        let (first, count) =
            larger.fold((0, 0), |(first, count), size| (first + (size[0] * size[1]) as usize, count + 1));
        let size = mipmaps::sizes(texture.size).nth(count).expect("the last level is small");
        let linear = |texel: &u32| {
            let texel = glam::U8Vec4::from(texel.to_le_bytes()).as_vec4() / 255.0;
            let channel =
                if let super::Reading::Channel(channel) = map.reading { texel[channel.into()] } else { texel.w };
            decode_srgb(texel.xyz()).extend(channel)
        };
        let texels = texture
            .with_texels(|texels| texels[first..][..(size[0] * size[1]) as usize].iter().map(linear).collect())?;
        Ok(Some(Self { size, texels, transform: map.placement.transform }))
    }

    fn at(&self, uv: Vec2) -> Vec4 {
        let size = UVec2::from(self.size);
        let texel = (self.transform.transform_point2(uv).fract_gl() * size.as_vec2()).as_uvec2().min(size - 1);
        self.texels[(texel.y * size.x + texel.x) as usize]
    }
}

/// A limb in the unit space, with normals in the model's.
struct Subject<'a> {
    mesh: MeshData,
    material: &'a Material,
    color: Vec3,
    maps: &'a [Option<Swatch>; 2],
}

#[derive(Clone, Copy)]
struct Sample {
    depth: f32,
    color: Vec3,
    normal: Vec3,
}

fn draw(
    Subject { mesh, material, color, maps }: &Subject,
    view: Mat3,
    toward: Vec3,
    size: UVec2,
    samples: &mut [Sample],
) {
    let project = |position: &Vec3| (((view * position).xy() * 0.5 + 0.5) * size.as_vec2()).extend((view * position).z);
    let projected: Vec<_> = mesh.positions.iter().map(project).collect();
    for face in mesh.indices.as_chunks::<3>().0.iter().map(|face| face.map(|corner| corner as usize)) {
        let [a, b, c] = face.map(|corner| projected[corner]);
        let area = (b - a).xy().perp_dot((c - a).xy());
        let [min, max] = [a.min(b).min(c), a.max(b).max(c)].map(|corner| (corner.xy() + 0.5).as_uvec2().min(size));
        for (x, y) in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| (x, y))) {
            let offset = Vec2::new(x as f32, y as f32) + 0.5 - a.xy();
            let rest = Vec2::new(offset.perp_dot((c - a).xy()), (b - a).xy().perp_dot(offset)) / area;
            let (weights, sample) =
                (Vec3::new(1.0 - rest.x - rest.y, rest.x, rest.y), &mut samples[(y * size.x + x) as usize]);
            let depth = weights.dot(Vec3::new(a.z, b.z, c.z));
            if !(weights.min_element() >= 0.0 && depth > sample.depth) {
                continue;
            }
            let mixed = |value: &dyn Fn(usize) -> Vec3| {
                Mat3::from_cols(value(face[0]), value(face[1]), value(face[2])) * weights
            };
            let uv = mixed(&|corner| mesh.uvs[0].get(corner).map_or(Vec3::ZERO, |uv| uv.extend(0.0))).xy();
            let [tint, cover] = maps.each_ref().map(|map| map.as_ref().map_or(Vec4::ONE, |map| map.at(uv)));
            if material.alpha == AlphaMode::Opaque || cover.w * material.factors.alpha >= material.factors.cutoff {
                let normal = mixed(&|corner| mesh.normals[corner]);
                let normal = if material.foliage || normal.dot(toward) >= 0.0 { normal } else { -normal };
                *sample = Sample {
                    depth,
                    normal,
                    color: color
                        * tint.xyz()
                        * mixed(&|corner| mesh.colors.get(corner).map_or(Vec3::ONE, |it| it.xyz())),
                };
            }
        }
    }
}

/// Colour with coverage, and normal with depth.
fn frame(subjects: &[Subject], number: usize, half: Vec3, size: UVec2) -> [Vec<[u8; 4]>; 2] {
    let (rise, run) = ((number / AZIMUTHS) as f32 * ELEVATION_STEP).sin_cos();
    let (east, south) = ((number % AZIMUTHS) as f32 / AZIMUTHS as f32 * std::f32::consts::TAU).sin_cos();
    let (toward, right) = (Vec3::new(east * run, rise, south * run), Vec3::new(south, 0.0, -east));
    let view = Mat3::from_cols(right, right.cross(toward) / (rise + run), toward).transpose();
    let mut samples =
        vec![Sample { depth: f32::MIN, color: Vec3::ZERO, normal: Vec3::ZERO }; 4 * size.element_product() as usize];
    subjects.iter().for_each(|subject| draw(subject, view, toward * half, 2 * size, &mut samples));
    // A crown is darker under what stands out of it.
    let (row, is_crown) = (2 * size.x as usize, subjects.iter().any(|subject| subject.material.foliage));
    for index in (0..samples.len()).take_while(|_| is_crown) {
        let overhangs = |rows: &usize| {
            samples.get(index + rows * row).is_some_and(|above| above.depth > samples[index].depth + 0.06)
        };
        let shade = 1.05 - 0.11 * [2, 4, 7, 11, 16].into_iter().filter(overhangs).count() as f32;
        samples[index].color *= shade;
    }
    let sum = |samples: &mut dyn Iterator<Item = &Sample>| {
        let hits = samples.filter(|sample| sample.depth > f32::MIN);
        hits.fold([Vec4::ZERO; 2], |[color, shape], hit| {
            [color + hit.color.extend(1.0), shape + hit.normal.extend(hit.depth)]
        })
    };
    // Empty texels take the mean, which filtering then draws in at the edges.
    let [all_color, all_shape] = sum(&mut samples.iter()).map(|all| all * 1e-3 / samples.len() as f32);
    let texel = |index: usize| {
        let first = 2 * index / row * 2 * row + 2 * index % row;
        let [color, shape] = sum(&mut [0, 1, row, row + 1].iter().map(|step| &samples[first + step]));
        let [mean, shape] = [color + all_color, shape + all_shape].map(|sum| sum / (color.w + all_color.w).max(1e-12));
        let [red, green, blue] = mean.xyz().to_array().map(mipmaps::encoded);
        (
            [red, green, blue, to_byte(color.w / 4.0)],
            (shape * Vec4::new(0.5, 0.5, 0.5, 0.35) + 0.5).to_array().map(to_byte),
        )
    };
    <(Vec<_>, Vec<_>)>::into((0..samples.len() / 4).map(texel).unzip())
}

/// A quad, with every frame of each variant in turn. Without `colored`, the materials' own colours are left out.
pub fn bake(source: &Model, variants: &[Vec<Limb>], bounds: Bounds, colored: bool) -> Result<Arc<Model>> {
    let swatches =
        |material| Ok([Swatch::of(source, material, Slot::Color)?, Swatch::of(source, material, Slot::Opacity)?]);
    let maps = source.looks.materials.iter().map(swatches).collect::<Result<Vec<_>>>()?;
    let half = bounds.half_size().as_vec3();
    // Its texels are about square, so that mipmaps blur it alike both ways.
    let size = UVec2::new(HEIGHT >> (half.y / half.x).log2().round().clamp(0.0, 3.0) as u32, HEIGHT);
    let to_unit = Affine3A::from_scale(half.recip()) * Affine3A::from_translation(-bounds.center().as_vec3());
    let subject = |limb: &Limb| {
        let (mut mesh, material, transform) = (
            limb.model.geometry.unpack(limb.mesh),
            &source.looks.materials[limb.material],
            limb.transform.as_affine3a(),
        );
        mesh.normals = if mesh.normals.is_empty() { mesh.smooth_normals(|vertex| vertex) } else { mesh.normals };
        let turn = Mat3::from(transform.matrix3).inverse().transpose();
        mesh.normals.iter_mut().for_each(|normal| *normal = (turn * *normal).normalize_or_zero());
        mesh.positions.iter_mut().for_each(|position| *position = (to_unit * transform).transform_point3(*position));
        Subject {
            mesh,
            material,
            color: if colored { material.factors.color } else { Vec3::ONE },
            maps: &maps[limb.material],
        }
    };
    let subjects: Vec<Vec<_>> = variants.iter().map(|limbs| limbs.iter().map(subject).collect()).collect();
    let key = Key::new("impostor").and(source.content()).with(&[colored.into()]);
    let pictures: Arc<Vec<Plain<[u8; 4]>>> = cache::read(key).unwrap_or_else(|| {
        let frames = AZIMUTHS * ELEVATIONS;
        let of_frame = |index: usize| frame(&subjects[index / frames], index % frames, half, size).map(Plain);
        let made = Arc::new((0..subjects.len() * frames).into_par_iter().flat_map_iter(of_frame).collect::<Vec<_>>());
        cache::write_later(key, made.clone());
        made
    });
    let content = |index: usize| [Content::Coverage { cutoff: Some(128) }, Content::Data][index % 2];
    let textures =
        pictures.par_iter().enumerate().map(|(index, it)| Texture::of_pixels(size.into(), &it.0, content(index)));
    let positions =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|corner| Vec2::from(corner).extend(0.0)).into();
    let quad = Geometry::pack(MeshData { positions, indices: vec![0, 1, 2, 0, 2, 3], ..MeshData::default() });
    Ok(Arc::new(Model { textures: textures.collect(), ..Model::of_geometry(quad) }))
}
