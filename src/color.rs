//! Colour conversions shared by settings, textures and statistics.

use glam::Vec3;

/// Rec. 709 luminance weights.
pub const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

pub fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

pub fn decode_srgb(encoded: Vec3) -> Vec3 {
    encoded.map(|value| srgb_to_linear(value.into()) as f32)
}

pub fn linear_to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The colour of a black body, with a luminance of 1. Its place in CIE 1960 UCS is Krystek's (1985).
pub fn black_body(kelvin: f32) -> Vec3 {
    let t = f64::from(kelvin);
    let u = (0.860_117_757 + 1.541_182_54e-4 * t + 1.286_412_12e-7 * t * t)
        / (1.0 + 8.424_202_35e-4 * t + 7.081_451_63e-7 * t * t);
    let v = (0.317_398_726 + 4.228_062_45e-5 * t + 4.204_816_91e-8 * t * t)
        / (1.0 - 2.897_418_16e-5 * t + 1.614_560_53e-7 * t * t);
    let xyz = glam::dvec3(1.5 * u / v, 1.0, (2.0 - 0.5 * u - 5.0 * v) / v).as_vec3();
    let rows = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]];
    let rgb = Vec3::from(rows.map(|row| xyz.dot(row.into()))).max(Vec3::ZERO);
    rgb / rgb.dot(LUMINANCE)
}

/// The nearest byte to a value from 0 to 1.
pub fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

/// Linear RGB from `#rrggbb` or `#rgb`.
pub fn parse_hex(text: &str) -> Option<[f64; 3]> {
    let digits: Vec<u32> = text.strip_prefix('#')?.chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
    let bytes = match digits[..] {
        [r, g, b] => [r * 17, g * 17, b * 17],
        [r1, r0, g1, g0, b1, b0] => [r1 * 16 + r0, g1 * 16 + g0, b1 * 16 + b0],
        _ => return None,
    };
    Some(bytes.map(|byte| srgb_to_linear(f64::from(byte) / 255.0)))
}
