//! An image, with whichever of its other forms were asked for.

use crate::color::{linear_to_srgb, srgb_to_linear, to_byte};
use crate::world::Rect;
use glam::{Vec3, Vec4};

/// sRGB with straight alpha.
#[derive(Clone, PartialEq)]
pub enum Display {
    Shallow(Vec<[u8; 4]>),
    Deep(Vec<[u16; 4]>),
}

/// Rows run from the top. What was not asked for is empty.
#[derive(Clone)]
pub struct Picture {
    pub size: [u32; 2],
    pub display: Display,
    /// Exposed and premultiplied, but not tone mapped.
    pub linear: Vec<[f32; 4]>,
    /// The normal, and then the depth.
    pub surfaces: Vec<[f32; 4]>,
    pub objects: Vec<u32>,
    /// To the next frame, and to the one before. Until a frame is developed, the bits of a `world::flow::Hit`.
    pub flows: Vec<[f32; 4]>,
    pub albedos: Vec<[f32; 4]>,
    /// In the world, and then the distance.
    pub positions: Vec<[f32; 4]>,
    /// The first is the depth with a sensor's noise.
    pub sensed: Vec<[f32; 4]>,
    pub classes: Vec<u32>,
}

/// A colour that tells neighbouring numbers apart. 0 is black.
pub fn label_color(label: u32) -> [u8; 4] {
    let mixed = label.wrapping_mul(0x9e37_79b1);
    let [r, g, b, _] = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b).to_be_bytes();
    if label == 0 { [0, 0, 0, 255] } else { [r | 48, g | 48, b | 48, 255] }
}

/// Copies `part` into `rect` of an image, which is made if it is empty.
pub fn paste<T: bytemuck::Pod>(image: &mut Vec<T>, size: [u32; 2], rect: Rect, part: &[T]) {
    paste_with(image, size, rect, part, |pixel| pixel);
}

pub fn paste_with<T: bytemuck::Pod, U: Copy>(
    image: &mut Vec<T>,
    size: [u32; 2],
    rect: Rect,
    part: &[U],
    convert: impl Fn(U) -> T,
) {
    if part.is_empty() || rect.size() == size {
        return image.extend(part.iter().copied().map(convert));
    }
    if image.is_empty() {
        *image = bytemuck::zeroed_vec(size[0] as usize * size[1] as usize);
    }
    let rows = image.chunks_mut(size[0] as usize).skip(rect.min[1] as usize).zip(part.chunks(rect.size()[0] as usize));
    rows.for_each(|(row, part)| {
        row[rect.min[0] as usize..].iter_mut().zip(part).for_each(|(to, from)| *to = convert(*from))
    });
}

impl Picture {
    pub fn new(size: [u32; 2], display: Display) -> Self {
        let ([linear, surfaces, flows, albedos, positions, sensed], [objects, classes]) = Default::default();
        Self { size, display, linear, surfaces, objects, flows, albedos, positions, sensed, classes }
    }

    /// Its forms beside the displayed one.
    pub fn forms(&self) -> ([&[[f32; 4]]; 6], [&[u32]; 2]) {
        (
            [&self.linear, &self.surfaces, &self.flows, &self.albedos, &self.positions, &self.sensed],
            [&self.objects, &self.classes],
        )
    }

    pub fn forms_mut(&mut self) -> ([&mut Vec<[f32; 4]>; 6], [&mut Vec<u32>; 2]) {
        let Self { linear, surfaces, flows, albedos, positions, sensed, objects, classes, .. } = self;
        ([linear, surfaces, flows, albedos, positions, sensed], [objects, classes])
    }

    pub fn of_bytes(size: [u32; 2], pixels: impl IntoIterator<Item = [u8; 4]>) -> Self {
        Self::new(size, Display::Shallow(pixels.into_iter().collect()))
    }

