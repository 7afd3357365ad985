// The one lighting function. All radiance is multiplied by the exposure, to suit half floats.
import package::constants::{PLAIN_SUNS, SHADOWED_SUNS, SHADOW_TAPS};
@if(OUTDOORS) import package::lib::air::{key_visibility, to_local};
@if(AREAS) import package::lib::areas::area_source;
import package::lib::clusters::{Grid, cluster_at, listed};
import package::lib::indirect::indirect_light;
import package::lib::lamps::{Lamp, lamp_at, lamp_intensity, lamp_window};
import package::lib::math::unit;
import package::lib::response::{Response, answered, reflected, response_of};
@if(CONTACT) import package::lib::shadows::contact_shadow;
import package::lib::shadows::{Sun, lamp_shadow, sun_shadow};
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};

struct Lights {
    // Those with shadows come first.
    suns: array<Sun, 4>,
    // Stands for what falls from the sky.
    shelter: Sun,
    grid: Grid,
    up: vec3f,
    // The ground's radiance, and by how much that exceeds what it hides of the environment.
    ground: vec3f,
    ground_gain: vec3f,
    // The roughness at which reflections of the picture end.
    glossy: f32,
    // From frame pixels to texels of the occlusion image.
    occlusion_offset: vec2f,
    occlusion_last: vec2i,
    occlusion_scale: f32,
}

var<uniform> lights: Lights;
// What waves or leaves make of the suns' light, beside its shadows.
var<private> sun_filter: f32 = 1.0;

// `pixel` is the metres that one spans.
fn lamp_light(lamp: Lamp, surface: Surface, response: Response, pixel: f32, shaped: bool) -> vec3f {
    let offset = lamp.position - surface.position;
    let distance_squared = max(dot(offset, offset), 1e-12);
    var toward = offset * inverseSqrt(distance_squared);
    var lux = lamp_intensity(lamp, -toward, pixel * inverseSqrt(distance_squared), shaped) / distance_squared;
    var lobes = vec3(-1.0);
    @if(AREAS) if shaped {
        let source = area_source(lamp, surface, response);
        toward = select(toward, source[0].xyz, lamp.form > 0.0);
        lux = select(lux, lamp.intensity * source[0].w, lamp.form > 0.0);
        lobes = select(lobes, source[1].xyz, lamp.form > 0.0);
    }
    return answered(surface, response, toward, lobes) * lux * lamp_window(lamp, distance_squared);
}

// `clouded` is what the weather leaves of the sky's own light.
fn sun_light(sun: Sun, surface: Surface, response: Response, clouded: f32) -> vec3f {
    @if(OUTDOORS) return reflected(surface, response, sun.toward) * sun.illuminance * mix(1.0, clouded, sun.from_sky);
    @if(!OUTDOORS) return reflected(surface, response, sun.toward) * sun.illuminance;
}

// Where a light's shadow is looked up. Light that comes through a surface is taken where it went in.
fn entry_point(seen: Surface, toward: vec3f) -> Surface {
    var surface = seen;
    @if(TRANSLUCENT || SUBSURFACE || TRANSMISSION || RIM) {
        let side = select(1.0, -1.0, dot(seen.normal, toward) < 0.0);
        surface.normal *= side;
        surface.smooth_normal *= side;
        surface.face_normal *= side;
        surface.position += toward * max(seen.subsurface.a, seen.thickness * f32(side < 0.0));
    }
    return surface;
}

fn with_contact(lit: f32, surface: Surface, toward: vec3f) -> f32 {
    @if(CONTACT && !FRAGMENTS && !TRANSLUCENT && !SUBSURFACE && !TRANSMISSION) return lit * contact_shadow(surface, toward);
    @if(!CONTACT || FRAGMENTS || TRANSLUCENT || SUBSURFACE || TRANSMISSION) return lit;
}

