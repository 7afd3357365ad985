//! Image-based light: the environment's filtered cubes, and the table of GGX's albedo.

use super::residency::Samplers;
use super::{HDR, Renderer};
use crate::assets::{EnvironmentMap, Sampling, mipmaps};
use crate::cache::{self, Key};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Gpu, PassTime, Readback, Texture, TextureDesc, Variant, Work};
use crate::scene::Wrap;
use crate::world::World;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use half::f16;
use std::collections::hash_map::{Entry, HashMap};
use std::f32::consts::TAU;
use std::sync::LazyLock;

/// As in `lib/environment.wesl`.
const LEVEL_EXPONENT: f32 = 0.65;
const ROUGHEST_SIZE: u32 = 8;
const IRRADIANCE_SIZE: u32 = 16;
/// Lobes rougher than this are wide enough for a source of at most `SUMMED_TEXELS`.
const SUMMED_ROUGHNESS: f32 = 0.4;
const SUMMED_TEXELS: u32 = 64 * 32;
const MAX_ENLARGED_WIDTH: u32 = 1024;
const ALBEDO_SIZE: u32 = 32;
const AROUND: Sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], nearest: false };

/// `Environment` in `lib/environment.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct EnvironmentData {
    map_from_world: [Vec4; 3],
    tint: Vec3,
    last_level: f32,
    backdrop_tint: Vec3,
    backdrop_level: f32,
}

impl EnvironmentData {
    /// Without what only the background reads.
    pub fn of_light(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, backdrop_tint)]
    }

    /// Lit by the sky's probe, which is exposed already.
    pub fn with_probe(self, last_level: u32) -> Self {
        Self { tint: Vec3::ONE, last_level: last_level as f32, ..self }
    }
}

/// How to filter an equirectangular map into the specular levels and the irradiance.
pub struct Convolution {
    /// Of the sharpest level.
    pub size: u32,
    /// The level of the map that wide lobes sum.
    pub summed_level: u32,
    pub most_samples: f32,
}

impl Convolution {
    pub fn last_level(&self) -> u32 {
        (self.size / ROUGHEST_SIZE).ilog2()
    }

    pub fn specular(&self) -> TextureDesc {
        TextureDesc::storage([self.size; 2], HDR).cube(self.last_level() + 1)
    }

    fn cubes(&self) -> [TextureDesc; 2] {
        [self.specular(), TextureDesc::storage([IRRADIANCE_SIZE; 2], HDR).cube(1)]
    }

    fn filter(&self, frame: &mut Frame, source: &Bindings, faces: &Texture, size: u32, roughness: f32) -> Result<()> {
        // With fewer samples, each reads so coarse a level that highlights gain a halo.
        let samples =
            ((roughness * roughness * size as f32).powi(2) * 16.0).ceil().clamp(1.0, self.most_samples) as u32;
        let summed = roughness > SUMMED_ROUGHNESS;
        let level = frame.upload(&[[(roughness * roughness).to_bits(), samples, self.summed_level, 0]]);
        let bindings = source.clone().bind("level", &level).bind("faces", faces);
        frame.compute(
            "environment",
            &prefilter_variant(summed),
            &bindings,
            Work::Layers([size; 2], if summed { 1 } else { 6 }),
        )
    }

    /// Fills the specular levels of one cube of an array.
    pub fn fill(&self, frame: &mut Frame, source: &Bindings, cubes: &Texture, cube: u32) -> Result<()> {
        (0..=self.last_level()).try_for_each(|level| {
            let roughness = (level as f32 / self.last_level() as f32).powf(1.0 / LEVEL_EXPONENT);
            self.filter(frame, source, &cubes.level(level, 6 * cube..6 * cube + 6), self.size >> level, roughness)
        })
    }

    pub fn run(
        &self,
        frame: &mut Frame,
        source: &Bindings,
        make: fn(&Frame, TextureDesc) -> Texture,
    ) -> Result<[Texture; 2]> {
        let [specular, irradiance] = self.cubes().map(|desc| make(frame, desc));
        self.fill(frame, source, &specular, 0)?;
        self.filter(frame, source, &irradiance.level(0, 0..6), IRRADIANCE_SIZE, 1.0)?;
        Ok([specular, irradiance])
    }
}

