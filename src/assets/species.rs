//! What a scatter copies: a plant or a model, in ever simpler forms.

use super::mesh_data::{MeshData, one_set};
use super::plants::{self, Piece};
use super::{Assets, Bounds, Content, Geometry, Map, Material, Model, Reading, Texture, impostor};
use crate::error::{Error, Result};
use crate::scene::{AlphaMode, Blend, ModelSource, Plant, Slot};
use glam::{DAffine3, Vec3};
use std::sync::Arc;

const VARIANTS: u32 = 4;
/// The sizes in pixels at which a model takes simpler meshes, and last its impostor.
const MODEL_STEPS: [f64; 3] = [400.0, 130.0, 44.0];
/// The most pixels by which those meshes may stray.
const MODEL_ERROR: f64 = 0.6;
/// A model with fewer is cheaper than its impostor.
const FEW_TRIANGLES: u32 = 40;

/// A mesh in its place within a copy.
#[derive(Clone)]
pub struct Limb {
    pub model: Arc<Model>,
    pub mesh: usize,
    pub material: usize,
    pub transform: DAffine3,
}

pub struct Form {
    /// It is used while the copy's longest side spans more pixels than this.
    pub pixels: f64,
    pub variants: Vec<Vec<Limb>>,
}

pub struct Species {
    /// It has the materials and their textures.
    pub source: Arc<Model>,
    pub forms: Vec<Form>,
    /// Of all variants. It is centred on the up axis, and holds them at any turn.
    pub bounds: Bounds,
    /// It follows the last form. See `impostor.rs`.
    pub impostor: Option<Arc<Model>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Plant(Plant),
    /// With whether the scene replaces the colour of its materials.
    Model(ModelSource, bool),
}

fn grown(plant: Plant) -> (Arc<Model>, Vec<Form>) {
    let (mut textures, mut materials) = (Vec::new(), vec![Material::default(); 2]);
    for (index, (material, picture)) in
        materials.iter_mut().zip([plants::bark(plant), plants::leaves(plant)]).enumerate()
    {
        let (factors, is_leaf) = (&mut material.factors, index == 1);
        (factors.color, factors.roughness, factors.weathering.y) = (Vec3::ONE, if is_leaf { 0.62 } else { 0.9 }, 0.0);
        if is_leaf {
            // Light that comes through a leaf is yellower than what it returns.
            (factors.backlight, factors.specular, factors.porosity) = (Vec3::new(0.62, 0.6, 0.25), 0.3, 0.25);
            factors.weathering =
                Vec3::new(0.7, 0.0, if matches!(plant, Plant::Grass | Plant::Flower) { 0.8 } else { 0.6 });
            (material.double_sided, material.foliage) = (true, true);
        }
        let Some(picture) = picture else { continue };
        let map = |reading| Map { model: None, texture: textures.len(), placement: Default::default(), reading };
        material.maps.insert(Slot::Color, map(Reading::Whole));
        material.maps.extend(is_leaf.then(|| (Slot::Opacity, map(Reading::Channel(3)))));
        material.alpha = if is_leaf { AlphaMode::Mask } else { AlphaMode::Opaque };
        let content = if is_leaf { Content::Coverage { cutoff: Some(128) } } else { Content::Color };
        textures.push(Texture::of_pixels(picture.size, &picture.pixels, content));
    }
    let pack = |Piece { positions, normals, uvs, colors, indices }| {
        let colors = colors.iter().map(|color| color.extend(1.0)).collect();
        Geometry::pack(MeshData { positions, normals, uvs: one_set(uvs), colors, indices, ..MeshData::default() })
    };
    let (mut meshes, mut places) = (Vec::new(), Vec::new());
    for variant in 0..if plant == Plant::Grass { 1 } else { VARIANTS } {
        for (form, level) in plants::grow(plant, variant).into_iter().enumerate() {
            for (material, piece) in
                [level.solid, level.leaves].into_iter().enumerate().filter(|(_, it)| !it.indices.is_empty())
            {
                places.push((form, variant as usize, material));
                meshes.push(pack(piece));
            }
        }
    }
    let mut model = Model { textures, ..Model::of_geometry(Geometry::join(meshes)) };
    model.looks.materials = materials;
    let steps: &[f64] = match plant {
        Plant::Conifer | Plant::Broadleaf => &[620.0, 240.0, 105.0],
        Plant::Bush => &[130.0, 48.0],
        Plant::Rock => &[200.0, 60.0, 16.0],
        Plant::Flower => &[70.0, 22.0],
        Plant::Grass => &[130.0, 55.0, 0.0],
    };
    let (model, mut forms) =
        (Arc::new(model), Vec::from_iter(steps.iter().map(|pixels| Form { pixels: *pixels, variants: Vec::new() })));
    for (mesh, (form, variant, material)) in places.into_iter().enumerate() {
        forms[form].variants.resize(variant + 1, Vec::new());
        forms[form].variants[variant].push(Limb {
            model: model.clone(),
            mesh,
            material,
            transform: DAffine3::IDENTITY,
        });
    }
    (model, forms)
}

