// Describes each pixel's surface for the filters: its motion, depth and blur, and the masks that it is in.
import package::lib::film::BEYOND;
import package::lib::geometry::{batch, instances};
import package::lib::groups::{depths, sample_depths, sample_id};
@if(FLEETING) import package::lib::sprites::unpack_sprites;
import package::lib::table::{List, Table, list_word, table_floats, table_words};
import package::lib::view::{linear_depth, pixel_ray, view};

struct Guiding {
    // Of this view at the other time, from positions relative to the present one's.
    other_clip: mat4x4f,
    // The pixels that have samples.
    covered: vec4u,
    // The blur's radius is x - y / depth.
    lens: vec2f,
    // From the motion to the other time, to that which is wanted.
    scale: f32,
    // The most pixels of blur or motion.
    limit: f32,
}

var<uniform> guiding: Guiding;
var owners: List;
// For each instance: the address of three rows that give a point's displacement, the texels from those of one triangle
// to the next's, and four bits for each mask.
var movers: Table;
var<storage> sprite_words: array<vec2u>;
var guides_out: texture_storage_2d<rgba32uint, write>;
// Four bits for each mask, which count the samples in it.
var marks_out: texture_storage_2d<r32uint, write>;

// With the triangle's address in w.
fn mover_at(pixel: vec2u, sample: u32, covered: bool) -> vec4u {
    let number = select(0, sample_id(pixel, sample) >> batch.key_bits, covered);
    let owner = list_word(owners, number >> batch.block_bits);
    return vec4(table_words(movers, owner).xyz, number - table_words(instances, 4 * owner + 3).x) * u32(covered);
}

// The pixels beside an edge follow what is in front, since its samples fall in them in other frames.
fn nearest_around(pixel: vec2u) -> vec2u {
    let covered = vec4i(guiding.covered);
    var best = vec3(vec2f(pixel), 0.0);
    for (var index = 0; index < 9; index++) {
        let cell = (index + 4) % 9;
        let other = vec2i(pixel) + vec2(cell % 3, cell / 3) - 1;
        let inside = clamp(other, covered.xy, covered.zw - 1);
        @if(MULTISAMPLED) let stored = textureLoad(depths, inside - covered.xy, index & 3);
        @if(!MULTISAMPLED) let stored = textureLoad(depths, inside - covered.xy, 0);
        best = select(best, vec3(vec2f(other), stored), stored > best.z && all(inside == other));
    }
    return vec2u(best.xy);
}

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let own = min(thread.xy, view.size - 1);
    var pixel = own;
    @if(DILATED) { pixel = nearest_around(own); }
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    var point = vec4(ray.direction, 0.0);
    var depth = BEYOND;
    var marks = 0u;
    @if(GEOMETRY) {
        let inside = clamp(pixel, guiding.covered.xy, guiding.covered.zw - 1);
        let at = inside - guiding.covered.xy;
        let stored = sample_depths(at) * f32(all(inside == pixel));
        let nearest = max(max(stored.x, stored.y), max(stored.z, stored.w));
        depth = select(BEYOND, linear_depth(nearest), nearest > 0.0);
        var position = vec4(ray.origin + ray.direction * depth, 1.0);
        @if(MOVERS) {
            let mover = mover_at(at, select(select(select(3u, 2u, stored.z == nearest), 1u, stored.y == nearest), 0u, stored.x == nearest), nearest > 0.0);
            let rows = mover.x + mover.y * mover.w;
            position += vec4(position * mat3x4(table_floats(movers, rows), table_floats(movers, rows + 1), table_floats(movers, rows + 2)), 0.0);
        }
        point = select(point, position, nearest > 0.0);
        @if(MARKS) { marks = mover_at(at, 0, stored.x > 0.0).z + mover_at(at, 1, stored.y > 0.0).z + mover_at(at, 2, stored.z > 0.0).z + mover_at(at, 3, stored.w > 0.0).z; }
    }
    let clip = guiding.other_clip * point;
    let there = (clip.xy * vec2(1.0, -1.0) / clip.w + 1.0) * 0.5 * vec2f(view.size);
    var motion = select(vec2(0.0), (there - vec2f(pixel) - 0.5) * guiding.scale, clip.w > 1e-12);
    // What stands still must not be resampled for the rounding of that.
    motion *= f32(dot(motion, motion) > 1e-4) * min(guiding.limit / max(length(motion), 1e-6), 1.0);
    var blur = clamp(guiding.lens.x - guiding.lens.y / depth, -guiding.limit, guiding.limit);
    @if(FLEETING) let fleeting = unpack_sprites(sprite_words[own.y * view.size.x + own.x]);
    @if(FLEETING) { blur = saturate(60.0 * max(fleeting.a, fleeting.g)); }
    @if(TRAIL && !FLEETING) { blur = 0.0; }
    textureStore(guides_out, own + view.origin, bitcast<vec4u>(vec4(motion, depth, blur)));
    @if(MARKS) { textureStore(marks_out, own + view.origin, vec4(marks)); }
}
