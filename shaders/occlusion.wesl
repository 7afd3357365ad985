// Ground-truth ambient occlusion (Jimenez et al. 2016) at half resolution, in four passes: REDUCE takes every
// other depth, SEARCH finds horizons, and SMOOTH averages their 4x4 pattern, first ACROSS and then down.
// With BOUNCE, the same four find the mean radiance of the occluders, at a lower resolution; and two
// more, the last of which is FINAL, smooth that again.
// `view` is that of the smaller image.
import package::constants::{DIRECTIONS, PIXELS, STEPS};
import package::lib::gloss::bounce_at;
import package::lib::math::{PI, bayer_order, max3, pack_light, square, unit};
import package::lib::view::{linear_depth, pixel_size, view};

struct Search {
    // In metres and in texels; the smaller holds.
    radius: f32,
    texel_radius: f32,
    intensity: f32,
    // Turns the pattern from one sample of the frame to the next.
    phase: f32,
}

var<uniform> search: Search;
@if(MULTISAMPLED) var full_depths: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) var full_depths: texture_depth_2d;
var depths: texture_2d<f32>;
var normals: texture_2d<f32>;
var normals_out: texture_storage_2d<rgba16float, write>;
var noisy: texture_2d<f32>;
var radiance: texture_2d_array<f32>;
// Depth, and then radiance.
@if(!BOUNCE) var reduced: texture_storage_2d<r32float, write>;
@if(BOUNCE) var reduced: texture_storage_2d<rgba32float, write>;
// Visibility and depth. With BOUNCE, radiance times occlusion, and occlusion.
@if(!BOUNCE) var result: texture_storage_2d<rg32float, write>;
@if(BOUNCE) var result: texture_storage_2d<rgba16float, write>;
// The mean radiance, and the guide of `lib/gloss.wesl`.
var bounce_out: texture_storage_2d<rg32uint, write>;

const NOTHING: f32 = 1e17;
// Exposed radiance past which a surface lights no more.
const BRIGHTEST: f32 = 16.0;

// What the search needs of the view. Mesa fetches a uniform that is read in a loop once a lane.
struct Lens {
    plane: vec4f,
    last: vec2i,
    orthographic: bool,
}

// Right, up and toward the camera.
fn position_at(lens: Lens, texel: vec2i) -> vec3f {
    let inside = clamp(texel, vec2(0), lens.last);
    let depth = textureLoad(depths, inside, 0).x;
    return vec3(((vec2f(inside) + 0.5) * lens.plane.xy + lens.plane.zw) * select(depth, 1.0, lens.orthographic), -depth);
}

// The step to whichever neighbour lies on the same surface.
fn tangent_along(lens: Lens, texel: vec2i, step: vec2i, centre: vec3f) -> vec3f {
    let ahead = position_at(lens, texel + step) - centre;
    let behind = centre - position_at(lens, texel - step);
    let nearer = select(behind, ahead, all(texel + step <= lens.last) & ((abs(ahead.z) < abs(behind.z)) | any(texel < step)));
    // Within a smooth surface both do, and their mean follows its curve. Across a thin one, neither does.
    let level = vec3(vec2f(step) * lens.plane.xy * select(-centre.z, 1.0, lens.orthographic), 0.0);
    return select(select(nearer, ahead + behind, abs(ahead.z - behind.z) < length(nearer)), level, abs(nearer.z) > 100.0 * length(level));
}

// Cosine-weighted visibility from the view direction out to a horizon, in a slice whose normal leans by `lean`.
fn arc(horizon: f32, lean: f32) -> f32 {
    return 0.25 * (cos(lean) - cos(2.0 * horizon - lean) + 2.0 * horizon * sin(lean));
}

// Where an occluder faces away, the picture does not have the side that counts. That is taken to be like the
// receiver, in its shade; but what glows is taken to glow all round.
fn light_from(texel: vec2i, toward: vec3f, own: vec3f) -> vec4f {
    let light = textureLoad(depths, texel, 0).yzw;
    let normal = textureLoad(normals, texel, 0);
    let facing = max(saturate(0.8 - 5.0 * dot(normal.xyz, toward)), normal.w);
    return vec4(mix(min(light, own), light, facing), 1.0);
}

