//! A test run as one HTML file that needs no other.

use super::results::{Case, Results, Status};
use super::summaries::escaped;
use crate::imaging::Picture;
use base64::Engine;
use std::path::Path;

/// Bytes of images that the page may hold, and the part of that which passing cases may take.
const IMAGE_BUDGET: usize = 150 << 20;
const PASSED_BUDGET: usize = 16 << 20;

/// An `<img>` that holds the file, or a preview of one that browsers cannot show.
fn image(path: &Path, role: &str, budget: &mut usize) -> Option<String> {
    let (kind, bytes) = match path.extension()?.to_str()? {
        _ if *budget == 0 => return None,
        "png" if !path.to_string_lossy().ends_with(".id.png") || role == "heat" => ("png", std::fs::read(path).ok()?),
        "jpg" => ("jpeg", std::fs::read(path).ok()?),
        _ => {
            let picture = Picture::open(path).ok()?;
            let shown =
                if picture.objects.is_empty() { picture } else { Picture::of_labels(picture.size, picture.objects) };
            ("png", crate::output::png_of(&shown).ok()?)
        }
    };
    *budget = budget.saturating_sub(bytes.len());
    let data = base64::engine::general_purpose::STANDARD.encode(bytes);
    Some(format!(
        r#"<figure class="{role}"><img alt="{role}" src="data:image/{kind};base64,{data}"><figcaption>{role}</figcaption></figure>"#
    ))
}

fn section(case: &Case, output: &Path, budget: &mut usize) -> String {
    let differs = case.diff.is_some() || case.status == Status::Failed;
    let within = |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| output.join(path));
    let files = [
        (case.baseline.clone().filter(|_| differs), "expected"),
        (within(&case.actual), "actual"),
        (within(&case.diff), "heat"),
    ];
    let figures: Vec<_> = files.iter().filter_map(|(path, role)| image(path.as_ref()?, role, budget)).collect();
    let controls = match figures.len() {
        3 => include_str!("controls.html"),
        0 if case.actual.is_some() => {
            "<p>The pictures are left out to keep this page small; they are in the output folder.</p>"
        }
        _ => "",
    };
    let numbers = case.metrics.as_ref().map(|metrics| {
        let psnr = metrics.psnr.map_or("∞".into(), |psnr| format!("{psnr:.1} dB"));
        format!(
            "<p>Score <b>{:.4}</b> of {} allowed · mean FLIP {:.4} · PSNR {psnr} · largest error {:.4} · {} of {} pixels changed</p>",
            metrics.score, metrics.threshold, metrics.flip_mean, metrics.max_error, metrics.changed_pixels, metrics.pixels
        )
    });
    let row = |pass: &crate::gpu::PassTime| {
        format!(
            r#"<tr><th>{}<td>{:.2} ms<td><meter value="{}" max="{}"></meter>"#,
            escaped(&pass.name),
            pass.ms,
            pass.ms,
            case.device_ms
        )
    };
    let rows: String = case.passes.iter().map(row).collect();
    let timings = if rows.is_empty() {
        rows
    } else {
        format!("<table><caption>Passes: {:.1} ms</caption>{rows}</table>", case.device_ms)
    };
    let (status, open) = (case.status.name(), if case.status == Status::Passed { "" } else { " open" });
    format!(
        "<details class=\"case {status}\" data-mode=\"side\"{open}><summary><span>{status}</span> {}</summary><pre>{}</pre>{}{controls}<div class=\"stage\">{}</div>{timings}</details>\n",
        escaped(&case.name),
        escaped(&case.message),
        numbers.unwrap_or_default(),
        figures.concat()
    )
}

pub fn report(results: &Results, output: &Path) -> String {
    let mut cases: Vec<_> = results.cases.iter().collect();
    cases.sort_by_key(|case| std::cmp::Reverse(case.status));
    let mut budget = IMAGE_BUDGET;
    let section = |case: &&Case| {
        budget = budget.min(if case.status == Status::Passed { PASSED_BUDGET } else { usize::MAX });
        section(case, output, &mut budget)
    };
    let sections: String = cases.iter().map(section).collect();
    let (head, tail) =
        include_str!("page.html").split_once("<!-- results -->").expect("the page has a place for results");
    format!("{head}<h1>{}</h1><p>{}</p>\n{sections}{tail}", results.tally(), escaped(&results.driver))
}
