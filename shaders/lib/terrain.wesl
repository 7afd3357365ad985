// The terrain's surface: its normal and its layers from a tile (`land/chunks.rs`), and the layers' own pictures.
import package::lib::geometry::{Instance, features};
import package::lib::graphs::ground_facts;
import package::lib::math::{max3, square, unit};
import package::lib::sampling::{Place, off_the_map, on_the_map, one_tap, repeating_sampler};
import package::lib::surface::Surface;
import package::lib::table::{Table, table_floats, table_words};
import package::lib::view::{pixel_size, view};

const TILE_TEXELS: f32 = 64.0;
const DEEPEST_HOLLOW: f32 = 64.0;
const BRIGHTEST: f32 = 3.0;
// Each enlargement of a layer's picture is this many times the last; and the pixels that one spans at its best.
const SOIL_STEP: f32 = 5.0;
const SOIL_PIXELS: f32 = 230.0;

// A texel has 12 bits for each of the normal's parts east and south, a byte of hollow, and one for each of 12 layers.
var tiles: Table;
// For each layer: its colour and roughness; and its picture's size, that one's strength far away, and its shares of
// wetness and puddles.
var soils: Table;
// For each layer: colour over its mean, with height; and the normal.
var soil_maps: texture_2d_array<f32>;

fn in_tile(corner: u32, place: vec2f) -> mat4x4f {
    let at = clamp(place * TILE_TEXELS, vec2(0.0), vec2(TILE_TEXELS - 1e-3));
    let first = vec2(corner & 65535, corner >> 16) + vec2u(at);
    var sum = mat4x4f();
    for (var tap = 0u; tap < 4; tap++) {
        let step = vec2(tap & 1, tap >> 1);
        let words = textureLoad(tiles, first + step);
        let weights = 1.0 - abs(fract(at) - vec2f(step));
        let form = (vec3f((vec3(words.x) >> vec3u(0, 12, 24)) & vec3(4095)) - vec3(2048.0, 2048.0, 128.0)) / vec3(2047.0, 2047.0, 127.0);
        sum += mat4x4(vec4(form, 0.0), unpack4x8unorm(words.y), unpack4x8unorm(words.z), unpack4x8unorm(words.w)) * (weights.x * weights.y);
    }
    return sum;
}

struct Soil {
    // Colour over its mean, and height about 0.
    grain: vec4f,
    lean: vec3f,
}

// A layer at two scales, of which the finer fades as it gets small, so that no distance shows it repeat. Steep
// ground takes it from the sides too. `place` has its changes from pixel to pixel.
fn soil_at(layer: u32, place: mat3x3f, planes: vec3f, pixel: f32) -> Soil {
    let form = table_floats(soils, 2 * layer + 1);
    let among = max(log2(pixel * SOIL_PIXELS / form.x) / log2(SOIL_STEP), 0.0) + 0.35;
    let fade = fract(among);
    var soil = Soil(vec4(0.0), vec3(0.0));
    var left = planes;
    while max3(left) > 0.0 {
        let axis = select(select(vec3(0.0, 0.0, 1.0), vec3(1.0, 0.0, 0.0), left.x > 0.0), vec3(0.0, 1.0, 0.0), left.y > 0.0);
        var grain = vec4(1.0, 1.0, 1.0, 0.0);
        for (var scale = 0.0; scale < 2.0; scale += 1.0) {
            let level = floor(among) + scale;
            let turn = normalize(fract(vec2(0.618, 0.271) * (level + 1.0)) - 0.5);
            let axes = mat2x3(axis.yzx, axis.zxy) * mat2x2(turn, vec2(-turn.y, turn.x));
            var uv = transpose(axes) * place * (exp2(-level * log2(SOIL_STEP)) / form.x);
            // Bent, so that no two repeats line up.
            let phases = fract(uv[0].yx * vec2(0.293, 0.347) + uv[0] * 0.113) - 0.5;
            uv[0] += phases * (1.5 - 3.0 * abs(phases));
            let strength = select(1.0 - fade * fade, fade * (2.0 - fade), scale > 0.0) * select(1.0, form.y, level > 0.0);
            let texel = one_tap(soil_maps, repeating_sampler, 2 * layer, uv);
            grain = vec4(grain.rgb * mix(vec3(1.0), texel.rgb * BRIGHTEST, strength), grain.a + (texel.a - 0.5) * strength);
            soil.lean += axes * (one_tap(soil_maps, repeating_sampler, 2 * layer + 1, uv).xy * 2.0 - 1.0) * (strength * dot(left, axis));
        }
        soil.grain += grain * dot(left, axis);
        left *= 1.0 - axis;
        if max3(left) <= 0.0 { break; }
    }
    return soil;
}

