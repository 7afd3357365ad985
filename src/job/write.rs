//! What an encoder's thread does with a frame.

use super::develop::{Take, develop};
use super::truth::Labels;
use crate::error::{Error, Result, Warning};
use crate::imaging::{Histogram, Picture, Supplies};
use crate::output::{self, Boxes, FrameEntry, Lane, StreamFrame};
use crate::scene::{Aov, Format, Scene};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

/// A frame as it comes from the device.
pub struct Exposed {
    pub takes: Vec<Take<Picture>>,
    pub labels: Labels,
    pub boxes: Option<Boxes>,
}

/// A frame whose files are written.
pub struct Written {
    pub entry: FrameEntry,
    pub scene: Arc<Scene>,
    /// None of a lidar.
    pub picture: Option<Picture>,
    pub streamed: Option<StreamFrame>,
    pub warnings: Vec<Warning>,
    pub span: (Lane, Instant, Instant),
}

pub fn span(began: Instant) -> (Lane, Instant, Instant) {
    (Lane::Encoder(rayon::current_thread_index().unwrap_or(0)), began, Instant::now())
}

/// Develops a frame and writes its images.
pub fn write(
    mut entry: FrameEntry,
    Exposed { takes, labels, boxes }: Exposed,
    files: &[(Aov, PathBuf, Format)],
    supplies: &Supplies,
) -> Result<Written> {
    let (began, scene) = (Instant::now(), takes[0].world.scene().clone());
    let (mut developed, mut streamed) = (develop(takes, supplies, &labels), None);
    let mut unfit = Vec::<&Aov>::new();
    let save = || {
        for (aov, path, format) in files {
            let picture = developed.views.get(aov).unwrap_or(&developed.color);
            if format.is_stream() {
                streamed = Some(StreamFrame::new(picture, *format));
                continue;
            }
            let alpha = scene.is_transparent() && *aov == Aov::Color;
            let encoded = match format {
                Format::Json => serde_json::to_vec(&boxes).map(|bytes| (bytes, true)).map_err(Into::into),
                _ => output::encode(picture, *aov, *format, &scene.output, alpha),
            };
            let (bytes, all_fit) = encoded.map_err(|cause| Error::writing(path, cause))?;
            unfit.extend((!all_fit).then_some(aov));
            output::write(path, &bytes)?;
            entry.digests.insert(aov.name(), output::digest(&bytes));
        }
        Result::Ok(())
    };
    let (saved, histogram) = rayon::join(save, || Histogram::of(&developed.color.display));
    saved?;
    for aov in unfit {
        let message = format!(
            "`{}` has values that 16-bit PNG cannot hold, which are stored as 0; change `output.depth_scale` or `output.truth_format`",
            aov.name()
        );
        developed.warnings.push(Warning::new("out-of-range", message));
    }
    (entry.size, entry.luminance) = (developed.color.size, histogram.luminance());
    if let Some(rect) = developed.crop {
        entry.crop = Some(rect.to_region());
        entry.camera.intrinsics.cx -= f64::from(rect.min[0]);
        entry.camera.intrinsics.cy -= f64::from(rect.min[1]);
    }
    if histogram.percentile(1.0) == 0.0 && entry.counters.get("shaded_surfaces") > 0 {
        let message =
            format!("capture `{}` has frames that are all black; check the lights and the exposure", entry.capture);
        developed.warnings.push(Warning::new("black-picture", message));
    }
    Ok(Written {
        entry,
        scene,
        picture: Some(developed.color),
        streamed,
        warnings: developed.warnings,
        span: span(began),
    })
}
