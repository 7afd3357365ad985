//! Textures: channels of images packed into RGBA, with mipmaps, decoded in the background.

use super::{ktx, mipmaps};
use crate::error::{Error, Result};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use serde::{Deserialize, Serialize};
use std::io::Cursor;
use std::sync::{Arc, Mutex, OnceLock};

pub const MAX_SIDE: u32 = 16384;

/// An encoded image whose header has been read.
#[derive(Serialize, Deserialize)]
pub struct Image {
    /// How messages name it.
    label: String,
    #[serde(with = "crate::cache::plain")]
    pub bytes: Vec<u8>,
    pub size: [u32; 2],
    pub has_alpha: bool,
    #[serde(skip)]
    decoded: OnceLock<Result<Decoded>>,
}

struct Decoded {
    pixels: Vec<u8>,
    channels: usize,
}

fn decoder(bytes: &[u8]) -> image::ImageResult<impl ImageDecoder> {
    // TGA alone has no signature.
    let mut reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Tga).with_guessed_format()?;
    reader.no_limits();
    reader.into_decoder()
}

/// The size, and whether there is alpha.
fn header(bytes: &[u8]) -> Result<([u32; 2], bool), String> {
    use ImageFormat::{Bmp, Jpeg, Png, WebP};
    if bytes.starts_with(ktx::SIGNATURE) {
        return ktx::header(bytes);
    }
    match decoder(bytes) {
        Ok(header) => Ok((header.dimensions().into(), header.color_type().has_alpha())),
        Err(cause) if matches!(image::guess_format(bytes), Ok(Png | Jpeg | WebP | Bmp)) => Err(cause.to_string()),
        Err(_) => Err("not a PNG, JPEG, WebP, KTX2, TGA or BMP image".into()),
    }
}

impl Image {
    /// `label` names the image within the model that `owner` names.
    pub fn open(owner: &str, label: &str, bytes: Vec<u8>) -> Result<Self, String> {
        let fault = |cause: &dyn std::fmt::Display| format!("{label}: {cause}");
        let (size, has_alpha) = header(&bytes).map_err(|cause| fault(&cause))?;
        if size.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
            return Err(fault(&format!("{}x{} is outside the limit of {MAX_SIDE} texels a side", size[0], size[1])));
        }
        Ok(Self { label: format!("{owner}: {label}"), bytes, size, has_alpha, decoded: OnceLock::new() })
    }

    /// A magenta checker that stands in for a missing file.
    pub fn placeholder() -> Self {
        let square =
            |index: usize| if (index / 8 + index / 512).is_multiple_of(2) { [255, 0, 255] } else { [48, 0, 48] };
        let decoded = Decoded { pixels: (0..64 * 64).flat_map(square).collect(), channels: 3 };
        Self { label: String::new(), bytes: Vec::new(), size: [64; 2], has_alpha: false, decoded: Ok(decoded).into() }
    }

    /// One channel from 0 to 1, with all the bits that the image has.
    pub fn heights(&self, channel: u8) -> Result<Vec<f32>> {
        if self.bytes.starts_with(ktx::SIGNATURE) {
            let Decoded { pixels, channels } = self.decoded()?;
            let height = |pixel: &[u8]| pixel.get(usize::from(channel)).map_or(1.0, |byte| f32::from(*byte) / 255.0);
            return Ok(pixels.chunks(*channels).map(height).collect());
        }
        let image = decoder(&self.bytes).and_then(DynamicImage::from_decoder);
        let image = image.map_err(|cause| Error::input(format!("{}: {cause}", self.label)))?.into_rgba16();
        Ok(image.pixels().map(|pixel| f32::from(pixel[channel.into()]) / 65535.0).collect())
    }

    /// With alpha.
    pub fn pixels(&self) -> Result<impl Iterator<Item = [u8; 4]>> {
        let Decoded { pixels, channels } = self.decoded()?;
        Ok(pixels
            .chunks(*channels)
            .map(|pixel| std::array::from_fn(|channel| pixel.get(channel).copied().unwrap_or(255))))
    }

    fn decoded(&self) -> Result<&Decoded> {
        let decode = || {
            if self.bytes.starts_with(ktx::SIGNATURE) {
                return ktx::decode(&self.bytes).map(|(pixels, channels)| Decoded { pixels, channels });
            }
            // The JPEG decoder would fill in what a truncated file lacks.
            let last = |marker: u8| self.bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
            if image::guess_format(&self.bytes).is_ok_and(|format| format == ImageFormat::Jpeg)
                && last(0xd9) < last(0xda)
            {
                return Err("the JPEG is truncated".to_string());
            }
            let image = decoder(&self.bytes).and_then(DynamicImage::from_decoder).map_err(|cause| cause.to_string())?;
            Ok(match self.has_alpha {
                true => Decoded { pixels: image.into_rgba8().into_raw(), channels: 4 },
                false => Decoded { pixels: image.into_rgb8().into_raw(), channels: 3 },
            })
        };
        let decoded =
            self.decoded.get_or_init(|| decode().map_err(|cause| Error::input(format!("{}: {cause}", self.label))));
        decoded.as_ref().map_err(Error::clone)
    }
}

