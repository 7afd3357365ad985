//! USD stages, as text, binary or USDZ. Models are turned to +Y up, and scaled to metres.

mod guard;
mod materials;
mod meshes;

pub use guard::last_words;

use super::clips::{Animated, Channel, Clip, Interpolation, Property};
use super::maps::Maps;
use super::mesh_data::MeshData;
use super::nodes::{Lens, Local, Node, Tree};
use super::{Contents, Looks, Material, Model, Part};
use glam::{DAffine3, DMat4, DQuat, DVec3, Vec3};
use indexmap::IndexMap;
use openusd::sdf::Value;
use openusd::usd::{Prim, SchemaBase, SchemaKind, Stage, TimeCode};
use openusd_schemas::geom::{XformQuery, Xformable};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

type Parsed<T> = Result<T, String>;

const MAX_NODES: usize = 2 << 20;
const MAX_DEPTH: usize = 256;
const MAX_KEYS: usize = 100_000;
/// Types that have nothing to draw, or are read with the prim that uses them.
const UNDRAWN: [&str; 7] = ["Material", "Shader", "NodeGraph", "GeomSubset", "Skeleton", "SkelAnimation", "BlendShape"];

fn said<T>(result: Result<T, impl std::fmt::Display>) -> Parsed<T> {
    result.map_err(|cause| format!("{cause:#}").lines().next().unwrap_or_default().into())
}

/// A prim of any type, at the stage's first moment.
#[derive(Clone)]
struct Any(Prim);

impl SchemaBase for Any {
    const KIND: SchemaKind = SchemaKind::AbstractTyped;

    fn prim(&self) -> &Prim {
        &self.0
    }
}

impl Any {
    fn kind(&self) -> Parsed<String> {
        Ok(said(self.0.type_name())?.map(|name| name.to_string()).unwrap_or_default())
    }

    fn value(&self, name: &str) -> Parsed<Option<Value>> {
        said(self.0.attribute(name).get_at(TimeCode::from(self.stage().start_time_code())))
    }

    fn read<T: openusd::sdf::FromValueCast>(&self, name: &str, default: T) -> Parsed<T> {
        Ok(self.value(name)?.and_then(|value| value.cast().ok()).unwrap_or(default))
    }

    fn word(&self, name: &str) -> Parsed<String> {
        self.read(name, String::new())
    }

    /// All the numbers of a value or an array, in a row.
    fn numbers(&self, name: &str) -> Parsed<Vec<f32>> {
        Ok(match self.value(name)? {
            Some(Value::Vec2f(it)) => vec![it.x, it.y],
            Some(Value::Vec3f(it)) => vec![it.x, it.y, it.z],
            Some(Value::Vec4f(it)) => vec![it.x, it.y, it.z, it.w],
            Some(Value::Vec2fVec(all)) => all.iter().flat_map(|it| [it.x, it.y]).collect(),
            Some(Value::QuatfVec(all)) => all.iter().flat_map(|it| [it.x, it.y, it.z, it.w]).collect(),
            Some(Value::QuathVec(all)) => all.iter().flat_map(|it| [it.x, it.y, it.z, it.w].map(f32::from)).collect(),
            Some(all @ (Value::Vec3fVec(_) | Value::Vec3dVec(_) | Value::Vec3hVec(_))) => {
                said(all.cast::<Vec<openusd::gf::Vec3f>>())?.iter().flat_map(|it| [it.x, it.y, it.z]).collect()
            }
            Some(Value::FloatVec(all)) => all,
            other => other.and_then(|value| value.cast::<f32>().ok()).into_iter().collect(),
        })
    }

    /// A negative one is out of every range.
    fn indices(&self, name: &str) -> Parsed<Vec<usize>> {
        Ok(match self.value(name)? {
            Some(Value::IntVec(all)) => all.into_iter().map(|index| index as u32 as usize).collect(),
            Some(Value::Int64Vec(all)) => all.into_iter().map(|index| index as usize).collect(),
            _ => Vec::new(),
        })
    }

