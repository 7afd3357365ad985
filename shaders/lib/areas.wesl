// Light from rectangles and spheres. Lambert's formula integrates a cosine over a polygon, which gives the diffuse
// part. GGX's visible normals are a cosine too once stretched (Heitz 2018), so the same formula over the polygon's
// half-way vectors gives the specular part, with no table.
import package::lib::brdf::{ggx_visibility, schlick_weight};
import package::lib::lamps::{Lamp, RECTANGLE};
import package::lib::math::{PI, basis_around, square, unit};
import package::lib::response::{Response, SMOOTHEST_ALPHA};
import package::lib::surface::Surface;

// An octagon with this radius has the area of the unit disc.
const OCTAGON: f32 = 1.0539;

// One edge's part of the sum. It is taken about `middle`, where a small polygon's parts would cancel to rounding.
fn edge_sum(a: vec3f, b: vec3f, middle: vec3f) -> vec3f {
    let sine_squared = min(0.25 * dot(a - b, a - b), 0.999999);
    let cosine = sqrt(1.0 - sine_squared);
    let u = sine_squared / (1.0 + cosine);
    // The edge's angle over its sine, less 1.
    let excess = u * (1.33333 + u * (0.13333 + u * (0.04 + u * 0.06413))) / cosine;
    return cross(a - middle, b - middle) + cross(a, b) * excess;
}

fn stretched(toward: vec3f, eye: vec3f, alpha: f32) -> vec3f {
    return unit((toward + eye) * vec3(1.0, 1.0, alpha));
}

struct Sums {
    diffuse: vec3f,
    base: vec3f,
    coat: vec3f,
}

fn with_edge(sums: Sums, ends: mat2x3f, middle: vec3f, eye: vec3f, alphas: vec2f) -> Sums {
    let a = unit(ends[0]);
    let b = unit(ends[1]);
    let base = edge_sum(stretched(a, eye, alphas.x), stretched(b, eye, alphas.x), stretched(middle, eye, alphas.x));
    let coat = edge_sum(stretched(a, eye, alphas.y), stretched(b, eye, alphas.y), stretched(middle, eye, alphas.y));
    return Sums(sums.diffuse + edge_sum(a, b, middle), sums.base + base, sums.coat + coat);
}

// The share of a source's radiance that a lobe returns, but for Fresnel's term; and the weight in that term.
fn lobe_share(sum: vec3f, eye: vec3f, alpha: f32) -> vec2f {
    let seen = unit(eye * vec3(alpha, alpha, 1.0));
    let half_way = unit(sum * vec3(alpha, alpha, 1.0) * sign(sum.z));
    let cos_light = max(reflect(-eye, half_way).z, 0.02);
    let unshadowed = 2.0 * cos_light * ggx_visibility(eye.z, cos_light, alpha) * (eye.z + sqrt(mix(eye.z * eye.z, 1.0, alpha * alpha)));
    return vec2(min(abs(dot(sum, seen)) / (PI * (1.0 + seen.z)), 1.0) * unshadowed, schlick_weight(saturate(dot(half_way, eye))));
}

// The way to the light as a whole, with its size; and `answered`'s lobes. The size times the intensity is in lux.
fn area_source(lamp: Lamp, surface: Surface, response: Response) -> mat2x4f {
    let frame = basis_around(surface.normal);
    let eye = vec3((surface.to_eye * frame).xy, response.cos_view);
    let centre = (lamp.position - surface.position) * frame;
    let mirrored = vec3(-eye.xy, eye.z);
    let is_flat = lamp.form == RECTANGLE;

    // Each edge is split where it comes nearest the mirrored ray, since it is straight only near there.
    let facing = select(-unit(centre), lamp.direction * frame, is_flat);
    let aside = mirrored * (dot(centre, facing) / min(dot(mirrored, facing), -1e-3)) - centre;
    let right = select(unit(aside - facing * dot(aside, facing) + basis_around(facing)[0] * 1e-6 * lamp.half_size.x), lamp.right * frame, is_flat);
    let up = cross(facing, right);
    let outline = lamp.half_size * select(inverseSqrt(max(1.0 - square(lamp.half_size.x) / dot(centre, centre), 1e-3)), 1.0, is_flat);
    let axes = mat2x3(right * outline.x, up * outline.y);
    let aim = select(vec2(0.0), clamp(vec2(dot(aside, right), dot(aside, up)) / outline, vec2(-1.0), vec2(1.0)), is_flat);
    let far = select(OCTAGON, 1.0, is_flat);
    var corner = vec2(select(OCTAGON * 0.70711, 1.0, is_flat));
    var splits = vec4(aim.x, aim.y, aim.x, aim.y);
    var side = vec2(0.0, 1.0);

    var alphas = vec2(response.alpha);
    @if(CLEARCOAT) { alphas.y = max(square(surface.coat_roughness), SMOOTHEST_ALPHA); }
    let middle = unit(vec3(centre.xy, max(centre.z, 0.0)));
    var sums: Sums;
    // Where the outline goes under the horizon, and where it comes back.
    var horizon = mat2x3(middle, middle);
    var before = centre + axes * corner;
    var under = vec3(0.0);
    // The last turn closes the outline along the horizon.
    let shines = lamp.form > 0.0 && dot(centre, facing) < 0.0 && dot(centre, centre) * lamp.inverse_range_squared < 1.0;
    for (var edge = 0; edge < select(0, 9, shines); edge++) {
        var offset = side * far + abs(side.yx) * splits.x;
        if (edge & 1) == 1 {
            corner = vec2(-corner.y, corner.x);
            side = vec2(-side.y, side.x);
            splits = splits.yzwx;
            offset = corner;
        }
        let next = select(centre + axes * offset, before, edge == 8);
        let level = select(middle, mix(before, next, before.z / (before.z - next.z)), (before.z < 0.0) != (next.z < 0.0));
        let ends = mat2x3(select(before, level, before.z < 0.0), select(next, level, next.z < 0.0));
        sums = with_edge(sums, mat2x3(select(ends[0], horizon[0], edge == 8), select(ends[1], horizon[1], edge == 8)), middle, eye, alphas);
        horizon = mat2x3(select(horizon[0], level, before.z >= 0.0 && next.z < 0.0), select(horizon[1], level, before.z < 0.0 && next.z >= 0.0));
        @if(TRANSLUCENT || SUBSURFACE || TRANSMISSION) { under += edge_sum(unit(before), unit(next), unit(centre)); }
        before = next;
    }

    let area = lamp.half_size.x * lamp.half_size.y * select(PI, 4.0, is_flat);
    // The outline runs clockwise as the point sees it.
    var vector = -0.5 * sums.diffuse;
    @if(TRANSLUCENT || SUBSURFACE || TRANSMISSION) { vector = select(vector, -0.5 * under, under.z > 0.0); }
    let base = lobe_share(sums.base, eye, alphas.x);
    let lobes = vec2(base.x, lobe_share(sums.coat, eye, alphas.y).x) / max(vector.z, 1e-12);
    return mat2x4(vec4(frame * unit(vector + vec3(0.0, 0.0, 1e-20)), length(vector) / area), vec4(lobes, base.y, 0.0));
}
