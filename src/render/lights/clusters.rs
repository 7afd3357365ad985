//! Lists of what reaches each cell of a grid over the world. See `lib/clusters.wesl`.
//!
//! Cells are cubes of one size, so a point's list depends on how dense the lamps are and not on how many or how far.
//! They serve any view and any ray. A grid that would have too many repeats itself, which only lengthens lists.

use crate::assets::Bounds;
use crate::error::Result;
use crate::gpu::{Bindings, Frame};
use crate::world::Light;
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, I64Vec3, Vec3, Vec4};

const MOST_CELLS: f64 = (1 << 18) as f64;
/// Cells that are tried, over all fixtures.
const MOST_TESTS: f64 = 1e6;
/// Along an axis. Single precision tells no more apart.
const LONGEST: f64 = 65_536.0;

/// A cell lists its fixtures in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Shadowed,
    Shaped,
    Plain,
    Decal,
    Probe,
    Volume,
}

struct Fixture<'a> {
    class: Class,
    address: u32,
    /// None if it reaches everywhere.
    bounds: Option<Bounds>,
    lamp: Option<&'a Light>,
}

/// `Grid` in `lib/clusters.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GridData {
    corner: Vec3,
    inverse_side: f32,
    extent: Vec3,
    first_cell: u32,
    period: Vec3,
    outside: u32,
}

/// Lamps, decals and probes, with positions relative to an origin.
pub struct Fixtures<'a> {
    pub origin: DVec3,
    pub records: Vec<Vec4>,
    all: Vec<Fixture<'a>>,
}

pub struct Clusters {
    pub data: GridData,
    pub bindings: Bindings,
    /// In any one cell.
    pub most_lamps: u32,
}

/// Whether a lamp reaches into a cube.
fn reaches(lamp: &Light, middle: DVec3, side: f64, (sine, cosine): (f64, f64)) -> bool {
    let offset = middle - lamp.position;
    let along = offset.dot(lamp.direction);
    let from_cone = cosine * (offset.length_squared() - along * along).max(0.0).sqrt() - sine * along;
    (offset.abs() - 0.51 * side).max(DVec3::ZERO).length_squared() < lamp.range * lamp.range
        && (cosine < -0.5 || from_cone < 0.88 * side + lamp.half_size.length())
}

impl<'a> Fixtures<'a> {
    pub fn new(origin: DVec3) -> Self {
        Self { origin, records: Vec::new(), all: Vec::new() }
    }

    fn add(&mut self, class: Class, record: &[Vec4], bounds: Option<Bounds>, lamp: Option<&'a Light>) -> u32 {
        let address = self.records.len() as u32;
        self.all.push(Fixture { class, address, bounds, lamp });
        self.records.extend(record);
        address
    }

    /// Returns its record's address.
    pub fn add_lamp(&mut self, class: Class, record: &[Vec4], lamp: &'a Light) -> u32 {
        self.add(class, record, lamp.range.is_finite().then(|| lamp.reach()), Some(lamp))
    }

