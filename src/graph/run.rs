//! What each op means, on the host and in WGSL.

use super::tape::{Op, Step, Tape};

/// Heights take doubles. What only shades can take floats, at twice the speed.
pub trait Real: num_traits::Float + Default + Into<f64> {
    fn of(value: f64) -> Self;
    /// The low bits of a whole number. Adding a large one moves them to the end.
    fn whole(self) -> u32;
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn whole(self) -> u32 {
        (self + 6_755_399_441_055_744.0).to_bits() as u32
    }
}

impl Real for f32 {
    fn of(value: f64) -> Self {
        value as f32
    }

    fn whole(self) -> u32 {
        (self + 12_582_912.0).to_bits().wrapping_sub(12_582_912_f32.to_bits())
    }
}

#[inline(always)]
fn hash<R: Real>(keys: [R; 3], part: u8) -> R {
    let [a, b, c] = [keys[0].whole(), keys[1].whole(), keys[2].whole()];
    // As `hash_bits` in `lib/math.wesl`.
    let state =
        a.wrapping_mul(0x8da6_b343).wrapping_add(b.wrapping_mul(0xd816_3841)).wrapping_add(c.wrapping_mul(0xcb1a_b31f));
    let state = (state ^ (state >> 16)).wrapping_mul(0x7feb_352d);
    let state = (state ^ (state >> 15)).wrapping_mul(0x846c_a68b);
    R::of(f64::from(((state ^ (state >> 16)) << (10 * part)) as i32)) * R::of(0.5_f64.powi(31))
}

macro_rules! ops {
    (|$a:ident, $b:ident, $c:ident| $($op:pat => $host:expr, $wgsl:literal;)*) => {
        #[inline(always)]
        #[allow(unused_variables)]
        fn apply<R: Real, const N: usize>(op: Op, [first, second, third]: [&[R; N]; 3], out: &mut [R; N]) {
            match op {
                $($op => for lane in 0..N {
                    let ($a, $b, $c) = (first[lane], second[lane], third[lane]);
                    out[lane] = $host;
                })*
                _ => unreachable!("leaves and lookups are not arithmetic"),
            }
        }

        /// An expression, with `$a`, `$b` and `$c` for its arguments.
        #[allow(unused_variables)]
        pub fn wgsl(op: Op) -> &'static str {
            match op { $($op => $wgsl,)* _ => unreachable!("leaves and lookups are not arithmetic") }
        }
    };
}

ops! { |a, b, c|
    Op::Add => a + b, "$a + $b";
    Op::Subtract => a - b, "$a - $b";
    Op::Multiply => a * b, "$a * $b";
    Op::MultiplyAdd => a * b + c, "$a * $b + $c";
    Op::Divide => a / if b == R::zero() { R::of(1e-30) } else { b }, "$a / select($b, 1e-30, $b == 0.0)";
    Op::Min => if a < b { a } else { b }, "min($a, $b)";
    Op::Max => if a > b { a } else { b }, "max($a, $b)";
    Op::Less => if a < b { R::one() } else { R::zero() }, "f32($a < $b)";
    Op::Floor => a.floor(), "floor($a)";
    Op::Abs => a.abs(), "abs($a)";
    Op::Root => if a > R::zero() { a } else { R::zero() }.sqrt(), "sqrt(max($a, 0.0))";
    Op::Power => a.max(R::of(1e-30)).powf(b), "pow(max($a, 1e-30), $b)";
    Op::Angle => a.atan2(b), "angle_of($a, $b)";
    Op::Hash(0) => hash([a, b, c], 0), "signed_hash(vec3f($a, $b, $c), 0)";
    Op::Hash(1) => hash([a, b, c], 1), "signed_hash(vec3f($a, $b, $c), 10)";
    Op::Hash(2) => hash([a, b, c], 2), "signed_hash(vec3f($a, $b, $c), 20)";
}

pub fn once(op: Op, [a, b, c]: [f64; 3]) -> f64 {
    let mut out = [0.0];
    apply(op, [&[a], &[b], &[c]], &mut out);
    out[0]
}

