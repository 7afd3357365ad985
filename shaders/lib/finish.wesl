// The parts of a surface that few materials have.
import package::lib::math::{square, unit};
import package::lib::sampling::{Place, leaned, tangent_frame, uv_set, world_frame};
import package::lib::surface::{Surface, widened};
import package::lib::view::view;
import package::maps::{Texels, height_at, opacity_texels};
import package::record::Material;

// The place that is so many pixels along the triangle's plane.
fn moved(from_place: Place, pixels: vec2f) -> Place {
    var at = from_place;
    at.uvs[0] += at.uvs[1] * pixels.x + at.uvs[2] * pixels.y;
    at.more_uvs[0] += at.more_uvs[1] * pixels.x + at.more_uvs[2] * pixels.y;
    at.position[0] += at.position[1] * pixels.x + at.position[2] * pixels.y;
    return at;
}

// Marches the ray down to the height map (Tatarchuk 2006).
fn sunken(at: Place, material: Material, surface: Surface) -> Place {
    let facing = max(dot(surface.smooth_normal, surface.to_eye), 0.12);
    let slide = -surface.to_eye * material.parallax / facing;
    let across = mat2x3(cross(at.position[2], at.normal), cross(at.normal, at.position[1]));
    let area = dot(across[0], at.position[1]);
    let whole = slide * across / select(area, 1e-30, abs(area) < 1e-30);
    let step = 1.0 / clamp(length(whole) * 0.5, 4.0, 32.0);
    var depth = 0.0;
    var above = 1.0 - height_at(material, at);
    var before = above;
    while above > 0.0 {
        depth += step;
        before = above;
        above = 1.0 - height_at(material, moved(at, whole * depth)) - depth;
    }
    return moved(at, whole * max(depth + step * above / max(before - above, 1e-6), 0.0));
}

// The cover of a second surface.
fn layer_share(material: Material, texels: Texels, normal: vec3f, vertex_color: vec4f) -> f32 {
    var mask = texels.layer_mask;
    @if(LAYER_UP) { mask *= saturate(dot(normal, world_frame()[1])); }
    @if(LAYER_VERTEX) { mask *= vertex_color.r; }
    let width = 1.0 - 0.98 * material.layer_sharpness;
    return mix(mask * material.layer_amount, saturate((mask - 1.0 + material.layer_amount * (1.0 + width)) / width - 0.5 * material.layer_sharpness), sqrt(material.layer_sharpness));
}

// Colour and cover from a signed distance, with an edge one pixel wide (Green 2007).
fn from_distance(material: Material, texels: Texels, at: Place, color: vec3f) -> vec4f {
    let inside = (texels.opacity - 0.5) * material.sdf_range;
    let cover = saturate((inside + vec2(0.0, material.sdf_outline)) / max(opacity_texels(material, at), 1e-6) + 0.5);
    return vec4(mix(material.sdf_outline_color, color, select(1.0, cover.x / max(cover.y, 1e-6), material.sdf_outline > 0.0)), cover.y);
}

// Halvings in a metre.
fn absorption_of(material: Material) -> vec3f {
    return -log2(clamp(material.attenuation_color, vec3(1e-8), vec3(1.0))) / max(material.attenuation_distance, 1e-12);
}

// `side` is -1 on a back face, `bend` is how the normal turns within the pixel, and `scale` is the mesh's in metres.
fn finished_surface(plain: Surface, material: Material, texels: Texels, at: Place, side: f32, bend: f32, scale: f32) -> Surface {
    var surface = plain;
    surface.ior = select(material.ior, 1.5, material.ior < 1.0);
    @if(SPECULAR) {
        let f0 = min(square((material.ior - 1.0) / (material.ior + 1.0)) * material.specular_color * texels.specular_color, vec3(1.0));
        // With an index of 1 there is no boundary to mirror anything, at any angle.
        surface.reflectance = vec4(f0, saturate(material.specular * texels.specular) * saturate(abs(material.ior - 1.0) * 20.0));
    }
    @if(CLEARCOAT) {
        surface.coat = saturate(material.clearcoat * texels.clearcoat);
        surface.coat_normal = leaned(at.normal, texels.clearcoat_normal, material.clearcoat_normal_scale) * side;
        surface.coat_roughness = widened(material.clearcoat_roughness * texels.clearcoat_roughness, bend, texels.clearcoat_normal_spread, material.clearcoat_normal_scale);
    }
    @if(SHEEN) { surface.sheen = vec4(saturate(material.sheen_color * texels.sheen_color), clamp(material.sheen_roughness * texels.sheen_roughness, 0.07, 1.0)); }
    @if(ANISOTROPY) {
        var along = vec2(1.0, 0.0);
        @if(ANISOTROPY_MAP) { along = texels.anisotropy.xy * 2.0 - 1.0; }
        let turn = vec2(cos(material.anisotropy_rotation), sin(material.anisotropy_rotation));
        let tangent = tangent_frame(at, uv_set(at, 0)) * (mat2x2(turn, vec2(-turn.y, turn.x)) * along);
        let across = unit(tangent - surface.normal * dot(tangent, surface.normal));
        surface.grain = vec4(across, saturate(material.anisotropy * texels.anisotropy.z) * dot(across, across));
    }
    @if(IRIDESCENCE) {
        let thickness = mix(material.iridescence_least, material.iridescence_thickness, texels.iridescence_thickness);
        surface.film = vec3(saturate(material.iridescence * texels.iridescence) * saturate(thickness), material.iridescence_ior, thickness);
    }
    @if(VOLUME) {
        surface.thickness = material.thickness * texels.thickness * scale;
        surface.absorption = absorption_of(material);
        surface.roundness = material.roundness;
        surface.dispersion = material.dispersion;
    }
    @if(TRANSMISSION) { surface.transmission = saturate(material.transmission * texels.transmission); }
    @if(TRANSLUCENT) {
        surface.translucency = vec4(saturate(material.diffuse_transmission_color * texels.diffuse_transmission_color), saturate(material.diffuse_transmission * texels.diffuse_transmission));
        surface.backlight = material.backlight;
    }
    @if(SUBSURFACE) { surface.subsurface = vec4(material.subsurface, material.subsurface_radius); }
    @if(RIM) { surface.rim = vec4(material.rim, material.rim_width); }
    @if(TOON) { surface.toon_steps = material.toon_steps; }
    @if(LIGHT_MAP) { surface.baked = texels.light * material.light_intensity * view.exposure; }
    @if(BENT_NORMAL_MAP) { surface.bent_normal = leaned(at.normal, texels.bent_normal, 1.0) * side; }
    return surface;
}
