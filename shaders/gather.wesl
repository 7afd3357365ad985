// Lists the groups of one batch, so that shading runs with every lane busy. A thread takes 4x2 pixels.
// The list's order varies, but each entry writes only its own texel. Mesa rounds a cube map's tap by whether any of
// the lanes beside it is at a corner, so each workgroup fills whole sets of lanes, in an order that does not vary there.
import package::lib::geometry::batch;
import package::lib::groups::{groups, pack_entry, sample_id};
import package::lib::table::table_place;
@if(UNGROUPED) import package::lib::view::view;

struct Counter {
    // The arguments of the shading dispatch.
    workgroups: atomic<u32>,
    one: u32,
    another_one: u32,
    entries: atomic<u32>,
    // Without those that repeat one.
    groups: atomic<u32>,
}

const LANES: u32 = 16;

var<workgroup> listed: atomic<u32>;
var<workgroup> first_slot: u32;

var<storage, read_write> counter: Counter;
var list_out: texture_storage_2d<r32uint, write>;

// UNGROUPED pixels have one sample, and no pass has made their words.
fn word_at(first: vec2u, x: u32) -> u32 {
    let pixel = first + vec2(x, 0);
    @if(!UNGROUPED) return textureLoad(groups, pixel).x;
    @if(UNGROUPED) let id = sample_id(min(pixel, view.size - 1), 0);
    @if(UNGROUPED) return select(0, ((id & ((1u << batch.bin_bits) - 1)) + 1) << 2, id != 0 && all(pixel < view.size));
}

// Bit 8 * sample + x is set for each sample of four pixels that has the batch's tag.
fn tagged(first: vec2u) -> u32 {
    let words = vec4(word_at(first, 0), word_at(first, 1), word_at(first, 2), word_at(first, 3));
    let differences = ((words >> vec4(2)) & vec4(0x3f3f3f3f)) ^ vec4((batch.bin + 1) * 0x01010101);
    let equal = ~(differences + 0x3f3f3f3f) & vec4(0x40404040);
    return dot(equal >> vec4u(6, 5, 4, 3), vec4u(1));
}

fn pixel_of(corner: vec2u, bit: u32) -> vec2u {
    return corner + vec2(bit & 3, (bit >> 2) & 1);
}

@compute @workgroup_size(8, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) local: u32) {
    let wanted = batch.covered.xy + thread.xy * vec2u(4, 2);
    let corner = min(wanted, batch.covered.zw - vec2u(4, 2));
    var found = select(0, tagged(corner) | (tagged(corner + vec2u(0, 1)) << 4), all(corner == wanted));
    @if(SHARED_BINS) for (var rest = found; rest != 0; rest &= rest - 1) {
        let bit = firstTrailingBit(rest);
        let number = sample_id(pixel_of(corner, bit), bit >> 3) >> batch.key_bits;
        found ^= u32(number < batch.numbers.x || number >= batch.numbers.y) << bit;
    }
    let count = countOneBits(found);
    var slot = 0u;
    if found != 0 { slot = atomicAdd(&listed, count); }
    workgroupBarrier();
    let total = atomicLoad(&listed);
    let padded = (total + LANES - 1) & ~(LANES - 1);
    if local == 0 && total > 0 {
        first_slot = atomicAdd(&counter.entries, padded);
        atomicMax(&counter.workgroups, (first_slot + padded + 255) / 256);
        atomicAdd(&counter.groups, total);
    }
    workgroupBarrier();
    let end = first_slot + select(slot + count, padded, count > 0 && slot + count == total);
    for (slot += first_slot; slot < end; slot++) {
        let bit = firstTrailingBit(found);
        textureStore(list_out, table_place(slot), vec4(pack_entry(pixel_of(corner, bit), bit >> 3)));
        found = select(found, found & (found - 1), (found & (found - 1)) != 0);
    }
}
