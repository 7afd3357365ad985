//! Particles and the glare of lamps, as a layer over the picture. See `puffs.wesl`.

use super::HDR;
use super::lights::slides::Slides;
use super::lights::{Lighting, Lit, Rig};
use super::sky::Effects;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Frame, Resource, Texture, TextureDesc, Variant, Work, table_size};
use crate::math::smoothstep;
use crate::world::{Light, Particle, Rect, World};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2, Vec3, Vec4};
use half::f16;

/// As in `puffs.wesl`.
const TILE: u32 = 16;
const KINDS: [u32; 3] = [1, 2, 3];
/// About how many particles stand for all in shading one another.
const OCCLUDERS: f32 = 768.0;
/// Pixels. A thinner particle would flicker as it crossed them.
const LEAST_RADIUS: f64 = 1.1;
/// The share of a lamp's light that a lens spreads, the radians of that halo's core, and the radiance where it ends.
const SCATTERED: f64 = 0.03;
const CORE: f64 = 0.003;
const FAINTEST: f64 = 5e-4;
const MOST_ENTRIES: usize = 1 << 25;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PuffData {
    ends: [Vec2; 2],
    radius: f32,
    depth: f32,
    body: [f16; 4],
    turn: [i16; 2],
    cell: [u16; 4],
    /// Its kind and caps, its layer and its wear.
    bytes: [u8; 4],
    ball: Vec4,
    albedo: Vec4,
    glow: Vec4,
}

/// `Sheet` in `puffs.wesl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct SheetData {
    rect: [u32; 4],
    covered: [u32; 4],
    origin: Vec2,
    count: u32,
    occluders: u32,
    depth_terms: [f32; 2],
    orthographic: f32,
    tiles_across: u32,
}

/// What a view shows of them, from the front.
pub struct Puffs {
    all: Vec<PuffData>,
    occluders: Vec<[Vec4; 2]>,
    sheet: SheetData,
    kinds: Kinds,
}

#[derive(Clone, Copy)]
pub struct Kinds {
    pub particles: bool,
    pub pictures: bool,
    pub halos: bool,
}

/// What is drawn over some pixels of a tile.
#[derive(Clone)]
pub struct Overlay {
    pub image: Texture,
    pub rect: Rect,
}

/// Lighting, and then drawing. `samples` is that of the depths, if there are any.
pub fn variants(kinds: Kinds, rig: Rig, samples: Option<u32>, glass: bool) -> [Variant; 2] {
    let common = |variant: Variant, samples: Option<u32>| {
        variant.flag("HALOS", kinds.halos).flag("DEPTHS", samples.is_some()).flag("MULTISAMPLED", samples > Some(1))
    };
    let known = if kinds.particles { Lit::OF_MOTES | Lit::OF_AMBIENT } else { Lit::AREAS | Lit::SLIDES };
    let light = (rig.lit & (known - Lit::KEY_SHADOWS)).specialise(rig.with_suns(Variant::new("puffs")));
    let light = (rig.effects & (Effects::OF_THE_AIR | Effects::OUTDOORS | Effects::HAZE)).specialise(light);
    let draw = Variant::new("puffs").flag("PICTURES", kinds.pictures).flag("GLASS", glass && samples.is_some());
    [
        common(light.flag("LIGHT", true).flag("PARTICLES", kinds.particles), samples.filter(|_| kinds.halos)),
        common(draw, samples),
    ]
}

fn of_particle(particle: &Particle, world: &World, slides: &Slides) -> Option<PuffData> {
    let (view, far) = (&world.view, world.scene().camera.far);
    let middle = particle.ends[0].midpoint(particle.ends[1]) - view.position;
    let depth = middle.dot(view.forward());
    // It fades before the camera enters it.
    let near = smoothstep(0.3, 1.3, ((depth - view.near) / particle.radius) as f32)
        * f32::from(far.is_none_or(|far| depth < far.0));
    let ends = [view.pixel_of(particle.ends[0])?, view.pixel_of(particle.ends[1])?].map(|end| end.as_vec2());
    let is_sprite = particle.picture.is_some() && !particle.billows;
    let own = particle.radius / view.pixel_size(depth) * if is_sprite { std::f64::consts::SQRT_2 } else { 1.0 };
    let radius = own.hypot(LEAST_RADIUS);
    let thinned = (own / radius).powi(if ends[0].distance(ends[1]) > 1.0 { 1 } else { 2 }) as f32;
    let (kind, cell) =
        particle.picture.as_ref().map_or((0, Vec4::ZERO), |(_, cell)| (KINDS[usize::from(is_sprite)], *cell));
    let (strengths, layer) =
        (particle.strengths * near * thinned, slides.layer(particle.picture.as_ref().map(|(slide, _)| slide)));
    let body = [(particle.radius / depth).max(2e-3) as f32, particle.optical_depth, strengths.x, strengths.y];
    (near > 0.0).then(|| PuffData {
        ends,
        radius: radius as f32,
        depth: depth as f32,
        body: body.map(f16::from_f32),
        turn: (Vec2::from_angle(particle.turn) * 32767.0).as_i16vec2().into(),
        cell: (cell * 65535.0).as_u16vec4().into(),
        bytes: [
            kind as u8 | u8::from(particle.caps[0]) << 2 | u8::from(particle.caps[1]) << 3,
            layer as u8,
            (particle.wear * 255.0) as u8,
            0,
        ],
        ball: middle.extend(particle.radius).as_vec4(),
        albedo: particle.color.extend(particle.optical_depth),
        glow: particle.glow.extend(-1.0),
    })
}

