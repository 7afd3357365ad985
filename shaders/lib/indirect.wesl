// Light from all around: the environment, the ground and probes, less what the picture shows to be in the way.
import package::lib::environment::{environment, level_for, prefiltered, slanted_roughness, trilinear_sampler};
import package::lib::lighting::lights;
import package::lib::math::{PI, square, unit};
@if(PLANAR) import package::lib::mirrors::in_mirror;
@if(VOLUMES || PROBES) import package::lib::probes::{in_probes, in_volumes};
import package::lib::response::{Response, linear_sampler, rim_of};
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};
@if(WATER && SHARP_SKY) import package::lib::water::with_sharp_sky;

var irradiance: texture_cube<f32>;
// Visibility and depth.
var ambient_occlusion: texture_2d<f32>;

// What `indirect_light` leaves for `lib/gloss.wesl`: the weights of the bounce and of the sharpest lobe, and the
// light in that lobe.
var<private> left_over: mat3x3f;

// Bilinear, among the texels that lie at the surface's depth.
fn screen_occlusion(pixel: vec2f, surface: Surface) -> f32 {
    let at = (pixel + vec2f(view.origin)) * lights.occlusion_scale + lights.occlusion_offset;
    let corner = floor(at);
    let slant = max(dot(surface.face_normal, surface.to_eye), 0.02);
    let tolerance = 2.0 * pixel_size(surface.depth) / (lights.occlusion_scale * slant);
    var sum = vec2(0.0);
    for (var tap = 0u; tap < 4; tap++) {
        let texel = corner + vec2f(vec2(tap & 1, tap >> 1));
        let found = textureLoad(ambient_occlusion, clamp(vec2i(texel), vec2(0), lights.occlusion_last), 0);
        let nearness = 1.01 - abs(texel - at);
        let gap = min(abs(found.y - surface.depth) / tolerance, 1e4);
        sum += vec2(found.x, 1.0) * nearness.x * nearness.y / (1.0 + square(square(gap)));
    }
    return sum.x / sum.y;
}

// Visibility with the light that occluders of the same albedo give back (Jimenez et al. 2016).
fn with_bounces(visibility: f32, albedo: vec3f) -> vec3f {
    let a = 2.0404 * albedo - 0.3324;
    let b = -4.7951 * albedo + 0.6417;
    let c = 2.7552 * albedo + 0.6903;
    return clamp(((a * visibility + b) * visibility + c) * visibility, vec3(visibility), vec3(1.0));
}

// What a lobe of this roughness sees of the environment and the ground.
fn surroundings(direction: vec3f, roughness: f32) -> vec3f {
    var light = environment.tint;
    @if(ENVIRONMENT_MAP) { light *= textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * direction, level_for(roughness)).rgb; }
    @if(GROUND_BOUNCE) { light = mix(light, lights.ground, saturate(0.5 - dot(unit(direction), lights.up) / (2.0 * square(roughness) + 0.02))); }
    return light;
}

// The mean radiance on a surface that faces this way.
fn ambient(normal: vec3f) -> vec3f {
    var light = environment.tint;
    @if(ENVIRONMENT_MAP) { light *= textureSampleLevel(irradiance, linear_sampler, environment.map_from_world * normal, 0.0).rgb; }
    @if(GROUND_BOUNCE) { light = max(light + lights.ground_gain.rgb * (0.5 - 0.5 * dot(normal, lights.up)), 0.1 * light); }
    return light;
}

// The same at a point in the air.
fn ambient_at(position: vec3f, normal: vec3f) -> vec3f {
    @if(VOLUMES) return in_volumes(position, normal, mat2x3(normal, normal), normal, mat2x3(ambient(normal), vec3(0.0)))[0].rgb;
    @if(!VOLUMES) return ambient(normal);
}

// A rough lobe leans toward the normal (Lagarde and de Rousiers 2014).
fn mirror_way(normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    let smoothness = 1.0 - square(roughness);
    return mix(normal, reflect(-to_eye, normal), smoothness * (sqrt(smoothness) + square(roughness)));
}

// The share of a specular lobe that is open, from the same course notes.
fn open_share(cos_view: f32, visibility: f32, alpha: f32) -> f32 {
    return saturate(pow(cos_view + visibility, exp2(-16.0 * alpha - 1.0)) - 1.0 + visibility);
}

// What a lobe sees from a surface. `around` is the light on a surface that faces the lobe's way, with its share of the
// sky; and what that would be in the open.
fn reflection(surface: Surface, way: vec3f, roughness: f32, around: mat2x4f) -> vec3f {
    var light = surroundings(way, roughness);
    // Where the sky is hidden, what hides it shows instead.
    @if(VOLUMES) { light = light * around[0].a + max(around[0].rgb - around[1].rgb * around[0].a, vec3(0.0)); }
    @if(PROBES) { light = in_probes(surface.position, surface.face_normal, way, roughness, light); }
    return light;
}

