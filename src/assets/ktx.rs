//! The largest level of a KTX2 image: Basis Universal, or plain bytes.

use ktx2::{Format, SupercompressionScheme};
use std::io::Read;

pub const SIGNATURE: &[u8] = b"\xabKTX 20";

fn damaged(cause: impl std::fmt::Debug) -> String {
    format!("the KTX2 file is damaged: {cause:?}")
}

/// None for Basis Universal.
fn channels(header: ktx2::Header) -> Result<Option<usize>, String> {
    match header.format {
        None => Ok(None),
        Some(Format::R8G8B8_UNORM | Format::R8G8B8_SRGB) => Ok(Some(3)),
        Some(Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB) => Ok(Some(4)),
        Some(other) => Err(format!("a KTX2 file must hold Basis Universal or 8-bit RGB(A), and not {other:?}")),
    }
}

/// The size, and whether there is alpha.
pub fn header(bytes: &[u8]) -> Result<([u32; 2], bool), String> {
    let header = ktx2::Reader::new(bytes).map_err(damaged)?.header();
    let has_alpha = match channels(header)? {
        Some(count) => count == 4,
        None => basisu::Transcoder::new(bytes).map_err(damaged)?.has_alpha(),
    };
    Ok(([header.pixel_width, header.pixel_height], has_alpha))
}

/// The pixels, and the channels in each.
pub fn decode(bytes: &[u8]) -> Result<(Vec<u8>, usize), String> {
    let reader = ktx2::Reader::new(bytes).map_err(damaged)?;
    let (header, mut stored) = (reader.header(), reader.levels().next().ok_or("it has no image")?.data);
    let Some(count) = channels(header)? else {
        let texture = basisu::Transcoder::new(bytes).map_err(damaged)?;
        return Ok((
            texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(damaged)?,
            4,
        ));
    };
    let mut pixels = vec![0; header.pixel_width as usize * header.pixel_height as usize * count];
    match header.supercompression_scheme {
        None => stored.read_exact(&mut pixels),
        Some(SupercompressionScheme::Zstandard) => {
            ruzstd::decoding::StreamingDecoder::new(stored).map_err(damaged)?.read_exact(&mut pixels)
        }
        Some(other) => return Err(format!("its compression, {other:?}, is not read")),
    }
    .map_err(damaged)?;
    Ok((pixels, count))
}
