//! Materials as shaders see them: the features that specialise a shader, and the numbers that it reads.

use super::residency::ResidentModel;
use crate::assets::{Alpha, Attributes, Material, Model, Slot};
use crate::gpu::Variant;
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3};

/// Where a blended surface starts to count in depth, ids and shadows.
const BLEND_CUTOFF: f32 = 0.5;

bitflags::bitflags! {
    /// Each name is a flag in the shaders.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        const COLOR_MAP = 1 << Slot::Color as u32;
        const NORMAL_MAP = 1 << Slot::Normal as u32;
        const SURFACE_MAP = 1 << Slot::Surface as u32;
        const EMISSIVE_MAP = 1 << Slot::Emissive as u32;
        const OCCLUSION_MAP = 1 << Slot::Occlusion as u32;
        const SURFACE_IN_NORMAL = 1 << 5;
        const OCCLUSION_IN_COLOR = 1 << 6;
        const PLACED_MAPS = 1 << 7;
        const EMISSIVE = 1 << 8;
        const CHECKER = 1 << 9;
        const UNLIT = 1 << 10;
        const FADE = 1 << 11;
        const UVS = 1 << 12;
        const SECOND_UVS = 1 << 13;
        const VERTEX_COLORS = 1 << 14;
        const FLAT = 1 << 15;
        const SHADOW_CATCHER = 1 << 16;
        const WEATHER_MASK = 1 << 17;
    }
}

impl Features {
    /// What the alpha test needs.
    pub const OF_CUTOUTS: Self =
        Self::COLOR_MAP.union(Self::PLACED_MAPS).union(Self::UVS).union(Self::SECOND_UVS).union(Self::VERTEX_COLORS);

    pub fn of(material: &Material, attributes: Attributes, shows_uvs: bool) -> Self {
        let mapped = material.maps.iter().enumerate().filter(|(_, map)| map.is_some());
        let mut features = Self::from_bits_retain(mapped.map(|(slot, _)| 1 << slot).sum());
        let placed =
            |map: &crate::assets::Map| map.placement.uv_set != 0 || map.placement.transform != Affine2::IDENTITY;
        let switches = [
            (
                Self::UVS,
                attributes.uvs
                    && (!features.is_empty()
                        || material.checker.is_some()
                        || material.weather_mask.is_some()
                        || shows_uvs),
            ),
            (Self::SURFACE_IN_NORMAL, material.surface_in_normal),
            (Self::OCCLUSION_IN_COLOR, material.occlusion_in_color),
            (Self::PLACED_MAPS, material.maps.iter().flatten().any(placed)),
            (Self::EMISSIVE, material.emissive != Vec3::ZERO),
            (Self::CHECKER, material.checker.is_some()),
            (Self::UNLIT, material.unlit),
            (Self::SHADOW_CATCHER, material.shadow_catcher),
            (Self::WEATHER_MASK, material.weather_mask.is_some()),
            (Self::FADE, material.alpha == Alpha::Fade),
            (Self::SECOND_UVS, attributes.second_uvs),
            (Self::VERTEX_COLORS, attributes.colors),
            (Self::FLAT, !attributes.normals),
        ];
        switches.into_iter().for_each(|(feature, on)| features.set(feature, on));
        features
    }

    pub fn specialise(self, variant: Variant) -> Variant {
        self.iter_names().fold(variant, |variant, (name, _)| variant.flag(name, true))
    }
}

/// How a surface gets into the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Coverage {
    Solid,
    Cutout,
    Blended,
    Absent,
}

/// A surface's coverage in colour, and where it can only be there or not. Tests that every texel
/// passes, or that none does, are left out.
pub fn coverage(material: &Material, attributes: Attributes, model: &Model) -> [Coverage; 2] {
    let greatest = material.color.w;
    let least = || match material.map(Slot::Color) {
        _ if material.alpha == Alpha::Fade => greatest,
        _ if attributes.vertex_alpha => 0.0,
        map => greatest * map.map_or(1.0, |map| model.textures[map.texture].least_alpha()),
    };
    let against = |cutoff: f32| match () {
        () if greatest < cutoff => Coverage::Absent,
        () if least() >= cutoff => Coverage::Solid,
        () => Coverage::Cutout,
    };
    match material.alpha {
        _ if material.shadow_catcher => [Coverage::Solid, Coverage::Absent],
        Alpha::Opaque => [Coverage::Solid; 2],
        Alpha::Mask { cutoff } => [against(cutoff); 2],
        _ if greatest <= 0.0 => [Coverage::Absent; 2],
        _ if least() >= 1.0 => [Coverage::Solid; 2],
        _ => [Coverage::Blended, against(BLEND_CUTOFF)],
    }
}

/// What `material_at` reads in `lib/material.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialData {
    color: [f32; 4],
    emissive: Vec3,
    cutoff: f32,
    factors: [f32; 4],
    /// Colour and normal, surface and emissive, occlusion; then a byte for each share of the weather, and porosity.
    layers: [u32; 4],
    checker_color: [f32; 4],
    placements: [[[f32; 4]; 2]; Slot::COUNT + 2],
}

impl MaterialData {
    pub fn new(material: &Material, model: &ResidentModel) -> Self {
        let [color, normal, surface, emissive, occlusion] =
            material.maps.map(|map| map.map_or(0, |map| model.places[map.texture].1));
        let rows = |transform: Affine2, uv_set: usize| {
            let [a, b, c, d, x, y] = transform.to_cols_array();
            [[a, c, x, uv_set as f32], [b, d, y, 0.0]]
        };
        let (checker_color, squares) = material.checker.unwrap_or_default();
        let placement = |slot: usize| match material.maps.get(slot) {
            Some(Some(map)) => rows(map.placement.transform, map.placement.uv_set),
            _ if slot > Slot::COUNT => rows(material.weather_mask.unwrap_or_default().1, 0),
            _ => rows(squares, 0),
        };
        // The top value of the byte says that porosity follows roughness.
        let porosity = material.porosity.map_or(1.0, |porosity| porosity * 254.0 / 255.0);
        let weathering = material.weathering.extend(porosity).to_array().map(crate::color::to_byte);
        Self {
            color: material.color.into(),
            emissive: material.emissive,
            cutoff: if let Alpha::Mask { cutoff } = material.alpha { cutoff } else { BLEND_CUTOFF },
            factors: [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength],
            layers: [color | normal << 16, surface | emissive << 16, occlusion, u32::from_le_bytes(weathering)],
            checker_color: checker_color.extend(0.0).into(),
            placements: std::array::from_fn(placement),
        }
    }
}
