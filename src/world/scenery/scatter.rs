//! The copies that a frame draws, each in the form that suits its size, gathered into clumps that are culled as one.

use super::sight::Sight;
use super::wind::Breeze;
use super::{Builder, Feature};
use crate::assets::{Assets, Bounds, Kind, Limb, Material, Origin, Species};
use crate::error::{Error, Result};
use crate::land::{Bed, Cell, Habit, Land, Planting, Seedling};
use crate::scene::{AlphaMode, Scatter, ShadowMode};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Quat, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use std::sync::Arc;

/// A clump has at most two to this power of copies.
pub const CLUMP_BITS: u32 = 10;
/// And at most this many triangles, which floats can count.
const CLUMP_TRIANGLES: u32 = 1 << 20;
/// The share of its size over which a copy fades from one form to the next.
const FADE: f64 = 0.2;
/// Doublings of the spacing over which one that is thinned out shrinks away.
const THINNING: f64 = 0.2;
/// Candidates that are closer than this many pixels are thinned out, whatever their width.
const DENSEST: f64 = 4.5;

/// See `lib/copies.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CopyData {
    /// From the camera.
    position: Vec3,
    /// It keeps the samples whose noise is under this; or if negative, not under its size.
    share: f32,
    turn: [i16; 4],
    scales: [half::f16; 2],
    phase: u16,
    variant: u16,
    /// Along its own X and Z, over the square of its height.
    bend: Vec2,
    tint: u32,
    flutter: f32,
}

impl CopyData {
    /// As it stands in still air.
    pub fn transform(&self, view: &crate::world::View) -> DAffine3 {
        let (turn, [across, up]) = (glam::I16Vec4::from(self.turn).as_dvec4().normalize(), self.scales.map(f64::from));
        let foot = view.position + self.position.as_dvec3();
        DAffine3::from_scale_rotation_translation(glam::dvec3(across, up, across), glam::DQuat::from_vec4(turn), foot)
    }
}

/// Copies with the same key are drawn together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ClumpKey {
    /// One past the last stands for the impostor.
    form: usize,
    variant: usize,
    fading: bool,
    group: u32,
}

struct Placed {
    key: ClumpKey,
    distance: f32,
    size: f32,
    bounds: Bounds,
    data: CopyData,
}

/// One scatter in one frame.
struct Crowd<'a> {
    sight: &'a Sight,
    species: &'a Species,
    habit: Habit,
    breeze: Breeze,
    /// The sizes of a pixel from which copies are thinned out, and widened.
    thins_from: f64,
    widens_from: f64,
    ends: f64,
    casts: bool,
    /// The share of its height that stands out of the snow.
    unburied: f64,
    /// Of each form's largest variant.
    triangles: Vec<u32>,
}

pub fn species_of(settings: &Scatter, assets: &Assets) -> Result<Arc<Species>> {
    let of_model = || Origin::Model(settings.source().expect("scatter is checked"), settings.material.color.is_some());
    assets.species(settings.plant.map_or_else(of_model, Origin::Plant))
}

