//! `cavok inspect`.

use crate::assets::{Assets, Bounds, MODEL_EXTENSIONS, Material};
use crate::error::Result;
use crate::job::{Job, Plan, Worlds};
use crate::scene::{AlphaMode, FilePath, ModelSource, Object, Scene, Slot, Topology};
use crate::world::Layout;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model, a scene or a script
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let extension = arguments.file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let facts =
        if MODEL_EXTENSIONS.contains(&extension.as_str()) { model(&arguments.file)? } else { scene(&arguments.file)? };
    crate::cache::flush();
    super::print_facts(&facts, arguments.json)
}

fn bounds(bounds: Bounds) -> Value {
    json!(
        (!bounds.is_empty()).then(|| json!({ "min": bounds.min, "max": bounds.max, "size": bounds.max - bounds.min }))
    )
}

fn material(name: &str, material: &Material) -> Value {
    let name_of =
        |slot: &Slot| if matches!(slot, Slot::Roughness | Slot::Metallic) { "metallic_roughness" } else { slot.name() };
    let maps: indexmap::IndexSet<_> =
        material.maps.keys().filter(|slot| **slot != Slot::Opacity).map(name_of).collect();
    let factors = &material.factors;
    let alpha = if factors.opacity < 1.0 { AlphaMode::Blend } else { material.alpha };
    json!({
        "name": name, "color": factors.color.extend(factors.alpha * factors.opacity), "metallic": factors.metallic,
        "roughness": factors.roughness, "alpha": alpha, "double_sided": material.double_sided, "maps": maps,
    })
}

fn model(file: &Path) -> Result<Value> {
    let (assets, object) = (Assets::default(), Object { model: Some(FilePath(file.into())), ..Object::default() });
    let model = assets.model(&ModelSource::of(file))?;
    model.textures.iter().try_for_each(|texture| texture.verify())?;
    let at_rest =
        Layout::new(Scene { objects: [(String::new(), object.into())].into(), ..Scene::default() }.into(), &assets)?;
    let (meshes, contents) = (&model.geometry.meshes, &model.contents);
    let count = |topology: Topology| {
        let drawn =
            model.parts.iter().map(|part| &meshes[part.mesh]).filter(|mesh| mesh.attributes.topology == topology);
        drawn.map(|mesh| u64::from(mesh.elements())).sum::<u64>()
    };
    let clips = model
        .clips
        .iter()
        .map(|clip| json!({ "name": clip.name, "duration": clip.duration(), "channels": clip.channels.len() }));
    Ok(json!({
        "triangles": count(Topology::Triangles),
        "lines": count(Topology::Lines),
        "points": count(Topology::Points),
        "meshes": meshes.len(),
        "instances": model.parts.len(),
        "cameras": model.looks.lenses.len(),
        "camera_names": model.cameras().into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "lights": at_rest.lights.len(),
        "bounds": bounds(at_rest.bounds()),
        "materials": contents.material_names.iter().zip(&model.looks.materials).map(|(name, own)| material(name, own)).collect::<Vec<_>>(),
        "morphs": model.morph_names(),
        "nodes": model.node_names(),
        "scenes": contents.scenes,
        "variants": contents.variants,
        "animations": clips.collect::<Vec<_>>(),
        "ignored_extensions": contents.ignored_extensions,
        "warnings": model.warnings.iter().filter(|warning| warning.code != "ignored-extension").collect::<Vec<_>>(),
    }))
}

/// The scene as it is in its first frame, and its captures.
fn scene(file: &Path) -> Result<Value> {
    let plan = Plan::new(&Job { input: file.into(), dry_run: true, ..Job::default() })?;
    let mut worlds = Worlds::load(&plan, Default::default())?;
    worlds.verify_textures()?;
    let world = worlds.first(&plan)?;
    let capture = |frames: &[crate::job::PlannedFrame]| json!({ "name": plan.capture(&frames[0]).name, "first": frames[0].frame, "frames": frames.len(), "time": frames[0].time });
    let counts = world.counts();
    Ok(json!({
        "size": world.scene().size,
        "fps": plan.project.fps,
        "duration": plan.project.duration,
        "triangles": counts.triangles,
        "instances": counts.instances,
        "bounds": bounds(world.layout.bounds()),
        "objects": world.scene().objects.keys().collect::<Vec<_>>(),
        "lights": world.scene().lights.keys().collect::<Vec<_>>(),
        "captures": plan.frames.chunk_by(|a, b| a.capture == b.capture).map(capture).collect::<Vec<_>>(),
        "inputs": plan.inputs.paths().map(|input| input.to_string_lossy()).collect::<Vec<_>>(),
        "warnings": worlds.warnings().collect::<Vec<_>>(),
    }))
}
