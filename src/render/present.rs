//! The tone map and the effects that need no other pixel. See `lib/present.wesl`.

use super::{Request, Show};
use crate::assets::{Lut, Table};
use crate::color::{LUMINANCE, black_body};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Readback, Texture, TextureDesc, Variant, table_size};
use crate::scene::{Backdrop, Background, Grade, Scene, Tonemap};
use crate::world::World;
use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3, Vec4, vec3};
use std::sync::Arc;

bitflags::bitflags! {
    /// Each name is a flag in the shaders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Touches: u32 {
        const VIGNETTE = 1;
        const BALANCE = 1 << 1;
        const CONTRAST = 1 << 2;
        const LETTERBOX = 1 << 3;
        const LEVELS = 1 << 4;
        const NAMED_LOOK = 1 << 5;
        const CURVES = 1 << 6;
        const CUBE = 1 << 7;
        const THERMAL = 1 << 8;
        const MASKED_THERMAL = 1 << 9;
        const NIGHT_VISION = 1 << 10;
        const POSTERIZE = 1 << 11;
        const SCANLINES = 1 << 12;
        const GRAIN = 1 << 13;
    }
}

impl Touches {
    pub fn of(world: &World) -> Self {
        let (render, plain) = (&world.scene().render, Grade::default());
        let (grade, is_masked) = (&render.grade, world.scene().masks()[0].iter().any(|names| !names.is_empty()));
        let has_table = |index: usize| world.stock.lut.as_ref().is_some_and(|lut| lut.0[index].is_some());
        let levels = |grade: &Grade| [grade.lift, grade.gamma, grade.gain].map(|each| each.vector());
        let switches = [
            (Self::VIGNETTE, render.vignette.enabled),
            (Self::BALANCE, (grade.temperature, grade.tint, grade.saturation) != (plain.temperature, 0.0, 1.0)),
            (Self::CONTRAST, grade.contrast != 1.0),
            (Self::LETTERBOX, render.letterbox.enabled),
            (Self::LEVELS, levels(grade) != levels(&plain)),
            (Self::NAMED_LOOK, grade.look.is_some()),
            (Self::CURVES, has_table(0)),
            (Self::CUBE, has_table(1)),
            (Self::THERMAL, render.thermal.enabled && !is_masked),
            (Self::MASKED_THERMAL, is_masked),
            (Self::NIGHT_VISION, render.night_vision.enabled),
            (Self::POSTERIZE, render.posterize.enabled),
            (Self::SCANLINES, render.scanlines.enabled),
            (Self::GRAIN, render.grain.enabled),
        ];
        switches.into_iter().filter(|(_, on)| *on).map(|(touch, _)| touch).collect()
    }
}

/// How the outputs are written.
#[derive(Clone, Copy)]
pub struct Output {
    pub tonemap: Tonemap,
    pub touches: Touches,
    pub data: bool,
    pub linear: bool,
    pub deep: bool,
}

impl Output {
    pub fn specialise(self, variant: Variant) -> Variant {
        let tonemaps = [
            ("NEUTRAL", Tonemap::Neutral),
            ("ACES", Tonemap::Aces),
            ("AGX", Tonemap::Agx),
            ("FILMIC", Tonemap::Filmic),
        ];
        let flags = tonemaps.map(|(name, each)| (name, each == self.tonemap)).into_iter().chain([
            ("STYLED", self.touches.bits() >= Touches::LEVELS.bits()),
            ("DATA", self.data),
            ("LINEAR_OUTPUT", self.linear),
            ("DEEP", self.deep),
        ]);
        let flags = flags.chain(self.touches.iter_names().map(|(name, _)| (name, true)));
        flags.fold(variant, |variant, (name, on)| variant.flag(name, on))
    }
}

/// `Look` in `lib/present.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LookData {
    background: Vec4,
    size: Vec2,
    dither_offset: [f32; 2],
    dither: f32,
    contrast: f32,
    strength: f32,
    levels: f32,
    balance: [Vec4; 3],
    lift: Vec4,
    inverse_gamma: Vec4,
    gain: Vec4,
    domains: [[Vec4; 2]; 3],
    vignette: [f32; 2],
    scanlines: [f32; 2],
    grain: Vec3,
    seed: u32,
    night: Vec4,
    window: Vec4,
    bars: Vec4,
}

/// White balance as gains of the cones, which keep a grey's luminance; and then saturation.
fn balance(grade: &Grade) -> Mat3 {
    // From linear sRGB, through XYZ, to Bradford's cones.
    let cones =
        Mat3::from_cols(vec3(0.4227, 0.0557, 0.0214), vec3(0.4913, 0.9615, 0.0876), vec3(0.0274, 0.0232, 0.9805));
    let light = black_body(grade.temperature) * vec3(1.0, (grade.tint * 0.5).exp2(), 1.0);
    let gains = cones * black_body(Grade::default().temperature) / (cones * light);
    let adapted = cones.inverse() * Mat3::from_diagonal(gains) * cones;
    let grey = Mat3::from_cols(LUMINANCE, LUMINANCE, LUMINANCE).transpose();
    (grey + (Mat3::IDENTITY - grey) * grade.saturation) * adapted / (adapted * Vec3::ONE).dot(LUMINANCE)
}

