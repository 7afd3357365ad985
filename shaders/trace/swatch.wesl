// Copies a material's map into a layer of `swatches`, where any ray can read it.
import package::lib::material::median;

var source: texture_2d_array<f32>;
var source_sampler: sampler;
var swatch_out: texture_storage_2d_array<rgba8unorm, write>;
// The source's layer; the channel that becomes alpha, or 4 for the median; and the layer to write.
var<uniform> copy: vec4u;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(swatch_out);
    let texel = min(thread.xy, size - 1);
    let ratio = vec2f(textureDimensions(source)) / vec2f(size);
    let color = textureSampleLevel(source, source_sampler, (vec2f(texel) + 0.5) / vec2f(size), copy.x, log2(max(max(ratio.x, ratio.y), 1.0)));
    let alpha = dot(color, vec4f(vec4(copy.y) == vec4u(0, 1, 2, 3))) + median(color) * f32(copy.y == 4);
    textureStore(swatch_out, texel, copy.z, vec4(sqrt(color.rgb), alpha));
}
