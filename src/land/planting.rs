//! Where the copies of a scatter stand.
//!
//! Over an area, each cell of a fine grid has one candidate, and each coarser grid takes over one of every four. Far
//! beds hold only those, so the cost of a view does not grow with the size of the forest (Cook et al. 2007).

use super::chunks::Samples;
use super::route::{point_of, trace};
use super::shaping::{lattice, run_at};
use super::store::Store;
use super::{Cell, Habit, Land};
use crate::assets::Bounds;
use crate::graph::{Input, Program, Tape, Writer};
use crate::scene::{Fault, KeyPath, Plant, Row, Rules, Scatter, Scene};
use crate::weather::chance;
use glam::{DVec2, DVec3, Quat, UVec2, Vec3, Vec3Swizzles, Vec4};
use std::sync::Arc;

/// Candidates along each side of a bed.
const BED: u32 = 32;
const MOST_IN_A_ROW: f64 = 4e6;

#[derive(Clone, Copy)]
pub struct Seedling {
    pub position: DVec3,
    /// The ground gives its height.
    pub grounded: bool,
    pub turn: Quat,
    pub scale: f32,
    pub tint: Vec3,
    /// From 0 to 1. It picks the variant and the phase of its sway.
    pub chance: f32,
    /// How many times the spacing doubles before it is gone.
    pub lasts: f32,
    /// Neighbours have numbers that agree in their high bits.
    pub order: u32,
}

pub struct Bed {
    pub seedlings: Vec<Seedling>,
    /// Of their feet.
    pub bounds: Bounds,
}

pub struct Planting {
    settings: Arc<Scatter>,
    habit: Habit,
    seed: u64,
    /// Gives the chance that a candidate stands, the colour that it takes from the ground, and its vigour.
    rules: Program,
    area: [DVec2; 2],
    /// Metres between the finest candidates, and over which slopes are taken.
    pub spacing: f64,
    footprint: f64,
    /// About how many there are.
    pub total: u64,
    /// Those of a path or a list.
    pub fixed: Vec<Arc<Bed>>,
    extents: Store<Cell, Bounds>,
    beds: Store<Cell, Bed>,
}

fn interleaved(at: UVec2) -> u32 {
    (0..16).map(|bit| ((at.x >> bit & 1) | (at.y >> bit & 1) << 1) << (2 * bit)).sum()
}

impl Bed {
    fn new(mut seedlings: Vec<Seedling>) -> Self {
        seedlings.sort_by_key(|seedling| seedling.order);
        Self { bounds: Bounds::of(seedlings.iter().map(|seedling| seedling.position)), seedlings }
    }
}

impl Land {
    fn rules_of(&self, scene: &Scene, name: &str, stream: f64) -> Result<Tape, Fault> {
        let (writer, settings) = (Writer::default(), &scene.scatter[name]);
        let (habit, by_area) = (Habit::of(settings.plant), settings.path.is_none() && settings.list.is_none());
        self.write(scene, &writer, |ground| {
            let (shares, mut allowed) = (ground.layers()?, ground.allowed(&settings.rules, &["scatter", name])?);
            let own = if by_area && settings.rules == Rules::default() { habit.layers } else { &[] };
            let wanted = settings
                .layers
                .as_ref()
                .map_or(own.to_vec(), |layers| layers.iter().map(|name| (name.as_str(), 1.0)).collect());
            let share_of = |layer: &str| wanted.iter().find(|(name, _)| *name == layer).map(|(_, share)| *share);
            if let Some(terrain) = scene.terrain.as_ref().filter(|_| !wanted.is_empty()) {
                let named = terrain
                    .layer_names()
                    .into_iter()
                    .zip(&shares)
                    .filter_map(|(name, cover)| Some((*cover, share_of(name)?)));
                let zero = writer.number(0.0);
                let (cover, weighted) =
                    named.fold((zero, zero), |(all, sum), (cover, share)| (all + cover, cover.affine(share, sum)));
                allowed = allowed * cover.smoothstep(0.25, 0.75) * weighted / cover;
            }
            if by_area {
                let tracks = scene.terrain.iter().flat_map(|terrain| terrain.paths.values()).enumerate();
                for (number, track) in tracks.filter(|(_, track)| share_of(&track.layer).is_none()) {
                    allowed =
                        allowed * (1.0 - ground.on_path(number, track.width.0, if habit.slight { 0.0 } else { 1.5 }));
                }
                allowed =
                    allowed * ground.input("shore").smoothstep(0.0, 0.1).max(f64::from(settings.rules.shore.is_some()));
                let size = settings
                    .cluster_size
                    .map_or(12.0 / settings.density.unwrap_or(habit.density).max(1e-12).sqrt(), |it| it.0);
                let clustering = f64::from(settings.clustering.map_or(habit.clustering, |it| it.0));
                allowed = allowed
                    * ground.reader.noise(ground.site, size, 3, stream).smoothstep(0.3, -0.1).affine(-clustering, 1.0);
            }
            let (one, of_ground) = (writer.number(1.0), settings.plant == Some(Plant::Grass));
            let color = if of_ground { ground.paint(ground.mean_paint(&shares), [one; 3])?.color } else { [one; 3] };
            // Plants grow tall in patches.
            let patch = 14.0 / habit.density.min(5.0).sqrt();
            let vigour = ground.reader.noise(ground.site, patch, 4, stream + 1.0)
                * f64::from(by_area && habit.flex > 0.0 && settings.plant.is_some());
            Ok(writer.finish(&[&[allowed][..], &color, &[vigour]].concat()))
        })
    }

