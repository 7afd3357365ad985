//! What came before a frame: the weather at every knot since time 0, and the camera's last moves.

use super::project::Project;
use crate::scene::{Changes, Edit, Scene};
use crate::weather::{History, frames_between_knots};
use std::collections::HashMap;

/// The changes that bear on the weather, at each knot where they differ from the knot before.
#[derive(Default)]
pub struct Knots(Vec<(u64, Changes)>);

impl Knots {
    /// Frames must come in order.
    pub fn note(&mut self, frame: u64, changes: &Changes) {
        let kept = changes.only(&["weather", "sky", "seed", "up"]);
        if self.0.last().is_none_or(|(_, last)| last.settings != kept.settings) {
            self.0.push((frame, kept));
        }
    }

    fn place(&self, frame: u64) -> usize {
        self.0.partition_point(|(first, _)| *first <= frame)
    }
}

/// Where one run of the weather has got to.
struct Cursor {
    frame: u64,
    scene: Scene,
    history: History,
}

/// Steps the weather of each capture and sheet cell. Frames that come in order each go on from the last.
#[derive(Default)]
pub struct Chronicle {
    /// By capture and cell.
    cursors: HashMap<(usize, usize), Cursor>,
}

impl Chronicle {
    /// `cell` numbers the sheet's cell that `edit` makes. `now` is that cell's scene in the frame. Weather that is `sampled` has no past.
    pub fn history(
        &mut self,
        project: &Project,
        (knots, sampled): (&Knots, bool),
        (capture, cell, edit): (usize, usize, Option<&Edit>),
        now: &Scene,
    ) -> History {
        if sampled {
            return History::settled(now);
        }
        let at = |frame: u64| {
            let changes = knots.0[..knots.place(frame)].last().map(|(_, changes)| changes.clone()).unwrap_or_default();
            project
                .resolver
                .outdoors(Changes { time: frame as f64 / project.fps, ..changes }, project.edits(capture, edit))
        };

        self.cursors.retain(|run, cursor| *run != (capture, cell) || cursor.scene.time <= now.time);
        let cursor = self.cursors.entry((capture, cell)).or_insert_with(|| {
            let scene = at(0);
            Cursor { frame: 0, history: History::start(&scene), scene }
        });
        let stride = frames_between_knots(project.fps);
        while (cursor.frame + stride) as f64 / project.fps <= now.time {
            let (frame, timed) =
                (cursor.frame + stride, cursor.scene.weather.as_ref().is_some_and(|it| it.derived.timed));
            let next = match timed || knots.place(frame) != knots.place(cursor.frame) {
                true => at(frame),
                false => Scene { time: frame as f64 / project.fps, ..cursor.scene.clone() },
            };
            cursor.history.advance(&cursor.scene, &next);
            (cursor.frame, cursor.scene) = (frame, next);
        }
        let mut history = cursor.history.clone();
        history.advance(&cursor.scene, now);
        history
    }
}

/// The three frames whose cameras give a frame's motion, if the timeline has them.
pub fn motion_frames(frame: u64, last: u64) -> Option<[u64; 3]> {
    let latest = frame.max(2);
    (latest <= last.max(frame)).then(|| [latest - 2, latest - 1, latest])
}
