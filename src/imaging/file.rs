//! Reading any image as a picture.

use super::{Display, Picture, label_color};
use crate::error::{Error, Result};
use image::DynamicImage;
use std::io::Cursor;
use std::path::Path;

const MAX_PIXELS: usize = 1 << 28;

type Decoded = Result<Picture, Box<dyn std::error::Error>>;

impl Picture {
    /// Reads PNG, JPEG or EXR. Ids (a 16-bit grey PNG, or whole numbers in EXR) also fill `objects`,
    /// and depth fills `surfaces`.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = crate::text::read_bytes(path, 8 << 30)?;
        let decoded =
            if bytes.starts_with(&[0x76, 0x2f, 0x31, 0x01]) { decode_exr(&bytes) } else { decode_display(&bytes) };
        decoded.map_err(|cause| Error::in_file(path, format!("not a readable PNG, JPEG or EXR image: {cause}")))
    }

    pub fn of_labels(size: [u32; 2], objects: Vec<u32>) -> Self {
        let shown = Self::of_bytes(size, objects.iter().map(|label| label_color(*label)));
        Self { objects, ..shown }
    }
}

fn within_limit(pixels: usize) -> Result<(), String> {
    (pixels <= MAX_PIXELS).then_some(()).ok_or(format!("it has more than {MAX_PIXELS} pixels"))
}

fn decode_display(bytes: &[u8]) -> Decoded {
    let reader = || image::ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let size: [u32; 2] = reader()?.into_dimensions()?.into();
    within_limit(size[0] as usize * size[1] as usize)?;
    let mut reader = reader()?;
    reader.no_limits();
    let image = reader.decode()?;
    let objects = if let DynamicImage::ImageLuma16(grey) = &image {
        grey.iter().map(|id| u32::from(*id)).collect()
    } else {
        Vec::new()
    };
    let display = match image.color().bytes_per_pixel() / image.color().channel_count() {
        1 => Display::Shallow(bytemuck::cast_vec(image.into_rgba8().into_raw())),
        _ => Display::Deep(bytemuck::cast_vec(image.into_rgba16().into_raw())),
    };
    Ok(Picture { objects, ..Picture::new(size, display) })
}

fn decode_exr(bytes: &[u8]) -> Decoded {
    use exr::prelude::*;
    MetaData::read_from_buffered(bytes, false)?
        .headers
        .iter()
        .try_for_each(|header| within_limit(header.layer_size.area()))?;
    let reader = read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer().all_attributes();
    let layer = reader.pedantic().non_parallel().from_buffered(Cursor::new(bytes))?.layer_data;
    let (size, channels) = ([layer.size.0 as u32, layer.size.1 as u32], &layer.channel_data.list);
    if let [AnyChannel { sample_data: FlatSamples::U32(labels), .. }] = &channels[..] {
        return Ok(Picture::of_labels(size, labels.clone()));
    }
    let named = |name: &str| channels.iter().find(|channel| channel.name.to_string().rsplit('.').next() == Some(name));
    let colors =
        [0, 1, 2].map(|index| named(["R", "G", "B"][index]).unwrap_or(&channels[index.min(channels.len() - 1)]));
    let alpha = named("A");
    let value = |channel: &AnyChannel<FlatSamples>, index| channel.sample_data.value_by_flat_index(index).to_f32();
    let pixel = |at| {
        [value(colors[0], at), value(colors[1], at), value(colors[2], at), alpha.map_or(1.0, |alpha| value(alpha, at))]
    };
    let is_depth = named("Z").is_some() && channels.len() == 1;
    let picture = Picture::of_values(size, (0..layer.size.area()).map(pixel).collect(), is_depth);
    let surfaces = picture.linear.iter().filter(|_| is_depth).map(|pixel| [0.0, 0.0, 0.0, pixel[0]]).collect();
    Ok(Picture { surfaces, ..picture })
}