    /// `transform` places the cube within 1 of the origin. The record starts with the rows of its inverse.
    pub fn add_box(&mut self, class: Class, transform: DAffine3, margin: f64, record: &[Vec4]) {
        let inverse = (DAffine3::from_translation(-self.origin) * transform).inverse();
        let bounds = Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }.transformed(&transform).grown(margin);
        self.add(class, &[&crate::math::rows(inverse)[..], record].concat(), Some(bounds), None);
    }

    fn most_cells(&self) -> f64 {
        MOST_CELLS.min(512.0 * self.all.len() as f64)
    }

    /// The side of a cell, the grid's corner, and how many cells span all fixtures.
    fn cells(&mut self) -> (f64, DVec3, DVec3) {
        let mut widths: Vec<_> =
            self.all.iter().filter_map(|each| Some(2.0 * each.bounds?.half_size().max_element())).collect();
        if widths.is_empty() {
            return (1.0, self.origin, DVec3::ZERO);
        }
        let middle = (widths.len() - 1) / 2;
        let typical = *widths.select_nth_unstable_by(middle, f64::total_cmp).1;
        // One that dwarfs the rest would stretch the grid, so every cell lists it.
        self.all.iter_mut().for_each(|each| _ = each.bounds.take_if(|bounds| bounds.radius() > 200.0 * typical));
        let whole: Bounds = self.all.iter().filter_map(|fixture| fixture.bounds).collect();
        let sizes: Vec<_> = self.all.iter().filter_map(|each| Some(2.0 * each.bounds?.half_size())).collect();
        let (span, unbounded, most) =
            (2.0 * whole.half_size(), (self.all.len() - sizes.len()) as f64, self.most_cells());
        let fits = |side: &f64| {
            let cells = (span / *side).ceil().element_product();
            let tests = sizes.iter().map(|size| (*size / *side + 1.0).element_product().min(most)).sum::<f64>();
            let tests = tests + unbounded * cells.min(most);
            tests <= MOST_TESTS.min(4096.0 * self.all.len() as f64) && (cells <= most || *side > typical / 2.0)
        };
        let least = (typical / 6.0).max(span.max_element() / LONGEST).max(1e-9);
        // Sides come from a fixed ladder, and cells from a fixed lattice, so that the fog's samples hold still.
        let ladder = (0..400).map(|step| (((least.log2() * 3.0).ceil() + f64::from(step)) / 3.0).exp2());
        let side = { ladder }.find(fits).unwrap_or(span.max_element());
        let corner = (whole.min / side).floor() * side;
        (side, corner, ((whole.max - corner) / side).ceil().max(DVec3::ONE))
    }

    /// Unless `clustered`, every cell lists all.
    pub fn upload(mut self, frame: &Frame, clustered: bool) -> Result<Clusters> {
        self.all.sort_by_key(|fixture| fixture.class);
        let (side, corner, extent) = self.cells();
        let mut period = if clustered { extent.as_i64vec3() } else { I64Vec3::ZERO };
        while period.element_product() > self.most_cells() as i64 {
            let axis = period.max_position();
            period[axis] -= (period[axis] / 8).max(1);
        }
        // The last cell stands for all that is outside.
        let outside = period.element_product() as usize;
        let (mut entries, mut cells) = (Vec::<(u32, u32)>::new(), vec![[0_u32; 4]; outside + 1]);
        for fixture in &self.all {
            let mut enter = |cell: usize| {
                entries.push((cell as u32, fixture.address));
                cells[cell][1 + fixture.class as usize / 2] += 1 << (fixture.class as u32 % 2 * 16);
            };
            let Some(bounds) = fixture.bounds.filter(|_| clustered) else {
                (0..=outside).for_each(enter);
                continue;
            };
            let index = |point: DVec3| ((point - corner) / side).floor().clamp(DVec3::ZERO, extent - 1.0).as_i64vec3();
            let (first, last) = (index(bounds.min - 0.01 * side), index(bounds.max + 0.01 * side));
            let lamp =
                fixture.lamp.filter(|_| (last - first).cmplt(period).all()).map(|lamp| (lamp, lamp.spread().sin_cos()));
            let [xs, ys, zs] = [0, 1, 2].map(|axis| first[axis]..=last[axis].min(first[axis] + period[axis] - 1));
            for (y, z) in zs.flat_map(|z| ys.clone().map(move |y| (y, z))) {
                let row = (z % period.z * period.y + y % period.y) * period.x;
                let middle = |x: i64| corner + (I64Vec3::new(x, y, z).as_dvec3() + 0.5) * side;
                let reached =
                    xs.clone().filter(|x| lamp.is_none_or(|(lamp, cone)| reaches(lamp, middle(*x), side, cone)));
                reached.for_each(|x| enter((row + x % period.x) as usize));
            }
        }
        let both = |word: u32| (word & 0xffff) + (word >> 16);
        let (mut list, mut end, mut most_lamps) = (vec![0_u32; entries.len().max(1)], 0, 0);
        for cell in &mut cells {
            end += both(cell[1]) + both(cell[2]) + both(cell[3]);
            (cell[0], most_lamps) = (end, most_lamps.max(both(cell[1]) + (cell[2] & 0xffff)));
        }
        for (cell, address) in entries.into_iter().rev() {
            cells[cell as usize][0] -= 1;
            list[cells[cell as usize][0] as usize] = address;
        }
        let first_cell = self.records.len() as u32;
        let data = GridData {
            corner: (corner - self.origin).as_vec3(),
            inverse_side: side.recip() as f32,
            extent: extent.as_vec3(),
            first_cell: if clustered { first_cell } else { first_cell + outside as u32 },
            period: period.max(I64Vec3::ONE).as_vec3(),
            outside: first_cell + outside as u32,
        };
        let table = frame.table(&[bytemuck::cast_slice(&self.records), &cells[..]].concat())?;
        Ok(Clusters {
            data,
            bindings: Bindings::default().bind("fixtures", &table).bind("fixture_list", &frame.table(&list)?),
            most_lamps,
        })
    }
}
