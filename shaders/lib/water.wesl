// Water: its surface, which is blended over what lies under it, and the light within it. See `world/scenery/water.rs`.
@if(OUTDOORS) import package::lib::air::{air, air_sampler, frame_uv};
@if(FRAGMENTS) import package::lib::groups::sample_depths;
@if(SHARP_SKY) import package::lib::heavens::sky_image;
import package::lib::indirect::{ambient, surroundings};
import package::lib::lighting::{lights, sun_filter};
import package::lib::math::{PI, max3, square, unit};
import package::lib::response::response_of;
import package::lib::sampling::{off_the_map, on_the_map, repeating_sampler};
import package::lib::surface::Surface;
import package::lib::view::{linear_depth, pixel_size, view};
@if(RIPPLES) import package::lib::weathering::rain_rings;
import package::record::Material;

const SHORTEST: f32 = 0.11;
const RATIO: f32 = 2.7;
const STEEPEST_WAVE: f32 = 2.5;
const WATER_IOR: f32 = 1.333;
const WAVE_TEXELS: f32 = 256.0;

struct Waters {
    // Two headings of each band: the turn and scale from metres to the map of waves, and their phase times their share.
    bands: array<mat2x4f, 7>,
    // From the camera: the middle, the square of the reach, and the level; and the absorption in a metre.
    pools: array<mat2x4f, 8>,
    // Of the water that the camera is in, with its depth.
    murk: vec4f,
    absorption: vec3f,
    drift: vec2f,
    wind: f32,
    // Of one band.
    slope: f32,
}

var<uniform> waters: Waters;
var wave_map: texture_2d_array<f32>;
var opaque_radiance: texture_2d_array<f32>;
// What `as_water` leaves: the share that the surface passes of what is under it; and what refraction shows there,
// with how far that stands in for what lies straight behind.
var<private> water_passed: vec3f;
var<private> water_bent: vec4f;

// The slope east and south, and the height, in units of their own size. `width` is the pixel's in metres.
fn wave_at(heading: vec4f, place: vec2f, width: f32) -> vec3f {
    let turn = mat2x2(heading.xy, vec2(-heading.y, heading.x));
    let texel = (textureSampleLevel(wave_map, repeating_sampler, place * turn, 0, log2(max(width * length(heading.xy) * WAVE_TEXELS, 1.0))) * 2.0 - 1.0) * STEEPEST_WAVE;
    return vec3(turn * (texel.xy * heading.z + texel.zw * heading.w) / length(heading.xy), texel.z * heading.z - texel.x * heading.w);
}

fn band_at(band: mat2x4f, place: vec2f, width: f32) -> vec3f {
    return wave_at(band[0], place, width) + wave_at(band[1], place, width);
}

// How the ground under water is lit. Light is lost on its way down, and waves gather it in lines.
fn submerged(dry: Surface) -> Surface {
    let place = on_the_map(dry.position);
    var pool = vec4(0.0, 0.0, 0.0, -1e9);
    for (var index = 0; index < 8; index++) {
        let own = waters.pools[index];
        let depth = own[0].w - place.y;
        pool = select(pool, vec4(own[1].rgb, depth), depth > pool.w && dot(place.xz - own[0].xy, place.xz - own[0].xy) < own[0].z);
    }
    let depth = max(pool.w, 0.0);
    var surface = dry;
    // Just above the waterline it is wet.
    let damp = smoothstep(-0.05 - 1.5 * waters.slope, 0.0, pool.w);
    surface.color *= vec4(exp(-1.15 * pool.rgb * depth) * (1.0 - 0.4 * damp * dry.weathering.w), 1.0);
    surface.roughness = select(mix(dry.roughness, min(dry.roughness, 0.4), damp), 1.0, pool.w > 0.0);
    surface.weathering *= f32(pool.w < 0.0);
    surface.occlusion *= exp(-0.5 * pool.g * depth);

    let width = pixel_size(dry.depth) * inverseSqrt(max(dot(dry.face_normal, dry.to_eye), 0.05));
    let strength = saturate(3.0 * depth) * exp(-0.08 * depth) * saturate(1.2 - 7.0 * width) * saturate(60.0 * waters.slope);
    let entry = on_the_map(dry.position + view.eye - view.from_camera).xz + on_the_map(lights.suns[0].toward).xz * (0.8 * depth);
    let bands = array(waters.bands[2], waters.bands[1]);
    if strength > 0.0 {
        let long = band_at(bands[0], entry * 0.6, width);
        let lines = exp2(-3.2 * abs(vec2(long.z, band_at(bands[1], entry * 0.4 + 0.07 * long.xy, width).z)));
        sun_filter *= mix(1.0, 0.3 + 0.75 * (lines.x + lines.y) + 2.2 * lines.x * lines.y, strength);
    }
    return surface;
}

