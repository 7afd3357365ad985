//! `cavok analyze`.

use crate::error::{Error, Result};
use crate::imaging::Picture;
use crate::imaging::analysis::{self, Options, Patch};
use crate::scene::{Color, Region};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A PNG, JPEG or EXR file
    image: PathBuf,
    /// Measure only this part
    #[arg(long, value_name = "X,Y,W,H")]
    region: Option<Region>,
    /// A region and the colour that it should have; gives a recommended correction
    #[arg(long = "patch", value_name = "X,Y,W,H=#RRGGBB", value_parser = parse_patch)]
    patches: Vec<Patch>,
    /// Draw the histogram into this PNG
    #[arg(long, value_name = "FILE")]
    histogram: Option<PathBuf>,
    /// Print JSON, with the histogram's counts
    #[arg(long)]
    json: bool,
}

fn parse_patch(text: &str) -> Result<Patch, &'static str> {
    let (region, color) = text.split_once('=').ok_or("expected X,Y,W,H=#RRGGBB")?;
    let color = crate::color::parse_hex(color.trim()).ok_or("expected a colour like #808080")?;
    Ok(Patch { region: region.parse()?, color: Color(color.map(|value| value as f32)) })
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let picture = Picture::open(&arguments.image)?;
    let options = Options { region: arguments.region, patches: arguments.patches.clone() };
    let mut facts = analysis::analyze(&picture, &options).map_err(Error::input)?;
    if let Some(path) = &arguments.histogram {
        let part = options
            .region
            .and_then(|region| analysis::rect_within(&picture, region).ok())
            .map(|rect| picture.cropped(rect));
        super::compare::write_png(
            path,
            &analysis::histogram_picture(part.as_ref().unwrap_or(&picture)),
            &[&arguments.image],
        )?;
    }
    facts.as_object_mut().filter(|_| !arguments.json).map(|facts| facts.shift_remove("histogram"));
    super::print_facts(&facts, arguments.json)
}
