//! Joining the reports of shards.

use super::FrameSet;
use crate::error::{Error, Result, Warning, shown};
use crate::output::{self, FrameEntry, Report};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Merged {
    pub path: PathBuf,
    /// The frames of each capture that no report has, or whose files are gone or changed.
    pub missing: IndexMap<String, FrameSet>,
    pub frames: usize,
    pub warnings: Vec<Warning>,
}

fn reports_in(folder: &Path) -> Result<Vec<(PathBuf, Report)>> {
    let entries = folder.read_dir().map_err(|cause| Error::in_file(folder, cause))?;
    let is_report = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".json") && output::is_report_name(&name)
    };
    let paths: BTreeSet<_> = entries.flatten().map(|entry| entry.path()).filter(is_report).collect();
    paths.into_iter().map(|path| Report::read(&path).map(|report| (path, report))).collect()
}

/// Writes one report into the first folder, or to `output`.
pub fn merge(folders: &[PathBuf], output: Option<PathBuf>) -> Result<Merged> {
    let mut parts = folders.iter().map(|folder| reports_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    let lead = parts.iter().find(|(_, report)| report.shard.is_some()).or(parts.first());
    let (lead_path, mut whole) =
        lead.cloned().ok_or_else(|| Error::in_file(&folders[0], "holds no report to merge"))?;
    // Beside the shards may lie an earlier merge, a run that filled a gap, or the stale report of another job.
    let written = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    let mut contents = std::collections::HashMap::new();
    for (path, report) in
        parts.iter().filter(|(path, report)| report.shard.is_some() || written(path) >= written(&lead_path))
    {
        if report.job != whole.job
            || report.inputs.iter().any(|(name, digest)| *contents.entry(name).or_insert(digest) != digest)
        {
            return Err(Error::input(format!(
                "{} and {} come from different scenes, assets or settings",
                shown(&lead_path),
                shown(path)
            )));
        }
    }
    parts.retain(|(_, report)| report.job == whole.job);
    let family = output::report_family(&lead_path.file_name().unwrap_or_default().to_string_lossy()).to_string();
    let path = output.unwrap_or_else(|| folders[0].join(family + ".json"));

    let mut captures = IndexMap::<String, BTreeMap<u64, Option<FrameEntry>>>::new();
    let (mut makers, mut warnings) = (IndexSet::new(), IndexSet::new());
    for (source, report) in parts {
        for (capture, frames) in &report.selected {
            let wanted = frames.parse::<FrameSet>().map_err(|cause| Error::in_file(&source, cause))?;
            let known = captures.entry(capture.clone()).or_default();
            wanted.iter().take(1 << 20).for_each(|frame| _ = known.entry(frame).or_default());
        }
        if !report.frames.is_empty() {
            makers.insert(format!(
                "{}, {} on {} (cavok {})",
                report.adapter.name, report.adapter.driver, report.processor, report.cavok
            ));
        }
        (whole.scene, whole.total_ms) = (whole.scene.max(report.scene), whole.total_ms.max(report.total_ms));
        whole.peak_memory_mb = whole.peak_memory_mb.into_iter().chain(report.peak_memory_mb).reduce(f64::max);
        warnings.extend(report.warnings.into_iter().filter(|warning| warning.code != "mixed-drivers"));
        for mut entry in report.frames {
            let file = |name: &String| source.parent().unwrap_or(&source).join(name);
            let intact = |(aov, name): (&String, &String)| {
                entry.digests.get(aov).is_some_and(|digest| output::digest_of(&file(name)).as_ref() == Some(digest))
            };
            if entry.files.iter().all(intact) {
                entry.files.values_mut().for_each(|name| *name = output::relative_to_report(&file(name), &path));
                captures.entry(entry.capture.clone()).or_default().insert(entry.frame, Some(entry));
            }
        }
    }
    if makers.len() > 1 {
        let message = format!(
            "the shards come from different drivers or processors, so frames may not match: {}",
            Vec::from_iter(makers).join("; ")
        );
        warnings.insert(Warning::new("mixed-drivers", message));
    }

    let absent = |frames: &BTreeMap<u64, Option<FrameEntry>>| {
        frames.iter().filter(|(_, entry)| entry.is_none()).map(|(frame, _)| *frame).collect::<FrameSet>()
    };
    let missing: IndexMap<_, _> = captures
        .iter()
        .map(|(name, frames)| (name.clone(), absent(frames)))
        .filter(|(_, frames)| frames.iter().next().is_some())
        .collect();
    whole.selected = captures
        .iter()
        .map(|(name, frames)| (name.clone(), frames.keys().copied().collect::<FrameSet>().to_string()))
        .collect();
    (whole.shard, whole.warnings) = (None, warnings.into_iter().collect());
    whole.frames = captures.into_values().flat_map(BTreeMap::into_values).flatten().collect();
    output::write_json(&path, &whole)?;
    output::write_coco(&whole.frames, &path)?;
    if missing.is_empty() {
        let _ = std::fs::remove_file(super::journal::journal_of(&path));
    }
    Ok(Merged { path, missing, frames: whole.frames.len(), warnings: whole.warnings })
}
