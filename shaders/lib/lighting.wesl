// The one lighting function. All radiance is multiplied by the exposure, to suit half floats.
import package::constants::{PLAIN_SUNS, SHADOWED_SUNS, SHADOW_TAPS};
import package::lib::air::{key_visibility, to_local};
import package::lib::brdf::{ggx_distribution, ggx_visibility, multiple_scattering, schlick_weight};
import package::lib::environment::{environment, level_for, prefiltered, trilinear_sampler};
import package::lib::math::{PI, square, hidden_zero, unit};
import package::lib::shadows::{LampView, Sun, lamp_shadow, sun_shadow};
import package::lib::surface::Surface;
import package::lib::table::{table_floats, table_words};
import package::lib::view::{pixel_size, view};

const DIELECTRIC_F0: f32 = 0.04;
// A perfect mirror would show a point light in no pixel at all.
const SMOOTHEST_ALPHA: f32 = 0.002;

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
var specular_albedo: texture_2d<f32>;
var irradiance: texture_cube<f32>;
var linear_sampler: sampler;
// Visibility and depth.
var ambient_occlusion: texture_2d<f32>;

// How a surface answers light, from the direction that it is seen in.
struct Response {
    cos_view: f32,
    alpha: f32,
    f0: vec3f,
    // Albedos of the diffuse layer, of one specular bounce and of further ones. For white they add up to 1.
    diffuse: vec3f,
    single: vec3f,
    multiple: vec3f,
}

fn response_of(surface: Surface) -> Response {
    let cos_view = clamp(dot(surface.normal, surface.to_eye), 1e-3, 1.0);
    let size = f32(textureDimensions(specular_albedo).x);
    let uv = (vec2(sqrt(cos_view), surface.roughness) * (size - 1.0) + 0.5) / size;
    let albedo = textureSampleLevel(specular_albedo, linear_sampler, uv, 0.0).xy;
    let color = saturate(surface.color.rgb);
    let coat = multiple_scattering(vec3(DIELECTRIC_F0), albedo);
    let f0 = mix(vec3(DIELECTRIC_F0), color, surface.metallic);
    let diffuse = color * (1.0 - surface.metallic) * (1.0 - DIELECTRIC_F0 * albedo.x - albedo.y - coat);
    let multiple = mix(coat, multiple_scattering(color, albedo), surface.metallic);
    return Response(cos_view, max(square(surface.roughness), SMOOTHEST_ALPHA), f0, diffuse, f0 * albedo.x + albedo.y, multiple);
}

// Radiance toward the eye for unit illuminance from a direction.
fn reflected(surface: Surface, response: Response, toward: vec3f) -> vec3f {
    let cos_light = saturate(dot(surface.normal, toward));
    let half_way = unit(toward + surface.to_eye);
    let fresnel = mix(response.f0, vec3(1.0), schlick_weight(saturate(dot(half_way, toward))));
    let lobe = min(ggx_distribution(surface.normal, half_way, response.alpha), 1e6) * ggx_visibility(response.cos_view, cos_light, response.alpha);
    // A normal map cannot turn a surface to a light that is behind it.
    let horizon = saturate(dot(surface.smooth_normal, toward) * 50.0 + 1.0);
    let bounces = 1.0 + response.multiple / max(response.single, vec3(1e-5));
    return (response.diffuse / PI + lobe * fresnel * bounces) * cos_light * horizon;
}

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

fn shadowed_sun_light(sun: Sun, surface: Surface, response: Response, clouded: f32, occluded: f32) -> vec3f {
    return sun_light(sun, surface, response, clouded) * select(1.0, sun_shadow(sun, surface, SHADOW_TAPS), occluded != 0.0);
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
        light += lamp_light(lamp, surface, response) * select(1.0, lamp_shadow(lamp_view_at(index), lamp.position, lamp.direction, surface, SHADOW_TAPS), occluded != 0.0);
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

fn indirect_light(surface: Surface, response: Response, pixel: vec2f, occluded: f32) -> vec3f {
    var mirrored = vec3(1.0);
    var scattered = vec3(1.0);
    @if(ENVIRONMENT_MAP) {
        // A rough lobe leans toward the normal (Lagarde and de Rousiers 2014).
        let smoothness = 1.0 - response.alpha;
        let lobe = mix(surface.normal, reflect(-surface.to_eye, surface.normal), smoothness * (sqrt(smoothness) + response.alpha));
        mirrored = textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * lobe, level_for(surface.roughness)).rgb;
        scattered = textureSampleLevel(irradiance, linear_sampler, environment.map_from_world * surface.normal, 0.0).rgb;
    }
    var visibility = surface.occlusion;
    @if(SCREEN_OCCLUSION) { visibility = min(visibility, select(1.0, screen_occlusion(pixel, surface), occluded != 0.0)); }
    var diffuse = response.diffuse + response.multiple;
    var specular = response.single;
    @if(SCREEN_OCCLUSION || OCCLUSION_MAP || OCCLUSION_IN_COLOR) {
        // The share of the specular lobe that is open, from the same course notes.
        let open = saturate(pow(response.cos_view + visibility, exp2(-16.0 * response.alpha - 1.0)) - 1.0 + visibility);
        diffuse *= with_bounces(visibility, saturate(surface.color.rgb));
        specular *= with_bounces(open, response.f0);
    }
    return (diffuse * scattered + specular * mirrored) * environment.tint;
}

fn radiance_of(surface: Surface, pixel: vec2f) -> vec3f {
    @if(UNLIT) return surface.color.rgb;
    @if(!UNLIT) {
        let response = response_of(surface);
        return direct_light(surface, response, 1.0) + indirect_light(surface, response, pixel, 1.0) + surface.emissive * view.exposure;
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
