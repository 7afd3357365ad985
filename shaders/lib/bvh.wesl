// Casts rays through a tree of instances, each of which has a tree of triangles. `render/bvh.rs` writes the table,
// and `render/tree.rs` has the layout of a node.
import package::lib::math::{hash_bits, max3, unit};
import package::lib::table::{Table, table_place};
@if(VEILS) import package::trace::veils::veil_at;

// Rows of children that wait.
const STACK: u32 = 32;
// The least share of its light with which a shadow ray goes on.
const FAINTEST: f32 = 0.004;
// Flags of an instance. Its group is above them.
const HOUSES_A_LAMP: u32 = 1;
const TWO_SIDED: u32 = 2;
// For paths: whether it stops the light of suns and lamps, whether it does only that, and only by its front.
const NO_SHADOW: u32 = 4;
const ONLY_SHADOW: u32 = 8;
const FRONT_SHADOW: u32 = 16;
// Its veil decides, for all rays or for those toward a light.
const CUT_OUT: u32 = 32;
const SHADES: u32 = 64;
// No node has this.
const INSTANCE: u32 = 128;
// No ray meets its back.
const TOP_ONLY: u32 = 256;
const GROUP_SHIFT: u32 = 9;

var bvh: Table;
// Unless 0, BEAMS meet only the instances of this group.
var<private> only_group: u32;
// A path's ray is toward a sun or a lamp, and passes through the instances of this group, unless that is 0.
var<private> to_light: bool;
var<private> spared_group: u32;
var<private> passes_solids: bool;
// What glass has left of such a ray's light, and the halvings within it.
var<private> glass_tint: vec3f;
var<private> glass_depth: vec3f;

fn dimming() -> vec3f {
    @if(TINTS) return glass_tint * exp2(-max(glass_depth, vec3(0.0)));
    @if(!TINTS) return vec3(1.0);
}

struct Hit {
    distance: f32,
    // Its place in the draw list, plus 1; or 0 for a miss.
    instance: u32,
    triangle: u32,
    // It is the back of a surface that has only a front.
    inside: bool,
    // For a shadow ray, what gets through.
    through: f32,
    // The instance's share: for a path its copy, and for a beam what it adds to its triangles' numbers.
    copy: u32,
}

// A ray on its way through the tree.
struct Walk {
    start: vec3f,
    heading: vec3f,
    shadow: bool,
    ignored: u32,
    seed: u32,
    hit: Hit,
    // In the space of the instance that it is in.
    origin: vec3f,
    direction: vec3f,
    // Of that instance: the address of its tree, its place in the list, its share, and its flags.
    within: vec4u,
    // The stack's height, and what that was as it came in.
    top: u32,
    floor: u32,
    // A first child, above a bit for each that is still to be walked into.
    row: u32,
    // The record to take, and a bit for each of its triangles that is done.
    next: u32,
    tested: u32,
    goes_on: bool,
}

var<private> walk: Walk;
var<private> stack: array<u32, STACK>;

struct Crossed {
    // A bit for each child.
    children: u32,
    // Where the ray enters the nearest of those to walk into, with its number in the last bits.
    nearest: i32,
}

fn texel_of(record: u32, texel: u32) -> vec4u {
    return textureLoad(bvh, table_place(record) + vec2(texel, 0));
}

fn bytes_of(word: u32) -> vec4f {
    return vec4f(bitcast<vec4i>((vec4(word) >> vec4u(0, 8, 16, 24)) & vec4(255)));
}

// Four of a node's children, from a word for each of their near and far sides. `terms` has the steps and the starts of
// both along the ray. Floats that are not negative compare as whole numbers do, which is quicker.
fn crossed_four(near: vec3u, far: vec3u, terms: mat4x3f, reach: f32, numbers: vec4i, walked: i32) -> Crossed {
    var enters = vec4i(0);
    var leaves = vec4(bitcast<i32>(reach));
    enters = max(enters, bitcast<vec4i>(bytes_of(near.x) * terms[0].x + terms[1].x));
    enters = max(enters, bitcast<vec4i>(bytes_of(near.y) * terms[0].y + terms[1].y));
    enters = max(enters, bitcast<vec4i>(bytes_of(near.z) * terms[0].z + terms[1].z));
    leaves = min(leaves, bitcast<vec4i>(bytes_of(far.x) * terms[2].x + terms[3].x));
    leaves = min(leaves, bitcast<vec4i>(bytes_of(far.y) * terms[2].y + terms[3].y));
    leaves = min(leaves, bitcast<vec4i>(bytes_of(far.z) * terms[2].z + terms[3].z));
    let misses = ((leaves - enters) | leaves) >> vec4(31);
    let bits = ~misses & (vec4(1) << vec4u(numbers));
    let keys = vec4u(((enters & vec4(~7)) | numbers) | misses | ((vec4(walked - 1) - numbers) >> vec4(31)));
    return Crossed(u32(bits.x | bits.y | bits.z | bits.w), i32(min(min(keys.x, keys.y), min(keys.z, keys.w))));
}

