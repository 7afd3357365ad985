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
    match declared {
        _ if is_text && declared.is_none_or(|count| HEADER + count * FACET != bytes.len()) => {
            welded(of_text(&encoding_rs::UTF_8.decode(bytes).0)?.into_iter())
        }
        Some(count) if HEADER + count * FACET <= bytes.len() => {
            let corner = |index: usize| &bytes[HEADER + index / 3 * FACET + 12 * (1 + index % 3)..][..12];
            welded((0..3 * count).map(corner).map(bytemuck::pod_read_unaligned))
        }
        Some(count) => {
            Err(format!("not an STL file, or a truncated one: it declares {count} triangles in {} bytes", bytes.len()))
        }
        None => Err("not an STL file: it is too short".into()),
    }
}

/// Corners with the same bits share a vertex. Packing would join them too, but only after six times the work.
fn welded(corners: impl ExactSizeIterator<Item = Vec3>) -> Result<MeshData, String> {
    // A closed surface has a vertex for every six corners, and the table stays at most half full.
    let (mut table, mut vertices) = (vec![0; (corners.len() / 3).next_power_of_two().max(4)], Vec::<[u32; 3]>::new());
    let mut indices = Vec::with_capacity(corners.len());
    for corner in corners {
        let bits = bytemuck::cast(corner);
        let slot = slot_of(&table, &vertices, bits);
        if table[slot] == 0 {
            if !corner.is_finite() {
                return Err(format!("a corner of triangle {} is not a finite number", indices.len() / 3));
            }
            vertices.push(bits);
            table[slot] = vertices.len() as u32;
        }
        indices.push(table[slot] - 1);
        if 2 * vertices.len() > table.len() {
            table = vec![0; 4 * table.len()];
            for (bits, number) in vertices.iter().zip(1..) {
                let slot = slot_of(&table, &vertices, *bits);
                table[slot] = number;
            }
        }
    }
    Ok(MeshData { indices, positions: bytemuck::cast_vec(vertices), ..MeshData::default() })
}

/// Where a table of vertices' numbers, from 1, has that of a position, or else has room for it. `IndexSet` takes
/// several times as long.
#[inline(always)]
fn slot_of(table: &[u32], vertices: &[[u32; 3]], bits: [u32; 3]) -> usize {
    let mix = |hash: u64, word: u32| (hash.rotate_left(32) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut slot = (mix(mix(mix(0, bits[0]), bits[1]), bits[2]) >> (64 - table.len().ilog2())) as usize;
    while table[slot] != 0 && vertices[table[slot] as usize - 1] != bits {
        slot = (slot + 1) & (table.len() - 1);
    }
    slot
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn welding_keeps_every_corner_as_its_table_grows() {
        for distinct in [1, 50, 2000, 3000] {
            let corners: Vec<_> = (0..3000).map(|index| Vec3::X * (index % distinct) as f32).collect();
            let mesh = welded(corners.iter().copied()).unwrap();
            assert_eq!(mesh.positions, corners[..distinct]);
            assert!(mesh.indices.iter().map(|index| mesh.positions[*index as usize]).eq(corners));
        }
    }
}
