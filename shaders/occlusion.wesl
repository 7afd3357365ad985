// Ground-truth ambient occlusion (Jimenez et al. 2016) at half resolution, in four passes: REDUCE takes every
// other depth, SEARCH finds horizons, and SMOOTH averages their 4x4 pattern, first ACROSS and then down.
// `view` is that of the half-size image.
import package::constants::{DIRECTIONS, STEPS};
import package::lib::math::{PI, bayer_order, square, unit};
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
var noisy: texture_2d<f32>;
var reduced: texture_storage_2d<r32float, write>;
// Visibility and depth.
var result: texture_storage_2d<rg32float, write>;

const NOTHING: f32 = 1e17;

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

@if(SEARCH)
fn searched(texel: vec2i) -> vec2f {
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
            let offset = vec2i(round(heading.xy * vec2(1.0, -1.0) * (1.0 + (reach - 1.0) * square((f32(step) + stagger) / f32(STEPS)))));
            let ahead = position_at(lens, texel + offset) - centre;
            let behind = position_at(lens, texel - offset) - centre;
            let inverse = inverseSqrt(vec2(dot(ahead, ahead), dot(behind, behind)) + 1e-30);
            // Taps snap to texels, so those on the tangent plane must not count.
            let raised = saturate(vec2(dot(ahead, normal), dot(behind, normal)) * inverse * 10.0 - 1.0);
            let weight = saturate(3.0 - 2.0 / (inverse * radius)) * raised;
            horizons = max(horizons, mix(open, vec2(dot(ahead, to_eye), dot(behind, to_eye)) * inverse, weight));
        }
        let angles = acos(clamp(horizons, vec2(-1.0), vec2(1.0)));
        sums += length(in_slice) * vec2(arc(angles.x, lean) + arc(-angles.y, lean), cos(lean) + lean * sin(lean));
    }
    return vec2(select(1.0, saturate(sums.x / max(sums.y, 1e-6)), -centre.z < NOTHING), -centre.z);
}

// A tent of seven texels, which is two boxes of the pattern's width.
@if(SMOOTH)
fn smoothed(texel: vec2i) -> vec2f {
    @if(ACROSS) let step = vec2(1, 0);
    @if(!ACROSS) let step = vec2(0, 1);
    var taps: array<vec2f, 7>;
    for (var tap = 0; tap < 7; tap++) {
        taps[tap] = textureLoad(noisy, clamp(texel + step * (tap - 3), vec2(0), vec2i(view.size) - 1), 0).xy;
    }
    let depth = taps[3].y;
    let slope = select(depth - taps[2].y, taps[4].y - depth, abs(taps[4].y - depth) < abs(depth - taps[2].y));
    let tolerance = 2.0 * pixel_size(depth) + min(abs(slope), 20.0 * pixel_size(depth));
    var sum = vec2(0.0);
    for (var tap = 0; tap < 7; tap++) {
        let alike = saturate(2.0 - abs(taps[tap].y - depth - slope * f32(tap - 3)) / tolerance);
        sum += vec2(taps[tap].x, 1.0) * alike * f32(4 - abs(tap - 3));
    }
    @if(ACROSS) return vec2(sum.x / sum.y, depth);
    @if(!ACROSS) return vec2(pow(max(sum.x / sum.y, 1e-6), search.intensity), depth);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = vec2i(min(thread.xy, view.size - 1));
    @if(REDUCE) {
        let stored = textureLoad(full_depths, texel * 2, 0);
        textureStore(reduced, texel, vec4(select(linear_depth(stored), NOTHING, stored == 0.0)));
    }
    @if(SEARCH) { textureStore(result, texel, vec4(searched(texel), 0.0, 0.0)); }
    @if(SMOOTH) { textureStore(result, texel, vec4(smoothed(texel), 0.0, 0.0)); }
}
