// The passes of a bake. CAST finds what each ray hits, for `shade.wesl` to describe, and LIGHT lights that. For a
// grid, WALLS and SOFTEN measure how far each point sees; then GATHER and SPREAD take turns, once for each bounce,
// and BLEND ends it.
//
// Light is kept in three parts, so that a bake outlasts a change in the sky: the scene's own; that from one lux of
// the sky's sun; and that from a sky of one nit. LIVE and SHOW add them up for a frame.
import package::lib::bakes::{BINS, MISSED, Spot, bake, bake_ray, binned_direction, grid_point, pack_spot, unpack_spot};
import package::lib::bvh::{HOUSES_A_LAMP, cast_ray};
import package::lib::clusters::{cluster_at, listed};
import package::lib::geometry::{batch, instance_at};
import package::lib::grids::{FARTHEST_WALL, GRID_COLUMNS, GRID_TILE, atlas_at, grid_atlas, grid_light, in_map, in_quarter, tile_corner};
import package::lib::indirect::{ambient_at, surroundings};
import package::lib::lamps::{RECTANGLE, lamp_at, lamp_intensity, lamp_window};
import package::lib::lighting::lights;
import package::lib::math::{GOLDEN_TURN, PI, basis_around, hash4, hidden_zero, max3, octahedral, square, unfolded, unit};
import package::lib::table::{Table, table_place, table_words};

const FAR: f32 = 1e20;

var spots: texture_2d<u32>;
var spots_out: texture_storage_2d<rgba32uint, write>;
var ids_out: texture_storage_2d<r32uint, write>;
// For each bin, a texel for each part: its mean radiance, and the way to the middle of that.
var bins: Table;
var bins_out: texture_storage_2d<rgba32uint, write>;
var atlas_out: texture_storage_2d_array<rgba16float, write>;
var panorama_out: texture_storage_2d<rgba16float, write>;
var<storage, read_write> distances: array<f32>;

// The distance to what a ray meets, with the ground. Below zero, that is the inside of something.
fn first_surface(origin: vec3f, direction: vec3f, reach: f32, seed: u32) -> f32 {
    let hit = cast_ray(origin, direction, to_ground(origin, direction, reach), false, 0, seed);
    return select(hit.distance, -hit.distance, hit.inside);
}

fn to_ground(origin: vec3f, direction: vec3f, reach: f32) -> f32 {
    let distance = -dot(bake.ground, vec4(origin, 1.0)) / dot(bake.ground.xyz, direction);
    return select(reach, min(distance, reach), bake.ground_color.a > 0.0 && distance > 0.0);
}

@if(CAST)
fn run(pixel: vec2u) {
    let ray = bake_ray(pixel);
    @if(PANORAMA) let seed = 0u;
    @if(!PANORAMA) let seed = pixel.y * bake.width + pixel.x + 1;
    let hit = cast_ray(ray[0], ray[1], to_ground(ray[0], ray[1], FAR), false, 0, seed);
    let instance = instance_at(max(hit.instance, 1) - 1);
    let id = ((hit.triangle + instance.number_offset) << batch.key_bits) | (instance.key & ((1u << batch.bin_bits) - 1));
    textureStore(ids_out, pixel, vec4(select(0, id, hit.instance > 0 && !hit.inside)));
    let albedo = bake.ground_color.rgb * f32(hit.instance == 0);
    textureStore(spots_out, pixel, pack_spot(Spot(select(hit.distance, MISSED, hit.distance >= FAR), albedo, false, bake.ground.xyz, vec3(0.0), 0.0)));
}

// The cosine toward a light, times what gets through.
fn facing(point: vec3f, normal: vec3f, toward: vec3f, reach: f32, ignored: u32) -> f32 {
    let cosine = saturate(dot(normal, toward));
    return cosine * cast_ray(point, toward, select(0.0, reach, cosine > 0.0), true, ignored, 0).through;
}

