"""Writes scenes for cavok, each beside Mitsuba 3's picture of it.

Direct light is an EXR of the means of 8x8 blocks; the rest are PNGs.
Usage: mitsuba_pictures.py tests/data/mitsuba [NAME_PART]
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

mi.set_variant(
    "llvm_ad_rgb"
)  # It needs a recent LLVM, which DRJIT_LIBLLVM_PATH may name.
Json = dict[str, Any]
Image: TypeAlias = NDArray[np.float32]
Vector = tuple[float, float, float]
WHITE: Vector = (0.73, 0.73, 0.73)


@dataclass
class Case:
    name: str
    measure: str
    eye: Vector
    target: Vector
    fov: float
    # Each is a middle, a size, a colour and degrees about Y.
    boxes: list[tuple[Vector, Vector, Vector, float]]
    light: Json
    sky: float = 0.0
    more: Json = field(default_factory=dict)


def rgb(value: Any) -> Json:
    return {"type": "rgb", "value": [float(each) for each in np.ones(3) * value]}


def mitsuba_light(light: Json, folder: Path) -> Json:
    kind, strength = light["type"], light["intensity"]
    if kind == "directional":
        return {
            "type": kind,
            "direction": light["direction"],
            "irradiance": rgb(strength),
        }
    place = light["position"]
    if kind == "point":
        return {"type": kind, "position": place, "intensity": rgb(strength)}
    if kind == "sphere":
        nits = rgb(strength / (np.pi * light["radius"] ** 2))
        glow = {"type": "area", "radiance": nits}
        return {"type": kind, "center": place, "radius": light["radius"], "glow": glow}
    way = np.array(light["direction"])
    up = [0, 1, 0] if way[0] or way[2] else [0, 0, -1]
    aimed = mi.ScalarTransform4f().look_at(place, list(place + way), up)
    if kind == "rectangle":
        width, height = light["size"]
        glow = {"type": "area", "radiance": rgb(strength / (width * height))}
        black = {"type": "diffuse", "reflectance": rgb(0)}
        sized = aimed.scale([width / 2, height / 2, 1])
        return {"type": kind, "to_world": sized, "glow": glow, "bsdf": black}
    angles = {"cutoff_angle": light["outer_angle"], "beam_width": light["inner_angle"]}
    spot = {"type": kind, "to_world": aimed, "intensity": rgb(strength), **angles}
    if "texture" in light:
        # Mitsuba's spot light turns its picture upside down.
        turned = mi.ScalarTransform4f().translate([1, 1, 0]).scale([-1, -1, 1])
        file = str(folder / light["texture"])
        spot["texture"] = {"type": "bitmap", "filename": file, "to_uv": turned}
    return spot


def by_mitsuba(case: Case, size: list[int], folder: Path) -> Image:
    deep = case.measure == "flip"
    film = {"type": "hdrfilm", "width": size[0], "height": size[1]}
    scene: Json = {
        "type": "scene",
        "way": {
            "type": "path",
            "max_depth": 14 if deep else 2,
            "hide_emitters": not deep,
        },
        "camera": {
            "type": "perspective",
            "fov": case.fov,
            "fov_axis": "y",
            "to_world": mi.ScalarTransform4f().look_at(
                case.eye, case.target, [0, 1, 0]
            ),
            "film": {**film, "rfilter": {"type": "box"}},
            "sampler": {"type": "multijitter", "sample_count": 256},
        },
        "light": mitsuba_light(case.light, folder),
    }
    if case.sky:
        scene["sky"] = {"type": "constant", "radiance": rgb(case.sky)}
    for index, (middle, sides, color, turn) in enumerate(case.boxes):
        placed = mi.ScalarTransform4f().translate(middle).rotate([0, 1, 0], turn)
        bsdf = {"type": "diffuse", "reflectance": rgb(color)}
        if case.measure == "glossy":
            bsdf = {"type": "roughconductor", "distribution": "ggx", "alpha": 0.09}  # type: ignore[dict-item]
        sized = placed.scale([side / 2 for side in sides])
        scene[f"box{index}"] = {"type": "cube", "to_world": sized, "bsdf": bsdf}
    loaded, seeds = mi.load_dict(scene), range(32 if deep else 8)
    pictures = [np.array(mi.render(loaded, seed=seed)) for seed in seeds]
    return np.asarray(np.mean(pictures, axis=0), dtype=np.float32)


def for_cavok(case: Case, size: list[int]) -> Json:
    def box(middle: Vector, sides: Vector, color: Vector, turn: float) -> Json:
        material = {"color": color, "shading": "lambert"}
        if case.measure == "glossy":
            material = {"color": [1, 1, 1], "metallic": 1, "roughness": 0.3}  # type: ignore[dict-item]
        placed = {"position": middle, "size": sides, "rotation": [0, turn, 0]}
        return {"shape": "box", "material": material, **placed}

    objects = {f"box{index}": box(*each) for index, each in enumerate(case.boxes)}
    return {
        "size": size,
        "quality": "high",
        "camera": {"position": case.eye, "target": case.target, "fov": case.fov},
        "environment": {"color": [case.sky] * 3},
        "lights": {"light": {"shadows": True, **case.light}},
        "render": {
            "ao": case.measure == "flip",
            "reflections": False,
            "tonemap": "none",
        },
        **case.more,
        "objects": objects | case.more.get("objects", {}),
    }


def cases() -> Iterator[Case]:
    floor = [((0.0, -0.5, 0.0), (40.0, 1.0, 40.0), WHITE, 0.0)]
    lamp = {"position": [0, 1.5, -2], "intensity": 6}
    spot = {
        "type": "spot",
        "direction": [0.2, -1, 0.6],
        "inner_angle": 59.9,
        "outer_angle": 60,
    }
    leaning = {"type": "rectangle", "direction": [0.3, -0.5, 1], "size": [2, 1]}
    lights = {
        "directional": {
            "type": "directional",
            "direction": [0.5, -0.6, 0.3],
            "intensity": 3,
        },
        "point": {"type": "point", **lamp},
        "spot": {**spot, **lamp},
        "projector": {**spot, **lamp, "texture": "slide.png"},
        "rectangle": {**leaning, **lamp},
        "half-sunk-rectangle": {
            **leaning,
            **lamp,
            "position": [0, 0.2, -3.5],
            "shadows": False,
        },
        "sphere": {"type": "sphere", "radius": 0.6, **lamp},
    }
    for name, light in lights.items():
        yield Case(name, "direct", (0, 1.2, 2), (0, 0, 0), 35, floor, light)
    for name in ["point", "rectangle", "sphere"]:
        yield Case(name, "glossy", (0, 1.2, 2), (0, 0, 0), 35, floor, lights[name])

    def grid(middle: Vector, sides: Vector) -> Json:
        return {"light": {"type": "light", "position": middle, "size": sides}}

    cornell = [
        ((0.0, -1.05, 0.0), (2.2, 0.1, 2.0), WHITE, 0.0),
        ((0.0, 1.05, 0.0), (2.2, 0.1, 2.0), WHITE, 0.0),
        ((0.0, 0.0, -1.05), (2.2, 2.2, 0.1), WHITE, 0.0),
        ((-1.05, 0.0, 0.0), (0.1, 2.0, 2.0), (0.63, 0.065, 0.05), 0.0),
        ((1.05, 0.0, 0.0), (0.1, 2.0, 2.0), (0.14, 0.45, 0.091), 0.0),
        ((0.335, -0.7, 0.38), (0.6, 0.6, 0.6), WHITE, -17.0),
        ((-0.33, -0.4, -0.28), (0.6, 1.2, 0.6), WHITE, 18.0),
    ]
    panel = {"position": [0, 0.99, 0], "size": [0.46, 0.38]}
    light = {"type": "rectangle", "direction": [0, -1, 0], "intensity": 3, **panel}
    glow = {"color": [0, 0, 0], "emissive": [3 / (0.46 * 0.38)] * 3}
    more = {
        "probes": grid((0, 0, 0), (2, 2, 2)),
        "objects": {"panel": {"shape": "plane", "material": glow, **panel}},
    }
    yield Case("cornell", "flip", (0, 0, 3.9), (0, 0, 0), 37, cornell, light, more=more)

    room = [
        ((0.0, -0.1, 0.0), (4.4, 0.2, 5.4), (0.5, 0.33, 0.18), 0.0),
        ((0.0, 2.7, 0.0), (4.4, 0.2, 5.4), WHITE, 0.0),
        ((2.1, 1.3, 0.0), (0.2, 2.6, 5.4), WHITE, 0.0),
        ((0.0, 1.3, 2.6), (4.0, 2.6, 0.2), WHITE, 0.0),
        ((0.0, 1.3, -2.6), (4.0, 2.6, 0.2), (0.45, 0.55, 0.6), 0.0),
        ((-2.1, 0.4, 0.0), (0.2, 0.8, 5.4), WHITE, 0.0),
        ((-2.1, 2.4, 0.0), (0.2, 0.4, 5.4), WHITE, 0.0),
        ((-2.1, 1.5, 1.8), (0.2, 1.4, 1.8), WHITE, 0.0),
        ((-2.1, 1.5, -1.8), (0.2, 1.4, 1.8), WHITE, 0.0),
        ((0.5, 0.3, -1.9), (1.8, 0.6, 0.8), (0.15, 0.25, 0.5), 0.0),
        ((-1.5, 0.9, -2.25), (0.8, 1.8, 0.4), (0.6, 0.5, 0.35), 0.0),
    ]
    sun = {"type": "directional", "direction": [0.8, -0.6, -0.25], "intensity": 24}
    more = {"probes": grid((0, 1.3, 0), (4, 2.6, 5))}
    yield Case("room", "flip", (1.7, 1.4, 2.2), (-0.8, 1, -1), 58, room, sun, 2.0, more)


def displayed(image: Image) -> Image:
    light = np.clip(image, 0, 1)
    curve = np.where(
        light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055
    )
    return curve.astype(np.float32)


def save(image: Image, file: Path) -> None:
    mi.Bitmap((image * 255 + 0.5).astype(np.uint8)).write(str(file))


def main(folder: Path, wanted: str) -> None:
    across, down = np.meshgrid(np.linspace(0.4, 1, 64), np.linspace(0.4, 1, 64))
    save(
        np.dstack([across, down, across * down]).astype(np.float32),
        folder / "slide.png",
    )
    for case in (case for case in cases() if wanted in case.name):
        size = [192, 192] if case.measure == "flip" else [96, 64]
        name = folder / f"{case.measure}-{case.name}"
        name.with_suffix(".json").write_text(json.dumps(for_cavok(case, size)) + "\n")
        picture = by_mitsuba(case, size, folder)
        if case.measure == "flip":
            save(displayed(picture), name.with_suffix(".png"))
        else:
            blocks = picture.reshape(8, 8, 12, 8, 3).mean(axis=(1, 3))
            mi.Bitmap(blocks).write(str(name.with_suffix(".exr")))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "".join(sys.argv[2:]))
