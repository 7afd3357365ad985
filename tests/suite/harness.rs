use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A temporary working directory.
pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn expect(self, code: i32, mentions: &[&str]) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        for mention in mentions {
            assert!(self.stderr.contains(mention), "no `{mention}` in: {}", self.stderr);
        }
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `scene.json`.
    pub fn with(scene: &Value) -> Self {
        let folder = Self::new();
        folder.write("scene.json", scene.to_string());
        folder
    }

    /// A folder with `scene.json` and the `script.lua` that it runs.
    pub fn scripted(scene: &Value, script: &str) -> Self {
        let folder = Self::with(&merged(scene, json!({ "script": "script.lua" })));
        folder.write("script.lua", script);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(name)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cavok"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("CAVOK_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).env("CAVOK_CACHE_MB", "256");
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn render(&self, flags: &str) -> Ran {
        self.run(&format!("render scene.json {flags}")).expect(0, &[])
    }

    /// Renders `scene.json` to linear floats.
    #[track_caller]
    pub fn linear(&self, flags: &str) -> Image {
        self.render(&format!("-o linear.exr --set output.bit_depth=32 {flags}"));
        self.image("linear.exr")
    }

    /// The frames in the report of a render into `out`.
    #[track_caller]
    pub fn frames(&self, flags: &str) -> Vec<Value> {
        self.render(flags);
        serde_json::from_value(self.json("out/report.json")["frames"].take()).unwrap()
    }

    pub fn image(&self, name: &str) -> Image {
        Image::open(&self.path(name))
    }
}

pub fn merged(base: &Value, layer: Value) -> Value {
    let (Value::Object(base), Value::Object(layer)) = (base, &layer) else { return layer };
    let mut map = base.clone();
    map.extend(
        layer.iter().map(|(key, value)| (key.clone(), merged(base.get(key).unwrap_or(&Value::Null), value.clone()))),
    );
    Value::Object(map)
}

/// An unlit box that fills the middle of a tiny picture.
pub fn tiny_scene() -> Value {
    json!({
        "size": [16, 16], "fps": 4, "background": "#000000", "environment": { "color": [1, 1, 1] },
        "render": { "tonemap": "none", "ao": false },
        "camera": { "position": [0, 0, 4], "target": [0, 0, 0] },
        "objects": { "box": { "shape": "box", "material": { "color": "#ffffff", "unlit": true } } },
    })
}

/// Looks along -Z at the square from -1 to 1, so that a pixel's place is easy to predict.
pub fn front_view(side: u32) -> Value {
    json!({
        "size": [side, side], "background": "transparent", "render": { "tonemap": "none" },
        "camera": { "projection": "orthographic", "height": 2, "position": [0, 0, 5], "target": [0, 0, 0] },
    })
}

/// Stored values: 0 to 255 or 65,535 for PNG, floats for EXR. One channel is repeated.
pub struct Image {
    pub width: usize,
    pub pixels: Vec<[f32; 4]>,
}

impl Image {
    pub fn open(path: &Path) -> Self {
        if path.extension().unwrap() == "exr" {
            let layer = exr::prelude::read_first_flat_layer_from_file(path).unwrap().layer_data;
            let channels = &layer.channel_data.list;
            let named = |name: &str| channels.iter().find(|channel| channel.name.eq(name)).unwrap_or(&channels[0]);
            let pixel =
                |index| ["R", "G", "B", "A"].map(|name| named(name).sample_data.value_by_flat_index(index).to_f32());
            return Self { width: layer.size.0, pixels: (0..layer.size.area()).map(pixel).collect() };
        }
        let image = image::open(path).unwrap();
        let scale =
            if image.color().bits_per_pixel() / u16::from(image.color().channel_count()) == 16 { 1.0 } else { 257.0 };
        let pixels = image.to_rgba16().pixels().map(|pixel| pixel.0.map(|value| f32::from(value) / scale)).collect();
        Self { width: image.width() as usize, pixels }
    }

    pub fn at(&self, x: usize, y: usize) -> [f32; 4] {
        self.pixels[y * self.width + x]
    }

    pub fn rgb(&self, x: usize, y: usize) -> [f32; 3] {
        std::array::from_fn(|channel| self.at(x, y)[channel])
    }

    pub fn middle(&self) -> [f32; 4] {
        self.at(self.width / 2, self.pixels.len() / self.width / 2)
    }

    pub fn mean_luminance(&self) -> f64 {
        self.pixels.iter().map(|pixel| luminance(*pixel)).sum::<f64>() / self.pixels.len() as f64
    }

    /// The mean difference in luminance.
    pub fn distance(&self, other: &Self) -> f64 {
        let gaps = self.pixels.iter().zip(&other.pixels).map(|(a, b)| (luminance(*a) - luminance(*b)).abs());
        gaps.sum::<f64>() / self.pixels.len() as f64
    }

    pub fn sum(&self, channel: usize) -> f32 {
        self.pixels.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>() as f32
    }

    /// The least and greatest x and y of the pixels with any alpha.
    pub fn extent(&self) -> [usize; 4] {
        let covered = self
            .pixels
            .iter()
            .enumerate()
            .filter(|(_, pixel)| pixel[3] > 0.0)
            .map(|(at, _)| (at % self.width, at / self.width));
        covered.fold([usize::MAX, usize::MAX, 0, 0], |[left, top, right, bottom], (x, y)| {
            [left.min(x), top.min(y), right.max(x), bottom.max(y)]
        })
    }
}

