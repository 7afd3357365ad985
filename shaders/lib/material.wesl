// A material's record: the layers of its maps, its numbers, then two rows that place each map.
// `render/materials.rs` writes the module `record` that reads the numbers, and `render/taps.rs` the module `maps`.
import package::lib::geometry::batch;
import package::lib::table::{Table, table_words};
import package::record::{FIRST_PLACEMENT, Material};

var materials: Table;

fn record_texel(address: u32, texel: u32) -> vec4u {
    return table_words(materials, address + texel);
}

// One of the first eight.
fn early_texel(address: u32, texel: u32) -> vec4u {
    @if(SINGLE) return batch.single[4 + texel];
    @if(!SINGLE) return record_texel(address, texel);
}

fn map_layer(material: Material, slot: u32) -> u32 {
    return (early_texel(material.address, slot / 16)[slot / 4 % 4] >> (slot % 4 * 8)) & 255;
}

const AS_IT_IS = mat3x2f(1.0, 0.0, 0.0, 1.0, 0.0, 0.0);

fn placement_of(material: Material, slot: u32) -> mat3x2f {
    let axes = bitcast<vec4f>(record_texel(material.address, FIRST_PLACEMENT + 2 * slot));
    return mat3x2(axes.xy, axes.zw, bitcast<vec2f>(record_texel(material.address, FIRST_PLACEMENT + 2 * slot + 1).xy));
}

fn median(texel: vec4f) -> f32 {
    return max(min(texel.r, texel.g), min(max(texel.r, texel.g), texel.b));
}
