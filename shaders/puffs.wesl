// Particles and the glare of lamps. LIGHT lights each once; then a thread for each pixel lays those of its tile
// over one another, from the front. `render/puffs.rs` writes the tables.
import package::constants::{PLAIN_SUNS, SHADOWED_SUNS};
@if(LIGHT && OUTDOORS) import package::lib::air::{haze_before, key_visibility, load_air, to_local};
import package::lib::air::henyey_greenstein;
import package::lib::clusters::cluster_at;
import package::lib::groups::sample_depths;
import package::lib::indirect::ambient_at;
import package::lib::lamps::{lamp_at, lamp_intensity, lamp_on_mote};
import package::lib::lighting::lights;
import package::lib::math::{GOLDEN_TURN, PI, basis_around, hidden_zero, max3, square, unit};
import package::lib::shadows::{Sun, mote, sun_shadow};
import package::lib::slides::slide_at;
import package::lib::table::{List, Table, list_word, table_floats, table_place, table_words};
import package::lib::view::{pixel_ray, pixel_size, view};

const TILE: u32 = 16;
const BILLOW: u32 = 1;
const PICTURE: u32 = 2;
const HALO: u32 = 3;

struct Sheet {
    // The pixels to fill, and those that have depths: min, then max.
    rect: vec4u,
    covered: vec4u,
    // Where the tile starts in the frame.
    origin: vec2f,
    count: u32,
    occluders: u32,
    depth_terms: vec2f,
    orthographic: f32,
    tiles_across: u32,
}

var<uniform> sheet: Sheet;
// Six texels for each: three for drawing it, and three for lighting it.
var puffs: Table;
// A sample of the particles: a middle and a radius, and then an optical depth.
var occluders: Table;
// Where each tile's list starts, and then the lists.
var puff_lists: List;
var puff_light: Table;
var puff_light_out: texture_storage_2d<rgba32uint, write>;
var puffs_out: texture_storage_2d<rgba16float, write>;
var glass_depths: texture_depth_2d;
var glass_covers: texture_2d<u32>;

fn depths_from(stored: vec4f) -> vec4f {
    let x = stored * sheet.depth_terms.x + sheet.depth_terms.y;
    return select(select(1.0 / max(x, vec4(1e-18)), x, sheet.orthographic != 0.0), vec4(1e18), stored == vec4(0.0));
}

// The depth of each sample of a pixel.
fn solid_depths(pixel: vec2i) -> vec4f {
    @if(!DEPTHS) return vec4(1e18);
    @if(DEPTHS) {
        let inside = clamp(pixel, vec2i(sheet.covered.xy), vec2i(sheet.covered.zw) - 1);
        return depths_from(select(vec4(0.0), sample_depths(vec2u(inside) - sheet.covered.xy), all(inside == pixel)));
    }
}

// The optical depth of other particles toward a light, and straight up.
fn buried(position: vec3f, toward: vec3f) -> vec2f {
    let ways = mat2x3(toward, lights.up);
    var sum = vec2(0.0);
    let count = sheet.occluders + hidden_zero(position.x);
    for (var index = 0u; index < count; index++) {
        let ball = table_floats(occluders, 2 * index);
        let offset = (ball.xyz - position) / ball.w;
        let along = offset * ways;
        sum += saturate(1.0 - dot(offset, offset) + along * along) * saturate(along) * table_floats(occluders, 2 * index + 1).x;
    }
    return sum;
}

// Beams add up in the first column. The second has their mean direction, and the third what they scatter forward.
fn with_beam(sums: mat3x3f, lux: vec3f, toward: vec3f, heading: vec3f) -> mat3x3f {
    return sums + mat3x3(lux, toward * max3(lux), lux * henyey_greenstein(dot(heading, toward), 0.6));
}

fn sun_on(sun: Sun, position: vec3f, radius: f32, shadowed: bool, clouded: f32) -> vec3f {
    var lit = 1.0;
    @if(SHADOWED_SUN_0) if shadowed {
        let frame = basis_around(sun.toward);
        var aside = vec2(0.55, 0.2) * radius;
        lit = 0.0;
        for (var tap = 0; tap < 4; tap++) {
            lit += 0.25 * sun_shadow(sun, mote(position + frame * vec3(aside, 0.0), sun.toward, view.forward), 1);
            aside = vec2(-aside.y, aside.x);
        }
    }
    return sun.illuminance * (lit * mix(1.0, clouded, sun.from_sky));
}

