// From shaded samples to a picture: background, blended layers, accumulation, and either the outputs or a film, in one pass.
// A traced picture goes into a TALLY, and its foreground is laid over it once it is SETTLED.
@if(SKY || LENS_DROPS) import package::lib::air::{air_sampler, load_air};
import package::lib::environment::{environment, equirect, equirect_sampler, equirect_uv, prefiltered, trilinear_sampler};
@if(BLENDED) import package::lib::fragments::{Layer, heads, sorted_layers};
@if(BLURRED) import package::lib::film::{guide_in, guides};
import package::lib::gloss::{bounce_at, bounced_light, gloss_at};
import package::lib::groups::{BACKGROUND_TAG, groups, sample_bytes, sample_depths, sample_id};
@if(SKY || LENS_DROPS) import package::lib::heavens::{lens_drops, moon_disc, sky_image, sun_disc};
import package::lib::math::max3;
@if(!WRITE_SUM && !BEHIND && !FILM && !TALLY) import package::lib::present::present;
import package::lib::response::linear_sampler;
import package::lib::sprites::unpack_sprites;
import package::lib::view::{linear_depth, pixel_ray, view};
import package::trace::tally::{Look, add_to_tally, is_unsettled, looks, mixed_looks, unpack_look};

struct Resolve {
    // Linear and premultiplied. It lies behind the tone-mapped picture.
    background: vec4f,
    // The pixels of this dispatch.
    rect: vec4u,
    // One over the number of samples.
    weight: f32,
    // The scale and the offset from the frame's pixels to `reflections`, and to `bounce`.
    reflection_placement: vec4f,
    bounce_placement: vec4f,
    // Of the whole frame.
    inverse_size: vec2f,
    // Where the textures of samples start, and their width.
    corner: vec2u,
    width: u32,
    // See `lib/refraction.wesl`.
    depth_scale: f32,
    // The pixels that `puff_image` covers.
    puff_rect: vec4u,
}

var<uniform> resolve: Resolve;
var radiance: texture_2d_array<f32>;
var behind_out: texture_storage_2d<rgba16float, write>;
var puff_image: texture_2d<f32>;
var mirror_out: texture_storage_2d<rgba16float, write>;
var bounce: texture_2d<u32>;
var reflections: texture_2d<f32>;
var<storage> star_words: array<vec2u>;
var<storage> sprite_words: array<vec2u>;
var<storage, read_write> sums: array<vec4f>;
var settled: texture_storage_2d_array<rgba32uint, read>;
var film_out: texture_storage_2d<rgba16float, write>;

// Where the curve of `compress` starts to level off.
var<private> white: f32 = 1.0;

// Of the samples so far, and their share of the pixel.
var<private> mean_look: Look;
var<private> looked: f32;
var<private> is_veiled: bool;

// Samples are averaged on a curve that is straight up to white and then levels off, so that one bright
// sample cannot undo the anti-aliasing of an edge. Linear output keeps the energy instead.
fn compress(color: vec4f) -> vec4f {
    @if(ENERGY) return color;
    @if(!ENERGY) {
        let inverse_peak = min(max(color.a, 1e-6) * white / max(max3(color.rgb), 1e-20), 1.0);
        return vec4(color.rgb * (2.0 - inverse_peak) * inverse_peak, color.a);
    }
}

fn expand(color: vec3f) -> vec3f {
    @if(ENERGY) return color;
    @if(!ENERGY) {
        let peak = max(max3(color) / white, 1.0);
        return color / (peak * max(2.0 - peak, 1e-4));
    }
}

fn in_frame(pixel: vec2u) -> vec2f {
    return vec2f(pixel + view.origin) + 0.5;
}

fn backdrop(pixel: vec2u) -> vec4f {
    var color = vec4(0.0);
    @if(BLACK) { color.a = 1.0; }
    @if(BACKDROP) { color = vec4(environment.backdrop_tint, 1.0); }
    @if(BACKDROP_MAP) {
        let uv = equirect_uv(environment.map_from_world * pixel_ray(vec2f(pixel) + 0.5).direction);
        color *= textureSampleLevel(equirect, equirect_sampler, uv, environment.backdrop_level);
    }
    @if(BACKDROP_PROBE) { color = textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * pixel_ray(vec2f(pixel) + 0.5).direction, 0.0); }
    @if(SKY) {
        var beyond = color.rgb;
        @if(SUN_DISC || MOON_DISC) let direction = normalize(pixel_ray(vec2f(pixel) + 0.5).direction);
        @if(SUN_DISC) { beyond += sun_disc(direction); }
        @if(MOON_DISC) { beyond += moon_disc(direction); }
        @if(STARS) { beyond += unpack_sprites(star_words[pixel.y * view.size.x + pixel.x]).rgb; }
        let sky = textureSampleLevel(sky_image, air_sampler, in_frame(pixel) * resolve.inverse_size, 0.0);
        color = vec4(sky.rgb + beyond * sky.a, 1.0);
    }
    return color;
}

