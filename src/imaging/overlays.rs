//! Text, shapes and images over a rendered picture.

use super::canvas::{Canvas, Ink, arc, rounded_rectangle};
use super::text::{Font, Layout};
use super::{Picture, guides};
use crate::color::to_byte;
use crate::error::{Result, Warning};
use crate::scene::{Color, Overlay, OverlayType, Place, Scene};
use crate::world::World;
use glam::{DVec3, Vec2, vec2};
use image::{RgbaImage, imageops};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use tiny_skia::{IntSize, Pixmap};

const LABEL_PLATE: Color = Color([0.008, 0.009, 0.012]);

/// The fonts and images that overlays name. Images are premultiplied.
#[derive(Clone, Default)]
pub struct Supplies {
    fonts: HashMap<PathBuf, Font>,
    images: HashMap<PathBuf, Arc<RgbaImage>>,
}

impl Supplies {
    pub fn load_for(&mut self, scene: &Scene) -> Result<(), (String, crate::Error)> {
        scene.overlays.iter().try_for_each(|(name, overlay)| self.load(overlay).map_err(|error| (name.clone(), error)))
    }

    fn load(&mut self, overlay: &Overlay) -> Result<()> {
        if let Some(file) = overlay.font.as_ref().filter(|file| !self.fonts.contains_key(&file.0)) {
            self.fonts.insert(file.0.clone(), Font::open(&file.0)?);
        }
        if let Some(file) = overlay.image.as_ref().filter(|file| !self.images.contains_key(&file.0)) {
            let picture = Picture::open(&file.0)?;
            let pixel = |x, y| {
                let index = picture.index(x, y);
                image::Rgba(picture.flattened(index, 0.0).extend(picture.shown(index).w).to_array().map(to_byte))
            };
            self.images.insert(file.0.clone(), Arc::new(RgbaImage::from_fn(picture.size[0], picture.size[1], pixel)));
        }
        Ok(())
    }
}

/// What drawing one overlay needs.
pub struct Painter<'a> {
    pub canvas: &'a mut Canvas,
    pub world: &'a World,
    pub picture: &'a Picture,
    pub overlay: &'a Overlay,
    supplies: &'a Supplies,
    missing: Option<char>,
}

/// Highlights are not drawn here, since they need renders of their own.
pub fn draw_overlays(picture: &mut Picture, world: &World, supplies: &Supplies) -> Vec<Warning> {
    let (mut canvas, mut warnings) = (Canvas::default(), Vec::new());
    for (name, overlay) in world.scene().shown_overlays() {
        canvas.clip = overlay.clip;
        let mut painter = Painter { canvas: &mut canvas, world, picture, overlay, supplies, missing: None };
        painter.draw();
        let lacks = |c| {
            Warning::new(
                "missing-glyph",
                format!("the font of overlay `{name}` lacks `{c}`; give it a `font` that has it"),
            )
        };
        warnings.extend(painter.missing.map(lacks));
    }
    canvas.paint(picture);
    warnings
}

