//! Contact sheets: pictures in a labelled grid.

use super::canvas::{Canvas, Ink};
use super::text::{Font, Layout};
use super::{Display, Picture, paste};
use crate::color::to_byte;
use crate::world::Rect;
use glam::{Vec4, vec2};

const PAPER: Vec4 = Vec4::new(0.09, 0.095, 0.11, 1.0);

/// Where the cells of a sheet lie.
pub struct Grid {
    cell: [u32; 2],
    pub columns: u32,
    gap: u32,
    caption: u32,
    pub size: [u32; 2],
}

impl Grid {
    /// With no `columns`, the sheet is about as wide as it is high.
    pub fn new(cell: [u32; 2], count: usize, columns: Option<u32>) -> Self {
        let square = (count as f64 * f64::from(cell[1]) / f64::from(cell[0]) * 1.6).sqrt().ceil() as u32;
        let rows = (count as u32).div_ceil(columns.unwrap_or(square).clamp(1, count as u32));
        let columns = columns.map_or((count as u32).div_ceil(rows), |columns| columns.min(count as u32));
        let (gap, caption) = ((cell[0] / 80).clamp(2, 24), (cell[0] / 11).clamp(18, 64));
        Self { cell, columns, gap, caption, size: [columns * (cell[0] + gap) + gap, rows * (cell[1] + caption) + gap] }
    }

    fn corner(&self, index: u32) -> [u32; 2] {
        [
            self.gap + index % self.columns * (self.cell[0] + self.gap),
            self.gap + index / self.columns * (self.cell[1] + self.caption),
        ]
    }

    /// Every cell must have the same forms, and fit the grid's cell.
    pub fn compose(&self, cells: &[(String, &Picture)]) -> Picture {
        let display = if matches!(cells[0].1.display, Display::Deep(_)) {
            Display::Deep(Vec::new())
        } else {
            Display::Shallow(Vec::new())
        };
        let (mut sheet, mut canvas, mut rects) = (Picture::new(self.size, display), Canvas::default(), Vec::new());
        for ((caption, cell), index) in cells.iter().zip(0..) {
            let corner = self.corner(index);
            let rect = Rect::whole(cell.size)
                .moved_by([0, 1].map(|axis| corner[axis] + (self.cell[axis] - cell.size[axis]) / 2));
            match (&mut sheet.display, &cell.display) {
                (Display::Shallow(whole), Display::Shallow(part)) => paste(whole, self.size, rect, part),
                (Display::Deep(whole), Display::Deep(part)) => paste(whole, self.size, rect, part),
                _ => unreachable!("the cells of a sheet share their bit depth"),
            }
            let ((floats, labels), own) = (sheet.forms_mut(), cell.forms());
            floats.into_iter().zip(own.0).for_each(|(whole, part)| paste(whole, self.size, rect, part));
            labels.into_iter().zip(own.1).for_each(|(whole, part)| paste(whole, self.size, rect, part));
            rects.push(rect);

            let (room, em) = (vec2(self.cell[0] as f32, self.caption as f32), self.caption as f32 * 0.56);
            let natural = Layout::new(&Font::default(), caption, em, None).size.x;
            let layout = Layout::new(&Font::default(), caption, em * (room.x / natural).min(1.0), None);
            canvas.text(
                &layout,
                vec2(corner[0] as f32, (corner[1] + self.cell[1]) as f32) + (room - layout.size) / 2.0,
                0.0,
                Ink::grey(0.88),
            );
        }
        for y in 0..self.size[1] {
            let row: Vec<_> = rects
                .iter()
                .filter(|rect| (rect.min[1]..rect.max[1]).contains(&y))
                .map(|rect| rect.min[0]..rect.max[0])
                .collect();
            (0..self.size[0])
                .filter(|x| !row.iter().any(|cell| cell.contains(x)))
                .for_each(|x| sheet.blend(sheet.index(x, y), PAPER));
        }
        canvas.paint(&mut sheet);
        sheet
    }
}

/// The displayed image in 8 bits, opaque, and scaled to fit `limit`.
pub fn thumbnail(picture: &Picture, limit: [u32; 2]) -> Picture {
    let pixel = |x, y| image::Rgba(picture.flattened(picture.index(x, y), 0.0).extend(1.0).to_array().map(to_byte));
    let scale =
        [0, 1].map(|axis| f64::from(limit[axis]) / f64::from(picture.size[axis])).into_iter().fold(f64::MAX, f64::min);
    let size = picture.size.map(|side| ((f64::from(side) * scale) as u32).max(1));
    let whole = image::RgbaImage::from_fn(picture.size[0], picture.size[1], pixel);
    let small = image::imageops::resize(&whole, size[0], size[1], image::imageops::FilterType::Triangle);
    Picture::of_bytes(size, small.pixels().map(|pixel| pixel.0))
}
