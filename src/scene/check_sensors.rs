//! Checks of cameras, lidars, helpers and height fields.

use super::check::fault;
use super::{Camera, Fault, HeightField, HelperType, Lidar, MAX_RAYS, Object, Pattern, Projection, Scene};
use crate::error::suggestion;

/// The most frames that a sweep or a trail reaches back.
pub const MAX_LOOKBACK: u64 = 20_000;

type Faults<'a> = [(bool, &'a str, &'a str)];

fn first(path: &[&str], faults: &Faults) -> Result<(), Fault> {
    faults.iter().find(|(broken, ..)| *broken).map_or(Ok(()), |(_, key, why)| fault(&[path, &[key]].concat(), *why))
}

pub fn check(scene: &Scene) -> Result<(), Fault> {
    if let Some(name) = scene.sensor.as_ref().filter(|name| !scene.sensor_names().any(|known| known == *name)) {
        return fault(
            &["sensor"],
            format!("there is no camera or lidar `{name}`{}", suggestion(name, scene.sensor_names())),
        );
    }
    if let Some(name) = scene.lidars.keys().find(|name| scene.cameras.contains_key(*name) || *name == "camera") {
        return fault(&["lidars", name], "a camera has this name");
    }
    if scene.cameras.contains_key("camera") {
        return fault(&["cameras", "camera"], "this name stands for the setting `camera`");
    }
    if scene.lookback() > MAX_LOOKBACK {
        return fault(
            &["fps"],
            format!("a sweep, a trail or the automatic exposure reaches back more than {MAX_LOOKBACK} frames"),
        );
    }
    for (name, camera) in &scene.cameras {
        check_camera(&["cameras", name], camera, camera.size.map(|size| size.0).filter(|_| scene.lidar().is_none()))?;
    }
    scene.lidars.iter().try_for_each(|(name, lidar)| check_lidar(name, lidar))?;
    let own = scene.sensor.as_deref().filter(|name| scene.cameras.contains_key(*name));
    check_camera(&own.map_or(vec!["camera"], |name| vec!["cameras", name]), &scene.camera, Some(scene.size.0))?;
    let straight = scene.overlays.iter().find(|(_, overlay)| overlay.has_lines_in_the_scene());
    match straight.filter(|_| scene.camera.has_lens()) {
        Some((name, _)) => fault(&["overlays", name], "its lines cannot bend with a lens; use a helper in its place"),
        None => Ok(()),
    }
}

fn check_camera(path: &[&str], camera: &Camera, size: Option<[u32; 2]>) -> Result<(), Fault> {
    use Projection::{Cube, Equirectangular, Fisheye, Orthographic, Perspective};
    let (projection, lens, terms) = (camera.projection, camera.intrinsics, camera.distortion.len());
    let (is_panorama, is_flat) =
        (matches!(projection, Cube | Equirectangular), matches!(projection, Perspective | Orthographic));
    let counts: &[usize] = match projection {
        Perspective => &[0, 4, 5, 8, 12, 14],
        Fisheye => &[0, 4],
        _ => &[0],
    };
    let squares = |[width, height]: [u32; 2]| [[3, 2], [6, 1], [1, 6]].iter().any(|[x, y]| width * y == height * x);
    let faults = [
        (
            lens.is_some() && (is_panorama || projection == Orthographic),
            "intrinsics",
            "needs the perspective projection, or the fisheye",
        ),
        (lens.is_some_and(|lens| lens.fx.or(lens.fy).is_none()), "intrinsics", "needs a focal length, `fx` or `fy`"),
        (camera.height.is_some() && projection != Orthographic, "height", "needs `projection` to be \"orthographic\""),
        (camera.near.zip(camera.far).is_some_and(|(near, far)| near.0 >= far.0), "far", "must be greater than `near`"),
        (
            !counts.contains(&terms),
            "distortion",
            "takes 4, 5, 8, 12 or 14 numbers in perspective, 4 for a fisheye, and otherwise none",
        ),
        (camera.circle.is_some() && projection != Fisheye, "circle", "needs `projection` to be \"fisheye\""),
        (
            !is_flat && camera.fov != Camera::default().fov,
            "fov",
            "does not apply to a panorama; a fisheye takes `circle`",
        ),
        (is_panorama && camera.stereo.is_some(), "stereo", "a panorama has no left and right"),
        (
            projection == Cube && size.is_some_and(|size| !squares(size)),
            "projection",
            "a cube needs a `size` of 3:2, 6:1 or 1:6",
        ),
        (
            camera.axes.is_some()
                && camera.mount.is_none()
                && camera.orientation.is_none()
                && camera.rotation.is_none(),
            "axes",
            "needs a `mount`, a `rotation` or an `orientation`",
        ),
    ];
    first(path, &faults)
}

