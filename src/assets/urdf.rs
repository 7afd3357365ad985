//! URDF robots. Each link is a node, with the axes that the file gives it; the whole is turned to +Y up.

use super::maps::{Maps, Sources};
use super::nodes::{Joint, Local, Node, Tree};
use super::xml::{self, attribute, children, fault, find};
use super::{Geometry, Material, Model, Part, Placement, collada, shapes};
use crate::error::{shown, suggestion};
use crate::scene::{ModelSource, Shape, Slot, UpAxis};
use glam::{DAffine3, DMat3, DVec3, dvec3};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

type Element<'a> = roxmltree::Node<'a, 'a>;

const MACROS: &str = "it has xacro macros; expand them first, with `xacro FILE > robot.urdf`";
const MAX_MESH_BYTES: u64 = 4 << 30;

/// A package is the nearest folder of its name, at or beside one that holds the robot. Failing that, the rest of the
/// name is looked for under each of those.
fn locate(robot: &Path, name: &str) -> PathBuf {
    let name = name.trim().replace('\\', "/");
    let in_package = ["package://", "model://", "$(find "].into_iter().find_map(|start| name.strip_prefix(start));
    let Some(whole) = in_package.map(|rest| rest.replacen(")/", "/", 1)) else {
        return super::fbx::locate(robot, name.trim_start_matches("file://"));
    };
    let inner = whole.split_once('/').map_or(&*whole, |(_, inner)| inner);
    let places = [&*whole, inner].into_iter().flat_map(|rest| robot.ancestors().skip(1).map(move |it| it.join(rest)));
    places.into_iter().find(|place| place.is_file()).unwrap_or_else(|| super::fbx::locate(robot, inner))
}

pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let text = xml::decode(bytes);
    let Ok(document) = xml::parse(&text) else { return Vec::new() };
    let named = document.descendants().filter(|element| ["mesh", "texture"].contains(&element.tag_name().name()));
    let files: indexmap::IndexSet<_> = named.filter_map(|it| Some(locate(path, it.attribute("filename")?))).collect();
    let with_own = |file: PathBuf| {
        let bytes = crate::text::read_bytes(&file, MAX_MESH_BYTES).ok().filter(|_| !is_robot(&file));
        bytes.map(|bytes| Model::dependencies(&file, &bytes)).unwrap_or_default().into_iter().chain([file])
    };
    files.into_iter().flat_map(with_own).collect()
}

fn is_robot(file: &Path) -> bool {
    super::model::extension(file) == "urdf"
}

fn numbers<const N: usize>(element: Option<Element>, name: &str, default: [f64; N]) -> Result<[f64; N], String> {
    element.and_then(|element| Some(xml::numbers(element, element.attribute(name)?))).unwrap_or(Ok(default))
}

fn origin(element: Element) -> Result<Local, String> {
    let origin = find(element, &["origin"]);
    let rotation = crate::world::turn_of(numbers(origin, "rpy", [0.0; 3])?.map(f64::to_degrees));
    Ok(Local { translation: numbers(origin, "xyz", [0.0; 3])?.into(), rotation, ..Local::default() })
}

/// A mesh, its own material if it has one, and its place within its file.
type Piece = (usize, Option<usize>, DAffine3);

struct Builder<'a> {
    path: &'a Path,
    robot: Element<'a>,
    maps: &'a mut Maps,
    model: Model,
    meshes: Vec<Geometry>,
    /// By file, or by shape.
    pieces: HashMap<String, Vec<Piece>>,
    materials: HashMap<Option<Element<'a>>, usize>,
}

impl<'a> Builder<'a> {
    fn add_material(&mut self, name: &str, material: Material) -> usize {
        self.model.contents.material_names.push(name.into());
        self.model.looks.materials.push(material);
        self.model.looks.materials.len() - 1
    }

    /// One that has only a name is defined elsewhere in the file.
    fn material(&mut self, given: Option<Element<'a>>) -> Result<usize, String> {
        let is_defined =
            |element: &Element| element.has_tag_name("material") && element.first_element_child().is_some();
        let name = given.and_then(|given| given.attribute("name"));
        let named =
            || self.robot.descendants().filter(is_defined).find(|it| name.is_some() && it.attribute("name") == name);
        let defined = given.filter(is_defined).or_else(named);
        if let Some(known) = self.materials.get(&defined) {
            return Ok(*known);
        }
        let color = defined.and_then(|defined| find(defined, &["color"]));
        let texture = defined.and_then(|defined| find(defined, &["texture"])?.attribute("filename"));
        let [r, g, b, alpha] = numbers(color, "rgba", [if texture.is_some() { 1.0 } else { 0.8 }; 4])?;
        let (mut material, mut sources) = (Material::of_bare_mesh(false), Sources::new());
        material.factors.color = crate::color::decode_srgb(dvec3(r, g, b).as_vec3().saturate());
        material.factors.opacity = color.map_or(1.0, |_| alpha.clamp(0.0, 1.0) as f32);
        if let Some(file) = texture.map(|name| locate(self.path, name)) {
            sources.extend(self.maps.file(&file, Placement::default(), true)?.map(|found| (Slot::Color, found)));
        }
        self.maps.attach(&mut material, sources, false);
        let index = self.add_material(name.filter(|name| !name.is_empty()).unwrap_or("default"), material);
        Ok(*self.materials.entry(defined).or_insert(index))
    }

