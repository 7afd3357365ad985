//! Materials as shaders see them: the features that specialise a shader, and the record that it reads.

use crate::assets::{Attributes, Factors, Kind, Map, Material, Reading, StencilUse};
use crate::gpu::Variant;
use crate::scene::{AlphaMode, Blend, Coordinates, LayerGuide, Shading, Slot, SlotKind, Topology};
use glam::{Vec2, Vec3};
use std::sync::{Arc, LazyLock};

/// The texels of a record that hold its maps' layers, a byte for each.
const LAYER_TEXELS: usize = 2;
/// Those that the simplest materials have, and that a batch of one instance has in its uniform.
pub const EARLY_TEXELS: usize = 8;
const FIRST_PLACEMENT: usize = LAYER_TEXELS + size_of::<Factors>() / 16;
/// Glass that is smoother than this blurs nothing.
const POLISHED: f32 = 0.04;

macro_rules! features {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        bitflags::bitflags! {
            /// Each name is a flag in the shaders.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Features: u64 { $(const $name = 1 << Bit::$name as u64;)* }
        }
    };
}

features! {
    UVS SECOND_UVS MORE_UVS TANGENTS VERTEX_COLORS FLAT STROKES POINTS
    EMISSIVE CHECKER UNLIT SHADOW_CATCHER UNSHADOWED NO_DECALS LAMBERT CUSTOM
    OWN_ALPHA MASK SOFT_MASK HASHED ADD SUBTRACT MULTIPLY PREMULTIPLIED DISTANCE_FADE PROXIMITY_FADE
    ON_TOP BIASED PARTIAL STENCIL INSIDE
    FINISHED SPECULAR CLEARCOAT SHEEN ANISOTROPY IRIDESCENCE TRANSMISSION VOLUME DISPERSION FROSTED TRANSLUCENT
    SUBSURFACE RIM TOON PARALLAX LAYERED LAYER_UP LAYER_VERTEX SDF
    COPIES IMPOSTOR FOLIAGE TERRAIN WATER GRAPH
}

impl Features {
    /// From one to another in the list above, and with both.
    const fn span(first: Self, last: Self) -> Self {
        Self::from_bits_retain(2 * last.bits() - first.bits())
    }

    pub const OF_VERTICES: Self = Self::span(Self::UVS, Self::POINTS);
    pub const OF_ALPHA: Self = Self::span(Self::OWN_ALPHA, Self::PROXIMITY_FADE);
    pub const OF_DEPTH: Self = Self::span(Self::ON_TOP, Self::INSIDE);
    pub const OF_LAYERS: Self = Self::span(Self::SPECULAR, Self::TOON);
    pub const NOT_MIXED: Self = Self::span(Self::ADD, Self::MULTIPLY);
    /// These read only the early texels of a record, and the next.
    const SIMPLE: Self =
        Self::span(Self::UVS, Self::LAMBERT).difference(Self::STROKES).difference(Self::CUSTOM).union(Self::PARTIAL);

