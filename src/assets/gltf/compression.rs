//! Compressed geometry, rewritten as plain buffers and accessors before anything else reads the file.

use super::document::Parsed;
use draco_core::{DataType, DecoderBuffer, Mesh, MeshDecoder, PointIndex};
use meshopt::ffi;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
const DRACO: &str = "KHR_draco_mesh_compression";
/// No meshopt stream grows by more than this, so a size beyond it is damage.
const MOST_GROWTH: usize = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
}

impl Span {
    fn of<'a>(view: &Value, buffers: &'a [Vec<u8>]) -> Parsed<&'a [u8]> {
        let span = Self::deserialize(view).map_err(|cause| cause.to_string())?;
        let bytes = buffers.get(span.buffer).and_then(|buffer| buffer.get(span.byte_offset..)?.get(..span.byte_length));
        bytes.ok_or(format!("it runs past the end of buffer {}; is it truncated?", span.buffer))
    }
}

fn meshopt_of(item: &Value) -> Option<&Value> {
    MESHOPT.iter().find_map(|name| item["extensions"].get(name))
}

/// Whether a buffer only stands in for readers that cannot decompress.
pub fn is_fallback(buffer: &Value) -> bool {
    meshopt_of(buffer).is_some_and(|extension| extension["fallback"] == true)
}

fn unpack_view(given: &Value, buffers: &[Vec<u8>]) -> Parsed<Vec<u8>> {
    let source = Span::of(given, buffers)?;
    let [count, stride] = ["count", "byteStride"].map(|key| given[key].as_u64().unwrap_or(0) as usize);
    let (wide, short) = (stride % 4 == 0 && (4..=256).contains(&stride), matches!(stride, 2 | 4));
    let decode = match given["mode"].as_str() {
        Some("ATTRIBUTES") if wide => ffi::meshopt_decodeVertexBuffer,
        Some("TRIANGLES") if short && count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        Some("INDICES") if short => ffi::meshopt_decodeIndexSequence,
        _ => return Err("its meshopt mode does not suit its stride and count".into()),
    };
    let filter: Option<unsafe extern "C" fn(_, _, _)> = match (given["filter"].as_str().unwrap_or("NONE"), stride) {
        ("NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("EXPONENTIAL", _) if wide => Some(ffi::meshopt_decodeFilterExp),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        _ => return Err("its meshopt filter does not suit its stride".into()),
    };
    let size = count.checked_mul(stride).filter(|size| *size <= MOST_GROWTH * source.len());
    let size = size.ok_or(format!("{count} elements cannot come from {} bytes", source.len()))?;
    let mut words = vec![0_u64; size.div_ceil(8)];
    // SAFETY: the target is aligned and holds `count` elements of a stride that each function accepts. The
    // decoders check every read against the length that they are given.
    unsafe {
        if decode(words.as_mut_ptr().cast(), count, stride, source.as_ptr(), source.len()) != 0 {
            return Err("its meshopt data is damaged".into());
        }
        filter.inspect(|filter| filter(words.as_mut_ptr().cast(), count, stride));
    }
    Ok(bytemuck::cast_slice(&words)[..size].to_vec())
}

/// The semantic (None for the indices), the accessor without its view, and its bytes.
type Stream = (Option<String>, Value, Vec<u8>);

fn unpack_primitive(root: &Value, primitive: &Value, buffers: &[Vec<u8>]) -> Parsed<Vec<Stream>> {
    let given = &primitive["extensions"][DRACO];
    let at = |index: &Value| index.as_u64().map_or(usize::MAX, |index| index as usize);
    let (source, mut mesh) = (Span::of(&root["bufferViews"][at(&given["bufferView"])], buffers)?, Mesh::new());
    MeshDecoder::new()
        .decode(&mut DecoderBuffer::new(source), &mut mesh)
        .map_err(|cause| format!("its Draco data is damaged: {cause}"))?;
    let attribute = |(semantic, id): (&String, &Value)| {
        let values = mesh.attribute_by_unique_id(at(id) as u32).ok_or(format!("its Draco data has no {semantic}"))?;
        let (component, width) = match values.data_type() {
            DataType::Int8 => (5120, 1),
            DataType::Uint8 => (5121, 1),
            DataType::Int16 => (5122, 2),
            DataType::Uint16 => (5123, 2),
            DataType::Uint32 | DataType::Int32 => (5125, 4),
            DataType::Float32 => (5126, 4),
            other => return Err(format!("its {semantic} is of the type {other:?}")),
        };
        let (size, mut bytes) = (width * usize::from(values.num_components()), Vec::new());
        for point in 0..mesh.num_points() as u32 {
            let start = values.mapped_index(PointIndex(point)).0 as usize * values.byte_stride() as usize;
            bytes.extend(values.buffer().data().get(start..start + size).ok_or("its Draco data is damaged")?);
        }
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(usize::from(values.num_components()).wrapping_sub(1));
        let normalized = root["accessors"][at(&primitive["attributes"][semantic])]["normalized"] == true;
        let accessor =
            json!({ "componentType": component, "type": kind, "count": mesh.num_points(), "normalized": normalized });
        Ok((Some(semantic.clone()), accessor, bytes))
    };
    let indices: Vec<u8> = mesh.faces().iter().flatten().flat_map(|corner| corner.0.to_le_bytes()).collect();
    let triangles = (None, json!({ "componentType": 5125, "type": "SCALAR", "count": indices.len() / 4 }), indices);
    given["attributes"].as_object().into_iter().flatten().map(attribute).chain([Ok(triangles)]).collect()
}

fn list<'a>(owner: &'a Value, key: &str) -> impl Iterator<Item = (usize, &'a Value)> {
    owner[key].as_array().into_iter().flatten().enumerate()
}