    fn read_mesh(&mut self, file: &Path) -> Result<Vec<Piece>, String> {
        let bytes = crate::text::read_bytes(file, MAX_MESH_BYTES).map_err(|error| error.message)?;
        let model = match super::model::extension(file).as_str() {
            "dae" => collada::load(file, &bytes, false, self.maps)?,
            "urdf" => return Err("a robot is not a mesh".into()),
            _ => Model::read(&ModelSource::of(file), bytes, self.maps)?,
        };
        let own = model.contents.material_names.iter().zip(&model.looks.materials);
        let materials: Vec<_> =
            own.map(|(name, own)| (name != "default").then(|| self.add_material(name, own.clone()))).collect();
        let (placed, first) = (model.tree.place(&model.tree.rest()), self.meshes.len());
        self.meshes.extend((0..model.geometry.meshes.len()).map(|mesh| model.geometry.extract(mesh)));
        let piece = |part: &Part| (first + part.mesh, materials[part.material], placed[part.node] * part.transform);
        Ok(model.parts.iter().map(piece).collect())
    }

    /// With the matrix that gives them their size.
    fn pieces(&mut self, form: Element) -> Result<(Vec<Piece>, DMat3), String> {
        let length = |name| xml::numbers(form, attribute(form, name)?).map(|[length]| length);
        let along_z = |size: DVec3| UpAxis::Z.upright() * DMat3::from_diagonal(size);
        let (shape, barrel, sized) = match form.tag_name().name() {
            "box" => (Shape::Box, 0.0, DMat3::from_diagonal(xml::numbers(form, attribute(form, "size")?)?.into())),
            "sphere" => (Shape::Sphere, 0.0, along_z(DVec3::splat(length("radius")?))),
            "cylinder" => (Shape::Cylinder, 0.0, along_z(DVec3::splat(length("radius")?).with_y(length("length")?))),
            "capsule" => {
                let barrel = (length("length")? / length("radius")?.max(1e-9)).abs();
                (Shape::Capsule, barrel as f32, along_z(DVec3::splat(length("radius")?)))
            }
            "mesh" => {
                let file = locate(self.path, attribute(form, "filename")?);
                if !self.pieces.contains_key(&shown(&file)) {
                    let pieces =
                        self.read_mesh(&file).map_err(|cause| fault(form, format!("{}: {cause}", shown(&file))))?;
                    self.pieces.insert(shown(&file), pieces);
                }
                let scale = numbers(Some(form), "scale", [1.0; 3]);
                let scale =
                    scale.or_else(|fault| numbers(Some(form), "scale", [1.0]).map(|[all]| [all; 3]).or(Err(fault)))?;
                return Ok((self.pieces[&shown(&file)].clone(), DMat3::from_diagonal(scale.into())));
            }
            _ => return Err(fault(form, "is not a box, sphere, cylinder, capsule or mesh")),
        };
        let made = self.pieces.entry(format!("{shape:?} {barrel}")).or_insert_with(|| {
            self.meshes.push(shapes::geometry(shape, barrel, Some(64)));
            vec![(self.meshes.len() - 1, None, DAffine3::IDENTITY)]
        });
        Ok((made.clone(), sized))
    }

    /// Of a <visual> or a <collision>.
    fn parts(&mut self, element: Element<'a>, node: usize) -> Result<Vec<Part>, String> {
        let form = find(element, &["geometry"]).and_then(|geometry| geometry.first_element_child());
        let (pieces, sized) = self.pieces(form.ok_or_else(|| fault(element, "has no <geometry>"))?)?;
        let placed = origin(element)?.transform() * DAffine3::from_mat3(sized);
        let part = |(mesh, own, within): Piece| {
            let material = own.map_or_else(|| self.material(find(element, &["material"])), Ok)?;
            Ok(Part { mesh, material, node, transform: placed * within, skin: None })
        };
        pieces.into_iter().map(part).collect()
    }