// What lies before all surfaces, premultiplied.
fn foreground(pixel: vec2u) -> vec4f {
    var color = vec4(0.0);
    @if(SPRITES) { color = unpack_sprites(sprite_words[pixel.y * view.size.x + pixel.x]); }
    @if(PUFFS) {
        let inside = clamp(pixel, resolve.puff_rect.xy, resolve.puff_rect.zw - 1);
        color = over(color, select(vec4(0.0), textureLoad(puff_image, inside - resolve.puff_rect.xy, 0), all(inside == pixel)));
    }
    @if(LENS_DROPS) { color = over(lens_drops(in_frame(pixel) * resolve.inverse_size), color); }
    return color;
}

fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + back * (1.0 - front.a);
}

fn finished(front: vec4f, color: vec4f) -> vec4f {
    // Light that is only added still needs some cover, to show over a colour or a transparent background.
    @if(PUFFS) return compress(max(over(front, color), vec4(0.0, 0.0, 0.0, saturate(max3(front.rgb)))));
    @if((SPRITES || LENS_DROPS) && !PUFFS) return compress(over(front, color));
    @if(!SPRITES && !LENS_DROPS && !PUFFS) return compress(color);
}

// A background colour lies behind the tone map, where alpha alone reaches it. The rest of the layer's effect is added here.
@if(BLENDED)
fn through(layer: Layer, color: vec4f) -> vec4f {
    let over_color = resolve.background.rgb * (layer.passed - 1.0 + layer.cover);
    // What will lie under a transparent background is not known, and is taken for white.
    let over_nothing = (1.0 - resolve.background.a) * (layer.passed + max3(-layer.passed));
    let tinted = (over_color + over_nothing) * (1.0 - color.a);
    return vec4(max(layer.own + layer.passed * color.rgb + tinted, vec3(0.0)), mix(color.a, 1.0, layer.cover));
}

// `found` has the pixel's place in `bounce` with the last texel of that, and what the pixel mirrors.
@if(GEOMETRY)
fn sample_color(pixel: vec2u, byte: u32, behind: vec4f, found: mat2x4f) -> vec4f {
    var color = behind;
    @if(OPAQUE) {
        let shaded = textureLoad(radiance, pixel, byte & 3, 0);
        var solid = vec4(shaded.rgb * shaded.a, 1.0);
        @if(REFLECTIONS) let own = gloss_at(pixel, byte & 3);
        @if(REFLECTIONS) { solid = max(solid + vec4(own.weight * found[1].rgb - own.given * found[1].a, 0.0), vec4(0.0)); }
        @if(BOUNCE) let receiver = bounce_at(pixel, byte & 3);
        @if(BOUNCE) { solid += vec4(receiver.weight * bounced_light(bounce, found[0].xy, vec2i(found[0].zw), receiver.guide), 0.0); }
        @if(CATCHERS) { solid = select(solid, mix(behind, vec4(0.0, 0.0, 0.0, 1.0), -shaded.a), shaded.a <= 0.0); }
        color = select(solid, behind, byte == BACKGROUND_TAG << 2);
    }
    return color;
}

fn look_at(pixel: vec2u, byte: u32, share: f32) {
    @if(TALLY && OPAQUE) if byte != BACKGROUND_TAG << 2 {
        looked += share;
        mean_look = mixed_looks(mean_look, unpack_look(textureLoad(looks, pixel, byte & 3).xyz), share / looked);
    }
}

