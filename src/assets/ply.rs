//! PLY meshes, as text or binary.

use super::mesh_data::{MeshData, one_set};
use super::polygons::mend_fan;
use crate::scene::Topology;
use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, PropertyType, ScalarType};
use rayon::prelude::*;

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

type Vertex = [f32; 11];

/// Entries that one thread takes at a time.
const BATCH: usize = 1 << 14;

/// The body, which is read here since the crate's values cost an allocation each.
struct Body<'a> {
    rest: &'a [u8],
    encoding: Encoding,
    /// Once they are read.
    positions: &'a [Vec3],
}

impl Body<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes;
        (bytes, self.rest) = self.rest.split_first_chunk().map(|(bytes, rest)| (*bytes, rest))?;
        if self.encoding == Encoding::BinaryBigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn number(&mut self, kind: &ScalarType) -> Option<f64> {
        if self.encoding == Encoding::Ascii {
            let text = self.rest.trim_ascii_start();
            let word;
            (word, self.rest) = text.split_at(text.iter().position(|byte| *byte <= b' ').unwrap_or(text.len()));
            // Most words are indices, which need no general parser.
            if (1..10).contains(&word.len()) && word.iter().all(u8::is_ascii_digit) {
                return Some(word.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')).into());
            }
            return str::from_utf8(word).ok()?.parse().ok();
        }
        Some(match kind {
            ScalarType::Char => i8::from_le_bytes(self.bytes()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.bytes()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.bytes()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.bytes()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.bytes()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.bytes()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.bytes()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.bytes()?),
        })
    }

    /// Reads some entries of an element. Fails with the number of those that are sound.
    fn entries(&mut self, element: &ElementDef, count: usize) -> Result<(Vec<Vertex>, Vec<u32>), usize> {
        let is_corners = |name: &str| element.name == "face" && matches!(name, "vertex_indices" | "vertex_index");
        let properties: Vec<_> =
            element.properties.iter().map(|(name, it)| (&it.data_type, slot(name), is_corners(name))).collect();
        // A list that grows gets no huge pages. A vertex or a face takes three bytes or more.
        let room = |name: &str| if element.name == name { count.min(self.rest.len() / 3) } else { 0 };
        let (mut vertices, mut indices, mut corners) =
            (Vec::with_capacity(room("vertex")), Vec::with_capacity(3 * room("face")), Vec::new());
        let is_vertex = element.name == "vertex";
        let mut entry = || {
            let mut vertex = Vertex::default();
            for (kind, slot, is_corners) in &properties {
                match kind {
                    PropertyType::Scalar(kind) => {
                        let white = match kind {
                            ScalarType::UChar if *slot >= Some(8) => 255.0,
                            ScalarType::UShort if *slot >= Some(8) => 65535.0,
                            _ => 1.0,
                        };
                        let value = (self.number(kind)? / white) as f32;
                        slot.inspect(|slot| vertex[*slot] = value);
                    }
                    PropertyType::List(length, kind) => {
                        corners.clear();
                        for _ in 0..self.number(length)? as usize {
                            // A negative index is out of range too.
                            corners.push(self.number(kind)? as i64 as u32);
                        }
                        let first = indices.len();
                        for side in corners.windows(2).skip(1).filter(|_| *is_corners) {
                            indices.extend([corners[0], side[0], side[1]]);
                        }
                        if corners.len() > 3 {
                            mend_fan(indices[first..].as_chunks_mut().0, |corner| {
                                self.positions.get(corner as usize).copied()
                            });
                        }
                    }
                }
            }
            vertices.extend(is_vertex.then_some(vertex));
            Some(())
        };
        (0..count).try_for_each(|sound| entry().ok_or(sound))?;
        Ok((vertices, indices))
    }

    /// Text is cut into runs of lines, one line for each entry, which are read side by side.
    fn element(&mut self, element: &ElementDef) -> Result<(Vec<Vertex>, Vec<u32>), usize> {
        if self.encoding != Encoding::Ascii {
            return self.entries(element, element.count);
        }
        let mut run = |first: usize| {
            let (count, whole) = (BATCH.min(element.count - first), self.rest);
            let _ = (0..count).try_for_each(|_| {
                self.rest = self.rest.trim_ascii_start();
                std::io::BufRead::skip_until(&mut self.rest, b'\n').map(drop)
            });
            (first, count, &whole[..whole.len() - self.rest.len()])
        };
        let runs: Vec<_> = (0..element.count).step_by(BATCH).map(&mut run).collect();
        let read = |(first, count, rest)| Body { rest, ..*self }.entries(element, count).map_err(|sound| first + sound);
        let runs: Vec<_> = runs.into_par_iter().map(read).collect();
        let (vertices, indices): (Vec<_>, Vec<_>) = runs.into_iter().collect::<Result<_, _>>()?;
        Ok((vertices.concat(), indices.concat()))
    }
}

fn mesh_of(vertices: &[Vertex], element: &ElementDef) -> MeshData {
    fn column<T: Send>(vertices: &[Vertex], element: &ElementDef, first: usize, convert: fn(&[f32]) -> T) -> Vec<T> {
        let given = element.properties.keys().any(|name| slot(name) == Some(first));
        let vertices = if given { vertices } else { &[] };
        vertices.par_iter().with_min_len(BATCH).map(|vertex| convert(&vertex[first..])).collect()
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
    let header = Parser::<DefaultElement>::new()
        .read_header(&mut Reader::new(header.as_bytes()))
        .map_err(|cause| format!("in its header: {}", in_brief(cause)))?;
    // Text from classic Mac OS.
    let lines = (header.encoding == Encoding::Ascii && !body.contains(&b'\n'))
        .then(|| body.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect::<Vec<_>>());
    let body = lines.as_deref().unwrap_or(body);

    let (mut mesh, mut indices, mut rest) = (MeshData::default(), Vec::new(), body);
    for (name, element) in &header.elements {
        if element.count > body.len() {
            return Err(format!("it is truncated: it declares {} of `{name}` in {} bytes", element.count, body.len()));
        }
        let fault = |sound| format!("in its list of `{name}`: entry {sound} is truncated, or not of numbers");
        let mut reader = Body { rest, encoding: header.encoding, positions: &mesh.positions };
        let (vertices, corners) = reader.element(element).map_err(fault)?;
        rest = &rest[rest.len() - reader.rest.len()..];
        match name.as_str() {
            "vertex" => mesh = mesh_of(&vertices, element),
            "face" => indices = corners,
            _ => {}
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
