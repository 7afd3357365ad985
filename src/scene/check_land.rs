//! Checks of terrain, water and scatter that need the whole scene.

use super::check::fault;
use super::{Fault, Footing, Rules, Scatter, Scene, Soil, Terrain};
use crate::error::suggestion;

/// A texel of the terrain has a byte for each.
pub const MAX_LAYERS: usize = 12;
pub const MAX_WATERS: usize = 8;
const MAX_SCATTERS: usize = 256;

impl Terrain {
    /// From the bottom up.
    pub fn layer_names(&self) -> indexmap::IndexSet<&str> {
        let all = Soil::ALL.iter().map(|(_, name)| *name).chain(self.layers.keys().map(String::as_str));
        all.filter(|name| self.layers.get(*name).is_none_or(|layer| layer.enabled != Some(false))).collect()
    }
}

fn check_rules(scene: &Scene, path: &[&str], rules: &Rules) -> Result<(), Fault> {
    let ranges = [("slope", rules.slope), ("altitude", rules.altitude), ("shore", rules.shore)];
    if let Some((key, _)) = ranges.iter().find(|(_, range)| range.is_some_and(|[from, to]| from > to)) {
        return fault(&[path, &[key]].concat(), "a range is [from, to], the lesser first");
    }
    if rules.aerial.is_some() && scene.terrain.as_ref().is_none_or(|terrain| terrain.aerial.is_none()) {
        return fault(&[path, &["aerial"]].concat(), "needs `terrain.aerial`");
    }
    Ok(())
}

fn check_layer_name(scene: &Scene, path: &[&str], name: &str) -> Result<(), Fault> {
    let names = scene.terrain.as_ref().map(Terrain::layer_names).unwrap_or_default();
    if names.contains(name) {
        Ok(())
    } else {
        fault(path, format!("the terrain has no layer `{name}`{}", suggestion(name, names)))
    }
}

fn check_terrain(scene: &Scene, terrain: &Terrain) -> Result<(), Fault> {
    let of_file =
        [("height", terrain.height.is_some()), ("detail", terrain.detail.is_some_and(|it| it.multiplier() > 0.0))];
    if let Some((key, _)) = of_file.iter().find(|(_, given)| *given && terrain.heightmap.is_none()) {
        return fault(&["terrain", key], "needs a `heightmap`; a `shape` gives its own metres and detail");
    }
    if terrain.aerial.as_ref().is_some_and(|aerial| aerial.file.is_none()) {
        return fault(&["terrain", "aerial"], "needs a `file`");
    }
    if !(1..=MAX_LAYERS).contains(&terrain.layer_names().len()) {
        return fault(&["terrain", "layers"], format!("there must be from 1 to {MAX_LAYERS}, with the built-in ones"));
    }
    for (name, layer) in &terrain.layers {
        check_rules(scene, &["terrain", "layers", name], &layer.rules)?;
    }
    for (name, track) in &terrain.paths {
        if track.points.0.is_empty() {
            return fault(&["terrain", "paths", name], "needs `points`");
        }
        if track.layer != "path" {
            check_layer_name(scene, &["terrain", "paths", name, "layer"], &track.layer)?;
        }
    }
    Ok(())
}

fn check_scatter(scene: &Scene, name: &str, scatter: &Scatter) -> Result<(), Fault> {
    if scatter.plant.is_none() && scatter.model.is_none() {
        return fault(&["scatter", name], "needs a `plant` or a `model`");
    }
    check_rules(scene, &["scatter", name], &scatter.rules)?;
    scatter
        .layers
        .iter()
        .flatten()
        .try_for_each(|layer| check_layer_name(scene, &["scatter", name, "layers"], layer))?;
    let of_areas = [
        ("density", scatter.density.is_some()),
        ("count", scatter.count.is_some()),
        ("clustering", scatter.clustering.is_some()),
        ("cluster_size", scatter.cluster_size.is_some()),
        ("area", scatter.area.is_some()),
    ];
    if let Some((key, _)) =
        of_areas.iter().find(|(_, given)| *given && (scatter.path.is_some() || scatter.list.is_some()))
    {
        return fault(&["scatter", name, key], "does not apply to a `path` or a `list`");
    }
    if scatter.material.base.is_some() || scatter.material.displacement.is_some() {
        return fault(&["scatter", name, "material"], "`base` and `displacement` do not apply to scatter");
    }
    if let Some((keys, message)) = super::check_objects::material_fault(&scatter.material, true) {
        return fault(&Vec::from_iter(["scatter", name, "material"].into_iter().chain(keys)), message);
    }
    let paths = scene.terrain.iter().flat_map(|terrain| terrain.paths.keys().map(String::as_str));
    match scatter.path.as_ref().map(|row| (&row.along, &row.points)) {
        Some((None, None)) => fault(&["scatter", name, "path"], "needs `along` or `points`"),
        Some((Some(along), _)) if !paths.clone().any(|own| own == along) => {
            fault(&["scatter", name, "path"], format!("the terrain has no path `{along}`{}", suggestion(along, paths)))
        }
        _ => Ok(()),
    }
}

pub fn check_land(scene: &Scene) -> Result<(), Fault> {
    super::graph::check_graphs(scene)?;
    scene.terrain.iter().try_for_each(|terrain| check_terrain(scene, terrain))?;
    scene.scatter.iter().try_for_each(|(name, scatter)| check_scatter(scene, name, scatter))?;
    let counts = [("water", scene.waters().len(), MAX_WATERS), ("scatter", scene.scatter.len(), MAX_SCATTERS)];
    if let Some((key, _, most)) = counts.iter().find(|(_, count, most)| count > most) {
        return fault(&[key], format!("more than {most} entries"));
    }
    for (name, water) in scene.water.iter().filter(|(_, water)| water.radius.is_none()) {
        if water.center.is_some() || water.depth.is_some() {
            return fault(&["water", name], "a lake needs a `radius`");
        }
    }
    let standing = scene.objects.iter().filter(|(_, object)| object.on_terrain != Footing::Upright(false));
    for (name, object) in standing {
        if scene.terrain.is_none() || object.parent.is_some() {
            return fault(&["objects", name, "on_terrain"], "needs a `terrain`, and an object with no `parent`");
        }
    }
    let camera = &scene.camera;
    if scene.terrain.is_none() && (camera.on_terrain || camera.clearance.is_some()) {
        return fault(&["camera", if camera.on_terrain { "on_terrain" } else { "clearance" }], "needs a `terrain`");
    }
    Ok(())
}
