// From a pixel's light to the outputs: the tone map and every effect that needs no other pixel, in one go.
import package::lib::math::{TAU, gradient_noise, hash4, luminance, square};
import package::lib::table::{Table, table_floats};
import package::lib::tonemap::{encode_srgb, tonemap};

// From a colour to its place in a table. The scale's w is the table's last step.
struct Domain {
    scale: vec4f,
    offset: vec4f,
}

struct Look {
    // Linear and premultiplied. It lies behind the tone-mapped picture.
    background: vec4f,
    size: vec2f,
    dither_offset: vec2f,
    // In output steps.
    dither: f32,
    contrast: f32,
    strength: f32,
    levels: f32,
    balance: mat3x3f,
    lift: vec4f,
    inverse_gamma: vec4f,
    gain: vec4f,
    named: Domain,
    curves: Domain,
    cube: Domain,
    // Intensity and start.
    vignette: vec2f,
    // Intensity, and one over the spacing.
    scanlines: vec2f,
    // Intensity, one over the size, and colour.
    grain: vec3f,
    seed: u32,
    // Its colour and gain.
    night: vec4f,
    // The pixels that the bars leave: min, then max.
    window: vec4f,
    bars: vec4f,
}

var<uniform> look: Look;
var look_table: Table;
var curves_table: Table;
var cube_table: Table;
var<storage, read_write> linear_out: array<vec4f>;
@if(DEEP) var<storage, read_write> display_out: array<vec2u>;
@if(!DEEP) var<storage, read_write> display_out: array<u32>;
// How much of the pixel the thermal filter's mask covers.
var<private> heat: f32;

// Tetrahedral interpolation, which keeps greys grey.
fn cube_change(table: Table, domain: Domain, color: vec3f) -> vec3f {
    let place = clamp(color * domain.scale.xyz + domain.offset.xyz, vec3(0.0), domain.scale.www);
    let corner = min(floor(place), domain.scale.www - 1.0);
    let share = place - corner;
    let side = u32(domain.scale.w) + 1;
    let steps = vec3(1, side, side * side);
    let most = max(share.x, max(share.y, share.z));
    let least = min(share.x, min(share.y, share.z));
    let middle = share.x + share.y + share.z - most - least;
    let first = dot(vec3u(corner), steps);
    let last = first + steps.x + steps.y + steps.z;
    let second = first + select(select(steps.z, steps.y, share.y == most), steps.x, share.x == most);
    let third = last - select(select(steps.x, steps.y, share.y == least), steps.z, share.z == least);
    let corners = mat4x4(table_floats(table, first), table_floats(table, second), table_floats(table, third), table_floats(table, last));
    return (corners * vec4(1.0 - most, most - middle, middle - least, least)).rgb;
}

fn curve_change(color: vec3f) -> vec3f {
    let place = clamp(color * look.curves.scale.xyz + look.curves.offset.xyz, vec3(0.0), look.curves.scale.www);
    let row = vec3u(min(place, look.curves.scale.www - 1.0));
    let below = vec3(table_floats(curves_table, row.r).r, table_floats(curves_table, row.g).g, table_floats(curves_table, row.b).b);
    let above = vec3(table_floats(curves_table, row.r + 1).r, table_floats(curves_table, row.g + 1).g, table_floats(curves_table, row.b + 1).b);
    return mix(below, above, place - vec3f(row));
}

// Black through violet, red and yellow to white.
fn ironbow(warmth: f32) -> vec3f {
    let t = saturate(warmth);
    let blue = 0.62 * smoothstep(-0.08, 0.2, t) * (1.0 - smoothstep(0.3, 0.6, t)) + smoothstep(0.8, 1.02, t);
    return vec3(smoothstep(0.02, 0.62, t), smoothstep(0.36, 1.0, t), blue);
}

// Three numbers with a mean of 0 and a deviation of 1, which vary smoothly over a cell.
fn grain_at(point: vec2f) -> vec3f {
    // The lattice is turned, so that it does not beat with the pixels.
    let place = mat2x2(0.891, 0.454, -0.454, 0.891) * point * look.grain.y + 32768.0;
    let cell = vec2u(place);
    let far = fract(place);
    let weights = vec4(1.0 - far.x, far.x, 1.0 - far.x, far.x) * vec4(1.0 - far.yy, far.yy);
    let corners = mat4x4(hash4(vec3(cell, look.seed)), hash4(vec3(cell + vec2(1, 0), look.seed)), hash4(vec3(cell + vec2(0, 1), look.seed)), hash4(vec3(cell + 1, look.seed)));
    let noise = (corners * weights - 0.5) * inverseSqrt(dot(weights, weights) / 12.0);
    return noise.rgb * look.grain.z + noise.a * sqrt(1.0 - square(look.grain.z));
}

