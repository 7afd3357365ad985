// Convolves an equirectangular map with a GGX lobe, into one level of a cube (Karis 2013).
// Narrow lobes are sampled from mipmaps (Křivánek and Colbert 2008). Wide ones sum every texel of a small
// level, which is free of noise and keeps the sun's power. At roughness 1 the lobe is the cosine.
import package::lib::brdf::ggx_distribution;
import package::lib::environment::{equirect, equirect_sampler, equirect_uv};
import package::lib::math::{PI, TAU, basis_around, square, unit};

struct Level {
    alpha: f32,
    // Zero for the sum over texels.
    samples: u32,
    // The source level that is summed.
    summed_level: u32,
    unused: u32,
}

var<uniform> level: Level;
var faces: texture_storage_2d_array<rgba16float, write>;

fn cube_direction(face: u32, at: vec2f) -> vec3f {
    let side = select(1.0, -1.0, (face & 1) == 1);
    let x = vec3(side, -at.y, -at.x * side);
    let y = vec3(at.x, side, at.y * side);
    let z = vec3(at.x * side, -at.y, side);
    return normalize(select(select(z, y, face < 4), x, face < 2));
}

@if(SUMMED)
fn convolve(normal: vec3f, size: f32) -> vec4f {
    let extent = textureDimensions(equirect, level.summed_level);
    var sum = vec4(0.0);
    for (var y = 0u; y < extent.y; y++) {
        let polar = (f32(y) + 0.5) / f32(extent.y) * PI;
        let step = TAU / f32(extent.x);
        let turn = mat2x2(cos(step), sin(step), -sin(step), cos(step));
        var around = vec2(cos(0.5 * step - PI), sin(0.5 * step - PI));
        for (var x = 0u; x < extent.x; x++) {
            let cosine = dot(normal.xz, around) * sin(polar) + normal.y * cos(polar);
            // GGX at the half-way vector, up to a factor.
            let lobe = 1.0 / square(0.5 * (1.0 + cosine) * (square(level.alpha) - 1.0) + 1.0);
            sum += vec4(textureLoad(equirect, vec2(x, y), level.summed_level).rgb, 1.0) * (lobe * max(cosine, 0.0) * sin(polar));
            around = turn * around;
        }
    }
    return sum;
}

@if(!SUMMED)
fn convolve(normal: vec3f, size: f32) -> vec4f {
    let basis = basis_around(normal);
    let extent = vec2f(textureDimensions(equirect));
    let source_angle = TAU * PI / (extent.x * extent.y);
    let texel_angle = 4.0 * PI / (6.0 * size * size);
    var sum = vec4(0.0);
    for (var index = 0u; index < level.samples; index++) {
        // A Fibonacci spiral of half-way vectors. A mirror takes its centre alone.
        let share = (f32(index) + 0.5) / f32(level.samples);
        let tan_squared = square(level.alpha) * share / (1.0 - share);
        let half_way = unit(vec3(vec2(cos(f32(index) * 2.399963), sin(f32(index) * 2.399963)) * sqrt(tan_squared), 1.0));
        let toward = 2.0 * half_way.z * half_way - vec3(0.0, 0.0, 1.0);
        let sample_angle = 4.0 / (f32(level.samples) * ggx_distribution(vec3(0.0, 0.0, 1.0), half_way, max(level.alpha, 1e-4)));
        let mip = 0.5 * log2(max(1.5 * sample_angle, 0.5 * texel_angle) / source_angle);
        sum += vec4(textureSampleLevel(equirect, equirect_sampler, equirect_uv(basis * toward), mip).rgb, 1.0) * max(toward.z, 0.0);
    }
    return sum;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = f32(textureDimensions(faces).x);
    let sum = convolve(cube_direction(thread.z, (vec2f(thread.xy) + 0.5) / size * 2.0 - 1.0), size);
    textureStore(faces, thread.xy, thread.z, vec4(sum.rgb / sum.w, 1.0));
}
