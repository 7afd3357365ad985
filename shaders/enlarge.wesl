// Doubles an equirectangular map with a quadratic through the nearest 3x3 texels. The result stays within the
// range of the nearest four, so that a bright lamp grows no dark ring.
import package::lib::environment::equirect;

var enlarged: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = vec2i(textureDimensions(equirect));
    let texel = min(vec2i(thread.xy), 2 * size - 1);
    let toward = (texel & vec2(1)) * 2 - 1;
    // A quarter of a texel from the middle one.
    let weights = vec3(0.9375, 0.15625, -0.09375);
    let steps = vec3(0, 1, -1);
    var sum = vec4(0.0);
    var least = vec4(1e30);
    var most = vec4(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let at = (texel >> vec2(1)) + toward * vec2(steps[tap % 3], steps[tap / 3]);
        let x = select(select(at.x, 0, at.x == size.x), size.x - 1, at.x < 0);
        let found = textureLoad(equirect, vec2(x, clamp(at.y, 0, size.y - 1)), 0);
        sum += found * weights[tap % 3] * weights[tap / 3];
        least = select(least, min(least, found), tap % 3 < 2 && tap < 6);
        most = select(most, max(most, found), tap % 3 < 2 && tap < 6);
    }
    textureStore(enlarged, texel, clamp(sum, least, most));
}