impl Crowd<'_> {
    /// Wider and a little taller, so that fewer cover as much.
    fn widening(&self, pixel: f64) -> [f64; 2] {
        let wider = (pixel / self.widens_from).max(1.0);
        [wider, if self.habit.slight { 1.0 } else { wider.sqrt().sqrt() }]
    }

    /// Of all that stands on some feet, and is at most so large. None if nothing of it counts.
    fn nearest_pixel(&self, feet: Bounds, scale: f64) -> Option<f64> {
        let (distance, size) = (self.sight.distance(feet), self.species.size() * scale);
        let (pixel, widest) =
            (self.sight.pixel_at(distance), self.widening(self.sight.pixel_at(distance + 2.0 * feet.radius()))[0]);
        (distance < self.ends && size > self.habit.ends_at * pixel && self.counts(feet.grown(size * widest), size))
            .then_some(pixel)
    }

    fn counts(&self, bounds: Bounds, size: f64) -> bool {
        match (self.casts, self.habit.slight) {
            // On a slope, a shadow falls further than its caster is tall.
            (true, _) => self.sight.matters(bounds, 2.0 * size),
            (false, true) => self.sight.is_before_camera(bounds),
            (false, false) => self.sight.shows(bounds),
        }
    }

    fn beds(&self, land: &Land, planting: &Planting) -> Vec<Arc<Bed>> {
        let (largest, mut wanted) = (planting.largest(), Vec::new());
        let mut open = Vec::from_iter(planting.last_level().map(|_| Cell { level: 0, at: glam::UVec2::ZERO }));
        while !open.is_empty() {
            let extents = planting.extents(land, &open);
            for (cell, feet) in std::mem::take(&mut open).into_iter().zip(extents).filter(|(_, feet)| !feet.is_empty())
            {
                let coarseness = f64::from(planting.coarseness(cell));
                match self.nearest_pixel(*feet, largest) {
                    Some(pixel) if coarseness > 0.0 && (pixel / self.thins_from).log2() < coarseness => {
                        open.extend(cell.children())
                    }
                    Some(_) => wanted.push(cell),
                    None => {}
                }
            }
        }
        let all = planting.beds(land, &wanted).into_iter().chain(planting.fixed.iter().cloned());
        all.filter(|bed| !bed.bounds.is_empty() && self.nearest_pixel(bed.bounds, largest).is_some()).collect()
    }

    /// Its form, and how much of it has become the one before.
    fn form_at(&self, pixels: f64, chance: f32) -> (usize, f64) {
        let forms = &self.species.forms;
        // Blades keep their place from form to form, and need no fade.
        let pixels = if self.species.impostor.is_none() && self.habit.slight {
            pixels * (0.8 + 0.4 * f64::from(chance))
        } else {
            pixels
        };
        let last = self.triangles.len() - 1;
        let form = forms.iter().position(|form| pixels > form.pixels * (1.0 + FADE)).unwrap_or(last).min(last);
        let finer = form.checked_sub(1).map_or(0.0, |finer| (pixels / forms[finer].pixels - 1.0) / FADE);
        // Paths would meet both forms of one that fades.
        if self.species.impostor.is_none() && self.habit.slight || self.sight.is_traced {
            (form, 0.0)
        } else {
            (form, finer.max(0.0))
        }
    }

    fn place(&self, seedling: &Seedling, placed: &mut Vec<Placed>) {
        let (offset, species) = (seedling.position - self.sight.eye, self.species);
        let (distance, scale) = (offset.length(), f64::from(seedling.scale));
        let pixel = self.sight.pixel_at(distance);
        let pixels = species.size() * scale / pixel;
        let kept = (f64::from(seedling.lasts - ((pixel / self.thins_from) as f32).log2()) / THINNING).min(1.0);
        let whole = (pixels / self.habit.ends_at - 1.0).min((1.0 - distance / self.ends) / 0.2).min(1.0);
        if !(kept > 0.0 && whole > 0.0) {
            return;
        }
        let [wider, taller] = self.widening(pixel);
        let girth = f64::from(1.0 + self.habit.girth * (seedling.chance * 419.0).fract());
        let scales = [wider * kept * girth, taller * kept.sqrt() * self.unburied].map(|factor| factor * scale * whole);
        let (axis, half) = ((seedling.turn * Vec3::Y).as_dvec3(), species.bounds.half_size());
        let radius =
            half.x * scales[0] * (1.0 + self.breeze.reach()) + self.breeze.reach() * species.bounds.max.y * scales[1];
        let ends = Bounds::of(
            [species.bounds.min.y, species.bounds.max.y].map(|height| seedling.position + axis * height * scales[1]),
        );
        let (form, finer) = self.form_at(pixels, seedling.chance);
        // An impostor's corners stand out of the box.
        let bounds = ends.grown(if form + 1 == self.triangles.len() {
            1.5 * radius + 0.25 * half.y * scales[1]
        } else {
            radius
        });
        if self.triangles[form] > 100 && !self.counts(bounds, species.size() * scale) {
            return;
        }
        let ((bend, phase), variants) =
            (self.breeze.at(seedling.position.xz(), seedling.chance), species.forms[0].variants.len());
        let (variant, tint) = (
            (seedling.chance * 64.0) as usize % variants,
            (seedling.tint / 4.0).min(Vec3::ONE).map(f32::sqrt) * 1023.0 + 0.5,
        );
        let turn = Quat::from_mat3(&self.sight.upright.as_mat3()) * seedling.turn;
        let data = CopyData {
            position: (self.sight.upright * offset).as_vec3(),
            share: 2.0,
            turn: (glam::Vec4::from(turn) * 32767.0).as_i16vec4().into(),
            scales: scales.map(|scale| half::f16::from_f32(scale.clamp(1e-4, 6e4) as f32)),
            phase: (phase * 65535.0) as u16,
            variant: variant as u16,
            bend: (seedling.turn.inverse() * Vec3::new(bend.x, 0.0, bend.y)).xz()
                / species.bounds.max.y.max(half.y) as f32,
            tint: tint.as_uvec3().dot(glam::uvec3(1, 1 << 10, 1 << 20)),
            flutter: if self.habit.slight { 0.12 } else { 0.55 } * bend.length(),
        };
        let fading = finer > 0.0;
        for (form, share) in [(form, -finer), (form.wrapping_sub(1), finer)].into_iter().take(1 + usize::from(fading)) {
            // The simpler the form, the more neighbours are drawn and culled together.
            let group =
                seedling.order >> (2 * [600, 150, 60, 10].iter().filter(|most| self.triangles[form] < **most).count());
            let key = ClumpKey {
                form,
                variant: if form < species.forms.len() { variant } else { 0 },
                fading: fading && form < species.forms.len(),
                group,
            };
            placed.push(Placed {
                key,
                distance: distance as f32,
                size: (species.size() * scales[0].max(scales[1])) as f32,
                bounds,
                data: CopyData { share: if fading { share as f32 } else { 2.0 }, ..data },
            });
        }
    }

    /// Clump by clump, and the nearest first.
    fn arrange(&self, bed: &Bed, mut ground: impl FnMut(glam::DVec2) -> Option<f64>) -> Vec<Placed> {
        let mut placed = Vec::with_capacity(bed.seedlings.len());
        for seedling in &bed.seedlings {
            // Far ground has lost its bumps, and what stands on it follows.
            let height =
                seedling.grounded.then(|| ground(seedling.position.xz())).flatten().unwrap_or(seedling.position.y);
            self.place(&Seedling { position: seedling.position.with_y(height), ..*seedling }, &mut placed);
        }
        placed.sort_by_cached_key(|it| (it.key, it.distance.to_bits()));
        placed
    }
}

