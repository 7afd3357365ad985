//! A user's surface function in WGSL, checked on its own so that errors point into its file.

use crate::error::{Error, Origin, Result};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::path::Path;
use std::sync::Arc;

/// The types that the function takes. They come after it, so that its lines keep their numbers.
const TYPES: &str = include_str!("../../shaders/lib/paint.wesl");
const STAND_INS: &str = "fn custom_texture(uv: vec2f) -> vec4f { return vec4(uv, uv); }";
const MAX_TYPE_BYTES: u32 = 8192;
const SIGNATURE: &str = "fn surface(point: Point, paint: Paint) -> Paint";

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SurfaceShader {
    /// A module that defines `surface`.
    pub source: Arc<str>,
}

impl SurfaceShader {
    pub fn load(path: &Path) -> Result<Self> {
        let text = crate::text::read(path)?;
        let whole = format!("{text}\n{TYPES}\n{STAND_INS}");
        let fault = |message: String, place: Option<naga::SourceLocation>| match place
            .filter(|place| place.offset as usize <= text.len())
        {
            Some(place) => Error::input(message).at(Origin::Line(path.into(), place.line_number as usize)),
            None => Error::in_file(path, message),
        };
        let module = naga::front::wgsl::parse_str(&whole)
            .map_err(|cause| fault(cause.message().into(), cause.location(&whole)))?;
        Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).map_err(|cause| {
            let causes =
                std::iter::successors(Some(cause.as_inner() as &dyn std::error::Error), |cause| cause.source());
            let innermost = cause.spans().last().map(|(span, _)| span.location(&whole));
            fault(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), innermost)
        })?;
        if module.types.iter().any(|(_, kind)| kind.inner.size(module.to_ctx()) > MAX_TYPE_BYTES) {
            return Err(Error::in_file(
                path,
                format!("an array or a struct is larger than the limit of {MAX_TYPE_BYTES} bytes"),
            ));
        }
        let binds = module.global_variables.iter().any(|(_, variable)| variable.space != naga::AddressSpace::Private);
        if binds || !module.entry_points.is_empty() || !module.overrides.is_empty() {
            return Err(Error::in_file(path, "a surface shader has no bindings, overrides or entry points"));
        }
        // It runs in a compute pass, which this call stands for.
        let caller = "@compute @workgroup_size(1) fn cavok_main() { let result: Paint = surface(Point(), Paint()); }";
        let called = naga::front::wgsl::parse_str(&format!("{whole}\n{caller}"));
        let called = called.ok().filter(|called| {
            let own = called.functions.iter().find(|(_, function)| function.name.as_deref() == Some("surface"));
            own.is_some_and(|(_, function)| {
                let kinds = function.arguments.iter().map(|argument| called.types[argument.ty].name.as_deref());
                kinds.eq([Some("Point"), Some("Paint")])
            })
        });
        let called = called.ok_or_else(|| Error::in_file(path, format!("it must define `{SIGNATURE}`")))?;
        if Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&called).is_err() {
            let message =
                "`discard`, `dpdx` and `fwidth` are not available; use `paint.opacity` and `point.pixel_size`";
            return Err(Error::in_file(path, message));
        }
        let imports = "import package::lib::paint::{Paint, Point};\nimport package::lib::custom::custom_texture;";
        Ok(Self { source: format!("{imports}\n{text}").into() })
    }
}
