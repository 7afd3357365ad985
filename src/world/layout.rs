//! Where every object and mesh stands in one frame.

use super::edits::{self, Edited};
use crate::assets::{Alpha, Assets, Bounds, Material, Mesh, Model};
use crate::error::Result;
use crate::scene::{self, Object, PartName, Scene, Shape};
use glam::{Affine2, DAffine3, DMat3, DQuat, DVec3, Vec2, dvec3};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::sync::Arc;

/// With more instances than this, framing takes the corners of boxes in place of outlines.
const MAX_OUTLINES: usize = 1000;

/// A mesh in the world.
#[derive(Clone, Debug)]
pub struct Instance {
    pub model: usize,
    pub mesh: usize,
    /// The mesh at full detail.
    pub finest_mesh: usize,
    pub material: usize,
    pub transform: DAffine3,
    pub bounds: Bounds,
    /// Its index among its model's parts.
    pub part: usize,
    /// An index into the scene's objects; None for the ground.
    pub object: Option<usize>,
}

#[derive(Clone)]
pub struct Layout {
    pub scene: Arc<Scene>,
    /// Each object's transform and whether it shows.
    placed: Vec<(DAffine3, bool)>,
    pub models: IndexMap<u64, Arc<Model>>,
    pub materials: Vec<Material>,
    pub instances: Vec<Instance>,
}

