//! `cavok inspect`.

use crate::assets::{Alpha, Bounds, MODEL_EXTENSIONS, Material, Model};
use crate::error::Result;
use crate::job::{Job, Plan, Worlds};
use crate::scene::{FilePath, ModelSource};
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
    super::print_facts(&facts, arguments.json)
}

fn bounds(bounds: Bounds) -> Value {
    json!(
        (!bounds.is_empty()).then(|| json!({ "min": bounds.min, "max": bounds.max, "size": bounds.max - bounds.min }))
    )
}

fn material(name: &str, material: &Material) -> Value {
    let names = ["color", "normal", "metallic_roughness", "emissive", "occlusion"];
    let packed = [false, false, material.surface_in_normal, false, material.occlusion_in_color];
    let maps: Vec<_> = (0..names.len())
        .filter(|slot| material.maps[*slot].is_some() || packed[*slot])
        .map(|slot| names[slot])
        .collect();
    let alpha = match material.alpha {
        Alpha::Opaque => "opaque",
        Alpha::Mask { .. } => "mask",
        Alpha::Blend | Alpha::Fade => "blend",
    };
    json!({
        "name": name, "color": material.color, "metallic": material.metallic, "roughness": material.roughness,
        "alpha": alpha, "double_sided": material.double_sided, "maps": maps,
    })
}

fn model(file: &Path) -> Result<Value> {
    let model = Model::load(&ModelSource { file: FilePath(file.into()), scene: None, variant: None })?;
    model.textures.iter().try_for_each(|texture| texture.verify())?;
    let (meshes, contents) = (&model.geometry.meshes, &model.contents);
    Ok(json!({
        "triangles": model.parts.iter().map(|part| u64::from(meshes[part.mesh].triangles())).sum::<u64>(),
        "meshes": meshes.len(),
        "instances": model.parts.len(),
        "cameras": contents.cameras,
        "bounds": bounds(model.bounds()),
        "materials": contents.material_names.iter().zip(&model.materials).map(|(name, own)| material(name, own)).collect::<Vec<_>>(),
        "nodes": model.node_names(),
        "scenes": contents.scenes,
        "variants": contents.variants,
        "animations": contents.animations,
        "ignored_extensions": contents.ignored_extensions,
        "warnings": model.warnings.iter().filter(|warning| warning.code != "ignored-extension").collect::<Vec<_>>(),
    }))
}

/// The scene as it is in its first frame, and its captures.
fn scene(file: &Path) -> Result<Value> {
    let plan = Plan::new(&Job { input: file.into(), dry_run: true, ..Job::default() })?;
    let mut worlds = Worlds::load(&plan, Default::default())?;
    worlds.verify_textures()?;
    let (_, world) = worlds.worlds(&plan, &plan.frames[0])?.remove(0);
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
