// Shades the groups of one batch; with FRAGMENTS, its blended fragments; with RAYS, describes what the rays of a bake
// or BEAMS hit. With TRUTH it writes the ground truth too, and with UNSHADED that alone. With TRACED it starts paths in
// place of lighting, and with TALLIED it says what the denoiser needs.
@if(OUTDOORS) import package::lib::air::{haze_along, haze_before, load_air, to_local};
@if(RAYS && !BEAMS) import package::lib::bakes::{Spot, pack_spot};
import package::lib::blending::blended;
@if(COPIES) import package::lib::copies::copy_with;
@if(SHOW) import package::lib::debug::shown;
@if(DECALS) import package::lib::decals::with_decals;
@if(FRAGMENTS) import package::lib::fragments::{layer_of, links, pack_layer};
import package::lib::geometry::{batch, instance_at};
import package::lib::gloss::{Gloss, pack_bounce, pack_gloss};
import package::lib::groups::{BACKGROUND_TAG, groups, pack_radiance, sample_bytes, sample_depths, sample_id, unpack_entry};
import package::lib::indirect::left_over;
import package::lib::lighting::{caught_shadow, lights, radiance_of};
import package::lib::math::{gradient_noise, max3};
@if(REFRACTS && !TRACED) import package::lib::refraction::refracted;
import package::lib::response::response_of;
import package::lib::shadows::shadow_noise;
import package::lib::surface::{Surface, surface_at};
import package::lib::table::{List, list_word, table_place, table_words};
import package::lib::view::{SAMPLE_X, SAMPLE_Y, linear_depth, pixel_ray, view};
@if(WATERS) import package::lib::water::{from_below, murk, submerged, water_bent, water_passed, waters};
@if(WATER && FRAGMENTS) import package::lib::water::as_water;
@if(WET || SNOW) import package::lib::weathering::weathered;
@if(WATER) import package::record::material_at;
@if(TRACED && MEDIA) import package::trace::media::through_medium;
@if(TRACED) import package::trace::path::{load_tracing, tracing};
@if(TRACED) import package::trace::scatter::{as_traced, own_light};
@if(TRACED) import package::trace::spawn::{Seed, spawn};
@if(TALLIED) import package::trace::scatter::albedo_of;
@if(TALLIED) import package::trace::tally::{Look, pack_look};
@if(TRACED && FRAGMENTS) import package::trace::tally::is_unsettled;

// The list's length is in w. Fragments and traced entries start at y, their seeds at x, and their paths at z.
var<storage> counter: vec4u;
var list: List;
// The instance that owns each block of triangle numbers.
var owners: List;
// A layer for each sample, as `pack_radiance` makes it. An alpha from -1 to 0 is the depth of a caught shadow.
var radiance: texture_storage_2d_array<rgba16float, write>;
var fragment_colors_out: texture_storage_2d<rgba32uint, write>;
// See `lib/gloss.wesl`.
var bounce_weights_out: texture_storage_2d_array<rg32uint, write>;
var gloss_out: texture_storage_2d_array<rgba32uint, write>;
var looks_out: texture_storage_2d_array<rgba32uint, write>;
var spots_out: texture_storage_2d<rgba32uint, write>;
var<storage, read_write> depths_and_objects: array<vec2u>;
var<storage, read_write> normals: array<vec4f>;
// Alpha is 0 in a hole that only rays find.
var<storage, read_write> albedos: array<vec4f>;
// See `world/flow.rs`.
var<storage, read_write> hits: array<vec4u>;

fn leaving_light(surface: Surface, pixel: vec2f) -> vec3f {
    @if(SHOW) return shown(surface, pixel);
    @if(!SHOW) return radiance_of(surface, pixel);
}

// How a fragment's light adds to its cover.
fn cover_gain() -> f32 {
    var gain = 0.0;
    @if((ADD || PREMULTIPLIED || TRANSMISSION) && !SHOW) { gain = 1.0; }
    @if(SUBTRACT && !SHOW) { gain = -4.0; }
    return gain;
}

