// Filters that resample a picture: edge smoothing, resizing, sharpening and warps.
import package::lib::film::{color_at, film_pixel, tamed, untamed};
import package::lib::math::{gradient_noise, hash4, luminance};

fn brightness(color: vec4f) -> f32 {
    return sqrt(luminance(tamed(color).rgb)) + 0.5 * color.a;
}

// After FXAA (Lottes 2009): follows an edge to the ends of its step, and blends across it by the place along that.
fn smoothed(pixel: vec2i, size: vec2i) -> vec4f {
    let color = film_pixel(pixel, size);
    let own = brightness(color);
    // Left, right, up and down; and the corners.
    let sides = vec4(brightness(film_pixel(pixel - vec2(1, 0), size)), brightness(film_pixel(pixel + vec2(1, 0), size)), brightness(film_pixel(pixel - vec2(0, 1), size)), brightness(film_pixel(pixel + vec2(0, 1), size)));
    let corners = vec4(brightness(film_pixel(pixel - 1, size)), brightness(film_pixel(pixel + vec2(1, -1), size)), brightness(film_pixel(pixel + vec2(-1, 1), size)), brightness(film_pixel(pixel + 1, size)));
    let range = max(max(max(sides.x, sides.y), max(sides.z, sides.w)), own) - min(min(min(sides.x, sides.y), min(sides.z, sides.w)), own);
    let bends = abs(corners.xx + corners.zy - 2.0 * sides.xz) + 2.0 * abs(sides.zx + sides.wy - 2.0 * own) + abs(corners.yz + corners.ww - 2.0 * sides.yw);
    let level = bends.x >= bends.y;
    let pair = select(sides.xy, sides.zw, level);
    let second = abs(pair.y - own) > abs(pair.x - own);
    let other = select(pair.x, pair.y, second);
    let along = select(vec2(0.0, 1.0), vec2(1.0, 0.0), level);
    let across = along.yx * select(-1.0, 1.0, second);
    let start = vec2f(pixel) + 0.5 + 0.5 * across;

    let is_edge = range > 0.05;
    var ends = vec2(0.0);
    var found = vec2(0.0);
    var open = vec2(is_edge);
    for (var step = 0.0; step < 9.0 && any(open); step += 1.0) {
        ends += select(vec2(0.0), vec2(max(step - 2.0, 1.0)), open);
        let seen = vec2(brightness(color_at((start - along * ends.x) / vec2f(size))), brightness(color_at((start + along * ends.y) / vec2f(size))));
        found = seen - 0.5 * (own + other);
        open = abs(found) < vec2(0.3 * abs(other - own));
    }
    let rises = (select(found.y, found.x, ends.x < ends.y) < 0.0) != (own < other);
    let of_step = (0.5 - min(ends.x, ends.y) / max(ends.x + ends.y, 1.0)) * f32(rises);
    let speck = smoothstep(0.0, 1.0, abs(dot(2.0 * sides + corners, vec4(1.0 / 12.0)) - own) / max(range, 1e-6));
    let share = max(of_step, 0.5 * speck * speck);
    return select(color, untamed(mix(tamed(color), tamed(film_pixel(pixel + vec2i(across), size)), share)), is_edge);
}

fn cubic(t: f32) -> vec4f {
    return 0.5 * (vec4(0.0, 2.0, 0.0, 0.0) + t * (vec4(-1.0, 0.0, 1.0, 0.0) + t * (vec4(2.0, -5.0, 4.0, -1.0) + t * vec4(-1.0, 3.0, -3.0, 1.0))));
}

fn row_of(first: vec2i, size: vec2i) -> mat4x4f {
    return mat4x4(tamed(film_pixel(first, size)), tamed(film_pixel(first + vec2(1, 0), size)), tamed(film_pixel(first + vec2(2, 0), size)), tamed(film_pixel(first + vec2(3, 0), size)));
}

// Catmull and Rom's filter, held between the four nearest pixels so that edges do not ring.
fn sharp_at(uv: vec2f, size: vec2i) -> vec4f {
    let place = uv * vec2f(size) - 0.5;
    let first = vec2i(floor(place)) - 1;
    let across = cubic(fract(place.x));
    let upper = row_of(first + vec2(0, 1), size);
    let lower = row_of(first + vec2(0, 2), size);
    let rows = mat4x4(row_of(first, size) * across, upper * across, lower * across, row_of(first + vec2(0, 3), size) * across);
    let least = min(min(upper[1], upper[2]), min(lower[1], lower[2]));
    return untamed(clamp(rows * cubic(fract(place.y)), least, max(max(upper[1], upper[2]), max(lower[1], lower[2]))));
}

