//! Colour tables: `.cube` files, as Adobe's specification 1.0 and Resolve have them, and the named looks.

use crate::color::LUMINANCE;
use crate::error::{Error, Origin, Result};
use crate::scene::Look;
use glam::{UVec3, Vec3, Vec4, vec3};
use std::path::{Path, PathBuf};

const MAX_SIDES: [u32; 2] = [65_536, 129];
const MAX_BYTES: u64 = 1 << 27;
const LOOK_SIDE: u32 = 25;
/// Files round their numbers. A change under this is taken for none, so that an identity changes no byte.
const ROUNDING: f32 = 1e-4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum LutSource {
    File(PathBuf),
    Look(Look),
}

/// Its texels are what it adds to its input. See `lib/present.wesl`.
#[derive(Clone)]
pub struct Table {
    pub side: u32,
    pub domain: [Vec3; 2],
    pub texels: Vec<Vec4>,
}

/// A curve for each channel, and then a cube.
pub struct Lut(pub [Option<Table>; 2]);

impl Table {
    fn new(side: u32, domain: [Vec3; 2], is_cube: bool, mut output: impl FnMut(Vec3) -> Vec3) -> Self {
        let texel = |index: u32| {
            let place = if is_cube { index / UVec3::new(1, side, side * side) % side } else { UVec3::splat(index) };
            let input = domain[0] + (domain[1] - domain[0]) * place.as_vec3() / (side - 1) as f32;
            (output(input) - input).map(|change| if change.abs() < ROUNDING { 0.0 } else { change }).extend(0.0)
        };
        Self { side, domain, texels: (0..side.pow(if is_cube { 3 } else { 1 })).map(texel).collect() }
    }
}

/// From sRGB to sRGB.
fn looked(look: Look, color: Vec3) -> Vec3 {
    let grey = color.dot(LUMINANCE);
    let saturated = |amount: f32| Vec3::splat(grey).lerp(color, amount).clamp(Vec3::ZERO, Vec3::ONE);
    let steepened = |color: Vec3, amount: f32| color.lerp(color * color * (3.0 - 2.0 * color), amount);
    // Black and white stay, and the tones between take two casts.
    let toned = |color: Vec3, low: Vec3, high: Vec3| color + low.lerp(high, grey) * 4.0 * color * (1.0 - color);
    match look {
        Look::Vivid => steepened(saturated(1.3), 0.3),
        Look::Warm => toned(steepened(color, 0.15), vec3(0.03, 0.0, -0.03), vec3(0.07, 0.02, -0.08)),
        Look::Cool => toned(steepened(saturated(0.85), 0.15), vec3(-0.06, 0.0, 0.06), vec3(-0.03, 0.0, 0.04)),
        Look::TealOrange => toned(steepened(saturated(1.08), 0.3), vec3(-0.11, 0.02, 0.08), vec3(0.12, 0.0, -0.12)),
        Look::BleachBypass => steepened(saturated(0.45), 0.75),
        Look::Faded => toned(saturated(0.75), vec3(-0.01, 0.015, 0.02), vec3(0.04, 0.02, -0.04)) * 0.84 + 0.1,
        Look::Sepia => toned(saturated(0.0), vec3(0.09, 0.0, -0.09), vec3(0.09, 0.0, -0.15)),
        Look::Noir => steepened(Vec3::splat(color.dot(vec3(0.45, 0.45, 0.1))), 0.9),
    }
}

/// What a file has said so far, of its curves and of its cube.
#[derive(Default)]
struct Reader {
    sides: [Option<u32>; 2],
    domains: [[Option<Vec3>; 2]; 2],
    rows: Vec<Vec3>,
}

fn numbers<const N: usize>(words: &[&str]) -> Result<[f32; N], String> {
    let number = |word: &&str| {
        let hint = if word.contains(',') { "; use decimal points, and spaces between numbers" } else { "" };
        word.parse().ok().filter(|it: &f32| it.abs() < 1e9).ok_or_else(|| format!("`{word:.40}` is not a number{hint}"))
    };
    let numbers: Vec<f32> = words.iter().map(number).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|found: Vec<_>| format!("expected {N} numbers, found {}", found.len()))
}

