//! From `-o` to the name of every file.

use crate::error::{Error, Origin, Result, suggestion};
use crate::scene::{Aov, Format, TruthFormat};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(String),
    Capture,
    Frame { digits: usize },
    Aov,
}

#[derive(Clone, Debug)]
pub struct Naming {
    /// Without the extension.
    pieces: Vec<Piece>,
    /// None for a folder.
    extension: Option<(String, Format)>,
    /// Whether PNG takes the place of streams.
    images_only: bool,
}

/// What a file is the picture of.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub capture: &'a str,
    pub frame: u64,
    pub still: bool,
    /// Used in a folder.
    pub format: Format,
    pub truth: Option<TruthFormat>,
}

fn pieces(mut text: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some(start) = [text.find('{'), text.find("##")].into_iter().flatten().min() {
        pieces.push(Piece::Text(text[..start].into()));
        let rest = &text[start..];
        let length = match rest.starts_with('#') {
            true => rest.len() - rest.trim_start_matches('#').len(),
            false => rest.find('}').ok_or("a `{` is not closed")? + 1,
        };
        let digits =
            |name: &str| name.strip_prefix("frame:")?.trim_end_matches('d').parse().ok().filter(|digits| *digits <= 20);
        pieces.push(match rest[..length].trim_matches(['{', '}']) {
            _ if rest.starts_with('#') => Piece::Frame { digits: length },
            "capture" => Piece::Capture,
            "aov" => Piece::Aov,
            "frame" => Piece::Frame { digits: 1 },
            name => match digits(name) {
                Some(digits) => Piece::Frame { digits },
                None => {
                    return Err(format!(
                        "unknown field `{name}`{}",
                        suggestion(name, ["capture", "frame", "frame:04", "aov"])
                    ));
                }
            },
        });
        text = &rest[length..];
    }
    pieces.push(Piece::Text(text.into()));
    Ok(pieces)
}

impl Naming {
    pub fn images_in(folder: &Path) -> Self {
        Self { pieces: vec![Piece::Text(folder.to_string_lossy().into())], extension: None, images_only: true }
    }

    pub fn parse(output: &Path) -> Result<Self> {
        let fault = |message: String| Error::input(message).at(Origin::Flag(format!("-o {}", output.display())));
        let text = output.to_str().filter(|text| !text.is_empty()).ok_or_else(|| fault("not a usable name".into()))?;
        if text == "-" {
            return Ok(Self { pieces: Vec::new(), extension: Some((String::new(), Format::Raw)), images_only: false });
        }
        let is_folder = text.ends_with(std::path::is_separator) || output.is_dir();
        let Some(extension) = output.extension().and_then(|extension| extension.to_str()).filter(|_| !is_folder) else {
            if output.is_file() {
                return Err(fault("this is a file; with no extension, `-o` names a folder".into()));
            }
            return Ok(Self { pieces: pieces(text).map_err(fault)?, extension: None, images_only: false });
        };
        let format = match extension.to_lowercase().as_str() {
            "png" => Format::Png,
            "exr" => Format::Exr,
            "jpg" | "jpeg" => Format::Jpeg,
            "gif" => Format::Gif,
            "apng" => Format::Apng,
            "webp" => Format::Webp,
            "mp4" => Format::Mp4,
            "webm" => Format::Webm,
            "npy" => Format::Npy,
            "ply" => Format::Ply,
            "pcd" => Format::Pcd,
            "bin" => Format::Kitti,
            _ => {
                return Err(fault(format!(
                    "cannot write .{extension}; use png, exr, jpg, npy, gif, apng, webp, mp4 or webm (for a lidar ply, pcd or bin), or end a folder's name with /"
                )));
            }
        };
        let stem = &text[..text.len() - extension.len() - 1];
        Ok(Self {
            pieces: pieces(stem).map_err(fault)?,
            extension: Some((extension.into(), format)),
            images_only: false,
        })
    }