// What reaches the eye of the light that leaves a surface, and the share that it passes of what is behind it.
fn seen(surface: Surface, pixel: vec2f, light: vec3f) -> mat2x3f {
    var own = light;
    @if(TRACED && MEDIA) { own *= through_medium(tracing.media, distance(surface.position, pixel_ray(pixel).origin)); }
    var passed = vec3(0.0);
    @if(TRANSMISSION && !SHOW) { passed = response_of(surface).transmitted * response_of(surface).under; }
    @if(WATER && !SHOW && !UNDERWATER) { passed = water_passed; }
    @if(WATER && UNDERWATER) { own = from_below(surface); }
    var bent = passed;
    var through = vec3(1.0);
    @if(HAZE && !SHOW && !MIRRORED) let haze = haze_before(pixel_ray(pixel).origin + pixel_ray(pixel).direction * surface.depth);
    // The mirror itself has the haze of the way to it.
    @if(HAZE && !SHOW && MIRRORED) let beyond = max(dot(view.floor, vec4(surface.position - view.from_camera, 1.0)), 0.0) / max(-dot(view.floor.xyz, surface.to_eye), 1e-3);
    @if(HAZE && !SHOW && MIRRORED) let haze = haze_along(to_local(-surface.to_eye), to_local(surface.position).y, beyond, vec2(0.5));
    @if((HAZE || UNDERWATER) && !SHOW) {
        @if(HAZE) { through = vec3(haze.through); }
        @if(UNDERWATER) { through = exp(-waters.absorption * length(surface.position)); }
        left_over = mat3x3(left_over[0] * through, left_over[1] * through, left_over[2] * through);
    }
    @if(FRAGMENTS && !SHOW_OVERDRAW) {
        var alpha = saturate(surface.color.a);
        @if(PROXIMITY_FADE) { alpha *= smoothstep(0.0, surface.proximity, linear_depth(sample_depths(vec2u(pixel)).x) - surface.depth); }
        let blend = blended(surface, alpha, passed, through);
        own *= blend.own;
        bent *= alpha;
        passed = blend.passed;
    }
    @if(SHOW_OVERDRAW) { passed = vec3(1.0); }
    // What is behind has the haze of the whole way already.
    @if(HAZE && !SHOW) { own = own * through + haze.light * (1.0 - passed); }
    @if(UNDERWATER) { own = own * through + murk(-surface.to_eye) * (1.0 - through) * (1.0 - passed); }
    @if(WATER && !SHOW) {
        own += bent * water_bent.a * water_bent.rgb;
        passed -= bent * water_bent.a;
    }
    @if(REFRACTS && !SHOW) {
        @if(!TRACED) { own += bent * refracted(surface); }
        passed -= bent;
    }
    return mat2x3(own, passed);
}

