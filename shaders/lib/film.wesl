// A whole picture's light, linear and premultiplied, and what is known of the surfaces in it.
import package::lib::math::max3;

// The largest half float, less a margin for rounding.
const BRIGHTEST: f32 = 65000.0;
// The depth of the background.
const BEYOND: f32 = 1e30;

// Of a pixel's nearest sample.
struct Guide {
    // Pixels to the end of its streak; or in a trail, to where it was a frame ago.
    motion: vec2f,
    depth: f32,
    // The radius of its blur in pixels, which is negative before the plane of focus. In a trail, how much rain or snow is over it.
    blur: f32,
}

var film: texture_2d<f32>;
var guides: texture_2d<u32>;
var film_sampler: sampler;

fn color_at(uv: vec2f) -> vec4f {
    return textureSampleLevel(film, film_sampler, uv, 0.0);
}

// The edge's pixels go on beyond it. All these textures have their exact size.
fn film_pixel(pixel: vec2i, size: vec2i) -> vec4f {
    return textureLoad(film, clamp(pixel, vec2(0), size - 1), 0);
}

fn guide_in(image: texture_2d<u32>, pixel: vec2i, size: vec2i) -> Guide {
    let numbers = bitcast<vec4f>(textureLoad(image, clamp(pixel, vec2(0), size - 1), 0));
    return Guide(numbers.xy, numbers.z, numbers.w);
}

@if(GUIDED)
fn depth_at(uv: vec2f) -> f32 {
    let size = vec2i(textureDimensions(guides));
    let depth = guide_in(guides, vec2i(uv * vec2f(size)), size).depth;
    return select(depth, 0.0, depth == BEYOND);
}

@if(!GUIDED)
fn depth_at(uv: vec2f) -> f32 {
    return 0.0;
}

// The light above a threshold, with a soft knee.
fn above(color: vec3f, threshold: f32) -> vec3f {
    let peak = max(max3(color), 1e-12);
    let knee = clamp(peak - 0.5 * threshold, 0.0, threshold);
    return color * (max(knee * knee / max(2.0 * threshold, 1e-12), peak - threshold) / peak);
}

// A curve on which filters do not let one bright pixel outweigh its neighbours (Karis 2014), and the way back.
fn tamed(color: vec4f) -> vec4f {
    return vec4(color.rgb / (1.0 + max3(color.rgb)), color.a);
}

fn untamed(color: vec4f) -> vec4f {
    return vec4(color.rgb / max(1.0 - max3(color.rgb), 1.0 / BRIGHTEST), color.a);
}

// How far out a point lies in a regular polygon that has a corner at the top and its corners at 1. y is down.
fn polygon_length(offset: vec2f, sides: f32) -> f32 {
    let wedge = 6.28318531 / sides;
    let turn = (fract(atan2(offset.x, -offset.y - 1e-12) / wedge) - 0.5) * wedge;
    return length(offset) * cos(turn) / cos(0.5 * wedge);
}
