// Shadow lookups. Maps hold reversed depth, so a point is lit where it is at least what the map holds.
import package::lib::clusters::fixture;
@if(CONTACT) import package::lib::groups::depths;
import package::lib::lamps::Lamp;
import package::lib::math::{GOLDEN_TURN, TAU};
import package::lib::surface::Surface;
@if(CONTACT) import package::lib::view::{pixel_size, view};

var sun_maps: texture_depth_2d_array;
var lamp_maps: texture_depth_2d_array;
var shadow_sampler: sampler_comparison;

// The steepest receiver that the bias follows, as a tangent.
const STEEPEST: f32 = 6.0;
// The share of a cascade's depth over which it gives way to the next.
const CASCADE_BLEND: f32 = 0.15;
// Of a soft shadow: the taps that look for casters, the most along each side of its filter, and the most of a
// map that a sun's spreads over.
@if(!FOLIAGE) const SEARCH_TAPS: f32 = 14.0;
@if(!FOLIAGE) const SOFT_TAPS: f32 = 6.0;
// Leaves hide the noise of fewer.
@if(FOLIAGE) const SEARCH_TAPS: f32 = 7.0;
@if(FOLIAGE) const SOFT_TAPS: f32 = 3.0;
const WIDEST_PENUMBRA: f32 = 0.07;
const CONTACT_STEPS: f32 = 8.0;

// From 0 to 1, and unlike in neighbouring pixels.
var<private> shadow_noise: f32;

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
    // For each cascade: the depth at which it ends, and a scale and two offsets from metres to texels.
    cascades: mat4x4f,
    fifth: vec4f,
    // 1 if clouds and fog dim it.
    from_sky: f32,
    // The metres of penumbra for a unit of stored depth.
    spread: f32,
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

// As that, but the tent is as wide as the penumbra of the casters that a search finds (after Fernando 2005).
// `spread` is the texels of penumbra for a unit of depth, and `widest` the most. `step` is a texel's width as a
// depth. Taps stay within `bounds`.
fn soft_shadow(maps: texture_depth_2d_array, layer: u32, at: vec3f, slope: vec2f, taps: u32, needed: bool, spread: f32, widest: f32, step: f32, bounds: vec4f) -> f32 {
    let size = vec2f(textureDimensions(maps));
    let depth = at.z + abs(slope.x) + abs(slope.y);
    let noise = shadow_noise;
    var around = vec2(cos(noise * TAU), sin(noise * TAU));
    var found = vec2(0.0, 1e-9);
    let searches = select(0.0, SEARCH_TAPS, needed && widest > 0.5 * f32(taps));
    // Rings grow by one ratio, so that penumbras of every width are found.
    let ratio = pow(max(widest, 1.6) / 1.5, 1.0 / (SEARCH_TAPS - 2.0));
    var ring = 1.5 * pow(ratio, fract(noise * 7.0) - 1.5);
    for (var tap = 0.0; tap < searches; tap += 1.0) {
        let radius = ring * f32(tap > 0.0);
        ring *= ratio;
        let texel = floor(clamp(at.xy + around * radius, bounds.xy, bounds.zw));
        let penumbra = (textureLoad(maps, vec2u(texel), layer, 0) - depth - dot(slope, texel + 0.5 - at.xy)) * spread;
        // A caster that lies far outside its own penumbra is a wall beside the point.
        found += vec2(min(penumbra, widest), 1.0) * f32(penumbra > 0.25 * radius);
        around = GOLDEN_TURN * around;
    }
    let reach = max(f32(taps), 1.22 * found.x / found.y);
    // Past the most taps, they spread out and are shaken.
    let count = min(ceil(reach), SOFT_TAPS);
    let stride = max(reach / SOFT_TAPS, 1.0);
    let first = floor(at.xy - 0.5) + 1.5 - count;
    // Nor may such a wall shade it.
    let easing = min(0.6 / max(spread, 1e-9), 2.0 * step);
    var sum = vec2(0.0, 1e-9);
    var cell = vec2(0.0);
    while cell.y < select(0.0, count, needed) {
        let shaken = (fract(noise + cell.yx * 0.618034 + vec2(0.0, 0.5)) - 0.5) * 2.0 * (stride - 1.0);
        let texel = first + 2.0 * cell + (2.0 * cell + 1.0 - count) * (stride - 1.0) + shaken;
        let far = max(reach - abs(texel + 1.0 - at.xy), vec2(0.0));
        let weight = max(reach - abs(texel - at.xy), vec2(0.0)) + far;
        let tap = clamp(texel + far / max(weight, vec2(1e-6)), bounds.xy, bounds.zw);
        let outward = max(max(abs(tap.x - at.x), abs(tap.y - at.y)) - f32(taps), 0.0);
        let expected = saturate(depth + dot(slope, tap - at.xy) + outward * easing);
        sum += weight.x * weight.y * vec2(textureSampleCompareLevel(maps, shadow_sampler, tap / size, layer, expected), 1.0);
        cell = select(vec2(cell.x + 1.0, cell.y), vec2(0.0, cell.y + 1.0), cell.x + 1.5 > count);
        if cell.y >= count { break; }
    }
    return sum.x / sum.y;
}

