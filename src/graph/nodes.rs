//! What each node computes. `scene/graph.rs` has their keys, and fills in their defaults.

use super::noise::{Basis, Fractal, Sum, gullies};
use super::{Op, Raster, Reading, Site, Term, Value, Writer};
use crate::scene::{INPUTS, Scene, UpAxis, named_graph};
use glam::DVec2;
use serde_json::Value as Json;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// Of nodes as they are read: a named graph counts each time that it is used.
const MAX_NODES: usize = 20_000;
const MAX_STEPS: usize = 200_000;
const MAX_OCTAVES: f64 = 24.0;

type Inputs<'a, 'w> = &'a dyn Fn(&str, Site<'w>) -> Option<Value<'w>>;

/// Writes graphs onto a tape.
pub struct Reader<'a, 'w> {
    pub scene: &'a Scene,
    pub writer: &'w Writer,
    /// Beside position and time.
    pub inputs: Inputs<'a, 'w>,
    /// What stands in for named graphs, the innermost last.
    overrides: RefCell<Vec<(String, Value<'w>)>>,
    nodes: Cell<usize>,
}

/// From sRGB, to within 0.002.
fn decoded(value: Term) -> Term {
    value * value.affine(value.affine(0.3053, 0.6822), 0.0125)
}

impl<'a, 'w> Reader<'a, 'w> {
    pub fn new(scene: &'a Scene, writer: &'w Writer, inputs: Inputs<'a, 'w>) -> Self {
        Self { scene, writer, inputs, overrides: RefCell::default(), nodes: Cell::new(0) }
    }

    /// One stream of the scene's seed.
    pub fn seed(&self, stream: f64) -> f64 {
        (f64::from(self.scene.seed) * 7919.0 + stream.round() * 1009.0).rem_euclid(1_000_003.0)
    }

