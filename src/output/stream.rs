//! Sequences in one file: GIF, APNG, WebP, video through ffmpeg, and raw frames on stdout.

use super::atomic::Draft;
use crate::error::{Error, Result};
use crate::imaging::{Display, Picture};
use crate::scene::Format;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
pub struct StreamSettings {
    pub format: Format,
    pub size: [u32; 2],
    pub fps: f64,
    pub quality: u8,
    pub alpha: bool,
}

/// A frame with the work done that needs no other frame.
pub enum StreamFrame {
    Rgba(Vec<u8>),
    Gif(gif::Frame<'static>),
}

impl StreamFrame {
    pub fn new(picture: &Picture, format: Format) -> Self {
        let Display::Shallow(pixels) = &picture.display else { unreachable!("streams have 8 bits") };
        if format != Format::Gif {
            return Self::Rgba(pixels.as_flattened().into());
        }
        // An ordered dither hides the palette's steps, and holds still from frame to frame.
        const BAYER: [i8; 16] = [-4, 0, -3, 1, 2, -2, 3, -1, -2, 2, -3, 1, 4, 0, 3, -1];
        let width = picture.size[0] as usize;
        let dithered = |(index, &[r, g, b, a]): (usize, &[u8; 4])| {
            let [r, g, b] =
                [r, g, b].map(|value| value.saturating_add_signed(BAYER[index / width % 4 * 4 + index % width % 4]));
            if a < 128 { [0; 4] } else { [r, g, b, 255] }
        };
        let few_colours = || {
            pixels.iter().try_fold(std::collections::HashSet::new(), |mut seen, pixel| {
                (!seen.insert(pixel) || seen.len() <= 256).then_some(seen)
            })
        };
        let mut bytes: Vec<u8> = match few_colours() {
            Some(_) => pixels.iter().flat_map(|pixel| if pixel[3] < 128 { [0; 4] } else { *pixel }).collect(),
            None => pixels.iter().enumerate().flat_map(dithered).collect(),
        };
        // The palette learns from every so many pixels.
        let stride = (pixels.len() / 100_000).clamp(1, 10) as i32;
        let mut frame = gif::Frame::from_rgba_speed(picture.size[0] as u16, picture.size[1] as u16, &mut bytes, stride);
        frame.dispose = gif::DisposalMethod::Background;
        frame.make_lzw_pre_encoded();
        Self::Gif(frame)
    }
}

enum Encoder {
    Gif(gif::Encoder<BufWriter<File>>),
    Apng(png::Writer<File>),
    Webp(Box<webp_animation::Encoder>),
    /// With the file that takes its messages.
    Ffmpeg(Child, File),
    Stdout,
}

pub struct Stream {
    pub path: PathBuf,
    settings: StreamSettings,
    encoder: Encoder,
    draft: Option<Draft>,
    frames: u32,
}

fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    // Ctrl-C reaches cavok alone, which then ends the video properly.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.args(["-hide_banner", "-loglevel", "error"]).stdout(Stdio::null());
    command
}

pub fn require_ffmpeg() -> Result<()> {
    let advice = "install it (Debian: `sudo apt-get install ffmpeg`), or write .webp, .gif or .apng";
    let found = ffmpeg().arg("-version").stdin(Stdio::null()).stderr(Stdio::null()).status();
    found.map(drop).map_err(|cause| Error::input(format!("MP4 and WebM need ffmpeg on the PATH ({cause}); {advice}")))
}

fn start_ffmpeg(settings: StreamSettings, file: &Path) -> Fallible<Encoder> {
    let (loss, [width, height]) = (f64::from(100 - settings.quality), settings.size);
    let pixels = if settings.alpha { "yuva420p" } else { "yuv420p" };
    let codec = match settings.format {
        Format::Mp4 => format!("-c:v libx264 -crf {:.0} -movflags +faststart -f mp4", 12.0 + loss * 0.39),
        _ => format!("-c:v libvpx-vp9 -crf {:.0} -b:v 0 -row-mt 1 -cpu-used 4 -f webm", 18.0 + loss * 0.45),
    };
    // Subsampled chroma needs even sides, so an odd one repeats its last row or column.
    let filter = format!(
        "pad=ceil(iw/2)*2:ceil(ih/2)*2,fillborders=right={}:bottom={},scale=out_color_matrix=bt709",
        width % 2,
        height % 2
    );
    let arguments = format!(
        "-f rawvideo -pix_fmt rgba -s {width}x{height} -r {} -i pipe:0 -vf {filter} -pix_fmt {pixels} -colorspace bt709 \
         -color_primaries bt709 -color_trc iec61966-2-1 -fflags +bitexact {codec} -y",
        settings.fps
    );
    let messages = tempfile::tempfile()?;
    let child = ffmpeg()
        .args(arguments.split_whitespace())
        .arg(file)
        .stdin(Stdio::piped())
        .stderr(messages.try_clone()?)
        .spawn()?;
    Ok(Encoder::Ffmpeg(child, messages))
}

fn finish_ffmpeg(child: &mut Child, messages: &mut File) -> Fallible {
    drop(child.stdin.take());
    let (status, mut text) = (child.wait()?, String::new());
    messages.rewind()?;
    messages.read_to_string(&mut text)?;
    if status.success() && text.is_empty() {
        Ok(())
    } else {
        Err(format!("ffmpeg failed ({status}): {}", text.trim()).into())
    }
}