pub fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_numbers(found: &Value, expected: &[f64], tolerance: f64) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near, "{found:?} is not within {tolerance} of {expected:?}");
}

pub fn luminance([r, g, b, _]: [f32; 4]) -> f64 {
    f64::from(0.2126 * r + 0.7152 * g + 0.0722 * b)
}

/// A tiny view north from eye level, under a weather.
pub fn outdoors(weather: Value) -> Value {
    json!({
        "size": [48, 32], "fps": 4, "weather": weather, "render": { "ao": false },
        "camera": { "position": [0, 2, 0], "target": [0, 2, -10] },
    })
}

/// A rough white floor from straight above. A metre is 16 pixels; x runs right and z down.
pub fn floor(more: Value) -> Value {
    let base = json!({
        "size": [64, 64], "render": { "ao": false },
        "camera": { "projection": "orthographic", "height": 4, "position": [0, 9, 0], "target": [0, 0, 0] },
        "objects": { "floor": { "shape": "plane", "size": [9, 9], "material": { "color": [1, 1, 1], "roughness": 1 } } },
    });
    merged(&base, more)
}

/// A terrain 64 m square from straight above, north up, at a pixel to a metre and 1 km up. White light shows its colours.
pub fn map_view(terrain: Value) -> Value {
    json!({
        "size": [64, 64], "environment": { "color": [1, 1, 1] }, "render": { "ao": false, "tonemap": "none" },
        "camera": { "projection": "orthographic", "height": 64, "position": [0, 1000, 0], "target": [0, 0, 0], "up": [0, 0, -1] },
        "terrain": merged(&json!({ "size": [64, 64], "variation": 0 }), terrain),
    })
}

impl Folder {
    /// One further output of `scene.json`, as floats.
    #[track_caller]
    pub fn aov(&self, name: &str, flags: &str) -> Image {
        self.render(&format!("-o {{aov}}.exr --set output.bit_depth=32 --aov {name} {flags}"));
        self.image(&format!("{name}.exr"))
    }
}

/// Where the pixel of a [`map_view`] with this index lies, east and south.
pub fn on_map(index: usize) -> [f64; 2] {
    [index % 64, index / 64].map(|pixel| pixel as f64 - 31.5)
}

/// The numbers of a NumPy file, row by row.
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

impl Array {
    pub fn at(&self, x: usize, y: usize) -> &[f64] {
        let channels = self.shape.get(2).copied().unwrap_or(1);
        &self.values[(y * self.shape[1] + x) * channels..][..channels]
    }

    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.shape[0]).flat_map(|y| (0..self.shape[1]).map(move |x| (x, y)))
    }

    pub fn count(&self, value: f64) -> usize {
        self.values.iter().filter(|own| **own == value).count()
    }
}

impl Folder {
    #[track_caller]
    pub fn array(&self, name: &str) -> Array {
        let bytes = self.read(name);
        let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
        let header = String::from_utf8_lossy(header);
        let shape = header.split(['(', ')']).nth(1).unwrap().split(", ").map(|side| side.parse().unwrap()).collect();
        let words = data.as_chunks::<4>().0.iter();
        let values = match header.split('\'').nth(3).unwrap() {
            "<f4" => words.map(|word| f32::from_le_bytes(*word).into()).collect(),
            "<u4" => words.map(|word| u32::from_le_bytes(*word).into()).collect(),
            _ => data.iter().map(|byte| (*byte).into()).collect(),
        };
        Array { shape, values }
    }

    /// Some outputs of a still of `scene.json`.
    #[track_caller]
    pub fn truths<const N: usize>(&self, names: [&str; N], flags: &str) -> [Array; N] {
        self.render(&format!("-o {{aov}}.npy --aov {} {flags}", names.join(",")));
        names.map(|name| self.array(&format!("{name}.npy")))
    }

    /// Renders `scene.json`, which must be refused before anything is written.
    #[track_caller]
    pub fn refuses(&self, flags: &str, mentions: &[&str]) {
        self.run(&format!("render scene.json -o refused {flags}")).expect(2, mentions);
        assert!(self.list("refused").is_empty());
    }
}

/// Inside a box with a ball in it, from the origin along -Z. The walls are 4, 3 and 5 m away.
pub fn room(more: Value) -> Value {
    let base = json!({
        "size": [48, 32], "quality": "fast", "environment": { "color": [1, 1, 1] }, "render": { "tonemap": "none" },
        "camera": { "position": [0, 0, 0], "target": [0, 0, -1] },
        "objects": {
            "room": { "shape": "box", "size": [8, 6, 10], "material": { "double_sided": true, "color": [0.5, 0.5, 0.5] } },
            "ball": { "shape": "sphere", "position": [0, 0, -3], "class": "toy", "material": { "color": [0.8, 0.2, 0.1] } },
        },
    });
    merged(&base, more)
}

/// From the middle of that room to its walls, along a unit direction.
pub fn to_walls(direction: glam::DVec3) -> f64 {
    (glam::dvec3(4.0, 3.0, 5.0) / direction.abs()).min_element()
}
