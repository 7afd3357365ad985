//! The tags that place a TIFF and give its units (OGC GeoTIFF 1.1, and GDAL's metadata).

use super::Fallible;
use super::geotiff::Tiff;
use super::place::{Place, System};
use glam::{BVec2, DVec2, dvec2};
use tiff::tags::Tag;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEODETIC_CRS: u16 = 2048;
const GEODETIC_CITATION: u16 = 2049;
const ANGULAR_UNITS: u16 = 2054;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNITS: u16 = 3076;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;
const USER_DEFINED: u16 = 32767;
const GDAL_METADATA: Tag = Tag::Unknown(42112);
const FOOT: f64 = 0.3048;
const US_FOOT: f64 = 1200.0 / 3937.0;

/// The keys of a plane in metres that is nowhere in particular.
pub const LOCAL_METRES: [[u16; 4]; 4] =
    [[1, 1, 0, 3], [MODEL_TYPE, 0, 1, USER_DEFINED], [RASTER_TYPE, 0, 1, 1], [LINEAR_UNITS, 0, 1, 9001]];

pub struct Keys {
    directory: Vec<u16>,
    texts: String,
    metadata: String,
}

impl Keys {
    pub fn read(tiff: &mut Tiff) -> Fallible<Self> {
        let directory = tiff.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
        let mut text = |tag| tiff.get_tag_ascii_string(tag).unwrap_or_default();
        Ok(Self { directory, texts: text(Tag::GeoAsciiParamsTag), metadata: text(GDAL_METADATA) })
    }

    /// A key, the tag that holds its value (0 for none), a count, and the value or its offset.
    fn entry(&self, key: u16) -> Option<[u16; 4]> {
        self.directory.as_chunks().0.iter().skip(1).copied().find(|entry| entry[0] == key)
    }

    fn code(&self, key: u16) -> Option<u16> {
        self.entry(key).filter(|entry| entry[1] == 0 && entry[3] != 0).map(|entry| entry[3])
    }

    fn text(&self, key: u16) -> Option<&str> {
        let [.., count, start] = self.entry(key)?.map(usize::from);
        self.texts.get(start..)?.get(..count.saturating_sub(1))?.split('|').next()
    }

    /// One of GDAL's notes on the first band.
    fn item(&self, role: &str) -> Option<&str> {
        let is_it = |item: &&str| item.contains("sample=\"0\"") && item.contains(&format!("role=\"{role}\""));
        Some(self.metadata.split("<Item").find(is_it)?.split(['>', '<']).nth(1)?.trim())
    }

    /// Metres in a unit of the projection. Version 1.1 leaves it to the EPSG code, whose name says if it is a foot.
    fn linear_unit(&self) -> Result<f64, String> {
        let name = self.text(PROJECTED_CITATION).or(self.text(CITATION)).and_then(|name| name.split(" + ").next());
        let code = self.code(PROJECTED_CRS).unwrap_or_default();
        match (self.code(LINEAR_UNITS), name) {
            (Some(unit), _) => metres_in(unit),
            (None, Some(name)) if name.contains("(ftUS)") => Ok(US_FOOT),
            (None, Some(name)) if name.contains("(ft)") => Ok(FOOT),
            (None, None) if may_not_be_metres(code) => Err(format!(
                "it does not give the unit of EPSG:{code}: rewrite it with `gdal_translate -co GEOTIFF_VERSION=1.0`"
            )),
            _ => Ok(1.0),
        }
    }

    /// The scale and offset from a sample to metres. Heights of no stated unit share that of the projection.
    pub fn to_metres(&self) -> Result<(f64, f64), String> {
        let stated = self.item("unittype").unwrap_or_default().to_ascii_lowercase();
        let unit = match (self.code(VERTICAL_UNITS), self.code(VERTICAL_CRS), stated.as_str()) {
            (Some(unit), ..) => metres_in(unit)?,
            (_, Some(5702 | 6360 | 8052), _) | (.., "us survey foot" | "ftus" | "us-ft") => US_FOOT,
            (_, Some(8050 | 8228), _) | (.., "ft" | "foot" | "feet") => FOOT,
            (_, Some(_), _) | (.., "m" | "metre" | "metres" | "meter" | "meters") => 1.0,
            _ => self.linear_unit()?,
        };
        let number = |role| self.item(role).and_then(|text| text.parse::<f64>().ok());
        Ok((number("scale").unwrap_or(1.0) * unit, number("offset").unwrap_or(0.0) * unit))
    }

