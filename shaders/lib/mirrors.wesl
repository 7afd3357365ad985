// What a planar mirror shows: a render from the camera's reflection, read where the reflected ray lands.
import package::lib::environment::trilinear_sampler;
import package::lib::math::{square, unit};
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};

struct Mirror {
    clip_from_world: mat4x4f,
    normal: vec3f,
    // `mirror_nearness` is this over the depth.
    depth_scale: f32,
    // The picture's texels in a pixel of the frame.
    density: f32,
}

var<uniform> mirror: Mirror;
// Premultiplied: where it has nothing, probes show.
var mirror_picture: texture_2d<f32>;
var mirror_nearness: texture_2d<f32>;

fn mirror_uv(point: vec3f) -> vec2f {
    let clip = mirror.clip_from_world * vec4(point, 1.0);
    return clip.xy / max(clip.w, 1e-9) * vec2(0.5, -0.5) + 0.5;
}

fn in_mirror(surface: Surface, normal: vec3f, roughness: f32, otherwise: vec3f) -> vec3f {
    let way = reflect(-surface.to_eye, normal);
    let alpha = square(roughness);
    let density = mirror.density / pixel_size(surface.depth);
    // A reflection is sharp where a thing touches the mirror.
    let nearness = textureSampleLevel(mirror_nearness, trilinear_sampler, mirror_uv(surface.position), log2(max(0.4 * alpha * surface.depth * density, 1.0))).a;
    let path = clamp(mirror.depth_scale / max(nearness, 1e-6) - surface.depth, 0.0, 4.0 * surface.depth) / max(-dot(surface.to_eye, view.forward), 0.1);
    let cosine = saturate(dot(way, mirror.normal));
    let level = log2(max(alpha * path * mirror.density / pixel_size(surface.depth + path) * (0.8 + 1.7 * cosine), 1.0));
    // The lobe is longest in the plane of incidence.
    let along = (mirror.normal - way * cosine) * alpha;
    var start = surface.position;
    // Past a shore the picture has nothing, which must not blur into it.
    @if(WATER) { start += mirror.normal * (1.2 * exp2(level) * pixel_size(surface.depth + path) / mirror.density); }
    var sum = vec4(0.0);
    for (var tap = -2.5; tap < 3.0; tap += 1.0) {
        let leaning = unit(way + along * tap * (0.7 + 0.1 * tap * tap));
        let above = leaning - mirror.normal * min(dot(leaning, mirror.normal), 0.0);
        sum += textureSampleLevel(mirror_picture, trilinear_sampler, mirror_uv(start + above * path), level) / 6.0;
    }
    let share = smoothstep(0.98, 0.999, dot(surface.smooth_normal, mirror.normal)) * smoothstep(0.8, 0.5, roughness);
    return otherwise * (1.0 - sum.a * share) + sum.rgb * share;
}
