//! What each format can hold, checked before anything is rendered.

use super::PlannedFrame;
use crate::imaging::sheet::Grid;
use crate::scene::{Aov, Fault, Format, KeyPath, Scene};

const MAX_SIDE: u32 = 32768;
/// Of a picture that needs more than four bytes a pixel in memory.
const MAX_RICH_PIXELS: u64 = 1 << 28;
pub const TOO_MANY_IDS: &str = "PNG holds ids up to 65,535; write EXR, with -o '{aov}/####.exr'";

/// The size of the colour image, before any crop.
pub fn picture_size(scene: &Scene) -> [u32; 2] {
    scene
        .output
        .sheet
        .as_ref()
        .map_or(scene.size.0, |sheet| Grid::new(scene.size.0, sheet.values.len(), sheet.columns).size)
}

/// Whether anything needs the depth, the normals or the ids.
pub fn needs_truth(scene: &Scene) -> bool {
    scene.output.aovs.iter().any(|aov| matches!(aov, Aov::Depth | Aov::Normal | Aov::Id | Aov::Debug))
        || scene.output.has_flow()
        || scene.shown_overlays().iter().any(|(_, overlay)| overlay.r#type.is_some_and(|kind| kind.needs_depth()))
}

pub fn check(scene: &Scene, frame: &PlannedFrame) -> Result<(), Fault> {
    let (format, output, size) = (frame.files[0].2, &scene.output, picture_size(scene));
    let name = format!("{format:?}").to_uppercase();
    let (depths, side): (&[u8], _) = match format {
        Format::Png => (&[8, 16], MAX_SIDE),
        Format::Exr => (&[16, 32], MAX_SIDE),
        Format::Jpeg | Format::Raw => (&[8], MAX_SIDE),
        _ => (&[8], 16383),
    };
    let fps = match format {
        Format::Gif => 50.0,
        Format::Apng | Format::Webp => 1000.0,
        _ => f64::INFINITY,
    };
    let is_rich = format == Format::Exr
        || output.bit_depth == Some(16)
        || frame.files.len() > 1
        || output.crop.enabled
        || needs_truth(scene);
    let png_ids = frame.files.iter().any(|(aov, _, format)| (*aov, *format) == (Aov::Id, Format::Png));
    let depth_names = depths.iter().map(u8::to_string).collect::<Vec<_>>().join(" or ");
    let faults = [
        (
            output.bit_depth.is_some_and(|bits| !depths.contains(&bits)),
            "output.bit_depth",
            format!("{name} has {depth_names} bits a channel"),
        ),
        (
            size.iter().any(|length| *length > side),
            "size",
            format!("{}x{} exceeds {name}'s limit of {side} a side", size[0], size[1]),
        ),
        (
            is_rich && u64::from(size[0]) * u64::from(size[1]) > MAX_RICH_PIXELS,
            "size",
            format!("above {MAX_RICH_PIXELS} pixels, only 8-bit colour is rendered"),
        ),
        (scene.fps > fps && !frame.still, "fps", format!("{name} plays at most {fps} frames a second")),
        (
            format.is_stream() && output.crop.enabled && (!frame.still || format == Format::Raw),
            "output.crop",
            format!("the frames of {name} must have one size"),
        ),
        (format == Format::Raw && frame.files.len() > 1, "output.aovs", "stdout takes the colour alone".into()),
        (
            png_ids && scene.objects.len() + usize::from(scene.ground.enabled) > 65_535,
            "output.aovs",
            TOO_MANY_IDS.into(),
        ),
    ];
    let first = faults.into_iter().find(|(broken, ..)| *broken);
    first.map_or(Ok(()), |(_, path, message)| Err(Fault::new(KeyPath::parse(path).unwrap_or_default(), message)))
}
