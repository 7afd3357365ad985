// Boxes within which indirect light is not the environment's. A cluster lists the smallest first, and that one wins.
// `render/probes/mod.rs` writes their records.
import package::lib::clusters::{box_at, cluster_at, fixture, listed};
import package::lib::environment::{LEVEL_EXPONENT, trilinear_sampler};
@if(GRIDS) import package::lib::grids::{grid_light, in_quarter};
import package::lib::math::unit;

var probe_cubes: texture_cube_array<f32>;

// The first box from an index on that holds a point: its record's address, its weight, and the index after it.
struct Found {
    address: u32,
    weight: f32,
    next: u32,
}

// A surface counts as a little in front of itself, so that the two sides of a wall can lie in different boxes.
fn next_box(first: u32, end: u32, position: vec3f, normal: vec3f) -> Found {
    var found = Found(0, 0.0, first);
    while found.next < end && found.weight == 0.0 {
        let address = listed(found.next);
        // Half its sides, and its fade.
        let size = fixture(address + 3);
        let outside = length(max(abs(vec4(position + normal * size.w, 1.0) * box_at(address)) - 1.0, vec3(0.0)) * size.xyz);
        found = Found(address, smoothstep(1.0, 0.0, outside / size.w), found.next + 1);
        if found.next >= end || found.weight != 0.0 { break; }
    }
    return found;
}

// For each of two ways to face: the mean radiance on a surface, and the share of the sky that it sees. `open` is that
// radiance under the open sky.
fn in_volumes(position: vec3f, normal: vec3f, facings: mat2x3f, to_eye: vec3f, open: mat2x3f) -> mat2x4f {
    let cluster = cluster_at(position);
    var sum = mat2x4f();
    var remaining = 1.0;
    var index = cluster.volumes;
    while remaining > 0.0 && index < cluster.end {
        let found = next_box(index, cluster.end, position, normal);
        // Its tint, and its first point; an ambient box has none.
        let look = fixture(found.address + 4);
        var light = mat2x4(vec4(1.0, 1.0, 1.0, 0.0), vec4(1.0, 1.0, 1.0, 0.0));
        @if(GRIDS) {
            let rows = box_at(found.address);
            let size = fixture(found.address + 3).xyz;
            let own = mat3x3(rows[0].xyz * size.x, rows[1].xyz * size.y, rows[2].xyz * size.z);
            let taps = mat3x2(in_quarter(facings[0] * own, vec2(0.0)), in_quarter(facings[1] * own, vec2(0.0)), vec2(0.0));
            let maps = grid_light(vec4(position, 1.0) * rows, normal * own, taps, to_eye * own, size, fixture(found.address + 5).xyz, look.a);
            if look.a >= 0.0 { light = mat2x4(maps[0], maps[1]); }
        }
        if found.weight > 0.0 { sum += mat2x4(light[0] * vec4(look.rgb, 1.0), light[1] * vec4(look.rgb, 1.0)) * (found.weight * remaining); }
        remaining *= 1.0 - found.weight;
        index = found.next;
        if remaining <= 0.0 || index >= cluster.end { break; }
    }
    return sum + mat2x4(vec4(open[0], 1.0), vec4(open[1], 1.0)) * remaining;
}

// What a lobe sees of each probe's box (Lagarde and Zanuttini 2012).
fn in_probes(position: vec3f, normal: vec3f, way: vec3f, roughness: f32, otherwise: vec3f) -> vec3f {
    let cluster = cluster_at(position);
    var sum = vec3(0.0);
    var remaining = 1.0;
    var index = cluster.probes;
    while remaining > 0.0 && index < cluster.volumes {
        let found = next_box(index, cluster.volumes, position, normal);
        let rows = box_at(found.address);
        // Its tint and its cube; where it was captured, and its last level.
        let look = fixture(found.address + 4);
        let eye = fixture(found.address + 5);
        let pace = vec4(unit(way), 0.0) * rows;
        let exits = (1.0 - sign(pace) * (vec4(position, 1.0) * rows)) / max(abs(pace), vec3(1e-12));
        let path = max(min(exits.x, min(exits.y, exits.z)), 0.0);
        let seen = position + unit(way) * path - eye.xyz;
        // A wall that is near is seen sharply.
        let blur = roughness * mix(sqrt(saturate(path / max(length(seen), 1e-9))), 1.0, roughness);
        let light = textureSampleLevel(probe_cubes, trilinear_sampler, mix(unit(seen), unit(way), roughness * roughness), u32(max(look.a, 0.0)), eye.w * pow(max(blur, 1e-6), LEVEL_EXPONENT));
        sum += select(vec3(0.0), light.rgb * look.rgb * (found.weight * remaining), found.weight > 0.0);
        remaining *= 1.0 - found.weight;
        index = found.next;
        if remaining <= 0.0 || index >= cluster.volumes { break; }
    }
    return sum + otherwise * remaining;
}
