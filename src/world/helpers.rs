//! Helpers: point clouds, markers, axes, frusta, lines, trails and collision shapes.

use super::anchor::{anchor, posed};
use super::layout::local_transform;
use super::{Instance, Layout, View};
use crate::assets::{Assets, Material, Model};
use crate::error::Result;
use crate::scene::{self, Color, Helper, HelperType, MeshArrays, Mount, Scene, Shape, Topology};
use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, DVec4, Vec3};
use std::collections::HashMap;
use std::sync::Arc;

const AMBER: Color = Color([1.0, 0.45, 0.02]);
const BLUE: Color = Color([0.02, 0.25, 1.0]);
const GREEN: Color = Color([0.05, 0.8, 0.25]);
const AXIS_COLORS: [[f32; 3]; 3] = [[0.85, 0.03, 0.03], [0.03, 0.6, 0.05], [0.02, 0.12, 0.9]];
const VEIL: f32 = 0.35;
const SEGMENTS: u32 = 24;
/// Along each side of a frustum's end, which a lens bends.
const OUTLINE_STEPS: u32 = 16;

/// Where a helper is, on its parent or on a part of that.
pub fn place_of(scene: &Scene, name: &str, assets: &Assets) -> Result<DAffine3> {
    let object = &scene.objects[name];
    let part = object.helper.as_ref().and_then(|helper| helper.part.clone());
    Ok(match object.parent.clone().filter(|_| part.is_some()) {
        Some(parent) => anchor(scene, &Mount { object: parent, part }, assets)? * local_transform(object),
        None => super::layout::placement(scene, Some(&name.into())).0,
    })
}

/// Of each of so many points. With no values, a line changes toward its start.
fn colors(helper: &Helper, count: usize) -> Vec<Color> {
    let from = helper.color.unwrap_or(if helper.values.is_some() { BLUE } else { AMBER });
    let to = helper.to_color.unwrap_or(if helper.values.is_some() { AMBER } else { from });
    let value = |index: usize| match &helper.values {
        Some(values) => values[index].clamp(0.0, 1.0),
        None if matches!(helper.r#type, Some(HelperType::Line | HelperType::Trail)) => {
            1.0 - index as f32 / (count - 1).max(1) as f32
        }
        None => 0.0,
    };
    let blend = |index| Color(from.rgb().lerp(to.rgb(), (value(index) * 255.0).round() / 255.0).into());
    helper.colors.clone().unwrap_or_else(|| (0..count).map(blend).collect())
}

/// The pairs of points along a line.
fn joined(count: usize, closed: bool) -> Vec<u32> {
    (1..count + usize::from(closed)).flat_map(|end| [end - 1, end % count]).map(|index| index as u32).collect()
}

struct Drawing<'a> {
    layout: &'a mut Layout,
    assets: &'a Assets,
    object: usize,
    helper: &'a Helper,
    /// By colour.
    materials: HashMap<[u32; 3], usize>,
}

