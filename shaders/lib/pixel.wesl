// What a user's post pass is given.
struct Pixel {
    // Linear, exposed and premultiplied.
    color: vec4f,
    // From the top left, where 1 is the picture's width and height.
    uv: vec2f,
    // Of the picture, in pixels.
    size: vec2f,
    // Metres along the camera's axis, or 0 where there is no surface.
    depth: f32,
    time: f32,
}
