// The rays of a bake, and what is kept of their hits. Positions are relative to the bake's own origin.
import package::lib::math::{PI, TAU, hash4, octahedral, pack_light, unfolded, unit, unpack_light};

// Each point's rays fall into this many bins along each side of an equal-area map.
const BINS: u32 = 8;
const MISSED: f32 = 1e30;

struct Bake {
    // Of the box, each of length 1.
    axes: mat3x3f,
    // Half its sides.
    size: vec3f,
    // Along each side of a bin.
    rays: u32,
    counts: vec3u,
    // Of the picture of all rays.
    width: u32,
    // The plane of the ground, and its colour; alpha is 1 if there is one.
    ground: vec4f,
    ground_color: vec4f,
    // The sky's sun: the way to it, and its exposed lux.
    toward_sun: vec3f,
    // Nits in one unit of the bake's own light.
    unit: f32,
    sunlight: vec3f,
    exposure: f32,
    // Where its points start in the atlas of all grids.
    first: u32,
    // Metres that a ray starts off a surface.
    lift: f32,
    total: u32,
    suns: u32,
}

var<uniform> bake: Bake;

fn grid_point(number: u32, counts: vec3u) -> vec3f {
    let cell = vec3(number % counts.x, number / counts.x % counts.y, number / (counts.x * counts.y));
    return (vec3f(cell) + 0.5) / vec3f(counts) * 2.0 - 1.0;
}

// In the box's axes. Rays of one bin have neighbouring numbers.
fn binned_direction(number: u32, rays: u32) -> vec3f {
    let own = vec2(number % (rays * rays), number / (rays * rays) % (BINS * BINS));
    let cell = vec2(own.y % BINS, own.y / BINS) * rays + vec2(own.x % rays, own.x / rays);
    // Clarberg's (2008) octahedral map.
    let at = (vec2f(cell) + hash4(vec3(number, 1, 2)).xy * 0.996 + 0.002) / f32(BINS * rays) * 2.0 - 1.0;
    let height = 1.0 - abs(at.x) - abs(at.y);
    let radius = 1.0 - abs(height);
    let angle = 0.25 * PI * ((abs(at.y) - abs(at.x)) / max(radius, 1e-6) + 1.0);
    return vec3(vec2(cos(angle), sin(angle)) * sign(at) * radius * sqrt(2.0 - radius * radius), sign(height) * (1.0 - radius * radius));
}

// An origin and a direction. A PANORAMA is an equirectangular picture.
fn bake_ray(pixel: vec2u) -> mat2x3f {
    @if(PANORAMA) {
        let angles = (vec2f(pixel) + 0.5) * (TAU / f32(bake.width)) - vec2(PI, 0.0);
        return mat2x3(vec3(0.0), vec3(cos(angles.x) * sin(angles.y), cos(angles.y), sin(angles.x) * sin(angles.y)));
    }
    @if(!PANORAMA) {
        let number = min(pixel.y * bake.width + pixel.x, bake.total - 1);
        let point = grid_point(number / (BINS * BINS * bake.rays * bake.rays), bake.counts);
        return mat2x3(bake.axes * (point * bake.size), bake.axes * binned_direction(number, bake.rays));
    }
}

struct Spot {
    distance: f32,
    albedo: vec3f,
    // It shows its albedo as it is.
    unlit: bool,
    normal: vec3f,
    // Its radiance from its own glow and from the bake's lights; and for an albedo of 1, from a lux of the sky's sun.
    own: vec3f,
    sun: f32,
}

fn pack_spot(spot: Spot) -> vec4u {
    let normal = pack4x8snorm(vec4(octahedral(spot.normal), 0.0, 0.0)) | (pack2x16float(vec2(0.0, spot.sun)));
    return vec4(pack4x8unorm(vec4(sqrt(saturate(spot.albedo)), f32(spot.unlit))), normal, pack_light(spot.own), bitcast<u32>(spot.distance));
}

fn unpack_spot(words: vec4u) -> Spot {
    let albedo = unpack4x8unorm(words.x);
    let normal = unit(unfolded(unpack4x8snorm(words.y).xy));
    return Spot(bitcast<f32>(words.w), albedo.rgb * albedo.rgb, albedo.a > 0.5, normal, unpack_light(words.z), unpack2x16float(words.y).y);
}
