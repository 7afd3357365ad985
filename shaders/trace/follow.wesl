// Adds what the rays of each path have found. One that meets nothing has ended; the rest are counted by batch, and with SORT listed so.
import package::lib::math::luminance;
import package::lib::table::{List, Table, list_word, table_floats, table_place, table_words};
import package::trace::path::{CATCHING, ONWARD, TO_GLOW, TO_LIGHT, legs_of, limited, load_tracing, path_at, weight_at};
import package::trace::surround::beyond_all;
import package::trace::veils::items;

// Paths that share counters, as in `render/trace/paths.rs`. The threads of a CPU driver then seldom meet at one.
const SHARD_BITS: u32 = 13;

// The count of paths, and of the counters in a shard.
var<uniform> wave: vec4u;
var<storage, read_write> counts: array<atomic<u32>>;
// Two texels for each path. The first has its instance plus 1, its triangle, its copy, and its bin above its rank in
// that; the second its light and the distance.
var strikes: Table;
var strikes_out: texture_storage_2d<rgba32uint, write>;
// See `cast.wesl`.
var hits: Table;
var results_out: texture_storage_2d<rgba32uint, write>;
// Where the paths of each counter start in the list.
var starts: List;
var queue_out: texture_storage_2d<r32uint, write>;

@if(SORT)
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = min(thread.x, wave.x - 1);
    let strike = table_words(strikes, 2 * index);
    let start = list_word(starts, (index >> SHARD_BITS) * wave.y + (strike.w >> SHARD_BITS));
    if strike.x != 0 { textureStore(queue_out, table_place(start + (strike.w & ((1u << SHARD_BITS) - 1))), vec4(index)); }
}

// What a path gains from a source of which so much arrives.
fn gained(light: vec3f, arrives: vec3f, state: u32) -> vec3f {
    @if(CATCHERS) if (state & CATCHING) != 0 { return vec3(luminance(light * (1.0 - arrives)), luminance(light), 0.0); }
    return light * arrives;
}

fn shadow_light(index: u32, leg: u32, state: u32) -> vec3f {
    let is_cast = ((legs_of(index) >> (8 * leg)) & 1) != 0;
    return select(vec3(0.0), gained(weight_at(index, leg), table_floats(hits, 3 * index + leg).rgb, state), is_cast);
}

@if(!SORT)
@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_tracing();
    let sizes = wave;
    let index = min(thread.x, sizes.x - 1);
    let path = path_at(index);
    let state = path.onward.word;
    var light = path.light;
    @if(LIGHTS) { light += shadow_light(index, TO_LIGHT, state); }
    @if(GLOWS) { light += shadow_light(index, TO_GLOW, state); }
    let hit = select(vec4u(0), table_words(hits, 3 * index + ONWARD), legs_of(index) >> (8 * ONWARD) != 0);
    var goes_on = hit.x != 0;
    light += gained(limited(path.onward.weight * beyond_all(path.onward), path), vec3(f32(!goes_on)), state);
    goes_on &= (state & CATCHING) == 0;
    let bin = table_words(items, max(hit.x, 1) - 1).x;
    var rank = 0u;
    if goes_on && thread.x == index { rank = atomicAdd(&counts[(index >> SHARD_BITS) * sizes.y + bin], 1); }
    if thread.x == index {
        textureStore(strikes_out, table_place(2 * index), vec4(hit.x * u32(goes_on), hit.yz, (bin << SHARD_BITS) | rank));
        textureStore(strikes_out, table_place(2 * index + 1), vec4(bitcast<vec3u>(light), hit.w));
        if !goes_on { textureStore(results_out, table_place(path.slot), bitcast<vec4u>(vec4(light, 0.0))); }
    }
}
