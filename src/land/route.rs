//! Curves over the land.

use crate::cache::Key;
use crate::graph::Lookup;
use crate::scene::{Route, Spot, UpAxis};
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::sync::Arc;

/// The most straight pieces in one span of a curve, and about the most in all of it.
const MOST_PIECES: [usize; 2] = [256, 200_000];

/// East, up and south. A height of NaN stands for the ground's.
pub fn point_of(spot: &Spot, up: UpAxis) -> DVec3 {
    match spot.0[..] {
        [x, y, z] => up.upright().transpose() * DVec3::new(x, y, z),
        _ => up.on_plan([spot.0[0], spot.0[1]]).extend(f64::NAN).xzy(),
    }
}

/// Points about `step` apart on a spline through a route. Its tangents are no longer than their span, so it has no loops.
pub fn trace(route: &Route, up: UpAxis, step: f64) -> Vec<DVec3> {
    let mut knots: Vec<_> = route.0.iter().map(|spot| point_of(spot, up)).collect();
    knots.dedup_by_key(|knot| knot.xz());
    let heading = |index: usize| {
        let [before, after] =
            [index.saturating_sub(1), (index + 1).min(knots.len() - 1)].map(|other| (knots[other] - knots[index]).xz());
        (after.normalize_or_zero() - before.normalize_or_zero()).normalize_or_zero()
    };
    let span = |index: usize| {
        let (from, to) = (knots[index], knots[index + 1]);
        let length = from.xz().distance(to.xz());
        let pieces = ((length / step).ceil() as usize).clamp(1, MOST_PIECES[0].min(MOST_PIECES[1] / knots.len()));
        let handles = [from.xz() + heading(index) * length / 3.0, to.xz() - heading(index + 1) * length / 3.0];
        (0..pieces).map(move |piece| {
            let (t, rest) = (piece as f64 / pieces as f64, 1.0 - piece as f64 / pieces as f64);
            let place =
                from.xz() * rest.powi(3) + (handles[0] * rest + handles[1] * t) * 3.0 * t * rest + to.xz() * t.powi(3);
            place.extend(from.y + (to.y - from.y) * t).xzy()
        })
    };
    (1..knots.len()).flat_map(|index| span(index - 1)).chain(knots.last().copied()).collect()
}

/// A track's middle line, with boxes around ever longer runs of it.
pub struct Line {
    pub points: Vec<DVec3>,
    boxes: Vec<Vec<[DVec2; 2]>>,
    /// Further than this, nothing is asked of it.
    reach: f64,
    key: Key,
}

impl Line {
    pub fn new(mut points: Vec<DVec3>, reach: f64) -> Self {
        points.resize(points.len().max(2), points[0]);
        let pieces: Vec<_> =
            points.windows(2).map(|ends| [ends[0].min(ends[1]).xz(), ends[0].max(ends[1]).xz()]).collect();
        let around = |run: &[[DVec2; 2]]| run.iter().fold(run[0], |all, one| [all[0].min(one[0]), all[1].max(one[1])]);
        let coarser = |boxes: &Vec<[DVec2; 2]>| (boxes.len() > 1).then(|| boxes.chunks(4).map(around).collect());
        let key = Key::new("line").with(bytemuck::cast_slice(&points)).with(&reach.to_le_bytes());
        Self { boxes: std::iter::successors(Some(pieces), coarser).collect(), points, reach, key }
    }

    /// Gives the squared distance and the height of the nearest point of each piece within reach.
    fn search(&self, place: DVec2, (level, index): (usize, usize), found: &mut impl FnMut(f64, f64)) {
        let Some([min, max]) = self.boxes[level].get(index) else { return };
        if place.clamp(*min, *max).distance_squared(place) > self.reach * self.reach {
            return;
        }
        if level > 0 {
            return (0..4).for_each(|child| self.search(place, (level - 1, 4 * index + child), found));
        }
        let (from, way) = (self.points[index], self.points[index + 1] - self.points[index]);
        let nearest =
            from + way * ((place - from.xz()).dot(way.xz()) / way.xz().length_squared().max(1e-18)).clamp(0.0, 1.0);
        found(nearest.xz().distance_squared(place), nearest.y);
    }
}

/// A line's distance, or with true its height.
pub struct FromLine(pub Arc<Line>, pub bool);

impl Lookup for FromLine {
    fn key(&self) -> Key {
        self.0.key.with(&[self.1.into()])
    }

    fn at(&self, place: DVec2, _: f64) -> f64 {
        let limit = self.0.reach * self.0.reach;
        let (mut nearest, mut sum) = (limit, DVec2::new(0.0, 1e-300));
        self.0.search(place, (self.0.boxes.len() - 1, 0), &mut |squared, height| {
            // Between the legs of a hairpin, the heights of both count.
            let weight = ((limit - squared).max(0.0) / (squared + 1e-3 * limit)).powi(4);
            (nearest, sum) = (nearest.min(squared), sum + DVec2::new(height, 1.0) * weight);
        });
        if self.1 { sum.x / sum.y } else { nearest.sqrt() }
    }
}
