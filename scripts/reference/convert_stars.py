"""Packs d3-celestial's stars as data/README.md describes.

Usage: convert_stars.py stars.8.json stars.bin
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

FAINTEST = 6.5
SUN_COLOUR_INDEX = 0.65


def angle_code(degrees: float) -> int:
    return round(degrees / 360 * 65536) % 65536


def record(star: dict[str, Any]) -> bytes:
    ascension, declination = star["geometry"]["coordinates"]
    magnitude = star["properties"]["mag"]
    colour_index = float(star["properties"]["bv"] or SUN_COLOUR_INDEX)
    return struct.pack(
        "<HHBB",
        angle_code(ascension),
        angle_code(declination),
        round((magnitude + 1.5) * 30),
        round((colour_index + 0.5) * 50),
    )


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    stars = json.loads(source.read_bytes())["features"]
    visible = [star for star in stars if star["properties"]["mag"] <= FAINTEST]
    visible.sort(key=lambda star: star["properties"]["mag"])
    target.write_bytes(b"".join(map(record, visible)))


if __name__ == "__main__":
    main()
