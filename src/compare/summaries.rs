//! A test run as JUnit XML and as Markdown.

use super::results::{Case, Results, Status};
use crate::error::printable;

/// Rows past this would overflow a pull request's comment.
const MAX_ROWS: usize = 100;

/// Safe as the text of an element or of a quoted attribute, in XML and in HTML.
pub fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into()
}

pub fn junit(results: &Results) -> String {
    let counts = |cases: &[Case]| {
        let count = |statuses: &[Status]| cases.iter().filter(|case| statuses.contains(&case.status)).count();
        format!(
            r#"tests="{}" failures="{}" errors="{}""#,
            cases.len(),
            count(&[Status::Failed, Status::Missing]),
            count(&[Status::Error])
        )
    };
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cavok\" {} time=\"{:.3}\">\n",
        counts(&results.cases),
        results.total_ms / 1e3
    );
    for cases in results.cases.chunk_by(|a, b| a.scene == b.scene) {
        let scene = escaped(&cases[0].scene);
        xml += &format!("  <testsuite name=\"{scene}\" {}>\n", counts(cases));
        for case in cases {
            let (message, kind) = (escaped(&case.message), case.status.name());
            let verdict = match case.status {
                Status::Passed => String::new(),
                Status::Error => format!("<error message=\"{message}\">{message}</error>"),
                _ => format!("<failure type=\"{kind}\" message=\"{message}\">{message}</failure>"),
            };
            xml += &format!(
                "    <testcase classname=\"{scene}\" name=\"{}\" time=\"{:.3}\">{verdict}</testcase>\n",
                escaped(&case.name),
                case.device_ms / 1e3
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// Text for a table's cell. Entities keep markup inert, and `<code>` keeps links and mentions so.
fn cell(text: &str) -> String {
    let inert = |c: char| match c {
        '\n' => " ".into(),
        '.' | ',' | '-' | '/' | ';' => c.to_string(),
        c if c.is_ascii_punctuation() => format!("&#{};", u32::from(c)),
        c => c.to_string(),
    };
    format!("<code>{}</code>", printable(text).chars().take(400).map(inert).collect::<String>())
}

pub fn markdown(results: &Results) -> String {
    let problems: Vec<_> = results.cases.iter().filter(|case| case.status != Status::Passed).collect();
    let mut text = format!("### cavok: {}\n\n", results.tally());
    if !problems.is_empty() {
        text += "| Result | Picture | Score | Changed pixels | Detail |\n|---|---|--:|--:|---|\n";
        for case in problems.iter().take(MAX_ROWS) {
            let numbers = case
                .metrics
                .as_ref()
                .map_or(" | ".into(), |metrics| format!("{:.4} | {}", metrics.score, metrics.changed_pixels));
            text +=
                &format!("| {} | {} | {numbers} | {} |\n", case.status.name(), cell(&case.name), cell(&case.message));
        }
        text += &problems
            .len()
            .checked_sub(MAX_ROWS + 1)
            .map_or("\n".into(), |more| format!("\nAnd {} more.\n\n", more + 1));
    }
    if let Some(orphans) = results.orphans.as_ref().filter(|orphans| !orphans.is_empty()) {
        text += &format!("Unused baselines: {}. `cavok approve --prune` deletes them.\n\n", orphans.len());
    }
    text + &format!("Rendered by {} in {:.1} s.\n", cell(&results.driver), results.total_ms / 1e3)
}
