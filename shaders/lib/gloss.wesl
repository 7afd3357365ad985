// What shading leaves of each group for the passes that look across the picture.
import package::lib::geometry::unpack_direction;
import package::lib::math::{octahedral, unit};

// The square root of what a surface returns of the light from its occluders. Alpha is 0 if it lights nothing itself.
var bounce_weights: texture_2d_array<f32>;
var gloss: texture_2d_array<u32>;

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