// What the depth buffer shows of the first few pixels toward a light.
@if(CONTACT)
fn contact_shadow(surface: Surface, toward: vec3f) -> f32 {
    let pixel = pixel_size(surface.depth);
    let reach = 14.0 * pixel;
    let start = view.clip_from_world * vec4(surface.position + surface.face_normal * 1.5 * pixel, 1.0);
    let step = view.clip_from_world * vec4(toward * reach / CONTACT_STEPS, 0.0);
    let size = vec2f(view.size);
    let terms = vec3(view.depth_terms, view.orthographic);
    var shade = 0.0;
    for (var tap = shadow_noise; tap < CONTACT_STEPS; tap += 1.0) {
        let point = start + step * tap;
        let at = (point.xy / point.w * vec2(0.5, -0.5) + 0.5) * size;
        let both = vec2(point.z / point.w, textureLoad(depths, vec2u(clamp(at, vec2(0.0), size - 1.0)), 0)) * terms.x + terms.y;
        let behind = select(1.0 / max(both.x, 1e-18) - 1.0 / max(both.y, 1e-18), both.x - both.y, terms.z != 0.0) / reach;
        // A thing is taken to be about as thick as the ray is long.
        shade = max(shade, saturate(behind * 10.0 - 0.5) * saturate(3.0 - 3.0 * behind) * saturate(2.0 - 2.0 * tap / CONTACT_STEPS));
    }
    return 1.0 - shade * saturate(5.0 * dot(surface.face_normal, toward) - 0.5);
}

// Lifts the point off facets that a smooth normal hides, the more as the light grazes.
fn lifted(surface: Surface, toward: vec3f, texel_size: f32, taps: u32) -> vec3f {
    let grazing = length(cross(surface.smooth_normal, toward));
    // Past the steepest slope that the bias follows, the whole filter must clear the surface.
    let steep = saturate(2.0 - 1.5 * STEEPEST * dot(surface.smooth_normal, toward));
    return surface.position + surface.smooth_normal * texel_size * (0.3 + f32(taps) * (0.6 * grazing * grazing + 0.6 * steep));
}

fn sun_cascade(sun: Sun, depth: f32) -> u32 {
    return min(u32(dot(vec4(1.0), step(transpose(sun.cascades)[0], vec4(depth)))), sun.last_cascade);
}

