// Temporal anti-aliasing with no feedback: the mean of the last few frames as they were rendered, each followed back
// along the trails and held to the colours around the pixel (Lottes 2011).
import package::lib::film::{film_pixel, film_sampler, guide_in, tamed, untamed};

var film_1: texture_2d<f32>;
var film_2: texture_2d<f32>;
var film_3: texture_2d<f32>;
var film_4: texture_2d<f32>;
var film_5: texture_2d<f32>;
var film_6: texture_2d<f32>;
var film_7: texture_2d<f32>;
var trail_0: texture_2d<u32>;
var trail_1: texture_2d<u32>;
var trail_2: texture_2d<u32>;
var trail_3: texture_2d<u32>;
var trail_4: texture_2d<u32>;
var trail_5: texture_2d<u32>;
var trail_6: texture_2d<u32>;
var trail_7: texture_2d<u32>;

struct Mean {
    sum: vec4f,
    count: f32,
    point: vec2f,
    // Its last motion and depth.
    course: vec3f,
    size: vec2f,
    // 0 under rain or snow, which no other frame has.
    lasting: f32,
    least: vec4f,
    most: vec4f,
    // The least and the most of `hue_of`, since a box around greys holds every colour.
    hues: vec4f,
}

fn hue_of(color: vec4f) -> vec2f {
    return color.rb - color.g;
}

// `gain` undoes a change of exposure.
fn with_older(mean: Mean, trail: texture_2d<u32>, image: texture_2d<f32>, gain: f32) -> Mean {
    var more = mean;
    more.point += mean.course.xy;
    // The tap leans to the nearest pixel. That blurs less, and its errors of place cancel between frames.
    let place = floor(more.point - 0.5) + 0.5 + smoothstep(vec2(0.15), vec2(0.85), fract(more.point - 0.5));
    let color = tamed(textureSampleLevel(image, film_sampler, place / mean.size, 0.0) * vec4(vec3(gain), 1.0));
    let held = clamp(color, mean.least, mean.most);

    // A point that has slipped off its surface, or is hidden, goes on as it did.
    let found = guide_in(trail, vec2i(more.point), vec2i(mean.size));
    let is_same = abs(found.depth - mean.course.z) < 0.2 * mean.course.z;
    more.course = select(mean.course, vec3(found.motion, found.depth), is_same);
    let is_hidden = found.depth < 0.8 * mean.course.z && distance(found.motion, mean.course.xy) > 0.5;
    // A colour far outside those around the pixel is another thing's.
    let fit = saturate(1.0 - 12.0 * (distance(color, held) + 2.0 * distance(hue_of(color), clamp(hue_of(color), mean.hues.xy, mean.hues.zw))));
    let weight = f32(all(more.point > vec2(0.0)) && all(more.point < mean.size) && !is_hidden) * fit * (1.0 - found.blur) * mean.lasting;
    more.sum += evened(held) * weight;
    more.count += weight;
    return more;
}

// The form in which frames are averaged.
fn evened(color: vec4f) -> vec4f {
    @if(ENERGY) return untamed(color);
    @if(!ENERGY) return color;
}

fn temporal(pixel: vec2i, size: vec2i, early: vec4f, late: vec4f) -> vec4f {
    let own = tamed(film_pixel(pixel, size));
    let first = guide_in(trail_0, pixel, size);
    var mean = Mean(evened(own), 1.0, vec2f(pixel) + 0.5, vec3(first.motion, first.depth), vec2f(size), 1.0 - first.blur, own, own, hue_of(own).xyxy);
    for (var index = 0; index < 8; index++) {
        let cell = index + i32(index > 3);
        let other = tamed(film_pixel(pixel + vec2(cell % 3, cell / 3) - 1, size));
        mean.least = min(mean.least, other);
        mean.most = max(mean.most, other);
        mean.hues = vec4(min(mean.hues.xy, hue_of(other)), max(mean.hues.zw, hue_of(other)));
    }
    mean = with_older(mean, trail_1, film_1, early.y);
    @if(PAST_2) { mean = with_older(mean, trail_2, film_2, early.z); }
    @if(PAST_3) { mean = with_older(mean, trail_3, film_3, early.w); }
    @if(PAST_4) { mean = with_older(mean, trail_4, film_4, late.x); }
    @if(PAST_5) { mean = with_older(mean, trail_5, film_5, late.y); }
    @if(PAST_6) { mean = with_older(mean, trail_6, film_6, late.z); }
    @if(PAST_7) { mean = with_older(mean, trail_7, film_7, late.w); }
    @if(ENERGY) return mean.sum / mean.count;
    @if(!ENERGY) return untamed(mean.sum / mean.count);
}