@if(LIGHT)
fn run(pixel: vec2u) {
    let ray = bake_ray(pixel);
    var spot = unpack_spot(textureLoad(spots, pixel, 0));
    let takes_light = spot.distance < MISSED && !spot.unlit;
    let distance = select(0.0, spot.distance, takes_light);
    let point = ray[0] + ray[1] * distance + (spot.normal - ray[1]) * (bake.lift + 1e-4 * distance);
    @if(PANORAMA) let aside = vec2(0.0);
    @if(!PANORAMA) let aside = hash4(vec3(pixel, 3)).xy * 2.0 - 1.0;
    var lux = vec3(0.0);
    // The sky's sun takes the last turn. Here a sun's spread is how far its shadows reach.
    for (var index = 0u; index < select(0, bake.suns + 1, takes_light); index++) {
        let sun = lights.suns[min(index, 3)];
        let is_sky = index == bake.suns;
        let toward = select(sun.toward, bake.toward_sun, is_sky);
        let share = facing(point, spot.normal, toward, select(sun.spread, FAR, is_sky), 0);
        lux += select(sun.illuminance * share, vec3(0.0), is_sky);
        spot.sun = share / PI;
    }
    @if(LAMPS) let cluster = cluster_at(point);
    @if(LAMPS) for (var index = cluster.shadowed; index < select(0, cluster.decals, takes_light); index++) {
        let lamp = lamp_at(listed(index));
        // Each ray takes one point of a rectangle.
        let patch_size = lamp.half_size * f32(lamp.form == RECTANGLE);
        let offset = lamp.position + mat2x3(lamp.right, cross(lamp.direction, lamp.right)) * (aside * patch_size) - point;
        let squared = dot(offset, offset) + 1e-12;
        let toward = offset * inverseSqrt(squared);
        let own = lamp_intensity(lamp, -toward, 0.02, true) * lamp_window(lamp, squared) / (squared + 0.2 * patch_size.x * patch_size.y + square(20.0 * bake.lift));
        lux += own * facing(point, spot.normal, toward, select(0.0, sqrt(squared) - bake.lift, index < cluster.shaped && any(own != vec3(0.0))), HOUSES_A_LAMP);
    }
    spot.own = spot.own / bake.unit + spot.albedo * lux / PI;
    textureStore(spots_out, pixel, pack_spot(spot));
}

// The point whose tile holds a texel.
fn point_of(texel: vec2u) -> u32 {
    return min(texel.y / GRID_TILE * GRID_COLUMNS + texel.x / GRID_TILE, bake.counts.x * bake.counts.y * bake.counts.z - 1);
}

fn map_direction(texel: vec2u, side: u32) -> vec3f {
    return unit(unfolded(vec2f(texel % side) / f32(side - 1) * 2.0 - 1.0));
}

@if(WALLS)
fn run(texel: vec2u) {
    let diagonal = length(2.0 * bake.size / vec3f(bake.counts));
    let origin = bake.axes * (grid_point(point_of(texel), bake.counts) * bake.size);
    let found = first_surface(origin, bake.axes * map_direction(texel, GRID_TILE), 4.0 * diagonal, 0) / diagonal;
    let distance = clamp(found, 0.0, FARTHEST_WALL);
    textureStore(atlas_out, texel, 0, vec4(distance, distance * distance, f32(found < 0.0), 0.0));
}

// Spreads each distance over its neighbours, or the texels would show as spikes on surfaces near a point.
// A point that sees many insides is buried and will not count, and one in a nook counts for little.
@if(SOFTEN)
fn run(texel: vec2u) {
    let frame = basis_around(map_direction(texel, GRID_TILE));
    var aside = vec2(0.0, 0.25);
    let corner = vec2f(texel / GRID_TILE * GRID_TILE);
    let size = vec2f(textureDimensions(grid_atlas));
    var near = vec2(0.0);
    var around = vec3(0.0);
    for (var tap = 0.5; tap < 16.0; tap += 1.0) {
        let height = tap / 8.0 - 1.0;
        near += atlas_at((corner + in_map(frame * vec3(aside * sqrt(tap / 16.0), 1.0), GRID_TILE)) / size, 0).xy / 16.0;
        around += atlas_at((corner + in_map(vec3(aside * 4.0 * sqrt(1.0 - height * height), height), GRID_TILE)) / size, 0).xyz / 16.0;
        aside = GOLDEN_TURN * aside;
    }
    textureStore(atlas_out, texel, 0, vec4(near, smoothstep(0.3, 0.1, around.z) * square(square(smoothstep(0.0, 0.6, around.x))), 0.0));
}

