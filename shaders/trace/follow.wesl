// Casts the rays of each path. One that meets nothing has ended; the rest are counted by batch, and with SORT listed so.
import package::lib::bvh::{Hit, NO_SHADOW, ONLY_SHADOW, HOUSES_A_LAMP, cast_ray, dimming, spared_group, to_light};
import package::lib::math::{hash_bits, luminance};
import package::lib::table::{table_place, table_words};
import package::trace::path::{CATCHING, ONWARD, TO_LIGHT, leg_at, limited, load_tracing, path_at, ray_start, tracing};
import package::trace::surround::beyond_all;
import package::trace::veils::items;

// Paths that share counters, as in `render/trace/paths.rs`. The threads of a CPU driver then seldom meet at one.
const SHARD_BITS: u32 = 13;

// The count of paths, and of the counters in a shard.
var<uniform> wave: vec4u;
var<storage, read_write> counts: array<atomic<u32>>;
// Two texels for each path. The first has its instance plus 1, its triangle, its copy, and its bin above its rank in
// that; the second its light and the distance.
var strikes: texture_2d<u32>;
var strikes_out: texture_storage_2d<rgba32uint, write>;
var results_out: texture_storage_2d<rgba32uint, write>;
// Where the paths of each counter start in the list.
var starts: texture_2d<u32>;
var queue_out: texture_storage_2d<r32uint, write>;

@if(SORT)
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = min(thread.x, wave.x - 1);
    let strike = table_words(strikes, 2 * index);
    let start = table_words(starts, (index >> SHARD_BITS) * wave.y + (strike.w >> SHARD_BITS)).x;
    if strike.x != 0 { textureStore(queue_out, table_place(start + (strike.w & ((1u << SHARD_BITS) - 1))), vec4(index)); }
}

// What a path gains from a source of which so much arrives.
fn gained(light: vec3f, arrives: vec3f, state: u32) -> vec3f {
    @if(CATCHERS) if (state & CATCHING) != 0 { return vec3(luminance(light * (1.0 - arrives)), luminance(light), 0.0); }
    return light * arrives;
}

@if(!SORT)
@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_tracing();
    let sizes = wave;
    let index = min(thread.x, sizes.x - 1);
    let path = path_at(index);
    let state = path.onward.word;
    let present = vec3(any(path.to_light.weight != vec3(0.0)), any(path.to_glow.weight != vec3(0.0)), any(path.onward.weight != vec3(0.0)));
    var light = path.light;
    var hit: Hit;
    // Each lane takes its own next ray, so that none waits out a ray that it does not have.
    var left = dot(vec3u(present), vec3u(1, 2, 4));
    while left != 0 {
        let turn = firstTrailingBit(left);
        let leg = leg_at(index, turn);
        to_light = turn == TO_LIGHT;
        spared_group = select(0, leg.word, to_light);
        let reach = select(0.999 * leg.measure - 2.0 * (path.offsets.x + path.offsets.y), 1e20, turn == ONWARD);
        let ignored = select(ONLY_SHADOW, NO_SHADOW | (HOUSES_A_LAMP * u32(reach < 1e19)), to_light);
        let found = cast_ray(ray_start(path, leg.direction), leg.direction, reach, turn != ONWARD, ignored, hash_bits(vec3(path.key, state, tracing.seed)));
        light += gained(leg.weight * f32(turn != ONWARD), found.through * dimming(), state);
        hit = found;
        left &= left - 1;
    }
    var goes_on = present.z && hit.instance != 0;
    light += gained(limited(path.onward.weight * beyond_all(path.onward), path), vec3(f32(!goes_on)), state);
    goes_on &= (state & CATCHING) == 0;
    let bin = table_words(items, max(hit.instance, 1) - 1).x;
    var rank = 0u;
    if goes_on && thread.x == index { rank = atomicAdd(&counts[(index >> SHARD_BITS) * sizes.y + bin], 1); }
    if thread.x == index {
        textureStore(strikes_out, table_place(2 * index), vec4(hit.instance * u32(goes_on), hit.triangle, hit.copy, (bin << SHARD_BITS) | rank));
        textureStore(strikes_out, table_place(2 * index + 1), bitcast<vec4u>(vec4(light, hit.distance)));
        if !goes_on { textureStore(results_out, table_place(path.slot), bitcast<vec4u>(vec4(light, 0.0))); }
    }
}