    /// Shows values of any range: signed ones about grey, and large ones scaled to fit.
    pub fn of_values(size: [u32; 2], values: Vec<[f32; 4]>, scale_to_fit: bool) -> Self {
        let finite = || values.iter().flat_map(|pixel| &pixel[..3]).copied().filter(|value| value.is_finite());
        let (signed, peak) = (finite().any(|value| value < -0.01), finite().fold(1e-30, f32::max));
        let show = |pixel: &[f32; 4]| {
            let shown = |value: f32| match signed {
                true => 0.5 + 0.5 * value,
                false => {
                    linear_to_srgb(f64::from(value / pixel[3].max(1e-6) / if scale_to_fit { peak } else { 1.0 })) as f32
                }
            };
            [shown(pixel[0]), shown(pixel[1]), shown(pixel[2]), pixel[3]].map(to_byte)
        };
        Self { linear: values.clone(), ..Self::of_bytes(size, values.iter().map(show)) }
    }

    pub fn area(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    pub fn index(&self, x: u32, y: u32) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    pub fn indices(&self, rect: Rect) -> impl Iterator<Item = usize> {
        (rect.min[1]..rect.max[1]).flat_map(move |y| (rect.min[0]..rect.max[0]).map(move |x| self.index(x, y)))
    }

    /// A displayed pixel, from 0 to 1.
    pub fn shown(&self, index: usize) -> Vec4 {
        match &self.display {
            Display::Shallow(pixels) => Vec4::from(pixels[index].map(f32::from)) / 255.0,
            Display::Deep(pixels) => Vec4::from(pixels[index].map(f32::from)) / 65535.0,
        }
    }

    /// Lays a premultiplied sRGB colour over a pixel. The displayed image blends as a browser would.
    pub fn blend(&mut self, index: usize, over: Vec4) {
        let under = self.shown(index);
        let sum = over + (under.truncate() * under.w).extend(under.w) * (1.0 - over.w);
        let straight = (sum.truncate() / sum.w.max(1e-9)).extend(sum.w).to_array();
        match &mut self.display {
            Display::Shallow(pixels) => pixels[index] = straight.map(to_byte),
            Display::Deep(pixels) => pixels[index] = straight.map(|value| (value * 65535.0 + 0.5) as u16),
        }
        if let Some(linear) = self.linear.get_mut(index) {
            let color = (over.truncate() / over.w.max(1e-9)).map(|value| srgb_to_linear(value.into()) as f32);
            *linear = (color.extend(1.0) * over.w + Vec4::from(*linear) * (1.0 - over.w)).into();
        }
    }

    /// The displayed pixel over a grey of `backdrop`.
    pub fn flattened(&self, index: usize, backdrop: f32) -> Vec3 {
        let pixel = self.shown(index);
        Vec3::splat(backdrop).lerp(pixel.truncate(), pixel.w)
    }

    pub fn cropped(&self, rect: Rect) -> Self {
        fn part<T: Copy>(picture: &Picture, pixels: &[T], rect: Rect) -> Vec<T> {
            if pixels.is_empty() { Vec::new() } else { picture.indices(rect).map(|index| pixels[index]).collect() }
        }
        let display = match &self.display {
            Display::Shallow(pixels) => Display::Shallow(part(self, pixels, rect)),
            Display::Deep(pixels) => Display::Deep(part(self, pixels, rect)),
        };
        let mut cropped = Self::new(rect.size(), display);
        let ((floats, labels), own) = (cropped.forms_mut(), self.forms());
        floats.into_iter().zip(own.0).for_each(|(form, whole)| *form = part(self, whole, rect));
        labels.into_iter().zip(own.1).for_each(|(form, whole)| *form = part(self, whole, rect));
        cropped
    }

    /// The box around the pixels that pass a test.
    pub fn extent(&self, test: impl Fn(usize) -> bool) -> Rect {
        let row = |y: u32| {
            let (first, last) = (
                (0..self.size[0]).find(|x| test(self.index(*x, y)))?,
                (0..self.size[0]).rfind(|x| test(self.index(*x, y)))?,
            );
            Some(Rect { min: [first, y], max: [last + 1, y + 1] })
        };
        (0..self.size[1]).filter_map(row).fold(Rect::EMPTY, Rect::union)
    }
}