impl Drawing<'_> {
    /// The object's own `material` lies over it.
    fn material(&mut self, color: Color, plain: Material) -> Result<usize> {
        if let Some(known) = self.materials.get(&color.0.map(f32::to_bits)) {
            return Ok(*known);
        }
        let (mut plain, scene) = (plain, self.layout.scene.clone());
        plain.factors.color = color.rgb();
        plain.factors.stroke_width = self.helper.width.map_or(3.0, |width| width.0 as f32);
        let given: &scene::Material = &scene.objects[self.object].material;
        let material = self.layout.changed(plain, given, &|_| None, self.assets)?;
        self.layout.materials.push(Material { helper: true, ..material });
        Ok(*self.materials.entry(color.0.map(f32::to_bits)).or_insert(self.layout.materials.len() - 1))
    }

    fn add(&mut self, (model, mesh): (&Arc<Model>, usize), material: usize, transform: DAffine3) -> Result<()> {
        let instance = self.layout.instance(model, mesh, material, transform);
        self.layout.add(Instance { object: Some(self.object), ..instance }, &[], self.assets)
    }

    /// Lines between pairs of the positions; or without those, points.
    fn strokes(&mut self, positions: Vec<[f32; 3]>, pairs: Option<Vec<u32>>, transform: DAffine3) -> Result<()> {
        if pairs.as_ref().map_or(positions.len(), Vec::len) == 0 {
            return Ok(());
        }
        let (mode, colors) =
            (if pairs.is_some() { Topology::Lines } else { Topology::Points }, colors(self.helper, positions.len()));
        let model = self.assets.mesh(&MeshArrays { positions, indices: pairs, colors, mode, ..MeshArrays::default() });
        let material = self.material(Color::WHITE, Material { unlit: true, ..Material::default() })?;
        self.add((&model, 0), material, transform)
    }

    /// A shape that fills the unit cube, with +Y up.
    fn solid(&mut self, shape: Shape, color: Color, transform: DAffine3) -> Result<()> {
        let (barrel, scale) = match shape {
            Shape::Box | Shape::Plane => (0.0, DVec3::ONE),
            Shape::Sphere => (0.0, DVec3::splat(0.5)),
            Shape::Capsule => (2.0, DVec3::splat(0.25)),
            Shape::Cylinder | Shape::Cone => (0.0, DVec3::new(0.5, 1.0, 0.5)),
        };
        let material = self.material(color, Material { double_sided: shape == Shape::Plane, ..Material::default() })?;
        self.add(
            (&self.assets.shape(shape, barrel, Some(SEGMENTS)), 0),
            material,
            transform * DAffine3::from_scale(scale),
        )
    }

    fn markers(&mut self, placed: DAffine3) -> Result<()> {
        let (helper, upright) = (self.helper, self.layout.scene.up.upright());
        let (points, size) = (helper.points.as_deref().unwrap_or_default(), helper.size.map_or(0.1, |size| size.0));
        for (index, (point, color)) in points.iter().zip(colors(helper, points.len())).enumerate() {
            let turn = helper.orientations.as_ref().and_then(|turns| DVec4::from(turns[index]).try_normalize());
            let axes = turn.map_or(DMat3::IDENTITY, |turn| DMat3::from_quat(DQuat::from_vec4(turn))) * upright * size;
            let own = DAffine3::from_mat3_translation(axes, Vec3::from(*point).as_dvec3());
            self.solid(helper.shape.unwrap_or(Shape::Sphere), color, placed * own)?;
        }
        Ok(())
    }

    fn axes(&mut self, placed: DAffine3) -> Result<()> {
        let length = self.helper.size.map_or(0.25, |size| size.0);
        for (axis, color) in DVec3::AXES.into_iter().zip(AXIS_COLORS) {
            for (shape, middle, span, width) in [(Shape::Cylinder, 0.39, 0.78, 0.05), (Shape::Cone, 0.89, 0.22, 0.14)] {
                let (size, turn) = (DVec3::new(width, span, width) * length, DQuat::from_rotation_arc(DVec3::Y, axis));
                let own = DAffine3::from_scale_rotation_translation(size, turn, axis * middle * length);
                self.solid(shape, Color(color), placed * own)?;
            }
        }
        Ok(())
    }

    fn collisions(&mut self, robot: &str) -> Result<()> {
        let (model, nodes) = posed(&self.layout.scene, robot, self.assets)?;
        let mut veil = Material::default();
        veil.factors.opacity = VEIL;
        let material = self.material(self.helper.color.unwrap_or(GREEN), veil)?;
        if model.collisions.is_empty() {
            return Err(crate::Error::input(format!("the model of `{robot}` has no collision shapes to show")));
        }
        model
            .collisions
            .iter()
            .try_for_each(|part| self.add((&model, part.mesh), material, nodes[part.node] * part.transform))
    }

    fn frustum(&mut self, view: &View) -> Result<()> {
        let (length, count) = (self.helper.size.map_or(0.5, |size| size.0), 4 * OUTLINE_STEPS as usize);
        let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y, DVec2::ZERO].map(|corner| corner * view.extent());
        let on_edge = |step: u32| {
            let (side, share) =
                ((step / OUTLINE_STEPS) as usize, f64::from(step % OUTLINE_STEPS) / f64::from(OUTLINE_STEPS));
            let pixel = corners[side].lerp(corners[side + 1], share);
            // A fisheye's picture ends at its circle.
            let inward = (0..=256).map(|step| pixel.lerp(view.principal, f64::from(step) / 256.0));
            inward.filter_map(|pixel| view.ray(pixel)).next().unwrap_or([view.position, view.forward()])
        };
        let rays: Vec<_> = (0..count as u32).map(on_edge).collect();
        let depth_of =
            |way: DVec3| if let super::Optics::Distorted(..) = view.optics { way.dot(view.forward()) } else { 1.0 };
        let ends = [length, 0.0]
            .into_iter()
            .flat_map(|along| rays.iter().map(move |[start, way]| start + way * along / depth_of(*way)));
        let edges =
            (0..count as u32).step_by(OUTLINE_STEPS as usize).flat_map(|corner| [corner, corner + count as u32]);
        let pairs = joined(count, true).into_iter().chain(edges).collect();
        let positions = ends.map(|point| (point - view.position).as_vec3().into()).collect();
        self.strokes(positions, Some(pairs), DAffine3::from_translation(view.position))
    }
}

