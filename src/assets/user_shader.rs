//! Users' functions in WGSL, each checked on its own so that errors point into its file.

use crate::error::{Error, Origin, Result};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Module, Scalar, TypeInner};
use std::path::Path;
use std::sync::Arc;

const MAX_TYPE_BYTES: u32 = 8192;
/// As `post.wesl` has room for.
pub const MAX_PARAMETERS: usize = 16;

/// What a file must define, and what it may use.
struct Contract {
    /// They come after the file, so that its lines keep their numbers.
    types: &'static str,
    stand_ins: &'static str,
    name: &'static str,
    /// The types of its arguments, in each form that it may take.
    forms: &'static [&'static [&'static str]],
    result: &'static str,
    signature: &'static str,
    /// For those who reach for what only a fragment shader has.
    advice: &'static str,
    imports: &'static str,
}

const SURFACE: Contract = Contract {
    types: include_str!("../../shaders/lib/paint.wesl"),
    stand_ins: "fn custom_texture(uv: vec2f) -> vec4f { return vec4(uv, uv); }",
    name: "surface",
    forms: &[&["Point", "Paint"]],
    result: "Paint",
    signature: "`fn surface(point: Point, paint: Paint) -> Paint`",
    advice: "use `paint.opacity` and `point.pixel_size`",
    imports: "import package::lib::paint::{Paint, Point};\nimport package::lib::custom::custom_texture;",
};

const POST: Contract = Contract {
    types: include_str!("../../shaders/lib/pixel.wesl"),
    stand_ins: "fn color_at(uv: vec2f) -> vec4f { return vec4(uv, uv); } fn depth_at(uv: vec2f) -> f32 { return uv.x; }",
    name: "post",
    forms: &[&["Pixel"], &["Pixel", "Params"]],
    result: "vec4f",
    signature: "`fn post(pixel: Pixel) -> vec4f`, or `fn post(pixel: Pixel, params: Params) -> vec4f`",
    advice: "use `color_at` and `depth_at`",
    imports: "import package::lib::pixel::Pixel;\nimport package::lib::film::{color_at, depth_at};",
};

fn validate(module: &Module) -> Result<(), Box<naga::WithSpan<naga::valid::ValidationError>>> {
    Validator::new(ValidationFlags::all(), Capabilities::default()).validate(module).map(drop)
}

impl Contract {
    /// Gives the file as a module that can be linked, and the type of its function's second argument.
    fn load(&self, path: &Path) -> Result<(Arc<str>, Module, Option<naga::Type>)> {
        let text = crate::text::read(path)?;
        let whole = format!("{text}\n{}\n{}", self.types, self.stand_ins);
        let fault = |message: String, place: Option<naga::SourceLocation>| {
            let line = place.map(|place| (place.line_number as usize).min(text.trim_end().lines().count().max(1)));
            Error::input(message).at(line.map_or(Origin::File(path.into()), |line| Origin::Line(path.into(), line)))
        };
        let parse = |whole: &str| {
            naga::front::wgsl::parse_str(whole).map_err(|cause| {
                // A name that is taken is reported at its second use, which is ours.
                let mut places = cause.labels().map(|(span, _)| span.location(whole));
                let own = places.find(|place| (place.offset as usize) < text.len());
                fault(cause.message().into(), own.or(cause.location(whole)))
            })
        };
        let module = parse(&whole)?;
        validate(&module).map_err(|cause| {
            let causes =
                std::iter::successors(Some(cause.as_inner() as &dyn std::error::Error), |cause| cause.source());
            let innermost = cause.spans().last().map(|(span, _)| span.location(&whole));
            fault(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), innermost)
        })?;
        if module.types.iter().any(|(_, kind)| kind.inner.size(module.to_ctx()) > MAX_TYPE_BYTES) {
            return Err(fault(
                format!("an array or a struct is larger than the limit of {MAX_TYPE_BYTES} bytes"),
                None,
            ));
        }
        let bound = module.global_variables.iter().find(|(_, variable)| variable.space != naga::AddressSpace::Private);
        if bound.is_some() || !module.entry_points.is_empty() || !module.overrides.is_empty() {
            let place = bound.map(|(handle, _)| module.global_variables.get_span(handle).location(&whole));
            return Err(fault(format!("a {} shader has no bindings, overrides or entry points", self.name), place));
        }
        let own = module.functions.iter().find(|(_, function)| function.name.as_deref() == Some(self.name));
        let place = own.map(|(handle, _)| module.functions.get_span(handle).location(&whole));
        let unfit = || fault(format!("it must define {}", self.signature), place);
        let kinds: Vec<_> = own.ok_or_else(unfit)?.1.arguments.iter().map(|it| module.types[it.ty].clone()).collect();
        let names: Vec<_> = kinds.iter().map(|kind| kind.name.as_deref().unwrap_or_default()).collect();
        let form = self.forms.iter().find(|form| **form == names).ok_or_else(unfit)?;
        // It runs in a compute pass, which this call stands for.
        let call = format!("let result: {} = {}({}());", self.result, self.name, form.join("(), "));
        let called = parse(&format!("{whole}\n@compute @workgroup_size(1) fn cavok_main() {{ {call} }}"));
        validate(&called.map_err(|_| unfit())?)
            .map_err(|_| fault(format!("`discard`, `dpdx` and `fwidth` are not available; {}", self.advice), place))?;
        Ok((format!("{}\n{text}", self.imports).into(), module, kinds.get(1).cloned()))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SurfaceShader {
    /// A module that defines `surface`.
    pub source: Arc<str>,
}

impl SurfaceShader {
    pub fn load(path: &Path) -> Result<Self> {
        SURFACE.load(path).map(|(source, ..)| Self { source })
    }
}

pub struct PostShader {
    /// A module that defines `cavok_post`, which takes each parameter from a vector of its own.
    pub source: Arc<str>,
    /// With how many numbers each has.
    pub parameters: Vec<(String, usize)>,
}

impl PostShader {
    pub fn load(path: &Path) -> Result<Self> {
        let (source, module, given) = POST.load(path)?;
        let members = match given.map(|kind| kind.inner) {
            None => Vec::new(),
            Some(TypeInner::Struct { members, .. }) if members.len() <= MAX_PARAMETERS => members,
            _ => {
                return Err(Error::in_file(
                    path,
                    format!("`Params` must be a struct of 1 to {MAX_PARAMETERS} members"),
                ));
            }
        };
        let parameter =
            |member: naga::StructMember| match (member.name.unwrap_or_default(), &module.types[member.ty].inner) {
                (name, TypeInner::Scalar(Scalar::F32)) => Ok((name, 1)),
                (name, TypeInner::Vector { size, scalar: Scalar::F32 }) => Ok((name, *size as usize)),
                (name, _) => {
                    Err(Error::in_file(path, format!("`{name}` in `Params` must be f32, vec2f, vec3f or vec4f")))
                }
            };
        let parameters: Vec<_> = members.into_iter().map(parameter).collect::<Result<_>>()?;
        let values =
            parameters.iter().zip(0..).map(|((_, count), index)| format!("all[{index}].{},", &"xyzw"[..*count]));
        let second =
            if parameters.is_empty() { String::new() } else { format!("Params({})", String::from_iter(values)) };
        let caller = format!("fn cavok_post(own: Pixel, all: array<vec4f, {MAX_PARAMETERS}>) -> vec4f");
        Ok(Self { source: format!("{source}\n{caller} {{ return post(own, {second}); }}").into(), parameters })
    }
}
