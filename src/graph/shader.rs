//! A tape as the shader module `graph`.

use super::tape::{Op, Step, Tape};
use crate::assets::Model;
use std::sync::Arc;

/// How shaders bind a graph's images.
pub const IMAGES: [&str; 4] = ["graph_image_0", "graph_image_1", "graph_image_2", "graph_image_3"];
/// Past this, compiling takes minutes.
const MAX_STEPS: usize = 20_000;

pub struct Compiled {
    /// Defines `graph_at`. See `lib/graphs.wesl`.
    pub source: Arc<str>,
    /// What it reads from before a material's record, from the last texel back.
    pub numbers: Vec<[f32; 4]>,
    pub images: Vec<Arc<Model>>,
}

impl Compiled {
    pub fn new(tape: &Tape) -> Result<Self, String> {
        if tape.steps.len() > MAX_STEPS {
            return Err(format!("is too long: it takes more than {MAX_STEPS} operations"));
        }
        let (mut body, mut numbers, mut images) = (String::new(), Vec::new(), Vec::<Arc<Model>>::new());
        for (index, Step { op, args }) in tape.steps.iter().enumerate() {
            let narrowed = op.value().unwrap_or_default().clamp(-1e30, 1e30) as f32;
            let value = match *op {
                Op::Number(_) => format!("f32({:?})", if narrowed.is_nan() { 0.0 } else { narrowed }),
                Op::Given(..) => {
                    let (texel, part) = (numbers.len() / 4, numbers.len() % 4);
                    if part == 0 {
                        body += &format!("let n{texel} = bitcast<vec4f>(record_texel(address - {}, 0));\n", texel + 1);
                    }
                    numbers.push(narrowed);
                    format!("n{texel}[{part}]")
                }
                Op::Input(number) => format!("inputs[{number}]"),
                Op::Look(number) => {
                    let tap = tape.lookups[number as usize].tap().ok_or("cannot read a `heightmap` node")?;
                    let place = images.iter().position(|known| known.id == tap.model.id).unwrap_or_else(|| {
                        images.push(tap.model);
                        images.len() - 1
                    });
                    let image = IMAGES.get(place).ok_or(format!("can read at most {} images", IMAGES.len()))?;
                    let sampler = if tap.repeats { "repeating_sampler" } else { "clamping_sampler" };
                    format!("graph_tap({image}, {sampler}, vec3f($a, $b, $c))[{}]", tap.channel)
                }
                op => super::run::wgsl(op).into(),
            };
            let named = ["$a", "$b", "$c"].iter().zip(args);
            body += &format!(
                "let v{index} = {};\n",
                named.fold(value, |text, (mark, arg)| text.replace(mark, &format!("v{arg}")))
            );
        }
        numbers.resize(numbers.len().next_multiple_of(4), 0.0);
        let outputs: Vec<_> = tape.outputs.iter().map(|output| format!("v{output}")).collect();
        let declared: String = IMAGES.iter().map(|name| format!("var {name}: texture_2d_array<f32>;\n")).collect();
        let source = format!(
            "import package::lib::environment::angle_of;
            import package::lib::graphs::{{Inputs, Outputs, graph_tap, signed_hash}};
            import package::lib::material::record_texel;
            import package::lib::sampling::{{clamping_sampler, repeating_sampler}};
            {declared}
            fn graph_at(address: u32, inputs: Inputs) -> Outputs {{ {body} return Outputs({}); }}",
            outputs.join(", ")
        );
        Ok(Self { source: source.into(), numbers: numbers.as_chunks().0.iter().rev().copied().collect(), images })
    }
}
