//! Where every object and mesh stands in one frame.

use super::pose::turn_of;
use super::{Feature, Light};
use crate::assets::{Assets, Bounds, Material, Mesh, Model, Relief};
use crate::error::Result;
use crate::land::Land;
use crate::scene::{EVERY, Object, PartName, Scene, Shape, Slot};
use glam::{DAffine3, DMat3, DQuat, DVec3, dvec3};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;
use std::sync::Arc;

/// With more instances than this, framing takes the corners of boxes in place of outlines.
const MAX_OUTLINES: usize = 1000;

/// From so many small shapes, they share one model. A model takes at most so many kinds.
const MANY_SHAPES: usize = 16;
const MOST_JOINED: usize = 256;

/// Indices into a layout's models, and into that model's meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId {
    pub model: usize,
    pub mesh: usize,
}

/// A mesh in the world.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The model that has its names and textures.
    pub source: usize,
    /// Posed and displaced, at full detail.
    pub finest: MeshId,
    pub drawn: MeshId,
    pub material: usize,
    pub transform: DAffine3,
    pub bounds: Bounds,
    /// Its index among its model's parts.
    pub part: usize,
    /// An index into the scene's objects; None for the ground and the scenery.
    pub object: Option<usize>,
    pub feature: Option<Feature>,
    /// With no object, its index among [`Scene::labels`].
    pub label: usize,
    /// Its glow stands for a lamp, which gives the light.
    pub bulb: bool,
}

impl Instance {
    pub fn is_ground(&self) -> bool {
        self.object.is_none() && self.feature.is_none()
    }

    /// How many times its mesh is drawn.
    pub fn copies(&self) -> u32 {
        if let Some(Feature::Clump { count, .. }) = self.feature { count } else { 1 }
    }

    /// Where a lamp is that a glowing shape is the bulb of. A panel's may be just in front of it.
    pub fn bulb_room(&self) -> Bounds {
        self.bounds.grown(0.05 * self.bounds.radius())
    }
}

#[derive(Clone)]
pub struct Layout {
    pub scene: Arc<Scene>,
    pub land: Option<Arc<Land>>,
    /// Each object's transform and whether it shows.
    pub(super) placed: Vec<(DAffine3, bool)>,
    /// Whether each object moves.
    moving: Vec<bool>,
    pub models: IndexMap<u64, Arc<Model>>,
    pub materials: Vec<Material>,
    pub instances: Vec<Instance>,
    /// The models' own lights, each with whether the scene gives its strength.
    pub lights: Vec<(Light, bool)>,
}