// Over a box with these sides.
fn mean_at(uv: vec2f, sides: vec2f) -> vec4f {
    let aside = 0.25 * vec4(sides, sides.x, -sides.y);
    return 0.25 * (color_at(uv - aside.xy) + color_at(uv + aside.xy) + color_at(uv - aside.zw) + color_at(uv + aside.zw));
}

// An unsharp mask that overshoots its neighbours only a little, and so draws no halos.
fn sharpened(pixel: vec2i, size: vec2i, amount: f32) -> vec4f {
    let own = tamed(film_pixel(pixel, size));
    let sides = mat4x4(tamed(film_pixel(pixel - vec2(1, 0), size)), tamed(film_pixel(pixel + vec2(1, 0), size)), tamed(film_pixel(pixel - vec2(0, 1), size)), tamed(film_pixel(pixel + vec2(0, 1), size)));
    let least = min(min(min(sides[0], sides[1]), min(sides[2], sides[3])), own);
    let most = max(max(max(sides[0], sides[1]), max(sides[2], sides[3])), own);
    let wanted = own + 1.5 * amount * (own - sides * vec4(0.25));
    // Along the edge of a transparent picture, an overshoot would change the colours.
    let slack = vec4(vec3(0.15 * f32(most.a - least.a < 1e-3)), 0.0);
    return untamed(clamp(wanted, least - slack * least, most + slack * most * (1.0 - most)));
}

fn ripple(place: vec2f) -> vec2f {
    let cell = bitcast<vec2u>(vec2i(floor(place)));
    let far = smoothstep(vec2(0.0), vec2(1.0), fract(place));
    let upper = mix(hash4(vec3(cell, 7)), hash4(vec3(cell + vec2(1, 0), 7)), far.x);
    return 2.0 * mix(upper, mix(hash4(vec3(cell + vec2(0, 1), 7)), hash4(vec3(cell + 1, 7)), far.x), far.y).xy - 1.0;
}

struct Warp {
    // Pixels along a block.
    block: f32,
    distortion: f32,
    aberration: f32,
    zoom: f32,
    center: vec2f,
    // Its amount, and one over its size.
    haze: vec2f,
    risen: f32,
}

// Where a pixel looks.
fn bent(pixel: vec2i, size: vec2f, warp: Warp) -> vec2f {
    var point = vec2f(pixel) + 0.5;
    @if(PIXELATE) { point = (floor(point / warp.block) + 0.5) * warp.block; }
    @if(DISTORTION) {
        let outward = (2.0 * point - size) / length(size);
        // A barrel is enlarged until it fills the corners.
        point = 0.5 * size + (point - 0.5 * size) * (1.0 + warp.distortion * dot(outward, outward)) / max(1.0 + warp.distortion, 1.0);
    }
    @if(HEAT_HAZE) {
        let place = point / size.y * warp.haze.y * vec2(1.0, 1.6);
        let risen = vec2(0.0, 1.6 * warp.risen * warp.haze.y);
        point += (ripple(place + risen) + 0.5 * ripple(2.3 * (place + 0.6 * risen) + 17.0)) * warp.haze.x * size.y;
    }
    return point / size;
}

fn warped(uv: vec2f, pixel: vec2i, size: vec2i, warp: Warp) -> vec4f {
    @if(!ABERRATION && !ZOOM_BLUR && PIXELATE) return mean_at(uv, warp.block / vec2f(size));
    @if(!ABERRATION && !ZOOM_BLUR && !PIXELATE) return sharp_at(uv, size);
    @if(ABERRATION || ZOOM_BLUR) {
        // Each tap has a wavelength, from red to blue, and a moment of the zoom.
        let fringe = (uv - 0.5) * warp.aberration * 1.5;
        let zoom = (warp.center - uv) * warp.zoom;
        let taps = clamp(ceil((length(fringe * vec2f(size)) + length(zoom * vec2f(size))) / 6.0), 1.0, 16.0) * 3.0;
        var first = 0.5;
        @if(ZOOM_BLUR) { first = gradient_noise(vec2f(pixel & vec2(1023))); }
        var sum = vec4(0.0);
        var weights = vec4(1e-9);
        for (var tap = 0.0; tap < taps; tap += 1.0) {
            var along = (tap + 0.5) / taps;
            @if(ZOOM_BLUR) { along = (tap % 3.0 + 0.5) / 3.0; }
            var weight = vec4(1.0);
            @if(ABERRATION) { weight = vec4(saturate(1.0 - abs(3.0 * along - vec3(0.5, 1.5, 2.5))), 1.0); }
            sum += color_at(uv + fringe * (along - 0.5) + zoom * (tap + first) / taps) * weight;
            weights += weight;
        }
        return sum / weights;
    }
}
