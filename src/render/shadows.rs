//! Shadow maps. Each is kept with a hash of all that went into it, and is redrawn only when that changes.

use super::cascades::{self, Cascade};
use super::coverage::{Coverage, Purpose};
use super::stage::{Stage, ViewExtras, upload_view};
use super::visibility::{self, DrawList, Item};
use crate::assets::Bounds;
use crate::error::Result;
use crate::gpu::{Bindings, DEPTH, Frame, Targets, Texture, TextureDesc};
use crate::scene::{LightType, Slot};
use crate::world::{Light, Rect, View};
use glam::{DAffine3, DMat3, DVec2, DVec3};
use std::hash::{Hash, Hasher};
use twox_hash::XxHash3_128;

/// Flat casters are each compared with every instance, up to this many.
const MAX_FLAT_TESTS: usize = 16;
/// Texels around a lamp's view that only its filter reads.
const LAMP_BORDER: f64 = 8.0;
/// Metres from the camera within which the air needs the finer cascades.
const NEAR_AIR: f64 = 100.0;

/// An array of maps of one size.
#[derive(Default)]
pub struct ShadowMaps {
    pub texture: Option<Texture>,
    hashes: Vec<Option<u128>>,
}

/// A map to have.
pub struct Wanted<'a> {
    pub view: View,
    /// The instances that may cast into it.
    pub casters: &'a [usize],
    /// The texels that will be read.
    pub used: Rect,
    pub purpose: Purpose,
}

impl ShadowMaps {
    /// Makes layer n hold map n. Returns how many had to be drawn.
    pub fn update(&mut self, frame: &mut Frame, stage: &Stage, wanted: &[Wanted]) -> Result<u64> {
        let Some(Wanted { view: first, .. }) = wanted.first() else { return Ok(0) };
        if self
            .texture
            .as_ref()
            .is_none_or(|texture| texture.desc.size != first.size || self.hashes.len() < wanted.len())
        {
            self.texture =
                Some(frame.gpu.texture(TextureDesc::target(first.size, DEPTH, 1).array(wanted.len() as u32)));
            self.hashes = vec![None; wanted.len()];
        }
        let (texture, mut drawn) = (self.texture.as_ref().expect("just made"), 0);
        for ((Wanted { view, casters, used, purpose }, known), layer) in wanted.iter().zip(&mut self.hashes).zip(0..) {
            let mut items = visibility::cull(stage, view, *purpose, casters.iter().copied());
            items.retain(|item| !item.rect.within(*used).is_empty());
            let hash = Some(content_hash(stage, view, (*used, *purpose), &items));
            if std::mem::replace(known, hash) != hash {
                let (list, map) = (DrawList::new(frame, stage, view, *purpose, items)?, texture.layer(layer));
                let uniform = Bindings::default().bind("view", &upload_view(frame, view, ViewExtras::default()));
                let scissor = if used.is_empty() { [0; 4] } else { used.to_region() };
                list.rasterise(
                    frame,
                    "shadows",
                    stage,
                    (view, &uniform),
                    Targets { scissor, ..Targets::new(None, &map, view.size) },
                )?;
                drawn += 1;
            }
        }
        Ok(drawn)
    }
}

struct Bytes<'a>(&'a mut XxHash3_128);

impl Hasher for Bytes<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finish_128() as u64
    }
}

fn content_hash(stage: &Stage, view: &View, used: (Rect, Purpose), items: &[Item]) -> u128 {
    let (layout, mut hasher) = (&stage.world.layout, XxHash3_128::new());
    hasher.write(format!("{view:?}{used:?}").as_bytes());
    for item in items {
        let instance = &layout.instances[item.instance];
        let mesh = [layout.models[item.mesh.model].id, item.mesh.mesh as u64, item.cull as u64, item.coverage as u64];
        hasher.write(bytemuck::bytes_of(&mesh));
        if item.coverage == Coverage::Cutout {
            let look = &stage.batches[item.batch].look;
            let map = look.taps.get(Slot::Opacity).map(|tap| (layout.models[tap.array.0].id, tap));
            (look.features, look.shadow_taps, map, item.instance % 16).hash(&mut Bytes(&mut hasher));
            hasher.write(bytemuck::cast_slice(&stage.records[stage.dressed[item.instance].record.clone()]));
        }
        hasher.write(bytemuck::bytes_of(&instance.transform.to_cols_array()));
    }
    hasher.finish_128()
}

