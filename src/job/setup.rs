//! What a world is built from, and the other moments that a frame's effects read.

use super::plan::{Plan, PlannedFrame};
use super::spool::Ticket;
use super::worlds::Worlds;
use crate::error::Result;
use crate::scene::{Edit, Exposure, JUMP, Positive, Scene};
use crate::world::{Layout, Past, View};
use glam::DQuat;
use std::collections::HashMap;
use std::sync::Arc;

/// One cell of a frame. A frame with no sheet has one.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub plan: &'a Plan,
    pub frame: &'a PlannedFrame,
    pub cell: usize,
    pub edit: Option<&'a Edit>,
}

#[derive(Clone)]
pub struct Setup {
    pub layout: Layout,
    pub view: View,
    pub past: Past,
}

impl Setup {
    pub fn scene(&mut self) -> &mut Scene {
        Arc::make_mut(&mut self.layout.scene)
    }

    pub fn expose(&mut self, multiplier: Option<f64>) {
        multiplier.inspect(|given| self.scene().render.exposure = Some(Exposure::Multiplier(Positive(*given))));
    }
}

/// A capture, a cell, a frame and its changes.
pub type Moment = (usize, usize, u64, Ticket);

/// What has been found of recent frames. It only saves work.
#[derive(Default)]
pub struct Recollection {
    pub views: HashMap<Moment, View>,
    /// The EV100 that each asks for.
    pub readings: HashMap<Moment, f64>,
}

impl Recollection {
    pub fn forget_before(&mut self, capture: usize, frame: u64) {
        let is_kept = |moment: &Moment| moment.0 != capture || moment.2 >= frame;
        self.views.retain(|moment, _| is_kept(moment));
        self.readings.retain(|moment, _| is_kept(moment));
    }
}

impl Scope<'_> {
    /// Of a frame of the timeline, if that is kept.
    pub fn moment(&self, number: u64) -> Option<Moment> {
        Some((self.frame.capture, self.cell, number, self.plan.timeline.of_frame(number)?))
    }
}

/// For a change of position, of direction and of focal length: the least that can be a cut, the least that is one where
/// nothing tells how the camera goes on, and the least that always is. In metres, radians and octaves.
const CUTS: [[f64; 3]; 3] = [[0.01, 2.0, f64::INFINITY], [0.01, 0.2, 1.2], [0.02, 0.3, 2.0]];

fn moves(from: &View, to: &View) -> [f64; 3] {
    let turn = DQuat::from_mat3(&from.axes).angle_between(DQuat::from_mat3(&to.axes));
    [from.position.distance(to.position), turn, (to.focal.y / from.focal.y).log2().abs()]
}

impl Worlds {
    pub fn view_in(&mut self, scope: Scope, number: u64) -> Result<Option<View>> {
        let Some(moment) = scope.moment(number) else { return Ok(None) };
        if !self.recalled.views.contains_key(&moment) {
            let (_, view) = self.place(scope.plan, scope.frame, moment.3, scope.edit)?;
            self.recalled.views.insert(moment, view);
        }
        Ok(Some(self.recalled.views[&moment]))
    }

    /// Whether the camera jumps into a frame: it moves far faster than just before and just after.
    pub fn is_cut(&mut self, scope: Scope, number: u64) -> Result<bool> {
        let mut view = |step: i64| {
            let known =
                number.checked_add_signed(step).filter(|_| step < 1 || scope.plan.timeline.goes_on_after(number));
            known.map_or(Ok(None), |number| self.view_in(scope, number))
        };
        let (false, Some(from), Some(to)) = (scope.plan.project.description.is_randomised, view(-1)?, view(0)?) else {
            return Ok(true);
        };
        let beside = [view(-2)?.map(|before| moves(&before, &from)), view(1)?.map(|after| moves(&to, &after))];
        let jumps = |(kind, (own, [least, plain, sure])): (usize, (f64, [f64; 3]))| {
            let least = if beside.contains(&None) { plain } else { least };
            own > sure || own > least && beside.iter().flatten().all(|other| own > JUMP * other[kind])
        };
        let form = |view: &View| (view.size, view.orthographic, view.has_lens());
        Ok(form(&from) != form(&to) || moves(&from, &to).into_iter().zip(CUTS).enumerate().any(jumps))
    }

    /// The first frame of a frame's shot, or `earliest`.
    pub fn shot_start(&mut self, scope: Scope, number: u64, earliest: u64) -> Result<u64> {
        for number in (earliest + 1..=number).rev() {
            if self.is_cut(scope, number)? {
                return Ok(number);
            }
        }
        Ok(earliest)
    }

    /// An earlier frame as the plan would have it, with no files.
    pub fn recall(&mut self, Scope { plan, frame, cell, edit }: Scope, number: u64) -> Result<PlannedFrame> {
        let (capture, time) = (frame.capture, number as f64 / plan.project.fps);
        let changes = plan.timeline.at(time);
        let scene = plan.scene(capture, changes, edit)?;
        crate::scene::check(&scene).map_err(|fault| plan.explain(fault, frame))?;
        let history = match scene.weather {
            Some(_) => {
                let knots = &plan.timeline.knots;
                self.chronicle.history(
                    &plan.project,
                    (knots, plan.spool.get(changes)?.sampled),
                    (capture, cell, edit),
                    &scene,
                )
            }
            None => Default::default(),
        };
        let (pasts, (files, inputs, done)) = (vec![history; cell + 1], Default::default());
        Ok(PlannedFrame { capture, frame: number, time, still: frame.still, changes, files, pasts, inputs, done })
    }
}