fn shadowed_sun_light(sun: Sun, surface: Surface, response: Response, clouded: f32, occluded: f32) -> vec3f {
    let lit = with_contact(sun_shadow(sun, entry_point(surface, sun.toward), SHADOW_TAPS), surface, sun.toward);
    return sun_light(sun, surface, response, clouded) * select(1.0, lit, occluded != 0.0);
}

// With `occluded` 0, nothing casts a shadow.
fn direct_light(surface: Surface, response: Response, occluded: f32) -> vec3f {
    var light = vec3(0.0);
    @if(LAMPS) let cluster = cluster_at(surface.position);
    @if(LAMPS) let pixel = pixel_size(surface.depth) * inverseSqrt(max(dot(surface.face_normal, surface.to_eye), 0.05));
    var clouded = 1.0;
    @if(OUTDOORS) { clouded = key_visibility(to_local(surface.position)); }
    // Written out, since the driver does not unroll a loop around the cascades' own.
    @if(SHADOWED_SUN_0) { light += shadowed_sun_light(lights.suns[0], surface, response, clouded, occluded); }
    @if(SHADOWED_SUN_1) { light += shadowed_sun_light(lights.suns[1], surface, response, clouded, occluded); }
    @if(SHADOWED_SUN_2) { light += shadowed_sun_light(lights.suns[2], surface, response, clouded, occluded); }
    @if(SHADOWED_SUN_3) { light += shadowed_sun_light(lights.suns[3], surface, response, clouded, occluded); }
    @if(PLAIN_SUNS_PRESENT) for (var index = SHADOWED_SUNS; index < SHADOWED_SUNS + PLAIN_SUNS; index++) {
        light += sun_light(lights.suns[index], surface, response, clouded);
    }
    @if(WATERS || IMPOSTOR) { light *= sun_filter; }
    @if(LAMP_SHADOWS) for (var index = cluster.shadowed; index < cluster.shaped; index++) {
        let lamp = lamp_at(listed(index));
        let toward = unit(lamp.position - surface.position);
        let lit = with_contact(lamp_shadow(lamp, entry_point(surface, toward), SHADOW_TAPS), surface, toward);
        light += lamp_light(lamp, surface, response, pixel, true) * select(1.0, lit, occluded != 0.0);
        if index + 1 >= cluster.shaped { break; }
    }
    @if(SHAPED_LAMPS) for (var index = cluster.shaped; index < cluster.plain; index++) {
        light += lamp_light(lamp_at(listed(index)), surface, response, pixel, true);
        if index + 1 >= cluster.plain { break; }
    }
    @if(PLAIN_LAMPS) for (var index = cluster.plain; index < cluster.decals; index++) {
        light += lamp_light(lamp_at(listed(index)), surface, response, pixel, false);
        if index + 1 >= cluster.decals { break; }
    }
    return light;
}

fn radiance_of(surface: Surface, pixel: vec2f) -> vec3f {
    @if(UNLIT) return surface.color.rgb;
    @if(!UNLIT) {
        let response = response_of(surface);
        var occluded = 1.0;
        @if(UNSHADOWED) { occluded = 0.0; }
        // Negative lights take nothing from a glow.
        return max(direct_light(surface, response, occluded) + indirect_light(surface, response, pixel, 1.0), vec3(0.0)) + surface.emissive * view.exposure * (1.0 - response.coat);
    }
}

// The share of the light on a matte grey surface here that other objects take away.
fn caught_shadow(seen: Surface, pixel: vec2f) -> f32 {
    var surface = seen;
    surface.color = vec4(0.3);
    surface.metallic = 0.0;
    surface.roughness = 1.0;
    let response = response_of(surface);
    let open = direct_light(surface, response, 0.0) + indirect_light(surface, response, pixel, 0.0);
    let left = direct_light(surface, response, 1.0) + indirect_light(surface, response, pixel, 1.0);
    let weights = vec3(0.2126, 0.7152, 0.0722);
    return saturate(dot(open - left, weights) / max(dot(open, weights), 1e-20));
}
