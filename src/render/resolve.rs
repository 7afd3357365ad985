//! The last pass of a sample. See `resolve.wesl`.

use super::puffs::Overlay;
use super::reflections::Wash;
use super::sky::Effects;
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
    bounce_placement: Vec4,
    inverse_size: [f32; 2],
    corner: [u32; 2],
    width: u32,
    depth_scale: f32,
    padding: [u32; 2],
    puff_rect: [u32; 4],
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
    /// The sky's probe stands in for its picture.
    pub probe: bool,
    /// It writes the picture behind glass.
    pub behind: bool,
    pub mirrored: bool,
    pub black: bool,
    pub data: bool,
    pub linear: bool,
    pub deep: bool,
    pub first: bool,
    pub last: bool,
    pub effects: Effects,
}

/// One sample of one tile; or the picture behind glass.
pub struct Finish {
    pub sample: u32,
    /// Of the view, and of the whole that it is a part of.
    pub sizes: [[u32; 2]; 2],
    /// Pixels outside this take a shader that reads no samples.
    pub covered: Rect,
    pub layers: Layers,
    pub effects: Effects,
    pub reflections: Option<Wash>,
    pub bounce: Option<Wash>,
    pub puffs: Option<Overlay>,
    /// For the picture behind glass.
    pub depth_scale: Option<f32>,
    /// That picture is a mirror's, and has no background.
    pub mirrored: bool,
}

/// Ready to run on any part of a view.
pub struct Resolver {
    options: Options,
    data: ResolveData,
    bindings: Bindings,
}

pub fn variant(options: Options, layers: Layers) -> Variant {
    let geometry = layers.opaque || layers.blended;
    let tonemaps =
        [("NEUTRAL", Tonemap::Neutral), ("ACES", Tonemap::Aces), ("AGX", Tonemap::Agx), ("FILMIC", Tonemap::Filmic)];
    let variant = tonemaps.iter().fold(Variant::new("resolve"), |variant, (name, each)| {
        variant.flag(name, options.last && *each == options.tonemap)
    });
    let unused = if layers.opaque { Effects::empty() } else { Effects::REFLECTIONS | Effects::BOUNCE };
    ((options.effects & Effects::OF_THE_PICTURE) - unused)
        .specialise(variant)
        .flag("GEOMETRY", geometry)
        .flag("OPAQUE", layers.opaque)
        .flag("BLENDED", layers.blended)
        .flag("MULTISAMPLED", geometry && layers.multisampled)
        .flag("BACKDROP", options.backdrop)
        .flag("BACKDROP_MAP", options.backdrop && options.backdrop_map)
        .flag("BACKDROP_PROBE", options.probe)
        .flag("BEHIND", options.behind)
        .flag("MIRRORED", options.mirrored)
        .flag("CATCHERS", layers.opaque && layers.catchers)
        .flag("BLACK", options.black)
        .flag("DATA", options.data)
        .flag("LINEAR_OUTPUT", options.linear)
        .flag("DEEP", options.deep)
        .flag("READ_SUM", !options.first)
        .flag("WRITE_SUM", !options.last)
}

/// The parts of a rectangle that lie around another within it.
fn around(outer: Rect, inner: Rect) -> impl Iterator<Item = Rect> {
    let inner = if inner.is_empty() { Rect { max: outer.min, ..outer } } else { inner };
    let ([left, top, right, bottom], [x0, y0, x1, y1]) = (inner.to_array(), outer.to_array());
    let sides = [[x0, y0, x1, top], [x0, bottom, x1, y1], [x0, top, left, bottom], [right, top, x1, bottom]];
    sides.into_iter().map(|[x0, y0, x1, y1]| Rect { min: [x0, y0], max: [x1, y1] }).filter(|rect| !rect.is_empty())
}

