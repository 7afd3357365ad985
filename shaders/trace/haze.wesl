// The air along a stretch of a path. Its formulas are for the open, so a shadow ray decides whether its light is there.
import package::lib::air::{Haze, air, from_local, haze_along, to_local};
import package::lib::math::TAU;
import package::trace::lights::{FAR_AWAY, size_of};
import package::trace::path::{Leg, Path};
import package::trace::random::random_pair;

// Exposed light from which a stretch always gets its ray. Fainter ones take their chance.
const PLAIN_HAZE: f32 = 0.05;

fn haze_of(path: Path, distance: f32) -> Haze {
    // The formulas start at the camera, so that moves to the ray's start for a moment.
    let camera = air;
    air.height += to_local(path.origin).y;
    air.densities = exp(-max(air.height, 0.0) * air.inverse_heights);
    let heading = to_local(path.onward.direction);
    let haze = haze_along(heading, heading.y * distance, distance, vec2(0.5));
    air = camera;
    return haze;
}

// Lets the `light` of the stretch that `arriving` took vie for the next vertex's ray toward a glow.
fn with_haze(next: Path, arriving: Path, distance: f32, light: vec3f) -> Path {
    let vertex = arriving.onward.word & 1023;
    let choices = random_pair(arriving.key, 8192 + 2 * vertex);
    let aim = random_pair(arriving.key, 8193 + 2 * vertex);
    let sizes = vec2(size_of(light), size_of(next.to_glow.weight));
    let chance = sizes.x / max(sizes.x + sizes.y, PLAIN_HAZE);
    var path = next;
    path.to_glow.weight /= max(1.0 - chance, 1e-9);
    if choices.x < chance {
        let sunlit = 0.6 * air.sunshine * f32(air.toward_key.y > 0.05);
        let around = vec2(cos(TAU * aim.x), sin(TAU * aim.x)) * sqrt(aim.y);
        let toward = select(vec3(around.x, sqrt(1.0 - aim.y), around.y), air.toward_key, choices.x < chance * sunlit);
        path.to_glow = Leg(from_local(toward), FAR_AWAY, light / chance, 0);
        path.mote = vec4(arriving.origin + arriving.onward.direction * (distance * mix(0.02, 0.98, choices.y)), 1.0);
    }
    return path;
}
