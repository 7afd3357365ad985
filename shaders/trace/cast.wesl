// Casts the rays of several paths in each thread. A lane takes its next ray as soon as one ends, so that it does not
// wait for the longest ray of the lanes beside it.
import package::lib::bvh::{HOUSES_A_LAMP, NO_SHADOW, ONLY_SHADOW, begin_walk, dimming, lowest_bit, passes_solids, spared_group, take_step, to_light, walk};
import package::lib::math::hash_bits;
import package::lib::table::{table_floats, table_place, table_words};
import package::trace::path::{ONWARD, PATH_TEXELS, STOPPED_BY_SOLIDS, TO_LIGHT, legs_of, paths};

// As in `render/trace/paths.rs`.
const PATHS_OF_A_THREAD: u32 = 8;

// The count of paths.
var<uniform> wave: vec4u;
// For each ray: the light that gets through; or onward, the instance plus 1, the triangle, the copy and the distance.
var hits_out: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let count = wave.x;
    let first = thread.x * PATHS_OF_A_THREAD;
    // A bit for each path, in a byte for each kind of ray.
    var left = 0u;
    for (var number = 0u; number < PATHS_OF_A_THREAD; number++) {
        left |= select(0, legs_of(min(first + number, count - 1)), first + number < count) << number;
    }
    var place = 0u;
    loop {
        let next = lowest_bit(left);
        let index = min(first + (next & 7), count - 1);
        let leg = (next >> 3) & 3;
        let start = table_words(paths, PATH_TEXELS * index + 3 * leg);
        let aim = table_floats(paths, PATH_TEXELS * index + 3 * leg + 1);
        if !walk.goes_on && left != 0 {
            to_light = leg == TO_LIGHT;
            spared_group = select(0, start.w & ~STOPPED_BY_SOLIDS, to_light);
            passes_solids = (start.w & STOPPED_BY_SOLIDS) == 0;
            let ignored = select(ONLY_SHADOW, NO_SHADOW | (HOUSES_A_LAMP * u32(aim.w < 1e19)), to_light);
            begin_walk(bitcast<vec3f>(start.xyz), aim.xyz, select(aim.w, 1e20, leg == ONWARD), leg != ONWARD, ignored, hash_bits(bitcast<vec3u>(aim.xyz) ^ start.xyz));
            left &= left - 1;
            place = 3 * index + leg + 1;
        }
        take_step(false);
        take_step(true);
        if !walk.goes_on && place != 0 {
            let met = vec4(walk.hit.instance, walk.hit.triangle, walk.hit.copy, bitcast<u32>(walk.hit.distance));
            textureStore(hits_out, table_place(place - 1), select(met, bitcast<vec4u>(vec4(walk.hit.through * dimming(), 0.0)), walk.shadow));
            place = 0;
        }
        if !walk.goes_on && left == 0 { break; }
    }
}
