//! The settings of exposure, fixed or metered.

use super::{Fraction, Positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Adaptation forgets what lies this many time constants back.
const MEMORY: f64 = 4.0;
pub const SLOWEST: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Exposure {
    Multiplier(Positive),
    Named(Automatic),
    Metered(Metering),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Automatic {
    Auto,
}

/// With no `ev100`, the exposure is automatic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Metering {
    /// Exposure value at ISO 100: a multiplier of 1 / (1.2 x 2^ev100).
    #[schemars(range(min = -30, max = 40), extend("x-excludes" = [
        "min_ev100", "max_ev100", "speed_to_dark", "speed_to_bright", "darkest", "brightest",
    ]))]
    pub ev100: Option<f64>,
    /// Stops brighter.
    #[schemars(range(min = -20, max = 20))]
    pub compensation: f64,
    /// What is darker than this stays dark.
    #[schemars(range(min = -30, max = 40))]
    pub min_ev100: f64,
    /// What is brighter than this stays bright.
    #[schemars(range(min = -30, max = 40))]
    pub max_ev100: f64,
    /// One over the seconds in which it makes up 63% of a fall in light.
    #[schemars(range(min = SLOWEST, max = 1000))]
    pub speed_to_dark: f64,
    /// Likewise, of a rise.
    #[schemars(range(min = SLOWEST, max = 1000))]
    pub speed_to_bright: f64,
    /// The share of the picture, from its darkest, that is not metered.
    pub darkest: Fraction,
    /// Likewise, from its brightest.
    pub brightest: Fraction,
}

impl Default for Metering {
    fn default() -> Self {
        Self {
            ev100: None,
            compensation: 0.0,
            min_ev100: -16.0,
            max_ev100: 24.0,
            speed_to_dark: 1.5,
            speed_to_bright: 3.0,
            darkest: Fraction(0.3),
            brightest: Fraction(0.03),
        }
    }
}

impl Metering {
    pub fn multiplier(&self, ev100: f64) -> f64 {
        1.0 / (1.2 * (ev100 - self.compensation).exp2())
    }

    /// The seconds that it looks back.
    pub fn window(&self) -> f64 {
        MEMORY / self.speed_to_dark.min(self.speed_to_bright)
    }
}

impl Exposure {
    /// None if it is automatic.
    pub fn multiplier(self) -> Option<f64> {
        match self {
            Self::Multiplier(factor) => Some(factor.0),
            Self::Metered(given) => given.ev100.map(|ev100| given.multiplier(ev100)),
            Self::Named(_) => None,
        }
    }

    /// If it is automatic.
    pub fn metering(self) -> Option<Metering> {
        match self {
            Self::Multiplier(_) => None,
            Self::Metered(given) => given.ev100.is_none().then_some(given),
            Self::Named(_) => Some(Metering::default()),
        }
    }
}
