//! What instances must share to be drawn with the same shaders, and the variants that follow from it.

use super::coverage::{Coverage, Purpose};
use super::materials::Features;
use super::taps::Taps;
use crate::assets::{Reading, SurfaceShader};
use crate::gpu::Variant;
use crate::scene::{Coordinates, Slot};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Look {
    pub features: Features,
    pub taps: Taps,
    pub shader: Option<Arc<SurfaceShader>>,
    /// See [`crate::assets::Extras`]. Here an image has its array in place of its texture.
    pub graph: Option<Arc<str>>,
    pub images: Vec<(&'static str, usize, usize)>,
    pub refracts: bool,
    /// It mirrors what is in the picture.
    pub glossy: bool,
    /// Among the stage's mirrors.
    pub mirror: Option<usize>,
    /// The most taps of a colour map.
    pub texture_taps: u32,
    /// Of the shadow filter, along each side.
    pub shadow_taps: u32,
    pub z_up: bool,
}

impl Look {
    /// Whether only shading can tell how much of what is behind it shows.
    pub fn covers_itself(&self) -> bool {
        let unknown = Features::NOT_MIXED | Features::PREMULTIPLIED | Features::DISTANCE_FADE | Features::SDF;
        let is_projected = self.taps.get(Slot::Opacity).is_some_and(|tap| tap.source >= Coordinates::Object);
        let is_painted = self.features.contains(Features::CUSTOM) || is_projected;
        self.features.intersects(unknown) || self.features.contains(Features::OWN_ALPHA) && is_painted
    }

    /// `lit` is `shade.wesl` with its lights chosen.
    pub fn shading(&self, lit: Variant, single: bool, multisampled: bool, blended: bool) -> Variant {
        let (truth, lit_behind) = (lit.has("UNSHADED") || lit.has("RAYS"), lit.has("BEHIND"));
        let glossy = self.glossy && lit.has("REFLECTIONS") && !blended && !lit.has("TRACED");
        let own_cover = lit.has("PATHS") && self.covers_itself();
        // Solid surfaces and cut-outs share a shader, since the rasteriser has dealt with alpha.
        let (features, taps) = match blended || own_cover || lit.has("BEAMS") {
            true => (self.features, self.taps.clone()),
            false => (self.features - Features::OF_ALPHA - Features::SDF, self.taps.without(Slot::Opacity)),
        };
        // The ground truth is the same at every quality.
        let most_taps = if lit.has("TRUTH") || lit.has("PATHS") { 1 } else { self.texture_taps };
        let variant = taps.specialise((features - Features::OF_DEPTH - Features::HASHED).specialise(lit), most_taps);
        let variant = self.shader.iter().fold(variant, |variant, shader| variant.source(Variant::USER, &shader.source));
        let variant = self.graph.iter().fold(variant, |variant, graph| variant.source("graph", graph));
        let switches = [("REFRACTS", self.refracts && !truth && !lit_behind), ("Z_UP", self.z_up), ("SINGLE", single)];
        let switches = switches.into_iter().chain([
            ("MULTISAMPLED", multisampled),
            ("OWN_COVER", own_cover),
            ("FRAGMENTS", blended),
            ("SCREEN_MIRROR", glossy),
        ]);
        switches.fold(variant, |variant, (name, on)| variant.flag(name, on))
    }

    pub fn raster(
        &self,
        (coverage, clipped): (Coverage, bool),
        purpose: Purpose,
        depth_only: bool,
        multisampled: bool,
    ) -> Variant {
        let (has, blended) = (|any| self.features.intersects(any), coverage == Coverage::Blended);
        let seen = matches!(purpose, Purpose::Color | Purpose::Behind | Purpose::Mirror);
        // What shading may yet make visible must not be cut.
        let unknown = has(Features::PREMULTIPLIED | Features::SDF | Features::CUSTOM);
        let alpha = coverage == Coverage::Cutout || blended && has(Features::OWN_ALPHA) && !unknown;
        let map = self
            .taps
            .get(Slot::Opacity)
            .filter(|tap| alpha && has(Features::OWN_ALPHA) && tap.source < Coordinates::Object);
        let (peeled, stencil) = (purpose == Purpose::Behind, has(Features::STENCIL) && !depth_only | blended);
        let tested = alpha || clipped || peeled || stencil || has(Features::POINTS);
        let mut kept = Features::STROKES | Features::POINTS | Features::COPIES | Features::IMPOSTOR | Features::FOLIAGE;
        if alpha {
            kept |= (Features::OF_VERTICES - Features::FLAT - Features::TANGENTS) | Features::OWN_ALPHA;
        }
        if purpose != Purpose::Shadow && purpose != Purpose::Shelter {
            kept |= Features::BIASED | Features::ON_TOP;
        }
        let switches = [
            ("DEPTH_ONLY", depth_only && !blended),
            ("FRAGMENTS", blended),
            ("TESTED", tested),
            ("MULTISAMPLED", multisampled && (tested || blended)),
            ("ALPHA", alpha),
            ("OPACITY_MAP", map.is_some()),
            ("PLACED_OPACITY", map.is_some_and(|tap| tap.placed)),
            ("MASK", alpha && has(Features::MASK | Features::SDF | Features::SOFT_MASK)),
            ("HASHED", alpha && seen && !blended && has(Features::HASHED)),
            ("DITHERED", alpha && purpose == Purpose::Shadow && has(Features::PARTIAL)),
            ("HALF", alpha && !seen && purpose != Purpose::Shadow && has(Features::PARTIAL)),
            ("FADES", has(Features::COPIES) && (alpha || blended)),
            ("UNDITHERED", has(Features::COPIES) && purpose == Purpose::Truth),
            ("STENCIL", stencil),
            ("INSIDE", stencil && has(Features::INSIDE)),
            ("MARKS", purpose == Purpose::Marks),
            ("COVERS", purpose == Purpose::Shelter && !depth_only),
            ("PEELED", peeled),
            ("CLIPPED", clipped),
            ("REFRACTS", peeled && self.refracts),
        ];
        let channel = map.map_or(0, |tap| if let Reading::Channel(channel) = tap.reading { channel.into() } else { 4 });
        let variant =
            (self.features & kept).specialise(Variant::new("visibility")).constant("OPACITY_CHANNEL", channel);
        let variant = variant.constant("OPACITY_SET", map.map_or(0, |tap| tap.source as u32));
        let variant = variant.constant("DITHER_SIDE", self.shadow_taps);
        switches.into_iter().fold(variant, |variant, (name, on)| variant.flag(name, on))
    }
}
