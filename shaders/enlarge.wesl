// Doubles a map with a bilinear filter: one step of quadratic B-spline subdivision.
import package::lib::environment::{equirect, equirect_sampler};

var enlarged: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(enlarged);
    let texel = min(thread.xy, size - 1);
    textureStore(enlarged, texel, textureSampleLevel(equirect, equirect_sampler, (vec2f(texel) + 0.5) / vec2f(size), 0.0));
}
