@if(RAYS && !BEAMS) import package::lib::bakes::bake_ray;
@if(BEAMS) import package::lib::beams::beam_at;

// Positions are relative to the view's own, so that floats are precise where the camera is.
struct View {
    clip_from_world: mat4x4f,
    // w is a phase for noise, which differs from one sample of a frame to the next.
    right: vec4f,
    up: vec4f,
    forward: vec3f,
    // The share of a pixel's width that textures are filtered over.
    footprint: f32,
    // Scale and offset from a pixel position to the plane at depth 1.
    plane: vec4f,
    // Scale and offset from the depth buffer to 1 / depth, or to depth if orthographic.
    depth_terms: vec2f,
    orthographic: f32,
    exposure: f32,
    // Textures may be larger than this.
    size: vec2u,
    // Where this view starts in the frame.
    origin: vec2u,
    // In the world.
    eye: vec3f,
    time: f32,
    // Where this view is, from the camera that lights are placed around.
    from_camera: vec3f,
    // A plane, of which it sees only the side above zero.
    floor: vec4f,
}

var<uniform> view: View;

// The direction has length 1 along the view's axis, so a distance along it is a planar depth.
struct Ray {
    origin: vec3f,
    direction: vec3f,
}

@if(BEAMS)
fn pixel_ray(pixel: vec2f) -> Ray {
    return Ray(beam_at(vec2u(pixel)).origin, beam_at(vec2u(pixel)).direction);
}

@if(RAYS && !BEAMS)
fn pixel_ray(pixel: vec2f) -> Ray {
    return Ray(bake_ray(vec2u(pixel))[0], bake_ray(vec2u(pixel))[1]);
}

// With PATHS, the ray that has met a surface, and the metres that it spans there.
var<private> path_ray: Ray;
var<private> path_width: f32;

@if(PATHS)
fn pixel_ray(pixel: vec2f) -> Ray {
    return path_ray;
}

@if(!RAYS && !PATHS)
fn pixel_ray(pixel: vec2f) -> Ray {
    let plane = pixel * view.plane.xy + view.plane.zw;
    let across = view.right.xyz * plane.x + view.up.xyz * plane.y;
    return Ray(across * view.orthographic, view.forward + across * (1.0 - view.orthographic));
}

fn linear_depth(stored: f32) -> f32 {
    let x = stored * view.depth_terms.x + view.depth_terms.y;
    return select(1.0 / max(x, 1e-18), x, view.orthographic != 0.0);
}

// In metres.
fn pixel_size(depth: f32) -> f32 {
    @if(PATHS) return path_width;
    @if(!PATHS) return view.plane.x * select(depth, 1.0, view.orthographic != 0.0);
}

// The standard four-sample pattern, from the pixel's centre.
const SAMPLE_X = vec4(-0.125, 0.375, -0.375, 0.125);
const SAMPLE_Y = vec4(-0.375, -0.125, 0.125, 0.375);
