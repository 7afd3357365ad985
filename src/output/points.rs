//! Lidar sweeps as PLY, PCD and KITTI files, all binary and little-endian.

use crate::scene::Format;
use crate::world::{Point, Sweep};
use serde::{Deserialize, Serialize};

/// Each field's name, its type in PLY, and its type and size in PCD.
const FIELDS: [(&str, &str, &str, &str); 8] = [
    ("x", "float", "F", "4"),
    ("y", "float", "F", "4"),
    ("z", "float", "F", "4"),
    ("intensity", "float", "F", "4"),
    ("time", "float", "F", "4"),
    ("id", "uint", "U", "4"),
    ("class", "ushort", "U", "2"),
    ("ring", "ushort", "U", "2"),
];

fn header(format: Format, count: usize) -> String {
    let row =
        |pick: fn((&'static str, &'static str, &'static str, &'static str)) -> &'static str| FIELDS.map(pick).join(" ");
    match format {
        Format::Ply => {
            let properties = FIELDS.map(|(name, kind, ..)| format!("property {kind} {name}\n")).concat();
            format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n")
        }
        Format::Pcd => format!(
            "VERSION 0.7\nFIELDS {}\nSIZE {}\nTYPE {}\nCOUNT {}\nWIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary\n",
            row(|field| field.0),
            row(|field| field.3),
            row(|field| field.2),
            row(|_| "1"),
        ),
        _ => String::new(),
    }
}

/// `classes` is by id.
pub fn encode_points(points: &[Point], classes: &[u32], format: Format) -> Result<Vec<u8>, &'static str> {
    let mut bytes = header(format, points.len()).into_bytes();
    for &Point { position: [x, y, z], intensity, ring, time, id } in points {
        let class = classes.get(id as usize).copied().unwrap_or(0);
        let words = [
            x.to_bits(),
            y.to_bits(),
            z.to_bits(),
            intensity.to_bits(),
            time.to_bits(),
            id,
            u32::from(ring) << 16 | class,
        ];
        let words = match format {
            Format::Label if id > 65_535 => return Err("KITTI labels hold ids up to 65,535; write PLY or PCD"),
            Format::Label => &[id << 16 | class],
            Format::Kitti => &words[..4],
            _ => &words[..],
        };
        words.iter().for_each(|word| bytes.extend(word.to_le_bytes()));
    }
    Ok(bytes)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LidarEntry {
    pub points: usize,
    pub false_returns: usize,
    /// The second at which the sweep began, and how long it took.
    pub start: f64,
    pub duration: f64,
    /// Row by row: from the lidar's axes to the world's, at the frame's time and as the sweep began.
    pub world_from_lidar: [[f64; 4]; 4],
    pub world_from_lidar_at_start: [[f64; 4]; 4],
}

impl LidarEntry {
    pub fn new(sweep: &Sweep, points: &[Point]) -> Self {
        Self {
            points: points.len(),
            false_returns: points.iter().filter(|point| point.id == 0).count(),
            start: sweep.start(),
            duration: sweep.duration,
            world_from_lidar: super::report::rows_of(sweep.pose()),
            world_from_lidar_at_start: super::report::rows_of(sweep.pose_at(sweep.start())),
        }
    }
}
