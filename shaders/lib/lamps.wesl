// What a lamp sends toward a point. `render/lights/records.rs` writes its record.
import package::lib::clusters::{fixture, listed};
@if(SLIDES) import package::lib::environment::equirect_uv;
import package::lib::math::square;
import package::lib::shadows::{lamp_shadow, mote};
@if(SLIDES) import package::lib::slides::slide_at;

const SPHERE: f32 = 1.0;
const RECTANGLE: f32 = 2.0;

struct Lamp {
    position: vec3f,
    inverse_range_squared: f32,
    intensity: vec3f,
    cone_offset: f32,
    direction: vec3f,
    cone_scale: f32,
    right: vec3f,
    half_size: vec2f,
    // 0 for a point or a spot.
    form: f32,
    slide: f32,
    // One over the tangent that the slide spans. 0 wraps it all round, and -1 marks a beam.
    zoom: f32,
    // The address of its shadow's first face, the count of those, their near depth, and the shadow's strength.
    shadow: vec4f,
}

fn lamp_at(address: u32) -> Lamp {
    let place = fixture(address);
    let power = fixture(address + 1);
    let aim = fixture(address + 2);
    let side = fixture(address + 3);
    let look = fixture(address + 4);
    return Lamp(place.xyz, place.w, power.rgb, power.a, aim.xyz, aim.w, side.xyz, vec2(side.w, look.x), look.y, look.z, look.w, fixture(address + 5));
}

// As in KHR_lights_punctual.
fn lamp_window(lamp: Lamp, distance_squared: f32) -> f32 {
    return saturate(1.0 - square(distance_squared * lamp.inverse_range_squared));
}

// `away` leaves the lamp. `blur` is in radians.
@if(SLIDES)
fn lamp_slide(lamp: Lamp, away: vec3f, blur: f32) -> vec3f {
    let local = away * mat3x3(lamp.right, cross(lamp.direction, lamp.right), lamp.direction);
    let plane = local.xy / max(local.z, 1e-3);
    let root = sqrt(abs(plane));
    var uv = vec3(0.5 + 0.5 * select(plane * lamp.zoom, sign(plane) * root, lamp.zoom < 0.0), 0.5 * blur * select(lamp.zoom, 0.5 / (max(root.x, root.y) + 0.2), lamp.zoom < 0.0));
    uv = select(uv, vec3(equirect_uv(vec3(local.z, -local.y, local.x)), 0.2 * blur), lamp.zoom == 0.0);
    return slide_at(lamp.slide, uv.xy, uv.z).rgb;
}

// Candela along `away`, with the range left out. Only a `shaped` lamp may have an area or a slide.
fn lamp_intensity(lamp: Lamp, away: vec3f, blur: f32, shaped: bool) -> vec3f {
    let cone = saturate(dot(away, lamp.direction) * lamp.cone_scale + lamp.cone_offset);
    var intensity = lamp.intensity * (cone * cone);
    @if(AREAS) if shaped { intensity = lamp.intensity * (cone * select(cone, 1.0, lamp.form == RECTANGLE)); }
    @if(SLIDES) if shaped { intensity *= lamp_slide(lamp, away, blur); }
    return intensity;
}

// The lux at a point in the air, and the way to the lamp. `size` is the metres that the point stands for.
fn lamp_on_mote(index: u32, shadowed: bool, position: vec3f, size: f32) -> mat2x3f {
    let lamp = lamp_at(listed(index));
    let offset = lamp.position - position;
    let distance_squared = dot(offset, offset) + 1e-12;
    let toward = offset * inverseSqrt(distance_squared);
    var share = lamp_window(lamp, distance_squared) / (distance_squared + size * size);
    @if(AREAS) { share = lamp_window(lamp, distance_squared) / (distance_squared + size * size + lamp.half_size.x * lamp.half_size.y * f32(lamp.form == RECTANGLE)); }
    @if(LAMP_SHADOWS) { share *= select(1.0, lamp_shadow(lamp, mote(position, toward, toward), 1), shadowed); }
    return mat2x3(lamp_intensity(lamp, -toward, size * inverseSqrt(distance_squared), true) * share, toward);
}
