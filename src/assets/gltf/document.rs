//! A glTF file's JSON and buffers, with checked access to everything that an index names.

use super::compression;
use crate::assets::maps::Fetched;
use crate::error::shown;
use base64::Engine;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Root, buffer};
use serde_json::Value;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 8 << 30;
/// Extensions that are read, or change no picture, and so may be required.
pub const EXTENSIONS: [&str; 27] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// A fault within the file; the caller adds the file's name.
pub type Parsed<T> = Result<T, String>;

pub struct Document {
    pub root: Root,
    /// Its animations, materials, cameras and extensions, of which the `gltf` crate knows too little.
    pub plain: Value,
    pub folder: PathBuf,
    buffers: Vec<Vec<u8>>,
}

pub fn item<'a, T>(items: &'a [T], index: Index<T>, kind: &str) -> Parsed<&'a T> {
    items.get(index.value()).ok_or_else(|| format!("{kind} {index} does not exist"))
}

pub fn valid<T: Clone>(value: &Checked<T>, what: &str) -> Parsed<T> {
    match value {
        Checked::Valid(value) => Ok(value.clone()),
        Checked::Invalid => Err(format!("{what} is not one that glTF defines")),
    }
}

fn read(path: &Path) -> Parsed<Vec<u8>> {
    crate::text::read_bytes(path, MAX_FILE_BYTES).map_err(|error| error.message)
}

/// The JSON, and the binary chunk of a GLB.
type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn chunks(bytes: &[u8]) -> Parsed<Chunks<'_>> {
    Ok(if bytes.starts_with(b"glTF") {
        // The parser subtracts the header from the declared length without a check.
        let declared =
            bytes.get(8..12).map_or(usize::MAX, |length| bytemuck::pod_read_unaligned::<u32>(length) as usize);
        if !(20..=bytes.len()).contains(&declared) {
            return Err("the file is truncated, or its header is damaged".into());
        }
        let glb =
            gltf::Glb::from_slice(&bytes[..declared]).map_err(|cause| format!("not a valid GLB file: {cause}"))?;
        (glb.json, glb.bin)
    } else {
        (bytes.into(), None)
    })
}

fn file_named(folder: &Path, uri: &str) -> PathBuf {
    folder.join(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/"))
}

pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Names {
        buffers: Vec<Names>,
        images: Vec<Names>,
        uri: Option<String>,
    }
    let parse = |(text, _): Chunks| {
        serde_json::from_str::<Names>(encoding_rs::UTF_8.decode(&text).0.trim_end_matches('\0')).ok()
    };
    let names = chunks(bytes).ok().and_then(parse).unwrap_or_default();
    let uris = names
        .buffers
        .into_iter()
        .chain(names.images)
        .filter_map(|named| named.uri)
        .filter(|uri| !uri.starts_with("data:"));
    uris.map(|uri| file_named(path.parent().unwrap_or(path), &uri)).collect()
}

impl Document {
    pub fn parse(path: &Path, mut bytes: Vec<u8>) -> Parsed<Self> {
        let (text, binary) = chunks(&bytes)?;
        let text = encoding_rs::UTF_8.decode(&text).0;
        let mut json: Value = serde_json::from_str(text.trim_end_matches('\0'))
            .map_err(|cause| format!("not valid glTF JSON: {cause}"))?;
        // The binary chunk keeps the file's own memory.
        let (start, length) =
            binary.map_or((0, 0), |chunk| (chunk.as_ptr().addr() - bytes.as_ptr().addr(), chunk.len()));
        bytes.truncate(start + length);
        bytes.drain(..start);
        match json["asset"]["version"].as_str() {
            Some(version) if version.starts_with("2.") => {}
            Some(version) => return Err(format!("glTF {version} is not supported, only 2.0")),
            None => return Err("not a glTF file: it has no asset version".into()),
        }
        let mut required = json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !EXTENSIONS.contains(name)) {
            return Err(format!("it requires the extension {name}, which cavok does not read"));
        }
        let extensions = json["extensions"].clone();
        let mut take = |key: &str| json.as_object_mut().and_then(|map| map.shift_remove(key)).unwrap_or_default();
        let mut plain = Value::from_iter(["animations", "materials", "cameras"].map(|key| (key, take(key))));
        plain["extensions"] = extensions;
        // The format lets a scene leave out its nodes; the `gltf` crate does not.
        for scene in
            json.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
        {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        let folder: PathBuf = path.parent().unwrap_or(Path::new("")).into();
        let buffer = |(index, buffer): (usize, &Value)| match buffer["uri"].as_str() {
            _ if compression::is_fallback(buffer) => Ok(Vec::new()),
            Some(uri) => (Self::fetch(&folder, uri)
                .and_then(|found| found.map_err(|file| format!("{} is missing", shown(&file)))))
            .map_err(|cause| format!("buffer {index}: {cause}")),
            None => Ok(std::mem::take(&mut bytes)),
        };
        let mut buffers =
            json["buffers"].as_array().into_iter().flatten().enumerate().map(buffer).collect::<Parsed<_>>()?;
        compression::unpack(&mut json, &mut buffers)?;
        let root: Root = serde_json::from_value(json).map_err(|cause| format!("not valid glTF: {cause}"))?;
        Ok(Self { root, plain, folder, buffers })
    }

