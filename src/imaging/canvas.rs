//! Anti-aliased 2D drawing over a picture.

use super::Picture;
use super::text::Layout;
use crate::color::to_byte;
use crate::scene::Color;
use glam::{Vec2, Vec3, Vec4, vec2};
use std::sync::Arc;
use tiny_skia::{
    FillRule, LineCap, LineJoin, Mask, Paint, Path, PathBuilder, Pattern, Pixmap, Rect, Stroke, Transform,
};

/// Pictures are painted in squares of this side, so that a poster needs no second copy.
const TILE: u32 = 1024;

/// sRGB with straight alpha.
#[derive(Clone, Copy)]
pub struct Ink(pub Vec4);

impl Ink {
    pub fn new(color: Color, opacity: f32) -> Self {
        Self(color.displayed().extend(opacity))
    }

    pub fn grey(level: f32) -> Self {
        Self(Vec3::splat(level).extend(1.0))
    }
}

enum Filling {
    Ink(Ink),
    Image { pixmap: Arc<Pixmap>, transform: Transform, opacity: f32 },
}

struct Mark {
    path: Path,
    filling: Filling,
    clip: Option<Rect>,
}

#[derive(Default)]
pub struct Canvas {
    marks: Vec<Mark>,
    /// Applies to the marks that follow: x, y, width and height.
    pub clip: Option<[f32; 4]>,
}

fn polyline(points: &[Vec2], closed: bool) -> Option<Path> {
    let mut path = PathBuilder::new();
    path.move_to(points.first()?.x, points[0].y);
    points[1..].iter().for_each(|point| path.line_to(point.x, point.y));
    closed.then(|| path.close());
    path.finish()
}

/// Angles are degrees clockwise from the top.
pub fn arc(center: Vec2, radius: f32, from: f32, to: f32) -> Vec<Vec2> {
    let sweep = (to - from).clamp(-360.0, 360.0);
    let steps = (sweep.abs().to_radians() * radius.sqrt() * 2.0).ceil().clamp(1.0, 2048.0);
    let point =
        |step: u32| center + Vec2::from_angle((from + sweep * step as f32 / steps - 90.0).to_radians()) * radius;
    (0..=steps as u32).map(point).collect()
}

pub fn rounded_rectangle(corner: Vec2, size: Vec2, radius: f32) -> Vec<Vec2> {
    let radius = radius.min(size.min_element() / 2.0);
    let quarter =
        |(side, from): (Vec2, f32)| arc(corner + radius + (size - 2.0 * radius) * side, radius, from, from + 90.0);
    [(Vec2::X, 0.0), (Vec2::ONE, 90.0), (Vec2::Y, 180.0), (Vec2::ZERO, 270.0)].into_iter().flat_map(quarter).collect()
}

impl Canvas {
    fn add(&mut self, path: Option<Path>, filling: Filling) {
        let clip = self.clip.map(|[x, y, width, height]| Rect::from_xywh(x, y, width, height));
        if let (Some(path), None | Some(Some(_))) = (path, clip) {
            self.marks.push(Mark { path, filling, clip: clip.flatten() });
        }
    }

    fn stroke(&mut self, path: Option<Path>, width: f32, ink: Ink, line_cap: LineCap, line_join: LineJoin) {
        let stroke = Stroke { width, line_cap, line_join, ..Stroke::default() };
        self.add(path.filter(|_| width > 0.0).and_then(|path| path.stroke(&stroke, 1.0)), Filling::Ink(ink));
    }

    pub fn polygon(&mut self, points: &[Vec2], ink: Ink) {
        self.add(polyline(points, true), Filling::Ink(ink));
    }

    pub fn border(&mut self, points: &[Vec2], width: f32, ink: Ink) {
        self.stroke(polyline(points, true), width, ink, LineCap::Butt, LineJoin::Miter);
    }

    pub fn line(&mut self, points: &[Vec2], width: f32, ink: Ink) {
        self.stroke(polyline(points, false), width, ink, LineCap::Round, LineJoin::Round);
    }

    pub fn arrow(&mut self, from: Vec2, to: Vec2, width: f32, ink: Ink) {
        let head = (to - from).normalize_or_zero() * (3.5 * width + 5.0).min(from.distance(to));
        self.line(&[from, to - head * 0.9], width, ink);
        self.polygon(&[to, to - head + head.perp() * 0.42, to - head - head.perp() * 0.42], ink);
    }

    /// `align` is 0 for left, 0.5 for centred and 1 for right.
    pub fn text(&mut self, layout: &Layout, corner: Vec2, align: f32, ink: Ink) {
        self.add(layout.outline(corner, align), Filling::Ink(ink));
    }

    pub fn image(&mut self, pixmap: Arc<Pixmap>, corner: Vec2, size: Vec2, opacity: f32) {
        let scale = size / vec2(pixmap.width() as f32, pixmap.height() as f32);
        let transform = Transform::from_row(scale.x, 0.0, 0.0, scale.y, corner.x, corner.y);
        self.add(polyline(&rounded_rectangle(corner, size, 0.0), true), Filling::Image { pixmap, transform, opacity });
    }

    pub fn paint(&self, picture: &mut Picture) {
        let size = picture.size;
        for (x, y) in
            (0..size[1]).step_by(TILE as usize).flat_map(|y| (0..size[0]).step_by(TILE as usize).map(move |x| (x, y)))
        {
            let (width, height) = (TILE.min(size[0] - x), TILE.min(size[1] - y));
            let tile = Rect::from_xywh(x as f32, y as f32, width as f32, height as f32).expect("a tile has pixels");
            let mut marks = self.marks.iter().filter(|mark| mark.path.bounds().intersect(&tile).is_some()).peekable();
            let Some(mut layer) = marks.peek().and_then(|_| Pixmap::new(width, height)) else { continue };
            marks.for_each(|mark| mark.draw(&mut layer, Transform::from_translate(-tile.x(), -tile.y())));
            for (pixel, at) in layer.data().as_chunks::<4>().0.iter().zip(0..).filter(|(pixel, _)| pixel[3] > 0) {
                picture.blend(picture.index(x + at % width, y + at / width), Vec4::from(pixel.map(f32::from)) / 255.0);
            }
        }
    }
}

impl Mark {
    fn draw(&self, layer: &mut Pixmap, shift: Transform) {
        let mut paint = Paint::default();
        match &self.filling {
            Filling::Ink(ink) => {
                let [r, g, b, a] = ink.0.to_array().map(to_byte);
                paint.set_color_rgba8(r, g, b, a);
            }
            Filling::Image { pixmap, transform, opacity } => {
                let (edges, filter) = (tiny_skia::SpreadMode::Pad, tiny_skia::FilterQuality::Bilinear);
                paint.shader = Pattern::new(Pixmap::as_ref(pixmap), edges, filter, *opacity, *transform);
            }
        }
        let mask = self.clip.and_then(|clip| {
            let mut mask = Mask::new(layer.width(), layer.height())?;
            mask.fill_path(&PathBuilder::from_rect(clip), FillRule::Winding, true, shift);
            Some(mask)
        });
        layer.fill_path(&self.path, &paint, FillRule::Winding, shift, mask.as_ref());
    }
}
