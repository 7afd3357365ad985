//! Noise, its sums over octaves, and gullies.

use super::tape::Term;

#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// Perlin 2002.
    Gradient,
    Value,
    /// The distance to the nearest of scattered points (Worley 1996).
    Cellular,
    /// By how much the second nearest is further.
    Cracks,
    /// One value around each point.
    Cells,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sum {
    Plain,
    /// Both after Musgrave, in "Texturing and Modeling".
    Ridged,
    Multifractal,
}

#[derive(Clone, Copy)]
pub struct Fractal<'w> {
    pub basis: Basis,
    pub sum: Sum,
    /// Of the largest features.
    pub size: Term<'w>,
    pub octaves: u32,
    pub gain: Term<'w>,
    pub lacunarity: Term<'w>,
    pub seed: f64,
    /// It repeats every unit. One over its size, and its lacunarity, must be whole.
    pub tiles: bool,
}

/// The cell that holds a point, and the hashes of its neighbours.
struct Lattice<'w> {
    cell: Vec<Term<'w>>,
    within: Vec<Term<'w>>,
    seed: Term<'w>,
    period: Option<Term<'w>>,
}

impl<'w> Lattice<'w> {
    fn new(at: &[Term<'w>], seed: f64, period: Option<Term<'w>>) -> Self {
        let cell: Vec<_> = at.iter().map(|axis| axis.floor()).collect();
        let within = at.iter().zip(&cell).map(|(axis, cell)| *axis - *cell).collect();
        Self { cell, within, seed: at[0].writer().given(seed), period }
    }

    fn hash(&self, offset: &[f64], part: usize) -> Term<'w> {
        let key = |axis: usize| {
            let key = self.cell[axis] + offset[axis];
            self.period.map_or(key, |period| key - ((key + 0.5) / period).floor() * period)
        };
        key(0).hash(key(1), if self.cell.len() > 2 { key(2) + self.seed } else { self.seed }, part as u8)
    }

    /// Every offset from the cell that takes one of these values along each axis.
    fn offsets(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let digit = |index: usize, axis: usize| values[index / values.len().pow(axis as u32) % values.len()];
        let offset = |index| (0..self.cell.len()).map(|axis| digit(index, axis)).collect();
        (0..values.len().pow(self.cell.len() as u32)).map(offset).collect()
    }

    /// Interpolates between the cell's corners, with no jump in curvature.
    fn smooth(&self, corner: impl Fn(&[f64]) -> Term<'w>) -> Term<'w> {
        let corners: Vec<_> = self.offsets(&[0.0, 1.0]).iter().map(|offset| corner(offset)).collect();
        self.within.iter().fold(corners, |values, &t| {
            let share = t * t * t * t.affine(t.affine(6.0, -15.0), 10.0);
            values.chunks(2).map(|pair| share.blend(pair[0], pair[1])).collect()
        })[0]
    }

    fn sum(&self, part: impl Fn(usize) -> [Term<'w>; 2]) -> Term<'w> {
        (0..self.cell.len()).map(part).fold(self.seed.writer().number(0.0), |sum, [a, b]| a.affine(b, sum))
    }

    /// About -1 to 1, with a mean near 0.
    fn noise(&self, basis: Basis) -> Term<'w> {
        let from = |offset: &[f64], axis: usize| self.within[axis] - offset[axis];
        match basis {
            Basis::Value => self.smooth(|corner| self.hash(corner, 0)),
            Basis::Gradient => {
                self.smooth(|corner| self.sum(|axis| [self.hash(corner, axis), from(corner, axis)])) * 1.8
            }
            _ => {
                let far = self.seed.writer().number(9.0);
                let (mut nearest, mut second, mut value) = (far, far, far * 0.0);
                for cell in self.offsets(&[-1.0, 0.0, 1.0]) {
                    let gap = self.sum(|axis| [self.hash(&cell, axis).affine(0.42, 0.5 - from(&cell, axis)); 2]);
                    value = gap.with(super::Op::Less, nearest).blend(value, self.hash(&cell, 2));
                    (nearest, second) = (nearest.min(gap), second.min(nearest.max(gap)));
                }
                match basis {
                    Basis::Cellular => nearest.sqrt().affine(2.2, -0.9),
                    Basis::Cracks => (second.sqrt() - nearest.sqrt()).affine(2.0, -0.55),
                    _ => value,
                }
            }
        }
    }
}

/// How much of an octave a sample can carry. All is gone at a feature and a half to a sample.
fn carried<'w>(footprint: Term<'w>, frequency: Term<'w>) -> Term<'w> {
    (footprint * frequency).smoothstep(0.66, 0.28)
}

/// Each octave is turned, so that no axis shows.
fn turned<'w>(at: &[Term<'w>]) -> Vec<Term<'w>> {
    let turn = |a: Term<'w>, b: Term<'w>| [a.affine(0.8, b * -0.6), a.affine(0.6, b * 0.8)];
    let [x, y] = turn(at[0], at[1]);
    at.get(2).map_or(vec![x, y], |z| [&[x][..], &turn(y, *z)].concat())
}

