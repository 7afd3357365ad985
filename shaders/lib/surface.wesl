// The one surface function: what a ray sees where it meets a triangle.
import package::lib::geometry::{Instance, geometry_texel, handedness, place_vertex};
import package::lib::material::{Uvs, color_maps, color_sampler, map_uv, material_at, mip_level, placed_uv};
import package::lib::math::{max3, square, unit};
import package::lib::view::{pixel_ray, view};

var normal_maps: texture_2d_array<f32>;
var normal_sampler: sampler;
var surface_maps: texture_2d_array<f32>;
var surface_sampler: sampler;
var emissive_maps: texture_2d_array<f32>;
var emissive_sampler: sampler;
var occlusion_maps: texture_2d_array<f32>;
var occlusion_sampler: sampler;
var weather_mask: texture_2d_array<f32>;
var weather_sampler: sampler;

struct Surface {
    position: vec3f,
    depth: f32,
    to_eye: vec3f,
    // All three are on the viewer's side.
    face_normal: vec3f,
    smooth_normal: vec3f,
    normal: vec3f,
    color: vec4f,
    metallic: f32,
    roughness: f32,
    emissive: vec3f,
    occlusion: f32,
    uv: vec2f,
    // To the triangle's nearest edge, in pixels.
    edge_distance: f32,
    // Its shares of wetness, puddles and snow, and its porosity.
    weathering: vec4f,
    // How far water makes it a level mirror, and the slope of that.
    mirror: vec3f,
}

// The weights of the second and third corners, and their derivatives across the screen.
fn barycentrics(pixel: vec2f, corner: vec3f, first_edge: vec3f, second_edge: vec3f, normal: vec3f) -> mat3x2f {
    let ray = pixel_ray(pixel);
    let facing = dot(ray.direction, normal);
    let slant = 1.0 / select(facing, 1e-12, abs(facing) < 1e-12);
    let depth = dot(corner - ray.origin, normal) * slant;
    let area = max(dot(cross(first_edge, second_edge), normal), 1e-30);
    let duals = mat2x3(cross(second_edge, normal), cross(normal, first_edge)) * (1.0 / area);

    let spread = select(depth, 1.0, view.orthographic != 0.0);
    let dx = view.right.xyz * view.plane.x * spread;
    let dy = view.up.xyz * view.plane.y * spread;
    let weights = (ray.origin + ray.direction * depth - corner) * duals;
    // A pixel's centre may lie outside a sliver that covers one of its samples.
    let limited = clamp(vec3(weights, 1.0 - weights.x - weights.y), vec3(-0.5), vec3(2.0));
    return mat3x2(
        limited.xy / max(limited.x + limited.y + limited.z, 0.5),
        (dx - ray.direction * (dot(dx, normal) * slant)) * duals,
        (dy - ray.direction * (dot(dy, normal) * slant)) * duals,
    );
}

fn sample_map(maps: texture_2d_array<f32>, filtering: sampler, layer: u32, uv: mat3x2f) -> vec4f {
    let size = vec2f(textureDimensions(maps)) * view.footprint;
    return textureSampleLevel(maps, filtering, uv[0], layer, mip_level(uv[1] * size, uv[2] * size));
}

// The share of a pixel that odd squares cover: the integral of a square wave over a box.
fn checker(squares: mat3x2f) -> f32 {
    let at = squares[0];
    let width = max(abs(squares[1]) + abs(squares[2]), vec2(1e-3));
    let wave = 2.0 * (abs(fract((at - 0.5 * width) * 0.5) - 0.5) - abs(fract((at + 0.5 * width) * 0.5) - 0.5)) / width;
    // A box filter rings once it is wider than a square.
    let faded = wave * saturate(2.0 - width);
    return 0.5 - 0.5 * faded.x * faded.y;
}

