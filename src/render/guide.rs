//! What filters know of each pixel's surface. See `guide.wesl`.

use super::stage::Stage;
use super::visibility::DrawList;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::world::{Aperture, Instance, Layout, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, DMat4, DVec2, Mat4};
use wgpu::TextureFormat::{R32Uint, Rgba32Uint};

/// As in `reach.wesl`.
const REACH: u32 = 4;

/// The pixels along a tile of `reach.wesl`.
pub fn tile_side(size: [u32; 2]) -> u32 {
    (size[0].min(size[1]) / 45).max(16)
}

/// The objects and the camera at another time.
#[derive(Clone, Copy)]
pub struct Elsewhen<'a> {
    pub layout: &'a Layout,
    pub view: View,
    /// From the motion to that time, to the motion that is wanted.
    pub scale: f32,
}

/// What a render's guides are to hold.
#[derive(Clone, Copy, Default)]
pub struct Guidance<'a> {
    pub aperture: Option<Aperture>,
    /// Leads to either end of the shutter's time.
    pub onward: Option<Elsewhen<'a>>,
    /// The frame before.
    pub back: Option<Elsewhen<'a>>,
}

#[derive(Clone, Default)]
pub struct Guides {
    pub surfaces: Option<Texture>,
    pub trail: Option<Texture>,
    pub marks: Option<Texture>,
}

/// `Guiding` in `guide.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GuidingData {
    other_clip: Mat4,
    covered: [u32; 4],
    lens: [f32; 2],
    scale: f32,
    limit: f32,
}

pub fn variant(samples: Option<u32>, [moves, marks, is_trail]: [bool; 3]) -> Variant {
    Variant::new("guide")
        .flag("GEOMETRY", samples.is_some())
        .flag("MULTISAMPLED", samples > Some(1))
        .flag("MOVERS", moves && samples.is_some())
        .flag("MARKS", marks)
        .flag("TRAIL", is_trail)
        .flag("DILATED", is_trail && samples.is_some())
}

/// From a triangle's two edges and its normal to the world.
fn triangle_frame(layout: &Layout, instance: &Instance, triangle: u32) -> DAffine3 {
    let corners = layout.models[instance.finest.model].geometry.corners(instance.finest.mesh, triangle);
    let [a, b, c] = corners.map(|corner| instance.transform.transform_point3(corner.into()));
    DAffine3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize_or_zero(), a)
}

/// The table `movers`, and whether any moves.
fn movers(stage: &Stage, list: &DrawList, other: Option<&Layout>) -> (Vec<[u32; 4]>, bool) {
    let (layout, eye) = (&stage.world.layout, stage.world.view.position);
    let matches = other.map(|other| layout.matches(other)).unwrap_or_default();
    let masked = if layout.scene.has_masks() { layout.masked() } else { Vec::new() };
    let displacement = |now: DAffine3, then: DAffine3| {
        let change = Some(then * now.inverse()).filter(|it| it.is_finite());
        let change = change.unwrap_or(DAffine3::from_translation(then.translation - now.translation));
        let offset = change.transform_point3(eye) - eye;
        crate::math::rows(DAffine3::from_mat3_translation(change.matrix3 - DMat3::IDENTITY, offset))
            .map(bytemuck::cast::<_, [u32; 4]>)
    };
    // The first three rows after the instances stand still.
    let (still, mut table) = (list.items.len() as u32, vec![[0; 4]; list.items.len() + 3]);
    for (index, item) in list.items.iter().enumerate() {
        let (own, next) = (&layout.instances[item.instance], table.len() as u32);
        let [address, stride] = match matches.get(item.instance).copied().flatten().zip(other) {
            Some((same, other))
                if layout.models[own.finest.model].id != other.models[same.finest.model].id
                    && item.mesh == own.finest
                    && !layout.mesh(own).attributes.is_strokes() =>
            {
                let frames = |at| displacement(triangle_frame(layout, own, at), triangle_frame(other, same, at));
                table.extend((0..layout.mesh(own).triangles()).flat_map(frames));
                [next.wrapping_sub(3 * layout.mesh(own).first_triangle()), 3]
            }
            Some((same, _)) if same.transform != own.transform => {
                table.extend(displacement(own.transform, same.transform));
                [next, 0]
            }
            _ => [still, 0],
        };
        let bits = masked.get(item.instance).copied().unwrap_or(0);
        table[index] = [address, stride, (0..8).map(|mask| (bits >> mask & 1) << (4 * mask)).sum(), 0];
    }
    let moves = table.len() > still as usize + 3;
    (table, moves)
}

impl Guides {
    pub fn new(frame: &Frame, stage: &Stage, guidance: &Guidance) -> Self {
        let scene = stage.world.scene();
        let texture = |format| frame.texture(TextureDesc::storage(stage.world.view.size, format).exact());
        let blurred = guidance.aperture.is_some() || guidance.onward.is_some();
        Self {
            surfaces: (blurred || scene.has_masks() || !scene.render.passes.is_empty()).then(|| texture(Rgba32Uint)),
            trail: guidance.back.map(|_| texture(Rgba32Uint)),
            marks: scene.has_masks().then(|| texture(R32Uint)),
        }
    }

    pub fn bindings(&self) -> Bindings {
        let named = [("guides", &self.surfaces), ("marks", &self.marks)];
        named.into_iter().fold(Bindings::default(), |all, (name, it)| it.iter().fold(all, |all, it| all.bind(name, it)))
    }

    /// Fills one tile. `bindings` has its view, which is shifted by `jitter`, and any ids and depths.
    pub fn fill(
        &self,
        frame: &mut Frame,
        (stage, list, guidance): (&Stage, &DrawList, &Guidance),
        (tile, jitter, samples): (Rect, DVec2, u32),
        bindings: &Bindings,
    ) -> Result<()> {
        let (view, samples) = (&stage.world.view, list.bins.first().map(|_| samples));
        let lens =
            guidance.aperture.map_or([0.0; 2], |it| [it.focus.recip(), 1.0].map(|by| by * it.radius * view.focal.y));
        let blur_limit = (REACH * tile_side(view.size)) as f32;
        let wanted = [
            (&self.surfaces, guidance.onward, blur_limit, self.marks.as_ref()),
            (&self.trail, guidance.back, 1e6, None),
        ];
        for ((texture, other, limit, marks), is_trail) in wanted.into_iter().zip([false, true]) {
            let Some(texture) = texture else { continue };
            let (table, moves) = movers(stage, list, other.map(|other| other.layout));
            let then = other.map_or(*view, |other| other.view).cropped(tile).shifted(jitter);
            let data = GuidingData {
                other_clip: (then.clip_from_relative() * DMat4::from_translation(view.position - then.position))
                    .as_mat4(),
                covered: list.covered.to_array(),
                lens: lens.map(|term| term as f32),
                scale: other.map_or(0.0, |other| other.scale),
                limit,
            };
            let own = list.bindings.clone().bind("guiding", &frame.upload(&[data])).bind("guides_out", texture);
            let own = list.bins.iter().take(1).fold(own, |own, bin| own.bind("batch", &bin.uniform));
            let own = marks.into_iter().fold(own, |own, marks| own.bind("marks_out", marks));
            let bindings = bindings.clone().and(&own).bind("movers", &frame.table(&table)?);
            frame.compute(
                "guides",
                &variant(samples, [moves, marks.is_some(), is_trail])
                    .flag("FLEETING", is_trail && bindings.find("sprite_words").is_some()),
                &bindings,
                Work::Over(tile.size()),
            )?;
        }
        Ok(())
    }
}