fn crossed_in(node: array<vec4u, 4>, origin: vec3f, inverse: vec3f, reach: f32) -> Crossed {
    let step = bitcast<vec3f>((node[3].xyz & vec3(255)) << vec3(23)) * inverse;
    let start = (bitcast<vec3f>(node[3].xyz) - origin) * inverse;
    let terms = mat4x3(step, start, step * 1.000002, start * 1.000002);
    let back = inverse < vec3(0.0);
    let sides = array(vec3(node[0].x, node[1].x, node[2].x), vec3(node[0].y, node[1].y, node[2].y), vec3(node[0].z, node[1].z, node[2].z), vec3(node[0].w, node[1].w, node[2].w));
    let walked = i32(node[3].w & 15);
    let low = crossed_four(select(sides[0], sides[2], back), select(sides[2], sides[0], back), terms, reach, vec4(0, 1, 2, 3), walked);
    let high = crossed_four(select(sides[1], sides[3], back), select(sides[3], sides[1], back), terms, reach, vec4(4, 5, 6, 7), walked);
    return Crossed((low.children | high.children) & low_bits(((node[3].w >> 4) & 7) + 1), i32(min(u32(low.nearest), u32(high.nearest))));
}

fn low_bits(count: u32) -> u32 {
    return (1u << count) - 1;
}

// The number of the lowest bit that is set, from its exponent as a float.
fn lowest_bit(bits: u32) -> u32 {
    return (bitcast<u32>(f32(i32(bits & (0 - bits)))) >> 23) - 127;
}

fn inverted(direction: vec3f) -> vec3f {
    return 1.0 / select(direction, vec3(1e-20), abs(direction) < vec3(1e-20));
}

// A `shadow` ray passes partly through what is partly clear, and ends at anything solid. Another stops by chance;
// with a `seed` of 0, where that is half or more. Instances with any of the `ignored` flags are not there.
fn begin_walk(start: vec3f, heading: vec3f, reach: f32, shadow: bool, ignored: u32, seed: u32) {
    walk = Walk(start, heading, shadow, ignored, seed, Hit(reach, 0, 0, false, 1.0, 0), start, heading, vec4u(0), 0, 0, 0, 0, 0, reach > 0.0);
    @if(TINTS) { glass_tint = vec3(1.0); }
    @if(TINTS) { glass_depth = vec3(0.0); }
}

fn chance_at(triangle: u32) -> f32 {
    return select(f32(hash_bits(vec3(walk.seed, triangle, walk.within.y)) >> 8) / 16777216.0, 0.5 - 1e-6, walk.seed == 0);
}

// Möller and Trumbore 1997. The margin closes the cracks between triangles. Gives whether it is done with
// this one, which unless `in_full` it is not if that has a veil.
fn meet_triangle(record: u32, is_wanted: bool, in_full: bool) -> bool {
    let corner = texel_of(record, 0);
    let edge = texel_of(record, 1);
    let edges = mat2x3(bitcast<vec3f>(edge.xyz), bitcast<vec3f>(texel_of(record, 2).xyz));
    let offset = walk.origin - bitcast<vec3f>(corner.xyz);
    let across = cross(walk.direction, edges[1]);
    let swept = cross(offset, edges[0]);
    let facing = dot(edges[0], across);
    let at = vec3(dot(offset, across), dot(walk.direction, swept), dot(edges[1], swept)) * (1.0 / facing);
    let flags = walk.within.w;
    var meets = is_wanted & all(vec3(at.xy, 1.0 - at.x - at.y) > vec3(-1e-5)) & (at.z > 0.0) & (at.z < walk.hit.distance);
    @if(FRONTS) { meets &= facing > 0.0 || (flags & TWO_SIDED) != 0; }
    @if(TRACED) { meets &= (flags & select(TOP_ONLY, FRONT_SHADOW * u32(to_light), facing > 0.0)) == 0; }
    // The share of rays that it stops.
    var cover = 1.0;
    var chance = 0.5;
    @if(!TRACED && !BEAMS) { cover = bitcast<f32>(walk.within.z); }
    @if(!TRACED && !BEAMS) { chance = chance_at(corner.w); }
    var is_put_off = false;
    @if(VEILS) let is_veiled = (flags & select(CUT_OUT, SHADES, to_light)) != 0;
    @if(VEILS) { is_put_off = meets & is_veiled & !in_full; }
    meets &= !is_put_off;
    @if(VEILS) if in_full {
        chance = chance_at(corner.w);
        let normal = cross(unit(edges[0]), unit(edges[1]));
        let veil = veil_at(walk.within.y, texel_of(record, 3), edge.w, saturate(at.xy), abs(dot(unit(walk.direction), unit(normal))));
        cover = select(1.0, veil.cover, is_veiled);
        @if(TINTS) if meets && is_veiled && to_light {
            glass_tint *= mix(vec3(1.0), veil.tint * f32(passes_solids || !veil.is_solid), cover);
            glass_depth -= veil.absorption * select(-at.z, at.z, facing > 0.0);
            cover = f32(max3(glass_tint) < FAINTEST);
        }
    }
    let through = walk.hit.through * select(1.0, 1.0 - cover, meets & walk.shadow);
    walk.hit.through = select(0.0, through, through >= FAINTEST);
    if meets & !walk.shadow & (chance < cover) {
        walk.hit = Hit(at.z, walk.within.y + 1, corner.w, facing < 0.0 && (flags & TWO_SIDED) == 0, 1.0, walk.within.z);
    }
    return !is_put_off;
}

