//! The named weathers, and what is typical of each genus of cloud.

use crate::scene::{CloudLayer, Genus, Preset, Weather, typed};
use serde_json::json;

pub fn weather(preset: Preset) -> Weather {
    typed(match preset {
        Preset::Clear => json!({}),
        Preset::Hazy => json!({
            "visibility": 7000, "temperature": 26, "humidity": 0.65, "wind": { "speed": 1.5 },
            "clouds": { "cirrus": { "cover": 0.25 } }, "fog": { "height": 500, "color": [0.97, 0.93, 0.87] },
        }),
        Preset::Overcast => json!({
            "visibility": 20_000, "temperature": 12, "humidity": 0.75, "wind": { "speed": 5 },
            "clouds": { "stratocumulus": { "cover": 1, "depth": 750 } },
        }),
        Preset::Fog => json!({
            "visibility": 150, "temperature": 6, "humidity": 1, "wind": { "speed": 1 },
            "clouds": { "stratus": { "cover": 1, "depth": 250 } }, "fog": { "height": 120, "noise": 0.12, "noise_size": 8 },
        }),
        Preset::Rain => json!({
            "visibility": 4000, "temperature": 11, "humidity": 0.93, "wind": { "speed": 4 }, "rain": 4,
            "clouds": { "nimbostratus": { "cover": 1 } },
        }),
        Preset::HeavyRain => json!({
            "visibility": 1200, "temperature": 12, "humidity": 0.96, "wind": { "speed": 6, "gust": 10 }, "rain": 25,
            "clouds": { "nimbostratus": { "cover": 1, "base": 450, "depth": 3500 } }, "fog": { "height": 350 },
        }),
        Preset::Snow => json!({
            "visibility": 700, "temperature": -4, "humidity": 0.9, "wind": { "speed": 1.5 }, "snow": 2,
            "clouds": { "nimbostratus": { "cover": 1, "depth": 1500 } }, "fog": { "height": 300 },
        }),
        Preset::Storm => json!({
            "visibility": 4500, "temperature": 17, "humidity": 0.95, "wind": { "speed": 9, "gust": 15 }, "rain": 40,
            "clouds": { "cumulonimbus": { "cover": 1, "base": 800, "size": 9000 } }, "fog": { "height": 300 },
            "lightning": { "rate": 15 },
        }),
        Preset::NightClear => json!({ "night": 1, "temperature": 10, "humidity": 0.7, "wind": { "speed": 1 } }),
        Preset::NightRain => return Weather { night: 1.0, glow: 0.8, temperature: 8.0, ..weather(Preset::Rain) },
    })
}

/// Fills in what a layer leaves out. One whose genus is unknown stays as it is, for the check to find.
pub fn complete(name: &str, layer: &mut CloudLayer) {
    layer.genus = layer.genus.or_else(|| serde_json::from_value(json!(name)).ok());
    let Some(genus) = layer.genus else { return };
    let [base, depth, density, size] = match genus {
        Genus::Cumulus => [1200.0, 850.0, 0.05, 2300.0],
        Genus::ToweringCumulus => [1200.0, 3000.0, 0.045, 5000.0],
        Genus::Cumulonimbus => [1000.0, 8000.0, 0.03, 12_000.0],
        Genus::Stratus => [250.0, 400.0, 0.035, 900.0],
        Genus::Stratocumulus => [1000.0, 500.0, 0.055, 1200.0],
        Genus::Nimbostratus => [700.0, 2500.0, 0.03, 2200.0],
        Genus::Altocumulus => [3800.0, 200.0, 0.03, 520.0],
        Genus::Altostratus => [3500.0, 900.0, 0.014, 5000.0],
        Genus::Cirrus => [8500.0, 500.0, 0.0009, 4500.0],
    };
    let given =
        [(&mut layer.base, base), (&mut layer.depth, depth), (&mut layer.density, density), (&mut layer.size, size)];
    given.into_iter().for_each(|(field, typical)| _ = field.get_or_insert(typical));
}
