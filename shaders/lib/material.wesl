import package::lib::geometry::batch;
import package::lib::table::{table_floats, table_words};

struct Material {
    color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    // Metalness, roughness, normal scale and occlusion strength.
    factors: vec4f,
    // Of the colour, normal, surface and emissive maps.
    layers: vec4u,
    occlusion_layer: u32,
    // Its shares of wetness, puddles and snow; and its porosity, or 1 to follow roughness.
    weathering: vec4f,
    checker_color: vec3f,
    // Where its placements start: two rows for each map, for the checker, and for the weather's mask.
    placements: u32,
}

var materials: texture_2d<u32>;
var color_maps: texture_2d_array<f32>;
var color_sampler: sampler;

const MATERIAL_TEXELS: u32 = 19;

fn material_texel(index: u32, texel: u32) -> vec4u {
    @if(SINGLE) return batch.single[4 + texel];
    @if(!SINGLE) return table_words(materials, MATERIAL_TEXELS * index + texel);
}

// Fields that go unused are never loaded.
fn material_at(index: u32) -> Material {
    let color = bitcast<vec4f>(material_texel(index, 0));
    let glow = bitcast<vec4f>(material_texel(index, 1));
    let factors = bitcast<vec4f>(material_texel(index, 2));
    let words = material_texel(index, 3);
    let layers = (words.xxyy >> vec4u(0, 16, 0, 16)) & vec4(0xffff);
    let checker = bitcast<vec3f>(material_texel(index, 4).rgb);
    return Material(color, glow.rgb, glow.a, factors, layers, words.z, unpack4x8unorm(words.w), checker, MATERIAL_TEXELS * index + 5);
}

// Both UV sets and how they change from one pixel to the next, in the columns of a matrix.
alias Uvs = mat3x4f;

fn placed_uv(material: Material, slot: u32, uvs: Uvs) -> mat3x2f {
    // The first row's w is the UV set.
    let u = table_floats(materials, material.placements + 2 * slot);
    let v = table_floats(materials, material.placements + 2 * slot + 1);
    let chosen = vec2(1.0 - u.w, u.w).xxyy;
    let placed = transpose(mat2x4(u.xyxy * chosen, v.xyxy * chosen)) * uvs;
    return mat3x2(placed[0] + vec2(u.z, v.z), placed[1], placed[2]);
}

fn map_uv(material: Material, slot: u32, uvs: Uvs) -> mat3x2f {
    @if(PLACED_MAPS) return placed_uv(material, slot, uvs);
    @if(!PLACED_MAPS) return mat3x2(uvs[0].xy, uvs[1].xy, uvs[2].xy);
}

// The mip level for a footprint whose sides are given in texels. It follows the footprint's area, within an
// octave of its longer side: one tap then stays sharp on slanted surfaces, and does not crawl.
fn mip_level(dx: vec2f, dy: vec2f) -> f32 {
    let area = abs(dx.x * dy.y - dx.y * dy.x);
    return 0.5 * log2(max(max(area, 0.25 * max(dot(dx, dx), dot(dy, dy))), 1e-12));
}
