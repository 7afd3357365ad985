//! Probes: bakes what is new, lights the bakes by the frame's sky, and lists their boxes. See `lib/probes.wesl`.

pub mod baker;
mod content;
mod placement;

use super::environment::{Convolution, halve_levels};
use super::lights::clusters::{Class, Fixtures};
use super::lights::slides::Slides;
use super::lights::{LightsData, Lit};
use super::residency::Residency;
use super::sky::light::Kept;
use super::stage::Stage;
use super::{Counters, HDR};
use crate::cache::Key;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Frame, TextureDesc};
use crate::scene::{Color, Probe, ProbeType};
use crate::world::{World, turn_of};
use baker::{BakeData, Baked, Baker, GRID_COLUMNS, GRID_TILE, Order, Shelf, pass, run};
use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DVec3, Vec3};

/// Over all grids.
const MOST_POINTS: u64 = 32_768;
const SURVEY_POINTS: u32 = 1024;

/// A probe in its box.
struct Placed<'a> {
    settings: &'a Probe,
    middle: DVec3,
    order: Order,
    /// None for an ambient box.
    baked: Option<Baked>,
}

#[derive(Default)]
pub struct Probes {
    shelf: Shelf,
    live: Kept<Bindings>,
}

/// What a frame lends to its bakes.
pub struct Means<'a> {
    pub residency: &'a mut Residency,
    pub slides: &'a Slides,
    /// Samplers, tables and the environment; and a hash of that environment's light.
    pub bindings: &'a Bindings,
    pub light: u128,
}

fn place<'a>(baker: &mut Baker, name: &str, settings: &'a Probe) -> Result<Vec<Placed<'a>>> {
    let (world, kind) = (baker.stage.world, settings.r#type.expect("probes are checked"));
    if baker.instances.is_empty() && (kind != ProbeType::Ambient || settings.size.is_none()) {
        return Ok(Vec::new());
    }
    let whole =
        settings.size.is_none().then(|| placement::still_bounds(&world.layout, baker.instances.iter().copied()));
    let (middle, half_size) = match (whole, settings.size) {
        (Some(whole), _) => (whole.center(), whole.half_size()),
        (None, size) => (
            settings.position.unwrap_or_default().into(),
            size.map_or(DVec3::ONE, |size| size.map(|side| side.0 / 2.0).into()),
        ),
    };
    let axes = DMat3::from_quat(turn_of(settings.rotation.unwrap_or_default()));
    let order = Order { origin: middle, axes, half_size, counts: None, lit: kind != ProbeType::Sky };
    let orders = match (kind, whole) {
        (ProbeType::Ambient, _) => return Ok(vec![Placed { settings, middle, order, baked: None }]),
        (ProbeType::Reflection, None) => {
            vec![(middle, Order { origin: settings.eye.map_or(middle, DVec3::from), ..order })]
        }
        (ProbeType::Reflection, Some(whole)) => {
            let counts = placement::counts(half_size, None, SURVEY_POINTS);
            let distances = baker.survey(&Order { counts: Some(counts), ..order })?;
            let rooms = placement::rooms(whole, counts, &distances, settings.count.unwrap_or(8) as usize);
            rooms
                .into_iter()
                .map(|(room, origin)| (room.center(), Order { origin, half_size: room.half_size(), ..order }))
                .collect()
        }
        (ProbeType::Light | ProbeType::Sky, _) => {
            let counts = placement::counts(
                half_size,
                settings.spacing.map(|spacing| spacing.0),
                world.scene().render.bake.points,
            );
            let points = counts.as_u64vec3().element_product();
            if points > MOST_POINTS {
                return Err(Error::input(format!(
                    "the probe `{name}` has {points} points, over the limit of {MOST_POINTS}; raise its `spacing`"
                )));
            }
            vec![(middle, Order { counts: Some(counts), ..order })]
        }
    };
    orders
        .into_iter()
        .map(|(middle, order)| Ok(Placed { settings, middle, order, baked: Some(baker.bake(&order)?) }))
        .collect()
}