impl super::Layout {
    /// Loads what the materials of its scatter name.
    pub fn check_scatter(&mut self, assets: &Assets) -> Result<()> {
        self.scene
            .clone()
            .scatter
            .values()
            .try_for_each(|it| self.changed(Material::default(), &it.material, &|_| None, assets).map(drop))
    }
}

impl Builder<'_> {
    /// Adds the species' materials, and last its impostor's. Gives the index of the first.
    fn dress(&mut self, settings: &Scatter, species: &Species, casts: bool) -> Result<usize> {
        let (own, first) = (&species.source.looks.materials, self.layout.materials.len());
        let outer =
            species.forms[0].variants[0].iter().max_by_key(|limb| limb.model.geometry.meshes[limb.mesh].faces());
        let outer = outer.map_or(&own[0], |limb| {
            own.iter()
                .find(|it| it.foliage && settings.plant != Some(crate::scene::Plant::Rock))
                .unwrap_or(&own[limb.material])
        });
        let mut impostor = Material {
            kind: Kind::Impostor,
            alpha: AlphaMode::Mask,
            double_sided: true,
            foliage: outer.foliage,
            ..Material::default()
        };
        impostor.factors = crate::assets::Factors { color: Vec3::ONE, alpha: 1.0, cutoff: 0.5, ..outer.factors };
        // It does not shade itself.
        impostor.factors.backlight *= 0.45;
        if outer.has(crate::scene::Slot::Metallic) {
            (impostor.factors.metallic, impostor.factors.roughness) = (0.0, 0.7 * outer.factors.roughness);
        }
        if let Some(model) = species.impostor.as_ref().map(|model| self.layout.model_index(model)) {
            impostor.extras.images.extend([("impostor_colors", model, 0), ("impostor_shapes", model, 1)]);
        }
        for plain in own.iter().map(|own| Material { kind: Kind::Copies, ..own.clone() }).chain([impostor]) {
            let (kind, slight) = (plain.kind, Habit::of(settings.plant).slight);
            let mut material = self.layout.changed(plain, &settings.material, &|_| None, self.assets)?;
            // With no map, this is a copy's share of the sky. Blades hide it from one another, as they do the sun.
            if !material.has(crate::scene::Slot::Occlusion) {
                material.factors.occlusion_strength = if slight { 0.72 } else { 1.0 };
            }
            let shadow = if casts { material.shadow } else { ShadowMode::Off };
            let reflection = material.reflection.filter(|own| *own != crate::scene::Reflection::Planar);
            self.layout.materials.push(Material { kind, slight, shadow, reflection, ..material });
        }
        Ok(first)
    }

    fn add_crowd(&mut self, name: &str, settings: &Scatter, label: usize) -> Result<()> {
        let (scene, species, mut habit) =
            (self.layout.scene.clone(), species_of(settings, self.assets)?, Habit::of(settings.plant));
        // A lidar meets every copy at full detail, in still air. Only grass and flowers thin out as in a picture.
        let (still, exact) = (self.sight.of_lidar, self.sight.of_lidar && !habit.slight);
        habit.ends_at *= f64::from(!exact);
        let (planting, casts) =
            (self.land.planting(&scene, name).map_err(Error::input)?, settings.shadows.unwrap_or(!habit.slight));
        let first_material = self.dress(
            settings,
            &species,
            settings.shadows.unwrap_or(casts || scene.render.mode == crate::scene::Mode::Trace),
        )?;
        let (given, middle) = (&settings.material, species.bounds.center());
        // An impostor has only the look that the species came with.
        let unchanged =
            given.textures.is_empty() && given.graphs.is_none() && given.shader.is_none() && given.replace.is_none();
        let impostor = species.impostor.clone().filter(|_| unchanged && !still && !self.sight.is_traced).map(|model| {
            let transform = DAffine3::from_translation(middle) * DAffine3::from_scale(species.bounds.half_size());
            [Limb { model, mesh: 0, material: species.source.looks.materials.len(), transform }]
        });
        let limbs_of = |key: ClumpKey| {
            species
                .forms
                .get(key.form)
                .map_or_else(|| &impostor.as_ref().expect("it has this form")[..], |it| &it.variants[key.variant])
        };
        let faces =
            |limbs: &Vec<Limb>| limbs.iter().map(|limb| limb.model.geometry.meshes[limb.mesh].faces()).sum::<u32>();
        let triangles = species
            .forms
            .iter()
            .take(if exact { 1 } else { usize::MAX })
            .map(|form| form.variants.iter().map(faces).max().unwrap_or(0));
        let velocity =
            scene.weather.as_ref().map_or_else(Default::default, |weather| weather.wind.velocity(scene.time));
        let flex = f32::from(!still) * habit.flex * settings.sway.unwrap_or(settings.plant.is_some().into());
        let widens_from = if planting.fixed.is_empty() && !exact {
            2.0 * species.bounds.half_size().x / habit.thins_at
        } else {
            f64::INFINITY
        };
        let crowd = Crowd {
            sight: &self.sight,
            species: &species,
            habit,
            breeze: Breeze::new(velocity, self.drift, scene.time, flex, species.size()),
            thins_from: if exact { f64::INFINITY } else { widens_from.min(planting.spacing / DENSEST) },
            widens_from,
            ends: settings.distance.filter(|_| !exact).map_or(f64::INFINITY, |distance| distance.0),
            casts,
            unburied: if habit.slight { 1.0 - 0.95 * self.snow } else { 1.0 },
            triangles: triangles.chain(impostor.iter().map(|_| 2)).collect(),
        };
        let (drawn, land) = (&self.drawn, self.land);
        let arranged: Vec<_> =
            crowd.beds(self.land, &planting).par_iter().map(|bed| crowd.arrange(bed, drawn.heights(land))).collect();
        let (triangles, source) = (crowd.triangles, self.layout.model_index(&species.source));
        for run in arranged.iter().flat_map(|placed| placed.chunk_by(|a, b| a.key == b.key)) {
            let key = run[0].key;
            for clump in run.chunks((CLUMP_TRIANGLES / triangles[key.form]).clamp(1, 1 << CLUMP_BITS) as usize) {
                let feature = Feature::Clump {
                    first: self.scenery.copies.len() as u32,
                    count: clump.len() as u32,
                    fading: key.fading,
                    size: clump.iter().fold(0.0, |most, placed| placed.size.max(most)),
                };
                self.scenery.copies.extend(clump.iter().map(|placed| placed.data));
                let bounds = clump.iter().map(|placed| placed.bounds).collect();
                for limb in limbs_of(key) {
                    let instance =
                        self.layout.instance(&limb.model, limb.mesh, first_material + limb.material, limb.transform);
                    self.push(super::Instance { source, ..instance }, feature, label, bounds);
                }
            }
        }
        self.scenery.planted.push(planting.total);
        Ok(())
    }

    pub(super) fn add_scatter(&mut self) -> Result<()> {
        let scene = self.layout.scene.clone();
        let first_label = scene.labels().len() - scene.scatter.len();
        scene
            .scatter
            .iter()
            .zip(first_label..)
            .try_for_each(|((name, settings), label)| self.add_crowd(name, settings, label))
    }
}
