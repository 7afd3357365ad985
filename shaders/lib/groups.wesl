// A pixel's samples fall into groups, one for each surface that it shows. Each group is shaded once.
// A pixel has one word, with a byte for each sample: a tag, above two bits that name its group's first sample.
// That sample's tag is its bin plus 1; the others have tag 0.
import package::lib::math::max3;

const BACKGROUND_TAG: u32 = 63;

@if(MULTISAMPLED) var ids: texture_multisampled_2d<u32>;
@if(!MULTISAMPLED) var ids: texture_2d<u32>;

@if(MULTISAMPLED) var depths: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) var depths: texture_depth_2d;

var groups: texture_storage_2d<r32uint, read>;

fn sample_bytes(word: u32) -> vec4u {
    return (vec4(word) >> vec4u(0, 8, 16, 24)) & vec4(255);
}

fn sample_id(pixel: vec2u, sample: u32) -> u32 {
    @if(MULTISAMPLED) return textureLoad(ids, pixel, i32(sample)).x;
    @if(!MULTISAMPLED) return textureLoad(ids, pixel, 0).x;
}

fn sample_depths(pixel: vec2u) -> vec4f {
    @if(MULTISAMPLED) return vec4(textureLoad(depths, pixel, 0), textureLoad(depths, pixel, 1), textureLoad(depths, pixel, 2), textureLoad(depths, pixel, 3));
    @if(!MULTISAMPLED) return vec4(textureLoad(depths, pixel, 0));
}

// For a blended fragment, `sample` has a bit for each one.
fn pack_entry(pixel: vec2u, sample: u32) -> u32 {
    return pixel.x | (pixel.y << 14) | (sample << 28);
}

// The pixel, and the sample in z.
fn unpack_entry(entry: u32) -> vec3u {
    return (vec3(entry) >> vec3u(0, 14, 28)) & vec3(0x3fff);
}

// Alpha scales the colour, which takes it past the range of half floats.
fn pack_radiance(light: vec3f) -> vec4f {
    let color = clamp(light, vec3(0.0), vec3(1e9));
    let scale = max(ceil(max3(color) / 1048576.0) * 32.0 * f32(max3(color) > 32768.0), 1.0);
    return vec4(color / scale, scale);
}
