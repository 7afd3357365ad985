// A path between two of its vertices: what it has gathered, and up to three rays that leave the last.
import package::lib::table::{Table, table_floats, table_place, table_words};

// As in `render/trace/paths.rs`.
const PATH_TEXELS: u32 = 12;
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
// In a shadow ray's word, above its group.
const STOPPED_BY_SOLIDS: u32 = 1u << 31;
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
var paths: Table;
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
    // Where the onward ray starts, once it has been stored.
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
    // With a w of 1, the point in the air that the last starts from.
    mote: vec4f,
}

fn load_tracing() {
    tracing = tracing_data;
}

// Bit 0 of a byte for each ray that it has.
fn legs_of(index: u32) -> u32 {
    return table_words(paths, PATH_TEXELS * index + 10).z;
}

fn weight_at(index: u32, leg: u32) -> vec3f {
    return table_floats(paths, PATH_TEXELS * index + 3 * leg + 2).rgb;
}

// Without its shadow rays.
fn path_at(index: u32) -> Path {
    let start = table_words(paths, PATH_TEXELS * index + 3 * ONWARD);
    let aim = table_floats(paths, PATH_TEXELS * index + 3 * ONWARD + 1);
    let sum = table_words(paths, PATH_TEXELS * index + 9);
    let rest = table_words(paths, PATH_TEXELS * index + 10);
    var path: Path;
    path.origin = bitcast<vec3f>(start.xyz);
    path.light = bitcast<vec3f>(sum.xyz);
    path.slot = sum.w;
    path.key = rest.x;
    path.cone = bitcast<vec2f>(rest.yw);
    path.onward = Leg(aim.xyz, aim.w, weight_at(index, ONWARD), start.w);
    @if(MEDIA) { path.media = table_words(paths, PATH_TEXELS * index + 11); }
    return path;
}

// Gives its bit for `legs_of`.
fn store_leg(index: u32, place: u32, path: Path, leg: Leg) -> u32 {
    let measure = select(0.999 * leg.measure - 2.0 * (path.offsets.x + path.offsets.y), leg.measure, place == ONWARD);
    let start = select(ray_start(path, leg.direction), path.mote.xyz, place == TO_GLOW && path.mote.w != 0.0);
    textureStore(paths_out, table_place(PATH_TEXELS * index + 3 * place), vec4(bitcast<vec3u>(start), leg.word));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 3 * place + 1), bitcast<vec4u>(vec4(leg.direction, measure)));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 3 * place + 2), bitcast<vec4u>(vec4(leg.weight, 0.0)));
    return u32(any(leg.weight != vec3(0.0))) << (8 * place);
}

fn store_path(index: u32, path: Path) {
    var legs = store_leg(index, ONWARD, path, path.onward);
    @if(LIGHTS) { legs |= store_leg(index, TO_LIGHT, path, path.to_light); }
    @if(GLOWS) { legs |= store_leg(index, TO_GLOW, path, path.to_glow); }
    textureStore(paths_out, table_place(PATH_TEXELS * index + 9), vec4(bitcast<vec3u>(path.light), path.slot));
    textureStore(paths_out, table_place(PATH_TEXELS * index + 10), vec4(path.key, bitcast<u32>(path.cone.x), legs, bitcast<u32>(path.cone.y)));
    @if(MEDIA) { textureStore(paths_out, table_place(PATH_TEXELS * index + 11), path.media); }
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
