// Convolves an equirectangular map with a GGX lobe, into one level of a cube (Karis 2013).
// Narrow lobes are sampled from mipmaps (Křivánek and Colbert 2008). Wide ones sum every texel of a small
// level, which is free of noise and keeps the sun's power. At roughness 1 the lobe is the cosine.
import package::lib::brdf::ggx_distribution;
import package::lib::environment::{equirect, equirect_uv};
import package::lib::math::{GOLDEN_TURN, PI, TAU, basis_around, square, hidden_zero, unit};

struct Level {
    alpha: f32,
    // Zero for the sum over texels.
    samples: u32,
    // The source level that is summed.
    summed_level: u32,
    unused: u32,
}

var<uniform> level: Level;
var wrapping_sampler: sampler;
var faces: texture_storage_2d_array<rgba16float, write>;

fn cube_direction(face: u32, at: vec2f) -> vec3f {
    let side = select(1.0, -1.0, (face & 1) == 1);
    let x = vec3(side, -at.y, -at.x * side);
    let y = vec3(at.x, side, at.y * side);
    let z = vec3(at.x * side, -at.y, side);
    return normalize(select(select(z, y, face < 4), x, face < 2));
}

fn store(thread: vec2u, face: u32, sum: vec4f) {
    textureStore(faces, thread, face, vec4(sum.rgb / sum.w, 1.0));
}

fn face_position(thread: vec2u) -> vec2f {
    return (vec2f(thread) + 0.5) / vec2f(textureDimensions(faces)) * 2.0 - 1.0;
}

// A thread takes the same texel of all six faces, so that each load serves six times.
@if(SUMMED)
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let mip = level.summed_level;
    let extent = textureDimensions(equirect, mip);
    let narrowing = 0.5 * (square(level.alpha) - 1.0);
    let step = TAU / f32(extent.x);
    let turn = mat2x2(cos(step), sin(step), -sin(step), cos(step));
    var normals: array<vec3f, 6>;
    var sums: array<vec4f, 6>;
    for (var face = 0u; face < 6; face++) { normals[face] = cube_direction(face, face_position(thread.xy)); }
    for (var y = 0u; y < extent.y; y++) {
        let polar = (f32(y) + 0.5) / f32(extent.y) * PI;
        let height = cos(polar);
        let girth = sin(polar);
        var around = vec2(cos(0.5 * step - PI), sin(0.5 * step - PI)) * girth;
        for (var x = 0u; x < extent.x; x++) {
            let texel = vec4(textureLoad(equirect, vec2(x, y), mip).rgb, 1.0) * girth;
            for (var face = 0u; face < 6; face++) {
                // GGX at the half-way vector, up to a factor.
                let cosine = dot(normals[face], vec3(around.x, height, around.y));
                sums[face] += texel * (max(cosine, 0.0) / square((1.0 + cosine) * narrowing + 1.0));
            }
            around = turn * around;
        }
    }
    for (var face = 0u; face < 6; face++) { store(thread.xy, face, sums[face]); }
}

@if(!SUMMED)
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let basis = basis_around(cube_direction(thread.z, face_position(thread.xy)));
    let extent = vec2f(textureDimensions(equirect));
    let source_angle = TAU * PI / (extent.x * extent.y);
    let texel_angle = 4.0 * PI / (6.0 * square(f32(textureDimensions(faces).x)));
    let alpha = level.alpha;
    let samples = f32(level.samples + hidden_zero(basis[2].x));
    var around = vec2(1.0, 0.0);
    var sum = vec4(0.0);
    for (var index = 0.5; index < samples; index += 1.0) {
        // A Fibonacci spiral of half-way vectors. A mirror takes its centre alone.
        let half_way = unit(vec3(around * alpha * sqrt(index / (samples - index)), 1.0));
        let toward = 2.0 * half_way.z * half_way - vec3(0.0, 0.0, 1.0);
        let sample_angle = 4.0 / (samples * ggx_distribution(vec3(0.0, 0.0, 1.0), half_way, max(alpha, 1e-4)));
        let mip = 0.5 * log2(max(sample_angle, 0.4 * texel_angle) / source_angle);
        sum += vec4(textureSampleLevel(equirect, wrapping_sampler, equirect_uv(basis * toward), mip).rgb, 1.0) * max(toward.z, 0.0);
        around = GOLDEN_TURN * around;
    }
    store(thread.xy, thread.z, sum);
}
