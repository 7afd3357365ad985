//! The numbers of classes, which are the same in every frame.

use super::{Fault, KeyPath, Scene};
use crate::error::suggestion;
use indexmap::{IndexMap, IndexSet};

const MAX_CLASSES: usize = 65_535;

#[derive(Clone, Default)]
pub struct Classes {
    /// They count from 1.
    pub names: IndexSet<String>,
    /// 0 for what has none.
    pub by_id: Vec<u32>,
}

impl Scene {
    /// The number of the object that gives one its class: itself or the nearest above it that has one; or else itself.
    pub fn classed(&self, object: usize) -> usize {
        let mut chain = std::iter::successors(Some(object), |child| {
            self.objects.get_index_of(self.objects[*child].parent.as_ref()?)
        });
        chain.find(|above| self.objects[*above].class.is_some()).unwrap_or(object)
    }

    /// The class of one of its [`Self::labels`].
    fn class_of<'a>(&'a self, label: &'a str) -> &'a str {
        match label.split_once('.') {
            Some(("scatter", name)) => self.scatter.get(name).and_then(|it| it.class.as_deref()).unwrap_or(name),
            Some((kind, _)) => kind,
            None => label,
        }
    }

    /// Those of its objects, and then of some labels, in order.
    pub fn class_names(&self, labels: &[String]) -> IndexSet<String> {
        let of_objects = self.objects.values().filter_map(|object| object.class.as_deref());
        of_objects.chain(labels.iter().map(|label| self.class_of(label))).map(String::from).collect()
    }
}

impl Classes {
    /// `found` are those of the scene before any frame, and `ids` as `Resolver::object_ids` gives them.
    pub fn new(scene: &Scene, found: &IndexSet<String>, ids: &[u32]) -> Result<Self, Fault> {
        let (listed, path) = (&scene.output.classes, || KeyPath::of(&["output", "classes"]));
        let names = if listed.is_empty() { found.clone() } else { listed.iter().cloned().collect() };
        if names.len() < listed.len() || names.len() > MAX_CLASSES {
            return Err(Fault::new(path(), format!("takes at most {MAX_CLASSES} names, and none twice")));
        }
        let number = |class: &str| names.get_index_of(class).map(|index| index as u32 + 1);
        let mut by_id = vec![0; ids.iter().max().map_or(0, |last| *last as usize) + 1];
        for (object, id) in ids.iter().enumerate().take(scene.objects.len()) {
            let Some(class) = &scene.objects[scene.classed(object)].class else { continue };
            let unlisted = || {
                Fault::new(
                    path(),
                    format!("must list the class `{class}`{}", suggestion(class, names.iter().map(String::as_str))),
                )
            };
            by_id[*id as usize] = number(class).ok_or_else(unlisted)?;
        }
        for (label, id) in scene.labels().iter().zip(&ids[scene.objects.len()..]) {
            by_id[*id as usize] = number(scene.class_of(label)).unwrap_or(0);
        }
        Ok(Self { names, by_id })
    }

    pub fn named(&self) -> IndexMap<String, String> {
        self.names.iter().zip(1..).map(|(name, number)| (format!("{number}"), name.clone())).collect()
    }
}