fn check_lidar(name: &str, lidar: &Lidar) -> Result<(), Fault> {
    let too_many = format!("a sweep has at most {MAX_RAYS} rays");
    let faults = [
        (lidar.size().iter().product::<usize>() > MAX_RAYS, "columns", too_many.as_str()),
        (lidar.range[0] >= lidar.range[1], "range", "ends before it starts"),
        (
            !lidar.directions.is_empty() && lidar.pattern != Pattern::Fixed,
            "directions",
            "needs `pattern` to be \"fixed\"",
        ),
        (lidar.azimuth.is_some_and(|[from, to]| (from - to).abs() > 360.0), "azimuth", "spans more than a turn"),
        (lidar.orientation == Some([0.0; 4]), "orientation", "a quaternion cannot be all zeros"),
    ];
    first(&["lidars", name], &faults)
}

pub fn check_field(name: &str, field: &HeightField) -> Result<(), Fault> {
    let (path, [columns, rows]) = (["objects", name, "heightfield"], field.counts());
    let is_ragged = field.heights.iter().any(|row| row.len() != columns);
    let faults = [
        (columns.min(rows) < 2, "heights", "needs two rows of two heights, or `samples`"),
        (is_ragged || columns > 4097, "heights", "its rows must be of one length, at most 4,097"),
    ];
    first(&path, &faults)?;
    let outside = field.edits.iter().find(|(_, edit)| {
        edit.row as usize + edit.heights.len() > rows
            || edit.heights.iter().any(|row| edit.column as usize + row.len() > columns)
    });
    outside.map_or(Ok(()), |(edit, _)| {
        fault(
            &[&path[..], &["edits", edit]].concat(),
            format!("reaches past the field's {columns} columns and {rows} rows"),
        )
    })
}

pub fn check_helper(name: &str, object: &Object, scene: &Scene) -> Result<(), Fault> {
    let (Some(helper), path) = (&object.helper, ["objects", name, "helper"]) else { return Ok(()) };
    let Some(kind) = helper.r#type else { return fault(&path, "needs a `type`") };
    let count = helper.points.as_ref().map_or(0, Vec::len);
    let given = [
        ("points", helper.points.as_ref().map(Vec::len)),
        ("values", helper.values.as_ref().map(Vec::len)),
        ("colors", helper.colors.as_ref().map(Vec::len)),
        ("orientations", helper.orientations.as_ref().map(Vec::len)),
        ("color", helper.color.map(|_| count)),
        ("to_color", helper.to_color.map(|_| count)),
        ("shape", helper.shape.map(|_| count)),
        ("size", helper.size.map(|_| count)),
        ("width", helper.width.map(|_| count)),
        ("closed", helper.closed.map(|_| count)),
        ("camera", helper.camera.as_ref().map(|_| count)),
        ("part", helper.part.as_ref().map(|_| count)),
        ("duration", helper.duration.map(|_| count)),
    ];
    let (needed, allowed) = kind.keys();
    for (key, length) in given {
        let message = match length {
            None if key == needed => "is missing".into(),
            Some(_) if key != needed && !allowed.split(' ').any(|own| own == key) => {
                "does not apply to this type".into()
            }
            Some(length) if length != count => format!("has {length} values for {count} points"),
            _ => continue,
        };
        return fault(&[&path[..], &[key]].concat(), message);
    }
    if let Some(camera) = helper.camera.as_ref().filter(|camera| !scene.cameras.contains_key(*camera)) {
        let hint = suggestion(camera, scene.cameras.keys().map(String::as_str));
        return fault(&[&path[..], &["camera"]].concat(), format!("`cameras` has no `{camera}`{hint}"));
    }
    let (has_form, of_model) =
        (object.has_form(), object.parent.as_ref().is_some_and(|parent| scene.objects[parent].model.is_some()));
    let faults = [
        (helper.part.is_some() && !of_model, "part", "needs a `parent` that has a model"),
        (kind == HelperType::Plain && !has_form, "type", "needs a `model`, a `shape` or a `mesh`"),
        (
            kind == HelperType::Collision && !has_form && !of_model,
            "type",
            "needs a robot as its `parent`, or a shape of its own",
        ),
        (
            has_form && !matches!(kind, HelperType::Plain | HelperType::Collision),
            "type",
            "draws itself, so the object takes no model, shape or mesh",
        ),
    ];
    first(&path, &faults)
}