fn local_transform(object: &Object) -> DAffine3 {
    let given = object.orientation.and_then(|turn| glam::DVec4::from(turn).try_normalize());
    let turn = given.map_or(edits::turn_of(object.rotation), DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(object.scale.vector(), turn, object.position.into())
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

fn overridden(mut material: Material, given: &scene::Material) -> Material {
    material.color = given.color.map_or(material.color, |color| color.rgb().extend(material.color.w));
    material.color *= given.tint.map_or(glam::Vec3::ONE, scene::Color::rgb).extend(1.0);
    material.metallic = given.metallic.map_or(material.metallic, |metallic| metallic.0);
    material.roughness = given.roughness.map_or(material.roughness, |roughness| roughness.0);
    material.emissive =
        given.emissive.map_or(material.emissive, scene::Color::rgb) * given.emissive_strength.unwrap_or(1.0);
    material.unlit = given.unlit.unwrap_or(material.unlit);
    material.double_sided = given.double_sided.unwrap_or(material.double_sided);
    material.checker = given
        .checker
        .as_ref()
        .map(|checker| {
            (checker.color.rgb(), Affine2::from_scale(Vec2::from(checker.squares.map(|count| count.0 as f32))))
        })
        .or(material.checker);
    material.shadow_catcher = given.shadow_catcher.unwrap_or(material.shadow_catcher);
    match (given.opacity, material.alpha) {
        _ if material.shadow_catcher => material.alpha = Alpha::Opaque,
        (Some(opacity), Alpha::Blend | Alpha::Fade) => material.color.w = opacity.0,
        (Some(opacity), Alpha::Mask { .. }) if opacity.0 < 1.0 => {
            (material.color.w, material.alpha) = (opacity.0, Alpha::Blend)
        }
        (Some(opacity), _) if opacity.0 < 1.0 => (material.color.w, material.alpha) = (opacity.0, Alpha::Fade),
        _ => {}
    }
    material
}

impl Layout {
    /// The scene must have passed `scene::check`.
    pub fn new(scene: Arc<Scene>, assets: &Assets) -> Result<Self> {
        let place = |object: &Arc<Object>| {
            let chain = std::iter::successors(Some(object), |child| scene.objects.get(child.parent.as_ref()?));
            chain.fold((DAffine3::IDENTITY, true), |(inner, shown), link| {
                (local_transform(link) * inner, shown && link.visible)
            })
        };
        let placed = scene.objects.values().map(place).collect();
        let (models, materials, instances) = Default::default();
        let mut layout = Self { scene: scene.clone(), placed, models, materials, instances };

        let upright = scene.up.upright();
        // The first material of each model, where objects use them as they are.
        let mut shared = HashMap::new();
        for (index, object) in scene.objects.values().enumerate() {
            let (transform, true) = layout.placed[index] else { continue };
            let first_material = layout.materials.len();
            if let Some(shape) = object.shape {
                let (barrel, form) = shape_form(shape, object, upright);
                let plain = Material { double_sided: shape == Shape::Plane, ..Material::default() };
                let material = layout.changed(plain, &object.material, assets)?;
                layout.materials.push(material);
                layout.add(
                    &assets.shape(shape, barrel),
                    0,
                    first_material,
                    transform * DAffine3::from_mat3(form),
                    (Some(index), 0),
                );
            } else if let Some(source) = object.source() {
                let model = assets.model(&source)?;
                let as_is = object.material == scene::Material::default() && object.materials.is_empty();
                let first = if as_is { *shared.entry(model.id).or_insert(first_material) } else { first_material };
                let unshared =
                    model.materials.iter().zip(&model.contents.material_names).filter(|_| first == first_material);
                for (own, name) in unshared {
                    let mut changes = [&object.material].into_iter().chain(object.materials.get(name));
                    let material = changes.try_fold(own.clone(), |own, given| layout.changed(own, given, assets))?;
                    layout.materials.push(material);
                }
                layout.add_parts(&model, index, first, assets)?;
            }
        }
        Ok(layout)
    }

    /// The model's materials, as the object has them, start at `first_material`.
    fn add_parts(&mut self, model: &Arc<Model>, index: usize, first_material: usize, assets: &Assets) -> Result<()> {
        let (object, upright) = (self.scene.objects[index].clone(), self.scene.up.upright());
        let transform = self.placed[index].0 * DAffine3::from_mat3(upright);
        let (edited, mut painted) = (edits::of_nodes(model, &object, upright), HashMap::new());
        for (number, part) in model.parts.iter().enumerate() {
            let edit = part.node.and_then(|node| edited.get(node)).unwrap_or(&Edited::NONE);
            let own = first_material + part.material;
            let material = edit.painted_by.map_or(own, |by| *painted.entry((by, own)).or_insert(self.materials.len()));
            if let Some(given) = edit.painted_by.and_then(|by| object.parts[by].material.as_ref())
                && material == self.materials.len()
            {
                let changed = self.changed(self.materials[own].clone(), given, assets)?;
                self.materials.push(changed);
            }
            if edit.visible {
                self.add(
                    model,
                    part.mesh,
                    material,
                    transform * edit.transform * part.transform,
                    (Some(index), number),
                );
            }
        }
        Ok(())
    }

    fn changed(&mut self, mut material: Material, given: &scene::Material, assets: &Assets) -> Result<Material> {
        if given.weathering != scene::Weathering::default() {
            material = self.weathered(material, &given.weathering, Affine2::IDENTITY, assets)?;
        }
        Ok(overridden(material, given))
    }

    /// `placement` takes texture coordinates to the mask's.
    pub fn weathered(
        &mut self,
        material: Material,
        given: &scene::Weathering,
        placement: Affine2,
        assets: &Assets,
    ) -> Result<Material> {
        let mask = given.mask.as_ref().map(|file| assets.mask(&file.0)).transpose()?;
        Ok(Material {
            weathering: glam::Vec3::new(given.wetness.0, given.puddles.0, given.snow.0),
            porosity: given.porosity.map(|porosity| porosity.0),
            weather_mask: mask.map(|mask| (self.models.insert_full(mask.id, mask).0, placement)),
            ..material
        })
    }

    pub fn add(
        &mut self,
        model: &Arc<Model>,
        mesh: usize,
        material: usize,
        transform: DAffine3,
        (object, part): (Option<usize>, usize),
    ) {
        // Scaled to a point or a line, it has no area to draw.
        let axes = transform.matrix3;
        if [axes.x_axis.cross(axes.y_axis), axes.y_axis.cross(axes.z_axis), axes.z_axis.cross(axes.x_axis)]
            == [DVec3::ZERO; 3]
        {
            return;
        }
        let bounds = model.geometry.meshes[mesh].bounds.transformed(&transform);
        let entry = self.models.entry(model.id);
        let index = entry.index();
        entry.or_insert_with(|| model.clone());
        self.instances.push(Instance {
            model: index,
            mesh,
            finest_mesh: mesh,
            material,
            transform,
            bounds,
            part,
            object,
        });
    }

    pub fn mesh(&self, instance: &Instance) -> &Mesh {
        &self.models[instance.model].geometry.meshes[instance.mesh]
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

    /// Of everything but the ground.
    pub fn bounds(&self) -> Bounds {
        self.instances.iter().filter(|instance| instance.object.is_some()).map(|instance| instance.bounds).collect()
    }

    /// The height of the highest object, or 0.
    pub fn highest(&self) -> f32 {
        Some(self.bounds()).filter(|all| !all.is_empty()).map_or(0.0, |all| all.support(self.scene.up.vector()) as f32)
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
        let model = &self.models[instance.model];
        model.nodes[model.parts.get(instance.part)?.node?].name.as_ref()
    }

    fn family<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Instance> {
        self.chosen(Some(name), None).map(|index| &self.instances[index])
    }

    /// Points whose hull is close to an instance's.
    pub fn hull<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = DVec3> {
        let outline = self.models[instance.model].geometry.outline(instance.finest_mesh);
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
        if name.is_none() && subject.iter().any(|instance| self.shape(instance) != Some(Shape::Plane)) {
            subject.retain(|instance| self.shape(instance) != Some(Shape::Plane));
        }
        if subject.is_empty() {
            return name.map(|name| self.transform(name).translation).into_iter().collect();
        }
        if subject.len() > MAX_OUTLINES {
            return subject.iter().flat_map(|instance| instance.bounds.corners()).collect();
        }
        subject.into_iter().flat_map(|instance| self.hull(instance)).collect()
    }
}
