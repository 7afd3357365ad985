// Smooths what is left of the noise: a wavelet filter that stops at edges (Dammertz et al. 2010), led by the
// variance (Schied et al. 2017). Two pixels exchange light in equal measure, so the picture keeps its energy.
// START reads the tally, each further pass doubles the step, and with FINISH one writes the picture.
import package::lib::math::{max3, square, unit};
import package::lib::view::{pixel_ray, pixel_size, view};
import package::trace::tally::{Look, Tally, pack_look, tally_at, unpack_look, variance_of};

// The light over its albedo, with alpha; and the look, with the variance.
var noisy: texture_storage_2d_array<rgba32uint, read>;
var smoother: texture_storage_2d_array<rgba32uint, write>;
// The step in pixels, and what multiplies variances.
var<uniform> level: vec4f;

// Highlights do not follow the albedo, so a dark one is not divided out in full.
fn divisor(look: Look) -> vec4f {
    @if(KEEP) return vec4(1.0);
    @if(!KEEP) return vec4(look.albedo + 0.03, 1.0);
}

fn undivided_variance(own: Tally) -> f32 {
    return variance_of(own) * dot(1.0 / (divisor(own.look).rgb * divisor(own.look).rgb), vec3(1.0 / 3.0));
}

@if(START)
fn filtered(pixel: vec2i, last: vec2i) -> array<vec4u, 2> {
    let own = tally_at(vec2u(pixel));
    var variance = 0.0;
    var brightest = 0.0;
    // A pixel whose few renders happen to agree has the noise of its neighbours all the same.
    @if(!KEEP) for (var tap = 0; tap < 25; tap++) {
        let offset = vec2(tap % 5, tap / 5) - 2;
        let other = tally_at(vec2u(clamp(pixel + offset, vec2(0), last)));
        variance += undivided_variance(other) * exp2(-0.7 * f32(dot(offset, offset))) / 6.2;
        brightest = max(brightest, max3(other.mean.rgb) * f32(tap != 12));
    }
    // One freak path would spread into a blot. It shows as a lone pixel that most of its renders disagree with.
    var kept = 1.0;
    @if(!KEEP) if 3.0 * variance_of(own) > 0.3 * square(max3(own.mean.rgb)) { kept = saturate(2.0 * brightest / max(max3(own.mean.rgb), 1e-20)); }
    return array(bitcast<vec4u>(own.mean * vec4(vec3(kept), 1.0) / divisor(own.look)), vec4(pack_look(own.look).xyz, bitcast<u32>(variance * level.y)));
}

fn is_caught(color: vec4f) -> bool {
    return all(color.rgb == vec3(0.0)) && color.a < 1.0;
}

@if(!START)
fn filtered(pixel: vec2i, last: vec2i) -> array<vec4u, 2> {
    let color = bitcast<vec4f>(textureLoad(noisy, pixel, 0));
    let words = textureLoad(noisy, pixel, 1);
    let look = unpack_look(words.xyz);
    let variance = bitcast<f32>(words.w);
    let step = i32(level.x);
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    let across = pixel_ray(vec2f(pixel) + vec2(1.5, 0.5));
    let down = pixel_ray(vec2f(pixel) + vec2(0.5, 1.5));
    let origins = mat2x3(across.origin - ray.origin, down.origin - ray.origin);
    let directions = mat2x3(across.direction - ray.direction, down.direction - ray.direction);
    let is_shadow = is_caught(color);
    var change = vec4(0.0);
    var given = vec2(0.0);
    for (var tap = 0; tap < select(0, 24, look.traced > 0.0); tap++) {
        let cell = vec2((tap + 13) % 5, (tap + 13) / 5 % 5) - 2;
        let at = clamp(pixel + cell * step, vec2(0), last);
        let difference = bitcast<vec4f>(textureLoad(noisy, at, 0)) - color;
        let theirs = textureLoad(noisy, at, 1);
        let other = unpack_look(theirs.xyz);
        let apart = (origins + directions * other.depth) * vec2f(cell * step) + ray.direction * (other.depth - look.depth);
        let off_plane = square(dot(unit(apart), unit(look.normal + other.normal)));
        let paints = sqrt(other.albedo) - sqrt(look.albedo);
        let noise = dot(difference * difference, vec4(1.0 / 3.0)) / (variance + bitcast<f32>(theirs.w) + 1e-30);
        // A pixel on an edge is like no other, and while it is very noisy that must not keep it so.
        let doubt = (variance + bitcast<f32>(theirs.w)) / (square(max3(color.rgb + 0.5 * difference.rgb)) + 1e-20);
        let features = 12.0 * off_plane + 30.0 * dot(look.normal - other.normal, look.normal - other.normal) + 10.0 * dot(paints, paints);
        // A highlight is noisy enough to pass for noise, and the wide steps would leave dots of it all around.
        let dimmer = min(max3(color.rgb), max3(color.rgb + difference.rgb));
        let contrast = square(max3(abs(difference.rgb))) / (square(dimmer) + 16.0 * min(variance, bitcast<f32>(theirs.w)) + 1e-30);
        let unlike = 0.12 * noise + 0.15 * (level.x - 0.9) * contrast + features / (1.0 + min(150.0 * doubt, 60.0) / level.x);
        // Only a caught shadow has noise in its alpha. Any other that differs is an outline.
        let mixes = is_shadow == is_caught(color + difference) && (is_shadow || abs(difference.a) < 0.02);
        let spline = select(vec2(0.25), vec2(0.125), abs(cell) == vec2(2));
        let weight = spline.x * spline.y * exp2(-min(unlike, 100.0)) * f32(all(at == pixel + cell * step) && other.traced > 0.0 && mixes);
        change += difference * vec4(vec3(weight), weight * f32(is_shadow));
        given += vec2(weight, weight * weight * bitcast<f32>(theirs.w));
    }
    return array(bitcast<vec4u>(color + change), vec4(words.xyz, bitcast<u32>(square(1.0 - given.x) * variance + given.y)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let last = vec2i(view.size) - 1;
    let pixel = min(vec2i(thread.xy), last);
    var texels = filtered(pixel, last);
    @if(FINISH) { texels[0] = bitcast<vec4u>(bitcast<vec4f>(texels[0]) * divisor(tally_at(vec2u(pixel)).look)); }
    textureStore(smoother, pixel, 0, texels[0]);
    @if(!FINISH) { textureStore(smoother, pixel, 1, texels[1]); }
}
