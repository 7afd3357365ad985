// Casts rays through a tree of instances, each of which has a tree of triangles. `render/bvh.rs` writes the table.
import package::lib::math::{hash4, hash_bits, hidden_zero, max3, unit};
import package::lib::table::{table_floats, table_words};
@if(VEILS) import package::trace::veils::veil_at;

// A link is an address, under four bits: 0 for a node, a count of triangles, or one of these.
const INSTANCE_LINK: u32 = 13;
const WAY_BACK: u32 = 14u << 28;
const NO_LINK: u32 = 15u << 28;
const STACK: u32 = 64;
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
// Its triangles have a fourth texel, for `corner_uv`.
const MAPPED: u32 = 128;
// No ray meets its back.
const TOP_ONLY: u32 = 256;
const GROUP_SHIFT: u32 = 9;

var bvh: texture_2d<u32>;
// Unless 0, BEAMS meet only the instances of this group.
var<private> only_group: u32;
// A path's ray is toward a sun or a lamp, and passes through the instances of this group, unless that is 0.
var<private> to_light: bool;
var<private> spared_group: u32;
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
    // Within a clump.
    copy: u32,
}

// Where a ray enters a box, or infinity.
fn entering(least: vec3f, most: vec3f, origin: vec3f, inverse: vec3f, reach: f32) -> f32 {
    let a = (least - origin) * inverse;
    let b = (most - origin) * inverse;
    let enters = max(max3(min(a, b)), 0.0);
    return select(3e38, enters, enters <= min(-max3(-max(a, b)) * 1.000001, reach));
}

fn inverted(direction: vec3f) -> vec3f {
    return 1.0 / select(direction, vec3(1e-20), abs(direction) < vec3(1e-20));
}

