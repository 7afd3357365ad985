// How a surface answers light, from the direction that it is seen in.
import package::lib::brdf::{ggx_distribution, ggx_visibility, multiple_scattering, schlick_weight};
@if(SHEEN || ANISOTROPY || IRIDESCENCE) import package::lib::layers::{film_reflectance, sheen_lobe, stretched_albedo, stretched_lobe};
import package::lib::math::{PI, max3, square, unit};
import package::lib::surface::Surface;

const DIELECTRIC_F0: f32 = 0.04;
// A perfect mirror would show a point light in no pixel at all.
const POINTED_ALPHA: f32 = 0.002;
@if(!TRACED) const SMOOTHEST_ALPHA: f32 = POINTED_ALPHA;
@if(TRACED) const SMOOTHEST_ALPHA: f32 = 1e-4;

var specular_albedo: texture_2d<f32>;
var sheen_albedo: texture_2d<f32>;
var linear_sampler: sampler;

struct Response {
    cos_view: f32,
    alpha: f32,
    f0: vec3f,
    f90: f32,
    // A thin film's reflectance, and its cover.
    film: vec4f,
    // Albedos of the diffuse layer, of one specular bounce and of further ones. For white they add up to 1.
    diffuse: vec3f,
    single: vec3f,
    multiple: vec3f,
    // What takes the diffuse layer's place: light that passes straight, and light that scatters to the other side.
    transmitted: vec3f,
    translucent: vec3f,
    // Albedos of the layers on top, and the share of light that they leave to all of the above.
    sheen: vec3f,
    coat: f32,
    under: f32,
}

fn albedo_in(table: texture_2d<f32>, cos_view: f32, roughness: f32) -> vec2f {
    let size = f32(textureDimensions(table).x);
    return textureSampleLevel(table, linear_sampler, (vec2(sqrt(cos_view), roughness) * (size - 1.0) + 0.5) / size, 0.0).xy;
}

// The scale and the bias that give one specular bounce's albedo from f0.
fn facet_albedo(cos_view: f32, roughness: f32) -> vec2f {
    return albedo_in(specular_albedo, cos_view, roughness);
}

fn facing_eye(normal: vec3f, surface: Surface) -> f32 {
    // Whichever way a crown faces, the leaves that show are not edge on.
    @if(FOLIAGE) return clamp(abs(dot(normal, surface.to_eye)), 0.5, 1.0);
    // Nor is rough ground ever seen at a slant all over.
    @if(TERRAIN) return clamp(dot(normal, surface.to_eye), 1e-3 + 0.55 * smoothstep(0.1, 0.5, surface.roughness), 1.0);
    @if(!FOLIAGE && !TERRAIN) return clamp(dot(normal, surface.to_eye), 1e-3, 1.0);
}

fn response_of(surface: Surface) -> Response {
    var response: Response;
    response.cos_view = facing_eye(surface.normal, surface);
    response.alpha = max(square(surface.roughness), SMOOTHEST_ALPHA);
    var albedo = facet_albedo(response.cos_view, surface.roughness);
    @if(ANISOTROPY) if surface.grain.w > 0.0 {
        let eye = vec3(surface.to_eye * mat2x3(surface.grain.xyz, cross(surface.normal, surface.grain.xyz)), response.cos_view);
        albedo = stretched_albedo(eye, vec2(mix(response.alpha, 1.0, square(surface.grain.w)), response.alpha));
    }
    let color = saturate(surface.color.rgb);
    var dielectric = vec4(vec3(DIELECTRIC_F0), 1.0);
    @if(SPECULAR) { dielectric = surface.reflectance; }
    @if(LAMBERT) { dielectric.a = 0.0; }
    var glaze = (dielectric.rgb * albedo.x + albedo.y) * dielectric.a;
    response.f0 = mix(dielectric.rgb * dielectric.a, color, surface.metallic);
    response.f90 = mix(dielectric.a, 1.0, surface.metallic);
    response.single = mix(glaze, color * albedo.x + albedo.y, surface.metallic);
    @if(IRIDESCENCE) {
        response.film = vec4(film_reflectance(response.cos_view, surface.film.y, surface.film.z, response.f0), surface.film.x);
        glaze = mix(glaze, response.film.rgb * (albedo.x + albedo.y), response.film.a);
        response.single = mix(response.single, response.film.rgb * (albedo.x + albedo.y), response.film.a);
    }
    let deeper = multiple_scattering(dielectric.rgb, albedo) * dielectric.a;
    response.multiple = mix(deeper, multiple_scattering(color, albedo), surface.metallic);
    let entering = (1.0 - surface.metallic) * (1.0 - max3(glaze + deeper));
    response.diffuse = color * entering;

    var clear = vec3(1.0);
    @if(VOLUME) { clear = exp2(-surface.absorption * surface.thickness); }
    @if(TRANSMISSION) {
        response.transmitted = response.diffuse * surface.transmission * clear;
        response.diffuse *= 1.0 - surface.transmission;
    }
    @if(TRANSLUCENT) {
        response.translucent = surface.translucency.rgb * surface.translucency.a * entering * (1.0 - surface.transmission) * clear + surface.backlight * color;
        response.diffuse *= 1.0 - surface.translucency.a;
    }
    response.under = 1.0;
    @if(SHEEN) {
        response.sheen = surface.sheen.rgb * albedo_in(sheen_albedo, response.cos_view, surface.sheen.a).x;
        response.under = 1.0 - max3(response.sheen);
    }
    @if(CLEARCOAT) {
        response.coat = surface.coat * dot(facet_albedo(facing_eye(surface.coat_normal, surface), surface.coat_roughness), vec2(DIELECTRIC_F0, 1.0));
        response.under *= 1.0 - response.coat;
    }
    return response;
}

