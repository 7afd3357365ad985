// Layers of cloud on shells around the earth. A layer is a field: roughly the metres that a point lies inside a
// cloud. Rays skip by it, and integrate density between two samples in closed form, so few steps serve.
import package::lib::air::{BEAM_LOSS, air, columns, henyey_greenstein, noise_billows, noise_map, noise_sampler};
import package::lib::math::{PI, square};
import package::lib::table::{Table, table_floats};

const EARTH_RADIUS: f32 = 6.36e6;
// As in `daylight.rs`.
const RESISTANCE: f32 = 0.11;
// The opacities between which each of a ray's three lit points stands for the cloud.
const BIN_STARTS = vec3(0.0, 0.3, 0.65);
const BIN_ENDS = vec3(0.3, 0.65, 1.0);

var cloud_layers: Table;

// See `world/sky/clouds.rs`.
struct Layer {
    base: f32,
    depth: f32,
    map_scale: f32,
    density: f32,
    channels: vec4f,
    map_offset: vec2f,
    threshold: f32,
    taper: f32,
    billow: f32,
    billow_scale: f32,
    softness: f32,
    anvil: f32,
    billow_offset: vec3f,
    steps: f32,
    key: vec3f,
    relief: f32,
    above: vec3f,
    unevenness: f32,
    below: vec3f,
    reach: f32,
    sheet: f32,
    mottling: f32,
    penumbra: f32,
    closed: f32,
}

// Premultiplied light and opacity, their mean distance, and the inverse distances at which each quarter starts.
struct Cloud {
    color: vec4f,
    distance: f32,
    starts: vec4f,
}

struct Field {
    inside: f32,
    // Metres of cloud above.
    overhead: f32,
    lump: f32,
    // Were the cloud to have sides alone.
    within_sides: f32,
}

fn layer_at(index: u32) -> Layer {
    let a = table_floats(cloud_layers, 9 * index);
    let b = table_floats(cloud_layers, 9 * index + 1);
    let c = table_floats(cloud_layers, 9 * index + 2);
    let d = table_floats(cloud_layers, 9 * index + 3);
    let e = table_floats(cloud_layers, 9 * index + 4);
    let f = table_floats(cloud_layers, 9 * index + 5);
    let g = table_floats(cloud_layers, 9 * index + 6);
    let h = table_floats(cloud_layers, 9 * index + 7);
    let i = table_floats(cloud_layers, 9 * index + 8);
    return Layer(a.x, a.y, a.z, a.w, b, c.xy, c.z, c.w, d.x, d.y, d.z, d.w, e.xyz, e.w, f.xyz, f.w, g.xyz, g.w, h.xyz, h.w, i.x, i.y, i.z, i.w);
}

// Metres of drop for each square metre of distance. Seen from above, layers flatten to meet the flat ground's horizon.
fn curvature() -> f32 {
    return 0.5 / EARTH_RADIUS * clamp(1.0 - air.height / 2500.0, 0.01, 1.0);
}

// x and z are from the camera; y is the height over the curved ground.
fn on_shell(place: vec3f) -> vec3f {
    return vec3(place.x, air.height + place.y + dot(place.xz, place.xz) * curvature(), place.z);
}

// `detail` is the weight of the finer billows, which `fine` leaves out altogether.
fn field_at(layer: Layer, point: vec3f, fine: bool, detail: f32) -> Field {
    let rise = point.y - layer.base;
    let share = rise / layer.depth;
    // An anvil streams out to one side. It is of ice, which makes no billows.
    let icy = smoothstep(0.62, 0.95, share) * f32(layer.anvil > 0.0);
    let map = textureSampleLevel(noise_map, noise_sampler, point.xz * layer.map_scale + layer.map_offset - vec2(0.006, 0.002) * icy * icy, 0.0);
    let place = point * layer.billow_scale + layer.billow_offset;
    var lump = textureSampleLevel(noise_billows, noise_sampler, place, 0.0).x;
    if fine { lump += detail * textureSampleLevel(noise_billows, noise_sampler, place.zxy * 5.0, 0.0).x; }
    lump *= 1.0 - 0.8 * icy;
    let footprint = dot(map, layer.channels) - layer.threshold;
    let tower = footprint - layer.taper * 0.5 * abs(share - 0.08) * (0.92 + share);
    let side = mix(tower, map.w * layer.anvil - layer.threshold - 0.55 * layer.taper, icy * icy);
    let top = layer.depth * (1.0 - layer.unevenness * clamp(0.95 - 0.45 * dot(map, layer.channels) * inverseSqrt(dot(layer.channels, layer.channels)), 0.0, 2.0)) - layer.billow;
    let floor = rise + layer.relief * (0.6 * lump + 0.5 * map.y);
    let dome = layer.depth * (sqrt(0.25 + 2.0 * max(footprint, 0.0) / (layer.taper + 1e-3)) - 0.42);
    let core = layer.depth * (1.22 * layer.closed - 1.0 - abs(share - 0.22)) + layer.softness * layer.closed;
    let body = max(min(side, top - rise) + layer.billow * lump, core);
    // A rounded minimum, since a step would miss a sharp ridge of the field.
    let inside = min(body, floor) - 0.5 * layer.softness * square(saturate(1.0 - abs(body - floor) / (2.0 * layer.softness)));
    let overhead = (max(max(min(dome, top), 0.4 * layer.depth * layer.closed) - rise, 0.0) + max(inside, 0.0)) * exp(layer.mottling * (0.6 * map.y + 0.4 * map.x + 0.55 * lump));
    return Field(inside, overhead, lump, footprint + layer.billow * lump + 2.0 * layer.softness * layer.closed);
}

