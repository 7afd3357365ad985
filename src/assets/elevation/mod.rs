//! Height maps and aerial images, and where on the Earth they lie.

mod geokeys;
mod geotiff;
mod holes;
mod place;
#[cfg(test)]
mod tests;

pub use place::Place;

use exr::prelude::{self as openexr, ReadChannels, ReadLayers, WritableImage};
use glam::DVec2;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Luma};
use std::io::Cursor;
use std::path::Path;

const MAX_SIDE: usize = 16_384;
/// What SRTM, and files made from it, hold where there is no data.
const VOID: i16 = i16::MIN;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Heights {
    pub size: [u32; 2],
    /// Row 0 is north and column 0 west. All are finite.
    pub values: Vec<f32>,
    /// If not, the values run from 0 to 1.
    pub in_metres: bool,
    pub place: Option<Place>,
}

pub struct Aerial {
    pub size: [u32; 2],
    /// sRGB; alpha is 0 where there is no data.
    pub pixels: Vec<[u8; 4]>,
    pub place: Option<Place>,
}

impl Heights {
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Self, String> {
        let heights = match extension_of(path).as_str() {
            "tif" | "tiff" => geotiff::heights(bytes),
            "hgt" => of_hgt(path, bytes),
            "exr" => of_exr(bytes),
            "png" => of_png(bytes),
            other => return Err(format!("heights are read from .tif, .tiff, .hgt, .exr or .png, not `.{other}`")),
        };
        let mut heights = heights.map_err(|error| error.to_string())?;
        if !heights.values.iter().any(|value| value.is_finite()) {
            return Err("it holds no heights: every sample is marked as no data".into());
        }
        holes::fill(&mut heights.values, heights.size[0] as usize);
        Ok(heights)
    }

    /// Only a TIFF keeps `spacing` (metres). A PNG runs from the lowest value to the highest.
    pub fn encode(&self, extension: &str, spacing: DVec2) -> Result<Vec<u8>, String> {
        let mut file = Cursor::new(Vec::new());
        let written = match extension.trim_start_matches('.').to_ascii_lowercase().as_str() {
            "tif" | "tiff" => geotiff::write(self, spacing, &mut file),
            "exr" => self.write_exr(&mut file),
            "png" => self.write_png(&mut file),
            other => return Err(format!("heights are written as .exr, .tif, .tiff or .png, not `.{other}`")),
        };
        written.map(|()| file.into_inner()).map_err(|error| error.to_string())
    }

    fn write_exr(&self, file: &mut Cursor<Vec<u8>>) -> Fallible<()> {
        let [width, height] = self.size.map(|side| side as usize);
        let channels = openexr::SpecificChannels::build()
            .with_channel("Y")
            .with_pixel_fn(|at| (self.values[at.y() * width + at.x()],));
        // Rows in order, so that the same heights give the same bytes.
        let image = openexr::Image::from_encoded_channels((width, height), openexr::Encoding::SMALL_LOSSLESS, channels);
        Ok(image.write().to_buffered(file)?)
    }

    fn write_png(&self, file: &mut Cursor<Vec<u8>>) -> Fallible<()> {
        let (low, high) = self.values.iter().fold((f32::MAX, f32::MIN), |(low, high), &v| (low.min(v), high.max(v)));
        let range = (high - low).max(f32::MIN_POSITIVE);
        let levels = self.values.iter().map(|value| ((value - low) / range * 65_535.0).round() as u16).collect();
        let image = ImageBuffer::<Luma<u16>, Vec<_>>::from_raw(self.size[0], self.size[1], levels);
        Ok(image.ok_or("there are fewer heights than its size needs")?.write_to(file, ImageFormat::Png)?)
    }
}

impl Aerial {
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Self, String> {
        let plain = |(size, image): (_, DynamicImage)| Self {
            size,
            pixels: image.into_rgba8().as_chunks().0.to_vec(),
            place: None,
        };
        match extension_of(path).as_str() {
            "tif" | "tiff" => geotiff::aerial(bytes),
            "png" | "jpg" | "jpeg" | "webp" => decode(bytes).map(plain),
            other => {
                Err(format!("aerial images are read from .tif, .tiff, .png, .jpg or .webp, not `.{other}`").into())
            }
        }
        .map_err(|error| error.to_string())
    }
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn checked(width: usize, height: usize) -> Result<[u32; 2], String> {
    match [width, height].iter().all(|side| (2..=MAX_SIDE).contains(side)) {
        true => Ok([width as u32, height as u32]),
        false => Err(format!("it is {width} x {height} samples, but a side must have 2 to {MAX_SIDE}")),
    }
}

fn decode(bytes: &[u8]) -> Fallible<([u32; 2], DynamicImage)> {
    let decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    Ok((checked(width as usize, height as usize)?, DynamicImage::from_decoder(decoder)?))
}

fn of_png(bytes: &[u8]) -> Fallible<Heights> {
    let (size, image) = decode(bytes)?;
    let values = image.into_luma16().iter().map(|&level| f32::from(level) / 65_535.0).collect();
    Ok(Heights { size, values, in_metres: false, place: None })
}

fn of_exr(bytes: &[u8]) -> Fallible<Heights> {
    for header in openexr::MetaData::read_from_buffered(bytes, false)?.headers {
        checked(header.layer_size.0, header.layer_size.1)?;
    }
    let reader = openexr::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().pedantic().non_parallel().from_buffered(Cursor::new(bytes))?.layer_data;
    let channels = &layer.channel_data.list;
    let named = |name| channels.iter().find(|channel| channel.name.eq(name));
    let channel = named("Y").or(named("R")).or(channels.first().filter(|_| channels.len() == 1));
    let values = channel.ok_or("it has several channels, but none named Y or R")?.sample_data.values_as_f32().collect();
    Ok(Heights { size: checked(layer.size.0, layer.size.1)?, values, in_metres: true, place: None })
}

fn of_hgt(path: &Path, bytes: &[u8]) -> Fallible<Heights> {
    let side = (bytes.len() / 2).isqrt();
    if side * side * 2 != bytes.len() {
        return Err(format!("not an SRTM tile, or a truncated one: {} bytes make no square", bytes.len()).into());
    }
    let size = checked(side, side)?;
    let place = Place::of_tile(&path.file_stem().unwrap_or_default().to_string_lossy(), size[0])
        .ok_or("the name of an SRTM tile gives its place, so it must hold the south-west corner, like N43E006")?;
    let samples = bytes.as_chunks().0.iter().map(|&pair| i16::from_be_bytes(pair));
    let values = samples.map(|metres| if metres == VOID { f32::NAN } else { metres.into() }).collect();
    Ok(Heights { size, values, in_metres: true, place: Some(place) })
}
