//! What a lens, a lab and a screen do to a picture.

use super::{Color, FilePath, Fraction, Positive};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MOST_SHARED_FRAMES: u32 = 8;

/// An effect is false, true, or a map of its settings, which switches it on.
macro_rules! effects {
    ($($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $key:ident: $kind:ty = $default:expr,)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        #[schemars(extend("x-shorthand" = "enabled"))]
        pub struct $name {
            pub enabled: bool,
            $($(#[$note])* pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { enabled: false, $($key: $default,)* }
            }
        }
    )*};
}

effects! {
    /// Light that the lens scatters.
    Bloom {
        /// The share of the light that is scattered.
        intensity: Fraction = Fraction(0.08),
        /// Only light above this is scattered. White is 1.
        #[schemars(range(min = 0))]
        threshold: f32 = 0.0,
        /// From a tight glow to a veil over the whole picture.
        radius: Fraction = Fraction(0.4),
        /// How many times wider than high it spreads, as through an anamorphic lens.
        #[schemars(range(min = 1, max = 64))]
        stretch: f32 = 1.0,
        blend: BloomBlend = BloomBlend::Mix,
        /// How brightly smudges on the lens catch the glow.
        #[schemars(range(min = 0, max = 100))]
        dirt: Option<f32> = None,
        /// An image of those smudges, in place of the built-in one.
        dirt_map: Option<FilePath> = None,
    }
    /// Ghosts of bright lights, mirrored through the middle of the picture.
    Flare {
        #[schemars(range(min = 0, max = 100))]
        intensity: f32 = 1.0,
        #[schemars(range(min = 0))]
        threshold: f32 = 4.0,
        #[schemars(range(max = 8))]
        ghosts: u32 = 6,
        /// The strength of a ring around the middle.
        #[schemars(range(min = 0, max = 100))]
        halo: f32 = 1.0,
    }
    /// Rays around bright lights.
    Starburst {
        #[schemars(range(min = 0, max = 100))]
        intensity: f32 = 1.0,
        #[schemars(range(min = 0))]
        threshold: f32 = 4.0,
        #[schemars(extend("enum" = [2, 4, 6, 8, 10, 12, 14, 16]))]
        rays: u32 = 6,
        /// In heights of the picture.
        #[schemars(range(min = 0.01, max = 2))]
        length: f32 = 0.22,
        /// Degrees anticlockwise.
        rotation: f32 = 15.0,
    }
    /// Rays from the bright sky around a light, past what stands before it.
    Shafts {
        #[schemars(range(min = 0, max = 100))]
        intensity: f32 = 1.0,
        #[schemars(range(min = 0))]
        threshold: f32 = 0.5,
        /// The share of the way to the light over which they gather.
        length: Fraction = Fraction(0.9),
        /// One of `lights`. Default: the sun, or else the first light.
        light: Option<String> = None,
    }
    /// Darkens the corners.
    Vignette {
        /// The share of the light that the corners lose.
        intensity: Fraction = Fraction(0.45),
        /// The share of the way to a corner at which it starts.
        #[schemars(range(min = 0, max = 0.99))]
        start: f32 = 0.25,
    }
    /// Colour fringes that grow toward the edges.
    Aberration {
        /// How much larger the red picture is than the blue.
        #[schemars(range(min = -0.2, max = 0.2))]
        amount: f32 = 0.005,
    }
    /// Bends the colour alone. `camera.distortion` bends the ground truth with it.
    Distortion {
        /// Above 0 is a barrel, and below a pincushion.
        #[schemars(range(min = -0.3, max = 1))]
        amount: f32 = 0.12,
    }
    /// Film grain, new in every frame.
    Grain {
        /// Its standard deviation in the middle tones, where white is 1.
        intensity: Fraction = Fraction(0.015),
        /// In pixels.
        #[schemars(range(min = 1, max = 64))]
        size: f32 = 1.5,
        /// How much it differs between red, green and blue.
        color: Fraction = Fraction(0.25),
    }
    Sharpen {
        #[schemars(range(min = 0, max = 4))]
        amount: f32 = 0.6,
    }
    /// Bars that leave a picture of another shape.
    Letterbox {
        /// Width over height.
        aspect: Positive = Positive(2.39),
        /// Default: black, or nothing over a transparent background.
        color: Option<Color> = None,
    }
    /// Spreads a picture's samples over successive frames.
    Temporal {
        #[schemars(range(min = 2, max = MOST_SHARED_FRAMES))]
        frames: u32 = 4,
    }
    Pixelate {
        /// Pixels along a block.
        #[schemars(range(min = 1, max = 4096))]
        size: u32 = 8,
    }
    Posterize {
        /// In each of red, green and blue.
        #[schemars(range(min = 2, max = 256))]
        levels: u32 = 6,
    }
    /// An image intensifier's one colour, noise and round field.
    NightVision {
        #[schemars(range(min = 0, max = 1_000_000))]
        gain: f32 = 4.0,
        color: Color = Color([0.13, 1.0, 0.16]),
    }
    /// False colours, as of a thermal camera. They stand for brightness, and for no temperature.
    Thermal {
        /// Objects that show as hot.
        objects: Vec<String> = Vec::new(),
        /// Likewise, materials of models.
        materials: Vec<String> = Vec::new(),
    }
    Scanlines {
        intensity: Fraction = Fraction(0.5),
        /// Pixels from one to the next.
        #[schemars(range(min = 2, max = 4096))]
        spacing: f32 = 4.0,
    }
    /// The shimmer of rising air.
    HeatHaze {
        /// How far it moves the picture, in heights of that.
        #[schemars(range(min = 0, max = 0.1))]
        amount: f32 = 0.003,
        /// Of its cells, likewise.
        #[schemars(range(min = 0.001, max = 10))]
        size: f32 = 0.035,
        /// Heights of the picture that it rises in a second.
        speed: f32 = 0.15,
    }
    ZoomBlur {
        /// The share of the way to the centre over which it smears.
        amount: Fraction = Fraction(0.12),
        /// From the top left, where 1 is the picture's width and height.
        center: [f32; 2] = [0.5; 2],
    }
}

