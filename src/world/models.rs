//! Lays out one object's model: its parts as posed, with their materials, and its lights and cameras.

use super::pose::Pose;
use super::{Layout, Light, MeshId};
use crate::assets::{Assets, Material, Model, Shaping, StencilUse};
use crate::error::{Error, Result};
use crate::scene::{self, EVERY, ModelLights, Object, ShadowMode, Slot};
use glam::DAffine3;
use indexmap::IndexMap;
use std::collections::HashMap;
use std::sync::Arc;

impl Layout {
    /// The materials that an object lays over the one that has this name and index.
    pub(super) fn overlays(
        &mut self,
        object: &Object,
        name: &str,
        under: usize,
        named: &dyn Fn(&str) -> Option<Material>,
        assets: &Assets,
    ) -> Result<Vec<usize>> {
        let mut indices = Vec::new();
        for (_, given) in object.material_overlays.iter().filter(|(key, _)| *key == EVERY || *key == name) {
            let under = &self.materials[under];
            if under.shadow == ShadowMode::Only || under.stencil == Some(StencilUse::WriteOnly) {
                break;
            }
            // It has the holes and the bumps of what it covers.
            let maps = under
                .maps
                .clone()
                .into_iter()
                .filter(|(slot, _)| matches!(slot, Slot::Opacity | Slot::Normal))
                .collect();
            let mut plain =
                Material { maps, alpha: under.alpha, double_sided: under.double_sided, ..Material::default() };
            (plain.factors.cutoff, plain.factors.priority) = (under.factors.cutoff, under.factors.priority);
            (plain.factors.distance_fade, plain.factors.proximity_fade) =
                (under.factors.distance_fade, under.factors.proximity_fade);
            (plain.factors.depth_offset, plain.factors.stencil) = (under.factors.depth_offset, under.factors.stencil);
            (plain.on_top, plain.stencil) = (under.on_top, under.stencil);
            let material = self.changed(plain, given, named, assets)?;
            indices.push(self.materials.len());
            self.materials.push(Material { overlay: true, shadow: ShadowMode::Off, ..material });
        }
        Ok(indices)
    }

    pub(super) fn add_model(
        &mut self,
        model: &Arc<Model>,
        index: usize,
        shared: &mut HashMap<u64, usize>,
        assets: &Assets,
    ) -> Result<()> {
        let (scene, (placed, visible)) = (self.scene.clone(), self.placed[index]);
        let object = &scene.objects[index];
        // Arrays are in the scene's own axes.
        let upright = if object.mesh.is_some() { glam::DMat3::IDENTITY } else { scene.up.upright() };
        let (transform, names) = (placed * DAffine3::from_mat3(upright), &model.contents.material_names);
        let pose = Pose::new(model, &scene, object, transform, upright).map_err(Error::input)?;
        if !visible {
            return Ok(());
        }
        let strength = object.lights.map(|given| match given {
            ModelLights::On(on) => f32::from(on),
            ModelLights::Multiplier(factor) => factor.0 as f32,
        });
        for node in model.tree.order.iter().filter(|node| pose.nodes[**node].visible && !pose.looks.lamps.is_empty()) {
            let lamp = model.tree.nodes[*node].light.map(|light| pose.looks.lamps[light]);
            let (placed, baked) = (transform * pose.nodes[*node].placed, !self.moves(Some(index)));
            let light = |lamp| Light { baked, ..Light::of_lamp(lamp, placed, strength.unwrap_or(1.0)) };
            self.lights.extend(lamp.map(|lamp| (light(lamp), strength.is_some())));
        }

        let named =
            |name: &str| names.iter().position(|own| own == name).map(|index| pose.looks.materials[index].clone());
        let as_is = matches!(pose.looks, std::borrow::Cow::Borrowed(_)) && object.materials.is_empty();
        let (as_is, next) = (as_is && object.material == scene::Material::default(), self.materials.len());
        let first = if as_is { *shared.entry(model.id).or_insert(next) } else { next };
        for (own, name) in pose.looks.materials.iter().zip(names).filter(|_| first == next) {
            let mut changes = [&object.material].into_iter().chain(object.materials.get(name));
            let material = changes.try_fold(own.clone(), |own, given| self.changed(own, given, &named, assets))?;
            self.materials.push(material);
        }
        let covered = names.iter().enumerate().take_while(|_| !object.material_overlays.is_empty());
        let overlays = covered
            .map(|(own, name)| self.overlays(object, name, first + own, &named, assets))
            .collect::<Result<Vec<_>>>()?;

        let shown = || model.parts.iter().enumerate().filter(|(_, part)| pose.nodes[part.node].visible);
        // Copies of one mesh in one node are shaped once.
        let (mut shapings, mut painted) = (IndexMap::<_, Shaping>::new(), HashMap::new());
        for (_, part) in shown() {
            if !shapings.contains_key(&(part.mesh, part.node)) {
                shapings.extend(pose.shaping(part).map(|shaping| ((part.mesh, part.node), shaping)));
            }
        }
        let (keys, shapings): (indexmap::IndexSet<_>, Vec<_>) = shapings.into_iter().unzip();
        let shaped = (!shapings.is_empty()).then(|| self.model_index(&assets.shaped(model, &shapings)));
        for (number, part) in shown() {
            let (own, painter) = (first + part.material, pose.nodes[part.node].painted_by);
            let material = painter.map_or(own, |by| *painted.entry((by, own)).or_insert(self.materials.len()));
            if let Some(given) = painter.and_then(|by| object.parts[by].material.as_ref())
                && material == self.materials.len()
            {
                let changed = self.changed(self.materials[own].clone(), given, &named, assets)?;
                self.materials.push(changed);
            }
            let mut instance = self.instance(model, part.mesh, material, transform * pose.transform(part));
            (instance.object, instance.part) = (Some(index), number);
            if let Some((model, mesh)) = shaped.zip(keys.get_index_of(&(part.mesh, part.node))) {
                instance.finest = MeshId { model, mesh };
            }
            self.add(instance, overlays.get(part.material).map_or(&[], Vec::as_slice), assets)?;
        }
        Ok(())
    }
}