    pub fn planting(&self, scene: &Scene, name: &str) -> Result<Arc<Planting>, Fault> {
        let (settings, habit) = (scene.scatter[name].clone(), Habit::of(scene.scatter[name].plant));
        let stream = settings.seed.unwrap_or_else(|| crc32fast::hash(name.as_bytes()));
        let rules = self.rules_of(scene, name, stream.into())?;
        let placing =
            Scatter { material: Default::default(), sway: None, distance: None, shadows: None, ..(*settings).clone() };
        let key = rules.key().with(&serde_json::to_vec(&(placing, stream)).expect("plain data"));
        self.plantings.get(key, 2 * scene.scatter.len(), || {
            let whole = [-self.half(), self.half()];
            let [a, b] = settings.area.map_or(whole, |area| area.map(|corner| scene.up.on_plan(corner)));
            let area = [a.min(b), a.max(b)]
                .map(|corner| if scene.terrain.is_some() { corner.clamp(whole[0], whole[1]) } else { corner });
            let footprint = (0.3 / settings.density.unwrap_or(habit.density).sqrt()).min(2.0).max(self.finest());
            let mut planting = Planting {
                rules: Program::new(rules.holding(Input::Footprint as u8, footprint, 0..5), false),
                seed: u64::from(scene.seed) << 32 | u64::from(stream),
                settings: settings.clone(),
                habit,
                area,
                footprint,
                spacing: f64::INFINITY,
                total: 0,
                fixed: Vec::new(),
                extents: Store::default(),
                beds: Store::default(),
            };
            match (&settings.path, &settings.list) {
                (None, None) => planting.spread(self),
                (Some(row), _) => {
                    let placed = planting
                        .along(self, scene, row)
                        .map_err(|cause| Fault::new(KeyPath::of(&["scatter", name, "path"]), cause))?;
                    planting.fix(placed);
                }
                _ => planting.fix(planting.listed(self, scene)),
            }
            Ok(planting)
        })
    }
}

impl Planting {
    /// The chance, the normal, and the ground's colour with the vigour at each place.
    fn judge(&self, land: &Land, places: &[DVec2]) -> Vec<(f64, Vec3, Vec4)> {
        let (program, mut samples) = (land.program(self.footprint, false, 1..3), Samples::default());
        let around =
            |way: DVec2| run_at(&program, &Vec::from_iter(places.iter().map(|place| place + way * self.footprint)));
        let [here, east, south] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(around);
        for (at, place) in places.iter().enumerate() {
            let slope =
                |output: usize| (DVec2::new(east[output][at], south[output][at]) - here[output][at]) / self.footprint;
            samples.push(*place, [0, 1].map(|output| (here[output][at], slope(output))));
        }
        let found = samples.run(&self.rules);
        (0..places.len())
            .map(|at| {
                (found[0][at], samples.normal(at).as_vec3(), [1, 2, 3, 4].map(|part| found[part][at] as f32).into())
            })
            .collect()
    }

