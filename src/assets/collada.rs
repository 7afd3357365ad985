//! COLLADA 1.4 and 1.5: meshes, their nodes and their common materials, in metres. Skins stand at rest.

use super::fbx::locate;
use super::maps::{Maps, Sources};
use super::mesh_data::MeshData;
use super::nodes::{Node, Tree};
use super::xml::{self, attribute, children, fault, find};
use super::{Contents, Looks, Material, Model, Part, Placement};
use crate::error::shown;
use crate::scene::{Slot, Topology};
use glam::{DAffine3, DMat3, DMat4, DVec3, Vec2, Vec3};
use indexmap::IndexSet;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

type Element<'a> = roxmltree::Node<'a, 'a>;

/// Nodes may be instances of others, which multiplies them.
const MAX_NODES: usize = 1 << 20;
const PRIMITIVES: [&str; 6] = ["triangles", "polylist", "polygons", "trifans", "tristrips", "lines"];

struct Reader<'a> {
    path: &'a Path,
    by_id: HashMap<&'a str, Element<'a>>,
}

/// One attribute of a primitive's corners.
struct Input {
    offset: usize,
    stride: usize,
    values: Vec<f32>,
}

fn text<'a>(element: Element<'a>) -> &'a str {
    element.text().unwrap_or_default()
}

fn image_file(path: &Path, image: Element) -> Option<PathBuf> {
    let from = find(image, &["init_from"])?;
    let name = percent_encoding::percent_decode_str(text(find(from, &["ref"]).unwrap_or(from))).decode_utf8_lossy();
    Some(locate(path, name.trim().trim_start_matches("file://")))
}

pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let text = xml::decode(bytes);
    let Ok(document) = xml::parse(&text) else { return Vec::new() };
    let images = document.descendants().filter(|element| element.tag_name().name() == "image");
    images.filter_map(|image| image_file(path, image)).collect()
}

fn transform(node: Element) -> Result<DAffine3, String> {
    let step = |element: Element| {
        Ok(match element.tag_name().name() {
            "matrix" => DAffine3::from_mat4(DMat4::from_cols_array(&xml::numbers(element, text(element))?).transpose()),
            "translate" => DAffine3::from_translation(xml::numbers(element, text(element))?.into()),
            "scale" => DAffine3::from_scale(xml::numbers(element, text(element))?.into()),
            "rotate" => {
                let [x, y, z, degrees] = xml::numbers(element, text(element))?;
                DAffine3::from_axis_angle(DVec3::new(x, y, z).normalize_or(DVec3::Z), degrees.to_radians())
            }
            "lookat" | "skew" => return Err(fault(element, "is not read; export the model with matrices")),
            _ => DAffine3::IDENTITY,
        })
    };
    node.children().try_fold(DAffine3::IDENTITY, |outer, element| Ok(outer * step(element)?))
}

