// The one lighting function. All radiance is multiplied by the exposure, to suit half floats.
import package::constants::{PLAIN_SUNS, SHADOWED_SUNS, SHADOW_TAPS};
@if(OUTDOORS) import package::lib::air::{key_visibility, to_local};
import package::lib::environment::{environment, level_for, prefiltered, slanted_roughness, trilinear_sampler};
import package::lib::math::{PI, square, hidden_zero, unit};
import package::lib::response::{Response, linear_sampler, reflected, response_of, rim_of};
import package::lib::shadows::{LampView, Sun, lamp_shadow, sun_shadow};
import package::lib::surface::Surface;
import package::lib::table::{table_floats, table_words};
import package::lib::view::{pixel_size, view};

struct Lights {
    // Those with shadows come first, here and among the lamps.
    suns: array<Sun, 4>,
    // Stands for what falls from the sky.
    shelter: Sun,
    shadowed_lamps: u32,
    lamps: u32,
    // From frame pixels to texels of the occlusion image.
    occlusion_offset: vec2f,
    occlusion_last: vec2i,
    occlusion_scale: f32,
}

// A point or spot light.
struct Lamp {
    position: vec3f,
    inverse_range_squared: f32,
    intensity: vec3f,
    cone_offset: f32,
    direction: vec3f,
    cone_scale: f32,
}

var<uniform> lights: Lights;
var lamps: texture_2d<u32>;
var lamp_views: texture_2d<u32>;
var irradiance: texture_cube<f32>;
// Visibility and depth.
var ambient_occlusion: texture_2d<f32>;

fn lamp_at(index: u32) -> Lamp {
    let place = table_floats(lamps, 3 * index);
    let power = table_floats(lamps, 3 * index + 1);
    let aim = table_floats(lamps, 3 * index + 2);
    return Lamp(place.xyz, place.w, power.rgb, power.a, aim.xyz, aim.w);
}

fn lamp_view_at(index: u32) -> LampView {
    let lens = table_floats(lamp_views, 2 * index);
    let words = table_words(lamp_views, 2 * index + 1);
    return LampView(lens.xyz, lens.w, words.x, words.y, bitcast<f32>(words.z));
}

// Range and cone as in KHR_lights_punctual.
fn lamp_falloff(lamp: Lamp, toward: vec3f, distance_squared: f32) -> f32 {
    let window = saturate(1.0 - square(distance_squared * lamp.inverse_range_squared));
    return window * square(saturate(-dot(toward, lamp.direction) * lamp.cone_scale + lamp.cone_offset));
}

fn lamp_light(lamp: Lamp, surface: Surface, response: Response) -> vec3f {
    let offset = lamp.position - surface.position;
    let distance_squared = max(dot(offset, offset), 1e-12);
    let toward = offset * inverseSqrt(distance_squared);
    return reflected(surface, response, toward) * lamp.intensity * (lamp_falloff(lamp, toward, distance_squared) / distance_squared);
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

fn shadowed_sun_light(sun: Sun, surface: Surface, response: Response, clouded: f32, occluded: f32) -> vec3f {
    return sun_light(sun, surface, response, clouded) * select(1.0, sun_shadow(sun, entry_point(surface, sun.toward), SHADOW_TAPS), occluded != 0.0);
}

// With `occluded` 0, nothing casts a shadow.
fn direct_light(surface: Surface, response: Response, occluded: f32) -> vec3f {
    var light = vec3(0.0);
    @if(LAMP_SHADOWS || PLAIN_LAMPS) let counts = vec2(lights.shadowed_lamps, lights.lamps) + hidden_zero(surface.to_eye.x);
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
    @if(LAMP_SHADOWS) for (var index = 0u; index < counts.x; index++) {
        let lamp = lamp_at(index);
        light += lamp_light(lamp, surface, response) * select(1.0, lamp_shadow(lamp_view_at(index), lamp.position, lamp.direction, entry_point(surface, unit(lamp.position - surface.position)), SHADOW_TAPS), occluded != 0.0);
    }
    @if(PLAIN_LAMPS) for (var index = counts.x; index < counts.y; index++) {
        light += lamp_light(lamp_at(index), surface, response);
    }
    return light;
}

// Bilinear, among the texels that lie at the surface's depth.
fn screen_occlusion(pixel: vec2f, surface: Surface) -> f32 {
    let at = (pixel + vec2f(view.origin)) * lights.occlusion_scale + lights.occlusion_offset;
    let corner = floor(at);
    let slant = max(dot(surface.face_normal, surface.to_eye), 0.02);
    let tolerance = 2.0 * pixel_size(surface.depth) / (lights.occlusion_scale * slant);
    var sum = vec2(0.0);
    for (var tap = 0u; tap < 4; tap++) {
        let texel = corner + vec2f(vec2(tap & 1, tap >> 1));
        let found = textureLoad(ambient_occlusion, clamp(vec2i(texel), vec2(0), lights.occlusion_last), 0);
        let nearness = 1.01 - abs(texel - at);
        let gap = min(abs(found.y - surface.depth) / tolerance, 1e4);
        sum += vec2(found.x, 1.0) * nearness.x * nearness.y / (1.0 + square(square(gap)));
    }
    return sum.x / sum.y;
}

// Visibility with the light that occluders of the same albedo give back (Jimenez et al. 2016).
fn with_bounces(visibility: f32, albedo: vec3f) -> vec3f {
    let a = 2.0404 * albedo - 0.3324;
    let b = -4.7951 * albedo + 0.6417;
    let c = 2.7552 * albedo + 0.6903;
    return clamp(((a * visibility + b) * visibility + c) * visibility, vec3(visibility), vec3(1.0));
}

// What a lobe of this roughness sees of the environment.
fn surroundings(direction: vec3f, roughness: f32) -> vec3f {
    @if(ENVIRONMENT_MAP) return textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * direction, level_for(roughness)).rgb * environment.tint;
    @if(!ENVIRONMENT_MAP) return environment.tint;
}