/// Adds to a top-level list, and returns the index.
fn append(root: &mut Value, key: &str, item: Value) -> usize {
    if !root[key].is_array() {
        root[key] = json!([]);
    }
    let items = root[key].as_array_mut().expect("just made a list");
    items.push(item);
    items.len() - 1
}

fn view_of(bytes: Vec<u8>, buffers: &mut Vec<Vec<u8>>) -> Value {
    let view = json!({ "buffer": buffers.len(), "byteLength": bytes.len() });
    buffers.push(bytes);
    view
}

pub fn unpack(root: &mut Value, buffers: &mut Vec<Vec<u8>>) -> Parsed<()> {
    let views: Vec<_> =
        list(root, "bufferViews").filter_map(|(index, view)| Some((index, meshopt_of(view)?))).collect();
    let unpacked: Vec<_> = views.par_iter().map(|(index, given)| (*index, unpack_view(given, buffers))).collect();
    for (index, bytes) in unpacked {
        let mut view = view_of(bytes.map_err(|cause| format!("buffer view {index}: {cause}"))?, buffers);
        view["byteStride"] = root["bufferViews"][index]["byteStride"].take();
        root["bufferViews"][index] = view;
    }

    let all = list(root, "meshes").flat_map(|(mesh, given)| list(given, "primitives").map(move |each| (mesh, each)));
    let packed: Vec<_> = all
        .filter(|(_, (_, given))| given["extensions"][DRACO].is_object() && given["attributes"].is_object())
        .collect();
    let unpacked: Vec<_> = packed
        .par_iter()
        .map(|(mesh, (number, given))| (*mesh, *number, unpack_primitive(root, given, buffers)))
        .collect();
    for (mesh, number, streams) in unpacked {
        for (semantic, mut accessor, bytes) in
            streams.map_err(|cause| format!("mesh {mesh}, primitive {number}: {cause}"))?
        {
            accessor["bufferView"] = append(root, "bufferViews", view_of(bytes, buffers)).into();
            let (index, primitive) =
                (append(root, "accessors", accessor).into(), &mut root["meshes"][mesh]["primitives"][number]);
            match semantic {
                Some(semantic) => primitive["attributes"][semantic] = index,
                // Draco gives triangles, even for a strip.
                None => (primitive["indices"], primitive["mode"]) = (index, json!(4)),
            }
        }
    }
    Ok(())
}