    fn children(&self) -> Parsed<Vec<Self>> {
        let present = |child: &Prim| {
            child.is_active().unwrap_or(false)
                && !child.is_abstract().unwrap_or(true)
                && child.is_defined().unwrap_or(false)
        };
        Ok(said(self.0.children())?.into_iter().filter(present).map(Self).collect())
    }

    /// It, or else the nearest prim above it that has an attribute.
    fn having(&self, name: &str) -> Option<Self> {
        let above = std::iter::successors(Some(self.path().clone()), |path| path.parent())
            .take_while(|path| path.name().is_some());
        above.filter_map(|path| self.at(path).ok()).find(|prim| prim.value(name).is_ok_and(|value| value.is_some()))
    }

    /// Another of its stage.
    fn at(&self, path: openusd::sdf::Path) -> Parsed<Self> {
        said(self.stage().prim(path)).map(Self)
    }

    /// Whatever its type, since files often leave that out.
    fn operations(&self) -> Parsed<XformQuery> {
        said(XformQuery::new(&Xformable::from_prim_unchecked(self.0.clone())))
    }
}

fn transform(operations: &XformQuery, time: f64) -> Parsed<DAffine3> {
    Ok(DAffine3::from_mat4(DMat4::from_cols_array(&said(operations.local_transformation(TimeCode::from(time)))?.0)))
}

struct Builder<'a> {
    maps: &'a mut Maps,
    nodes: Vec<Node>,
    children: Vec<Vec<usize>>,
    parts: Vec<Part>,
    meshes: Vec<(String, MeshData)>,
    /// The mesh and the material of each piece of a prim.
    pieces: IndexMap<String, Vec<(usize, usize)>>,
    /// By path, and with whether it has two sides and vertex colours.
    materials: IndexMap<(String, bool, bool), (Material, Vec<String>)>,
    lenses: Vec<Lens>,
    channels: Vec<Channel>,
}

