//! Runs the passes of `bake.wesl`, and keeps their results by content, in memory and on disk.

use super::content::{self, BakedLights};
use super::placement::FAN;
use crate::cache::{self, Key};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work, table_size};
use crate::render::bvh::{self, Trees};
use crate::render::coverage::Purpose;
use crate::render::lights::slides::Slides;
use crate::render::lights::{Lit, Rig};
use crate::render::residency::Residency;
use crate::render::shading::{self, Visibility};
use crate::render::stage::{Stage, ViewExtras, upload_view};
use crate::render::visibility::{self, DrawList};
use crate::render::{Counters, HDR};
use crate::world::View;
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec2, DVec3, UVec3, Vec3, Vec4};
use std::collections::HashMap;
use wgpu::TextureFormat::{R32Uint, Rgba32Uint};

/// As in `lib/grids.wesl` and `lib/bakes.wesl`.
pub const GRID_TILE: u32 = 18;
pub const GRID_COLUMNS: u32 = 64;
const BINS: u32 = 64;
/// Of one grid. Past it, each point gets fewer.
const MOST_RAYS: u32 = 1 << 22;

/// `Bake` in `lib/bakes.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BakeData {
    axes: [Vec4; 3],
    size: Vec3,
    rays: u32,
    counts: UVec3,
    width: u32,
    ground: Vec4,
    ground_color: Vec4,
    toward_sun: Vec3,
    unit: f32,
    pub sunlight: Vec3,
    pub exposure: f32,
    pub first: u32,
    lift: f32,
    total: u32,
    suns: u32,
}

/// A box, and what to bake in it.
#[derive(Clone, Copy)]
pub struct Order {
    /// The middle of a grid, or the eye of a panorama.
    pub origin: DVec3,
    pub axes: DMat3,
    pub half_size: DVec3,
    /// Of a grid. None for a panorama.
    pub counts: Option<UVec3>,
    /// Whether it takes in more than the sky.
    pub lit: bool,
}

#[derive(Clone)]
pub struct Baked {
    pub key: Key,
    pub data: BakeData,
    /// A grid's atlas, or a panorama's spots.
    pub texture: Texture,
}

