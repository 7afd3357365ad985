//! Gives each camera, each eye of a stereo rig and each lidar a capture of its own.

use super::project::Project;
use crate::error::{Error, Result};
use crate::scene::{Camera, Edit, KeyPath, Scene};
use crate::script::{Capture, name_fault};
use serde_json::{Value, json};

fn edit(path: &[&str], value: Value) -> Edit {
    Edit::new(&KeyPath::of(path), value, "".as_ref()).expect("a known setting")
}

/// The sensors of a capture that names none. The plain camera is among them unless others have taken its place.
fn sensors(scene: &Scene, moves_camera: bool) -> Vec<&str> {
    let has_own = moves_camera || scene.camera != Camera::default() || scene.cameras.len() + scene.lidars.len() == 0;
    scene.sensor_names().skip(usize::from(!has_own)).collect()
}

impl Project {
    /// `unnamed` says that the only capture is not a script's, so that its name adds nothing to a sensor's.
    pub(super) fn split_by_sensor(&mut self, unnamed: bool) -> Result<()> {
        let mut split = Vec::new();
        for (index, capture) in self.description.captures.iter().enumerate() {
            let scene = self.base(index);
            let chosen = scene.sensor.is_some() || self.description.switches_sensor;
            let all = if chosen {
                vec![scene.sensor.as_deref().unwrap_or("camera")]
            } else {
                sensors(&scene, self.description.moves_camera)
            };
            for sensor in all {
                let (mut own, named) = (capture.clone(), scene.cameras.get(sensor));
                if !chosen && sensor != "camera" {
                    own.name = if unnamed { sensor.into() } else { format!("{}_{sensor}", capture.name) };
                    own.edits.push(edit(&["sensor"], json!(sensor)));
                }
                let (stereo, path) = match named {
                    Some(camera) => (camera.stereo, vec!["cameras", sensor, "stereo", "eye"]),
                    None => (scene.camera.stereo, vec!["camera", "stereo", "eye"]),
                };
                let eye = |side: &str| {
                    let edits = own.edits.iter().cloned().chain([edit(&path, json!(side))]).collect();
                    Capture { name: format!("{}_{side}", own.name), edits, ..own.clone() }
                };
                match stereo.filter(|stereo| stereo.eye.is_none()) {
                    _ if scene.lidars.contains_key(sensor) => split.push(Capture { check: None, ..own }),
                    Some(_) => split.extend(["left", "right"].map(eye)),
                    None => split.push(own),
                }
            }
        }
        let mut names = std::collections::HashSet::new();
        for Capture { name, origin, .. } in &split {
            if let Some(fault) = name_fault(name).or((!names.insert(name)).then_some("is taken by another")) {
                return Err(
                    Error::input(format!("a sensor's capture is named `{name}`, which {fault}")).at(origin.clone())
                );
            }
        }
        self.description.captures = split;
        Ok(())
    }
}
