//! What the files of a plan must not do: share a name, replace an input, or change form within a stream.

use super::plan::{Plan, PlannedFrame};
use super::{Job, formats};
use crate::error::{Error, Result, shown};
use crate::output;
use crate::scene::{Fault, Format, KeyPath};
use indexmap::IndexSet;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

impl Plan {
    /// The frames from `first` on are one capture's. A stream is written whole, by one process.
    pub(super) fn check_stream(&mut self, first: usize, job: &Job) -> Result<()> {
        let Some(format) = self.frames[first..].iter().map(|frame| frame.files[0].2).find(|format| format.is_stream())
        else {
            return Ok(());
        };
        if job.shard.is_some() && format != Format::Raw {
            return Err(Error::input(
                "shards cannot share an animation or a video; render images, and join them afterwards",
            ));
        }
        let form = |frame: &PlannedFrame| {
            let scene = self.scene(frame.capture, frame.changes, None)?;
            Result::Ok((
                formats::picture_size(&scene),
                frame.files[0].2,
                format == Format::Webm && scene.is_transparent(),
            ))
        };
        // On stdout, all captures make one stream.
        let opening = form(&self.frames[if format == Format::Raw { 0 } else { first }])?;
        for frame in &self.frames[first..] {
            if form(frame)? != opening {
                let message =
                    "the size, the format and WebM's transparency cannot change within an animation or a video";
                return Err(self.explain(Fault::new(KeyPath::default(), message), frame));
            }
        }
        if self.frames[first..].iter().any(|frame| frame.done.is_none()) {
            self.frames[first..].iter_mut().for_each(|frame| frame.done = None);
            if matches!(format, Format::Mp4 | Format::Webm) && !job.dry_run {
                output::require_ffmpeg()?;
            }
        }
        Ok(())
    }

    pub fn input_files(&self) -> IndexSet<PathBuf> {
        self.inputs.paths().filter_map(|input| input.canonicalize().ok()).collect()
    }

    pub fn check_not_among(inputs: &IndexSet<PathBuf>, output: &Path) -> Result<()> {
        match output.exists() && output.canonicalize().is_ok_and(|path| inputs.contains(&path)) {
            true => Err(Error::input(format!("the output {} would overwrite an input", shown(output)))),
            false => Ok(()),
        }
    }

    pub(super) fn check_outputs(&self, job: &Job) -> Result<()> {
        let inputs = self.input_files();
        // The frames of one capture may share a stream.
        let of_frames = self.frames.iter().flat_map(|frame| {
            frame
                .files
                .iter()
                .filter(|file| file.2 != Format::Raw)
                .map(|(_, path, format)| (path, format.is_stream().then_some(frame.capture)))
        });
        let mut owners = HashMap::new();
        for (path, stream) in of_frames.chain(self.report.iter().chain(&job.trace).map(|path| (path, None))) {
            if owners.insert(output::tidy(path), stream).is_some_and(|owner| stream.is_none() || owner != stream) {
                let advice = "name a folder, or use {capture} and {frame:04} in the name";
                return Err(Error::input(format!("two outputs would be written to {}; {advice}", shown(path))));
            }
            Self::check_not_among(&inputs, path)?;
        }
        Ok(())
    }
}