fn as_terrain(plain: Surface, instance: Instance, at: Place) -> Surface {
    let frame = table_floats(features, 3 * instance.index);
    let easing = table_words(features, 3 * instance.index + 1);
    let within = table_words(features, 3 * instance.index + 2);
    let from_camera = on_the_map(plain.position + view.from_camera).xz;
    let place = (from_camera - frame.xy) * frame.zw;
    let terms = bitcast<vec3f>(easing.xyz);
    let eased = saturate(terms.x * length(vec3(from_camera, terms.z)) + terms.y);
    let tile = in_tile(easing.w, place) * (1.0 - eased) + in_tile(within.w, bitcast<vec2f>(within.xy) + place * bitcast<f32>(within.z)) * eased;
    let normal = vec3(tile[0].x, sqrt(max(1.0 - dot(tile[0].xy, tile[0].xy), 1e-4)), tile[0].y);
    let hollow = tile[0].z * abs(tile[0].z) * DEEPEST_HOLLOW;

    // The three largest shares, each with its layer in its last bits.
    var best = vec3u(0);
    for (var layer = 0u; layer < 12; layer++) {
        let own = u32(tile[1 + layer / 4][layer % 4] * 65536.0) * 16 + 15 - layer;
        best = max(best, min(vec3(0xffffffffu, best.xy), vec3(own)));
    }
    let layers = 15 - (best.xy & vec2(15));
    let shares = vec2f(best.xy / 16 - best.z / 16) + vec2(1.0, 0.0);
    let second = shares.y / (shares.x + shares.y);

    let steep = max(abs(normal) - 0.72 * max3(abs(normal)), vec3(0.0));
    let planes = steep / (steep.x + steep.y + steep.z);
    let position = mat3x3(on_the_map(at.position[0] + view.eye), on_the_map(at.position[1]), on_the_map(at.position[2]));
    let pixel = pixel_size(length(plain.position));
    let top = soil_at(layers.x, position, planes, pixel);
    let under = soil_at(layers.y, position, planes * f32(second > 0.02), pixel);
    // Where two layers meet, the higher points of each show.
    let share = smoothstep(-0.3, 0.3, 2.0 * second - 1.0 + 1.9 * (under.grain.a - top.grain.a) * saturate(4.0 * second - 0.1));
    let paints = mat2x4(table_floats(soils, 2 * layers.x), table_floats(soils, 2 * layers.y));

    var surface = plain;
    surface.color = vec4(mix(paints[0].rgb * top.grain.rgb, paints[1].rgb * under.grain.rgb, share), 1.0);
    surface.roughness = mix(paints[0].a, paints[1].a, share);
    let soaks = mix(table_floats(soils, 2 * layers.x + 1).zw, table_floats(soils, 2 * layers.y + 1).zw, share);
    surface.weathering = vec4(soaks, 1.0, 1.0);
    surface.smooth_normal = off_the_map(normal);
    let lean = mix(top.lean, under.lean, share);
    surface.normal = off_the_map(unit(normal + lean - normal * dot(normal, lean)));
    surface.occlusion = 1.0 - 0.45 * smoothstep(0.0, 40.0, hollow);
    ground_facts = vec4(mix(top.grain.rgb, under.grain.rgb, share), hollow);
    return surface;
}