impl Builder<'_> {
    fn add_node(&mut self, node: Node, parent: usize) -> Parsed<usize> {
        if self.nodes.len() > MAX_NODES {
            return Err(format!("it has more than {MAX_NODES} nodes"));
        }
        self.children[parent].push(self.nodes.len());
        self.nodes.push(node);
        self.children.push(Vec::new());
        Ok(self.nodes.len() - 1)
    }

    fn animate(&mut self, prim: &Any, operations: &XformQuery, node: usize) -> Parsed<()> {
        let (stage, moments) = (prim.stage(), said(operations.time_samples())?);
        let (first, last) = (stage.start_time_code(), moments.iter().copied().fold(f64::MIN, f64::max));
        if moments.len() < 2 || last <= first {
            return Ok(());
        }
        // An operation may turn more than half way round between its keys, so every frame is taken.
        let steps = ((last - first).ceil() as usize).min(MAX_KEYS);
        let moments: Vec<_> = (0..=steps).map(|step| first + (last - first) * step as f64 / steps as f64).collect();
        let poses = moments
            .iter()
            .map(|time| Ok(transform(operations, *time)?.to_scale_rotation_translation()))
            .collect::<Parsed<Vec<_>>>()?;
        let (scale, rotation, translation) = poses[0];
        (self.nodes[node].matrix, self.nodes[node].rest) =
            (None, Local { translation, rotation, scale, ..Local::default() });
        let values: [(_, Vec<f64>); 3] = [
            (Property::Scale, poses.iter().flat_map(|pose| pose.0.to_array()).collect()),
            (Property::Rotation, poses.iter().flat_map(|pose| pose.1.to_array()).collect()),
            (Property::Translation, poses.iter().flat_map(|pose| pose.2.to_array()).collect()),
        ];
        self.channels.extend(values.map(|(property, values)| Channel {
            target: Animated::Node(node, property),
            interpolation: Interpolation::Linear,
            times: moments.iter().map(|time| ((time - first) / stage.time_codes_per_second()) as f32).collect(),
            values: values.into_iter().map(|value| value as f32).collect(),
        }));
        Ok(())
    }

    fn add_copies(&mut self, prim: &Any, node: usize, depth: usize) -> Parsed<()> {
        let prototypes = said(prim.0.relationship("prototypes").targets())?;
        let [positions, turns, scales] =
            [prim.numbers("positions")?, prim.numbers("orientations")?, prim.numbers("scales")?];
        let (ids, hidden) = (prim.indices("ids")?, HashSet::<_>::from_iter(prim.indices("invisibleIds")?));
        let copies = prim.indices("protoIndices")?.into_iter().enumerate();
        // The nodes and the parts of each prototype's first copy.
        let mut built = HashMap::<usize, [Range<usize>; 2]>::new();
        for (copy, prototype) in copies.filter(|(copy, _)| !hidden.contains(ids.get(*copy).unwrap_or(copy))) {
            let vector = |all: &[f32], default| {
                all.get(3 * copy..3 * copy + 3).map_or(default, |it| Vec3::from_slice(it).as_dvec3())
            };
            let rotation = turns
                .get(4 * copy..4 * copy + 4)
                .map_or(DQuat::IDENTITY, |it| glam::Quat::from_slice(it).as_dquat().normalize());
            let rest = Local {
                translation: vector(&positions, DVec3::ZERO),
                rotation,
                scale: vector(&scales, DVec3::ONE),
                ..Local::default()
            };
            let holder = self.add_node(Node { rest, ..Node::default() }, node)?;
            if let Some([nodes, parts]) = built.get(&prototype).cloned() {
                let moved = |index: usize| index + holder - nodes.start;
                for (index, parent) in nodes
                    .clone()
                    .flat_map(|parent| self.children[parent].iter().map(move |child| (*child, parent)))
                    .collect::<BTreeSet<_>>()
                {
                    self.add_node(self.nodes[index].clone(), moved(parent))?;
                }
                parts.for_each(|part| self.parts.push(Part { node: moved(self.parts[part].node), ..self.parts[part] }));
                continue;
            }
            let path = prototypes
                .get(prototype)
                .ok_or_else(|| format!("{}: prototype {prototype} does not exist", prim.path()))?;
            let (first_part, apart) = (self.parts.len(), (self.channels.len(), self.children[0].len()));
            self.add(&prim.at(path.clone())?, holder, depth + 1)?;
            // What moves, or hangs from the root, is read again for each copy.
            if apart == (self.channels.len(), self.children[0].len()) {
                built.insert(prototype, [holder..self.nodes.len(), first_part..self.parts.len()]);
            }
        }
        Ok(())
    }

    fn add(&mut self, prim: &Any, parent: usize, depth: usize) -> Parsed<()> {
        let (kind, path) = (prim.kind()?, prim.path().to_string());
        let hidden =
            prim.word("visibility")? == "invisible" || ["guide", "proxy"].contains(&prim.word("purpose")?.as_str());
        if hidden || UNDRAWN.contains(&kind.as_str()) {
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(format!("{path} is in a cycle, or more than {MAX_DEPTH} prims deep"));
        }
        let operations = prim.operations()?;
        let (name, matrix) =
            (prim.path().name().map(String::from), Some(transform(&operations, prim.stage().start_time_code())?));
        let node = self.add_node(
            Node { name, matrix, ..Node::default() },
            if operations.resets_xform_stack() { 0 } else { parent },
        )?;
        self.animate(prim, &operations, node)?;
        match kind.as_str() {
            "PointInstancer" => return self.add_copies(prim, node, depth),
            "Camera" => {
                let (orthographic, aperture) =
                    (prim.word("projection")? == "orthographic", prim.read("verticalAperture", 15.2908_f64)?);
                let angle = 2.0 * (aperture / 2.0).atan2(prim.read("focalLength", 50.0)?).to_degrees();
                self.nodes[node].camera = Some(self.lenses.len());
                self.lenses.push(Lens {
                    orthographic,
                    span: if orthographic { aperture / 10.0 } else { angle },
                    near: 0.0,
                    far: None,
                });
            }
            "Mesh" | "Points" | "Cube" | "Sphere" | "Cylinder" | "Cone" => {
                if !self.pieces.contains_key(&path) {
                    let pieces = self.read_pieces(prim, &kind).map_err(|cause| format!("{path}: {cause}"))?;
                    self.pieces.insert(path.clone(), pieces);
                }
                let part = |&(mesh, material): &(usize, usize)| Part { mesh, material, node, ..Part::default() };
                self.parts.extend(self.pieces[&path].iter().map(part));
            }
            "" | "Xform" | "Scope" => {}
            "SkelRoot" => self
                .maps
                .warn("ignored-primitive", "skeletons are not read, and their meshes show as they were bound".into()),
            _ => self.maps.warn("ignored-primitive", format!("prims of the type {kind} are not read")),
        }
        prim.children()?.iter().try_for_each(|child| self.add(child, node, depth + 1))
    }
}

