//! What earlier runs finished. A report holds that; until the report is written, a journal beside it does.

use crate::error::{Error, Result};
use crate::output::{self, FrameEntry, Report};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub fn journal_of(report: &Path) -> PathBuf {
    report.with_file_name(format!(".{}.journal", report.file_name().unwrap_or_default().to_string_lossy()))
}

/// A line that a kill cut short is skipped.
fn read_journal(path: &Path) -> Vec<FrameEntry> {
    let bytes = std::fs::read(path).unwrap_or_default();
    bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// The frames in the reports and journals of an output, those of other shards too.
#[derive(Default)]
pub struct History {
    entries: HashMap<String, Vec<FrameEntry>>,
    pub report: Option<Report>,
    folder: PathBuf,
    digests: HashMap<String, Option<String>>,
}

impl History {
    pub fn read(report: &Path) -> Self {
        let report = std::path::absolute(report).unwrap_or(report.into());
        let mut history = Self { folder: report.parent().unwrap_or(&report).into(), ..Self::default() };
        let family = output::report_family(&report.file_name().unwrap_or_default().to_string_lossy()).to_string();
        for path in history.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let journaled = name.strip_prefix('.').and_then(|name| name.strip_suffix(".journal"));
            let frames = match journaled {
                _ if output::report_family(journaled.unwrap_or(&name)) != family => continue,
                Some(_) => read_journal(&path),
                None => Report::read(&path)
                    .map_or(Vec::new(), |report| std::mem::take(&mut history.report.insert(report).frames)),
            };
            frames.into_iter().for_each(|frame| history.entries.entry(frame.inputs.clone()).or_default().push(frame));
        }
        history
    }

    /// The entry of a frame with these inputs, if its files still have the bytes that it wrote.
    pub fn find(&mut self, inputs: &str) -> Option<FrameEntry> {
        let mut intact = |file: &String, digest: Option<&String>| {
            let found = self.digests.entry(file.clone()).or_insert_with(|| output::digest_of(&self.folder.join(file)));
            digest.is_some() && found.as_ref() == digest
        };
        let mut candidates = self.entries.get(inputs)?.iter();
        candidates.find(|entry| entry.files.iter().all(|(name, file)| intact(file, entry.digests.get(name)))).cloned()
    }
}

pub struct Journal {
    report: PathBuf,
    file: Option<File>,
}

impl Journal {
    /// None for a report that is a pipe or a device.
    pub fn beside(report: &Path) -> Option<Self> {
        (!report.metadata().is_ok_and(|about| !about.is_file())).then(|| Self { report: report.into(), file: None })
    }

    pub fn record(&mut self, entry: &FrameEntry) -> Result<()> {
        let path = journal_of(&self.report);
        let mut append = || {
            if self.file.is_none() {
                std::fs::create_dir_all(std::path::absolute(&path)?.parent().unwrap_or(&path))?;
                self.file = Some(File::options().create(true).append(true).open(&path)?);
            }
            // The first line break ends whatever a killed run left unfinished.
            let line = format!("\n{}", serde_json::to_string(entry)?);
            self.file.as_mut().map_or(Ok(()), |file| file.write_all(line.as_bytes()))
        };
        append().map_err(|cause| Error::writing(&path, cause))
    }

    /// Writes the report. If it covers only part of the scene, the journal keeps the frames that it leaves out,
    /// which this returns.
    pub fn close(self, report: &Report, is_partial: bool) -> Result<Vec<FrameEntry>> {
        let path = journal_of(&self.report);
        let mut others = Vec::new();
        if is_partial {
            let earlier = Report::read(&self.report)
                .map_or(Vec::new(), |report| report.frames)
                .into_iter()
                .chain(read_journal(&path));
            let mut latest: indexmap::IndexMap<_, _> =
                earlier.map(|entry| ((entry.capture.clone(), entry.frame), entry)).collect();
            report.frames.iter().for_each(|entry| drop(latest.swap_remove(&(entry.capture.clone(), entry.frame))));
            others = latest.into_values().collect();
        }
        output::write_json(&self.report, report)?;
        if others.is_empty() {
            let _ = std::fs::remove_file(path);
            return Ok(others);
        }
        let lines: Vec<_> = others.iter().filter_map(|entry| serde_json::to_string(entry).ok()).collect();
        output::write(&path, lines.join("\n").as_bytes()).map(|()| others)
    }
}
