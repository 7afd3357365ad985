//! The settings of overlays.

use super::{Color, Fault, FilePath, Fraction, KeyPath, Positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OverlayType {
    Text,
    Label,
    Rect,
    Line,
    Arrow,
    Disc,
    Arc,
    Image,
    Panel,
    Axes,
    Grid,
    Bounds,
    Outline,
    Xray,
}

impl OverlayType {
    /// The keys that it needs, and those that it may have beside the ones that all share.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Text => ("text", "color position anchor font font_size wrap align fill fill_opacity padding radius"),
            Self::Label => ("text at", "color offset width font font_size wrap align fill fill_opacity padding radius"),
            Self::Rect => ("size", "color position anchor width fill fill_opacity radius"),
            Self::Line | Self::Arrow => ("from to", "color width"),
            Self::Disc => ("at radius", "color width fill fill_opacity"),
            Self::Arc => ("at radius angles", "color width"),
            Self::Image => ("image", "position anchor size"),
            Self::Panel => ("image size slice", "position anchor"),
            Self::Axes => ("", "color at object length width font_size"),
            Self::Grid => ("", "color at length spacing width"),
            Self::Bounds => ("", "color object part width"),
            Self::Outline | Self::Xray => ("object", "color part width"),
        }
    }

    /// Whether it needs a render of its instances alone.
    pub fn is_highlight(self) -> bool {
        matches!(self, Self::Outline | Self::Xray)
    }

    pub fn needs_depth(self) -> bool {
        self.is_highlight() || matches!(self, Self::Grid | Self::Bounds)
    }
}

/// A pixel [x, y], a point in the scene [x, y, z], or the name of an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Place {
    Pixel([f32; 2]),
    Point([f64; 3]),
    Object(String),
}

/// Something within a model, by its number from 0 or by its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum PartName {
    Number(#[schemars(range(max = u32::MAX))] u32),
    Node(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Anchor {
    #[default]
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

impl Anchor {
    /// How far across and down the picture it lies.
    pub fn shares(self) -> [f32; 2] {
        [self as u8 % 3, self as u8 / 3].map(|step| f32::from(step) / 2.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    Left,
    Center,
    Right,
}

/// Something drawn over the finished picture. Sizes are in pixels, counted from the top left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    pub r#type: Option<OverlayType>,
    pub visible: Option<bool>,
    /// Higher ones are drawn later. Default: 0, and then the order given.
    pub order: Option<f64>,
    /// Of text and lines.
    pub color: Option<Color>,
    pub opacity: Option<Fraction>,
    /// Nothing is drawn outside this x, y, width and height.
    pub clip: Option<[f32; 4]>,
    /// Inward from the anchor.
    pub position: Option<[f32; 2]>,
    pub anchor: Option<Anchor>,
    #[schemars(inner(range(min = 0, max = 65536)))]
    pub size: Option<[f32; 2]>,
    pub at: Option<Place>,
    pub from: Option<Place>,
    pub to: Option<Place>,
    /// From a label's point to its plate.
    pub offset: Option<[f32; 2]>,
    /// Of lines.
    #[schemars(range(min = 0, max = 256))]
    pub width: Option<f32>,
    /// Of a disc or an arc, or of a rectangle's corners.
    #[schemars(range(min = 0, max = 65536))]
    pub radius: Option<f32>,
    /// Where an arc starts and ends, in degrees clockwise from the top.
    pub angles: Option<[f32; 2]>,
    /// The inside of a shape, or the plate behind text.
    pub fill: Option<Color>,
    pub fill_opacity: Option<Fraction>,
    #[schemars(range(min = 0, max = 65536))]
    pub padding: Option<f32>,
    pub text: Option<String>,
    /// A TrueType or OpenType file. Default: DejaVu Sans.
    pub font: Option<FilePath>,
    #[schemars(range(min = 1, max = 8192))]
    pub font_size: Option<f32>,
    /// The width at which text wraps.
    #[schemars(range(min = 1))]
    pub wrap: Option<f32>,
    pub align: Option<Align>,
    /// A PNG, JPEG or EXR file.
    pub image: Option<FilePath>,
    /// The border of a panel's image that does not stretch.
    #[schemars(range(min = 0))]
    pub slice: Option<f32>,
    /// The object, with its children.
    pub object: Option<String>,
    pub part: Option<PartName>,
    /// Of axes, or of a grid's side, in metres.
    pub length: Option<Positive>,
    /// Between a grid's lines, in metres.
    pub spacing: Option<Positive>,
}

impl Overlay {
    pub fn has_lines_in_the_scene(&self) -> bool {
        let in_scene = |place: &Option<Place>| !matches!(place, None | Some(Place::Pixel(_)));
        matches!(self.r#type, Some(OverlayType::Axes | OverlayType::Grid | OverlayType::Bounds))
            || in_scene(&self.from) && in_scene(&self.to)
    }

    /// Whether its place in the picture follows from one in the scene.
    pub(super) fn is_in_the_scene(&self) -> bool {
        let placed =
            [&self.at, &self.from, &self.to].into_iter().any(|place| !matches!(place, None | Some(Place::Pixel(_))));
        placed || self.has_lines_in_the_scene() || self.r#type.is_some_and(OverlayType::is_highlight)
    }

    pub(super) fn check(&self, name: &str) -> Result<(), Fault> {
        let path = KeyPath::of(&["overlays", name]);
        let kind = self.r#type.ok_or_else(|| Fault::new(path.clone(), "an overlay needs a `type`"))?;
        let ((needed, allowed), given) = (kind.keys(), serde_json::json!(self));
        if let Some(key) = needed.split_whitespace().find(|key| given[key].is_null()) {
            return Err(Fault::new(path, format!("an overlay of type {} needs `{key}`", given["type"])));
        }
        let known = || [needed, allowed, "type visible order opacity clip"].into_iter().flat_map(str::split_whitespace);
        let mut keys = given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        if let Some((key, _)) = keys.find(|(key, _)| !known().any(|known| known == *key)) {
            let choices = known().collect::<Vec<_>>().join(", ");
            return Err(Fault::new(
                path.child(key),
                format!("does not apply to type {}, which takes {choices}", given["type"]),
            ));
        }
        match (kind, &self.at) {
            (OverlayType::Axes | OverlayType::Grid, Some(Place::Pixel(_))) => {
                Err(Fault::new(path.child("at"), "must be a point in the scene"))
            }
            _ if self.part.is_some() && self.object.is_none() => {
                Err(Fault::new(path.child("part"), "needs an `object`"))
            }
            _ => Ok(()),
        }
    }

    /// Each key that names an object.
    pub(super) fn references(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let places = [("at", &self.at), ("from", &self.from), ("to", &self.to)].into_iter();
        let named = places
            .filter_map(|(key, place)| if let Some(Place::Object(name)) = place { Some((key, name)) } else { None });
        named.chain(self.object.iter().map(|name| ("object", name)))
    }
}
