//! Scene files: JSON with comments, and their includes.

use super::{Edit, FilePaths, KeyPath, Origins, Settings};
use crate::error::{Error, Origin, Result, shown};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 1000;

const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: true,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parses JSON that may hold comments and trailing commas.
pub fn parse_json(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &SYNTAX).ok()?.value.map(Value::from)
}

/// Reads a JSON file, and tells `visit` the line of every key.
pub fn read_json(file: &Path, mut visit: impl FnMut(&KeyPath, Origin)) -> Result<Value> {
    let text = crate::text::read(file)?;
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let origin = |offset| Origin::Line(file.into(), line_ends.partition_point(|end| *end < offset) + 1);
    let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &SYNTAX).map_err(|error| {
        let found = text.get(error.range().start..).and_then(|rest| rest.chars().next()).filter(|c| !c.is_ascii());
        let found = found.map(|c| format!(" (found `{c}`, U+{:04X})", u32::from(c))).unwrap_or_default();
        Error::input(format!("not valid JSON: {}{found}", error.kind())).at(origin(error.range().start))
    })?;
    let root = parsed.value.ok_or_else(|| Error::in_file(file, "the file is empty"))?;

    let mut pending = vec![(KeyPath::default(), &root)];
    while let Some((path, node)) = pending.pop() {
        let ast::Value::Object(object) = node else { continue };
        let mut seen = HashSet::new();
        for property in &object.properties {
            let path = path.child(property.name.as_str());
            let origin = origin(jsonc_parser::common::Ranged::start(&property.name));
            if !seen.insert(property.name.as_str()) {
                return Err(Error::input(format!("`{path}` is given twice")).at(origin));
            }
            visit(&path, origin);
            pending.push((path, &property.value));
        }
    }
    Ok(root.into())
}

/// Merges a scene file, after its includes, into `settings`. Returns every file read.
pub fn load(file: &Path, settings: &mut Settings, origins: &Origins) -> Result<Vec<PathBuf>> {
    let mut loader = Loader { settings, origins, open: Vec::new(), read: Vec::new() };
    loader.load(file)?;
    Ok(loader.read)
}

struct Loader<'a> {
    settings: &'a mut Settings,
    origins: &'a Origins,
    open: Vec<PathBuf>,
    read: Vec<PathBuf>,
}

impl Loader<'_> {
    fn load(&mut self, file: &Path) -> Result<()> {
        crate::text::note_input(file);
        let identity = file.canonicalize().map_err(|cause| Error::in_file(file, cause))?;
        if self.open.contains(&identity) {
            return Err(Error::input(format!("{} includes itself", shown(file))));
        }
        if self.read.len() == MAX_FILES {
            return Err(Error::input(format!("more than {MAX_FILES} includes")));
        }
        self.read.push(file.into());

        let (local, mut lines) = (Origins::default(), Vec::new());
        let tree = read_json(file, |path, origin| {
            local.record(path, &origin);
            lines.push((path.clone(), origin));
        })?;
        if let Some(version) = tree["version"].as_f64().filter(|version| *version > 1.0) {
            let message = format!("this scene has format version {version}, which needs a newer cavok");
            return Err(Error::input(message).at(local.find(&KeyPath::of(&["version"]))));
        }
        let folder = file.parent().unwrap_or(Path::new(""));
        let explain = |fault| local.explain(fault).at(Origin::File(file.into()));
        let mut edit = Edit::new(&KeyPath::default(), tree, folder).map_err(explain)?;

        self.open.push(identity);
        let includes = edit.take("include").and_then(|files| serde_json::from_value::<FilePaths>(files).ok());
        for include in includes.iter().flat_map(FilePaths::paths) {
            self.load(&include).map_err(|error| error.at(local.find(&KeyPath::of(&["include"]))))?;
        }
        self.open.pop();

        self.settings.apply(&edit);
        lines.iter().for_each(|(path, origin)| self.origins.record(path, origin));
        Ok(())
    }
}
