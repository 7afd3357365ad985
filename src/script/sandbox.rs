//! A Lua state that can compute and read its own folders, and nothing else.

use super::convert::{VECTOR, to_lua};
use super::timeline::Caller;
use crate::error::{Error, Origin, Result, nearest, printable, shown};
use mlua::chunk::ChunkMode;
use mlua::{Function, HookTriggers, Lua, LuaOptions, StdLib, Table, VmState};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

pub const TIME_LIMIT: Duration = Duration::from_secs(10);
pub const TOO_SLOW: &str = "the script ran for 10 s without yielding a frame";
const MEMORY_LIMIT: usize = 1 << 30;
const TOO_LARGE: &str = "the script used more than 1 GB of memory";
/// Values that one step may hand over. They live outside Lua's heap, so its limit misses them.
const VALUE_BUDGET: usize = 8_000_000;
/// The registry entry of the function that gives a frame its methods.
pub const FRAME: &str = "cavok.frame";
const GRAPHS: &str = include_str!("../../scripts/graph.lua");
const RANDOM: &str = include_str!("../../scripts/random.lua");
const PRELUDE: &str = include_str!("../../scripts/prelude.lua");

pub struct Sandbox {
    /// The folders that scripts may read, the scene's first.
    roots: Vec<PathBuf>,
    /// Lua's name for each script, and its file.
    chunks: RefCell<Vec<(String, PathBuf)>>,
    /// Every file that was read.
    pub inputs: RefCell<Vec<PathBuf>>,
    deadline: Cell<Instant>,
    pub budget: Cell<usize>,
}

impl From<Error> for mlua::Error {
    fn from(error: Error) -> Self {
        Self::external(error)
    }
}

impl Sandbox {
    pub fn new(roots: Vec<PathBuf>) -> mlua::Result<(Lua, Rc<Self>)> {
        let libraries = StdLib::MATH | StdLib::STRING | StdLib::TABLE | StdLib::UTF8 | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        lua.set_memory_limit(MEMORY_LIMIT)?;
        let deadline = Cell::new(Instant::now() + TIME_LIMIT);
        let (chunks, inputs, budget) = Default::default();
        let sandbox = Rc::new(Self { roots, chunks, inputs, deadline, budget });

        let this = sandbox.clone();
        lua.set_global_hook(HookTriggers::new().every_nth_instruction(100_000), move |_, _| {
            if this.expired() { Err(Error::input(TOO_SLOW).into()) } else { Ok(VmState::Continue) }
        })?;
        let (vector, frame): (Table, Function) =
            lua.load(PRELUDE).set_name("=cavok").call(sandbox.host_functions(&lua)?)?;
        lua.load(RANDOM).set_name("=cavok").exec()?;
        lua.load(GRAPHS)
            .set_name("=cavok")
            .call::<()>((Vec::from_iter(crate::scene::node_names()), crate::scene::INPUTS))?;
        lua.set_named_registry_value(VECTOR, vector)?;
        lua.set_named_registry_value(FRAME, frame)?;
        Ok((lua, sandbox))
    }

    /// Starts a step with fresh limits.
    pub fn rearm(&self) {
        self.deadline.set(Instant::now() + TIME_LIMIT);
        self.budget.set(VALUE_BUDGET);
    }

    fn expired(&self) -> bool {
        Instant::now() > self.deadline.get()
    }

