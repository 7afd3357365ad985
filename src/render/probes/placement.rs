//! Where probes go when the scene does not say: around all that stands still, or room by room.

use crate::assets::Bounds;
use crate::world::{Instance, Layout};
use glam::{DVec3, UVec3};

/// The rays of a survey along each of the six ways, as in `bake.wesl`.
pub const FAN: usize = 9;

/// Floors are left out where anything else stands still, since they may reach the horizon.
pub fn still_bounds(layout: &Layout, instances: impl Iterator<Item = usize> + Clone) -> Bounds {
    let all = instances.map(|index| &layout.instances[index]);
    let is_floor = |instance: &&Instance| {
        instance.bounds.half_size().dot(layout.scene.up.vector()).abs() < 1e-3 * instance.bounds.radius()
    };
    let standing: Bounds = all.clone().filter(|instance| !is_floor(instance)).map(|instance| instance.bounds).collect();
    let bounds = if standing.is_empty() { all.map(|instance| instance.bounds).collect() } else { standing };
    let thinness = (DVec3::splat(0.02 * bounds.radius()) - bounds.half_size()).max(DVec3::ZERO);
    Bounds { min: bounds.min - thinness, max: bounds.max + thinness }
}

/// The points along each side of a box, for cells that are near cubes. Without a spacing, there are about `points`.
pub fn counts(half_size: DVec3, spacing: Option<f64>, points: u32) -> UVec3 {
    let with = |spacing: f64| (2.0 * half_size / spacing).round().max(DVec3::ONE);
    let finest = 2.0 * half_size.max_element() / f64::from(points);
    let mut tried = (0..).map(|step| with(finest * 1.02_f64.powi(step)));
    let fitted = || tried.find(|counts| counts.element_product() <= f64::from(points)).expect("one point fits");
    spacing.map_or_else(fitted, with).min(DVec3::splat(1e6)).as_uvec3()
}

fn overlap(a: Bounds, b: Bounds) -> f64 {
    let volume = |bounds: Bounds| (bounds.max - bounds.min).max(DVec3::ZERO).element_product();
    volume(Bounds { min: a.min.max(b.min), max: a.max.min(b.max) }) / volume(a.union(b))
}

/// Each point of a survey measures the room around it, past the furniture. Rooms are the boxes that most points agree
/// on. Each comes with the place to capture it from.
pub fn rooms(whole: Bounds, counts: UVec3, distances: &[f32], most: usize) -> Vec<(Bounds, DVec3)> {
    let measured = |(rays, number): (&[f32], u32)| {
        let cell = UVec3::new(number % counts.x, number / counts.x % counts.y, number / (counts.x * counts.y));
        let point = whole.min + (whole.max - whole.min) * (cell.as_dvec3() + 0.5) / counts.as_dvec3();
        let reach = |way: usize| {
            let mut fan: Vec<_> = rays[way * FAN..][..FAN].iter().map(|distance| f64::from(distance.abs())).collect();
            fan.sort_by(f64::total_cmp);
            fan[FAN / 2 + 1]
        };
        let [above, below] = [0, 1].map(|side| DVec3::from([0, 2, 4].map(|axis| reach(axis + side))));
        let walls = above.to_array().into_iter().chain(below.to_array()).filter(|distance| *distance < 1e19).count();
        let room = Bounds { min: (point - below).max(whole.min), max: (point + above).min(whole.max) };
        (rays.iter().filter(|distance| **distance < 0.0).count() < rays.len() / 4).then_some((point, room, walls))
    };
    let mut open: Vec<_> = distances.chunks(6 * FAN).zip(0..).filter_map(measured).collect();
    let anywhere = open
        .iter()
        .map(|(point, ..)| *point)
        .min_by(|a, b| a.distance(whole.center()).total_cmp(&b.distance(whole.center())));
    // Gaps within walls and furniture are no rooms.
    let cell = (whole.max - whole.min) / counts.as_dvec3();
    open.retain(|(_, room, walls)| *walls >= 4 && (room.max - room.min).cmpge(cell * 0.99).all());
    let mut rooms = Vec::new();
    while rooms.len() < most {
        let agreeing = |room: Bounds| open.iter().filter(move |(_, other, _)| overlap(room, *other) > 0.8);
        let best = open.iter().map(|(_, room, _)| (agreeing(*room).count(), *room)).max_by_key(|(count, _)| *count);
        let Some((_, room)) = best.filter(|(count, _)| *count > 2) else { break };
        let from_middle = |point: &DVec3| point.distance(room.center());
        let eye = agreeing(room).map(|(point, ..)| *point).min_by(|a, b| from_middle(a).total_cmp(&from_middle(b)));
        rooms.push((room, eye.expect("it agrees with itself")));
        open.retain(|(point, ..)| !room.grown(0.5 * cell.min_element()).contains(*point));
    }
    if rooms.is_empty() { Vec::from_iter(anywhere.map(|eye| (whole, eye))) } else { rooms }
}