fn sun_shadow(sun: Sun, surface: Surface, taps: u32) -> f32 {
    let n = surface.face_normal;
    let tilt = vec2(dot(n, sun.right.xyz), dot(n, sun.down.xyz)) / max(dot(n, sun.toward), 1.0 / STEEPEST);
    let slope = -tilt * dot(sun.depth.xyz, sun.toward);

    let faces_light = dot(surface.normal, sun.toward) > 0.0;
    var cascade = sun_cascade(sun, surface.depth);
    @if(MIRRORED && !IN_WATER) { cascade = 0; }
    var shade = 0.0;
    var remaining = 1.0;
    // Only pixels between two cascades take a second turn.
    while remaining > 0.0 && cascade <= sun.last_cascade {
        let chosen = sun.cascades * vec4f(vec4(cascade) == vec4u(0, 1, 2, 3)) + sun.fifth * f32(cascade == 4);
        let scale = chosen.y;
        let point = vec4(lifted(surface, sun.toward, 1.0 / scale, taps), 1.0);
        let at = vec3(vec2(dot(sun.right, point), dot(sun.down, point)) * scale + chosen.zw, dot(sun.depth, point) + 1e-6);
        let size = vec2f(textureDimensions(sun_maps));
        var inside = all(at.xy > vec2(0.0)) & all(at.xy < size) & faces_light;
        var share = remaining * saturate((1.0 - surface.depth / chosen.x) / CASCADE_BLEND);
        // A mirror sees points that the camera does not, so they take the first map that holds them.
        @if(MIRRORED && !IN_WATER) { share = remaining * select(saturate((0.46 - max(abs(at.x / size.x - 0.5), abs(at.y / size.y - 0.5))) * 20.0), 1.0, cascade == sun.last_cascade); }
        inside &= share > 0.0;
        var lit = 1.0;
        var is_soft = false;
        @if(SOFT_SUNS) { is_soft = taps > 1; }
        @if(SOFT_SUNS) if is_soft {
            let spread = sun.spread * scale;
            lit = soft_shadow(sun_maps, sun.first_layer - cascade, at, slope / scale, taps, inside, spread, min((1.0 - at.z) * spread, WIDEST_PENUMBRA * size.x), length(sun.depth.xyz) / scale, vec4(vec2(0.5), size - 0.5));
        }
        if !is_soft { lit = filtered_shadow(sun_maps, sun.first_layer - cascade, at, slope / scale, taps, inside); }
        shade += select(0.0, share * (1.0 - lit), inside);
        remaining -= share;
        cascade++;
        if remaining <= 0.0 || cascade > sun.last_cascade { break; }
    }
    return 1.0 - shade;
}

// A lamp has one face, or six that look both ways along its direction, its right and the third axis.
fn lamp_shadow(lamp: Lamp, surface: Surface, taps: u32) -> f32 {
    var offset = surface.position - lamp.position;
    var facing = dot(surface.normal, offset) < 0.0;
    // An area that the horizon cuts still lights the surface, so the point rises to where it can see the middle.
    @if(AREAS && SOFT_LAMPS) if taps > 1 {
        let radius = length(lamp.half_size) * f32(lamp.form > 0.0);
        let sunk = saturate(0.5 + dot(surface.smooth_normal, offset) / max(radius, 1e-9));
        offset += surface.smooth_normal * (0.2 * radius * sunk);
        facing = dot(surface.normal, offset) < 1.2 * radius;
    }
    let own = mat3x3(lamp.direction, lamp.right, cross(lamp.direction, lamp.right));
    let local = select(vec3(1.0, 0.0, 0.0), offset * own, lamp.shadow.y > 1.0);
    let size = abs(local);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let along = vec3f(vec3(axis) == vec3u(0, 1, 2));
    let backward = dot(along, local) < 0.0;
    let forward = own * select(along, -along, backward);
    let right = own * along.zxy;
    // Its corner and its side in the atlas, and its focal length.
    let face = fixture(u32(lamp.shadow.x) + 2 * axis + u32(backward));
    let near = lamp.shadow.z;

    let axes = mat3x3(right, cross(forward, right), forward);
    let point = (lifted(surface, -normalize(offset), dot(offset, forward) / face.w, taps) - surface.position + offset) * axes;
    let depth = max(point.z, near);
    let room = 0.5 * face.z - f32(taps);
    let at = vec3(clamp(point.xy / depth * face.w, vec2(-room), vec2(room)) + 0.5 * face.z + face.xy, near / depth * 1.00002);
    // On a plane, 1 / depth is linear across the map.
    let n = surface.face_normal * axes;
    let slope = n.xy * near / (min(dot(n, point), -length(point) / STEEPEST) * face.w);
    let in_cone = dot(offset, lamp.direction) * lamp.cone_scale + lamp.cone_offset * length(offset) > -0.02 * length(offset);
    let needed = facing && in_cone && dot(offset, offset) * lamp.inverse_range_squared < 1.0;
    @if(SOFT_LAMPS) if taps > 1 {
        let spread = sqrt(lamp.half_size.x * lamp.half_size.y) * select(1.0, 1.15, lamp.form > 1.0) * face.w / near;
        let bounds = face.xyxy + vec4(0.5, 0.5, face.zz - 0.5);
        return mix(1.0, soft_shadow(lamp_maps, 0, at, slope, taps, needed, spread, min(1.5 * at.z * spread, 0.15 * face.z), at.z / face.w, bounds), lamp.shadow.w);
    }
    return mix(1.0, filtered_shadow(lamp_maps, 0, at, slope, taps, needed), lamp.shadow.w);
}
