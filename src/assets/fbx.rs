//! FBX, and OBJ with its MTL, both through ufbx. Models are turned to +Y up, and FBX is scaled to metres.

use super::fbx_rig::{self, affine, vector};
use super::maps::{Maps, Source, Sources};
use super::mesh_data::{MeshData, one_set, with_v_down};
use super::{Contents, Looks, Material, Model, Part, Placement, Sampling};
use crate::error::shown;
use crate::scene::{AlphaMode, Slot, Topology, Wrap};
use glam::{Affine2, Vec2, Vec3};
use indexmap::IndexSet;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use ufbx::{MaterialMap, Scene, SceneRoot};

/// Files name others as they lay on their author's disk: with backslashes, in any case, or by an absolute path.
pub(super) fn locate(model: &Path, name: &str) -> PathBuf {
    let (folder, name) = (model.parent().unwrap_or(model), name.trim().trim_matches('"').replace('\\', "/"));
    let in_any_case = |relative: &str| {
        relative.split('/').try_fold(folder.to_path_buf(), |folder, part| {
            let alike = |path: &PathBuf| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(part));
            Some(folder.join(part))
                .filter(|path| path.exists())
                .or_else(|| folder.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(alike).min())
        })
    };
    let last = name.rsplit('/').next().unwrap_or_default();
    let places = [name.clone(), last.into(), format!("textures/{last}"), format!("../textures/{last}")];
    let found = places.iter().filter_map(|place| in_any_case(place)).find(|path| path.is_file());
    found.unwrap_or_else(|| folder.join(&name))
}

fn is_obj(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"))
}

/// Text with a byte-order mark, or with line ends of `\r` alone, in the form that ufbx reads.
fn plain_text(bytes: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes).is_some() || !bytes.contains(&b'\n') {
        true => encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n").into_bytes().into(),
        false => bytes.into(),
    }
}

/// Also gives the material libraries that it asked for.
fn parse(path: &Path, bytes: &[u8], names_only: bool) -> Result<(SceneRoot, Vec<PathBuf>), String> {
    let mut libraries = Vec::new();
    let mut open = |name: &str, about: &ufbx::OpenFileInfo| {
        if about.type_ != ufbx::OpenFileType::ObjMtl {
            return None;
        }
        libraries.push(locate(path, name));
        let bytes = crate::text::read_bytes(libraries.last()?, 1 << 30).ok()?;
        Some(ufbx::Stream::Read(Box::new(std::io::Cursor::new(plain_text(&bytes).into_owned()))))
    };
    let options = ufbx::LoadOpts {
        ignore_geometry: names_only,
        ignore_animation: names_only,
        load_external_files: true,
        ignore_missing_external_files: true,
        open_file_cb: ufbx::OpenFileCb::Mut(&mut open),
        file_format: if is_obj(path) { ufbx::FileFormat::Obj } else { ufbx::FileFormat::Fbx },
        // Some faces of an OBJ may lack UVs or normals that others have.
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        target_camera_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&if is_obj(path) { plain_text(bytes) } else { bytes.into() }, options);
    let scene = scene.map_err(|error| {
        format!("it is damaged or truncated: {} {}", error.description, error.info()).trim_end().to_string()
    })?;
    if scene.meshes.iter().any(|mesh| mesh.vertex_position.indices.contains(&u32::MAX)) {
        return Err("it is damaged or truncated: a face has an index that is out of range".into());
    }
    Ok((scene, libraries))
}

fn file_of(path: &Path, texture: &ufbx::Texture) -> PathBuf {
    let names = [&texture.relative_filename, &texture.absolute_filename, &texture.filename];
    locate(path, names.into_iter().find(|name| !name.is_empty()).map_or("", |name| name))
}

pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    // Only an OBJ's libraries name files, and finding their lines is far quicker than parsing the rest.
    let statements = is_obj(path).then(|| {
        let text = plain_text(bytes);
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        Vec::from_iter(lines.filter(|line| matches!(line.trim_ascii_start().get(..6), Some(b"mtllib" | b"usemtl"))))
            .concat()
    });
    let Ok((scene, libraries)) = parse(path, statements.as_deref().unwrap_or(bytes), true) else { return Vec::new() };
    let outside = scene.textures.iter().filter(|texture| texture.has_file && texture.content.is_empty());
    outside.map(|texture| file_of(path, texture)).chain(libraries).collect()
}

