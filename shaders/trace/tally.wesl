// What the renders of a traced picture have found so far, pixel by pixel.
import package::lib::math::{luminance, octahedral, unfolded, unit};

// Three layers, as `add_to_tally` packs them.
var tally: texture_storage_2d_array<rgba32uint, read>;
var tally_out: texture_storage_2d_array<rgba32uint, write>;
// For each sample, as `pack_look` makes it.
var looks: texture_storage_2d_array<rgba32uint, read>;
// 1 where a pixel takes further renders; and where that picture starts in the frame.
var unsettled: texture_storage_2d<r32uint, read>;
var<uniform> tile_corner: vec4u;

// What tells surfaces apart without noise.
struct Look {
    albedo: vec3f,
    // The share of it that is traced.
    traced: f32,
    normal: vec3f,
    depth: f32,
}

struct Tally {
    // Premultiplied.
    mean: vec4f,
    // The squared differences from that, summed over the renders.
    squares: f32,
    count: f32,
    look: Look,
}

fn pack_look(look: Look) -> vec4u {
    return vec4(pack4x8unorm(vec4(sqrt(saturate(look.albedo)), look.traced)), pack2x16snorm(octahedral(look.normal)), bitcast<u32>(look.depth), 0);
}

fn unpack_look(words: vec3u) -> Look {
    let first = unpack4x8unorm(words.x);
    return Look(first.rgb * first.rgb, first.a, unit(unfolded(unpack2x16snorm(words.y))), bitcast<f32>(words.z));
}

fn mixed_looks(a: Look, b: Look, share: f32) -> Look {
    return Look(mix(a.albedo, b.albedo, share), mix(a.traced, b.traced, share), mix(a.normal, b.normal, share), mix(a.depth, b.depth, share));
}

// `pixel` is in the frame.
fn is_unsettled(pixel: vec2u) -> bool {
    @if(ADAPTIVE) return textureLoad(unsettled, pixel - tile_corner.xy).x != 0;
    @if(!ADAPTIVE) return true;
}

fn tally_at(pixel: vec2u) -> Tally {
    let sums = bitcast<vec4f>(textureLoad(tally, pixel, 1));
    let halves = textureLoad(tally, pixel, 2);
    let normal = vec3(unpack2x16snorm(halves.z), unpack2x16snorm(halves.w).x);
    let look = Look(vec3(unpack2x16unorm(halves.x), unpack2x16unorm(halves.y).x), unpack2x16unorm(halves.y).y, normal, sums.z);
    return Tally(bitcast<vec4f>(textureLoad(tally, pixel, 0)), sums.x, sums.y, look);
}

// Of its mean. One render tells nothing, and is taken to be all noise.
fn variance_of(own: Tally) -> f32 {
    return select(own.squares / (own.count * max(own.count - 1.0, 1.0)), dot(own.mean.rgb, own.mean.rgb) / 3.0, own.count < 1.5);
}

// The square of its error, on the scale of `render.trace.noise`.
fn error_at(pixel: vec2u) -> f32 {
    return bitcast<f32>(textureLoad(tally, pixel, 1).w);
}

fn add_to_tally(pixel: vec2u, color: vec4f, look: Look, counts: bool) {
    var own: Tally;
    @if(READ_SUM) { own = tally_at(pixel); }
    own.count += f32(counts);
    let share = f32(counts) / own.count;
    let change = select(vec4(0.0), color - own.mean, counts);
    // Welford 1962.
    own.mean += change * share;
    own.squares += dot(change * change, vec4(1.0 / 3.0)) * (1.0 - share);
    if counts { own.look = mixed_looks(own.look, look, share); }
    // The eye tells differences apart as the root of the light does, and past white as its logarithm.
    let light = max(luminance(own.mean.rgb), max(0.002, 0.2 - 0.2 * own.mean.a));
    textureStore(tally_out, pixel, 0, bitcast<vec4u>(own.mean));
    textureStore(tally_out, pixel, 1, bitcast<vec4u>(vec4(own.squares, own.count, own.look.depth, variance_of(own) / max(light, light * light))));
    let rest = vec2(own.look.albedo.b, own.look.traced);
    textureStore(tally_out, pixel, 2, vec4(pack2x16unorm(own.look.albedo.rg), pack2x16unorm(rest), pack2x16snorm(own.look.normal.xy), pack2x16snorm(own.look.normal.zz)));
}
