//! STL, as text or binary. Its normals are those of its faces, so they are not read.

use super::mesh_data::MeshData;
use glam::Vec3;
use rayon::prelude::*;

const HEADER: usize = 84;
const FACET: usize = 50;
/// Bytes of text that one thread takes at a time.
const PIECE: usize = 1 << 20;

pub fn read(bytes: &[u8]) -> Result<MeshData, String> {
    let declared = bytes.get(80..HEADER).map(|count| bytemuck::pod_read_unaligned::<u32>(count) as usize);
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]);
    // Some binary files start with "solid" too, but only they have zeros.
    let is_text =
        !text.contains('\0') && text.trim_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    let positions = match declared {
        _ if is_text && declared.is_none_or(|count| HEADER + count * FACET != bytes.len()) => {
            of_text(&encoding_rs::UTF_8.decode(bytes).0)?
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

/// Its corners, up to the first that is not three numbers; and whether there was none such.
fn corners_in(text: &str) -> (Vec<Vec3>, bool) {
    let (mut corners, mut words) = (Vec::new(), text.split_ascii_whitespace());
    while words.any(|word| word.eq_ignore_ascii_case("vertex")) {
        let [Some(x), Some(y), Some(z)] = [(); 3].map(|()| words.next()?.parse().ok()) else { return (corners, false) };
        corners.push(Vec3::new(x, y, z));
    }
    (corners, true)
}

fn of_text(text: &str) -> Result<Vec<Vec3>, String> {
    // No number holds an l, so pieces may be cut at the word `loop`.
    let cut = |from: &usize| {
        Some(from + PIECE + text.as_bytes().get(from + PIECE..)?.iter().position(|byte| byte | 32 == b'l')?)
    };
    let cuts: Vec<_> = std::iter::successors(Some(0), cut).chain([text.len()]).collect();
    let mut corners = Vec::new();
    for (piece, sound) in cuts.par_windows(2).map(|span| corners_in(&text[span[0]..span[1]])).collect::<Vec<_>>() {
        corners.extend(piece);
        if !sound {
            return Err(format!("a corner of triangle {} is not three numbers", corners.len() / 3));
        }
    }
    let mut last_words = text.split_ascii_whitespace().rev().take_while(|word| !word.eq_ignore_ascii_case("vertex"));
    match last_words.any(|word| word.eq_ignore_ascii_case("endsolid") || word.eq_ignore_ascii_case("end"))
        && corners.len() % 3 == 0
    {
        true => Ok(corners),
        false => Err("it is truncated: `endsolid` or a corner is missing".into()),
    }
}
