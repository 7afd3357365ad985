//! From camera settings to a view, framing the subject wherever the settings leave room.

use super::layout::Layout;
use super::{Optics, View, anchor, turn_of};
use crate::assets::{Assets, Bounds};
use crate::error::suggestion;
use crate::scene::{Camera, Eye, Fault, Fit, KeyPath, ModelCamera, PartName, Positive, Projection, Target};
use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, Vec3Swizzles, dvec2};
use std::cell::LazyCell;
use std::f64::consts::{PI, TAU};

/// The near plane, as a fraction of the distance to the subject. Reversed depth makes so near a plane free.
const NEAR_FRACTION: f64 = 1e-4;

/// Metres to which it comes in for a thing that may be close.
const NEAREST: f64 = 2e-3;

fn refuse<T>(key: &str, message: &str) -> Result<T, Fault> {
    Err(Fault::new(KeyPath::of(&["camera", key]), format!("the camera is degenerate: {message}")))
}

/// What automatic framing keeps in view.
struct Subject {
    points: Vec<DVec3>,
    bounds: Bounds,
}

impl Subject {
    fn new(mut points: Vec<DVec3>) -> Self {
        if points.iter().all(|point| *point == points[0]) {
            let center = points.first().copied().unwrap_or_default();
            points = Bounds { min: center - 0.5, max: center + 0.5 }.corners().into();
        }
        Self { bounds: Bounds::of(points.iter().copied()), points }
    }

    /// How far the subject reaches from `origin` along `direction`; with an axis, as it turns about that.
    fn reach(&self, origin: DVec3, direction: DVec3, axis: Option<DVec3>) -> f64 {
        let reach = |offset: DVec3| match axis {
            Some(axis) => {
                let across = |vector: DVec3| vector.reject_from_normalized(axis).length();
                offset.dot(axis) * direction.dot(axis) + across(offset) * across(direction)
            }
            None => offset.dot(direction),
        };
        self.points.iter().map(|point| reach(*point - origin)).fold(f64::MIN, f64::max)
    }
}

/// With the focal lengths and the principal point.
fn lens(camera: &Camera, extent: DVec2) -> (Optics, DVec2, DVec2) {
    let (optics, focal) = match camera.projection {
        Projection::Equirectangular => return (Optics::Equirectangular, extent / dvec2(TAU, PI), extent / 2.0),
        Projection::Cube => {
            let side = (extent.element_product() / 6.0).sqrt().round();
            return (Optics::Cube((extent.x / side) as u32), DVec2::splat(side / 2.0), DVec2::splat(side / 2.0));
        }
        Projection::Fisheye => {
            let circle = camera.circle.unwrap_or(if camera.intrinsics.is_some() { 360.0 } else { 180.0 });
            let (optics, radius) = Optics::fisheye(&camera.distortion, circle);
            (optics, extent.min_element() / 2.0 / radius)
        }
        _ => {
            let optics = if camera.has_lens() { Optics::distorted(&camera.distortion) } else { Optics::Pinhole };
            (optics, extent.y / 2.0 / (camera.fov.to_radians() / 2.0).tan())
        }
    };
    let Some(given) = camera.intrinsics else { return (optics, DVec2::splat(focal), extent / 2.0) };
    let [fx, fy] = [given.fx.or(given.fy), given.fy.or(given.fx)].map(|focal| focal.map_or(1.0, |focal| focal.0));
    // OpenCV puts the centre of the first pixel at 0, not at 0.5.
    let principal = |given: Option<f64>, side: f64| given.map_or(side / 2.0, |centre| centre + 0.5);
    (optics, dvec2(fx, fy), dvec2(principal(given.cx, extent.x), principal(given.cy, extent.y)))
}

fn look_along(back: DVec3, up: Option<DVec3>, default_up: DVec3, overhead_up: DVec3) -> Result<DMat3, Fault> {
    let right_of = |up: DVec3| Some(up.normalize_or_zero().cross(back)).filter(|right| right.length() > 1e-9);
    let right = match up {
        Some(up) => right_of(up),
        None => right_of(default_up).or(right_of(overhead_up * back.dot(default_up))),
    };
    let Some(right) = right.map(DVec3::normalize) else {
        return refuse("up", "`up` is zero, or along the line of sight");
    };
    Ok(DMat3::from_cols(right, back.cross(right), back))
}