// Of sRGB values. `outward` is 1 in the picture's corners.
fn styled(plain: vec3f, point: vec2f, outward: f32) -> vec3f {
    var color = plain;
    @if(LEVELS) { color = pow(saturate(mix(look.lift.rgb, look.gain.rgb, color)) + 1e-12, look.inverse_gamma.rgb); }
    @if(NAMED_LOOK) { color += cube_change(look_table, look.named, color) * look.strength; }
    var change = vec3(0.0);
    @if(CURVES) { change = curve_change(color); }
    @if(CUBE) { change += cube_change(cube_table, look.cube, color + change); }
    @if(CURVES || CUBE) { color += change * look.strength; }
    @if(THERMAL) { color = ironbow(luminance(color)); }
    @if(MASKED_THERMAL) { color = ironbow(mix(0.04 + 0.42 * luminance(color), 0.66 + 0.36 * luminance(color), heat)); }
    @if(NIGHT_VISION) {
        let seen = luminance(color) + 0.05 * grain_at(point + 4096.0).g + 0.04;
        color = mix(look.night.rgb * seen, vec3(1.0), 0.85 * smoothstep(0.65, 1.1, seen)) * (1.0 - smoothstep(0.5, 0.98, outward));
    }
    @if(POSTERIZE) { color = round(saturate(color) * look.levels) / look.levels; }
    @if(SCANLINES) { color *= 1.0 - look.scanlines.x * (0.5 - 0.5 * cos(TAU * fract(floor(point.y) * look.scanlines.y))); }
    // Film is smooth where it is clear, and where it is black.
    @if(GRAIN) { color += grain_at(point) * look.grain.x * 2.0 * sqrt(saturate(luminance(color) * (1.0 - luminance(color)))); }
    return color;
}

// `mean` is premultiplied, and `own` is the light of the share `cover` that the display shows of it.
fn present(pixel: vec2u, address: u32, mean: vec4f, own: vec3f, cover: f32) {
    let point = vec2f(pixel) + 0.5;
    let outward = length(2.0 * point - look.size) / length(look.size);
    var light = own;
    var background = look.background;
    @if(VIGNETTE) {
        let kept = 1.0 - look.vignette.x * smoothstep(look.vignette.y, 1.0, outward);
        light *= kept;
        background *= vec4(vec3(kept), 1.0);
    }
    @if(BALANCE) { light = max(look.balance * light, vec3(0.0)); }
    @if(CONTRAST) { light *= pow(luminance(light) / 0.18 + 1e-12, look.contrast - 1.0); }
    @if(LINEAR_OUTPUT) {
        var linear = vec4(mean.rgb, select(mean.a, 1.0, mean.a > 0.9995));
        @if(VIGNETTE || BALANCE || CONTRAST) { linear = vec4(light * max(cover, 1e-6), linear.a); }
        linear_out[address] = linear + background * (1.0 - linear.a);
    }

    let coverage = select(cover, 1.0, cover > 0.9995);
    let behind = background * (1.0 - coverage);
    let alpha = coverage + behind.a;
    @if(NIGHT_VISION) { light *= look.night.a; }
    var straight = (tonemap(light) * coverage + behind.rgb) / max(alpha, 1e-6);
    @if(!DATA) { straight = encode_srgb(straight); }
    @if(STYLED) { straight = styled(straight, point, outward) * f32(alpha > 0.0); }
    let noise = gradient_noise(vec2f(pixel & vec2(1023)) + look.dither_offset) - 0.5;
    var encoded = vec4(straight + noise * look.dither * coverage, alpha);
    @if(LETTERBOX) { encoded = select(look.bars, encoded, all(point > look.window.xy) && all(point < look.window.zw)); }
    @if(DEEP) { display_out[address] = vec2(pack2x16unorm(encoded.rg), pack2x16unorm(encoded.ba)); }
    @if(!DEEP) { display_out[address] = pack4x8unorm(encoded); }
}
