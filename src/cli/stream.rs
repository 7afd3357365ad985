//! `cavok stream`.

use crate::error::{Error, Result};
use crate::job::{Job, Live};
use crate::terminal::Reporting;
use std::io::{BufRead, Read, Write};
use std::path::PathBuf;

const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene (.json), a model or a script (.lua)
    #[arg(value_name = "SCENE|MODEL|SCRIPT")]
    input: PathBuf,
    /// Run this script after the scene's own
    #[arg(long = "script", value_name = "FILE")]
    scripts: Vec<PathBuf>,
    /// Pass a value to scripts, as args.NAME
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    args: Vec<String>,
    /// Change a setting, and hold it whatever the lines say
    #[arg(long = "set", value_name = "PATH=VALUE")]
    sets: Vec<String>,
    /// A folder, a file, or a pattern, as for `render` [default: out/]
    #[arg(short, long, value_name = "DIR|FILE|PATTERN")]
    output: Option<PathBuf>,
    /// Render only the captures that match, unless a line names others
    #[arg(long = "capture", value_name = "GLOB")]
    captures: Vec<String>,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", value_parser = crate::job::parse_size)]
    size: Option<[u32; 2]>,
    /// The preset under the scene's render settings
    #[arg(long, value_parser = ["fast", "balanced", "high", "ultra"])]
    quality: Option<String>,
    /// Extra outputs, such as depth, id and boxes
    #[arg(long = "aov", value_name = "NAMES", value_delimiter = ',')]
    aovs: Vec<String>,
    /// auto, cpu, gpu, or an index from `cavok doctor`
    #[arg(long, default_value = "auto")]
    device: crate::gpu::DeviceChoice,
    /// Refuse a line whose frame has a warning
    #[arg(long)]
    strict: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { input, scripts, args, sets, output, captures, size, quality, aovs, device, strict } = arguments;
    let progress = Reporting::None;
    let job = Job {
        input,
        scripts,
        args,
        sets,
        output,
        captures,
        size,
        quality,
        aovs,
        device,
        strict,
        progress,
        ..Job::default()
    };
    let (mut live, mut stdin, mut line) = (Live::open(&job)?, std::io::stdin().lock(), Vec::new());
    let unread = |cause| Error::system(format!("cannot read stdin: {cause}"));
    while (&mut stdin).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(unread)? > 0 {
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let answer = match text {
            _ if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") => {
                stdin.skip_until(b'\n').map_err(unread)?;
                Some(serde_json::json!({ "error": format!("a line is at most {} MiB", MAX_LINE_BYTES >> 20) }))
            }
            [] => None,
            text => Some(live.answer(text)?),
        };
        // A reader that has gone ends the stream.
        if answer.is_some_and(|answer| std::io::stdout().write_all(format!("{answer}\n").as_bytes()).is_err()) {
            break;
        }
        line.clear();
    }
    live.close()
}
