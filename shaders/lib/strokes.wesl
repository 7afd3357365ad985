// Lines as quads and points as triangles, which face the camera.
// A corner's address is four times its record's, plus its own number.
import package::lib::geometry::{Instance, Vertex, geometry_texel, stored_vertex};
import package::lib::math::unit;
import package::lib::view::{pixel_size, view};
import package::record::material_at;

// Along the stroke and across it, in half widths. A point's triangle lies around its disc.
fn stroke_corner(address: u32) -> vec2f {
    @if(POINTS) return select(vec2(1.7321 * (f32(address & 1) * 2.0 - 1.0), -1.0), vec2(0.0, 2.0), (address & 2) != 0);
    @if(!POINTS) return vec2f(vec2((address >> 1) & 1, address & 1)) * 2.0 - 1.0;
}

fn stroke_vertex(instance: Instance, address: u32) -> Vertex {
    let ends = geometry_texel(address >> 2).xy;
    let corner = stroke_corner(address);
    var vertex = stored_vertex(instance, select(ends.x, ends.y, corner.x > 0.0));
    var across = vec2(0.0, 1.0);
    @if(!POINTS) {
        let other = stored_vertex(instance, select(ends.y, ends.x, corner.x > 0.0)).position;
        let sight = select(vertex.position, view.forward, view.orthographic != 0.0);
        let normal = cross(unit((vertex.position - other) * corner.x), unit(sight));
        let seen = vec2(dot(normal, view.right.xyz), dot(normal, view.up.xyz));
        across = select(across, seen * inverseSqrt(dot(seen, seen)), dot(seen, seen) > 1e-14);
    }
    let offset = (vec2(across.y, -across.x) * corner.x + across * corner.y) * 0.5 * material_at(instance.material).stroke_width;
    vertex.position += (view.right.xyz * offset.x + view.up.xyz * offset.y) * pixel_size(dot(vertex.position, view.forward));
    return vertex;
}
