// Copies a kept shadow map into its place.
var<uniform> corner: vec4u;
var kept: texture_depth_2d;

@vertex
fn vertex_main(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4(vec2f(vec2(index & 1, index >> 1)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment_main(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return textureLoad(kept, vec2u(position.xy) - corner.xy, 0);
}
