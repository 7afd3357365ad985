// Grids of light. Each point knows how far it sees each way, so that its light does not pass walls (Majercik et al.
// 2019). A point has a tile in each of two layers: those distances, with whether it counts; and four maps of light, one in each quarter.
// Maps are octahedral with texels on their edges, and are in the axes of the grid's box.
import package::lib::math::{hidden_zero, octahedral, square, unit};
import package::lib::response::linear_sampler;

const GRID_TILE: u32 = 18;
const GRID_COLUMNS: u32 = 64;
// In diagonals of a cell.
const FARTHEST_WALL: f32 = 1.25;

var grid_atlas: texture_2d_array<f32>;

fn tile_corner(point: u32) -> vec2u {
    return vec2(point % GRID_COLUMNS, point / GRID_COLUMNS) * GRID_TILE;
}

// In texels from the map's corner.
fn in_map(direction: vec3f, side: u32) -> vec2f {
    return 0.5 + (0.5 + 0.5 * octahedral(direction)) * f32(side - 1);
}

fn atlas_at(uv: vec2f, layer: u32) -> vec4f {
    return textureSampleLevel(grid_atlas, linear_sampler, uv, layer, 0.0);
}

// Where a direction lies in one quarter of a tile.
fn in_quarter(direction: vec3f, quarter: vec2f) -> vec2f {
    return in_map(direction, GRID_TILE / 2) + quarter * f32(GRID_TILE / 2);
}

// Three `taps` of the tiles of the eight points around a place in the unit cube. `size` is half the box's sides.
fn grid_light(place: vec3f, normal: vec3f, taps: mat3x2f, to_eye: vec3f, size: vec3f, counts: vec3f, first: f32) -> mat3x4f {
    let spacing = 2.0 * size / counts;
    // Off the surface, where the distances are too coarse to tell its sides apart.
    let lift = (0.24 * normal + 0.1 * to_eye) * min(spacing.x, min(spacing.y, spacing.z));
    let at = (0.5 + 0.5 * place) * counts - 0.5 + lift / spacing;
    let within = clamp(at, vec3(0.0), counts - 1.0);
    let low = min(floor(within), max(counts - 2.0, vec3(0.0)));
    let metric = unit(spacing);
    let texel = 1.0 / vec2f(textureDimensions(grid_atlas));
    var sum = mat3x4f();
    var total = 1e-30;
    for (var index = 0u; index < 8 + hidden_zero(place.x); index++) {
        let point = min(low + vec3f((vec3(index) >> vec3u(0, 1, 2)) & vec3(1)), counts - 1.0);
        let nearness = 1.001 - abs(within - point);
        let corner = vec2f(tile_corner(u32(max(first, 0.0) + (point.z * counts.y + point.y) * counts.x + point.x)));
        let offset = (at - point) * metric;
        let distance = length(offset) + 1e-9;
        // Chebyshev's bound on the chance that nothing lies between.
        let moments = atlas_at((corner + in_map(offset, GRID_TILE)) * texel, 0).xyz;
        let variance = abs(moments.y - moments.x * moments.x) + 2e-4;
        let clear = variance / (variance + square(max(distance - moments.x, 0.0)));
        let ahead = square(0.5 - 0.5 * dot(offset, normal) / (distance + 0.05)) + 0.02;
        let weight = nearness.x * nearness.y * nearness.z * ahead * (square(square(clear)) + 1e-9) * (moments.z + 1e-6);
        sum += mat3x4(atlas_at((corner + taps[0]) * texel, 1), atlas_at((corner + taps[1]) * texel, 1), atlas_at((corner + taps[2]) * texel, 1)) * weight;
        total += weight;
        if index == 7 { break; }
    }
    return sum * (1.0 / total);
}