    pub fn fetch(folder: &Path, uri: &str) -> Parsed<Fetched> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").ok_or("a data URI is not base64")?;
            let decoded = base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT.decode(encoded);
            return decoded.map(Ok).map_err(|cause| format!("a data URI is damaged: {cause}"));
        }
        if uri.contains("://") {
            return Err(format!("`{uri}` is not a relative file name, and cavok fetches nothing"));
        }
        let file = file_named(folder, uri);
        if file.exists() { read(&file).map(Ok) } else { Ok(Err(file)) }
    }

    pub fn view(&self, index: Index<buffer::View>) -> Parsed<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = self.buffers.get(view.buffer.value()).ok_or(format!("buffer {} does not exist", view.buffer))?;
        let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..view.byte_length.0 as usize));
        let bytes = bytes
            .ok_or(format!("buffer view {index} runs past the end of buffer {}; is it truncated?", view.buffer))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|stride| *stride > 0)))
    }

    /// The bytes of each of `count` elements.
    fn elements(
        &self,
        view: Index<buffer::View>,
        offset: u64,
        count: u64,
        size: usize,
    ) -> Parsed<impl Iterator<Item = &[u8]>> {
        let (bytes, stride) = self.view(view)?;
        let stride = stride.unwrap_or(size);
        let end = u128::from(offset) + u128::from(count.saturating_sub(1)) * stride as u128 + size as u128;
        if count > 0 && end > bytes.len() as u128 {
            return Err(format!("{count} elements do not fit in buffer view {view}"));
        }
        Ok((0..count as usize).map(move |element| &bytes[offset as usize + element * stride..][..size]))
    }

    /// Reads an accessor of any layout. `convert` gets the bytes of each element; absent ones are zeros.
    fn read_with<T: Clone>(&self, accessor: &Accessor, convert: impl Fn(&[u8], ComponentType) -> T) -> Parsed<Vec<T>> {
        let GenericComponentType(component) = valid(&accessor.component_type, "the component type")?;
        let size = component.size() * valid(&accessor.type_, "the type")?.multiplicity();
        let (count, offset) = (accessor.count.0, accessor.byte_offset.map_or(0, |offset| offset.0));
        let mut values: Vec<T> = match accessor.buffer_view {
            Some(view) => self.elements(view, offset, count, size)?.map(|bytes| convert(bytes, component)).collect(),
            None if count <= self.buffers.iter().map(|buffer| buffer.len() as u64).sum::<u64>().max(1 << 16) => {
                vec![convert(&[0; 64][..size], component); count as usize]
            }
            None => return Err(format!("it declares {count} elements and has no data")),
        };
        if let Some(sparse) = &accessor.sparse {
            let IndexComponentType(kind) = valid(&sparse.indices.component_type, "the sparse index type")?;
            let (indices, changes) = (&sparse.indices, &sparse.values);
            let indices = self.elements(indices.buffer_view, indices.byte_offset.0, sparse.count.0, kind.size())?;
            for (index, bytes) in
                indices.zip(self.elements(changes.buffer_view, changes.byte_offset.0, sparse.count.0, size)?)
            {
                *values.get_mut(unsigned(index) as usize).ok_or("a sparse index is out of range")? =
                    convert(bytes, component);
            }
        }
        Ok(values)
    }

    /// Reads up to `N` numbers an element; any that the accessor lacks are 1.
    pub fn floats<const N: usize>(&self, index: Index<Accessor>) -> Parsed<Vec<[f32; N]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let convert = |bytes: &[u8], component: ComponentType| {
            if component == ComponentType::F32 && bytes.len() == 4 * N {
                return std::array::from_fn(|lane| bytemuck::pod_read_unaligned(&bytes[4 * lane..][..4]));
            }
            let mut numbers =
                bytes.chunks_exact(component.size()).map(|bytes| float(bytes, component, accessor.normalized));
            std::array::from_fn(|_| numbers.next().unwrap_or(1.0))
        };
        self.read_with(accessor, convert).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    /// All of an accessor's numbers in a row.
    pub fn numbers(&self, index: Index<Accessor>) -> Parsed<Vec<f32>> {
        let width = valid(&item(&self.root.accessors, index, "accessor")?.type_, "the type")?.multiplicity();
        Ok(self.floats::<4>(index)?.into_iter().flat_map(|numbers| numbers.into_iter().take(width)).collect())
    }

    pub fn indices(&self, index: Index<Accessor>) -> Parsed<Vec<u32>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        self.read_with(accessor, |bytes, _| unsigned(bytes)).map_err(|cause| format!("accessor {index}: {cause}"))
    }
}

fn unsigned(bytes: &[u8]) -> u32 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        _ => bytes.iter().rev().fold(0, |number, byte| number << 8 | u32::from(*byte)),
    }
}

fn float(bytes: &[u8], component: ComponentType, normalized: bool) -> f32 {
    let (value, greatest) = match component {
        ComponentType::F32 => return f32::from_bits(unsigned(bytes)),
        ComponentType::I8 => (f32::from(bytes[0] as i8), 127.0),
        ComponentType::I16 => (f32::from(unsigned(bytes) as i16), 32767.0),
        _ => (unsigned(bytes) as f32, (u32::MAX >> (32 - 8 * bytes.len())) as f32),
    };
    if normalized { (value / greatest).max(-1.0) } else { value }
}