fn pack_bin(light: vec3f, way: vec3f, open: f32) -> vec4u {
    return vec4(bitcast<vec3u>(light), pack4x8snorm(vec4(octahedral(way), 0.0, 0.0)) | pack2x16float(vec2(0.0, open)));
}

@if(GATHER)
fn run(thread: vec2u) {
    let own = bake;
    let count = own.rays * own.rays;
    let number = thread.y * BINS * BINS + thread.x;
    let origin = grid_point(thread.y, own.counts) * own.size;
    var light = mat3x3f();
    var ways = mat3x3f();
    var open = 0.0;
    for (var ray = number * count; ray < (number + 1) * count; ray++) {
        let spot = unpack_spot(textureLoad(spots, vec2(ray % own.width, ray / own.width), 0));
        let direction = binned_direction(ray, own.rays);
        let missed = f32(spot.distance >= MISSED);
        light += mat3x3(spot.own, spot.albedo * spot.sun, vec3(missed));
        ways += mat3x3(direction * (max3(spot.own) + 1e-9), direction * (max3(spot.albedo) * spot.sun + 1e-9), direction * (missed + 1e-3));
        open += missed;
    }
    // Light that has bounced is smooth, so one ray in four takes it.
    let stride = min(count, 4);
    for (var ray = number * count; ray < (number + 1) * count; ray += stride) {
        let chosen = ray + (ray / stride + number) % stride;
        let spot = unpack_spot(textureLoad(spots, vec2(chosen % own.width, chosen / own.width), 0));
        let direction = binned_direction(chosen, own.rays);
        let albedo = spot.albedo * f32(stride) * f32(spot.distance < MISSED && !spot.unlit);
        let place = (origin + direction * min(spot.distance, 1e9)) / own.size;
        let normal = spot.normal * own.axes;
        let parts = mat3x2(in_quarter(normal, vec2(0.0)), in_quarter(normal, vec2(1.0, 0.0)), in_quarter(normal, vec2(0.0, 1.0)));
        let maps = grid_light(clamp(place, vec3(-2.0), vec3(2.0)), normal, parts, -direction, own.size, vec3f(own.counts), 0.0);
        // What lies well outside the grid is taken to be under the open sky.
        let inside = f32(all(abs(place) < 1.0 + 2.0 / vec3f(own.counts)));
        light += mat3x3(maps[0].rgb * inside * albedo, maps[1].rgb * inside * albedo, mix(vec3(1.0), maps[2].rgb, inside) * albedo);
    }
    for (var part = 0u; part < 3; part++) {
        textureStore(bins_out, table_place(3 * number + part), pack_bin(light[part] / f32(count), ways[part], open / f32(count)));
    }
}

// The fourth quarter is the mean way to the sky, in the scene's axes.
@if(SPREAD)
fn run(texel: vec2u) {
    let half = texel % GRID_TILE / (GRID_TILE / 2);
    let quarter = half.y * 2 + half.x;
    let first = 3 * BINS * BINS * point_of(texel) + min(quarter, 2);
    let normal = map_direction(texel, GRID_TILE / 2);
    var sum = vec4(0.0);
    var total = 0.0;
    var way = vec4(0.0, 0.0, 0.0, 1e-9);
    for (var bin = 0u; bin < BINS * BINS + hidden_zero(normal.x); bin++) {
        let words = table_words(bins, first + 3 * bin);
        let direction = unit(unfolded(unpack4x8snorm(words.w).xy));
        let open = unpack2x16float(words.w).y;
        let weight = saturate(dot(normal, direction)) * 4.0 / f32(BINS * BINS);
        sum += vec4(bitcast<vec3f>(words.xyz), open) * weight;
        total += weight;
        way += vec4(direction, 1.0) * (open * (weight + 1e-4) + 1e-8);
    }
    textureStore(atlas_out, texel, 1, select(min(sum / total, vec4(6e4)), vec4(bake.axes * way.xyz / way.w, 0.0), quarter == 3));
}