/// At rest. It is a model of its own, since the impostor needs texels that the device takes from any other.
fn loaded(source: &ModelSource, assets: &Assets) -> Result<(Arc<Model>, Vec<Form>)> {
    let model = Model::load(source)?;
    let placed = model.tree.place(&model.tree.rest());
    let limb = |part: &super::Part| {
        let transform = if part.skin.is_some() { part.transform } else { placed[part.node] * part.transform };
        Limb { model: model.clone(), mesh: part.mesh, material: part.material, transform }
    };
    let limbs: Vec<_> =
        model.parts.iter().filter(|part| model.geometry.meshes[part.mesh].faces() > 0).map(limb).collect();
    let bounds: Bounds =
        limbs.iter().map(|limb| model.geometry.meshes[limb.mesh].bounds.transformed(&limb.transform)).collect();
    if bounds.is_empty() || bounds.radius() == 0.0 {
        return Err(Error::in_file(&source.file.0, "it has no triangles to scatter"));
    }
    let simplified = |limb: &Limb, pixels: f64| {
        let scale = [0, 1, 2].map(|axis| limb.transform.matrix3.col(axis).length()).into_iter().fold(0.0, f64::max);
        let (allowed, levels) =
            (MODEL_ERROR * 2.0 * bounds.half_size().max_element() / pixels / scale, assets.levels(&model, limb.mesh));
        let level = levels.errors.iter().rposition(|error| *error <= allowed);
        level.map_or(limb.clone(), |mesh| Limb { model: levels.model.clone(), mesh, ..*limb })
    };
    let form = |(index, pixels): (usize, f64)| {
        let simpler =
            |limb| index.checked_sub(1).map_or_else(|| Limb::clone(limb), |finer| simplified(limb, MODEL_STEPS[finer]));
        Form { pixels, variants: vec![limbs.iter().map(simpler).collect()] }
    };
    Ok((model.clone(), MODEL_STEPS.into_iter().enumerate().map(form).collect()))
}

impl Species {
    pub fn new(origin: &Origin, assets: &Assets) -> Result<Self> {
        let (source, forms) = match origin {
            Origin::Plant(plant) => grown(*plant),
            Origin::Model(source, _) => loaded(source, assets)?,
        };
        let limbs = || forms[0].variants.iter().flatten();
        let hull = limbs().flat_map(|limb| {
            limb.model.geometry.outline(limb.mesh).iter().map(|point| limb.transform.transform_point3(*point))
        });
        let around = |point: glam::DVec3| {
            [-1.0, 1.0].map(|side| glam::DVec3::splat(side * point.with_y(0.0).length()).with_y(point.y))
        };
        let bounds = Bounds::of(hull.flat_map(around));
        let bounds = bounds.grown(0.02 * bounds.radius());
        let is_plain = |limb: &Limb| {
            let Material { factors, alpha, blend, unlit, .. } = &source.looks.materials[limb.material];
            !unlit
                && *alpha != AlphaMode::Blend
                && *blend == Blend::default()
                && factors.transmission == 0.0
                && factors.emissive == Vec3::ZERO
        };
        let last = forms.last().expect("it has forms");
        let triangles: u32 = last.variants[0].iter().map(|limb| limb.model.geometry.meshes[limb.mesh].faces()).sum();
        let pays = last.pixels > 0.0
            && (triangles >= FEW_TRIANGLES || matches!(origin, Origin::Plant(_)))
            && limbs().all(is_plain);
        let colored = !matches!(origin, Origin::Model(_, true));
        let impostor = pays
            .then(|| impostor::bake(&source, &forms[forms.len().saturating_sub(2)].variants, bounds, colored))
            .transpose()?;
        Ok(Self { source, forms, bounds, impostor })
    }

    /// The longest side of its box.
    pub fn size(&self) -> f64 {
        2.0 * self.bounds.half_size().max_element()
    }
}
