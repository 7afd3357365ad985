// Chooses the shadow rays of a vertex: one toward a sun or a lamp, and one toward the environment or a glowing surface.
// Each is the pick of several candidates, by the light that they would bring (Talbot et al. 2005).
@if(OUTDOORS) import package::lib::air::{key_visibility, to_local};
import package::lib::clusters::{cluster_at, fixture, listed};
import package::lib::lamps::{Lamp, RECTANGLE, lamp_at, lamp_intensity, lamp_window};
import package::lib::lighting::sun_filter;
import package::lib::math::{PI, TAU, basis_around, hidden_zero, square, unit};
import package::lib::response::POINTED_ALPHA;
import package::lib::surface::Surface;
import package::lib::table::{List, Table, list_word, table_floats, table_words};
import package::trace::lobes::{Lobes, lobe_alpha, scattering};
@if(TRANSMISSION) import package::trace::lobes::passing;
import package::trace::path::{Leg, STOPPED_BY_SOLIDS, fair_share, tracing};
import package::trace::surround::{surround_sample, surround_tries};
import package::trace::veils::{corner_uv, swatch_at};

const FAR_AWAY: f32 = 1e20;
// Of those that reach a point.
const MOST_LAMPS: u32 = 16;

// Two texels for each: the way to it and its radius; and its lux, with 1 if it casts shadows and 2 if clouds dim it.
var suns: Table;
// See `render/trace/emitters.rs`.
var emitters: Table;
var emitter_sums: List;

struct Pick {
    leg: Leg,
    total: f32,
    random: f32,
}

fn size_of(light: vec3f) -> f32 {
    return dot(abs(light), vec3(0.3, 0.5, 0.2));
}

fn offered(pick: Pick, leg: Leg) -> Pick {
    let size = select(0.0, size_of(leg.weight), size_of(leg.weight) < 1e30);
    let chance = size / max(pick.total + size, 1e-30);
    if pick.random < chance { return Pick(leg, pick.total + size, pick.random / chance); }
    return Pick(pick.leg, pick.total + size, min((pick.random - chance) / (1.0 - chance), 0.9999999));
}

fn picked(pick: Pick) -> Leg {
    return Leg(pick.leg.direction, pick.leg.measure, pick.leg.weight * (pick.total / max(size_of(pick.leg.weight), 1e-30)), pick.leg.word);
}

// One minus the cosine of a cone's half angle, which rounding would lose for a narrow one.
fn cone_depth(sine_squared: f32) -> f32 {
    return sine_squared / (1.0 + sqrt(1.0 - sine_squared));
}

fn within_cone(axis: vec3f, depth: f32, random: vec2f) -> vec3f {
    let drop = depth * random.y;
    return basis_around(axis) * vec3(vec2(cos(TAU * random.x), sin(TAU * random.x)) * sqrt(drop * (2.0 - drop)), 1.0 - drop);
}

// What a surface makes of a sun or a lamp. `sides` weighs the light in front, and that which comes through.
fn lit_by(seen: Surface, given: Lobes, toward: vec3f, is_point: bool, sides: vec2f) -> vec4f {
    var surface = seen;
    var lobes = given;
    // A perfect mirror would show a point in no pixel at all.
    lobes.response.alpha = max(given.response.alpha, POINTED_ALPHA * f32(is_point));
    lobes.alpha = lobe_alpha(seen, lobes.response.alpha);
    @if(CLEARCOAT) { surface.coat_roughness = max(seen.coat_roughness, sqrt(POINTED_ALPHA) * f32(is_point)); }
    // Through glass it would show in a few paths, as specks.
    var softer = given;
    softer.alpha = max(given.alpha, vec2(0.08 * f32(is_point)));
    @if(!TRANSMISSION) return scattering(surface, lobes, toward);
    @if(TRANSMISSION) return scattering(surface, lobes, toward) * vec4(vec3(sides.x), 1.0) + passing(surface, softer, toward) * vec4(vec3(sides.y), 1.0);
}

// Offers a light's own direction, and then the one that the surface drew, if that meets the light. `density` is the
// light's for each, or 0 for a point; `lux` is its radiance over that; `reaches` is 0 where it casts no shadow.
fn with_light(pick: Pick, own: vec4f, drawn: vec4f, ways: mat2x3f, density: vec2f, lux: mat2x3f, reaches: vec2f, group: u32) -> Pick {
    let share = select(1.0, fair_share(density.x, own.w), density.x > 0.0);
    let first = offered(pick, Leg(ways[0], reaches.x, own.rgb * lux[0] * share, group));
    return offered(first, Leg(ways[1], reaches.y, drawn.rgb * lux[1] * (density.y * fair_share(drawn.w, density.y) / max(drawn.w, 1e-20)), group));
}

