// Rasterises triangle ids and depth; with DEPTH_ONLY, a shadow map; with FRAGMENTS, the lists of `lib/fragments.wesl`.
import package::constants::{DITHER_SIDE, OPACITY_CHANNEL, OPACITY_SET};
@if(COPIES) import package::lib::copies::{CLUMP_BITS, copy_at, impostor_colors, kept_in_fade};
@if(FRAGMENTS) import package::lib::fragments::depth_key;
import package::lib::geometry::{batch, geometry_texel, instance_at, place_vertex, triangle_corners};
@if(FRAGMENTS) import package::lib::groups::{pack_entry, sample_depths};
@if(OPACITY_MAP) import package::lib::material::{map_layer, median, placement_of};
import package::lib::math::gradient_noise;
@if(POINTS) import package::lib::strokes::stroke_corner;
import package::lib::table::table_place;
import package::lib::view::{SAMPLE_X, SAMPLE_Y, view};
@if(ALPHA || BIASED || STENCIL || MARKS || COVERS || FRAGMENTS) import package::record::material_at;

// Of `scene::Slot`.
const OPACITY_SLOT: u32 = 1;

var opacity_maps: texture_2d_array<f32>;
var opacity_sampler: sampler;
var cover_sampler: sampler;
@if(MULTISAMPLED) var marks: texture_multisampled_2d<u32>;
@if(!MULTISAMPLED) var marks: texture_2d<u32>;
// Of the nearest glass, or 0.
var glass_depths: texture_depth_2d;

// Where this batch's fragments go: its counter, its first link, and how many links it has.
var<uniform> region: vec4u;
var<storage, read_write> counters: array<atomic<u32>>;
var<storage, read_write> heads_out: array<atomic<u32>>;
var links_out: texture_storage_2d<rgba32uint, write>;
var list_out: texture_storage_2d<r32uint, write>;

struct Corner {
    @builtin(position) @invariant position: vec4f,
    @if(!DEPTH_ONLY) @location(0) @interpolate(flat) id: u32,
    // UV, the factor of the map's alpha (over the cutoff, for a mask), and the map's layer.
    @if(ALPHA) @location(1) mask: vec4f,
    // What multiplies alpha after any cutoff, a phase for noise, the stencil's mark, and the priority from 0.
    @if(HALF || HASHED || DITHERED || STENCIL || FRAGMENTS) @location(2) @interpolate(flat) terms: vec4f,
    @if(POINTS) @location(3) from_middle: vec2f,
    @if(CLIPPED) @location(4) height: f32,
    // A copy's frames, and its share of the samples.
    @if(FADES) @location(5) @interpolate(flat) copy: vec4f,
}