    pub fn of(material: &Material, attributes: Attributes, shows_uvs: bool) -> Self {
        let (factors, maps, custom) = (&material.factors, &material.maps, material.shader.is_some());
        let uses = |source| maps.values().any(|map| map.placement.source == source);
        let (checker, stretched) = (factors.checker != [0.0; 4], factors.anisotropy > 0.0);
        let textured = !maps.is_empty() || checker || stretched || custom || shows_uvs;
        let leans = stretched || maps.keys().any(|slot| slot.kind() == SlotKind::Normal);
        // A mesh's tangents were made for its own maps, and suit others only if those lie straight.
        let turned = |map: &Map| {
            let (axes, normal) = (map.placement.transform.matrix2, matches!(map.reading, Reading::Normal { .. }));
            normal && map.model.is_some() && (axes.x_axis.y != 0.0 || axes.x_axis.x < 0.0 || axes.y_axis.y < 0.0)
        };
        let (glass, solid) = (factors.transmission > 0.0, factors.thickness > 0.0);
        let translucent = factors.diffuse_transmission > 0.0 || factors.backlight != Vec3::ZERO;
        let (layered, distances) = (factors.layer_amount > 0.0, factors.sdf_range > 0.0 && material.has(Slot::Opacity));
        let on_planes = maps.get(&Slot::Opacity).is_some_and(|map| {
            map.placement.source >= Coordinates::Object || attributes.uv_sets == 0 && map.model.is_some()
        });
        let masked = material.alpha == AlphaMode::Mask && factors.cutoff > 0.0 && !distances;
        let own_specular = (factors.ior, factors.specular, factors.specular_color) != (1.5, 1.0, Vec3::ONE);
        let switches = [
            (Self::UVS, attributes.uv_sets > 0 && (textured || attributes.colors)),
            (Self::SECOND_UVS, attributes.uv_sets > 1 && uses(Coordinates::Uv1)),
            (Self::MORE_UVS, attributes.uv_sets > 2 && (uses(Coordinates::Uv2) || uses(Coordinates::Uv3))),
            (Self::TANGENTS, attributes.tangents && leans && !maps.values().any(turned)),
            (Self::VERTEX_COLORS, attributes.colors),
            (Self::FLAT, !attributes.normals || material.flat),
            (Self::STROKES, attributes.is_strokes()),
            (Self::POINTS, attributes.topology == Topology::Points),
            (Self::EMISSIVE, factors.emissive * factors.emissive_strength != Vec3::ZERO),
            (Self::CHECKER, checker),
            (Self::UNLIT, material.unlit || attributes.is_strokes() && !attributes.normals),
            (Self::SHADOW_CATCHER, material.shadow_catcher),
            (Self::UNSHADOWED, material.unshadowed),
            (Self::NO_DECALS, material.refuses_decals),
            (Self::LAMBERT, material.shading == Shading::Lambert),
            (Self::CUSTOM, custom),
            (Self::OWN_ALPHA, masked || matches!(material.alpha, AlphaMode::Blend | AlphaMode::Hashed)),
            (Self::MASK, masked && !custom && !on_planes),
            (Self::SOFT_MASK, masked && (custom || on_planes)),
            (Self::HASHED, material.alpha == AlphaMode::Hashed && !custom && !on_planes),
            (Self::ADD, material.blend == Blend::Add),
            (Self::SUBTRACT, material.blend == Blend::Subtract),
            (Self::MULTIPLY, material.blend == Blend::Multiply),
            (Self::PREMULTIPLIED, material.blend == Blend::Premultiplied),
            (Self::DISTANCE_FADE, factors.distance_fade != Vec2::ZERO),
            (Self::PROXIMITY_FADE, factors.proximity_fade > 0.0),
            (Self::ON_TOP, material.on_top),
            (Self::BIASED, factors.depth_offset != 0.0 || factors.priority != 0.0 || material.overlay),
            (
                Self::PARTIAL,
                factors.opacity * factors.shade < 1.0
                    || glass
                    || material.alpha != AlphaMode::Opaque && !masked && !distances,
            ),
            (Self::STENCIL, matches!(material.stencil, Some(StencilUse::Inside | StencilUse::Outside))),
            (Self::INSIDE, material.stencil == Some(StencilUse::Inside)),
            (Self::SPECULAR, own_specular || material.has(Slot::Specular) || material.has(Slot::SpecularColor)),
            (Self::CLEARCOAT, factors.clearcoat > 0.0),
            (Self::SHEEN, factors.sheen_color != Vec3::ZERO),
            (Self::ANISOTROPY, stretched),
            (Self::IRIDESCENCE, factors.iridescence > 0.0),
            (Self::TRANSMISSION, glass),
            (Self::VOLUME, solid && (glass || translucent)),
            (Self::DISPERSION, solid && glass && factors.dispersion > 0.0),
            (Self::FROSTED, glass && factors.roughness > POLISHED),
            (Self::TRANSLUCENT, translucent),
            (Self::SUBSURFACE, factors.subsurface != Vec3::ZERO),
            (Self::RIM, factors.rim != Vec3::ZERO),
            (Self::TOON, material.shading == Shading::Toon),
            (Self::PARALLAX, factors.parallax > 0.0 && material.has(Slot::Height)),
            (Self::LAYERED, layered),
            (Self::LAYER_UP, layered && material.layer_guide == Some(LayerGuide::Up)),
            (Self::LAYER_VERTEX, layered && material.layer_guide == Some(LayerGuide::Vertex)),
            (Self::SDF, distances),
            (Self::COPIES, matches!(material.kind, Kind::Copies | Kind::Impostor)),
            (Self::IMPOSTOR, material.kind == Kind::Impostor),
            (Self::FOLIAGE, material.foliage),
            (Self::TERRAIN, material.kind == Kind::Terrain),
            (Self::WATER, material.kind == Kind::Water),
            (Self::GRAPH, material.extras.graph.is_some()),
        ];
        let mut features: Self = switches.into_iter().filter(|(_, on)| *on).map(|(feature, _)| feature).collect();
        if features.contains(Self::UNLIT) {
            features -= Self::OF_LAYERS;
        }
        let baked = material.has(Slot::Light) || material.has(Slot::BentNormal);
        features.set(Self::FINISHED, baked || features.intersects(Self::span(Self::SPECULAR, Self::SDF)));
        features
    }

