// Draws directions from the lobes that `lib/response.wesl` evaluates, and from those that pass through glass.
import package::lib::brdf::{ggx_distribution, visible_facet};
import package::lib::layers::stretched_distribution;
import package::lib::math::{PI, TAU, basis_around, max3, square, unit};
import package::lib::response::{Response, SMOOTHEST_ALPHA, reflected, rim_of};
import package::lib::surface::Surface;

struct Lobes {
    // It passes no light straight, which `passed` has.
    response: Response,
    frame: mat3x3f,
    alpha: vec2f,
    passed: vec3f,
    // The far index of refraction over the near one.
    ratio: f32,
    // Of a cosine in front and one behind, the base's facets, and the coat's. Passing through takes the rest.
    chances: vec4f,
    passes: f32,
}

struct Drawn {
    direction: vec3f,
    passes: bool,
    is_matte: bool,
    // The radians that its lobe spans.
    spread: f32,
}

fn lobe_frame(surface: Surface) -> mat3x3f {
    @if(ANISOTROPY) if surface.grain.w > 0.0 { return mat3x3(surface.grain.xyz, cross(surface.normal, surface.grain.xyz), surface.normal); }
    return basis_around(surface.normal);
}

fn lobe_alpha(surface: Surface, alpha: f32) -> vec2f {
    @if(ANISOTROPY) return vec2(mix(alpha, 1.0, square(surface.grain.w)), alpha);
    @if(!ANISOTROPY) return vec2(alpha);
}

// Of the direction that such a facet mirrors.
fn facet_density(frame: mat3x3f, alpha: vec2f, to_eye: vec3f, facet: vec3f) -> f32 {
    @if(ANISOTROPY) let facets = stretched_distribution(facet * frame, alpha);
    @if(!ANISOTROPY) let facets = ggx_distribution(frame[2], facet, alpha.x);
    let eye = to_eye * frame;
    return facets * f32(dot(facet, frame[2]) > 0.0) / (2.0 * (eye.z + length(eye * vec3(alpha, 1.0))));
}

// The same ratio of indices frosts a thin wall less than it would a solid.
fn passing_alpha(surface: Surface, lobes: Lobes) -> vec2f {
    @if(TRANSMISSION && !VOLUME) return max(lobes.alpha * saturate(surface.ior * 2.0 - 2.0), vec2(SMOOTHEST_ALPHA));
    @if(!TRANSMISSION || VOLUME) return lobes.alpha;
}

// With `evenly`, faint lobes are drawn more often than their light would ask, since the eye sees them plainly.
fn lobes_of(surface: Surface, response: Response, ratio: f32, evenly: bool) -> Lobes {
    var lobes = Lobes(response, lobe_frame(surface), lobe_alpha(surface, response.alpha), response.transmitted * response.under, ratio, vec4f(), 0.0);
    lobes.response.transmitted = vec3(0.0);
    var behind = response.translucent;
    var matte = response.diffuse * response.under + response.sheen;
    @if(SUBSURFACE) { behind += 0.15 * response.diffuse * saturate(surface.subsurface.rgb); }
    @if(RIM) { behind += 0.1 * rim_of(surface, response); }
    @if(RIM) { matte += rim_of(surface, response); }
    var sizes = vec4(max3(matte), max3(behind) * response.under, max3(response.single + response.multiple) * response.under, response.coat);
    var passes = max3(lobes.passed);
    // A cosine finds a very rough lobe as well, and never points under the surface.
    @if(!TRANSMISSION) { sizes += vec4(1.0, 0.0, -1.0, 0.0) * (sizes.z * smoothstep(0.15, 0.7, response.alpha)); }
    sizes = select(sizes, sqrt(sizes), evenly);
    passes = select(passes, sqrt(passes), evenly);
    let total = max(dot(sizes, vec4(1.0)) + passes, 1e-20);
    lobes.chances = sizes / total;
    lobes.passes = passes / total;
    return lobes;
}

// What `reflected` gives, and in w the density with which its lobes are drawn.
fn scattering(surface: Surface, lobes: Lobes, toward: vec3f) -> vec4f {
    let cosine = dot(surface.normal, toward);
    let half_way = unit(toward + surface.to_eye);
    var density = dot(lobes.chances.xy, saturate(vec2(cosine, -cosine))) / PI + lobes.chances.z * facet_density(lobes.frame, lobes.alpha, surface.to_eye, half_way);
    @if(CLEARCOAT) {
        let alpha = vec2(max(square(surface.coat_roughness), SMOOTHEST_ALPHA));
        density += lobes.chances.w * facet_density(basis_around(surface.coat_normal), alpha, surface.to_eye, half_way);
    }
    return vec4(reflected(surface, lobes.response, toward), density);
}

// The same for light that comes through glass (Walter et al. 2007). It loses none between facets.
@if(TRANSMISSION)
fn passing(surface: Surface, lobes: Lobes, toward: vec3f) -> vec4f {
    let alpha = passing_alpha(surface, lobes);
    @if(!VOLUME) let density = facet_density(lobes.frame, alpha, surface.to_eye, unit(reflect(toward, surface.normal) + surface.to_eye));
    @if(VOLUME) let sum = (surface.to_eye + toward * lobes.ratio) * sign(1.0 - lobes.ratio);
    @if(VOLUME) let cosines = unit(sum) * mat2x3(surface.to_eye, -toward);
    @if(VOLUME) let density = facet_density(lobes.frame, alpha, surface.to_eye, unit(sum)) * 4.0 * saturate(cosines.x) * saturate(cosines.y) * square(lobes.ratio) / max(dot(sum, sum), 1e-9);
    return vec4(lobes.passed, lobes.passes) * (density * f32(dot(toward, surface.normal) < 0.0));
}

fn drawn_from(surface: Surface, lobes: Lobes, random: vec2f, choice: f32) -> Drawn {
    let ends = vec3(lobes.chances.x, lobes.chances.x + lobes.chances.y, 1.0 - lobes.passes - lobes.chances.w);
    let passes = choice >= 1.0 - lobes.passes;
    var frame = lobes.frame;
    var alpha = select(lobes.alpha, passing_alpha(surface, lobes), passes);
    @if(CLEARCOAT) if choice >= ends.z && !passes {
        frame = basis_around(surface.coat_normal);
        alpha = vec2(max(square(surface.coat_roughness), SMOOTHEST_ALPHA));
    }
    let facet = visible_facet(frame, alpha, surface.to_eye, random);
    var direction = reflect(-surface.to_eye, facet);
    @if(TRANSMISSION && !VOLUME) { direction = select(direction, reflect(direction, surface.normal), passes); }
    @if(TRANSMISSION && VOLUME) { direction = select(direction, refract(-surface.to_eye, facet, 1.0 / lobes.ratio), passes); }
    let around = vec2(cos(TAU * random.x), sin(TAU * random.x)) * sqrt(random.y);
    let matte = frame * vec3(around, sqrt(1.0 - random.y) * select(-1.0, 1.0, choice < ends.x));
    return Drawn(unit(select(direction, matte, choice < ends.y)), passes, choice < ends.y, select(alpha.y * select(1.0, 0.4, passes), 1.0, choice < ends.y));
}