/// Linear and premultiplied.
pub fn background(scene: &Scene, request: &Request) -> Vec4 {
    match scene.background {
        _ if request.show != Show::Color => Vec4::ZERO,
        Background::Color(color) => color.rgb().extend(1.0),
        Background::Named(Backdrop::Transparent) if request.opaque => Vec4::ONE,
        Background::Named(_) => Vec4::ZERO,
    }
}

fn look_data(world: &World, request: &Request, output: Output, tables: [Option<&Table>; 3]) -> LookData {
    let (scene, size) = (world.scene(), world.view.extent().as_vec2());
    let (render, grade) = (&scene.render, &scene.render.grade);
    let domain = |table: Option<&Table>| {
        let Some(Table { side, domain: [min, max], .. }) = table else { return [Vec4::ZERO; 2] };
        let scale = (side - 1) as f32 / (max - min);
        [scale.extend((side - 1) as f32), (-min * scale).extend(0.0)]
    };
    let aspect = render.letterbox.aspect.0 as f32;
    let margin = ((size - size.min(Vec2::new(size.y * aspect, size.x / aspect))) / 2.0).round();
    let (bars, is_clear) = (render.letterbox.color, scene.is_transparent());
    let plain_bars = if is_clear { background(scene, request) } else { Vec4::W };
    let (steps, balance) = (if request.deep { 65535.0 } else { 255.0 }, balance(grade));
    LookData {
        background: if request.bare { Vec4::ZERO } else { background(scene, request) },
        size,
        dither_offset: [(scene.seed % 251) as f32, (scene.seed / 251 % 251) as f32],
        // Just under one step, so that a colour that falls on a step stays there.
        dither: if render.dither && output.tonemap != Tonemap::None && !render.posterize.enabled {
            0.98 / steps
        } else {
            0.0
        },
        contrast: grade.contrast,
        strength: grade.strength.0,
        levels: (render.posterize.levels - 1) as f32,
        balance: [0, 1, 2].map(|column| balance.col(column).extend(0.0)),
        lift: grade.lift.vector().extend(0.0),
        inverse_gamma: grade.gamma.vector().recip().extend(0.0),
        gain: grade.gain.vector().extend(0.0),
        domains: tables.map(domain),
        vignette: [render.vignette.intensity.0, render.vignette.start],
        scanlines: [render.scanlines.intensity.0, render.scanlines.spacing.recip()],
        grain: vec3(render.grain.intensity.0, render.grain.size.recip(), render.grain.color.0),
        seed: (scene.chance().uniform() * f64::from(u32::MAX)) as u32,
        night: render.night_vision.color.displayed().extend(render.night_vision.gain),
        window: Vec4::from((margin, size - margin)),
        bars: bars.map_or(plain_bars, |color| color.displayed().extend(1.0)),
    }
}

/// The tables of the last look and the last LUT, on the device.
#[derive(Default)]
pub struct Tables([Option<(Arc<Lut>, Texture)>; 3]);

pub struct Presenter {
    pub output: Output,
    pub bindings: Bindings,
}

impl Presenter {
    pub fn new(frame: &Frame, world: &World, request: &Request, kept: &mut Tables) -> Result<Self> {
        let touches = if request.show == Show::Color && !request.bare { Touches::of(world) } else { Touches::empty() };
        let tonemap = if request.show.is_light() { world.scene().render.tonemap } else { Tonemap::None };
        let output =
            Output { tonemap, touches, data: request.show.is_data(), linear: request.linear, deep: request.deep };
        let (stock, mut bindings) = (&world.stock, Bindings::default());
        let wanted = [("look_table", &stock.look, 1), ("curves_table", &stock.lut, 0), ("cube_table", &stock.lut, 1)];
        let tables = wanted.map(|(_, lut, index)| lut.as_ref()?.0[index].as_ref());
        for (((name, lut, _), table), kept) in wanted.into_iter().zip(tables).zip(&mut kept.0) {
            let (Some(lut), Some(Table { texels, .. })) = (lut, table) else { continue };
            if kept.as_ref().is_none_or(|(own, _)| !Arc::ptr_eq(own, lut)) {
                let desc = TextureDesc::uploaded(table_size(texels.len()), wgpu::TextureFormat::Rgba32Uint, 1);
                let (_, texture) = kept.insert((lut.clone(), frame.gpu.texture(desc)));
                frame.gpu.write(texture, 0, bytemuck::cast_slice(texels))?;
            }
            bindings = kept.iter().fold(bindings, |bindings, (_, texture)| bindings.bind(name, texture));
        }
        Ok(Self {
            output,
            bindings: bindings.bind("look", &frame.upload(&[look_data(world, request, output, tables)])),
        })
    }

    pub fn prints(&self, frame: &Frame, size: [u32; 2]) -> Prints {
        let pixels = u64::from(size[0] * size[1]);
        let display = frame.buffer(pixels * if self.output.deep { 8 } else { 4 });
        let linear = self.output.linear.then(|| frame.buffer(pixels * 16));
        let bindings = self.bindings.clone().bind("display_out", &display);
        Prints { bindings: linear.iter().fold(bindings, |all, it| all.bind("linear_out", it)), display, linear }
    }
}

/// The outputs of one tile.
pub struct Prints {
    pub bindings: Bindings,
    display: Buffer,
    linear: Option<Buffer>,
}

impl Prints {
    pub fn read(self, frame: &mut Frame) -> [Option<Readback>; 2] {
        [Some(self.display), self.linear].map(|buffer| Some(frame.read(&buffer?)))
    }
}