fn source(maps: &mut Maps, path: &Path, map: &MaterialMap, is_color: bool) -> Result<Option<Source>, String> {
    let Some(texture) = map.texture.as_ref().and_then(|texture| texture.file_textures.iter().next()) else {
        return Ok(None);
    };
    let wrap = [texture.wrap_u, texture.wrap_v]
        .map(|mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
    let given = &texture.texture_to_uv;
    let moved = Affine2::from_cols_array(
        &[given.m00, given.m10, given.m01, given.m11, given.m03, given.m13].map(|value| value as f32),
    );
    let transform = if texture.has_uv_transform { with_v_down(moved) } else { Affine2::IDENTITY };
    let (placement, file) = (
        Placement { transform, sampling: Sampling { wrap, nearest: false }, ..Placement::default() },
        file_of(path, texture),
    );
    match texture.content.is_empty() {
        true => maps.file(&file, placement, is_color),
        false => maps.source(shown(&file), placement, is_color, || Ok(Ok(texture.content.to_vec()))),
    }
}

fn material(maps: &mut Maps, path: &Path, given: &ufbx::Material) -> Result<Material, String> {
    let pbr = &given.pbr;
    let number = |map: &MaterialMap, otherwise: f32| if map.has_value { map.value_vec4.x as f32 } else { otherwise };
    let color = |map: &MaterialMap, otherwise: f32| match map.value_vec4 {
        ufbx::Vec4 { x, y, z, .. } if map.has_value => glam::dvec3(x, y, z).as_vec3().max(Vec3::ZERO),
        _ => Vec3::splat(otherwise),
    };
    let mut sources = Sources::new();
    let slots = [
        (Slot::Color, &pbr.base_color),
        (Slot::Opacity, &given.fbx.transparency_factor),
        (Slot::Opacity, &pbr.opacity),
        (Slot::Normal, &pbr.normal_map),
        (Slot::Roughness, &pbr.roughness),
        (Slot::Metallic, &pbr.metalness),
        (Slot::Emissive, &pbr.emission_color),
    ];
    // Older materials keep shininess where roughness is, and it runs the other way.
    for (slot, map) in slots
        .into_iter()
        .filter(|(slot, _)| *slot != Slot::Roughness || !given.features.roughness_as_glossiness.enabled)
    {
        let found = source(maps, path, map, slot == Slot::Color)?;
        sources
            .extend(found.map(|found| {
                (slot, found.channel(if slot == Slot::Opacity && maps.has_alpha(found) { 3 } else { 0 }))
            }));
    }
    // A map takes the place of its value.
    let unless_mapped = |slot: Slot, value: Vec3| if sources.contains_key(&slot) { Vec3::ONE } else { value };
    let share = |slot, map, otherwise| unless_mapped(slot, Vec3::splat(number(map, otherwise))).x.clamp(0.0, 1.0);
    let dissolve = ["obj|d", "Opacity"].into_iter().find_map(|name| ufbx::find_prop(&given.element.props, name));
    let mut material = Material::of_bare_mesh(false);
    let factors = &mut material.factors;
    factors.opacity =
        dissolve.map_or(number(&pbr.opacity, 1.0), |property| property.value_vec4.x as f32).clamp(0.0, 1.0);
    factors.color = unless_mapped(Slot::Color, color(&pbr.base_color, 0.8)).min(Vec3::ONE);
    (factors.metallic, factors.roughness) =
        (share(Slot::Metallic, &pbr.metalness, 0.0), share(Slot::Roughness, &pbr.roughness, 0.5));
    factors.emissive =
        unless_mapped(Slot::Emissive, color(&pbr.emission_color, 0.0)) * number(&pbr.emission_factor, 1.0);
    if sources.contains_key(&Slot::Opacity) {
        material.alpha = AlphaMode::Blend;
    }
    maps.attach(&mut material, sources, false);
    Ok(material)
}

/// An attribute's value at each of some corners.
fn at_corners<T: Copy + Default + Sync, U: Send>(
    corners: &[usize],
    indices: &[u32],
    values: &[T],
    convert: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    corners
        .par_iter()
        .with_min_len(1 << 15)
        .map(|corner| convert(values.get(indices[*corner] as usize).copied().unwrap_or_default()))
        .collect()
}

/// The triangles, the lines or the points of one material of a mesh.
fn elements(mesh: &ufbx::Mesh, part: &ufbx::MeshPart, topology: Topology, in_srgb: bool) -> MeshData {
    let (mut corners, mut scratch) = (Vec::with_capacity(3 * part.num_triangles), vec![0; 3 * mesh.max_face_triangles]);
    for face in part.face_indices.iter().map(|face| mesh.faces[*face as usize]) {
        if topology == Topology::Triangles {
            let count = ufbx::triangulate_face(&mut scratch, mesh, face) as usize;
            corners.extend(scratch[..3 * count].iter().map(|corner| *corner as usize));
        } else if face.num_indices as usize == topology.corners() {
            corners.extend((face.index_begin as usize..).take(topology.corners()));
        }
    }
    let color = |ufbx::Vec4 { x, y, z, .. }| {
        let stored = glam::dvec3(x, y, z).as_vec3();
        if in_srgb { crate::color::decode_srgb(stored) } else { stored }.extend(1.0)
    };
    let given = |exists: bool| if exists { &corners[..] } else { &[] };
    let smooth = !mesh.generated_normals || topology == Topology::Triangles && mesh.face_smoothing.contains(&true);
    let smooth = smooth && corners.iter().all(|corner| mesh.vertex_normal.indices.get(*corner) != Some(&u32::MAX));
    let (positions, normals, uvs, colors) =
        (&mesh.vertex_position, &mesh.vertex_normal, &mesh.vertex_uv, &mesh.vertex_color);
    let (single, flipped) =
        (|value| vector(value).as_vec3(), |uv: ufbx::Vec2| Vec2::new(uv.x as f32, 1.0 - uv.y as f32));
    MeshData {
        topology,
        positions: at_corners(&corners, &positions.indices, &positions.values, single),
        normals: at_corners(given(smooth && normals.exists), &normals.indices, &normals.values, single),
        uvs: one_set(at_corners(given(uvs.exists), &uvs.indices, &uvs.values, flipped)),
        colors: at_corners(given(colors.exists), &colors.indices, &colors.values, color),
        indices: (0..corners.len() as u32).collect(),
        deformers: fbx_rig::deformers(mesh, &corners),
        ..MeshData::default()
    }
}

fn convert(path: &Path, scene: &Scene, maps: &mut Maps) -> Result<Model, String> {
    let (mut wanted, mut used, mut parts) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for (node, mesh) in
        scene.nodes.iter().filter(|node| node.visible).filter_map(|node| Some((node, node.mesh.as_ref()?)))
    {
        let skin = mesh.skin_deformers.iter().next().map(|skin| skin.element.typed_id as usize);
        let transform = if skin.is_some() { Default::default() } else { affine(&node.geometry_to_node) };
        for part in mesh.material_parts.iter() {
            let counts = [
                (Topology::Triangles, part.num_triangles),
                (Topology::Lines, part.num_line_faces),
                (Topology::Points, part.num_point_faces),
            ];
            for (topology, _) in counts.into_iter().filter(|(_, count)| *count > 0) {
                let given = node.materials.get(part.index as usize).map(|material| material.element.typed_id);
                let material = used.insert_full(given.ok_or(mesh.vertex_color.exists)).0;
                let mesh = wanted.insert_full((mesh.element.typed_id, part.index, topology, material)).0;
                parts.push(Part { mesh, material, transform, node: node.element.typed_id as usize, skin });
            }
        }
    }
    let (mut materials, mut material_names) = (Vec::new(), Vec::new());
    for given in used.into_iter().map(|id| id.map(|id| &scene.materials[id as usize])) {
        let name = given.map_or("default".into(), |given| given.element.name.to_string());
        let converted =
            given.map_or_else(|colored| Ok(Material::of_bare_mesh(colored)), |given| material(maps, path, given));
        materials.push(converted.map_err(|cause| format!("material `{name}`: {cause}"))?);
        material_names.push(name);
    }
    let read = |(mesh, part, topology, material): (u32, u32, Topology, usize)| {
        let mesh = &scene.meshes[mesh as usize];
        let tangents_from = materials[material].tangent_set().filter(|_| topology == Topology::Triangles);
        let data = elements(mesh, &mesh.material_parts[part as usize], topology, is_obj(path));
        (format!("mesh `{}`", mesh.element.name), MeshData { tangents_from, ..data })
    };
    let meshes: Vec<_> = wanted.into_iter().map(read).collect();
    Ok(Model {
        looks: Looks {
            materials,
            lenses: scene.cameras.iter().map(|camera| fbx_rig::lens(camera)).collect(),
            lamps: Vec::new(),
        },
        skins: scene.skin_deformers.iter().map(|skin| fbx_rig::skin(skin)).collect(),
        clips: scene.anim_stacks.iter().map(|take| fbx_rig::clip(scene, take)).collect::<Result<_, _>>()?,
        contents: Contents { material_names, ..Contents::default() },
        ..Model::assemble(meshes, MeshData::checked_as, parts, fbx_rig::tree(scene)?, maps)?
    })
}

pub fn load(path: &Path, bytes: &[u8], maps: &mut Maps) -> Result<Model, String> {
    let (scene, libraries) = parse(path, bytes, false)?;
    for library in libraries.iter().filter(|library| !library.is_file()) {
        maps.warn("missing-texture", format!("the material library {} is missing", shown(library)));
    }
    if scene.meshes.is_empty() {
        return Err("it has no mesh".into());
    }
    convert(path, &scene, maps)
}