fn indirect_light(surface: Surface, response: Response, pixel: vec2f, occluded: f32) -> vec3f {
    var facing = surface.normal;
    @if(BENT_NORMAL_MAP) { facing = unit(surface.bent_normal + surface.normal - surface.smooth_normal); }
    @if(TOON) { facing = -view.forward; }
    let way = mirror_way(surface.normal, surface.to_eye, surface.roughness);
    let unhidden = ambient(facing);
    var scattered = unhidden;
    var around = mat2x4f();
    @if(VOLUMES) {
        let found = in_volumes(surface.position, surface.face_normal, mat2x3(facing, unit(way)), surface.to_eye, mat2x3(unhidden, ambient(unit(way))));
        scattered = found[0].rgb;
        around = mat2x4(found[1], vec4(ambient(unit(way)), 1.0));
    }
    var beyond = vec3(0.0);
    @if(SUBSURFACE || TRANSLUCENT) { beyond = ambient(-surface.normal) * min(scattered / max(unhidden, vec3(1e-9)), vec3(1.0)) + max(scattered - unhidden, vec3(0.0)); }
    @if(!ANISOTROPY && !TOON) var mirrored = reflection(surface, way, slanted_roughness(surface.roughness, response.cos_view), around);
    @if(!ANISOTROPY && TOON) var mirrored = scattered;
    @if(ANISOTROPY) var mirrored = vec3(0.0);
    @if(ANISOTROPY) {
        // A stretched lobe is a row of round ones, from facets that lean along the grain.
        let extra = sqrt(max(square(mix(response.alpha, 1.0, square(surface.grain.w))) - square(response.alpha), 0.0));
        let each = sqrt(max(response.alpha, 0.32 * extra));
        var total = 0.0;
        for (var tap = -2.5; tap < 3.0; tap += 1.0) {
            let facet = unit(surface.normal + surface.grain.xyz * extra * tap * (0.2 + 0.04 * tap * tap));
            let weight = max(dot(facet, surface.to_eye), 0.0) * saturate(4.0 * dot(reflect(-surface.to_eye, facet), surface.normal) + 0.5) + 1e-4;
            mirrored += reflection(surface, mirror_way(facet, surface.to_eye, surface.roughness), each, around) * weight;
            total += weight;
        }
        mirrored /= total;
    }
    @if(WATER && SHARP_SKY) { mirrored = with_sharp_sky(way, surface.roughness, mirrored); }
    @if(PLANAR) { mirrored = in_mirror(surface, surface.normal, surface.roughness, mirrored); }
    var seen = 1.0;
    @if(SCREEN_OCCLUSION) { seen = select(1.0, screen_occlusion(pixel, surface), occluded != 0.0); }
    // Leaves pass light, and their colours hold some of their shade already.
    @if(FOLIAGE) { seen = 0.15 + 0.85 * seen; }
    let visibility = min(surface.occlusion, seen);
    var diffuse = response.diffuse + response.multiple;
    var specular = response.single;
    var bounced = vec3(0.0);
    @if(SCREEN_OCCLUSION || OCCLUSION_MAP || CUSTOM || TERRAIN || WATERS || COPIES) {
        var open = open_share(response.cos_view, visibility, response.alpha);
        // What is open lies around the bent normal.
        @if(BENT_NORMAL_MAP) { open = mix(smoothstep(-0.3, 0.3, dot(unit(way), surface.bent_normal) - sqrt(1.0 - visibility) + 0.3 * visibility), open, response.alpha); }
        @if(PLANAR) { open = mix(1.0, open, response.alpha); }
        @if(!BOUNCE) { diffuse *= with_bounces(visibility, saturate(surface.color.rgb)); }
        // The light of the occluders that the picture shows is added later.
        @if(BOUNCE) {
            let mapped = with_bounces(surface.occlusion, saturate(surface.color.rgb));
            bounced = diffuse * mapped * (1.0 - seen);
            diffuse *= min(mapped, vec3(seen));
        }
        @if(BOUNCE && !SCREEN_MIRROR && !WET && !PROBES) {
            bounced += specular * (1.0 - open) * surface.occlusion;
            specular *= open;
        }
        @if(!BOUNCE || SCREEN_MIRROR || WET || PROBES) { specular *= with_bounces(open, response.f0); }
    }
    var light = diffuse * scattered + specular * mirrored;
    left_over = mat3x3(bounced, response.single * surface.occlusion, specular * mirrored) * response.under;
    @if(SUBSURFACE) { light += response.diffuse * saturate(surface.subsurface.rgb) * 0.25 * (beyond - scattered) * visibility; }
    @if(TRANSLUCENT) { light += response.translucent * beyond * visibility; }
    @if(LIGHT_MAP) { light += (response.diffuse + response.multiple + response.single * surface.roughness) * surface.baked / PI; }
    @if(SHEEN || CLEARCOAT) { light *= response.under; }
    @if(SHEEN) { light += response.sheen * scattered * visibility * (1.0 - response.coat); }
    @if(CLEARCOAT) {
        let coat_open = open_share(response.cos_view, visibility, square(surface.coat_roughness));
        var coat = reflection(surface, mirror_way(surface.coat_normal, surface.to_eye, surface.coat_roughness), surface.coat_roughness, around);
        @if(PLANAR) { coat = in_mirror(surface, surface.coat_normal, surface.coat_roughness, coat); }
        light += response.coat * coat_open * coat;
        left_over = mat3x3(left_over[0], vec3(response.coat), response.coat * coat_open * coat);
    }
    @if(RIM) { light += rim_of(surface, response) * scattered * visibility; }
    return light;
}

