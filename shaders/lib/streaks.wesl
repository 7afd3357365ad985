// Motion blur: the mean along a pixel's own path, under what sweeps across it.
import package::lib::film::{Guide, film_pixel, guide_in, guides};
import package::lib::math::gradient_noise;

const MOST_TAPS: f32 = 40.0;

// See `reach.wesl`.
var tiles: texture_2d<f32>;

// Whether another pixel's surface moves in its own way, and is not behind.
fn passes_over(other: Guide, own: Guide) -> bool {
    let speeds = vec2(length(other.motion), length(own.motion));
    let nearer = other.depth < own.depth * select(0.995, 1.005, speeds.x > speeds.y);
    return nearer && distance(other.motion, own.motion) > 0.25 * max(speeds.x, speeds.y) + 0.3;
}

// For a path that reaches so many pixels each way.
fn tap_count(reach: f32) -> f32 {
    return min(ceil(max(reach, min(2.0 * reach, 8.0))), MOST_TAPS) * f32(reach > 0.4);
}

fn streaked(pixel: vec2i, size: vec2i, tile: f32) -> vec4f {
    let point = vec2f(pixel) + 0.5;
    let own = guide_in(guides, pixel, size);
    let around = textureLoad(tiles, vec2u(point / tile), 0);
    let noise = gradient_noise(vec2f(pixel & vec2(1023)));

    let own_taps = tap_count(length(own.motion));
    var sum = film_pixel(pixel, size) * 1e-4;
    var weights = 1e-4;
    for (var tap = noise; tap < own_taps; tap += 1.0) {
        let at = vec2i(floor(point + own.motion * (2.0 * tap / own_taps - 1.0)));
        let weight = f32(!passes_over(guide_in(guides, at, size), own));
        sum += film_pixel(at, size) * weight;
        weights += weight;
    }

    let reach = length(around.xy);
    let taps = tap_count(reach) * f32(around.w < 0.8 * reach);
    let step = 2.0 * reach / max(taps, 1.0);
    var over = vec4(0.0);
    var cover = 0.0;
    for (var tap = noise; tap < taps; tap += 1.0) {
        let along = tap * step - reach;
        let at = vec2i(floor(point + around.xy * (along / reach)));
        let other = guide_in(guides, at, size);
        let span = abs(dot(other.motion, around.xy)) / reach;
        let share = f32(passes_over(other, own) && abs(along) < span) * step / max(2.0 * span, step);
        over += film_pixel(at, size) * share;
        cover += share;
    }
    return over / max(cover, 1.0) + sum / weights * saturate(1.0 - cover);
}