// Takes one record and at most one of its triangles, with no loop: Mesa runs a loop's body even if no lane needs it,
// and all lanes take the same time here. A node with more triangles is taken again.
fn take_step(in_full: bool) {
    let record = walk.within.x + 4 * walk.next;
    let node = array(texel_of(record, 0), texel_of(record, 1), texel_of(record, 2), texel_of(record, 3));
    let is_instance = (node[3].w & INSTANCE) != 0;
    let crossed = crossed_in(node, walk.origin, inverted(walk.direction), walk.hit.distance);
    let children = select(0, crossed.children, walk.goes_on & !is_instance);
    let first_child = node[3].w >> 8;
    let inner = children & low_bits(node[3].w & 15);
    let triangles = (children ^ inner) & ~walk.tested;
    let is_done = meet_triangle(walk.within.x + 4 * select(0, first_child + lowest_bit(triangles), triangles != 0), triangles != 0, in_full);
    let taken = select(0, triangles & (0 - triangles), is_done);
    let stays = triangles != taken;
    walk.tested = select(0, walk.tested | taken, stays);

    let group = node[3].w >> GROUP_SHIFT;
    let is_present = ((node[3].w & walk.ignored) == 0) & ((only_group == 0) | (group == only_group)) & ((spared_group == 0) | (group != spared_group));
    let enters = is_instance & is_present;
    // It goes on into the instance or the nearest child, or else takes the next that waits.
    let descends = !stays & (enters | (inner != 0));
    let waits = (walk.row & 255) != 0;
    let pops = !stays & !descends & !waits;
    let leaves = pops & (walk.top == walk.floor);
    walk.goes_on &= !(pops & (walk.top == 0)) & (walk.hit.through > 0.0);
    stack[walk.top] = walk.row;
    walk.top = min(walk.top + u32(descends & waits) - u32(pops), STACK - 1);
    let row = select(select(walk.row, stack[walk.top], pops), select((first_child << 8) | inner, 1, enters), descends);
    let child = select(lowest_bit(row), u32(crossed.nearest), descends & !enters) & 7;
    walk.next = select(select((row >> 8) + child, walk.next, stays), 0, !walk.goes_on);
    walk.row = select(row ^ (1u << child), row, stays);

    let rows = mat3x4(bitcast<vec4f>(node[0]), bitcast<vec4f>(node[1]), bitcast<vec4f>(node[2]));
    walk.origin = select(select(walk.origin, walk.start, leaves), vec4(walk.start, 1.0) * rows, enters);
    walk.direction = select(select(walk.direction, walk.heading, leaves), walk.heading * mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz), enters);
    walk.within = select(vec4(select(walk.within.x, 0, leaves), walk.within.yzw), node[3], enters);
    walk.floor = select(select(walk.floor, 0, leaves), walk.top, enters);
}

fn cast_ray(start: vec3f, heading: vec3f, reach: f32, shadow: bool, ignored: u32, seed: u32) -> Hit {
    begin_walk(start, heading, reach, shadow, ignored, seed);
    while walk.goes_on {
        take_step(true);
        if !walk.goes_on { break; }
    }
    return walk.hit;
}
