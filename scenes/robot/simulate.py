"""Drives `cavok stream` from a simulation: the rover steers away from what its depth camera sees.

Usage: python simulate.py [STEPS]. It needs cavok on the PATH, and writes into out/.
"""

import array
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

SECONDS_A_STEP = 0.1  # The scene's `fps` is 10.
SPEED = 0.8


class Cavok:
    """A long-lived renderer. Each step sends the settings that changed."""

    def __init__(self, *arguments: str) -> None:
        self.process = subprocess.Popen(
            ["cavok", "stream", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def step(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Waits for the next frame, and gives the report entry of each capture."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps(changes), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        answer = json.loads(line or '{"error": "cavok has ended"}')
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return {entry["capture"]: entry for entry in answer["captures"]}

    def close(self) -> None:
        self.process.communicate()


def middle_row(entry: dict[str, Any]) -> list[float]:
    """Of the depths, as `numpy.load` would give them. 0 is the sky."""
    width, height = entry["size"]
    data = Path(entry["files"]["depth"]).read_bytes()[-4 * width * height :]
    return list(array.array("f", data)[height // 2 * width :][:width])


def main(steps: int) -> None:
    scene = str(Path(__file__).with_name("scene.json"))
    flags = "--capture front --quality fast --set playback=null --set output.truth_format=npy"
    cavok = Cavok(scene, *flags.split())
    x = y = heading = rolled = 0.0
    for _ in range(steps):
        rover = {
            "position": [x, y, 0],
            "rotation": [0, 0, math.degrees(heading)],
            "joints_si": {"wheels": rolled / 0.17},
        }
        depths = middle_row(cavok.step({"objects.rover": rover})["front"])
        halves = depths[: len(depths) // 2], depths[len(depths) // 2 :]
        left, right = (min(depth or math.inf for depth in half) for half in halves)
        print(
            f"at {x:.2f}, {y:.2f}: {left:.2f} m free on the left, {right:.2f} m right"
        )
        heading += (1 / right - 1 / left) * SECONDS_A_STEP
        rolled += SPEED * SECONDS_A_STEP
        x += SPEED * SECONDS_A_STEP * math.cos(heading)
        y += SPEED * SECONDS_A_STEP * math.sin(heading)
    cavok.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
