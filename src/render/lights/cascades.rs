//! Where a directional light's shadow maps go.
//!
//! The last map spans the casters, so it is the same for every camera and is drawn once. Finer ones follow the
//! camera only where that map's texels would show. Their sizes come from a fixed ladder and their centres snap
//! to texels, so that shadow edges hold still as the camera moves.

use crate::assets::Bounds;
use crate::scene::Shadows;
use crate::world::{Rect, View};
use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

/// How many pixels a texel may span before a finer cascade takes over; also the least ratio between splits.
const COARSEST: f64 = 3.0;
/// The ratio between splits past which a fifth cascade pays.
const WIDEST: f64 = 4.5;
/// However large the scene, the finest cascade ends within this many metres, or a power of four times
/// that when nothing in view is so near.
const NEAR_FIELD: f64 = 8.0;

pub struct Cascade {
    pub view: View,
    /// The camera depth at which it ends.
    pub split: f64,
    /// The texels that something in view can read.
    pub used: Rect,
}

/// The next size up on a ladder with four rungs to an octave.
fn rung(size: f64) -> f64 {
    ((size.max(1e-12).log2() * 4.0).ceil() / 4.0).exp2()
}

/// Columns: right, up and toward the light.
pub fn light_axes(direction: DVec3) -> DMat3 {
    let right = direction.any_orthonormal_vector();
    DMat3::from_cols(right, right.cross(direction), -direction)
}

/// The least depth at which a camera can see any of a box.
pub fn nearest_depth(camera: &View, bounds: Bounds) -> f64 {
    let (starts, ends) = (camera.corners(0.0), camera.corners(1.0));
    // To enter the box, a ray must cross each side that it starts outside of.
    let crossing = |normal: DVec3| {
        let depths = starts.iter().zip(ends).map(|(start, end)| {
            let (gap, rate) = (start.dot(normal) - bounds.support(normal), (*start - end).dot(normal));
            if gap <= 0.0 { 0.0 } else { gap / rate.max(0.0) }
        });
        depths.fold(f64::INFINITY, f64::min)
    };
    DVec3::AXES.iter().flat_map(|axis| [crossing(*axis), crossing(-*axis)]).fold(camera.depth_range(bounds).0, f64::max)
}

/// The texels of a map that hold the part of a box within a slice of the camera's view, and their filter's.
fn texels_under(map: &View, bounds: Bounds, slice: [[DVec3; 4]; 2], filter: f64) -> Rect {
    let around = Bounds::of(slice.into_iter().flatten());
    let common = Bounds { min: bounds.min.max(around.min), max: bounds.max.min(around.max) };
    let texel = |point: DVec3| {
        map.axes.transpose() * (point - map.position) * map.focal.x * DVec3::new(1.0, -1.0, 0.0)
            + map.principal.extend(0.0)
    };
    let rect = |texels: Bounds| Rect {
        min: (texels.min.xy() - filter).as_uvec2().into(),
        max: (texels.max.xy() + filter).as_uvec2().into(),
    };
    let (of_box, of_slice) =
        (Bounds::of(common.corners().map(texel)), Bounds::of(slice.into_iter().flatten().map(texel)));
    rect(of_box).within(rect(of_slice)).within(Rect::whole(map.size))
}

