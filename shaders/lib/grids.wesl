// Grids of light. Each point knows how far it sees each way, so that its light does not pass walls (Majercik et al.
// 2019). A point has a tile in each of two layers: those distances; and four maps of light, one in each quarter.
// Maps are octahedral with texels on their edges, and are in the axes of the grid's box.
import package::lib::math::{octahedral, square, unit};
import package::lib::response::linear_sampler;

const GRID_TILE: u32 = 18;
const GRID_COLUMNS: u32 = 64;
// In diagonals of a cell.
const FARTHEST_WALL: f32 = 1.25;

var grid_atlas: texture_2d_array<f32>;

// The eight points around a place: the corners of their tiles, and their weights.
struct Neighbours {
    tiles: array<vec2f, 8>,
    weights: array<f32, 8>,
}

fn tile_corner(point: u32) -> vec2u {
    return vec2(point % GRID_COLUMNS, point / GRID_COLUMNS) * GRID_TILE;
}

fn in_tile(corner: vec2f, direction: vec3f, side: u32, layer: u32) -> vec4f {
    let texel = corner + 0.5 + (0.5 + 0.5 * octahedral(direction)) * f32(side - 1);
    return textureSampleLevel(grid_atlas, linear_sampler, texel / vec2f(textureDimensions(grid_atlas)), layer, 0.0);
}

fn neighbour(index: u32, first: f32, counts: vec3f, spacing: vec3f, at: vec3f, normal: vec3f) -> vec3f {
    let low = clamp(floor(at), vec3(0.0), max(counts - 2.0, vec3(0.0)));
    let point = min(low + vec3f((vec3(index) >> vec3u(0, 1, 2)) & vec3(1)), counts - 1.0);
    let nearness = 1.001 - abs(clamp(at, vec3(0.0), counts - 1.0) - point);
    let corner = vec2f(tile_corner(u32(max(first, 0.0) + (point.z * counts.y + point.y) * counts.x + point.x)));
    let offset = (at - point) * spacing / length(spacing);
    // Chebyshev's bound on the chance that nothing lies between.
    let moments = in_tile(corner, offset + 1e-6, GRID_TILE, 0).xy;
    let variance = abs(moments.y - moments.x * moments.x) + 2e-5;
    let clear = variance / (variance + square(max(length(offset) - moments.x, 0.0)));
    let facing = square(0.5 - 0.5 * dot(unit(offset), normal)) + 0.02;
    return vec3(corner, nearness.x * nearness.y * nearness.z * facing * (square(square(clear)) + 1e-9) * (saturate(moments.x * 30.0) + 1e-6));
}

// `place` is within the unit cube, and `size` is half the box's sides.
fn grid_neighbours(place: vec3f, normal: vec3f, to_eye: vec3f, size: vec3f, counts: vec3f, first: f32) -> Neighbours {
    let spacing = 2.0 * size / counts;
    // Off the surface, where the distances are too coarse to tell its sides apart.
    let lift = (0.24 * normal + 0.1 * to_eye) * min(spacing.x, min(spacing.y, spacing.z));
    let at = (0.5 + 0.5 * place) * counts - 0.5 + lift / spacing;
    var near: Neighbours;
    for (var index = 0u; index < 8; index++) {
        let found = neighbour(index, first, counts, spacing, at, normal);
        near.tiles[index] = found.xy;
        near.weights[index] = found.z;
    }
    return near;
}

fn grid_light(near: Neighbours, normal: vec3f, quarter: u32) -> vec4f {
    var sum = vec4(0.0);
    var total = 1e-30;
    for (var index = 0u; index < 8; index++) {
        sum += in_tile(near.tiles[index] + vec2f(vec2(quarter & 1, quarter >> 1) * (GRID_TILE / 2)), normal, GRID_TILE / 2, 1) * near.weights[index];
        total += near.weights[index];
    }
    return sum / total;
}