fn start(settings: StreamSettings, draft: &Draft) -> Fallible<Encoder> {
    let ([width, height], file) = (settings.size, draft.file.as_file().try_clone()?);
    Ok(match settings.format {
        Format::Gif => {
            let mut encoder = gif::Encoder::new(BufWriter::new(file), width as u16, height as u16, &[])?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            Encoder::Gif(encoder)
        }
        Format::Apng => {
            let mut encoder = png::Encoder::new(file, width, height);
            encoder.set_color(png::ColorType::Rgba);
            encoder.set_compression(png::Compression::Fast);
            // The real count is filled in at the end, since a signal may cut the sequence short.
            encoder.set_animated(i32::MAX as u32, 0)?;
            Encoder::Apng(encoder.write_header()?)
        }
        Format::Webp => {
            let mut config = webp_animation::EncodingConfig::new_lossy(f32::from(settings.quality));
            if settings.quality == 100 {
                config = webp_animation::EncodingConfig::default();
            }
            let options = webp_animation::EncoderOptions { encoding_config: Some(config), ..Default::default() };
            Encoder::Webp(Box::new(webp_animation::Encoder::new_with_options((width, height), options)?))
        }
        _ => start_ffmpeg(settings, draft.file.path())?,
    })
}

/// Writes the frame count into the acTL chunk.
fn set_apng_length(path: &Path, frames: u32) -> Fallible {
    let (mut file, mut head) = (File::options().read(true).write(true).open(path)?, [0; 80]);
    file.read_exact(&mut head)?;
    let at = head.windows(4).position(|name| name == b"acTL").ok_or("the animation header is missing")?;
    let chunk = [*b"acTL", frames.to_be_bytes(), [0; 4]].concat();
    file.seek(SeekFrom::Start(at as u64))?;
    Ok(file.write_all(&[&chunk[..], &crc32fast::hash(&chunk).to_be_bytes()].concat())?)
}

impl Stream {
    pub fn open(path: &Path, settings: StreamSettings) -> Result<Self> {
        let open = || {
            let draft = (settings.format != Format::Raw).then(|| Draft::new(path)).transpose()?;
            let encoder = draft.as_ref().map_or(Ok(Encoder::Stdout), |draft| start(settings, draft))?;
            Fallible::Ok(Self { path: path.into(), settings, encoder, draft, frames: 0 })
        };
        open().map_err(|cause| Error::writing(path, cause))
    }

    /// When a frame starts, in ticks. Rounding each start, and not each length, keeps the rate exact.
    fn tick(&self, frame: u32, ticks_a_second: f64) -> u32 {
        (f64::from(frame) / self.settings.fps * ticks_a_second).round() as u32
    }

    pub fn push(&mut self, frame: StreamFrame) -> Result<()> {
        let length = |ticks| (self.tick(self.frames + 1, ticks) - self.tick(self.frames, ticks)).min(65535) as u16;
        let (start, centiseconds, milliseconds) = (self.tick(self.frames, 1e3), length(1e2), length(1e3));
        let exact = Some(self.settings.fps).filter(|fps| fps.fract() == 0.0).map(|fps| (1, fps as u16));
        let push = || {
            match (&mut self.encoder, frame) {
                (Encoder::Gif(encoder), StreamFrame::Gif(frame)) => {
                    encoder.write_lzw_pre_encoded_frame(&gif::Frame { delay: centiseconds, ..frame })?
                }
                (Encoder::Apng(writer), StreamFrame::Rgba(bytes)) => {
                    let (numerator, denominator) = exact.unwrap_or((milliseconds, 1000));
                    writer.set_frame_delay(numerator, denominator)?;
                    writer.write_image_data(&bytes)?;
                }
                (Encoder::Webp(encoder), StreamFrame::Rgba(bytes)) => encoder.add_frame(&bytes, start as i32)?,
                (Encoder::Ffmpeg(child, messages), StreamFrame::Rgba(bytes)) => {
                    if let Err(cause) = child.stdin.as_mut().ok_or("ffmpeg has ended")?.write_all(&bytes) {
                        finish_ffmpeg(child, messages)?;
                        return Err(cause.into());
                    }
                }
                (Encoder::Stdout, StreamFrame::Rgba(bytes)) => {
                    std::io::stdout().write_all(&bytes).and_then(|()| std::io::stdout().flush())?
                }
                _ => unreachable!("a frame is prepared for its stream's format"),
            }
            Fallible::Ok(())
        };
        let pushed = { push }();
        // A stream that lacks a frame is never given its name.
        pushed
            .map(|()| self.frames += 1)
            .map_err(|cause| Error::writing(&self.path, cause))
            .inspect_err(|_| self.draft = None)
    }

    /// Completes the file with the frames so far. Returns its digest.
    pub fn finish(self) -> Result<Option<String>> {
        let end = self.tick(self.frames, 1e3) as i32;
        let Some(mut draft) = self.draft else { return Ok(None) };
        let finish = || {
            match self.encoder {
                Encoder::Gif(encoder) => encoder.into_inner()?.flush()?,
                Encoder::Apng(writer) => {
                    writer.finish()?;
                    set_apng_length(draft.file.path(), self.frames)?;
                }
                Encoder::Webp(encoder) => draft.file.write_all(&encoder.finalize(end)?)?,
                Encoder::Ffmpeg(mut child, mut messages) => finish_ffmpeg(&mut child, &mut messages)?,
                Encoder::Stdout => {}
            }
            Fallible::Ok(Some(draft.commit()?))
        };
        finish().map_err(|cause| Error::writing(&self.path, cause))
    }
}
