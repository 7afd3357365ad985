//! Every shader variant must link and validate, with no device.

use super::coverage::{Coverage, Purpose};
use super::lights::{Lit, Rig};
use super::look::Look;
use super::materials::Features;
use super::present::{Output, Touches};
use super::resolve::{self, Layers, Options, Tallying};
use super::sky::{self, Effects};
use super::taps::Taps;
use super::trace::{self, Traits};
use super::{Show, environment, occlusion, probes, puffs, reflections, shading};
use crate::assets::{Attributes, Map, Material, Placement, Reading, StencilUse, SurfaceShader};
use crate::gpu::Variant;
use crate::scene::{
    AlphaMode, Aov, Blend, Coordinates, LayerGuide, Occlusion, Shading, Slot, SlotKind, Tonemap, Topology,
};
use rayon::prelude::*;
use std::collections::HashSet;

/// Every combination of `N` switches.
fn all<const N: usize>() -> impl Iterator<Item = [bool; N]> {
    (0..1_u32 << N).map(|bits| std::array::from_fn(|switch| bits >> switch & 1 == 1))
}

/// For shaders with too many switches to combine them all: each alone, each alone off, and random mixes
/// enough to meet every setting of any four together.
fn covering<const N: usize>() -> impl Iterator<Item = [bool; N]> {
    let random = (1..=640_u64).map(|seed| twox_hash::XxHash3_128::oneshot(&seed.to_le_bytes()) as u64);
    let patterns = (0..=N).flat_map(|switch| [1 << switch, !(1 << switch)]).chain(random);
    patterns.map(|bits: u64| std::array::from_fn(|switch| bits >> switch & 1 == 1))
}

/// Those of `known` that are switched on, with the ones that they imply.
fn effects(known: Effects, switches: &[bool]) -> Effects {
    let chosen: Effects = known.iter().zip(switches).filter(|(_, on)| **on).map(|(effect, _)| effect).collect();
    let implied = [
        (Effects::OF_SURFACES - Effects::BOUNCE - Effects::REFLECTIONS, Effects::OUTDOORS),
        (Effects::RIPPLES, Effects::WET),
        (Effects::BEYOND_MAP, Effects::BEYOND),
        (Effects::SUN_DISC | Effects::MOON_DISC | Effects::STARS, Effects::SKY),
    ];
    implied
        .into_iter()
        .filter(|(causes, _)| chosen.intersects(*causes))
        .map(|(_, effect)| effect)
        .chain([chosen])
        .collect()
}

/// Those of `known` that are switched on, without the ones that nothing would call for.
fn lit(known: Lit, switches: &[bool]) -> Lit {
    let chosen: Lit = known.iter().zip(switches).filter(|(_, on)| **on).map(|(flag, _)| flag).collect();
    let needs = [
        (Lit::AREAS | Lit::SLIDES, Lit::LAMP_SHADOWS | Lit::SHAPED_LAMPS),
        (Lit::SOFT_LAMPS | Lit::CONTACT, Lit::LAMP_SHADOWS),
        (Lit::DECAL_MAPS.into_iter().collect(), Lit::DECALS),
    ];
    needs.into_iter().filter(|(_, any)| !chosen.intersects(*any)).fold(chosen, |left, (flags, _)| left - flags)
}

fn validate(variants: impl IntoIterator<Item = Variant>) {
    let variants: HashSet<_> = variants.into_iter().collect();
    assert!(!variants.is_empty());
    variants.par_iter().for_each(Variant::validate);
}