impl Placed<'_> {
    fn is_panorama(&self) -> bool {
        self.baked.is_some() && self.order.counts.is_none()
    }

    /// The rows of points that it takes in the atlas of all grids.
    fn rows(&self) -> u32 {
        self.order.counts.map_or(0, |counts| counts.element_product().div_ceil(GRID_COLUMNS))
    }
}

/// Each grid with its first point, each panorama with its cube, and each ambient box with -1.
fn numbered<'a>(all: &'a [Placed]) -> impl Iterator<Item = (&'a Placed<'a>, f32)> {
    all.iter().scan([0, 0], |[points, cubes], placed| {
        let number = match &placed.baked {
            None => return Some((placed, -1.0)),
            Some(_) if placed.is_panorama() => std::mem::replace(cubes, *cubes + 1),
            Some(_) => std::mem::replace(points, *points + placed.rows() * GRID_COLUMNS),
        };
        Some((placed, number as f32))
    })
}

fn convolution(world: &World) -> Convolution {
    let size = world.scene().render.bake.resolution;
    Convolution { size, summed_level: (size / 8).ilog2(), most_samples: 64.0 }
}

/// Returns the flags that shaders need for them.
fn list(all: &[Placed], world: &World, fixtures: &mut Fixtures, with_panoramas: bool) -> Lit {
    let mut lit = Lit::empty();
    for (placed, number) in numbered(all).filter(|(placed, _)| with_panoramas || !placed.is_panorama()) {
        let (Placed { settings, middle, order, .. }, fade) = (placed, placed.settings.fade.map_or(0.1, |fade| fade.0));
        let tint = settings.color.map_or(Vec3::ONE, Color::rgb) * settings.intensity.unwrap_or(1.0);
        let (class, flag, tint, last) = match order.counts {
            Some(counts) => (Class::Volume, Lit::GRIDS, tint, counts.as_vec3().extend(0.0)),
            None if placed.is_panorama() => (
                Class::Probe,
                Lit::PROBES,
                tint,
                (order.origin - fixtures.origin).as_vec3().extend(convolution(world).last_level() as f32),
            ),
            None => (Class::Volume, Lit::AMBIENT_BOXES, tint * world.exposure(), glam::Vec4::ONE),
        };
        let fade = fade.min(if settings.fade.is_some() { fade } else { 0.1 * order.half_size.min_element() });
        let transform = DAffine3::from_mat3_translation(order.axes * DMat3::from_diagonal(order.half_size), *middle);
        fixtures.add_box(
            class,
            transform,
            2.0 * fade,
            &[order.half_size.extend(fade).as_vec4(), tint.extend(number), last],
        );
        lit |= flag;
    }
    lit
}