/// Copies `count` channels of an image, from channel `from` to channel `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Route {
    pub image: usize,
    pub from: u8,
    pub to: u8,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    Data,
    /// sRGB, with data or nothing in alpha.
    Color,
    /// sRGB with coverage in alpha. Mipmaps keep the share of texels at or above the cutoff, if there is one.
    Coverage {
        cutoff: Option<u8>,
    },
    /// Slopes in red and green. Blue is a roughness, or else starts at 0, and grows as mipmaps lose slopes.
    Normals {
        rough: bool,
    },
}

impl Content {
    fn is_srgb(self) -> bool {
        matches!(self, Self::Color | Self::Coverage { .. })
    }
}

/// How to make a texture. Its images have one size. Channels with no route are white.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Recipe {
    pub routes: Vec<Route>,
    pub content: Content,
}

struct Cooked {
    /// Every level, largest first; empty once the device has them.
    texels: Mutex<Vec<u32>>,
    least_alpha: u8,
}

pub struct Texture {
    pub size: [u32; 2],
    pub srgb: bool,
    cooked: Arc<OnceLock<Result<Cooked>>>,
}

impl Texture {
    /// Starts making the texture on the thread pool. An image is decoded once, and freed after its last use.
    pub fn cook(recipe: Recipe, image: impl Fn(usize) -> Arc<Image>) -> Self {
        let sources: Vec<_> = recipe.routes.iter().map(|route| (*route, image(route.image))).collect();
        let texture = Self { size: sources[0].1.size, srgb: recipe.content.is_srgb(), cooked: Arc::default() };
        let (size, cooked) = (texture.size, texture.cooked.clone());
        rayon::spawn_fifo(move || drop(cooked.set(cook(sources, size, recipe.content))));
        texture
    }

    pub fn of_pixels(size: [u32; 2], pixels: &[[u8; 4]], content: Content) -> Self {
        let cooked = Arc::new(Ok(with_mipmaps(bytemuck::pod_collect_to_vec(pixels), size, content)).into());
        Self { size, srgb: content.is_srgb(), cooked }
    }

    /// Those of all levels, until the device has taken them.
    pub fn with_texels<T>(&self, read: impl FnOnce(&[u32]) -> T) -> Result<T> {
        Ok(read(&self.wait()?.texels.lock().expect("no holder panics")))
    }

    fn wait(&self) -> Result<&Cooked> {
        self.cooked.wait().as_ref().map_err(Error::clone)
    }

    pub fn is_ready(&self) -> bool {
        self.cooked.get().is_some()
    }

    /// Waits for the texture, and reports a broken image.
    pub fn verify(&self) -> Result<()> {
        self.wait().map(drop)
    }

    pub fn least_alpha(&self) -> f32 {
        self.wait().map_or(0.0, |cooked| f32::from(cooked.least_alpha) / 255.0)
    }

    /// Hands over the texels of all levels, once.
    pub fn take_texels(&self) -> Result<Vec<u32>> {
        Ok(std::mem::take(&mut self.wait()?.texels.lock().expect("no holder panics")))
    }
}

fn cook(sources: Vec<(Route, Arc<Image>)>, size: [u32; 2], content: Content) -> Result<Cooked> {
    let mut texels: Vec<u32> = Vec::new();
    for (route, image) in sources {
        let decoded = image.decoded()?;
        let mask = (u32::MAX >> (32 - 8 * route.count)) << (8 * route.to);
        let turn = (32 + 8 * u32::from(route.to) - 8 * u32::from(route.from)) % 32;
        let routed = move |pixel: u32| pixel.rotate_left(turn) | !mask;
        let rgba = decoded.pixels.as_chunks::<4>().0.iter().map(|pixel| routed(u32::from_le_bytes(*pixel)));
        let rgb = decoded.pixels.as_chunks::<3>().0.iter().map(|&[r, g, b]| routed(u32::from_le_bytes([r, g, b, 255])));
        match decoded.channels {
            4 => lay_over(&mut texels, rgba, size),
            _ => lay_over(&mut texels, rgb, size),
        }
    }
    if content == (Content::Normals { rough: false }) {
        texels.iter_mut().for_each(|texel| *texel &= 0xff00_ffff);
    }
    Ok(with_mipmaps(texels, size, content))
}

fn with_mipmaps(mut texels: Vec<u32>, size: [u32; 2], content: Content) -> Cooked {
    let covered = matches!(content, Content::Coverage { .. });
    let least_alpha = if covered { texels.iter().map(|texel| (texel >> 24) as u8).min().unwrap_or(0) } else { 255 };
    let content = if covered && least_alpha == 255 { Content::Color } else { content };

    texels.resize(mipmaps::texel_count(size), 0);
    mipmaps::fill(bytemuck::cast_slice_mut(&mut texels), size, content);
    Cooked { texels: Mutex::new(texels), least_alpha }
}

fn lay_over(texels: &mut Vec<u32>, channels: impl Iterator<Item = u32>, size: [u32; 2]) {
    if texels.is_empty() {
        texels.reserve_exact(mipmaps::texel_count(size));
        texels.extend(channels);
    } else {
        texels.iter_mut().zip(channels).for_each(|(texel, channels)| *texel &= channels);
    }
}
