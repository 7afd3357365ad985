// Shades the groups of one batch; with TRUTH, writes their depth, normal and object instead.
import package::lib::geometry::{batch, instances};
import package::lib::groups::{BACKGROUND_TAG, group_address, sample_bytes, sample_id, unpack_entry};
import package::lib::lighting::radiance_of;
import package::lib::math::max3;
import package::lib::surface::surface_at;
import package::lib::view::{SAMPLE_X, SAMPLE_Y, view};

var<storage> groups: array<u32>;
var<storage> counters: array<vec4u>;
var<storage> list: array<u32>;
// The instance that owns each block of triangle numbers.
var<storage> owners: array<u32>;
// A layer for each sample. Alpha scales the colour, which takes it past the range of half floats.
var radiance: texture_storage_2d_array<rgba16float, write>;
var<storage, read_write> normals_and_depths: array<vec4f>;
var<storage, read_write> objects: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= counters[batch.counter].w { return; }
    let entry = unpack_entry(list[thread.x]);
    let number = sample_id(entry.xy, entry.z) >> batch.key_bits;
    // An index that is the same in every thread is read once, not once a lane.
    @if(ONE_INSTANCE) let instance = instances[batch.first_instance];
    @if(!ONE_INSTANCE) let instance = instances[owners[number >> batch.block_bits]];
    @if(ONE_MATERIAL) let material = batch.first_material;
    @if(!ONE_MATERIAL) let material = instance.material;

    var pixel = vec2f(entry.xy) + 0.5;
    @if(MULTISAMPLED) {
        let bytes = sample_bytes(groups[group_address(entry.xy)]);
        let members = vec4f(((bytes & vec4(3)) == vec4(entry.z)) & (bytes != vec4(BACKGROUND_TAG << 2)));
        pixel += vec2(dot(members, SAMPLE_X), dot(members, SAMPLE_Y)) / dot(members, members);
    }
    let surface = surface_at(instance, material, number - instance.number_offset, pixel);

    @if(TRUTH) {
        let address = entry.y * view.size.x + entry.x;
        normals_and_depths[address] = vec4(surface.normal, surface.depth);
        objects[address] = instance.object;
    }
    @if(!TRUTH) {
        let color = clamp(radiance_of(surface, pixel), vec3(0.0), vec3(1e9));
        let scale = max(ceil(max3(color) / 1048576.0) * 32.0 * f32(max3(color) > 32768.0), 1.0);
        textureStore(radiance, entry.xy, entry.z, vec4(color / scale, scale));
    }
}
