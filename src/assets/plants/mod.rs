//! Procedural plants and boulders: their meshes at each level of detail, and their textures.

mod broadleaf;
mod conifer;
mod meadow;
mod picture;
mod piece;
mod random;
mod rock;

use crate::scene::Plant;
pub use picture::Picture;
pub use piece::Piece;
use random::Random;

/// Either piece may be empty.
#[derive(Default)]
pub struct Level {
    /// Opaque and wound anticlockwise, with [`bark`] repeating over it if there is one.
    pub solid: Piece,
    /// Two-sided and translucent, and cut out at alpha 0.5 of [`leaves`] if there is one.
    /// Both sides share normals, which lean out of the crown.
    pub leaves: Piece,
}

/// Finest first. Metres, +Y up, the foot at the origin.
pub fn grow(plant: Plant, variant: u32) -> Vec<Level> {
    let (levels, grow): (_, fn(usize, usize, Random) -> Level) = match plant {
        Plant::Conifer => (3, conifer::grow),
        Plant::Broadleaf => (3, broadleaf::tree),
        Plant::Bush => (2, broadleaf::bush),
        Plant::Rock => (3, rock::grow),
        Plant::Flower => (2, meadow::flowers),
        Plant::Grass => (3, meadow::grass),
    };
    // Every level draws the same numbers, and so grows the same branches.
    (0..levels).map(|level| grow(variant as usize % 4, level, Random::new(variant))).collect()
}

/// The tileable texture of [`Level::solid`].
pub fn bark(plant: Plant) -> Option<Picture> {
    match plant {
        Plant::Conifer => Some(conifer::bark()),
        Plant::Broadleaf | Plant::Bush => Some(broadleaf::bark()),
        Plant::Rock => Some(rock::stone()),
        Plant::Flower | Plant::Grass => None,
    }
}

/// The texture of [`Level::leaves`].
pub fn leaves(plant: Plant) -> Option<Picture> {
    match plant {
        Plant::Conifer => Some(conifer::needles()),
        Plant::Broadleaf => Some(broadleaf::leaves(broadleaf::TREE_LEAVES)),
        Plant::Bush => Some(broadleaf::leaves(broadleaf::BUSH_LEAVES)),
        Plant::Rock | Plant::Flower | Plant::Grass => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::Vec3;

    #[test]
    fn levels_are_sound_and_alike() {
        let plants = [Plant::Conifer, Plant::Broadleaf, Plant::Bush, Plant::Rock, Plant::Flower, Plant::Grass];
        for (plant, variant) in plants.into_iter().flat_map(|plant| (0..4).map(move |variant| (plant, variant))) {
            let measure = |Level { solid, leaves }: &Level| {
                for Piece { positions, normals, uvs, colors, indices } in [solid, leaves] {
                    assert_eq!([normals.len(), uvs.len(), colors.len()], [positions.len(); 3]);
                    assert!(positions.iter().chain(colors).all(|v| v.is_finite()) && uvs.iter().all(|v| v.is_finite()));
                    assert!(normals.iter().all(|normal| normal.is_normalized()));
                    assert!(indices.iter().all(|index| (*index as usize) < positions.len()));
                }
                let bound = |pick| solid.positions.iter().chain(&leaves.positions).copied().fold(Vec3::ZERO, pick);
                let size = bound(Vec3::max as fn(_, _) -> _) - bound(Vec3::min);
                (solid.indices.len() + leaves.indices.len(), size)
            };
            for pair in grow(plant, variant).iter().map(measure).collect::<Vec<_>>().windows(2) {
                let alike = (pair[1].1 / pair[0].1).abs_diff_eq(Vec3::ONE, 0.2);
                assert!(alike && pair[1].0 < pair[0].0, "{plant:?} {variant}: {pair:?}");
            }
        }
    }
}
