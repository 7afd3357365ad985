import package::lib::math::{PI, TAU};

// Roughness = (level / last level) ^ (1 / this), which gives each level the resolution that its lobe needs.
const LEVEL_EXPONENT: f32 = 0.65;

struct Environment {
    map_from_world: mat3x3f,
    // From texels to exposed radiance.
    tint: vec3f,
    last_level: f32,
    backdrop_tint: vec3f,
    backdrop_level: f32,
}

var<uniform> environment: Environment;
var equirect: texture_2d<f32>;
var equirect_sampler: sampler;

// The middle of the map is +X, and a quarter further right is +Z.
fn equirect_uv(direction: vec3f) -> vec2f {
    let around = atan2(direction.z, select(direction.x, 1e-20, direction.x == 0.0));
    return vec2(around / TAU + 0.5, atan2(length(direction.xz), direction.y) / PI);
}
