//! Setting text: one font, kerning and word wrap.

use crate::error::{Error, Result};
use ab_glyph::{Font as _, FontArc, GlyphId, OutlineCurve, Point};
use glam::{Vec2, vec2};
use std::path::Path;
use std::sync::LazyLock;
use tiny_skia::PathBuilder;

#[derive(Clone)]
pub struct Font(FontArc);

impl Default for Font {
    fn default() -> Self {
        static BUILT_IN: LazyLock<FontArc> =
            LazyLock::new(|| FontArc::try_from_slice(dejavu::sans::regular()).expect("a valid font"));
        Self(BUILT_IN.clone())
    }
}

impl Font {
    pub fn open(path: &Path) -> Result<Self> {
        let font = FontArc::try_from_vec(crate::text::read_bytes(path, 256 << 20)?);
        font.map(Self).map_err(|_| Error::in_file(path, "not a TrueType or OpenType font"))
    }
}

/// Glyphs with their offsets, and the line's width.
type Line = (Vec<(GlyphId, f32)>, f32);

pub struct Layout {
    font: FontArc,
    /// Pixels for each of the font's units.
    scale: f32,
    lines: Vec<Line>,
    pub size: Vec2,
    /// A character that the font lacks.
    pub missing: Option<char>,
}

impl Layout {
    /// `em` is the font size in pixels. Lines break at spaces, or within a word that is wider than `wrap`.
    pub fn new(Font(font): &Font, text: &str, em: f32, wrap: Option<f32>) -> Self {
        let scale = em / font.units_per_em().unwrap_or(1000.0);
        let (mut lines, mut missing) = (Vec::new(), None);
        for paragraph in text.lines() {
            let mut rest: &[char] =
                &paragraph.replace('\t', "    ").chars().filter(|c| !c.is_control()).collect::<Vec<_>>();
            missing = missing.or(rest.iter().copied().find(|c| font.glyph_id(*c).0 == 0));
            loop {
                // Each glyph's start and end, up to the first that does not fit.
                let mut placed: Vec<(GlyphId, f32, f32)> = Vec::new();
                for glyph in rest.iter().map(|c| font.glyph_id(*c)) {
                    let start =
                        placed.last().map_or(0.0, |(before, _, end)| end + font.kern_unscaled(*before, glyph) * scale);
                    let end = start + font.h_advance_unscaled(glyph) * scale;
                    if !placed.is_empty() && wrap.is_some_and(|width| end > width) {
                        break;
                    }
                    placed.push((glyph, start, end));
                }
                let space = rest.get(..=placed.len()).and_then(|fitting| fitting.iter().rposition(|c| *c == ' '));
                placed.truncate(space.unwrap_or(usize::MAX));
                rest = &rest[placed.len() + usize::from(space.is_some())..];
                lines.push((
                    placed.iter().map(|(glyph, start, _)| (*glyph, *start)).collect(),
                    placed.last().map_or(0.0, |last| last.2),
                ));
                if rest.is_empty() {
                    break;
                }
            }
        }
        let width = lines.iter().map(|line: &Line| line.1).fold(0.0, f32::max);
        let size = vec2(width, lines.len() as f32 * line_height(font) * scale).ceil();
        Self { font: font.clone(), scale, lines, size, missing }
    }

    pub fn outline(&self, corner: Vec2, align: f32) -> Option<tiny_skia::Path> {
        let mut path = PathBuilder::new();
        for ((glyphs, width), row) in self.lines.iter().zip(0_u32..) {
            // A baseline on the pixel grid keeps small text crisp.
            let baseline =
                (corner.y + (self.font.ascent_unscaled() + row as f32 * line_height(&self.font)) * self.scale).round();
            for (glyph, offset) in glyphs {
                let origin = vec2(corner.x + (self.size.x - width) * align + offset, baseline);
                let place = |point: Point| origin + vec2(point.x, -point.y) * self.scale;
                let mut pen = None;
                for curve in self.font.outline(*glyph).into_iter().flat_map(|outline| outline.curves) {
                    let [a, b, c, d] = match curve {
                        OutlineCurve::Line(a, d) => [a, a, d, d].map(place),
                        OutlineCurve::Quad(a, control, d) => {
                            let [a, control, d] = [a, control, d].map(place);
                            [a, a.lerp(control, 2.0 / 3.0), d.lerp(control, 2.0 / 3.0), d]
                        }
                        OutlineCurve::Cubic(a, b, c, d) => [a, b, c, d].map(place),
                    };
                    if pen.replace(d) != Some(a) {
                        path.move_to(a.x, a.y);
                    }
                    path.cubic_to(b.x, b.y, c.x, c.y, d.x, d.y);
                }
            }
        }
        path.finish()
    }
}

fn line_height(font: &FontArc) -> f32 {
    font.height_unscaled() + font.line_gap_unscaled()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_spaces_then_within_words() {
        let lengths = |text, wrap| {
            Layout::new(&Font::default(), text, 10.0, wrap).lines.iter().map(|line| line.0.len()).collect::<Vec<_>>()
        };
        assert_eq!(lengths("000 00 000\n\n0", Some(36.0)), [6, 3, 0, 1]);
        assert_eq!(lengths("0000000", Some(20.0)), [3, 3, 1]);
        assert_eq!(lengths("000 000", None), [7]);
    }
}
