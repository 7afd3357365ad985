// The sky with its clouds, in one of four passes: as the camera sees it; with PROBE, all around for lighting;
// with HALVE, the probe's next level; and with SHADE, the clouds' shadow map.
import package::lib::air::{air, air_sampler, distance_to_land, haze_along, key_visibility, load_air, to_local};
import package::lib::clouds::{Cloud, cloud_shadow, deep_cloud, flat_cloud, layer_at};
import package::lib::environment::{environment, prefiltered, trilinear_sampler};
import package::lib::math::{PI, TAU, gradient_noise, hidden_zero};
import package::lib::view::{pixel_ray, view};

// Light, and the share that shows of whatever lies beyond the air.
var sky_out: texture_storage_2d<rgba16float, write>;
var veil_color_out: texture_storage_2d<rgba16float, write>;
var veil_depths_out: texture_storage_2d<rgba16float, write>;
var larger: texture_2d<f32>;

// Adds a layer, with the air before it, in front of or behind those so far.
fn with_layer(sum: Cloud, cloud: Cloud, origin: vec3f, heading: vec3f, uv: vec2f) -> Cloud {
    let haze = haze_along(heading, origin.y + heading.y * cloud.distance, cloud.distance, uv);
    let color = vec4(cloud.color.rgb * haze.through + haze.light * cloud.color.a, cloud.color.a);
    let in_front = saturate(0.5 + 8.0 * (sum.distance - cloud.distance) / (sum.distance + cloud.distance + 1.0));
    let shares = 1.0 - vec2(in_front * color.a, (1.0 - in_front) * sum.color.a);
    let merged = sum.color * shares.x + color * shares.y;
    let distance = (sum.distance * sum.color.a * shares.x + cloud.distance * color.a * shares.y) / max(merged.a, 1e-9);
    return Cloud(merged, distance, max(sum.starts, cloud.starts));
}

struct Seen {
    sky: vec4f,
    clouds: Cloud,
}

// `origin` and `heading` are local.
fn sky_along(origin: vec3f, heading: vec3f, uv: vec2f) -> Seen {
    let distance = distance_to_land(origin.y, heading);
    let haze = haze_along(heading, origin.y + heading.y * distance, distance, uv);
    var sky = vec4(haze.light, haze.through_fog);
    let land = air.land + air.land_beam * key_visibility(origin + heading * distance);
    @if(!BEYOND) let own_land = 1.0;
    // Under a closed sky, a map's sunlit ground must light nothing, nor glow along the horizon.
    @if(BEYOND && PROBE) let own_land = saturate(1.0 - 5.0 * air.sunshine);
    @if(BEYOND && !PROBE) let own_land = saturate(1.0 - 5.0 * air.sunshine) * smoothstep(-0.08, -0.03, heading.y);
    sky = mix(sky, vec4(haze.light + land * haze.through, 0.0), select(0.0, own_land, heading.y < 0.0));
    var clouds: Cloud;
    let layers = air.layers + hidden_zero(heading.x);
    @if(PROBE) let effort = 0.5;
    @if(!PROBE) let effort = 1.0;
    @if(DEEP_CLOUDS) for (var index = 0u; index < layers.x; index++) {
        let layer = layer_at(index);
        let left = select(distance, min(distance, clouds.distance), clouds.color.a >= 1.0);
        clouds = with_layer(clouds, deep_cloud(layer, origin, heading, left, ceil(layer.steps * effort), gradient_noise(uv * vec2f(textureDimensions(sky_out)))), origin, heading, uv);
        if index + 1 >= layers.x { break; }
    }
    @if(FLAT_CLOUDS) for (var index = layers.x; index < layers.y; index++) {
        clouds = with_layer(clouds, flat_cloud(layer_at(index), origin, heading, distance), origin, heading, uv);
        if index + 1 >= layers.y { break; }
    }
    return Seen(sky * saturate(1.0 - clouds.color.a) + vec4(clouds.color.rgb, 0.0), clouds);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(sky_out);
    let texel = min(thread.xy, size - 1);
    let uv = (vec2f(texel) + 0.5) / vec2f(size);
    @if(HALVE) { textureStore(sky_out, texel, textureSampleLevel(larger, air_sampler, uv, 0.0)); }
    @if(!HALVE) { load_air(); }
    @if(SHADE) {
        let warped = 2.0 * uv - 1.0;
        let across = air.shade_core * warped / (1.0 - abs(warped));
        var shade = vec2(1.0, 0.0);
        for (var index = air.layers.y + hidden_zero(across.x); index > 0; index--) {
            let own = cloud_shadow(layer_at(index - 1), air.key_right * across.x + air.key_up * across.y);
            shade = vec2(shade.x * own.x, shade.y + shade.x * own.y);
        }
        textureStore(sky_out, texel, vec4(shade, 0.0, 0.0));
    }
    @if(PROBE) {
        let angles = vec2((uv.x - 0.5) * TAU, uv.y * PI);
        let in_map = vec3(cos(angles.x) * sin(angles.y), cos(angles.y), sin(angles.x) * sin(angles.y));
        var beyond = vec3(0.0);
        @if(BEYOND) { beyond = environment.tint; }
        @if(BEYOND_MAP) { beyond *= textureSampleLevel(prefiltered, trilinear_sampler, in_map, 1.0).rgb; }
        let seen = sky_along(vec3(0.0), to_local(in_map * environment.map_from_world), uv).sky;
        textureStore(sky_out, texel, vec4(min(seen.rgb + beyond * seen.a, vec3(6e4)), 1.0));
    }
    @if(!HALVE && !SHADE && !PROBE) {
        let ray = pixel_ray(uv * vec2f(view.size));
        let seen = sky_along(to_local(ray.origin), to_local(normalize(ray.direction)), uv);
        textureStore(sky_out, texel, min(seen.sky, vec4(6e4)));
        @if(VEIL) { textureStore(veil_color_out, texel, min(seen.clouds.color, vec4(6e4))); }
        @if(VEIL) { textureStore(veil_depths_out, texel, seen.clouds.starts); }
    }
}