fn shaded_at(pixel: vec2i) -> vec3f {
    let inside = clamp(pixel, vec2(0), i32(PIXELS) * (vec2i(view.size) - 1));
    let shaded = textureLoad(radiance, inside, 0, 0);
    return select(min(shaded.rgb * max(shaded.a, 0.0), vec3(BRIGHTEST)), vec3(0.0), textureLoad(full_depths, inside, 0) == 0.0);
}

// So few taps cannot take in a source that is much smaller and brighter than its surroundings without noise.
fn tamed(pixel: vec2i) -> vec3f {
    var aside = vec2(0.1, 0.0) * search.texel_radius;
    var around = 0.0;
    for (var tap = 0; tap < 6; tap++) {
        around += max3(shaded_at(pixel + vec2i(aside * 0.4 * f32(PIXELS))));
        aside = mat2x2(0.5, 0.866, -0.866, 0.5) * aside;
    }
    let own = shaded_at(pixel);
    return own * min((0.05 + 0.35 * around) / max(max3(own), 1e-9), 1.0);
}

@if(SEARCH)
fn searched(texel: vec2i) -> vec4f {
    let lens = Lens(view.plane, vec2i(view.size) - 1, view.orthographic != 0.0);
    let centre = position_at(lens, texel);
    let phase = search.phase;
    let texel_size = pixel_size(-centre.z);
    let to_eye = select(-unit(centre), vec3(0.0, 0.0, 1.0), view.orthographic != 0.0);
    let facet = unit(cross(tangent_along(lens, texel, vec2(0, 1), centre) / texel_size, tangent_along(lens, texel, vec2(1, 0), centre) / texel_size));
    let normal = select(to_eye, facet, dot(facet, to_eye) > 0.0);
    let reach = max(min(search.radius / texel_size, search.texel_radius), 1.5);
    let radius = min(reach * texel_size, search.radius);

    // A 4x4 Bayer matrix turns the slices, and a second order of the same cells staggers the taps.
    let order = bayer_order(vec2u(texel));
    let turn = fract((f32(order) + 0.5) / 16.0 + phase);
    var sums = vec2(0.0);
    // Where nothing is found, a surface is taken to be occluded by its like.
    @if(BOUNCE) let own = textureLoad(depths, texel, 0).yzw;
    @if(BOUNCE) var gathered = vec4(own, 1.0) * 0.01;
    for (var slice = 0u; slice < DIRECTIONS; slice++) {
        let angle = (f32(slice) + turn) * PI / f32(DIRECTIONS);
        let stagger = fract(f32(order + 16 * slice) * 0.381966 + phase * 7.0);
        let heading = vec3(cos(angle), sin(angle), 0.0);
        let across = normalize(heading - to_eye * dot(heading, to_eye));
        let in_slice = vec2(dot(normal, across), dot(normal, to_eye));
        let lean = atan2(in_slice.x, in_slice.y);
        // Cosines from the view direction, ahead and behind. They start on the tangent plane.
        let open = vec2(-1.0, 1.0) * sin(lean);
        var horizons = open;
        for (var step = 0u; step < STEPS; step++) {
            let share = (f32(step) + stagger) / f32(STEPS);
            let offset = vec2i(round(heading.xy * vec2(1.0, -1.0) * (1.0 + (reach - 1.0) * share * share * (0.3 + 0.7 * share))));
            let ahead = position_at(lens, texel + offset) - centre;
            let behind = position_at(lens, texel - offset) - centre;
            let inverse = inverseSqrt(vec2(dot(ahead, ahead), dot(behind, behind)) + 1e-30);
            // Taps snap to texels, so those on the tangent plane must not count.
            let raised = saturate(vec2(dot(ahead, normal), dot(behind, normal)) * inverse * 10.0 - 1.0);
            let weight = saturate(3.0 - 2.0 / (inverse * radius)) * raised;
            let higher = max(horizons, mix(open, vec2(dot(ahead, to_eye), dot(behind, to_eye)) * inverse, weight));
            @if(BOUNCE) {
                // The cosine-weighted share that each tap newly hides.
                let middle = 0.5 * (higher + horizons);
                let hidden = (higher - horizons) * saturate(middle * in_slice.y + sqrt(saturate(1.0 - middle * middle)) * vec2(1.0, -1.0) * in_slice.x);
                gathered += light_from(clamp(texel + offset, vec2(0), lens.last), ahead * inverse.x, own) * hidden.x;
                gathered += light_from(clamp(texel - offset, vec2(0), lens.last), behind * inverse.y, own) * hidden.y;
            }
            horizons = higher;
        }
        let angles = acos(clamp(horizons, vec2(-1.0), vec2(1.0)));
        sums += length(in_slice) * vec2(arc(angles.x, lean) + arc(-angles.y, lean), cos(lean) + lean * sin(lean));
    }
    @if(BOUNCE) return select(vec4(0.0), gathered, -centre.z < NOTHING);
    @if(!BOUNCE) return vec4(select(1.0, saturate(sums.x / max(sums.y, 1e-6)), -centre.z < NOTHING), -centre.z, 0.0, 0.0);
}