    /// Those that the rules allow, each by its index. A height of NaN stands for the ground's.
    fn raise(&self, land: &Land, candidates: &[(u64, DVec3)]) -> Vec<(usize, Seedling)> {
        let (settings, habit) = (&self.settings, self.habit);
        let judged = self.judge(land, &Vec::from_iter(candidates.iter().map(|(_, point)| point.xz())));
        let standing: Vec<_> = (0..candidates.len())
            .filter(|index| chance([self.seed, candidates[*index].0, 0]) < judged[*index].0)
            .collect();
        let heights = land.heights(&Vec::from_iter(standing.iter().map(|index| candidates[*index].1.xz())));
        let ([least, most], tints) =
            (settings.scale.unwrap_or(habit.scale), settings.tint.map_or(habit.tint, |tints| tints.map(|it| it.0)));
        let seedling = |(index, height): (usize, f64)| {
            let ((name, point), (_, normal, color)) = (candidates[index], judged[index]);
            let random = |draw: u64| chance([self.seed, name, draw]) as f32;
            let lean = Quat::from_rotation_arc(
                Vec3::Y,
                Vec3::Y.lerp(normal, settings.tilt.map_or(habit.tilt, |it| it.0)).normalize(),
            );
            let seedling = Seedling {
                position: if point.y.is_nan() { point.with_y(height) } else { point },
                grounded: point.y.is_nan(),
                turn: lean * Quat::from_rotation_y(random(1) * std::f32::consts::TAU),
                // Small ones are the commoner.
                scale: least * (most / least).powf(random(2).powf((-3.0 * color.w).exp2())),
                tint: Vec3::from(tints[0]).lerp(tints[1].into(), random(3)) * color.truncate(),
                chance: random(4),
                lasts: f32::MAX,
                order: 0,
            };
            (index, seedling)
        };
        standing.into_iter().zip(heights).map(seedling).collect()
    }

    /// Keeps a seedling's lean, and turns its +X to a heading.
    fn headed(seedling: Seedling, heading: Quat) -> Seedling {
        Seedling { turn: Quat::from_rotation_arc(Vec3::Y, seedling.turn * Vec3::Y) * heading, ..seedling }
    }

    fn along(&self, land: &Land, scene: &Scene, row: &Row) -> Result<Vec<Seedling>, String> {
        let track =
            scene.terrain.as_ref().zip(row.along.as_ref()).and_then(|(terrain, name)| terrain.paths.get_index_of(name));
        let line = match (&row.points, track) {
            (Some(route), _) => trace(route, scene.up, row.spacing.0 / 4.0),
            (None, track) => land.shaping.lines[track.expect("paths are checked")]
                .points
                .iter()
                .map(|it| it.with_y(f64::NAN))
                .collect(),
        };
        let length = |ends: &[DVec3]| ends[0].xz().distance(ends[1].xz());
        if line.windows(2).map(length).sum::<f64>() / row.spacing.0 > MOST_IN_A_ROW {
            return Err(format!("it would have more than {MOST_IN_A_ROW} copies"));
        }
        let (mut candidates, mut headings, mut passed) = (Vec::new(), Vec::new(), 0.0);
        for ends in line.windows(2).filter(|ends| length(ends) > 0.0) {
            let way = (ends[1] - ends[0]) / length(ends);
            while candidates.len() as f64 * row.spacing.0 <= passed + length(ends) + 1e-6 {
                let point = ends[0] + way * (candidates.len() as f64 * row.spacing.0 - passed);
                candidates.push((candidates.len() as u64, point + DVec3::new(-way.z, 0.0, way.x) * row.offset));
                headings.push(Quat::from_rotation_y((-way.z).atan2(way.x) as f32));
            }
            passed += length(ends);
        }
        let turned = |(index, seedling): (usize, Seedling)| {
            if self.settings.plant.is_some() { seedling } else { Self::headed(seedling, headings[index]) }
        };
        Ok(self.raise(land, &candidates).into_iter().map(turned).collect())
    }

    fn listed(&self, land: &Land, scene: &Scene) -> Vec<Seedling> {
        let list = self.settings.list.as_deref().unwrap_or_default();
        let candidates: Vec<_> = (0..).zip(list.iter().map(|entry| point_of(&entry.position, scene.up))).collect();
        let own = |(index, seedling): (usize, Seedling)| {
            let (entry, upright) = (&list[index], self.settings.plant.is_none().then_some(0.0));
            let seedling = entry
                .turn
                .or(upright)
                .map_or(seedling, |turn| Self::headed(seedling, Quat::from_rotation_y(turn.to_radians())));
            let (scale, tint) =
                (entry.scale.map_or(seedling.scale, |it| it.0 as f32), entry.tint.map_or(Vec3::ONE, |it| it.rgb()));
            Seedling { scale, tint: seedling.tint * tint, ..seedling }
        };
        self.raise(land, &candidates).into_iter().map(own).collect()
    }

