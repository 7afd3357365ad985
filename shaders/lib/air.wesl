// The air between the camera and a point. Its opacity has a closed form; its colour comes from a table by
// direction (`world/sky/airlight.rs`) or from the fog volume. Radiance is exposed, and local axes have +Y up.
import package::lib::math::{PI, square};

// Metres, as in `airlight.rs`.
const NEAR_SLICES: f32 = 3.0;
const SPACE: f32 = 1e6;
const LEAST_DROP: f32 = 25.0;
// As in `daylight.rs`.
const BEAM_LOSS: f32 = 0.5;

struct Air {
    // Rows from a position to its place in the frame, times w.
    frame_x: vec4f,
    frame_y: vec4f,
    frame_w: vec4f,
    // For the air, the aerosol, the fog and the ground fog; and their densities at the camera.
    inverse_heights: vec4f,
    densities: vec4f,
    // Extinction at the ground, of the same four.
    high: vec3f,
    height: f32,
    low: vec3f,
    z_up: f32,
    fogs: vec2f,
    sun_heading: vec2f,
    // Local, as are the axes across it.
    toward_key: vec3f,
    slice_scale: f32,
    key_right: vec3f,
    slices: f32,
    key_up: vec3f,
    // The path toward the key light for each metre of height.
    slant: f32,
    lobe_tint: vec3f,
    // How far shadows and lamps show in the fog.
    shafts: f32,
    // Lux, before fog and cloud.
    key: vec3f,
    time: f32,
    // What a cloud of droplets at the camera would show without the beam.
    ambient: vec3f,
    orthographic: f32,
    // The radiance of the land around, in shade and from the beam.
    land: vec3f,
    pixel_angle: f32,
    land_beam: vec3f,
    lens_drops: f32,
    forward: vec3f,
    lamp_reach: f32,
    // Wetness, puddles, snow cover, and how hard it rains.
    surface: vec4f,
    ground_offset: vec2f,
    // How many layers of cloud are deep, and how many there are.
    layers: vec2u,
    flash_position: vec3f,
    noise: f32,
    flash_color: vec3f,
    noise_scale: f32,
    noise_offset: vec3f,
    volumes: u32,
    fog_color: vec3f,
    // The mean share of the beam that gets through the clouds.
    sunshine: f32,
    // The part of `high` that is not gas.
    dust: vec3f,
    // Metres from the camera within which the clouds' shadow map has half of its texels.
    shade_core: f32,
    // Metres from the camera down to the lowest object.
    deepest: f32,
    // Directions in the scene's axes, with angular radii; and radiances.
    sun: vec4f,
    moon: vec4f,
    sun_radiance: vec4f,
    moon_radiance: vec4f,
}

var<uniform> air_data: Air;
// Mesa fetches a uniform once a lane inside a loop, so each entry point copies it first.
var<private> air: Air;
var airlight: texture_3d<f32>;
// The mean source to each slice, and the optical depth that noise and volumes add.
var fog_volume: texture_3d<f32>;
// What gets through the clouds, and the height in km at which the rest is lost, times its share.
var cloud_shade: texture_2d<f32>;
// Light and opacity of the clouds; and the inverse distances, per km, at which each quarter of that opacity starts.
var veil_color: texture_2d<f32>;
var veil_depths: texture_2d<f32>;
var air_sampler: sampler;
var noise_map: texture_2d<f32>;
var noise_billows: texture_3d<f32>;
var noise_sampler: sampler;

struct Haze {
    through: vec3f,
    light: vec3f,
    // What the fog alone lets through.
    through_fog: f32,
}

fn load_air() {
    air = air_data;
}

fn to_local(v: vec3f) -> vec3f {
    return select(v, vec3(v.x, v.z, -v.y), air.z_up != 0.0);
}

fn from_local(v: vec3f) -> vec3f {
    return select(v, vec3(v.x, -v.z, v.y), air.z_up != 0.0);
}

fn henyey_greenstein(cosine: f32, g: f32) -> f32 {
    let inverse = inverseSqrt(1.0 + g * g - 2.0 * g * cosine);
    return (1.0 - g * g) / (4.0 * PI) * inverse * inverse * inverse;
}

fn haze_phase(cosine: f32) -> f32 {
    return 0.12 / (4.0 * PI) + 0.83 * henyey_greenstein(cosine, 0.68) + 0.05 * henyey_greenstein(cosine, 0.94);
}

// Metres at the ground's density that a path from the camera amounts to. `gain` is its change in height.
fn columns(gain: f32, distance: f32) -> vec4f {
    let end = air.height + gain;
    let there = exp(-max(end, 0.0) * air.inverse_heights);
    let span = gain * air.inverse_heights;
    let level = abs(span) < vec4(0.02);
    let buried = (min(end, 0.0) - min(air.height, 0.0)) * air.inverse_heights;
    return distance * select((air.densities - there + buried) / select(span, vec4(1.0), level), 0.5 * (air.densities + there), level);
}