    /// Plain noise, for what is built in.
    pub fn noise(&self, site: Site<'w>, size: f64, octaves: u32, stream: f64) -> Term<'w> {
        Fractal::plain(self.writer.given(size), octaves, self.seed(stream)).at(&site.coordinates(), site.footprint)
    }

    /// Linear colour and alpha, at a place and with a footprint that are in samples.
    pub fn pixel(&self, reading: &Reading, at: [Term<'w>; 3]) -> [Term<'w>; 4] {
        let [red, green, blue, alpha] =
            [0, 1, 2, 3].map(|channel| self.writer.look(Arc::new(Reading { channel, ..reading.clone() }), at));
        [decoded(red), decoded(green), decoded(blue), alpha]
    }

    pub fn number(&self, graph: &Json, site: Site<'w>) -> Result<Term<'w>, String> {
        match self.read(graph, site)? {
            Value::Number(number) => Ok(number),
            Value::Color(_) => {
                let name = graph.as_str().or(graph["name"].as_str()).or(graph["node"].as_str());
                Err(format!(
                    "expected a number, but {} is a colour",
                    name.map_or(graph.to_string(), |name| format!("`{name}`"))
                ))
            }
        }
    }

    pub fn read(&self, graph: &Json, site: Site<'w>) -> Result<Value<'w>, String> {
        self.nodes.set(self.nodes.get() + 1);
        if self.nodes.get() > MAX_NODES || self.writer.steps() > MAX_STEPS {
            return Err(format!("the graph is past the limit of {MAX_NODES} nodes or {MAX_STEPS} operations"));
        }
        match graph {
            Json::String(name) => self.named(name, site),
            Json::Array(parts) => {
                let [a, b, c] = [0, 1, 2].map(|part| self.number(&parts[part], site));
                Ok(Value::Color([a?, b?, c?]))
            }
            Json::Object(_) => Node { reader: self, keys: graph, site }.value(),
            number => Ok(Value::Number(self.writer.given(number.as_f64().unwrap_or_default()))),
        }
    }

    fn named(&self, name: &str, site: Site<'w>) -> Result<Value<'w>, String> {
        if let Some((_, value)) = self.overrides.borrow().iter().rfind(|(own, _)| own == name) {
            return Ok(*value);
        }
        if !INPUTS.contains(&name) {
            let graph = named_graph(self.scene, name).expect("names are checked");
            return self.read(graph, site).map_err(|cause| format!("graph `{name}`: {cause}"));
        }
        let [east, up, south] = site.at;
        let axes = if self.scene.up == UpAxis::Z { [east, 0.0 - south, up] } else { site.at };
        // A height has no altitude to read.
        let has_altitude = (self.inputs)("altitude", site).is_some();
        let found = match ["x", "y", "z"].iter().position(|axis| *axis == name) {
            Some(axis) => (has_altitude || self.scene.up.vector()[axis] == 0.0).then_some(Value::Number(axes[axis])),
            None if name == "position" => has_altitude.then_some(Value::Color(axes)),
            None if name == "time" => Some(Value::Number(self.writer.given(self.scene.time))),
            None => (self.inputs)(name, site),
        };
        found.ok_or_else(|| format!("the input `{name}` is not known here"))
    }
}

struct Node<'r, 'a, 'w> {
    reader: &'r Reader<'a, 'w>,
    keys: &'r Json,
    site: Site<'w>,
}

impl<'w> Node<'_, '_, 'w> {
    fn kind(&self) -> &str {
        self.keys["node"].as_str().unwrap_or_default()
    }

    /// Only the innermost node is named, which keeps messages short.
    fn blame(&self, key: &str, cause: String) -> String {
        if cause.contains("` of `") { cause } else { format!("`{key}` of `{}`: {cause}", self.kind()) }
    }

    fn value_at(&self, key: &str, site: Site<'w>) -> Result<Value<'w>, String> {
        self.reader.read(&self.keys[key], site).map_err(|cause| self.blame(key, cause))
    }

    fn any(&self, key: &str) -> Result<Value<'w>, String> {
        self.value_at(key, self.site)
    }

    fn number_at(&self, key: &str, site: Site<'w>) -> Result<Term<'w>, String> {
        self.reader.number(&self.keys[key], site).map_err(|cause| self.blame(key, cause))
    }

    fn number(&self, key: &str) -> Result<Term<'w>, String> {
        self.number_at(key, self.site)
    }

    fn constant(&self, key: &str, range: std::ops::RangeInclusive<f64>) -> Result<f64, String> {
        let wanted = format!("expected one number for all places, from {} to {}", range.start(), range.end());
        self.number(key)?.constant().filter(|value| range.contains(value)).ok_or_else(|| self.blame(key, wanted))
    }

    fn pair(&self, key: &str) -> DVec2 {
        [0, 1].map(|axis| self.keys[key][axis].as_f64().unwrap_or_default()).into()
    }

    fn center(&self) -> DVec2 {
        self.reader.scene.up.on_plan(self.pair("center").into())
    }

    fn fractal(&self, sum: Sum) -> Result<Fractal<'w>, String> {
        let size = self.number("size")?;
        if size.constant().is_some_and(|size| size <= 0.0) {
            return Err(self.blame("size", "must be above 0".into()));
        }
        let basis = match self.keys["type"].as_str() {
            Some("value") => Basis::Value,
            Some("cellular") => Basis::Cellular,
            Some("cracks") => Basis::Cracks,
            Some("cells") => Basis::Cells,
            _ => Basis::Gradient,
        };
        let single =
            Fractal { basis, sum, ..Fractal::plain(size, 1, self.reader.seed(self.constant("seed", -1e9..=1e9)?)) };
        if self.keys["octaves"].is_null() {
            return Ok(single);
        }
        let octaves = self.constant("octaves", 1.0..=MAX_OCTAVES)?.round() as u32;
        Ok(Fractal { octaves, gain: self.number("gain")?, lacunarity: self.number("lacunarity")?, ..single })
    }

    /// Reads with other values for some named graphs.
    fn with_set(&self, read: impl FnOnce() -> Result<Value<'w>, String>) -> Result<Value<'w>, String> {
        let set = self.keys["set"].as_object().into_iter().flatten();
        let set: Vec<_> = set
            .map(|(name, graph)| Ok((name.clone(), self.reader.read(graph, self.site)?)))
            .collect::<Result<_, String>>()?;
        let outer = self.reader.overrides.borrow().len();
        self.reader.overrides.borrow_mut().extend(set);
        let value = read();
        self.reader.overrides.borrow_mut().truncate(outer);
        value
    }

    fn through_points(&self) -> Result<Value<'w>, String> {
        let (input, mut passed) = (self.number("input")?, None);
        for point in self.keys["points"].as_array().into_iter().flatten() {
            let (at, value) = (
                self.reader.writer.given(point[0].as_f64().unwrap_or_default()),
                self.reader.read(&point[1], self.site)?,
            );
            let blended = passed.map_or(value, |(from, so_far)| {
                let share =
                    if self.keys["smooth"] == true { input.smoothstep(from, at) } else { input.between(from, at) };
                Value::combine([so_far, value], |[a, b]| share.blend(a, b))
            });
            passed = Some((at, blended));
        }
        Ok(passed.expect("points are checked").1)
    }

    fn image(&self) -> Result<Value<'w>, String> {
        let (file, writer) = (self.keys["file"].as_str().unwrap_or_default(), self.reader.writer);
        let raster = Raster::open(file.as_ref(), self.kind() == "heightmap").map_err(|error| error.to_string())?;
        let (density, center) = ((raster.span() + 1.0) / self.pair("size"), self.center());
        let along = |axis: usize| {
            let offset = raster.span()[axis] / 2.0 - center[axis] * density[axis];
            self.site.plan()[axis].affine(writer.given(density[axis]), writer.given(offset))
        };
        let at = [along(0), along(1), self.site.footprint * writer.given(density.abs().max_element())];
        let reading = Reading { repeats: self.keys["repeat"] == true, ..Reading::of(&raster) };
        let channel = ["red", "green", "blue", "alpha"].iter().position(|name| self.keys["channel"] == *name);
        Ok(match channel {
            Some(channel) => Value::Number(writer.look(Arc::new(Reading { channel, ..reading }), at)),
            None if self.kind() == "heightmap" => {
                Value::Number(writer.look(Arc::new(Reading { smooth: true, ..reading }), at))
            }
            None => Value::Color(std::array::from_fn(|channel| self.reader.pixel(&reading, at)[channel])),
        })
    }

    fn value(&self) -> Result<Value<'w>, String> {
        let (site, reader) = (self.site, self.reader);
        let summed = |sum| Ok(Value::Number(self.fractal(sum)?.at(&site.coordinates(), site.footprint)));
        let binary = |op| Ok(Value::combine([self.any("a")?, self.any("b")?], |[a, b]| a.with(op, b)));
        let unary = |each: fn(Term<'w>) -> Term<'w>| Ok(Value::combine([self.any("input")?], |[input]| each(input)));
        let ranged = |each: fn([Term<'w>; 3]) -> Term<'w>| {
            Ok(Value::combine([self.any("input")?, self.any("from")?, self.any("to")?], each))
        };
        match self.kind() {
            "noise" | "fbm" => summed(Sum::Plain),
            "ridged" => summed(Sum::Ridged),
            "multifractal" => summed(Sum::Multifractal),
            "erode" => {
                let form = self.fractal(Sum::Plain)?;
                let slope = site.gradient(form.size * 0.3, |site| self.number_at("input", site))?;
                let cut = gullies(site.plan(), slope, site.footprint, form);
                Ok(Value::Number(cut.affine(form.size * self.number("depth")?, self.number("input")?)))
            }
            "warp" => {
                let (form, amount) = (self.fractal(Sum::Plain)?, self.number("amount")?);
                let noise = |axis: f64| {
                    Fractal { seed: form.seed + 17.0 * axis, ..form }.at(&site.coordinates(), site.footprint)
                };
                self.value_at("input", site.moved([0.0, 1.0, 2.0].map(|axis| noise(axis) * amount)))
            }
            "shift" => {
                let [x, y, z] = self.any("by")?.parts().map(|part| 0.0 - part);
                self.value_at(
                    "input",
                    site.moved(if reader.scene.up == UpAxis::Z { [x, z, 0.0 - y] } else { [x, y, z] }),
                )
            }
            "add" => binary(Op::Add),
            "subtract" => binary(Op::Subtract),
            "multiply" => binary(Op::Multiply),
            "divide" => binary(Op::Divide),
            "min" => binary(Op::Min),
            "max" => binary(Op::Max),
            // Whole powers keep the sign that their base gives them.
            "power" => match self.any("b")? {
                Value::Number(power) if power.constant().is_some_and(|power| [2.0, 3.0, 4.0].contains(&power)) => {
                    let count = power.constant().unwrap_or_default() as usize;
                    Ok(Value::combine([self.any("a")?], |[a]| (1..count).fold(a, |product, _| product * a)))
                }
                _ => binary(Op::Power),
            },
            "abs" => unary(Term::abs),
            "floor" => unary(Term::floor),
            "sqrt" => unary(Term::sqrt),
            "sin" => unary(|degrees| (degrees / 360.0).sine()),
            "cos" => unary(|degrees| degrees.affine(1.0 / 360.0, 0.25).sine()),
            "clamp" => ranged(|[input, from, to]| input.max(from).min(to)),
            "smoothstep" => ranged(|[input, from, to]| input.smoothstep(from, to)),
            "mix" => ranged(|[input, from, to]| input.blend(from, to)),
            "curve" | "gradient" => self.through_points(),
            "channel" => Ok(Value::Number(self.any("input")?.parts()[self.constant("index", 1.0..=3.0)? as usize - 1])),
            "distance" => Ok(Value::Number(site.distance(self.center()))),
            "image" | "heightmap" => self.image(),
            "use" => self.with_set(|| reader.named(self.keys["name"].as_str().unwrap_or_default(), site)),
            _region => {
                let radius = self.number("radius")?;
                let share =
                    site.distance(self.center()).smoothstep(radius + self.number("edge")?.max(site.footprint), radius);
                Ok(Value::combine([self.any("input")?, self.with_set(|| self.any("input"))?], |[a, b]| {
                    share.blend(a, b)
                }))
            }
        }
    }
}
