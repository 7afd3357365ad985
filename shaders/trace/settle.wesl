// Adds the light of each seed's paths to its surface, where shading would have left it. See `spawn.wesl`.
import package::lib::fragments::{layer_of, pack_layer};
import package::lib::groups::{pack_radiance, unpack_entry};
import package::lib::math::hidden_zero;
import package::lib::table::{Table, table_floats, table_place, table_words};

// The count of seeds, and of the paths of each.
var<uniform> wave: vec4u;
var seeds: Table;
var results: Table;
var radiance: texture_storage_2d_array<rgba16float, write>;
var fragment_colors_out: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let sizes = wave;
    let number = min(thread.x, sizes.x - 1);
    let own = table_words(seeds, 3 * number);
    let scale = table_words(seeds, 3 * number + 1);
    var sum = vec3(0.0);
    for (var turn = 0u; turn < sizes.y + hidden_zero(f32(own.w)); turn++) {
        sum += table_floats(results, number * sizes.y + turn).rgb;
        if turn + 1 >= sizes.y { break; }
    }
    let light = bitcast<vec3f>(own.xyz) + bitcast<vec3f>(scale.xyz) * sum / f32(sizes.y);
    @if(FRAGMENTS) {
        let rest = table_floats(seeds, 3 * number + 2);
        textureStore(fragment_colors_out, table_place(own.w), pack_layer(layer_of(light, rest.rgb, rest.a)));
    }
    @if(!FRAGMENTS) {
        let entry = unpack_entry(own.w);
        textureStore(radiance, entry.xy, entry.z, select(pack_radiance(light), vec4(0.0, 0.0, 0.0, -saturate(sum.r / max(sum.g, 1e-20))), scale.w != 0));
    }
}
