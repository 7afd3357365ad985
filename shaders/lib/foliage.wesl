// What a copy of a scatter adds to its material.
@if(IMPOSTOR) import package::lib::copies::{impostor_colors, impostor_shapes};
import package::lib::geometry::Instance;
import package::lib::lighting::sun_filter;
import package::lib::math::unit;
import package::lib::sampling::{Place, clamping_sampler, one_tap, uv_set};
import package::lib::surface::Surface;

fn as_copy(plain: Surface, instance: Instance, at: Place) -> Surface {
    var surface = plain;
    surface.color *= vec4(instance.copy.tint, 1.0);
    @if(IMPOSTOR) {
        let frames = instance.copy.frames;
        let uv = uv_set(at, 0);
        let colors = mat2x4(one_tap(impostor_colors, clamping_sampler, u32(frames.x), uv), one_tap(impostor_colors, clamping_sampler, u32(frames.y), uv));
        let shapes = mat2x4(one_tap(impostor_shapes, clamping_sampler, u32(frames.x), uv), one_tap(impostor_shapes, clamping_sampler, u32(frames.y), uv));
        let covers = vec2(colors[0].a + 0.01, colors[1].a + 0.01) * vec2(1.0 - frames.z, frames.z);
        let shares = covers / (covers.x + covers.y);
        let shape = shapes * shares * 2.0 - 1.0;
        surface.color *= vec4((colors * shares).rgb, 1.0);
        surface.normal = unit(mat3x3(at.object[0], at.object[1], at.object[2]) * shape.xyz);
        surface.smooth_normal = surface.normal;
        // Shadows are looked up where the leaf would be.
        surface.position += instance.copy.quad[2] * (shape.w / 0.7) + surface.normal * (0.25 * length(instance.copy.quad[0]));
        // Its leaves would shade one another.
        @if(FOLIAGE) { sun_filter = 0.5; }
    }
    // Each leaf and blade catches the light in its own way.
    @if(FOLIAGE && !IMPOSTOR) { surface.normal = unit(surface.normal + 0.55 * surface.face_normal); }
    // A leaf's own plane says nothing of the crown's, which is what the shadow map holds.
    @if(FOLIAGE || IMPOSTOR) { surface.face_normal = unit(surface.smooth_normal + 0.8 * surface.to_eye); }
    return surface;
}
