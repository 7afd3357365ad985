//! One shape in every format other than glTF, which must all give the same picture.

use crate::harness::*;
use serde_json::json;

/// A right triangle that fills the lower left half of the view.
const CORNERS: [[f32; 3]; 3] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0]];
const OBJ: &str = "v -1 -1 0\nv 1 -1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
const STL: &str = "solid a\nfacet normal 0 0 1\nouter loop\nvertex -1 -1 0\nvertex 1 -1 0\nvertex -1 1 0\nendloop\nendfacet\nendsolid a\n";
/// In centimetres, with +Z up.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
GlobalSettings: {
    Properties70: {
        P: "UpAxis", "int", "Integer", "",2
        P: "UpAxisSign", "int", "Integer", "",1
        P: "FrontAxis", "int", "Integer", "",1
        P: "FrontAxisSign", "int", "Integer", "",-1
        P: "CoordAxis", "int", "Integer", "",0
        P: "CoordAxisSign", "int", "Integer", "",1
        P: "UnitScaleFactor", "double", "Number", "",1
    }
}
Objects: {
    Geometry: 1, "Geometry::a", "Mesh" {
        Vertices: *9 {
            a: -100,0,-100,100,0,-100,-100,0,100
        }
        PolygonVertexIndex: *3 {
            a: 0,1,-3
        }
    }
    Model: 2, "Model::a", "Mesh" {
    }
}
Connections: {
    C: "OO",2,0
    C: "OO",1,2
}
"#;

