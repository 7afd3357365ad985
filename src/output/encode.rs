//! Pictures as PNG, EXR, JPEG and NumPy files.

use super::planes::{Plane, npy};
use crate::color::{linear_to_srgb, to_byte};
use crate::imaging::{Display, Picture};
use crate::scene::{Aov, Format, Output};
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Layer, LayerAttributes, WritableImage};
use half::f16;
use png::{BitDepth, ColorType};
use std::io::{Cursor, Write};

type Failure = Box<dyn std::error::Error>;
type Encoded = Result<Vec<u8>, Failure>;

fn floats(pixels: &[[f32; 4]], channel: usize) -> FlatSamples {
    FlatSamples::F32(pixels.iter().map(|pixel| pixel[channel]).collect())
}

/// `prefix` names their layer.
fn channels(plane: &Plane, prefix: &str) -> Vec<(String, FlatSamples)> {
    match *plane {
        Plane::Floats(names, pixels, first) => names
            .iter()
            .zip(first..)
            .map(|(name, channel)| (format!("{prefix}{name}"), floats(pixels, channel)))
            .collect(),
        Plane::Labels(name, labels) => vec![(format!("{prefix}{name}"), FlatSamples::U32(labels.into()))],
    }
}

fn linear(picture: &Picture, aov: Aov, settings: &Output) -> Encoded {
    let fits = || picture.linear.as_flattened().iter().all(|value| *value <= f16::MAX.to_f32());
    let half = settings.bit_depth.map_or_else(fits, |bits| bits == 16) && aov < Aov::TextureIds;
    let channel = |channel: usize| match half {
        true => {
            FlatSamples::F16(picture.linear.iter().map(|pixel| f16::from_f32(pixel[channel]).min(f16::MAX)).collect())
        }
        false => floats(&picture.linear, channel),
    };
    let layered: indexmap::IndexSet<_> =
        settings.aovs.iter().filter(|_| settings.layers && aov == Aov::Color).collect();
    let layers = layered.into_iter().filter_map(|aov| Some(channels(&Plane::of(picture, *aov)?, &(aov.name() + "."))));
    exr(
        picture.size,
        ["R", "G", "B", "A"].map(String::from).into_iter().zip((0..4).map(channel)).chain(layers.flatten()),
    )
}

fn array<T: bytemuck::Pod>(size: [u32; 2], kind: &str, pixels: &[[T; 4]], alpha: bool) -> Vec<u8> {
    if alpha {
        npy(size, kind, pixels)
    } else {
        npy(size, kind, &Vec::from_iter(pixels.iter().map(|&[r, g, b, _]| [r, g, b])))
    }
}

/// `alpha` says whether the colour image has an alpha channel. Also tells whether the format held every value.
pub fn encode(
    picture: &Picture,
    aov: Aov,
    format: Format,
    settings: &Output,
    alpha: bool,
) -> Result<(Vec<u8>, bool), Failure> {
    let (size, mut all_fit) = (picture.size, true);
    // Debug outputs are pictures of their own, stored like the colour.
    let bytes = match (Plane::of(picture, aov), format, &picture.display) {
        (None, Format::Exr, _) => linear(picture, aov, settings)?,
        (None, Format::Npy, _) if !picture.linear.is_empty() => array(size, "f4", &picture.linear, alpha),
        (None, Format::Npy, Display::Shallow(pixels)) => array(size, "u1", pixels, alpha),
        (None, Format::Npy, Display::Deep(pixels)) => array(size, "u2", pixels, alpha),
        (None, ..) => display(&picture.display, size, format, settings, alpha)?,
        (Some(plane), Format::Exr, _) => exr(size, channels(&plane, ""))?,
        (Some(plane), Format::Npy, _) => plane.npy(size),
        (Some(_), ..) if aov == Aov::Albedo => {
            let encoded = picture.albedos.iter().map(|pixel| pixel.map(|value| linear_to_srgb(value.into()) as f32));
            let image = match settings.truth_format.is_some() || settings.bit_depth == Some(16) {
                true => Display::Deep(encoded.map(|pixel| pixel.map(|value| (value * 65535.0 + 0.5) as u16)).collect()),
                false => Display::Shallow(encoded.map(|pixel| pixel.map(to_byte)).collect()),
            };
            display(&image, size, format, settings, false)?
        }
        (Some(plane), ..) => {
            let words;
            (words, all_fit) = plane.words(aov, settings.depth_scale.0 as f32);
            let color = if words.len() == picture.area() { ColorType::Grayscale } else { ColorType::Rgb };
            let bytes = |words: &[u32], bytes: &mut Vec<u8>| {
                bytes.extend(words.iter().flat_map(|it| (*it as u16).to_be_bytes()))
            };
            png(size, (color, false), BitDepth::Sixteen, &words, bytes)?
        }
    };
    Ok((bytes, all_fit))
}

/// The displayed image, with its alpha.
pub fn png_of(picture: &Picture) -> crate::Result<Vec<u8>> {
    display(&picture.display, picture.size, Format::Png, &Output::default(), true).map_err(crate::Error::system)
}

fn display(image: &Display, size: [u32; 2], format: Format, settings: &Output, alpha: bool) -> Encoded {
    let rgb = |pixels: &[[u8; 4]]| pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened();
    let color = if alpha { ColorType::Rgba } else { ColorType::Rgb };
    match image {
        Display::Shallow(pixels) if format == Format::Jpeg => {
            let mut bytes = Vec::new();
            let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, settings.jpeg_quality);
            encoder.encode(&rgb(pixels), size[0], size[1], image::ExtendedColorType::Rgb8)?;
            Ok(bytes)
        }
        Display::Shallow(pixels) => png(size, (color, true), BitDepth::Eight, pixels, |pixels, bytes| {
            *bytes = if alpha { pixels.as_flattened().into() } else { rgb(pixels) }
        }),
        Display::Deep(pixels) => png(size, (color, true), BitDepth::Sixteen, pixels, |pixels, bytes| {
            bytes.extend(
                pixels.iter().flat_map(|pixel| &pixel[..color.samples()]).flat_map(|value| value.to_be_bytes()),
            );
        }),
    }
}

/// `convert` turns some pixels into the file's bytes. They go a band at a time, so that a poster needs no copy.
fn png<T>(
    size: [u32; 2],
    (color, srgb): (ColorType, bool),
    depth: BitDepth,
    pixels: &[T],
    convert: impl Fn(&[T], &mut Vec<u8>),
) -> Encoded {
    let mut bytes = Vec::with_capacity(pixels.len().min(1 << 24) * 2);
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    if srgb {
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    }
    let mut writer = encoder.write_header()?;
    let (mut stream, mut band) = (writer.stream_writer_with_size(1 << 18)?, Vec::new());
    for pixels in pixels.chunks(size[0] as usize * 16) {
        band.clear();
        convert(pixels, &mut band);
        stream.write_all(&band)?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}

fn exr(size: [u32; 2], channels: impl IntoIterator<Item = (String, FlatSamples)>) -> Encoded {
    let channels =
        AnyChannels::sort(channels.into_iter().map(|(name, samples)| AnyChannel::new(&*name, samples)).collect());
    // Rows in order, on one thread, give the same bytes every time.
    let layer = Layer::new(
        (size[0] as usize, size[1] as usize),
        LayerAttributes::default(),
        Encoding::SMALL_LOSSLESS,
        channels,
    );
    let mut bytes = Cursor::new(Vec::new());
    Image::from_layer(layer).write().non_parallel().to_buffered(&mut bytes)?;
    Ok(bytes.into_inner())
}
