//! What the sky lights a scene with: the air's tables, the clouds' shadow map, and a probe of it all.
//! Each is kept until what went into it changes.

use super::data::AirData;
use super::{Effects, image};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::render::HDR;
use crate::render::environment::{Convolution, EnvironmentData};
use crate::world::sky::Layer;
use crate::world::{Sky, World};
use glam::Vec3;

const SHADE_SIZE: u32 = 256;
const PROBE_LEVELS: u32 = 4;
const TRACED_ROWS: u32 = 512;

/// The latest result of some work.
pub struct Kept<T>(Option<(u128, T)>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone> Kept<T> {
    pub fn get(&mut self, inputs: &[&[u8]], make: impl FnOnce() -> Result<T>) -> Result<T> {
        let hash = twox_hash::XxHash3_128::oneshot(&inputs.concat());
        if self.0.as_ref().is_none_or(|(known, _)| *known != hash) {
            self.0 = None;
            self.0 = Some((hash, make()?));
        }
        Ok(self.0.as_ref().expect("just made").1.clone())
    }
}

#[derive(Default)]
pub struct Skylight {
    tables: Kept<(Bindings, Vec3)>,
    probe: Kept<(Bindings, u32)>,
}

pub fn pass(name: &'static str, effects: Effects) -> Variant {
    effects.specialise(Variant::new("sky").flag(name, true))
}

impl Skylight {
    /// Of all that went into the latest probe.
    pub fn hash(&self) -> u128 {
        self.probe.0.as_ref().map_or(0, |(hash, _)| *hash)
    }

    /// Binds the tables, and gives the colour of their lobe.
    pub fn tables(&mut self, frame: &Frame, sky: &Sky, slices: u32, with_local: bool) -> Result<(Bindings, Vec3)> {
        self.tables.get(&[format!("{} {slices} {with_local}", sky.signature()).as_bytes()], || {
            let airlight = sky.airlight(slices, with_local);
            let [width, height, depth] = airlight.size;
            let mut bindings = Bindings::default();
            for (name, texels) in [("airlight", &airlight.mean), ("local_airlight", &airlight.local)]
                .into_iter()
                .filter(|(_, texels)| !texels.is_empty())
            {
                let texture = frame.texture(TextureDesc::uploaded([width, height], HDR, 1).volume(depth));
                frame.gpu.write_volume(&texture, bytemuck::cast_slice(texels));
                bindings = bindings.bind(name, &texture);
            }
            Ok((bindings, airlight.tint.into()))
        })
    }

    /// Binds the shadow map and the probe's cubes, and gives the last level of the specular one.
    pub fn probe(
        &mut self,
        frame: &mut Frame,
        (world, sky): (&World, &Sky),
        (data, layers, environment): (AirData, &[Layer], &EnvironmentData),
        effects: Effects,
        bindings: &Bindings,
    ) -> Result<(Bindings, u32)> {
        let effects = effects & Effects::OF_THE_SKY;
        let size = if world.scene().render.clouds.scale == 1 { 128 } else { 64 };
        // Paths see the probe's picture itself, in mirrors and through glass.
        let rows = if world.scene().render.mode == crate::scene::Mode::Raster { 2 * size } else { TRACED_ROWS };
        let text = format!(
            "{} {effects:?} {size} {rows} {:?}",
            sky.signature(),
            world.environment.map.as_ref().map(|map| map.id)
        );
        let inputs =
            [text.as_bytes(), bytemuck::bytes_of(&data), bytemuck::cast_slice(layers), bytemuck::bytes_of(environment)];
        self.probe.get(&inputs, || {
            let mut data = data;
            data.pixel_angle = std::f32::consts::PI / rows as f32;
            let (mut bindings, mut made) =
                (bindings.clone().bind("air_data", &frame.upload(&[data])), Bindings::default());
            if effects.contains(Effects::CLOUD_SHADE) {
                let shade = image(frame, [SHADE_SIZE; 2]);
                frame.compute(
                    "clouds",
                    &pass("SHADE", Effects::empty()),
                    &bindings.clone().bind("sky_out", &shade),
                    Work::Over(shade.desc.size),
                )?;
                made = made.bind("cloud_shade", &shade);
                bindings = bindings.and(&made);
            }
            let all_around: Texture = frame.texture(TextureDesc {
                levels: PROBE_LEVELS + (rows / 128).ilog2(),
                ..TextureDesc::storage([2 * rows, rows], HDR).exact()
            });
            for level in 0..all_around.desc.levels {
                let variant = if level == 0 { pass("PROBE", effects) } else { pass("HALVE", Effects::empty()) };
                let bindings = bindings
                    .clone()
                    .bind("sky_out", &all_around.mip(level))
                    .bind("larger", &all_around.mip(level.max(1) - 1));
                frame.compute(
                    "environment",
                    &variant,
                    &bindings,
                    Work::Over(all_around.desc.size.map(|side| side >> level)),
                )?;
            }
            let convolution = Convolution { size, summed_level: all_around.desc.levels - 1, most_samples: 12.0 };
            let [specular, irradiance] =
                convolution
                    .run(frame, &bindings.bind("equirect", &all_around), |frame, desc| frame.texture(desc.exact()))?;
            made = made.bind("surround", &all_around);
            Ok((made.bind("prefiltered", &specular).bind("irradiance", &irradiance), specular.desc.levels - 1))
        })
    }
}
