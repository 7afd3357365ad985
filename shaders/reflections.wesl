// What wet ground mirrors of the picture, less the sky that shading gave it, at half size. Rays lean by the
// roughness in a 4x4 pattern, which SMOOTH averages. Alpha is 1 where there is wet ground.
import package::lib::air::{air, air_sampler, frame_uv, from_local, load_air};
import package::lib::environment::{environment, level_for, prefiltered, slanted_roughness, trilinear_sampler};
import package::lib::heavens::sky_image;
import package::lib::math::{bayer_order, max3, square};
import package::lib::view::{SAMPLE_X, SAMPLE_Y, linear_depth, pixel_ray, view};

const STEPS: f32 = 24.0;

@if(MULTISAMPLED) var depths: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) var depths: texture_depth_2d;
var radiance: texture_2d_array<f32>;
// The strength of the mirror, its roughness, and its slope.
var gloss: texture_2d<f32>;
var traced: texture_2d<f32>;
var mirrored_out: texture_storage_2d<rgba16float, write>;

// x and y in pixels; z is what the depth buffer holds. All three are linear across the picture.
fn on_screen(position: vec3f) -> vec3f {
    let clip = view.clip_from_world * vec4(position, 1.0);
    return vec3((clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * vec2f(view.size), clip.z / clip.w);
}

@if(!SMOOTH)
fn mirrored(texel: vec2u) -> vec4f {
    load_air();
    let pixel = min(2 * texel, view.size - 1);
    let stored = textureLoad(depths, pixel, 0);
    let surface = textureLoad(gloss, pixel, 0);
    let wet = stored > 0.0 && surface.x > 0.0;
    @if(MULTISAMPLED) let ray = pixel_ray(vec2f(pixel) + 0.5 + vec2(SAMPLE_X.x, SAMPLE_Y.x));
    @if(!MULTISAMPLED) let ray = pixel_ray(vec2f(pixel) + 0.5);
    let depth = min(linear_depth(stored), 1e6);
    let position = ray.origin + ray.direction * depth;
    let up = from_local(vec3(0.0, 1.0, 0.0));
    let level = reflect(normalize(ray.direction), up);
    let order = (f32(bayer_order(texel)) + 0.5) / 16.0;
    let lean = select(0.0, square(surface.y), wet) * 2.2 * (2.0 * order - 1.0) / sqrt(1.3 - square(2.0 * order - 1.0));
    let toward = normalize(level + up * max(lean, -0.8 * dot(level, up)));

    let approach = -dot(toward, view.forward);
    let start = on_screen(position);
    let whole = on_screen(position + toward * select(100.0 * depth, 0.9 * depth / approach, approach > 0.009)) - start;
    let room = select(start.xy, vec2f(view.size) - start.xy, whole.xy > vec2(0.0)) / max(abs(whole.xy), vec2(1e-6));
    let path = whole * min(min(room.x, room.y), 1.0);
    let last = vec2i(view.size) - 1;
    let stagger = (f32(bayer_order(texel) >> 2) + 0.5) / 4.0;
    var span = vec2(0.0);
    var hit = false;
    for (var step = 1.0; step <= STEPS && wet && !hit; step += 1.0) {
        span = vec2(span.y, min(pow((step + stagger - 0.5) / STEPS, 1.6), 1.0));
        let point = start + path * span.y;
        let found = textureLoad(depths, clamp(vec2i(point.xy), vec2(0), last), 0);
        // A thing is taken to be about as deep as the step, and a tenth of its distance.
        hit = found > point.z * 1.0005 && span.y * length(path.xy) > 1.0 && found < (start.z + path.z * span.x) * 1.12;
    }
    for (var step = 0; step < 4 && hit; step++) {
        let middle = 0.5 * (span.x + span.y);
        let point = start + path * middle;
        let behind = textureLoad(depths, clamp(vec2i(point.xy), vec2(0), last), 0) > point.z;
        span = select(vec2(middle, span.y), vec2(span.x, middle), behind);
    }
    let end = (start + path * span.y).xy;
    let shaded = textureLoad(radiance, clamp(vec2i(end), vec2(0), last), 0, 0);
    let given = textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * level, level_for(slanted_roughness(surface.y, max(dot(level, up), 1e-3)))).rgb;
    var change = vec3(0.0);
    @if(SHARP_SKY) {
        let uv = frame_uv(toward * 1e6);
        let shown = saturate(10.0 * min(min(uv.x, 1.0 - uv.x), min(uv.y, 1.0 - uv.y))) * f32(approach < 0.0) * saturate(2.0 - 16.0 * surface.y);
        change = select(change, (textureSampleLevel(sky_image, air_sampler, uv, 0.0).rgb - given) * shown, shown > 0.0);
    }
    // It fades toward the top and the sides of the frame, where what it mirrors runs out.
    let uv = frame_uv(pixel_ray(end).origin + pixel_ray(end).direction);
    let sure = saturate(min(40.0 * min(uv.x, 1.0 - uv.x) + 0.5, 12.0 * uv.y));
    change = select(change, mix(change, shaded.rgb * min(shaded.a, 6.0 / max(max3(shaded.rgb), 1e-6)) - given, sure), hit && shaded.a > 0.0);
    return select(vec4(0.0), vec4(change, 1.0), wet);
}

@if(SMOOTH)
fn mirrored(texel: vec2u) -> vec4f {
    let size = vec2f(textureDimensions(traced));
    let roughness = clamp(textureLoad(gloss, min(2 * texel, view.size - 1), 0).y, 0.0, 1.0);
    let middle = vec2f(texel) + 0.5;
    // Along each side, three bilinear taps weigh each phase of the pattern alike.
    var sum = vec4(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let offset = vec2f(vec2(tap % 3, tap / 3) - 1);
        let weight = select(vec2(1.5), vec2(1.0), offset == vec2(0.0));
        sum += weight.x * weight.y * textureSampleLevel(traced, air_sampler, (middle + offset * (4.0 / 3.0)) / size, 0.0);
    }
    // Even a mirror needs the 2x2 pattern of its steps averaged.
    let own = textureSampleLevel(traced, air_sampler, (middle + 0.5) / size, 0.0);
    let mixed = mix(own + sum * 0.002, sum / 16.0, saturate(roughness * 14.0 - 0.4));
    return vec4(mixed.rgb / max(mixed.a, 1e-4), 1.0);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = min(thread.xy, textureDimensions(mirrored_out) - 1);
    textureStore(mirrored_out, texel, mirrored(texel));
}
