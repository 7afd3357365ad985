"""Prints where pvlib puts the sun, and PyEphem the moon and a star, without refraction.

Usage: ephemeris_values.py [rows] > tests/data/ephemeris.csv
"""

import math
import random
import sys
from datetime import UTC, datetime

import ephem
import pandas
import pvlib

COLUMNS = (
    "unix_time,latitude,longitude,sun_azimuth,sun_elevation,"
    "moon_azimuth,moon_elevation,moon_illuminated,"
    "star_azimuth,star_elevation,star_right_ascension,star_declination"
)
# These move too slowly for their proper motion to matter.
STARS = ("Betelgeuse", "Canopus", "Deneb", "Polaris", "Spica", "Antares", "Acrux")
FIRST, LAST = (int(datetime(y, 1, 1, tzinfo=UTC).timestamp()) for y in (1950, 2101))


def positions(time: int, latitude: float, longitude: float, name: str) -> list[float]:
    moment = datetime.fromtimestamp(time, UTC)
    times = pandas.DatetimeIndex([moment])
    sun = pvlib.solarposition.spa_python(times, latitude, longitude, delta_t=None)
    observer = ephem.Observer()
    observer.lat, observer.lon = math.radians(latitude), math.radians(longitude)
    observer.date, observer.pressure = moment.replace(tzinfo=None), 0
    moon, star = ephem.Moon(observer), ephem.star(name, observer)
    return [
        *sun[["azimuth", "elevation"]].iloc[0],
        *map(math.degrees, (moon.az, moon.alt)),
        moon.moon_phase,
        *map(math.degrees, (star.az, star.alt, star._ra, star._dec)),
    ]


def main() -> None:
    chance = random.Random(1)
    print(COLUMNS)
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 200):
        time = chance.randrange(FIRST, LAST)
        latitude, longitude = (round(chance.uniform(-n, n), 4) for n in (90, 180))
        values = positions(time, latitude, longitude, chance.choice(STARS))
        print(time, *(f"{v:.4f}" for v in (latitude, longitude, *values)), sep=",")


if __name__ == "__main__":
    main()
