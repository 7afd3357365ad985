//! Straight-line arithmetic. The host runs it over batches of points and shaders compile it, so that each node of a
//! graph is written once.

use super::Lookup;
use crate::cache::{Digest, Key};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number that is part of the formula.
    Number(u64),
    /// Those of one that settings give, and its serial. A shader reads it, so that it can change with no new shader.
    Given(u64, u32),
    Input(u8),
    Add,
    Subtract,
    Multiply,
    /// `a * b + c`, rounded twice.
    MultiplyAdd,
    Divide,
    Min,
    Max,
    /// 1 or 0.
    Less,
    Floor,
    Abs,
    Root,
    Power,
    Angle,
    /// One of three numbers from -1 to 1, for three whole numbers.
    Hash(u8),
    /// One of the tape's lookups, at two coordinates and a footprint.
    Look(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub op: Op,
    /// Earlier steps. Those past the op's count repeat the first.
    pub args: [u32; 3],
}

impl Op {
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Number(_) | Self::Given(..) | Self::Input(_))
    }

    pub fn value(self) -> Option<f64> {
        if let Self::Number(bits) | Self::Given(bits, _) = self { Some(f64::from_bits(bits)) } else { None }
    }
}

#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    known: HashMap<Step, u32>,
    lookups: Vec<Arc<dyn Lookup>>,
}

/// Folds constants and shares equal steps as they are written.
#[derive(Default)]
pub struct Writer {
    draft: RefCell<Draft>,
    for_shader: bool,
}

#[derive(Clone, Copy)]
pub struct Term<'w> {
    writer: &'w Writer,
    index: u32,
}

#[derive(Clone, Default)]
pub struct Tape {
    pub steps: Vec<Step>,
    pub outputs: Vec<u32>,
    pub lookups: Vec<Arc<dyn Lookup>>,
}

impl Writer {
    pub fn for_shader() -> Self {
        Self { for_shader: true, ..Self::default() }
    }

    pub fn is_for_shader(&self) -> bool {
        self.for_shader
    }

    pub fn steps(&self) -> usize {
        self.draft.borrow().steps.len()
    }

