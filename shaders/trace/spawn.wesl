// Starts paths from a surface that the camera sees. `settle.wesl` adds their light to the seed that this leaves.
import package::lib::math::{hidden_zero, max3};
import package::lib::response::response_of;
import package::lib::surface::Surface;
import package::lib::table::table_place;
import package::lib::view::{pixel_size, view};
import package::trace::path::{CATCHING, CLEAR, Leg, Path, store_path, tracing};
import package::trace::random::sample_key;
import package::trace::scatter::{albedo_of, scattered};

// Three texels for each: the surface's own light, with where it goes; what multiplies its paths' light, and 1 for a
// shadow catcher; and what it passes, and how its light adds to its cover.
var seeds_out: texture_storage_2d<rgba32uint, write>;

struct Seed {
    own: vec3f,
    place: u32,
    scale: vec3f,
    passed: vec3f,
    gain: f32,
}

// `pixel` is in the frame, with the sample in z. Its paths go into the wave from `first`.
fn spawn(number: u32, first: u32, pixel: vec3u, surface: Surface, record: u32, seed: Seed) {
    // Paths start with a throughput near 1, so that those from a dark surface last as long.
    let albedo = max(max3(albedo_of(response_of(surface))), 0.01);
    var state = CLEAR;
    @if(SHADOW_CATCHER) { state |= CATCHING; }
    textureStore(seeds_out, table_place(3 * number), vec4(bitcast<vec3u>(seed.own), seed.place));
    textureStore(seeds_out, table_place(3 * number + 1), vec4(bitcast<vec3u>(seed.scale * albedo), state & CATCHING));
    @if(FRAGMENTS) { textureStore(seeds_out, table_place(3 * number + 2), bitcast<vec4u>(vec4(seed.passed, seed.gain))); }
    var path: Path;
    path.cone = vec2(pixel_size(surface.depth), view.plane.x * (1.0 - view.orthographic));
    path.media = tracing.media;
    path.onward = Leg(-surface.to_eye, 0.0, vec3(f32(any(seed.scale != vec3(0.0))) / albedo), state);
    var turn = 0u;
    loop {
        path.slot = number * tracing.paths + turn;
        path.key = sample_key(pixel.xy, tracing.first_sample + pixel.z * tracing.paths + turn);
        store_path(first + turn, scattered(path, surface, record));
        turn++;
        if turn >= tracing.paths + hidden_zero(albedo) { break; }
    }
}
