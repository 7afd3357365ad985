// The lamps, decals and probes that reach a point. `render/lights/clusters.rs` makes the lists.
import package::lib::lighting::lights;
import package::lib::table::{List, Table, list_word, table_floats, table_words};

// Records, and then a texel for each cell: where its list starts, and six counts.
var fixtures: Table;
// Addresses of records.
var fixture_list: List;

struct Grid {
    corner: vec3f,
    inverse_side: f32,
    // In cells.
    extent: vec3f,
    first_cell: u32,
    // After which cells repeat.
    period: vec3f,
    outside: u32,
}

// Where each class starts in the list, and where the last ends.
struct Cluster {
    shadowed: u32,
    shaped: u32,
    plain: u32,
    decals: u32,
    probes: u32,
    volumes: u32,
    end: u32,
}

fn cluster_in(grid: Grid, cell: vec3f) -> Cluster {
    let wrapped = cell - grid.period * floor((cell + 0.5) / grid.period);
    let number = grid.first_cell + u32(max((wrapped.z * grid.period.y + wrapped.y) * grid.period.x + wrapped.x, 0.0));
    let words = table_words(fixtures, select(grid.outside, number, all((cell >= vec3(0.0)) & (cell < grid.extent))));
    let low = words.yzw & vec3(0xffff);
    let both = low + (words.yzw >> vec3(16));
    let starts = words.x + vec3(0, both.x, both.x + both.y);
    return Cluster(starts.x, starts.x + low.x, starts.y, starts.y + low.y, starts.z, starts.z + low.z, starts.z + both.z);
}

fn cluster_at(position: vec3f) -> Cluster {
    return cluster_in(lights.grid, floor((position - lights.grid.corner) * lights.grid.inverse_side));
}

fn listed(index: u32) -> u32 {
    return list_word(fixture_list, index);
}

fn fixture(address: u32) -> vec4f {
    return table_floats(fixtures, address);
}

// The rows that take a position into the cube within 1 of the origin.
fn box_at(address: u32) -> mat3x4f {
    return mat3x4(fixture(address), fixture(address + 1), fixture(address + 2));
}
