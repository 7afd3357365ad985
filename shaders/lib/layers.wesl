// The lobes that few materials have.
import package::lib::brdf::{schlick_weight, visible_facet};
import package::lib::math::{PI, TAU, square};

// GGX that is rougher along the first axis (Burley 2012). Vectors are in its frame.
fn stretched_distribution(half_way: vec3f, alpha: vec2f) -> f32 {
    let scaled = half_way / vec3(alpha, 1.0);
    return 1.0 / max(PI * alpha.x * alpha.y * square(dot(scaled, scaled)), 1e-8);
}

// With its masking over 4 cos cos.
fn stretched_lobe(view_way: vec3f, light_way: vec3f, half_way: vec3f, alpha: vec2f) -> f32 {
    let cosines = max(vec2(view_way.z, light_way.z), vec2(1e-3));
    return stretched_distribution(half_way, alpha) * 0.5 / (cosines.y * length(vec3(view_way.xy * alpha, cosines.x)) + cosines.x * length(vec3(light_way.xy * alpha, cosines.y)));
}

// The scale and the bias that give one bounce's albedo from f0, summed over the facets that the eye sees.
fn stretched_albedo(view_way: vec3f, alpha: vec2f) -> vec2f {
    let seen = length(vec3(view_way.xy * alpha / view_way.z, 1.0));
    var sum = vec2(0.0);
    for (var tap = 0.5; tap < 16.0; tap += 1.0) {
        let facet = visible_facet(mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1), alpha, view_way, vec2(0.618034 * tap, tap / 16.0));
        let out = reflect(-view_way, facet);
        let grazing = schlick_weight(saturate(dot(facet, view_way)));
        sum += vec2(1.0 - grazing, grazing) * ((1.0 + seen) / (seen + length(vec3(out.xy * alpha / max(out.z, 1e-6), 1.0))));
    }
    return sum / 16.0;
}

fn sheen_fit(x: f32, alpha: f32) -> f32 {
    let smooth_share = square(1.0 - alpha);
    let terms = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smooth_share);
    return terms.x / (1.0 + terms.y * pow(max(x, 1e-6), terms.z)) + terms.w * x + mix(-4.32054, -4.85967, smooth_share);
}

fn sheen_masking(cosine: f32, alpha: f32) -> f32 {
    let fit = sheen_fit(min(cosine, 1.0 - cosine), alpha);
    return exp(select(2.0 * sheen_fit(0.5, alpha) - fit, fit, cosine < 0.5));
}

// Fibres that stand on the surface (Estevez and Kulla 2017).
fn sheen_lobe(cos_view: f32, cos_light: f32, cos_half: f32, roughness: f32) -> f32 {
    let alpha = square(roughness);
    let distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - square(cos_half), 1e-8), 0.5 / alpha) / TAU;
    return distribution * saturate(1.0 / max((1.0 + sheen_masking(cos_view, alpha) + sheen_masking(cos_light, alpha)) * 4.0 * cos_view * cos_light, 1e-6));
}

// The colour of a spectrum that goes as a cosine of wave number, from Gaussian fits of the eye's responses.
// `delay` is the path difference in micrometres.
fn fringe_color(delay: f32) -> vec3f {
    let phase = TAU * delay;
    let centres = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    let variances = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    let lobes = vec4(5.1339, 4.1367, 4.9117, 0.91221) * sqrt(TAU * variances) * cos(centres * phase) * exp(-variances * square(phase));
    let xyz = vec3(lobes.x + lobes.w, lobes.yz);
    return mat3x3(3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.0415560, 1.0572252) * xyz;
}

// The reflectance of a thin film over a base, to its second fringe (Belcour and Barla 2017).
fn film_reflectance(cos_view: f32, ior: f32, nanometres: f32, base_f0: vec3f) -> vec3f {
    let cos_inside = sqrt(saturate(1.0 - (1.0 - square(cos_view)) / square(ior)));
    let top = mix(square((ior - 1.0) / (ior + 1.0)), 1.0, pow(1.0 - min(cos_view, 0.9999), 5.0));
    let root = sqrt(clamp(base_f0, vec3(0.0), vec3(0.9999)));
    let base_ior = (1.0 + root) / (1.0 - root);
    let contrast = (base_ior - ior) / (base_ior + ior);
    let bottom = mix(contrast * contrast, vec3(1.0), pow(1.0 - min(cos_inside, 0.9999), 5.0));
    // Light turns over at a denser medium.
    let amplitude = sqrt(clamp(top * bottom, vec3(1e-5), vec3(0.9999))) * select(vec3(-1.0), vec3(1.0), base_ior < vec3(ior));
    let inner = square(1.0 - top) * bottom / (1.0 - amplitude * amplitude);
    let delay = 2e-3 * ior * nanometres * cos_inside;
    let fringes = amplitude * (fringe_color(delay) + amplitude * fringe_color(2.0 * delay));
    return saturate(top + inner + 2.0 * (inner - 1.0 + top) * fringes);
}
