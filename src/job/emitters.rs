//! The states that emitters have gone through, frame by frame, as far back as particles live.

use super::plan::{Plan, PlannedFrame};
use crate::error::Result;
use crate::scene::{Edit, LONGEST_LIFE, Scene};
use crate::world::Emitting;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of one capture. Frames that come in order each add one.
#[derive(Default)]
pub struct EmitterLog {
    capture: usize,
    states: BTreeMap<u64, Arc<Emitting>>,
}

impl EmitterLog {
    /// Ends with `now`, which is the scene of a frame or of one cell of its sheet.
    pub fn until(
        &mut self,
        plan: &Plan,
        frame: &PlannedFrame,
        cell: Option<&Edit>,
        now: &Scene,
    ) -> Result<Vec<Arc<Emitting>>> {
        let (project, tickets) = (&plan.project, &plan.timeline.emitting);
        let first = frame.frame.saturating_sub((LONGEST_LIFE * project.fps).ceil() as u64);
        let mut known = std::mem::take(&mut self.states).split_off(&first);
        if std::mem::replace(&mut self.capture, frame.capture) != frame.capture || cell.is_some() {
            known.clear();
        }
        for (number, (ticket, _)) in tickets.range(first..=frame.frame.max(1)) {
            if !known.contains_key(number) {
                let scene = project.resolver.emitting(plan.spool.get(*ticket)?, project.edits(frame.capture, cell));
                let mut scene = Arc::new(scene);
                crate::world::settle(&mut scene)?;
                known.insert(*number, Arc::new(Emitting::new(&scene)));
            }
        }
        let earlier = known.get(&0).map(|start| Arc::new(start.before(known.get(&1).unwrap_or(start))));
        let past = earlier.into_iter().chain(known.values().cloned()).filter(|state| state.time() < now.time);
        let knots = past.chain([Arc::new(Emitting::new(now))]).collect();
        self.states = if cell.is_none() { known } else { BTreeMap::new() };
        Ok(knots)
    }
}