impl<'a> Reader<'a> {
    /// What an attribute points to.
    fn follow(&self, element: Element, name: &str) -> Result<Element<'a>, String> {
        let url = attribute(element, name)?;
        let found = self.by_id.get(url.trim_start_matches('#')).copied();
        found.ok_or_else(|| fault(element, format!("names `{url}`, which is not in this file")))
    }

    fn input(&self, primitive: Element<'a>, semantic: &str) -> Result<Option<Input>, String> {
        for listed in children(primitive, "input") {
            let is_wanted = |input: &Element| input.attribute("semantic") == Some(semantic);
            let own = match listed.attribute("semantic") {
                Some("VERTEX") => children(self.follow(listed, "source")?, "input").find(is_wanted),
                _ => Some(listed).filter(is_wanted),
            };
            let Some(source) = own.map(|own| self.follow(own, "source")).transpose()? else { continue };
            let array = find(source, &["float_array"]).ok_or_else(|| fault(source, "has no <float_array>"))?;
            let stride = find(source, &["technique_common", "accessor"]).and_then(|it| it.attribute("stride"));
            return Ok(Some(Input {
                offset: listed.attribute("offset").and_then(|offset| offset.parse().ok()).unwrap_or(0),
                stride: stride.and_then(|stride| stride.parse().ok()).unwrap_or(1),
                values: xml::list(array, text(array))?,
            }));
        }
        Ok(None)
    }

    fn mesh(&self, primitive: Element<'a>) -> Result<Option<MeshData>, String> {
        let offsets = children(primitive, "input").filter_map(|input| input.attribute("offset")?.parse::<u16>().ok());
        let (width, kind) = (usize::from(offsets.max().unwrap_or(0)) + 1, primitive.tag_name().name());
        let runs =
            children(primitive, "p").map(|run| xml::list(run, text(run))).collect::<Result<Vec<Vec<u32>>, _>>()?;
        let counts: Vec<usize> = match (kind, find(primitive, &["vcount"])) {
            ("triangles" | "lines", _) => Vec::new(),
            (_, Some(counts)) => xml::list(counts, text(counts))?,
            _ => runs.iter().map(|run| run.len() / width).collect(),
        };
        let corners = runs.concat();
        let values = |semantic: &str, wanted: usize| -> Result<Vec<Vec3>, String> {
            let Some(Input { offset, stride, values }) = self.input(primitive, semantic)? else {
                return Ok(Vec::new());
            };
            let value = |corner: &[u32]| {
                let own = values.get((*corner.get(offset)? as usize).checked_mul(stride)?..)?.get(..wanted)?;
                Some(Vec3::new(own[0], own[1], own[wanted - 1]))
            };
            let all: Option<_> = corners.chunks_exact(width).map(value).collect();
            all.ok_or_else(|| fault(primitive, format!("has an index past the end of its {semantic}")))
        };
        let mut mesh = MeshData {
            topology: if kind == "lines" { Topology::Lines } else { Topology::Triangles },
            positions: values("POSITION", 3)?,
            normals: values("NORMAL", 3)?,
            colors: values("COLOR", 3)?.into_iter().map(|color| color.extend(1.0)).collect(),
            ..MeshData::default()
        };
        mesh.uvs[0] = values("TEXCOORD", 2)?.into_iter().map(|uv| Vec2::new(uv.x, 1.0 - uv.y)).collect();
        if counts
            .iter()
            .try_fold(0, |sum: usize, count| sum.checked_add(*count))
            .is_none_or(|sum| sum > mesh.positions.len())
        {
            return Err(fault(primitive, "counts more corners than it has"));
        }
        mesh.indices = (0..mesh.positions.len() as u32).take_while(|_| counts.is_empty()).collect();
        let mut first = 0;
        for count in counts.into_iter().map(|count| count as u32) {
            let face = |last: u32| match kind {
                "tristrips" => [last - 2 + (last - first) % 2, last - 1 - (last - first) % 2, last],
                _ => [first, last - 1, last],
            };
            let mut faces: Vec<_> = (first + 2..first + count).map(face).collect();
            if kind.starts_with("poly") && faces.len() > 1 {
                super::polygons::mend_fan(&mut faces, |corner| Some(mesh.positions[corner as usize]));
            }
            mesh.indices.extend(faces.as_flattened());
            first += count;
        }
        mesh.checked().map_err(|cause| fault(primitive, cause))
    }

    /// Through the effect's sampler and surface, which some exporters leave out.
    fn texture_file(&self, effect: Element<'a>, texture: Element<'a>) -> Option<PathBuf> {
        let mut name = texture.attribute("texture")?;
        for _ in 0..2 {
            let parameter = effect.descendants().find(|element| element.attribute("sid") == Some(name));
            let link = |element: Element<'a>| match element.tag_name().name() {
                "source" | "init_from" => Some(text(element).trim()),
                _ => element.attribute("url")?.strip_prefix('#'),
            };
            name = parameter.and_then(|parameter| parameter.descendants().find_map(link)).unwrap_or(name);
        }
        image_file(self.path, *self.by_id.get(name)?)
    }

    fn material(&self, given: Element<'a>, maps: &mut Maps) -> Result<Material, String> {
        let (mut material, mut sources) = (Material::of_bare_mesh(false), Sources::new());
        let Some(instance) = find(given, &["instance_effect"]) else { return Ok(material) };
        let effect = self.follow(instance, "url")?;
        let part = |name: &str| effect.descendants().find(|element| element.tag_name().name() == name);
        let value = |name: &str, kind| xml::list::<f32>(given, text(find(part(name)?, &[kind])?)).ok();
        let factors = &mut material.factors;
        for (name, slot, factor) in
            [("diffuse", Slot::Color, &mut factors.color), ("emission", Slot::Emissive, &mut factors.emissive)]
        {
            if let Some(&[r, g, b, ..]) = value(name, "color").as_deref() {
                *factor = Vec3::new(r, g, b).max(Vec3::ZERO).min(Vec3::ONE);
            }
            if let Some(file) = part(name).and_then(|own| self.texture_file(effect, find(own, &["texture"])?)) {
                sources.extend(maps.file(&file, Placement::default(), slot == Slot::Color)?.map(|found| (slot, found)));
                *factor = Vec3::ONE;
            }
        }
        // Blinn's exponent as a width of GGX.
        if let Some(&[exponent]) = value("shininess", "float").as_deref() {
            factors.roughness = (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25).max(0.2);
        }
        // Exporters disagree on which end is clear, and none means a part to be invisible.
        if let Some(&[r, g, b, alpha]) = value("transparent", "color").as_deref() {
            let amount = value("transparency", "float").and_then(|amount| amount.first().copied()).unwrap_or(1.0);
            let by_color = part("transparent").and_then(|own| own.attribute("opaque")) == Some("RGB_ZERO");
            let opacity = if by_color { 1.0 - amount * (r + g + b) / 3.0 } else { amount * alpha };
            factors.opacity = if opacity > 0.0 { opacity.min(1.0) } else { 1.0 };
        }
        maps.attach(&mut material, sources, false);
        Ok(material)
    }

    /// Of an instance of a geometry or of a controller; with the transform that a skin adds.
    fn geometry(&self, instance: Element<'a>) -> Result<(Element<'a>, DAffine3), String> {
        let named = self.follow(instance, "url")?;
        let Some(skin) = find(named, &["skin"]).or(find(named, &["morph"])) else {
            return Ok((named, DAffine3::IDENTITY));
        };
        let bind = find(skin, &["bind_shape_matrix"]).map(|it| xml::numbers(it, text(it))).transpose()?;
        let bind = bind.map_or(DMat4::IDENTITY, |rows| DMat4::from_cols_array(&rows).transpose());
        Ok((self.follow(skin, "source")?, DAffine3::from_mat4(bind)))
    }
}

