// The pictures of lights, decals and particles. Colours are multiplied by alpha.
import package::lib::environment::trilinear_sampler;

var slides: texture_2d_array<f32>;

// White for a layer below 0. `width` is the share of the picture that one tap stands for.
fn slide_at(layer: f32, uv: vec2f, width: f32) -> vec4f {
    let level = log2(max(width * f32(textureDimensions(slides).x), 1.0));
    return select(vec4(1.0), textureSampleLevel(slides, trilinear_sampler, uv, u32(max(layer, 0.0)), level), layer >= 0.0);
}
