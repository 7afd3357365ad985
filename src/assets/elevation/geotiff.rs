//! The samples of a TIFF, with or without a place.

use super::geokeys::{Keys, LOCAL_METRES};
use super::{Aerial, Fallible, Heights, VOID, checked};
use glam::{BVec2, DVec2};
use std::io::Cursor;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError};

pub type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

fn unreadable(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(cause) => format!("{cause}: rewrite it with `gdal_translate -co COMPRESS=DEFLATE`"),
        _ => format!("not a TIFF file, or a damaged one: {error}"),
    }
}

fn open(bytes: &[u8]) -> Fallible<(Tiff<'_>, [u32; 2])> {
    // The largest raster may be one strip of doubles.
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (1 << 31, bytes.len());
    let mut tiff = Decoder::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (width, height) = tiff.dimensions()?;
    let size = checked(width as usize, height as usize)?;
    Ok((tiff.with_limits(limits), size))
}

/// The first number of a tag, or its default.
fn number(tiff: &mut Tiff, tag: Tag, default: u16) -> u16 {
    tiff.get_tag_u16_vec(tag).ok().and_then(|numbers| numbers.first().copied()).unwrap_or(default)
}

/// Bits in a sample, if it is unsigned and has 8 or 16.
fn image_bits(tiff: &mut Tiff) -> Option<u16> {
    Some(number(tiff, Tag::BitsPerSample, 1))
        .filter(|bits| [8, 16].contains(bits) && number(tiff, Tag::SampleFormat, 1) == 1)
}

/// Single precision, as the text is often rounded to that.
fn no_data(tiff: &mut Tiff) -> Option<f32> {
    tiff.get_tag_ascii_string(Tag::GdalNodata).ok()?.trim().parse().ok()
}

/// Gives `take` the pixel, band and value of each sample of the first `wanted` bands, but for those in the empty chunks
/// of a sparse file.
fn each_sample(
    tiff: &mut Tiff,
    reversed: BVec2,
    wanted: usize,
    mut take: impl FnMut(usize, usize, f64),
) -> Fallible<()> {
    let [width, height] = <[u32; 2]>::from(tiff.dimensions()?).map(|side| side as usize);
    let [chunk_width, chunk_height] = <[u32; 2]>::from(tiff.chunk_dimensions()).map(|side| side as usize);
    let (bands, bits) = (number(tiff, Tag::SamplesPerPixel, 1) as usize, number(tiff, Tag::BitsPerSample, 1));
    if ![8, 16, 32, 64].contains(&bits) {
        return Err(format!("its samples have {bits} bits, not 8, 16, 32 or 64").into());
    }
    if chunk_width * bands > 1 << 24 {
        return Err(format!("it is damaged: its tiles are {chunk_width} wide in {bands} bands").into());
    }
    let stride = if number(tiff, Tag::PlanarConfiguration, 1) == 2 { 1 } else { bands };
    let lengths = if tiff.get_chunk_type() == ChunkType::Tile { Tag::TileByteCounts } else { Tag::StripByteCounts };
    let across = width.div_ceil(chunk_width);
    let per_plane = across * height.div_ceil(chunk_height);
    let mut samples = DecodingResult::U8(Vec::new());
    // By chunks, since tiff 0.11 panics on a whole image of planar tiles that overhang it.
    for (chunk, length) in tiff.get_tag_u64_vec(lengths)?.into_iter().enumerate().take(per_plane * wanted) {
        if length == 0 {
            continue;
        }
        let (left, top) = (chunk % across * chunk_width, chunk % per_plane / across * chunk_height);
        // Padding included: row by row, its LZW decoder may stop short of a tile's end.
        tiff.read_chunk_to_buffer(&mut samples, chunk as u32, chunk_width * stride * usize::from(bits / 8))
            .map_err(unreadable)?;
        for row in 0..chunk_height.min(height - top) {
            let y = if reversed.y { height - 1 - top - row } else { top + row };
            for column in 0..chunk_width.min(width - left) {
                let x = if reversed.x { width - 1 - left - column } else { left + column };
                for band in 0..stride.min(wanted) {
                    let value = sample(&samples, (row * chunk_width + column) * stride + band);
                    take(y * width + x, chunk / per_plane + band, value.ok_or("some of its bands cannot be read")?);
                }
            }
        }
    }
    Ok(())
}

fn sample(samples: &DecodingResult, at: usize) -> Option<f64> {
    macro_rules! widen {
        ($($kind:ident)*) => {
            match samples {
                $(DecodingResult::$kind(values) => values.get(at).map(|&value| value as f64),)*
                DecodingResult::F16(values) => values.get(at).map(|value| value.to_f64()),
            }
        };
    }
    widen!(U8 U16 U32 U64 I8 I16 I32 I64 F32 F64)
}

