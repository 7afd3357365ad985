// Blended surfaces. Each pixel has a linked list of their fragments, which is put in order sample by sample, so that
// surfaces may cross. The order in which they joined the list has no effect.
//
// A link holds: the next one's number and the samples covered; the priority and the depth; the depth's slopes,
// relative to it; and the triangle's id. Numbers count from 1.
import package::lib::math::{hidden_zero, max3};
import package::lib::table::{Table, table_words};
import package::lib::view::{SAMPLE_X, SAMPLE_Y};

const LOW_BITS: u32 = 0x0fffffff;
// Layers past this many are averaged.
const SORTED_LAYERS: u32 = 32;
// The unit of those averages, which are whole numbers so that their order cannot matter.
const FIXED_ONE: f32 = 16384.0;

var<storage> heads: array<u32>;
var links: Table;
var fragment_colors: Table;

// It turns what is behind it into `own + passed * that`, and hides `cover` of the background.
struct Layer {
    own: vec3f,
    passed: vec3f,
    cover: f32,
}

// Light that is only added still needs some cover, to show over a transparent background. `gain` gives it that.
fn layer_of(own: vec3f, passed: vec3f, gain: f32) -> Layer {
    return Layer(own, passed, max(max3(1.0 - passed), saturate(max3(own * gain))));
}

fn pack_layer(layer: Layer) -> vec4u {
    let own = clamp(layer.own, vec3(-65000.0), vec3(65000.0));
    return vec4(pack2x16float(own.rg), pack2x16float(vec2(own.b, layer.cover)), pack2x16float(layer.passed.rg), pack2x16float(layer.passed.bb));
}

fn layer_at(number: u32) -> Layer {
    let words = table_words(fragment_colors, number - 1);
    let middle = unpack2x16float(words.y);
    return Layer(vec3(unpack2x16float(words.x), middle.x), vec3(unpack2x16float(words.z), unpack2x16float(words.w).x), middle.y);
}

fn stacked(front: Layer, back: Layer) -> Layer {
    return Layer(front.own + front.passed * back.own, front.passed * back.passed, mix(back.cover, 1.0, front.cover));
}

fn stacked_if(front: Layer, back: Layer, present: bool) -> Layer {
    return stacked(front, Layer(select(vec3(0.0), back.own, present), select(vec3(1.0), back.passed, present), select(0.0, back.cover, present)));
}

fn depth_key(depths: vec4f) -> vec4u {
    return bitcast<vec4u>(saturate(depths)) >> vec4(2);
}

// For each sample, the greatest key and id that are taken so far.
struct Front {
    keys: vec4u,
    ids: vec4u,
}

fn keys_of(link: vec4u) -> vec4u {
    var depths = vec4(bitcast<f32>((link.y & LOW_BITS) << 2));
    @if(MULTISAMPLED) { depths *= 1.0 + unpack2x16float(link.z).x * SAMPLE_X + unpack2x16float(link.z).y * SAMPLE_Y; }
    return depth_key(depths) | vec4(link.y & ~LOW_BITS);
}

fn lies_behind(keys: vec4u, id: u32, front: Front) -> vec4<bool> {
    return (keys < front.keys) | ((keys == front.keys) & (vec4(id) < front.ids));
}

fn covered_by(link: vec4u) -> vec4<bool> {
    return (vec4(link.x >> 28) & vec4u(1, 2, 4, 8)) != vec4u(0);
}

// All that lies behind `front`, as one layer for the whole pixel.
fn averaged_rest(head: u32, front: Front) -> Layer {
    var own = vec3i(0);
    var stopped = vec4i(0);
    var optical_depth = vec4i(0);
    var number = head;
    while number != 0 {
        let link = table_words(links, number - 1);
        let layer = layer_at(number);
        var share = dot(vec4f(covered_by(link) & lies_behind(keys_of(link), link.w, front)), vec4(FIXED_ONE));
        @if(MULTISAMPLED) { share *= 0.25; }
        let passed = clamp(vec4(layer.passed, 1.0 - layer.cover), vec4(1e-3), vec4(1.0));
        own += vec3i(round(clamp(layer.own, vec3(-64.0), vec3(64.0)) * share));
        stopped += vec4i(round((1.0 - passed) * share));
        optical_depth += vec4i(round(-log2(passed) * share));
        number = link.x & LOW_BITS;
    }
    let passed = exp2(-vec4f(optical_depth) / FIXED_ONE);
    let shown = select(vec3(1.0 / FIXED_ONE), (1.0 - passed.rgb) / vec3f(max(stopped.rgb, vec3(1))), stopped.rgb > vec3(0));
    return Layer(vec3f(own) * shown, passed.rgb, 1.0 - passed.a);
}

// The blended layers over each of a pixel's samples, as one.
fn sorted_layers(head: u32) -> array<Layer, 4> {
    let clear = Layer(vec3(0.0), vec3(1.0), 0.0);
    var stacks = array(clear, clear, clear, clear);
    var front = Front(vec4(0xffffffffu), vec4(0xffffffffu));
    var more = head != 0;
    // Mesa ends an invocation's loops after 65,535 turns in all.
    var turns = 0u;
    var walked = 0u;
    while more && turns < SORTED_LAYERS && walked < 16384 {
        var next = Front(vec4u(0), vec4u(0));
        var chosen = vec4u(0);
        var left = vec4u(0);
        var number = head;
        while number != 0 {
            let link = table_words(links, number - 1);
            let keys = keys_of(link);
            let waiting = covered_by(link) & lies_behind(keys, link.w, front);
            let nearer = waiting & !lies_behind(keys, link.w, next);
            next = Front(select(next.keys, keys, nearer), select(next.ids, vec4(link.w), nearer));
            chosen = select(chosen, vec4(number), nearer);
            left += vec4u(waiting);
            number = link.x & LOW_BITS;
            walked++;
            if number == 0 { break; }
        }
        front = next;
        @if(!MULTISAMPLED) { stacks[0] = stacked_if(stacks[0], layer_at(max(chosen.x, 1)), chosen.x != 0); }
        // One turn for each fragment, of which most pixels have one.
        @if(MULTISAMPLED) while any(chosen != vec4u(0)) {
            let greatest = max(max(chosen.x, chosen.y), max(chosen.z, chosen.w));
            let layer = layer_at(greatest);
            let own = chosen == vec4(greatest);
            stacks = array(stacked_if(stacks[0], layer, own.x), stacked_if(stacks[1], layer, own.y), stacked_if(stacks[2], layer, own.z), stacked_if(stacks[3], layer, own.w));
            chosen = select(chosen, vec4u(0), own);
            if all(chosen == vec4u(0)) { break; }
        }
        var showing = stacks[0].passed;
        @if(MULTISAMPLED) { showing += stacks[1].passed + stacks[2].passed + stacks[3].passed; }
        more = any(left > vec4u(1)) && any(showing > vec3(1e-4));
        turns++;
        if !more { break; }
    }
    // A loop of at most one turn, in which Mesa walks the list only if a lane needs it.
    var rest = select(0, head, more);
    while rest != 0 {
        let layer = averaged_rest(rest, front);
        stacks = array(stacked(stacks[0], layer), stacked(stacks[1], layer), stacked(stacks[2], layer), stacked(stacks[3], layer));
        rest = hidden_zero(layer.cover);
    }
    return stacks;
}