// The share of a lamp that the picture shows. Its own bulb and housing do not hide it.
fn lamp_shown(position: vec3f, size: f32) -> f32 {
    let clip = view.clip_from_world * vec4(position, 1.0);
    let pixel = (clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * vec2f(view.size);
    let depth = dot(position, view.forward);
    var aside = vec2(clamp(size / pixel_size(depth), 1.0, 6.0), 0.0);
    var shown = 0.0;
    for (var tap = 0; tap < 12; tap++) {
        let found = solid_depths(vec2i(floor(pixel + aside * sqrt((f32(tap) + 0.5) / 12.0))));
        shown += dot(step(vec4(depth - size - 0.25 - 0.01 * depth), found), vec4(1.0 / 48.0));
        aside = GOLDEN_TURN * aside;
    }
    return shown;
}

fn pack_pair(first: vec3f, second: vec3f, rest: vec2f) -> vec4u {
    let a = clamp(first, vec3(0.0), vec3(6e4));
    let b = clamp(second, vec3(0.0), vec3(6e4));
    return vec4(pack2x16float(a.rg), pack2x16float(b.rg), pack2x16float(vec2(a.b, b.b)), pack2x16float(rest));
}

fn unpack_pair(words: vec4u) -> mat2x3f {
    return mat2x3(vec3(unpack2x16float(words.x), unpack2x16float(words.z).x), vec3(unpack2x16float(words.y), unpack2x16float(words.z).y));
}

@if(LIGHT)
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    @if(OUTDOORS) { load_air(); }
    let index = min(thread.x, sheet.count - 1);
    let ball = table_floats(puffs, 6 * index + 3);
    let albedo = table_floats(puffs, 6 * index + 4);
    // For a halo, the last number is its lamp's address, and the colour turns candela into its peak.
    let given = table_floats(puffs, 6 * index + 5);
    let heading = unit(select(ball.xyz, view.forward, view.orthographic != 0.0));
    var glow = given.rgb;
    var even = vec3(0.0);
    var sided = vec3(0.0);
    var toward = vec3(0.0);
    @if(PARTICLES) {
        var sums = mat3x3f();
        var clouded = 1.0;
        @if(OUTDOORS) { clouded = key_visibility(to_local(ball.xyz)); }
        for (var sun = 0u; sun < SHADOWED_SUNS + PLAIN_SUNS + hidden_zero(ball.w); sun++) {
            sums = with_beam(sums, sun_on(lights.suns[sun], ball.xyz, ball.w, sun < SHADOWED_SUNS, clouded), lights.suns[sun].toward, heading);
        }
        @if(LAMPS) let cluster = cluster_at(ball.xyz);
        @if(LAMPS) for (var entry = cluster.shadowed; entry < cluster.decals; entry++) {
            let lamp = lamp_on_mote(entry, entry < cluster.shaped, ball.xyz, 0.6 * ball.w);
            sums = with_beam(sums, lamp[0], lamp[1], heading);
        }
        toward = sums[1] / max(max3(sums[0]), 1e-20);
        let depths = buried(ball.xyz + unit(toward) * 0.3 * ball.w, unit(toward));
        // White particles pass on most of what they stop.
        let through = mix(exp(-0.5 * depths), 1.0 / (1.0 + 0.12 * depths), 0.65 * square(saturate(max3(albedo.rgb))));
        let around = ambient_at(ball.xyz, lights.up) * (0.2 + 0.45 * through.y) + ambient_at(ball.xyz, -lights.up) * 0.35;
        even = albedo.rgb * (around + sums[2] * (0.7 * exp(-0.35 * depths.x - albedo.a)));
        sided = albedo.rgb * sums[0] * (0.8 * through.x / PI);
    }
    @if(HALOS) {
        let lamp = lamp_at(u32(max(given.a, 0.0)));
        // A lamp's glass scatters a little outside its beam.
        let stray = lamp.intensity * select(0.03, 0.004, lamp.zoom < 0.0) * smoothstep(-0.15, 0.3, dot(-heading, lamp.direction));
        let candela = max(lamp_intensity(lamp, -heading, 0.01, true), stray);
        glow *= select(vec3(1.0), candela * lamp_shown(ball.xyz, ball.w), given.a >= 0.0);
    }
    var haze = mat2x3(vec3(1.0), vec3(0.0));
    @if(HAZE) let before = haze_before(ball.xyz);
    @if(HAZE) { haze = mat2x3(before.through, before.light); }
    let lean = vec3(dot(toward, view.right.xyz), dot(toward, view.up.xyz), -dot(toward, heading));
    textureStore(puff_light_out, table_place(2 * index), pack_pair(even * haze[0], sided * haze[0], lean.xy));
    textureStore(puff_light_out, table_place(2 * index + 1), pack_pair(haze[1], glow * haze[0], lean.zz));
}

