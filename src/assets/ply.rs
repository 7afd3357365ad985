//! PLY meshes, as text or binary.

use super::mesh_data::{MeshData, one_set};
use crate::scene::Topology;
use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult};

/// The place of a vertex's property among its position, normal, texture coordinates and colour.
fn slot(name: &str) -> Option<usize> {
    Some(match name.strip_prefix("diffuse_").unwrap_or(name) {
        "x" => 0,
        "y" => 1,
        "z" => 2,
        "nx" => 3,
        "ny" => 4,
        "nz" => 5,
        "s" | "u" | "texture_u" => 6,
        "t" | "v" | "texture_v" => 7,
        "red" | "r" => 8,
        "green" | "g" => 9,
        "blue" | "b" => 10,
        _ => return None,
    })
}

struct Vertex([f32; 11]);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self([0.0; 11])
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Some(slot) = slot(name) else { return PropertyAccessResult::Ignored };
        self.0[slot] = match property {
            Property::UChar(value) if slot >= 8 => f32::from(value) / 255.0,
            Property::UShort(value) if slot >= 8 => f32::from(value) / 65535.0,
            other => other.to_f32_lossy().unwrap_or(f32::NAN),
        };
        PropertyAccessResult::Set
    }
}

struct Face(Vec<u32>);

impl PropertyAccess for Face {
    fn new() -> Self {
        Self(Vec::new())
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if !matches!(name, "vertex_indices" | "vertex_index") {
            return PropertyAccessResult::Ignored;
        }
        // A negative index is out of range too.
        self.0 = property.to_u32_list().unwrap_or_else(|| vec![u32::MAX; 3]);
        PropertyAccessResult::Set
    }
}

fn mesh_of(vertices: &[Vertex], element: &ElementDef) -> MeshData {
    fn column<T>(vertices: &[Vertex], element: &ElementDef, first: usize, convert: fn(&[f32]) -> T) -> Vec<T> {
        let given = element.properties.keys().any(|name| slot(name) == Some(first));
        vertices.iter().take_while(|_| given).map(|vertex| convert(&vertex.0[first..])).collect()
    }
    let color = |encoded: &[f32]| -> Vec4 { crate::color::decode_srgb(Vec3::from_slice(encoded)).extend(1.0) };
    MeshData {
        positions: column(vertices, element, 0, Vec3::from_slice),
        normals: column(vertices, element, 3, Vec3::from_slice),
        uvs: one_set(column(vertices, element, 6, |uv| Vec2::new(uv[0], 1.0 - uv[1]))),
        colors: column(vertices, element, 8, color),
        ..MeshData::default()
    }
}

/// The parser's first sentence and the line that it quotes, without its grammar.
fn in_brief(cause: impl ToString) -> String {
    let lines: Vec<_> =
        cause.to_string().lines().take(2).map(|line| line.trim().replace("String: '", "It is: ")).collect();
    lines.join(" ")
}

pub fn read(bytes: &[u8]) -> Result<MeshData, String> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let end =
        bytes.windows(10).take(1 << 20).position(|word| word == b"end_header").filter(|_| bytes.starts_with(b"ply"));
    let (header, body) = bytes.split_at(end.ok_or("not a PLY file: it lacks `ply` or `end_header`")? + 10);
    let body = &body[body.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
    let body = body.strip_prefix(b"\r\n").or(body.get(1..)).unwrap_or_default();
    // Some exporters write remarks without `comment`.
    let header = String::from_utf8_lossy(header);
    let known =
        |line: &&str| ["ply", "format", "element", "property", "end_header"].iter().any(|word| line.starts_with(word));
    let header: String =
        header.split(['\r', '\n']).map(str::trim).filter(known).flat_map(|line| [line, "\n"]).collect();
    let header = Parser::<Vertex>::new()
        .read_header(&mut Reader::new(header.as_bytes()))
        .map_err(|cause| format!("in its header: {}", in_brief(cause)))?;
    // Text from classic Mac OS.
    let lines = (header.encoding == Encoding::Ascii && !body.contains(&b'\n'))
        .then(|| body.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect::<Vec<_>>());
    let body = lines.as_deref().unwrap_or(body);

    let (mut mesh, mut indices, mut reader) = (MeshData::default(), Vec::new(), Reader::new(body));
    for (name, element) in &header.elements {
        if element.count > body.len() {
            return Err(format!("it is truncated: it declares {} of `{name}` in {} bytes", element.count, body.len()));
        }
        let fault = |cause| format!("in its list of `{name}`: {}", in_brief(cause));
        if name == "vertex" {
            mesh = mesh_of(
                &Parser::new().read_payload_for_element(&mut reader, element, &header).map_err(fault)?,
                element,
            );
            continue;
        }
        // In batches, since each face has a list of its own.
        for first in (0..element.count).step_by(4096) {
            let batch = ElementDef { count: (element.count - first).min(4096), ..element.clone() };
            let faces: Vec<Face> =
                Parser::new().read_payload_for_element(&mut reader, &batch, &header).map_err(fault)?;
            for Face(corners) in faces.iter().filter(|_| name == "face") {
                indices.extend(corners.windows(2).skip(1).flat_map(|side| [corners[0], side[0], side[1]]));
            }
        }
    }
    if indices.is_empty() {
        // Scanners write NaN where they found nothing.
        indices =
            (0..).zip(&mesh.positions).filter(|(_, position)| position.is_finite()).map(|(index, _)| index).collect();
        mesh.positions.iter_mut().filter(|position| !position.is_finite()).for_each(|position| *position = Vec3::ZERO);
        mesh.topology = Topology::Points;
    }
    Ok(MeshData { indices, ..mesh })
}