// The mean density over a step, as a share of the layer's, if the field is linear along it.
fn filled(softness: f32, before: f32, after: f32) -> f32 {
    let ends = vec2(before, after + select(0.0, 0.02 * softness, abs(after - before) < 0.01 * softness)) / softness;
    let ramp = saturate(ends);
    let integrals = ramp * ramp * ramp / 3.0 + max(ends - 1.0, vec2(0.0));
    return saturate((integrals.y - integrals.x) / (ends.y - ends.x));
}

// The first span of a ray that lies between two heights. It is empty if its end is not past its start.
fn span_between(heights: vec2f, origin: vec3f, heading: vec3f) -> vec2f {
    let curve = max(dot(heading.xz, heading.xz), 1e-4) * curvature();
    let gaps = air.height + origin.y - heights;
    let squares = square(heading.y) - 4.0 * curve * gaps;
    let q = -0.5 * (heading.y + select(-1.0, 1.0, heading.y >= 0.0) * sqrt(max(squares, vec2(1e-20))));
    let near = min(q / curve, gaps / q);
    let far = max(q / curve, gaps / q);
    let start = select(max(near.y, 0.0), far.x, gaps.x < 0.0);
    let end = select(far.y, near.x, squares.x > 0.0 && near.x > 0.0);
    return vec2(start, select(start, min(end, start + 45000.0), squares.y > 0.0));
}

// The radiance of a cloud at a point with these optical depths toward the key light and the zenith.
// Single scattering, two ever wider lobes after it (Wrenninge et al. 2013), and then diffusion.
fn cloud_radiance(layer: Layer, heading: vec3f, point: vec3f, to_key: f32, to_zenith: f32, opacity: f32, lump: f32, facing: f32) -> vec3f {
    let cosine = dot(heading, air.toward_key);
    let sharp = 0.62 * henyey_greenstein(cosine, 0.82) + 0.15 * henyey_greenstein(cosine, -0.2);
    let blunt = henyey_greenstein(cosine, 0.5);
    // Thin cloud has no room to scatter light twice.
    let bulk = 0.25 + 0.75 * opacity * opacity;
    let from_above = 1.0 / (1.0 + RESISTANCE * to_zenith);
    let heap = (0.045 + 0.045 * facing) * exp(-0.2 * to_key) + (0.056 + 0.014 * facing) / (1.0 + 0.09 * to_key);
    let sheet = max(air.toward_key.y, 0.02) / PI * from_above * mix(0.9, 0.5 + 0.2 * facing, from_above) + 0.04 * exp(-0.22 * to_key);
    let beam = (sharp * exp(-to_key) + bulk * 0.5 * blunt * exp(-0.3 * to_key)) * (1.0 - 0.5 * layer.sheet * bulk) + bulk * (mix(heap, sheet, layer.sheet));
    let share = saturate((point.y - layer.base) / layer.depth);
    // An overcast sky is darker toward the horizon (Moon and Spencer 1942).
    let limb = mix(1.0, 0.72 + 0.42 * abs(heading.y), layer.sheet * (1.0 - from_above));
    let ambient = layer.above * mix(0.3 + 0.7 * from_above, 0.85 * from_above, layer.sheet) + layer.below * mix(0.34 - 0.2 * share, (1.0 - from_above) * (1.0 - 0.14 * clamp(lump, -3.0, 3.0)), layer.sheet);
    let from_flash = point - air.flash_position;
    let flash = air.flash_color * (1.0 - 0.28 * clamp(lump, -3.0, 3.0)) * (1.5 / square(1.0 + dot(from_flash, from_flash) / square(380.0)) + 0.17 / (1.0 + dot(from_flash, from_flash) / square(1800.0)));
    return (layer.key * beam + ambient) * limb * (1.0 - 0.04 * (1.0 - exp(-0.2 * to_key)) * clamp(lump, -3.0, 3.0)) + flash;
}

