//! The weather part of the way from one state to another.

use crate::scene::{CloudLayer, Color, Derived, Fog, FogVolume, GroundFog, Lightning, Positive, Weather, Wind};
use glam::FloatExt;
use indexmap::IndexMap;

#[derive(Clone, Copy)]
struct Share(f64);

impl Share {
    fn linear(self, from: f64, to: f64) -> f64 {
        from.lerp(to, self.0)
    }

    /// For lengths that span orders of magnitude.
    fn geometric(self, from: f64, to: f64) -> f64 {
        from * (to / from).powf(self.0)
    }

    /// The eye sees the first tenth of a rainfall as much more than a tenth.
    fn gradual(self, from: f64, to: f64) -> f64 {
        if from == to { from } else { self.linear(from.cbrt(), to.cbrt()).powi(3) }
    }

    /// The short way round.
    fn angle(self, from: f64, to: f64) -> f64 {
        from + ((to - from + 180.0).rem_euclid(360.0) - 180.0) * self.0
    }

    fn optional(self, from: Option<f64>, to: Option<f64>) -> Option<f64> {
        from.zip(to).map(|(from, to)| self.linear(from, to)).or(from).or(to)
    }

    fn color(self, from: Color, to: Color) -> Color {
        Color(from.rgb().lerp(to.rgb(), self.0 as f32).into())
    }

    fn triple(self, from: [f64; 3], to: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.linear(from[axis], to[axis]))
    }
}

/// Entries that only one side has blend with their `absent` form.
fn by_name<T: Copy>(
    from: &IndexMap<String, T>,
    to: &IndexMap<String, T>,
    absent: impl Fn(T) -> T,
    blend: impl Fn(T, T) -> T,
) -> IndexMap<String, T> {
    let side = |map: &IndexMap<String, T>, name: &String, other: T| map.get(name).copied().unwrap_or(absent(other));
    from.iter()
        .chain(to)
        .map(|(name, any)| (name.clone(), blend(side(from, name, *any), side(to, name, *any))))
        .collect()
}

fn clouds(from: &Weather, to: &Weather, share: Share) -> IndexMap<String, CloudLayer> {
    // A layer that changes its genus gives way to a new one. The mark is no part of the name that seeds it.
    let renamed = |(name, layer): (&String, &CloudLayer)| {
        let differs = to.clouds.get(name).is_some_and(|next| next.genus != layer.genus);
        (if differs { format!("{name}~{}", from.clouds.len()) } else { name.clone() }, *layer)
    };
    let layer = |from: CloudLayer, to: CloudLayer| CloudLayer {
        genus: to.genus,
        cover: share.linear(from.cover, to.cover),
        base: share.optional(from.base, to.base),
        depth: share.optional(from.depth, to.depth),
        density: share.optional(from.density, to.density),
        size: share.optional(from.size, to.size),
    };
    let unborn =
        |layer: CloudLayer| CloudLayer { cover: 0.0, depth: layer.depth.map(|depth| depth.min(500.0)), ..layer };
    by_name(&from.clouds.iter().map(renamed).collect(), &to.clouds, unborn, layer)
}

fn fog(from: &Fog, to: &Fog, share: Share) -> Fog {
    let volume = |from: FogVolume, to: FogVolume| FogVolume {
        shape: to.shape,
        position: share.triple(from.position, to.position),
        size: share.triple(from.size.map(|side| side.0), to.size.map(|side| side.0)).map(Positive),
        rotation: share.triple(from.rotation, to.rotation),
        density: share.linear(from.density, to.density),
        softness: share.linear(from.softness, to.softness),
        color: share.color(from.color, to.color),
    };
    // Patches that changed their size would slide, so a side with none takes the other's.
    let size = |own: &Fog, other: &Fog| if own.noise > 0.0 { own.noise_size } else { other.noise_size };
    Fog {
        height: share.geometric(from.height, to.height),
        color: share.color(from.color, to.color),
        noise: share.linear(from.noise, to.noise),
        noise_size: share.geometric(size(from, to), size(to, from)),
        ground: GroundFog {
            density: share.gradual(from.ground.density, to.ground.density),
            height: share.geometric(from.ground.height, to.ground.height),
        },
        volumes: by_name(&from.volumes, &to.volumes, |volume| FogVolume { density: 0.0, ..volume }, volume),
    }
}

fn lightning(from: &Lightning, to: &Lightning, share: Share) -> Lightning {
    Lightning {
        rate: share.gradual(from.rate, to.rate),
        azimuth: share.angle(from.azimuth, to.azimuth),
        spread: share.linear(from.spread, to.spread),
        distance: share.geometric(from.distance, to.distance),
        strikes: from
            .strikes
            .iter()
            .chain(to.strikes.iter().filter(|new| !from.strikes.contains(new)))
            .copied()
            .collect(),
    }
}

pub fn weather(from: &Weather, to: &Weather, progress: f64) -> Weather {
    if progress <= 0.0 || progress >= 1.0 {
        return if progress <= 0.0 { from } else { to }.clone();
    }
    let share = Share(progress);
    let gust = |wind: Wind| wind.gust.max(wind.speed);
    Weather {
        visibility: share.geometric(from.visibility, to.visibility),
        wind: Wind {
            speed: share.linear(from.wind.speed, to.wind.speed),
            direction: share.angle(from.wind.direction, to.wind.direction),
            gust: share.linear(gust(from.wind), gust(to.wind)),
        },
        temperature: share.linear(from.temperature, to.temperature),
        humidity: share.linear(from.humidity, to.humidity),
        drizzle: share.gradual(from.drizzle, to.drizzle),
        rain: share.gradual(from.rain, to.rain),
        snow: share.gradual(from.snow, to.snow),
        hail: share.gradual(from.hail, to.hail),
        clouds: clouds(from, to, share),
        fog: fog(&from.fog, &to.fog, share),
        lightning: lightning(&from.lightning, &to.lightning, share),
        wetness: share.optional(from.wetness, to.wetness),
        puddles: share.optional(from.puddles, to.puddles),
        snow_cover: share.optional(from.snow_cover, to.snow_cover),
        soak_time: Positive(share.geometric(from.soak_time.0, to.soak_time.0)),
        dry_time: Positive(share.geometric(from.dry_time.0, to.dry_time.0)),
        lens_drops: share.linear(from.lens_drops, to.lens_drops),
        night: share.linear(from.night, to.night),
        glow: share.gradual(from.glow, to.glow),
        derived: Derived { held: share.triple(from.derived.held, to.derived.held), ..to.derived.clone() },
        ..Weather::default()
    }
}
