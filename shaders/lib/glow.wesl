// The light that lamps give the air along a ray.
import package::lib::air::{air, haze_phase};
import package::lib::clusters::{cluster_in, listed};
import package::lib::environment::angle_of;
import package::lib::lamps::{Lamp, lamp_at, lamp_intensity, lamp_window};
import package::lib::lighting::lights;
import package::lib::math::{max3, square};
import package::lib::shadows::{lamp_shadow, mote};
import package::lib::view::Ray;

// A lamp's source summed over a stretch, and the point that stands for that. The inverse square has a closed form,
// and points are drawn to follow it (after Kulla and Fajardo 2012).
fn lamp_along(lamp: Lamp, ray: Ray, stretch: vec2f, jitter: f32, extinction: f32, shaped: bool) -> mat2x3f {
    let nearest = dot(lamp.position - ray.origin, ray.direction);
    let miss = ray.origin + ray.direction * nearest - lamp.position;
    // A cell cannot show a sharper glow than its own size.
    var blur = square(air.pixel_angle * nearest) + 1e-4;
    @if(AREAS) if shaped { blur += 0.3 * lamp.half_size.x * lamp.half_size.y; }
    let gap = sqrt(dot(miss, miss) + blur);
    let ends = stretch - nearest;
    let sum = angle_of((stretch.y - stretch.x) * gap, gap * gap + ends.x * ends.y) / gap;
    let places = ends / (abs(ends) + gap);
    // A slide may hold a narrow beam, which one point would hit or miss.
    var count = 1.0;
    @if(SLIDES) if shaped { count = 3.0; }
    var found = mat2x3f();
    for (var tap = 0.0; tap < count; tap += 1.0) {
        let place = mix(places.x, places.y, (tap + jitter) / count);
        let past = clamp(gap * place / (1.00001 - abs(place)), ends.x, ends.y);
        let away = miss + ray.direction * past;
        let distance = max(length(away), 1e-6);
        let strength = lamp_window(lamp, distance * distance) * haze_phase(-0.85 * past * inverseSqrt(past * past + gap * gap));
        let light = lamp_intensity(lamp, away / distance, 2.0 * sqrt(blur) / distance, shaped) * (strength * exp(-0.5 * extinction * distance));
        found = mat2x3(found[0] + light, select(found[1], away, tap == floor(jitter * count)));
    }
    return mat2x3(found[0] * (sum / count), lamp.position + found[1]);
}

// Walks the clusters that a stretch crosses.
fn lamps_along(ray: Ray, stretch: vec2f, jitter: f32, extinction: f32) -> vec3f {
    let grid = lights.grid;
    let start = (ray.origin - grid.corner) * grid.inverse_side;
    let pace = select(ray.direction, vec3(1e-9), abs(ray.direction) < vec3(1e-9)) * grid.inverse_side;
    let sides = mat2x3(-start / pace, (grid.extent - start) / pace);
    let within = vec2(max3(min(sides[0], sides[1])), -max3(-max(sides[0], sides[1])));
    var glow = vec3(0.0);
    var part = stretch.xx;
    while part.y < stretch.y {
        // A little ahead, so that rounding cannot hold it on a cell's wall.
        let ahead = part.y + max(1e-3 / grid.inverse_side, 1e-5 * part.y);
        let cell = floor(start + pace * ahead);
        let wall = -max3(-(cell + step(vec3(0.0), pace) - start) / pace);
        let next = select(select(wall, within.x, ahead < within.x), stretch.y, ahead > within.y || within.x >= within.y);
        part = vec2(part.y, min(max(next, ahead), stretch.y));
        let cluster = cluster_in(grid, cell);
        @if(LAMP_SHADOWS) for (var index = cluster.shadowed; index < cluster.shaped; index++) {
            let lamp = lamp_at(listed(index));
            let own = lamp_along(lamp, ray, part, jitter, extinction, true);
            glow += own[0] * lamp_shadow(lamp, mote(own[1], normalize(lamp.position - own[1]), air.forward), 1);
            if index + 1 >= cluster.shaped { break; }
        }
        @if(SHAPED_LAMPS) for (var index = cluster.shaped; index < cluster.plain; index++) {
            glow += lamp_along(lamp_at(listed(index)), ray, part, jitter, extinction, true)[0];
            if index + 1 >= cluster.plain { break; }
        }
        @if(PLAIN_LAMPS) for (var index = cluster.plain; index < cluster.decals; index++) {
            glow += lamp_along(lamp_at(listed(index)), ray, part, jitter, extinction, false)[0];
            if index + 1 >= cluster.decals { break; }
        }
        if part.y >= stretch.y { break; }
    }
    return glow;
}
