//! How a surface gets into each kind of view. Tests that every texel passes, or that none does, are left out.

use super::Show;
use super::materials::Features;
use crate::assets::{Kind, Material, StencilUse};
use crate::scene::{Aov, ShadowMode, Slot};
use glam::Vec3;

/// Where a blended surface starts to count in depth and ids.
const HALF: f32 = 0.5;
/// Half a step of the finest pattern in which partial shadows are drawn.
const FAINTEST_SHADOW: f32 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Coverage {
    Solid,
    /// Its alpha decides, sample by sample.
    Cutout,
    Blended,
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Color,
    /// What refracting glass shows. Further glass only tints it.
    Behind,
    /// Depth, normals and ids: full detail, and no blending.
    Truth,
    Shadow,
    /// What keeps the rain off, which glass does.
    Shelter,
    /// The stencil's marks.
    Marks,
    /// What a planar mirror shows. Glass only tints it.
    Mirror,
}

#[derive(Clone, Copy)]
pub struct Role {
    coverages: [Coverage; 7],
    /// It is shaded from a picture of what is behind it.
    pub refracts: bool,
}

/// The share of light that a material stops. Glass that bends light takes more of it from any one place.
pub fn shade(material: &Material, features: Features) -> f32 {
    if !features.contains(Features::TRANSMISSION) {
        return material.factors.shade;
    }
    let factors = &material.factors;
    let [metal, clear] = [(factors.metallic, Slot::Metallic), (factors.transmission, Slot::Transmission)]
        .map(|(factor, slot)| factor * if material.has(slot) { 0.5 } else { 1.0 });
    let (kept, tint) = match features.contains(Features::VOLUME) {
        true => (0.55, factors.attenuation_color.powf(factors.thickness / factors.attenuation_distance)),
        false => (0.92, Vec3::ONE),
    };
    (1.0 - kept * clear * (1.0 - metal) * (factors.color * tint).element_sum() / 3.0).clamp(0.0, 1.0) * factors.shade
}

impl Role {
    /// `least_alpha` is that of its map and its vertices. Overdraw blends all, to count the layers.
    pub fn new(material: &Material, features: Features, least_alpha: impl FnOnce() -> f32, show: Show) -> Self {
        use Coverage::{Absent, Blended, Cutout, Solid};
        let (factors, has) = (&material.factors, |any| features.intersects(any));
        let overdrawn = show == Show::View(Aov::Overdraw);
        let own = if has(Features::OWN_ALPHA) { [least_alpha() * factors.alpha, factors.alpha] } else { [1.0; 2] };
        let cut = |alpha: f32| {
            if has(Features::MASK | Features::SOFT_MASK) { f32::from(alpha >= factors.cutoff) } else { alpha }
        };
        let [least, most] = own.map(|alpha| cut(alpha) * factors.opacity);
        let between = |absent: bool, whole: bool| [[Cutout, Solid][usize::from(whole)], Absent][usize::from(absent)];

        let lens = has(Features::FROSTED) || features.contains(Features::TRANSMISSION | Features::VOLUME);
        let painted = has(Features::CUSTOM) && has(Features::OWN_ALPHA);
        let partial = least < 1.0 && !has(Features::HASHED) && !(has(Features::MASK) && factors.opacity == 1.0);
        let fades = has(Features::DISTANCE_FADE | Features::PROXIMITY_FADE | Features::SDF | Features::PREMULTIPLIED);
        // These only change what is under them.
        let immaterial = material.overlay || has(Features::NOT_MIXED);
        // Lines are too thin to occlude anything, as they would seem to from the depth buffer.
        let lines = has(Features::STROKES) && !has(Features::POINTS);
        let blends = lines
            || material.kind == Kind::Water
            || partial
            || fades
            || painted
            || immaterial
            || material.on_top
            || overdrawn
            || has(Features::TRANSMISSION) && !lens;
        let unseen = material.shadow == ShadowMode::Only || material.stencil == Some(StencilUse::WriteOnly);
        let color = match () {
            () if unseen || factors.opacity <= 0.0 || most <= 0.0 && !has(Features::PREMULTIPLIED) && !painted => {
                Absent
            }
            () if material.shadow_catcher && !overdrawn => Solid,
            // A highlight needs the whole of an even veil.
            () if blends && show == Show::Facing && own[0] >= own[1] => Solid,
            () if blends => Blended,
            () => between(false, least >= 1.0),
        };
        let refracts = lens && color != Absent && !immaterial && !material.shadow_catcher;
        let matter =
            between(most < HALF || immaterial || material.kind == Kind::Murk || material.shadow_catcher, least >= HALF);

        let stops = shade(material, features);
        let shadowless = has(Features::STROKES | Features::STENCIL) || material.stencil == Some(StencilUse::WriteOnly);
        let shadowless = shadowless || material.helper || immaterial || material.shadow_catcher || most <= 0.0;
        let shadow = between(
            shadowless || material.shadow == ShadowMode::Off || most * stops < FAINTEST_SHADOW,
            least * stops > 1.0 - FAINTEST_SHADOW,
        );
        let shelter = if shadowless || material.kind != Kind::Mesh {
            Absent
        } else {
            [matter, Solid][usize::from(matter == Absent)]
        };
        let marks = matches!(material.stencil, Some(StencilUse::Write | StencilUse::WriteOnly));
        let [truth, marks] = [!unseen && !material.helper, marks].map(|present| if present { matter } else { Absent });
        let unbent = if refracts { Blended } else { color };
        Self {
            coverages: [color, unbent, truth, shadow, shelter, marks, if material.slight { Absent } else { unbent }],
            refracts,
        }
    }

    pub fn coverage(&self, purpose: Purpose) -> Coverage {
        self.coverages[purpose as usize]
    }
}
