//! Measurements of a picture: tones, saturation, exposure and colour patches.

use super::canvas::{Canvas, Ink};
use super::text::{Font, Layout};
use super::{Display, Histogram, Picture};
use crate::color::{LUMINANCE, srgb_to_linear};
use crate::scene::{Color, Region};
use crate::world::Rect;
use glam::{Mat3, Vec3, Vec4, vec2};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// A recommended exposure brings the median to middle grey, unless that takes the 99th percentile past white.
const MIDDLE_GREY: f32 = 0.18;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub region: Option<Region>,
    pub patches: Vec<Patch>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub region: Region,
    /// What the region should show.
    pub color: Color,
}

pub fn rect_within(picture: &Picture, Region([x, y, width, height]): Region) -> Result<Rect, String> {
    let rect = Rect { min: [x, y], max: [x.saturating_add(width), y.saturating_add(height)] };
    match rect.is_empty() || rect.within(Rect::whole(picture.size)) != rect {
        true => Err(format!(
            "the region {x},{y},{width},{height} is empty or leaves the {}x{} picture",
            picture.size[0], picture.size[1]
        )),
        false => Ok(rect),
    }
}

/// Linear light and alpha of every pixel: an EXR's own values, or else the displayed ones decoded.
fn light(picture: &Picture) -> impl Iterator<Item = (Vec3, f32)> {
    let decoded: [f32; 256] = std::array::from_fn(|byte| srgb_to_linear(byte as f64 / 255.0) as f32);
    (0..picture.area()).map(move |index| match (picture.linear.get(index), &picture.display) {
        (Some(pixel), _) => (Vec3::from_slice(pixel) / pixel[3].max(1e-6), pixel[3]),
        (None, Display::Shallow(pixels)) => {
            (Vec3::from([0, 1, 2].map(|i| decoded[usize::from(pixels[index][i])])), f32::from(pixels[index][3]) / 255.0)
        }
        (None, Display::Deep(_)) => {
            (picture.shown(index).truncate().map(|value| srgb_to_linear(value.into()) as f32), picture.shown(index).w)
        }
    })
}

fn mean_light(picture: &Picture) -> Vec3 {
    let sum: glam::DVec4 = light(picture).map(|(color, alpha)| (color.extend(1.0) * alpha).as_dvec4()).sum();
    (sum.truncate() / sum.w.max(1e-9)).as_vec3()
}

fn quantile(values: &mut [f32], fraction: f64) -> f32 {
    if values.is_empty() {
        0.0
    } else {
        *values.select_nth_unstable_by(((values.len() - 1) as f64 * fraction) as usize, f32::total_cmp).1
    }
}

pub fn analyze(whole: &Picture, options: &Options) -> Result<Value, String> {
    let region = options.region.map(|region| rect_within(whole, region).map(|rect| whole.cropped(rect))).transpose()?;
    let picture = region.as_ref().unwrap_or(whole);
    let (histogram, count) = (Histogram::of(&picture.display), picture.area() as f64);
    let mut luminance = json!(histogram.luminance());
    for (name, fraction) in
        [("min", 0.0), ("p1", 0.01), ("p5", 0.05), ("p25", 0.25), ("p75", 0.75), ("p99", 0.99), ("max", 1.0)]
    {
        luminance[name] = json!(histogram.percentile(fraction));
    }
    luminance["black"] = json!(histogram.counts[0] as f64 / count);

    let shown = || (0..picture.area()).map(|index| picture.shown(index));
    let saturation =
        |pixel: Vec4| 1.0 - pixel.truncate().min_element().max(1e-9) / pixel.truncate().max_element().max(1e-9);
    let mut saturations: Vec<f32> = shown().filter(|pixel| pixel.w >= 0.5).map(saturation).collect();
    let mean_saturation =
        saturations.iter().map(|value| f64::from(*value)).sum::<f64>() / saturations.len().max(1) as f64;

    let mut levels: Vec<f32> =
        light(picture).filter(|(_, alpha)| *alpha >= 0.5).map(|(color, _)| color.dot(LUMINANCE)).collect();
    let (median, bright) = (quantile(&mut levels, 0.5), quantile(&mut levels, 0.99));
    let factor = (bright > 0.0).then(|| (MIDDLE_GREY / median.max(1e-9)).min(1.0 / bright));

    let mut analysis = json!({
        "size": picture.size,
        "luminance": luminance,
        "saturation": { "mean": mean_saturation, "p95": quantile(&mut saturations, 0.95) },
        "color": shown().map(|pixel| pixel.truncate().as_dvec3()).sum::<glam::DVec3>() / count,
        "linear": mean_light(picture),
        "alpha": shown().map(|pixel| f64::from(pixel.w)).sum::<f64>() / count,
        "exposure": { "multiplier": factor, "stops": factor.map(f32::log2) },
        "histogram": histogram.counts.to_vec(),
    });
    if !options.patches.is_empty() {
        (analysis["patches"], analysis["correction"]) = patches(whole, &options.patches)?;
    }
    Ok(analysis)
}

