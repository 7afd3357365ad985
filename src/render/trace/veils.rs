//! The holes and tints of materials, as rays read them in the tree. See `trace/veils.wesl`.

use super::Traits;
use super::swatches::{Swatch, Swatches};
use crate::render::bvh::Marks;
use crate::render::materials::Features;
use crate::render::stage::Stage;
use crate::render::visibility::Item;
use crate::scene::Slot;
use glam::{Vec3, Vec4, vec4};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
pub struct Veil {
    pub address: u32,
    pub marks: Marks,
    /// That its triangles must carry.
    pub uv_set: Option<usize>,
}

#[derive(Default)]
pub struct Veils {
    pub records: Vec<Vec4>,
    pub traits: Traits,
    /// By the address of a material's record.
    known: HashMap<usize, Veil>,
}

impl Veils {
    pub fn of(&mut self, stage: &Stage, item: &Item, swatches: &mut Swatches) -> Veil {
        let key = stage.dressed[item.instance].record.start;
        if !self.known.contains_key(&key) {
            let veil = self.add(stage, item, swatches);
            self.known.insert(key, veil);
        }
        self.known[&key]
    }

    fn add(&mut self, stage: &Stage, item: &Item, swatches: &mut Swatches) -> Veil {
        let (layout, look) = (&stage.world.layout, &stage.batches[item.batch].look);
        let material = &layout.materials[layout.instances[item.instance].material];
        let (factors, has) = (&material.factors, |any| look.features.intersects(any));
        let (is_holed, is_tinted) =
            (has(Features::OWN_ALPHA) || factors.opacity < 1.0, has(Features::TRANSMISSION) || factors.shade < 1.0);
        if !is_holed && !is_tinted {
            return Veil::default();
        }
        let mut map = |slot, wanted: bool| wanted.then(|| swatches.of(stage, item, slot)).flatten();
        let holes = map(Slot::Opacity, has(Features::OWN_ALPHA));
        let colors = map(Slot::Color, has(Features::TRANSMISSION) && holes.is_none());
        let swatch = holes.or(colors);

        let [metal, clear] = [(factors.metallic, Slot::Metallic), (factors.transmission, Slot::Transmission)]
            .map(|(factor, slot)| factor * if material.has(slot) { 0.5 } else { 1.0 });
        let is_solid = has(Features::TRANSMISSION) && has(Features::VOLUME);
        let absorption = -factors.attenuation_color.clamp(Vec3::splat(1e-8), Vec3::ONE).map(f32::log2);
        // An open mesh has no far side to measure to, and takes its thickness instead.
        let is_closed = is_solid && layout.models[item.mesh.model].geometry.is_closed(item.mesh.mesh);
        let absorption = absorption * f32::from(is_solid) / factors.attenuation_distance.max(1e-12);
        let within = (-absorption * factors.thickness * f32::from(!is_closed)).map(f32::exp2);
        let reflectance = factors.specular * ((factors.ior - 1.0) / (factors.ior + 1.0)).powi(2).min(0.5);
        let is_cut = has(Features::MASK | Features::SOFT_MASK | Features::SDF);
        let address = self.records.len() as u32;
        self.records.extend([
            vec4(
                if has(Features::OWN_ALPHA) { factors.alpha } else { 1.0 },
                if is_cut { factors.cutoff } else { 0.0 },
                factors.opacity,
                reflectance,
            ),
            (factors.color.min(Vec3::ONE) * within * clear * (1.0 - metal)).extend(f32::from(is_solid)),
            (absorption * f32::from(is_closed)).extend(factors.shade),
            swatch.map_or(Vec4::ZERO, |it| it.placement.transform.matrix2.to_cols_array().into()),
            swatch.map_or(Vec4::ZERO, |it| it.placement.transform.translation.extend(0.0).extend(0.0)),
            Swatch::chosen(swatch).extend(f32::from(holes.is_some())),
        ]);
        self.traits |= if is_tinted { Traits::VEILS | Traits::TINTS } else { Traits::VEILS };
        let by_corner = has(Features::OWN_ALPHA) && item.mesh(stage).attributes.vertex_alpha;
        let uv_set = swatch.map(|it| it.uv_set).or(by_corner.then_some(0));
        let mut marks = Marks::SHADES;
        marks.set(Marks::CUT_OUT, is_holed && !look.covers_itself());
        Veil { address, marks, uv_set }
    }
}
