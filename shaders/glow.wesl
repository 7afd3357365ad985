// The steps of bloom, flare, starburst and shafts. Each reads `film`, and with SO_FAR adds the glow of the earlier ones.
import package::lib::film::{BRIGHTEST, above, color_at, film, film_pixel, film_sampler, polygon_length};
import package::lib::math::{hidden_zero, max3};

// The texels that a panorama has past its left and right edges.
@if(WRAPS) const AROUND: f32 = 4.0;
@if(!WRAPS) const AROUND: f32 = 0.0;

var<uniform> numbers: mat2x4f;
var so_far: texture_2d<f32>;
var glow_out: texture_storage_2d<rgba16float, write>;

// The mean of four taps, each so far aside.
fn tent(image: texture_2d<f32>, uv: vec2f, texels: f32) -> vec3f {
    let aside = texels * vec4(1.0, 1.0, 1.0, -1.0) / vec2f(textureDimensions(image)).xyxy;
    let sum = textureSampleLevel(image, film_sampler, uv - aside.xy, 0.0) + textureSampleLevel(image, film_sampler, uv + aside.xy, 0.0)
        + textureSampleLevel(image, film_sampler, uv - aside.zw, 0.0) + textureSampleLevel(image, film_sampler, uv + aside.zw, 0.0);
    return 0.25 * sum.rgb;
}

// To at least half the size, under a tent. Each texel's shares add up to 1 at any ratio, which keeps the energy.
fn reduced(texel: vec2f, size: vec2f) -> vec3f {
    let whole = vec2f(textureDimensions(film));
    let first = floor((texel - 0.5) * whole / size + 0.5);
    let shares = mat2x4(shares_along(texel.x, first.x, size.x, whole.x, AROUND), shares_along(texel.y, first.y, size.y, whole.y, 0.0));
    let at = vec2i(first);
    let rows = mat4x4(row_at(at, vec2i(whole)) * shares[0], row_at(at + vec2(0, 1), vec2i(whole)) * shares[0], row_at(at + vec2(0, 2), vec2i(whole)) * shares[0], row_at(at + vec2(0, 3), vec2i(whole)) * shares[0]);
    return (rows * shares[1]).rgb;
}

// The same to exactly a quarter of the size, in taps that each take four pixels.
fn quartered(texel: vec2f) -> vec3f {
    let pixel = 1.0 / vec2f(textureDimensions(film));
    var sum = vec3(0.0);
    for (var row = 0.0; row < 3.0; row += 1.0) {
        let uv = (4.0 * texel + vec2(2.0, 2.0 * row)) * pixel;
        let aside = vec2(2.0 * pixel.x, 0.0);
        sum += (color_at(uv - aside) + 2.0 * color_at(uv) + color_at(uv + aside)).rgb * (2.0 - abs(row - 1.0));
    }
    return sum / 16.0;
}

fn shares_along(texel: f32, first: f32, size: f32, whole: f32, beyond: f32) -> vec4f {
    let middles = first + vec4(0.5, 1.5, 2.5, 3.5);
    let places = clamp(middles * size / whole - 0.5, vec4(-beyond), vec4(size - 1.0 + beyond));
    return saturate(1.0 - abs(places - texel)) * size / whole * vec4f((middles > vec4(-beyond)) & (middles < vec4(whole + beyond)));
}

fn row_at(first: vec2i, size: vec2i) -> mat4x4f {
    var x = first.x + vec4(0, 1, 2, 3);
    @if(WRAPS) { x = (x + 4 * size.x) % size.x; }
    return mat4x4(film_pixel(vec2(x.x, first.y), size), film_pixel(vec2(x.y, first.y), size), film_pixel(vec2(x.z, first.y), size), film_pixel(vec2(x.w, first.y), size));
}

// What lies past the picture's edge is dark.
fn within(uv: vec2f) -> vec3f {
    let inside = saturate(30.0 * min(uv, 1.0 - uv));
    return color_at(uv).rgb * inside.x * inside.y;
}

// It stays under a limit, so that the sun and a lamp both show.
fn limited(light: vec3f, limit: f32) -> vec3f {
    return light / (1.0 + max3(light) / limit);
}

// The picture as through an opening of so many blades.
fn opened(uv: vec2f, size: vec2f, radius: f32, blades: f32) -> vec3f {
    let reach = ceil(radius) + f32(hidden_zero(uv.x));
    var sum = vec4(0.0);
    for (var y = -reach; y <= reach; y += 1.0) {
        for (var x = -reach; x <= reach; x += 1.0) {
            let outward = polygon_length(vec2(x, y), blades) / radius;
            let weight = saturate((1.0 - outward) * radius + 0.5) * (0.7 + 0.3 * outward * outward);
            sum += vec4(limited(within(uv + vec2(x, y) / size), 60.0), 1.0) * weight;
        }
    }
    return sum.rgb / sum.a;
}