fn detail_at(layer: Layer, distance: f32) -> f32 {
    return 0.36 * saturate(1.5 - distance * air.pixel_angle * layer.billow_scale * 70.0);
}

@if(SUNLESS)
fn lit_point(layer: Layer, heading: vec3f, point: vec3f, detail: f32, opacity: f32) -> vec3f {
    let own = field_at(layer, point, true, detail);
    return cloud_radiance(layer, heading, point, 100.0, layer.density * own.overhead, opacity, own.lump, 0.0);
}

@if(!SUNLESS)
fn lit_point(layer: Layer, heading: vec3f, point: vec3f, detail: f32, opacity: f32) -> vec3f {
    let own = field_at(layer, point, true, detail);
    let toward = air.toward_key * layer.reach;
    let near = field_at(layer, point + toward * 0.035, true, detail).inside;
    let middle = field_at(layer, point + toward * 0.13, false, 0.0).inside;
    let far = field_at(layer, point + toward * 0.38, false, 0.0).inside;
    let last = field_at(layer, point + toward, false, 0.0).inside;
    let metres = 0.035 * filled(layer.softness, own.inside, near) + 0.095 * filled(layer.softness, near, middle) + 0.25 * filled(layer.softness, middle, far) + 0.62 * filled(layer.softness, far, last);
    let to_key = layer.density * (metres * layer.reach + 2.0 * max(last, 0.0));
    // The field's slope toward the light, as the cosine on a surface would be.
    let facing = clamp((own.inside - near) / (0.035 * layer.reach), -1.0, 1.0);
    return cloud_radiance(layer, heading, point, to_key, layer.density * own.overhead, opacity, own.lump, facing);
}

// `limit` is the distance beyond which nothing shows. `random` staggers the steps in soft layers, which would show contours.
fn deep_cloud(layer: Layer, origin: vec3f, heading: vec3f, limit: f32, steps: f32, random: f32) -> Cloud {
    let span = span_between(layer.base + vec2(-2.5 * layer.relief, layer.depth + 2.0 * layer.billow), origin, heading);
    let hidden = dot(air.fogs, columns(origin.y + heading.y * span.x, span.x).zw) > 7.0;
    let end = select(min(span.y, limit), 0.0, hidden);
    let detail = detail_at(layer, span.x);
    var distance = span.x;
    var before = field_at(layer, on_shell(origin + heading * distance), true, detail).inside;
    var stagger = select(1.0, 0.5 + random, layer.softness > 2.0 * layer.billow);
    var depth = 0.0;
    var opacity = 0.0;
    var weights = vec3(0.0);
    var places = vec3(0.0);
    var starts = vec4(0.0);
    for (var taken = 0.0; taken < steps && distance < end && opacity < 0.985; taken += 1.0) {
        // The least step grows as the steps run out, so that the last one reaches the end.
        let paced = (end - distance) / (steps - taken) * mix(0.12, 1.0, square((taken + 1.0) / steps));
        let width = min(air.pixel_angle * distance, 0.035 * layer.depth);
        let step = min(max(max(-0.6 * before, paced), 0.3 * layer.billow + 2.0 * width) * stagger, end - distance);
        stagger = 1.0;
        let after = field_at(layer, on_shell(origin + heading * (distance + step)), true, detail * saturate(1.25 - paced * layer.billow_scale * 22.0)).inside;
        // An edge is never sharper than a ray is wide.
        let thinning = 1.0 / (1.0 + 0.8 * layer.density * width);
        let added = layer.density * thinning * step * filled(layer.softness + width, before, after);
        let entry = distance + step * saturate(-before / max(after - before, 1e-6)) * f32(before < 0.0);
        let per_depth = (distance + step - entry) / max(added, 1e-6);
        let reached = 1.0 - exp(-(depth + added));
        let shares = clamp(vec3(reached), BIN_STARTS, BIN_ENDS) - clamp(vec3(opacity), BIN_STARTS, BIN_ENDS);
        places += shares * (entry + per_depth * thinning * clamp(vec3(0.16, 0.64, 1.74) - depth, vec3(0.0), vec3(added)));
        weights += shares;
        @if(VEIL) {
            let quarters = vec4(0.01, 0.288, 0.693, 1.386) - depth;
            starts = select(starts, 1000.0 / (entry + per_depth * quarters + 0.1), (quarters >= vec4(0.0)) & (quarters < vec4(added)));
        }
        depth += added;
        opacity = reached;
        distance += step;
        before = after;
    }
    var light = vec3(0.0);
    var rest = weights;
    var rest_places = places;
    while rest.x > 0.0 {
        let point = on_shell(origin + heading * (rest_places.x / max(rest.x, 1e-9)));
        light += rest.x * lit_point(layer, heading, point, detail, opacity);
        rest = vec3(rest.yz, 0.0);
        rest_places = vec3(rest_places.yz, 0.0);
        if rest.x <= 0.0 { break; }
    }
    let gain = 1.0 / max(opacity, 0.985);
    return Cloud(vec4(light, opacity) * gain, dot(places, vec3(1.0)) / max(opacity, 1e-9), starts);
}