fn surface_at(instance: Instance, record: u32, pixel: vec2f) -> Surface {
    let material = material_at(instance.material);
    let corners = geometry_texel(record);
    let a = place_vertex(instance, corners.x);
    let b = place_vertex(instance, corners.y);
    let c = place_vertex(instance, corners.z);
    let edges = mat2x3(b.position - a.position, c.position - a.position);
    let shrink = 1.0 / max(max3(abs(edges[0]) + abs(edges[1])), 1e-30);
    let wound = unit(cross(edges[0] * shrink, edges[1] * shrink));
    let weights = barycentrics(pixel, a.position, edges[0], edges[1], wound);
    let changes = mat2x4(b.uvs - a.uvs, c.uvs - a.uvs) * weights;
    let uvs = Uvs(a.uvs + changes[0], changes[1], changes[2]);

    var surface: Surface;
    surface.position = a.position + edges * weights[0];
    surface.uv = uvs[0].xy;
    let all_three = mat2x3(1.0, 0.0, -1.0, 0.0, 1.0, -1.0) * weights;
    let gaps = abs(all_three[0] + vec3(0.0, 0.0, 1.0)) * inverseSqrt(all_three[1] * all_three[1] + all_three[2] * all_three[2] + 1e-20);
    surface.edge_distance = min(gaps.x, min(gaps.y, gaps.z));
    surface.depth = dot(surface.position, view.forward);
    surface.to_eye = -normalize(pixel_ray(pixel).direction);
    let outward = wound * handedness(instance);
    let side = select(1.0, -1.0, dot(outward, a.position - pixel_ray(pixel).origin) > 0.0);
    surface.face_normal = outward * side;
    var normal = outward;
    var normal_variance = 0.0;
    @if(!FLAT) {
        let bends = mat2x3(b.normal - a.normal, c.normal - a.normal) * weights;
        normal = unit(a.normal + bends[0]);
        normal_variance = (dot(bends[1], bends[1]) + dot(bends[2], bends[2])) * square(view.footprint);
    }
    surface.smooth_normal = normal * side;

    var factors = material.factors;
    surface.color = material.color;
    surface.occlusion = 1.0;
    @if(CHECKER) {
        surface.color = mix(surface.color, vec4(material.checker_color, surface.color.a), checker(placed_uv(material, 5, uvs)));
    }
    @if(VERTEX_COLORS) {
        surface.color *= saturate(a.color + mat2x4(b.color - a.color, c.color - a.color) * weights[0]);
    }
    @if(COLOR_MAP) {
        let texel = sample_map(color_maps, color_sampler, material.layers.x, map_uv(material, 0, uvs));
        surface.color *= texel;
        @if(OCCLUSION_IN_COLOR) { surface.occlusion = texel.a; }
    }
    @if(NORMAL_MAP) {
        let texel = sample_map(normal_maps, normal_sampler, material.layers.y, map_uv(material, 1, uvs));
        let lean = texel.xy * 2.0 - 1.0;
        let along = a.tangent.xyz + mat2x3(b.tangent.xyz - a.tangent.xyz, c.tangent.xyz - a.tangent.xyz) * weights[0];
        let tangent = unit(along - normal * dot(along, normal));
        let frame = mat3x3(tangent, cross(normal, tangent) * a.tangent.w, normal);
        normal = unit(frame * vec3(lean * factors.z, sqrt(max(1.0 - dot(lean, lean), 1e-4))));
        @if(SURFACE_IN_NORMAL) { factors *= vec4(texel.wz, 1.0, 1.0); }
    }
    @if(SURFACE_MAP) {
        factors *= vec4(sample_map(surface_maps, surface_sampler, material.layers.z, map_uv(material, 2, uvs)).wz, 1.0, 1.0);
    }
    @if(EMISSIVE) { surface.emissive = material.emissive; }
    @if(EMISSIVE_MAP) {
        surface.emissive *= sample_map(emissive_maps, emissive_sampler, material.layers.w, map_uv(material, 3, uvs)).rgb;
    }
    @if(OCCLUSION_MAP) {
        surface.occlusion = sample_map(occlusion_maps, occlusion_sampler, material.occlusion_layer, map_uv(material, 4, uvs)).r;
    }
    @if(FADE) { surface.color.a = material.color.a; }
    surface.normal = normal * side;
    surface.occlusion = mix(1.0, surface.occlusion, factors.w);
    surface.metallic = saturate(factors.x);
    // Normals that turn within a pixel widen the highlight (Tokuyoshi and Kaplanyan 2019).
    surface.roughness = sqrt(sqrt(saturate(square(square(factors.y)) + min(0.15 * normal_variance, 0.1))));
    let porosity = smoothstep(0.1, 0.75, factors.y) * (1.0 - surface.metallic);
    surface.weathering = vec4(material.weathering.xyz, select(material.weathering.w, porosity, material.weathering.w == 1.0));
    @if(WEATHER_MASK && (WET || SNOW) && !UNLIT) {
        surface.weathering *= vec4(sample_map(weather_mask, weather_sampler, 0, placed_uv(material, 6, uvs)).rgb, 1.0);
    }
    return surface;
}