/// Adds up the parts of each bake's light, into the atlas of all grids and the array of all cubes.
fn relight(
    frame: &mut Frame,
    all: &[Placed],
    world: &World,
    environment: Lit,
    bindings: &Bindings,
) -> Result<Bindings> {
    let live = |baked: &Baked, first: f32| {
        let mut data: BakeData = baked.data;
        (data.sunlight, data.exposure, data.first) = (content::sky_sun(world)[1], world.exposure(), first as u32);
        data
    };
    let baked = || numbered(all).filter_map(|(placed, number)| Some((placed, placed.baked.as_ref()?, number)));
    let (rows, mut made) = (all.iter().map(Placed::rows).sum::<u32>(), Bindings::default());
    if u64::from(rows * GRID_COLUMNS) > MOST_POINTS + 1024 {
        return Err(Error::input(format!("the grids of the probes have more than {MOST_POINTS} points in all")));
    }
    if rows > 0 {
        let atlas =
            frame.texture(TextureDesc::storage([GRID_COLUMNS * GRID_TILE, rows * GRID_TILE], HDR).array(2).exact());
        for (_, grid, first) in baked().filter(|(placed, ..)| !placed.is_panorama()) {
            let bindings = bindings.clone().bind("grid_atlas", &grid.texture).bind("atlas_out", &atlas);
            let bindings = bindings.bind("bake", &frame.upload(&[live(grid, first)]));
            run(frame, "probes", &pass("LIVE", false, environment), &bindings, grid.texture.desc.size)?;
        }
        made = made.bind("grid_atlas", &atlas);
    }
    let (count, filter) = (all.iter().filter(|placed| placed.is_panorama()).count() as u32, convolution(world));
    let cubes = (count > 0).then(|| frame.texture(filter.specular().cubes(count).exact()));
    for ((placed, panorama, cube), cubes) in
        baked().filter(|(placed, ..)| placed.is_panorama()).zip(cubes.iter().cycle())
    {
        let mut fixtures = Fixtures::new(placed.order.origin);
        let (lit, mut lights) = (list(all, world, &mut fixtures, false), LightsData::zeroed());
        let clusters = fixtures.upload(frame, false)?;
        lights.grid = clusters.data;
        let size = panorama.texture.desc.size;
        let picture =
            frame.texture(TextureDesc { levels: filter.summed_level + 1, ..TextureDesc::storage(size, HDR).exact() });
        let bindings = (bindings.clone().and(&made).and(&clusters.bindings).bind("lights", &frame.upload(&[lights])))
            .bind("bake", &frame.upload(&[live(panorama, 0.0)]))
            .bind("spots", &panorama.texture);
        run(
            frame,
            "probes",
            &pass("SHOW", true, lit | environment),
            &bindings.clone().bind("panorama_out", &picture.mip(0)),
            size,
        )?;
        halve_levels(frame, "probes", &picture, &bindings)?;
        filter.fill(frame, &bindings.bind("equirect", &picture), cubes, cube as u32)?;
    }
    Ok(cubes.iter().fold(made, |made, cubes| made.bind("probe_cubes", cubes)))
}

impl Probes {
    /// Lists the probes among the fixtures, adds their flags to `lit`, and binds what they hold.
    /// Also gives the widest spacing of a grid.
    pub fn prepare(
        &mut self,
        (frame, counters): (&mut Frame, &mut Counters),
        stage: &Stage,
        Means { residency, slides, bindings, light }: Means,
        (fixtures, lit): (&mut Fixtures, &mut Lit),
    ) -> Result<(Bindings, Option<f64>)> {
        let world = stage.world;
        if world.scene().probes.is_empty() {
            return Ok(Default::default());
        }
        counters.add("baked_rays", 0);
        let instances = content::still_instances(stage);
        let content = super::environment::on_this_device(
            frame.gpu,
            Key::new("bake").and(content::of_instances(stage, &instances)),
        );
        let mut baker = Baker {
            frame,
            counters,
            stage,
            residency,
            slides,
            bindings,
            shelf: &mut self.shelf,
            instances: &instances,
            content,
        };
        let placed: Result<Vec<_>> =
            world.scene().probes.iter().map(|(name, probe)| place(&mut baker, name, probe)).collect();
        let mut all: Vec<_> = placed?.into_iter().flatten().collect();
        self.shelf.forget_unused();
        all.sort_by(|a, b| a.order.half_size.element_product().total_cmp(&b.order.half_size.element_product()));
        counters.add("probes", all.len() as u64);

        let keys: Vec<_> = all
            .iter()
            .map(|placed| {
                (placed.baked.as_ref().map(|baked| baked.key), placed.middle, placed.order.half_size, placed.settings)
            })
            .collect();
        let inputs = format!("{:?}", (keys, light, content::sky_sun(world), world.exposure));
        let made = self.live.get(&[inputs.as_bytes()], || relight(frame, &all, world, *lit, bindings))?;
        *lit |= list(&all, world, fixtures, true);
        let spacing =
            |placed: &Placed| Some((2.0 * placed.order.half_size / placed.order.counts?.as_dvec3()).max_element());
        Ok((made, all.iter().filter_map(spacing).reduce(f64::max)))
    }
}
