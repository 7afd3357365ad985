//! How each plant grows and is drawn, unless a scatter says otherwise.

use crate::scene::Plant;

/// What suits a plant, or a model.
#[derive(Clone, Copy)]
pub struct Habit {
    pub(super) density: f64,
    pub(super) clustering: f32,
    /// Each with its share of the density.
    pub(super) layers: &'static [(&'static str, f64)],
    pub(super) scale: [f32; 2],
    pub(super) tint: [[f32; 3]; 2],
    pub(super) tilt: f32,
    /// By up to this share, some are wider than they grew.
    pub girth: f32,
    /// The share of its height by which a gale bends it.
    pub flex: f32,
    /// Below this width in pixels, copies give way to fewer and wider ones.
    pub thins_at: f64,
    /// At this size in pixels, the last are gone.
    pub ends_at: f64,
    /// It casts no shadow, and mirrors leave it out.
    pub slight: bool,
}

impl Habit {
    pub fn of(plant: Option<Plant>) -> Self {
        let (tint, scale) = ([[0.8, 0.85, 0.85], [1.25, 1.15, 0.95]], [0.65, 1.2]);
        let tree = Self {
            density: 0.028,
            clustering: 0.3,
            layers: &[("forest", 1.0)],
            scale,
            tint,
            tilt: 0.04,
            girth: 0.45,
            flex: 0.11,
            thins_at: 4.5,
            ends_at: 0.0,
            slight: false,
        };
        let low = Self {
            layers: &[("grass", 1.0), ("forest", 0.16)],
            tilt: 1.0,
            girth: 0.0,
            flex: 0.75,
            ends_at: 4.2,
            slight: true,
            ..tree
        };
        match plant {
            Some(Plant::Conifer) => tree,
            Some(Plant::Broadleaf) => Self { density: 0.012, flex: 0.14, ..tree },
            Some(Plant::Bush) => Self {
                density: 0.008,
                clustering: 0.85,
                layers: &[("grass", 0.6), ("forest", 1.0)],
                tilt: 0.4,
                flex: 0.22,
                ends_at: 1.5,
                ..tree
            },
            Some(Plant::Rock) => {
                let (layers, tint) = (
                    &[("grass", 0.3), ("forest", 0.7), ("scree", 1.0), ("shore", 1.0)],
                    [[0.75; 3], [1.15, 1.12, 1.05]],
                );
                Self {
                    density: 0.004,
                    clustering: 0.8,
                    layers,
                    scale: [0.25, 2.2],
                    tint,
                    tilt: 1.0,
                    flex: 0.0,
                    thins_at: 2.5,
                    ends_at: 1.2,
                    ..tree
                }
            }
            Some(Plant::Flower) => Self {
                density: 0.8,
                clustering: 0.9,
                scale: [0.8, 1.3],
                tilt: 0.3,
                flex: 0.5,
                thins_at: 0.1,
                ends_at: 4.0,
                ..low
            },
            Some(Plant::Grass) => Self {
                density: 30.0,
                clustering: 0.0,
                tint: [[0.8, 0.94, 0.94], [1.55, 1.5, 1.75]],
                scale: [0.55, 1.65],
                thins_at: 48.0,
                ..low
            },
            None => Self {
                density: 0.01,
                clustering: 0.0,
                layers: &[],
                scale: [1.0; 2],
                tint: [[1.0; 3]; 2],
                tilt: 0.0,
                girth: 0.0,
                ends_at: 0.0,
                ..tree
            },
        }
    }
}