/// A tape whose steps reuse a few registers, which then stay in the processor's cache.
pub struct Program {
    tape: Tape,
    /// Each step's register, and those of its arguments.
    places: Vec<(usize, [usize; 3])>,
    registers: usize,
    /// It runs in floats.
    rough: bool,
}

impl Program {
    pub fn new(tape: Tape, rough: bool) -> Self {
        let mut last_use = vec![0; tape.steps.len()];
        for (index, step) in tape.steps.iter().enumerate().filter(|(_, step)| !step.op.is_leaf()) {
            step.args.iter().for_each(|arg| last_use[*arg as usize] = index);
        }
        tape.outputs.iter().for_each(|output| last_use[*output as usize] = usize::MAX);
        let (mut places, mut free, mut unused) = (Vec::<(usize, [usize; 3])>::new(), Vec::new(), 0..);
        for (index, Step { op, args }) in tape.steps.iter().enumerate() {
            let own = free.pop_if(|_| !op.is_leaf()).or_else(|| unused.next()).expect("the range is endless");
            places.push((own, if op.is_leaf() { [0; 3] } else { args.map(|arg| places[arg as usize].0) }));
            for arg in args.map(|arg| arg as usize).into_iter().filter(|arg| !tape.steps[*arg].op.is_leaf()) {
                if last_use[arg] == index {
                    free.push(places[arg].0);
                    last_use[arg] = 0;
                }
            }
        }
        Self { tape, places, registers: unused.start, rough }
    }

    #[inline(always)]
    fn in_batches<R: Real, const N: usize>(&self, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
        let (mut registers, count) = (vec![[R::zero(); N]; self.registers], inputs[0].len());
        let mut outputs = vec![Vec::with_capacity(count); self.tape.outputs.len()];
        let mut steps: Vec<_> = self.tape.steps.iter().map(|step| step.op).zip(self.places.iter().copied()).collect();
        steps.retain(|(op, (own, _))| op.value().map(|value| registers[*own] = [R::of(value); N]).is_none());
        for first in (0..count).step_by(N) {
            let used = N.min(count - first);
            for &(op, (own, args)) in &steps {
                let (before, rest) = registers.split_at_mut(own);
                let (out, after) = rest.split_first_mut().expect("it has a register");
                if let Op::Input(number) = op {
                    out.iter_mut()
                        .zip(&inputs[usize::from(number)][first..])
                        .for_each(|(out, input)| *out = R::of(*input));
                    continue;
                }
                let other = |arg: usize| if arg < own { &before[arg] } else { &after[arg - own - 1] };
                let [a, b, c] = [other(args[0]), other(args[1]), other(args[2])];
                match op {
                    Op::Look(number) => {
                        let look = |lane: usize| {
                            self.tape.lookups[number as usize]
                                .at([a[lane], b[lane]].map(R::into).into(), c[lane].into())
                        };
                        (0..used).for_each(|lane| out[lane] = R::of(look(lane)));
                    }
                    op => apply(op, [a, b, c], out),
                }
            }
            for (column, output) in outputs.iter_mut().zip(&self.tape.outputs) {
                column.extend(registers[self.places[*output as usize].0][..used].iter().map(|value| R::into(*value)));
            }
        }
        outputs
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn in_wide_batches<R: Real, const N: usize>(&self, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
        self.in_batches::<R, N>(inputs)
    }

    fn run_as<R: Real, const N: usize>(&self, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2. Nothing is fused, so the results have the same bits.
            return unsafe { self.in_wide_batches::<R, N>(inputs) };
        }
        self.in_batches::<R, N>(inputs)
    }

    /// Takes a column for each input, and gives one for each output.
    pub fn run(&self, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
        match inputs[0].len() {
            _ if self.rough => self.run_as::<f32, 128>(inputs),
            ..=16 => self.run_as::<f64, 4>(inputs),
            _ => self.run_as::<f64, 64>(inputs),
        }
    }
}
