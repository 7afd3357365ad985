//! Every shader variant must link and validate, with no device.

use super::lights::Rig;
use super::materials::Features;
use super::resolve::{self, Layers, Options};
use super::sky::{self, Effects};
use super::{Show, environment, occlusion, shading, visibility};
use crate::gpu::Variant;
use crate::scene::{Aov, Occlusion, Tonemap};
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

fn features(switches: &[bool]) -> Features {
    Features::all().iter().zip(switches).filter(|(_, on)| **on).map(|(feature, _)| feature).collect()
}

/// Those of `known` that are switched on, with the ones that they imply.
fn effects(known: Effects, switches: &[bool]) -> Effects {
    let chosen: Effects = known.iter().zip(switches).filter(|(_, on)| **on).map(|(effect, _)| effect).collect();
    let implied = [
        (Effects::OF_SURFACES, Effects::OUTDOORS),
        (Effects::RIPPLES | Effects::REFLECTIONS, Effects::WET),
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

fn validate(variants: impl IntoIterator<Item = Variant>) {
    let variants: HashSet<_> = variants.into_iter().collect();
    assert!(!variants.is_empty());
    variants.par_iter().for_each(Variant::validate);
}

#[test]
fn visibility_and_binning() {
    let cutouts = all::<5>()
        .map(|on| Features::OF_CUTOUTS.iter().zip(on).filter(|(_, on)| *on).map(|(feature, _)| feature).collect());
    let raster =
        |cutout| all().map(move |[depth_only, multisampled]| visibility::variant(cutout, depth_only, multisampled));
    validate(cutouts.map(Some).chain([None]).flat_map(raster));
    validate(all().flat_map(|[shared, multisampled]| {
        [shading::classify_variant(multisampled), shading::gather_variant(shared, multisampled)]
    }));
}

#[test]
fn shading_and_blending() {
    const MATERIAL: usize = Features::all().bits().count_ones() as usize;
    let flags: Vec<_> = Aov::views().into_iter().filter_map(|aov| Show::View(aov).flag()).collect();
    let mut shows = flags.into_iter().flat_map(|flag| [None, Some(flag)]).chain([Show::Facing.flag()]).cycle();
    validate(covering::<{ MATERIAL + 21 }>().flat_map(|switches| {
        let (features, on) = (features(&switches), &switches[MATERIAL..]);
        let rig = Rig {
            shadowed_suns: u32::from(on[0]) * (1 + 3 * u32::from(!on[1])),
            plain_suns: 3 * u32::from(on[1]),
            shadowed_lamps: on[2],
            plain_lamps: on[3],
            shadow_taps: 2 + u32::from(on[4]),
            environment_map: on[5],
            show: shows.next().flatten(),
            effects: if on[10] && !on[7] { effects(Effects::OF_SURFACES, &on[11..]) } else { Effects::empty() },
            key_shadows: false,
        };
        let lit = rig.specialise("shade", on[6]).flag("TRUTH", on[7]);
        [shading::shade_variant(lit, features, on[8], on[9]), features.specialise(rig.specialise("blend", false))]
    }));
}

#[test]
fn screen_passes() {
    validate([false, true].map(environment::prefilter_variant));
    validate([Variant::new("enlarge")]);
    validate(
        all().map(|[depth, whole, multisampled]| super::debug::dump_variant(depth, whole && !depth, multisampled, 1)),
    );
    validate(
        [false, true].into_iter().flat_map(|multisampled| occlusion::variants(&Occlusion::default(), multisampled)),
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
            outdoors @ ..,
        ]: [bool; 19] = switches;
        resolve::variant(
            Options {
                tonemap,
                backdrop,
                backdrop_map,
                black,
                data,
                linear,
                deep,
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
    validate(all().flat_map(|[multisampled, sharp_sky]| sky::reflections::variants(multisampled, sharp_sky)));
    validate(all::<9>().flat_map(|on| {
        let effects = effects(Effects::OF_THE_AIR | Effects::SHELTER, &on[5..]);
        let rig = Rig { key_shadows: on[0], shadowed_lamps: on[1], plain_lamps: on[2], effects, ..Rig::default() };
        let samples = on[3].then_some(if on[4] { 4 } else { 1 });
        let sprites = sky::sprites::KINDS.map(|(kind, ..)| sky::sprites::variant(kind, rig, samples, on[0] != on[1]));
        sky::fog::variants(rig, on[3], on[4]).into_iter().chain(sprites)
    }));
}
