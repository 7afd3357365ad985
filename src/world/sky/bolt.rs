//! The channel of a lightning strike: a path broken again and again at its midpoints, which forks on its way down.

use super::{FLASH_COLOR, Sky, Sprite};
use crate::weather::{Strike, chance};
use crate::world::View;
use glam::DVec3;

/// Metres, where there is no low cloud to start from.
const CLEAR_SKY_TOP: f64 = 1500.0;
const HALVINGS: u32 = 8;

/// A straight piece, and its share of the main channel's light.
type Piece = ([DVec3; 2], f64);

fn offset(keys: [u64; 2]) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| chance([keys[0], keys[1], axis]))) * 2.0 - 1.0
}

/// `node` numbers the piece as a heap does.
fn grow([from, to]: [DVec3; 2], strength: [f64; 2], halvings: u32, (seed, node): (u64, u64), pieces: &mut Vec<Piece>) {
    if halvings == 0 {
        return pieces.push(([from, to], strength[0]));
    }
    let (length, half) = (from.distance(to), strength[0].midpoint(strength[1]));
    let middle = from.midpoint(to) + offset([seed, node]) * DVec3::new(0.17, 0.07, 0.17) * length;
    grow([from, middle], [strength[0], half], halvings - 1, (seed, 2 * node), pieces);
    grow([middle, to], [half, strength[1]], halvings - 1, (seed, 2 * node + 1), pieces);
    if (4..HALVINGS).contains(&halvings) && half > 0.02 && chance([seed, node, 3]) < 0.6 {
        let heading =
            ((middle - from).normalize_or_zero() + offset([!seed, node]) * 0.9 - DVec3::Y * 0.4).normalize_or_zero();
        let seed = (chance([seed, node, 4]) * 2e15) as u64;
        grow([middle, middle + heading * length * 1.15], [half * 0.2, 0.0], halvings - 1, (seed, 1), pieces);
    }
}

impl Sky {
    /// Its height counts from the lowest ground, as the sky's do.
    fn bolt_foot(&self, strike: &Strike) -> DVec3 {
        let foot = self.upright.transpose() * strike.position;
        foot.with_y((foot.y - self.datum).max(foot.y.min(0.0)))
    }

    pub(super) fn bolt_top(&self, strike: &Strike) -> DVec3 {
        let bases = self.weather.clouds.values().filter(|layer| layer.cover > 0.02 && layer.depth > Some(1000.0));
        let base = bases.filter_map(|layer| layer.base).reduce(f64::min).unwrap_or(CLEAR_SKY_TOP);
        let foot = self.bolt_foot(strike);
        (foot + offset([strike.seed, 0]) * 0.3 * base).with_y(base.max(foot.y + 100.0) + 60.0)
    }

    /// Exposed, before the air dims them.
    pub fn bolts(&self, view: &View) -> Vec<Sprite> {
        let mut sprites = Vec::new();
        for strike in self.strikes.iter().filter(|strike| strike.brightness(self.time) > 0.004) {
            let (top, foot, mut pieces) = (self.bolt_top(strike), self.bolt_foot(strike), Vec::new());
            grow([top, foot], [1.0; 2], HALVINGS, (strike.seed, 1), &mut pieces);
            // Only the first stroke lights the forks.
            let (light, forks) =
                (strike.brightness(self.time), (-(self.time - strike.time - 0.05).max(0.0) / 0.04).exp());
            for (ends, strength) in pieces.into_iter().filter(|(ends, _)| ends[0].y > foot.y) {
                let emerged = ((top.y - ends[1].y) / 120.0).clamp(0.0, 1.0).powi(2);
                let [from, to] = ends.map(|end| self.upright * (end + DVec3::Y * self.datum));
                let Some(ends) = view.pixel_of(from).zip(view.pixel_of(to)).map(<[_; 2]>::from) else { continue };
                let strength = light * emerged * if strength < 1.0 { strength * forks } else { 1.0 };
                let width = (view.extent().y / 900.0)
                    .max(0.5 / view.pixel_size(from.distance(view.position)))
                    .min(view.extent().y / 100.0);
                // The channel, and its glare.
                for (radius, ink) in [(1.3 * strength.powf(0.3), 16.0), (6.0, 3.0), (26.0, 4.0)] {
                    let stroke =
                        Sprite::stroke(view, ends, radius * width, ink * width * strength * ends[0].distance(ends[1]));
                    let position = (from - view.position).as_vec3();
                    sprites.extend(stroke.map(|sprite| Sprite { position, ..sprite.glowing(FLASH_COLOR) }));
                }
            }
        }
        sprites
    }
}