    pub fn specialise(self, variant: Variant) -> Variant {
        self.iter_names().fold(variant.source("record", &RECORD), |variant, (name, _)| variant.flag(name, true))
    }
}

/// Adds a material's record to a table, as far as a shader with these features reads it.
pub fn write_record(
    table: &mut Vec<[u32; 4]>,
    material: &Material,
    factors: &Factors,
    features: Features,
    layers: [u8; 32],
) {
    table.extend(bytemuck::cast::<_, [[u32; 4]; LAYER_TEXELS]>(layers));
    let placed = material.maps.iter().rfind(|(_, map)| map.placement.transform != glam::Affine2::IDENTITY);
    let simple = Features::SIMPLE.contains(features) && placed.is_none() && material.stencil.is_none();
    let simple = simple && material.maps.keys().all(|slot| *slot <= Slot::Glossiness);
    let numbers: [[u32; 4]; FIRST_PLACEMENT - LAYER_TEXELS] = bytemuck::cast(*factors);
    table.extend(&numbers[..if simple { EARLY_TEXELS + 1 } else { FIRST_PLACEMENT } - LAYER_TEXELS]);
    for slot in placed.iter().flat_map(|(last, _)| &Slot::ALL[..=**last as usize]) {
        let [a, b, c, d, x, y] =
            material.maps.get(slot).map_or([0.0; 6], |map| map.placement.transform.to_cols_array());
        table.extend(bytemuck::cast::<_, [[u32; 4]; 2]>([a, b, c, d, x, y, 0.0, 0.0]));
    }
}

/// The shader module that reads [`Factors`]. Whatever goes unused is never loaded.
static RECORD: LazyLock<Arc<str>> = LazyLock::new(|| {
    let (mut members, mut values, mut first) = (String::new(), String::new(), 4 * LAYER_TEXELS);
    for (name, count) in Factors::FIELDS {
        let part = |word: usize, count: usize| format!("t{}.{}", word / 4, &"xyzw"[word % 4..][..count]);
        let (kind, value) = match count {
            1 => ("f32".into(), part(first, 1)),
            2..=4 => (format!("vec{count}f"), part(first, *count)),
            _ => {
                let texels: Vec<_> = (0..count / 4).map(|index| part(first + 4 * index, 4)).collect();
                (format!("array<vec4f, {}>", texels.len()), format!("array({})", texels.join(", ")))
            }
        };
        (members, values, first) = (members + &format!("{name}: {kind}, "), values + ", " + &value, first + count);
    }
    let load = |texel: usize| {
        let reader = if texel < EARLY_TEXELS { "early_texel" } else { "record_texel" };
        format!("let t{texel} = bitcast<vec4f>({reader}(address, {texel}));\n")
    };
    let loads: String = (LAYER_TEXELS..FIRST_PLACEMENT).map(load).collect();
    format!(
        "import package::lib::material::{{early_texel, record_texel}};
        const FIRST_PLACEMENT: u32 = {FIRST_PLACEMENT};
        struct Material {{ address: u32, {members} }}
        fn material_at(address: u32) -> Material {{ {loads} return Material(address{values}); }}"
    )
    .into()
});
