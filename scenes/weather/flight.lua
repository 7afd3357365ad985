-- Down from the hills to the road, as a clear afternoon turns into a storm.
require("place")
set("size", { 854, 480 })
set("sky", { sun = { azimuth = 245, elevation = 26 }, rate = 8 })
set("weather.clouds.cumulus", 0.15)
set("weather.lightning", { azimuth = 0, spread = 30, strikes = { { time = 5.5, position = { 260, 0, -1700 } } } })
weather.transition { to = "storm", start = 0.75, duration = 4.25, ease = "in-out" }

camera.path {
  { time = 0, position = { -14, 13, 34 }, target = { 0, 9, -40 } },
  { time = 3, position = { -2.5, 4, 15 }, target = { 0, 6.5, -34 } },
  { time = 6, position = { 1.2, 1.7, 6 }, target = { 0, 5.5, -30 } },
  ease = "out",
}

capture { name = "flight" }
capture { name = "hero", time = 5.5, size = { 1280, 720 }, set = { quality = "high" } }
