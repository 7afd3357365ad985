//! The lights that a shader is specialised for.

use crate::gpu::Variant;
use crate::render::sky::Effects;

bitflags::bitflags! {
    /// Each name is a flag in the shaders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Lit: u32 {
        /// The three classes of lamp: with shadows; with an area or a slide; and the rest.
        const LAMP_SHADOWS = 1;
        const SHAPED_LAMPS = 1 << 1;
        const PLAIN_LAMPS = 1 << 2;
        const AREAS = 1 << 3;
        const SLIDES = 1 << 4;
        /// The first sun is the sky's, and has shadow maps.
        const KEY_SHADOWS = 1 << 5;
        const ENVIRONMENT_MAP = 1 << 6;
        const GROUND_BOUNCE = 1 << 7;
        const AMBIENT_BOXES = 1 << 8;
        const GRIDS = 1 << 9;
        const PROBES = 1 << 10;
        const SOFT_SUNS = 1 << 11;
        const SOFT_LAMPS = 1 << 12;
        const CONTACT = 1 << 13;
        const DECALS = 1 << 14;
        const DECAL_COLORS = 1 << 15;
        const DECAL_GLOWS = 1 << 16;
        const DECAL_MASKS = 1 << 17;
        const DECAL_ROUGHNESS = 1 << 18;
        const DECAL_NORMALS = 1 << 19;
        /// The view is not the camera's.
        const MIRRORED = 1 << 20;
        /// And reads the cascades that the camera would.
        const IN_WATER = 1 << 21;
    }
}

impl Lit {
    pub const LAMPS: Self = Self::LAMP_SHADOWS.union(Self::SHAPED_LAMPS).union(Self::PLAIN_LAMPS);
    /// Those that points in the air know.
    pub const OF_MOTES: Self = Self::from_bits_retain(Self::ENVIRONMENT_MAP.bits() - 1);
    pub const OF_AMBIENT: Self = Self::from_bits_retain(Self::PROBES.bits() - Self::ENVIRONMENT_MAP.bits());
    pub const OF_DECALS: Self = Self::from_bits_retain(Self::MIRRORED.bits() - Self::DECALS.bits());
    /// In the order of a decal's maps.
    pub const DECAL_MAPS: [Self; 5] =
        [Self::DECAL_COLORS, Self::DECAL_GLOWS, Self::DECAL_MASKS, Self::DECAL_ROUGHNESS, Self::DECAL_NORMALS];

    pub fn specialise(self, variant: Variant) -> Variant {
        let variant = variant.flag("LAMPS", self.intersects(Self::LAMPS));
        let variant = variant.flag("VOLUMES", self.intersects(Self::AMBIENT_BOXES | Self::GRIDS));
        self.iter_names().fold(variant, |variant, (name, _)| variant.flag(name, true))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rig {
    pub shadowed_suns: u32,
    pub plain_suns: u32,
    /// Bilinear taps along each side of the shadow filter.
    pub shadow_taps: u32,
    /// A flag of `lib/debug.wesl`.
    pub show: Option<&'static str>,
    pub effects: Effects,
    pub lit: Lit,
    /// Rays find every shadow, so there are no maps.
    pub is_unmapped: bool,
}

impl Rig {
    /// For a shader that lights points in the air, and knows some of the effects.
    pub fn for_air(self, module: &'static str, known: Effects) -> Variant {
        (self.effects & known).specialise((self.lit & Lit::OF_MOTES).specialise(Variant::new(module)))
    }

    pub fn with_suns(self, variant: Variant) -> Variant {
        let suns = ["SHADOWED_SUN_0", "SHADOWED_SUN_1", "SHADOWED_SUN_2", "SHADOWED_SUN_3"];
        suns[..self.shadowed_suns as usize]
            .iter()
            .fold(variant, |variant, name| variant.flag(name, true))
            .constant("SHADOWED_SUNS", self.shadowed_suns)
            .constant("PLAIN_SUNS", self.plain_suns)
            .flag("PLAIN_SUNS_PRESENT", self.plain_suns > 0)
    }

    /// Gives `shade.wesl`.
    pub fn specialise(self, occlusion: bool) -> Variant {
        let variant = (self.lit - Lit::KEY_SHADOWS).specialise(self.with_suns(Variant::new("shade")));
        (self.effects & (Effects::OF_SURFACES | Effects::OF_WATER))
            .specialise(variant)
            .constant("SHADOW_TAPS", self.shadow_taps)
            .flag("SCREEN_OCCLUSION", occlusion)
            .flag("SHOW", self.show.is_some())
            .flag(self.show.unwrap_or_default(), self.show.is_some())
    }
}
