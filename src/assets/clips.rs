//! Animation clips: keyed values, and how several of them blend into one pose.

use super::nodes::Local;
use glam::{DQuat, DVec3, DVec4};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Clip {
    pub name: String,
    pub channels: Vec<Channel>,
}

impl Clip {
    pub fn duration(&self) -> f64 {
        self.channels.iter().filter_map(|channel| channel.times.last()).fold(0.0, |end, last| end.max((*last).into()))
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Animated {
    Node(usize, Property),
    /// A JSON pointer into a glTF file's materials, cameras or lights.
    Pointer(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    Visible,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each key has a tangent in, a value and a tangent out.
    Cubic,
}

/// It has at least one key, and its times never fall.
#[derive(Serialize, Deserialize)]
pub struct Channel {
    pub target: Animated,
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    pub values: Vec<f32>,
}

fn turn(numbers: &[f64]) -> DQuat {
    DVec4::from_slice(numbers).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

impl Animated {
    fn is_rotation(&self) -> bool {
        matches!(self, Self::Node(_, Property::Rotation))
    }
}

impl Channel {
    fn at(&self, time: f64) -> Vec<f64> {
        let stride = self.values.len() / self.times.len();
        let (width, middle) = if self.interpolation == Interpolation::Cubic { (stride / 3, 1) } else { (stride, 0) };
        let part = |key: usize, part: usize| {
            self.values[key * stride + part * width..][..width].iter().map(|value| f64::from(*value))
        };
        // Keys are single precision, so a frame that falls on one must not land just before it.
        let next = self.times.partition_point(|key| *key <= time as f32);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return part(last, middle).collect();
        }
        let span = f64::from(self.times[next]) - f64::from(self.times[last]);
        let t = ((time - f64::from(self.times[last])) / span).clamp(0.0, 1.0);
        let terms = match self.interpolation {
            Interpolation::Cubic => {
                let (ease, slope) = (t * t * (3.0 - 2.0 * t), t * (1.0 - t) * span);
                vec![(last, 1, 1.0 - ease), (last, 2, slope * (1.0 - t)), (next, 1, ease), (next, 0, -slope * t)]
            }
            _ if self.target.is_rotation() => {
                let [from, to] = [last, next].map(|key| turn(&Vec::from_iter(part(key, 0))));
                return from.slerp(to, t).to_array().into();
            }
            _ => vec![(last, 0, 1.0 - t), (next, 0, t)],
        };
        let mut sums = vec![0.0; width];
        terms.into_iter().for_each(|(key, which, weight)| add(&mut sums, part(key, which), weight));
        sums
    }
}

fn add(sums: &mut [f64], values: impl Iterator<Item = f64>, weight: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * weight);
}

/// What the clips that play say of one thing.
#[derive(Default)]
pub struct Votes(Vec<Vote>);

struct Vote {
    value: Vec<f64>,
    weight: f64,
    additive: bool,
}

/// The votes on everything that any clip moves.
#[derive(Default)]
pub struct Mix<'a>(pub IndexMap<&'a Animated, Votes>);

impl<'a> Mix<'a> {
    pub fn play(&mut self, channel: &'a Channel, time: f64, weight: f64, additive: bool) {
        self.0.entry(&channel.target).or_default().0.push(Vote { value: channel.at(time), weight, additive });
    }

    pub fn pose(&self, locals: &mut [Local]) {
        for (target, votes) in &self.0 {
            let Animated::Node(node, property) = target else { continue };
            let local = &mut locals[*node];
            let vector = |rest: DVec3| DVec3::from_slice(&votes.settle(&rest.to_array()));
            match property {
                Property::Translation => local.translation = vector(local.translation),
                Property::Scale => local.scale = vector(local.scale),
                Property::Rotation => local.rotation = votes.settle_turn(local.rotation),
                Property::Visible => local.visible = votes.settle(&[local.visible.into()])[0] >= 0.5,
                Property::Weights => {
                    let rest: Vec<_> = local.weights.iter().map(|weight| f64::from(*weight)).collect();
                    local.weights = votes.settle(&rest).into_iter().map(|weight| weight as f32).collect();
                }
            }
        }
    }
}

impl Votes {
    pub fn first(&self) -> &[f64] {
        &self.0[0].value
    }

    /// The weighted mean of the plain votes, in which `rest` has what they leave of 1.
    fn mean(&self, rest: &[f64], sign: impl Fn(&[f64]) -> f64) -> Vec<f64> {
        let plain = || self.0.iter().filter(|vote| !vote.additive);
        let (total, mut sums) = (plain().map(|vote| vote.weight).sum::<f64>(), vec![0.0; rest.len()]);
        let shares = plain().map(|vote| (&vote.value[..], vote.weight / total.max(1.0)));
        for (value, share) in shares.chain([(rest, (1.0 - total).max(0.0))]) {
            add(&mut sums, value.iter().copied(), share * sign(value));
        }
        sums
    }

    pub fn settle(&self, rest: &[f64]) -> Vec<f64> {
        let mut sums = self.mean(rest, |_| 1.0);
        for vote in self.0.iter().filter(|vote| vote.additive) {
            add(&mut sums, vote.value.iter().zip(rest).map(|(value, rest)| value - rest), vote.weight);
        }
        sums
    }

    fn settle_turn(&self, rest: DQuat) -> DQuat {
        // A quaternion and its negative are one turn, so all must be on one side.
        let mean = turn(&self.mean(&rest.to_array(), |value| turn(value).dot(turn(self.first())).signum()));
        let change = |vote: &Vote| DQuat::IDENTITY.slerp(rest.inverse() * turn(&vote.value), vote.weight);
        self.0.iter().filter(|vote| vote.additive).fold(mean, |sum, vote| sum * change(vote))
    }
}
