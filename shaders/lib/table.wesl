// Arrays live in images, a row after another. On Mesa's CPU driver a texel costs under an eighth of a vector from
// a storage buffer, and a texture is not limited to 128 MiB.
const ROW_BITS: u32 = 12;

alias Table = texture_storage_2d<rgba32uint, read>;
alias List = texture_storage_2d<r32uint, read>;

fn table_place(index: u32) -> vec2u {
    return vec2(index & ((1u << ROW_BITS) - 1), index >> ROW_BITS);
}

fn table_words(table: Table, index: u32) -> vec4u {
    return textureLoad(table, table_place(index));
}

fn table_floats(table: Table, index: u32) -> vec4f {
    return bitcast<vec4f>(table_words(table, index));
}

fn list_word(list: List, index: u32) -> u32 {
    return textureLoad(list, table_place(index)).x;
}