fn clear_depth(amounts: vec4f) -> vec3f {
    return air.high * amounts.x + air.low * amounts.y;
}

fn slice_end(slice: f32) -> f32 {
    return select(NEAR_SLICES * (exp2(slice / air.slice_scale) - 1.0), SPACE, slice + 1.5 > air.slices);
}

// The least drop softens the horizon of the land around.
fn distance_to_land(lift: f32, heading: vec3f) -> f32 {
    return min(max(air.height + lift, LEAST_DROP) / max(-heading.y, 1e-9), SPACE);
}

fn slice_place(distance: f32) -> f32 {
    return (log2(1.0 + distance / NEAR_SLICES) * air.slice_scale + 0.5) / air.slices;
}

fn table_uv(heading: vec3f) -> vec2f {
    let turn = dot(heading.xz, air.sun_heading) * inverseSqrt(dot(heading.xz, heading.xz) + 1e-12);
    let place = vec2(sqrt(saturate(0.5 - 0.5 * turn)), 0.5 + 0.5 * sign(heading.y) * sqrt(abs(heading.y)));
    return (place * vec2(23.0, 64.0) + 0.5) / vec2(24.0, 65.0);
}

fn frame_uv(position: vec3f) -> vec2f {
    let point = vec4(position, 1.0);
    return vec2(dot(air.frame_x, point), dot(air.frame_y, point)) / dot(air.frame_w, point);
}

// `heading` is local. `uv` is the ray's place in the frame.
fn haze_along(heading: vec3f, gain: f32, distance: f32, uv: vec2f) -> Haze {
    let amounts = columns(gain, distance);
    var fog = dot(air.fogs, amounts.zw);
    // A ray that dives into shallow fog meets all of it within one slice, so it takes the end of that slice.
    let dive = dot(air.fogs * amounts.zw, saturate(-0.2 * gain * air.inverse_heights.zw - 0.2));
    let slice = slice_place(distance) + min(1.5 * dive / (fog + clear_depth(amounts).g + 1e-12), 1.0) / air.slices;
    @if(FOG_VOLUME) let cell = textureSampleLevel(fog_volume, air_sampler, vec3(uv, slice), 0.0);
    @if(FOG_VOLUME) let source = cell.rgb;
    @if(FOG_VOLUME) { fog += cell.a; }
    @if(!FOG_VOLUME) let cell = textureSampleLevel(airlight, air_sampler, vec3(table_uv(heading), slice), 0.0);
    @if(!FOG_VOLUME) let source = cell.rgb + air.lobe_tint * (cell.a * haze_phase(dot(heading, air.toward_key)));
    let through = exp(-max(clear_depth(amounts) + fog, vec3(0.0)));
    return Haze(through, max(source, vec3(0.0)) * (1.0 - through), exp(-max(fog, 0.0)));
}

// Of a surface in the picture, with any cloud before it.
fn haze_before(position: vec3f) -> Haze {
    let along = select(position, air.forward * dot(position, air.forward), air.orthographic != 0.0);
    let distance = max(length(along), 1e-9);
    let uv = frame_uv(position);
    var haze = haze_along(to_local(along / distance), to_local(position).y, distance, uv);
    @if(VEIL) {
        let cloud = textureSampleLevel(veil_color, air_sampler, uv, 0.0);
        let starts = 1000.0 / max(textureSampleLevel(veil_depths, air_sampler, uv, 0.0), vec4(1e-4));
        let lengths = clamp(starts.yzww - starts.xyzz, vec4(1.0), vec4(40.0 + 0.05 * distance));
        let opacity = min(dot(saturate((distance - starts) / lengths), vec4(0.25)), cloud.a);
        haze.light = haze.light * (1.0 - opacity) + cloud.rgb * (opacity / max(cloud.a, 1e-4));
        haze.through *= 1.0 - opacity;
    }
    return haze;
}

// The share of the key light's beam that the clouds let through to a local position.
fn through_clouds(place: vec3f) -> f32 {
    @if(!CLOUD_SHADE) return air.sunshine;
    @if(CLOUD_SHADE) {
        let across = vec2(dot(place, air.key_right), dot(place, air.key_up));
        let shade = textureSampleLevel(cloud_shade, air_sampler, 0.5 + 0.5 * across / (abs(across) + air.shade_core), 0.0);
        let lost_at = 1000.0 * shade.y / max(1.0 - shade.x, 1e-3);
        return mix(shade.x, 1.0, saturate((air.height + place.y - lost_at) / 200.0 + 0.5));
    }
}

// And through the fog too.
fn key_visibility(place: vec3f) -> f32 {
    let above = dot(air.fogs / air.inverse_heights.zw, exp(-max(air.height + place.y, 0.0) * air.inverse_heights.zw));
    return through_clouds(place) * exp(-BEAM_LOSS * air.slant * above);
}
