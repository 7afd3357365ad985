// One vertex of a path: from the ray that arrives at a surface to those that leave it.
import package::lib::brdf::visible_facet;
import package::lib::math::{PI, max3, square, unit};
import package::lib::response::{Response, facet_albedo, response_of};
import package::lib::surface::Surface;
import package::lib::view::view;
import package::record::material_at;
import package::trace::lights::{toward_glow, toward_light};
import package::trace::lobes::{drawn_from, lobe_alpha, lobe_frame, lobes_of, scattering};
@if(MEDIA) import package::trace::media::{crossing, filling, fresnel_exact, index_of, medium_of, spectral_color};
import package::trace::path::{BLURRED_SPREAD, BOUNCE_STEP, CLEAR, DISPERSED, Leg, Path, limited, tracing};
import package::trace::random::random_pair;

// Of any kind, beyond the bounces that are allowed.
const MOST_PASSAGES: u32 = 64;

// A normal that faces away from the eye would lose the light that it mirrors.
fn toward_eye(normal: vec3f, to_eye: vec3f) -> vec3f {
    return unit(normal + to_eye * max(0.02 - dot(normal, to_eye), 0.0));
}

// `spread` is the path's. One that is blurred already takes surfaces as rougher, which spreads caustics out.
fn as_traced(seen: Surface, spread: f32) -> Surface {
    var surface = seen;
    let least = 0.35 * sqrt(saturate(spread)) * f32(spread >= BLURRED_SPREAD);
    // Leaves shade one another here, which the normals of a crown only mimic.
    @if(FOLIAGE) { surface.normal = unit(seen.plane + 0.35 * seen.smooth_normal); }
    @if(FOLIAGE) { surface.smooth_normal = seen.plane; }
    surface.normal = toward_eye(surface.normal, seen.to_eye);
    @if(!TRANSMISSION) { surface.roughness = max(seen.roughness, least); }
    @if(CLEARCOAT) { surface.coat_roughness = max(seen.coat_roughness, least); }
    @if(CLEARCOAT) { surface.coat_normal = toward_eye(seen.coat_normal, seen.to_eye); }
    @if(VOLUME) { surface.thickness *= f32(seen.is_front && seen.transmission == 0.0); }
    return surface;
}

// What it sends to the eye with no light on it. A bulb's glow stands for its lamp, which lights the scene itself.
fn own_light(surface: Surface) -> vec3f {
    @if(UNLIT) return surface.color.rgb;
    @if(!UNLIT) {
        let response = response_of(surface);
        var light = surface.emissive * view.exposure * (1.0 - response.coat);
        @if(LIGHT_MAP) { light += (response.diffuse + response.multiple + response.single * surface.roughness) * response.under * surface.baked / PI; }
        return light;
    }
}

fn albedo_of(response: Response) -> vec3f {
    return (response.diffuse + response.single + response.multiple + response.transmitted + response.translucent) * response.under + response.sheen + response.coat;
}

// A bare boundary between two media, which mirrors so much.
@if(TRANSMISSION && VOLUME)
fn as_boundary(layered: Response, surface: Surface, reflectance: f32) -> Response {
    var response: Response;
    response.cos_view = layered.cos_view;
    response.alpha = layered.alpha;
    response.f0 = vec3(reflectance);
    response.f90 = reflectance;
    let once = dot(facet_albedo(layered.cos_view, surface.roughness), vec2(1.0));
    response.single = response.f0 * once;
    response.multiple = response.f0 * (1.0 - once);
    let clear = surface.transmission * (1.0 - surface.metallic);
    response.diffuse = saturate(surface.color.rgb) * (1.0 - reflectance) * (1.0 - clear);
    response.transmitted = saturate(surface.color.rgb) * (1.0 - reflectance) * clear;
    response.under = 1.0;
    return response;
}

// The path as it goes straight on from a surface that is not there for it.
fn straight_on(arriving: Path, surface: Surface) -> Path {
    var path = arriving;
    path.origin = surface.anchor;
    path.plane = surface.plane;
    path.offsets = vec3(surface.gaps.y, 0.0, surface.gaps.y);
    path.onward.measure = 0.0;
    path.onward.word += 1;
    path.onward.weight *= f32((path.onward.word & 1023) < tracing.bounces + MOST_PASSAGES);
    path.to_light = Leg();
    path.to_glow = Leg();
    return path;
}

