//! From the pictures of a lens's faces to its own.

use super::{Display, Picture};
use crate::color::to_byte;
use crate::math::smoothstep;
use crate::world::{Face, OVERLAP, Optics, Rays, View};
use glam::{DVec2, DVec3, IVec2, Vec2, Vec4};
use rayon::prelude::*;

/// The most taps along each side of a pixel that spans several of a face's.
const MOST_TAPS: f32 = 4.0;

/// The weights of four texels in a row (Catmull and Rom 1974).
fn cubic(t: f32) -> [f32; 4] {
    let (square, cube) = (t * t, t * t * t);
    [2.0 * square - cube - t, 3.0 * cube - 5.0 * square + 2.0, 4.0 * square - 3.0 * cube + t, cube - square]
        .map(|w| w / 2.0)
}

/// Premultiplied.
struct Source {
    size: IVec2,
    texels: Vec<Vec4>,
}

impl Source {
    fn at(&self, texel: IVec2) -> Vec4 {
        let texel = texel.clamp(IVec2::ZERO, self.size - 1);
        self.texels[(texel.y * self.size.x + texel.x) as usize]
    }

    fn bilinear(&self, place: Vec2) -> Vec4 {
        let (corner, share) = ((place - 0.5).floor().as_ivec2(), (place - 0.5).fract_gl());
        let row = |y| self.at(corner + IVec2::new(0, y)).lerp(self.at(corner + IVec2::new(1, y)), share.x);
        row(0).lerp(row(1), share.y)
    }

    /// It stays between the four nearest texels, so that edges do not ring.
    fn sharp(&self, place: Vec2) -> Vec4 {
        let (corner, share) = ((place - 0.5).floor().as_ivec2(), (place - 0.5).fract_gl());
        let (across, down) = (cubic(share.x), cubic(share.y));
        let row =
            |y: i32| (0..4).map(|x| self.at(corner + IVec2::new(x - 1, y - 1)) * across[x as usize]).sum::<Vec4>();
        let near = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| self.at(corner + step));
        let [least, most] = [Vec4::min, Vec4::max].map(|pick| near.into_iter().fold(near[0], pick));
        (0..4).map(|y| row(y) * down[y as usize]).sum::<Vec4>().max(least).min(most)
    }

    /// The mean over a pixel with these sides.
    fn over(&self, place: Vec2, sides: [Vec2; 2]) -> Vec4 {
        let [across, down] = sides.map(|side| (side.length() - 0.3).ceil().clamp(1.0, MOST_TAPS) as u32);
        if across * down == 1 {
            return self.sharp(place);
        }
        let offset = |tap: u32, count: u32| (tap as f32 + 0.5) / count as f32 - 0.5;
        let tap = |tap: u32| {
            self.bilinear(place + sides[0] * offset(tap % across, across) + sides[1] * offset(tap / across, down))
        };
        (0..across * down).map(tap).sum::<Vec4>() / (across * down) as f32
    }
}

/// `outside` is what shows where the lens sees nothing.
fn remapped(view: &View, faces: &[(&Face, Source)], outside: Vec4) -> Vec<Vec4> {
    let (rays, width) = (Rays::new(view), view.size[0] as usize);
    let pixel = |index: usize| {
        let (direction, mut sum, mut total) = (rays.directions[index], Vec4::ZERO, 0.0);
        for (face, source) in faces {
            let Some(at) = face.tangents(direction) else { continue };
            // A neighbour may be outside the lens's circle, or across an edge of the picture.
            let side = |step: usize| {
                let beside = [index.wrapping_sub(step), index + step].map(|other| rays.directions.get(other).copied());
                let gap = |other: Option<DVec3>| Some((face.plane(other?)? - at) * face.view.focal);
                let gaps = beside.into_iter().filter_map(gap).filter(|gap| gap.length() < 64.0);
                gaps.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or(DVec2::ZERO).as_vec2()
            };
            let inside = at.abs().as_vec2().map(|out| smoothstep(1.0 + OVERLAP as f32, 1.0 - OVERLAP as f32, out));
            let weight = inside.element_product().max(1e-9);
            sum += source.over(face.pixel(at).as_vec2(), [side(1), side(width)]) * weight;
            total += weight;
        }
        let within_rim = match view.optics {
            Optics::Fisheye(_, limit) => ((limit - direction.z.acos()) * view.focal.min_element()).min(1.0) as f32,
            _ => 1.0,
        };
        if total > 0.0 { outside.lerp(sum / total, within_rim.max(0.0)) } else { outside }
    };
    (0..view.area()).into_par_iter().with_min_len(1024).map(pixel).collect()
}

/// Of the displayed and the linear image.
pub fn remap(view: &View, faces: &[(&Face, &Picture)], transparent: bool) -> Picture {
    let joined = |read: &dyn Fn(&Picture, usize) -> Vec4| {
        let source = |picture: &Picture| Source {
            size: glam::UVec2::from(picture.size).as_ivec2(),
            texels: (0..picture.area()).map(|index| read(picture, index)).collect(),
        };
        let sources: Vec<_> = faces.iter().map(|(face, picture)| (*face, source(picture))).collect();
        remapped(view, &sources, if transparent { Vec4::ZERO } else { Vec4::W })
    };
    let shown = joined(&|picture, index| picture.shown(index).with_w(1.0) * picture.shown(index).w);
    let straight = shown.into_iter().map(|color| (color / color.w.max(1e-9)).with_w(color.w).to_array());
    let mut picture = Picture::new(
        view.size,
        match faces[0].1.display {
            Display::Shallow(_) => Display::Shallow(straight.map(|color| color.map(to_byte)).collect()),
            Display::Deep(_) => {
                Display::Deep(straight.map(|color| color.map(|it| (it * 65535.0 + 0.5) as u16)).collect())
            }
        },
    );
    if !faces[0].1.linear.is_empty() {
        picture.linear = joined(&|picture, index| picture.linear[index].into()).into_iter().map(Into::into).collect();
    }
    picture
}
