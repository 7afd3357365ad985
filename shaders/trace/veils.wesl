// What rays know of a material without shading it: its holes, and the tint of its glass.
// `render/trace/veils.rs` writes the records.
import package::lib::brdf::schlick_weight;
import package::lib::response::linear_sampler;
import package::lib::table::{Table, table_floats, table_words};

// For each instance: its bin, the address of its veil, and what leads from a triangle to its place in `glow_densities`.
var items: Table;
var veils: Table;
var swatches: texture_2d_array<f32>;

struct Veil {
    cover: f32,
    // What it passes of a light where it covers, and the halvings in a metre behind it.
    tint: vec3f,
    absorption: vec3f,
    is_solid: bool,
}

// `corners` has the first's coordinates, and the ways from there to the others as half floats.
fn corner_uv(corners: vec4u, weights: vec2f) -> vec2f {
    return bitcast<vec2f>(corners.xy) + mat2x2(unpack2x16float(corners.z), unpack2x16float(corners.w)) * weights;
}

// `chosen` has the layer, and for each axis whether it repeats (0), mirrors (1) or clamps (2).
fn swatch_at(chosen: vec3f, uv: vec2f) -> vec4f {
    let wrapped = select(select(uv, 1.0 - abs(2.0 * fract(0.5 * uv) - 1.0), chosen.yz == vec2(1.0)), fract(uv), chosen.yz == vec2(0.0));
    let texel = textureSampleLevel(swatches, linear_sampler, wrapped, u32(max(chosen.x, 0.0)), 0.0);
    return select(vec4(1.0), vec4(texel.rgb * texel.rgb, texel.a), chosen.x >= 0.0);
}

// `alphas` has a byte for each corner.
fn veil_at(item: u32, corners: vec4u, alphas: u32, weights: vec2f, cosine: f32) -> Veil {
    let address = table_words(items, item).y;
    // The material's alpha, its cutoff, its opacity, and the reflectance of its glass.
    let terms = table_floats(veils, address);
    var texel = vec4(1.0);
    var veil: Veil;
    @if(SWATCHES) {
        let axes = table_floats(veils, address + 3);
        let uv = mat2x2(axes.xy, axes.zw) * corner_uv(corners, weights) + table_floats(veils, address + 4).xy;
        // Its last word is 1 for a map of opacity, or 0 for one of colour.
        let chosen = table_floats(veils, address + 5);
        texel = swatch_at(chosen.xyz, uv);
        texel = vec4(select(vec3(1.0), texel.rgb, chosen.w != 1.0), select(1.0, texel.a, chosen.w != 0.0));
    }
    let alpha = terms.x * texel.a * dot(unpack4x8unorm(alphas).xyz, vec3(1.0 - weights.x - weights.y, weights));
    veil.cover = select(alpha, step(terms.y, alpha), terms.y > 0.0) * terms.z;
    @if(TINTS) {
        // Its colour, and whether that is shared with a far side; its absorption, and the share that it stops at most.
        let glass = table_floats(veils, address + 1);
        let inner = table_floats(veils, address + 2);
        let color = select(glass.rgb * texel.rgb, sqrt(glass.rgb * texel.rgb), glass.a != 0.0);
        veil.tint = mix(vec3(1.0), color * (1.0 - mix(terms.w, 1.0, schlick_weight(cosine) * f32(terms.w > 0.0))), inner.a);
        veil.absorption = inner.rgb;
        veil.is_solid = glass.a != 0.0;
    }
    return veil;
}