/// A material with some of its settings away from their defaults, on some kind of mesh.
fn look(seed: u64) -> Look {
    let mut random = (0_u64..).map(|turn| twox_hash::XxHash3_128::oneshot(bytemuck::bytes_of(&[seed, turn])) as usize);
    let mut below = |count: usize| random.next().unwrap_or(0) % count;
    let (mut material, rarity) = (Material::default(), [2, 4, 16][below(3)]);
    for number in bytemuck::cast_slice_mut::<_, f32>(std::slice::from_mut(&mut material.factors)) {
        *number = if below(rarity) == 0 { 0.5 } else { *number };
    }
    for slot in Slot::ALL {
        let reading = match slot.kind() {
            SlotKind::Number => [Reading::Channel(3), Reading::Median][below(2)],
            SlotKind::Normal => Reading::Normal { green_down: below(2) == 0, spread: below(2) == 0 },
            _ => Reading::Whole,
        };
        let source =
            [Coordinates::Uv0, Coordinates::Uv1, Coordinates::Uv3, Coordinates::Object, Coordinates::World][below(5)];
        let placement =
            Placement { source, transform: glam::Affine2::from_angle(below(2) as f32), ..Placement::default() };
        let map = Map { model: None, texture: below(2), placement, reading };
        material.maps.extend((below(rarity) == 0).then_some((*slot, map)));
    }
    material.alpha = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend, AlphaMode::Hashed][below(4)];
    material.blend = [Blend::Mix, Blend::Add, Blend::Subtract, Blend::Multiply, Blend::Premultiplied][below(5)];
    material.shading = [Shading::Physical, Shading::Lambert, Shading::Toon][below(3)];
    material.stencil = [None, Some(StencilUse::Inside), Some(StencilUse::Outside)][below(3)];
    material.layer_guide = [None, Some(LayerGuide::Up), Some(LayerGuide::Vertex)][below(3)];
    [material.unlit, material.shadow_catcher, material.unshadowed, material.on_top] = [(); 4].map(|()| below(6) == 0);
    let own = "import package::lib::paint::{Paint, Point}; import package::lib::custom::custom_texture;
        fn square(x: f32) -> f32 { return x; }
        fn surface(point: Point, paint: Paint) -> Paint { _ = square(custom_texture(point.uv).x); return paint; }";
    material.shader = (below(4) == 0).then(|| SurfaceShader { source: own.into() }.into());
    let topology = [Topology::Triangles, Topology::Triangles, Topology::Lines, Topology::Points][below(4)];
    let [normals, tangents, colors, z_up, refracts] = [(); 5].map(|()| below(2) == 0);
    let attributes = Attributes { topology, normals, tangents, uv_sets: below(5), colors, vertex_alpha: false };
    let (features, taps) =
        (Features::of(&material, attributes, false), Taps::new(&material, attributes.uv_sets, |_| (0, 0)));
    let refracts = refracts && features.contains(Features::TRANSMISSION);
    let (glossy, texture_taps) = (below(2) == 0 && !material.unlit, 1 + below(2) as u32);
    Look {
        features,
        taps,
        shader: material.shader,
        refracts,
        glossy,
        texture_taps,
        shadow_taps: 3,
        z_up,
        ..Look::default()
    }
}

#[test]
fn visibility_and_binning() {
    use Coverage::{Blended, Cutout, Solid};
    use Purpose::{Behind, Color, Marks, Shadow, Shelter, Truth};
    let uses = [(Blended, Color, true), (Blended, Behind, true)].into_iter().chain(
        [Solid, Cutout].into_iter().flat_map(|coverage| {
            let kinds = [
                (Color, false),
                (Behind, false),
                (Truth, false),
                (Truth, true),
                (Shadow, true),
                (Shelter, true),
                (Shelter, false),
                (Marks, false),
            ];
            kinds.map(|(purpose, depth_only)| (coverage, purpose, depth_only))
        }),
    );
    validate((0..800).zip(uses.cycle()).map(|(seed, (coverage, purpose, depth_only))| {
        look(seed).raster(
            (coverage, seed % 5 == 0),
            purpose,
            depth_only,
            seed % 3 > 0 && (!depth_only || coverage == Blended),
        )
    }));
    validate(all().flat_map(|[shared, multisampled]| {
        [shading::classify_variant(multisampled), shading::gather_variant(shared, multisampled, shared || multisampled)]
    }));
}

