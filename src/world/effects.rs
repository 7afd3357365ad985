//! What the camera's effects need to know of a world: its lens, its tables and shaders, and what they mask.

use super::{Instance, Layout, Light, View, World};
use crate::assets::{Assets, Lut, LutSource, MAX_PARAMETERS, PostShader, Slide, SlideSource};
use crate::error::{Result, suggestion};
use crate::scene::{Fault, Focus, KeyPath, LightType, Mask, PostPass, Scene};
use glam::{DVec2, DVec3};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// A thin lens.
#[derive(Clone, Copy)]
pub struct Aperture {
    /// In metres.
    pub radius: f64,
    /// The depth that is sharp.
    pub focus: f64,
    pub blades: u32,
}

impl Aperture {
    pub fn of(layout: &Layout, view: &View) -> Option<Self> {
        let camera = &layout.scene.camera;
        let focal_length = camera.sensor_height.0 / 1e3 * view.focal.y / view.extent().y;
        let depth = |point: DVec3| (point - view.position).dot(view.forward());
        let focus = match &camera.focus {
            Some(Focus::Distance(metres)) => metres.0,
            Some(Focus::Point(point)) => depth((*point).into()),
            Some(Focus::Object(name)) => depth(layout.center(name)),
            None => view.subject,
        };
        let radius = focal_length / camera.aperture?.0 / 2.0;
        // What has passed behind the camera cannot be focused on.
        Some(Self { radius, focus: if focus > 0.0 { focus } else { f64::INFINITY }, blades: camera.blades })
    }

    /// The view from one of so many points, evenly over the opening, that leaves the plane of focus in place.
    pub fn view(&self, view: &View, index: u32, count: u32) -> View {
        let turn = (f64::from(index) * 0.381_966_011_25).fract();
        let rim = match f64::from(self.blades) {
            0.0 => DVec2::from_angle(turn * TAU),
            sides => {
                let corner = |number: f64| DVec2::from_angle(number * TAU / sides + PI / 2.0);
                corner((turn * sides).floor()).lerp(corner((turn * sides).floor() + 1.0), (turn * sides).fract())
            }
        };
        let offset = rim * self.radius * ((f64::from(index) + 0.5 * f64::from(index > 0)) / f64::from(count)).sqrt();
        let principal = view.principal + offset * view.focal * DVec2::new(1.0, -1.0) / self.focus;
        View { position: view.position + view.axes * offset.extend(0.0), principal, ..*view }
    }
}

/// The files, the built-in tables and the light that a scene's effects use.
#[derive(Clone, Default)]
pub struct Stock {
    pub look: Option<Arc<Lut>>,
    pub lut: Option<Arc<Lut>>,
    pub dirt: Option<Arc<Slide>>,
    pub shaders: Vec<Arc<PostShader>>,
    pub(super) shaft_light: Option<Light>,
}

impl Stock {
    pub fn new(scene: &Scene, assets: &Assets) -> Result<Self> {
        let (render, lut) = (&scene.render, |source| assets.lut(source));
        let dirt = render.bloom.dirt_map.clone().map_or(SlideSource::Dirt, |file| SlideSource::File(file.0, true));
        let shaders = render.passes.values().flat_map(|pass| &pass.shader).map(|file| assets.post_shader(&file.0));
        Ok(Self {
            look: render.grade.look.map(LutSource::Look).map(lut).transpose()?,
            lut: render.grade.lut.clone().map(|file| lut(LutSource::File(file.0))).transpose()?,
            dirt: (render.bloom.dirt_strength() > 0.0).then(|| assets.slide(dirt)).transpose()?,
            shaders: shaders.collect::<Result<_>>()?,
            shaft_light: None,
        })
    }

    pub fn check(&self, scene: &Scene) -> Result<(), Fault> {
        scene.render.passes.iter().zip(&self.shaders).try_for_each(|((name, pass), shader)| {
            let fault =
                |(key, why): (&str, String)| Fault::new(KeyPath::of(&["render", "passes", name, "params", key]), why);
            parameters(pass, shader).map(drop).map_err(fault)
        })
    }
}

/// In the order of the shader's. A colour for four numbers is opaque.
pub fn parameters<'a>(
    pass: &'a PostPass,
    shader: &'a PostShader,
) -> Result<[[f32; 4]; MAX_PARAMETERS], (&'a str, String)> {
    let known = || shader.parameters.iter().map(|(name, _)| name.as_str());
    if let Some(key) = pass.params.keys().find(|key| !known().any(|name| name == *key)) {
        return Err((key, format!("the shader's `Params` has no such member{}", suggestion(key, known()))));
    }
    let mut all = [[1.0; 4]; MAX_PARAMETERS];
    for ((name, count), vector) in shader.parameters.iter().zip(&mut all) {
        let given =
            pass.params.get(name).ok_or((name.as_str(), "is missing, and the shader needs it".into()))?.numbers();
        if given.len() != *count && (given.len(), *count) != (3, 4) {
            return Err((name, format!("has {} numbers, and the shader takes {count}", given.len())));
        }
        vector[..given.len()].copy_from_slice(given);
    }
    Ok(all)
}

impl Layout {
    fn material_name(&self, instance: &Instance) -> Option<&String> {
        let model = &self.models[instance.source];
        model.contents.material_names.get(model.parts.get(instance.part)?.material)
    }

    /// For each instance, a bit for each of [`Scene::masks`] that it is in.
    pub fn masked(&self) -> Vec<u32> {
        let masks = self.scene.masks();
        let is_in = |instance: &Instance, [objects, materials]: &Mask| {
            let mut carriers = super::lineage(&self.scene, instance).flat_map(|it| self.scene.objects.get_index(it));
            carriers.any(|(name, _)| objects.contains(name))
                || instance.object.and(self.material_name(instance)).is_some_and(|name| materials.contains(name))
        };
        let bits = |instance| masks.iter().zip(0..).map(|(mask, bit)| u32::from(is_in(instance, mask)) << bit).sum();
        self.instances.iter().map(bits).collect()
    }
}

/// Finds a material in a mask that no model has.
pub fn check_masks(scene: &Scene, assets: &Assets) -> Result<Result<(), Fault>> {
    let sources = scene.objects.values().filter_map(|object| object.source());
    let models: Vec<_> = sources.map(|source| assets.model(&source)).collect::<Result<_>>()?;
    let known = || models.iter().flat_map(|model| &model.contents.material_names).map(String::as_str);
    let paths = [vec!["thermal"]].into_iter().chain(scene.render.passes.keys().map(|name| vec!["passes", name]));
    Ok(scene.masks().into_iter().zip(paths).try_for_each(|([_, materials], path)| {
        let Some(name) = materials.iter().find(|name| !known().any(|own| own == *name)) else { return Ok(()) };
        let path = KeyPath::of(&[&["render"], &path[..], &["materials"]].concat());
        Err(Fault::new(path, format!("no model has a material `{name}`{}", suggestion(name, known()))))
    }))
}

impl World {
    /// The pixel that light shafts come from, and the cosine of its angle from the view's axis.
    pub fn shaft_source(&self) -> Option<(DVec2, f64)> {
        let (light, view) = (self.stock.shaft_light.as_ref()?, &self.view);
        let toward =
            if light.kind == LightType::Directional { -light.direction } else { light.position - view.position };
        let facing = if view.has_lens() { 1.0 } else { toward.normalize_or_zero().dot(view.forward()) };
        Some((view.pixel_of(view.position + toward)?, facing))
    }
}
