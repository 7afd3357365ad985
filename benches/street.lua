-- A town of `args.lamps` street lamps at night in fog, eight of them with shadows, and one moving car.
local lamps = tonumber(args.lamps or 1000)
local per_street = math.ceil(math.sqrt(lamps * 2.5) / 2) * 2
local steel, wall = { color = "#3a3d42", roughness = 0.5 }, { color = "#8a7a68", roughness = 0.9 }

set("weather", { preset = "night_clear", visibility = 250, glow = 2 })
set("render.exposure", 0.06)
set("ground", { color = "#4a4a4e", checker = "#47474b", height = 0 })
set("camera", { position = { 1.5, 1.8, 12 }, target = { 0, 3, -30 }, fov = 46 })

for index = 0, lamps - 1 do
  local street, along = index // per_street, index % per_street
  local middle, side = (street + 1) // 2 * 40 * (street % 2 * 2 - 1), along % 2 * 2 - 1
  local x, z = middle + side * 5, -along * 8
  set("objects.post" .. index, { shape = "cylinder", radius = 0.07, height = 6, position = { x + side * 0.5, 3, z }, material = steel })
  set("lights.lamp" .. index, {
    type = "spot", position = { x, 6, z }, temperature = 2700, intensity = 1200, inner_angle = 45, outer_angle = 75, range = 25,
    shadows = index < 8, glare = 1,
  })
  if along % 4 < 2 then
    set("objects.house" .. index, { shape = "box", size = { 12, 9, 26 }, position = { middle + side * 15, 4.5, z }, material = wall })
  end
end

set("objects.car", { shape = "box", size = { 1.8, 1.3, 4.2 }, material = { color = "#8c1c14", roughness = 0.3 } })
animate("objects.car.position", { { 0, { -2, 0.8, -14 } }, { 1, { -2, 0.8, -4 } } })
