//! What a frame depends on, by content.

use crate::assets::Model;
use crate::output::digest;
use crate::scene::Scene;
use crate::text::Survey;
use indexmap::IndexMap;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Every file that a run reads. The digest of a model covers the files that it names.
#[derive(Default)]
pub struct Inputs {
    /// Empty for a file that cannot be read.
    digests: IndexMap<PathBuf, String>,
    /// Of the objects and lights that frames share, by their addresses. Holding them keeps those from being reused.
    entries: HashMap<usize, (Arc<dyn Send + Sync>, String)>,
}

impl Inputs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.digests.keys()
    }

    /// The digests, by path from the folder of `scene`.
    pub fn named_from(&self, scene: &Path) -> IndexMap<String, String> {
        self.digests
            .iter()
            .map(|(path, digest)| (crate::output::relative_to_report(path, scene), digest.clone()))
            .collect()
    }

    fn read(&mut self, path: &Path, is_model: bool) -> &str {
        if !self.digests.contains_key(path) {
            let survey =
                Survey::new(path, |path, bytes| if is_model { Model::dependencies(path, bytes) } else { Vec::new() })
                    .ok();
            let mut own = survey.as_ref().map(|survey| survey.digest.clone()).unwrap_or_default();
            for named in survey.iter().flat_map(|survey| &survey.named) {
                own = digest((own + self.read(named, false)).as_bytes());
            }
            survey.filter(|_| is_model).into_iter().for_each(Survey::hold);
            self.digests.insert(path.into(), own);
        }
        &self.digests[path]
    }

    /// One digest of the contents of some files, wherever they lie.
    pub fn of_files<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
        digest(paths.into_iter().map(|path| self.read(path, false).to_string()).collect::<String>().as_bytes())
    }

    fn add_entries<T: serde::Serialize + Send + Sync + 'static>(
        &mut self,
        entries: &IndexMap<String, Arc<T>>,
        text: &mut String,
    ) {
        for (name, entry) in entries {
            let own = || digest(&serde_json::to_vec(&(name, entry)).expect("settings are plain data"));
            match Arc::strong_count(entry) {
                1 => *text += &own(),
                _ => {
                    *text += &self.entries.entry(Arc::as_ptr(entry).addr()).or_insert_with(|| (entry.clone(), own())).1
                }
            }
        }
    }

    /// One digest of a scene's settings and of the files that they name.
    pub fn of_scene(&mut self, scene: &Scene) -> String {
        let mut text = format!("{:?}", scene.moved);
        self.add_entries(&scene.objects, &mut text);
        self.add_entries(&scene.lights, &mut text);
        let (objects, lights) = Default::default();
        // These three shape the timeline, and no frame by themselves.
        let shown = Scene { schema: None, script: None, duration: None, objects, lights, ..scene.clone() };
        text += &serde_json::to_string(&shown).expect("settings are plain data");
        let scattered = scene.scatter.values().flat_map(|scatter| &scatter.model);
        for model in scene.objects.values().flat_map(|object| &object.model).chain(scattered) {
            text += self.read(&model.0, true);
        }
        let of_graphs = scene.graph_files();
        let of_overlays = scene.overlays.values().flat_map(|overlay| [&overlay.font, &overlay.image]).flatten();
        let map = scene.environment.iter().flat_map(|environment| &environment.map);
        let of_land = scene.terrain.iter().flat_map(|terrain| terrain.files()).chain(&of_graphs);
        let of_surfaces = scene
            .material_files()
            .chain(scene.effect_files())
            .chain(of_land)
            .chain(scene.slide_files().map(|(file, _)| file));
        text +=
            &self.of_files(of_overlays.chain(map).chain(&scene.compare.mask).chain(of_surfaces).map(|file| &file.0));
        digest(text.as_bytes())
    }
}
