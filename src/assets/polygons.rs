//! Polygons as triangles.

use glam::Vec3;

/// Cuts a polygon anew if the fan around its first corner folds over, as it may if the polygon is concave.
/// `position` is None for a corner that does not exist.
pub fn mend_fan<T: Copy>(fan: &mut [[T; 3]], position: impl Fn(T) -> Option<Vec3>) {
    let area =
        |face: &[T; 3]| Some((position(face[1])? - position(face[0])?).cross(position(face[2])? - position(face[0])?));
    let Some(normal) = fan.iter().map(area).sum::<Option<Vec3>>().and_then(Vec3::try_normalize) else { return };
    if fan.iter().filter_map(area).all(|area| area.dot(normal) >= 0.0) {
        return;
    }
    let corners: Vec<T> = fan[0][..2].iter().copied().chain(fan.iter().map(|face| face[2])).collect();
    let (across, along) = normal.any_orthonormal_pair();
    let flat = corners.iter().filter_map(|corner| position(*corner)).map(|point| [point.dot(across), point.dot(along)]);
    let mut cut = Vec::<u32>::new();
    earcut::Earcut::new().earcut(flat, &[], &mut cut);
    // Corners in a line leave fewer triangles, and the rest are given no area.
    cut.resize(3 * fan.len(), 0);
    for (face, numbers) in fan.iter_mut().zip(cut.as_chunks::<3>().0) {
        *face = numbers.map(|number| corners[number as usize]);
        if area(face).is_some_and(|area| area.dot(normal) < 0.0) {
            face.swap(1, 2);
        }
    }
}