// The mean radiance on a surface that faces this way.
fn ambient(normal: vec3f) -> vec3f {
    @if(ENVIRONMENT_MAP) return textureSampleLevel(irradiance, linear_sampler, environment.map_from_world * normal, 0.0).rgb * environment.tint;
    @if(!ENVIRONMENT_MAP) return environment.tint;
}

// A rough lobe leans toward the normal (Lagarde and de Rousiers 2014).
fn mirror_way(normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    let smoothness = 1.0 - square(roughness);
    return mix(normal, reflect(-to_eye, normal), smoothness * (sqrt(smoothness) + square(roughness)));
}

// The share of a specular lobe that is open, from the same course notes.
fn open_share(cos_view: f32, visibility: f32, alpha: f32) -> f32 {
    return saturate(pow(cos_view + visibility, exp2(-16.0 * alpha - 1.0)) - 1.0 + visibility);
}

fn indirect_light(surface: Surface, response: Response, pixel: vec2f, occluded: f32) -> vec3f {
    var facing = surface.normal;
    @if(BENT_NORMAL_MAP) { facing = unit(surface.bent_normal + surface.normal - surface.smooth_normal); }
    @if(TOON) { facing = -view.forward; }
    let scattered = ambient(facing);
    let way = mirror_way(surface.normal, surface.to_eye, surface.roughness);
    @if(!ANISOTROPY && !TOON) let mirrored = surroundings(way, slanted_roughness(surface.roughness, response.cos_view));
    @if(!ANISOTROPY && TOON) let mirrored = scattered;
    @if(ANISOTROPY) var mirrored = vec3(0.0);
    @if(ANISOTROPY) {
        // A stretched lobe is a row of round ones, from facets that lean along the grain.
        let extra = sqrt(max(square(mix(response.alpha, 1.0, square(surface.grain.w))) - square(response.alpha), 0.0));
        let each = sqrt(max(response.alpha, 0.32 * extra));
        var total = 0.0;
        for (var tap = -2.5; tap < 3.0; tap += 1.0) {
            let facet = unit(surface.normal + surface.grain.xyz * extra * tap * (0.2 + 0.04 * tap * tap));
            let weight = max(dot(facet, surface.to_eye), 0.0) * saturate(4.0 * dot(reflect(-surface.to_eye, facet), surface.normal) + 0.5) + 1e-4;
            mirrored += surroundings(mirror_way(facet, surface.to_eye, surface.roughness), each) * weight;
            total += weight;
        }
        mirrored /= total;
    }
    var visibility = surface.occlusion;
    @if(SCREEN_OCCLUSION) { visibility = min(visibility, select(1.0, screen_occlusion(pixel, surface), occluded != 0.0)); }
    var diffuse = response.diffuse + response.multiple;
    var specular = response.single;
    @if(SCREEN_OCCLUSION || OCCLUSION_MAP || CUSTOM) {
        var open = open_share(response.cos_view, visibility, response.alpha);
        // What is open lies around the bent normal.
        @if(BENT_NORMAL_MAP) { open = mix(smoothstep(-0.3, 0.3, dot(unit(way), surface.bent_normal) - sqrt(1.0 - visibility) + 0.3 * visibility), open, response.alpha); }
        diffuse *= with_bounces(visibility, saturate(surface.color.rgb));
        specular *= with_bounces(open, response.f0);
    }
    var light = diffuse * scattered + specular * mirrored;
    @if(SUBSURFACE) { light += response.diffuse * saturate(surface.subsurface.rgb) * 0.25 * (ambient(-surface.normal) - scattered) * visibility; }
    @if(TRANSLUCENT) { light += response.translucent * ambient(-surface.normal) * visibility; }
    @if(LIGHT_MAP) { light += (response.diffuse + response.multiple + response.single * surface.roughness) * surface.baked / PI; }
    @if(SHEEN || CLEARCOAT) { light *= response.under; }
    @if(SHEEN) { light += response.sheen * scattered * visibility * (1.0 - response.coat); }
    @if(CLEARCOAT) {
        let open = open_share(response.cos_view, visibility, square(surface.coat_roughness));
        light += response.coat * open * surroundings(mirror_way(surface.coat_normal, surface.to_eye, surface.coat_roughness), surface.coat_roughness);
    }
    @if(RIM) { light += rim_of(surface, response) * scattered * visibility; }
    return light;
}

fn radiance_of(surface: Surface, pixel: vec2f) -> vec3f {
    @if(UNLIT) return surface.color.rgb;
    @if(!UNLIT) {
        let response = response_of(surface);
        var occluded = 1.0;
        @if(UNSHADOWED) { occluded = 0.0; }
        return direct_light(surface, response, occluded) + indirect_light(surface, response, pixel, 1.0) + surface.emissive * view.exposure * (1.0 - response.coat);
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
