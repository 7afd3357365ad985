// Sobol's first two dimensions, shuffled and scrambled anew for each use (Burley 2020). Pixels take their samples from
// one sequence along a Z curve, so neighbours' errors cancel (Ahmed and Wonka 2020).
import package::lib::math::hash_bits;
import package::trace::path::tracing;

// Each bit is flipped by a hash of those below it.
fn scrambled(bits: vec2u, seed: vec2u) -> vec2u {
    var x = bits ^ (bits * 0x3d20adea);
    x = (x + seed) * ((seed >> vec2(16)) | vec2(1));
    x ^= x * 0x05526c56;
    return x ^ (x * 0x53a22864);
}

// A sample's place in the sequence, with its bits reversed.
fn sample_key(pixel: vec2u, sample: u32) -> u32 {
    var spread = pixel & vec2(0xffff);
    spread = (spread | (spread << vec2(8))) & vec2(0x00ff00ff);
    spread = (spread | (spread << vec2(4))) & vec2(0x0f0f0f0f);
    spread = (spread | (spread << vec2(2))) & vec2(0x33333333);
    spread = (spread | (spread << vec2(1))) & vec2(0x55555555);
    return reverseBits(((spread.x | (spread.y << 1)) << tracing.sample_bits) | sample);
}

// From 0 to under 1.
fn random_pair(key: u32, purpose: u32) -> vec2f {
    let seed = hash_bits(vec3(purpose, tracing.seed, 1));
    let index = reverseBits(scrambled(vec2(key), vec2(seed)).x);
    // The second dimension's matrix is Pascal's triangle.
    var second = index ^ ((index >> 1) & 0x55555555);
    second ^= (second >> 2) & 0x33333333;
    second ^= (second >> 4) & 0x0f0f0f0f;
    second ^= (second >> 8) & 0x00ff00ff;
    second ^= second >> 16;
    let seeds = vec2(seed >> 7, seed >> 13) ^ (seed * vec2u(0x9e3779b1u, 0x85ebca6bu));
    return vec2f(reverseBits(scrambled(vec2(index, second), seeds)) >> vec2(8)) / 16777216.0;
}