/// The instances that can throw a shadow on something. A floor with nothing under it cannot,
/// and leaving it out lets the maps fit the objects on it.
pub fn casters(stage: &Stage, light: &Light, purpose: Purpose) -> Vec<usize> {
    let layout = &stage.world.layout;
    let mut flat_tests = 0..MAX_FLAT_TESTS;
    let casts = |index: &usize| {
        let instance = &layout.instances[*index];
        let (local, material) = (layout.mesh(instance).bounds, &layout.materials[instance.material]);
        if instance.object.is_none() || stage.dressed[*index].role.coverage(purpose) == Coverage::Absent {
            return false;
        }
        let directional = light.kind == LightType::Directional;
        // A glowing shape around a lamp is its bulb.
        let glows =
            layout.shape(instance).is_some() && (material.unlit || material.factors.emissive != glam::Vec3::ZERO);
        if !directional && glows && light.position.clamp(instance.bounds.min, instance.bounds.max) == light.position {
            return false;
        }
        let Some(axis) =
            (0..3).find(|axis| local.min[*axis] == local.max[*axis]).filter(|_| flat_tests.next().is_some())
        else {
            return true;
        };
        let (axes, point) = (instance.transform.matrix3, instance.transform.transform_point3(local.min));
        let normal = axes.col((axis + 1) % 3).cross(axes.col((axis + 2) % 3)).normalize_or_zero();
        let away = normal * normal.dot(if directional { light.direction } else { point - light.position }).signum();
        let behind = |other: &crate::world::Instance| {
            other.bounds.support(away) > point.dot(away) + 1e-4 * other.bounds.radius().min(instance.bounds.radius())
        };
        layout.instances.iter().enumerate().any(|(other, bounds)| other != *index && behind(bounds))
    };
    (0..layout.instances.len()).filter(casts).collect()
}

/// `casters` must not be empty. With `in_air`, fog and rain read the maps all along the view.
pub fn sun_cascades(stage: &Stage, light: &Light, casters: &[usize], in_air: bool) -> Vec<Cascade> {
    let (layout, camera, axes) = (&stage.world.layout, &stage.world.view, cascades::light_axes(light.direction));
    let to_light = DAffine3::from_mat3(axes.transpose());
    let in_light = |index: &usize| {
        let instance = &layout.instances[*index];
        layout.mesh(instance).bounds.transformed(&(to_light * instance.transform))
    };
    let clip = camera.clip_from_relative();
    let seen = layout.instances.iter().filter(|instance| camera.project(instance.bounds, &clip).is_some());
    let air = in_air.then(|| Bounds::of([0.0, NEAR_AIR].into_iter().flat_map(|depth| camera.corners(depth))));
    let receivers: Vec<_> = seen.map(|instance| instance.bounds).chain(air.filter(|_| !camera.orthographic)).collect();
    cascades::fit(
        camera,
        axes,
        casters.iter().map(in_light).collect::<Bounds>(),
        &receivers,
        &layout.scene.render.shadows,
    )
}

/// One view for a spot light and six for a point light, as `lib/shadows.wesl` expects them.
pub fn lamp_views(stage: &Stage, light: &Light) -> Vec<View> {
    let side = stage.world.scene().render.shadows.resolution / 2;
    let near = (stage.world.layout.bounds().radius().min(light.range).clamp(1e-6, 1e4) * 1e-4).log2().round().exp2();
    let view = |forward: DVec3, right: DVec3, tangent: f64| View {
        position: light.position,
        axes: DMat3::from_cols(right, right.cross(forward), -forward),
        size: [side; 2],
        focal: DVec2::splat((f64::from(side) / 2.0 - LAMP_BORDER) / tangent),
        principal: DVec2::splat(f64::from(side) / 2.0),
        orthographic: false,
        near,
        far: f64::INFINITY,
    };
    match light.kind {
        LightType::Spot => vec![view(light.direction, light.direction.any_orthonormal_vector(), light.cone.1.tan())],
        _ => (0..6)
            .map(|face| view(DVec3::AXES[face / 2] * [1.0, -1.0][face % 2], DVec3::AXES[(face / 2 + 1) % 3], 1.0))
            .collect(),
    }
}
