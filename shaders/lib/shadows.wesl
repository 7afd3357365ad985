// Shadow lookups. Maps hold reversed depth, so a point is lit where it is at least what the map holds.
import package::lib::surface::Surface;

var sun_maps: texture_depth_2d_array;
var lamp_maps: texture_depth_2d_array;
var shadow_sampler: sampler_comparison;

// The steepest receiver that the bias follows, as a tangent.
const STEEPEST: f32 = 6.0;
// The share of a cascade's depth over which it gives way to the next.
const CASCADE_BLEND: f32 = 0.15;

struct Sun {
    // Rows from world space to metres right, metres down and stored depth. z is the light's axis.
    right: vec4f,
    down: vec4f,
    depth: vec4f,
    toward: vec3f,
    // Of the first cascade; later ones have lower layers.
    first_layer: u32,
    illuminance: vec3f,
    last_cascade: u32,
    // The depth at which each cascade ends.
    splits: vec4f,
    // From metres to texels, for each cascade.
    scales: vec4f,
    offsets_x: vec4f,
    offsets_y: vec4f,
    // 1 if clouds and fog dim it.
    from_sky: f32,
}

// A point in the air, as a surface that faces a light.
fn mote(position: vec3f, toward: vec3f, forward: vec3f) -> Surface {
    var surface: Surface;
    surface.position = position;
    surface.depth = dot(position, forward);
    surface.face_normal = toward;
    surface.smooth_normal = toward;
    surface.normal = toward;
    return surface;
}

// A tent filter from bilinear comparisons (after Castaño 2013). `at` is in texels, and `slope` is how the
// receiver's own depth changes per texel, so that a plane never shadows itself.
fn filtered_shadow(maps: texture_depth_2d_array, layer: u32, at: vec3f, slope: vec2f, taps: u32, needed: bool) -> f32 {
    let size = vec2f(textureDimensions(maps));
    let reach = f32(taps);
    let first = floor(at.xy - 0.5) + 1.5 - reach;
    let depth = at.z + abs(slope.x) + abs(slope.y);
    var lit = 0.0;
    // Mesa leaves a loop early once no lane needs it, which it does not do for a branch.
    var y = 0u;
    loop {
        for (var x = 0u; x < taps; x++) {
            let texel = first + 2.0 * vec2f(vec2(x, y));
            let near = reach - abs(texel - at.xy);
            let far = reach - abs(texel + 1.0 - at.xy);
            let weight = near + far;
            let tap = texel + far / weight;
            let expected = saturate(depth + dot(slope, tap - at.xy));
            lit += weight.x * weight.y * textureSampleCompareLevel(maps, shadow_sampler, tap / size, layer, expected);
        }
        y++;
        if y == taps || !needed { break; }
    }
    return lit / (reach * reach * reach * reach);
}

// Lifts the point off facets that a smooth normal hides, the more as the light grazes.
fn lifted(surface: Surface, toward: vec3f, texel_size: f32, taps: u32) -> vec3f {
    let grazing = length(cross(surface.smooth_normal, toward));
    return surface.position + surface.smooth_normal * texel_size * (0.3 + 0.6 * f32(taps) * grazing * grazing);
}

fn sun_cascade(sun: Sun, depth: f32) -> u32 {
    return min(u32(dot(vec4(1.0), step(sun.splits, vec4(depth)))), sun.last_cascade);
}

fn sun_shadow(sun: Sun, surface: Surface, taps: u32) -> f32 {
    let n = surface.face_normal;
    let tilt = vec2(dot(n, sun.right.xyz), dot(n, sun.down.xyz)) / max(dot(n, sun.toward), 1.0 / STEEPEST);
    let slope = -tilt * dot(sun.depth.xyz, sun.toward);

    let faces_light = dot(surface.normal, sun.toward) > 0.0;
    var cascade = sun_cascade(sun, surface.depth);
    var shade = 0.0;
    var remaining = 1.0;
    // Only pixels between two cascades take a second turn.
    while remaining > 0.0 && cascade <= sun.last_cascade {
        let chosen = vec4f(vec4(cascade) == vec4u(0, 1, 2, 3));
        let scale = dot(chosen, sun.scales);
        let point = vec4(lifted(surface, sun.toward, 1.0 / scale, taps), 1.0);
        let across = vec2(dot(sun.right, point), dot(sun.down, point));
        let at = across * scale + vec2(dot(chosen, sun.offsets_x), dot(chosen, sun.offsets_y));
        let inside = all(at > vec2(0.0)) & all(at < vec2f(textureDimensions(sun_maps))) & faces_light;
        let lit = filtered_shadow(sun_maps, sun.first_layer - cascade, vec3(at, dot(sun.depth, point) + 1e-6), slope / scale, taps, inside);
        let share = remaining * saturate((1.0 - surface.depth / dot(chosen, sun.splits)) / CASCADE_BLEND);
        shade += select(0.0, share * (1.0 - lit), inside);
        remaining -= share;
        cascade++;
    }
    return 1.0 - shade;
}

// The view of a spot light, or the faces of a point light, which look along +X, -X, +Y, -Y, +Z and -Z.
struct LampView {
    right: vec3f,
    // In texels.
    focal: f32,
    first_layer: u32,
    faces: u32,
    near: f32,
}

fn lamp_shadow(lamp: LampView, position: vec3f, direction: vec3f, surface: Surface, taps: u32) -> f32 {
    let offset = surface.position - position;
    var forward = direction;
    var right = lamp.right;
    var face = 0u;
    if lamp.faces == 6 {
        let size = abs(offset);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        let along = vec3f(vec3(axis) == vec3u(0, 1, 2));
        let backward = dot(along, offset) < 0.0;
        forward = select(along, -along, backward);
        right = along.zxy;
        face = 2 * axis + u32(backward);
    }
    let axes = mat3x3(right, cross(forward, right), forward);
    let point = (lifted(surface, -normalize(offset), dot(offset, forward) / lamp.focal, taps) - position) * axes;
    let depth = max(point.z, lamp.near);
    let at = point.xy / depth * lamp.focal + 0.5 * vec2f(textureDimensions(lamp_maps));
    // On a plane, 1 / depth is linear across the map.
    let n = surface.face_normal * axes;
    let slope = n.xy * lamp.near / (min(dot(n, point), -length(point) / STEEPEST) * lamp.focal);
    return filtered_shadow(lamp_maps, lamp.first_layer + face, vec3(at, lamp.near / depth * 1.00002), slope, taps, dot(surface.normal, offset) < 0.0);
}
