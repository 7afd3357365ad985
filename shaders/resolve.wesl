// From shaded samples to the output: background, blended layers, accumulation, tone map and dither, in one pass.
import package::lib::environment::{environment, equirect, equirect_sampler, equirect_uv};
import package::lib::groups::{BACKGROUND_TAG, groups, sample_bytes};
import package::lib::math::{gradient_noise, max3};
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
}

var<uniform> resolve: Resolve;
var radiance: texture_2d_array<f32>;
@if(MULTISAMPLED) var blended: texture_multisampled_2d<f32>;
@if(!MULTISAMPLED) var blended: texture_2d<f32>;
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

fn backdrop(pixel: vec2u) -> vec4f {
    var color = vec4(0.0);
    @if(BLACK) { color.a = 1.0; }
    @if(BACKDROP) { color = vec4(environment.backdrop_tint, 1.0); }
    @if(BACKDROP_MAP) {
        let uv = equirect_uv(environment.map_from_world * pixel_ray(vec2f(pixel) + 0.5).direction);
        color *= textureSampleLevel(equirect, equirect_sampler, uv, environment.backdrop_level);
    }
    return color;
}

@if(GEOMETRY)
fn sample_color(pixel: vec2u, sample: i32, byte: u32, behind: vec4f) -> vec4f {
    var color = behind;
    @if(OPAQUE) {
        let shaded = textureLoad(radiance, pixel, byte & 3, 0);
        var solid = vec4(shaded.rgb * shaded.a, 1.0);
        @if(CATCHERS) { solid = select(solid, mix(behind, vec4(0.0, 0.0, 0.0, 1.0), -shaded.a), shaded.a <= 0.0); }
        color = select(solid, behind, byte == BACKGROUND_TAG << 2);
    }
    @if(BLENDED) {
        let layers = textureLoad(blended, pixel, sample);
        color = layers + color * (1.0 - layers.a);
    }
    return compress(color);
}

fn pixel_color(pixel: vec2u) -> vec4f {
    let behind = backdrop(pixel);
    @if(!GEOMETRY) return compress(behind);
    @if(GEOMETRY) {
        let at = pixel - resolve.rect.xy;
        var bytes = vec4u(0);
        @if(OPAQUE) { bytes = sample_bytes(textureLoad(groups, at, 0).x); }
        let first = sample_color(at, 0, bytes.x, behind);
        @if(!MULTISAMPLED) return first;
        @if(MULTISAMPLED) return 0.25 * ((first + sample_color(at, 1, bytes.y, behind))
            + (sample_color(at, 2, bytes.z, behind) + sample_color(at, 3, bytes.w, behind)));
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