/// Fills the coarser levels of a picture from its first.
pub fn halve_levels(frame: &mut Frame, name: &'static str, picture: &Texture, samplers: &Bindings) -> Result<()> {
    (1..picture.desc.levels).zip(mipmaps::sizes(picture.desc.size).skip(1)).try_for_each(|(level, size)| {
        let bindings = samplers.clone().bind("larger", &picture.mip(level - 1)).bind("smaller", &picture.mip(level));
        frame.compute(name, &Variant::new("halve"), &bindings, Work::Over(size))
    })
}

/// The levels of one face of a cube.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Face(#[serde(with = "cache::plain")] Vec<u8>);

/// Filtered cubes on their way to the cache.
pub struct Unsaved(Key, [Vec<(Readback, usize, usize)>; 2]);

impl Unsaved {
    /// Call it once their frame has been waited for.
    pub fn save(self) -> Result<()> {
        let mut cubes: [[Face; 6]; 2] = Default::default();
        for (faces, levels) in cubes.iter_mut().zip(self.1) {
            for (level, row, padded) in levels {
                level.with(|bytes| {
                    let rows = faces.iter_mut().zip(bytes.chunks(bytes.len() / 6));
                    rows.for_each(|(face, rows)| rows.chunks(padded).for_each(|bytes| face.0.extend(&bytes[..row])));
                })?;
            }
        }
        cache::write_later(self.0, cubes);
        Ok(())
    }
}

pub struct Environments {
    pub unsaved: Vec<Unsaved>,
    albedo: Texture,
    sheen: Option<Texture>,
    equirects: HashMap<u64, Texture>,
    enlarged: HashMap<u64, Texture>,
    /// The specular levels and the irradiance.
    filtered: HashMap<u64, [Texture; 2]>,
}

/// Mesa's CPU driver compiles for the processor that it finds, and a farm may share one cache.
fn processor() -> Option<String> {
    use std::io::BufRead;
    let lines = std::io::BufReader::new(std::fs::File::open("/proc/cpuinfo").ok()?).lines();
    lines.map_while(Result::ok).find(|line| line.starts_with("model name") || line.starts_with("CPU part"))
}

/// Drivers differ in their last bits.
pub fn on_this_device(gpu: &Gpu, key: Key) -> Key {
    key.with(format!("{:?}", (&gpu.adapter, processor())).as_bytes())
}

pub fn prefilter_variant(summed: bool) -> Variant {
    Variant::new("prefilter").flag("SUMMED", summed)
}

impl Renderer {
    /// Does what nearly every run needs and takes no device, for a thread to run while that opens.
    pub fn warm_up() {
        LazyLock::force(&ALBEDO);
        Variant::parse_ahead(&[
            "prefilter",
            "enlarge",
            "visibility",
            "occlusion",
            "classify",
            "gather",
            "shade",
            "resolve",
        ]);
    }

    /// Starts the device on a map before there is a world. The function that it returns waits for that, saves
    /// the result and gives the passes' times.
    pub fn filter_ahead(
        &mut self,
        map: &EnvironmentMap,
        backdrop: &EnvironmentMap,
    ) -> Result<Option<impl FnOnce(&Gpu) -> Result<Vec<PassTime>> + use<>>> {
        let mut frame = Frame::new(&self.gpu);
        self.environments.filter(&mut frame, map, &self.samplers)?;
        // Left to the first frame, this would take a second submission, which holds the host until the first is done.
        self.environments.backdrop(&mut frame, backdrop, &self.samplers, 0.0)?;
        let wait = frame.has_passes().then(|| frame.finish(true)).transpose()?;
        let unsaved = std::mem::take(&mut self.environments.unsaved);
        Ok(wait.map(|wait| {
            move |gpu: &Gpu| {
                let passes = wait(gpu)?;
                unsaved.into_iter().try_for_each(Unsaved::save).map(|()| passes)
            }
        }))
    }
}