// Averages out the noise of the rays. A point takes its two neighbours along an axis only if it sees both, so a
// slope of light stays as it is.
@if(BLEND)
fn run(texel: vec2u) {
    let counts = vec3i(bake.counts);
    let spacing = 2.0 * bake.size / vec3f(counts);
    let point = i32(point_of(texel));
    let cell = vec3(point % counts.x, point / counts.x % counts.y, point / (counts.x * counts.y));
    let size = vec2f(textureDimensions(grid_atlas));
    var sum = textureLoad(grid_atlas, texel, 1, 0);
    var total = 1.0;
    for (var axis = 0; axis < 3; axis++) {
        var weight = 0.7 * f32(cell[axis] > 0 && cell[axis] + 1 < counts[axis]);
        var pair = vec4(0.0);
        for (var side = -1; side < 2; side += 2) {
            let step = vec3i(vec3(axis) == vec3(0, 1, 2)) * side;
            let other = clamp(cell + step, vec3(0), counts - 1);
            let theirs = tile_corner(u32((other.z * counts.y + other.y) * counts.x + other.x)) + texel % GRID_TILE;
            let clear = atlas_at((vec2f(tile_corner(u32(point))) + in_map(vec3f(step), GRID_TILE)) / size, 0).x * length(spacing) / spacing[axis];
            weight *= smoothstep(1.0, 1.2, clear) * smoothstep(0.1, 0.6, textureLoad(grid_atlas, theirs, 0, 0).z);
            pair += textureLoad(grid_atlas, theirs, 1, 0);
        }
        sum += pair * weight;
        total += 2.0 * weight;
    }
    textureStore(atlas_out, texel, 0, textureLoad(grid_atlas, texel, 0, 0));
    textureStore(atlas_out, texel, 1, sum / total);
}

@if(LIVE)
fn run(texel: vec2u) {
    let half = GRID_TILE / 2;
    let own = texel / GRID_TILE * GRID_TILE + texel % half;
    let sky = textureLoad(grid_atlas, own + vec2(0, half), 1, 0);
    let way = textureLoad(grid_atlas, own + half, 1, 0).xyz;
    // A whole hemisphere's mean has a length of two thirds.
    let roughness = clamp(0.3 + 2.1 * (1.0 - length(way)), 0.3, 1.0);
    // Rays that reach the sky have cleared the ground, so their lobe must clear it too.
    let lift = max(0.9 * square(roughness) - dot(unit(way), bake.ground.xyz), 0.02) * f32(bake.ground_color.a > 0.0);
    let seen = surroundings(unit(unit(way) + bake.ground.xyz * (lift + 0.02)), roughness);
    let light = textureLoad(grid_atlas, own, 1, 0).rgb * (bake.unit * bake.exposure) + textureLoad(grid_atlas, own + vec2(half, 0), 1, 0).rgb * bake.sunlight + sky.rgb * seen;
    let place = texel + vec2(0, bake.first / GRID_COLUMNS * GRID_TILE);
    textureStore(atlas_out, place, 0, textureLoad(grid_atlas, texel, 0, 0));
    textureStore(atlas_out, place, 1, min(vec4(light, sky.a), vec4(6e4)));
}

@if(SHOW)
fn run(pixel: vec2u) {
    let direction = bake_ray(pixel)[1];
    let spot = unpack_spot(textureLoad(spots, pixel, 0));
    let lit = spot.own * (bake.unit * bake.exposure) + spot.albedo * (spot.sun * bake.sunlight + ambient_at(direction * min(spot.distance, 1e9), spot.normal));
    let light = select(select(lit, spot.albedo, spot.unlit), surroundings(direction, 0.0), spot.distance >= MISSED);
    textureStore(panorama_out, pixel, vec4(min(light, vec3(6e4)), 1.0));
}

// From each point, nine rays around each of the six ways along the axes, measured along that way.
@if(SURVEY)
fn run(thread: vec2u) {
    let along = vec3f(vec3(thread.x / 18) == vec3u(0, 1, 2)) * (1.0 - 2.0 * f32(thread.x / 9 % 2));
    let direction = basis_around(along) * vec3((vec2f(vec2(thread.x % 3, thread.x / 3 % 3)) - 1.0) * 0.3, 1.0);
    let origin = bake.axes * (grid_point(thread.y, bake.counts) * bake.size);
    distances[thread.y * 54 + thread.x] = first_surface(origin, bake.axes * direction, FAR, 0);
}

var<uniform> extent: vec4u;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    run(min(thread.xy, extent.xy - 1));
}
