//! STL, as text or binary. Its normals are those of its faces, so they are not read.

use super::mesh_data::MeshData;
use glam::Vec3;

const HEADER: usize = 84;
const FACET: usize = 50;

pub fn read(bytes: &[u8]) -> Result<MeshData, String> {
    let declared = bytes.get(80..HEADER).map(|count| bytemuck::pod_read_unaligned::<u32>(count) as usize);
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]);
    // Some binary files start with "solid" too, but only they have zeros.
    let is_text =
        !text.contains('\0') && text.trim_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    let positions = match declared {
        _ if is_text && declared.is_none_or(|count| HEADER + count * FACET != bytes.len()) => {
            corners_in(&encoding_rs::UTF_8.decode(bytes).0)?
        }
        Some(count) if HEADER + count * FACET <= bytes.len() => {
            let corners = |facet: &[u8]| bytemuck::pod_read_unaligned::<[Vec3; 3]>(&facet[12..48]);
            bytes[HEADER..].chunks_exact(FACET).take(count).flat_map(corners).collect()
        }
        Some(count) => {
            return Err(format!(
                "not an STL file, or a truncated one: it declares {count} triangles in {} bytes",
                bytes.len()
            ));
        }
        None => return Err("not an STL file: it is too short".into()),
    };
    Ok(MeshData { indices: (0..positions.len() as u32).collect(), positions, ..MeshData::default() })
}

fn corners_in(text: &str) -> Result<Vec<Vec3>, String> {
    let (mut corners, mut ended) = (Vec::new(), false);
    let mut words = text.split_ascii_whitespace();
    while let Some(word) = words.next() {
        if word.eq_ignore_ascii_case("vertex") {
            let [Some(x), Some(y), Some(z)] = [(); 3].map(|()| words.next()?.parse().ok()) else {
                return Err(format!("a corner of triangle {} is not three numbers", corners.len() / 3));
            };
            corners.push(Vec3::new(x, y, z));
            ended = false;
        }
        ended |= word.eq_ignore_ascii_case("endsolid") || word.eq_ignore_ascii_case("end");
    }
    if ended && corners.len() % 3 == 0 {
        Ok(corners)
    } else {
        Err("it is truncated: `endsolid` or a corner is missing".into())
    }
}
