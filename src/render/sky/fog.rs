//! The fog volume. See `fog.wesl`.

use super::Effects;
use super::data::{AirData, fog_shape};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::render::HDR;
use crate::render::lights::{Lighting, Lit, Rig};
use crate::scene::FogMode;
use crate::world::sky::slices_within;
use crate::world::{Sky, World};

/// The most cells along a side, for a picture far wider than it is high.
const LONGEST: u32 = 1024;

pub fn variants(rig: Rig, volumes: bool, noise: bool) -> [Variant; 3] {
    let march = (rig.effects & Effects::CLOUD_SHADE).specialise(Variant::new("fog")).flag("FOG_VOLUMES", volumes);
    let march =
        march.flag("KEY_SHADOWS", rig.lit.contains(Lit::KEY_SHADOWS)).flag("LAMPS", rig.lit.intersects(Lit::LAMPS));
    let glow = Rig { lit: rig.lit - Lit::KEY_SHADOWS, ..rig }.for_air("fog", Effects::empty()).flag("GLOW", true);
    [glow, march.flag("FOG_NOISE", noise), Variant::new("fog").flag("SMOOTH", true)]
}

pub(super) fn compute(
    frame: &mut Frame,
    (world, sky): (&World, &Sky),
    mut data: AirData,
    lighting: &Lighting,
    bindings: &Bindings,
) -> Result<Texture> {
    let (view, settings) = (&world.view, world.scene().render.fog);
    let cell = (view.extent().min_element() / f64::from(settings.resolution)).max(1.0);
    let size = view.size.map(|side| ((f64::from(side) / cell).ceil() as u32).min(LONGEST));
    data.pixel_angle = if view.orthographic { 0.0 } else { (0.5 * cell / view.focal.y) as f32 };
    // The analytic mode comes here for its volumes alone.
    let full = settings.mode == FogMode::Volume;
    data.noise *= f32::from(full);
    let lit = full && data.shafts > 0.0;
    let rig = if lit { lighting.rig } else { Rig { effects: lighting.rig.effects, ..Rig::default() } };
    let mut shapes: Vec<_> = sky.weather.fog.volumes.values().map(|volume| fog_shape(volume, view)).collect();
    // Those that take fog away come last.
    shapes.sort_by_key(|shape| shape[3].w < 0.0);
    let [glow, rough, smooth] = [size.map(|side| side + 1), size.map(|side| side + 1), size]
        .map(|size| frame.texture(TextureDesc::storage(size, HDR).volume(settings.slices)));
    let bindings = (bindings.clone().and(&lighting.bindings(frame, None)))
        .bind("air_data", &frame.upload(&[data]))
        .bind("fog_shapes", &frame.table(&shapes)?)
        .bind("lamp_glow", &glow)
        .bind("rough_fog", &rough);
    let [lamps, march, average] = variants(rig, !shapes.is_empty(), data.noise > 0.0);
    if rig.lit.intersects(Lit::LAMPS) {
        let work = Work::Layers(glow.desc.size, slices_within(data.lamp_reach, settings.slices));
        frame.compute("fog", &lamps, &bindings.clone().bind("fog_out", &glow), work)?;
    }
    frame.compute("fog", &march, &bindings.clone().bind("fog_out", &rough), Work::Over(rough.desc.size))?;
    frame.compute("fog", &average, &bindings.bind("fog_out", &smooth), Work::Layers(size, settings.slices))?;
    Ok(smooth)
}
