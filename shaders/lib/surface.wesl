// The one surface function: what a ray sees where it meets a triangle.
@if(CUSTOM) import package::lib::custom::customised;
@if(FINISHED) import package::lib::finish::{finished_surface, from_distance, layer_share, sunken};
@if(COPIES) import package::lib::foliage::as_copy;
@if(GRAPH) import package::lib::graphs::with_graphs;
import package::lib::geometry::{Instance, Vertex, handedness, place_vertex, triangle_corners};
import package::lib::math::{basis_around, max3, square, unit};
import package::lib::sampling::{Place, leaned, placed, uv_set};
@if(TERRAIN) import package::lib::terrain::as_terrain;
import package::lib::view::{pixel_ray, pixel_size, view};
import package::maps::texels_at;
import package::record::material_at;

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
    // Of the triangle's second and third corners.
    weights: vec2f,
    // To the triangle's nearest edge, in pixels.
    edge_distance: f32,
    // Its shares of wetness, puddles and snow, and its porosity.
    weathering: vec4f,
    // How far water makes it a level mirror, and the slope of that.
    mirror: vec3f,
    // The material's own part of `color.a`, and the metres over which it fades before a solid surface.
    opacity: f32,
    proximity: f32,
    // Where rays leave it, and its triangle's normal there on the viewer's side.
    @if(TRACED) anchor: vec3f,
    @if(TRACED) plane: vec3f,
    // Metres along that: past the rounding of its place in front and behind, and up to the smooth surface.
    @if(TRACED) gaps: vec2f,
    @if(TRACED) lift: f32,
    @if(TRACED) is_front: bool,
    // The rest are set by `lib/finish.wesl`, and read only under their flags.
    // A non-metal's f0, and a weight on all that it mirrors.
    @if(FINISHED) reflectance: vec4f,
    @if(FINISHED) ior: f32,
    @if(FINISHED) coat: f32,
    @if(FINISHED) coat_roughness: f32,
    @if(FINISHED) coat_normal: vec3f,
    // Colour and roughness.
    @if(FINISHED) sheen: vec4f,
    // The direction and the strength of anisotropy.
    @if(FINISHED) grain: vec4f,
    // Cover, index and nanometres.
    @if(FINISHED) film: vec3f,
    @if(FINISHED) transmission: f32,
    @if(FINISHED) thickness: f32,
    // Halvings in a metre.
    @if(FINISHED) absorption: vec3f,
    @if(FINISHED) roundness: f32,
    @if(FINISHED) dispersion: f32,
    // Each of these three is a colour, and a share, radius or width.
    @if(FINISHED) translucency: vec4f,
    @if(FINISHED) subsurface: vec4f,
    @if(FINISHED) rim: vec4f,
    @if(FINISHED) backlight: vec3f,
    @if(FINISHED) toon_steps: f32,
    // Exposed illuminance.
    @if(FINISHED) baked: vec3f,
    @if(FINISHED) bent_normal: vec3f,
}

