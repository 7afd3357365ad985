// From exposed radiance to linear display values, both with Rec. 709 primaries.
import package::lib::math::max3;

// Khronos PBR Neutral.
fn neutral(radiance: vec3f) -> vec3f {
    let knee = 0.76;
    let least = min(radiance.r, min(radiance.g, radiance.b));
    let color = radiance - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(max3(color), knee);
    let new_peak = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3(new_peak), color * (new_peak / peak), 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

// Stephen Hill's fit of the ACES transforms, exposed so that middle grey stays where the other maps put it.
fn aces(radiance: vec3f) -> vec3f {
    let v = radiance / 0.6 * mat3x3(0.59719, 0.35458, 0.04823, 0.076, 0.90834, 0.01566, 0.0284, 0.13383, 0.83777);
    let fitted = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081);
    return fitted * mat3x3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
}

// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its sigmoid.
fn agx(radiance: vec3f) -> vec3f {
    let inset = mat3x3(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    let outset = mat3x3(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.099030, -0.098961, 1.151074);
    let x = saturate((log2(max(inset * radiance, vec3(1e-10))) + 12.47393) / 16.5);
    let curve = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    return pow(max(outset * curve, vec3(1e-10)), vec3(2.2));
}

// John Hable's curve.
fn hable(x: vec3f) -> vec3f {
    return (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3;
}

fn tonemap(radiance: vec3f) -> vec3f {
    var color = radiance;
    @if(NEUTRAL) { color = neutral(radiance); }
    @if(ACES) { color = aces(radiance); }
    @if(AGX) { color = agx(radiance); }
    @if(FILMIC) { color = hable(2.0 * radiance) / hable(vec3(11.2)); }
    return saturate(color);
}

// The curve as a polynomial in the fourth root, good to 2e-6, which is cheaper than a power.
fn encode_srgb(color: vec3f) -> vec3f {
    let s = sqrt(sqrt(saturate(color)));
    let curve = (((((0.06489042 * s - 0.30610475) * s + 0.63887779) * s - 0.83905439) * s + 1.36026513) * s + 0.14076783) * s - 0.05964095;
    return select(curve, 12.92 * color, color <= vec3(0.0031308));
}
