//! A world made ready for the device, once for all the views of a frame.

use super::coverage::{self, Role};
use super::look::Look;
use super::materials::{self, Features};
use super::mirrors::{self, Mirror};
use super::residency::{Residency, ResidentModel, Samplers};
use super::scenery::Staged;
use super::taps::Taps;
use super::{Request, Show};
use crate::assets::{Factors, Map, Reading, Sampling};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Frame, Variant};
use crate::scene::{Aov, Reflection, Slot, UpAxis, Wrap};
use crate::world::{Feature, Instance, MeshId, View, World};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use indexmap::IndexMap;
use std::ops::Range;
use std::rc::Rc;

/// Instances that are shaded in one dispatch.
pub struct Batch {
    pub model: Rc<ResidentModel>,
    pub look: Look,
    /// The model's geometry, the materials and their maps.
    pub bindings: Bindings,
    /// The same, with the cheaper taps of the alpha test.
    pub cutout_bindings: Bindings,
    /// Whether the world has just one instance of it.
    pub single: bool,
}

/// A material on a mesh.
#[derive(Clone)]
pub struct Dressed {
    /// Of the mesh as it is drawn, and at full detail.
    pub batches: [usize; 2],
    pub role: Role,
    /// Its texels among the stage's `records`.
    pub record: Range<usize>,
}

pub struct Stage<'a> {
    pub world: &'a World,
    /// One for each of the layout's.
    pub models: Vec<Rc<ResidentModel>>,
    pub batches: Vec<Batch>,
    /// One for each instance.
    pub dressed: Vec<Dressed>,
    pub records: Vec<[u32; 4]>,
    pub mirrors: Vec<Mirror>,
    /// The id of each object, and then of each label. Empty if ids are not asked for.
    pub object_ids: &'a [u32],
    pub scenery: Staged,
    /// Of all instances at full detail.
    pub triangles: u64,
    /// What occlusion culling has counted so far.
    pub culled: std::cell::RefCell<Vec<Buffer>>,
}

/// The numbers that a material has on one instance.
fn factors_of(world: &World, instance: &Instance, features: Features) -> Factors {
    let (material, MeshId { model, mesh }) = (&world.layout.materials[instance.material], instance.finest);
    let mut factors = material.factors;
    factors.shade = coverage::shade(material, features);
    factors.priority += if material.overlay { 0.25 } else { 0.0 };
    if features.contains(Features::TRANSMISSION | Features::VOLUME) {
        // A curved mesh bends light as a ball does if it is solid, and hardly at all if it is a shell.
        let width = 2.0 * world.layout.mesh(instance).bounds.half_size().element_sum() as f32 / 3.0;
        let solid = (factors.thickness / width * 2.5 - 0.25).clamp(0.0, 1.0);
        factors.roundness = solid * (world.layout.models[model].geometry.curved_share(mesh) * 2.0 - 1.0).max(0.0);
    }
    factors
}