// Each ghost's colour, as of a lens's coatings, and how many times smaller it is than its source. Most are mirrored.
const GHOSTS = array(
    vec4(0.25, 0.6, 0.4, -1.0), vec4(0.9, 0.55, 0.25, -2.1), vec4(0.12, 0.16, 0.4, -0.6), vec4(0.9, 0.5, 0.9, 2.6),
    vec4(0.4, 0.9, 1.3, -4.4), vec4(0.3, 0.4, 0.15, 1.5), vec4(0.45, 0.2, 0.35, -1.4), vec4(0.12, 0.07, 0.03, -0.42),
);

fn split(uv: vec2f, aside: vec2f) -> vec3f {
    return vec3(within(uv - aside).r, within(uv).g, within(uv + aside).b);
}

fn ghosts(uv: vec2f, size: vec2f, count: f32, halo: f32) -> vec3f {
    var all = GHOSTS;
    var sum = vec3(0.0);
    for (var ghost = 0u; ghost < u32(count) + hidden_zero(uv.x); ghost++) {
        let source = (uv - 0.5) * all[ghost].w;
        sum += split(0.5 + source, 0.012 * source) * all[ghost].rgb;
    }
    // The halo is a ring that is lit across from the source, and along its arc.
    let outward = (uv - 0.5) * size / size.y;
    let way = normalize(outward + 1e-9) * size.y / size;
    let from_ring = length(outward) - vec3(0.47, 0.455, 0.44);
    let ring = exp(-2500.0 * from_ring * from_ring);
    var across = vec3(0.0);
    for (var tap = 0.5; tap < 12.0; tap += 1.0) {
        across += within(0.5 - way * (0.075 * tap));
    }
    return sum + across * ring * 0.25 * halo;
}

// The mean along a line through a point, under a tent.
fn smeared(uv: vec2f, reach: vec2f, taps: f32) -> vec3f {
    let count = taps + f32(hidden_zero(uv.x));
    var sum = vec4(0.0);
    for (var tap = 0.5; tap < count; tap += 1.0) {
        let along = 2.0 * tap / count - 1.0;
        sum += vec4(limited(color_at(uv + reach * along).rgb, 1000.0), 1.0) * (1.0 - abs(along));
    }
    return sum.rgb / sum.a;
}

// Two rays, from taps of the smeared picture. Red is diffracted furthest.
fn rays(uv: vec2f, step: vec2f) -> vec3f {
    var sum = vec3(0.0);
    for (var tap = -7.0; tap <= 7.0; tap += 1.0) {
        let left = saturate(1.0 - abs(tap) / vec3(8.0, 7.4, 6.9));
        sum += within(uv + step * tap) * left * left / (1.0 + abs(tap));
    }
    return sum;
}

// The mean over a share of the way to the light.
fn toward(uv: vec2f, light: vec2f, share: f32, aspect: vec2f) -> vec3f {
    var sum = vec3(0.0);
    for (var tap = 0.5; tap < 16.0; tap += 1.0) {
        // Steps shrink by a factor, so that those of two passes interleave.
        let at = mix(light, uv, pow(1.0 - share, tap / 16.0));
        let aside = (at - light) * aspect;
        @if(SOURCE) { sum += limited(color_at(at).rgb, 6.0) * exp(-9.0 * dot(aside, aside)); }
        @if(!SOURCE) { sum += color_at(at).rgb; }
    }
    @if(SOURCE) return sum / 16.0;
    @if(!SOURCE) return sum / 16.0 * exp(-3.0 * length((uv - light) * aspect));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = vec2i(min(thread.xy, textureDimensions(glow_out) - 1));
    let size = vec2f(textureDimensions(glow_out));
    let uv = (vec2f(texel) + 0.5) / size;
    let strength = numbers[0].x;
    let own = numbers[1];
    @if(BRIGHT) {
        let whole = vec2i(textureDimensions(film));
        let upper = above(film_pixel(2 * texel, whole).rgb, own.x) + above(film_pixel(2 * texel + vec2(1, 0), whole).rgb, own.x);
        let light = 0.25 * (upper + above(film_pixel(2 * texel + vec2(0, 1), whole).rgb, own.x) + above(film_pixel(2 * texel + 1, whole).rgb, own.x));
    }
    @if(REDUCE) let light = reduced(vec2f(texel), size);
    @if(QUARTER) let light = quartered(vec2f(texel));
    @if(LEVEL) let light = tent(film, uv, 0.6);
    @if(OPENING) let light = opened(uv, size, own.x, own.y);
    @if(GHOSTS) let light = ghosts(uv, size, own.x, own.y);
    @if(SMEAR) let light = smeared(uv, own.xy, own.z);
    @if(RAYS) let light = rays(uv, own.xy);
    @if(SHAFTS) let light = toward(uv, own.xy, own.z, size / size.y);
    var sum = light * strength;
    @if(SO_FAR && LEVEL) { sum += tent(so_far, uv, 0.6); }
    @if(SO_FAR && !LEVEL) { sum += textureSampleLevel(so_far, film_sampler, uv, 0.0).rgb; }
    textureStore(glow_out, texel, vec4(min(sum, vec3(BRIGHTEST)), 1.0));
}
