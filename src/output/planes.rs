//! The ground truth of a picture as planes of numbers, and those as NumPy arrays and 16-bit integers.

use crate::imaging::Picture;
use crate::scene::Aov;
use std::borrow::Cow;

/// KITTI's steps in a pixel of flow.
const FLOW_STEPS: f32 = 64.0;

pub enum Plane<'a> {
    /// Some neighbouring channels of an image of four: their names, and the first.
    Floats(&'static [&'static str], &'a [[f32; 4]], usize),
    Labels(&'static str, &'a [u32]),
}

impl<'a> Plane<'a> {
    /// None for an output that is a picture.
    pub fn of(picture: &'a Picture, aov: Aov) -> Option<Self> {
        const THREE: &[&str] = &["R", "G", "B"];
        Some(match aov {
            Aov::Depth => Self::Floats(&["Z"], &picture.surfaces, 3),
            Aov::SensedDepth => Self::Floats(&["Z"], &picture.sensed, 0),
            Aov::Distance => Self::Floats(&["Z"], &picture.positions, 3),
            Aov::Normal => Self::Floats(THREE, &picture.surfaces, 0),
            Aov::Position => Self::Floats(THREE, &picture.positions, 0),
            Aov::Albedo => Self::Floats(&["R", "G", "B", "A"], &picture.albedos, 0),
            Aov::Flow => Self::Floats(&["R", "G"], &picture.flows, 0),
            Aov::FlowBack => Self::Floats(&["R", "G"], &picture.flows, 2),
            Aov::Id => Self::Labels("id", &picture.objects),
            Aov::Class => Self::Labels("class", &picture.classes),
            _ => return None,
        })
    }

    pub fn npy(&self, size: [u32; 2]) -> Vec<u8> {
        match *self {
            Self::Floats([_], pixels, first) => {
                npy(size, "f4", &Vec::from_iter(pixels.iter().map(|pixel| [pixel[first]])))
            }
            Self::Floats([_, _], pixels, first) => {
                npy(size, "f4", &Vec::from_iter(pixels.iter().map(|it| [it[first], it[first + 1]])))
            }
            Self::Floats(_, pixels, _) => {
                npy(size, "f4", &Vec::from_iter(pixels.iter().map(|&[x, y, z, _]| [x, y, z])))
            }
            Self::Labels(_, labels) => npy(size, "u4", labels.as_chunks::<1>().0),
        }
    }

    /// One or three words for each pixel, and whether all values fit. Those that do not are 0. `scale` is steps in a metre.
    pub fn words(&self, aov: Aov, scale: f32) -> (Cow<'a, [u32]>, bool) {
        let (pixels, first) = match *self {
            Self::Labels(_, labels) => return (labels.into(), true),
            Self::Floats(_, pixels, first) => (pixels, first),
        };
        let mut all_fit = true;
        let mut word = |value: f32| {
            let fits = (0.0..65535.5).contains(&value);
            all_fit &= fits;
            fits.then_some((value + 0.5) as u32)
        };
        let words = match aov {
            Aov::Normal => {
                let encoded =
                    |pixel: &[f32; 4]| [0, 1, 2].map(|axis| ((pixel[axis] * 0.5 + 0.5) * 65535.0 + 0.5) as u32);
                pixels.iter().flat_map(|pixel| if pixel[..3] == [0.0; 3] { [0; 3] } else { encoded(pixel) }).collect()
            }
            Aov::Flow | Aov::FlowBack => {
                let both = |pixel: &[f32; 4]| [0, 1].map(|axis| word(pixel[first + axis] * FLOW_STEPS + 32768.0));
                pixels.iter().map(both).flat_map(|[u, v]| u.zip(v).map_or([0; 3], |(u, v)| [u, v, 1])).collect()
            }
            _ => pixels.iter().map(|pixel| word(pixel[first] * scale).unwrap_or(0)).collect::<Vec<_>>(),
        };
        (words.into(), all_fit)
    }
}

/// Rows, columns and, unless there is one, channels. `kind` is NumPy's code for `T`.
pub fn npy<T: bytemuck::Pod, const N: usize>([width, height]: [u32; 2], kind: &str, pixels: &[[T; N]]) -> Vec<u8> {
    let (order, channels) =
        (if cfg!(target_endian = "big") { '>' } else { '<' }, if N > 1 { format!(", {N}") } else { String::new() });
    let header =
        format!("{{'descr': '{order}{kind}', 'fortran_order': False, 'shape': ({height}, {width}{channels}), }}");
    // Version 1.0, padded so that the data start at byte 128.
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes(), bytemuck::cast_slice(pixels.as_flattened())]
        .concat()
}