    /// What the prelude builds `print`, `require` and the readers from.
    fn host_functions(self: &Rc<Self>, lua: &Lua) -> mlua::Result<Table> {
        let host = lua.create_table()?;
        host.set("null", mlua::Value::NULL)?;
        let print = |_: &Lua, line: mlua::LuaString| {
            crate::terminal::message("print", &printable(&line.to_string_lossy()));
            Ok(())
        };
        host.set("print", lua.create_function(print)?)?;
        let this = self.clone();
        host.set("expired", lua.create_function(move |_, ()| Ok(this.expired()))?)?;
        let this = self.clone();
        let module = move |lua: &Lua, name: String| {
            let stem = name.trim_end_matches(".lua");
            let file = if stem.contains('/') { stem.to_string() } else { stem.replace('.', "/") };
            let file = this.locate(lua, &format!("{file}.lua"))?;
            Ok((this.compile(lua, &file)?, file.to_string_lossy().into_owned()))
        };
        host.set("module", lua.create_function(module)?)?;
        let this = self.clone();
        let json =
            move |lua: &Lua, name: String| to_lua(lua, &crate::scene::read_json(&this.locate(lua, &name)?, |_, _| ())?);
        host.set("read_json", lua.create_function(json)?)?;
        let this = self.clone();
        let csv = move |lua: &Lua, (name, header, delimiter): (String, bool, String)| {
            let rows = read_csv(&this.locate(lua, &name)?, header, &delimiter)?;
            lua.create_sequence_from(rows.iter().map(|row| to_lua(lua, row)).collect::<mlua::Result<Vec<_>>>()?)
        };
        host.set("read_csv", lua.create_function(csv)?)?;
        let this = self.clone();
        let text = move |lua: &Lua, name: String| Ok(crate::text::read(&this.locate(lua, &name)?)?);
        host.set("read_text", lua.create_function(text)?)?;
        Ok(host)
    }

    pub fn compile(&self, lua: &Lua, file: &Path) -> Result<Function> {
        let text = crate::text::read(file)?;
        self.inputs.borrow_mut().push(file.into());
        // Lua shortens long names, so each file gets a short one of its own.
        let mut chunks = self.chunks.borrow_mut();
        let mut name: String = file.file_name().unwrap_or_default().to_string_lossy().chars().take(12).collect();
        name += &format!("#{}", chunks.len());
        chunks.push((name.clone(), file.into()));
        drop(chunks);
        let source = if text.starts_with("#!") { format!("--{text}") } else { text };
        let chunk = lua.load(source).set_name(format!("={name}")).set_mode(ChunkMode::Text);
        chunk.into_function().map_err(|error| self.explain(lua, &error))
    }

    /// The script line that is calling into cavok.
    pub fn caller(&self, lua: &Lua) -> Caller {
        let chunks = self.chunks.borrow();
        let frames = (1..).map_while(|level| {
            lua.inspect_stack(level, |frame| {
                let name = frame.source().short_src?;
                let (_, file) = chunks.iter().find(|(chunk, _)| *chunk == name)?;
                Some((file, Origin::Line(file.clone(), frame.current_line()?)))
            })
        });
        // A tail call leaves no frame behind.
        let (file, origin) = frames.flatten().next().unwrap_or((&chunks[0].1, Origin::File(chunks[0].1.clone())));
        Caller { origin, folder: file.parent().unwrap_or(file).into() }
    }

    /// Finds a file beside the calling script or in the scene's folder.
    pub fn locate(&self, lua: &Lua, name: &str) -> Result<PathBuf> {
        let folder = self.caller(lua).folder;
        crate::text::note_input(&folder.join(name));
        let found = [&folder, &self.roots[0]].into_iter().find_map(|base| base.join(name).canonicalize().ok());
        let file = found.ok_or_else(|| Error::input(format!("there is no file `{name}` in {}", folder.display())))?;
        if !self.roots.iter().filter_map(|root| root.canonicalize().ok()).any(|root| file.starts_with(root)) {
            return Err(Error::input(format!("`{name}` lies outside the folders of the scene and its scripts")));
        }
        self.inputs.borrow_mut().push(file.clone());
        Ok(file)
    }

    /// Turns a Lua error into its cause, its line and a likely fix.
    pub fn explain(&self, lua: &Lua, error: &mlua::Error) -> Error {
        let text = match error {
            mlua::Error::CallbackError { cause, traceback } => {
                return self.explain(lua, cause).at(self.first_line_named(traceback).map(|(origin, _)| origin));
            }
            mlua::Error::MemoryError(_) => return Error::input(TOO_LARGE),
            mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => text.clone(),
            other => return other.downcast_ref::<Error>().cloned().unwrap_or_else(|| Error::input(other)),
        };
        let (origin, prefix) = self.first_line_named(&text).unzip();
        let cause = text.split("\nstack traceback:").next().unwrap_or_default();
        let cause = cause.strip_prefix(&prefix.unwrap_or_default()).unwrap_or(cause).trim();
        // The prelude's own lines mean nothing to users.
        let cause =
            cause.strip_prefix("cavok:").and_then(|rest| rest.split_once(": ")).map_or(cause, |(_, cause)| cause);
        let cause = if cause == "not enough memory" { TOO_LARGE } else { cause };
        Error::input(format!("{cause}{}", missing_name_hint(lua, cause).unwrap_or_default())).at(origin)
    }

