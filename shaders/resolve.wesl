// From shaded samples to the output: background, blended layers, accumulation, tone map and dither, in one pass.
import package::lib::air::{air_sampler, load_air};
import package::lib::environment::{environment, equirect, equirect_sampler, equirect_uv};
import package::lib::groups::{BACKGROUND_TAG, groups, sample_bytes};
import package::lib::heavens::{lens_drops, moon_disc, sky_image, sun_disc};
import package::lib::math::{gradient_noise, max3};
import package::lib::sprites::unpack_sprites;
import package::lib::tonemap::{encode_srgb, tonemap};
import package::lib::view::{pixel_ray, view};

struct Resolve {
    // Linear and premultiplied. It lies behind the tone-mapped picture.
    background: vec4f,
    // The pixels of this dispatch. Samples are addressed from its corner.
    rect: vec4u,
    // One over the number of samples.
    weight: f32,
    // In output steps.
    dither: f32,
    dither_offset: vec2f,
    // The scale and the offset from the frame's pixels to `reflections`.
    reflection_placement: vec4f,
    // Of the whole frame.
    inverse_size: vec2f,
}

var<uniform> resolve: Resolve;
var radiance: texture_2d_array<f32>;
@if(MULTISAMPLED) var blended: texture_multisampled_2d<f32>;
@if(!MULTISAMPLED) var blended: texture_2d<f32>;
var gloss: texture_2d<f32>;
var reflections: texture_2d<f32>;
var<storage> star_words: array<vec2u>;
var<storage> sprite_words: array<vec2u>;
var<storage, read_write> sums: array<vec4f>;
var<storage, read_write> linear_out: array<vec4f>;
@if(DEEP) var<storage, read_write> display_out: array<vec2u>;
@if(!DEEP) var<storage, read_write> display_out: array<u32>;

// Samples are averaged on a curve that is straight up to white and then levels off, so that one bright
// sample cannot undo the anti-aliasing of an edge. Linear output keeps the energy instead.
fn compress(color: vec4f) -> vec4f {
    @if(LINEAR_OUTPUT) return color;
    @if(!LINEAR_OUTPUT) {
        let inverse_peak = min(max(color.a, 1e-6) / max(max3(color.rgb), 1e-20), 1.0);
        return vec4(color.rgb * (2.0 - inverse_peak) * inverse_peak, color.a);
    }
}

fn expand(color: vec3f) -> vec3f {
    @if(LINEAR_OUTPUT) return color;
    @if(!LINEAR_OUTPUT) {
        let peak = max(max3(color), 1.0);
        return color / (peak * max(2.0 - peak, 1e-4));
    }
}

fn in_frame(pixel: vec2u) -> vec2f {
    return vec2f(pixel + view.origin) + 0.5;
}

fn backdrop(pixel: vec2u) -> vec4f {
    var color = vec4(0.0);
    @if(BLACK) { color.a = 1.0; }
    @if(BACKDROP) { color = vec4(environment.backdrop_tint, 1.0); }
    @if(BACKDROP_MAP) {
        let uv = equirect_uv(environment.map_from_world * pixel_ray(vec2f(pixel) + 0.5).direction);
        color *= textureSampleLevel(equirect, equirect_sampler, uv, environment.backdrop_level);
    }
    @if(SKY) {
        var beyond = color.rgb;
        @if(SUN_DISC || MOON_DISC) let direction = normalize(pixel_ray(vec2f(pixel) + 0.5).direction);
        @if(SUN_DISC) { beyond += sun_disc(direction); }
        @if(MOON_DISC) { beyond += moon_disc(direction); }
        @if(STARS) { beyond += unpack_sprites(star_words[pixel.y * view.size.x + pixel.x]).rgb; }
        let sky = textureSampleLevel(sky_image, air_sampler, in_frame(pixel) * resolve.inverse_size, 0.0);
        color = vec4(sky.rgb + beyond * sky.a, 1.0);
    }
    return color;
}

// What lies before all surfaces, premultiplied.
fn foreground(pixel: vec2u) -> vec4f {
    var color = vec4(0.0);
    @if(SPRITES) { color = unpack_sprites(sprite_words[pixel.y * view.size.x + pixel.x]); }
    @if(LENS_DROPS) { color = over(lens_drops(in_frame(pixel) * resolve.inverse_size), color); }
    return color;
}

fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + back * (1.0 - front.a);
}

fn finished(front: vec4f, color: vec4f) -> vec4f {
    @if(SPRITES || LENS_DROPS) return compress(over(front, color));
    @if(!SPRITES && !LENS_DROPS) return compress(color);
}

// `mirrored` belongs to the group of the first sample.
@if(GEOMETRY)
fn sample_color(pixel: vec2u, sample: i32, byte: u32, behind: vec4f, mirrored: vec3f, front: vec4f) -> vec4f {
    var color = behind;
    @if(OPAQUE) {
        let shaded = textureLoad(radiance, pixel, byte & 3, 0);
        var solid = vec4(shaded.rgb * shaded.a, 1.0);
        @if(REFLECTIONS) { solid = select(solid, max(solid + vec4(mirrored, 0.0), solid * 0.05), (byte & 3) == 0); }
        @if(CATCHERS) { solid = select(solid, mix(behind, vec4(0.0, 0.0, 0.0, 1.0), -shaded.a), shaded.a <= 0.0); }
        color = select(solid, behind, byte == BACKGROUND_TAG << 2);
    }
    @if(BLENDED) { color = over(textureLoad(blended, pixel, sample), color); }
    return finished(front, color);
}

fn pixel_color(pixel: vec2u) -> vec4f {
    @if(SUN_DISC || MOON_DISC || LENS_DROPS) { load_air(); }
    let behind = backdrop(pixel);
    let front = foreground(pixel);
    @if(!GEOMETRY) return finished(front, behind);
    @if(GEOMETRY) {
        let at = pixel - resolve.rect.xy;
        var bytes = vec4u(0);
        @if(OPAQUE) { bytes = sample_bytes(textureLoad(groups, at, 0).x); }
        var mirrored = vec3(0.0);
        @if(REFLECTIONS) {
            let water = textureLoad(gloss, at, 0);
            let slope = vec3(water.z, -water.w, water.w);
            let shift = vec2(0.3 * dot(slope, view.right.xyz), dot(slope, view.forward)) * (0.2 / max(view.plane.x, 2e-4));
            let uv = (in_frame(pixel) + shift) * resolve.reflection_placement.xy + resolve.reflection_placement.zw;
            mirrored = textureSampleLevel(reflections, air_sampler, uv, 0.0).rgb * water.x;
        }
        let first = sample_color(at, 0, bytes.x, behind, mirrored, front);
        @if(!MULTISAMPLED) return first;
        @if(MULTISAMPLED) return 0.25 * ((first + sample_color(at, 1, bytes.y, behind, mirrored, front))
            + (sample_color(at, 2, bytes.z, behind, mirrored, front) + sample_color(at, 3, bytes.w, behind, mirrored, front)));
    }
}

@if(!WRITE_SUM)
fn present(pixel: vec2u, address: u32, mean: vec4f) {
    let coverage = select(mean.a, 1.0, mean.a > 0.9995);
    let behind = resolve.background * (1.0 - coverage);
    let alpha = coverage + behind.a;
    @if(LINEAR_OUTPUT) { linear_out[address] = vec4(mean.rgb + behind.rgb, alpha); }

    let shown = tonemap(expand(mean.rgb / max(mean.a, 1e-6))) * coverage + behind.rgb;
    let noise = gradient_noise(vec2f((pixel + view.origin) & vec2(1023)) + resolve.dither_offset) - 0.5;
    var straight = shown / max(alpha, 1e-6);
    @if(!DATA) { straight = encode_srgb(straight); }
    let encoded = vec4(straight + noise * resolve.dither * coverage, alpha);
    @if(DEEP) { display_out[address] = vec2(pack2x16unorm(encoded.rg), pack2x16unorm(encoded.ba)); }
    @if(!DEEP) { display_out[address] = pack4x8unorm(encoded); }
}

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = min(resolve.rect.xy + thread.xy, resolve.rect.zw - 1);
    let address = pixel.y * view.size.x + pixel.x;
    var sum = pixel_color(pixel);
    @if(READ_SUM) { sum += sums[address]; }
    @if(WRITE_SUM) if all(pixel == resolve.rect.xy + thread.xy) { sums[address] = sum; }
    @if(!WRITE_SUM) { present(pixel, address, sum * resolve.weight); }
}
