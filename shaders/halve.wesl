// The next level of a picture, through a filter of four by four texels.
var larger: texture_2d<f32>;
var linear_sampler: sampler;
var smaller: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(smaller);
    let texel = min(thread.xy, size - 1);
    var aside = vec2(0.375);
    var sum = vec4(0.0);
    for (var tap = 0; tap < 4; tap++) {
        sum += textureSampleLevel(larger, linear_sampler, (vec2f(texel) + 0.5 + aside) / vec2f(size), 0.0);
        aside = vec2(-aside.y, aside.x);
    }
    textureStore(smaller, texel, 0.25 * sum);
}