// A `shadow` ray passes partly through what is partly clear, and ends at anything solid. Another stops by chance;
// with a `seed` of 0, where that is half or more. Instances with any of the `ignored` flags are not there.
fn cast_ray(start: vec3f, heading: vec3f, reach: f32, shadow: bool, ignored: u32, seed: u32) -> Hit {
    var hit = Hit(reach, 0, 0, false, 1.0, 0);
    @if(TINTS) { glass_tint = vec3(1.0); }
    @if(TINTS) { glass_depth = vec3(0.0); }
    var stack: array<u32, STACK>;
    stack[0] = NO_LINK;
    var top = 1u;
    var origin = start;
    var direction = heading;
    var inverse = inverted(heading);
    // Of the instance that it is in: the address of its tree, its place in the list, its opacity, and its flags.
    var within = vec4u(0);
    var link = 0u;
    while link != NO_LINK {
        while link >> 28 == 0 {
            let words = array(table_words(bvh, within.x + link), table_words(bvh, within.x + link + 1), table_words(bvh, within.x + link + 2), table_words(bvh, within.x + link + 3));
            let first = entering(bitcast<vec3f>(words[0].xyz), bitcast<vec3f>(words[1].xyz), origin, inverse, hit.distance);
            let second = entering(bitcast<vec3f>(words[2].xyz), bitcast<vec3f>(words[3].xyz), origin, inverse, hit.distance);
            let links = select(vec2(words[0].w, words[2].w), vec2(words[2].w, words[0].w), second < first);
            let missed = min(first, second) > 1e38;
            stack[top] = links.y;
            top = min(top + u32(max(first, second) < 1e38) - u32(missed), STACK - 1);
            link = select(links.x, stack[top], missed);
        }
        let kind = link >> 28;
        let address = within.x + (link & 0x0fffffff);
        // Möller and Trumbore 1997. The margin closes the cracks between triangles.
        for (var index = 0u; index < select(0, kind, kind < INSTANCE_LINK); index++) {
            let first = address + select(3u, 4u, (within.w & MAPPED) != 0) * index;
            let corner = table_words(bvh, first);
            let edge = table_words(bvh, first + 1);
            let edges = mat2x3(bitcast<vec3f>(edge.xyz), table_floats(bvh, first + 2).xyz);
            let offset = origin - bitcast<vec3f>(corner.xyz);
            let across = cross(direction, edges[1]);
            let swept = cross(offset, edges[0]);
            let facing = dot(edges[0], across);
            let at = vec3(dot(offset, across), dot(direction, swept), dot(edges[1], swept)) / facing;
            var meets = facing != 0.0 && min(min(at.x, at.y), 1.0 - at.x - at.y) > -1e-5 && at.z > 0.0 && at.z < hit.distance;
            let opacity = bitcast<f32>(within.z);
            @if(FRONTS) { meets &= facing > 0.0 || (within.w & TWO_SIDED) != 0; }
            @if(BEAMS) { hit = Hit(select(hit.distance, at.z, meets), select(hit.instance, within.y + 1, meets), select(hit.triangle, corner.w + within.z, meets), false, 1.0, 0); }
            @if(TRACED) {
                meets &= (within.w & select(TOP_ONLY, FRONT_SHADOW * u32(to_light), facing > 0.0)) == 0;
                var veiled = 0u;
                @if(VEILS) { veiled = select(0, within.w & select(CUT_OUT, SHADES, to_light), meets); }
                var stops = meets && veiled == 0;
                // A loop of at most one turn, which Mesa skips where it would run a branch.
                @if(VEILS) while veiled != 0 {
                    let cosine = abs(dot(unit(direction), unit(cross(unit(edges[0]), unit(edges[1])))));
                    let veil = veil_at(within.y, table_words(bvh, first + 3 * u32((within.w & MAPPED) != 0)), edge.w, at.xy, cosine);
                    stops = !shadow && f32(hash_bits(vec3(seed, corner.w, within.y + within.z)) >> 8) < veil.cover * 16777216.0;
                    @if(TINTS) { glass_tint *= mix(vec3(1.0), veil.tint * f32(to_light), veil.cover); }
                    @if(TINTS) { glass_depth -= veil.absorption * (sign(facing) * at.z * f32(to_light)); }
                    @if(TINTS) { hit.through = select(hit.through, 0.0, shadow && max3(glass_tint) < 0.004); }
                    @if(!TINTS) { hit.through *= 1.0 - veil.cover * f32(shadow); }
                    veiled = hidden_zero(veil.cover);
                }
                hit = Hit(select(hit.distance, at.z, stops), select(hit.instance, within.y + 1, stops), select(hit.triangle, corner.w, stops), false, select(hit.through, 0.0, stops && shadow), select(hit.copy, within.z, stops));
            }
            @if(!BEAMS && !TRACED) if shadow {
                hit.through *= 1.0 - opacity * f32(meets);
            } else {
                meets &= opacity >= select(hash4(vec3(seed, corner.w, within.y)).x, 0.5, seed == 0);
                let inside = facing < 0.0 && (within.w & TWO_SIDED) == 0;
                hit = Hit(select(hit.distance, at.z, meets), select(hit.instance, within.y + 1, meets), select(hit.triangle, corner.w, meets), select(hit.inside, inside, meets), 1.0, 0);
            }
        }
        let record = select(0, address, kind == INSTANCE_LINK);
        let entered = table_words(bvh, record + 3);
        let group = entered.w >> GROUP_SHIFT;
        let enters = kind == INSTANCE_LINK && (entered.w & ignored) == 0 && (only_group == 0 || group == only_group) && (spared_group == 0 || group != spared_group);
        if enters || link == WAY_BACK {
            let rows = mat3x4(table_floats(bvh, record), table_floats(bvh, record + 1), table_floats(bvh, record + 2));
            origin = select(start, vec4(start, 1.0) * rows, enters);
            direction = select(heading, vec4(heading, 0.0) * rows, enters);
            inverse = inverted(direction);
            within = select(vec4u(0), entered, enters);
        }
        let done = link == NO_LINK || hit.through < 0.004;
        stack[top] = WAY_BACK;
        top = select(max(top, 1) - 1, min(top + 1, STACK - 1), enters);
        link = select(select(stack[top], 0, enters), NO_LINK, done);
    }
    hit.through *= f32(hit.through >= 0.004);
    return hit;
}