/// CIE 1976 distance in L*a*b*, under D65.
fn delta_e(a: Vec3, b: Vec3) -> f32 {
    let to_xyz = Mat3::from_cols_array(&[
        0.412_39, 0.212_64, 0.019_33, 0.357_58, 0.715_17, 0.119_19, 0.180_48, 0.072_19, 0.950_53,
    ]);
    let lab = |color: Vec3| {
        let f = (to_xyz * color / (to_xyz * Vec3::ONE))
            .map(|t| if t > 0.008_856 { t.cbrt() } else { 7.787 * t + 16.0 / 116.0 });
        Vec3::new(116.0 * f.y - 16.0, 500.0 * (f.x - f.y), 200.0 * (f.y - f.z))
    };
    lab(a).distance(lab(b))
}

/// Each patch's colour, and least-squares corrections in linear light: gains, and a matrix if the patches fix one.
fn patches(picture: &Picture, patches: &[Patch]) -> Result<(Value, Value), String> {
    let measure =
        |patch: &Patch| Ok((mean_light(&picture.cropped(rect_within(picture, patch.region)?)), patch.color.rgb()));
    let pairs = patches.iter().map(measure).collect::<Result<Vec<(Vec3, Vec3)>, String>>()?;
    let outer = |a: Vec3, b: Vec3| Mat3::from_cols(a * b.x, a * b.y, a * b.z);
    let own: Mat3 = pairs.iter().map(|(found, _)| outer(*found, *found)).sum();
    let cross: Mat3 = pairs.iter().map(|(found, wanted)| outer(*wanted, *found)).sum();
    let gains = Vec3::from([0, 1, 2].map(|i| if own.col(i)[i] > 0.0 { cross.col(i)[i] / own.col(i)[i] } else { 1.0 }));
    let trace = own.x_axis.x + own.y_axis.y + own.z_axis.z;
    let matrix = (own.determinant() > 1e-5 * trace.powi(3)).then(|| cross * own.inverse());
    let error = |fix: Mat3| {
        pairs.iter().map(|(found, wanted)| delta_e(fix * *found, *wanted)).sum::<f32>() / pairs.len() as f32
    };
    let entry = |((found, wanted), patch): (&(Vec3, Vec3), &Patch)| json!({ "region": patch.region, "measured": found, "expected": wanted, "delta_e": delta_e(*found, *wanted) });
    let correction = json!({
        "delta_e": error(Mat3::IDENTITY), "gains": gains, "delta_e_with_gains": error(Mat3::from_diagonal(gains)),
        "matrix": matrix.map(|matrix| matrix.transpose().to_cols_array_2d()), "delta_e_with_matrix": matrix.map(error),
    });
    Ok((pairs.iter().zip(patches).map(entry).collect(), correction))
}

/// Bars of luma, under lines for red, green and blue.
pub fn histogram_picture(picture: &Picture) -> Picture {
    let (origin, extent) = (vec2(24.0, 216.0), vec2(512.0, -200.0));
    let mut channels = [[0_u64; 256]; 3];
    for pixel in (0..picture.area()).map(|index| picture.shown(index)).filter(|pixel| pixel.w > 0.0) {
        (0..3).for_each(|channel| channels[channel][(pixel[channel] * 255.0 + 0.5) as usize] += 1);
    }
    let luma = Histogram::of(&picture.display).counts;
    // A few spikes, such as a flat background, would flatten all the rest.
    let mut heights: Vec<f32> =
        luma.iter().chain(channels.as_flattened()).filter(|count| **count > 0).map(|count| *count as f32).collect();
    let top = quantile(&mut heights, 0.97).max(1.0) * 1.15;
    let point =
        |level: usize, count: u64| origin + extent * vec2((level as f32 + 0.5) / 256.0, (count as f32 / top).min(1.0));

    let mut canvas = Canvas::default();
    for tick in 0..=4 {
        let x = origin.x + extent.x * tick as f32 / 4.0;
        canvas.line(&[vec2(x, origin.y + 4.0), vec2(x, origin.y + extent.y)], 1.0, Ink::grey(0.25));
        let label = Layout::new(&Font::default(), &(tick as f32 / 4.0).to_string(), 13.0, None);
        canvas.text(&label, vec2(x - label.size.x / 2.0, origin.y + 8.0), 0.0, Ink::grey(0.75));
    }
    let bars: Vec<_> = luma.iter().enumerate().map(|(level, count)| point(level, *count)).collect();
    canvas.polygon(&[&[origin][..], &bars, &[origin + vec2(extent.x, 0.0)]].concat(), Ink::grey(0.5));
    for (counts, color) in channels.iter().zip([[1.0, 0.35, 0.3], [0.35, 0.85, 0.4], [0.4, 0.6, 1.0]]) {
        let points: Vec<_> = counts.iter().enumerate().map(|(level, count)| point(level, *count)).collect();
        canvas.line(&points, 1.25, Ink(Vec3::from(color).extend(0.9)));
    }
    let mut chart = Picture::of_bytes([560, 248], vec![[24, 25, 28, 255]; 560 * 248]);
    canvas.paint(&mut chart);
    chart
}
