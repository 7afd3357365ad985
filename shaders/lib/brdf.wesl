// GGX, in terms of alpha = roughness squared.
import package::lib::math::{PI, TAU, square, unit};

// The sine comes from a cross product, since 1 - cos^2 loses a mirror's narrow lobe to rounding.
fn ggx_distribution(normal: vec3f, half_way: vec3f, alpha: f32) -> f32 {
    let across = cross(normal, half_way);
    return square(alpha / (dot(across, across) + square(dot(normal, half_way) * alpha))) / PI;
}

// Height-correlated Smith masking over 4 cos cos (Heitz 2014).
fn ggx_visibility(cos_view: f32, cos_light: f32, alpha: f32) -> f32 {
    let a2 = alpha * alpha;
    let seen = cos_light * sqrt(cos_view * cos_view * (1.0 - a2) + a2);
    let lit = cos_view * sqrt(cos_light * cos_light * (1.0 - a2) + a2);
    return 0.5 / max(seen + lit, 1e-6);
}

fn schlick_weight(cosine: f32) -> f32 {
    return square(square(1.0 - cosine)) * (1.0 - cosine);
}

// What leaves after more than one bounce between microfacets (Fdez-Agüera 2019).
// `albedo` is the scale and the bias that give one bounce's from f0.
fn multiple_scattering(f0: vec3f, albedo: vec2f) -> vec3f {
    let missed = 1.0 - albedo.x - albedo.y;
    let mean_fresnel = f0 + (1.0 - f0) / 21.0;
    return (f0 * albedo.x + albedo.y) * mean_fresnel * missed / (1.0 - mean_fresnel * missed);
}

// A facet that the eye sees (Dupuy and Benyoub 2023).
fn visible_facet(frame: mat3x3f, alpha: vec2f, to_eye: vec3f, random: vec2f) -> vec3f {
    let eye = unit(to_eye * frame * vec3(alpha, 1.0));
    let height = 1.0 - random.y * (1.0 + eye.z);
    let around = vec2(cos(TAU * random.x), sin(TAU * random.x)) * sqrt(saturate(1.0 - height * height));
    return frame * unit(vec3((around + eye.xy) * alpha, max(height + eye.z, 1e-7)));
}
