// Calls a user's surface function.
import package::lib::math::unit;
import package::lib::paint::{Paint, Point};
import package::lib::sampling::{Place, uv_set};
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};
import package::maps::custom_at;
import package::record::Material;
import package::user::surface as own_surface;

var<private> custom_material: Material;
var<private> custom_uv: mat3x2f;

fn custom_texture(uv: vec2f) -> vec4f {
    return custom_at(custom_material, mat3x2(uv, custom_uv[1], custom_uv[2]));
}

fn customised(given: Surface, material: Material, at: Place, vertex_color: vec4f) -> Surface {
    custom_material = material;
    custom_uv = uv_set(at, 0);
    let local = (given.position - at.object[3]) * mat3x3(at.object[0], at.object[1], at.object[2]);
    let point = Point(given.position + view.eye, local, given.smooth_normal, given.to_eye, given.uv, vertex_color, pixel_size(given.depth), view.time, material.parameters);
    let paint = own_surface(point, Paint(given.color.rgb, given.color.a, given.metallic, given.roughness, given.emissive, given.normal, given.occlusion));
    var changed = given;
    changed.color = vec4(paint.color, paint.opacity);
    changed.metallic = paint.metallic;
    changed.roughness = saturate(paint.roughness);
    changed.emissive = paint.emissive;
    changed.normal = unit(paint.normal);
    changed.occlusion = saturate(paint.occlusion);
    return changed;
}