#[test]
fn shading_and_blending() {
    let flags: Vec<_> = Aov::views().into_iter().filter_map(|aov| Show::View(aov).flag()).collect();
    let mut shows = flags.into_iter().flat_map(|flag| [None, Some(flag)]).chain([Show::Facing.flag()]).cycle();
    validate(covering::<46>().zip(0..).map(|(on, seed)| {
        let (show, is_truth, is_bake) = (shows.next().flatten(), on[7], seed % 16 == 1 && !on[7]);
        let rig = Rig {
            shadowed_suns: u32::from(on[0]) * (1 + 3 * u32::from(!on[1])),
            plain_suns: 3 * u32::from(on[1]),
            shadow_taps: 2 + u32::from(on[4]),
            show,
            effects: if on[10] { effects(Effects::OF_SURFACES, &on[12..]) } else { Effects::empty() },
            lit: lit(Lit::all(), &on[24..]),
            is_unmapped: false,
        };
        let rig = if is_truth || is_bake { Rig::default() } else { rig };
        let (blended, bounces) = (on[11] && !is_truth && !is_bake, on[6] && !on[11] && show.is_none());
        let effects = if bounces { rig.effects } else { rig.effects - Effects::BOUNCE };
        let effects =
            if rig.lit.contains(Lit::MIRRORED) { effects - Effects::FOG_VOLUME - Effects::VEIL } else { effects };
        let variant = Rig { effects, ..rig }.specialise(on[6]).flag("UNSHADED", is_truth);
        let has_truth = is_truth || on[2] && !is_bake && !blended;
        let variant = variant
            .flag("TRUTH", has_truth)
            .flag("HITS", has_truth && on[6])
            .flag("ALBEDO", has_truth && on[3])
            .flag("NORMALS", has_truth && on[5]);
        if is_truth && on[4] {
            return look(seed).shading(
                super::beams::variants(on[5], lit(Lit::OF_DECALS, &on[24..]))[1].clone(),
                on[8],
                false,
                false,
            );
        }
        let variant =
            variant.flag("RAYS", is_bake).flag("PANORAMA", is_bake && on[2]).flag("GLOWING", is_bake && on[3]);
        look(seed).shading(variant.flag("PLANAR", on[5] && !is_bake), on[8], on[9] && !is_bake, blended)
    }));
    validate([false, true].into_iter().map(|fronts| super::beams::variants(fronts, Lit::empty())[0].clone()));
}

#[test]
fn scenery() {
    let scene = crate::scene::typed(serde_json::json!({ "terrain": {} }));
    let graph = crate::land::Land::of(&scene).unwrap().unwrap().shader(&scene).unwrap().source;
    let kinds = [
        Features::TERRAIN | Features::GRAPH | Features::FLAT,
        Features::WATER | Features::SPECULAR | Features::FINISHED,
        Features::COPIES
            | Features::IMPOSTOR
            | Features::FOLIAGE
            | Features::MASK
            | Features::OWN_ALPHA
            | Features::FLAT,
        Features::COPIES,
        Features::GRAPH,
    ];
    let variants = covering::<20>().take(200).zip(0..).flat_map(|(on, seed): (_, u64)| {
        let (kind, any) = (kinds[seed as usize % 5], look(seed));
        let own = if seed % 5 < 3 { Look::default() } else { any.clone() };
        let features = (own.features - Features::STROKES - Features::POINTS) | kind;
        let look = Look { features, graph: Some(graph.clone()), texture_taps: 1, shadow_taps: 3, z_up: on[0], ..own };
        let outdoors = effects(Effects::OF_SURFACES - Effects::BOUNCE, &on[8..]);
        let effects = match (on[1], on[2]) {
            (true, true) => outdoors & (Effects::OUTDOORS | Effects::WET) | Effects::WATERS | Effects::UNDERWATER,
            (_, true) if outdoors.contains(Effects::OUTDOORS) => outdoors | Effects::WATERS | Effects::SHARP_SKY,
            _ => outdoors | Effects::WATERS,
        };
        let lit = Rig { shadowed_suns: on[3].into(), shadow_taps: 3, effects, ..Rig::default() }.specialise(on[4]);
        let lit = if on[5] && on[6] {
            Rig::default().specialise(false).flag("TRUTH", true).flag("UNSHADED", true)
        } else {
            lit.flag("PLANAR", on[5])
        };
        let blended = kind.contains(Features::WATER) && !lit.has("TRUTH");
        let (coverage, purpose) = (
            [Coverage::Solid, Coverage::Cutout][usize::from(on[1])],
            [Purpose::Color, Purpose::Shadow, Purpose::Truth][seed as usize % 3],
        );
        [
            look.shading(lit, on[6], on[7], blended),
            look.raster((coverage, on[2]), purpose, purpose == Purpose::Shadow, on[7] && purpose == Purpose::Color),
        ]
    });
    validate(variants.chain([false, true].into_iter().flat_map(super::culling::variants)));
}

