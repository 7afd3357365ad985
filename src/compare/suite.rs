//! Rendering every capture of some scenes in one process, and judging each picture.

use super::discover::{Candidate, discover, files_under, has_extension};
use super::metrics::compare;
use super::results::{Case, LAST_RUN, RESULTS, RESULTS_SCHEMA, Results, Status};
use super::{HTML_REPORT, html, summaries};
use crate::error::{Error, Kind, Result, shown};
use crate::gpu::DeviceChoice;
use crate::imaging::Picture;
use crate::job::{Job, Outcome, Plan, Session};
use crate::output::{self, milliseconds};
use crate::scene::{Compare, Fraction};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Suite {
    /// Scenes, scripts, models, or folders to search for scenes and scripts
    #[arg(required = true, value_name = "SCENE|DIR")]
    pub scenes: Vec<PathBuf>,
    /// Keep all baselines here [default: baselines/ beside each scene]
    #[arg(long, value_name = "DIR")]
    pub baseline: Option<PathBuf>,
    /// Where the pictures and the reports go
    #[arg(short, long, value_name = "DIR", default_value = "out/test")]
    pub output: PathBuf,
    /// The highest score that passes, for scenes that set none
    #[arg(long, value_name = "X")]
    threshold: Option<Fraction>,
    /// Test only the captures that match
    #[arg(long, value_name = "GLOB")]
    capture: Option<globset::Glob>,
    /// Change a setting in every scene
    #[arg(long = "set", value_name = "PATH=VALUE")]
    sets: Vec<String>,
    /// Pass a value to scripts, as args.NAME
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    args: Vec<String>,
    /// auto, cpu, gpu, or an index from `cavok doctor`
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
}

/// A case that is yet to be judged, and how to compare it.
type Entry = (Case, Compare);

impl Suite {
    fn job(&self, candidate: &Candidate, output: &Path) -> Job {
        let (sets, args, device, strict) = (self.sets.clone(), self.args.clone(), self.device, self.strict);
        let folder = output.join("actual").join(&candidate.id).join("");
        Job {
            input: candidate.file.clone(),
            output: Some(folder),
            literal_output: true,
            sets,
            args,
            device,
            strict,
            ..Job::default()
        }
    }

    fn plan(&self, job: &Job) -> Result<Plan> {
        let mut plan = Plan::new(job)?;
        plan.frames.retain(|frame| frame.files[0].0 == crate::scene::Aov::Color);
        if let Some(glob) = self.capture.as_ref().map(globset::Glob::compile_matcher) {
            plan.frames.retain(|frame| glob.is_match(&plan.project.description.captures[frame.capture].name));
        }
        Ok(plan)
    }

    fn entries(&self, candidate: &Candidate, plan: &Plan, outcome: Outcome) -> Result<Vec<Entry>> {
        let case = |name: &str, capture: &str| Case {
            name: format!("{}/{name}", candidate.id),
            scene: candidate.id.clone(),
            capture: capture.into(),
            ..Case::default()
        };
        let mut entries = Vec::new();
        for (frame, entry) in plan.frames.iter().zip(&outcome.report.frames) {
            let mut settings = plan.scene(frame.capture, frame.changes, None)?.compare;
            settings.threshold = settings.threshold.or(self.threshold);
            for (aov, file) in &entry.files {
                let (baseline, actual) =
                    (Some(candidate.baselines.join(file)), Some(Path::new("actual").join(&candidate.id).join(file)));
                let (digest, passes) = (entry.digests[aov].clone(), entry.passes.clone());
                entries.push((
                    Case { baseline, actual, digest, passes, device_ms: entry.device_ms, ..case(file, &entry.capture) },
                    settings.clone(),
                ));
            }
        }
        let failed = |(capture, error): (String, Error)| Case {
            status: Status::Failed,
            message: error.to_string(),
            ..case(&format!("{capture} (check)"), &capture)
        };
        entries.extend(outcome.failed_checks.into_iter().map(|failure| (failed(failure), Compare::default())));
        Ok(entries)
    }
}

fn judge((mut case, settings): Entry, output: &Path) -> Result<Case> {
    let (Some(baseline), Some(actual)) = (&case.baseline, &case.actual) else { return Ok(case) };
    let diff = Path::new("diff").join(format!("{}.png", case.name.trim_end_matches(".png")));
    let _ = std::fs::remove_file(output.join(&diff));
    let compared = match output::digest_of(baseline) {
        Some(digest) if digest == case.digest => return Ok(case),
        None => {
            return Ok(Case {
                status: Status::Missing,
                message: format!("there is no baseline at {}", shown(baseline)),
                ..case
            });
        }
        Some(_) => Picture::open(baseline)
            .and_then(|expected| compare(expected, Picture::open(&output.join(actual))?, &settings)),
    };
    let failure = match compared {
        Ok(comparison) => {
            output::write(&output.join(&diff), &output::png_of(&comparison.heat_map())?)?;
            case.diff = Some(diff);
            case.metrics.insert(comparison.metrics).failure()
        }
        Err(error) => Some(error.to_string()),
    };
    case.status = if failure.is_some() { Status::Failed } else { Status::Passed };
    Ok(Case { message: failure.unwrap_or_default(), ..case })
}