// Metres of dense cloud in a column.
fn column_at(layer: Layer, point: vec3f, fine: bool, detail: f32) -> vec2f {
    let field = field_at(layer, point, fine, detail);
    let fill = square(saturate(field.within_sides / (layer.softness + 0.15 * layer.taper)));
    return vec2(fill * select(field.overhead + 0.15 * layer.depth, layer.depth, layer.taper == 0.0), field.lump);
}

// A layer as one sheet, a quarter of the way up it.
fn flat_cloud(layer: Layer, origin: vec3f, heading: vec3f, limit: f32) -> Cloud {
    let rise = min(0.25 * layer.depth, 300.0);
    let distance = span_between(vec2(layer.base + rise), origin, heading).x;
    let point = vec3(origin.x + heading.x * distance, layer.base + rise, origin.z + heading.z * distance);
    let scale = layer.density;
    let own = column_at(layer, point, true, detail_at(layer, distance / max(abs(heading.y), 0.2)));
    let beside = column_at(layer, point + vec3(air.toward_key.x, 0.0, air.toward_key.z) * 0.2 * layer.reach, false, 0.0).x;
    let opacity = min(1.015 - 1.015 * exp(-own.x * scale / max(abs(heading.y), 0.25)), 1.0) * f32(distance > 0.0 && distance < limit);
    let to_key = scale * (0.15 * own.x + 0.45 * beside) * mix(1.0, 1.5 * air.slant, layer.sheet) * f32(heading.y > 0.0);
    let light = cloud_radiance(layer, heading, point, to_key, own.x * scale * f32(heading.y > 0.0), opacity, own.y, 0.5);
    return Cloud(vec4(light, 1.0) * opacity, distance, select(vec4(0.0), vec4(1000.0 / (distance + 0.1)), vec4(0.01, 0.25, 0.5, 0.75) < vec4(opacity)));
}

// What gets through a layer toward the key light from a local position, and the mean height at which the rest stops.
fn cloud_shadow(layer: Layer, place: vec3f) -> vec2f {
    let toward = cross(air.key_right, air.key_up);
    let steps = select(clamp(round(layer.steps / 7.0), 3.0, 12.0), 1.0, layer.steps == 0.0);
    var sums = vec2(1.0, 0.0);
    var deepest = -1e9;
    // From the top down, in steps that are shortest near the base, where clouds are widest.
    for (var left = steps; left > 0.0; left -= 1.0) {
        let height = layer.base + layer.depth * square((left - 0.5) / steps);
        let across = place.xz + toward.xz * ((height - air.height - place.y) / toward.y);
        let field = field_at(layer, vec3(across.x, height, across.y), false, 0.0);
        let step = layer.depth * (2.0 * left - 1.0) / square(steps);
        let inside = select(field.inside, field.within_sides, steps == 1.0);
        let fill = square(saturate((inside + layer.penumbra) / (layer.softness + layer.penumbra)));
        deepest = max(deepest, field.within_sides - layer.taper * 0.5 * square((left - 0.5) / steps));
        let through = sums.x * exp(-BEAM_LOSS * layer.density * step * air.slant * fill);
        sums = vec2(through, sums.y + (sums.x - through) * height * 0.001);
    }
    // The bright rims of a cloud that stands apart send some of the beam into its shadow.
    return mix(vec2(1.0, 0.0), sums, smoothstep(-layer.penumbra, layer.penumbra, deepest) * (0.87 + 0.13 * layer.sheet));
}