#[test]
fn paths() {
    let kinds = [Features::empty(), Features::empty(), Features::COPIES | Features::FOLIAGE];
    validate(covering::<51>().take(300).zip(0..).flat_map(|(on, seed): (_, u64)| {
        let mut look = look(seed);
        look.features |= kinds[seed as usize % 3];
        let mut traits: Traits = Traits::all().iter().zip(&on[36..]).filter(|(_, on)| **on).map(|it| it.0).collect();
        let implied = [
            (look.features.contains(Features::TRANSMISSION | Features::VOLUME), Traits::MEDIA),
            (traits.contains(Traits::TINTS), Traits::VEILS),
        ];
        traits.extend(implied.into_iter().filter_map(|(is_needed, each)| is_needed.then_some(each)));
        let known = Effects::OF_SURFACES - Effects::BOUNCE - Effects::REFLECTIONS;
        let lit = lit(Lit::OF_MOTES | Lit::OF_DECALS | Lit::ENVIRONMENT_MAP, &on[16..]);
        let rig = Rig { effects: effects(known, &on[6..]), lit, shadow_taps: 3, ..Rig::default() };
        let [cast, follow, bounce] = traits.variants(rig);
        let tallied = rig.specialise(false).flag("TALLIED", true);
        let spawning = traits.specialise(tallied.clone(), lit).flag("ADAPTIVE", on[0]).flag("SPLIT", on[50]);
        let first = look.shading(if on[4] && on[5] { tallied } else { spawning }, on[1], on[2], on[3]);
        look.features -= Features::STROKES | Features::POINTS;
        [cast, follow, first, look.shading(bounce, on[1], false, false)]
    }));
    let settles = [false, true].map(|blended| Variant::new("trace/settle").flag("FRAGMENTS", blended));
    let rest = [Variant::new("trace/swatch"), Variant::new("trace/follow").flag("SORT", true)];
    validate(trace::tally_variants().chain(settles).chain(rest));
}

#[test]
fn bakes_and_particles() {
    use probes::baker::pass;
    validate(
        ["CAST", "WALLS", "SOFTEN", "GATHER", "SPREAD", "BLEND", "SURVEY"].map(|name| pass(name, false, Lit::empty())),
    );
    validate(all().flat_map(|[panorama, lamps, first, second]| {
        let lights = lit(Lit::SHAPED_LAMPS | Lit::AREAS | Lit::SLIDES, &[lamps, first, second]);
        let around = lit(Lit::ENVIRONMENT_MAP | Lit::AMBIENT_BOXES | Lit::GRIDS, &[lamps, first, second]);
        let live = pass("LIVE", false, around & Lit::ENVIRONMENT_MAP);
        [pass("CAST", panorama, Lit::empty()), pass("LIGHT", panorama, lights), pass("SHOW", true, around), live]
    }));
    validate(covering::<22>().take(200).flat_map(|on| {
        let kinds = puffs::Kinds { particles: on[0], pictures: on[0] && on[1], halos: on[2] || !on[0] };
        let (effects, lit) = (effects(Effects::OF_THE_AIR | Effects::HAZE, &on[8..]), lit(Lit::all(), &on[12..]));
        let rig = Rig { shadowed_suns: on[3].into(), plain_suns: on[4].into(), effects, lit, ..Rig::default() };
        puffs::variants(kinds, rig, on[5].then_some(if on[6] { 4 } else { 1 }), on[7])
    }));
}