impl Painter<'_> {
    pub fn ink(&self, color: Color) -> Ink {
        Ink::new(self.overlay.color.unwrap_or(color), self.opacity())
    }

    fn opacity(&self) -> f32 {
        self.overlay.opacity.map_or(1.0, |opacity| opacity.0)
    }

    pub fn width(&self, default: f32) -> f32 {
        self.overlay.width.unwrap_or(default)
    }

    fn fill(&self, default: Option<(Color, f32)>) -> Option<Ink> {
        let (color, opacity) = self.overlay.fill.map(|fill| (fill, 1.0)).or(default)?;
        Some(Ink::new(color, self.overlay.fill_opacity.map_or(opacity, |given| given.0) * self.opacity()))
    }

    fn extent(&self) -> Vec2 {
        glam::UVec2::from(self.picture.size).as_vec2()
    }

    /// The corner of a box of this size. `position` counts inward from the anchor's edges.
    fn anchored(&self, size: Vec2) -> Vec2 {
        let share = Vec2::from(self.overlay.anchor.unwrap_or_default().shares());
        let inward = Vec2::select(share.cmpeq(Vec2::ONE), -Vec2::ONE, Vec2::ONE);
        ((self.extent() - size) * share + Vec2::from(self.overlay.position.unwrap_or_default()) * inward).round()
    }

    pub fn in_world(&self, place: &Place) -> Option<DVec3> {
        match place {
            Place::Pixel(_) => None,
            Place::Point(point) => Some(DVec3::from(*point)),
            Place::Object(name) => Some(self.world.layout.center(name)),
        }
    }

    /// None if it is behind the camera.
    fn on_screen(&self, place: &Option<Place>) -> Option<Vec2> {
        match place.as_ref()? {
            Place::Pixel(pixel) => Some(Vec2::from(*pixel)),
            other => self.world.view.pixel_of(self.in_world(other)?).map(|pixel| pixel.as_vec2()),
        }
    }

    /// A shape is filled if it has a fill, and outlined if it has none or asks for a colour or a width.
    fn shape(&mut self, outline: &[Vec2]) {
        let fill = self.fill(None);
        fill.inspect(|ink| self.canvas.polygon(outline, *ink));
        if fill.is_none() || self.overlay.color.is_some() || self.overlay.width.is_some() {
            self.canvas.border(outline, self.width(2.0), self.ink(Color::WHITE));
        }
    }

    /// Sets the text, and draws it with its plate where `place` puts a box of its size. Returns that box.
    fn plate(&mut self, fill: Option<Ink>, place: impl FnOnce(&Self, Vec2) -> Vec2) -> (Vec2, Vec2) {
        let overlay = self.overlay;
        let (font, em) =
            (overlay.font.as_ref().map(|file| self.supplies.fonts[&file.0].clone()), overlay.font_size.unwrap_or(20.0));
        let layout =
            Layout::new(&font.unwrap_or_default(), overlay.text.as_deref().unwrap_or_default(), em, overlay.wrap);
        let padding = overlay.padding.map_or(fill.map_or(Vec2::ZERO, |_| vec2(0.5, 0.28) * em), Vec2::splat).round();
        let size = layout.size + 2.0 * padding;
        let corner = place(self, size);
        fill.inspect(|ink| {
            self.canvas.polygon(&rounded_rectangle(corner, size, overlay.radius.unwrap_or(0.25 * em)), *ink)
        });
        self.canvas.text(
            &layout,
            corner + padding,
            overlay.align.map_or(0.0, |align| align as u8 as f32 / 2.0),
            self.ink(Color::WHITE),
        );
        self.missing = layout.missing;
        (corner, size)
    }

    fn label(&mut self, point: Vec2) {
        let offset = Vec2::from(self.overlay.offset.unwrap_or([48.0, -48.0]));
        let place = |this: &Self, size: Vec2| {
            let side = vec2(if offset.x == 0.0 { 0.5 } else { f32::from(u8::from(offset.x < 0.0)) }, 0.5);
            (point + offset - size * side).min(this.extent() - size - 2.0).max(Vec2::splat(2.0)).round()
        };
        let (corner, size) = self.plate(self.fill(Some((LABEL_PLATE, 0.85))), place);
        let (ink, width) = (self.ink(Color::WHITE), self.width(1.5));
        let nearest = point.clamp(corner, corner + size);
        let end = if nearest.x == point.x { nearest } else { vec2(nearest.x, corner.y + size.y / 2.0) };
        self.canvas.line(&[point, end], width, ink);
        self.canvas.polygon(&arc(point, 2.0 * width + 0.5, 0.0, 360.0), ink);
    }

    /// An image; with a `slice`, its corners keep their size and the rest stretches.
    fn image(&mut self) -> Option<()> {
        let source = self.supplies.images[&self.overlay.image.as_ref()?.0].clone();
        let natural = vec2(source.width() as f32, source.height() as f32);
        let size = self.overlay.size.map_or(natural, Vec2::from).round();
        let (corner, border) =
            (self.anchored(size), Vec2::splat(self.overlay.slice.unwrap_or(0.0)).min((natural - 1.0) / 2.0).floor());
        let cuts = |whole: Vec2, border: Vec2| [Vec2::ZERO, border, whole - border, whole];
        let (from, to) = (cuts(natural, border), cuts(size, border.min(size / 2.0).floor()));
        for (column, row) in (0..9).map(|cell| (cell % 3, cell / 3)) {
            let cell = |cuts: [Vec2; 4]| {
                (
                    vec2(cuts[column].x, cuts[row].y),
                    vec2(cuts[column + 1].x - cuts[column].x, cuts[row + 1].y - cuts[row].y),
                )
            };
            let ((start, taken), (place, shown)) = (cell(from), cell(to));
            // Shrinking needs a wider filter than the painter's bilinear one.
            let Some(kept) = IntSize::from_wh(taken.x.min(shown.x) as u32, taken.y.min(shown.y) as u32) else {
                continue;
            };
            let part =
                imageops::crop_imm(&*source, start.x as u32, start.y as u32, taken.x as u32, taken.y as u32).to_image();
            let part = imageops::resize(&part, kept.width(), kept.height(), imageops::FilterType::Triangle);
            self.canvas.image(
                Arc::new(Pixmap::from_vec(part.into_raw(), kept)?),
                corner + place,
                shown,
                self.opacity(),
            );
        }
        Some(())
    }

    /// None where there is nothing to draw, such as a label behind the camera.
    fn draw(&mut self) -> Option<()> {
        let (overlay, kind) = (self.overlay, self.overlay.r#type?);
        match kind {
            OverlayType::Text => _ = self.plate(self.fill(None), Self::anchored),
            OverlayType::Label => {
                self.label(self.on_screen(&overlay.at).filter(|at| *at == at.clamp(Vec2::ZERO, self.extent()))?)
            }
            OverlayType::Rect => {
                let size = Vec2::from(overlay.size?);
                self.shape(&rounded_rectangle(self.anchored(size), size, overlay.radius.unwrap_or(0.0)));
            }
            OverlayType::Disc => self.shape(&arc(self.on_screen(&overlay.at)?, overlay.radius?, 0.0, 360.0)),
            OverlayType::Arc => {
                let [from, to] = overlay.angles?;
                self.canvas.line(
                    &arc(self.on_screen(&overlay.at)?, overlay.radius?, from, to),
                    self.width(2.0),
                    self.ink(Color::WHITE),
                );
            }
            OverlayType::Line | OverlayType::Arrow => {
                let [from, to] = match self.in_world(overlay.from.as_ref()?).zip(self.in_world(overlay.to.as_ref()?)) {
                    Some((from, to)) => guides::on_screen(&self.world.view, from, to)?.map(|(pixel, _)| pixel),
                    None => [self.on_screen(&overlay.from)?, self.on_screen(&overlay.to)?],
                };
                let (width, ink) = (self.width(2.0), self.ink(Color::WHITE));
                if kind == OverlayType::Arrow {
                    self.canvas.arrow(from, to, width, ink)
                } else {
                    self.canvas.line(&[from, to], width, ink)
                }
            }
            OverlayType::Image | OverlayType::Panel => self.image()?,
            OverlayType::Axes => self.axes(),
            OverlayType::Grid => self.grid(),
            OverlayType::Bounds => self.bounds(),
            OverlayType::Outline | OverlayType::Xray => {}
        }
        Some(())
    }
}
