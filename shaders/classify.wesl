// Groups each pixel's samples by surface. With SPLIT, each is a group of its own.
import package::lib::geometry::batch;
import package::lib::groups::{BACKGROUND_TAG, sample_depths, sample_id};
import package::lib::view::{linear_depth, pixel_size, view};
import package::trace::tally::is_unsettled;

// Samples of one patch that are more pixel widths apart in depth than this lie on different folds of it.
const FOLD: f32 = 4.0;

// Padded to the blocks of `gather.wesl`.
var groups_out: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = min(thread.xy, (view.size - 1) | vec2u(3, 1));
    let at = min(pixel, view.size - 1);
    var id = vec4(sample_id(at, 0));
    var leader = vec4u(0);
    @if(MULTISAMPLED) {
        // Where nothing was drawn, the ids are those of some earlier picture.
        let stored = sample_depths(at);
        id = select(vec4(id.x, sample_id(at, 1), sample_id(at, 2), sample_id(at, 3)), vec4u(0), stored == vec4(0.0));
        let key = id & vec4((1u << batch.key_bits) - 1);
        let depth = vec4(linear_depth(stored.x), linear_depth(stored.y), linear_depth(stored.z), linear_depth(stored.w));
        leader = vec4u(0, 1, 2, 3);
        @if(!SPLIT) for (var first = 0u; first < 3; first++) {
            let near = abs(depth - depth[first]) < vec4(FOLD * pixel_size(depth[first]));
            let alike = (id == vec4(id[first])) | ((key == vec4(key[first])) & near);
            leader = select(leader, min(leader, vec4(first)), alike & vec4(leader[first] == first && id[first] != 0));
        }
    }
    let bin = id & vec4((1u << batch.bin_bits) - 1);
    let tag = select(vec4u(0), bin + 1, leader == vec4u(0, 1, 2, 3));
    let empty = (id == vec4u(0)) | vec4(any(pixel != at) || !is_unsettled(at + view.origin));
    let bytes = select((tag << vec4(2)) | leader, vec4(BACKGROUND_TAG << 2), empty);
    textureStore(groups_out, pixel, vec4(dot(bytes, vec4u(1, 1 << 8, 1 << 16, 1 << 24))));
}
