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
var prefiltered: texture_cube<f32>;
var trilinear_sampler: sampler;

fn level_for(roughness: f32) -> f32 {
    return environment.last_level * pow(max(roughness, 1e-6), LEVEL_EXPONENT);
}

// The roughness of the round lobe that has the solid angle of a slanted one, which narrows from side to side.
// A very rough lobe fills the hemisphere at any slant.
fn slanted_roughness(roughness: f32, cos_view: f32) -> f32 {
    return roughness * mix(sqrt(sqrt(cos_view)), 1.0, roughness);
}

// Good to 2e-6 rad (a minimax polynomial), at a third of the built-in's cost.
fn angle_of(y: f32, x: f32) -> f32 {
    let t = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let s = t * t;
    let octant = t * (0.99997726 + s * (-0.33262347 + s * (0.19354346 + s * (-0.11643287 + s * (0.05265332 - s * 0.0117212)))));
    let quadrant = select(octant, 0.5 * PI - octant, abs(y) > abs(x));
    let half = select(quadrant, PI - quadrant, x < 0.0);
    return select(half, -half, y < 0.0);
}

// The middle of the map is +X, and a quarter further right is +Z.
fn equirect_uv(direction: vec3f) -> vec2f {
    return vec2(angle_of(direction.z, direction.x) / TAU + 0.5, angle_of(length(direction.xz), direction.y) / PI);
}