impl<'w> Fractal<'w> {
    pub fn plain(size: Term<'w>, octaves: u32, seed: f64) -> Self {
        let (gain, lacunarity) = (size.writer().number(0.5), size.writer().number(2.0));
        Self { basis: Basis::Gradient, sum: Sum::Plain, size, octaves, gain, lacunarity, seed, tiles: false }
    }

    /// A plain sum runs from about -1 to 1, and the others from 0 to about 1.
    pub fn at(self, at: &[Term<'w>], footprint: Term<'w>) -> Term<'w> {
        let one = footprint.writer().number(1.0);
        let (mut at, mut frequency) = (at.to_vec(), 1.0 / self.size);
        let (mut sum, mut amplitude, mut total, mut weight) = (one * 0.0, one, one * 0.0, one);
        for octave in 0..self.octaves {
            at = if self.tiles { at } else { turned(&at) };
            let place: Vec<_> = at.iter().map(|axis| axis.affine(frequency, 0.37 * f64::from(octave + 1))).collect();
            let lattice = Lattice::new(&place, self.seed + 131.0 * f64::from(octave), self.tiles.then_some(frequency));
            let (noise, share) = (lattice.noise(self.basis), carried(footprint, frequency));
            // An octave that is too fine leaves its mean.
            let signal = match self.sum {
                Sum::Plain => noise * share,
                Sum::Ridged => share.blend(0.5, (1.0 - noise.abs()).squared()) * weight,
                Sum::Multifractal => (noise * share).affine(0.6, 0.5) * weight,
            };
            (sum, weight) = (signal.affine(amplitude, sum), (signal * 2.0).saturate());
            total = total + if self.sum == Sum::Plain { amplitude.squared() } else { amplitude };
            (amplitude, frequency) = (amplitude * self.gain, frequency * self.lacunarity);
        }
        sum / if self.sum == Sum::Plain { total.sqrt() } else { total }
    }
}

/// Ribs and gullies that run down a slope and branch, as water cuts them, in units of their own size. They are
/// phasor noise (Tricard et al. 2019), and each octave follows the slopes that the earlier ones leave.
pub fn gullies<'w>(at: [Term<'w>; 2], slope: [Term<'w>; 2], footprint: Term<'w>, form: Fractal<'w>) -> Term<'w> {
    let (mut at, mut slope, mut frequency) = (at.to_vec(), slope.to_vec(), 1.0 / form.size);
    let (mut sum, mut amplitude) = (footprint * 0.0, slope[0].hypot(slope[1]).min(1.0));
    for octave in 0..form.octaves {
        (at, slope) = (turned(&at), turned(&slope));
        let steepness = slope[0].hypot(slope[1]);
        let across = [slope[1], 0.0 - slope[0]].map(|part| part / (steepness + 0.05));
        let place = [at[0] * frequency * 0.8, at[1] * frequency * 0.8];
        let lattice = Lattice::new(&place, form.seed + 71.0 * f64::from(octave), None);
        let [sine, cosine] = [0.0, 0.25].map(|lead| {
            lattice.smooth(|corner| {
                let along = lattice.sum(|axis| [lattice.within[axis] - corner[axis], across[axis]]);
                (along.affine(1.25, lattice.hash(corner, 0)) + lead).wave()
            })
        });
        // Dividing by this sharpens crests and beds alike.
        let reach = sine.abs() + cosine.abs() + 0.3;
        let strength = amplitude * carried(footprint, frequency * 1.5) * (steepness * 4.0).min(1.0);
        sum = (cosine / reach).affine(strength / (frequency * form.size), sum);
        slope = (0..2).map(|axis| (sine * strength * -0.55).affine(across[axis], slope[axis])).collect();
        (amplitude, frequency) = (amplitude * form.gain * form.lacunarity, frequency * form.lacunarity);
    }
    sum
}
