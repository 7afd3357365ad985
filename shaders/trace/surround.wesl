// The environment or the sky, as paths meet it. `render/trace/surround.rs` makes its tables.
import package::lib::environment::{environment, equirect, equirect_uv};
import package::lib::math::{PI, TAU};
import package::lib::table::{List, Table, list_word, table_floats};
import package::trace::path::{CLEAR, Leg, fair_share, tracing};

// Along each side of `surround_samples`.
const SURROUND_STRATA: f32 = 256.0;

var surround: texture_2d<f32>;
var wrapping_sampler: sampler;
// Places in the map that follow its bright parts, each with its density.
var surround_samples: Table;
var surround_densities: List;

// The directions that one shadow ray is picked from. They cost far less than the ray, and count most at the first vertex.
fn surround_tries(is_first: bool) -> f32 {
    return select(4.0, 12.0, is_first);
}

fn surround_at(uv: vec2f) -> vec3f {
    @if(!ENVIRONMENT_MAP) return environment.tint;
    @if(ENVIRONMENT_MAP) return environment.tint * textureSampleLevel(surround, wrapping_sampler, uv, 0.0).rgb;
}

// A direction with its density, and its radiance.
fn surround_sample(random: vec2f, tries: f32) -> Leg {
    let place = table_floats(surround_samples, u32(min(random.y, 0.9999) * SURROUND_STRATA) * u32(SURROUND_STRATA) + u32(random.x * SURROUND_STRATA));
    let angles = vec2((place.x - 0.5) * TAU, place.y * PI);
    let in_map = vec3(cos(angles.x) * sin(angles.y), cos(angles.y), sin(angles.x) * sin(angles.y));
    return Leg(normalize(in_map * environment.map_from_world), place.z * tries, surround_at(place.xy), 0);
}

// What a ray that meets nothing brings, less the share that shadow rays have found.
fn beyond_all(onward: Leg) -> vec3f {
    let uv = equirect_uv(environment.map_from_world * onward.direction);
    var light = surround_at(uv);
    @if(SURROUND_SAMPLES) {
        let texel = min(vec2u(uv * vec2f(tracing.density_size)), tracing.density_size - 1);
        let density = bitcast<f32>(list_word(surround_densities, texel.y * tracing.density_size.x + texel.x));
        light *= select(1.0, fair_share(onward.measure, density * surround_tries((onward.word & 1023) == 1)), onward.measure > 0.0);
    }
    var shown = light;
    @if(OWN_BACKDROP) { shown = environment.backdrop_tint * textureSampleLevel(equirect, wrapping_sampler, uv, 0.0).rgb; }
    return select(light, mix(shown, tracing.background.rgb, tracing.background.a), (onward.word & CLEAR) != 0);
}
