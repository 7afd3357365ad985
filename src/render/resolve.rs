//! The last pass of a sample. See `resolve.wesl`.

use super::present::{Output, background};
use super::puffs::Overlay;
use super::reflections::Wash;
use super::sky::Effects;
use super::{Request, Show};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Variant, Work};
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
    spare: [f32; 3],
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

/// The part that a pass has in a traced picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Tallying {
    /// It adds a render to the tally, and if `adaptive` only where pixels have not settled.
    Adds { adaptive: bool },
    /// It lays the foreground over the finished picture.
    Settled,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub tallying: Option<Tallying>,
    /// None if it writes sums, a film, or the picture behind glass.
    pub output: Option<Output>,
    pub to_film: bool,
    pub backdrop: bool,
    pub backdrop_map: bool,
    /// The sky's probe stands in for its picture.
    pub probe: bool,
    /// It writes the picture behind glass.
    pub behind: bool,
    pub mirrored: bool,
    pub black: bool,
    /// Samples are averaged as light.
    pub energy: bool,
    /// And otherwise those of the pixels that will be blurred.
    pub blurred: bool,
    pub first: bool,
    pub last: bool,
    pub effects: Effects,
}

/// One sample of one tile; or the picture behind glass.
pub struct Finish {
    pub tallying: Option<Tallying>,
    /// Which, of how many.
    pub sample: [u32; 2],
    pub output: Output,
    pub to_film: bool,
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
    let variant =
        options.output.into_iter().fold(Variant::new("resolve"), |variant, output| output.specialise(variant));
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
        .flag("ENERGY", options.energy)
        .flag("BLURRED", options.blurred && !options.energy)
        .flag("FILM", options.to_film)
        .flag("READ_SUM", !options.first)
        .flag("WRITE_SUM", !options.last && options.tallying.is_none())
        .flag("TALLY", matches!(options.tallying, Some(Tallying::Adds { .. })))
        .flag("ADAPTIVE", options.tallying == Some(Tallying::Adds { adaptive: true }))
        .flag("SETTLED", options.tallying == Some(Tallying::Settled))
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
        let (scene, [sample, samples], behind) = (world.scene(), finish.sample, finish.depth_scale.is_some());
        let mut effects = if behind { finish.effects & (Effects::SKY | Effects::SUN_DISC) } else { finish.effects };
        effects.set(Effects::REFLECTIONS, finish.reflections.is_some());
        effects.set(Effects::BOUNCE, finish.bounce.is_some());
        effects.set(Effects::PUFFS, finish.puffs.is_some());
        let (adds, in_front) = (matches!(finish.tallying, Some(Tallying::Adds { .. })), Effects::IN_FRONT);
        let last = sample + 1 == samples && !behind && !adds;
        effects = finish.tallying.map_or(effects, |_| if adds { effects - in_front } else { effects & in_front });
        // Glass shows the environment even where the background does not.
        let shows_environment = !finish.mirrored
            && (request.show == Show::Color && scene.shows_environment() || behind && scene.is_transparent());
        let options = Options {
            output: (last && !finish.to_film).then_some(finish.output),
            to_film: last && finish.to_film,
            tallying: finish.tallying,
            black: matches!(request.show, Show::View(_)) && !finish.mirrored,

            backdrop: shows_environment,
            backdrop_map: world.environment.backdrop.is_some(),
            probe: shows_environment && world.sky.is_some() && !effects.contains(Effects::SKY),
            behind,
            mirrored: finish.mirrored,
            energy: request.linear || behind || finish.tallying.is_some() || finish.to_film && scene.has_true_blur(),
            blurred: !behind && bindings.find("guides").is_some() && scene.is_blurred(),
            first: sample == 0,
            last: sample + 1 == samples,
            effects,
        };

        let data = ResolveData {
            background: if finish.mirrored { Vec4::ZERO } else { background(scene, request) },
            rect: [0; 4],
            weight: 1.0 / samples as f32,
            spare: [0.0; 3],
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
