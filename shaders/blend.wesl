// Draws blended triangles, which the host has sorted from back to front.
import package::lib::air::load_air;
import package::lib::debug::shown;
import package::lib::geometry::{geometry_texel, instance_at, place_vertex};
import package::lib::surface::surface_at;
import package::lib::table::table_words;
import package::lib::view::view;
import package::lib::weathering::weathered;

// An instance and a record.
var triangles: texture_2d<u32>;

struct Corner {
    @builtin(position) @invariant position: vec4f,
    @location(0) @interpolate(flat) triangle: vec2u,
}

@vertex
fn vertex_main(@builtin(vertex_index) index: u32) -> Corner {
    let triangle = table_words(triangles, index / 3).xy;
    let corners = geometry_texel(triangle.y);
    let address = select(select(corners.z, corners.y, index % 3 == 1), corners.x, index % 3 == 0);
    return Corner(view.clip_from_world * vec4(place_vertex(instance_at(triangle.x), address).position, 1.0), triangle);
}

@fragment
fn fragment_main(corner: Corner) -> @location(0) vec4f {
    @if(OUTDOORS) { load_air(); }
    var surface = surface_at(instance_at(corner.triangle.x), corner.triangle.y, corner.position.xy);
    @if((WET || SNOW) && !UNLIT) { surface = weathered(surface); }
    let color = clamp(shown(surface, corner.position.xy), vec3(0.0), vec3(65000.0));
    @if(SHOW_OVERDRAW) return vec4(color, 0.0);
    @if(!SHOW_OVERDRAW) return vec4(color, 1.0) * saturate(surface.color.a);
}
