use crate::harness::*;
use serde_json::{Value, json};

pub const ARM: &str = r#"<?xml version="1.0"?>
<robot name="arm">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="base"/>
  <link name="upper">
    <visual><origin xyz="0.5 0 0"/><geometry><box size="1 0.25 0.25"/></geometry><material name="red"/></visual>
    <collision><origin xyz="0.5 0 0"/><geometry><box size="1 0.5 0.5"/></geometry></collision>
  </link>
  <link name="slider"/><link name="tool"/>
  <joint name="Shoulder" type="revolute"><parent link="base"/><child link="upper"/><axis xyz="0 0 2"/></joint>
  <joint name="slide" type="prismatic"><parent link="upper"/><child link="slider"/><origin xyz="1 0 0" rpy="0 -1.5707963267948966 0"/></joint>
  <joint name="twin" type="prismatic"><parent link="slider"/><child link="tool"/><axis xyz="0 1 0"/><mimic joint="slide" multiplier="2" offset="0.1"/></joint>
</robot>"#;

/// From above, +Z up, with 16 pixels to a metre.
pub fn with_arm(more: Value) -> Folder {
    let base =
        json!({ "up": "z", "objects": { "arm": { "model": "arm.urdf" } }, "camera": { "height": 4, "up": [0, 1, 0] } });
    let folder = Folder::with(&merged(&merged(&front_view(64), base), more));
    folder.write("arm.urdf", ARM);
    folder
}

/// A square metre in the XY plane, drawn in centimetres and moved along X, as a polygon with a texture.
const SQUARE: &str = r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="picture"><init_from>a%20b.png</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON>
  <newparam sid="surface"><surface type="2D"><init_from>picture</init_from></surface></newparam>
  <newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
  <technique sid="common"><phong><diffuse><texture texture="sampler" texcoord="uv"/></diffuse></phong></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="paint" name="Paint"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="square"><mesh>
  <source id="at"><float_array count="12">0 0 0 50 0 0 50 50 0 0 50 0</float_array><technique_common><accessor stride="3"/></technique_common></source>
  <source id="uv"><float_array count="8">0 1 1 1 1 0 0 0</float_array><technique_common><accessor stride="2"/></technique_common></source>
  <vertices id="corners"><input semantic="POSITION" source="#at"/></vertices>
  <polylist material="slot" count="1"><input semantic="VERTEX" source="#corners" offset="0"/><input semantic="TEXCOORD" source="#uv" offset="1"/>
    <vcount>4</vcount><p>0 3 1 2 2 1 3 0</p></polylist>
</mesh></geometry></library_geometries>
<library_nodes><node id="shared"><scale>2 2 2</scale><instance_geometry url="#square">
  <bind_material><technique_common><instance_material symbol="slot" target="#paint"/></technique_common></bind_material></instance_geometry></node></library_nodes>
<library_visual_scenes><visual_scene id="all"><node><matrix>1 0 0 50 0 1 0 0 0 0 1 0 0 0 0 1</matrix><instance_node url="#shared"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#all"/></scene></COLLADA>"##;

#[test]
fn joints_turn_slide_and_mimic() {
    let folder = with_arm(json!({ "cameras": { "tool": { "mount": { "object": "arm", "part": "tool" } } } }));
    for joints in
        ["joints={\"shoulder\":90,\"slide\":0.2}", "joints_si={\"Shoulder\":1.5707963267948966,\"slide\":0.2}"]
    {
        let frames = folder.frames(&format!("--set objects.arm.{joints}"));
        assert_numbers(&frames[1]["camera"]["position"], &[-0.5, 1.0, 0.2], 1e-12);
        assert_eq!(folder.image("out/main.png").extent(), [30, 16, 33, 31]);
    }
    assert_eq!(folder.truths(["albedo"], "--capture main")[0].at(40, 32), [1.0, 0.0, 0.0]);
    let upright = folder.frames("--set up=y --set objects.arm.joints.slide=0.2");
    assert_numbers(&upright[1]["camera"]["position"], &[1.0, 0.2, -0.5], 1e-12);
    folder.refuses("--set objects.arm.joints.shuolder=1", &["did you mean `Shoulder`"]);
    folder.refuses("--set cameras.tool.mount.part=tol", &["did you mean `tool`"]);
}