/// The settings that stand for one of a model's cameras.
fn of_model(own: &Camera, from: &ModelCamera, layout: &Layout, assets: &Assets) -> Result<Camera, Fault> {
    let cameras = anchor::cameras(&layout.scene, &from.object, assets)
        .map_err(|error| Fault::new(KeyPath::of(&["camera", "from"]), error.message))?;
    let names = || cameras.iter().map(|(name, ..)| name.as_str());
    let (index, typed) = match &from.name {
        Some(PartName::Node(name)) => (names().position(|own| own == name), name.clone()),
        Some(PartName::Number(number)) => (Some(*number as usize), number.to_string()),
        None => (Some(0), "0".into()),
    };
    let Some((_, lens, placed)) = index.and_then(|index| cameras.get(index)) else {
        let message = format!("`{}` has no camera `{typed}`{}", from.object, suggestion(&typed, names()));
        return Err(Fault::new(KeyPath::of(&["camera", "from"]), message));
    };
    let positive = |number: f64| (number > 0.0).then_some(Positive(number));
    let back = placed.matrix3.z_axis.normalize_or_zero();
    let axes = look_along(back, Some(placed.matrix3.y_axis), DVec3::Y, DVec3::Y)?;
    Ok(Camera {
        position: Some(placed.translation.into()),
        orientation: Some(DQuat::from_mat3(&axes).into()),
        projection: if lens.orthographic { Projection::Orthographic } else { Projection::Perspective },
        fov: lens.span.clamp(1e-3, 179.0),
        height: positive(lens.span),
        near: own.near.or(positive(lens.near)),
        far: own.far.or(lens.far.filter(|far| *far > lens.near).and_then(positive)),
        ..own.clone()
    })
}

