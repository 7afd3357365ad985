//! Decals, in world space.

use super::{Layout, View, turn_of};
use crate::assets::{Assets, Slide, SlideSource};
use crate::error::Result;
use crate::scene;
use glam::{DAffine3, DMat3, DVec3};
use std::sync::Arc;

pub struct Decal {
    /// From the cube within 1 of the origin. The picture's top is toward -Z, and it is seen from +Y.
    pub transform: DAffine3,
    pub settings: Arc<scene::Decal>,
    pub opacity: f32,
    /// In the order of `DecalMaps::all`.
    pub maps: [Option<Arc<Slide>>; 5],
}

pub fn decals(layout: &Layout, view: &View, assets: &Assets) -> Result<Vec<Decal>> {
    let mut decals = Vec::new();
    for settings in layout.scene.decals.values() {
        let (parent, shown) = layout.carrier(&settings.parent);
        let sides = DVec3::new(settings.size[0].0, settings.depth.0, settings.size[1].0);
        let transform = parent
            * DAffine3::from_rotation_translation(turn_of(settings.rotation), settings.position.into())
            * DAffine3::from_mat3(layout.scene.up.upright() * DMat3::from_diagonal(sides / 2.0));
        let distance = transform.translation.distance(view.position);
        let opacity = settings.opacity.0 * settings.visible_range.map_or(1.0, |range| range.presence(distance)) as f32;
        let mut maps = [const { None }; 5];
        for (map, (file, is_color)) in maps.iter_mut().zip(settings.textures.all()) {
            *map = file.as_ref().map(|file| assets.slide(SlideSource::File(file.0.clone(), is_color))).transpose()?;
        }
        if shown && opacity > 0.0 && transform.inverse().is_finite() {
            decals.push(Decal { transform, settings: settings.clone(), opacity, maps });
        }
    }
    Ok(decals)
}
