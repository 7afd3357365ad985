// Draws soft strokes, one to a thread: PARTICLES, which are lit; SPLASHES, which stand on what the picture shows;
// BOLTS, which the air dims; or else stars.
import package::lib::air::{air, from_local, haze_before, haze_phase, key_visibility, load_air, to_local};
import package::lib::clusters::cluster_at;
import package::lib::lamps::lamp_on_mote;
import package::lib::lighting::lights;
import package::lib::math::{max3, square, unit};
import package::lib::shadows::{mote, sun_shadow};
import package::lib::sprites::pack_sprite;
import package::lib::table::{Table, table_floats};
import package::lib::view::{linear_depth, pixel_ray, pixel_size, view};

struct Sprite {
    ends: vec4f,
    position: vec3f,
    radius: f32,
    color: vec3f,
    opacity: f32,
}

struct Canvas {
    // The pixels of the tile that have depths: min, then max.
    covered: vec4i,
    size: vec2i,
    origin: vec2f,
    depth_terms: vec2f,
    orthographic: f32,
    count: u32,
}

var<uniform> canvas_data: Canvas;
var<private> canvas: Canvas;
var sprite_list: Table;
@if(MULTISAMPLED) var depths: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) var depths: texture_depth_2d;
var glass_depths: texture_depth_2d;
// What the nearest blended surface stops, in 255ths.
var glass_covers: texture_2d<u32>;
var<storage, read_write> sprite_sums: array<atomic<u32>>;

fn covered_texel(pixel: vec2i) -> vec2i {
    return clamp(pixel, canvas.covered.xy, canvas.covered.zw - 1) - canvas.covered.xy;
}

fn decoded_depth(stored: f32, pixel: vec2i) -> f32 {
    let x = stored * canvas.depth_terms.x + canvas.depth_terms.y;
    let nothing = stored == 0.0 || any(covered_texel(pixel) + canvas.covered.xy != pixel);
    return select(select(1.0 / max(x, 1e-18), x, canvas.orthographic != 0.0), 1e18, nothing);
}

fn depth_at(pixel: vec2i) -> f32 {
    @if(!DEPTHS) return 1e18;
    @if(DEPTHS) return decoded_depth(textureLoad(depths, covered_texel(pixel), 0), pixel);
}

// The share that shows of something at a depth. It fades as it nears a surface.
fn unhidden(pixel: vec2i, depth: f32) -> f32 {
    var share = saturate((depth_at(pixel) - depth) / (0.01 * depth + 0.02));
    @if(GLASS) {
        let behind = depth > decoded_depth(textureLoad(glass_depths, covered_texel(pixel), 0), pixel);
        share *= select(1.0, 1.0 - f32(textureLoad(glass_covers, covered_texel(pixel), 0).x) / 255.0, behind);
    }
    return share;
}

// Walks along the stroke's longer axis, and across it only as far as it reaches.
fn draw(ends: vec4f, radius: f32, color: vec4f, depth: f32) {
    let steep = abs(ends.w - ends.y) > abs(ends.z - ends.x);
    let turned = select(ends, ends.yxwz, steep);
    let size = select(canvas.size, canvas.size.yx, steep);
    let run = turned.zw - turned.xy;
    let inverse_length = 1.0 / max(dot(run, run), 1e-6);
    let slope = run.y / select(run.x, 1.0, abs(run.x) < 1e-6);
    let reach = radius * sqrt(1.0 + slope * slope);
    let width = i32(ceil(2.0 * reach));
    let last = select(-1, min(i32(max(turned.x, turned.z) + radius - 0.5), size.x - 1), max(max3(color.rgb), color.a) > 3e-4);
    var at = vec2(max(i32(ceil(min(turned.x, turned.z) - radius - 0.5)), 0), 0);
    while at.x <= last {
        let along = f32(at.x) + 0.5 - turned.x;
        let across = i32(ceil(turned.y + along * slope - reach - 0.5)) + at.y;
        let offset = vec2(along, f32(across) + 0.5 - turned.y);
        let gap = offset - run * saturate(dot(offset, run) * inverse_length);
        let pixel = select(vec2(at.x, across), vec2(across, at.x), steep);
        let clear = unhidden(pixel, depth);
        let words = pack_sprite(min(color * (square(saturate(1.0 - dot(gap, gap) / (radius * radius))) * clear), vec4(4.0)));
        if any(words != vec2u(0)) && across >= 0 && across < size.y {
            let address = 2 * (pixel.y * canvas.size.x + pixel.x);
            atomicAdd(&sprite_sums[address], words.x);
            atomicAdd(&sprite_sums[address + 1], words.y);
        }
        at = select(vec2(at.x, at.y + 1), vec2(at.x + 1, 0), at.y + 1 >= width);
    }
}