/// Its radiance falls as (1 + (angle / core)^2)^-1.5.
fn halo(light: &Light, address: u32, world: &World) -> Option<PuffData> {
    let (view, offset) = (&world.view, light.position - world.view.position);
    let (pixel, depth) = (view.pixel_of(light.position)?, offset.dot(view.forward()));
    let (size, per_pixel) = (light.half_size.max_element().max(0.05), view.pixel_size(depth) / depth);
    let core = CORE.hypot(0.5 * size / depth).hypot(0.7 * per_pixel);
    // It fades as its lamp leaves the frame, past which nothing says whether that is hidden.
    let room = pixel.min(view.extent() - pixel).min_element() / view.extent().y;
    let share = SCATTERED * f64::from(light.glare * smoothstep(0.0, 0.03, room as f32));
    let peak = share / (offset.length_squared() * std::f64::consts::TAU * core * core);
    let aimed = if offset.angle_between(-light.direction) < light.spread() { 1.0 } else { 0.03 };
    let through = world.sky.as_ref().map_or(1.0, |sky| sky.through_fog(offset));
    let brightest = peak * aimed * through * f64::from(light.intensity.max_element() * light.presence) * world.exposure;
    let radius = (core * (brightest / FAINTEST).cbrt() / per_pixel).min(0.6 * view.extent().y);
    (radius > 1.0 && depth > view.near).then(|| PuffData {
        ends: [pixel.as_vec2(); 2],
        radius: radius as f32,
        body: [1.0, (core / per_pixel) as f32, 1.0, 1.0].map(f16::from_f32),
        bytes: [KINDS[2] as u8 | 12, 0, 0, 0],
        ball: offset.extend(size).as_vec4(),
        glow: Vec3::splat(peak as f32).extend(address as f32),
        ..PuffData::zeroed()
    })
}

impl PuffData {
    fn rect(&self, within: Rect) -> Rect {
        let (least, most) =
            (self.ends[0].min(self.ends[1]) - self.radius, self.ends[0].max(self.ends[1]) + self.radius);
        Rect { min: least.as_uvec2().into(), max: most.ceil().as_uvec2().into() }.within(within)
    }
}

fn samples_in(bindings: &Bindings) -> Option<u32> {
    if let Some(Resource::Texture(depths)) = bindings.find("depths") { Some(depths.desc.samples) } else { None }
}

impl Puffs {
    /// None if the camera sees none.
    pub fn new(world: &World, lighting: &Lighting, slides: &Slides) -> Option<Self> {
        let (view, whole) = (&world.view, Rect::whole(world.view.size));
        let halos =
            lighting.glaring.iter().filter_map(|(number, address)| halo(&world.lights[*number], *address, world));
        let mut all: Vec<_> =
            halos.chain(world.particles.iter().filter_map(|particle| of_particle(particle, world, slides))).collect();
        all.retain(|puff| !puff.rect(whole).is_empty());
        all.sort_by(|a, b| a.depth.total_cmp(&b.depth));
        let dense = || world.particles.iter().filter(|particle| particle.optical_depth > 0.0);
        let share = (OCCLUDERS / dense().count() as f32).min(1.0);
        // Each fades into the sample, so that none pops.
        let occluder = |particle: &Particle| {
            let weight = (8.0 * (1.125 - particle.rank / share)).clamp(0.0, 1.0) / share;
            let ball = (particle.ends[0] - view.position).extend(particle.radius).as_vec4();
            (weight > 0.0).then_some([ball, Vec4::splat(0.6 * particle.optical_depth * weight)])
        };
        let occluders: Vec<_> = dense().filter_map(occluder).collect();
        let has = |kinds: &[u32]| all.iter().any(|puff| kinds.contains(&u32::from(puff.bytes[0] & 3)));
        let kinds =
            Kinds { particles: has(&[0, KINDS[0], KINDS[1]]), pictures: has(&KINDS[..2]), halos: has(&KINDS[2..]) };
        let sheet = SheetData {
            count: all.len() as u32,
            occluders: occluders.len() as u32,
            depth_terms: view.inverse_depth_terms(),
            orthographic: f32::from(view.orthographic),
            ..SheetData::default()
        };
        (!all.is_empty()).then_some(Self { all, occluders, sheet, kinds })
    }

