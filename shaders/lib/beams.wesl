// Rays that the host lists, row by row of a picture. `render/beams.rs` writes them.
import package::lib::table::{Table, table_words};

const BEAM_COLUMNS: u32 = 1024;

var beams: Table;

struct Beam {
    origin: vec3f,
    reach: f32,
    // Of length 1.
    direction: vec3f,
    // Unless 0, it meets only the instances of this group.
    group: u32,
}

fn beam_at(pixel: vec2u) -> Beam {
    let first = bitcast<vec4f>(table_words(beams, 2 * (pixel.y * BEAM_COLUMNS + pixel.x)));
    let second = table_words(beams, 2 * (pixel.y * BEAM_COLUMNS + pixel.x) + 1);
    return Beam(first.xyz, first.w, bitcast<vec3f>(second.xyz), second.w);
}
