// What glossy surfaces mirror of the picture, at half size, times how sure that is. Rays lean by the roughness in a
// 4x4 pattern, which SMOOTH averages.
import package::constants::STEPS;
import package::lib::gloss::gloss_at;
@if(SHARP_SKY) import package::lib::heavens::sky_image;
import package::lib::math::{bayer_order, hash4, max3, square, unit};
import package::lib::response::linear_sampler;
import package::lib::view::{SAMPLE_X, SAMPLE_Y, linear_depth, pixel_ray, view};

// Of the frame; and which way is up.
struct Whole {
    inverse_size: vec2f,
    up: vec3f,
}

var<uniform> whole: Whole;
@if(MULTISAMPLED) var depths: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) var depths: texture_depth_2d;
var radiance: texture_2d_array<f32>;
var traced: texture_2d<f32>;
var traced_cover: texture_2d<f32>;
var mirrored_out: texture_storage_2d<rgba16float, write>;
var cover_out: texture_storage_2d<rgba16float, write>;

// x and y in pixels; z is what the depth buffer holds. All three are linear across the picture.
fn on_screen(position: vec3f) -> vec3f {
    let clip = view.clip_from_world * vec4(position, 1.0);
    return vec3((clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * vec2f(view.size), clip.z / clip.w);
}

fn in_frame(pixel: vec2f) -> vec2f {
    return (pixel + vec2f(view.origin)) * whole.inverse_size;
}

@if(!SMOOTH)
fn mirror(texel: vec2u) {
    let pixel = min(2 * texel, view.size - 1);
    let stored = textureLoad(depths, pixel, 0);
    let surface = gloss_at(pixel, 0);
    let glossy = stored > 0.0 && max3(surface.weight) > 0.0;
    @if(MULTISAMPLED) let ray = pixel_ray(vec2f(pixel) + 0.5 + vec2(SAMPLE_X.x, SAMPLE_Y.x));
    @if(!MULTISAMPLED) let ray = pixel_ray(vec2f(pixel) + 0.5);
    let depth = min(linear_depth(stored), 1e6);
    let position = ray.origin + ray.direction * depth;
    let normal = select(-view.forward, surface.normal, glossy);
    let level = reflect(normalize(ray.direction), normal);
    let rise = dot(level, normal);
    let order = (vec2(f32(bayer_order(texel)), f32(bayer_order(texel) * 7 % 16)) + fract(hash4(vec3(texel + view.origin / 2, 0)).xy + view.right.w * vec2(1.0, 5.0))) / 8.0 - 1.0;
    // A lobe narrows from side to side as it slants.
    let lean = select(0.0, square(surface.roughness), glossy) * 2.2 * order * inverseSqrt(1.3 - order * order) * vec2(1.0, rise);
    let aside = unit(cross(level, normal) + view.right.xyz * 1e-5);
    let toward = normalize(level + cross(aside, level) * max(lean.x, -0.8 * rise / max(length(cross(level, normal)), 1e-3)) + aside * lean.y);

    let approach = -dot(toward, view.forward);
    let start = on_screen(position);
    let whole_way = on_screen(position + toward * select(100.0 * depth, 0.9 * depth / approach, approach > 0.009)) - start;
    let room = select(start.xy, vec2f(view.size) - start.xy, whole_way.xy > vec2(0.0)) / max(abs(whole_way.xy), vec2(1e-6));
    let path = whole_way * min(min(room.x, room.y), 1.0);
    let last = vec2i(view.size) - 1;
    let stagger = (f32(bayer_order(texel) >> 2) + fract(0.5 + view.right.w)) / 4.0;
    // A thing is taken to be about as deep as the step, and a tenth of its distance.
    let thickness = select(0.12, 0.1 * abs(1.0 / (view.depth_terms.x * max(start.z, 1e-9))) * view.plane.x * f32(view.size.y), view.orthographic != 0.0);
    var span = vec2(0.0);
    var hit = false;
    for (var step = 1.0; step <= f32(STEPS) && glossy && !hit; step += 1.0) {
        span = vec2(span.y, min(pow((step + stagger - 0.5) / f32(STEPS), 1.6), 1.0));
        let point = start + path * span.y;
        let found = textureLoad(depths, clamp(vec2i(point.xy), vec2(0), last), 0);
        hit = found > point.z * 1.0005 && span.y * length(path.xy) > 1.5 && found < max(start.z + path.z * span.x, point.z) * (1.0 + thickness);
    }
    for (var step = 0; step < 4 && hit; step++) {
        let middle = 0.5 * (span.x + span.y);
        let point = start + path * middle;
        let behind = textureLoad(depths, clamp(vec2i(point.xy), vec2(0), last), 0) > point.z;
        span = select(vec2(middle, span.y), vec2(span.x, middle), behind);
    }
    let end = start + path * span.y;
    let landing = clamp(vec2i(end.xy), vec2(0), last);
    let shaded = textureLoad(radiance, landing, 0, 0);
    var found = vec4(0.0);
    @if(SHARP_SKY) {
        let in_sky = in_frame(on_screen(toward * 1e6).xy);
        let within = saturate(10.0 * min(min(in_sky.x, 1.0 - in_sky.x), min(in_sky.y, 1.0 - in_sky.y))) * f32(approach < 0.0 && dot(toward, whole.up) > 0.0 && view.orthographic == 0.0);
        let shown = within * saturate(2.0 - 16.0 * surface.roughness);
        found = select(found, vec4(textureSampleLevel(sky_image, linear_sampler, in_sky, 0.0).rgb, 1.0) * shown, shown > 0.0);
    }
    // It fades toward the edges of the frame, where what it mirrors runs out, and where it meets the back of a thing.
    let uv = in_frame(end.xy);
    var sure = saturate(min(40.0 * min(uv.x, 1.0 - uv.x) + 0.5, 12.0 * min(uv.y, 1.02 - uv.y)));
    sure *= saturate(3.0 - 8.0 * dot(toward, gloss_at(vec2u(landing), 0).normal)) * saturate(2.5 - 3.0 * approach);
    // Nor is a ray that ends well behind a thing sure to have met it.
    sure *= saturate(2.0 - (textureLoad(depths, landing, 0) / max(end.z, 1e-30) - 1.0) / (0.2 * thickness + 2.0 * abs(path.z) * (span.y - span.x) / max(end.z, 1e-30)));
    found = select(found, mix(found, vec4(shaded.rgb * min(shaded.a, 6.0 / max(max3(shaded.rgb), 1e-6)), 1.0), sure), hit && shaded.a > 0.0);
    textureStore(mirrored_out, texel, select(vec4(0.0), found, glossy));
    textureStore(cover_out, texel, vec4(f32(glossy)));
}

// The mean over the texels that have a ray.
@if(SMOOTH && !WIDE)
fn mirror(texel: vec2u) {
    let size = vec2f(textureDimensions(traced));
    let roughness = gloss_at(min(2 * texel, view.size - 1), 0).roughness;
    let middle = vec2f(texel) + 0.5;
    // Even a mirror needs the 2x2 pattern of its steps averaged.
    let blur = max(saturate(roughness * 14.0 - 0.4), 0.03);
    var sum = textureSampleLevel(traced, linear_sampler, (middle + 0.5) / size, 0.0) * (1.0 - blur);
    var cover = textureSampleLevel(traced_cover, linear_sampler, (middle + 0.5) / size, 0.0).x * (1.0 - blur);
    // Along each side, three bilinear taps weigh each phase of the pattern alike.
    for (var tap = 0; tap < 9; tap++) {
        let offset = vec2f(vec2(tap % 3, tap / 3) - 1);
        let weight = select(vec2(1.5), vec2(1.0), offset == vec2(0.0));
        let uv = (middle + offset * (4.0 / 3.0)) / size;
        sum += weight.x * weight.y * blur / 16.0 * textureSampleLevel(traced, linear_sampler, uv, 0.0);
        cover += weight.x * weight.y * blur / 16.0 * textureSampleLevel(traced_cover, linear_sampler, uv, 0.0).x;
    }
    textureStore(mirrored_out, texel, sum / max(cover, 1e-4));
}

// Sixteen rays do not fill a rough lobe, so it borrows from further off.
@if(WIDE)
fn mirror(texel: vec2u) {
    let size = vec2f(textureDimensions(traced));
    let spacing = clamp(gloss_at(min(2 * texel, view.size - 1), 0).roughness - 0.12, 0.0, 0.2) * 0.03 / view.plane.x;
    var sum = vec4(0.0);
    var total = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let uv = (vec2f(texel) + 0.5 + vec2f(vec2(tap % 3, tap / 3) - 1) * min(spacing, 4.5)) / size;
        let weight = textureSampleLevel(traced_cover, linear_sampler, uv, 0.0).x + select(0.0, 1e-3, tap == 4);
        sum += textureSampleLevel(traced, linear_sampler, uv, 0.0) * weight;
        total += weight;
    }
    textureStore(mirrored_out, texel, sum / total);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    mirror(min(thread.xy, textureDimensions(mirrored_out) - 1));
}