/// `framed` gives the points to frame, unless the camera follows an object.
pub fn solve(
    layout: &Layout,
    given: &Camera,
    assets: &Assets,
    framed: impl FnOnce() -> Vec<DVec3>,
) -> Result<View, Fault> {
    let scene = &layout.scene;
    let borrowed = given.from.as_ref().map(|from| of_model(given, from, layout, assets)).transpose()?;
    let (camera, up) = (borrowed.as_ref().unwrap_or(given), scene.up.vector());
    let anchor = camera.follow.as_ref().map_or(DAffine3::IDENTITY, |follow| {
        let transform = layout.transform(&follow.object);
        let turn = Some(transform.to_scale_rotation_translation().1).filter(|turn| follow.rotate && turn.is_finite());
        DAffine3::from_rotation_translation(turn.unwrap_or(DQuat::IDENTITY).normalize(), transform.translation)
    });
    let mounted = camera.mount.as_ref().map(|mount| anchor::anchor(scene, mount, assets)).transpose();
    let anchor =
        mounted.map_err(|error| Fault::new(KeyPath::of(&["camera", "mount"]), error.message))?.unwrap_or(anchor);
    let is_mounted = camera.mount.is_some();
    let subject = LazyCell::new(|| match &camera.follow {
        Some(follow) => Subject::new(layout.outline(Some(camera.frame.as_ref().unwrap_or(&follow.object)))),
        None => Subject::new(framed()),
    });
    let ground = |point: DVec3| {
        layout.land.as_ref().map_or(0.0, |land| land.surface((scene.up.upright().transpose() * point).xz()))
    };
    let placed = |offset: [f64; 3]| {
        let point = anchor.transform_point3(offset.into());
        if camera.on_terrain { point + up * (ground(point) - anchor.translation.dot(up)) } else { point }
    };
    let raised = |point: DVec3| {
        camera.clearance.map_or(point, |least| point + up * (ground(point) + least.0 - point.dot(up)).max(0.0))
    };
    let position = camera.position.or(is_mounted.then_some([0.0; 3])).map(placed).map(raised);
    let target = LazyCell::new(|| match &camera.target {
        Some(Target::Point(point)) => placed(*point),
        Some(Target::Object(name)) => layout.center(name),
        None => subject.bounds.center(),
    });

    let unturned = camera.axes.unwrap_or_default();
    // On a mount, it leans as that does.
    let own_up = camera.axes.map_or(up, |axes| axes.matrix().y_axis);
    let given_up = camera.up.map(DVec3::from).or(is_mounted.then_some(own_up)).map(|up| anchor.transform_vector3(up));
    let rotation = camera.rotation.or((is_mounted && camera.target.is_none()).then_some([0.0; 3]));
    let orientation = camera.orientation.or(rotation.map(|degrees| turn_of(degrees).into()));
    let axes = match (orientation, position) {
        (Some(turn), _) => match glam::DVec4::from(turn).try_normalize() {
            Some(turn) => anchor.matrix3 * DMat3::from_quat(DQuat::from_vec4(turn)) * unturned.matrix(),
            None => return refuse("orientation", "a quaternion cannot be all zeros"),
        },
        (None, Some(position)) => match (position - *target).try_normalize() {
            Some(back) => look_along(back, given_up, up, -scene.up.orbit_direction(0.0, 0.0))?,
            None => return refuse("position", "it stands on its target"),
        },
        (None, None) => {
            let back = anchor.matrix3 * scene.up.orbit_direction(camera.azimuth, camera.elevation);
            look_along(back, given_up, up, -scene.up.orbit_direction(camera.azimuth, 0.0))?
        }
    };
    let axes = axes * DMat3::from_rotation_z(-camera.roll.to_radians());

    let (size, orthographic) = (camera.size.unwrap_or(scene.size).0, camera.projection == Projection::Orthographic);
    let extent = glam::UVec2::from(size).as_dvec2();
    let (optics, mut focal, principal) = lens(camera, extent);
    let room = principal.min(extent - principal).max(extent * 0.05) * (1.0 - 2.0 * camera.margin);
    let slopes = match camera.projection {
        Projection::Orthographic => DVec2::ZERO,
        Projection::Perspective => room / focal,
        _ => (room / focal).min(DVec2::ONE),
    };
    let axis = (camera.fit == Fit::Turntable).then_some(up);
    // How far the subject pushes out the two sides of a frustum whose apex is at `origin`.
    let pushes = |origin, i: usize| {
        [1.0, -1.0].map(|side| subject.reach(origin, axes.col(i) * side + axes.z_axis * slopes[i], axis))
    };
    let widest = |origin| DVec2::from([0, 1].map(|i| pushes(origin, i).into_iter().fold(f64::MIN, f64::max)));

    let aim = LazyCell::new(|| match position {
        Some(position) => position,
        None if camera.target.is_some() || axis.is_some() => *target,
        None => {
            [0, 1].into_iter().fold(*target, |aim, i| aim + axes.col(i) * (pushes(aim, i)[0] - pushes(aim, i)[1]) / 2.0)
        }
    });
    let mut position = position.unwrap_or_else(|| {
        let fitted = || {
            let clear = subject.reach(*aim, axes.z_axis, axis)
                + subject.bounds.radius() * if orthographic { 2.0 } else { 0.05 };
            if orthographic { clear } else { (widest(*aim) / slopes).max_element().max(clear) }
        };
        *aim + axes.z_axis * camera.distance.map_or_else(fitted, |distance| distance.0)
    });
    if orthographic {
        let fitted =
            || (room / widest(if camera.position.is_some() { position } else { *aim })).min_element().min(1e12);
        focal = DVec2::splat(camera.height.map_or_else(fitted, |height| extent.y / height.0));
        // Stands back until the bottom of the picture starts above the ground.
        if scene.ground.enabled && camera.position.is_none() && camera.distance.is_none() {
            position += axes.z_axis * (extent / focal).length() / axes.z_axis.dot(up).max(0.02);
        }
    }

    // An orbit that would run into a hill rises over it, and still faces the same point.
    let mut axes = axes;
    if raised(position) != position {
        let [before, after] = [position, raised(position)].map(|from| (from - *aim).normalize_or(up));
        (position, axes) = (raised(position), DMat3::from_quat(DQuat::from_rotation_arc(before, after)) * axes);
    }
    if let Some((baseline, eye)) = camera.stereo.and_then(|stereo| Some((stereo.baseline.0, stereo.eye?))) {
        position += axes.x_axis * baseline * if eye == Eye::Left { -0.5 } else { 0.5 };
    }
    let mut view = View {
        floor: None,
        subject: camera.aperture.map_or(0.0, |_| (position - *target).dot(axes.z_axis)),
        position,
        axes,
        size,
        focal,
        principal,
        orthographic,
        optics,
        near: 0.0,
        far: f64::INFINITY,
    };
    let content = layout.bounds();
    let scale = if content.is_empty() { 1.0 } else { content.radius().max(1e-9) };
    if orthographic {
        let farthest = if content.is_empty() { 1.0 } else { view.depth_range(content).1.max(scale) };
        view.near = camera.near.map_or(0.0, |near| near.0);
        // The ground lies behind the objects for as far as the picture is high, over the sine of its slant.
        let beyond = if scene.ground.enabled
            || !scene.waters().is_empty()
            || !scene.scatter.is_empty() && scene.terrain.is_none()
        {
            200.0 * (extent / focal).length().max(scale)
        } else {
            0.0
        };
        view.far = camera.far.map_or((farthest + beyond + view.near) * 1.01, |far| far.0);
    } else {
        let distance = if orientation.is_some() { scale } else { position.distance(*target).min(scale) };
        // However far it looks, it may stand among grass.
        let distance = if layout.land.is_some() { distance.min(200.0) } else { distance };
        view.far = camera.far.map_or(f64::INFINITY, |far| far.0);
        let gaps = layout.instances.iter().map(|it| position.clamp(it.bounds.min, it.bounds.max).distance(position));
        let ground = scene.ground.enabled.then(|| (position.dot(up) - scene.ground.height.unwrap_or(0.0)).abs());
        let clear = (gaps.chain(ground).fold(f64::INFINITY, f64::min) / 4.0).max(NEAREST);
        view.near = camera.near.map_or((distance.min(view.far) * NEAR_FRACTION).min(clear), |near| near.0);
    }
    if !view.clip_from_relative().as_mat4().is_finite() || !position.is_finite() {
        return refuse("position", "its numbers are too large or too small to project with");
    }
    Ok(view)
}