fn ggx_lobe(normal: vec3f, half_way: vec3f, cos_view: f32, cos_light: f32, alpha: f32) -> f32 {
    return min(ggx_distribution(normal, half_way, alpha), 1e8) * ggx_visibility(cos_view, cos_light, alpha);
}

fn rim_of(surface: Surface, response: Response) -> vec3f {
    return surface.rim.rgb * smoothstep(0.0, 1.0, 1.0 - response.cos_view / sqrt(max(surface.rim.a * (2.0 - surface.rim.a), 1e-6)));
}

// Radiance toward the eye for unit illuminance from a direction.
fn reflected(surface: Surface, response: Response, toward: vec3f) -> vec3f {
    return answered(surface, response, toward, vec3(-1.0));
}

// For a source with an area, `given` has the base's and the coat's lobes, and the weight in Fresnel's term.
fn answered(surface: Surface, response: Response, toward: vec3f, given: vec3f) -> vec3f {
    let signed_cosine = dot(surface.normal, toward);
    let cos_light = saturate(signed_cosine);
    let half_way = unit(toward + surface.to_eye);
    let grazing = select(given.z, schlick_weight(saturate(dot(half_way, toward))), given.x < 0.0);
    var fresnel = mix(response.f0, vec3(response.f90), grazing);
    @if(IRIDESCENCE) { fresnel = mix(fresnel, response.film.rgb, response.film.a); }
    @if(!ANISOTROPY) var lobe = ggx_lobe(surface.normal, half_way, response.cos_view, cos_light, response.alpha);
    @if(ANISOTROPY) let frame = mat3x3(surface.grain.xyz, cross(surface.normal, surface.grain.xyz), surface.normal);
    @if(ANISOTROPY) var lobe = select(
        ggx_lobe(surface.normal, half_way, response.cos_view, cos_light, response.alpha),
        stretched_lobe(surface.to_eye * frame, toward * frame, half_way * frame, vec2(mix(response.alpha, 1.0, square(surface.grain.w)), response.alpha)),
        surface.grain.w > 0.0,
    );
    lobe = select(given.x, lobe, given.x < 0.0);
    var lit = cos_light;
    @if(TOON) {
        // Each band starts over a fiftieth of the cosine, so that its edge is smooth.
        let band = cos_light * surface.toon_steps;
        lit = min((floor(band) + smoothstep(0.0, 0.02 * surface.toon_steps, fract(band))) / surface.toon_steps, 1.0);
        let peak = 0.25 / (PI * square(response.alpha));
        lobe = smoothstep(0.45, 0.55, lobe / peak) * min(peak, 30.0) * 0.7;
    }
    // A normal map cannot turn a surface to a light that is behind it.
    let horizon = saturate(dot(surface.smooth_normal, toward) * 50.0 + 1.0);
    let bounces = 1.0 + response.multiple / max(response.single, vec3(1e-5));
    var light = (response.diffuse / PI + lobe * fresnel * bounces) * lit * horizon;
    @if(SUBSURFACE) {
        // Light wraps into the shade, and the lit side gives up as much (McAuley 2011).
        let wrapped = square(saturate((signed_cosine + 0.8) / 1.8)) / 1.2;
        light += response.diffuse / PI * saturate(surface.subsurface.rgb) * (wrapped - lit * horizon);
    }
    @if(TRANSLUCENT) { light += response.translucent / PI * saturate(-signed_cosine); }
    @if(TRANSMISSION && !VOLUME && !TRACED) {
        let mirrored = unit(reflect(toward, surface.normal) + surface.to_eye);
        let alpha = max(response.alpha * saturate(surface.ior * 2.0 - 2.0), SMOOTHEST_ALPHA);
        light += response.transmitted * ggx_lobe(surface.normal, mirrored, response.cos_view, saturate(-signed_cosine), alpha) * saturate(-signed_cosine);
    }
    @if(SHEEN || CLEARCOAT) { light *= response.under; }
    @if(SHEEN) { light += surface.sheen.rgb * sheen_lobe(response.cos_view, cos_light, dot(surface.normal, half_way), surface.sheen.a) * cos_light * horizon * (1.0 - response.coat); }
    @if(CLEARCOAT) {
        let cos_coat = saturate(dot(surface.coat_normal, toward));
        let coat_alpha = max(square(surface.coat_roughness), SMOOTHEST_ALPHA);
        let coat = ggx_lobe(surface.coat_normal, half_way, facing_eye(surface.coat_normal, surface), cos_coat, coat_alpha) * cos_coat;
        light += surface.coat * mix(DIELECTRIC_F0, 1.0, grazing) * select(given.y * cos_light, coat, given.x < 0.0) * horizon;
    }
    @if(RIM) { light += rim_of(surface, response) / PI * saturate(signed_cosine * 0.7 + 0.3); }
    return light;
}
