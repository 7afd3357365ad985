// What the last pass adds at full size: the discs of the sun and the moon, and drops on the lens.
import package::lib::air::{air, from_local, noise_map, noise_sampler};
import package::lib::environment::{environment, prefiltered, trilinear_sampler};
import package::lib::math::{hash4, square};
import package::lib::view::view;

// Light, and the share that shows of whatever lies beyond the air.
var sky_image: texture_2d<f32>;

fn sun_disc(direction: vec3f) -> vec3f {
    let gap = distance(direction, air.sun.xyz);
    // Its limb is darker and redder (Hestroffer and Magnan 1998).
    let limb = pow(vec3(max(1.0 - square(gap / air.sun.w), 0.02)), vec3(0.2, 0.25, 0.32));
    // So bright an edge must fall steeply to look smooth once it is clipped.
    let edge = saturate((air.sun.w - gap) / (1.5 * view.plane.x) + 0.7);
    // A faint glare stands for that of any lens.
    let glare = air.sun_radiance.rgb * min(1.5 / max(air.sun_radiance.g, 1e-6), 5e-4) / square(1.0 + square(gap / (2.2 * air.sun.w)));
    return air.sun_radiance.rgb * limb * square(square(edge)) + glare * saturate(2.0 - gap / (8.0 * air.sun.w));
}

fn moon_disc(direction: vec3f) -> vec3f {
    let across = (direction - air.moon.xyz) / air.moon.w;
    let radius = length(across);
    let out = sqrt(saturate(1.0 - radius * radius));
    let normal = across / max(radius, 1.0) - air.moon.xyz * out;
    // Dust looks evenly bright out to the limb (the Lommel-Seeliger law).
    let lit = max(dot(normal, air.sun.xyz), 0.0);
    let side = normalize(cross(air.moon.xyz, from_local(vec3(1e-3, 1.0, 0.0))));
    let face = vec2(dot(across, side), dot(across, cross(side, air.moon.xyz)));
    let map = textureSampleLevel(noise_map, noise_sampler, face * 0.075 + vec2(0.31, 0.58), 0.0);
    let albedo = mix(0.52, 1.0, smoothstep(-0.9, 0.5, map.y)) + 0.03 * map.x;
    let edge = saturate((1.0 - radius) * air.moon.w / view.plane.x + 0.5);
    return air.moon_radiance.rgb * albedo * (2.0 * lit / (lit + out + 0.05) + air.moon_radiance.a) * edge;
}

// Premultiplied. Each drop is a lens of its own, and shows the surroundings upside down and out of focus.
fn lens_drops(uv: vec2f) -> vec4f {
    let aspect = length(air.frame_y.xyz - 0.5 * air.frame_w.xyz) / length(air.frame_x.xyz - 0.5 * air.frame_w.xyz);
    var nearest = vec3(0.0);
    for (var grid = 0u; grid < 2; grid++) {
        let place = uv * vec2(aspect, 1.0) * (5.0 + 6.0 * f32(grid));
        let cell = vec2u(place);
        let life = air.time / 4.0 + hash4(vec3(cell, grid)).x;
        let random = hash4(vec3(cell, 2 * u32(life) + grid + 7));
        let age = fract(life);
        // It lands at once, creeps down, and dries.
        let middle = vec2(0.3 + 0.4 * random.x, 0.3 + 0.25 * random.y + 0.15 * age * age);
        let offset = (fract(place) - middle) / (0.1 + 0.17 * random.z * random.z);
        let shape = offset * vec2(1.08 - 0.16 * offset.y * random.z, 0.95);
        let cover = (1.0 - smoothstep(0.5, 1.0, length(shape))) * saturate(age * 40.0) * saturate(3.0 - 3.0 * age) * saturate((air.lens_drops * 0.7 - random.w) * 20.0);
        nearest = select(nearest, vec3(shape, cover), cover > nearest.z);
    }
    let toward = view.forward + (view.up.xyz * (nearest.y + 0.2) - view.right.xyz * nearest.x) * 0.9;
    let seen = textureSampleLevel(prefiltered, trilinear_sampler, environment.map_from_world * toward, 1.0).rgb;
    return vec4(seen * (1.0 - 0.35 * dot(nearest.xy, nearest.xy)), 1.0) * (0.55 * nearest.z);
}
