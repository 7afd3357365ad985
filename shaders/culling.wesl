// A pyramid of the farthest depths, and the test of boxes against it. See `render/culling.rs`.
import package::lib::groups::sample_depths;

const BLOCK: u32 = 8;
const LAST_LEVEL: u32 = 4;

// The first and the last pixel that were drawn.
var<uniform> region: vec4u;
var pyramid: texture_2d<f32>;
var level_out: texture_storage_2d<r32float, write>;
// The first and the last pixel of a box, and its nearest depth.
var<storage> queries: array<vec4u>;
// Five words for each draw. The second counts its copies.
var<storage, read_write> arguments: array<u32>;
var<storage, read_write> culled: array<atomic<u32>, 4>;

@if(!TEST)
@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = min(thread.xy, textureDimensions(level_out) - 1);
    var farthest = 1.0;
    @if(FIRST) let ends = region;
    // Nothing is further than the background.
    @if(FIRST) for (var index = 0u; index < BLOCK * BLOCK && farthest > 0.0; index++) {
        let found = sample_depths(min(ends.xy + texel * BLOCK + vec2(index % BLOCK, index / BLOCK), ends.zw));
        farthest = min(farthest, min(min(found.x, found.y), min(found.z, found.w)));
    }
    @if(NEXT) for (var index = 0u; index < 4; index++) {
        farthest = min(farthest, textureLoad(pyramid, 2 * texel + vec2(index & 1, index >> 1), 0).x);
    }
    textureStore(level_out, texel, vec4(farthest));
}

@if(TEST)
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let query = queries[min(thread.x, arrayLength(&queries) - 1)];
    let ends = (query.xxyy >> vec4u(0, 16, 0, 16)) % 65536 / BLOCK;
    // Its shorter side spans four texels or more.
    let level = min(firstLeadingBit(max(min(ends.z - ends.x, ends.w - ends.y) / 4, 1)), LAST_LEVEL);
    let span = ends >> vec4(level);
    var texel = span.xy;
    var hidden = true;
    while hidden && texel.y <= span.w {
        hidden = textureLoad(pyramid, texel, level).x > bitcast<f32>(query.z);
        texel = select(texel + vec2(1, 0), vec2(span.x, texel.y + 1), texel.x == span.z);
    }
    if hidden && thread.x < arrayLength(&queries) {
        atomicAdd(&culled[3], arguments[5 * thread.x + 1]);
        arguments[5 * thread.x + 1] = 0;
    }
}
