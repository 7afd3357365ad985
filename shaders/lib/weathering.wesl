// Water and snow on a surface.
import package::lib::air::{air, from_local, noise_map, noise_sampler, to_local};
import package::lib::lighting::lights;
import package::lib::math::{hash4, square, unit};
import package::lib::shadows::sun_shadow;
import package::lib::surface::Surface;
import package::lib::view::pixel_size;

// Metres after which the patterns repeat, as in `render/sky/data.rs`.
const GROUND_PERIOD: f32 = 64.0;

// The slope of the rings that drops make, one in each cell of a grid.
fn ripple(place: vec2f, shift: f32) -> vec2f {
    let cell = floor(place + shift);
    let wrapped = vec2u(vec2i(cell) & vec2(255));
    let phase = air.time * 2.0 + hash4(vec3(wrapped, u32(shift * 100.0))).x;
    let random = hash4(vec3(wrapped, u32(phase) + u32(shift * 1000.0)));
    let offset = place + shift - cell - 0.35 - 0.3 * random.xy;
    let distance = length(offset) + 1e-4;
    let front = (distance - 0.3 * fract(phase)) * 16.0;
    let wave = front * (square(front) - 0.45) * square(saturate(1.0 - square(front) * 0.7)) * 8.0;
    return offset / distance * wave * square(1.0 - fract(phase)) * f32(random.z < air.surface.w);
}

fn rain_rings(place: vec2f) -> vec2f {
    return ripple(place * 4.0, 0.0) + ripple(place * 4.0, 0.37) + ripple(place.yx * 4.0, 0.71).yx;
}

// The share of what falls that reaches a surface. Its edge is soft and ragged, as drops drift and splash.
fn exposure_to_sky(surface: Surface, scatter: vec2f) -> f32 {
    @if(!SHELTER) return 1.0;
    @if(SHELTER) {
        var open = 0.0;
        var wander = scatter + vec2(0.11, 0.0);
        for (var tap = 0; tap < 3; tap++) {
            let aside = from_local(vec3(wander.x, 0.0, wander.y));
            var point = surface;
            point.position += aside - surface.face_normal * (dot(aside, surface.face_normal) - 0.02);
            point.normal = lights.shelter.toward;
            open += sun_shadow(lights.shelter, point, 1);
            wander = mat2x2(-0.5, 0.866, -0.866, -0.5) * wander * 1.45;
        }
        return 1.0 - square(1.0 - open / 3.0) * (1.0 - 0.3 * open / 3.0);
    }
}

fn weathered(dry: Surface) -> Surface {
    var surface = dry;
    let up = from_local(vec3(0.0, 1.0, 0.0));
    let local = to_local(dry.position);
    let place = local.xz + air.ground_offset + 0.06 * (air.height + local.y);
    let facing = dot(dry.smooth_normal, up);
    // The patterns have no mipmaps, so each fades before a pixel spans it.
    let width = pixel_size(dry.depth) * inverseSqrt(max(dot(dry.face_normal, dry.to_eye), 0.004));
    let broad = textureSampleLevel(noise_map, noise_sampler, place / GROUND_PERIOD, 0.0) * saturate(1.3 - width * 1.2);
    let fine = textureSampleLevel(noise_map, noise_sampler, place.yx * (13.0 / GROUND_PERIOD), 0.0) * saturate(1.3 - width * 14.0);
    let open = exposure_to_sky(dry, 0.045 * fine.xy);

    @if(WET) {
        let soaked = air.surface.x * dry.weathering.x * open * smoothstep(-0.55, 0.05, facing);
        let wet = saturate(soaked + soaked * (1.0 - soaked) * (0.6 * broad.y + 0.35 * fine.y));
        let fullness = air.surface.y * dry.weathering.y * open * smoothstep(0.97, 0.997, facing);
        let water = (-broad.y - 0.16 * fine.y + 0.12 * broad.x) + 2.7 * sqrt(fullness) - 2.45;
        let far = saturate(width * 1.2 - 0.3) * 0.5 * fullness;
        let puddle = max(smoothstep(-0.06 - width, 0.1 + width, water), far) * saturate(fullness * 30.0);
        let damp = max(wet, smoothstep(-0.6, 0.0, water) * saturate(fullness * 30.0));
        // Light that a film of water sends back in is absorbed again (Lekner and Dorf 1988).
        let darkened = dry.color.rgb * 0.42 / (1.0 - 0.5 * saturate(dry.color.rgb));
        surface.color = vec4(mix(dry.color.rgb, darkened, damp * dry.weathering.w), dry.color.a);
        let level = smoothstep(0.3, 0.95, facing);
        let film = min(dry.roughness, mix(0.3, 0.17, level) + 0.035 * clamp(fine.x - water, -2.0, 2.5) * level);
        let rain_blur = 0.07 * air.surface.w * saturate(width * 25.0);
        surface.roughness = mix(mix(dry.roughness, film, damp * damp), 0.03 + rain_blur, puddle);
        var slope = 0.012 * fine.xz * damp * level * (1.0 - puddle);
        @if(RIPPLES) {
            slope += rain_rings(place) * 0.2 * saturate(1.3 - width * 30.0) * max(puddle, 0.25 * damp * level) * open;
        }
        surface.normal = unit(mix(dry.normal, up, max(puddle, 0.3 * damp * level * facing)) + from_local(vec3(slope.x, 0.0, slope.y)));
        surface.occlusion = mix(dry.occlusion, 1.0, puddle);
        surface.mirror = vec3(max(puddle, damp * damp) * smoothstep(0.96, 0.995, facing), slope);
    }
    @if(SNOW) {
        let lying = air.surface.z * dry.weathering.z * open * smoothstep(0.25, 0.8, 0.5 * (facing + dot(dry.normal, up)));
        let snow = smoothstep(0.0, 1.0, (lying * 1.9 - 0.45 + 0.13 * broad.y + 0.13 * fine.y + 0.07 * fine.x - 0.5) / (0.3 + min(width, 0.7)) + 0.5) * saturate(lying * 8.0);
        let drifts = 0.07 * broad.xy + 0.03 * fine.xy;
        surface.color = mix(surface.color, vec4(vec3(0.86, 0.88, 0.91) * (1.0 + 0.014 * broad.y + 0.008 * fine.y), 1.0), snow);
        surface.normal = unit(mix(surface.normal, dry.smooth_normal + from_local(vec3(drifts.x, 0.0, drifts.y)), snow));
        surface.roughness = mix(surface.roughness, 0.75, snow);
        surface.metallic *= 1.0 - snow;
        @if(TRANSMISSION) { surface.transmission *= 1.0 - snow; }
        @if(TRANSLUCENT) { surface.backlight *= 1.0 - snow; }
        @if(CLEARCOAT) { surface.coat *= 1.0 - snow; }
        surface.emissive *= 1.0 - 0.9 * snow;
        surface.mirror.x *= 1.0 - snow;
    }
    return surface;
}