    /// The first `chunk:line:` in a message or traceback.
    fn first_line_named(&self, text: &str) -> Option<(Origin, String)> {
        let chunks = self.chunks.borrow();
        let mentions = chunks.iter().filter_map(|(name, file)| Some((text.find(&format!("{name}:"))?, name, file)));
        let (offset, name, file) = mentions.min()?;
        let line = text[offset + name.len() + 1..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some((Origin::Line(file.clone(), line), format!("{name}:{line}:")))
    }
}

/// For "attempt to call a nil value (global 'animte')" and its kin.
fn missing_name_hint(lua: &Lua, message: &str) -> Option<String> {
    let (kind, name) = message.split_once("a nil value (")?.1.strip_suffix("')")?.split_once(" '")?;
    if kind == "global" && ["io", "os", "package", "debug", "dofile", "loadfile"].contains(&name) {
        return Some(
            "; scripts are sandboxed, and read files with `read_json`, `read_csv`, `read_text` and `require`".into(),
        );
    }
    let tables = match kind {
        "global" => vec![lua.globals()],
        _ => ["camera", "weather", "math", "string", "table", "args"]
            .iter()
            .filter_map(|t| lua.globals().get(*t).ok())
            .collect(),
    };
    let keys = tables.iter().flat_map(|table| table.pairs::<String, mlua::Value>().flatten());
    let mut names: Vec<String> = keys.map(|(key, _)| key).collect();
    names.sort();
    Some(format!("; did you mean `{}`?", nearest(name, names.iter().map(String::as_str))?))
}

/// Rows keyed by the header's names, or lists without one. Cells that are numbers become numbers.
fn read_csv(file: &Path, header: bool, delimiter: &str) -> Result<Vec<Value>> {
    let &[delimiter] = delimiter.as_bytes() else { return Err(Error::input("a delimiter is one character")) };
    let text = crate::text::read(file)?;
    if text.trim().is_empty() {
        return Err(Error::in_file(file, "the file is empty"));
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.flexible(true);
    let mut reader = builder.has_headers(header).delimiter(delimiter).trim(csv::Trim::All).from_reader(text.as_bytes());
    let fault = |error: csv::Error| {
        let line = error.position().map(|position| Origin::Line(file.into(), position.line() as usize));
        Error::input(error).at(line).at(Origin::File(file.into()))
    };
    let names = reader.headers().map_err(fault)?.clone();
    if let Some(other) = names.as_slice().chars().find(|c| names.len() == 1 && [';', '\t'].contains(c)) {
        let message =
            format!("{} is separated by {other:?}; pass {{ delimiter = {:?} }}", shown(file), other.to_string());
        return Err(Error::input(message));
    }
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names.iter().find(|name| header && !name.is_empty() && !seen.insert(*name)) {
        return Err(Error::in_file(file, format!("two columns are named `{name}`")));
    }
    let cell = |text: &str| match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) => json!(whole),
        (_, Ok(number)) if number.is_finite() => json!(number),
        _ => json!(text),
    };
    let row = |record: csv::StringRecord| match header {
        true if record.len() != names.len() => {
            let line = record.position().map(|position| Origin::Line(file.into(), position.line() as usize));
            Err(Error::input(format!("this row has {} cells, and the first has {}", record.len(), names.len()))
                .at(line))
        }
        true => Ok(Value::Object(names.iter().map(String::from).zip(record.iter().map(cell)).collect())),
        false => Ok(record.iter().map(cell).collect()),
    };
    // Spreadsheets pad a table with rows of empty cells.
    let filled = reader.records().filter(|record| !record.as_ref().is_ok_and(|record| record.as_slice().is_empty()));
    filled.map(|record| record.map_err(fault).and_then(row)).collect()
}
