//! A render from start to end: plan, load, render, write.

use super::run::{Ahead, Run};
use super::{Job, Outcome, Plan, Worlds};
use crate::assets::Assets;
use crate::error::{Result, shown};
use crate::gpu::DeviceChoice;
use crate::output::{self, Report, Startup, TextureMemory, milliseconds};
use crate::render::Renderer;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

/// Textures past this many MiB are reported as over budget, where the scene sets none.
const DEFAULT_TEXTURE_BUDGET: f64 = 1024.0;

/// A device and its assets, kept from one job to the next. Files must not change while it lives.
#[derive(Default)]
pub struct Session {
    renderer: Option<Renderer>,
    assets: Arc<Assets>,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), milliseconds(started.elapsed()))
}

/// Opening a device takes one core, so another prepares for the first frame.
fn open_device(choice: DeviceChoice) -> Result<Renderer> {
    rayon::spawn(Renderer::warm_up);
    Renderer::new(choice)
}

impl Session {
    /// Opens the device while `work` runs. If that fails, the first render tries again and says why.
    pub fn open_during<T: Send>(device: DeviceChoice, work: impl FnOnce() -> T + Send) -> (Self, T) {
        std::thread::scope(|scope| {
            let working = scope.spawn(work);
            let session = Self { renderer: open_device(device).ok(), ..Self::default() };
            // Most small scenes are lit by the studio.
            session.assets.studio();
            (session, working.join().expect("the work does not panic"))
        })
    }

    /// Renders the plan that `make_plan` gives, and hands that back.
    pub fn render(&mut self, job: &Job, make_plan: impl FnOnce() -> Result<Plan> + Send) -> Result<(Plan, Outcome)> {
        let result = self.attempt(job, make_plan);
        crate::cache::flush();
        if result.is_err() {
            // The device may hold half of a frame.
            *self = Self::default();
        }
        result
    }

    fn attempt(&mut self, job: &Job, make_plan: impl FnOnce() -> Result<Plan> + Send) -> Result<(Plan, Outcome)> {
        let (started, assets, mut kept) = (Instant::now(), self.assets.clone(), self.renderer.take());
        // Loading the driver holds a lock that a new thread waits for, so the pool starts first.
        rayon::broadcast(|_| ());
        let (shared, (needs_studio, wanted)) = (&self.assets, std::sync::mpsc::channel());
        let load = move || {
            let plan = make_plan()?;
            let _ = needs_studio.send(plan.needs.studio);
            let worlds = plan
                .frames
                .iter()
                .any(|frame| frame.done.is_none())
                .then(|| Worlds::load(&plan, assets))
                .transpose()?;
            Result::Ok((plan, worlds))
        };
        let mut open = || timed(|| kept.take().map_or_else(|| open_device(job.device), Ok));
        // A resumed run may find nothing to do, so it opens the device only once it knows.
        let ((loaded, assets_ms), early, ahead) = std::thread::scope(|scope| {
            let loading = scope.spawn(|| timed(load));
            let studio = scope.spawn(move || (wanted.recv() == Ok(true)).then(|| shared.studio()));
            let mut early = (!job.resume).then(&mut open);
            // Reading a large model leaves cores idle, so the device filters the studio meanwhile.
            let ahead = match (&mut early, studio.join().expect("loading does not panic")) {
                (Some((Ok(renderer), _)), Some([light, backdrop])) => renderer.filter_ahead(&light, &backdrop),
                _ => Ok(None),
            };
            (loading.join().expect("loading does not panic"), early, ahead)
        });
        let (plan, mut worlds) = loaded?;
        let (renderer, device_ms) =
            early.or_else(|| (worlds.is_some() || plan.earlier.is_none()).then(&mut open)).unzip();
        self.renderer = renderer.transpose()?.or(kept);

        let mut report = match (&self.renderer, &plan.earlier) {
            (_, Some(earlier)) if worlds.is_none() => earlier.clone(),
            (renderer, _) => Report::new(renderer.as_ref().expect("opened above").gpu.adapter.clone()),
        };
        (report.job, report.selected, report.shard) = (plan.job.clone(), plan.selected.clone(), job.shard);
        report.inputs = plan.inputs.named_from(&job.input);
        if job.resume {
            output::remove_drafts(
                plan.frames.iter().flat_map(|frame| &frame.files).map(|file| &*file.1).chain(plan.report.as_deref()),
            );
        }
        let mut run = Run::new(job, &plan, Outcome { report, failed_checks: Vec::new() }, started);
        run.ahead = ahead?.map(|wait| Box::new(wait) as Ahead);
        run.span("start up", started);
        let result =
            worlds.as_mut().zip(self.renderer.as_mut()).map_or(Ok(()), |(worlds, renderer)| run.all(worlds, renderer));
        let Run { mut outcome, progress, journal, trace, .. } = run;
        let rendered = outcome.report.frames.len();
        if let Err(error) = &result
            && rendered == 0
            && !matches!(error.kind, crate::Kind::Signal(_))
        {
            return Err(error.clone());
        }

        let shaders = self.renderer.as_ref().map_or(0.0, |renderer| milliseconds(renderer.gpu.shader_time.take()));
        let report = &mut outcome.report;
        report.startup_ms = Startup { device: device_ms.unwrap_or(0.0), assets: assets_ms, shaders };
        complete(report, &plan)?;
        (report.total_ms, report.peak_memory_mb) = (milliseconds(started.elapsed()), output::peak_memory_mb());
        let is_partial = job.frames.is_some() || !job.captures.is_empty() || result.is_err();
        let reported = match journal {
            Some(journal) => journal.close(report, is_partial).and_then(|others| gather(&plan, report, &others)),
            None => plan.report.iter().try_for_each(|path| output::write_json(path, report)),
        };
        let traced =
            job.trace.iter().zip(trace).try_for_each(|(path, trace)| output::write_json(path, &trace.into_json()));
        result.and(reported).and(traced)?;

        let written = match (&plan.frames[..], plan.frames.len() - rendered) {
            ([only], 0) => shown(&only.files[0].1),
            (_, 0) => format!("{rendered} frames"),
            (_, kept) => format!("{rendered} frames and kept {kept}"),
        };
        let place = plan.report.as_ref().map(|path| format!("; report: {}", shown(path))).unwrap_or_default();
        progress.finish(&format!("wrote {written} in {:.2} s{place}", report.total_ms / 1e3));
        Ok((plan, outcome))
    }
}