    fn fix(&mut self, seedlings: Vec<Seedling>) {
        let all = Bed::new(seedlings);
        let (corner, side) = (all.bounds.min.xz(), (all.bounds.max - all.bounds.min).max_element().max(1e-9));
        let ordered = |it: &Seedling| Seedling {
            order: interleaved(((it.position.xz() - corner) / side * 65535.0).as_uvec2()),
            ..*it
        };
        let sorted = Bed::new(all.seedlings.iter().map(ordered).collect()).seedlings;
        let bed = |run: &[Seedling]| {
            Arc::new(Bed::new(run.iter().zip(0..).map(|(it, order)| Seedling { order, ..*it }).collect()))
        };
        (self.total, self.fixed) = (sorted.len() as u64, sorted.chunks((BED * BED / 4) as usize).map(bed).collect());
    }

    fn spread(&mut self, land: &Land) {
        let chances = self.judge(land, &lattice(self.area, 128));
        let open = (self.area[1] - self.area[0]).element_product() * chances.iter().map(|it| it.0).sum::<f64>()
            / chances.len() as f64;
        let density = self
            .settings
            .count
            .map_or(self.settings.density.unwrap_or(self.habit.density), |count| count as f64 / open);
        // Cells must be numbered in 32 bits.
        self.spacing = density.min(1e4).sqrt().recip().max((self.area[1] - self.area[0]).max_element() / 1e9);
        self.total = (open / self.spacing.powi(2)).round() as u64;
    }

    /// The level of the cells whose beds have every candidate. None if there are no candidates.
    pub fn last_level(&self) -> Option<u32> {
        let beds = (self.area[1] - self.area[0]).max_element() / self.spacing / f64::from(BED);
        (beds > 0.0).then(|| beds.log2().ceil().max(0.0) as u32)
    }

    /// How many times the spacing in a cell has doubled.
    pub fn coarseness(&self, cell: Cell) -> u32 {
        self.last_level().unwrap_or(0) - cell.level
    }

    /// Boxes that hold the feet in some cells, found without planting them. They are empty outside the area.
    pub fn extents(&self, land: &Land, cells: &[Cell]) -> Vec<Arc<Bounds>> {
        self.extents.all(cells, |cell| {
            let side = self.spacing * f64::from(BED) * f64::from(self.coarseness(cell)).exp2();
            let min = self.area[0] + cell.at.as_dvec2() * side;
            let max = (min + side).min(self.area[1]);
            let (heights, slack) = (land.heights(&lattice([min, max], 4)), (max - min).max_element() * 0.25);
            let [low, high] = [f64::min, f64::max].map(|pick| heights.iter().copied().fold(heights[0], pick));
            let bounds = Bounds { min: min.extend(low - slack).xzy(), max: max.extend(high + slack).xzy() };
            if min.cmplt(max).all() { bounds } else { Bounds::EMPTY }
        })
    }

    pub fn beds(&self, land: &Land, cells: &[Cell]) -> Vec<Arc<Bed>> {
        self.beds.all(cells, |cell| {
            let name = |at: UVec2| u64::from(at.x) << 32 | u64::from(at.y);
            // The one of its four finer cells that a cell takes its candidate from.
            let heir = |at: UVec2, coarseness: u32| {
                let pick = (chance([self.seed, name(at), 100 + u64::from(coarseness)]) * 4.0) as u32;
                2 * at + UVec2::new(pick & 1, pick >> 1)
            };
            let (coarseness, mut candidates, mut ranks) = (self.coarseness(cell), Vec::new(), Vec::new());
            for within in (0..BED * BED).map(|index| UVec2::new(index % BED, index / BED)) {
                let finest = (1..=coarseness).rev().fold(cell.at * BED + within, heir);
                let random = |draw: u64| chance([self.seed, name(finest), draw]);
                let place =
                    self.area[0] + (finest.as_dvec2() + 0.08 + 0.84 * DVec2::new(random(5), random(6))) * self.spacing;
                let last = (coarseness..31).find(|at| heir(finest >> (at + 1), at + 1) != finest >> at).unwrap_or(31);
                if place.cmplt(self.area[1]).all() {
                    candidates.push((name(finest), place.extend(f64::NAN).xzy()));
                    // So that a quarter is left at each doubling, and in between in proportion.
                    ranks.push((last as f32 - (1.0 - 0.75 * random(7) as f32).log2() / 2.0, interleaved(within)));
                }
            }
            let ranked = |(index, seedling): (usize, Seedling)| Seedling {
                lasts: ranks[index].0,
                order: ranks[index].1,
                ..seedling
            };
            Bed::new(self.raise(land, &candidates).into_iter().map(ranked).collect())
        })
    }

    /// The most that any is scaled.
    pub fn largest(&self) -> f64 {
        let listed = self.settings.list.iter().flatten().filter_map(|entry| Some(entry.scale?.0));
        self.settings.scale.unwrap_or(self.habit.scale).into_iter().map(f64::from).chain(listed).fold(0.0, f64::max)
    }
}
