// The solid glass that a path is in: up to four kinds, the latest first. Where they overlap, the highest priority
// fills the space, and among equals the latest (after Schmidt and Budge 2002).
import package::lib::finish::absorption_of;
import package::record::{Material, material_at};

// Above its record's address plus 1. The air is 0.
const PRIORITY_SHIFT: u32 = 27;

fn medium_of(material: Material) -> u32 {
    return (u32(round(material.priority) + 8.0) << PRIORITY_SHIFT) | (material.address + 1);
}

fn filling(media: vec4u) -> u32 {
    let ranks = media >> vec4(PRIORITY_SHIFT);
    let is_top = ranks == vec4(max(max(ranks.x, ranks.y), max(ranks.z, ranks.w)));
    return select(select(select(media.w, media.z, is_top.z), media.y, is_top.y), media.x, is_top.x);
}

fn medium_material(medium: u32) -> Material {
    return material_at(max(medium & ((1u << PRIORITY_SHIFT) - 1), 1) - 1);
}

// What the medium leaves over so many metres.
fn through_medium(media: vec4u, distance: f32) -> vec3f {
    return select(vec3(1.0), exp2(-absorption_of(medium_material(filling(media))) * distance), media.x != 0);
}

// From 0 for violet to 1 for red. Its mean is white.
fn spectral_color(place: f32) -> vec3f {
    let blue = saturate(2.0 - place * 4.5);
    let red = saturate(place * 4.5 - 2.5);
    return 3.0 * vec3(red, 1.0 - red - blue, blue);
}

// Cauchy's law, as KHR_materials_dispersion fits it.
fn index_of(medium: u32, place: f32) -> f32 {
    let material = medium_material(medium);
    var ior = select(material.ior, 1.5, material.ior < 1.0);
    @if(DISPERSES) let nanometres = mix(430.0, 670.0, place);
    @if(DISPERSES) { ior = max(ior + (ior - 1.0) * material.dispersion / 20.0 * (523655.0 / (nanometres * nanometres) - 1.5168), 1.0); }
    return select(ior, 1.0, medium == 0);
}

struct Crossing {
    // Those beyond it.
    media: vec4u,
    // The indices on this side and the other.
    indices: vec2f,
    // It lies within something of higher priority, and is not there.
    is_buried: bool,
}

fn crossing(media: vec4u, own: u32, enters: bool, place: f32) -> Crossing {
    let same = media == vec4(own);
    let gone = vec4(same.x, any(same.xy), any(same.xyz), any(same));
    let beyond = select(select(media, vec4(media.yzw, 0), gone), vec4(own, media.xyz), enters);
    // A path may leave glass that it never entered, if the mesh is open.
    let sides = vec2(select(own, filling(media), enters || gone.w), filling(beyond));
    return Crossing(beyond, vec2(index_of(sides.x, place), index_of(sides.y, place)), sides.x == sides.y && media.x != 0);
}

// The reflectance of a smooth boundary, for unpolarised light. `ratio` is the far index over the near one.
fn fresnel_exact(cosine: f32, ratio: f32) -> f32 {
    let squared = 1.0 - (1.0 - cosine * cosine) / (ratio * ratio);
    let inside = sqrt(max(squared, 0.0));
    let parts = vec2(cosine - ratio * inside, ratio * cosine - inside) / max(vec2(cosine + ratio * inside, ratio * cosine + inside), vec2(1e-9));
    return select(0.5 * dot(parts, parts), 1.0, squared <= 0.0);
}
