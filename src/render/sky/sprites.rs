//! Stars behind the scene; rain, snow, splashes and bolts in front of it. See `sprites.wesl`.

use super::Effects;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Resource, Texture, Variant, Work};
use crate::render::lights::Rig;
use crate::world::{Rect, Sky, View, World};
use bytemuck::{Pod, Zeroable};

/// The flag of each kind, the sums that it adds to, and the effect that reads those.
pub const KINDS: [(&str, &str, Effects); 4] = [
    ("STARS", "star_words", Effects::STARS),
    ("PARTICLES", "sprite_words", Effects::SPRITES),
    ("SPLASHES", "sprite_words", Effects::SPRITES),
    ("BOLTS", "sprite_words", Effects::SPRITES),
];

/// `Canvas` in `sprites.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CanvasData {
    covered: [u32; 4],
    size: [u32; 2],
    origin: [f32; 2],
    depth_terms: [f32; 2],
    orthographic: f32,
    count: u32,
}

/// Each kind that has any: its place in `KINDS`, its table and its length.
#[derive(Default)]
pub struct Lists(Vec<(usize, Texture, u32)>);

/// `samples` is that of the depths, if there are any.
pub fn variant(kind: &'static str, rig: Rig, samples: Option<u32>, glass: bool) -> Variant {
    let (variant, samples) = match kind {
        "STARS" => (Variant::new("sprites"), None),
        _ => (rig.for_air("sprites", Effects::OF_THE_AIR | Effects::SHELTER).flag(kind, true), samples),
    };
    variant
        .flag("DEPTHS", samples.is_some())
        .flag("GLASS", glass && samples.is_some())
        .flag("MULTISAMPLED", samples > Some(1))
}

impl Lists {
    pub(super) fn new(frame: &Frame, world: &World, sky: &Sky) -> Result<Self> {
        let stars = if world.scene().shows_environment() { sky.stars(&world.view) } else { Vec::new() };
        let lists = [stars, sky.particles(&world.view), sky.splashes(&world.view), sky.bolts(&world.view)];
        let filled = lists.iter().enumerate().filter(|(_, list)| !list.is_empty());
        filled.map(|(kind, list)| Ok((kind, frame.table(list)?, list.len() as u32))).collect::<Result<_>>().map(Self)
    }

    pub(super) fn effects(&self) -> Effects {
        self.0.iter().map(|(kind, ..)| KINDS[*kind].2).collect()
    }

    /// Draws into one tile, whose `covered` pixels have the depths in `bindings`. Binds the sums.
    pub fn draw(
        &self,
        frame: &mut Frame,
        rig: Rig,
        (view, tile, covered): (&View, Rect, Rect),
        bindings: &Bindings,
    ) -> Result<Bindings> {
        let samples = if let Some(Resource::Texture(depths)) = bindings.find("depths") {
            Some(depths.desc.samples)
        } else {
            None
        };
        let mut sums = Bindings::default();
        for (kind, table, count) in &self.0 {
            let (flag, name, _) = KINDS[*kind];
            if sums.find(name).is_none() {
                sums = sums.bind(name, &frame.zeroed_buffer(u64::from(view.size[0] * view.size[1]) * 8));
            }
            let canvas = CanvasData {
                covered: covered.to_array(),
                size: view.size,
                origin: tile.min.map(|at| at as f32),
                depth_terms: view.inverse_depth_terms(),
                orthographic: f32::from(view.orthographic),
                count: *count,
            };
            let target = sums.find(name).expect("just bound").clone();
            let bindings = bindings
                .clone()
                .bind("canvas_data", &frame.upload(&[canvas]))
                .bind("sprite_list", table)
                .bind("sprite_sums", target);
            let pass = if flag == "STARS" { "sky" } else { "particles" };
            frame.compute(
                pass,
                &variant(flag, rig, samples, bindings.find("glass_depths").is_some()),
                &bindings,
                Work::Over([*count, 1]),
            )?;
        }
        Ok(sums)
    }
}