    pub fn file(&self, subject: Subject, aov: Aov) -> (PathBuf, Format) {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Capture => subject.capture.into(),
            Piece::Frame { digits } => format!("{:0digits$}", subject.frame),
            Piece::Aov => aov.name(),
        };
        let named = self.pieces.contains(&Piece::Aov);
        let chosen = self.extension.as_ref().map_or(subject.format, |(_, format)| *format);
        let chosen = if self.images_only && chosen.is_stream() { Format::Png } else { chosen };
        let format = match aov {
            Aov::Color if chosen == Format::Raw => return ("-".into(), chosen),
            Aov::Color => chosen,
            Aov::Points if chosen.holds_points() || chosen == Format::Raw => chosen,
            Aov::Points => subject.format,
            Aov::Labels => Format::Label,
            Aov::Boxes => Format::Json,
            _ if let Some(truth) = subject.truth.filter(|_| aov.is_truth()) => {
                [Format::Exr, Format::Png, Format::Npy][truth as usize]
            }
            _ if chosen == Format::Npy && aov != Aov::Debug => chosen,
            Aov::Id | Aov::Class if chosen == Format::Exr && named => chosen,
            Aov::Id | Aov::Class | Aov::Debug => Format::Png,
            _ if chosen == Format::Exr || aov.is_truth() && aov != Aov::Albedo => Format::Exr,
            _ => Format::Png,
        };
        let mut name: String = self.pieces.iter().map(piece).collect();
        if self.extension.is_none() {
            name = Path::new(&name).join(subject.capture).to_string_lossy().into();
        }
        // The images beside a stream need numbers of their own.
        if !subject.still && !format.is_stream() && (self.extension.is_none() || chosen.is_stream()) {
            name += &format!("_{:04}", subject.frame);
        }
        let extension =
            self.extension.as_ref().filter(|_| format == chosen).map_or(format.extension(), |(typed, _)| typed);
        let suffix = if named || aov <= Aov::Labels { String::new() } else { format!(".{}", aov.name()) };
        (format!("{name}{suffix}.{extension}").into(), format)
    }

    /// `stem` is "report", or that with a shard's number. Frames on stdout have no report.
    pub fn report(&self, stem: &str) -> Option<PathBuf> {
        let Piece::Text(start) = self.pieces.first()? else { unreachable!("a name starts with text") };
        Some(match (self.pieces.len(), &self.extension) {
            (1, Some(_)) => format!("{start}.{stem}.json").into(),
            (1, None) => Path::new(start).join(format!("{stem}.json")),
            _ => Path::new(&format!("{start}_")).with_file_name(format!("{stem}.json")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(output: &str, still: bool) -> [String; 4] {
        let naming = Naming::parse(Path::new(output)).unwrap();
        let file =
            |aov| naming.file(Subject { capture: "hero", frame: 7, still, format: Format::Png, truth: None }, aov).0;
        [file(Aov::Color), file(Aov::Depth), file(Aov::Id), naming.report("report").unwrap()]
            .map(|path| path.display().to_string())
    }

    #[test]
    fn folders_files_and_patterns() {
        assert_eq!(
            names("shots", true),
            ["shots/hero.png", "shots/hero.depth.exr", "shots/hero.id.png", "shots/report.json"]
        );
        assert_eq!(names("v1.2/", false)[0], "v1.2/hero_0007.png");
        assert_eq!(names("a/b.JPG", true), ["a/b.JPG", "a/b.depth.exr", "a/b.id.png", "a/b.report.json"]);
        assert_eq!(
            names("o/{aov}/{capture}-###.exr", false),
            ["o/color/hero-007.exr", "o/depth/hero-007.exr", "o/id/hero-007.exr", "o/report.json"]
        );
        assert_eq!(names("f{frame}_{frame:04}#1.png", false)[..2], ["f7_0007#1.png", "f7_0007#1.depth.exr"]);
    }

    #[test]
    fn mistakes_are_named() {
        let refusal = |output: &str| Naming::parse(Path::new(output)).unwrap_err().message;
        assert!(refusal("{frmae}.png").contains("did you mean `frame`"));
        assert!(refusal("a.tiff").contains("cannot write .tiff"));
    }
}
