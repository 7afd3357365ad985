// What a surface shows: the one term or channel that a SHOW_ flag names.
import package::constants::SHADOW_TAPS;
import package::lib::clusters::{cluster_at, listed};
import package::lib::indirect::{indirect_light, screen_occlusion};
import package::lib::lamps::lamp_at;
import package::lib::lighting::{direct_light, lights, radiance_of};
import package::lib::response::response_of;
import package::lib::shadows::{lamp_shadow, sun_cascade, sun_shadow};
import package::lib::surface::Surface;
import package::lib::view::view;

fn shown(surface: Surface, pixel: vec2f) -> vec3f {
    let facing = saturate(dot(surface.smooth_normal, surface.to_eye));
    var color = vec3(facing);
    @if(SHOW_BASE_COLOR) { color = surface.color.rgb; }
    @if(SHOW_ROUGHNESS) { color = vec3(surface.roughness); }
    @if(SHOW_METALLIC) { color = vec3(surface.metallic); }
    @if(SHOW_EMISSIVE) { color = surface.emissive * view.exposure; }
    @if(SHOW_OCCLUSION) { color = vec3(surface.occlusion); }
    @if(SHOW_UV) { color = vec3(fract(surface.uv), 0.0); }
    @if(SHOW_DIRECT || SHOW_INDIRECT || SHOW_DIFFUSE || SHOW_SPECULAR) { color = vec3(0.0); }
    @if(!UNLIT && SHOW_DIRECT) { color = direct_light(surface, response_of(surface), 1.0); }
    @if(!UNLIT && SHOW_INDIRECT) { color = indirect_light(surface, response_of(surface), pixel, 1.0); }
    @if(!UNLIT && (SHOW_DIFFUSE || SHOW_SPECULAR)) {
        var response = response_of(surface);
        response.diffuse = vec3(0.0);
        color = direct_light(surface, response, 1.0) + indirect_light(surface, response, pixel, 1.0);
        @if(SHOW_DIFFUSE) { color = radiance_of(surface, pixel) - color - surface.emissive * view.exposure; }
    }
    @if(SHOW_SHADOW || SHOW_AO) { color = vec3(1.0); }
    @if(SHOW_SHADOW && SHADOWED_SUN_0) { color *= sun_shadow(lights.suns[0], surface, SHADOW_TAPS) * step(0.0, dot(surface.normal, lights.suns[0].toward)); }
    @if(SHOW_SHADOW && !SHADOWED_SUN_0 && LAMP_SHADOWS) {
        let cluster = cluster_at(surface.position);
        for (var index = cluster.shadowed; index < cluster.shaped; index++) {
            let lamp = lamp_at(listed(index));
            color *= lamp_shadow(lamp, surface, SHADOW_TAPS) * step(0.0, dot(surface.normal, lamp.position - surface.position));
        }
    }
    @if(SHOW_AO && SCREEN_OCCLUSION) { color *= screen_occlusion(pixel, surface); }
    @if(SHOW_CASCADES && SHADOWED_SUN_0) {
        let tints = mat4x3(0.9, 0.25, 0.2, 0.3, 0.8, 0.3, 0.25, 0.45, 0.95, 0.9, 0.8, 0.25);
        let chosen = vec4f(vec4(sun_cascade(lights.suns[0], surface.depth)) == vec4u(0, 1, 2, 3));
        color = (tints * chosen + vec3(0.75, 0.35, 0.9) * (1.0 - dot(chosen, chosen))) * (0.5 + 0.5 * facing) * (0.6 + 0.4 * sun_shadow(lights.suns[0], surface, SHADOW_TAPS));
    }
    // No lamp is grey. 1, 4, 16 and 64 are blue, green, yellow and red, and 256 is white.
    @if(SHOW_CLUSTERS) {
        var count = 0.0;
        @if(LAMPS) { count = f32(cluster_at(surface.position).decals - cluster_at(surface.position).shadowed); }
        let heat = 0.5 * log2(max(count, 1.0));
        let tint = mat4x3(0.1, 0.25, 1.0, 0.1, 0.85, 0.2, 1.0, 0.9, 0.1, 1.0, 0.1, 0.05) * saturate(1.0 - abs(heat - vec4(0.0, 1.0, 2.0, 3.0))) + saturate(heat - 3.0);
        color = select(vec3(0.2), tint, count > 0.0) * (0.7 + 0.3 * facing);
    }
    // Added up, it runs through red and yellow to white.
    @if(SHOW_OVERDRAW) { color = vec3(1.0 / 4.0, 1.0 / 12.0, 1.0 / 32.0); }
    @if(SHOW_WIREFRAME) { color = mix(vec3(0.95), vec3(0.1 + 0.25 * facing), saturate(surface.edge_distance * 1.3 - 0.15)); }
    return color;
}
