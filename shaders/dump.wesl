// Copies any texture to a buffer, with its layers or samples side by side.
struct Dump {
    // Of one layer.
    size: vec2u,
    layers: u32,
    columns: u32,
}

var<uniform> dump: Dump;
@if(DEPTH && MULTISAMPLED) var source: texture_depth_multisampled_2d;
@if(DEPTH && !MULTISAMPLED) var source: texture_depth_2d_array;
@if(UINT && MULTISAMPLED) var source: texture_multisampled_2d<u32>;
@if(UINT && !MULTISAMPLED) var source: texture_2d_array<u32>;
@if(!DEPTH && !UINT && MULTISAMPLED) var source: texture_multisampled_2d<f32>;
@if(!DEPTH && !UINT && !MULTISAMPLED) var source: texture_2d_array<f32>;
// Whole numbers keep their bits.
var<storage, read_write> texels: array<vec4u>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= dump.size) { return; }
    // Large textures are read at a stride.
    let at = thread.xy * package::constants::STRIDE;
    @if(MULTISAMPLED) let texel = textureLoad(source, at, i32(thread.z));
    @if(!MULTISAMPLED) let texel = textureLoad(source, at, thread.z, 0);
    let place = vec2(thread.z % dump.columns, thread.z / dump.columns) * dump.size + thread.xy;
    @if(DEPTH) let bits = bitcast<vec4u>(vec4(texel));
    @if(!DEPTH) let bits = bitcast<vec4u>(texel);
    texels[place.y * dump.size.x * dump.columns + place.x] = bits;
}