@vertex
fn vertex_main(@builtin(vertex_index) index: u32, @builtin(instance_index) copy: u32) -> Corner {
    @if(!COPIES) let instance = instance_at(copy);
    @if(COPIES) let instance = copy_at(copy >> CLUMP_BITS, copy & ((1u << CLUMP_BITS) - 1));
    @if(!STROKES) let triangle = index;
    @if(!STROKES) let record = geometry_texel(index);
    @if(STROKES) let triangle = index / 3;
    @if(STROKES) let record = vec4(dot(triangle_corners(triangle), vec3u(vec3(index % 3) == vec3u(0, 1, 2))), 0, 0, 0);
    var vertex = place_vertex(instance, record.x);
    @if(ALPHA || BIASED || STENCIL || MARKS || COVERS || FRAGMENTS) let material = material_at(instance.material);
    @if(BIASED) {
        let distance = length(vertex.position);
        let nearer = vertex.position * min(material.depth_offset / max(distance, 1e-20), 0.99);
        vertex.position -= select(nearer, view.forward * material.depth_offset, view.orthographic != 0.0);
    }
    var corner: Corner;
    corner.position = view.clip_from_world * vec4(vertex.position, 1.0);
    @if(BIASED) { corner.position.z *= 1.0 + 6e-5 * material.priority; }
    @if(!DEPTH_ONLY) {
        // The leaves of a crown count as one surface.
        @if(FOLIAGE) let piece = 0u;
        @if(!FOLIAGE) let piece = record.w;
        let key = ((piece << batch.bin_bits) + instance.key) & ((1u << batch.key_bits) - 1);
        corner.id = ((triangle + instance.number_offset) << batch.key_bits) | key;
        @if(MARKS) { corner.id = u32(material.stencil); }
        @if(COVERS) { corner.id = u32(saturate(material.alpha * material.opacity * material.shade) * 255.0); }
    }
    @if(ALPHA) {
        corner.mask.z = 1.0;
        @if(OWN_ALPHA) { corner.mask.z = material.alpha * vertex.color.a; }
        @if(MASK) { corner.mask.z /= material.cutoff; }
        @if(OPACITY_MAP) {
            var uv = array(vertex.uvs.xy, vertex.uvs.zw, vertex.more_uvs.xy, vertex.more_uvs.zw)[OPACITY_SET];
            @if(PLACED_OPACITY) { uv = placement_of(material, OPACITY_SLOT) * vec3(uv, 1.0); }
            corner.mask = vec4(uv, corner.mask.z, f32(map_layer(material, OPACITY_SLOT)));
        }
    }
    @if(HALF || HASHED || DITHERED || STENCIL || FRAGMENTS) {
        corner.terms = vec4(material.opacity, f32(instance.seed), material.stencil, round(material.priority) + 8.0);
        @if(DITHERED) { corner.terms.x *= material.shade; }
        @if(HASHED) { corner.terms.y = corner.terms.y * 0.38197 + view.right.w; }
        @if(ON_TOP) { corner.terms.w = min(corner.terms.w + 4.0, 15.0); }
    }
    @if(FADES) { corner.copy = vec4(instance.copy.frames, instance.copy.share); }
    @if(IMPOSTOR && ALPHA) { corner.mask = vec4(vertex.uvs.xy, corner.mask.zw); }
    @if(CLIPPED) { corner.height = dot(view.floor, vec4(vertex.position, 1.0)); }
    @if(POINTS) { corner.from_middle = stroke_corner(record.x); }
    return corner;
}

// A value at each sample, from its slopes.
fn at_samples(value: f32) -> vec4f {
    @if(MULTISAMPLED) return value + dpdx(value) * SAMPLE_X + dpdy(value) * SAMPLE_Y;
    @if(!MULTISAMPLED) return vec4(value);
}

