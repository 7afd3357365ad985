-- A pond in a clearing, with a track beside it.
local g = graph
local clearing = g.distance { center = { -5, -25 } } + g.fbm { size = 40, octaves = 3 } * 18

set("terrain", {
  shape = g.fbm { size = 110, octaves = 7, gain = 0.45 } * 3 + g.smoothstep(clearing, 60, 500) * 60,
  size = { 2000, 2000 },
  layers = { forest = { mask = g.smoothstep(clearing, 56, 66) } },
  paths = { track = { points = { { 30, 50 }, { 27, 10 }, { 36, -25 }, { 30, -70 }, { 55, -140 } }, width = 2.4 } },
})
set("water.pond", { center = { -14, -26 }, radius = 24, depth = 2.5 })
set("scatter", {
  spruces = { plant = "conifer", density = 0.02 },
  beeches = { plant = "broadleaf", density = 0.006 },
  lone = { plant = "broadleaf", list = { { 42, -16 } } },
  bushes = { plant = "bush", density = 0.015 },
  stones = { plant = "rock", shore = { -2, 0.4 }, density = 0.3, scale = { 0.1, 1 } },
  kerb = { plant = "rock", path = { along = "track", spacing = 3, offset = 1.7 }, scale = { 0.2, 0.6 } },
  meadow = "grass",
  flowers = { plant = "flower", density = 1.5 },
})
set("weather", { wind = 1.8, clouds = { cumulus = 0.1, cirrus = 0.3 } })
set("camera", { on_terrain = true, fov = 48 })

capture {
  name = "forest",
  set = { ["sky.sun"] = { azimuth = 255, elevation = 26 }, camera = { position = { 27.5, 1.7, 16 }, target = { 36, 6, -40 } } },
}

capture {
  name = "pond",
  set = { ["sky.sun"] = { azimuth = 235, elevation = 42 }, camera = { position = { -12, 2.6, -3 }, target = { -14, 0, -24 }, fov = 55 } },
}