// A tent of seven texels, which is two boxes of the pattern's width.
@if(SMOOTH)
fn smoothed(texel: vec2i) -> vec4f {
    @if(ACROSS) let step = vec2(1, 0);
    @if(!ACROSS) let step = vec2(0, 1);
    var taps: array<vec4f, 7>;
    var along: array<f32, 7>;
    for (var tap = 0; tap < 7; tap++) {
        let at = clamp(texel + step * (tap - 3), vec2(0), vec2i(view.size) - 1);
        taps[tap] = textureLoad(noisy, at, 0);
        @if(BOUNCE) { along[tap] = textureLoad(depths, at, 0).x; }
        @if(!BOUNCE) { along[tap] = taps[tap].y; }
    }
    let depth = along[3];
    let slope = select(depth - along[2], along[4] - depth, abs(along[4] - depth) < abs(depth - along[2]));
    let tolerance = 2.0 * pixel_size(depth) + min(abs(slope), 20.0 * pixel_size(depth));
    var sum = vec4(0.0);
    var total = 0.0;
    for (var tap = 0; tap < 7; tap++) {
        var weight = saturate(2.0 - abs(along[tap] - depth - slope * f32(tap - 3)) / tolerance);
        // A texel that shows nothing, or a sliver, takes the light around it.
        @if(BOUNCE) let other = textureLoad(normals, clamp(texel + step * (tap - 3), vec2(0), vec2i(view.size) - 1), 0).xyz;
        @if(BOUNCE) { weight = weight * square(saturate(dot(other, textureLoad(normals, texel, 0).xyz))) + 0.01; }
        sum += taps[tap] * weight * f32(4 - abs(tap - 3));
        total += weight * f32(4 - abs(tap - 3));
    }
    @if(BOUNCE) return sum / total;
    @if(!BOUNCE && ACROSS) return vec4(sum.x / total, depth, 0.0, 0.0);
    @if(!BOUNCE && !ACROSS) return vec4(pow(max(sum.x / total, 1e-6), search.intensity), depth, 0.0, 0.0);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = vec2i(min(thread.xy, view.size - 1));
    @if(REDUCE) {
        let pixel = texel * i32(PIXELS);
        let stored = textureLoad(full_depths, pixel, 0);
        var light = vec3(0.0);
        @if(BOUNCE) {
            let own = bounce_at(vec2u(pixel), 0);
            let lean = unpack4x8unorm(own.guide).xy * 2.0 - 1.0;
            textureStore(normals_out, texel, vec4(lean, sqrt(saturate(1.0 - dot(lean, lean))), saturate(own.glow)));
            // It will get a bounce itself, from surfaces like it, and those too: a geometric series.
            light = tamed(pixel) * step(-0.5, own.glow) / (1.0 - min(own.weight, vec3(0.9)));
        }
        textureStore(reduced, texel, vec4(select(linear_depth(stored), NOTHING, stored == 0.0), light));
    }
    @if(SEARCH) { textureStore(result, texel, searched(texel)); }
    @if(SMOOTH && !FINAL) { textureStore(result, texel, smoothed(texel)); }
    @if(FINAL) {
        let guide = select(0xffffffffu, bounce_at(vec2u(texel) * PIXELS, 0).guide, textureLoad(depths, texel, 0).x < NOTHING);
        let sum = smoothed(texel);
        textureStore(bounce_out, texel, vec4(pack_light(sum.rgb / max(sum.a, 1e-9)), guide, 0, 0));
    }
}
