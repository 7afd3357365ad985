// A wash on paper, with a line wherever the depth jumps.
struct Params {
    width: f32,
    paper: vec3f,
}

fn post(pixel: Pixel, params: Params) -> vec4f {
    let step = params.width / pixel.size;
    let beside = vec2(depth_at(pixel.uv + vec2(step.x, 0.0)), depth_at(pixel.uv + vec2(0.0, step.y)));
    let is_edge = any(abs(beside - pixel.depth) > vec2(0.12 * pixel.depth)) && pixel.depth < 5.0;
    let wash = sqrt(pixel.color.rgb * pixel.color.a) * params.paper * 1.5;
    return vec4(select(wash, vec3(0.0), is_edge), pixel.color.a);
}
