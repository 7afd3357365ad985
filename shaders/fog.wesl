// The fog volume: one thread walks each ray of a coarse grid over the frame, through shadows, noise, volumes and
// lamps. Four neighbours sample a slice at different depths, and SMOOTH then averages them.
import package::lib::air::{air, air_sampler, clear_depth, columns, distance_to_land, from_local, haze_phase, key_visibility, load_air, noise_billows, noise_sampler, slice_end, table_uv, through_clouds, to_local};
import package::lib::environment::angle_of;
import package::lib::lighting::{Lamp, lamp_at, lamp_falloff, lamp_view_at, lights};
import package::lib::math::{max3, square, hidden_zero};
import package::lib::shadows::{lamp_shadow, mote, sun_shadow};
import package::lib::table::table_floats;
import package::lib::view::{Ray, pixel_ray, view};

var local_airlight: texture_3d<f32>;
// Three rows into a unit shape; colour and density; softness and whether it is a box.
var fog_shapes: texture_2d<u32>;
var rough_fog: texture_3d<f32>;
var fog_out: texture_storage_3d<rgba16float, write>;

fn lump_at(position: vec3f) -> f32 {
    @if(!FOG_NOISE) return 0.0;
    @if(FOG_NOISE) return air.noise * textureSampleLevel(noise_billows, noise_sampler, to_local(position) * air.noise_scale * vec3(1.0, 2.0, 1.0) + air.noise_offset, 0.0).x;
}

// The optical depth of a volume within a stretch of a ray, in w; and that times its radiance. `beam` is in lux.
// It can take away no more than the optical depth that is `present`.
fn volume_depth(index: u32, ray: Ray, stretch: vec2f, jitter: f32, beam: vec3f, phase: f32, present: f32) -> vec4f {
    let rows = mat3x4(table_floats(fog_shapes, 5 * index), table_floats(fog_shapes, 5 * index + 1), table_floats(fog_shapes, 5 * index + 2));
    let medium = table_floats(fog_shapes, 5 * index + 3);
    let form = table_floats(fog_shapes, 5 * index + 4);
    let origin = vec4(ray.origin, 1.0) * rows;
    let direction = vec4(ray.direction, 0.0) * rows;
    let rate = dot(direction, direction);
    let nearest = -dot(origin, direction) / rate;
    let half_chord = sqrt(max(1.0 - dot(origin + direction * nearest, origin + direction * nearest), 0.0) / rate);
    let inverse = 1.0 / select(direction, vec3(1e-12), abs(direction) < vec3(1e-12));
    let in_box = vec2(max3(-origin * inverse - abs(inverse)), -max3(origin * inverse - abs(inverse)));
    let chord = clamp(select(nearest + vec2(-half_chord, half_chord), in_box, form.y != 0.0), stretch.xx, stretch.yy);
    let to_key = vec4(from_local(air.toward_key), 0.0) * rows;
    let radius = inverseSqrt(dot(to_key, to_key));
    var sum = vec4(0.0);
    for (var tap = 0; tap < 2; tap++) {
        let distance = mix(chord.x, chord.y, 0.5 * (f32(tap) + jitter));
        let point = origin + direction * distance;
        // Noise eats into it from outside.
        let worn = max(0.3 * air.noise - 0.16 * lump_at(ray.origin + ray.direction * distance), 0.0);
        let edges = saturate((1.0 - worn - select(vec3(length(point), 0.0, 0.0), abs(point), form.y != 0.0)) / max(form.x, 1e-3));
        // It shades itself as a ball would, and a thick one passes light around as a cloud does.
        let ahead = dot(point, to_key) * radius;
        let shade = max(medium.a * radius * (sqrt(max(square(ahead) + square(1.0 - worn - 0.5 * form.x) - dot(point, point), 0.0)) - ahead), 0.0);
        let lit = phase * exp(-0.5 * shade) + 0.13 * saturate(0.5 * medium.a * radius) / (1.0 + 0.5 * shade);
        sum += vec4(medium.rgb * (air.ambient + beam * lit), 1.0) * smoothstep(0.0, 1.0, edges.x * edges.y * edges.z);
    }
    return sum * (0.5 * max(medium.a, -present / (stretch.y - stretch.x)) * max(chord.y - chord.x, 0.0));
}

// What a lamp adds to the source as the mean over a stretch, and the point that stands for that. The inverse
// square has a closed form, and points are drawn to follow it (after Kulla and Fajardo 2012).
fn lamp_glow(lamp: Lamp, ray: Ray, stretch: vec2f, jitter: f32, extinction: f32) -> mat2x3f {
    let nearest = dot(lamp.position - ray.origin, ray.direction);
    let miss = ray.origin + ray.direction * nearest - lamp.position;
    // A cell cannot show a sharper glow than its own size.
    let gap = sqrt(dot(miss, miss) + square(air.pixel_angle * nearest) + 1e-4);
    let ends = stretch - nearest;
    let span = stretch.y - stretch.x;
    let mean = angle_of(span * gap, gap * gap + ends.x * ends.y) / (gap * span);
    let places = ends / (abs(ends) + gap);
    let place = mix(places.x, places.y, jitter);
    let past = clamp(gap * place / (1.00001 - abs(place)), ends.x, ends.y);
    let offset = -miss - ray.direction * past;
    let distance = max(length(offset), 1e-6);
    let strength = lamp_falloff(lamp, offset / distance, distance * distance) * haze_phase(-0.85 * past * inverseSqrt(past * past + gap * gap));
    return mat2x3(lamp.intensity * (strength * mean * exp(-0.5 * extinction * distance)), lamp.position - offset);
}

