// Calls a material's function graphs. `graph/shader.rs` writes the module `graph`.
import package::graph::graph_at;
import package::lib::math::hash_bits;
import package::lib::sampling::{Place, on_the_map};
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};

// In the order of `graph::Input`.
alias Inputs = array<f32, 20>;
// Colour, roughness and metalness.
alias Outputs = array<f32, 5>;

// What the terrain leaves for them: its colour over its mean, and the depth of its hollow.
var<private> ground_facts: vec4f;

fn signed_hash(keys: vec3f, shift: u32) -> f32 {
    return f32(bitcast<i32>(hash_bits(bitcast<vec3u>(vec3i(keys))) << shift)) / 2147483648.0;
}

// The place and the footprint are in texels.
fn graph_tap(image: texture_2d_array<f32>, filtering: sampler, at: vec3f) -> vec4f {
    return textureSampleLevel(image, filtering, (at.xy + 0.5) / vec2f(textureDimensions(image)), 0, log2(max(at.z, 1.0)));
}

fn with_graphs(plain: Surface, record: u32, at: Place) -> Surface {
    let world = on_the_map(plain.position + view.eye);
    let normal = on_the_map(plain.smooth_normal);
    let local = (plain.position - at.object[3]) * mat3x3(at.object[0], at.object[1], at.object[2]);
    let footprint = view.footprint * pixel_size(plain.depth) * inverseSqrt(max(dot(plain.face_normal, plain.to_eye), 0.01));
    let own = plain.color;
    let found = graph_at(record, Inputs(
        world.x, world.z, footprint, world.y, normal.x, normal.y, normal.z, ground_facts.w, 0.0,
        own.r, own.g, own.b, plain.roughness, plain.metallic, ground_facts.r, ground_facts.g, ground_facts.b,
        local.x, local.y, local.z,
    ));
    var surface = plain;
    surface.color = vec4(found[0], found[1], found[2], own.a);
    surface.roughness = found[3];
    surface.metallic = found[4];
    return surface;
}
