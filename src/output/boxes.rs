//! The boxes of a frame's objects, and the COCO file that gathers those of a run.

use super::{FrameEntry, relative_to_report, report_family};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Boxes {
    pub size: [u32; 2],
    /// By number.
    pub classes: BTreeMap<u32, String>,
    pub objects: Vec<Annotation>,
}

/// An object, with those under it that have no class of their own.
#[derive(Serialize, Deserialize)]
pub struct Annotation {
    pub name: String,
    pub ids: Vec<u32>,
    pub class: u32,
    /// That show, and that would with nothing in the way.
    pub pixels: usize,
    pub full_pixels: usize,
    pub visible: f64,
    /// Around each of those: x, y, width and height.
    pub r#box: Option<[u32; 4]>,
    pub full_box: [u32; 4],
    /// It reaches the picture's edge.
    pub truncated: bool,
    pub box_3d: Cuboid,
    /// The lengths of the runs without and with it, in turn, down each column.
    pub mask: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Cuboid {
    pub center: [f64; 3],
    /// Along the object's own axes.
    pub size: [f64; 3],
    pub orientation: [f64; 4],
    /// Where each corner shows, with OpenCV's pixel centres. The first bit of its number is for X.
    pub corners: [Option<[f64; 2]>; 8],
}

/// `coco.json` for `report.json`, and `a.coco.2-of-8.json` for `a.report.2-of-8.json`.
fn coco_beside(report: &Path) -> PathBuf {
    let name = report.file_name().unwrap_or_default().to_string_lossy();
    let family = report_family(&name);
    let start = family.strip_suffix("report").map_or(format!("{family}."), String::from);
    report.with_file_name(format!(
        "{start}coco{}",
        Some(&name[family.len()..]).filter(|end| !end.is_empty()).unwrap_or(".json")
    ))
}

/// Gathers the frames that asked for it, if any did. Their files are named from `report`.
pub fn write_coco<'a>(frames: impl IntoIterator<Item = &'a FrameEntry>, report: &Path) -> Result<()> {
    let (mut images, mut annotations, mut categories) =
        (Vec::new(), Vec::<Box<serde_json::value::RawValue>>::new(), BTreeMap::new());
    let (path, folder) = (coco_beside(report), report.parent().unwrap_or(report));
    for entry in frames.into_iter().filter(|entry| entry.coco) {
        let Some((color, file)) = entry.files.get("color").zip(entry.files.get("boxes")) else { continue };
        let (file, image) = (folder.join(file), images.len() + 1);
        let boxes: Boxes = serde_json::from_slice(&crate::text::read_bytes(&file, 4 << 30)?)
            .map_err(|cause| Error::in_file(&file, cause))?;
        let ([width, height], file_name) = (boxes.size, relative_to_report(&folder.join(color), &path));
        images.push(json!({ "id": image, "file_name": file_name, "width": width, "height": height, "capture": entry.capture, "frame": entry.frame }));
        categories.extend(boxes.classes);
        for object in boxes.objects.into_iter().filter(|object| object.pixels > 0) {
            categories.entry(object.class).or_insert("unlabelled".into());
            let annotation = json!({
                "id": annotations.len() + 1, "image_id": image, "category_id": object.class, "bbox": object.r#box,
                "area": object.pixels, "iscrowd": 0, "segmentation": { "size": [height, width], "counts": object.mask },
                "name": object.name, "visible": object.visible,
            });
            annotations.push(serde_json::value::to_raw_value(&annotation).map_err(Error::system)?);
        }
    }
    #[derive(Serialize)]
    struct Coco<A> {
        info: Value,
        licenses: [Value; 0],
        categories: Vec<Value>,
        images: Vec<Value>,
        annotations: A,
    }
    if images.is_empty() {
        return Ok(());
    }
    let categories =
        categories.iter().map(|(id, name)| json!({ "id": id, "name": name, "supercategory": "" })).collect();
    let coco =
        Coco { info: json!({ "description": "Rendered by cavok" }), licenses: [], categories, images, annotations };
    super::write(&path, &serde_json::to_vec(&coco).map_err(Error::system)?)
}