@if(TESTED || FRAGMENTS)
fn kept_samples(corner: Corner) -> u32 {
    var kept = vec4(true);
    let pixel = vec2u(corner.position.xy);
    @if(ALPHA) {
        var alpha = corner.mask.z;
        var cutoffs = vec4(1.0);
        @if(OPACITY_MAP) {
            let texel = textureSample(opacity_maps, opacity_sampler, corner.mask.xy, u32(corner.mask.w + 0.5));
            alpha *= select(texel[OPACITY_CHANNEL % 4], median(texel), OPACITY_CHANNEL == 4);
        }
        @if(IMPOSTOR) {
            let covers = vec2(textureSample(impostor_colors, cover_sampler, corner.mask.xy, u32(corner.copy.x + 0.5)).a, textureSample(impostor_colors, cover_sampler, corner.mask.xy, u32(corner.copy.y + 0.5)).a);
            alpha *= mix(covers.x, covers.y, corner.copy.z);
            // Half way between two pictures, what only one of them covers takes half of the samples.
            @if(MULTISAMPLED) { cutoffs += vec4(-0.6, 0.2, 0.6, -0.2) * corner.copy.z * abs(covers.x - covers.y); }
        }
        @if(MASK) {
            kept = at_samples(alpha) >= cutoffs;
            alpha = 1.0;
        }
        @if(HALF) { kept &= vec4(alpha * corner.terms.x >= 0.5); }
        @if(FRAGMENTS) { kept &= vec4(alpha > 0.001); }
        @if(HASHED) {
            let hash = fract(gradient_noise(vec2f((pixel + view.origin) & vec2(1023))) + corner.terms.y);
            @if(MULTISAMPLED) { kept &= vec4(alpha * corner.terms.x) > fract(vec4(0.0, 0.5, 0.75, 0.25) + hash); }
            @if(!MULTISAMPLED) { kept &= vec4(alpha * corner.terms.x > hash); }
        }
        @if(DITHERED) {
            // The shadow filter gives each texel of a square this size the same weight, so it leaves no pattern.
            let cell = (pixel + u32(corner.terms.y) / vec2(1, DITHER_SIDE)) % DITHER_SIDE;
            let turn = (cell.x + cell.y) % DITHER_SIDE * DITHER_SIDE + cell.y;
            kept &= vec4(alpha * corner.terms.x * f32(DITHER_SIDE * DITHER_SIDE) > f32(turn) + 0.5);
        }
    }
    @if(FADES) {
        var noise = fract(vec4(gradient_noise(vec2f((pixel + view.origin) & vec2(1023))) + view.right.w));
        @if(MULTISAMPLED) { noise = fract(noise + vec4(0.0, 0.5, 0.75, 0.25)); }
        @if(UNDITHERED) { noise = vec4(0.5); }
        kept &= kept_in_fade(corner.copy.w, noise);
    }
    @if(POINTS) {
        let x = at_samples(corner.from_middle.x);
        let y = at_samples(corner.from_middle.y);
        kept &= x * x + y * y <= vec4(1.0);
    }
    @if(CLIPPED) { kept &= at_samples(corner.height) > vec4(0.0); }
    @if(STENCIL) {
        var found = vec4(textureLoad(marks, pixel, 0).x);
        @if(MULTISAMPLED) { found = vec4(found.x, textureLoad(marks, pixel, 1).x, textureLoad(marks, pixel, 2).x, textureLoad(marks, pixel, 3).x); }
        @if(INSIDE) { kept &= found == vec4(u32(corner.terms.z)); }
        @if(!INSIDE) { kept &= found != vec4(u32(corner.terms.z)); }
    }
    @if(PEELED) {
        let glass = textureLoad(glass_depths, pixel, 0);
        @if(!REFRACTS) { kept &= vec4(glass == 0.0 || corner.position.z < glass * 1.00001); }
        @if(REFRACTS) { kept &= vec4(corner.position.z + 1.5 * fwidth(corner.position.z) < glass * 0.9999); }
    }
    @if(FRAGMENTS && !ON_TOP) {
        // The margin covers the rasteriser's rounding, so that a decal on a solid surface shows.
        let margin = 0.02 * fwidth(corner.position.z) + 1e-6 * corner.position.z;
        kept &= at_samples(corner.position.z) + margin >= sample_depths(pixel);
    }
    return dot(vec4u(kept), vec4u(1, 2, 4, 8));
}

@if(!DEPTH_ONLY && !FRAGMENTS)
struct Fragment {
    @location(0) id: u32,
    @if(TESTED && MULTISAMPLED) @builtin(sample_mask) samples: u32,
}

@if(!DEPTH_ONLY && !FRAGMENTS)
@fragment
fn fragment_main(corner: Corner) -> Fragment {
    var fragment: Fragment;
    fragment.id = corner.id;
    @if(TESTED && MULTISAMPLED) { fragment.samples = kept_samples(corner); }
    @if(TESTED && !MULTISAMPLED) if kept_samples(corner) == 0 { discard; }
    return fragment;
}

@if(DEPTH_ONLY && TESTED)
@fragment
fn fragment_main(corner: Corner) {
    if kept_samples(corner) == 0 { discard; }
}

@if(FRAGMENTS)
@fragment
fn fragment_main(corner: Corner, @if(MULTISAMPLED) @builtin(sample_mask) covered: u32) {
    @if(!MULTISAMPLED) let covered = 1u;
    let samples = kept_samples(corner) & covered;
    let pixel = vec2u(corner.position.xy);
    let depth = max(corner.position.z, 1e-30);
    let slopes = pack2x16float(clamp(vec2(dpdx(depth), dpdy(depth)) / depth, vec2(-1.0), vec2(1.0)));
    let key = (u32(corner.terms.w) << 28) | depth_key(vec4(depth)).x;
    let own = region;
    let address = pixel.y * view.size.x + pixel.x;
    if samples == 0 { return; }
    // Past its region it is only counted, and the host draws again with more room.
    let slot = atomicAdd(&counters[own.x], 1);
    if slot >= own.z { return; }
    let next = atomicExchange(&heads_out[address], own.y + slot + 1);
    textureStore(links_out, table_place(own.y + slot), vec4(next | (samples << 28), key, slopes, corner.id));
    textureStore(list_out, table_place(own.y + slot), vec4(pack_entry(pixel, samples)));
}