impl Reader {
    fn row_count(&self) -> usize {
        (self.sides[0].unwrap_or(0) + self.sides[1].unwrap_or(0).pow(3)) as usize
    }

    fn take(&mut self, words: &[&str]) -> Result<(), String> {
        let Some((first, rest)) = words.split_first() else { return Ok(()) };
        if !first.starts_with(char::is_alphabetic) || first.parse::<f32>().is_ok() {
            self.rows.push(numbers(words)?.into());
            return match self.row_count() {
                0 => Err("`LUT_3D_SIZE` or `LUT_1D_SIZE` must come before the numbers".into()),
                count if self.rows.len() > count => Err(format!("the table has more than its {count} rows")),
                _ => Ok(()),
            };
        }
        let keyword = first.to_uppercase();
        let table = usize::from(keyword.contains("3D"));
        match keyword.as_str() {
            "TITLE" => {}
            "LUT_1D_SIZE" | "LUT_3D_SIZE" => {
                let ([side], most) = (numbers(rest)?, MAX_SIDES[table]);
                if side.fract() != 0.0 || !(2..=most).contains(&(side as u32)) {
                    return Err(format!("`{keyword}` must be a whole number from 2 to {most}"));
                }
                if self.sides[table].replace(side as u32).is_some() {
                    return Err(format!("`{keyword}` is given twice"));
                }
            }
            "LUT_1D_INPUT_RANGE" | "LUT_3D_INPUT_RANGE" => {
                self.domains[table] = numbers(rest)?.map(|end| Some(Vec3::splat(end)));
            }
            "DOMAIN_MIN" | "DOMAIN_MAX" => {
                let end = Some(numbers(rest)?.into());
                self.domains.iter_mut().for_each(|domain| domain[usize::from(keyword == "DOMAIN_MAX")] = end);
            }
            "LUT_IN_VIDEO_RANGE" | "LUT_OUT_VIDEO_RANGE" => return Err("export the table at full range".into()),
            _ => return Err(format!("`{first:.40}` is not a keyword of a .cube file")),
        }
        Ok(())
    }

    fn finish(self) -> Result<Lut, String> {
        let domains = self.domains.map(|[min, max]| [min.unwrap_or(Vec3::ZERO), max.unwrap_or(Vec3::ONE)]);
        match self.row_count() {
            0 => return Err("there is no `LUT_3D_SIZE` or `LUT_1D_SIZE`".into()),
            count if self.rows.len() < count => {
                return Err(format!("the table ends after {} of its {count} rows", self.rows.len()));
            }
            _ if domains.iter().any(|[min, max]| min.cmpge(*max).any()) => return Err("its domain is empty".into()),
            _ => {}
        }
        let mut rows = self.rows.into_iter();
        let mut next = |_| rows.next().expect("they are counted");
        Ok(Lut([0, 1].map(|table| Some(Table::new(self.sides[table]?, domains[table], table == 1, &mut next)))))
    }
}

fn read(path: &Path) -> Result<Lut> {
    let (bytes, mut reader, mut last) = (crate::text::read_bytes(path, MAX_BYTES)?, Reader::default(), 1);
    // Only a title or a comment may be other than ASCII.
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    if text.contains('\0') {
        return Err(Error::in_file(path, "is not plain text; save it as UTF-8"));
    }
    let fault = |line: usize, message: String| Error::input(message).at(Origin::Line(path.into(), line));
    for (line, number) in text.trim_start_matches('\u{feff}').split(['\n', '\r']).zip(1..) {
        let words: Vec<_> = line.split('#').take(1).flat_map(str::split_whitespace).collect();
        reader.take(&words).map_err(|message| fault(number, message))?;
        last = if words.is_empty() { last } else { number };
    }
    reader.finish().map_err(|message| fault(last, message))
}

impl Lut {
    pub fn new(source: &LutSource) -> Result<Self> {
        match source {
            LutSource::File(path) => read(path),
            LutSource::Look(look) => {
                let table = Table::new(LOOK_SIDE, [Vec3::ZERO, Vec3::ONE], true, |color| looked(*look, color));
                Ok(Self([None, Some(table)]))
            }
        }
    }
}