impl Environments {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let albedo = gpu.texture(TextureDesc::uploaded([ALBEDO_SIZE; 2], wgpu::TextureFormat::Rg16Float, 1));
        gpu.write(&albedo, 0, bytemuck::cast_slice(&ALBEDO))?;
        let (unsaved, equirects, enlarged, filtered) = Default::default();
        Ok(Self { unsaved, albedo, sheen: None, equirects, enlarged, filtered })
    }

    /// The table of the sheen lobe's albedo.
    pub fn sheen(&mut self, frame: &mut Frame) -> Result<&Texture> {
        if self.sheen.is_none() {
            let table = self.sheen.insert(frame.gpu.texture(TextureDesc::storage([ALBEDO_SIZE; 2], HDR)));
            let bindings = Bindings::default().bind("table_out", &*table);
            frame.compute("environment", &Variant::new("sheen"), &bindings, Work::Over(table.desc.size))?;
        }
        Ok(self.sheen.as_ref().expect("just made"))
    }

    /// Binds the map itself.
    fn source(&mut self, gpu: &Gpu, map: &EnvironmentMap, sampler: &wgpu::Sampler) -> Result<Bindings> {
        if let Entry::Vacant(entry) = self.equirects.entry(map.id) {
            let texture = gpu.texture(TextureDesc::uploaded(map.size, HDR, mipmaps::sizes(map.size).count() as u32));
            gpu.write(entry.insert(texture), 0, bytemuck::cast_slice(&map.texels))?;
        }
        Ok(Bindings::default().bind("equirect", &self.equirects[&map.id]).bind("equirect_sampler", sampler))
    }

    /// The map at twice its size. Filtered a second time as it is shown, its texels are round, not square.
    fn enlarge(&mut self, frame: &mut Frame, map: &EnvironmentMap, source: &Bindings) -> Result<&Texture> {
        if let Entry::Vacant(entry) = self.enlarged.entry(map.id) {
            let texture = entry.insert(frame.gpu.texture(TextureDesc::storage(map.size.map(|side| 2 * side), HDR)));
            frame.compute(
                "environment",
                &Variant::new("enlarge"),
                &source.clone().bind("enlarged", &*texture),
                Work::Over(texture.desc.size),
            )?;
        }
        Ok(&self.enlarged[&map.id])
    }

    /// Binds a map as the camera sees it.
    fn backdrop(
        &mut self,
        frame: &mut Frame,
        map: &EnvironmentMap,
        samplers: &Samplers,
        texels_per_pixel: f32,
    ) -> Result<Bindings> {
        let source = self.source(frame.gpu, map, &samplers.get(frame.gpu, AROUND, texels_per_pixel > 1.0))?;
        if texels_per_pixel < 0.4 && map.size[0] <= MAX_ENLARGED_WIDTH {
            let enlarged = self.enlarge(frame, map, &source)?;
            return Ok(source.bind("equirect", enlarged));
        }
        Ok(source)
    }

    fn filter(&mut self, frame: &mut Frame, map: &EnvironmentMap, samplers: &Samplers) -> Result<[Texture; 2]> {
        if let Some(filtered) = self.filtered.get(&map.id) {
            return Ok(filtered.clone());
        }
        let summed_level =
            mipmaps::sizes(map.size).position(|size| size[0] * size[1] <= SUMMED_TEXELS).unwrap_or(0) as u32;
        let convolution =
            Convolution { size: if map.size[0] > 2048 { 512 } else { 256 }, summed_level, most_samples: 64.0 };
        let key = Key::new("environment").with(bytemuck::cast_slice(&map.texels));
        let key = on_this_device(frame.gpu, key.with(bytemuck::bytes_of(&map.size)));
        let cubes = if let Some(stored) = cache::read::<[[Face; 6]; 2]>(key) {
            let cubes = convolution.cubes().map(|desc| frame.gpu.texture(desc.shared()));
            for (cube, faces) in cubes.iter().zip(stored) {
                faces.iter().zip(0..).try_for_each(|(face, layer)| frame.gpu.write(cube, layer, &face.0))?;
            }
            cubes
        } else {
            let sampler = &samplers.get(frame.gpu, AROUND, true);
            let source = self.source(frame.gpu, map, sampler)?.bind("wrapping_sampler", sampler);
            let cubes = convolution.run(frame, &source, |frame, desc| frame.gpu.texture(desc.shared()))?;
            self.unsaved.push(Unsaved(key, cubes.each_ref().map(|cube| frame.read_levels(cube))));
            cubes
        };
        Ok(self.filtered.entry(map.id).or_insert(cubes).clone())
    }

    /// Filters a map that is new, and binds what lighting and the background read.
    pub fn bindings(
        &mut self,
        frame: &mut Frame,
        world: &World,
        samplers: &Samplers,
    ) -> Result<(Bindings, EnvironmentData)> {
        let (environment, view, gpu) = (&world.environment, &world.view, frame.gpu);
        let clamped = Sampling { wrap: [Wrap::Clamp; 2], nearest: false };
        let tint = environment.tint * world.exposure();
        let map_from_world = [0, 1, 2].map(|column| environment.map_from_world.col(column).extend(0.0));
        let mut data =
            EnvironmentData { map_from_world, tint, last_level: 0.0, backdrop_tint: tint, backdrop_level: 0.0 };
        let mut bindings = Bindings::default()
            .bind("specular_albedo", &self.albedo)
            .bind("linear_sampler", &samplers.get(gpu, clamped, false))
            .bind("trilinear_sampler", &samplers.get(gpu, clamped, true))
            .bind("wrapping_sampler", &samplers.get(gpu, AROUND, true));
        if let Some(map) = &environment.map {
            let [specular, irradiance] = self.filter(frame, map, samplers)?;
            (data.tint, data.last_level) = (tint * map.unit, (specular.desc.levels - 1) as f32);
            bindings = bindings.bind("prefiltered", &specular).bind("irradiance", &irradiance);
            if world.scene().render.mode != crate::scene::Mode::Raster {
                self.source(gpu, map, &samplers.get(gpu, AROUND, true))?;
                bindings = bindings.bind("surround", &self.equirects[&map.id]);
            }
        }
        if let Some(map) = &environment.backdrop {
            let texels_per_pixel = if view.orthographic { 0.0 } else { map.size[0] as f32 / TAU / view.focal.y as f32 };
            (data.backdrop_tint, data.backdrop_level) = (tint * map.unit, texels_per_pixel.max(1.0).log2());
            bindings = bindings.and(&self.backdrop(frame, map, samplers, texels_per_pixel)?);
        }
        Ok((bindings.bind("environment", &frame.upload(&[data])), data))
    }
}