// The weights of the second and third corners, and their derivatives across the screen.
// `sample` is a place near the pixel's that the triangle is known to cover.
fn barycentrics(pixel: vec2f, sample: vec2f, corner: vec3f, first_edge: vec3f, second_edge: vec3f, normal: vec3f) -> mat3x2f {
    let ray = pixel_ray(sample);
    let facing = dot(ray.direction, normal);
    let slant = 1.0 / select(facing, 1e-12, abs(facing) < 1e-12);
    let depth = dot(corner - ray.origin, normal) * slant;
    let area = max(dot(cross(first_edge, second_edge), normal), 1e-30);
    let duals = mat2x3(cross(second_edge, normal), cross(normal, first_edge)) * (1.0 / area);

    @if(!PATHS) let sides = view.plane.xy * select(depth, 1.0, view.orthographic != 0.0);
    @if(PATHS) let sides = vec2(pixel_size(depth));
    @if(!RAYS && !PATHS) let across = mat2x3(view.right.xyz, view.up.xyz);
    @if(RAYS || PATHS) let across = basis_around(ray.direction);
    let dx = across[0] * sides.x;
    let dy = across[1] * sides.y;
    let weights = (ray.origin + ray.direction * depth - corner) * duals;
    let slopes = mat2x2((dx - ray.direction * (dot(dx, normal) * slant)) * duals, (dy - ray.direction * (dot(dy, normal) * slant)) * duals);
    // The pixel's place may lie far outside a sliver, and then the point goes only part of the way there.
    let step = slopes * (pixel - sample);
    let room = vec3(weights, 1.0 - weights.x - weights.y) + 0.5;
    let moved = weights + step / max(max3(vec3(-step, step.x + step.y) / max(room, vec3(1e-3))), 1.0);
    return mat3x2(clamp(moved, vec2(-0.5), vec2(2.0)), slopes[0], slopes[1]);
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

// Normals that turn within a pixel widen the highlight (Tokuyoshi and Kaplanyan 2019), as do those within a texel.
fn widened(roughness: f32, bend: f32, spread: f32, spread_scale: f32) -> f32 {
    return sqrt(sqrt(saturate(square(square(roughness)) + min(0.15 * bend, 0.1) + square(square(spread) * spread_scale))));
}

// `weights` lie within the triangle, but for rounding.
@if(TRACED)
fn anchored(seen: Surface, instance: Instance, corners: array<Vertex, 3>, weights: vec2f, side: f32) -> Surface {
    var surface = seen;
    @if(COPIES) let points = mat3x3(corners[0].rest, corners[1].rest, corners[2].rest);
    @if(!COPIES) let points = mat3x3(corners[0].position, corners[1].position, corners[2].position);
    let edges = mat2x3(points[1] - points[0], points[2] - points[0]);
    let within = saturate(weights) / max(saturate(weights.x) + saturate(weights.y), 1.0);
    surface.anchor = points[0] + edges * within;
    surface.plane = seen.face_normal;
    @if(COPIES) { surface.plane = unit(cross(unit(edges[0]), unit(edges[1]))) * handedness(instance) * side; }
    surface.is_front = side > 0.0;
    let extent = abs(points[0]) + abs(edges[0]) + abs(edges[1]) + abs(vec3(instance.rows[0].w, instance.rows[1].w, instance.rows[2].w));
    surface.gaps = vec2(1.0, -1.0) * (1.5e-6 * dot(abs(surface.plane), extent) + 1e-6 * length(surface.anchor));
    // The rasteriser rounds corners, which can leave a sample just inside a wall that crosses the triangle.
    @if(!PATHS) {
        let back = seen.to_eye * (0.02 * pixel_size(seen.depth));
        surface.anchor += back;
        surface.gaps -= vec2(min(dot(back, surface.plane), 0.0), max(dot(back, surface.plane), 0.0));
    }
    @if(!FLAT && !FOLIAGE && !STROKES && !TRANSMISSION) {
        let heights = vec3(dot(points[0] - surface.anchor, corners[0].normal), dot(points[1] - surface.anchor, corners[1].normal), dot(points[2] - surface.anchor, corners[2].normal));
        surface.lift = dot(max(heights * side, vec3(0.0)), vec3(1.0 - within.x - within.y, within));
    }
    // Its triangles are coarser than its normals.
    @if(TERRAIN) { surface.lift = 0.04 * length(edges[0]); }
    return surface;
}

fn surface_at(instance: Instance, triangle: u32, pixel: vec2f, sample: vec2f) -> Surface {
    let material = material_at(instance.material);
    let corners = triangle_corners(triangle);
    let a = place_vertex(instance, corners.x);
    let b = place_vertex(instance, corners.y);
    let c = place_vertex(instance, corners.z);
    let edges = mat2x3(b.position - a.position, c.position - a.position);
    let shrink = 1.0 / max(max3(abs(edges[0]) + abs(edges[1])), 1e-30);
    let wound = unit(cross(edges[0] * shrink, edges[1] * shrink));
    let weights = barycentrics(pixel, sample, a.position, edges[0], edges[1], wound);

    var at: Place;
    at.uvs = mat2x4(b.uvs - a.uvs, c.uvs - a.uvs) * weights;
    at.uvs[0] += a.uvs;
    at.more_uvs = mat2x4(b.more_uvs - a.more_uvs, c.more_uvs - a.more_uvs) * weights;
    at.more_uvs[0] += a.more_uvs;
    at.position = edges * weights;
    at.position[0] += a.position;
    at.tangent = vec4(a.tangent.xyz + mat2x3(b.tangent.xyz - a.tangent.xyz, c.tangent.xyz - a.tangent.xyz) * weights[0], a.tangent.w);
    let axes = transpose(mat3x4(instance.rows[0], instance.rows[1], instance.rows[2]));
    at.object = mat4x3(unit(axes[0]), unit(axes[1]), unit(axes[2]), axes[3]);

    var surface: Surface;
    surface.position = at.position[0];
    surface.weights = weights[0];
    surface.uv = at.uvs[0].xy;
    let all_three = mat2x3(1.0, 0.0, -1.0, 0.0, 1.0, -1.0) * weights;
    let gaps = abs(all_three[0] + vec3(0.0, 0.0, 1.0)) * inverseSqrt(all_three[1] * all_three[1] + all_three[2] * all_three[2] + 1e-20);
    surface.edge_distance = min(gaps.x, min(gaps.y, gaps.z));
    // From the triangle's plane, since its weights are too coarse for one that is far wider than it is distant.
    let ray = pixel_ray(pixel);
    @if(TRUTH) { surface.depth = dot(a.position - ray.origin, wound) / dot(ray.direction, wound); }
    @if(TRUTH) let weighted = dot(surface.position - ray.origin, ray.direction) / dot(ray.direction, ray.direction);
    @if(TRUTH) { surface.depth = select(weighted, surface.depth, abs(surface.depth - weighted) <= 1e-5 * (max3(abs(a.position)) + 1.0 / shrink)); }
    @if(!TRUTH) { surface.depth = dot(surface.position, view.forward); }
    surface.to_eye = -normalize(ray.direction);
    at.normal = wound * handedness(instance);
    var side = select(1.0, -1.0, dot(at.normal, a.position - ray.origin) > 0.0);
    surface.face_normal = at.normal * side;
    @if(TRACED) { surface = anchored(surface, instance, array(a, b, c), barycentrics(sample, sample, a.position, edges[0], edges[1], wound)[0], side); }
    var bend = 0.0;
    @if(!FLAT) {
        let bends = mat2x3(b.normal - a.normal, c.normal - a.normal) * weights;
        at.normal = unit(a.normal + bends[0]);
        @if(!PATHS && !(TRACED && TRANSMISSION)) { bend = (dot(bends[1], bends[1]) + dot(bends[2], bends[2])) * square(view.footprint); }
        @if(STROKES) { side = select(1.0, -1.0, dot(at.normal, surface.to_eye) < 0.0); }
    }
    @if(FOLIAGE) { side = 1.0; }
    surface.smooth_normal = at.normal * side;
    @if(PARALLAX) { at = sunken(at, material, surface); }

    let texels = texels_at(material, at);
    let vertex_color = saturate(a.color + mat2x4(b.color - a.color, c.color - a.color) * weights[0]);
    var color = material.color;
    @if(CHECKER) {
        let squares = placed(mat3x2(material.checker.x, 0.0, 0.0, material.checker.y, material.checker.z, material.checker.w), uv_set(at, 0));
        color = mix(color, material.checker_color, checker(squares));
    }
    @if(VERTEX_COLORS && !LAYER_VERTEX) { color *= vertex_color.rgb; }
    // The corners of pictured leaves are darkened by the shade in their crown, which paths find for themselves.
    @if(TRACED && FOLIAGE && COLOR_MAP) { color *= pow(max(max3(vertex_color.rgb), 0.3), -0.85); }
    surface.color = vec4(color * texels.color, 1.0);
    @if(OWN_ALPHA) { surface.color.a = material.alpha * vertex_color.a * texels.opacity; }
    surface.metallic = material.metallic * texels.metallic;
    surface.roughness = material.roughness * texels.roughness;
    @if(GLOSSINESS_MAP) { surface.roughness = 1.0 - (1.0 - material.roughness) * texels.glossiness; }
    surface.occlusion = mix(1.0, texels.occlusion, material.occlusion_strength);
    @if(COPIES && !OCCLUSION_MAP) { surface.occlusion = material.occlusion_strength; }
    @if(EMISSIVE) { surface.emissive = material.emissive * material.emissive_strength * texels.emissive; }
    var normal = at.normal;
    @if(NORMAL_MAP) { normal = leaned(normal, texels.normal, material.normal_scale); }
    @if(DETAIL_COLOR_MAP) { surface.color *= vec4(mix(vec3(1.0), texels.detail_color.rgb * 2.0, material.detail_strength), 1.0); }
    @if(DETAIL_NORMAL_MAP) { normal = leaned(normal, texels.detail_normal * material.detail_strength, 1.0); }
    @if(LAYERED) {
        let share = layer_share(material, texels, normal * side, vertex_color);
        surface.color = vec4(mix(surface.color.rgb, material.layer_color * texels.layer_color, share), surface.color.a);
        surface.metallic = mix(surface.metallic, material.layer_metallic, share);
        surface.roughness = mix(surface.roughness, material.layer_roughness, share);
        normal = unit(mix(normal, leaned(at.normal, texels.layer_normal, 1.0), share));
    }
    @if(SDF) { surface.color = from_distance(material, texels, at, surface.color.rgb); }
    surface.normal = normal * side;
    surface.weathering = vec4(1.0);
    @if(COPIES) { surface = as_copy(surface, instance, at); }
    @if(TERRAIN) { surface = as_terrain(surface, instance, at); }
    @if(GRAPH) { surface = with_graphs(surface, instance.material, at); }
    @if(CUSTOM) { surface = customised(surface, material, at, vertex_color); }

    // The rasteriser has cut what it could read.
    @if(MASK && !BEAMS && !PATHS) { surface.color.a = 1.0; }
    @if(SOFT_MASK || (MASK && (BEAMS || PATHS))) { surface.color.a = step(material.cutoff, surface.color.a); }
    @if(FRAGMENTS || BEAMS || OWN_COVER) { surface.opacity = material.opacity; }
    @if(DISTANCE_FADE && !BEAMS) { surface.opacity *= saturate((length(surface.position) - material.distance_fade.x) / (material.distance_fade.y - material.distance_fade.x)); }
    @if(PROXIMITY_FADE) { surface.proximity = material.proximity_fade; }
    surface.color.a *= surface.opacity;
    surface.metallic = saturate(surface.metallic);
    @if(LAMBERT) { surface.metallic = 0.0; }
    let porosity = smoothstep(0.1, 0.75, surface.roughness) * (1.0 - surface.metallic);
    surface.weathering *= vec4(material.weathering * texels.weather.rgb, select(material.porosity, porosity, material.porosity < 0.0));
    surface.roughness = widened(surface.roughness, bend, texels.normal_spread, material.normal_scale);
    @if(FINISHED) { surface = finished_surface(surface, material, texels, at, side, bend, (length(axes[0]) + length(axes[1]) + length(axes[2])) / 3.0); }
    return surface;
}
