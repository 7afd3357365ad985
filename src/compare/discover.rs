//! Finding the scenes to test, and where their baselines lie.

use super::Suite;
use crate::assets::MODEL_EXTENSIONS;
use crate::error::{Error, Result, shown};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};

/// Beside a scene, unless `--baseline` names another place.
const BASELINES: &str = "baselines";

pub struct Candidate {
    pub file: PathBuf,
    /// Its path without the extension: from the working directory, or else from the folder that was named.
    pub id: String,
    pub baselines: PathBuf,
    /// Whether it was named itself, and not found in a folder.
    pub named: bool,
}

pub struct Discovery {
    pub candidates: Vec<Candidate>,
    /// Folders in which every baseline belongs to one of the candidates.
    pub scopes: Vec<PathBuf>,
    /// Within those, the folders of models, which are tested only when they are named.
    pub spared: Vec<PathBuf>,
}

pub fn files_under(folder: &Path, skip: impl Fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
    let walk = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(move |entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.') && !skip(entry.path())
    });
    visible.flatten().map(|entry| entry.into_path())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.is_file()
        && path.extension().is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)))
}

fn could_be_scene(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    has_extension(path, &["json", "jsonc", "lua"]) && !crate::output::is_report_name(&name)
}

/// Whether a file beside a folder has its name, and so shares its place among the baselines.
fn has_namesake(folder: &Path) -> bool {
    let siblings = folder.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    siblings.map(|entry| entry.path()).any(|path| path.is_file() && path.file_stem() == folder.file_name())
}

pub fn discover(suite: &Suite, output: &Path) -> Result<Discovery> {
    let here = Path::new(".").canonicalize().map_err(Error::input)?;
    let shared = suite
        .baseline
        .as_ref()
        .map(|folder| folder.canonicalize().or_else(|_| std::path::absolute(folder)))
        .transpose()
        .map_err(Error::input)?;
    let (mut candidates, mut scopes, mut spared) = (IndexMap::<PathBuf, Candidate>::new(), Vec::new(), Vec::new());
    for given in &suite.scenes {
        let real = given.canonicalize().map_err(|cause| Error::in_file(given, cause))?;
        // A link to a scene keeps its own name, as it does when it is found in a folder.
        let folder = std::path::absolute(given)
            .ok()
            .filter(|_| real.is_file())
            .and_then(|path| path.parent()?.canonicalize().ok());
        let path = folder.zip(given.file_name()).map_or(real, |(folder, name)| folder.join(name));
        let root = if path.starts_with(&here) {
            &here
        } else if path.is_dir() {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        let from_root = |file: &Path| file.strip_prefix(root).unwrap_or(file).to_path_buf();
        let is_ours = |path: &Path| path == output || Some(path) == shared.as_deref() || path.ends_with(BASELINES);
        let found: Vec<_> = files_under(&path, is_ours).collect();
        let baselines_of = |file: &Path| {
            let own = || file.with_file_name(BASELINES).join(file.file_stem().unwrap_or_default());
            shared.as_ref().map_or_else(own, |folder| folder.join(from_root(file).with_extension("")))
        };
        spared.extend(
            found
                .iter()
                .filter(|file| **file != path && has_extension(file, &MODEL_EXTENSIONS))
                .map(|file| baselines_of(file)),
        );
        for file in found.iter().filter(|file| **file == path && file.is_file() || could_be_scene(file)) {
            let (id, baselines) = (from_root(file).with_extension(""), baselines_of(file));
            // A folder of the scene's name may hold other scenes, whose baselines would lie in this one's.
            scopes.extend((!file.with_extension("").is_dir()).then(|| baselines.clone()));
            let id = id.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            candidates
                .entry(file.clone())
                .or_insert(Candidate { file: file.clone(), id, baselines, named: false })
                .named |= *file == path;
        }
        match &shared {
            Some(folder) if path.is_dir() && !has_namesake(&path) => scopes.push(folder.join(from_root(&path))),
            Some(_) => {}
            None => scopes.extend(found.iter().filter(|folder| folder.is_dir()).map(|folder| folder.join(BASELINES))),
        }
    }
    if candidates.is_empty() {
        return Err(Error::input(format!("there is no scene or script in {}", shown(&suite.scenes[0]))));
    }
    spared.retain(|folder| candidates.values().all(|candidate| candidate.baselines != *folder));
    Ok(Discovery { candidates: candidates.into_values().collect(), scopes, spared })
}
