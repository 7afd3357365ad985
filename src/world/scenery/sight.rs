//! Which parts of the land a frame can see or take shadows from, and how large they are in it.

use crate::assets::Bounds;
use crate::land::Land;
use crate::scene::Reflection;
use crate::world::{Layout, Light, View};
use glam::{DMat3, DVec2, DVec3, DVec4, Vec3Swizzles};

/// The `render.lod.error` that the sizes of detail are chosen for; and what no simplifying stands for.
const USUAL_ERROR: f64 = 0.25;
const FINEST_ERROR: f64 = 0.06;
/// Metres from the camera within which anything may shade a lamp.
const AMONG_LAMPS: f64 = 40.0;
/// The longest shadow that is followed, in heights of its caster.
const LONGEST_SHADOW: f64 = 25.0;

pub struct Sight {
    /// To the scene's axes.
    pub upright: DMat3,
    pub eye: DVec3,
    /// Planes that face into the camera's view, and into what each water mirrors.
    frusta: Vec<Vec<DVec4>>,
    /// Other mirrors may show anything.
    all_around: bool,
    /// Where the light of each sun that casts shadows goes.
    suns: Vec<DVec3>,
    has_lamps: bool,
    /// Rays will be cast at it, from all round the eye.
    pub of_lidar: bool,
    /// Paths will meet it, from anywhere.
    pub is_traced: bool,
    /// The metres that a pixel spans at the camera, and what each metre of distance adds; both as detail counts them.
    pub pixel: [f64; 2],
}

fn planes(view: &View, upright: DMat3) -> Vec<DVec4> {
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| view.clip_from_relative().row(row));
    let relative =
        [w + x, w - x, w + y, w - y, w - z, z].map(|plane| plane.with_w(plane.w - plane.truncate().dot(view.position)));
    relative
        .into_iter()
        .chain(view.floor)
        .map(|plane| (upright.transpose() * plane.truncate()).extend(plane.w))
        .collect()
}

impl Sight {
    pub fn new(layout: &Layout, land: &Land, view: &View, lights: &[Light]) -> Self {
        let (scene, upright) = (&layout.scene, layout.scene.up.upright());
        let (eye, mut frusta) = (upright.transpose() * view.position, vec![planes(view, upright)]);
        let of_lidar = scene.lidar().is_some();
        if of_lidar {
            let sides = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            frusta[0] = sides.map(|inward| inward.extend(view.far - inward.dot(eye))).collect();
        }
        for (pool, _) in
            land.pools().iter().zip(scene.waters().values()).filter(|(_, water)| water.reflections && !of_lidar)
        {
            let [middle, half] =
                [pool.center.extend(pool.level).xzy(), DVec3::new(1.0, 0.0, 1.0) * pool.reach.min(1e7)];
            let around = Bounds::of([middle - half, middle + half].map(|corner| upright * corner));
            let mirrored = view.mirrored(upright.y_axis.extend(-pool.level));
            // Waves reach a little past its outline.
            let rect =
                mirrored.project(around, &mirrored.clip_from_relative()).map(|rect| rect.grown(view.size[1] / 3));
            frusta.extend(
                rect.map(|rect| planes(&mirrored.cropped(rect.within(crate::world::Rect::whole(view.size))), upright)),
            );
        }
        let shadowed = || lights.iter().filter(|light| light.shadows && !of_lidar);
        let error =
            if scene.render.lod.enabled { scene.render.lod.error.0.clamp(FINEST_ERROR, 4.0) } else { FINEST_ERROR };
        let error = if of_lidar { USUAL_ERROR } else { error };
        let [near, far] = [0.0, 1.0].map(|depth| view.pixel_size(depth) * (error / USUAL_ERROR).sqrt());
        let reflections = layout.materials.iter().map(|material| material.reflection).chain([scene.ground.reflection]);
        let is_traced = !of_lidar && scene.render.mode != crate::scene::Mode::Raster;
        Self {
            is_traced,
            upright,
            eye,
            frusta,
            of_lidar,
            all_around: is_traced
                || !of_lidar && reflections.into_iter().any(|reflection| reflection == Some(Reflection::Planar)),
            suns: shadowed()
                .filter(|light| !light.is_lamp())
                .map(|light| upright.transpose() * light.direction)
                .collect(),
            has_lamps: shadowed().any(Light::is_lamp),
            pixel: [near, far - near],
        }
    }

    pub fn pixel_at(&self, distance: f64) -> f64 {
        self.pixel[0] + self.pixel[1] * distance.max(1e-3)
    }

    pub fn distance(&self, bounds: Bounds) -> f64 {
        self.eye.clamp(bounds.min, bounds.max).distance(self.eye)
    }

    /// On the map.
    pub fn level_distance(&self, [min, max]: [DVec2; 2]) -> f64 {
        self.eye.xz().clamp(min, max).distance(self.eye.xz())
    }

    fn meets(planes: &[DVec4], bounds: Bounds, sweep: DVec3) -> bool {
        planes
            .iter()
            .all(|plane| bounds.support(plane.truncate()) + plane.w + plane.truncate().dot(sweep).max(0.0) >= 0.0)
    }

    pub fn is_before_camera(&self, bounds: Bounds) -> bool {
        Self::meets(&self.frusta[0], bounds, DVec3::ZERO)
    }

    /// Also in a mirror.
    pub fn shows(&self, bounds: Bounds) -> bool {
        self.all_around || self.frusta.iter().any(|planes| Self::meets(planes, bounds, DVec3::ZERO))
    }

    /// Whether it shows, or its shadow may, on what lies up to `drop` metres under it.
    pub fn matters(&self, bounds: Bounds, drop: f64) -> bool {
        let sweeps = || self.suns.iter().map(|way| way * drop / (-way.y).max(1.0 / LONGEST_SHADOW));
        self.shows(bounds)
            || self.has_lamps && self.distance(bounds) < AMONG_LAMPS
            || self.frusta.iter().any(|planes| sweeps().any(|sweep| Self::meets(planes, bounds, sweep)))
    }
}
