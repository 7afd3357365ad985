//! A world made ready for the device, once for all the views of a frame.

use super::materials::{self, Coverage, Features, MaterialData};
use super::residency::{Residency, ResidentModel, Samplers};
use super::visibility::Purpose;
use super::{Request, Show};
use crate::assets::{Sampling, Slot};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame};
use crate::scene::Aov;
use crate::world::{View, World};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use indexmap::IndexSet;
use std::rc::Rc;

const MAP_NAMES: [(&str, &str); Slot::COUNT] = [
    ("color_maps", "color_sampler"),
    ("normal_maps", "normal_sampler"),
    ("surface_maps", "surface_sampler"),
    ("emissive_maps", "emissive_sampler"),
    ("occlusion_maps", "occlusion_sampler"),
];

/// What instances must share to be shaded in one dispatch.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    model: usize,
    features: Features,
    maps: [Option<(usize, Sampling)>; Slot::COUNT],
    weather_mask: Option<usize>,
}

pub struct Batch {
    pub model: Rc<ResidentModel>,
    pub features: Features,
    /// The model's geometry, the materials and their maps.
    pub bindings: Bindings,
    /// The same, with the cheaper sampler of the alpha test.
    pub cutout_bindings: Bindings,
    /// Whether the world has just one instance of it.
    pub single: bool,
}

/// Of one instance.
pub struct Role {
    pub batch: usize,
    pub in_color: Coverage,
    /// In depth, ids and shadows, which know no blending.
    pub in_depth: Coverage,
}

impl Role {
    pub fn coverage(&self, purpose: Purpose) -> Coverage {
        match (purpose, self.in_color, self.in_depth) {
            (Purpose::Color, in_color, _) => in_color,
            (Purpose::Shelter, Coverage::Blended, Coverage::Absent) => Coverage::Solid,
            (.., in_depth) => in_depth,
        }
    }
}

pub struct Stage<'a> {
    pub world: &'a World,
    pub batches: Vec<Batch>,
    pub roles: Vec<Role>,
    pub materials: Vec<MaterialData>,
    /// The id of each object, and last the ground's. Empty if ids are not asked for.
    pub object_ids: &'a [u32],
}

impl<'a> Stage<'a> {
    pub fn new(
        frame: &Frame,
        world: &'a World,
        request: &'a Request,
        residency: &mut Residency,
        samplers: &Samplers,
    ) -> Result<Self> {
        let (layout, gpu) = (&world.layout, frame.gpu);
        let models = layout.models.values().map(|model| residency.model(gpu, model)).collect::<Result<Vec<_>>>()?;
        let mut data = vec![MaterialData::zeroed(); layout.materials.len()];
        let mut signatures = IndexSet::new();
        let mut roles = Vec::with_capacity(layout.instances.len());
        for instance in &layout.instances {
            let (material, model) = (&layout.materials[instance.material], &models[instance.model]);
            let attributes = layout.mesh(instance).attributes;
            data[instance.material] = MaterialData::new(material, model);
            let maps = material.maps.map(|map| map.map(|map| (model.places[map.texture].0, map.placement.sampling)));
            let signature = Signature {
                model: instance.model,
                features: Features::of(material, attributes, request.show == Show::View(Aov::Uv)),
                maps,
                weather_mask: material.weather_mask.map(|(model, _)| model),
            };
            let [in_color, in_depth] = materials::coverage(material, attributes, &layout.models[instance.model]);
            // Overdraw adds up every layer, as blending does.
            let in_color =
                if request.show == Show::View(Aov::Overdraw) { in_color.max(Coverage::Blended) } else { in_color };
            roles.push(Role { batch: signatures.insert_full(signature).0, in_color, in_depth });
        }

        let materials = frame.table(&data)?;
        let mut counts = vec![0; signatures.len()];
        roles.iter().for_each(|role| counts[role.batch] += 1);
        let batch = |(signature, count): (Signature, usize)| {
            let model = models[signature.model].clone();
            let bindings = |trilinear| {
                let shared = Bindings::default().bind("geometry", &model.geometry).bind("materials", &materials);
                let shared = signature.weather_mask.iter().fold(shared, |shared, mask| {
                    let sampler = samplers.get(gpu, Sampling::default(), trilinear);
                    shared.bind("weather_mask", &models[*mask].arrays[0]).bind("weather_sampler", &sampler)
                });
                let maps = signature.maps.iter().zip(MAP_NAMES).filter_map(|(map, names)| Some(((*map)?, names)));
                maps.fold(shared, |bindings, ((array, sampling), (maps, sampler))| {
                    bindings.bind(maps, &model.arrays[array]).bind(sampler, &samplers.get(gpu, sampling, trilinear))
                })
            };
            let (bindings, cutout_bindings, features) = (bindings(true), bindings(false), signature.features);
            Batch { model, features, bindings, cutout_bindings, single: count == 1 }
        };
        Ok(Self {
            world,
            batches: signatures.into_iter().zip(counts).map(batch).collect(),
            roles,
            materials: data,
            object_ids: &request.object_ids,
        })
    }
}

/// `View` in `lib/view.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ViewData {
    clip_from_world: glam::Mat4,
    right: Vec4,
    up: Vec4,
    forward: Vec3,
    footprint: f32,
    plane: Vec4,
    depth_terms: [f32; 2],
    orthographic: f32,
    exposure: f32,
    size: [u32; 2],
    origin: [u32; 2],
}

/// What shaders know of a view beside its geometry.
#[derive(Clone, Copy)]
pub struct ViewExtras {
    pub exposure: f32,
    /// The share of a pixel's width that textures are filtered over. Many samples each need less.
    pub footprint: f32,
    pub origin: [u32; 2],
}

impl Default for ViewExtras {
    fn default() -> Self {
        Self { exposure: 1.0, footprint: 1.0, origin: [0; 2] }
    }
}

pub fn upload_view(frame: &Frame, view: &View, extras: ViewExtras) -> Buffer {
    let corner = view.on_plane(glam::DVec2::ZERO);
    frame.upload(&[ViewData {
        clip_from_world: view.clip_from_relative().as_mat4(),
        right: view.axes.x_axis.as_vec3().extend(0.0),
        up: view.axes.y_axis.as_vec3().extend(0.0),
        forward: view.forward().as_vec3(),
        footprint: extras.footprint,
        plane: glam::dvec4(1.0 / view.focal.x, -1.0 / view.focal.y, corner.x, corner.y).as_vec4(),
        depth_terms: view.inverse_depth_terms(),
        orthographic: f32::from(u8::from(view.orthographic)),
        exposure: extras.exposure,
        size: view.size,
        origin: extras.origin,
    }])
}
