// Arrays live in textures, a row after another. On Mesa's CPU driver a texel costs an eighth of a vector from
// a storage buffer, and a texture is not limited to 128 MiB.
const ROW_BITS: u32 = 12;

fn table_place(index: u32) -> vec2u {
    return vec2(index & ((1u << ROW_BITS) - 1), index >> ROW_BITS);
}

fn table_words(table: texture_2d<u32>, index: u32) -> vec4u {
    return textureLoad(table, table_place(index), 0);
}

fn table_floats(table: texture_2d<u32>, index: u32) -> vec4f {
    return bitcast<vec4f>(table_words(table, index));
}
