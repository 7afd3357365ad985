// Takes the paths that have met one batch on to their next rays.
@if(OUTDOORS) import package::lib::air::load_air;
import package::lib::blending::blended;
@if(COPIES) import package::lib::copies::copy_at;
@if(DECALS) import package::lib::decals::with_decals;
import package::lib::geometry::instance_at;
import package::lib::math::{max3, square};
import package::lib::surface::surface_at;
import package::lib::table::{List, Table, list_word, table_floats, table_words};
import package::lib::view::{Ray, path_ray, path_width};
@if(WATERS) import package::lib::water::{as_water, submerged};
@if(WET || SNOW) import package::lib::weathering::weathered;
import package::record::material_at;
@if(HAZE) import package::trace::haze::{haze_of, with_haze};
import package::trace::lights::emitter_tries;
@if(MEDIA) import package::trace::media::through_medium;
import package::trace::path::{BLURRED_SPREAD, BOUNCE_STEP, fair_share, limited, load_tracing, path_at, store_path, tracing};
import package::trace::random::random_pair;
import package::trace::scatter::{as_traced, own_light, scattered, straight_on};
import package::trace::veils::items;

// The first of its paths in the queue, and their count.
var<uniform> run: vec4u;
var queue: List;
// See `follow.wesl`.
var strikes: Table;
// The chance in a square metre that a shadow ray aims at each glowing triangle.
var glow_densities: List;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    load_tracing();
    @if(OUTDOORS) { load_air(); }
    let place = run.x + min(thread.x, run.y - 1);
    let index = list_word(queue, place);
    let strike = table_words(strikes, 2 * index);
    let found = table_floats(strikes, 2 * index + 1);
    var path = path_at(index);
    path.light = found.rgb;
    // Textures are not blurred as far as the path is, which would lose their detail in the light that they bounce.
    path.cone.x += min(path.cone.y, 0.05) * found.w;
    path_ray = Ray(path.origin, path.onward.direction);
    path_width = path.cone.x;
    @if(!COPIES) let instance = instance_at(strike.x - 1);
    @if(COPIES) let instance = copy_at(strike.x - 1, strike.z);
    var surface = surface_at(instance, strike.y, vec2(0.0), vec2(0.0));
    @if(DECALS && !NO_DECALS) { surface = with_decals(surface); }
    @if(WATER) { surface = as_water(surface, material_at(instance.material), vec2(0.0)); }
    @if(WATERS && !WATER && !UNLIT) { surface = submerged(surface); }
    @if((WET || SNOW) && !UNLIT && !WATER) { surface = weathered(surface); }
    surface = as_traced(surface, path.cone.y);

    @if(MEDIA) { path.onward.weight *= through_medium(path.media, found.w); }
    @if(HAZE) let haze = haze_of(path, found.w);
    @if(HAZE) let in_the_air = haze.light * path.onward.weight;
    @if(HAZE) { path.onward.weight *= haze.through; }

    var own = own_light(surface) * f32(!instance.bulb || path.cone.y < BLURRED_SPREAD);
    let item = table_words(items, strike.x - 1);
    // Its last word has 1 if shadow rays aim at it, and 2 if its back glows.
    @if(EMISSIVE) { own *= f32(surface.is_front || (item.w & 2) != 0); }
    @if(EMISSIVE && EMITTERS) {
        let is_aimed_at = (item.w & 1) != 0;
        let in_area = bitcast<f32>(list_word(glow_densities, select(0, item.z + strike.y, is_aimed_at)));
        let density = emitter_tries() * in_area * square(found.w) / max(dot(surface.plane, surface.to_eye), 1e-4);
        own *= select(1.0, fair_share(path.onward.measure, density), is_aimed_at && path.onward.measure > 0.0);
    }
    var passed = vec3(0.0);
    var chance = 0.0;
    @if(OWN_COVER) {
        let layer = blended(surface, saturate(surface.color.a), vec3(0.0), vec3(1.0));
        chance = max3(layer.passed) / max(max3(layer.passed) + abs(layer.own), 1e-9);
        own *= layer.own;
        passed = path.onward.weight * layer.passed / max(chance, 1e-9);
    }
    path.light += limited(own * path.onward.weight, path);
    @if(OWN_COVER) { path.onward.weight *= layer.own / max(1.0 - chance, 1e-9); }
    // The last bounce finds only light.
    path.onward.weight *= f32(((path.onward.word / BOUNCE_STEP) & 1023) <= tracing.bounces);

    @if(!UNLIT) var next = scattered(path, surface, instance.material);
    @if(UNLIT) var next = straight_on(path, surface);
    @if(UNLIT) { next.onward.weight = vec3(0.0); }
    @if(OWN_COVER) if random_pair(path.key, 4096 + (path.onward.word & 1023)).x < chance {
        path.onward.weight = passed;
        next = straight_on(path, surface);
    }
    @if(HAZE) { next = with_haze(next, path, found.w, in_the_air); }
    store_path(place, next);
}
