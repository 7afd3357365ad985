//! The point at which a graph is read, and what it can know there.

use super::{Op, Reader, Term, Writer};
use crate::scene::MaterialGraphs;

/// The inputs of tapes. Directions are east, up and south. `lib/graphs.wesl` has the same order.
#[derive(Clone, Copy)]
pub enum Input {
    East,
    South,
    /// The metres that one sample stands for.
    Footprint,
    Altitude,
    /// Three.
    Normal,
    /// Metres below the ground around.
    Hollow = 7,
    /// The rise in a metre of that ground. Shaders do not have it.
    Lie,
    /// Three, then roughness, metalness, and the three by which the colour differs from its mean.
    Color,
    /// Three, from an object's origin and along its axes.
    Local = 17,
}

#[derive(Clone, Copy)]
pub enum Value<'w> {
    Number(Term<'w>),
    Color([Term<'w>; 3]),
}

impl<'w> Value<'w> {
    pub fn parts(self) -> [Term<'w>; 3] {
        match self {
            Self::Number(number) => [number; 3],
            Self::Color(parts) => parts,
        }
    }

    /// Part by part. It is a colour if any of the values is.
    pub fn combine<const N: usize>(values: [Self; N], each: impl Fn([Term<'w>; N]) -> Term<'w>) -> Self {
        let part = |channel: usize| each(values.map(|value| value.parts()[channel]));
        match values.iter().any(|value| matches!(value, Self::Color(_))) {
            true => Self::Color([0, 1, 2].map(part)),
            false => Self::Number(part(0)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Site<'w> {
    /// East, up and south.
    pub at: [Term<'w>; 3],
    pub footprint: Term<'w>,
    /// Noise varies in all three directions.
    pub solid: bool,
}

impl Input {
    pub fn term(self, writer: &Writer) -> Term<'_> {
        writer.input(self as u8)
    }

    /// With the inputs that follow it.
    pub fn terms<const N: usize>(self, writer: &Writer) -> [Term<'_>; N] {
        std::array::from_fn(|part| writer.input(self as u8 + part as u8))
    }
}

impl<'w> Site<'w> {
    pub fn on_land(writer: &'w Writer) -> Self {
        let at = [Input::East, Input::Altitude, Input::South].map(|input| input.term(writer));
        Self { at, footprint: Input::Footprint.term(writer), solid: false }
    }

    pub fn plan(self) -> [Term<'w>; 2] {
        [self.at[0], self.at[2]]
    }

    /// The coordinates that noise takes.
    pub fn coordinates(self) -> Vec<Term<'w>> {
        self.plan().into_iter().chain(self.solid.then_some(self.at[1])).collect()
    }

    pub fn moved(self, by: [Term<'w>; 3]) -> Self {
        Self { at: [0, 1, 2].map(|axis| self.at[axis] + by[axis]), ..self }
    }

    pub fn distance(self, to: glam::DVec2) -> Term<'w> {
        let writer = self.footprint.writer();
        (self.at[0] - writer.given(to.x)).hypot(self.at[2] - writer.given(to.y))
    }

    /// The rise in a metre east and south, over a width.
    pub fn gradient<E>(
        self,
        width: Term<'w>,
        height: impl Fn(Self) -> Result<Term<'w>, E>,
    ) -> Result<[Term<'w>; 2], E> {
        let wide = Self { footprint: width, ..self };
        // Three taps on a circle.
        let tap = |east: f64, south: f64| height(wide.moved([width * east, width * 0.0, width * south]));
        let [a, b, c] = [tap(1.0, 0.0)?, tap(-0.5, 0.866)?, tap(-0.5, -0.866)?];
        Ok([(a - (b + c) * 0.5) / (width * 1.5), (b - c) / (width * 1.732)])
    }

    /// The inputs that any surface has.
    pub fn of_surface(self, name: &str) -> Option<Value<'w>> {
        let (writer, degrees) = (self.footprint.writer(), 1f64.to_degrees());
        let [east, up, south] = Input::Normal.terms(writer);
        Some(Value::Number(match name {
            "altitude" => Input::Altitude.term(writer),
            "slope" => east.hypot(south).with(Op::Angle, up) * degrees,
            "aspect" => (0.0 - east).with(Op::Angle, south).affine(degrees, 180.0),
            _ => return None,
        }))
    }
}

/// What a material's graphs start from, and what they give.
#[derive(Clone, Copy)]
pub struct Paint<'w> {
    pub color: [Term<'w>; 3],
    pub roughness: Term<'w>,
    pub metallic: Term<'w>,
}

impl<'w> Paint<'w> {
    pub fn of_inputs(writer: &'w Writer) -> Self {
        let [red, green, blue, roughness, metallic] = Input::Color.terms(writer);
        Self { color: [red, green, blue], roughness, metallic }
    }

    pub fn outputs(self) -> Vec<Term<'w>> {
        self.color.into_iter().chain([self.roughness, self.metallic]).map(Term::saturate).collect()
    }
}

/// Errors start with the key of the graph.
pub fn painted<'w>(
    reader: &Reader<'_, 'w>,
    graphs: &MaterialGraphs,
    site: Site<'w>,
    under: Paint<'w>,
) -> Result<Paint<'w>, String> {
    let inputs = |name: &str, site: Site<'w>| match name {
        "color" => Some(Value::Color(under.color)),
        "roughness" => Some(Value::Number(under.roughness)),
        _ => site.of_surface(name).or_else(|| (reader.inputs)(name, site)),
    };
    let reader = Reader::new(reader.scene, reader.writer, &inputs);
    let number = |key: &str, graph: &Option<crate::scene::Graph>, otherwise| {
        graph
            .as_ref()
            .map_or(Ok(otherwise), |graph| reader.number(&graph.0, site).map_err(|cause| format!("`{key}`: {cause}")))
    };
    let color =
        graphs.color.as_ref().map(|graph| reader.read(&graph.0, site).map_err(|cause| format!("`color`: {cause}")));
    Ok(Paint {
        color: color.transpose()?.map_or(under.color, Value::parts),
        roughness: number("roughness", &graphs.roughness, under.roughness)?,
        metallic: number("metallic", &graphs.metallic, under.metallic)?,
    })
}
