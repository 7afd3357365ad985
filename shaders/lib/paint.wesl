// What a user's surface function is given.
struct Point {
    // In the world.
    position: vec3f,
    // In metres along the mesh's axes, from its origin.
    local: vec3f,
    // Without any normal map.
    normal: vec3f,
    to_eye: vec3f,
    uv: vec2f,
    vertex_color: vec4f,
    // Metres that a pixel spans here.
    pixel_size: f32,
    time: f32,
    parameters: array<vec4f, 4>,
}

// What it may change.
struct Paint {
    color: vec3f,
    opacity: f32,
    metallic: f32,
    roughness: f32,
    emissive: vec3f,
    normal: vec3f,
    occlusion: f32,
}
