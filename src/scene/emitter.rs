//! The settings of particle emitters, and what each type means where they are silent.

use super::{Color, FilePath, Fraction, Positive, Sprite};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EmitterType {
    Smoke,
    Steam,
    Dust,
    Sparks,
}

/// The seconds that a particle may live.
pub const LONGEST_LIFE: f64 = 120.0;

macro_rules! emitter {
    ($($(#[$note:meta])* $name:ident: $given:ty => $kind:ty = $values:expr, $read:expr;)*) => {
        /// A particle keeps the settings that its emitter had when it was born.
        #[skip_serializing_none]
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        #[schemars(extend("x-shorthand" = "type"))]
        pub struct Emitter {
            /// Gives the default of most other keys.
            pub r#type: Option<EmitterType>,
            /// Metres from its parent's origin.
            pub position: Option<[f64; 3]>,
            /// The way it throws particles. Default: up.
            pub direction: Option<[f64; 3]>,
            /// The object that carries it.
            pub parent: Option<String>,
            /// Whether it has been running since long before time 0.
            #[schemars(extend("default" = true))]
            pub prewarm: Option<bool>,
            /// Takes the place of the built-in puff.
            pub texture: Option<FilePath>,
            /// The cells of that texture. With no `fps`, they play once over a particle's life.
            pub sprite: Option<Sprite>,
            $($(#[$note])* pub $name: Option<$given>,)*
        }

        /// An emitter's numbers, with its type's where it gives none.
        #[derive(Clone, Copy, Debug)]
        pub struct Emission { $(pub $name: $kind,)* }

        impl Emitter {
            pub fn emission(&self) -> Emission {
                let column = self.r#type.map_or(0, |kind| kind as usize);
                Emission { $($name: self.$name.map_or($values[column], $read),)* }
            }
        }
    };
}

fn same<T>(value: T) -> T {
    value
}

// The columns are smoke, steam, dust and sparks.
emitter! {
    /// Particles a second.
    #[schemars(range(min = 0, max = 100_000))]
    rate: f64 => f64 = [40.0, 70.0, 25.0, 250.0], same;
    /// Seconds, at most.
    #[schemars(range(min = 0.001, max = LONGEST_LIFE))]
    lifetime: f64 => f64 = [8.0, 4.0, 5.0, 1.2], same;
    /// Metres a second at birth.
    #[schemars(range(min = 0))]
    speed: f64 => f64 = [1.5, 5.0, 1.5, 6.0], same;
    /// Degrees from `direction` within which they leave.
    #[schemars(range(min = 0, max = 180))]
    spread: f64 => f64 = [15.0, 12.0, 80.0, 35.0], same;
    /// Metres from `position` within which they are born.
    #[schemars(range(min = 0))]
    radius: f64 => f64 = [0.1, 0.05, 0.4, 0.01], same;
    /// The share of the emitter's own velocity that they start with.
    inherit: Fraction => f64 = [1.0, 1.0, 0.3, 1.0], |share| share.0.into();
    /// Per second: how fast they take on the air's velocity.
    #[schemars(range(min = 0.001, max = 1000))]
    drag: f64 => f64 = [1.0, 1.6, 1.5, 1.0], same;
    /// Metres a second at which they end up rising, or below zero falling, through still air.
    terminal_velocity: f64 => f64 = [1.0, 1.0, -0.03, -9.8], same;
    /// The share of the weather's wind that carries them.
    #[schemars(range(min = 0, max = 10))]
    wind: f64 => f64 = [1.0; 4], same;
    /// Metres a second at which eddies stir them.
    #[schemars(range(min = 0, max = 100))]
    turbulence: f64 => f64 = [0.3, 0.45, 0.25, 0.2], same;
    /// Metres across at birth.
    size: Positive => f64 = [0.4, 0.3, 0.7, 0.008], |metres| metres.0;
    /// Metres that they widen in their first second. After it they widen ever more slowly.
    #[schemars(range(min = 0))]
    growth: f64 => f64 = [0.7, 1.2, 0.9, 0.0], same;
    /// The share of light that they scatter.
    color: Color => Color = [[0.2, 0.19, 0.18], [0.96; 3], [0.55, 0.44, 0.31], [0.0; 3]].map(Color), same;
    /// Through the middle of a young particle. It falls as they widen and age.
    opacity: Fraction => f32 = [0.75, 0.85, 0.2, 0.0], |share| share.0;
    /// Their glow at birth, where 1 is white whatever the exposure. They dim and redden as they cool.
    emissive: Color => Color = [[0.0; 3], [0.0; 3], [0.0; 3], [14.0, 6.0, 1.5]].map(Color), same;
    #[schemars(range(min = 0))]
    emissive_strength: f32 => f32 = [1.0; 4], same;
    /// Seconds of its path that each draws behind it.
    #[schemars(range(min = 0, max = 10))]
    trail: f64 => f64 = [0.0, 0.0, 0.0, 0.04], same;
}