/// Adds the frames that were kept from earlier runs, in order, and what sums them all up.
fn complete(report: &mut Report, plan: &Plan) -> Result<()> {
    let mut fresh: HashMap<_, _> =
        report.frames.drain(..).map(|entry| ((entry.capture.clone(), entry.frame), entry)).collect();
    for frame in &plan.frames {
        let kept = frame.done.as_deref().map(|entry| output::FrameEntry { resumed: true, ..entry.clone() });
        report.frames.extend(kept.or_else(|| fresh.remove(&(plan.capture(frame).name.clone(), frame.frame))));
    }
    if let Some(frame) = plan.frames.last() {
        let scene = plan.scene(frame.capture, frame.changes, None)?;
        let mb = output::mebibytes(
            report.frames.iter().map(|entry| entry.counters.get("texture_bytes")).max().unwrap_or(0) as f64,
        );
        let budget_mb = scene.budgets.texture_mb.map_or(DEFAULT_TEXTURE_BUDGET, |budget| budget.0);
        report.texture_memory = TextureMemory { mb, budget_mb, over_budget: mb > budget_mb };
        report.advice = output::advice(&report.frames, &scene);
    }
    Ok(())
}

/// Writes the COCO file, with the frames of earlier runs that this one left out and whose files still stand.
fn gather(plan: &Plan, report: &Report, others: &[output::FrameEntry]) -> Result<()> {
    let Some(path) = plan.report.as_ref().filter(|_| report.frames.iter().any(|entry| entry.coco)) else {
        return Ok(());
    };
    let stands = |entry: &&output::FrameEntry| entry.files.values().all(|file| path.with_file_name(file).is_file());
    let mut all: Vec<_> = report.frames.iter().chain(others.iter().filter(stands)).collect();
    all.sort_by_cached_key(|entry| {
        (plan.project.description.captures.iter().position(|it| it.name == entry.capture), entry.frame)
    });
    output::write_coco(all, path)
}