pub fn test(suite: &Suite) -> Result<Results> {
    let started = Instant::now();
    let output = suite.output.canonicalize().or_else(|_| std::path::absolute(&suite.output)).map_err(Error::input)?;
    let discovery = discover(suite, &output)?;
    let plan = |candidate| {
        let job = suite.job(candidate, &output);
        let (plan, read) = crate::text::watching(|| suite.plan(&job));
        (candidate, job, plan, read.into_keys().filter_map(|path| path.canonicalize().ok()).collect::<Vec<_>>())
    };
    let (mut session, mut scenes): (_, Vec<(&Candidate, _, _, _)>) =
        Session::open_during(suite.device, || discovery.candidates.iter().map(plan).collect());
    // A file that another one includes, runs or reads is a part, not a scene. Each reads itself.
    scenes.iter_mut().for_each(|(candidate, .., read)| {
        read.retain(|path| candidate.file.canonicalize().is_ok_and(|own| own != *path))
    });
    let parts: HashSet<_> = scenes.iter().flat_map(|(.., read)| read.clone()).collect();
    let inner: HashSet<_> = scenes
        .iter()
        .filter(|(candidate, ..)| !parts.contains(&candidate.file))
        .flat_map(|(.., read)| read.clone())
        .collect();
    scenes.retain(|(candidate, ..)| candidate.named || !inner.contains(&candidate.file));
    // A broken scene cannot say which of the scripts around it are its own.
    let is_script = |candidate: &Candidate| has_extension(&candidate.file, &["lua"]);
    let broken: Vec<_> = scenes
        .iter()
        .filter(|(candidate, _, plan, _)| plan.is_err() && !is_script(candidate))
        .filter_map(|(candidate, ..)| candidate.file.parent())
        .collect();
    let doubtful = |candidate: &Candidate| {
        !candidate.named && is_script(candidate) && broken.iter().any(|folder| candidate.file.starts_with(folder))
    };
    let mut unknown: Vec<_> = scenes
        .extract_if(.., |(candidate, ..)| doubtful(candidate))
        .map(|(candidate, ..)| &candidate.baselines)
        .chain(&discovery.spared)
        .collect();
    let mut ids = HashMap::new();
    if let Some((one, other)) =
        scenes.iter().find_map(|(candidate, ..)| Some((ids.insert(&candidate.id, &candidate.file)?, &candidate.file)))
    {
        return Err(Error::input(format!(
            "{} and {} would share their baselines; rename one",
            shown(one),
            shown(other)
        )));
    }

    // An earlier run's verdicts must not outlive the pictures that this one replaces.
    let _ = std::fs::remove_file(output.join(RESULTS));
    let mut entries = Vec::new();
    let mut results = Results { schema: RESULTS_SCHEMA, ..Results::default() };
    for (candidate, job, plan, _) in
        scenes.into_iter().filter(|(_, _, plan, _)| !plan.as_ref().is_ok_and(|plan| plan.frames.is_empty()))
    {
        let began = Instant::now();
        match plan.and_then(|plan| session.render(&job, || Ok(plan))) {
            Ok((plan, outcome)) => {
                results.render_ms += milliseconds(began.elapsed())
                    - outcome.report.startup_ms.device.max(outcome.report.startup_ms.assets);
                results.driver = format!("{}, {}", outcome.report.adapter.name, outcome.report.adapter.driver);
                entries.extend(suite.entries(candidate, &plan, outcome)?);
            }
            Err(error) if error.kind == Kind::Input => {
                let (name, scene) = (candidate.id.clone(), candidate.id.clone());
                entries.push((
                    Case { name, scene, status: Status::Error, message: error.to_string(), ..Case::default() },
                    Compare::default(),
                ));
                unknown.push(&candidate.baselines);
            }
            Err(error) => return Err(error),
        }
    }
    if entries.is_empty() {
        return Err(Error::input("no capture matches, so nothing was tested"));
    }
    let began = Instant::now();
    results.cases = entries.into_par_iter().map(|entry| judge(entry, &output)).collect::<Result<_>>()?;
    results.compare_ms = milliseconds(began.elapsed());

    let produced: HashSet<_> = results.cases.iter().filter_map(|case| case.baseline.clone()).collect();
    let images = discovery
        .scopes
        .iter()
        .flat_map(|scope| files_under(scope, |path| path == output))
        .filter(|path| has_extension(path, &["png", "exr", "jpg"]));
    let orphans = images.filter(|path| {
        !produced.contains(path) && !parts.contains(path) && !unknown.iter().any(|folder| path.starts_with(folder))
    });
    results.orphans = (suite.capture.is_none() && suite.sets.is_empty() && suite.args.is_empty())
        .then(|| orphans.collect::<indexmap::IndexSet<_>>().into_iter().collect());

    output::write(&output.join(HTML_REPORT), html::report(&results, &output).as_bytes())?;
    results.total_ms = milliseconds(started.elapsed());
    output::write(&output.join("junit.xml"), summaries::junit(&results).as_bytes())?;
    output::write(&output.join("summary.md"), summaries::markdown(&results).as_bytes())?;
    output::write_json(&output.join(RESULTS), &results)?;
    // Only `approve` needs this, so a read-only checkout can still be tested.
    let _ = output::write(Path::new(LAST_RUN), output.to_string_lossy().as_bytes());
    Ok(results)
}