@if(REFLECTIONS && !FRAGMENTS)
fn gloss_of(surface: Surface) -> Gloss {
    var own = Gloss(left_over[1], left_over[2], surface.roughness, surface.normal, vec2(0.0));
    @if(CLEARCOAT) { own = Gloss(own.weight, own.given, surface.coat_roughness, surface.coat_normal, own.shift); }
    var share = 0.0;
    @if(SCREEN_MIRROR) { share = smoothstep(lights.glossy, 0.7 * lights.glossy - 1e-3, own.roughness); }
    // Water is traced as a level mirror, which its ripples then move.
    @if(WET && !PLANAR) {
        let slope = vec3(surface.mirror.y, -surface.mirror.z, surface.mirror.z);
        own.normal = select(own.normal, lights.up, surface.mirror.x > 0.0);
        own.shift = vec2(0.3 * dot(slope, view.right.xyz), dot(slope, view.forward)) * f32(surface.mirror.x > 0.0);
        share = max(share, surface.mirror.x);
    }
    return Gloss(own.weight * share, own.given * share, own.roughness, own.normal, own.shift);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    // Spare threads repeat the last entry. After a branch, Mesa would fetch every uniform once a lane.
    var index = min(thread.x, counter.w - 1);
    @if(TRACED) let seed_number = index + counter.x;
    @if(TRACED) { load_tracing(); }
    @if(TRACED) let first_path = counter.z + index * tracing.paths;
    @if(FRAGMENTS || TRACED) { index += counter.y; }
    let entry = unpack_entry(list_word(list, index));
    @if(FRAGMENTS) let number = table_words(links, index).w >> batch.key_bits;
    @if(!FRAGMENTS) let number = sample_id(entry.xy, entry.z) >> batch.key_bits;
    let owner = list_word(owners, number >> batch.block_bits);
    @if(!COPIES) let instance = instance_at(owner);
    @if(COPIES) let instance = copy_with(owner, number);

    var pixel = vec2f(entry.xy) + 0.5;
    @if(MULTISAMPLED) {
        @if(FRAGMENTS) let members = vec4f((vec4(entry.z) & vec4u(1, 2, 4, 8)) != vec4u(0));
        @if(!FRAGMENTS) let bytes = sample_bytes(textureLoad(groups, entry.xy).x);
        @if(!FRAGMENTS) let members = vec4f(((bytes & vec4(3)) == vec4(entry.z)) & (bytes != vec4(BACKGROUND_TAG << 2)));
        pixel += vec2(dot(members, SAMPLE_X), dot(members, SAMPLE_Y)) / dot(members, members);
    }
    @if(OUTDOORS) { load_air(); }
    var sample = pixel;
    @if(MULTISAMPLED && !FRAGMENTS) let first = vec4f(vec4(entry.z) == vec4u(0, 1, 2, 3));
    @if(MULTISAMPLED && !FRAGMENTS) { sample = vec2f(entry.xy) + 0.5 + vec2(dot(first, SAMPLE_X), dot(first, SAMPLE_Y)); }
    var surface = surface_at(instance, number - instance.number_offset, pixel, sample);
    @if(MIRRORED) { surface.position += view.from_camera; }
    @if(TRUTH) let address = entry.y * view.size.x + entry.x;
    @if(TRUTH) {
        depths_and_objects[address] = vec2(bitcast<u32>(surface.depth), instance.object);
        @if(NORMALS) { normals[address] = vec4(surface.normal, surface.depth); }
        @if(HITS) { hits[address] = vec4(owner + 1, number - instance.number_offset, bitcast<vec2u>(surface.weights)); }
    }
    @if(SOFT_SUNS || SOFT_LAMPS || CONTACT) { shadow_noise = fract(gradient_noise(vec2f((entry.xy + view.origin) & vec2(1023))) + view.right.w); }
    @if(DECALS && !NO_DECALS && !SHADOW_CATCHER) { surface = with_decals(surface); }
    @if(ALBEDO && !BEAMS) { albedos[address] = vec4(surface.color.rgb, 1.0); }
    @if(BEAMS) { albedos[address] = surface.color; }
    @if(WATER && FRAGMENTS) { surface = as_water(surface, material_at(instance.material), pixel); }
    @if(WATERS && !WATER && !UNLIT && !SHADOW_CATCHER && !MIRRORED) { surface = submerged(surface); }
    @if((WET || SNOW) && !UNLIT && !SHADOW_CATCHER && !WATER) { surface = weathered(surface); }

    var glow = 0.0;
    @if(RAYS && !BEAMS) {
        let distance = length(surface.position - pixel_ray(pixel).origin);
        let response = response_of(surface);
        var spot = Spot(distance, response.diffuse + response.multiple + response.single, false, surface.smooth_normal, vec3(0.0), 0.0);
        @if(UNLIT) { spot = Spot(distance, surface.color.rgb, true, spot.normal, spot.own, 0.0); }
        @if(GLOWING && !UNLIT) { spot.own = surface.emissive * f32(!instance.bulb); }
        textureStore(spots_out, entry.xy, pack_spot(spot));
    }
    @if(TRACED) {
        @if(SHADOW_CATCHER) {
            surface.color = vec4(0.3);
            surface.metallic = 0.0;
            surface.roughness = 1.0;
        }
        surface = as_traced(surface, 0.0);
        let layer = seen(surface, pixel, own_light(surface));
        var seed = Seed(layer[0], list_word(list, index), seen(surface, pixel, vec3(1.0))[0] - seen(surface, pixel, vec3(0.0))[0], layer[1], cover_gain());
        @if(FRAGMENTS) { seed = Seed(seed.own, index, seed.scale * f32(is_unsettled(entry.xy + view.origin)), seed.passed, seed.gain); }
        var share = 0u;
        @if(SPLIT && !FRAGMENTS) { share = entry.z; }
        spawn(seed_number, first_path, vec3(entry.xy + view.origin, share), surface, instance.material, seed);
    }
    @if(TALLIED && !FRAGMENTS) {
        var look = Look(albedo_of(response_of(surface)), 0.0, surface.normal, surface.depth);
        // Haze hides the albedo.
        @if(TRACED) { look = Look(mix(vec3(0.5), look.albedo, seed.scale), 1.0, look.normal, look.depth); }
        @if(SHADOW_CATCHER) { look.albedo = vec3(1.0); }
        textureStore(looks_out, entry.xy, entry.z, pack_look(look));
    }
    @if(FRAGMENTS && !TRACED) {
        let layer = seen(surface, pixel, leaving_light(surface, pixel));
        textureStore(fragment_colors_out, table_place(index), pack_layer(layer_of(layer[0], layer[1], cover_gain())));
    }
    @if(!UNSHADED && !RAYS && !FRAGMENTS && !TRACED && SHADOW_CATCHER && !SHOW) { textureStore(radiance, entry.xy, entry.z, vec4(0.0, 0.0, 0.0, -caught_shadow(surface, pixel))); }
    @if(!UNSHADED && !RAYS && !FRAGMENTS && !TRACED && (!SHADOW_CATCHER || SHOW)) {
        let color = seen(surface, pixel, leaving_light(surface, pixel))[0];
        textureStore(radiance, entry.xy, entry.z, pack_radiance(color));
        glow = saturate(max3(surface.emissive) * view.exposure / max(max3(color), 1e-9));
    }
    @if(SHADOW_CATCHER) { left_over = mat3x3f(); }
    @if(BOUNCE) let lean = surface.smooth_normal * mat2x3(view.right.xyz, view.up.xyz);
    @if(BOUNCE) { textureStore(bounce_weights_out, entry.xy, entry.z, pack_bounce(left_over[0], select(glow, -1.0, instance.bulb), lean, surface.depth)); }
    @if(REFLECTIONS && !FRAGMENTS) { textureStore(gloss_out, entry.xy, entry.z, pack_gloss(gloss_of(surface))); }
}
