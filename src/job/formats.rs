//! What each format can hold, checked before anything is rendered.

use super::PlannedFrame;
use crate::imaging::sheet::Grid;
use crate::output::{Naming, Subject};
use crate::scene::{Aov, Fault, Format, KeyPath, PointFormat, Scene};
use std::path::PathBuf;

const MAX_SIDE: u32 = 32768;
/// Of a picture that needs more than four bytes a pixel in memory.
const MAX_RICH_PIXELS: u64 = 1 << 28;
pub const TOO_MANY_IDS: &str = "PNG holds ids up to 65,535; set `output.truth_format` to exr or npy";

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
    scene.output.aovs.iter().any(|aov| aov.is_truth() || *aov == Aov::Debug)
        || scene.lidar().is_some()
        || scene.shown_overlays().iter().any(|(_, overlay)| overlay.r#type.is_some_and(|kind| kind.needs_depth()))
}

/// The colour image or the points first.
pub fn files(scene: &Scene, naming: &Naming, subject: Subject) -> Vec<(Aov, PathBuf, Format)> {
    let file = |subject, aov| {
        let (path, format) = naming.file(subject, aov);
        (aov, path, format)
    };
    if let Some(lidar) = scene.lidar() {
        let format = match lidar.format {
            PointFormat::Ply => Format::Ply,
            PointFormat::Pcd => Format::Pcd,
            PointFormat::Kitti => Format::Kitti,
        };
        let points = file(Subject { format, ..subject }, Aov::Points);
        let labels = (points.2 == Format::Kitti).then(|| file(subject, Aov::Labels));
        return [points].into_iter().chain(labels).collect();
    }
    let is_layer = |aov: &Aov| scene.output.layers && aov.is_truth() && *aov != Aov::Boxes;
    let own: indexmap::IndexSet<_> = [Aov::Color].into_iter().chain(scene.output.aovs.iter().copied()).collect();
    own.into_iter().filter(|aov| !is_layer(aov)).map(|aov| file(subject, aov)).collect()
}

pub fn check(scene: &Scene, frame: &PlannedFrame, is_live: bool) -> Result<(), Fault> {
    let (format, output, size) = (frame.files[0].2, &scene.output, picture_size(scene));
    let name = format!("{format:?}").to_uppercase();
    let (depths, side): (&[u8], _) = match format {
        Format::Png => (&[8, 16], MAX_SIDE),
        Format::Exr => (&[16, 32], MAX_SIDE),
        Format::Npy => (&[8, 16, 32], MAX_SIDE),
        Format::Ply | Format::Pcd | Format::Kitti => (&[8], MAX_SIDE),
        Format::Jpeg | Format::Raw => (&[8], MAX_SIDE),
        _ => (&[8], 16383),
    };
    let fps = match format {
        Format::Gif => 50.0,
        Format::Apng | Format::Webp => 1000.0,
        _ => f64::INFINITY,
    };
    let (is_lidar, has_boxes) = (scene.lidar().is_some(), output.aovs.contains(&Aov::Boxes));
    let is_rich = format == Format::Exr
        || output.bit_depth == Some(32)
        || output.bit_depth == Some(16)
        || frame.files.len() > 1
        || output.crop.enabled
        || needs_truth(scene);
    let png_ids = frame.files.iter().any(|(aov, _, format)| (*aov, *format) == (Aov::Id, Format::Png));
    let depth_names = depths.iter().map(u8::to_string).collect::<Vec<_>>().join(" or ");
    let faults = [
        (
            is_lidar != format.holds_points(),
            "sensor",
            format!("{name} cannot hold {}", if is_lidar { "a lidar's points" } else { "a camera's picture" }),
        ),
        (
            is_live && format.is_stream(),
            "output.format",
            format!("a stream answers with finished files, and {name} has all frames in one"),
        ),
        (
            is_live && output.aovs.contains(&Aov::Flow),
            "output.aovs",
            "a stream does not know the next frame; ask for `flow_back`".into(),
        ),
        (output.layers && format != Format::Exr, "output.layers", format!("needs EXR, and not {name}")),
        (
            frame.files.iter().any(|(aov, _, format)| (*aov, *format) == (Aov::Position, Format::Png)),
            "output.truth_format",
            "PNG cannot hold positions".into(),
        ),
        (
            has_boxes && (output.crop.enabled || output.sheet.is_some()),
            "output.aovs",
            "boxes and COCO need a whole picture, with no `crop` or `sheet`".into(),
        ),
        (
            output.coco && format.is_stream(),
            "output.coco",
            format!("needs a file for each frame, and {name} has all in one"),
        ),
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
