// For each tile of a picture: the longest motion, the widest near blur and the least speed within it; with SPREAD, of all
// that reaches it (McGuire et al. 2012).
import package::lib::film::{guide_in, guides};
import package::lib::math::hidden_zero;

// Blur reaches at most so many tiles.
const REACH: i32 = 4;

// x is the pixels along a tile.
var<uniform> tiling: vec4i;
var tiles: texture_2d<f32>;
var tiles_out: texture_storage_2d<rgba16float, write>;

fn widest(a: vec4f, b: vec4f) -> vec4f {
    return vec4(select(a.xy, b.xy, dot(b.xy, b.xy) > dot(a.xy, a.xy)), max(a.z, b.z), min(a.w, b.w));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let count = vec2i(textureDimensions(tiles_out));
    let tile = min(vec2i(thread.xy), count - 1);
    let side = tiling.x + i32(hidden_zero(f32(tile.x)));
    var found = vec4(0.0, 0.0, 0.0, 6e4);
    @if(!SPREAD) let size = vec2i(textureDimensions(guides));
    // A chequerboard of the pixels misses nothing but single ones.
    @if(!SPREAD) for (var y = 0; y < side; y++) {
        for (var x = y & 1; x < side; x += 2) {
            let guide = guide_in(guides, tile * side + vec2(x, y), size);
            found = widest(found, vec4(guide.motion, -guide.blur, length(guide.motion)));
        }
    }
    @if(SPREAD) for (var y = -REACH; y <= REACH; y++) {
        for (var x = -REACH; x <= REACH; x++) {
            let other = textureLoad(tiles, clamp(tile + vec2(x, y), vec2(0), count - 1), 0);
            let gap = length(vec2f(max(abs(vec2(x, y)) - 1, vec2(0)) * side));
            let speed = length(other.xy);
            let passes = gap < speed && abs(f32(x) * other.y - f32(y) * other.x) < 1.5 * speed;
            found = widest(found, vec4(other.xy * f32(passes), other.z * f32(gap < other.z), select(6e4, other.w, gap <= speed)));
        }
    }
    textureStore(tiles_out, tile, found);
}