// What deep water shows along a direction, from the camera within it.
fn murk(direction: vec3f) -> vec3f {
    var beam = lights.suns[0].illuminance * saturate(dot(lights.suns[0].toward, lights.up)) / PI;
    @if(OUTDOORS) { beam *= air.sunshine; }
    return waters.murk.rgb * (ambient(lights.up) + beam) * exp(-0.7 * waters.absorption * waters.murk.w) * 3.2 * exp(1.1 * dot(direction, lights.up));
}

// The surface from below: the sky within Snell's window, and the deep around it.
fn from_below(surface: Surface) -> vec3f {
    let out = refract(-surface.to_eye, surface.normal, WATER_IOR);
    let clear = 0.98 * (1.0 - pow(1.0 - saturate(-dot(out, surface.normal)), 4.0));
    var sun = lights.suns[0].illuminance * 6.0 * pow(saturate(dot(out, lights.suns[0].toward)), 90.0);
    @if(OUTDOORS) { sun *= air.sunshine; }
    // Outside it, the waves mirror the bed and the deep by turns.
    let deep = murk(-surface.to_eye) * (0.85 + 0.45 * tanh(clamp(30.0 * dot(surface.normal - surface.face_normal, surface.to_eye), -4.0, 4.0)));
    return mix(deep, surroundings(unit(out) + 1e-3 * lights.up, 0.1) + sun, clear);
}

// The picture of the sky has sharper clouds than its probe.
@if(SHARP_SKY)
fn with_sharp_sky(way: vec3f, roughness: f32, otherwise: vec3f) -> vec3f {
    let uv = frame_uv(way * 1e6);
    let within = saturate(12.0 * min(min(uv.x, 1.0 - uv.x) + 0.08, min(uv.y, 1.0 - uv.y))) * f32(dot(way, air.forward) > 0.0 && view.orthographic == 0.0);
    let share = within * saturate(1.6 - 6.0 * roughness);
    return select(otherwise, mix(otherwise, textureSampleLevel(sky_image, air_sampler, uv, 0.0).rgb, share), share > 0.0);
}

// Metres from a point of the surface down to what a pixel shows, and along the line of sight.
@if(FRAGMENTS)
fn under_pixel(surface: Surface, stored: f32) -> vec2f {
    let path = min(linear_depth(stored) - surface.depth, 1e5) / max(-dot(surface.to_eye, view.forward), 0.05);
    return vec2(abs(dot(surface.to_eye, lights.up)), 1.0) * select(path, 1e5, stored == 0.0);
}