#[test]
fn meshes_are_found_in_their_package_and_keep_their_own_materials() {
    let visual = |mesh: &str| {
        format!(
            r#"<visual><geometry><mesh {mesh}/></geometry><material name="blue"><color rgba="0 0 1 1"/></material></visual>"#
        )
    };
    let visuals = visual(r#"filename="package://kit/meshes/square.dae""#)
        + &visual(r#"filename="../meshes/Wedge.STL" scale="-2 2 2""#);
    let folder = with_arm(json!({ "objects": { "arm": { "model": "src/kit/urdf/a.urdf" } } }));
    folder.write("src/kit/urdf/a.urdf", format!("\u{feff}<robot><link name=\"a\">{visuals}</link></robot>"));
    folder.write("src/kit/meshes/square.dae", SQUARE);
    folder.write("src/kit/meshes/a b.png", png(1, &[[[0, 255, 0, 255]; 8], [[255, 0, 0, 255]; 8]].concat()));
    folder.write("src/kit/meshes/wedge.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n");
    let [albedo] = folder.truths(["albedo"], "--strict");
    assert_eq!(
        [albedo.at(48, 19), albedo.at(48, 28), albedo.at(28, 28), albedo.at(38, 28)],
        [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]
    );
    assert_eq!(
        folder.truths(["albedo"], "--set objects.arm.model=src/kit/meshes/square.dae")[0].at(48, 19),
        [0.0, 1.0, 0.0]
    );

    // A change to a texture of a mesh of the robot is seen.
    folder.render("");
    folder.write("src/kit/meshes/a b.png", png(1, &[[9; 4]]));
    assert!(folder.frames("--resume")[0]["resumed"].is_null());
}

#[test]
fn broken_robots_and_meshes_are_refused_by_name() {
    let folder = with_arm(json!({}));
    let faults = [
        (
            "<child link=\"tool\"/>",
            "<child link=\"tol\"/>",
            "line 12: <child> names no link `tol`; did you mean `tool`",
        ),
        ("<child link=\"tool\"/>", "<child link=\"base\"/>", "cycle"),
        ("<child link=\"tool\"/>", "<child link=\"upper\"/>", "second parent"),
        ("1 0.25 0.25", "1 0,25 0,25", "has `0,25` in place of a number"),
        ("1 0.25 0.25", "1 nan 1", "needs 3 finite numbers"),
        ("<box size=\"1 0.25 0.25\"/>", "<mesh filename=\"gone.stl\"/>", "gone.stl"),
        ("<link name=\"base\"/>", "<xacro:wheel/>", "xacro FILE"),
        ("</robot>", "", "not valid XML"),
        ("<link name=\"base\"/>", &"<a>".repeat(100_000), "nested"),
    ];
    for (right, wrong, message) in faults {
        folder.write("arm.urdf", ARM.replace(right, wrong));
        folder.refuses("", &["arm.urdf", message]);
    }
    for (right, wrong, message) in [
        ("0 3 1 2", "0 3 9 2", "past the end"),
        (">4<", ">4000000000<", "more corners"),
        ("<scale>", "<instance_node url=\"#shared\"/><scale>", "cycle"),
    ] {
        folder.write("a.dae", SQUARE.replace(right, wrong));
        folder.refuses("--set objects.arm.model=a.dae", &["a.dae", message]);
    }
}

#[test]
fn an_obj_may_give_only_some_faces_uvs_and_normals() {
    let folder = with_arm(json!({ "up": "y", "objects": { "arm": { "model": "a.obj" } } }));
    folder.write("a.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1\nf 1 3 4\n");
    let [normal] = folder.truths(["normal"], "");
    assert!([(45, 30), (34, 18)].iter().all(|(x, y)| normal.at(*x, *y)[2] > 0.999));
}
