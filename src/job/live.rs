//! A job that another program steps: each line of changes gives the next frame.

use super::run::Run;
use super::{Job, Outcome, Plan, Worlds};
use crate::error::{Error, Kind, Result};
use crate::output::{self, FrameEntry, Report};
use crate::render::Renderer;
use crate::scene::{Edit, KeyPath};
use serde_json::{Map, Value, json};
use std::time::Instant;

pub struct Live<'a> {
    job: &'a Job,
    plan: Plan,
    worlds: Worlds,
    renderer: Renderer,
    /// Has the warnings so far, and no frames.
    report: Report,
    /// Those for the COCO file, without what that has no use for.
    annotated: Vec<FrameEntry>,
    frame: u64,
}

/// The globs of a line's `capture`, if it has one.
fn globs(given: Option<Value>) -> Result<Option<Vec<String>>> {
    let list = given.map(|given| if given.is_string() { json!([given]) } else { given });
    list.map(serde_json::from_value).transpose().map_err(|_| Error::input("`capture` takes a name or a list of names"))
}

impl<'a> Live<'a> {
    pub fn open(job: &'a Job) -> Result<Self> {
        let plan = Plan::live(job)?;
        let (worlds, renderer) = (Worlds::load(&plan, Default::default())?, Renderer::new(job.device)?);
        let report = Report::new(renderer.gpu.adapter.clone());
        Ok(Self { job, plan, worlds, renderer, report, annotated: Vec::new(), frame: 0 })
    }

    fn edits(changes: Map<String, Value>) -> Result<Vec<Edit>> {
        let here = std::env::current_dir().map_err(Error::input)?;
        let edit = |(path, value): (String, Value)| {
            let edit = Edit::new(&KeyPath::parse(&path).map_err(Error::input)?, value, &here);
            edit.and_then(|edit| edit.forbid(&crate::script::OF_THE_TIMELINE, "cannot change in a stream"))
                .map_err(Error::input)
        };
        changes.into_iter().map(edit).collect()
    }

    fn render(&mut self, captures: Option<Vec<String>>) -> Result<Value> {
        self.plan.advance(self.job, self.frame, captures)?;
        self.worlds.prepare(&self.plan)?;
        let known = self.report.warnings.len();
        let outcome = Outcome { report: self.report.clone(), failed_checks: Vec::new() };
        let mut run = Run::new(self.job, &self.plan, outcome, Instant::now());
        run.journal = None;
        if let Err(error) = run.all(&mut self.worlds, &mut self.renderer) {
            // The device may hold half of a frame.
            if error.kind == Kind::Input {
                self.renderer = Renderer::new(self.job.device)?;
            }
            return Err(error);
        }
        let Outcome { mut report, failed_checks } = run.outcome;
        let captures = std::mem::take(&mut report.frames);
        self.annotated.extend(captures.iter().filter(|entry| entry.coco).map(|entry| FrameEntry {
            capture: entry.capture.clone(),
            frame: entry.frame,
            files: entry.files.clone(),
            coco: true,
            ..FrameEntry::default()
        }));
        self.report = report;
        let failed: Vec<_> = failed_checks.iter().map(|(_, failure)| failure.to_string()).collect();
        Ok(json!({
            "frame": self.frame, "time": self.frame as f64 / self.plan.project.fps, "captures": captures,
            "warnings": self.report.warnings[known..], "failed_checks": failed,
        }))
    }

    /// A line that is refused changes nothing.
    fn step(&mut self, mut line: Map<String, Value>) -> Result<Value> {
        let (captures, edits) = (globs(line.shift_remove("capture"))?, Self::edits(line)?);
        let before = self.plan.project.script.amend(edits)?;
        let answer = self.render(captures);
        match answer {
            Ok(_) => self.frame += 1,
            Err(_) => self.plan.project.script.restore(before),
        }
        answer
    }

    /// Bad input is answered, and only what ends the stream is an error.
    pub fn answer(&mut self, text: &[u8]) -> Result<Value> {
        let parsed = serde_json::from_slice::<Map<String, Value>>(text);
        let mut line = parsed.map_err(|cause| Error::input(format!("a line must be one JSON object: {cause}")));
        let tag = line.as_mut().ok().and_then(|line| line.shift_remove("tag"));
        let mut answer = match line.and_then(|line| self.step(line)) {
            Err(error) if error.kind == Kind::Input => json!({ "error": error.to_string() }),
            answer => answer?,
        };
        tag.into_iter().for_each(|tag| answer["tag"] = tag);
        Ok(answer)
    }

    pub fn close(&self) -> Result<()> {
        crate::cache::flush();
        self.plan.report.iter().try_for_each(|report| {
            let renamed = |entry: &FrameEntry| {
                let files = entry
                    .files
                    .iter()
                    .map(|(aov, file)| (aov.clone(), output::relative_to_report(file.as_ref(), report)));
                FrameEntry { files: files.collect(), ..entry.clone() }
            };
            output::write_coco(&Vec::from_iter(self.annotated.iter().map(renamed)), report)
        })
    }
}