impl Bloom {
    pub fn dirt_strength(&self) -> f32 {
        self.dirt.unwrap_or(self.dirt_map.is_some().into()) * f32::from(self.enabled)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BloomBlend {
    /// The glow is taken from its source, so the picture keeps its energy.
    Mix,
    Add,
    /// It adds less where the picture is bright already.
    Screen,
}

/// One number for red, green and blue, or one for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Channels {
    Alike(f32),
    Each([f32; 3]),
}

impl Channels {
    pub fn vector(self) -> glam::Vec3 {
        match self {
            Self::Alike(all) => glam::Vec3::splat(all),
            Self::Each(each) => each.into(),
        }
    }
}

/// The first four act on light, and the rest on the tone-mapped picture, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "look"))]
pub struct Grade {
    /// Kelvin of the light that comes out white. More makes the picture warmer.
    #[schemars(range(min = 2000, max = 15000))]
    pub temperature: f32,
    /// Toward magenta, or below 0 toward green.
    #[schemars(range(min = -1, max = 1))]
    pub tint: f32,
    #[schemars(range(min = 0, max = 4))]
    pub saturation: f32,
    /// The power of luminance, about middle grey.
    #[schemars(range(min = 0.1, max = 4))]
    pub contrast: f32,
    /// What black becomes.
    pub lift: Channels,
    /// More brightens the middle tones.
    pub gamma: Channels,
    /// What white becomes.
    pub gain: Channels,
    pub look: Option<Look>,
    /// A `.cube` file, from sRGB to sRGB.
    pub lut: Option<FilePath>,
    /// Of the look and the LUT.
    pub strength: Fraction,
}

impl Default for Grade {
    fn default() -> Self {
        Self {
            temperature: 6500.0,
            tint: 0.0,
            saturation: 1.0,
            contrast: 1.0,
            lift: Channels::Alike(0.0),
            gamma: Channels::Alike(1.0),
            gain: Channels::Alike(1.0),
            look: None,
            lut: None,
            strength: Fraction(1.0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Look {
    Vivid,
    Warm,
    Cool,
    TealOrange,
    BleachBypass,
    Faded,
    Sepia,
    Noir,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Parameter {
    Number(f32),
    Color(Color),
    Vector(#[schemars(length(min = 2, max = 4))] Vec<f32>),
}

impl Parameter {
    pub fn numbers(&self) -> &[f32] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Color(color) => &color.0,
            Self::Vector(numbers) => numbers,
        }
    }
}

/// A function of the user's over the picture's light.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "shader"))]
pub struct PostPass {
    /// A WGSL file that defines `post`.
    pub shader: Option<FilePath>,
    /// The members of its `Params`.
    pub params: IndexMap<String, Parameter>,
    /// It changes only these objects, with their children.
    pub objects: Vec<String>,
    /// And what has these materials of a model.
    pub materials: Vec<String>,
}

/// The objects and the materials that an effect is confined to.
pub type Mask<'a> = [&'a [String]; 2];