@if(!LIGHT)
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = min(thread.xy, sheet.rect.zw - sheet.rect.xy - 1);
    let pixel = texel + sheet.rect.xy;
    let point = vec2f(pixel) + 0.5 + sheet.origin;
    let solid = solid_depths(vec2i(pixel));
    var pane = vec2(1e18, 1.0);
    @if(GLASS) {
        let at = clamp(pixel, sheet.covered.xy, sheet.covered.zw - 1);
        let stored = select(0.0, textureLoad(glass_depths, at - sheet.covered.xy, 0), all(at == pixel));
        pane = vec2(depths_from(vec4(stored)).x, 1.0 - f32(textureLoad(glass_covers, at - sheet.covered.xy, 0).x) / 255.0);
    }
    let tile = texel.y / TILE * sheet.tiles_across + texel.x / TILE;
    let end = list_word(puff_lists, tile + 1);
    var light = vec3(0.0);
    var through = 1.0;
    for (var entry = list_word(puff_lists, tile); entry < end && through > 0.004; entry++) {
        let index = list_word(puff_lists, entry);
        let ends = table_floats(puffs, 6 * index);
        let form = table_words(puffs, 6 * index + 1);
        let look = table_words(puffs, 6 * index + 2);
        let radius = bitcast<f32>(form.x);
        // Its radius over its depth, and its optical depth. A halo has the radius of its core in place of that.
        let body = unpack2x16float(form.z);
        let kind = look.w & 3;
        let run = ends.zw - ends.xy;
        let along = dot(point - ends.xy, run) / max(dot(run, run), 1e-9);
        let offset = (point - ends.xy - run * saturate(along)) / radius;
        let cut = (along < 0.0 && (look.w & 4) == 0) || (along >= 1.0 && (look.w & 8) == 0);
        let inside = saturate(1.0 - dot(offset, offset));

        var texel = vec4(1.0, 1.0, 1.0, inside * inside);
        let first = table_words(puff_light, 2 * index);
        let second = table_words(puff_light, 2 * index + 1);
        var sided = 0.6;
        var shade = 1.0;
        @if(PICTURES) {
            let turn = unpack2x16snorm(look.x);
            let turned = mat2x2(turn.x, turn.y, -turn.y, turn.x) * offset;
            let cell = vec4(unpack2x16unorm(look.y), unpack2x16unorm(look.z));
            // A sprite's corners touch the circle.
            let in_cell = turned * select(1.0, 1.4142, kind == PICTURE);
            let found = slide_at(f32((look.w >> 8) & 255), cell.xy + cell.zw * saturate(0.5 + 0.5 * in_cell), 0.6 * cell.z / radius);
            let lean = mat2x2(turn.x, -turn.y, turn.y, turn.x) * ((found.xy * 2.0 - 1.0) * vec2(1.0, -1.0)) * vec2(1.0, -1.0);
            let wear = f32((look.w >> 16) & 255) / 255.0;
            let facing = dot(vec3(lean, sqrt(saturate(1.0 - dot(lean, lean)))), vec3(unpack2x16float(first.w), unpack2x16float(second.w).x));
            // A young puff is a firm cauliflower, and an old one a soft veil.
            let billow = vec4(1.0, 1.0, 1.0, mix(smoothstep(0.02, 0.6, found.a), found.a * inside * 1.5, sqrt(wear)));
            let sprite = vec4(found.rgb / max(found.a, 1e-4), found.a * f32(all(abs(in_cell) < vec2(1.0))));
            texel = select(select(texel, sprite, kind == PICTURE), billow, kind == BILLOW);
            sided = select(sided, mix(0.12 + 0.9 * saturate(0.75 * facing + 0.25), 0.55, 0.6 * wear), kind == BILLOW);
            shade = select(shade, mix(0.6 + 0.4 * found.b, 0.9, wear), kind == BILLOW);
        }
        let depth = bitcast<f32>(form.y);
        let strengths = unpack2x16float(form.w);
        let clear = dot(saturate((solid - depth) / (body.x * depth) + 0.5), vec4(0.25)) * select(1.0, pane.y, depth > pane.x);
        var share = select(texel.a * clear * mix(strengths.x, strengths.y, saturate(along)), 0.0, cut);
        var opacity = select(1.0 - exp(-body.y * share), (1.0 - exp(-body.y)) * share, kind == PICTURE);
        @if(HALOS) {
            let spread = inverseSqrt(1.0 + dot(offset, offset) * square(radius / max(body.y, 1e-3)));
            share = select(share, spread * spread * spread * inside * inside, kind == HALO);
            opacity = select(opacity, 0.0, kind == HALO);
        }
        let lit = unpack_pair(first);
        let added = unpack_pair(second);
        light += through * (((lit[0] + lit[1] * sided) * shade * texel.rgb + added[0]) * opacity + added[1] * texel.rgb * share);
        through *= 1.0 - opacity;
    }
    textureStore(puffs_out, texel, vec4(min(light, vec3(6e4)), 1.0 - through));
}
