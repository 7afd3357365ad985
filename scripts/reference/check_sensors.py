"""Checks cavok's sensors against OpenCV, pycocotools, Mitsuba and yourdfpy, and prints the worst error of each.

Usage: check_sensors.py CAVOK [MODEL|ROBOT.urdf ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import mitsuba as mi
import numpy as np
import plyfile
import trimesh
import yourdfpy
from pycocotools import mask as masks
from pycocotools.coco import COCO

Array = np.ndarray[Any, np.dtype[Any]]
Settings = dict[str, Any]

CAVOK = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parents[2]
CALIBRATION = {"fx": 210.5, "fy": 208.25, "cx": 161.3, "cy": 117.8}
TERMS = [-0.28, 0.09, 0.0012, -0.0007, -0.011, 0.02, 0.004, 0.001]
TERMS += [0.002, -0.001, 0.0015, 0.0005, 0.01, -0.02]
ROOM: Settings = {
    "room": {"shape": "box", "size": [9, 7, 11], "material": {"double_sided": True}},
    "ball": {"shape": "sphere", "position": [0.3, 0, -2], "class": "toy"},
    "crate": {"shape": "box", "position": [0.9, 0.2, -3], "class": "crate"},
}


def render(scene: Settings) -> tuple[Path, Settings]:
    """Gives the output folder, and the report's first frame."""
    folder = Path(tempfile.mkdtemp(dir=WORK))
    (folder / "scene.json").write_text(json.dumps({"quality": "fast", **scene}))
    line = [str(CAVOK), "render", "scene.json", "--progress", "none"]
    subprocess.run(line, cwd=folder, check=True)
    report = json.loads((folder / "out/report.json").read_text())
    return folder / "out", report["frames"][0]


def judge(name: str, error: float, limit: float) -> None:
    print(f"{name}: {error:.2g} (limit {limit:g})")
    if not error <= limit:
        sys.exit(f"{name} is past its limit")


def check_lens(projection: str, terms: list[float]) -> None:
    """Each pixel's position must project onto that pixel."""
    camera = {"position": [0.2, 0.1, 0.5], "rotation": [5, -10, 8]}
    lens = {"projection": projection, "distortion": terms, "intrinsics": CALIBRATION}
    output = {"format": "npy", "aovs": ["position", "depth"]}
    scene = {"size": [320, 240], "objects": ROOM, "output": output}
    out, frame = render({**scene, "camera": {**camera, **lens}})
    seen = np.load(out / "main.depth.npy") > 0.05
    points = np.load(out / "main.position.npy")[seen].astype(np.float64)[:, None]
    exported, pose = frame["camera"], np.array(frame["camera"]["camera_from_world"])
    fx, fy, cx, cy = (exported["intrinsics"][key] for key in CALIBRATION)
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    project = (
        cv2.fisheye.projectPoints if projection == "fisheye" else cv2.projectPoints
    )
    turn, shift = cv2.Rodrigues(pose[:3, :3])[0], pose[:3, 3].copy()
    distortion = np.array(exported.get("distortion", [0.0] * 4))
    pixels = project(points, turn, shift, matrix, distortion)[0][:, 0]
    error = np.abs(pixels - np.argwhere(seen)[:, ::-1]).max()
    judge(f"{projection} with {len(terms)} terms, px", error, 0.05)
    judge("  share of pixels without a point", 1 - seen.mean(), 0.05)


def check_coco() -> None:
    camera = {"position": [0, 0, 0.5], "target": [0.4, 0, -2]}
    output = {"coco": True, "aovs": ["id"], "truth_format": "npy"}
    scene = {"size": [160, 120], "camera": camera, "objects": ROOM, "output": output}
    out, frame = render(scene)
    coco, ids = COCO(str(out / "coco.json")), np.load(out / "main.id.npy")
    numbers = {name: int(number) for number, name in frame["ids"].items()}
    wrong = len(ROOM) - len(coco.anns)
    for each in coco.anns.values():
        runs = coco.annToRLE(each)
        wrong += (masks.decode(runs) != (ids == numbers[each["name"]])).sum()
        wrong += list(masks.toBbox(runs)) != each["bbox"]
        wrong += masks.area(runs) != each["area"]
    judge("COCO masks, boxes and areas that differ", wrong, 0)