    fn push(&self, op: Op, args: [u32; 3]) -> Term<'_> {
        let Draft { steps, known, .. } = &mut *self.draft.borrow_mut();
        let index = *known.entry(Step { op, args }).or_insert_with(|| {
            steps.push(Step { op, args });
            steps.len() as u32 - 1
        });
        Term { writer: self, index }
    }

    pub fn number(&self, value: f64) -> Term<'_> {
        self.push(Op::Number(value.to_bits()), [0; 3])
    }

    pub fn given(&self, value: f64) -> Term<'_> {
        if self.for_shader {
            self.push(Op::Given(value.to_bits(), self.steps() as u32), [0; 3])
        } else {
            self.number(value)
        }
    }

    pub fn input(&self, number: u8) -> Term<'_> {
        self.push(Op::Input(number), [0; 3])
    }

    pub fn look<'w>(&'w self, lookup: Arc<dyn Lookup>, at: [Term<'w>; 3]) -> Term<'w> {
        let lookups = &mut self.draft.borrow_mut().lookups.clone();
        let number = lookups.iter().position(|known| known.key() == lookup.key()).unwrap_or_else(|| {
            self.draft.borrow_mut().lookups.push(lookup);
            lookups.len()
        });
        self.push(Op::Look(number as u32), at.map(|term| term.index))
    }

    fn apply<'w>(&'w self, op: Op, args: [Term<'w>; 3]) -> Term<'w> {
        let (ops, [a, b, c]) = (args.map(Term::op), args);
        if let [Some(x), Some(y), Some(z)] = ops.map(Op::value) {
            let value = super::run::once(op, [x, y, z]);
            return if ops.iter().any(|op| matches!(op, Op::Given(..))) {
                self.given(value)
            } else {
                self.number(value)
            };
        }
        let is = |term: Term, value: f64| matches!(term.op(), Op::Number(bits) if f64::from_bits(bits) == value);
        match op {
            Op::Add if is(a, 0.0) => b,
            Op::Add | Op::Subtract if is(b, 0.0) => a,
            Op::Multiply if is(a, 0.0) || is(b, 1.0) => a,
            Op::Multiply if is(b, 0.0) || is(a, 1.0) => b,
            Op::MultiplyAdd if [a, b].into_iter().any(|term| is(term, 0.0) || is(term, 1.0)) || is(c, 0.0) => a * b + c,
            Op::Divide if ops[1].value().is_some() => a * (self.number(1.0) / b),
            _ => self.push(op, args.map(|term| term.index)),
        }
    }

    /// Writes a tape again, over other inputs.
    pub fn replay<'w>(&'w self, tape: &Tape, input: impl Fn(u8) -> Term<'w>) -> Vec<Term<'w>> {
        let mut terms: Vec<Term> = Vec::with_capacity(tape.steps.len());
        for Step { op, args } in &tape.steps {
            let args = || args.map(|arg| terms[arg as usize]);
            terms.push(match *op {
                Op::Number(bits) | Op::Given(bits, _) => self.number(f64::from_bits(bits)),
                Op::Input(number) => input(number),
                Op::Look(number) => self.look(tape.lookups[number as usize].clone(), args()),
                op => self.apply(op, args()),
            });
        }
        tape.outputs.iter().map(|output| terms[*output as usize]).collect()
    }

    /// The steps that some terms need.
    pub fn finish(&self, outputs: &[Term]) -> Tape {
        let draft = self.draft.borrow();
        let mut needed = vec![false; draft.steps.len()];
        outputs.iter().for_each(|term| needed[term.index as usize] = true);
        for (index, step) in draft.steps.iter().enumerate().rev() {
            if needed[index] && !step.op.is_leaf() {
                step.args.iter().for_each(|arg| needed[*arg as usize] = true);
            }
        }
        let (mut tape, mut places) = (Tape::default(), vec![0; needed.len()]);
        for (index, &Step { mut op, args }) in draft.steps.iter().enumerate().filter(|(index, _)| needed[*index]) {
            places[index] = tape.steps.len() as u32;
            if let Op::Look(number) = &mut op {
                tape.lookups.push(draft.lookups[*number as usize].clone());
                *number = tape.lookups.len() as u32 - 1;
            }
            tape.steps
                .push(Step { op, args: if op.is_leaf() { [0; 3] } else { args.map(|arg| places[arg as usize]) } });
        }
        Tape { outputs: outputs.iter().map(|term| places[term.index as usize]).collect(), ..tape }
    }
}

impl Tape {
    /// The same for the same function, in any process.
    pub fn key(&self) -> Key {
        let mut digest = Digest::default();
        (&self.steps, &self.outputs, Vec::from_iter(self.lookups.iter().map(|lookup| lookup.key()))).hash(&mut digest);
        digest.key()
    }

    /// Some of its outputs, with one input held at a value. What that makes needless is left out.
    pub fn holding(&self, held: u8, value: f64, outputs: std::ops::Range<usize>) -> Self {
        let writer = Writer::default();
        let input = |number| if number == held { writer.number(value) } else { writer.input(number) };
        writer.finish(&writer.replay(self, input)[outputs])
    }
}

/// A term, or a number that is part of the formula.
pub trait Operand<'w>: Copy {
    fn term(self, writer: &'w Writer) -> Term<'w>;
}

impl<'w> Operand<'w> for Term<'w> {
    fn term(self, _: &'w Writer) -> Term<'w> {
        self
    }
}

impl<'w> Operand<'w> for f64 {
    fn term(self, writer: &'w Writer) -> Term<'w> {
        writer.number(self)
    }
}

macro_rules! operators {
    ($($kind:ident $method:ident $op:ident),*) => {$(
        impl<'w, T: Operand<'w>> std::ops::$kind<T> for Term<'w> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.with(Op::$op, other)
            }
        }

        impl<'w> std::ops::$kind<Term<'w>> for f64 {
            type Output = Term<'w>;
            fn $method(self, other: Term<'w>) -> Term<'w> {
                other.writer.number(self).with(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl<'w> Term<'w> {
    fn op(self) -> Op {
        self.writer.draft.borrow().steps[self.index as usize].op
    }

    pub fn with(self, op: Op, other: impl Operand<'w>) -> Self {
        self.writer.apply(op, [self, other.term(self.writer), self])
    }

    pub fn writer(self) -> &'w Writer {
        self.writer
    }

    /// None if it varies from place to place.
    pub fn constant(self) -> Option<f64> {
        self.op().value()
    }

    /// `self * factor + offset`.
    pub fn affine(self, factor: impl Operand<'w>, offset: impl Operand<'w>) -> Self {
        self.writer.apply(Op::MultiplyAdd, [self, factor.term(self.writer), offset.term(self.writer)])
    }

    pub fn hash(self, second: Self, third: Self, part: u8) -> Self {
        self.writer.apply(Op::Hash(part), [self, second, third])
    }

    pub fn min(self, other: impl Operand<'w>) -> Self {
        self.with(Op::Min, other)
    }

    pub fn max(self, other: impl Operand<'w>) -> Self {
        self.with(Op::Max, other)
    }

    pub fn floor(self) -> Self {
        self.with(Op::Floor, self)
    }

    pub fn abs(self) -> Self {
        self.with(Op::Abs, self)
    }

    pub fn sqrt(self) -> Self {
        self.with(Op::Root, self)
    }

    pub fn squared(self) -> Self {
        self * self
    }

    pub fn hypot(self, other: Self) -> Self {
        self.affine(self, other * other).sqrt()
    }

    pub fn saturate(self) -> Self {
        self.max(0.0).min(1.0)
    }

    /// From one value to another, as this goes from 0 to 1.
    pub fn blend(self, from: impl Operand<'w>, to: impl Operand<'w>) -> Self {
        let (from, to) = (from.term(self.writer), to.term(self.writer));
        self.affine(to - from, from)
    }

    /// How far it is from one value to another, from 0 to 1.
    pub fn between(self, from: impl Operand<'w>, to: impl Operand<'w>) -> Self {
        ((self - from) / (to.term(self.writer) - from)).saturate()
    }

    pub fn smoothstep(self, from: impl Operand<'w>, to: impl Operand<'w>) -> Self {
        let share = self.between(from, to);
        share * share * share.affine(-2.0, 3.0)
    }

    /// Two parabolas that are within 0.06 of the sine of so many turns.
    pub fn wave(self) -> Self {
        let phase = self - (self + 0.5).floor();
        phase * phase.abs().affine(-16.0, 8.0)
    }

    /// Of so many turns, to within 0.001.
    pub fn sine(self) -> Self {
        let wave = self.wave();
        wave * wave.abs().affine(0.224, 0.776)
    }
}
