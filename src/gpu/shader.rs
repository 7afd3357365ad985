//! Shader variants: linked from WESL modules, specialised by flags and constants, and reflected.

use indexmap::IndexSet;
use naga::AddressSpace::{Handle, Storage, Uniform};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use wesl::Resolver;
use wesl::error::ResolveError;
use wesl::pass::{self, CompilerDriver, Module, UsedItems};
use wesl::syntax::{ModulePath, TranslationUnit};

macro_rules! modules {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../shaders/", $name, ".wesl")))),*] };
}

const MODULES: &[(&str, &str)] = &modules![
    "bake",
    "beams",
    "classify",
    "culling",
    "defocus",
    "dump",
    "enlarge",
    "fog",
    "gather",
    "glow",
    "guide",
    "halve",
    "occlusion",
    "post",
    "prefilter",
    "puffs",
    "reach",
    "reflections",
    "resolve",
    "shade",
    "sheen",
    "sky",
    "sprites",
    "stamp",
    "visibility",
    "lib/air",
    "lib/areas",
    "lib/bakes",
    "lib/beams",
    "lib/blending",
    "lib/brdf",
    "lib/bvh",
    "lib/clouds",
    "lib/clusters",
    "lib/copies",
    "lib/custom",
    "lib/debug",
    "lib/decals",
    "lib/environment",
    "lib/film",
    "lib/finish",
    "lib/foliage",
    "lib/fragments",
    "lib/geometry",
    "lib/gloss",
    "lib/glow",
    "lib/graphs",
    "lib/grids",
    "lib/groups",
    "lib/heavens",
    "lib/indirect",
    "lib/lamps",
    "lib/layers",
    "lib/lighting",
    "lib/material",
    "lib/math",
    "lib/mirrors",
    "lib/paint",
    "lib/pixel",
    "lib/present",
    "lib/probes",
    "lib/refraction",
    "lib/resample",
    "lib/response",
    "lib/sampling",
    "lib/shadows",
    "lib/slides",
    "lib/sprites",
    "lib/streaks",
    "lib/strokes",
    "lib/surface",
    "lib/table",
    "lib/temporal",
    "lib/terrain",
    "lib/tonemap",
    "lib/view",
    "lib/water",
    "lib/weathering",
    "trace/bounce",
    "trace/cast",
    "trace/denoise",
    "trace/follow",
    "trace/haze",
    "trace/judge",
    "trace/lights",
    "trace/lobes",
    "trace/media",
    "trace/path",
    "trace/random",
    "trace/scatter",
    "trace/settle",
    "trace/spawn",
    "trace/surround",
    "trace/swatch",
    "trace/tally",
    "trace/veils",
];

/// Mesa 22.3 crashes if a branch depends on a stage's fourth uniform buffer, so a spare one takes that place.
const SAFE_UNIFORMS: usize = 3;
const SPARE: &str = "spare_uniform";

/// One module with its compile-time switches. Mesa's CPU driver pays for branches that no pixel takes,
/// so whatever is off must be absent from the text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    module: &'static str,
    flags: Vec<&'static str>,
    constants: Vec<(&'static str, u32)>,
    sources: Vec<(&'static str, Arc<str>)>,
}

/// A resource that a shader declares.
pub struct Slot {
    pub name: String,
    /// In bytes, for a uniform.
    pub size: Option<u64>,
}

/// A linked variant. Its slots are numbered from 0, in one group.
pub struct Program {
    pub module: naga::Module,
    pub slots: Vec<Slot>,
    pub workgroup_size: [u32; 3],
    pub has_fragment: bool,
}

/// Keeps the names in a user's module apart from ours, which are all distinct.
struct UserNames;

impl wesl::Mangler for UserNames {
    fn mangle(&self, _: &ModulePath, item: &str) -> String {
        format!("user_{item}")
    }
}

struct Linker<'a> {
    variant: &'a Variant,
    root: ModulePath,
    features: wesl::Features,
}

impl CompilerDriver for Linker<'_> {
    fn main_path(&self) -> &ModulePath {
        &self.root
    }

    fn load_module(&mut self, path: &ModulePath) -> Result<TranslationUnit, wesl::Error> {
        let mut module = self.variant.parsed(path)?;
        pass::condcomp(&mut module, &self.features)?;
        pass::retarget_idents(&mut module);
        Ok(module)
    }

    fn link(&self, modules: &mut Vec<Module>, used: &UsedItems) -> Result<TranslationUnit, wesl::Error> {
        pass::retarget_modules(modules, used, self.variant);
        for module in modules.iter_mut().filter(|module| module.path.components == [Variant::USER]) {
            pass::mangle(&mut module.syntax, &module.path, &UserNames);
        }
        Ok(pass::link(modules, Some(used)))
    }
}

impl Variant {
    /// The module that a user wrote.
    pub const USER: &str = "user";

    pub fn new(module: &'static str) -> Self {
        Self { module, flags: Vec::new(), constants: Vec::new(), sources: Vec::new() }
    }

    /// Sets a name that `@if` tests.
    pub fn flag(mut self, name: &'static str, on: bool) -> Self {
        self.flags.extend(on.then_some(name));
        self
    }

    /// Defines `package::constants::<name>`.
    pub fn constant(mut self, name: &'static str, value: u32) -> Self {
        self.constants.push((name, value));
        self
    }

    /// Defines the module `package::<name>`.
    pub fn source(mut self, name: &'static str, text: &Arc<str>) -> Self {
        self.sources.push((name, text.clone()));
        self
    }