fn pixel_color(pixel: vec2u) -> vec4f {
    @if(SUN_DISC || MOON_DISC || LENS_DROPS) { load_air(); }
    @if(!SETTLED) let behind = backdrop(pixel);
    @if(SETTLED) let behind = max(bitcast<vec4f>(textureLoad(settled, pixel, 0)), vec4(0.0));
    let front = foreground(pixel);
    @if(!GEOMETRY) return finished(front, behind);
    @if(GEOMETRY) {
        let at = pixel - resolve.corner;
        var bytes = vec4u(0);
        @if(OPAQUE && MULTISAMPLED) { bytes = sample_bytes(textureLoad(groups, at).x); }
        @if(OPAQUE && !MULTISAMPLED) { bytes = select(bytes, vec4(BACKGROUND_TAG << 2), sample_id(at, 0) == 0); }
        var found = mat2x4f();
        @if(BOUNCE) let size = vec2f(textureDimensions(bounce));
        @if(BOUNCE) { found[0] = vec4((in_frame(pixel) * resolve.bounce_placement.xy + resolve.bounce_placement.zw) * size - 0.5, size - 1.0); }
        @if(REFLECTIONS) {
            let shift = select(vec2(0.0), gloss_at(at, 0).shift, bytes.x != BACKGROUND_TAG << 2) * (0.2 / max(view.plane.x, 2e-4));
            found[1] = textureSampleLevel(reflections, linear_sampler, (in_frame(pixel) + shift) * resolve.reflection_placement.xy + resolve.reflection_placement.zw, 0.0);
        }
        @if(BLENDED) let layers = sorted_layers(heads[at.y * resolve.width + at.x]);
        @if(TALLY && BLENDED) { is_veiled = heads[at.y * resolve.width + at.x] != 0; }
        @if(!MULTISAMPLED) { look_at(at, bytes.x, 1.0); }
        @if(!MULTISAMPLED && BLENDED) return finished(front, through(layers[0], sample_color(at, bytes.x, behind, found)));
        @if(!MULTISAMPLED && !BLENDED) return finished(front, sample_color(at, bytes.x, behind, found));
        @if(MULTISAMPLED) {
            // One turn for each group, of which most pixels have one.
            var left = select(bytes & vec4(3), bytes, bytes == vec4(BACKGROUND_TAG << 2));
            var group = left.x;
            var sum = vec4(0.0);
            var colors = mat4x4f();
            while group < 256 {
                let color = sample_color(at, group, behind, found);
                let own = vec4f(left == vec4(group));
                look_at(at, group, dot(own, vec4(0.25)));
                @if(!BLENDED) { sum += finished(front, color) * dot(own, vec4(0.25)); }
                @if(BLENDED) { colors += mat4x4(color * own.x, color * own.y, color * own.z, color * own.w); }
                left = select(left, vec4u(256), left == vec4(group));
                group = min(min(left.x, left.y), min(left.z, left.w));
                if group == 256 { break; }
            }
            @if(BLENDED) {
                sum = 0.25 * ((finished(front, through(layers[0], colors[0])) + finished(front, through(layers[1], colors[1])))
                    + (finished(front, through(layers[2], colors[2])) + finished(front, through(layers[3], colors[3]))));
            }
            return sum;
        }
    }
}

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = min(resolve.rect.xy + thread.xy, resolve.rect.zw - 1);
    let address = pixel.y * view.size.x + pixel.x;
    // Blur spreads a highlight, which must keep its strength for that.
    @if(BLURRED) let guide = guide_in(guides, vec2i(pixel + view.origin), vec2i(textureDimensions(guides)));
    @if(BLURRED) { white = exp2(14.0 * smoothstep(0.5, 4.0, max(abs(guide.blur), length(guide.motion)))); }
    var sum = pixel_color(pixel);
    @if(TALLY) {
        let look = Look(mix(vec3(1.0), mean_look.albedo, looked), max(mean_look.traced * looked, f32(is_veiled)), mean_look.normal, mean_look.depth);
        add_to_tally(pixel, sum, look, is_unsettled(pixel + view.origin));
    }
    @if(READ_SUM && !TALLY) { sum += sums[address]; }
    @if(WRITE_SUM) if all(pixel == resolve.rect.xy + thread.xy) { sums[address] = sum; }
    let mean = sum * resolve.weight;
    let light = expand(mean.rgb / max(mean.a, 1e-6));
    @if(!WRITE_SUM && !BEHIND && !FILM && !TALLY) { present(pixel + view.origin, address, mean, light, mean.a); }
    @if(FILM) { textureStore(film_out, pixel + view.origin, min(vec4(light * max(mean.a, 1e-6), mean.a), vec4(65000.0))); }
    @if(BEHIND) {
        var nearness = 0.0;
        @if(OPAQUE) {
            let stored = sample_depths(pixel - resolve.corner).x;
            nearness = select(resolve.depth_scale / linear_depth(stored), 0.0, stored == 0.0);
        }
        @if(MIRRORED) { textureStore(mirror_out, pixel, min(sum, vec4(65000.0))); }
        textureStore(behind_out, pixel, min(vec4(sum.rgb + resolve.background.rgb * (1.0 - sum.a), nearness), vec4(65000.0)));
    }
}