fn as_water(calm: Surface, material: Material, pixel: vec2f) -> Surface {
    let absorption = material.parameters[0].rgb;
    let place = on_the_map(calm.position + view.eye - view.from_camera).xz;
    let facing = max(dot(calm.face_normal, calm.to_eye), 0.003);
    let width = view.footprint * pixel_size(calm.depth) * pow(facing, -0.7);
    // A path takes it for deep.
    @if(PATHS) let depth = 1e3;
    @if(!PATHS) let stored = sample_depths(vec2u(pixel));
    @if(!PATHS) let depth = under_pixel(calm, min(min(stored.x, stored.y), min(stored.z, stored.w))).x;

    // Gusts ruffle it in patches, which drift.
    let gusts = wave_at(vec4(0.0004, 0.00023, 1.0, 0.0), place - 0.6 * waters.drift, width).x + 0.5 * wave_at(vec4(-0.0007, 0.0015, 1.0, 0.0), place - waters.drift, width).x;
    let ruffled = mix(0.25 + 1.1 * smoothstep(-0.9, 1.1, gusts), 1.0 + 0.2 * gusts, smoothstep(3.0, 9.0, waters.wind));
    var sum = vec3(0.0);
    var unseen = 0.0;
    for (var band = 0; band < 7; band++) {
        let wavelength = SHORTEST * pow(RATIO, f32(band));
        let peak = wavelength / material.parameters[1].y;
        let amplitude = material.parameters[0].w * waters.slope * smoothstep(2.2, 0.7, peak) * select(1.0, ruffled, band < 3);
        let shown = smoothstep(0.7, 0.15, width / wavelength);
        sum += band_at(waters.bands[band], place, width) * (amplitude * shown) * vec3(1.0, 1.0, min(peak, 1.0));
        unseen += square(amplitude) * (1.0 - square(shown));
    }
    var slope = sum.xy;
    var rings = vec2(0.0);
    @if(RIPPLES) {
        rings = rain_rings(0.75 * (on_the_map(calm.position).xz + air.ground_offset)) * saturate(1.3 - width * 14.0);
        slope += 0.5 * rings;
        unseen += 0.0015 * air.surface.w * saturate(width * 25.0);
    }
    // The facets that lean away at a slant are hidden, so those that show lean toward the eye.
    let heading = unit(vec3(on_the_map(calm.to_eye).xz, 0.0)).xy;
    let away = dot(slope, heading) - 0.35 * facing;
    slope -= heading * (0.8 * max(away, 0.0) + 0.88 * sqrt(unseen) * exp2(-2.6 * facing * inverseSqrt(unseen + 1e-9))) * f32(dot(calm.face_normal, lights.up) > 0.0);

    var surface = calm;
    surface.normal = unit(calm.face_normal - off_the_map(vec3(slope.x, 0.0, slope.y)));
    surface.roughness = sqrt(sqrt(unseen + 1e-6));

    let lace = wave_at(vec4(0.21, 0.13, 1.0, 0.0), place + 0.5 * slope, width).x + wave_at(vec4(-0.031, 0.047, 1.0, 0.0), place - 0.03 * waters.drift, width).x;
    let surf = 0.012 * material.parameters[1].y * min(waters.wind, 8.0) / 3.0;
    let washed = 1.3 - (depth - 2.5 * surf * sum.z / max(waters.slope, 1e-3) * 0.1) / (min(surf, 0.7) + 0.01);
    let broken = (sum.z / max(waters.slope, 1e-3) - 3.4 + 2.9 * smoothstep(4.0, 22.0, waters.wind)) * 0.9;
    let whitecaps = 1.5e-6 * pow(waters.wind, 3.4) * saturate(6.0 * width / material.parameters[1].y);
    let foam = saturate(material.parameters[1].x * max(smoothstep(0.35, 1.3, min(max(washed, broken), 1.0) + 0.22 * lace), whitecaps) + 0.2 * length(rings));

    var there = depth;
    // It bends what is under it by less where that is shallow.
    @if(!PATHS) {
        let bend = off_the_map(vec3(slope.x, 0.0, slope.y)) * 0.3 * min(depth, 2.5) / pixel_size(calm.depth);
        let bent = vec2u(clamp(pixel + vec2(dot(bend, view.right.xyz), dot(bend, view.forward + view.up.xyz) * sqrt(facing)), vec2(0.0), vec2f(view.size) - 1.0));
        there = under_pixel(calm, sample_depths(bent).x).x;
        let radiance = textureLoad(opaque_radiance, bent, 0, 0);
        water_bent = select(vec4(0.0), vec4(radiance.rgb * radiance.a, saturate(8.0 * min(there, depth) - 0.3)), there > 0.0 && there < 1e3 && radiance.a > 0.0);
    }
    let clear = exp(-absorption * max(mix(depth, there, water_bent.a), 0.0) * inverseSqrt(1.0 - (1.0 - square(facing)) / square(WATER_IOR)));

    surface.color = vec4(mix(calm.color.rgb * (1.0 - clear), vec3(0.75), foam), smoothstep(0.0, 0.025, depth));
    surface.roughness = mix(surface.roughness, 0.7, foam);
    let response = response_of(surface);
    water_passed = clear * (1.0 - foam) * (1.0 - max3(response.single + response.multiple));
    @if(UNDERWATER) { surface.color.a = 1.0; }
    return surface;
}