// A lamp as a rectangle, or as a ball that fills a cone.
fn with_lamp(pick: Pick, address: u32, scale: f32, surface: Surface, lobes: Lobes, all_sides: vec3f, random: vec2f, way: vec3f, drawn: mat2x4f) -> Pick {
    let lamp = lamp_at(address);
    let offset = lamp.position - surface.position;
    let squared = max(dot(offset, offset), 1e-12);
    let axis = offset * inverseSqrt(squared);
    let sine_squared = min(square(lamp.half_size.x) / squared, 0.999);
    let depth = cone_depth(sine_squared);
    var toward = within_cone(axis, depth, random);
    var density = vec2(1.0, f32(dot(way - axis, way - axis) < 2.0 * depth)) * select(0.0, 1.0 / (TAU * depth), depth > 1e-9);
    let strength = lamp_window(lamp, squared) * scale;
    // A ball's cone is wider than its disc.
    var lux = lamp_intensity(lamp, -axis, 0.0, true) * (strength / squared / (1.0 - 0.5 * depth));
    var further = lux;
    var reaches = vec2(sqrt(squared) - lamp.half_size.x);
    @if(AREAS) if lamp.form == RECTANGLE {
        let axes = mat2x3(lamp.right, cross(lamp.direction, lamp.right));
        let point = offset + axes * ((2.0 * random - 1.0) * lamp.half_size);
        toward = unit(point);
        let cosines = max(-lamp.direction * mat2x3(toward, way), vec2(1e-9));
        reaches = vec2(length(point), -dot(offset, lamp.direction) / cosines.y);
        let meets = reaches.y > 0.0 && all(abs((way * reaches.y - offset) * axes) <= lamp.half_size);
        let squares = max(reaches * reaches, vec2(1e-12));
        density = select(vec2(0.0), squares / (cosines * 4.0 * lamp.half_size.x * lamp.half_size.y), vec2(true, meets));
        lux = lamp_intensity(lamp, -toward, 0.0, true) * (strength / squares.x);
        further = lamp_intensity(lamp, -way, 0.0, true) * (strength / squares.y);
    }
    // Whether it casts shadows, and the group that houses it.
    let manner = fixture(address + 6);
    let is_bent = lamp.form > 0.0 && manner.x > 0.0;
    let sides = select(all_sides.xy, all_sides.xz, is_bent);
    let word = u32(manner.y) | (STOPPED_BY_SOLIDS * u32(is_bent));
    return with_light(pick, lit_by(surface, lobes, toward, density.x == 0.0, sides), select(drawn[0], drawn[1], is_bent), mat2x3(toward, way), density, mat2x3(lux, further), reaches * manner.x, word);
}

// `way` is the direction that the surface drew. `sides` weighs the light in front; and that which comes through, from a
// sun or a point, and from a lamp with an area. The first kind is too small for paths to find through glass, so its shadow
// rays go straight through, and only the camera's own view takes it bent.
fn toward_light(surface: Surface, lobes: Lobes, sides: vec3f, way: vec3f, random: vec2f, choice: f32) -> Leg {
    var pick = Pick(Leg(), 0.0, choice);
    var drawn = mat2x4f();
    @if(SIZED_LIGHTS) { drawn = mat2x4(lit_by(surface, lobes, way, false, sides.xy), lit_by(surface, lobes, way, false, sides.xz)); }
    var clouded = 1.0;
    @if(OUTDOORS) { clouded = key_visibility(to_local(surface.position)); }
    var sun_number = 0u;
    @if(SUNS) loop {
        let sun = table_floats(suns, 2 * sun_number);
        let power = table_floats(suns, 2 * sun_number + 1);
        let depth = cone_depth(square(sun.w) / (1.0 + square(sun.w)));
        let toward = within_cone(sun.xyz, depth, random);
        let density = vec2(1.0, f32(dot(way - sun.xyz, way - sun.xyz) < 2.0 * depth)) * select(0.0, 1.0 / (TAU * depth), depth > 1e-9);
        let lux = power.rgb * (select(1.0, clouded, power.a > 1.5) * sun_filter / (1.0 - 0.5 * depth));
        pick = with_light(pick, lit_by(surface, lobes, toward, density.x == 0.0, sides.xy), drawn[0], mat2x3(toward, way), density, mat2x3(lux, lux), vec2(FAR_AWAY * (power.a % 2.0)), 0);
        sun_number++;
        if sun_number >= tracing.suns + hidden_zero(choice) { break; }
    }
    @if(LAMPS) {
        let cluster = cluster_at(surface.position);
        let stride = (cluster.decals - cluster.shadowed + MOST_LAMPS - 1) / MOST_LAMPS;
        let skipped = pick.random * f32(stride);
        pick.random = select(pick.random, fract(skipped), stride > 0);
        for (var index = cluster.shadowed + u32(skipped); index < cluster.decals; index += stride) {
            pick = with_lamp(pick, listed(index), f32(stride), surface, lobes, sides, random, way, drawn);
            if index + stride >= cluster.decals { break; }
        }
    }
    return picked(pick);
}

