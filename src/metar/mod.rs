//! Aerodrome weather reports: METAR and SPECI, as in WMO FM 15 and its North American variant.

mod groups;
mod read;
mod words;
mod write;

pub use read::parse;

/// Metres per second.
const KNOT: f64 = 1852.0 / 3600.0;
/// Metres; heights are reported in hundreds of feet.
const HEIGHT_STEP: f64 = 30.48;
/// Metres; what 9999 and CAVOK stand for.
const GOOD_VISIBILITY: f64 = 10_000.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub station: Option<String>,
    /// Day, hour and minute in UTC.
    pub time: Option<[u8; 3]>,
    pub wind: Option<Wind>,
    /// Metres; prevailing, not the directional minimum.
    pub visibility: Option<f64>,
    /// Present weather only.
    pub weather: Vec<Phenomenon>,
    pub layers: Vec<Layer>,
    /// Metres.
    pub vertical_visibility: Option<f64>,
    /// Degrees Celsius, as is the dew point.
    pub temperature: Option<f64>,
    pub dew_point: Option<f64>,
    /// Groups that were not understood.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wind {
    /// Where it blows from, in degrees clockwise from north; None if variable.
    pub direction: Option<f64>,
    /// Metres per second, as is the gust.
    pub speed: f64,
    pub gust: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Phenomenon {
    /// -1 is light, 0 moderate and 1 heavy.
    pub intensity: i8,
    pub vicinity: bool,
    /// Descriptors, then phenomena, from WMO code table 4678.
    pub codes: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub amount: Option<Amount>,
    /// Metres above the station.
    pub base: Option<f64>,
    pub convective: Option<Convective>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Amount {
    Few,
    Scattered,
    Broken,
    Overcast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convective {
    Towering,
    Cumulonimbus,
}

impl Amount {
    fn code(self) -> &'static str {
        match self {
            Self::Few => "FEW",
            Self::Scattered => "SCT",
            Self::Broken => "BKN",
            Self::Overcast => "OVC",
        }
    }
}

impl Convective {
    fn code(self) -> &'static str {
        match self {
            Self::Towering => "TCU",
            Self::Cumulonimbus => "CB",
        }
    }
}