impl Resolver {
    pub fn new(world: &World, request: &Request, finish: &Finish, bindings: Bindings) -> Self {
        let (scene, render, behind) = (world.scene(), &world.scene().render, finish.depth_scale.is_some());
        let mut effects = if behind { finish.effects & (Effects::SKY | Effects::SUN_DISC) } else { finish.effects };
        effects.set(Effects::REFLECTIONS, finish.reflections.is_some());
        effects.set(Effects::BOUNCE, finish.bounce.is_some());
        effects.set(Effects::PUFFS, finish.puffs.is_some());
        // Glass shows the environment even where the background does not.
        let shows_environment = !finish.mirrored
            && (request.show == Show::Color && scene.shows_environment() || behind && scene.is_transparent());
        let options = Options {
            tonemap: if request.show.is_light() && !behind { render.tonemap } else { Tonemap::None },
            black: matches!(request.show, Show::View(_)) && !finish.mirrored,
            data: request.show.is_data(),
            backdrop: shows_environment,
            backdrop_map: world.environment.backdrop.is_some(),
            probe: shows_environment && world.sky.is_some() && !effects.contains(Effects::SKY),
            behind,
            mirrored: finish.mirrored,
            linear: request.linear || behind,
            deep: request.deep && !behind,
            first: finish.sample == 0,
            last: behind || finish.sample + 1 == render.samples,
            effects,
        };
        let steps = if request.deep { 65535.0 } else { 255.0 };
        let data = ResolveData {
            background: match scene.background {
                _ if request.show != Show::Color || finish.mirrored => Vec4::ZERO,
                Background::Color(color) => color.rgb().extend(1.0),
                Background::Named(Backdrop::Transparent) if request.opaque => Vec4::ONE,
                Background::Named(_) => Vec4::ZERO,
            },
            rect: [0; 4],
            weight: 1.0 / render.samples as f32,
            // Just under one step, so that a colour that falls on a step stays there.
            dither: if render.dither && options.tonemap != Tonemap::None { 0.98 / steps } else { 0.0 },
            dither_offset: [(scene.seed % 251) as f32, (scene.seed / 251 % 251) as f32],
            reflection_placement: finish.reflections.as_ref().map(|it| it.placement).unwrap_or_default(),
            bounce_placement: finish.bounce.as_ref().map(|it| it.placement).unwrap_or_default(),
            inverse_size: finish.sizes[1].map(|side| 1.0 / side as f32),
            corner: finish.covered.min,
            width: finish.covered.size()[0],
            depth_scale: finish.depth_scale.unwrap_or(0.0),
            padding: [0; 2],
            puff_rect: finish.puffs.as_ref().map(|it| it.rect.to_array()).unwrap_or_default(),
        };
        let bindings = finish.reflections.iter().fold(bindings, |bindings, it| bindings.bind("reflections", &it.image));
        let bindings = finish.puffs.iter().fold(bindings, |bindings, it| bindings.bind("puff_image", &it.image));
        let bindings = finish.bounce.iter().fold(bindings, |bindings, it| bindings.bind("bounce", &it.image));
        Self { options, data, bindings }
    }

    /// `lists` binds the blended fragments, if the layers have any.
    pub fn run(&self, frame: &mut Frame, rect: Rect, layers: Layers, lists: &Bindings) -> Result<()> {
        let uniform = frame.upload(&[ResolveData { rect: rect.to_array(), ..self.data }]);
        let (bindings, name) = (
            self.bindings.clone().and(lists).bind("resolve", &uniform),
            [["resolve", "refraction"][usize::from(self.options.behind)], "mirrors"]
                [usize::from(self.options.mirrored)],
        );
        frame.compute(name, &variant(self.options, layers), &bindings, Work::Over(rect.size()))
    }

    /// Runs on all of the view but `blended`.
    pub fn run_unblended(&self, frame: &mut Frame, finish: &Finish, blended: Rect) -> Result<()> {
        let bare = around(Rect::whole(finish.sizes[0]), finish.covered).map(|rect| (rect, Layers::default()));
        let solid = around(finish.covered, blended)
            .take_while(|_| !finish.covered.is_empty())
            .map(|rect| (rect, finish.layers));
        bare.chain(solid).try_for_each(|(rect, layers)| self.run(frame, rect, layers, &Bindings::default()))
    }
}
