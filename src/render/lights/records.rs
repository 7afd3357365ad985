//! Lamps and decals, as `lib/lamps.wesl` and `lib/decals.wesl` read them.

use super::clusters::{Class, Fixtures};
use super::rig::Lit;
use super::slides::Slides;
use crate::scene::LightType;
use crate::world::{Decal, Light};
use glam::{Vec3, Vec4, vec4};

/// `shadow` is its first face's address, its count of faces, its near depth and its strength. Returns its address.
pub fn add_lamp<'a>(
    (fixtures, lit): (&mut Fixtures<'a>, &mut Lit),
    light: &'a Light,
    scale: f32,
    shadow: Option<Vec4>,
    slides: &Slides,
) -> u32 {
    let cone_scale = 1.0 / (light.cone.0.cos() - light.cone.1.cos()).max(1e-6);
    let (cone_scale, cone_offset, form) = match light.kind {
        LightType::Spot => (cone_scale, -light.cone.1.cos() * cone_scale, 0.0),
        LightType::Rectangle => (1.0, 0.0, 2.0),
        kind => (0.0, 1.0, f32::from(kind == LightType::Sphere)),
    };
    let zoom = match &light.slide {
        Some((_, true)) => -1.0,
        _ if light.kind == LightType::Spot => 1.0 / light.cone.1.tan() as f32,
        _ => 0.0,
    };
    let (class, flag) = match shadow {
        Some(_) => (Class::Shadowed, Lit::LAMP_SHADOWS),
        None if light.has_area() || light.slide.is_some() => (Class::Shaped, Lit::SHAPED_LAMPS),
        None => (Class::Plain, Lit::PLAIN_LAMPS),
    };
    *lit |= flag;
    lit.extend(light.has_area().then_some(Lit::AREAS).into_iter().chain(light.slide.as_ref().map(|_| Lit::SLIDES)));
    let record = [
        (light.position - fixtures.origin).extend(light.range.powi(-2)).as_vec4(),
        (light.intensity * scale).extend(cone_offset as f32),
        light.direction.extend(cone_scale).as_vec4(),
        light.right.extend(light.half_size.x).as_vec4(),
        vec4(light.half_size.y as f32, form, slides.layer(light.slide.as_ref().map(|(slide, _)| slide)), zoom),
        shadow.unwrap_or_default(),
        vec4(light.shadows.into(), light.housing.map_or(0.0, |object| object as f32 + 1.0), 0.0, 0.0),
    ];
    fixtures.add_lamp(class, &record, light)
}

pub fn add_decal((fixtures, lit): (&mut Fixtures, &mut Lit), decal: &Decal, slides: &Slides) {
    let (given, [color_map, glow_map, mask, roughness_map, normal_map]) =
        (&decal.settings, decal.maps.each_ref().map(|map| slides.layer(map.as_ref())));
    *lit |= Lit::DECALS;
    lit.extend(Lit::DECAL_MAPS.into_iter().zip(&decal.maps).filter(|(_, map)| map.is_some()).map(|(flag, _)| flag));
    // Below zero, it leaves the surface's own.
    let neutral = |map: f32| if map < 0.0 { -1.0_f32 } else { 1.0 };
    let glow =
        given.emissive.map_or(Vec3::splat(neutral(glow_map).max(0.0)), |color| color.rgb()) * given.emissive_strength;
    let [whole, gone] = given.angle_fade.map(|degrees| degrees.to_radians().cos());
    let record = [
        given.color.map_or(Vec3::splat(neutral(color_map)), |color| color.rgb()).extend(decal.opacity),
        glow.extend(given.roughness.map_or(neutral(roughness_map), |roughness| roughness.0)),
        vec4(
            given.metallic.map_or(-1.0, |metallic| metallic.0),
            given.edge_fade.0,
            gone - 1e-3,
            1.0 / (whole - gone).max(1e-3),
        ),
        vec4(color_map, glow_map, mask, roughness_map),
        vec4(normal_map, given.normal_scale, f32::from(given.round), 0.0),
    ];
    fixtures.add_box(Class::Decal, decal.transform, 0.0, &record);
}