fn ply_header(format: &str, more: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n{more}\
         element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

fn text_ply() -> String {
    ply_header("ascii", "") + "-1 -1 0\n1 -1 0\n-1 1 0\n3 0 1 2\n"
}

fn binary_ply(format: &str, order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let corners: Vec<u8> = CORNERS.as_flattened().iter().flat_map(|value| order(value.to_bits())).collect();
    [ply_header(format, "").as_bytes(), &corners, &[3], [0, 1, 2].map(order).as_flattened()].concat()
}

/// Its header starts like that of a text file, as some exporters' do.
fn binary_stl() -> Vec<u8> {
    let header = format!("{:80}", "solid a");
    [header.as_bytes(), &1u32.to_le_bytes(), &[0; 12], bytemuck::cast_slice(&CORNERS), &[0; 2]].concat()
}

fn showing(name: &str, contents: impl AsRef<[u8]>) -> Folder {
    let layer = json!({ "environment": { "color": [1, 1, 1] }, "objects": { "it": { "model": name } } });
    let folder = Folder::with(&merged(&front_view(16), layer));
    folder.write(name, contents);
    folder
}

fn albedo(folder: &Folder) -> Image {
    folder.linear("--aov albedo --strict");
    folder.image("linear.albedo.exr")
}

#[test]
fn every_format_puts_the_triangle_in_the_same_place() {
    let files: [(&str, Vec<u8>); 11] = [
        ("a.obj", OBJ.into()),
        ("a.OBJ", format!("\u{feff}{}", OBJ.replace('\n', "\r")).into()),
        ("a.fbx", FBX.into()),
        ("a.stl", STL.into()),
        ("a.STL", STL.replace('\n', "\r\n").to_uppercase().into()),
        ("a.stl", binary_stl()),
        ("a.ply", text_ply().into()),
        ("a.Ply", text_ply().replace('\n', " \r\n").into()),
        ("a.ply", text_ply().replace('\n', "\r").into()),
        ("a.ply", binary_ply("binary_little_endian", u32::to_le_bytes)),
        ("a.ply", binary_ply("binary_big_endian", u32::to_be_bytes)),
    ];
    for (name, contents) in files {
        let image = showing(name, contents).linear("--strict");
        assert_near(image.sum(3), 128.0, 3.0);
        assert_eq!([image.at(2, 13)[3], image.at(13, 2)[3]], [1.0, 0.0], "{name}");
    }
}

#[test]
fn an_obj_finds_its_texture_by_a_windows_path_and_shows_it_upright() {
    let folder = showing("a.obj", format!("mtllib A.MTL\nusemtl paint\n{OBJ}"));
    folder.write("a.mtl", "newmtl paint\r\nKd 0.5 0.5 0.5\r\nmap_Kd Maps\\Paint.PNG\r\n");
    let rows = [[[255, 0, 0, 255]; 32], [[0, 0, 255, 255]; 32]];
    folder.write("maps/paint.png", png(8, rows.as_flattened()));
    let image = albedo(&folder);
    assert!(image.at(1, 4)[0] > 0.9 && image.at(4, 12)[2] > 0.9, "{:?}", [image.at(1, 4), image.at(4, 12)]);
}

#[test]
fn the_colours_of_a_ply_are_srgb() {
    let header = ply_header("ascii", "property uchar red\nproperty uchar green\nproperty uchar blue\n");
    let folder = showing("a.ply", header + "-1 -1 0 255 128 0\n1 -1 0 255 128 0\n-1 1 0 255 128 0\n3 0 1 2\n");
    assert_numbers(&json!(albedo(&folder).rgb(2, 13)), &[1.0, 0.216, 0.0], 0.01);
}

#[test]
fn broken_and_unknown_files_are_named_with_the_cause() {
    let cases: [(&str, Vec<u8>, &str); 10] = [
        ("a.stl", binary_stl()[..100].into(), "truncated"),
        ("a.stl", STL[..90].into(), "truncated"),
        ("a.stl", STL.replace("vertex 1", "vertex nan").into(), "finite"),
        ("a.ply", text_ply().replace("0 1 2", "0 1 7").into(), "out of range"),
        ("a.ply", text_ply().replace("vertex 3", "vertex 4000000000").into(), "truncated"),
        ("a.ply", text_ply().replace("float y", "flot y").into(), "property flot y"),
        ("a.obj", OBJ.replace("3/3", "7/3").into(), "damaged"),
        ("a.fbx", FBX[..600].into(), "truncated"),
        ("a.step", "ISO-10303-21;".into(), "FreeCAD"),
        ("a.obj", "version https://git-lfs.github.com/spec/v1".into(), "git lfs pull"),
    ];
    for (name, contents, cause) in cases {
        showing(name, contents).run("render scene.json").expect(2, &[name, cause]);
    }
}

#[test]
fn usd_is_turned_upright_scaled_textured_and_animated() {
    let stage = r#"#usda 1.0
(
    upAxis = "Z"
    metersPerUnit = 0.5
    timeCodesPerSecond = 10
)
def Xform "World" {
    double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 10: (-2, 0, 0) }
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Mesh "Card" {
        point3f[] points = [(0, 0, 0), (2, 0, 0), (2, 0, 2), (0, 0, 2)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        texCoord2f[] primvars:map = [(0, 0), (1, 0), (1, 1), (0, 1)] (
            interpolation = "faceVarying"
        )
        rel material:binding = </World/Paint>
    }
    def Material "Paint" {
        token outputs:surface.connect = </World/Paint/Surface.outputs:surface>
        def Shader "Surface" {
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </World/Paint/Image.outputs:rgb>
        }
        def Shader "Image" {
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @map.png@
            float2 inputs:st.connect = </World/Paint/Reader.outputs:result>
        }
        def Shader "Reader" {
            uniform token info:id = "UsdPrimvarReader_float2"
            string inputs:varname = "map"
        }
    }
}
"#;
    let object = json!({ "model": "card.usda", "animation": { "time": 0 }, "material": { "unlit": true } });
    let folder = Folder::with(&merged(&front_view(16), json!({ "objects": { "it": object } })));
    folder.write("card.usda", stage);
    folder.write("map.png", png(1, &[[255, 0, 0, 255], [0, 0, 255, 255]]));
    let image = folder.linear("");
    assert!(image.extent() == [8, 0, 15, 7] && image.at(12, 2)[0] > 0.8 && image.at(12, 5)[2] > 0.8);
    assert_eq!(folder.linear("--set objects.it.animation.time=0.5").extent(), [4, 0, 11, 7]);
    assert!(folder.run("inspect scene.json").stdout.contains("map.png"));
    for (broken, mention) in [(stage[..400].into(), "truncated"), (stage.replace("2, 3]", "2, 9]"), "/World/Card")] {
        folder.write("card.usda", broken);
        folder.run("render scene.json").expect(2, &["card.usda", mention]);
    }
}

#[test]
fn a_concave_face_keeps_its_notch() {
    let corners = [(1, 0), (0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1)];
    let ply = "ply\nformat ascii 1.0\nelement vertex 6\nproperty int x\nproperty int y\nproperty int z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";
    let ply = format!("{ply}{}6 0 1 2 3 4 5\n", corners.map(|(x, y)| format!("{x} {y} 0\n")).concat());
    let points = corners.map(|(x, y)| format!("({x}, {y}, 0)")).join(", ");
    let usd = format!(
        "#usda 1.0\n(\nmetersPerUnit = 1\n)\ndef Mesh \"a\" {{\npoint3f[] points = [{points}]\nint[] faceVertexCounts = [6]\nint[] faceVertexIndices = [0, 1, 2, 3, 4, 5]\n}}\n"
    );
    for (name, contents) in [("a.ply", ply), ("a.usda", usd)] {
        assert_eq!(showing(name, contents).linear("").sum(3), 192.0, "{name}");
    }
}

#[test]
fn usd_instancers_repeat_their_prototypes_and_extremes_are_refused() {
    let instancer = |level: u32, count: usize| {
        let (zeros, places) = (vec!["0"; count].join(", "), vec!["(0, 0, 0)"; count].join(", "));
        format!(
            "def PointInstancer \"n{level}\" {{\nrel prototypes = </n{}>\nint[] protoIndices = [{zeros}]\npoint3f[] positions = [{places}]\nint64[] invisibleIds = [0]\n}}\n",
            level - 1
        )
    };
    let chain = |levels: u32, count: usize| {
        format!(
            "#usda 1.0\ndef Cube \"n0\" {{\n}}\n{}",
            (1..=levels).map(|level| instancer(level, count)).collect::<String>()
        )
    };
    assert_eq!(showing("a.usda", chain(2, 4)).run("inspect a.usda --json").json()["instances"], 1 + 3 + 9);
    let deep = format!("#usda 1.0\n{}{}", "def Xform \"a\" {\n".repeat(3000), "}\n".repeat(3000));
    for (contents, mention) in [(chain(3, 2000), "nodes"), (deep, "deep")] {
        showing("a.usda", contents).run("inspect a.usda").expect(2, &["a.usda", mention]);
    }
}

#[test]
fn an_fbx_take_moves_its_node() {
    let take = r#"Objects: {
    AnimationStack: 10, "AnimStack::slide", "" {
        Properties70: {
            P: "LocalStop", "KTime", "Time", "",46186158000
        }
    }
    AnimationLayer: 11, "AnimLayer::base", "" {
    }
    AnimationCurveNode: 12, "AnimCurveNode::T", "" {
    }
    AnimationCurve: 13, "AnimCurve::", "" {
        KeyTime: *2 { a: 0,46186158000 }
        KeyValueFloat: *2 { a: 0,100 }
        KeyAttrFlags: *1 { a: 4 }
        KeyAttrDataFloat: *4 { a: 0,0,0,0 }
        KeyAttrRefCount: *1 { a: 2 }
    }"#;
    let wires =
        "Connections: {\nC: \"OO\",11,10\nC: \"OO\",12,11\nC: \"OP\",12,2,\"Lcl Translation\"\nC: \"OP\",13,12,\"d|X\"";
    let folder = showing("a.fbx", FBX.replace("Objects: {", take).replace("Connections: {", wires));
    assert_eq!(folder.linear(r#"--set objects.it.animation={"clip":"slide","time":0.5}"#).extent()[0], 4);
}
