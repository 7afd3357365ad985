// Ground-truth ambient occlusion (Jimenez et al. 2016) at half resolution, in three passes:
// REDUCE takes every other depth, SEARCH finds horizons, and SMOOTH averages the 4x4 pattern of directions.
// `view` is that of the half-size image.
import package::constants::{DIRECTIONS, STEPS};
import package::lib::math::{PI, square, unit};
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

// Right, up and toward the camera.
fn view_position(texel: vec2i, depth: f32) -> vec3f {
    let plane = (vec2f(texel) + 0.5) * view.plane.xy + view.plane.zw;
    return vec3(plane * select(depth, 1.0, view.orthographic != 0.0), -depth);
}

fn position_at(texel: vec2i) -> vec3f {
    let inside = clamp(texel, vec2(0), vec2i(view.size) - 1);
    return view_position(inside, textureLoad(depths, inside, 0).x);
}

// The step to whichever neighbour lies on the same surface.
fn tangent_along(texel: vec2i, step: vec2i, centre: vec3f) -> vec3f {
    let ahead = position_at(texel + step) - centre;
    let behind = centre - position_at(texel - step);
    let has_ahead = all(texel + step < vec2i(view.size));
    let has_behind = all(texel - step >= vec2(0));
    return select(behind, ahead, has_ahead && (abs(ahead.z) < abs(behind.z) || !has_behind));
}

// Cosine-weighted visibility from the view direction out to a horizon, in a slice whose normal leans by `lean`.
fn arc(horizon: f32, lean: f32) -> f32 {
    return 0.25 * (cos(lean) - cos(2.0 * horizon - lean) + 2.0 * horizon * sin(lean));
}

@if(SEARCH)
fn visibility_at(texel: vec2i, centre: vec3f) -> f32 {
    let texel_size = pixel_size(-centre.z);
    let to_eye = select(-unit(centre), vec3(0.0, 0.0, 1.0), view.orthographic != 0.0);
    let facet = unit(cross(tangent_along(texel, vec2(0, 1), centre) / texel_size, tangent_along(texel, vec2(1, 0), centre) / texel_size));
    let normal = select(to_eye, facet, dot(facet, to_eye) > 0.0);
    let reach = max(min(search.radius / texel_size, search.texel_radius), 1.5);
    let radius = min(reach * texel_size, search.radius);

    // A 4x4 Bayer matrix turns the slices, and a second order of the same cells staggers the taps.
    let cell = vec2u(texel) & vec2(3);
    let mixed = cell.x ^ cell.y;
    let order = ((mixed & 1) << 3) | ((cell.y & 1) << 2) | (mixed & 2) | (cell.y >> 1);
    let turn = fract((f32(order) + 0.5) / 16.0 + search.phase);
    var sums = vec2(0.0);
    for (var slice = 0u; slice < DIRECTIONS; slice++) {
        let angle = (f32(slice) + turn) * PI / f32(DIRECTIONS);
        let stagger = fract(f32(order + 16 * slice) * 0.381966 + search.phase * 7.0);
        let heading = vec3(cos(angle), sin(angle), 0.0);
        let across = normalize(heading - to_eye * dot(heading, to_eye));
        let in_slice = vec2(dot(normal, across), dot(normal, to_eye));
        let lean = atan2(in_slice.x, in_slice.y);
        // Cosines from the view direction, ahead and behind. They start on the tangent plane.
        let open = vec2(-1.0, 1.0) * sin(lean);
        var horizons = open;
        for (var step = 0u; step < STEPS; step++) {
            let offset = vec2i(round(heading.xy * vec2(1.0, -1.0) * (1.0 + (reach - 1.0) * square((f32(step) + stagger) / f32(STEPS)))));
            let ahead = position_at(texel + offset) - centre;
            let behind = position_at(texel - offset) - centre;
            let inverse = inverseSqrt(vec2(dot(ahead, ahead), dot(behind, behind)) + 1e-30);
            // Taps snap to texels, so those on the tangent plane must not count.
            let raised = saturate(vec2(dot(ahead, normal), dot(behind, normal)) * inverse * 10.0 - 0.5);
            let weight = saturate(3.0 - 2.0 / (inverse * radius)) * raised;
            horizons = max(horizons, mix(open, vec2(dot(ahead, to_eye), dot(behind, to_eye)) * inverse, weight));
        }
        let angles = acos(clamp(horizons, vec2(-1.0), vec2(1.0)));
        sums += length(in_slice) * vec2(arc(angles.x, lean) + arc(-angles.y, lean), cos(lean) + lean * sin(lean));
    }
    return saturate(sums.x / max(sums.y, 1e-6));
}

@if(SMOOTH)
fn smoothed(texel: vec2i, depth: f32) -> f32 {
    let centre = view_position(texel, depth);
    let slope = -vec2(tangent_along(texel, vec2(1, 0), centre).z, tangent_along(texel, vec2(0, 1), centre).z);
    let tolerance = 3.0 * pixel_size(depth) + min(abs(slope.x) + abs(slope.y), 20.0 * pixel_size(depth));
    var sum = vec2(0.0);
    for (var tap = 0; tap < 16; tap++) {
        let at = clamp(texel + vec2(tap & 3, tap >> 2) - 2, vec2i(view.covered.xy), vec2i(view.covered.zw) - 1);
        let found = textureLoad(noisy, at, 0);
        sum += vec2(found.x, 1.0) * saturate(2.0 - abs(found.y - depth - dot(slope, vec2f(at - texel))) / tolerance);
    }
    return pow(max(sum.x / sum.y, 1e-6), search.intensity);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    @if(REDUCE) if all(thread.xy < view.size) {
        let stored = textureLoad(full_depths, thread.xy * 2, 0);
        textureStore(reduced, thread.xy, vec4(select(linear_depth(stored), NOTHING, stored == 0.0)));
    }
    @if(!REDUCE) if all(view.covered.xy + thread.xy < view.covered.zw) {
        let texel = vec2i(view.covered.xy + thread.xy);
        let depth = textureLoad(depths, texel, 0).x;
        var visibility = 1.0;
        if depth < NOTHING {
            @if(SEARCH) { visibility = visibility_at(texel, view_position(texel, depth)); }
            @if(SMOOTH) { visibility = smoothed(texel, depth); }
        }
        textureStore(result, texel, vec4(visibility, depth, 0.0, 0.0));
    }
}