/// Cascades from near to far. `casters` is in the light's axes; `receivers` are the boxes in view, which read
/// the texels within `border` of their own.
pub fn fit(
    camera: &View,
    axes: DMat3,
    casters: Bounds,
    receivers: &[Bounds],
    settings: &Shadows,
    border: f64,
) -> Vec<Cascade> {
    let starts: Vec<f64> = receivers.iter().map(|bounds| nearest_depth(camera, *bounds)).collect();
    let farthest = receivers.iter().map(|bounds| camera.depth_range(*bounds).1).fold(0.0, f64::max).min(camera.far);
    let visible = (starts.iter().copied().fold(f64::INFINITY, f64::min), farthest);
    let resolution = f64::from(settings.resolution);
    // The border keeps the filter inside the map.
    let padded = |size: f64| rung(size * resolution / (resolution - 16.0));
    let margin = (casters.max.z - casters.min.z).max(casters.radius()) * 0.01;
    let map = |center: DVec2, size: f64, split: f64| {
        let snapped = (center * resolution / size).round() * size / resolution;
        let view = View {
            position: axes * snapped.extend(casters.max.z + margin),
            axes,
            size: [settings.resolution; 2],
            focal: DVec2::splat(resolution / size),
            principal: DVec2::splat(resolution / 2.0),
            orthographic: true,
            optics: Default::default(),
            near: 0.0,
            far: casters.max.z - casters.min.z + 2.0 * margin,
            floor: None,
            subject: 0.0,
        };
        Cascade { view, split, used: Rect::whole(view.size) }
    };
    // A map around the sphere that holds a slice of the view. Its size does not change as the camera turns.
    let slice = |from: f64, to: f64, split: f64| {
        let (near, far) = (camera.corners(from), camera.corners(to));
        let middle = |corners: [DVec3; 4]| corners.iter().sum::<DVec3>() / 4.0;
        let (start, end) = (middle(near), middle(far));
        let widening =
            (far[0].distance_squared(end) - near[0].distance_squared(start)) / start.distance_squared(end).max(1e-300);
        let center = start.lerp(end, (0.5 + 0.5 * widening).min(1.0));
        let radius = near.iter().chain(&far).map(|corner| corner.distance(center)).fold(0.0, f64::max);
        map((axes.transpose() * center).xy(), padded(2.0 * radius), split)
    };
    let finer = |a: &Cascade, b: &Cascade| a.view.focal.x > b.view.focal.x;

    let end = settings.distance.map_or(f64::MAX, |distance| distance.0);
    let mut last = map(casters.center().xy(), padded(2.0 * casters.half_size().xy().max_element()), end);
    let limit =
        if camera.orthographic { Some((visible.0, visible.1.min(end))) } else { settings.distance.map(|_| (0.0, end)) };
    if let Some(close) =
        limit.filter(|(from, to)| from <= to).map(|(from, to)| slice(from, to, end)).filter(|close| finer(close, &last))
    {
        last = close;
    }
    if camera.orthographic {
        return vec![last];
    }

    // The depth at which a texel of the last map is as wide as a pixel.
    let matched = (rung(camera.focal.y) / last.view.focal.x).min(end);
    let near_field = NEAR_FIELD * ((2.0 * visible.0 / NEAR_FIELD).max(1.0).log(4.0).ceil() * 2.0).exp2();
    let extra = (settings.cascades - 1).min(if matched > near_field * WIDEST.powi(3) { 4 } else { 3 });
    let ratio = (matched / near_field).powf(1.0 / f64::from(extra.max(1))).max(COARSEST);
    let mut cascades = vec![last];
    for split in (1..=extra).map(|step| matched / ratio.powi(step as i32)).take_while(|split| *split > visible.0) {
        let mut cascade = slice(0.0, split, split);
        if finer(&cascade, &cascades[0]) {
            let inside = receivers.iter().zip(&starts).filter(|(_, start)| **start < split);
            let parts = inside.map(|(bounds, start)| {
                texels_under(&cascade.view, *bounds, [camera.corners(*start), camera.corners(split)], border)
            });
            cascade.used = parts.filter(|part| !part.is_empty()).fold(Rect::EMPTY, Rect::union);
            cascades.insert(0, cascade);
        }
    }
    cascades
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::dvec3;

    fn camera(position: DVec3, turn: f64) -> View {
        let (size, focal, principal) = ([1280, 720], DVec2::splat(990.0), glam::dvec2(640.0, 360.0));
        View {
            position,
            axes: DMat3::from_rotation_y(turn),
            size,
            focal,
            principal,
            orthographic: false,
            optics: Default::default(),
            near: 0.01,
            far: f64::INFINITY,
            floor: None,
            subject: 0.0,
        }
    }

    #[test]
    fn cascades_hold_their_slice_and_move_by_whole_texels() {
        let (axes, casters) = (
            light_axes(dvec3(-0.4, -0.8, -0.45).normalize()),
            Bounds { min: DVec3::splat(-400.0), max: DVec3::splat(400.0) },
        );
        let (first, second) = (camera(dvec3(1.0, 2.0, 3.0), 0.0), camera(dvec3(1.37, 2.1, 2.5), 1.1));
        let [before, after] =
            [first, second].map(|camera| fit(&camera, axes, casters, &[casters], &Shadows::default(), 8.0));
        assert_eq!((before.len(), after[3].view), (4, before[3].view));
        for (a, b) in before.iter().zip(&after).take(3) {
            let texels = (axes.transpose() * (a.view.position - b.view.position)).xy() * a.view.focal;
            assert!(a.view.focal == b.view.focal && (texels - texels.round()).length() < 1e-6);
            let inside = |corner: &DVec3| {
                ((axes.transpose() * (*corner - b.view.position)).xy() * b.view.focal).abs().max_element() < 1020.0
            };
            assert!(second.corners(b.split).iter().chain([&second.position]).all(inside));
        }
    }

    #[test]
    fn a_floor_starts_where_the_bottom_of_the_view_meets_it() {
        let floor = Bounds { min: dvec3(-1e3, 0.0, -1e3), max: dvec3(1e3, 0.0, 1e3) };
        assert!((nearest_depth(&camera(DVec3::Y * 2.0, 0.3), floor) - 2.0 * 990.0 / 360.0).abs() < 1e-9);
    }
}
