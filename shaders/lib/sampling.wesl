// Taps of a material's maps. Coordinates come with their changes from one pixel to the next, as further columns.
import package::constants::TEXTURE_TAPS;
import package::lib::math::unit;
import package::lib::view::view;

var repeating_sampler: sampler;
var clamping_sampler: sampler;

// A point on a triangle.
struct Place {
    // Two UV sets in each.
    uvs: mat3x4f,
    more_uvs: mat3x4f,
    position: mat3x3f,
    // Outward.
    normal: vec3f,
    tangent: vec4f,
    // The object's axes, of length 1, and its origin.
    object: mat4x3f,
}

struct Tap {
    texel: vec4f,
    // Read as a normal map: the normal's part along the surface.
    lean: vec3f,
}

fn uv_set(at: Place, index: u32) -> mat3x2f {
    if index == 0 { return mat3x2(at.uvs[0].xy, at.uvs[1].xy, at.uvs[2].xy); }
    if index == 1 { return mat3x2(at.uvs[0].zw, at.uvs[1].zw, at.uvs[2].zw); }
    if index == 2 { return mat3x2(at.more_uvs[0].xy, at.more_uvs[1].xy, at.more_uvs[2].xy); }
    return mat3x2(at.more_uvs[0].zw, at.more_uvs[1].zw, at.more_uvs[2].zw);
}

fn placed(placement: mat3x2f, uv: mat3x2f) -> mat3x2f {
    let turned = mat2x2(placement[0], placement[1]) * uv;
    return mat3x2(turned[0] + placement[2], turned[1], turned[2]);
}

// The directions in which u grows and v falls.
fn derived_frame(at: Place, uv: mat3x2f) -> mat2x3f {
    let side = sign(uv[1].x * uv[2].y - uv[2].x * uv[1].y);
    let along = (at.position[1] * uv[2].y - at.position[2] * uv[1].y) * side;
    let up = (at.position[1] * uv[2].x - at.position[2] * uv[1].x) * side;
    let tangent = unit(along - at.normal * dot(along, at.normal));
    return mat2x3(tangent, cross(at.normal, tangent) * sign(dot(cross(at.normal, tangent), up)));
}

fn tangent_frame(at: Place, uv: mat3x2f) -> mat2x3f {
    @if(!TANGENTS) return derived_frame(at, uv);
    @if(TANGENTS) {
        let tangent = unit(at.tangent.xyz - at.normal * dot(at.tangent.xyz, at.normal));
        return mat2x3(tangent, cross(at.normal, tangent) * at.tangent.w);
    }
}

// The level follows the footprint's area, within an octave of its longer side: one tap then stays sharp on slanted
// surfaces, and does not crawl. Both are in texels.
fn mip_level(area: f32, length_squared: f32) -> f32 {
    return 0.5 * log2(max(max(area, 0.25 * length_squared), 1e-12));
}

fn one_tap(maps: texture_2d_array<f32>, filtering: sampler, layer: u32, uv: mat3x2f) -> vec4f {
    let size = vec2f(textureDimensions(maps)) * view.footprint;
    let sides = mat2x2(uv[1] * size, uv[2] * size);
    let level = mip_level(abs(determinant(sides)), max(dot(sides[0], sides[0]), dot(sides[1], sides[1])));
    return textureSampleLevel(maps, filtering, uv[0], layer, level);
}

// A long footprint is cut into pieces, each of which one tap can take.
fn many_taps(maps: texture_2d_array<f32>, filtering: sampler, layer: u32, uv: mat3x2f) -> vec4f {
    let size = vec2f(textureDimensions(maps)) * view.footprint;
    let sides = mat2x2(uv[1] * size, uv[2] * size);
    let lengths = vec2(dot(sides[0], sides[0]), dot(sides[1], sides[1]));
    let longest = max(lengths.x, lengths.y);
    let area = abs(determinant(sides));
    let pieces = clamp(longest / (3.0 * max(area, sqrt(longest)) + 1e-12), 1.0, f32(TEXTURE_TAPS));
    let level = mip_level(area / pieces, longest / (pieces * pieces));
    let count = ceil(pieces - 0.3);
    let step = select(uv[2], uv[1], lengths.x > lengths.y) * view.footprint / count;
    let first = uv[0] - step * (0.5 * count - 0.5);
    var sum = vec4(0.0);
    var index = 0.0;
    while index < count {
        // A whole level costs half as much, and the taps between them still blend the two.
        sum += textureSampleLevel(maps, filtering, first + step * index, layer, select(floor(level + index / count), level, index == 0.0));
        index += 1.0;
        if index >= count { break; }
    }
    return sum / count;
}

// That a pixel spans.
fn texels_across(maps: texture_2d_array<f32>, uv: mat3x2f) -> f32 {
    let size = vec2f(textureDimensions(maps));
    return sqrt(0.5 * (dot(uv[1] * size, uv[1] * size) + dot(uv[2] * size, uv[2] * size)));
}

// `green` is 1 if that channel points up the image, or else -1.
fn as_tap(texel: vec4f, frame: mat2x3f, green: f32) -> Tap {
    return Tap(texel, frame * ((texel.xy * 2.0 - 1.0) * vec2(1.0, green)));
}

fn world_frame() -> mat4x3f {
    @if(Z_UP) return mat4x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 0.0, 1.0), vec3(0.0, -1.0, 0.0), -view.eye);
    @if(!Z_UP) return mat4x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), -view.eye);
}

// To east, up and south, and back.
fn on_the_map(v: vec3f) -> vec3f {
    return (v * world_frame()).xyz;
}

fn off_the_map(v: vec3f) -> vec3f {
    return mat3x3(world_frame()[0], world_frame()[1], world_frame()[2]) * v;
}

// Three taps, projected along the axes of a frame. Each reads upright and unmirrored from outside.
fn triplanar(maps: texture_2d_array<f32>, filtering: sampler, layer: u32, placement: mat3x2f, at: Place, frame: mat4x3f, green: f32) -> Tap {
    let facing = at.normal * mat3x3(frame[0], frame[1], frame[2]);
    let side = select(vec3(-1.0), vec3(1.0), facing >= vec3(0.0));
    let steep = facing * facing * facing * facing;
    let weights = steep * steep / dot(steep, steep);
    let position = mat3x3(at.position[0] - frame[3], at.position[1], at.position[2]);
    let planes = array(mat2x3(-side.x * frame[2], -frame[1]), mat2x3(frame[0], side.y * frame[2]), mat2x3(side.z * frame[0], -frame[1]));
    var sum: Tap;
    for (var axis = 0; axis < 3; axis++) {
        let uv = placed(placement, transpose(planes[axis]) * position);
        let tap = as_tap(one_tap(maps, filtering, layer, uv), derived_frame(at, uv), green);
        sum = Tap(sum.texel + tap.texel * weights[axis], sum.lean + tap.lean * weights[axis]);
    }
    return sum;
}

fn leaned(normal: vec3f, lean: vec3f, scale: f32) -> vec3f {
    return unit(lean * scale + normal * sqrt(max(1.0 - dot(lean, lean), 1e-4)));
}