impl<'a> Stage<'a> {
    pub fn new(
        frame: &Frame,
        (world, scenery): (&'a World, Staged),
        request: &'a Request,
        residency: &mut Residency,
        samplers: &Samplers,
    ) -> Result<Self> {
        let (layout, gpu, scene) = (&world.layout, frame.gpu, world.scene());
        let models = layout.models.values().map(|model| residency.model(gpu, model)).collect::<Result<Vec<_>>>()?;
        // The instances of each batch, by the model of its meshes and its look.
        let (mut counts, mut records) = (IndexMap::<(usize, Look), usize>::new(), Vec::new());
        let (screen, mut mirrors) = (scene.render.reflections, Vec::new());
        let mut dress = |instance: &Instance, mirror: Option<usize>| {
            let (material, attributes) = (&layout.materials[instance.material], layout.mesh(instance).attributes);
            let features = Features::of(material, attributes, request.show == Show::View(Aov::Uv));
            let owner = |map: &Map| map.model.unwrap_or(instance.source);
            let least_alpha = || match material.maps.get(&Slot::Opacity) {
                _ if attributes.vertex_alpha || features.intersects(Features::SDF | Features::IMPOSTOR) => 0.0,
                map => map.map_or(1.0, |map| layout.models[owner(map)].textures[map.texture].least_alpha()),
            };
            let role = Role::new(material, features, least_alpha, request.show);
            let smooth = material.factors.roughness < screen.roughness.0
                || [Slot::Roughness, Slot::Glossiness].into_iter().any(|slot| material.has(slot))
                || features.intersects(Features::CLEARCOAT | Features::CUSTOM)
                || !world.decals.is_empty();
            let asks = material.reflection.map_or(screen.everywhere && smooth, |own| own == Reflection::Screen);
            let look = Look {
                glossy: screen.enabled
                    && asks
                    && !features.intersects(Features::UNLIT | Features::LAMBERT | Features::TOON),
                mirror,
                features,
                taps: Taps::new(material, attributes.uv_sets, |map| {
                    (owner(map), models[owner(map)].places[map.texture].0)
                }),
                shader: material.shader.clone(),
                graph: material.extras.graph.clone(),
                images: material
                    .extras
                    .images
                    .iter()
                    .map(|&(name, model, texture)| (name, model, models[model].places[texture].0))
                    .collect(),
                refracts: role.refracts,
                texture_taps: if material.has(Slot::Color) && !material.foliage {
                    scene.render.texture_taps
                } else {
                    1
                },
                shadow_taps: scene.render.shadows.taps(),
                z_up: scene.up == UpAxis::Z,
            };
            records.extend(bytemuck::cast_slice::<_, [u32; 4]>(&material.extras.numbers));
            let (first, mut layers) = (records.len(), [0; 32]);
            material
                .maps
                .iter()
                .for_each(|(slot, map)| layers[*slot as usize] = models[owner(map)].places[map.texture].1 as u8);
            materials::write_record(&mut records, material, &factors_of(world, instance, features), features, layers);
            let batches =
                [instance.drawn, instance.finest].map(|mesh| counts.insert_full((mesh.model, look.clone()), 0).0);
            Dressed { batches, role, record: first..records.len() }
        };
        // The last use of each material, which the next is mostly like.
        let mut known: Vec<Option<(_, Dressed)>> = vec![None; layout.materials.len()];
        let mut others = std::collections::HashMap::new();
        let reuse = |(index, instance): (usize, &Instance)| {
            let is_mirror = layout.materials[instance.material].reflection == Some(Reflection::Planar);
            let mirror = is_mirror.then(|| mirrors::join(&mut mirrors, world, index));
            // The terrain's meshes are all alike.
            let mesh = if let Some(Feature::Patch(_)) = instance.feature { 0 } else { instance.finest.mesh };
            let key = (instance.material, MeshId { mesh, ..instance.finest }, instance.drawn.model, mirror);
            match &mut known[instance.material] {
                Some((own, dressed)) if *own == key => dressed.clone(),
                Some(_) => others.entry(key).or_insert_with(|| dress(instance, mirror)).clone(),
                empty => empty.insert((key, dress(instance, mirror))).1.clone(),
            }
        };
        let dressed: Vec<_> = layout.instances.iter().enumerate().map(reuse).collect();
        for [drawn, finest] in dressed.iter().map(|each| each.batches) {
            counts[drawn] += 1;
            counts[finest] += usize::from(finest != drawn);
        }

        let table = frame.table(&records)?;
        let batch = |((model, look), count): ((usize, Look), usize)| {
            let shared = Bindings::default()
                .bind("geometry", &models[model].geometry)
                .bind("materials", &table)
                .and(&scenery.bindings);
            let [bindings, cutout_bindings] = [true, false].map(|trilinear| {
                let image = |bindings: Bindings, &(name, model, array): &(_, usize, usize)| {
                    bindings
                        .bind(name, &[&models[model].undecoded, &models[model].arrays][usize::from(trilinear)][array])
                };
                let cheap = samplers.get(gpu, Sampling { wrap: [Wrap::Clamp; 2], nearest: false }, false);
                look.taps.0.iter().fold(
                    look.images.iter().fold(shared.clone().bind("cover_sampler", &cheap), image),
                    |bindings, tap| {
                        let ([maps, sampler, _], (owner, array)) = (tap.names(), tap.array);
                        let alpha_alone = !trilinear && tap.reading == Reading::Channel(3);
                        let array = &[&models[owner].arrays, &models[owner].undecoded][usize::from(alpha_alone)][array];
                        bindings.bind(maps, array).bind(sampler, &samplers.get(gpu, tap.sampling, trilinear))
                    },
                )
            });
            // The pieces of scenery come and go, and their shaders should not.
            let single = count == 1 && !look.features.intersects(Features::COPIES | Features::TERRAIN);
            Batch { model: models[model].clone(), look, bindings, cutout_bindings, single }
        };
        let batches = counts.into_iter().map(batch).collect();
        let triangles =
            layout.instances.iter().map(|it| u64::from(layout.mesh(it).triangles()) * u64::from(it.copies())).sum();
        let (object_ids, culled) = (&request.object_ids, Default::default());
        Ok(Self { world, models, batches, dressed, records, mirrors, object_ids, scenery, triangles, culled })
    }

    /// The shader of a batch, and what it binds. `lit` is `shade.wesl` with its lights chosen.
    pub fn shading(&self, batch: usize, lit: &Variant, multisampled: bool, blended: bool) -> (Variant, Bindings) {
        let Batch { look, single, bindings, .. } = &self.batches[batch];
        let picture = look
            .mirror
            .and_then(|mirror| self.mirrors[mirror].picture.get())
            .filter(|_| !lit.has("MIRRORED") && !lit.has("TRACED"));
        let variant = look.shading(lit.clone().flag("PLANAR", picture.is_some()), *single, multisampled, blended);
        (variant, picture.into_iter().fold(bindings.clone(), Bindings::and))
    }

    pub fn any_has(&self, features: Features) -> bool {
        self.batches.iter().any(|batch| batch.look.features.intersects(features))
    }

    /// The indices of the instances whose roles pass a test.
    pub fn having(&self, test: impl Fn(&Role) -> bool) -> impl Iterator<Item = usize> {
        (0..self.dressed.len()).filter(move |index| test(&self.dressed[*index].role))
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
    eye: Vec3,
    time: f32,
    from_camera: Vec4,
    floor: Vec4,
}

/// What shaders know of a view beside its geometry.
#[derive(Clone, Copy)]
pub struct ViewExtras {
    pub exposure: f32,
    /// The share of a pixel's width that textures are filtered over. Many samples each need less.
    pub footprint: f32,
    pub origin: [u32; 2],
    pub time: f32,
    /// Which of a frame's renders this is.
    pub sample: u32,
    /// Where the view is, from the camera.
    pub from_camera: Vec3,
}

impl Default for ViewExtras {
    fn default() -> Self {
        Self { exposure: 1.0, footprint: 1.0, origin: [0; 2], time: 0.0, sample: 0, from_camera: Vec3::ZERO }
    }
}

pub fn upload_view(frame: &Frame, view: &View, extras: ViewExtras) -> Buffer {
    let corner = view.on_plane(glam::DVec2::ZERO);
    frame.upload(&[ViewData {
        clip_from_world: view.clip_from_relative().as_mat4(),
        right: view.axes.x_axis.as_vec3().extend((extras.sample as f32 * 0.618_034).fract()),
        up: view.axes.y_axis.as_vec3().extend(0.0),
        forward: view.forward().as_vec3(),
        footprint: extras.footprint,
        plane: glam::dvec4(1.0 / view.focal.x, -1.0 / view.focal.y, corner.x, corner.y).as_vec4(),
        depth_terms: view.inverse_depth_terms(),
        orthographic: f32::from(u8::from(view.orthographic)),
        exposure: extras.exposure,
        size: view.size,
        origin: extras.origin,
        eye: view.position.as_vec3(),
        time: extras.time,
        from_camera: extras.from_camera.extend(0.0),
        floor: view.floor.map_or(Vec4::W, |floor| floor.with_w(floor.dot(view.position.extend(1.0))).as_vec4()),
    }])
}
