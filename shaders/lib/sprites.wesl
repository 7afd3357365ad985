// Sprites add up in fixed point, so their order does not matter: red and green in one word, then blue and opacity.
const SPRITE_SCALE: f32 = 2048.0;

fn pack_sprite(color: vec4f) -> vec2u {
    let steps = vec4u(color * SPRITE_SCALE + 0.5);
    return steps.xz | (steps.yw << vec2(16));
}

// Premultiplied.
fn unpack_sprites(words: vec2u) -> vec4f {
    let sum = vec4f((words.xxyy >> vec4u(0, 16, 0, 16)) & vec4(0xffff)) / SPRITE_SCALE;
    return sum / (1.0 + sum.a);
}