/// The first band, with NaN in its holes.
pub fn heights(bytes: &[u8]) -> Fallible<Heights> {
    let (mut tiff, size) = open(bytes)?;
    let keys = Keys::read(&mut tiff)?;
    let (place, reversed) = keys.place(&mut tiff, size)?;
    if place.is_some() && matches!(number(&mut tiff, Tag::PhotometricInterpretation, 1), 2 | 3 | 6) {
        return Err("it holds colours, not heights".into());
    }
    let bits = image_bits(&mut tiff).filter(|_| place.is_none());
    let (scale, offset) = bits.map_or_else(|| keys.to_metres(), |bits| Ok((1.0 / f64::from((1 << bits) - 1), 0.0)))?;
    let no_data = no_data(&mut tiff);
    let mut values = vec![f32::NAN; (size[0] * size[1]) as usize];
    each_sample(&mut tiff, reversed, 1, |at, _, value| {
        // The ends of the range of floats mean no data, however the tag spells them.
        if Some(value as f32) != no_data && value != f64::from(VOID) && value.abs() < 1e30 {
            values[at] = (value * scale + offset) as f32;
        }
    })?;
    Ok(Heights { size, values, in_metres: bits.is_none(), place })
}

pub fn aerial(bytes: &[u8]) -> Fallible<Aerial> {
    let (mut tiff, size) = open(bytes)?;
    let (place, reversed) = Keys::read(&mut tiff)?.place(&mut tiff, size)?;
    let bits = image_bits(&mut tiff)
        .ok_or("its samples are not unsigned 8 or 16 bit: use `gdal_translate -ot Byte -scale`")?;
    let (bands, extra) = (number(&mut tiff, Tag::SamplesPerPixel, 1), number(&mut tiff, Tag::ExtraSamples, 0));
    let (kind, colours) = match tiff.colortype() {
        Ok(kind @ (ColorType::Gray(_) | ColorType::Multiband { .. })) if bands < 3 => (kind, 1),
        Ok(kind @ (ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::YCbCr(_) | ColorType::Multiband { .. })) => {
            (kind, 3)
        }
        _ => return Err("it is neither RGB nor grey: a palette needs `gdal_translate -expand rgb`".into()),
    };
    // tiff 0.11 drops further bands (infrared) before it undoes the predictor, which garbles the rest.
    let copy = if bands > kind.num_samples() { as_plain_bands(&mut tiff, bytes) } else { None };
    let mut tiff = if let Some(copy) = &copy { open(copy)?.0 } else { tiff };
    let (no_data, to_byte) = (no_data(&mut tiff), 255.0 / f64::from((1 << bits) - 1));
    let mut pixels = vec![[0, 0, 0, 255]; (size[0] * size[1]) as usize];
    let mut has_data = vec![false; pixels.len()];
    let has_alpha = extra != 0 || matches!(kind, ColorType::RGBA(_));
    each_sample(&mut tiff, reversed, colours + usize::from(has_alpha), |at, band, value| {
        pixels[at][if band < colours { band } else { 3 }] = (value * to_byte + 0.5) as u8;
        has_data[at] |= band < colours && Some(value as f32) != no_data;
    })?;
    for (pixel, has_data) in pixels.iter_mut().zip(has_data) {
        let [a, b, c, alpha] = pixel.map(f32::from);
        let (cb, cr) = (b - 128.0, c - 128.0);
        let rgb = match kind {
            ColorType::YCbCr(_) => [a + 1.402 * cr, a - 0.344_136 * cb - 0.714_136 * cr, a + 1.772 * cb], // JFIF
            _ if colours == 1 => [a; 3],
            _ => [a, b, c],
        };
        // An extra sample of kind 1 is premultiplied alpha.
        let [r, g, b] = rgb.map(|value| (if extra == 1 { value * 255.0 / alpha } else { value } + 0.5) as u8);
        let is_blank = matches!(kind, ColorType::YCbCr(_)) && [r, g, b].iter().all(|&v| Some(v.into()) == no_data);
        *pixel = [r, g, b, if has_data && !is_blank { pixel[3] } else { 0 }];
    }
    Ok(Aerial { size, pixels, place })
}

/// A copy of the file that calls its bands grey (BlackIsZero), so that all are decoded.
fn as_plain_bands(tiff: &mut Tiff, bytes: &[u8]) -> Option<Vec<u8>> {
    let short = if tiff.byte_order() == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
    let (header, entry, value) = if bytes[2..4] == short(43) { (8, 20, 12) } else { (2, 12, 8) };
    let mut copy = bytes.to_vec();
    let mut entries = copy.get_mut(tiff.ifd_pointer()?.0 as usize + header..)?.chunks_exact_mut(entry);
    let entry = entries.find(|entry| entry[..2] == short(Tag::PhotometricInterpretation.to_u16()))?;
    entry[value..][..2].copy_from_slice(&short(1));
    Some(copy)
}

pub fn write(heights: &Heights, spacing: DVec2, file: &mut Cursor<Vec<u8>>) -> Fallible<()> {
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.new_image::<Gray32Float>(heights.size[0], heights.size[1])?;
    let north = spacing.y * f64::from(heights.size[1]);
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[spacing.x, spacing.y, 0.0][..])?;
    image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 0.0, north, 0.0][..])?;
    image.encoder().write_tag(Tag::GeoKeyDirectoryTag, LOCAL_METRES.as_flattened())?;
    Ok(image.write_data(&heights.values)?)
}
