-- Along the shore of a mountain lake, as a still dawn turns into a storm.
local LEVEL = get("water.lake.level")

--- Where the lake's southern shore crosses some x, or so many metres south of that.
---@param x number
---@param inland number
---@return number[]
local function shore(x, inland)
  local z = 100
  while terrain.height(x, z) > LEVEL do z = z - 0.25 end
  return { x, z + inland }
end

set("scatter.sentinels", {
  plant = "conifer", scale = { 0.8, 1.15 },
  list = { shore(165, 4), shore(171, 7), shore(179, 4), shore(170, 15), shore(188, 7), shore(196, 16), shore(205, 6) },
})

set("sky", { sun = { azimuth = 174, elevation = 7 }, rate = 6 })
set("weather", {
  visibility = 45000, wind = { speed = 0.8, direction = 290 },
  clouds = { cumulus = { cover = 0.1, base = 1700 }, cirrus = 0.3 },
  lightning = { azimuth = 0, spread = 30, strikes = { { time = 7.5, position = { -50, 30, -1500 } } } },
})
weather.transition { to = { preset = "storm", visibility = 9000, rain = 20, clouds = { cumulonimbus = { base = 1300 } } }, start = 1, duration = 6, ease = "in-out" }

local x, z = table.unpack(shore(140, 11))
set("camera", { on_terrain = true, fov = 50 })
camera.path {
  { time = 0, position = { x, 2.1, z }, target = { 520, 110, -1500 } },
  { time = 8, position = { x + 3, 2.6, z - 4 }, target = { 440, 120, -1500 } },
}
