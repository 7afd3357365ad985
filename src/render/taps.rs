//! The texture taps of a batch, written out as the shader module `maps`. Maps that share a texture share a tap.

use crate::assets::{Map, Material, Reading, Sampling};
use crate::gpu::Variant;
use crate::scene::{Coordinates, Slot, SlotKind};
use std::sync::LazyLock;

/// The names under which each slot's textures and sampler are bound, and its flag.
static NAMES: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
    let names =
        |name: &str| [format!("{name}_maps"), format!("{name}_sampler"), format!("{}_MAP", name.to_uppercase())];
    Slot::ALL.iter().map(|slot| names(slot.name())).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    pub slot: Slot,
    /// The first slot that has the same texture and placement.
    leader: Slot,
    /// Among the layout's models, and among that one's arrays.
    pub array: (usize, usize),
    pub sampling: Sampling,
    pub source: Coordinates,
    pub placed: bool,
    pub reading: Reading,
}

impl Tap {
    pub fn names(&self) -> [&'static str; 3] {
        NAMES[self.slot as usize].each_ref().map(String::as_str)
    }

    fn placement(&self) -> String {
        if self.placed { format!("placement_of(material, {})", self.slot as usize) } else { "AS_IT_IS".into() }
    }

    /// The first three arguments of a tap.
    fn texture(&self) -> String {
        format!("{}, {}, map_layer(material, {})", self.names()[0], self.names()[1], self.slot as usize)
    }

    fn uv(&self) -> String {
        format!("placed({}, uv_set(at, {}))", self.placement(), (self.source as usize).min(3))
    }

    /// An expression of the type `Tap`.
    fn taken(&self, sharp: bool) -> String {
        let green = if matches!(self.reading, Reading::Normal { green_down: true, .. }) { -1 } else { 1 };
        let (texture, uv) = (self.texture(), self.uv());
        let planes = |frame: &str| format!("triplanar({texture}, {}, at, {frame}, {green})", self.placement());
        match (self.source, self.reading) {
            (Coordinates::Object, _) => planes("at.object"),
            (Coordinates::World, _) => planes("world_frame()"),
            (_, Reading::Normal { .. }) => {
                format!("as_tap(one_tap({texture}, {uv}), tangent_frame(at, {uv}), {green})")
            }
            _ if sharp && self.slot == Slot::Color => format!("Tap(many_taps({texture}, {uv}), vec3f())"),
            _ => format!("Tap(one_tap({texture}, {uv}), vec3f())"),
        }
    }

    /// Of the tap in this expression.
    fn value(&self, tap: &str) -> String {
        match self.reading {
            Reading::Channel(channel) => format!("{tap}.texel[{channel}]"),
            Reading::Median => format!("median({tap}.texel)"),
            Reading::Normal { spread: true, .. } => format!("{tap}.lean, {tap}.texel.b"),
            Reading::Normal { .. } => format!("{tap}.lean, 0.0"),
            Reading::Whole if self.slot.kind() == SlotKind::Color => format!("{tap}.texel.rgb"),
            Reading::Whole => format!("{tap}.texel"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Taps(pub Vec<Tap>);

impl Taps {
    /// A map on a UV set that the mesh lacks takes the first. With none at all, a scene's own are projected.
    pub fn new(material: &Material, uv_sets: usize, array_of: impl Fn(&Map) -> (usize, usize)) -> Self {
        let tap = |(slot, map): (&Slot, &Map)| {
            let alike = |(own, other): &(&Slot, &Map)| {
                let same = (other.model, other.texture, other.placement) == (map.model, map.texture, map.placement);
                // These are read on their own, and a normal's lean comes only with its own tap.
                let alone = matches!(own, Slot::Opacity | Slot::Height | Slot::Custom)
                    || matches!(slot, Slot::Height | Slot::Custom);
                same && !alone && (slot.kind() != SlotKind::Normal || other.reading == map.reading)
            };
            let missing = (uv_sets..4).contains(&(map.placement.source as usize));
            Tap {
                slot: *slot,
                leader: material.maps.range(..slot).find(alike).map_or(*slot, |(leader, _)| *leader),
                array: array_of(map),
                sampling: map.placement.sampling,
                source: match missing {
                    true if uv_sets == 0 && map.model.is_some() => Coordinates::Object,
                    true => Coordinates::Uv0,
                    false => map.placement.source,
                },
                placed: map.placement.transform != glam::Affine2::IDENTITY,
                reading: map.reading,
            }
        };
        Self(material.maps.iter().map(tap).collect())
    }

    pub fn get(&self, slot: Slot) -> Option<&Tap> {
        self.0.iter().find(|tap| tap.slot == slot)
    }

    pub fn without(&self, slot: Slot) -> Self {
        Self(self.0.iter().filter(|tap| tap.slot != slot).copied().collect())
    }

    /// `most` is the number of taps that a colour map may take.
    pub fn specialise(&self, variant: Variant, most: u32) -> Variant {
        let (mut text, mut members, mut taps, mut values) = (String::new(), String::new(), String::new(), Vec::new());
        for (slot, name) in Slot::ALL.iter().map(|slot| (*slot, slot.name())) {
            let (member, neutral) = match slot.kind() {
                SlotKind::Color => ("vec3f".into(), "vec3(1.0)"),
                SlotKind::Number => ("f32".into(), "1.0"),
                SlotKind::Normal => (format!("vec3f, {name}_spread: f32"), "vec3f(), 0.0"),
                SlotKind::Data => ("vec4f".into(), "vec4(1.0)"),
            };
            members += &format!("{name}: {member}, ");
            if let Some(tap) = self.get(slot) {
                text += &format!("var {}: texture_2d_array<f32>; var {}: sampler;\n", tap.names()[0], tap.names()[1]);
            }
            let tap = self.get(slot).filter(|_| !matches!(slot, Slot::Height | Slot::Custom));
            taps.extend(
                tap.filter(|tap| tap.leader == slot).map(|tap| format!("let {name}_tap = {};\n", tap.taken(most > 1))),
            );
            values.push(tap.map_or(neutral.into(), |tap| tap.value(&format!("{}_tap", tap.leader.name()))));
        }
        let height = self.get(Slot::Height).map_or("1.0".into(), |tap| tap.value(&tap.taken(false)));
        let custom = self
            .get(Slot::Custom)
            .map_or("vec4(1.0)".into(), |tap| format!("one_tap({}, placed({}, uv))", tap.texture(), tap.placement()));
        let span = self
            .get(Slot::Opacity)
            .map_or("1.0".into(), |tap| format!("texels_across({}, {})", tap.names()[0], tap.uv()));
        let source = format!(
            "import package::lib::material::{{AS_IT_IS, map_layer, median, placement_of}};
            import package::lib::sampling::{{
                Place, Tap, as_tap, many_taps, one_tap, placed, tangent_frame, texels_across, triplanar, uv_set, world_frame
            }};
            import package::record::Material;
            {text}
            struct Texels {{ {members} }}
            fn texels_at(material: Material, at: Place) -> Texels {{ {taps} return Texels({}); }}
            fn height_at(material: Material, at: Place) -> f32 {{ return {height}; }}
            fn custom_at(material: Material, uv: mat3x2f) -> vec4f {{ return {custom}; }}
            fn opacity_texels(material: Material, at: Place) -> f32 {{ return {span}; }}",
            values.join(", ")
        );
        let flagged = self.0.iter().fold(variant, |variant, tap| variant.flag(tap.names()[2], true));
        flagged.source("maps", &source.into()).constant("TEXTURE_TAPS", most)
    }
}
