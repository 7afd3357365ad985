// Shades the groups of one batch; with TRUTH, writes their depth, normal and object instead.
import package::lib::air::{air, load_air};
import package::lib::debug::shown;
import package::lib::geometry::{batch, instance_at};
import package::lib::groups::{BACKGROUND_TAG, groups, sample_bytes, sample_id, unpack_entry};
import package::lib::lighting::{caught_shadow, response_of};
import package::lib::math::max3;
import package::lib::surface::surface_at;
import package::lib::table::table_words;
import package::lib::view::{SAMPLE_X, SAMPLE_Y, view};
import package::lib::weathering::weathered;

// The list's length is in w.
var<storage> counter: vec4u;
var list: texture_2d<u32>;
// The instance that owns each block of triangle numbers.
var owners: texture_2d<u32>;
// A layer for each sample. Alpha scales the colour, which takes it past the range of half floats.
// An alpha from -1 to 0 is the depth of a caught shadow.
var radiance: texture_storage_2d_array<rgba16float, write>;
// For `reflections.wesl`, of the surface at each pixel's first sample.
var gloss: texture_storage_2d<rgba16float, write>;
var<storage, read_write> normals_and_depths: array<vec4f>;
var<storage, read_write> objects: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    // Spare threads repeat the last entry. After a branch, Mesa would fetch every uniform once a lane.
    let entry = unpack_entry(table_words(list, min(thread.x, counter.w - 1)).x);
    let number = sample_id(entry.xy, entry.z) >> batch.key_bits;
    let instance = instance_at(table_words(owners, number >> batch.block_bits).x);

    var pixel = vec2f(entry.xy) + 0.5;
    @if(MULTISAMPLED) {
        let bytes = sample_bytes(textureLoad(groups, entry.xy, 0).x);
        let members = vec4f(((bytes & vec4(3)) == vec4(entry.z)) & (bytes != vec4(BACKGROUND_TAG << 2)));
        pixel += vec2(dot(members, SAMPLE_X), dot(members, SAMPLE_Y)) / dot(members, members);
    }
    @if(OUTDOORS) { load_air(); }
    var surface = surface_at(instance, number - instance.number_offset, pixel);
    @if((WET || SNOW) && !UNLIT && !SHADOW_CATCHER) { surface = weathered(surface); }

    @if(TRUTH) {
        let address = entry.y * view.size.x + entry.x;
        normals_and_depths[address] = vec4(surface.normal, surface.depth);
        objects[address] = instance.object;
    }
    @if(!TRUTH && SHADOW_CATCHER && !SHOW) { textureStore(radiance, entry.xy, entry.z, vec4(0.0, 0.0, 0.0, -caught_shadow(surface, pixel))); }
    @if(!TRUTH && (!SHADOW_CATCHER || SHOW)) {
        let color = clamp(shown(surface, pixel), vec3(0.0), vec3(1e9));
        let scale = max(ceil(max3(color) / 1048576.0) * 32.0 * f32(max3(color) > 32768.0), 1.0);
        textureStore(radiance, entry.xy, entry.z, vec4(color / scale, scale));
    }
    @if(REFLECTIONS) {
        var strength = 0.0;
        @if(!UNLIT && !SHADOW_CATCHER) { strength = surface.mirror.x * response_of(surface).single.g * exp(-dot(air.fogs, air.densities.zw) * surface.depth); }
        if entry.z == 0 { textureStore(gloss, entry.xy, vec4(strength, surface.roughness, surface.mirror.yz)); }
    }
}
