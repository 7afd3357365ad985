//! A camera's geometry. It may be off-centre: a tile, a jittered sample or a light's view.

use super::optics::{FLIP, Optics};
use crate::assets::Bounds;
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, dvec2, dvec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub position: DVec3,
    /// Columns: right, up and backward.
    pub axes: DMat3,
    pub size: [u32; 2],
    /// Pixels per unit of tangent; per metre if orthographic.
    pub focal: DVec2,
    /// Where the axis meets the image, in pixels from its top left corner.
    pub principal: DVec2,
    pub orthographic: bool,
    /// Only `ray`, `pixel_of` and `pixel_size` hold for a lens. All else takes it for a pinhole.
    pub optics: Optics,
    pub near: f64,
    /// Infinite only in perspective.
    pub far: f64,
    /// A plane, of which it sees only the side above zero.
    pub floor: Option<DVec4>,
    /// The depth of its target, if it has an aperture to focus.
    pub subject: f64,
}

/// Pixels from `min` up to but not including `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub min: [u32; 2],
    pub max: [u32; 2],
}

impl Rect {
    pub const EMPTY: Self = Self { min: [u32::MAX; 2], max: [0; 2] };

    pub fn whole(size: [u32; 2]) -> Self {
        Self { min: [0; 2], max: size }
    }

    pub fn size(self) -> [u32; 2] {
        [0, 1].map(|axis| self.max[axis].saturating_sub(self.min[axis]))
    }

    pub fn is_empty(self) -> bool {
        self.size().contains(&0)
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: [0, 1].map(|i| self.min[i].min(other.min[i])), max: [0, 1].map(|i| self.max[i].max(other.max[i])) }
    }

    pub fn within(self, other: Self) -> Self {
        Self { min: [0, 1].map(|i| self.min[i].max(other.min[i])), max: [0, 1].map(|i| self.max[i].min(other.max[i])) }
    }

    pub fn grown(self, margin: u32) -> Self {
        Self { min: self.min.map(|at| at.saturating_sub(margin)), max: self.max.map(|at| at + margin) }
    }

    pub fn relative_to(self, corner: [u32; 2]) -> Self {
        Self { min: [0, 1].map(|i| self.min[i] - corner[i]), max: [0, 1].map(|i| self.max[i] - corner[i]) }
    }

    pub fn moved_by(self, offset: [u32; 2]) -> Self {
        Self { min: [0, 1].map(|i| self.min[i] + offset[i]), max: [0, 1].map(|i| self.max[i] + offset[i]) }
    }

    /// Grown to multiples of `block`.
    pub fn aligned(self, block: [u32; 2]) -> Self {
        let (min, max) =
            ([0, 1].map(|i| self.min[i] / block[i] * block[i]), [0, 1].map(|i| self.max[i].next_multiple_of(block[i])));
        Self { min, max }
    }

    /// x, y, width and height.
    pub fn to_region(self) -> [u32; 4] {
        [self.min[0], self.min[1], self.size()[0], self.size()[1]]
    }

    pub fn to_array(self) -> [u32; 4] {
        [self.min[0], self.min[1], self.max[0], self.max[1]]
    }
}

impl View {
    pub fn forward(&self) -> DVec3 {
        -self.axes.z_axis
    }

    pub fn extent(&self) -> DVec2 {
        glam::UVec2::from(self.size).as_dvec2()
    }

    pub fn area(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    pub fn has_lens(&self) -> bool {
        self.optics != Optics::Pinhole
    }

    /// Where the ray through a pixel starts, and its step: a metre of depth, or through a lens of distance.
    pub fn ray(&self, pixel: DVec2) -> Option<[DVec3; 2]> {
        let across = || self.axes * self.on_plane(pixel).extend(0.0);
        Some(match self.optics {
            Optics::Pinhole if self.orthographic => [self.position + across(), self.forward()],
            Optics::Pinhole => [self.position, self.forward() + across()],
            optics => [self.position, self.axes * (FLIP * optics.direction((pixel - self.principal) / self.focal)?)],
        })
    }

    /// The view of a part of the image.
    pub fn cropped(&self, rect: Rect) -> Self {
        Self { size: rect.size(), ..self.shifted(glam::UVec2::from(rect.min).as_dvec2()) }
    }

    /// The view whose pixels look `offset` pixels right and down.
    pub fn shifted(&self, offset: DVec2) -> Self {
        Self { principal: self.principal - offset, ..*self }
    }

    /// From behind a mirror. Its picture is flipped from left to right, so that triangles keep their winding.
    pub fn mirrored(&self, plane: DVec4) -> Self {
        let (normal, height) = (plane.truncate(), plane.dot(self.position.extend(1.0)));
        let [right, up, back] = [0, 1, 2].map(|axis| self.axes.col(axis).reflect(normal));
        Self {
            position: self.position - 2.0 * normal * height,
            axes: DMat3::from_cols(-right, up, back),
            principal: self.principal.with_x(self.extent().x - self.principal.x),
            floor: Some(plane),
            ..*self
        }
    }

    /// The same view in pixels that are `factor` times as wide.
    pub fn reduced(&self, factor: u32) -> Self {
        let (size, factor) = (self.size.map(|side| side.div_ceil(factor)), f64::from(factor));
        Self { size, focal: self.focal / factor, principal: self.principal / factor, ..*self }
    }

    /// The same picture with about so many times the pixels along a side.
    pub fn scaled(&self, factor: f64) -> Self {
        let size = (self.extent() * factor).round().max(DVec2::ONE);
        let factors = size / self.extent();
        Self { size: size.as_uvec2().into(), focal: self.focal * factors, principal: self.principal * factors, ..*self }
    }

    /// A pixel position as (right, up) on the plane at depth 1, or in metres if orthographic.
    pub fn on_plane(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.principal) / self.focal * dvec2(1.0, -1.0)
    }

