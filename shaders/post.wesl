// One filter over a film. It writes the next film; or with PRESENT, adds the glow and writes the outputs.
import package::lib::film::{BRIGHTEST, above, depth_at, film, film_pixel, film_sampler, guide_in, guides};
import package::lib::math::max3;
@if(USER) import package::lib::pixel::Pixel;
@if(PRESENT) import package::lib::present::{heat, present};
@if(FXAA || ENLARGE || REDUCE || SHARPEN || WARP) import package::lib::resample::{Warp, bent, mean_at, sharp_at, sharpened, smoothed, warped};
@if(STREAKS) import package::lib::streaks::streaked;
@if(TEMPORAL) import package::lib::temporal::temporal;
@if(USER) import package::user::cavok_post;

struct Post {
    // The pixels of this dispatch.
    rect: vec4u,
    // Of the result.
    size: vec2i,
    time: f32,
    mask: u32,
    // The share of light that bloom takes, its threshold, and the strength of dirt.
    bloom: vec4f,
    // The filter's own.
    numbers: array<vec4f, 16>,
}

var<uniform> post: Post;
var film_out: texture_storage_2d<rgba16float, write>;
// See `defocus.wesl`.
var near_blur: texture_2d<f32>;
var far_blur: texture_2d<f32>;
var near_cover: texture_2d<f32>;
// See `guide.wesl`.
var marks: texture_2d<u32>;
var sums: texture_2d<u32>;
var sums_out: texture_storage_2d<rgba32uint, write>;
var glow: texture_2d<f32>;
var dirt: texture_2d<f32>;

fn mask_at(uv: vec2f, mask: u32) -> f32 {
    let size = textureDimensions(marks);
    return 0.25 * f32(extractBits(textureLoad(marks, min(vec2u(uv * vec2f(size)), size - 1), 0).x, 4 * mask, 4));
}

fn defocused(pixel: vec2i) -> vec4f {
    let uv = (vec2f(pixel) + 0.5) / vec2f(2 * textureDimensions(far_blur));
    let blurred = smoothstep(0.5, 2.0, abs(guide_in(guides, pixel, post.size).blur));
    let behind = mix(film_pixel(pixel, post.size), textureSampleLevel(far_blur, film_sampler, uv, 0.0), blurred);
    return textureSampleLevel(near_blur, film_sampler, uv, 0.0) + behind * (1.0 - textureSampleLevel(near_cover, film_sampler, uv, 0.0).x);
}

// Whatever a user's function gives, the film stays finite.
fn finite(color: vec4f) -> vec4f {
    let is_number = (bitcast<vec4u>(color) & vec4(0x7fffffff)) <= vec4(0x7f800000);
    return clamp(select(vec4(0.0), color, is_number), vec4(0.0), vec4(vec3(BRIGHTEST), 1.0));
}

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let place = min(post.rect.xy + thread.xy, post.rect.zw - 1);
    let pixel = vec2i(place);
    var uv = (vec2f(pixel) + 0.5) / vec2f(post.size);
    @if(PLAIN || SUM || USER) var color = textureLoad(film, pixel, 0);
    @if(DEFOCUS) var color = defocused(pixel);
    @if(STREAKS) var color = streaked(pixel, post.size, post.numbers[0].x);
    @if(TEMPORAL) var color = temporal(pixel, post.size, post.numbers[0], post.numbers[1]);
    @if(FXAA) var color = smoothed(pixel, post.size);
    @if(ENLARGE) var color = sharp_at(uv, vec2i(textureDimensions(film)));
    @if(REDUCE) var color = mean_at(uv, 1.0 / vec2f(post.size));
    @if(SHARPEN) var color = sharpened(pixel, post.size, post.numbers[0].x);
    @if(WARP) {
        let warp = Warp(post.numbers[0].x, post.numbers[0].y, post.numbers[0].z, post.numbers[0].w, post.numbers[1].xy, post.numbers[1].zw, post.numbers[2].x);
        uv = bent(pixel, vec2f(post.size), warp);
    }
    @if(WARP) var color = warped(uv, pixel, post.size, warp);
    @if(USER) let changed = finite(cavok_post(Pixel(color, uv, vec2f(post.size), depth_at(uv), post.time), post.numbers));
    @if(USER && MASKED) { color = mix(color, changed, mask_at(uv, post.mask)); }
    @if(USER && !MASKED) { color = changed; }
    @if(SUM) { color *= post.numbers[0].x; }
    @if(READ_SUM) { color += bitcast<vec4f>(textureLoad(sums, pixel, 0)); }

    @if(WRITE_SUM) { textureStore(sums_out, pixel, bitcast<vec4u>(color)); }
    @if(!WRITE_SUM && !PRESENT) { textureStore(film_out, pixel, min(color, vec4(BRIGHTEST))); }
    @if(PRESENT) {
        var cover = color.a;
        @if(GLOW) {
            var added = textureSampleLevel(glow, film_sampler, uv, 0.0).rgb;
            @if(DIRT) { added *= 1.0 + post.bloom.z * textureSampleLevel(dirt, film_sampler, (vec2f(pixel) + 0.5) / vec2f(post.size), 0.0).rgb; }
            @if(SCREEN) { added /= 1.0 + color.rgb; }
            @if(CONSERVED) { color -= vec4(above(color.rgb, post.bloom.y) * post.bloom.x, 0.0); }
            color += vec4(added, 0.0);
            // Light that is only added still needs some cover, to show over a colour or a transparent background.
            cover = mix(cover, 1.0, saturate(max3(added)));
        }
        @if(MASKED_THERMAL) { heat = mask_at(uv, 0); }
        let corner = place - post.rect.xy;
        present(place, corner.y * (post.rect.z - post.rect.x) + corner.x, color, color.rgb / max(cover, 1e-6), cover);
    }
}
