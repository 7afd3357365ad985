// Finds the pixels whose error is still over the target. One alone may have missed its rare bright paths, so its
// neighbours count too.
import package::lib::view::view;
import package::trace::tally::{error_at, is_unsettled};

var unsettled_out: texture_storage_2d<r32uint, write>;
// Not 0 if there is any.
var<storage, read_write> any_left: u32;
// The square of the target.
var<uniform> allowed: f32;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let last = vec2i(view.size) - 1;
    let pixel = min(vec2i(thread.xy), last);
    var mean = 0.0;
    for (var tap = 0; tap < 25; tap++) {
        mean += min(error_at(vec2u(clamp(pixel + vec2(tap % 5, tap / 5) - 2, vec2(0), last))), 1e6) / 25.0;
    }
    let goes_on = is_unsettled(vec2u(pixel) + view.origin) && max(mean, 0.5 * error_at(vec2u(pixel))) > allowed;
    textureStore(unsettled_out, pixel, vec4(u32(goes_on)));
    if goes_on { any_left = 1; }
}
