-- A flight over a meadow toward a lake, in a valley as large as its trees need.
local trees = args.trees or 1e6
local scale = math.sqrt(trees / 1e6)
set("terrain", { shape = "valley", size = { 11000 * scale, 13000 * scale } })
set("water.lake", { center = { 0, -500 }, radius = 380, level = 1 })
set("scatter", { trees = { plant = "conifer", count = trees }, bushes = "bush", rocks = "rock", grass = "grass", flowers = "flower" })
set("sky.sun", { azimuth = 200, elevation = 30 })
set("camera", { on_terrain = true, fov = 50 })
camera.path {
  { time = 0, position = { 140, 2, -105 }, target = { 520, 110, -1500 } },
  { time = 0.5, position = { 141, 2, -110 }, target = { 500, 110, -1500 } },
}
