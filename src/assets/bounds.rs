//! Axis-aligned boxes.

use glam::{DAffine3, DVec3};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub fn contains(self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn center(self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    pub fn half_size(self) -> DVec3 {
        (self.max - self.min) / 2.0
    }

    pub fn radius(self) -> f64 {
        self.half_size().length()
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select(glam::bvec3(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// How far along a ray it enters the box, from 0, and leaves it.
    pub fn crossing(self, start: DVec3, way: DVec3) -> Option<[f64; 2]> {
        let [first, second] = [self.min, self.max]
            .map(|corner| (corner - start) / way.map(|part| if part == 0.0 { 1e-300 } else { part }));
        Some([first.min(second).max_element().max(0.0), first.max(second).min_element()])
            .filter(|[enters, leaves]| enters <= leaves)
    }

    /// The greatest `dot(point, direction)` in the box.
    pub fn support(self, direction: DVec3) -> f64 {
        self.center().dot(direction) + self.half_size().dot(direction.abs())
    }

    pub fn transformed(self, transform: &DAffine3) -> Self {
        let (center, half_size) =
            (transform.transform_point3(self.center()), transform.matrix3.abs() * self.half_size());
        Self { min: center - half_size, max: center + half_size }
    }
}

impl FromIterator<Self> for Bounds {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
