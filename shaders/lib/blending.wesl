// How a surface that is not solid combines with what lies behind it.
import package::lib::surface::Surface;

struct Blend {
    // What multiplies its own light, and the light behind it.
    own: f32,
    passed: vec3f,
}

// `passed` is what it would pass if it were whole, and `through` what the air before it does.
fn blended(surface: Surface, alpha: f32, passed: vec3f, through: vec3f) -> Blend {
    @if(MULTIPLY) return Blend(0.0, mix(vec3(1.0), saturate(surface.color.rgb), alpha * through));
    @if(ADD) return Blend(alpha, vec3(1.0));
    @if(SUBTRACT) return Blend(-alpha, vec3(1.0));
    @if(PREMULTIPLIED) return Blend(surface.opacity, mix(vec3(1.0), passed, alpha));
    @if(!MULTIPLY && !ADD && !SUBTRACT && !PREMULTIPLIED) return Blend(alpha, mix(vec3(1.0), passed, alpha));
}
