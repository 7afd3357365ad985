// The one vertex function, shared by the rasteriser and by shading. `assets/mesh.rs` packs its data.
@if(COPIES) import package::lib::copies::{Copy, copy_vertex};
import package::lib::math::{max3, unfolded, unit};
@if(STROKES) import package::lib::strokes::stroke_vertex;
import package::lib::table::{Table, table_words};

struct Instance {
    rows: array<vec4f, 3>,
    // Added to a triangle's record address, it gives the triangle's number in this view.
    number_offset: u32,
    material: u32,
    object: u32,
    // The instance's share of the id's low bits.
    key: u32,
    // Tells instances apart, the same in every view.
    seed: u32,
    // Its glow stands for a lamp.
    bulb: bool,
    index: u32,
    @if(COPIES) copy: Copy,
}

// An id is, from the top: the triangle's number, a hash of its instance and patch, and its bin.
struct Batch {
    key_bits: u32,
    bin_bits: u32,
    // Numbers that agree above this bit belong to one instance.
    block_bits: u32,
    bin: u32,
    // The pixels that it may cover: min, then max.
    covered: vec4u,
    // Its range of numbers.
    numbers: vec2u,
    row_bits: u32,
    // With SINGLE, the texels of its one instance and then the first of its material, which saves their loads.
    single: array<vec4u, 12>,
}

var<uniform> batch: Batch;
var instances: Table;
// Three more texels for each, if it is terrain or a clump.
var features: Table;
var geometry: Table;

struct Vertex {
    position: vec3f,
    normal: vec3f,
    // w is the bitangent's sign.
    tangent: vec4f,
    // Two sets in each.
    uvs: vec4f,
    more_uvs: vec4f,
    color: vec4f,
    // Where it stands in still air, as rays find it.
    @if(TRACED && COPIES) rest: vec3f,
}

fn instance_texel(index: u32, texel: u32) -> vec4u {
    @if(SINGLE) return batch.single[texel];
    @if(!SINGLE) return table_words(instances, 4 * index + texel);
}

fn instance_at(index: u32) -> Instance {
    let rows = array(bitcast<vec4f>(instance_texel(index, 0)), bitcast<vec4f>(instance_texel(index, 1)), bitcast<vec4f>(instance_texel(index, 2)));
    let words = instance_texel(index, 3);
    @if(!COPIES) return Instance(rows, words.x, words.y >> 5, words.z, words.w, words.y & 15, (words.y & 16) != 0, index);
    @if(COPIES) return Instance(rows, words.x, words.y >> 5, words.z, words.w, words.y & 15, false, index, Copy());
}

fn geometry_texel(address: u32) -> vec4u {
    return textureLoad(geometry, vec2(address & ((1u << batch.row_bits) - 1), address >> batch.row_bits));
}

fn unpack_direction(bits: u32) -> vec3f {
    return unfolded(unpack2x16snorm(bits));
}

// The transposed linear part, scaled so that its products stay within range.
fn transposed_axes(instance: Instance) -> mat3x3f {
    let m = mat3x3(instance.rows[0].xyz, instance.rows[1].xyz, instance.rows[2].xyz);
    return m * (1.0 / max3(abs(m[0]) + abs(m[1]) + abs(m[2])));
}

// -1 if the instance is mirrored.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, determinant(transposed_axes(instance)) < 0.0);
}

fn stored_vertex(instance: Instance, address: u32) -> Vertex {
    let first = geometry_texel(address);
    let local = vec4(bitcast<vec3f>(first.xyz), 1.0);
    let m = transposed_axes(instance);
    let cofactors = mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    var vertex: Vertex;
    vertex.position = vec3(dot(instance.rows[0], local), dot(instance.rows[1], local), dot(instance.rows[2], local));
    vertex.normal = unit(unpack_direction(first.w) * cofactors) * handedness(instance);
    vertex.tangent = vec4(1.0, 0.0, 0.0, 1.0);
    vertex.color = vec4(1.0);
    @if(UVS) {
        let second = geometry_texel(address + 1);
        vertex.uvs = vec4(bitcast<vec2f>(second.xy), 0.0, 0.0);
        let side = select(1.0, -1.0, (second.z & 1) != 0) * handedness(instance);
        vertex.tangent = vec4(unit(unpack_direction(second.z & ~1u) * m), side);
    }
    @if(SECOND_UVS) { vertex.uvs = vec4(vertex.uvs.xy, bitcast<vec2f>(geometry_texel(address + 2).xy)); }
    @if(MORE_UVS) { vertex.more_uvs = bitcast<vec4f>(geometry_texel(address + 3)); }
    @if(VERTEX_COLORS) {
        @if(UVS) let halves = geometry_texel(address + 2).zw;
        @if(!UVS) let halves = geometry_texel(address + 1).zw;
        vertex.color = vec4(unpack2x16float(halves.x), unpack2x16float(halves.y));
    }
    return vertex;
}

fn place_vertex(instance: Instance, address: u32) -> Vertex {
    @if(STROKES) return stroke_vertex(instance, address);
    @if(COPIES) return copy_vertex(instance, address);
    @if(!STROKES && !COPIES) return stored_vertex(instance, address);
}

fn triangle_corners(triangle: u32) -> vec3u {
    @if(POINTS) return triangle * 4 + vec3u(0, 1, 2);
    @if(STROKES && !POINTS) return (triangle >> 1) * 4 + select(vec3u(0, 1, 2), vec3u(2, 1, 3), (triangle & 1) == 1);
    @if(!STROKES) return geometry_texel(triangle).xyz;
}