    /// `(a, b)` such that the depth buffer holds `a * x + b`, where x is 1 / depth, or depth if orthographic.
    /// Near is 1 and far is 0, which spreads a float's precision evenly.
    pub fn depth_terms(&self) -> (f64, f64) {
        let [near, far] = [self.near, self.far].map(|depth| if self.orthographic { depth } else { depth.recip() });
        (1.0 / (near - far), -far / (near - far))
    }

    /// The scale and the offset that undo [`Self::depth_terms`].
    pub fn inverse_depth_terms(&self) -> [f32; 2] {
        let (a, b) = self.depth_terms();
        [(1.0 / a) as f32, (-b / a) as f32]
    }

    /// From positions relative to the view's own to clip space.
    pub fn clip_from_relative(&self) -> DMat4 {
        let (depth, one) = (self.forward().extend(0.0), DVec4::W);
        let (w, numerator) = if self.orthographic { (one, depth) } else { (depth, one) };
        let (scale, shift) = (2.0 * self.focal / self.extent(), 2.0 * self.principal / self.extent() - 1.0);
        let (a, b) = self.depth_terms();
        let x = self.axes.x_axis.extend(0.0) * scale.x + w * shift.x;
        let y = self.axes.y_axis.extend(0.0) * scale.y - w * shift.y;
        DMat4::from_cols(x, y, numerator * a + w * b, w).transpose()
    }

    pub fn point_at(&self, pixel: DVec2, depth: f64) -> DVec3 {
        let plane = self.on_plane(pixel) * if self.orthographic { 1.0 } else { depth };
        self.position + self.axes * dvec3(plane.x, plane.y, -depth)
    }

    /// Where a point shows, unless it is behind the camera.
    pub fn pixel_of(&self, point: DVec3) -> Option<DVec2> {
        let local = self.axes.transpose() * (point - self.position);
        let plane = if self.orthographic {
            (local.z < 0.0).then_some(dvec2(local.x, -local.y))
        } else {
            self.optics.place(FLIP * local)
        };
        plane.map(|plane| plane * self.focal + self.principal)
    }

    /// The size of a pixel in metres at a depth.
    pub fn pixel_size(&self, depth: f64) -> f64 {
        (if self.orthographic { 1.0 } else { depth }) / self.focal.y
    }

    pub fn depth_range(&self, bounds: Bounds) -> (f64, f64) {
        let own = self.position.dot(self.forward());
        (-bounds.support(-self.forward()) - own, bounds.support(self.forward()) - own)
    }

    /// Points on the four edges of the view, at a depth.
    pub fn corners(&self, depth: f64) -> [DVec3; 4] {
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| self.point_at(corner * self.extent(), depth))
    }

    /// The pixels that a box may cover, or None if it is out of view.
    pub fn project(&self, bounds: Bounds, clip_from_relative: &DMat4) -> Option<Rect> {
        let corners = bounds.corners().map(|corner| *clip_from_relative * (corner - self.position).extend(1.0));
        let outside = |test: fn(&DVec4) -> bool| corners.iter().all(test);
        let sides: [fn(&DVec4) -> bool; 6] =
            [|c| c.x < -c.w, |c| c.x > c.w, |c| c.y < -c.w, |c| c.y > c.w, |c| c.z < 0.0, |c| c.z > c.w];
        if sides.into_iter().any(outside) {
            return None;
        }
        let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        let past_near = |corner: DVec4| corner.w - corner.z;
        for (index, corner) in corners.into_iter().enumerate().filter(|(_, corner)| past_near(*corner) >= 0.0) {
            // Edges end where they cross the near plane, so that the ground does not cover the sky.
            let behind = [1, 2, 4].map(|bit| corners[index ^ bit]).into_iter().filter(|end| past_near(*end) < 0.0);
            let cuts = behind.map(|end| corner.lerp(end, past_near(corner) / (past_near(corner) - past_near(end))));
            for point in cuts.chain([corner]) {
                let pixel = (dvec2(point.x, -point.y) / point.w + 1.0) / 2.0 * self.extent();
                (min, max) = (min.min(pixel), max.max(pixel));
            }
        }
        let fit = |pixel: DVec2| pixel.clamp(DVec2::ZERO, self.extent()).as_uvec2().to_array();
        // The margin covers the rasteriser's rounding and the jitter of samples.
        Some(Rect { min: fit(min - 1.0), max: fit(max + 2.0) })
    }
}
