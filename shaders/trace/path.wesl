// A path between two of its vertices: what it has gathered, and up to three rays that leave the last.
import package::lib::math::{octahedral, unfolded, unit};
import package::lib::table::{table_place, table_words};

// As in `render/trace/paths.rs`.
const PATH_TEXELS: u32 = 10;
// Where its rays lie: toward a sun or a lamp, toward the environment or a glowing surface, and onward.
const TO_LIGHT: u32 = 0;
const TO_GLOW: u32 = 1;
const ONWARD: u32 = 2;

// A state has the count of vertices, then that of those which scattered, and then these.
const BOUNCE_STEP: u32 = 1u << 10;
// It has only passed through things since the camera.
const CLEAR: u32 = 1u << 20;
// It has one wavelength.
const DISPERSED: u32 = 1u << 21;
// It starts on a shadow catcher. Its red then sums the light that is blocked, and its green all.
const CATCHING: u32 = 1u << 22;
// Radians of spread from which a path shows no picture of what it meets.
const BLURRED_SPREAD: f32 = 0.1;

struct Tracing {
    // What shows behind glass, if its alpha is 1.
    background: vec4f,
    // That the camera is in. See `media.wesl`.
    media: vec4u,
    seed: u32,
    sample_bits: u32,
    first_sample: u32,
    // Paths from each surface.
    paths: u32,
    bounces: u32,
    suns: u32,
    emitters: u32,
    // The most light that a blurred path may bring.
    ceiling: f32,
    // Of `surround_densities`.
    density_size: vec2u,
}

var<uniform> tracing_data: Tracing;
// Mesa fetches a uniform once a lane inside a loop, so each entry point copies it first.
var<private> tracing: Tracing;
var paths: texture_2d<u32>;
var paths_out: texture_storage_2d<rgba32uint, write>;

struct Leg {
    direction: vec3f,
    // How far a shadow ray goes. Onward, the density of the direction; or 0 if no shadow ray could have taken it.
    measure: f32,
    // The light that it brings if nothing blocks it; or onward, the throughput. With none, there is no ray.
    weight: vec3f,
    // The group of instances that it passes through; or onward, the state.
    word: u32,
}

struct Path {
    origin: vec3f,
    // Of the triangle, on the side that the path came from.
    plane: vec3f,
    // How far along that rays start: in front, in front if they graze it, and behind.
    offsets: vec3f,
    light: vec3f,
    // Where its light goes at the end.
    slot: u32,
    key: u32,
    // The metres that it stands for across its way, and what each metre adds.
    cone: vec2f,
    media: vec4u,
    onward: Leg,
    to_light: Leg,
    to_glow: Leg,
}

fn load_tracing() {
    tracing = tracing_data;
}

// Eight bits of each are enough, but not the range of a half float.
fn pack_pair(pair: vec2f) -> u32 {
    return (bitcast<u32>(pair.x) & 0xffff0000u) | (bitcast<u32>(pair.y) >> 16);
}

fn unpack_pair(word: u32) -> vec2f {
    return bitcast<vec2f>(vec2(word & 0xffff0000u, word << 16));
}

fn leg_at(index: u32, leg: u32) -> Leg {
    let aim = bitcast<vec4f>(table_words(paths, PATH_TEXELS * index + 2 * leg));
    let load = table_words(paths, PATH_TEXELS * index + 2 * leg + 1);
    return Leg(aim.xyz, aim.w, bitcast<vec3f>(load.xyz), load.w);
}

fn path_at(index: u32) -> Path {
    let start = table_words(paths, PATH_TEXELS * index + 6);
    let sum = table_words(paths, PATH_TEXELS * index + 7);
    let rest = table_words(paths, PATH_TEXELS * index + 8);
    var path: Path;
    path.origin = bitcast<vec3f>(start.xyz);
    path.plane = unit(unfolded(unpack2x16snorm(start.w)));
    path.offsets = vec3(unpack_pair(rest.z), bitcast<f32>(rest.w));
    path.light = bitcast<vec3f>(sum.xyz);
    path.slot = sum.w;
    path.key = rest.x;
    path.cone = unpack_pair(rest.y);
    path.onward = leg_at(index, ONWARD);
    @if(MEDIA) { path.media = table_words(paths, PATH_TEXELS * index + 9); }
    @if(LIGHTS) { path.to_light = leg_at(index, TO_LIGHT); }
    @if(GLOWS) { path.to_glow = leg_at(index, TO_GLOW); }
    return path;
}

fn store_leg(index: u32, place: u32, leg: Leg) {
    textureStore(paths_out, table_place(PATH_TEXELS * index + 2 * place), bitcast<vec4u>(vec4(leg.direction, leg.measure)));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 2 * place + 1), vec4(bitcast<vec3u>(leg.weight), leg.word));
}

fn store_path(index: u32, path: Path) {
    @if(LIGHTS) { store_leg(index, TO_LIGHT, path.to_light); }
    @if(GLOWS) { store_leg(index, TO_GLOW, path.to_glow); }
    store_leg(index, ONWARD, path.onward);
    textureStore(paths_out, table_place(PATH_TEXELS * index + 6), vec4(bitcast<vec3u>(path.origin), pack2x16snorm(octahedral(path.plane))));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 7), vec4(bitcast<vec3u>(path.light), path.slot));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 8), vec4(path.key, pack_pair(path.cone), pack_pair(path.offsets.xy), bitcast<u32>(path.offsets.z)));
    @if(MEDIA) { textureStore(paths_out, table_place(PATH_TEXELS * index + 9), path.media); }
}

// A ray that grazes a facet starts on the smooth surface that the facet stands for (Hanika 2021).
fn ray_start(path: Path, direction: vec3f) -> vec3f {
    let rise = dot(direction, path.plane);
    return path.origin + path.plane * select(path.offsets.x + path.offsets.y * saturate(1.0 - 4.0 * rise), path.offsets.z, rise < 0.0);
}

// The power heuristic (Veach 1997): the share of the way to sample that has the first density.
fn fair_share(own: f32, other: f32) -> f32 {
    let ratio = min(other / max(own, 1e-20), 1e15);
    return 1.0 / (1.0 + ratio * ratio);
}

// Light as a path may bring it. What is not a number counts for nothing.
fn limited(light: vec3f, path: Path) -> vec3f {
    let size = abs(light.r) + abs(light.g) + abs(light.b);
    let is_indirect = path.cone.y >= BLURRED_SPREAD && (path.onward.word & 1023) > 1;
    let kept = light * select(1.0, min(3.0 * tracing.ceiling / max(size, 1e-20), 1.0), is_indirect);
    return select(vec3(0.0), kept, bitcast<u32>(size) < 0x7f000000);
}
