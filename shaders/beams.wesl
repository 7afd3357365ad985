// Casts the rays that the host lists, and writes the id of what each meets, for `shade.wesl` to describe.
import package::lib::beams::beam_at;
import package::lib::bvh::{cast_ray, only_group};
import package::lib::geometry::{batch, instance_at};

var ids_out: texture_storage_2d<r32uint, write>;
// The picture of rays, and how many of its pixels have one.
var<uniform> extent: vec4u;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = min(thread.xy, extent.xy - 1);
    let beam = beam_at(pixel);
    only_group = beam.group;
    let hit = cast_ray(beam.origin, beam.direction, select(0.0, beam.reach, pixel.y * extent.x + pixel.x < extent.z), false, 0, 0);
    let instance = instance_at(max(hit.instance, 1) - 1);
    let id = ((hit.triangle + hit.copy + instance.number_offset) << batch.key_bits) | (instance.key & ((1u << batch.bin_bits) - 1));
    textureStore(ids_out, pixel, vec4(select(0, id, hit.instance > 0)));
}
