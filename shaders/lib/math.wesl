const PI: f32 = 3.14159265;
const TAU: f32 = 6.28318531;
// By the golden angle, so that points on a spiral lie evenly.
const GOLDEN_TURN = mat2x2f(-0.7373689, 0.6754903, -0.6754903, -0.7373689);

fn square(x: f32) -> f32 {
    return x * x;
}

fn max3(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// Zero stays zero.
fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-36));
}

// Interleaved gradient noise (Jimenez 2014), from 0 to 1.
fn gradient_noise(pixel: vec2f) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}

// Columns: two tangents and the normal (Duff et al. 2017).
fn basis_around(n: vec3f) -> mat3x3f {
    let s = select(-1.0, 1.0, n.z >= 0.0);
    let a = -1.0 / (s + n.z);
    let b = n.x * n.y * a;
    return mat3x3(vec3(1.0 + s * n.x * n.x * a, s * b, -s * n.x), vec3(b, s + n.y * n.y * a, -n.y), n);
}

// A texel's turn, from 0 to 15, in a 4x4 Bayer matrix.
fn bayer_order(texel: vec2u) -> u32 {
    let cell = texel & vec2(3);
    let mixed = cell.x ^ cell.y;
    return ((mixed & 1) << 3) | ((cell.y & 1) << 2) | (mixed & 2) | (cell.y >> 1);
}

fn hash_bits(keys: vec3u) -> u32 {
    var state = dot(keys, vec3u(0x8da6b343, 0xd8163841, 0xcb1ab31f));
    state = (state ^ (state >> 16)) * 0x7feb352d;
    state = (state ^ (state >> 15)) * 0x846ca68bu;
    return state ^ (state >> 16);
}

// Four numbers from 0 to 1, of eight bits each.
fn hash4(keys: vec3u) -> vec4f {
    return unpack4x8unorm(hash_bits(keys));
}

// To add to a loop's bound; `own` is any finite value of the thread. If a bound is a plain uniform, Mesa bakes
// uniforms into the shader, and compiles it again whenever one of them changes.
fn hidden_zero(own: f32) -> u32 {
    return u32(own > 3e38);
}

// A direction's place in the square within 1 of the origin, and back. The way back does not give length 1.
fn octahedral(direction: vec3f) -> vec2f {
    let flat = direction / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-30);
    return select(flat.xy, (1.0 - abs(flat.yx)) * select(vec2(1.0), vec2(-1.0), flat.xy < vec2(0.0)), flat.z < 0.0);
}

fn unfolded(folded: vec2f) -> vec3f {
    let z = 1.0 - abs(folded.x) - abs(folded.y);
    return vec3(folded + select(vec2(1.0), vec2(-1.0), folded < vec2(0.0)) * min(z, 0.0), z);
}

// Three bytes and an exponent that they share.
fn pack_light(light: vec3f) -> u32 {
    let exponent = clamp(bitcast<u32>(max(max3(light), 0.0)) >> 23, 10, 250) + 1;
    return pack4x8unorm(vec4(light / bitcast<f32>(exponent << 23), 0.0)) | (exponent << 24);
}

fn unpack_light(word: u32) -> vec3f {
    return unpack4x8unorm(word).rgb * bitcast<f32>((word >> 24) << 23);
}
