"""Writes scenes for cavok's path tracer, each beside the means of 8x8 blocks of Mitsuba 3's picture.

Usage: mitsuba_paths.py tests/data/mitsuba [NAME_PART]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np

mi.set_variant("scalar_rgb")
Json = dict[str, Any]
SIDE = 48
WHITE = [0.73] * 3


def rgb(value: Any) -> Json:
    return {"type": "rgb", "value": [float(each) for each in np.ones(3) * value]}


def box(middle: list[float], size: list[float], material: Json, turn: int = 0) -> Json:
    placed = {"position": middle, "size": size, "rotation": [0, turn, 0]}
    return {"shape": "box", "material": material, **placed}


def ball(middle: list[float], radius: float, material: Json) -> Json:
    placed = {"position": middle, "radius": radius, "segments": 128}
    return {"shape": "sphere", "material": material, **placed}


def matte(color: list[float], glow: float = 0) -> Json:
    return {"color": color, "shading": "lambert", "emissive": [glow] * 3}


def glass(ior: float, tint: list[float] | None = None) -> Json:
    clear = {"color": [1, 1, 1], "roughness": 0, "transmission": 1, "thickness": 1}
    tinted = {"attenuation_color": tint, "attenuation_distance": 1} if tint else {}
    return {**clear, **tinted, "ior": ior}


def medium(material: Json) -> Json:
    absorption = -np.log(material.get("attenuation_color", [1, 1, 1])) + 1e-9
    # Colours may not pass 1.
    return {
        "type": "homogeneous",
        "albedo": 0.0,
        "sigma_t": rgb(absorption / 4),
        "scale": 4,
    }


def shape(given: Json, around: Json | None) -> Json:
    """`around` is the material of the glass that it lies in."""
    material = given["material"]
    made: Json = {"type": "sphere", "center": given["position"]}
    if given["shape"] == "sphere":
        made["radius"] = given["radius"]
    else:
        moved = mi.ScalarTransform4f().translate(given["position"])
        turned = moved.rotate([0, 1, 0], given["rotation"][1])
        halves = [side / 2 for side in given["size"]]
        made = {"type": "cube", "to_world": turned.scale(halves)}
    if around:
        made["exterior"] = medium(around)
    if "ior" in material:
        indices = {
            "int_ior": material["ior"],
            "ext_ior": (around or {}).get("ior", 1.0),
        }
        bsdf = {"type": "dielectric", **indices}
        return {**made, "bsdf": bsdf, "interior": medium(material)}
    if material["emissive"][0]:
        made["glow"] = {"type": "area", "radiance": rgb(material["emissive"])}
    return {**made, "bsdf": {"type": "diffuse", "reflectance": rgb(material["color"])}}


def by_mitsuba(scene: Json, inside: dict[str, str]) -> Any:
    """`inside` names the object that each object, or the camera, lies in."""
    objects, camera = scene["objects"], scene["camera"]
    around = {name: objects[outer]["material"] for name, outer in inside.items()}
    aimed = mi.ScalarTransform4f().look_at(
        camera["position"], camera["target"], [0, 1, 0]
    )
    film = {"type": "hdrfilm", "width": SIDE, "height": SIDE}
    sensor = {"type": "perspective", "fov": camera["fov"], "to_world": aimed}
    sensor["film"] = {**film, "rfilter": {"type": "box"}}
    if "camera" in around:
        sensor["medium"] = medium(around["camera"])
    made = {
        "type": "scene",
        "way": {"type": "volpath" if inside else "path", "rr_depth": 12},
        "camera": sensor,
        "sky": {"type": "constant", "radiance": rgb(scene["environment"]["color"])},
        **{name: shape(given, around.get(name)) for name, given in objects.items()},
    }
    return np.array(mi.render(mi.load_dict(made), spp=2048))


def cases() -> Iterator[tuple[str, Json, dict[str, str]]]:
    def scene(eye: list[float], sky: float, objects: Json) -> Json:
        return {
            "size": [SIDE, SIDE],
            "camera": {"position": eye, "target": [0, 0, 0], "fov": 37},
            "environment": {"color": [sky] * 3},
            "render": {"mode": "trace", "samples": 256, "tonemap": "none"},
            "objects": objects,
        }

    cornell = {
        "floor": box([0, -1.05, 0], [2.2, 0.1, 2], matte(WHITE)),
        "ceiling": box([0, 1.05, 0], [2.2, 0.1, 2], matte(WHITE)),
        "back": box([0, 0, -1.05], [2.2, 2.2, 0.1], matte(WHITE)),
        "left": box([-1.05, 0, 0], [0.1, 2, 2], matte([0.63, 0.065, 0.05])),
        "right": box([1.05, 0, 0], [0.1, 2, 2], matte([0.14, 0.45, 0.091])),
        "short": box([0.335, -0.7, 0.38], [0.6, 0.6, 0.6], matte(WHITE), -17),
        "tall": box([-0.33, -0.4, -0.28], [0.6, 1.2, 0.6], matte(WHITE), 18),
        "panel": box([0, 1, 0], [0.46, 0.02, 0.38], matte([0, 0, 0], 17)),
    }
    yield "cornell", scene([0, 0, 3.9], 0, cornell), {}

    nested = {
        "floor": box([0, -0.85, 0], [6, 0.1, 6], matte([0.6, 0.4, 0.2])),
        "wall": box([0, 0.2, -1.8], [1.2, 2, 0.1], matte([0.1, 0.2, 0.6])),
        "panel": box([-2, 2.5, 0], [2, 0.1, 2], matte([0, 0, 0], 3)),
        "block": box([0, 0, 0], [1.5, 1.5, 1.5], glass(1.5, [0.8, 0.95, 0.9]), 25),
        "water": ball([0, 0, 0], 0.6, glass(1.33, [0.9, 0.5, 0.3])),
        "bubble": ball([0.2, 0.15, 0], 0.25, glass(1.0)),
        "bead": ball([-0.25, -0.2, 0.1], 0.15, matte([0.8, 0.8, 0.2])),
    }
    inside = {"water": "block", "bubble": "water", "bead": "water"}
    yield "nested", scene([0.4, 0.9, 3.4], 0.5, nested), inside
    within = {**inside, "camera": "block"}
    yield "immersed", scene([0.75, 0.65, 0.3], 0.5, nested), within


def main(folder: Path, wanted: str) -> None:
    for name, scene, inside in (case for case in cases() if wanted in case[0]):
        (folder / f"traced-{name}.json").write_text(json.dumps(scene) + "\n")
        blocks = by_mitsuba(scene, inside).reshape(SIDE // 8, 8, SIDE // 8, 8, 3)
        mi.Bitmap(blocks.mean(axis=(1, 3))).write(str(folder / f"traced-{name}.exr"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "".join(sys.argv[2:]))
