// What shading leaves of each group for the passes that look across the picture.
import package::lib::geometry::unpack_direction;
import package::lib::math::{octahedral, unit, unpack_light};

var bounce_weights: texture_2d_array<u32>;
var gloss: texture_2d_array<u32>;

struct Bounce {
    // What it returns of the light from its occluders.
    weight: vec3f,
    // The share of its light that is its own glow; or -1 if it lights nothing.
    glow: f32,
    // Tells surfaces apart: its normal's parts to the right and up, a byte each, and then the logarithm of its depth.
    guide: u32,
}

fn pack_bounce(weight: vec3f, glow: f32, lean: vec2f, depth: f32) -> vec4u {
    let guide = pack4x8unorm(vec4(0.5 + 0.5 * lean, 0.0, 0.0)) | (u32(clamp(log2(depth) * 2048.0 + 24576.0, 0.0, 65535.0)) << 16);
    return vec4(pack4x8unorm(vec4(sqrt(saturate(weight)), 0.5 + 0.5 * glow)), guide, 0, 0);
}

fn bounce_at(pixel: vec2u, sample: u32) -> Bounce {
    let words = textureLoad(bounce_weights, pixel, sample, 0).xy;
    let first = unpack4x8unorm(words.x);
    return Bounce(first.rgb * first.rgb, 2.0 * first.a - 1.0, words.y);
}

// The mean radiance of a surface's occluders, from those of four texels that lie on it. `at` is in texels.
fn bounced_light(image: texture_2d<u32>, at: vec2f, last: vec2i, guide: u32) -> vec3f {
    let low = clamp(vec2i(floor(at)), vec2(0), last);
    let high = min(low + 1, last);
    let texels = array(textureLoad(image, low, 0).xy, textureLoad(image, vec2(high.x, low.y), 0).xy, textureLoad(image, vec2(low.x, high.y), 0).xy, textureLoad(image, high, 0).xy);
    let guides = vec4(texels[0].y, texels[1].y, texels[2].y, texels[3].y);
    let right = vec4f(guides & vec4(255)) - f32(guide & 255);
    let up = vec4f((guides >> vec4(8)) & vec4(255)) - f32((guide >> 8) & 255);
    let away = vec4f(guides >> vec4(16)) - f32(guide >> 16);
    let gaps = 1.0 + (right * right + up * up) / 900.0 + away * away / 500.0;
    let share = clamp(at - vec2f(low), vec2(0.01), vec2(0.99));
    let weights = vec2(1.0 - share.x, share.x).xyxy * vec2(1.0 - share.y, share.y).xxyy / (gaps * gaps);
    let light = mat4x3(unpack_light(texels[0].x), unpack_light(texels[1].x), unpack_light(texels[2].x), unpack_light(texels[3].x));
    return light * weights / dot(weights, vec4(1.0));
}

struct Gloss {
    // What it returns of a reflection, and what shading made of that.
    weight: vec3f,
    given: vec3f,
    roughness: f32,
    normal: vec3f,
    // How ripples move the reflection, right and down.
    shift: vec2f,
}

fn pack_gloss(own: Gloss) -> vec4u {
    let given = min(own.given, vec3(6e4));
    let rest = (pack2x16float(given.bb) & 0xffff) | (pack4x8snorm(vec4(0.0, 0.0, sign(own.shift) * sqrt(abs(own.shift)))));
    return vec4(pack4x8unorm(vec4(sqrt(own.weight), own.roughness)), pack2x16float(given.rg), rest, pack2x16snorm(octahedral(own.normal)));
}

fn gloss_at(pixel: vec2u, sample: u32) -> Gloss {
    let words = textureLoad(gloss, pixel, sample, 0);
    let first = unpack4x8unorm(words.x);
    let shift = unpack4x8snorm(words.z).zw;
    return Gloss(first.rgb * first.rgb, vec3(unpack2x16float(words.y), unpack2x16float(words.z).x), first.a, unit(unpack_direction(words.w)), shift * abs(shift));
}