// A source with its radiance and its density, as a shadow ray that goes so far.
fn with_glow(pick: Pick, source: Leg, reach: f32, surface: Surface, lobes: Lobes) -> Pick {
    let answer = scattering(surface, lobes, source.direction);
    return offered(pick, Leg(source.direction, reach, source.weight * answer.rgb * (fair_share(source.measure, answer.w) / source.measure), 0));
}

fn with_emitter(pick: Pick, surface: Surface, lobes: Lobes, random: vec2f, tries: f32) -> Pick {
    var range = vec2(0, tracing.emitters);
    var sums = vec2(0.0, 1.0);
    while range.y - range.x > 1 + hidden_zero(random.x) {
        let middle = (range.x + range.y) / 2;
        let sum = bitcast<f32>(list_word(emitter_sums, middle));
        range = select(vec2(middle, range.y), vec2(range.x, middle), random.x < sum);
        sums = select(vec2(sum, sums.y), vec2(sums.x, sum), random.x < sum);
        if range.y - range.x <= 1 { break; }
    }
    let root = sqrt(saturate((random.x - sums.x) / (sums.y - sums.x)));
    let weights = root * vec2(random.y, 1.0 - random.y);
    let corner = table_floats(emitters, 6 * range.x);
    let first = table_floats(emitters, 6 * range.x + 1);
    let edges = mat2x3(first.xyz, table_floats(emitters, 6 * range.x + 2).xyz);
    var radiance = table_floats(emitters, 6 * range.x + 3).rgb;
    @if(SWATCHES) { radiance *= swatch_at(table_floats(emitters, 6 * range.x + 4).xyz, corner_uv(table_words(emitters, 6 * range.x + 5), weights)).rgb; }
    let offset = corner.xyz + edges * weights - surface.anchor;
    let facing = -dot(unit(offset), unit(cross(unit(edges[0]), unit(edges[1]))));
    // The first edge's w is 1 or -1 for the side that glows, or 0 for both.
    let shines = facing * first.w >= 0.0 && abs(facing) > 1e-4;
    let density = tries * corner.w * dot(offset, offset) / max(abs(facing), 1e-4);
    return with_glow(pick, Leg(unit(offset), density, radiance * f32(shines), 0), length(offset), surface, lobes);
}

fn toward_glow(surface: Surface, lobes: Lobes, random: vec2f, choice: f32) -> Leg {
    var pick = Pick(Leg(), 0.0, choice);
    @if(PATHS) let tries = surround_tries(false) + f32(hidden_zero(choice));
    @if(!PATHS) let tries = surround_tries(true) + f32(hidden_zero(choice));
    @if(SURROUND_SAMPLES) for (var turn = 0.0; turn < tries; turn += 1.0) {
        pick = with_glow(pick, surround_sample(vec2(fract(random.x + 0.618034 * turn), (random.y + turn) / tries), tries), FAR_AWAY, surface, lobes);
        if turn + 1.0 >= tries { break; }
    }
    var turn = 0.0;
    @if(EMITTERS) loop {
        pick = with_emitter(pick, surface, lobes, vec2((random.x + turn) / emitter_tries(), random.y), emitter_tries());
        turn += 1.0;
        if turn >= emitter_tries() { break; }
    }
    return picked(pick);
}

fn emitter_tries() -> f32 {
    @if(MANY_EMITTERS) return 4.0;
    @if(!MANY_EMITTERS) return 1.0;
}