    pub fn has_halos(&self) -> bool {
        self.kinds.halos
    }

    /// `bindings` has a view of the whole frame, and the depths of its `covered` pixels. Binds the result.
    pub fn light(&self, frame: &mut Frame, rig: Rig, covered: Rect, bindings: &Bindings) -> Result<Bindings> {
        let light =
            frame.texture(TextureDesc::storage(table_size(2 * self.all.len()), wgpu::TextureFormat::Rgba32Uint));
        let made = Bindings::default().bind("puffs", &frame.table(&self.all)?).bind("puff_light", &light);
        let bindings = (bindings.clone().and(&made).bind("puff_light_out", &light))
            .bind("occluders", &frame.table(&self.occluders)?)
            .bind("sheet", &frame.upload(&[SheetData { covered: covered.to_array(), ..self.sheet }]));
        let [variant, _] = variants(self.kinds, rig, samples_in(&bindings), false);
        frame.compute("particles", &variant, &bindings, Work::Over([self.sheet.count, 1])).map(|()| made)
    }

    /// Draws into one tile, whose `covered` pixels have the depths in `bindings`. That also has what `light` made.
    pub fn draw(&self, frame: &mut Frame, tile: Rect, covered: Rect, bindings: &Bindings) -> Result<Option<Overlay>> {
        let rects = || self.all.iter().map(|puff| puff.rect(tile));
        let rect = rects().filter(|rect| !rect.is_empty()).fold(Rect::EMPTY, Rect::union);
        if rect.is_empty() {
            return Ok(None);
        }
        let [across, down] = rect.size().map(|side| side.div_ceil(TILE));
        let mut lists = vec![Vec::new(); (across * down) as usize];
        let mut entries = 0;
        for ((puff, own), index) in self.all.iter().zip(rects()).zip(0_u32..).filter(|((_, own), _)| !own.is_empty()) {
            let (Rect { min, max }, run) = (own.relative_to(rect.min), puff.ends[1] - puff.ends[0]);
            for (x, y) in (min[1] / TILE..max[1].div_ceil(TILE))
                .flat_map(|y| (min[0] / TILE..max[0].div_ceil(TILE)).map(move |x| (x, y)))
            {
                let offset = (DVec2::new(x.into(), y.into()).as_vec2() + 0.5) * TILE as f32
                    + glam::UVec2::from(rect.min).as_vec2()
                    - puff.ends[0];
                let along = (offset.dot(run) / run.length_squared().max(1e-9)).clamp(0.0, 1.0);
                if offset.distance(run * along) < puff.radius + 0.71 * TILE as f32 {
                    lists[(y * across + x) as usize].push(index);
                    entries += 1;
                }
            }
            if entries > MOST_ENTRIES {
                return Err(Error::input(
                    "too many particles overlap in the picture; lower an emitter's `rate` or `size`",
                ));
            }
        }
        let ends = lists
            .iter()
            .scan(lists.len() as u32 + 1, |end, list| Some(std::mem::replace(end, *end + list.len() as u32)));
        let table: Vec<_> =
            ends.chain([(lists.len() + 1 + entries) as u32]).chain(lists.iter().flatten().copied()).collect();
        let (image, rect) = (frame.texture(TextureDesc::storage(rect.size(), HDR)), rect.relative_to(tile.min));
        let origin = glam::UVec2::from(tile.min).as_vec2();
        let sheet = SheetData {
            rect: rect.to_array(),
            covered: covered.to_array(),
            origin,
            tiles_across: across,
            ..self.sheet
        };
        let bindings = (bindings.clone().bind("puff_lists", &frame.table(&table)?))
            .bind("sheet", &frame.upload(&[sheet]))
            .bind("puffs_out", &image);
        let [_, variant] =
            variants(self.kinds, Rig::default(), samples_in(&bindings), bindings.find("glass_depths").is_some());
        frame.compute("particles", &variant, &bindings, Work::Over(rect.size()))?;
        Ok(Some(Overlay { image, rect }))
    }
}
