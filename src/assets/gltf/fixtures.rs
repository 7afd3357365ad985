//! A file's cameras and punctual lights.

use super::document::Parsed;
use super::materials::field;
use crate::assets::{Lamp, Lens};
use crate::scene::LightType;
use glam::Vec3;
use serde_json::Value;

fn each<T>(list: &Value, kind: &str, read: impl Fn(&Value) -> Parsed<T>) -> Parsed<Vec<T>> {
    super::numbered(kind, list.as_array().map_or(&[], Vec::as_slice), read)
}

pub fn lenses(root: &Value) -> Parsed<Vec<Lens>> {
    each(&root["cameras"], "camera", |given| {
        let orthographic = given["type"] == "orthographic";
        let own = &given[if orthographic { "orthographic" } else { "perspective" }];
        let span = if orthographic {
            2.0 * field::<f64>(own, "ymag", 1.0)?.abs()
        } else {
            field::<f64>(own, "yfov", 0.7)?.to_degrees()
        };
        Ok(Lens { orthographic, span, near: field(own, "znear", 0.0)?, far: field(own, "zfar", None)? })
    })
}

pub fn lamps(root: &Value) -> Parsed<Vec<Lamp>> {
    each(&root["extensions"]["KHR_lights_punctual"]["lights"], "light", |given| {
        let outer = field(&given["spot"], "outerConeAngle", std::f64::consts::FRAC_PI_4)?.clamp(1e-3, 1.57);
        let intensity = field(given, "color", Vec3::ONE)? * field::<f32>(given, "intensity", 1.0)?;
        Ok(Lamp {
            kind: field(given, "type", LightType::Point)?,
            intensity: intensity.clamp(Vec3::ZERO, Vec3::splat(1e15)),
            range: Some(field(given, "range", 0.0)?).filter(|range| *range > 0.0).unwrap_or(f64::INFINITY),
            cone: (field::<f64>(&given["spot"], "innerConeAngle", 0.0)?.clamp(0.0, outer), outer),
        })
    })
}
