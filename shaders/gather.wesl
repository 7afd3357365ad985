// Lists the groups of one batch, so that shading runs with every lane busy. A thread takes 4x2 pixels,
// which spares seven of eight atomics. The list's order varies, but each entry writes only its own texel.
import package::lib::geometry::batch;
import package::lib::groups::{group_address, pack_entry, sample_id};

struct Counter {
    // The arguments of the shading dispatch.
    workgroups: atomic<u32>,
    one: u32,
    another_one: u32,
    entries: atomic<u32>,
}

var<storage> groups: array<vec4u>;
var<storage, read_write> counters: array<Counter>;
var<storage, read_write> list: array<u32>;

// Bit 8 * sample + x is set for each sample of four pixels that has the batch's tag.
fn tagged(words: vec4u) -> u32 {
    let differences = ((words >> vec4(2)) & vec4(0x3f3f3f3f)) ^ vec4((batch.bin + 1) * 0x01010101);
    let equal = ~(differences + 0x3f3f3f3f) & vec4(0x40404040);
    return dot(equal >> vec4u(6, 5, 4, 3), vec4u(1));
}

fn pixel_of(corner: vec2u, bit: u32) -> vec2u {
    return corner + vec2(bit & 3, (bit >> 2) & 1);
}

@compute @workgroup_size(8, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let corner = batch.covered.xy + thread.xy * vec2u(4, 2);
    if any(corner >= batch.covered.zw) { return; }
    var found = tagged(groups[group_address(corner) / 4]) | (tagged(groups[group_address(corner + vec2u(0, 1)) / 4]) << 4);
    @if(SHARED_BINS) for (var rest = found; rest != 0; rest &= rest - 1) {
        let bit = firstTrailingBit(rest);
        let number = sample_id(pixel_of(corner, bit), bit >> 3) >> batch.key_bits;
        found ^= u32(number < batch.numbers.x || number >= batch.numbers.y) << bit;
    }
    if found == 0 { return; }

    let count = countOneBits(found);
    var slot = atomicAdd(&counters[batch.counter].entries, count);
    let workgroups = (slot + count + 255) / 256;
    if workgroups > (slot + 255) / 256 {
        atomicMax(&counters[batch.counter].workgroups, workgroups);
    }
    for (; found != 0; found &= found - 1) {
        let bit = firstTrailingBit(found);
        list[slot] = pack_entry(pixel_of(corner, bit), bit >> 3);
        slot++;
    }
}