impl Layout {
    /// Draws each helper that shows, of the kinds that `draw` knows.
    fn draw_helpers(
        &mut self,
        assets: &Assets,
        mut draw: impl FnMut(&mut Drawing, &str, HelperType) -> Result<()>,
    ) -> Result<()> {
        let scene = self.scene.clone();
        for (object, (name, settings)) in scene.objects.iter().enumerate().filter(|_| scene.shows_helpers()) {
            if let Some((helper, kind)) = settings.helper.as_ref().and_then(|it| Some((it, it.r#type?)))
                && self.placed[object].1
            {
                draw(&mut Drawing { layout: self, assets, object, helper, materials: HashMap::new() }, name, kind)?;
            }
        }
        Ok(())
    }

    /// Those that need only the present scene. Objects that are helpers themselves are laid out already.
    pub(super) fn add_helpers(&mut self, assets: &Assets) -> Result<()> {
        let scene = self.scene.clone();
        let is_helper =
            |instance: &Instance| instance.object.is_some_and(|object| scene.objects[object].helper.is_some());
        self.instances.retain(|instance| scene.shows_helpers() || !is_helper(instance));
        for instance in self.instances.iter_mut().filter(|instance| is_helper(instance)) {
            let object = &scene.objects[instance.object.expect("a helper is an object")];
            let mut material = Material { helper: true, ..self.materials[instance.material].clone() };
            if let Some(helper) = object.helper.as_ref().filter(|helper| helper.r#type == Some(HelperType::Collision)) {
                material.factors.color = helper.color.or(object.material.color).unwrap_or(GREEN).rgb();
                material.factors.opacity = object.material.opacity.map_or(VEIL, |opacity| opacity.0);
            }
            instance.material = self.materials.len();
            self.materials.push(material);
        }
        self.draw_helpers(assets, |drawing, name, kind| {
            let (placed, object) = (place_of(&scene, name, assets)?, &scene.objects[name]);
            let points = || drawing.helper.points.clone().unwrap_or_default();
            match kind {
                HelperType::Points => drawing.strokes(points(), None, placed),
                HelperType::Line => {
                    let (points, closed) = (points(), drawing.helper.closed == Some(true));
                    let pairs = joined(points.len(), closed && points.len() > 2);
                    drawing.strokes(points, Some(pairs), placed)
                }
                HelperType::Markers => drawing.markers(placed),
                HelperType::Axes => drawing.axes(placed),
                HelperType::Collision if !object.has_form() => {
                    drawing.collisions(object.parent.as_ref().expect("checked"))
                }
                _ => Ok(()),
            }
        })
    }

    /// `view_of` solves a named camera, and `trail_of` gives where a helper was in so many seconds before now.
    pub fn add_late_helpers(
        &mut self,
        view_of: impl Fn(&Self, &str) -> Result<View>,
        mut trail_of: impl FnMut(&str, f64) -> Result<Vec<DVec3>>,
        assets: &Assets,
    ) -> Result<()> {
        let scene = self.scene.clone();
        self.draw_helpers(assets, |drawing, name, _| {
            // A camera would see its own from within.
            if let Some(camera) = drawing.helper.camera.as_ref().filter(|camera| scene.sensor.as_ref() != Some(camera))
            {
                drawing.frustum(&view_of(drawing.layout, camera)?)?;
            }
            let Some(duration) = drawing.helper.trail_duration() else { return Ok(()) };
            let (mut points, now) = (trail_of(name, duration)?, place_of(&scene, name, assets)?.translation);
            points.push(now);
            points.dedup();
            let positions = points.iter().map(|point| (point - now).as_vec3().into()).collect();
            drawing.strokes(positions, Some(joined(points.len(), false)), DAffine3::from_translation(now))
        })
    }
}
