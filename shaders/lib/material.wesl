struct Material {
    color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    // Metalness, roughness, normal scale and occlusion strength.
    factors: vec4f,
    checker_color: vec3f,
    occlusion_layer: u32,
    // Of the colour, normal, surface and emissive maps.
    layers: vec4u,
    // Two rows for each map and then for the checker. The first row's w is the UV set.
    placements: array<vec4f, 12>,
}

var<storage> materials: array<Material>;
var color_maps: texture_2d_array<f32>;
var color_sampler: sampler;

// `point` is 1 for a position and 0 for a derivative.
fn placed_uv(material: u32, slot: u32, uvs: vec4f, point: f32) -> vec2f {
    let first = materials[material].placements[2 * slot];
    let uv = vec3(select(uvs.xy, uvs.zw, first.w != 0.0), point);
    return vec2(dot(first.xyz, uv), dot(materials[material].placements[2 * slot + 1].xyz, uv));
}

fn map_uv(material: u32, slot: u32, uvs: vec4f, point: f32) -> vec2f {
    @if(PLACED_MAPS) return placed_uv(material, slot, uvs, point);
    @if(!PLACED_MAPS) return uvs.xy;
}

// The mip level for a footprint whose sides are given in texels. It follows the footprint's area, within an
// octave of its longer side: one tap then stays sharp on slanted surfaces, and does not crawl.
fn mip_level(dx: vec2f, dy: vec2f) -> f32 {
    let area = abs(dx.x * dy.y - dx.y * dy.x);
    return 0.5 * log2(max(max(area, 0.25 * max(dot(dx, dx), dot(dy, dy))), 1e-12));
}
