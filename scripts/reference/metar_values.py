"""Prints what python-metar reads in each line of a file, as JSON in metres and seconds.

A report that it refuses in strict mode is null. Usage: metar_values.py reports.txt
"""

import json
import sys
from pathlib import Path
from typing import Any

from metar import Metar


def measure(quantity: Any, *unit: str) -> float | None:
    return None if quantity is None else float(quantity.value(*unit))


def values(text: str) -> dict[str, object] | None:
    try:
        # A month with every day, so that the result does not depend on today's date.
        report = Metar.Metar(text, month=1, year=2024, strict=True)
    except Metar.ParserError:
        return None
    return {
        "wind_speed": measure(report.wind_speed, "MPS"),
        "wind_gust": measure(report.wind_gust, "MPS"),
        "wind_direction": measure(report.wind_dir),
        "visibility": measure(report.vis, "M"),
        "layers": [[cover, measure(base, "M"), t] for cover, base, t in report.sky],
    }


def main() -> None:
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        if line.strip():
            print(json.dumps(values(line)))


if __name__ == "__main__":
    main()
