// What shows through glass: a picture of all that is behind it, read where the bent ray lands.
import package::lib::indirect::surroundings;
import package::lib::environment::trilinear_sampler;
import package::lib::math::unit;
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};

struct Behind {
    clip_from_world: mat4x4f,
    // The picture's alpha is this over the depth.
    depth_scale: f32,
    // Its texels in a pixel of the frame.
    density: f32,
    last_level: f32,
}

var<uniform> behind: Behind;
var behind_picture: texture_2d<f32>;

// z is negative behind the camera.
fn behind_uv(point: vec3f) -> vec3f {
    let clip = behind.clip_from_world * vec4(point, 1.0);
    return vec3(clip.xy / max(abs(clip.w), 1e-20) * vec2(0.5, -0.5) + 0.5, clip.w);
}

// The nearness of a point, and by how much that exceeds the picture's. Depths are read blurred, since a step in them
// would tear the picture. A plane keeps its nearness as it blurs.
fn nearness_at(point: vec3f) -> vec2f {
    let own = behind.depth_scale / max(dot(point, view.forward), 1e-3 * behind.depth_scale);
    var finer = 4.0;
    @if(VOLUME) { finer = 2.0; }
    return vec2(own, own - textureSampleLevel(behind_picture, trilinear_sampler, behind_uv(point).xy, max(behind.last_level - finer, 0.0)).a);
}

// Where a ray leaves the glass, and which way.
fn leaving(surface: Surface, ior: f32) -> mat2x3f {
    @if(!VOLUME) return mat2x3(surface.position, -surface.to_eye);
    @if(VOLUME) {
        // A slab lets the ray go on as it came. A ball bends it as much again.
        let inside = refract(-surface.to_eye, surface.normal, 1.0 / ior);
        let chord = surface.thickness * mix(1.0, saturate(-dot(inside, surface.normal)), surface.roundness);
        return mat2x3(surface.position + inside * chord, unit(mix(-surface.to_eye, reflect(surface.to_eye, inside), surface.roundness)));
    }
}

// The metres that a ray goes before it meets what the picture shows, taken for a plane. Across the picture, nearness
// is linear along both.
fn free_path(ray: mat2x3f, probe: f32) -> f32 {
    let start = nearness_at(ray[0]);
    @if(!VOLUME) return behind.depth_scale * (1.0 / clamp(start.x - start.y, 1e-3, start.x) - 1.0 / start.x) / max(dot(ray[1], view.forward), 0.25);
    @if(VOLUME) {
        let end = nearness_at(ray[0] + ray[1] * probe);
        let ahead = max(start.y, 1e-4 * start.x);
        return probe * ahead * end.x / max(ahead * end.x - end.y * start.x, 1e-3 * ahead * end.x * probe / behind.depth_scale);
    }
}

fn seen_along(ray: mat2x3f, surface: Surface, path: f32) -> vec3f {
    let end = ray[0] + ray[1] * path;
    let uv = behind_uv(end);
    let spread = surface.roughness * surface.roughness * saturate(surface.ior * 2.0 - 2.0);
    var metres = spread * (path + 0.5 * surface.thickness);
    // Past its focus, a ball takes in more than a pixel's width.
    @if(VOLUME) { metres += pixel_size(surface.depth) * surface.roundness * path * 2.0 * (1.0 - 1.0 / surface.ior) / (surface.thickness * max(dot(surface.normal, surface.to_eye), 0.1) + 1e-20); }
    let texels = metres / pixel_size(max(dot(end, view.forward), 1e-9)) * behind.density;
    let level = log2(max(texels, 1.0));
    var color = vec3(0.0);
    @if(!FROSTED) { color = textureSampleLevel(behind_picture, trilinear_sampler, uv.xy, level).rgb; }
    @if(FROSTED) {
        var aside = vec2(0.62, 0.26) * texels;
        for (var tap = 0; tap < 4; tap++) {
            color += 0.25 * textureSampleLevel(behind_picture, trilinear_sampler, uv.xy + aside / vec2f(textureDimensions(behind_picture)), level).rgb;
            aside = vec2(-aside.y, aside.x);
        }
    }
    let outside = select(smoothstep(0.5, 0.9, max(abs(uv.x - 0.5), abs(uv.y - 0.5))), 1.0, uv.z <= 0.0);
    return mix(color, surroundings(ray[1], sqrt(spread)), outside);
}

fn refracted(surface: Surface) -> vec3f {
    let ray = leaving(surface, surface.ior);
    let path = free_path(ray, max(0.7 * surface.thickness, 0.02 * surface.depth));
    @if(!DISPERSION) return seen_along(ray, surface, path);
    @if(DISPERSION) {
        let apart = (surface.ior - 1.0) * 0.025 * surface.dispersion;
        let red = seen_along(leaving(surface, max(surface.ior - apart, 1.0)), surface, path).r;
        return vec3(red, seen_along(ray, surface, path).g, seen_along(leaving(surface, surface.ior + apart), surface, path).b);
    }
}