fn open(path: &Path) -> Parsed<Stage> {
    said(Stage::open(&path.to_string_lossy())).map_err(|cause| format!("it is damaged or truncated: {cause}"))
}

fn roots(stage: &Stage) -> Parsed<Vec<Any>> {
    Any(said(stage.prim(openusd::sdf::Path::abs_root()))?).children()
}

pub fn dependencies(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    // A package holds all its files, and text names one only between at signs.
    if bytes.starts_with(b"PK") || bytes.starts_with(b"#usda") && !bytes.contains(&b'@') {
        return Vec::new();
    }
    guard::guarded(path, || named_files(path)).unwrap_or_default()
}

fn named_files(path: &Path) -> Parsed<Vec<PathBuf>> {
    let stage = open(path)?;
    let (mut pending, mut files) = (roots(&stage).unwrap_or_default(), Vec::new());
    while let Some(prim) = pending.pop() {
        pending.extend(prim.children().unwrap_or_default());
        files.extend(prim.kind().is_ok_and(|kind| kind == "Shader").then(|| materials::file_of(&prim, path)).flatten());
    }
    let layers = stage.layer_identifiers().into_iter().filter(|layer| *layer != stage.root_layer().identifier());
    Ok(layers.chain(files).map(PathBuf::from).collect())
}

fn build<'a>(path: &Path, maps: &'a mut Maps) -> Parsed<Builder<'a>> {
    let stage = open(path)?;
    let metadata = |name: &str| stage.stage_metadata(name).ok().flatten();
    let z_up = metadata("upAxis").and_then(|axis| axis.cast::<String>().ok()).is_some_and(|axis| axis == "Z");
    let scale = DVec3::splat(metadata("metersPerUnit").and_then(|unit| unit.cast().ok()).unwrap_or(0.01));
    let rotation = if z_up { DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2) } else { DQuat::IDENTITY };
    let root = Node { rest: Local { rotation, scale, ..Local::default() }, ..Node::default() };
    let (parts, meshes, pieces, materials, lenses, channels) = Default::default();
    let mut builder = Builder {
        maps,
        nodes: vec![root],
        children: vec![Vec::new()],
        parts,
        meshes,
        pieces,
        materials,
        lenses,
        channels,
    };
    roots(&stage)?.iter().try_for_each(|prim| builder.add(prim, 0, 0))?;
    stage.composition_errors().iter().for_each(|error| builder.maps.warn("missing-texture", error.to_string()));
    Ok(builder)
}

pub fn load(path: &Path, maps: &mut Maps) -> Parsed<Model> {
    let Builder { maps, nodes, children, parts, meshes, materials, lenses, channels, .. } =
        guard::guarded(path, || build(path, maps))?;
    let tree = Tree::new(nodes, vec![0], |node| children[node].clone()).expect("each node was added to one parent");
    let name = |(path, ..): &(String, bool, bool)| path.rsplit('/').next().unwrap_or_default().into();
    Ok(Model {
        contents: Contents { material_names: materials.keys().map(name).collect(), ..Contents::default() },
        looks: Looks {
            materials: materials.into_values().map(|(material, _)| material).collect(),
            lenses,
            lamps: Vec::new(),
        },
        clips: Vec::from_iter((!channels.is_empty()).then(|| Clip { name: "0".into(), channels })),
        ..Model::assemble(meshes, MeshData::checked_as, parts, tree, maps)?
    })
}