    fn joint(&mut self, element: Element) -> Result<Option<Joint>, String> {
        let (name, kind) = (attribute(element, "name")?, attribute(element, "type")?);
        match kind {
            "revolute" | "continuous" | "prismatic" => {}
            "fixed" => return Ok(None),
            "floating" | "planar" => {
                self.maps.warn(
                    "ignored-joint",
                    format!("the {kind} joint `{name}` stands still; move its link with `parts`"),
                );
                return Ok(None);
            }
            _ => return Err(fault(element, format!("has the unknown type `{kind}`"))),
        }
        let axis = DVec3::from(numbers(find(element, &["axis"]), "xyz", [1.0, 0.0, 0.0])?);
        let mimic = |given: Element| {
            let [[factor], [offset]] =
                [numbers(Some(given), "multiplier", [1.0])?, numbers(Some(given), "offset", [0.0])?];
            Result::<_, String>::Ok((attribute(given, "joint")?.into(), factor, offset))
        };
        Ok(Some(Joint {
            name: name.into(),
            slides: kind == "prismatic",
            axis: axis.try_normalize().ok_or_else(|| fault(element, "has an axis of no length"))?,
            mimic: find(element, &["mimic"]).map(mimic).transpose()?,
        }))
    }

    /// A node for each link, and last the one that turns them all upright.
    fn tree(&mut self, links: &IndexMap<&str, Element>) -> Result<Tree, String> {
        let link = |name: &&str| Node { name: Some(name.to_string()), ..Node::default() };
        let upright = DAffine3::from_mat3(UpAxis::Z.upright().transpose());
        let mut nodes: Vec<_> =
            links.keys().map(link).chain([Node { matrix: Some(upright), ..Node::default() }]).collect();
        let mut below = vec![Vec::new(); nodes.len()];
        for element in children(self.robot, "joint") {
            let end = |which: &'static str| {
                let given = find(element, &[which]).ok_or_else(|| fault(element, format!("has no <{which}>")))?;
                let name = attribute(given, "link")?;
                let unknown =
                    || fault(given, format!("names no link `{name}`{}", suggestion(name, links.keys().copied())));
                links.get_index_of(name).ok_or_else(unknown)
            };
            let (parent, child) = (end("parent")?, end("child")?);
            if nodes[child].parent.replace(parent).is_some() {
                return Err(fault(element, "gives a link a second parent; URDF holds only trees"));
            }
            (nodes[child].rest, nodes[child].joint) = (origin(element)?, self.joint(element)?);
            below[parent].push(child);
        }
        below[links.len()] = (0..links.len()).filter(|link| nodes[*link].parent.is_none()).collect();
        let tree = Tree::new(nodes, vec![links.len()], |node| below[node].clone()).ok();
        tree.filter(|tree| tree.order.len() > links.len()).ok_or_else(|| "its joints form a cycle".into())
    }
}

pub fn load(path: &Path, bytes: &[u8], maps: &mut Maps) -> Result<Model, String> {
    let text = xml::decode(bytes);
    let document = xml::parse(&text).map_err(|cause| if text.contains("<xacro:") { MACROS.into() } else { cause })?;
    let has_macro = |element: Element| {
        element.tag_name().namespace().is_some_and(|space| space.contains("xacro"))
            || element.has_tag_name("origin") && element.attributes().any(|attribute| attribute.value().contains('$'))
    };
    if document.descendants().any(has_macro) {
        return Err(MACROS.into());
    }
    let (robot, mut links) = (document.root_element(), IndexMap::new());
    for link in children(robot, "link") {
        if links.insert(attribute(link, "name")?, link).is_some() {
            return Err(fault(link, "has the name of an earlier one"));
        }
    }
    if links.is_empty() {
        return Err(fault(robot, "has no <link>"));
    }
    let (model, meshes, pieces, materials) = Default::default();
    let mut builder = Builder { path, robot, maps, model, meshes, pieces, materials };
    let tree = builder.tree(&links)?;
    for (node, link) in links.values().enumerate() {
        for visual in children(*link, "visual") {
            let parts = builder.parts(visual, node)?;
            builder.model.parts.extend(parts);
        }
        for collision in children(*link, "collision") {
            match builder.parts(collision, node) {
                Ok(parts) => builder.model.collisions.extend(parts),
                Err(cause) => builder.maps.warn("ignored-collision", cause),
            }
        }
    }
    if builder.meshes.is_empty() {
        builder.meshes.push(shapes::geometry(Shape::Plane, 0.0, None));
    }
    Ok(Model { geometry: Geometry::join(builder.meshes), tree, ..builder.model })
}