// `surface` has been through `as_traced`. `record` is the address of its material.
fn scattered(arriving: Path, surface: Surface, record: u32) -> Path {
    let state = arriving.onward.word;
    let vertex = state & 1023;
    let bounces = (state / BOUNCE_STEP) & 1023;
    let aim = random_pair(arriving.key, 4 * vertex + 1);
    // The lobe, and whether the path ends.
    let choices = random_pair(arriving.key, 4 * vertex + 2);
    var response = response_of(surface);
    var ratio = 1.0;
    var sides = vec3(1.0, vec2(f32((state & CLEAR) != 0)));
    var path = straight_on(arriving, surface);
    // A blended pane lets the picture behind it through by itself.
    @if(TRANSMISSION && !REFRACTS && !PATHS) { response.transmitted = vec3(0.0); }
    @if(TRANSMISSION && !VOLUME && !FROSTED) { sides = vec3(1.0, 0.0, 0.0); }
    @if(MEDIA) let wavelength = random_pair(arriving.key, 0).x;
    @if(TRANSMISSION && VOLUME && MEDIA) let border = crossing(arriving.media, medium_of(material_at(record)), surface.is_front, wavelength);
    @if(TRANSMISSION && VOLUME && MEDIA) {
        ratio = border.indices.y / border.indices.x;
        var is_bare = !surface.is_front || arriving.media.x != 0;
        @if(!CLEARCOAT && !SHEEN && !IRIDESCENCE && !TRANSLUCENT) { is_bare |= surface.transmission * (1.0 - surface.metallic) > 0.99; }
        var reflectance = fresnel_exact(saturate(dot(visible_facet(lobe_frame(surface), lobe_alpha(surface, response.alpha), surface.to_eye, aim), surface.to_eye)), ratio);
        @if(SPECULAR) { reflectance *= select(1.0, surface.reflectance.a, reflectance < 1.0 && surface.ior > 1.05); }
        if is_bare { response = as_boundary(response, surface, reflectance); }
        // Its colour is shared between the way in and the way out.
        response.transmitted *= inverseSqrt(clamp(surface.color.rgb, vec3(1e-6), vec3(1.0)));
        sides = vec3(f32(surface.is_front), vec2(sides.y, 1.0) * f32(border.media.x == 0) / square(ratio));
    }
    let lobes = lobes_of(surface, response, ratio, bounces == 0 && vertex < 2);
    let drawn = drawn_from(surface, lobes, aim, choices.x);
    let answer = scattering(surface, lobes, drawn.direction);
    var weight = select(answer.rgb / max(answer.w, 1e-20), lobes.passed / max(lobes.passes, 1e-20), drawn.passes);

    // No light is lost between the facets of a bare boundary.
    @if(TRANSMISSION && VOLUME && MEDIA) if is_bare && !drawn.passes {
        weight = select((response.single + response.multiple) / lobes.chances.z, response.diffuse / lobes.chances.x, drawn.is_matte);
    }

    @if(LIGHTS || GLOWS) let source = random_pair(arriving.key, 4 * vertex + 3);
    @if(LIGHTS || GLOWS) let picks = random_pair(arriving.key, 4 * vertex + 4);
    @if(LIGHTS) {
        path.to_light = toward_light(surface, lobes, sides, drawn.direction, source, picks.x);
        path.to_light.weight = limited(path.to_light.weight * arriving.onward.weight, path);
        @if(UNSHADOWED) { path.to_light.measure = 0.0; }
    }
    @if(GLOWS) {
        path.to_glow = toward_glow(surface, lobes, source, picks.y);
        path.to_glow.weight = limited(path.to_glow.weight * arriving.onward.weight * sides.x, path);
    }

    // A direction that the shading normal has put on the wrong side of the triangle is turned back.
    var goes_through = drawn.passes;
    var behind = surface.gaps.x + surface.lift;
    @if(TRANSLUCENT) { goes_through |= dot(drawn.direction, surface.normal) < 0.0; }
    @if(TRANSLUCENT || TRANSMISSION) { behind = surface.gaps.y; }
    var direction = select(drawn.direction, reflect(drawn.direction, surface.plane), (dot(drawn.direction, surface.plane) < 0.0) != goes_through);
    @if(SUBSURFACE && !TRANSLUCENT && !TRANSMISSION) {
        behind += surface.subsurface.a;
        direction = drawn.direction;
    }
    var word = path.onward.word;
    var focus = 1.0;
    @if(TRANSMISSION && VOLUME && MEDIA) if drawn.passes {
        // Radiance goes with the square of the index.
        weight /= square(ratio);
        path.media = border.media;
        @if(DISPERSION) { weight *= select(spectral_color(wavelength), vec3(1.0), (word & DISPERSED) != 0); }
        @if(DISPERSION) { word |= DISPERSED; }
    }
    @if(MEDIA) { focus = square(index_of(filling(path.media), 0.5)); }
    let is_bounce = !drawn.passes && sides.x > 0.0;
    word = select(word, (word + BOUNCE_STEP) & ~CLEAR, is_bounce);
    weight *= path.onward.weight * f32(!is_bounce || bounces <= tracing.bounces);
    // Russian roulette.
    let survival = select(saturate(sqrt(max3(weight) * focus)), 1.0, vertex == 0 || (bounces == 0 && vertex < 4));
    weight = select(vec3(0.0), weight / survival, choices.y < survival && max3(weight) < 1e9);

    @if(TRANSMISSION && VOLUME && MEDIA) if border.is_buried {
        path = straight_on(arriving, surface);
        path.media = border.media;
        return path;
    }
    path.onward = Leg(direction, answer.w * f32(is_bounce), weight, word);
    path.offsets = vec3(surface.gaps.x, surface.lift, behind);
    path.cone.y = max(arriving.cone.y, drawn.spread);
    return path;
}