static ALBEDO: LazyLock<Vec<[f16; 2]>> = LazyLock::new(|| {
    let step = |index: u32| index as f32 / (ALBEDO_SIZE - 1) as f32;
    let entry = |index| specular_albedo(step(index % ALBEDO_SIZE).powi(2).max(1e-3), step(index / ALBEDO_SIZE));
    (0..ALBEDO_SIZE.pow(2)).map(|index| entry(index).to_array().map(f16::from_f32)).collect()
});

/// The scale and bias that turn f0 into the albedo of one GGX bounce (Karis 2013). It samples visible
/// normals (Dupuy and Benyoub 2023), whose weights stay bounded at grazing angles.
fn specular_albedo(cos_view: f32, roughness: f32) -> Vec2 {
    const SAMPLES: u32 = 128;
    let alpha = (roughness * roughness).max(1e-4);
    let view = vec3((1.0 - cos_view * cos_view).sqrt(), 0.0, cos_view);
    let stretch = |vector: Vec3| (vector * vec3(alpha, alpha, 1.0)).normalize();
    let masking = |cosine: f32| (alpha * alpha * (1.0 - cosine * cosine) / (cosine * cosine) + 1.0).sqrt();
    let turn = Vec2::from_angle(TAU * 0.618_034);
    let turns = std::iter::successors(Some(Vec2::from_angle(0.3)), |around| Some(around.rotate(turn)));
    let (stretched, seen) = (stretch(view), masking(cos_view));
    let sample = |(index, around): (u32, Vec2)| {
        let height = 1.0 - (index as f32 + 0.5) / SAMPLES as f32 * (1.0 + stretched.z);
        let half_way = stretch((around * (1.0 - height * height).sqrt()).extend(height) + stretched);
        let cos_light = (-view).reflect(half_way).z;
        let fresnel = (1.0 - view.dot(half_way)).powi(5);
        if cos_light > 0.0 {
            vec2(1.0 - fresnel, fresnel) * (1.0 + seen) / (seen + masking(cos_light))
        } else {
            Vec2::ZERO
        }
    };
    (0..SAMPLES).zip(turns).map(sample).sum::<Vec2>() / SAMPLES as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn specular_albedo_matches_closed_forms() {
        let mirror = specular_albedo(0.5, 0.0);
        assert!((mirror.element_sum() - 1.0).abs() < 1e-3 && (mirror.y - 0.5_f32.powi(5)).abs() < 1e-3);
        // At roughness 1, the albedo is 1 - c ln(1 + 1/c).
        for cosine in [0.1_f32, 0.5, 1.0] {
            let expected = 1.0 - cosine * (1.0 + 1.0 / cosine).ln();
            assert!((specular_albedo(cosine, 1.0).element_sum() - expected).abs() < 0.006, "{cosine}");
        }
    }
}
