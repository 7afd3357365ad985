// The fog volume: one thread walks each ray of a coarse grid over the frame, through shadows, noise and volumes.
// GLOW first finds what lamps add to each cell. Four neighbours sample a slice at different depths, and SMOOTH then averages them.
import package::lib::air::{air, air_sampler, clear_depth, columns, distance_to_land, from_local, haze_phase, key_visibility, load_air, noise_billows, noise_sampler, slice_end, table_uv, through_clouds, to_local};
import package::lib::glow::lamps_along;
import package::lib::lighting::lights;
import package::lib::math::{max3, square, hidden_zero};
import package::lib::shadows::{mote, sun_shadow};
import package::lib::table::{Table, table_floats};
import package::lib::view::{Ray, pixel_ray, view};

var local_airlight: texture_3d<f32>;
// Three rows into a unit shape; colour and density; softness and whether it is a box.
var fog_shapes: Table;
var rough_fog: texture_3d<f32>;
var lamp_glow: texture_3d<f32>;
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

// A ray of the grid, which passes through the corners of the finished volume's cells.
struct Walk {
    ray: Ray,
    heading: vec3f,
    lift: f32,
    // The distance at which it ends.
    last: f32,
    jitter: f32,
}

fn walk_through(cell: vec2u, size: vec2u) -> Walk {
    var ray = pixel_ray(vec2f(cell) / vec2f(size - 1) * vec2f(view.size));
    ray.direction = normalize(ray.direction);
    let heading = to_local(ray.direction);
    let lift = to_local(ray.origin).y;
    let last = max(distance_to_land(lift, heading), air.deepest / max(-heading.y, 1e-9));
    return Walk(ray, heading, lift, last, (f32(((cell.x ^ cell.y) & 1) * 2 + (cell.y & 1)) + 0.5) / 4.0);
}

@if(GLOW)
@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_air();
    let size = textureDimensions(fog_out).xy;
    let cell = min(thread.xy, size - 1);
    let walk = walk_through(cell, size);
    let stretch = min(vec2(slice_end(f32(thread.z)), slice_end(f32(thread.z) + 1.0)), vec2(walk.last));
    let before = columns(walk.lift + walk.heading.y * stretch.x, stretch.x);
    let reached = columns(walk.lift + walk.heading.y * stretch.y, stretch.y);
    let depths = vec2(clear_depth(before).g + dot(air.fogs, before.zw), clear_depth(reached).g + dot(air.fogs, reached.zw));
    let span = max(stretch.y - stretch.x, 1e-9);
    let lit = vec2(stretch.x, select(min(stretch.y, air.lamp_reach), stretch.x, depths.x > 14.0));
    let glow = lamps_along(walk.ray, lit, walk.jitter, (depths.y - depths.x) / span) / span;
    textureStore(fog_out, vec3(cell, thread.z + 1), vec4(clamp(glow * air.fog_color * air.shafts, vec3(-6e4), vec3(6e4)), 0.0));
}

@if(SMOOTH)
@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(fog_out);
    let cell = min(thread, size - 1);
    textureStore(fog_out, cell, textureSampleLevel(rough_fog, air_sampler, (vec3f(cell) + vec3(1.0, 1.0, 0.5)) / vec3f(size + vec3u(1, 1, 0)), 0.0));
}

@if(!SMOOTH && !GLOW)
@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_air();
    let size = textureDimensions(fog_out).xy;
    let cell = min(thread.xy, size - 1);
    let walk = walk_through(cell, size);
    let ray = walk.ray;
    let heading = walk.heading;
    let jitter = walk.jitter;
    let table = table_uv(heading);
    let phase = haze_phase(dot(heading, air.toward_key));
    @if(KEY_SHADOWS) let key = lights.suns[0];

    var stretch = vec2(0.0);
    var before = vec4(0.0);
    var through = vec3(1.0);
    var light = vec3(0.0);
    var opacity = vec3(1e-20);
    var excess = 0.0;
    for (var slice = 1.0; slice < air.slices + f32(hidden_zero(heading.x)); slice += 1.0) {
        stretch = vec2(stretch.y, max(min(slice_end(slice), walk.last), stretch.y * 1.00001));
        let span = stretch.y - stretch.x;
        let reached = columns(walk.lift + heading.y * stretch.y, stretch.y);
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
        @if(LAMPS) { source = max(source + select(vec3(0.0), textureLoad(lamp_glow, vec3(cell, u32(slice)), 0).rgb, slice_end(slice - 1.0) < air.lamp_reach), vec3(0.0)); }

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