def check_lidar(model: Path) -> None:
    mi.set_variant("scalar_rgb")
    mesh: Any = trimesh.load(model, force="mesh", process=False)
    mesh.export(WORK / "mesh.obj", include_texture=False, include_normals=False)
    rival = mi.load_dict(
        {"type": "scene", "mesh": {"type": "obj", "filename": str(WORK / "mesh.obj")}}
    )
    origin = mesh.bounds.mean(0) + np.array([-1, 0.1, 0.05]) * mesh.scale
    lidar = {"position": list(origin), "frame": "world", "range": [0, 3 * mesh.scale]}
    pattern = {"pattern": "fixed", "azimuth": [25, -25], "columns": 256}
    objects = {"model": {"model": str(model), "material": {"alpha": "opaque"}}}
    out, _ = render({"objects": objects, "lidars": {"scan": {**lidar, **pattern}}})
    cloud = plyfile.PlyData.read(out / "scan.ply")["vertex"]
    ranges = np.linalg.norm(
        np.stack([cloud[axis] for axis in "xyz"], 1) - origin, axis=1
    )
    columns = np.rint(cloud["time"] * 24 * 256).astype(int)
    found = dict(zip(zip(columns, cloud["ring"], strict=True), ranges, strict=True))
    errors, disputed = [], 0
    for column, azimuth in enumerate(np.radians(np.linspace(25, -25, 256))):
        for ring, slope in enumerate(np.radians(np.linspace(-22.5, 22.5, 64))):
            run = np.cos(slope)
            way = [np.cos(azimuth) * run, np.sin(slope), -np.sin(azimuth) * run]
            distance = rival.ray_intersect(mi.Ray3f(origin, way)).t
            own = found.get((column, ring), np.inf)
            if np.isfinite(distance) and np.isfinite(own):
                errors.append(abs(own / distance - 1))
            disputed += np.isfinite(distance) != np.isfinite(own)
    judge(f"lidar on {model.name}, {len(errors)} returns, relative", max(errors), 1e-4)
    judge("  rays that only one of them returns", disputed, 1)


def check_robot(file: Path) -> None:
    """A camera on each link reports that link's pose."""
    robot = yourdfpy.URDF.load(str(file), load_meshes=False)
    random = np.random.default_rng(1)
    joints = {name: random.uniform(-1, 1) for name in robot.actuated_joint_names}
    robot.update_cfg(joints)
    links = list(robot.link_map)
    cameras = {
        f"c{index}": {"mount": {"object": "robot", "part": link}, "axes": "opencv"}
        for index, link in enumerate(links)
    }
    objects = {"robot": {"model": str(file), "joints_si": joints}}
    out, _ = render({"up": "z", "size": [8, 8], "objects": objects, "cameras": cameras})
    frames = json.loads((out / "report.json").read_text())["frames"]
    poses = [np.linalg.inv(frame["camera"]["camera_from_world"]) for frame in frames]
    expected = [robot.get_transform(link) for link in links]
    error = np.abs(np.array(poses) - np.array(expected)).max()
    judge(f"{len(links)} links of {file.name}, m or share of a turn", error, 1e-9)


with tempfile.TemporaryDirectory() as scratch:
    WORK = Path(scratch)
    for count in (0, 4, 5, 8, 12, 14):
        check_lens("perspective", TERMS[:count])
    check_lens("fisheye", [])
    check_lens("fisheye", [0.04, -0.012, 0.003, -0.0004])
    check_coco()
    check_robot(ROOT / "scenes/robot/rover.urdf")
    for given in (Path(name).resolve() for name in sys.argv[2:]):
        check_robot(given) if given.suffix == ".urdf" else check_lidar(given)