// `response` is to the light all around, and to beams from behind.
fn lit(position: vec3f, response: vec2f) -> vec3f {
    let heading = normalize(position);
    var key = air.key * key_visibility(to_local(position));
    @if(KEY_SHADOWS) { key *= sun_shadow(lights.suns[0], mote(position, lights.suns[0].toward, air.forward), 1); }
    let even = 0.12 * (1.0 - response.y) + 0.02;
    var light = air.ambient * response.x + key * (even + response.y * haze_phase(0.9 * dot(to_local(heading), air.toward_key)));
    @if(LAMPS) let cluster = cluster_at(position);
    @if(LAMPS) for (var index = cluster.shadowed; index < cluster.decals; index++) {
        let lamp = lamp_on_mote(index, index < cluster.shaped, position, 0.1);
        light += lamp[0] * (even + response.y * haze_phase(0.9 * dot(heading, lamp[1])));
    }
    let haze = haze_before(position);
    return max(light, vec3(0.0)) * haze.through + haze.light;
}

fn under_open_sky(position: vec3f) -> f32 {
    @if(!SHELTER) return 1.0;
    @if(SHELTER) return sun_shadow(lights.shelter, mote(position, lights.shelter.toward, air.forward), 1);
}

fn seen_at(pixel: vec2i) -> vec3f {
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    return ray.origin + ray.direction * min(depth_at(pixel), 1e9);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    canvas = canvas_data;
    let index = 3 * min(thread.x, canvas.count - 1);
    let place = table_floats(sprite_list, index + 1);
    let look = table_floats(sprite_list, index + 2);
    let sprite = Sprite(table_floats(sprite_list, index) - canvas.origin.xyxy, place.xyz, place.w, look.rgb, look.a);
    let real = f32(thread.x < canvas.count);
    @if(PARTICLES || BOLTS || SPLASHES) { load_air(); }
    @if(PARTICLES) {
        let opacity = sprite.opacity * under_open_sky(sprite.position) * real;
        draw(sprite.ends, sprite.radius, vec4(lit(sprite.position, sprite.color.xy), 1.0) * opacity, dot(sprite.position, air.forward));
    }
    @if(BOLTS) {
        // Much of what the rain scatters still arrives as glare.
        let through = sqrt(haze_before(sprite.position).through);
        draw(sprite.ends, sprite.radius, vec4(sprite.color * through * real, 0.0), dot(sprite.position, air.forward));
    }
    @if(SPLASHES) {
        let pixel = vec2i(floor(sprite.ends.xy));
        let foot = seen_at(pixel);
        let up = from_local(vec3(0.0, 1.0, 0.0));
        let normal = unit(cross(seen_at(pixel + vec2(0, 2)) - foot, seen_at(pixel + vec2(2, 0)) - foot));
        let depth = dot(foot, air.forward);
        let scale = 1.0 / pixel_size(depth);
        // Pixels are drawn evenly, but those close by hold less ground.
        let lands = dot(normal, up) > 0.6 && depth < 40.0 && sprite.color.y < square(depth / 7.0);
        let age = sprite.color.x;
        let opacity = f32(lands) * real * sprite.opacity * under_open_sky(foot + up * 0.05) * (1.0 - age * age) * min(scale * 0.0014, 0.3);
        let color = vec4(lit(foot + up * 0.05, vec2(1.3, 0.7)), 1.0) * opacity;
        let rising = vec2(dot(up, view.right.xyz), -dot(up, view.up.xyz));
        let size = min(scale * (0.02 + 0.03 * sprite.color.z), 60.0);
        for (var jet = 0.0; jet < 4.0; jet += 1.0) {
            let throw_out = vec2((jet - 1.5) * 0.45, 0.0) + rising * (0.45 + 0.55 * fract(sprite.color.z * 17.0 + jet * 0.618));
            let ends = sprite.ends + size * vec4(throw_out * age * 0.8, throw_out * (0.35 + age * 0.65));
            draw(ends, 0.9 + 0.02 * size, color, 0.95 * depth);
        }
    }
    @if(!PARTICLES && !BOLTS && !SPLASHES) { draw(sprite.ends, sprite.radius, vec4(sprite.color * real, 0.0), 1.0); }
}