    /// The system, its name, and the degrees or metres in one of its units.
    fn system(&self) -> Result<(System, String, f64), String> {
        let epsg = |key| self.code(key).filter(|&code| code != USER_DEFINED);
        let name = |key, citation| match (self.text(citation).or(self.text(CITATION)), epsg(key)) {
            (Some(name), Some(code)) => format!("{name} (EPSG:{code})"),
            (None, Some(code)) => format!("EPSG:{code}"),
            (Some(name), None) => format!("`{name}` (no EPSG code)"),
            (None, None) => "a system with no name or EPSG code".into(),
        };
        let is_projected = self.code(PROJECTED_CRS).or(self.code(LINEAR_UNITS)).is_some();
        match (self.code(MODEL_TYPE), self.code(GEODETIC_CRS)) {
            (Some(3), _) => Err("its coordinates are geocentric: project it with `gdalwarp -t_srs`".into()),
            (model, _) if is_projected && model != Some(2) => {
                let system = System::projected(epsg(PROJECTED_CRS));
                Ok((system, name(PROJECTED_CRS, PROJECTED_CITATION), self.linear_unit()?))
            }
            (Some(2), _) | (None, Some(_)) => match self.code(ANGULAR_UNITS) {
                None | Some(9102 | 9122) => Ok((System::Degrees, name(GEODETIC_CRS, GEODETIC_CITATION), 1.0)),
                Some(unit) => Err(format!("its angles are in {}, not degrees", unit_name(unit))),
            },
            _ => Err("its units are unknown: give it a coordinate system with `gdal_translate -a_srs`".into()),
        }
    }

    /// Its place once it is north up, and the axes to reverse for that.
    pub fn place(&self, tiff: &mut Tiff, size: [u32; 2]) -> Fallible<(Option<Place>, BVec2)> {
        let mut doubles = |tag| tiff.find_tag(tag)?.map_or(Ok(Vec::new()), |value| value.into_f64_vec());
        let (ties, scale) = (doubles(Tag::ModelTiepointTag)?, doubles(Tag::ModelPixelScaleTag)?);
        let (corner, step) = match (&ties[..], &scale[..], &doubles(Tag::ModelTransformationTag)?[..]) {
            (&[i, j, _, x, y, ..], &[dx, dy, ..], _) => (dvec2(x - i * dx, y + j * dy), dvec2(dx, -dy)),
            (.., &[dx, xy, _, x, yx, dy, _, y, ..]) if xy.abs() + yx.abs() <= dx.abs() * 1e-9 => {
                (dvec2(x, y), dvec2(dx, dy))
            }
            ([], _, []) => return Ok((None, BVec2::FALSE)),
            (.., []) => {
                return Err("it has only control points: make it north up with `gdalwarp in.tif out.tif`".into());
            }
            _ => return Err("it is rotated: make it north up with `gdalwarp in.tif out.tif`".into()),
        };
        let (system, name, unit) = self.system()?;
        // PixelIsPoint (2) ties the centre of a sample, PixelIsArea its corner.
        let first = corner + step * if self.code(RASTER_TYPE) == Some(2) { 0.0 } else { 0.5 };
        let last = first + step * (DVec2::from(size.map(f64::from)) - 1.0);
        let on_earth = system != System::Degrees || (first.y + last.y).abs() < 180.0;
        if !(last.is_finite() && step.abs().min_element() > 0.0 && on_earth) {
            return Err(format!("its place is impossible in {name}: from {first} in steps of {step}").into());
        }
        let reversed = BVec2::new(step.x < 0.0, step.y > 0.0);
        let (first, step) = (DVec2::select(reversed, last, first) * unit, step.abs() * dvec2(unit, -unit));
        Ok((Some(Place { system, name, first, step, columns: size[0] }), reversed))
    }
}

/// The runs of EPSG codes that hold all projections in other units, among others in metres.
fn may_not_be_metres(code: u16) -> bool {
    let runs = [
        2066..=2136,
        2159..=2160,
        2204..=2994,
        3080..=3167,
        3361..=3365,
        3404..=3407,
        3417..=3570,
        3582..=3760,
        3991..=4457,
        5472..=5472,
        5588..=6202,
        6391..=6633,
        6785..=7645,
        8035..=8540,
        9748..=9749,
        10481..=10622,
        20050..=20050,
        22300..=22300,
        23301..=23333,
        24100..=24382,
        26729..=27292,
        29371..=29872,
        30200..=30200,
        32001..=32167,
        32664..=32667,
    ];
    System::projected(Some(code)) == System::Other(Some(code)) && runs.iter().any(|run| run.contains(&code))
}

fn metres_in(unit: u16) -> Result<f64, String> {
    match unit {
        9001 => Ok(1.0),
        9002 => Ok(FOOT),
        9003 => Ok(US_FOOT),
        _ => Err(format!("its lengths are in {}, not metres or feet", unit_name(unit))),
    }
}

fn unit_name(unit: u16) -> String {
    match unit {
        9036 => "kilometres".into(),
        9101 => "radians".into(),
        9105 => "grads".into(),
        USER_DEFINED => "a unit of its own".into(),
        _ => format!("the unit EPSG:{unit}"),
    }
}