/// The layers of a texture.
#[derive(serde::Serialize, serde::Deserialize)]
struct Stored(#[serde(with = "cache::plain")] Vec<u8>);

#[derive(Default)]
pub struct Shelf {
    trees: Trees,
    /// Each with whether the present frame has used it.
    baked: HashMap<Key, (Texture, bool)>,
    surveys: HashMap<Key, Vec<f32>>,
}

impl Shelf {
    pub fn forget_unused(&mut self) {
        self.baked.retain(|_, (_, used)| std::mem::take(used));
    }
}

pub struct Baker<'a, 'g> {
    pub frame: &'a mut Frame<'g>,
    pub counters: &'a mut Counters,
    pub stage: &'a Stage<'a>,
    pub residency: &'a mut Residency,
    pub slides: &'a Slides,
    /// Samplers, tables and the environment.
    pub bindings: &'a Bindings,
    pub shelf: &'a mut Shelf,
    pub instances: &'a [usize],
    /// Of those instances, on this device.
    pub content: Key,
}

pub fn pass(name: &'static str, panorama: bool, lit: Lit) -> Variant {
    lit.specialise(Variant::new("bake").flag(name, true).flag("PANORAMA", panorama))
}

pub fn run(
    frame: &mut Frame,
    name: &'static str,
    variant: &Variant,
    bindings: &Bindings,
    size: [u32; 2],
) -> Result<()> {
    let bindings = bindings.clone().bind("extent", &frame.upload(&[[size[0], size[1], 0, 0]]));
    frame.compute(name, variant, &bindings, Work::Over(size))
}

impl Baker<'_, '_> {
    fn describe(&self, order: &Order) -> BakeData {
        let (layout, settings) = (&self.stage.world.layout, self.stage.world.scene().render.bake);
        let (up, counts) = (layout.scene.up.vector(), order.counts.unwrap_or(UVec3::ONE));
        let ground = layout.instances.last().filter(|last| last.is_ground() && !layout.scene.ground.shadow_catcher);
        let color = ground
            .map(|ground| &layout.materials[ground.material].factors)
            .map(|it| it.color.midpoint(it.checker_color).extend(1.0));
        let height = ground.map_or(0.0, |ground| (order.origin - ground.transform.translation).dot(up));
        let each = settings.rays.min(MOST_RAYS / counts.element_product()) / BINS;
        let rays = 1 << (each.max(1).ilog2() / 2);
        let (width, total) = match order.counts {
            Some(_) => (2048, counts.element_product() * BINS * rays * rays),
            None => (4 * settings.resolution, 8 * settings.resolution.pow(2)),
        };
        BakeData {
            axes: [0, 1, 2].map(|axis| order.axes.col(axis).extend(0.0).as_vec4()),
            size: order.half_size.as_vec3(),
            rays,
            counts,
            width,
            ground: up.extend(height).as_vec4(),
            ground_color: color.unwrap_or_default(),
            lift: 2e-4 * order.half_size.length() as f32,
            total,
            ..BakeData::zeroed()
        }
    }

    /// Binds the tree and the instances, for a picture of rays of this size.
    fn rays(&mut self, origin: DVec3, size: [u32; 2], per_radian: f64) -> Result<(DrawList, Bindings)> {
        let (focal, principal) = (DVec2::splat(per_radian), DVec2::ZERO);
        let view = View {
            position: origin,
            axes: DMat3::IDENTITY,
            size,
            focal,
            principal,
            orthographic: false,
            optics: Default::default(),
            near: 1.0,
            far: f64::INFINITY,
            floor: None,
            subject: 0.0,
        };
        let list = DrawList::new(
            self.frame,
            self.stage,
            &view,
            Purpose::Truth,
            visibility::everywhere(self.stage, size, self.instances, true),
        )?;
        let bindings = (self.bindings.clone().and(&list.bindings).bind("batch", &list.bins[0].uniform))
            .bind(
                "bvh",
                &self.shelf.trees.upload(
                    self.frame,
                    &self.stage.world.layout,
                    &bvh::leaves(self.stage, &list.items),
                    origin,
                )?,
            )
            .bind("view", &upload_view(self.frame, &view, ViewExtras::default()));
        Ok((list, bindings))
    }

    /// Casts and lights the rays. Binds all that it makes.
    fn spots(&mut self, order: &Order, data: &BakeData, mut lights: BakedLights, spots: &Texture) -> Result<Bindings> {
        let (size, panorama) = (spots.desc.size, order.counts.is_none());
        let per_radian = if panorama { f64::from(data.width) / 6.0 } else { 2.0 * f64::from(data.rays) };
        let (list, bindings) = self.rays(order.origin, size, per_radian)?;
        let clusters = lights.fixtures.upload(self.frame, true)?;
        lights.data.grid = clusters.data;
        let [ids, unlit] = [R32Uint, Rgba32Uint].map(|format| self.frame.texture(TextureDesc::storage(size, format)));
        let bindings = (bindings.and(&clusters.bindings).bind("lights", &self.frame.upload(&[lights.data])))
            .bind("bake", &self.frame.upload(&[*data]))
            .bind("ids_out", &ids)
            .bind("spots", &unlit)
            .bind("spots_out", &unlit);
        run(self.frame, "bake", &pass("CAST", panorama, Lit::empty()), &bindings, size)?;
        let describing =
            Rig::default().specialise(false).flag("RAYS", true).flag("PANORAMA", panorama).flag("GLOWING", order.lit);
        shading::shade(
            self.frame,
            ("bake", None),
            self.stage,
            &list,
            &Visibility { size, depth: ids.clone(), ids, grouped: false },
            &describing,
            &bindings,
        )?;
        run(
            self.frame,
            "bake",
            &pass("LIGHT", panorama, lights.lit),
            &bindings.clone().bind("spots_out", spots),
            size,
        )?;
        self.counters.add("baked_rays", data.total.into());
        Ok(bindings.bind("spots", spots))
    }

    fn fill_grid(&mut self, order: &Order, data: &BakeData, lights: BakedLights, finished: &Texture) -> Result<()> {
        // A new texture is black, which is the light before the first bounce.
        let atlas = &self.frame.gpu.texture(finished.desc);
        let spots =
            self.frame.texture(TextureDesc::storage([data.width, data.total.div_ceil(data.width)], Rgba32Uint).exact());
        let points = data.counts.element_product();
        let bins = self.frame.texture(TextureDesc::storage(table_size((3 * BINS * points) as usize), Rgba32Uint));
        let bindings = (self.spots(order, data, lights, &spots)?.bind("bins", &bins).bind("bins_out", &bins))
            .bind("grid_atlas", atlas)
            .bind("atlas_out", atlas);
        let step = |name| pass(name, false, Lit::empty());
        let walls = self.frame.texture(TextureDesc::storage(atlas.desc.size, HDR).array(1).exact());
        run(self.frame, "bake", &step("WALLS"), &bindings.clone().bind("atlas_out", &walls), atlas.desc.size)?;
        run(self.frame, "bake", &step("SOFTEN"), &bindings.clone().bind("grid_atlas", &walls), atlas.desc.size)?;
        for _ in 0..self.stage.world.scene().render.bake.bounces {
            self.residency.upload_textures(self.frame.gpu)?;
            self.frame.submit().and_then(|()| crate::signal::check())?;
            run(self.frame, "bake", &step("GATHER"), &bindings, [BINS, points])?;
            run(self.frame, "bake", &step("SPREAD"), &bindings, atlas.desc.size)?;
        }
        run(self.frame, "bake", &step("BLEND"), &bindings.bind("atlas_out", finished), atlas.desc.size)
    }

    pub fn bake(&mut self, order: &Order) -> Result<Baked> {
        let world = self.stage.world;
        let lights = BakedLights::new(world, order.origin, order.half_size.length(), order.lit, self.slides);
        let toward_sun = if order.lit { content::sky_sun(world)[0] } else { Vec3::ZERO };
        let data = BakeData { toward_sun, unit: lights.unit, suns: lights.suns, ..self.describe(order) };
        let terms = (order.origin, order.counts.is_some(), order.lit, world.scene().render.bake.bounces);
        let key = self.content.and(lights.key).with(bytemuck::bytes_of(&data)).with(format!("{terms:?}").as_bytes());
        if let Some((texture, used)) = self.shelf.baked.get_mut(&key) {
            *used = true;
            return Ok(Baked { key, data, texture: texture.clone() });
        }
        let texture = self.frame.gpu.texture(match order.counts {
            Some(counts) => TextureDesc::storage(
                [GRID_COLUMNS, counts.element_product().div_ceil(GRID_COLUMNS)].map(|tiles| tiles * GRID_TILE),
                HDR,
            )
            .array(2)
            .shared(),
            None => TextureDesc::storage([data.width, data.width / 2], Rgba32Uint).shared(),
        });
        if let Some(Stored(bytes)) = cache::read(key) {
            let layers = bytes.chunks(bytes.len() / texture.desc.layers as usize);
            layers.zip(0..).try_for_each(|(bytes, layer)| self.frame.gpu.write(&texture, layer, bytes))?;
        } else {
            match order.counts {
                Some(_) => self.fill_grid(order, &data, lights, &texture)?,
                None => drop(self.spots(order, &data, lights, &texture)?),
            }
            // Its rows need no padding.
            let (readback, ..) = self.frame.read_levels(&texture).remove(0);
            self.residency.upload_textures(self.frame.gpu)?;
            self.frame.wait()?;
            cache::write_later(key, Stored(readback.with(<[u8]>::to_vec)?));
        }
        self.shelf.baked.insert(key, (texture.clone(), true));
        Ok(Baked { key, data, texture })
    }

    /// How far each point of a grid sees along its axes.
    pub fn survey(&mut self, order: &Order) -> Result<Vec<f32>> {
        let data = self.describe(order);
        let key = self.content.with(bytemuck::bytes_of(&data)).with(format!("survey {}", order.origin).as_bytes());
        if !self.shelf.surveys.contains_key(&key) {
            let size = [6 * FAN as u32, data.counts.element_product()];
            let distances = self.frame.buffer(u64::from(4 * size[0] * size[1]));
            let bindings = self
                .rays(order.origin, size, 1.0)?
                .1
                .bind("distances", &distances)
                .bind("bake", &self.frame.upload(&[data]));
            run(self.frame, "bake", &pass("SURVEY", false, Lit::empty()), &bindings, size)?;
            self.shelf.surveys =
                HashMap::from([(key, self.frame.read_now(&distances)?.with(bytemuck::pod_collect_to_vec)?)]);
        }
        Ok(self.shelf.surveys[&key].clone())
    }
}