pub(super) fn local_transform(object: &Object) -> DAffine3 {
    let given = object.orientation.and_then(|turn| glam::DVec4::from(turn).try_normalize());
    let turn = given.map_or(turn_of(object.rotation), DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(object.scale.vector(), turn, object.position.into())
}

fn chained(scene: &Scene, object: Option<&Arc<Object>>) -> (DAffine3, bool) {
    let chain = std::iter::successors(object, |child| scene.objects.get(child.parent.as_ref()?));
    // Frames that are not rendered are not checked for cycles.
    chain
        .take(scene.objects.len())
        .fold((DAffine3::IDENTITY, true), |(inner, shown), link| (local_transform(link) * inner, shown && link.visible))
}

/// An object's transform and whether it shows, with no layout.
pub fn placement(scene: &Scene, name: Option<&String>) -> (DAffine3, bool) {
    chained(scene, name.and_then(|name| scene.objects.get(name)))
}

/// A shape's barrel (see `shapes::geometry`), and the matrix that gives its unit mesh its size.
fn shape_form(shape: Shape, object: &Object, upright: DMat3) -> (f32, DMat3) {
    let (radius, height) = (object.radius.map_or(0.5, |radius| radius.0), object.height.map(|height| height.0));
    let side = |index: usize| object.size.as_ref().map_or(1.0, |size| size[index].0);
    let sized = |size| upright * DMat3::from_diagonal(size);
    match shape {
        Shape::Sphere => (0.0, sized(DVec3::splat(radius))),
        Shape::Capsule => (height.map_or(2.0, |height| height / radius - 2.0) as f32, sized(DVec3::splat(radius))),
        Shape::Cylinder | Shape::Cone => (0.0, sized(dvec3(radius, height.unwrap_or(1.0), radius))),
        Shape::Plane => (0.0, sized(dvec3(side(0), 1.0, side(1)))),
        Shape::Box => (0.0, DMat3::from_diagonal(dvec3(side(0), side(1), side(2))) * upright),
    }
}

/// The mean length of a matrix's axes, by which a thickness grows.
fn mean_scale(axes: DMat3) -> f64 {
    (axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()) / 3.0
}

impl Layout {
    /// The scene must have passed `scene::check`.
    pub fn new(mut scene: Arc<Scene>, assets: &Assets) -> Result<Self> {
        let land = super::settle(&mut scene)?;
        let place = |object| chained(&scene, Some(object));
        let moves = |entry| {
            let mut chain = std::iter::successors(Some(entry), |(_, child): &(&String, &Arc<Object>)| {
                scene.objects.get_key_value(child.parent.as_ref()?)
            });
            let own = |(name, object): (&String, &Arc<Object>)| {
                let turns = object.billboard.is_some() || object.screen_size.is_some();
                object.moving.or((turns || object.is_animated() || scene.moved.contains(name)).then_some(true))
            };
            chain.find_map(own).unwrap_or(false)
        };
        let (placed, moving) = (scene.objects.values().map(place).collect(), scene.objects.iter().map(moves).collect());
        let (models, materials, instances, lights) = Default::default();
        let mut layout = Self { scene: scene.clone(), land, placed, moving, models, materials, instances, lights };

        // The first material of each model, where objects use them as they are.
        let mut shared = HashMap::new();
        for (index, object) in scene.objects.values().enumerate() {
            if let Some(source) = object.source() {
                let added = layout.add_model(&assets.model(&source)?, index, &mut shared, assets);
                added.map_err(|error| error.at(crate::Origin::File(source.file.0)))?;
            } else if let Some(arrays) = &object.mesh {
                layout.add_model(&assets.mesh(arrays), index, &mut shared, assets)?;
            } else if let Some(field) = &object.heightfield {
                for tile in super::fields::tiles(field, assets) {
                    layout.add_model(&tile, index, &mut shared, assets)?;
                }
            } else if let (Some(shape), (transform, true)) = (object.shape, layout.placed[index]) {
                let (barrel, form) = shape_form(shape, object, scene.up.upright());
                let plain = Material { double_sided: shape == Shape::Plane, ..Material::default() };
                let mut material = layout.changed(plain, &object.material, &|_| None, assets)?;
                // It is given in metres, and read in the units of the mesh.
                material.factors.thickness /= mean_scale(form) as f32;
                layout.materials.push(material);
                let model = assets.shape(shape, barrel, object.segments);
                let instance =
                    layout.instance(&model, 0, layout.materials.len() - 1, transform * DAffine3::from_mat3(form));
                let overlays = layout.overlays(object, EVERY, instance.material, &|_| None, assets)?;
                layout.add(Instance { object: Some(index), ..instance }, &overlays, assets)?;
            }
        }
        layout.join_shapes(assets);
        layout.add_helpers(assets)?;
        Ok(layout)
    }

    /// Each model is shaded apart, and every length of capsule is one. Planes stay apart, since they cover most pixels.
    fn join_shapes(&mut self, assets: &Assets) {
        let is_small = |index: &usize| {
            let instance = &self.instances[*index];
            instance.finest.model == instance.source && self.shape(instance).is_some_and(|shape| shape != Shape::Plane)
        };
        let small: Vec<_> = (0..self.instances.len()).filter(is_small).collect();
        let kinds: IndexSet<_> = small.iter().map(|index| self.instances[*index].source).collect();
        if small.len() < MANY_SHAPES || kinds.len() < 2 {
            return;
        }
        let mut places = HashMap::new();
        for kinds in Vec::from_iter(kinds).chunks(MOST_JOINED) {
            let joined = assets.joined(&Vec::from_iter(kinds.iter().map(|kind| &self.models[*kind])));
            let mut next = MeshId { model: self.model_index(&joined), mesh: 0 };
            for kind in kinds {
                places.insert(*kind, next);
                next.mesh += self.models[*kind].geometry.meshes.len();
            }
        }
        for index in small {
            let instance = &mut self.instances[index];
            let place = places[&instance.source];
            (instance.source, instance.finest, instance.drawn) = (place.model, place, place);
        }
    }

    pub fn model_index(&mut self, model: &Arc<Model>) -> usize {
        let entry = self.models.entry(model.id);
        let index = entry.index();
        entry.or_insert_with(|| model.clone());
        index
    }

    /// Of no object, and with no bounds until it is added.
    pub(super) fn instance(
        &mut self,
        model: &Arc<Model>,
        mesh: usize,
        material: usize,
        transform: DAffine3,
    ) -> Instance {
        let finest = MeshId { model: self.model_index(model), mesh };
        Instance {
            source: finest.model,
            finest,
            drawn: finest,
            material,
            transform,
            bounds: Bounds::EMPTY,
            part: 0,
            object: None,
            feature: None,
            label: 0,
            bulb: false,
        }
    }

    /// Adds it, and again with each of the materials that lie over it.
    pub(super) fn add(&mut self, mut instance: Instance, overlays: &[usize], assets: &Assets) -> Result<()> {
        let (axes, material, finest) =
            (instance.transform.matrix3, &self.materials[instance.material], instance.finest);
        let sides = [axes.x_axis.cross(axes.y_axis), axes.y_axis.cross(axes.z_axis), axes.z_axis.cross(axes.x_axis)];
        // Scaled to a point or a line, it has no area to draw.
        if sides == [DVec3::ZERO; 3] {
            return Ok(());
        }
        let raised = material.factors.displacement != 0.0 && !self.mesh_of(finest).attributes.is_strokes();
        if let Some((file, map)) = material.heights.as_ref().zip(material.maps.get(&Slot::Height)).filter(|_| raised) {
            if self.mesh_of(finest).attributes.uv_sets == 0 {
                return Err(crate::Error::in_file(&file.0, "the mesh that it displaces has no UVs"));
            }
            // Rounded, so that a turn does not make a new mesh.
            let scale = [0, 1, 2]
                .map(|axis| f32::from_bits(((axes.col(axis).length().max(1e-9) as f32).to_bits() + 128) & !255));
            let (metres, triangles) = (material.factors.displacement, material.factors.displacement_triangles as usize);
            let relief = Relief { placement: map.placement, metres, triangles, scale: scale.into() };
            let model = assets.displaced(&self.models[finest.model], finest.mesh, file, &relief)?;
            instance.finest = MeshId { model: self.model_index(&model), mesh: 0 };
        }
        instance.drawn = instance.finest;
        instance.bounds = self.mesh(&instance).bounds.transformed(&instance.transform);
        if instance.bounds.radius().is_finite() {
            let materials = [instance.material].into_iter().chain(overlays.iter().copied());
            self.instances.extend(materials.map(|material| Instance { material, ..instance }));
        }
        Ok(())
    }

    pub fn mesh_of(&self, id: MeshId) -> &Mesh {
        &self.models[id.model].geometry.meshes[id.mesh]
    }

    /// At full detail.
    pub fn mesh(&self, instance: &Instance) -> &Mesh {
        self.mesh_of(instance.finest)
    }

    pub fn shape(&self, instance: &Instance) -> Option<Shape> {
        self.scene.objects[instance.object?].shape
    }

    pub fn transform(&self, name: &str) -> DAffine3 {
        self.placement(name).0
    }

    pub fn placement(&self, name: &str) -> (DAffine3, bool) {
        self.placed[self.scene.objects.get_index_of(name).expect("references are checked")]
    }

    /// The placement of a parent, if there is one.
    pub fn carrier(&self, parent: &Option<String>) -> (DAffine3, bool) {
        parent.as_ref().map_or((DAffine3::IDENTITY, true), |name| self.placement(name))
    }

    /// Of the object of that number, if any.
    pub fn moves(&self, object: Option<usize>) -> bool {
        object.is_some_and(|object| self.moving[object])
    }

    /// Whether an instance is part of an object, or of one that it carries.
    pub fn belongs_to(&self, instance: &Instance, object: usize) -> bool {
        super::viewed::lineage(&self.scene, instance).any(|own| own == object)
    }

    /// Of the objects and the terrain.
    pub fn bounds(&self) -> Bounds {
        let objects = self.instances.iter().filter(|instance| instance.object.is_some());
        objects.map(|instance| instance.bounds).chain(self.land_bounds()).collect()
    }

    /// With room for what stands on it. They are the same in every view.
    pub fn land_bounds(&self) -> Option<Bounds> {
        let upright = DAffine3::from_mat3(self.scene.up.upright());
        Some(self.land.as_ref()?.bounds)
            .filter(|all| !all.is_empty())
            .map(|all| all.grown(0.01 * all.radius()).transformed(&upright))
    }

    /// The altitude from which the weather's heights count.
    pub fn datum(&self) -> f64 {
        self.land.as_ref().map_or(0.0, |land| land.datum)
    }

    /// The height of the highest thing, as the weather counts heights; or 0.
    pub fn highest(&self) -> f32 {
        Some(self.bounds())
            .filter(|all| !all.is_empty())
            .map_or(0.0, |all| (all.support(self.scene.up.vector()) - self.datum()) as f32)
    }

    /// The indices of the instances of an object and its descendants, or of all objects; of one part, if given.
    pub fn chosen<'a>(&'a self, name: Option<&'a str>, part: Option<&'a PartName>) -> impl Iterator<Item = usize> {
        let objects = &self.scene.objects;
        (0..self.instances.len()).filter(move |index| {
            let instance = &self.instances[*index];
            let own = instance.object.and_then(|index| objects.get_index(index)).map(|(name, _)| name);
            let mut ancestors = std::iter::successors(own, |child| objects[*child].parent.as_ref());
            ancestors.any(|ancestor| name.is_none_or(|name| ancestor == name))
                && part.is_none_or(|part| match part {
                    PartName::Number(number) => instance.part == *number as usize,
                    PartName::Node(node) => self.part_name(instance) == Some(node),
                })
        })
    }

    pub fn part_name(&self, instance: &Instance) -> Option<&String> {
        let model = &self.models[instance.source];
        model.tree.nodes[model.parts.get(instance.part)?.node].name.as_ref()
    }

    fn family<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Instance> {
        self.chosen(Some(name), None).map(|index| &self.instances[index])
    }

    /// Points whose hull is close to an instance's.
    pub fn hull<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = DVec3> {
        let outline = self.models[instance.finest.model].geometry.outline(instance.finest.mesh);
        outline.iter().map(|point| instance.transform.transform_point3(*point))
    }

    /// The middle of an object and its descendants, or its origin if they have no meshes.
    pub fn center(&self, name: &str) -> DVec3 {
        let bounds: Bounds = self.family(name).map(|instance| instance.bounds).collect();
        if bounds.is_empty() { self.transform(name).translation } else { bounds.center() }
    }

    /// Points whose hull holds an object, or else the scene without the floors and walls around it.
    pub fn outline(&self, name: Option<&String>) -> Vec<DVec3> {
        let mut subject: Vec<_> = match name {
            Some(name) => self.family(name).collect(),
            None => self.instances.iter().filter(|instance| instance.object.is_some()).collect(),
        };
        let is_floor = |instance: &&Instance| {
            self.shape(instance) == Some(Shape::Plane) && super::viewed::around(self, instance).next().is_none()
        };
        if name.is_none() && !subject.iter().all(is_floor) {
            subject.retain(|instance| !is_floor(instance));
        }
        if let Some(land) = self.land.as_ref().filter(|_| name.is_none() && subject.is_empty()) {
            return land.survey(24).into_iter().map(|point| self.scene.up.upright() * point).collect();
        }
        if subject.is_empty() {
            return name.map(|name| self.transform(name).translation).into_iter().collect();
        }
        let turning = |instance: &&Instance| super::viewed::around(self, instance).next().is_some();
        let (turning, subject): (Vec<_>, Vec<_>) = subject.into_iter().partition(turning);
        let swept = turning.into_iter().flat_map(|instance| super::viewed::around(self, instance));
        if subject.len() > MAX_OUTLINES {
            return subject.iter().flat_map(|instance| instance.bounds.corners()).chain(swept).collect();
        }
        subject.into_iter().flat_map(|instance| self.hull(instance)).chain(swept).collect()
    }
}
