//! Pictures as PNG, EXR and JPEG.

use crate::imaging::{Display, Picture};
use crate::scene::{Aov, Format, Output};
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Layer, LayerAttributes, WritableImage};
use half::f16;
use png::{BitDepth, ColorType};
use std::io::{Cursor, Write};

type Encoded = Result<Vec<u8>, Box<dyn std::error::Error>>;

/// `alpha` says whether the colour image has an alpha channel.
pub fn encode(picture: &Picture, aov: Aov, format: Format, settings: &Output, alpha: bool) -> Encoded {
    let floats =
        |pixels: &[[f32; 4]], channel: usize| FlatSamples::F32(pixels.iter().map(|pixel| pixel[channel]).collect());
    // Debug outputs are pictures of their own, stored like the colour.
    match (if aov > Aov::Id { Aov::Color } else { aov }, format) {
        (Aov::Color, Format::Exr) => {
            let fits = || picture.linear.as_flattened().iter().all(|value| *value <= f16::MAX.to_f32());
            let half = settings.bit_depth.map_or_else(fits, |bits| bits == 16) && aov < Aov::TextureIds;
            let channel = |channel: usize| match half {
                true => FlatSamples::F16(
                    picture.linear.iter().map(|pixel| f16::from_f32(pixel[channel]).min(f16::MAX)).collect(),
                ),
                false => floats(&picture.linear, channel),
            };
            exr(picture.size, ["R", "G", "B", "A"].into_iter().zip((0..4).map(channel)))
        }
        (Aov::Color, _) => display(&picture.display, picture.size, format, settings, alpha),
        (Aov::Depth, _) => exr(picture.size, [("Z", floats(&picture.surfaces, 3))]),
        (Aov::Normal, _) => {
            exr(picture.size, ["R", "G", "B"].into_iter().zip((0..3).map(|axis| floats(&picture.surfaces, axis))))
        }
        (Aov::Flow | Aov::FlowBack, _) => {
            let first = if aov == Aov::Flow { 0 } else { 2 };
            exr(picture.size, ["R", "G"].into_iter().zip((first..).map(|axis| floats(&picture.flows, axis))))
        }
        (Aov::Id, Format::Exr) => exr(picture.size, [("id", FlatSamples::U32(picture.objects.clone()))]),
        _ => {
            let bytes =
                |ids: &[u32], bytes: &mut Vec<u8>| bytes.extend(ids.iter().flat_map(|id| (*id as u16).to_be_bytes()));
            png(picture.size, ColorType::Grayscale, BitDepth::Sixteen, &picture.objects, bytes)
        }
    }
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
        Display::Shallow(pixels) => png(size, color, BitDepth::Eight, pixels, |pixels, bytes| {
            *bytes = if alpha { pixels.as_flattened().into() } else { rgb(pixels) }
        }),
        Display::Deep(pixels) => png(size, color, BitDepth::Sixteen, pixels, |pixels, bytes| {
            bytes.extend(
                pixels.iter().flat_map(|pixel| &pixel[..color.samples()]).flat_map(|value| value.to_be_bytes()),
            );
        }),
    }
}

/// `convert` turns some pixels into the file's bytes. They go a band at a time, so that a poster needs no copy.
fn png<T>(
    size: [u32; 2],
    color: ColorType,
    depth: BitDepth,
    pixels: &[T],
    convert: impl Fn(&[T], &mut Vec<u8>),
) -> Encoded {
    let mut bytes = Vec::with_capacity(pixels.len().min(1 << 24) * 2);
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    if color != ColorType::Grayscale {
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

fn exr(size: [u32; 2], channels: impl IntoIterator<Item = (&'static str, FlatSamples)>) -> Encoded {
    let channels =
        AnyChannels::sort(channels.into_iter().map(|(name, samples)| AnyChannel::new(name, samples)).collect());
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
