// Depth of field, at half size. SPLIT parts the picture into what is before the plane of focus and the rest, and HALVE
// makes coarser levels of both. The last pass gathers every texel within a circle, from a level at which those are few, so
// it has no noise. A texel knows where its light is centred and how far that spreads, which keeps the discs of highlights round.
import package::lib::film::{film_pixel, film, guide_in, guides, polygon_length};
import package::lib::math::luminance;

// The most texels that a circle's radius spans.
const WIDEST: f32 = 5.0;

struct Defocus {
    // 0 for a circle.
    blades: f32,
    // Of the opening, for a radius of 1.
    area: f32,
    // Pixels along a tile.
    tile: f32,
    last_level: f32,
}

struct Spot {
    color: vec4f,
    weight: f32,
    // In pixels of half size.
    radius: f32,
    // From the texel's middle, in texels.
    center: vec2f,
}

var<uniform> defocus: Defocus;
var tiles: texture_2d<f32>;
var near_spots: texture_2d<u32>;
var far_spots: texture_2d<u32>;
var near_spots_out: texture_storage_2d<rgba32uint, write>;
var far_spots_out: texture_storage_2d<rgba32uint, write>;
var near_out: texture_storage_2d<rgba16float, write>;
var far_out: texture_storage_2d<rgba16float, write>;
var cover_out: texture_storage_2d<rgba16float, write>;

fn spot_in(spots: texture_2d<u32>, texel: vec2i, level: i32) -> Spot {
    let words = textureLoad(spots, texel, level);
    let terms = unpack2x16float(words.z);
    return Spot(vec4(unpack2x16float(words.x), unpack2x16float(words.y)), terms.x, terms.y, unpack2x16snorm(words.w));
}

// Sums of weighted colours; of weights; and of the radii and the places of lights, with the lights in z.
struct Sums {
    color: vec4f,
    terms: vec2f,
    place: vec3f,
}

fn added(sums: Sums, spot: Spot, quarter: vec2i) -> Sums {
    let light = spot.weight * (luminance(spot.color.rgb) + 0.02);
    let place = vec3(0.5 * (vec2f(quarter) + spot.center) - 0.25, 1.0) * light;
    return Sums(sums.color + spot.color * spot.weight, sums.terms + vec2(spot.weight, spot.radius * light), sums.place + place);
}

fn packed(sums: Sums) -> vec4u {
    let share = 1.0 / max(sums.terms.x, 1e-20);
    let color = sums.color * share;
    let center = pack2x16snorm(sums.place.xy / max(sums.place.z, 1e-20));
    return vec4(pack2x16float(color.rg), pack2x16float(color.ba), pack2x16float(sums.terms * vec2(0.25, 1.0 / max(sums.place.z, 1e-20))), center);
}

@if(SPLIT || HALVE)
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = vec2i(min(thread.xy, textureDimensions(far_spots_out) - 1));
    @if(SPLIT) let size = vec2i(textureDimensions(film));
    var near = Sums();
    var far = Sums();
    for (var index = 0; index < 4; index++) {
        let quarter = vec2(index & 1, index >> 1);
        @if(SPLIT) {
            let color = film_pixel(2 * texel + quarter, size);
            let blur = guide_in(guides, 2 * texel + quarter, size).blur;
            let before = smoothstep(0.5, 2.0, -blur);
            // Less what the work at half size blurs by itself.
            let radius = 0.5 * sqrt(max(blur * blur - 2.4, 0.01));
            near = added(near, Spot(color, before, radius, vec2(0.0)), quarter);
            // What is sharp must not bleed into the blur behind it, and may still fill in behind the near blur.
            far = added(far, Spot(color, (1.0 - before) * max(sqrt(smoothstep(0.5, 2.0, blur)), 0.004), radius, vec2(0.0)), quarter);
        }
        @if(HALVE) {
            near = added(near, spot_in(near_spots, 2 * texel + quarter, 0), quarter);
            far = added(far, spot_in(far_spots, 2 * texel + quarter, 0), quarter);
        }
    }
    textureStore(near_spots_out, texel, packed(near));
    textureStore(far_spots_out, texel, packed(far));
}

// The sum of the colours whose discs cover a point, each over its area, and that of their weights. Radii are held to a range.
// `flip` is -1 where the opening shows upside down.
fn gathered(spots: texture_2d<u32>, point: vec2f, range: vec2f, flip: f32, lens: Defocus) -> mat2x4f {
    let level = clamp(ceil(log2(max(range.y, 1e-6) / WIDEST)), 0.0, lens.last_level);
    let scale = exp2(-level);
    let middle = point * scale - 0.5;
    let last = vec2i(textureDimensions(spots)) / i32(exp2(level) + 0.5) - 1;
    let radii = max(range * scale, vec2(0.8));
    let reach = select(-1.0, radii.y + 0.9, range.y > 0.0);
    let sharpness = select(1.0, 1.5, level > 0.0);
    var sums = mat2x4f();
    for (var y = ceil(middle.y - reach); y <= middle.y + reach; y += 1.0) {
        let across = sqrt(max(reach * reach - (y - middle.y) * (y - middle.y), 0.0));
        for (var x = ceil(middle.x - across); x <= middle.x + across; x += 1.0) {
            let spot = spot_in(spots, clamp(vec2i(vec2(x, y)), vec2(0), last), i32(level));
            let radius = clamp(spot.radius * scale, radii.x, radii.y);
            let offset = (middle - vec2(x, y) - spot.center) * flip;
            @if(BLADES) let distance = polygon_length(offset, lens.blades);
            @if(!BLADES) let distance = length(offset);
            let weight = spot.weight * saturate((radius - distance) * sharpness + 0.5) / (lens.area * radius * radius + 0.2);
            sums += mat2x4(spot.color * weight, vec4(weight));
        }
    }
    return sums;
}

@if(!SPLIT && !HALVE)
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let lens = defocus;
    let texel = vec2i(min(thread.xy, textureDimensions(far_out) - 1));
    let point = vec2f(texel) + 0.5;
    let own = array(spot_in(near_spots, texel, 0), spot_in(far_spots, texel, 0));
    let widest = 0.5 * textureLoad(tiles, min(vec2u(2.0 * point / lens.tile), textureDimensions(tiles) - 1), 0).z;
    let near = gathered(near_spots, point, vec2(0.0, widest * f32(widest > 0.25)), -1.0, lens);
    // Behind what is near, all that lies around stands for what it hides.
    let hidden = own[0].radius * f32(own[0].weight > 0.5);
    let far = gathered(far_spots, point, vec2(hidden, max(max(hidden, own[1].radius), 1e-3)), 1.0, lens);
    let before = near[0] / max(near[1].x, 1e-20);
    let cover = saturate(near[1].x);
    textureStore(near_out, texel, before * cover);
    textureStore(far_out, texel, select(before, far[0] / far[1].x, far[1].x > 1e-12));
    textureStore(cover_out, texel, vec4(cover));
}