@if(SMOOTH)
@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(fog_out);
    let cell = min(thread, size - 1);
    textureStore(fog_out, cell, textureSampleLevel(rough_fog, air_sampler, (vec3f(cell) + vec3(1.0, 1.0, 0.5)) / vec3f(size + vec3u(1, 1, 0)), 0.0));
}

// Its rays pass through the corners of the finished volume's cells.
@if(!SMOOTH)
@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_air();
    let size = textureDimensions(fog_out).xy;
    let cell = min(thread.xy, size - 1);
    var ray = pixel_ray(vec2f(cell) / vec2f(size - 1) * vec2f(view.size));
    ray.direction = normalize(ray.direction);
    let heading = to_local(ray.direction);
    let lift = to_local(ray.origin).y;
    let last = max(distance_to_land(lift, heading), air.deepest / max(-heading.y, 1e-9));
    let table = table_uv(heading);
    let phase = haze_phase(dot(heading, air.toward_key));
    let jitter = (f32(((cell.x ^ cell.y) & 1) * 2 + (cell.y & 1)) + 0.5) / 4.0;
    @if(KEY_SHADOWS) let key = lights.suns[0];
    @if(LAMP_SHADOWS || PLAIN_LAMPS) let counts = vec2(lights.shadowed_lamps, lights.lamps) + hidden_zero(heading.x);

    var stretch = vec2(0.0);
    var before = vec4(0.0);
    var through = vec3(1.0);
    var light = vec3(0.0);
    var opacity = vec3(1e-20);
    var excess = 0.0;
    for (var slice = 1.0; slice < air.slices + f32(hidden_zero(heading.x)); slice += 1.0) {
        stretch = vec2(stretch.y, max(min(slice_end(slice), last), stretch.y * 1.00001));
        let span = stretch.y - stretch.x;
        let reached = columns(lift + heading.y * stretch.y, stretch.y);
        let amounts = max(reached - before, vec4(1e-9));
        before = reached;
        let fog = dot(air.fogs, amounts.zw);
        let plain = clear_depth(amounts) + fog;
        let point = ray.origin + ray.direction * (stretch.x + min(span, stretch.x + 3.0) * jitter);
        let place = to_local(point);

        var lit = 1.0;
        @if(KEY_SHADOWS) { lit = mix(1.0, sun_shadow(key, mote(point, key.toward, air.forward), 1), air.shafts); }
        let texel = textureSampleLevel(local_airlight, air_sampler, vec3(table, (slice + 0.5) / air.slices), 0.0);
        var source = texel.rgb + air.key * (air.dust * amounts.x + air.low * amounts.y + air.fog_color * fog) / max(plain, vec3(1e-20)) * (texel.a * phase * lit * through_clouds(place));

        var extra = vec4(0.0);
        @if(FOG_VOLUMES) let beam = air.key * (lit * key_visibility(place));
        @if(FOG_VOLUMES) for (var index = 0u; index < air.volumes + hidden_zero(heading.x); index++) { extra += volume_depth(index, ray, stretch, jitter, beam, phase, max(plain.g + extra.a, 0.0)); }
        // Patches smaller than a slice average out.
        @if(FOG_NOISE) { extra += vec4(source, 1.0) * (fog * clamp(-0.8 * lump_at(point), -air.noise, air.noise) * saturate(1.5 - 4.0 * span * air.noise_scale)); }
        extra.a = max(extra.a, -plain.g);
        let depth = max(plain + extra.a, vec3(1e-12));
        @if(FOG_VOLUMES) { source = select(source, (source * plain + max(extra.rgb, vec3(0.0))) / depth, extra.a > 0.0); }
        @if(LAMP_SHADOWS || PLAIN_LAMPS) {
            let near = select(vec2u(0), counts, stretch.x < air.lamp_reach);
            var glow = vec3(0.0);
            @if(LAMP_SHADOWS) for (var index = 0u; index < near.x; index++) {
                let lamp = lamp_at(index);
                let own = lamp_glow(lamp, ray, stretch, jitter, depth.g / span);
                glow += own[0] * lamp_shadow(lamp_view_at(index), lamp.position, lamp.direction, mote(own[1], normalize(lamp.position - own[1]), air.forward), 1);
            }
            @if(PLAIN_LAMPS) for (var index = near.x; index < near.y; index++) {
                glow += lamp_glow(lamp_at(index), ray, stretch, jitter, depth.g / span)[0];
            }
            source += glow * air.fog_color * air.shafts;
        }

        // The series keeps the first slices of clear air from rounding to nothing.
        let lost = through * select(1.0 - exp(-depth), depth * (1.0 - 0.5 * depth), depth < vec3(0.01));
        light += lost * source;
        opacity += lost;
        through -= lost;
        excess += extra.a;
        let mean = min(light / opacity, vec3(6e4));
        textureStore(fog_out, vec3(cell, u32(slice)), vec4(mean, clamp(excess, -6e4, 6e4)));
        if slice == 1.0 { textureStore(fog_out, vec3(cell, 0), vec4(mean, 0.0)); }
    }
}
