// The table of the sheen lobe's albedo, laid out like that of GGX.
import package::lib::layers::sheen_lobe;
import package::lib::math::{TAU, square};

const STEPS: f32 = 24.0;

var table_out: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let place = vec2f(thread.xy) / vec2f(textureDimensions(table_out) - 1);
    let cos_view = max(square(place.x), 1e-3);
    let eye = vec3(sqrt(1.0 - square(cos_view)), 0.0, cos_view);
    var sum = 0.0;
    for (var index = 0.5; index < STEPS * STEPS; index += 1.0) {
        let height = index / (STEPS * STEPS);
        let light = vec3(vec2(cos(index * 2.3999632), sin(index * 2.3999632)) * sqrt(1.0 - square(height)), height);
        sum += sheen_lobe(cos_view, height, normalize(eye + light).z, max(place.y, 0.07)) * height;
    }
    textureStore(table_out, thread.xy, vec4(min(sum * TAU / (STEPS * STEPS), 1.0)));
}
