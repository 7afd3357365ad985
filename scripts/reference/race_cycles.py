"""Times cavok's path tracer and Blender's Cycles to equal error, both without denoising.

Usage: race_cycles.py CAVOK PEER_PY CORPUS WORK_FOLDER

PEER_PY renders a job with Cycles. Each renderer's error is the root mean square difference from its own converged
picture, in the displayed values under AgX. cavok's time for Cycles' error is interpolated between its runs.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

SIZE = [480, 270]
SAMPLES = 64
CONVERGED = 768
# The middle of each model, and the camera's distance from that.
MODELS = {
    "DamagedHelmet/DamagedHelmet.glb": ([0, 0, 0], 3.6),
    "FlightHelmet/FlightHelmet.gltf": ([0, 0.36, 0], 1.25),
    "Suzanne/Suzanne.gltf": ([0, 0, 0], 3.6),
}
CAVOK, PEER, CORPUS, WORK = (Path(name).resolve() for name in sys.argv[1:])
MAP = str(CORPUS / "hdri/aircraft_workshop_01_1k.hdr")
Renderer = Callable[[str, int, Path], list[Any]]


def cycles(model: str, samples: int, out: Path) -> list[Any]:
    target, radius = MODELS[model]
    orbit = {"target": target, "radius": radius, "azimuth": 30, "elevation": 10}
    view = {"size": SIZE, "frames": 1, "fov": 35, "effects": False, "orbit": orbit}
    job = {"model": str(CORPUS / "gltf" / model), "hdri": MAP, "samples": samples}
    (out / "job.json").write_text(json.dumps(job | view))
    return [sys.executable, PEER, "cycles", out / "job.json", out]


def cavok(model: str, samples: int, out: Path) -> list[Any]:
    target, radius = MODELS[model]
    around, above = np.radians([30, 10])
    way = np.array([np.sin(around), np.tan(above), np.cos(around)]) * np.cos(above)
    trace = {"denoise": False} | ({"noise": 0} if samples == CONVERGED else {})
    render = {"mode": "trace", "samples": samples, "trace": trace, "tonemap": "agx"}
    scene = {
        "size": SIZE,
        "seed": samples,
        "camera": {
            "position": list(target + radius * way),
            "target": target,
            "fov": 35,
        },
        "environment": {"map": MAP},
        "objects": {"model": {"model": str(CORPUS / "gltf" / model)}},
        "render": render | {"dither": False},
    }
    (out / "scene.json").write_text(json.dumps(scene))
    return [CAVOK, "render", out / "scene.json", "-o", out / "0000.png"]


def run(renderer: Renderer, model: str, samples: int) -> tuple[float, Any]:
    """The seconds of the whole process, and the picture. A converged one is made only once."""
    out = WORK / f"{Path(model).stem}-{renderer.__name__}-{samples}"
    out.mkdir(parents=True, exist_ok=True)
    began = time.perf_counter()
    if samples != CONVERGED or not (out / "0000.png").exists():
        subprocess.run(renderer(model, samples, out), check=True, capture_output=True)
    seconds = time.perf_counter() - began
    return seconds, np.asarray(Image.open(out / "0000.png").convert("RGB"), np.float64)


def measure(renderer: Renderer, model: str, samples: int) -> tuple[float, float]:
    converged = run(renderer, model, CONVERGED)[1]
    seconds, picture = run(renderer, model, samples)
    return seconds, float(np.sqrt(np.mean((picture - converged) ** 2)))


for name in MODELS:
    their_time, their_error = measure(cycles, name, SAMPLES)
    runs = np.array([measure(cavok, name, count) for count in (128, 64, 32, 16, 8)])
    times, errors = np.log(runs.T)
    ours = np.exp(np.interp(np.log(their_error), errors, times, left=np.nan))
    print(
        f"{Path(name).stem}: error {their_error:.2f} of 255 takes Cycles {their_time:.1f} s",
        f"and cavok {ours:.1f} s: {their_time / ours:.2f}x. Runs: {runs.round(2).tolist()}",
    )
