//! The last pass of a sample. See `resolve.wesl`.

use super::sky::Effects;
use super::sky::reflections::Reflections;
use super::{Request, Show};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Variant, Work};
use crate::scene::{Backdrop, Background, Tonemap};
use crate::world::{Rect, World};
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// `Resolve` in `resolve.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ResolveData {
    background: Vec4,
    rect: [u32; 4],
    weight: f32,
    dither: f32,
    dither_offset: [f32; 2],
    reflection_placement: Vec4,
    inverse_size: [f32; 2],
    padding: [u32; 2],
}

/// What the samples of some pixels hold.
#[derive(Clone, Copy, Default)]
pub struct Layers {
    pub opaque: bool,
    pub blended: bool,
    pub multisampled: bool,
    pub catchers: bool,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub tonemap: Tonemap,
    pub backdrop: bool,
    pub backdrop_map: bool,
    pub black: bool,
    pub data: bool,
    pub linear: bool,
    pub deep: bool,
    pub first: bool,
    pub last: bool,
    pub effects: Effects,
}

/// One sample of one tile.
pub struct Finish {
    pub sample: u32,
    pub size: [u32; 2],
    /// Pixels outside this take a shader that reads no samples.
    pub covered: Rect,
    pub layers: Layers,
    pub effects: Effects,
    pub reflections: Option<Reflections>,
}

pub fn variant(options: Options, layers: Layers) -> Variant {
    let geometry = layers.opaque || layers.blended;
    let tonemaps =
        [("NEUTRAL", Tonemap::Neutral), ("ACES", Tonemap::Aces), ("AGX", Tonemap::Agx), ("FILMIC", Tonemap::Filmic)];
    let variant = tonemaps.iter().fold(Variant::new("resolve"), |variant, (name, each)| {
        variant.flag(name, options.last && *each == options.tonemap)
    });
    let unused = if layers.opaque { Effects::empty() } else { Effects::REFLECTIONS };
    ((options.effects & Effects::OF_THE_PICTURE) - unused)
        .specialise(variant)
        .flag("GEOMETRY", geometry)
        .flag("OPAQUE", layers.opaque)
        .flag("BLENDED", layers.blended)
        .flag("MULTISAMPLED", geometry && layers.multisampled)
        .flag("BACKDROP", options.backdrop)
        .flag("BACKDROP_MAP", options.backdrop && options.backdrop_map)
        .flag("CATCHERS", layers.opaque && layers.catchers)
        .flag("BLACK", options.black)
        .flag("DATA", options.data)
        .flag("LINEAR_OUTPUT", options.linear)
        .flag("DEEP", options.deep)
        .flag("READ_SUM", !options.first)
        .flag("WRITE_SUM", !options.last)
}

pub fn run(frame: &mut Frame, world: &World, request: &Request, finish: Finish, bindings: &Bindings) -> Result<()> {
    let Finish { sample, size, covered, layers, mut effects, reflections } = finish;
    effects.set(Effects::REFLECTIONS, reflections.is_some());
    let bindings = reflections.iter().fold(bindings.clone(), |bindings, it| bindings.bind("reflections", &it.image));
    let (scene, render) = (world.scene(), &world.scene().render);
    let options = Options {
        tonemap: if request.show.is_light() { render.tonemap } else { Tonemap::None },
        black: matches!(request.show, Show::View(_)),
        data: request.show.is_data(),
        backdrop: request.show == Show::Color && scene.shows_environment(),
        backdrop_map: world.environment.backdrop.is_some(),
        linear: request.linear,
        deep: request.deep,
        first: sample == 0,
        last: sample + 1 == render.samples,
        effects,
    };
    let steps = if request.deep { 65535.0 } else { 255.0 };
    let data = ResolveData {
        background: match scene.background {
            _ if request.show != Show::Color => Vec4::ZERO,
            Background::Color(color) => color.rgb().extend(1.0),
            Background::Named(Backdrop::Transparent) if request.opaque => Vec4::ONE,
            Background::Named(_) => Vec4::ZERO,
        },
        rect: [0; 4],
        weight: 1.0 / render.samples as f32,
        // Just under one step, so that a colour that falls on a step stays there.
        dither: if render.dither && options.tonemap != Tonemap::None { 0.98 / steps } else { 0.0 },
        dither_offset: [(scene.seed % 251) as f32, (scene.seed / 251 % 251) as f32],
        reflection_placement: reflections.map(|it| it.placement).unwrap_or_default(),
        inverse_size: world.view.size.map(|side| 1.0 / side as f32),
        padding: [0; 2],
    };

    let [left, top, right, bottom] = match covered.is_empty() {
        true => [0; 4],
        false => covered.to_array(),
    };
    let around =
        [[0, 0, size[0], top], [0, bottom, size[0], size[1]], [0, top, left, bottom], [right, top, size[0], bottom]];
    for (rect, layers) in
        around.map(|rect| (rect, Layers::default())).into_iter().chain([([left, top, right, bottom], layers)])
    {
        let size = [rect[2] - rect[0], rect[3] - rect[1]];
        if !size.contains(&0) {
            let bindings = bindings.clone().bind("resolve", &frame.upload(&[ResolveData { rect, ..data }]));
            frame.compute("resolve", &variant(options, layers), &bindings, Work::Over(size))?;
        }
    }
    Ok(())
}
