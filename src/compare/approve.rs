//! Accepting the pictures of a test run as baselines.

use super::results::{Case, LAST_RUN, RESULTS, RESULTS_SCHEMA, Results};
use crate::error::{Error, Result, suggestion};
use crate::output;
use std::path::{Path, PathBuf};

/// Returns the baselines that were written, and those that were deleted.
pub fn approve(folder: Option<&Path>, glob: Option<&str>, prune: bool) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let folder = folder.map(PathBuf::from).or_else(|| std::fs::read_to_string(LAST_RUN).ok().map(PathBuf::from));
    let path = folder.as_deref().unwrap_or(Path::new("out/test")).join(RESULTS);
    let text =
        crate::text::read(&path).map_err(|error| Error::input(format!("{}; run `cavok test` first", error.message)))?;
    let results: Results = serde_json::from_str(&text).map_err(|cause| Error::in_file(&path, cause))?;
    if results.schema > RESULTS_SCHEMA {
        return Err(Error::in_file(&path, "these results need a newer cavok"));
    }

    let matcher = glob.and_then(|glob| globset::Glob::new(glob).ok()).map(|glob| glob.compile_matcher());
    let matches = |name: &str| {
        glob.is_none_or(|glob| glob == name) || matcher.as_ref().is_some_and(|matcher| matcher.is_match(name))
    };
    let file_matches = |path: &Path| {
        [path.file_name(), path.file_stem()].into_iter().flatten().any(|name| matches(&name.to_string_lossy()))
    };
    let chosen = |case: &&Case| {
        [&case.name, &case.scene, &case.capture, &format!("{}/{}", case.scene, case.capture)]
            .into_iter()
            .any(|name| matches(name))
            || [&case.name, &case.scene].into_iter().any(|name| file_matches(Path::new(name)))
    };
    let orphans = match results.orphans {
        Some(orphans) if prune => orphans
            .into_iter()
            .filter(|path| path.exists() && (file_matches(path) || matches(&path.to_string_lossy())))
            .collect(),
        None if prune => {
            return Err(Error::input(
                "the last test run had --capture, --set or --arg and may have left captures out, so it cannot tell which baselines are unused",
            ));
        }
        _ => Vec::new(),
    };
    if let Some(glob) = glob.filter(|_| orphans.is_empty() && !results.cases.iter().any(|case| chosen(&case))) {
        return Err(Error::input(format!(
            "nothing matches `{glob}`{}",
            suggestion(glob, results.cases.iter().map(|case| case.capture.as_str()))
        )));
    }

    let pending = results.cases.iter().filter(chosen).filter(|case| case.can_be_approved());
    let copies: Vec<_> = pending
        .filter_map(|case| Some((path.parent()?.join(case.actual.as_ref()?), case.baseline.clone()?, &case.digest)))
        .collect();
    if let Some((actual, ..)) =
        copies.iter().find(|(actual, _, digest)| output::digest_of(actual).as_ref() != Some(*digest))
    {
        return Err(Error::in_file(actual, "has changed or gone since the test run; run `cavok test` again"));
    }
    for (actual, baseline, _) in &copies {
        output::write(baseline, &crate::text::read_bytes(actual, u64::MAX)?)?;
    }
    for orphan in &orphans {
        std::fs::remove_file(orphan)
            .map_err(|cause| Error::system(format!("cannot delete {}: {cause}", orphan.display())))?;
        // This succeeds only for a folder that is now empty.
        let _ = orphan.parent().map(std::fs::remove_dir);
    }
    Ok((copies.into_iter().map(|(_, baseline, _)| baseline).collect(), orphans))
}
