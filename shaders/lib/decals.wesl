// Decals change a surface before it is lit. `render/lights/records.rs` writes their records.
import package::lib::clusters::{box_at, cluster_at, fixture, listed};
import package::lib::math::unit;
import package::lib::slides::slide_at;
import package::lib::surface::Surface;
import package::lib::view::{pixel_size, view};

fn with_decals(bare: Surface) -> Surface {
    var surface = bare;
    let cluster = cluster_at(bare.position);
    // Metres that the pixel spans, across the view and along the surface.
    let across = pixel_size(bare.depth);
    let footprint = view.footprint;
    let along = unit(bare.to_eye - bare.face_normal * dot(bare.to_eye, bare.face_normal)) * (across / max(dot(bare.face_normal, bare.to_eye), 0.02));
    for (var index = cluster.decals; index < cluster.probes; index++) {
        let address = listed(index);
        let rows = box_at(address);
        let paint = fixture(address + 3);
        let glow = fixture(address + 4);
        let fades = fixture(address + 5);
        let layers = fixture(address + 6);
        let rest = fixture(address + 7);
        let at = vec4(bare.position, 1.0) * rows;
        let scales = vec2(length(rows[0].xyz), length(rows[2].xyz));
        let widths = max(abs((vec4(along, 0.0) * rows).xz), scales * across) * footprint;
        let uv = 0.5 + 0.5 * at.xz;
        let width = 0.5 * max(sqrt(widths.x * widths.y), 0.4 * max(widths.x, widths.y));

        let out = select(abs(at.xz), vec2(length(at.xz), 0.0), rest.z != 0.0);
        let blur = select(widths, vec2(length(widths * at.xz) / max(out.x, 1e-6) + 1e-9, 1e-9), rest.z != 0.0);
        let edges = smoothstep(vec2(0.0), vec2(1.0), (1.0 - out + 0.75 * blur) / (fades.y + 1.5 * blur));
        let facing = saturate((dot(unit(rows[1].xyz), bare.smooth_normal) - fades.z) * fades.w);
        var cover = paint.a * edges.x * edges.y * facing * saturate((1.0 - abs(at.y)) * 5.0);
        var color = vec4(1.0);
        @if(DECAL_COLORS) { color = slide_at(layers.x, uv, width); }
        @if(DECAL_MASKS) { cover *= slide_at(layers.z, uv, width).r; }
        let painted = f32(paint.r >= 0.0) * cover;
        surface.color = vec4(surface.color.rgb * (1.0 - painted * color.a) + paint.rgb * color.rgb * painted, surface.color.a);
        cover *= color.a;
        var emissive = glow.rgb;
        @if(DECAL_GLOWS) { emissive *= slide_at(layers.y, uv, width).rgb; }
        surface.emissive = surface.emissive * (1.0 - painted * color.a) + emissive * cover;
        var roughness = glow.a;
        @if(DECAL_ROUGHNESS) { roughness *= slide_at(layers.w, uv, width).r; }
        surface.roughness = mix(surface.roughness, roughness, cover * f32(glow.a >= 0.0));
        surface.metallic = mix(surface.metallic, fades.x, cover * f32(fades.x >= 0.0));
        @if(DECAL_NORMALS) {
            let texel = slide_at(rest.x, uv, width);
            let lean = mat2x3(unit(rows[0].xyz), -unit(rows[2].xyz)) * (2.0 * texel.xy - texel.a) * rest.y;
            let normal = unit(lean - bare.smooth_normal * (dot(lean, bare.smooth_normal) - max(2.0 * texel.z - texel.a, 0.05)));
            surface.normal = unit(mix(surface.normal, normal, cover * texel.a * f32(rest.x >= 0.0)));
        }
        if index + 1 >= cluster.probes { break; }
    }
    return surface;
}