#[test]
fn screen_passes() {
    validate([false, true].map(environment::prefilter_variant));
    validate(["enlarge", "halve", "sheen", "stamp"].map(Variant::new));
    validate(
        all().map(|[depth, whole, multisampled]| super::debug::dump_variant(depth, whole && !depth, multisampled, 1)),
    );
    validate(
        all().flat_map(|[multisampled, bounce]| occlusion::variants(&Occlusion::default(), multisampled, (bounce, 2))),
    );
    let tonemaps = [Tonemap::None, Tonemap::Neutral, Tonemap::Aces, Tonemap::Agx, Tonemap::Filmic];
    validate(covering().zip(tonemaps.into_iter().cycle()).map(|(switches, tonemap)| {
        let [
            backdrop,
            backdrop_map,
            linear,
            deep,
            first,
            last,
            opaque,
            blended,
            multisampled,
            catchers,
            black,
            data,
            probe,
            behind,
            outdoors @ ..,
        ]: [bool; 23] = switches;
        resolve::variant(
            Options {
                output: (last && !behind && !probe && !black).then_some(Output {
                    tonemap,
                    touches: Touches::empty(),
                    data,
                    linear,
                    deep,
                }),
                to_film: last && !behind && probe,
                backdrop,
                tallying: (!behind && black && !probe)
                    .then_some(Tallying::Adds { adaptive: deep })
                    .or((catchers && !opaque).then_some(Tallying::Settled)),
                backdrop_map,
                probe,
                behind: behind && last,
                mirrored: behind && last && data,
                black,
                energy: linear,
                blurred: deep,
                first,
                last,
                effects: effects(Effects::OF_THE_PICTURE, &outdoors),
            },
            Layers { opaque, blended, multisampled, catchers },
        )
    }));
}

#[test]
fn sky_and_weather() {
    validate(["SHADE", "HALVE"].map(|name| sky::light::pass(name, Effects::empty())));
    validate(all::<6>().map(|on| sky::light::pass("PROBE", effects(Effects::OF_THE_SKY, &on) & Effects::OF_THE_SKY)));
    let seen = Effects::OF_THE_SKY | Effects::OF_THE_AIR;
    validate(all::<8>().map(|on| sky::light::pass("VIEW", effects(seen, &on) & seen)));
    validate(all().flat_map(|[multisampled, sharp_sky]| reflections::variants(24, multisampled, sharp_sky)));
    validate(covering::<15>().flat_map(|on| {
        let effects = effects(Effects::OF_THE_AIR | Effects::SHELTER, &on[5..]);
        let rig = Rig { lit: lit(Lit::OF_MOTES, &on[9..]), effects, ..Rig::default() };
        let samples = on[3].then_some(if on[4] { 4 } else { 1 });
        let sprites = sky::sprites::KINDS.map(|(kind, ..)| sky::sprites::variant(kind, rig, samples, on[0] != on[1]));
        sky::fog::variants(rig, on[3], on[4]).into_iter().skip((!rig.lit.intersects(Lit::LAMPS)).into()).chain(sprites)
    }));
}

#[test]
fn effects_of_the_camera() {
    let flagged = |module, names: &[&'static str], on: &[bool]| {
        names.iter().zip(on).fold(Variant::new(module), |variant, (name, on)| variant.flag(name, *on))
    };
    let filters =
        ["PLAIN", "SUM", "DEFOCUS", "STREAKS", "TEMPORAL", "FXAA", "ENLARGE", "REDUCE", "SHARPEN", "WARP", "WARP"];
    let flags = [
        "PIXELATE",
        "DISTORTION",
        "ABERRATION",
        "HEAT_HAZE",
        "ZOOM_BLUR",
        "GLOW",
        "DIRT",
        "SCREEN",
        "CONSERVED",
        "ENERGY",
        "PAST_2",
        "PAST_7",
        "READ_SUM",
        "PRESENT",
    ];
    validate(covering::<30>().zip(filters.into_iter().cycle()).map(|(on, filter)| {
        let touches = Touches::all().iter().zip(&on[16..]).filter(|(_, on)| **on).map(|(touch, _)| touch).collect();
        let output = Output { tonemap: Tonemap::Neutral, touches, data: false, linear: on[14], deep: on[15] };
        output.specialise(flagged("post", &flags, &on).flag(filter, true))
    }));
    validate(all().map(|[geometry, multisampled, moves, marks, is_trail]| {
        super::guide::variant(geometry.then_some(if multisampled { 4 } else { 1 }), [moves, marks, is_trail])
    }));
    let steps = ["BRIGHT", "REDUCE", "QUARTER", "LEVEL", "OPENING", "GHOSTS", "SMEAR", "RAYS", "SOURCE", "SHAFTS"];
    validate(steps.into_iter().flat_map(|step| [false, true].map(|adds| super::glow::variant(step, adds))));
    validate(["SPLIT", "HALVE", "BLADES", "CIRCLE"].map(|flag| flagged("defocus", &[flag], &[true])));
    validate(all::<1>().map(|on| flagged("reach", &["SPREAD"], &on)));
}