    /// Whether a flag is on, or a module is defined.
    pub fn has(&self, name: &str) -> bool {
        self.flags.contains(&name) || self.sources.iter().any(|(own, _)| *own == name)
    }

    /// Parses some modules and all that they import unconditionally, so that linking them later is quicker.
    pub fn parse_ahead(modules: &[&str]) {
        let mut paths: IndexSet<ModulePath> =
            modules.iter().flat_map(|name| format!("package::{name}").parse()).collect();
        let mut next = 0;
        while let Some(path) = paths.get_index(next) {
            let imports = Self::new("").parsed(path).map(|unit| unit.imports).unwrap_or_default();
            paths.extend(
                imports.into_iter().filter(|import| import.attributes.is_empty()).flat_map(|import| import.path),
            );
            next += 1;
        }
    }

    pub fn link(&self) -> Result<Program, String> {
        let flags = self.flags.iter().map(|flag| (flag.to_string(), wesl::Feature::Enable)).collect();
        let features = wesl::Features { flags, ..Default::default() };
        let root = format!("package::{}", self.module).parse().map_err(|cause| format!("{cause}"))?;
        let mut linked = Linker { variant: self, root, features }.compile().map_err(|cause| cause.to_string())?.syntax;
        // The linker's order varies between runs, and the driver's disk cache needs the same text every time.
        let mut declarations: Vec<_> = linked.global_declarations.drain(..).map(|each| each.to_string()).collect();
        declarations.sort();
        let crowded = declarations.iter().filter(|each| each.starts_with("var<uniform>")).count() > SAFE_UNIFORMS;
        if crowded {
            let entries =
                declarations.iter_mut().filter(|each| each.contains("@compute") || each.contains("@fragment"));
            entries.for_each(|entry| *entry = entry.replacen('{', &format!("{{ _ = {SPARE};"), 1));
            declarations.push(format!("var<uniform> {SPARE}: f32;"));
        }
        let text = declarations.join("\n");
        let mut module = naga::front::wgsl::parse_str(&text).map_err(|cause| cause.emit_to_string(&text))?;

        let mut variables: Vec<_> = module.global_variables.iter_mut().map(|(_, variable)| variable).collect();
        variables.sort_by_key(|variable| (variable.space != Uniform, variable.name.as_deref() != Some(SPARE)));
        if crowded {
            variables[..=SAFE_UNIFORMS].rotate_left(1);
        }
        let mut slots = Vec::<Slot>::new();
        for variable in variables {
            if matches!(variable.space, Uniform | Storage { .. } | Handle) {
                variable.binding = Some(naga::ResourceBinding { group: 0, binding: slots.len() as u32 });
                let size = match module.types[variable.ty].inner {
                    naga::TypeInner::Struct { span, .. } if variable.space == Uniform => Some(span.into()),
                    _ => None,
                };
                // Any buffer will do for the spare.
                let name = variable.name.clone().filter(|name| name != SPARE).unwrap_or_else(|| slots[0].name.clone());
                slots.push(Slot { name, size });
            }
        }
        let workgroup_size = module.entry_points[0].workgroup_size;
        let has_fragment = module.entry_points.iter().any(|entry| entry.stage == naga::ShaderStage::Fragment);
        Ok(Program { module, slots, workgroup_size, has_fragment })
    }

    /// Checks the variant without a device.
    #[cfg(test)]
    pub fn validate(&self) {
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let program = self.link().unwrap_or_else(|cause| panic!("{self:?}: {cause}"));
        let capabilities = Capabilities::default();
        let validated = Validator::new(ValidationFlags::all(), capabilities).validate(&program.module);
        let info = validated.unwrap_or_else(|cause| panic!("{self:?}: {cause:?}"));
        // A derived layout leaves out what no entry point touches.
        for (handle, variable) in program.module.global_variables.iter() {
            let used =
                (0..program.module.entry_points.len()).any(|entry| !info.get_entry_point(entry)[handle].is_empty());
            assert!(used, "{self:?} never uses {:?}", variable.name);
        }
    }
}

impl Resolver for Variant {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let name = path.components.join("/");
        if name == "constants" {
            return Ok(self.constants.iter().map(|(name, value)| format!("const {name}: u32 = {value};")).collect());
        }
        let mut all = self.sources.iter().map(|(module, text)| (*module, &**text)).chain(MODULES.iter().copied());
        let source = all.find(|(module, _)| *module == name).map(|(_, source)| Cow::from(source));
        source.ok_or_else(|| ResolveError::ModuleNotFound(path.clone(), "not embedded".into()))
    }
}

impl Variant {
    /// Parses each embedded module once. Copies share their names, which is safe as only a user's are changed.
    fn parsed(&self, path: &ModulePath) -> Result<TranslationUnit, wesl::Error> {
        static PARSED: [OnceLock<Option<TranslationUnit>>; MODULES.len()] = [const { OnceLock::new() }; MODULES.len()];
        let (name, parse) = (path.components.join("/"), || pass::load_module(path, self));
        let is_replaced = self.sources.iter().any(|(own, _)| *own == name);
        match MODULES.iter().position(|(module, _)| *module == name && !is_replaced) {
            Some(index) => PARSED[index].get_or_init(|| parse().ok()).clone().map_or_else(parse, Ok),
            None => parse(),
        }
    }
}

impl std::fmt::Debug for Variant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {:?} {:?}", self.module, self.flags, self.constants)
    }
}
