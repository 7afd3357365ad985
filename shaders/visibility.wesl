// Rasterises triangle ids and depth; with DEPTH_ONLY, a shadow map.
import package::lib::geometry::{batch, geometry_texel, instance_at, place_vertex};
import package::lib::material::{Uvs, color_maps, color_sampler, map_uv, material_at};
import package::lib::view::{SAMPLE_X, SAMPLE_Y, view};

struct Corner {
    @builtin(position) @invariant position: vec4f,
    @if(!DEPTH_ONLY) @location(0) @interpolate(flat) id: u32,
    // UV, the factor of the map's alpha over the cutoff, and the map's layer.
    @if(MASKED) @location(1) mask: vec4f,
}

@vertex
fn vertex_main(@builtin(vertex_index) address: u32, @builtin(instance_index) index: u32) -> Corner {
    let instance = instance_at(index);
    let record = geometry_texel(address);
    let vertex = place_vertex(instance, record.x);
    var corner: Corner;
    corner.position = view.clip_from_world * vec4(vertex.position, 1.0);
    @if(!DEPTH_ONLY) {
        let key = ((record.w << batch.bin_bits) + instance.key) & ((1u << batch.key_bits) - 1);
        corner.id = ((address + instance.number_offset) << batch.key_bits) | key;
    }
    @if(MASKED) {
        let material = material_at(instance.material);
        let uv = map_uv(material, 0, Uvs(vertex.uvs, vec4(0.0), vec4(0.0)))[0];
        corner.mask = vec4(uv, material.color.a * vertex.color.a / material.cutoff, f32(material.layers.x));
    }
    return corner;
}

@if(MASKED)
fn cutout_alpha(mask: vec4f) -> f32 {
    var alpha = mask.z;
    @if(COLOR_MAP) { alpha *= textureSample(color_maps, color_sampler, mask.xy, u32(mask.w + 0.5)).a; }
    return alpha;
}

@if(!DEPTH_ONLY)
struct Fragment {
    @location(0) id: u32,
    @if(MASKED && MULTISAMPLED) @builtin(sample_mask) samples: u32,
}

@if(!DEPTH_ONLY)
@fragment
fn fragment_main(corner: Corner) -> Fragment {
    var fragment: Fragment;
    fragment.id = corner.id;
    @if(MASKED && MULTISAMPLED) {
        // The slope of one tap gives alpha at all four samples.
        let alpha = cutout_alpha(corner.mask);
        let kept = alpha + dpdx(alpha) * SAMPLE_X + dpdy(alpha) * SAMPLE_Y >= vec4(1.0);
        fragment.samples = dot(vec4u(kept), vec4u(1, 2, 4, 8));
    }
    @if(MASKED && !MULTISAMPLED) if cutout_alpha(corner.mask) < 1.0 { discard; }
    return fragment;
}

@if(DEPTH_ONLY && MASKED)
@fragment
fn fragment_main(corner: Corner) {
    if cutout_alpha(corner.mask) < 1.0 { discard; }
}