/// Unless `upright`, the coordinates keep the axes that they have in the file.
pub fn load(path: &Path, bytes: &[u8], upright: bool, maps: &mut Maps) -> Result<Model, String> {
    let source = xml::decode(bytes);
    let document = xml::parse(&source)?;
    let root = document.root_element();
    let by_id = document.descendants().filter_map(|element| Some((element.attribute("id")?, element))).collect();
    let reader = Reader { path, by_id };
    let scene = match find(root, &["scene", "instance_visual_scene"]) {
        Some(instance) => reader.follow(instance, "url")?,
        None => find(root, &["library_visual_scenes", "visual_scene"])
            .ok_or_else(|| format!("{} is not COLLADA, or has no visual scene", shown(path)))?,
    };
    let unit = find(root, &["asset", "unit"]).and_then(|unit| Some(xml::numbers(unit, unit.attribute("meter")?)));
    let axes = match find(root, &["asset", "up_axis"]).filter(|_| upright).map(|axis| text(axis).trim()) {
        Some("Z_UP") => crate::scene::UpAxis::Z.upright().transpose(),
        Some("X_UP") => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
        _ => DMat3::IDENTITY,
    };
    let whole = DAffine3::from_mat3(axes * unit.transpose()?.map_or(1.0, |[metres]| metres));

    let (mut nodes, mut parts) = (vec![Node { matrix: Some(whole), ..Node::default() }], Vec::new());
    let (mut primitives, mut materials) = (IndexSet::new(), IndexSet::new());
    let mut pending: Vec<_> = scene.children().rev().map(|child| (child, 0)).collect();
    while let Some((element, parent)) = pending.pop() {
        match element.tag_name().name() {
            _ if nodes.len() + parts.len() + pending.len() > MAX_NODES => {
                return Err(format!("its nodes form a cycle, or exceed the limit of {MAX_NODES}"));
            }
            "node" => {
                let name = element.attribute("name").or(element.attribute("id")).map(String::from);
                pending.extend(element.children().rev().filter(Element::is_element).map(|child| (child, nodes.len())));
                nodes.push(Node { name, parent: Some(parent), matrix: Some(transform(element)?), ..Node::default() });
            }
            "instance_node" => {
                let target = reader.follow(element, "url")?;
                pending.extend((target.tag_name().name() == "node").then_some((target, parent)));
            }
            "instance_geometry" | "instance_controller" => {
                let (geometry, transform) = reader.geometry(element)?;
                let all = find(geometry, &["mesh"]).into_iter().flat_map(|mesh| mesh.children());
                for primitive in all.filter(|each| PRIMITIVES.contains(&each.tag_name().name())) {
                    let symbol = primitive.attribute("material").unwrap_or_default();
                    let bound = element.descendants().find(|each| each.attribute("symbol") == Some(symbol));
                    let target = bound.and_then(|bound| bound.attribute("target")).unwrap_or(symbol);
                    let material = materials.insert_full(reader.by_id.get(target.trim_start_matches('#')).copied()).0;
                    parts.push(Part {
                        mesh: primitives.insert_full(primitive).0,
                        material,
                        node: parent,
                        transform,
                        skin: None,
                    });
                }
            }
            _ => {}
        }
    }
    let read =
        |given: &Option<Element>| given.map_or(Ok(Material::of_bare_mesh(false)), |given| reader.material(given, maps));
    let name = |given: &Option<Element>| {
        given.and_then(|it| it.attribute("name").or(it.attribute("id"))).unwrap_or("default").into()
    };
    let looks = Looks { materials: materials.iter().map(read).collect::<Result<_, _>>()?, ..Looks::default() };
    let contents = Contents { material_names: materials.iter().map(name).collect(), ..Contents::default() };
    let tree = Tree { order: (0..nodes.len()).collect(), nodes };
    let meshes = Model::assemble(Vec::from_iter(primitives), |primitive| reader.mesh(primitive), parts, tree, maps)?;
    Ok(Model { looks, contents, ..meshes })
}
