// The copies of a scatter. An instance stands for a clump of them, and has the place of its mesh within one.
// `world/scenery/scatter.rs` writes their records, and `assets/impostor.rs` the pictures of impostors.
import package::lib::environment::angle_of;
import package::lib::geometry::{Instance, Vertex, batch, features, geometry_texel, instance_at, stored_vertex};
import package::lib::math::{TAU, unit};
import package::lib::table::{Table, table_words};
import package::lib::view::view;

const CLUMP_BITS: u32 = 10;
const AZIMUTHS: f32 = 8.0;
const ELEVATIONS: f32 = 4.0;
const ELEVATION_STEP: f32 = 0.45;

var copies: Table;
// Colour and cover; and the normal, with the depth toward the eye.
var impostor_colors: texture_2d_array<f32>;
var impostor_shapes: texture_2d_array<f32>;

struct Copy {
    foot: vec3f,
    // From a position to its height in the mesh; and to how far it is from the stem.
    rise: vec3f,
    up: vec3f,
    // The tip's offset at a height of 1.
    bend: vec3f,
    flutter: f32,
    phase: f32,
    tint: vec3f,
    share: f32,
    // An impostor's right, up and toward the eye.
    quad: mat3x3f,
    // The layers of its two nearest pictures, and the share of the second.
    frames: vec3f,
}

fn rotation(q: vec4f) -> mat3x3f {
    let twice = q.xyz * (2.0 / dot(q, q));
    let squares = twice * q.xyz;
    let across = twice * q.yzx;
    let spun = twice * q.w;
    return mat3x3(
        1.0 - squares.y - squares.z, across.x + spun.z, across.z - spun.y,
        across.x - spun.z, 1.0 - squares.x - squares.z, across.y + spun.x,
        across.z + spun.y, across.y - spun.x, 1.0 - squares.x - squares.y,
    );
}

// `axes` lead from the space in which the model's box runs from -1 to 1.
fn facing_the_eye(plain: Copy, axes: mat4x3f, variant: f32) -> Copy {
    var copy = plain;
    let linear = mat3x3(axes[0], axes[1], axes[2]);
    let seen = select(-axes[3], -view.forward, view.orthographic != 0.0) * linear / vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2]));
    let toward = unit(vec3(seen.x, max(seen.y, 0.0), seen.z + 1e-6 * length(seen)));
    let run = length(toward.xz);
    let right = vec3(toward.z, 0.0, -toward.x) / run;
    let among = vec2(angle_of(toward.x, toward.z) / TAU * AZIMUTHS + AZIMUTHS, min(angle_of(toward.y, run) / ELEVATION_STEP, ELEVATIONS - 1.0));
    let first = round(among);
    let off = among - first;
    let second = first + select(vec2(0.0, sign(off.y)), vec2(sign(off.x), 0.0), abs(off.x) > abs(off.y));
    let layers = vec2(first.x, second.x) % AZIMUTHS + (vec2(first.y, second.y) + variant * ELEVATIONS) * AZIMUTHS;
    copy.frames = vec3(layers, saturate((max(abs(off.x), abs(off.y)) - 0.3) * 2.5));
    let rises = vec2(first.y, second.y) * ELEVATION_STEP;
    let height = dot(sin(rises) + cos(rises), vec2(1.0 - copy.frames.z, copy.frames.z));
    copy.quad = linear * mat3x3(right, cross(right, toward) * height, toward);
    return copy;
}

fn copy_at(clump: u32, number: u32) -> Instance {
    var instance = instance_at(clump);
    let clump_words = table_words(features, 3 * clump);
    let address = 3 * (clump_words.w + number);
    let place = bitcast<vec4f>(table_words(copies, address));
    let pose = table_words(copies, address + 1);
    let look = table_words(copies, address + 2);
    let turn = rotation(vec4(unpack2x16snorm(pose.x), unpack2x16snorm(pose.y)));
    let scales = unpack2x16float(pose.z);
    let foot = place.xyz + bitcast<vec3f>(clump_words.xyz);
    var axes = mat3x3(turn[0] * scales.x, turn[1] * scales.y, turn[2] * scales.x) * transpose(mat3x4(instance.rows[0], instance.rows[1], instance.rows[2]));
    axes[3] += foot;
    let rows = transpose(axes);
    instance.rows = array(rows[0], rows[1], rows[2]);
    instance.number_offset += number * table_words(features, 3 * clump + 1).x;
    instance.key += (number * 0x85ebca6bu) << batch.bin_bits;
    let tint = vec3f((vec3(look.z) >> vec3u(0, 10, 20)) & vec3(1023)) / 511.5;
    let bend = mat2x3(turn[0], turn[2]) * bitcast<vec2f>(look.xy) * scales.y;
    instance.copy = Copy(foot, turn[1] / scales.y, turn[1], bend, bitcast<f32>(look.w), f32(pose.w & 65535) / 65535.0, tint * tint, place.w, mat3x3f(), vec3f());
    @if(IMPOSTOR) { instance.copy = facing_the_eye(instance.copy, axes, f32(pose.w >> 16)); }
    return instance;
}

// The copy that has a triangle's number.
fn copy_with(clump: u32, number: u32) -> Instance {
    let mesh = table_words(features, 3 * clump + 1);
    return copy_at(clump, u32((f32(number - instance_at(clump).number_offset - mesh.y) + 0.5) / f32(mesh.x)));
}

fn copy_vertex(instance: Instance, address: u32) -> Vertex {
    let copy = instance.copy;
    @if(!IMPOSTOR) var vertex = stored_vertex(instance, address);
    @if(IMPOSTOR) var vertex: Vertex;
    @if(IMPOSTOR) {
        let corner = bitcast<vec2f>(geometry_texel(address).xy);
        vertex.position = vec3(instance.rows[0].w, instance.rows[1].w, instance.rows[2].w) + copy.quad * vec3(corner, 0.0);
        vertex.uvs = vec4(0.5 + 0.5 * corner, 0.0, 0.0);
        vertex.color = vec4(1.0);
    }
    @if(TRACED) { vertex.rest = vertex.position; }
    let offset = vertex.position - copy.foot;
    let height = max(dot(offset, copy.rise), 0.0);
    let lean = copy.bend * height * height;
    // It dips as it leans, and so keeps its length.
    vertex.position += lean - copy.up * (0.6 * dot(lean, lean) / max(dot(offset, copy.up), 1e-4));
    @if(!IMPOSTOR) {
        let outward = offset - copy.up * dot(offset, copy.up);
        let phases = fract(copy.phase + offset * vec3(0.31, 0.23, 0.37) + offset.yzx * vec3(0.43, 0.29, 0.19)) - 0.5;
        vertex.position += phases * (8.0 - 16.0 * abs(phases)) * (copy.flutter * min(length(outward), 2.0 * height));
    }
    @if(PATHS) { vertex.position = vertex.rest; }
    return vertex;
}

// The samples that a copy keeps as it fades, by a noise from 0 to 1.
fn kept_in_fade(share: f32, noise: vec4f) -> vec4<bool> {
    return (noise < vec4(abs(share))) == vec4(share > 0.0);
}
