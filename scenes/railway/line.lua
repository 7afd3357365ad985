-- A track that runs north, with a platform, a station house and lamps that come on at dusk.
local parts = require("parts")
local add, box, rod, matte = parts.add, parts.box, parts.rod, parts.matte
local function between(least, most) return least + (most - least) * math.random() end
local iron, cream = { color = "#22302a", roughness = 0.45 }, { color = "#ddd3b8", roughness = 0.6 }
local function dry(color) return { color = color, roughness = 1, weathering = { wetness = 0.5, puddles = 0 } } end

box({ 0, 0.03, -200 }, { 4.2, 0.1, 520 }, dry("#67625b"))
for _, x in ipairs { -0.72, 0.72 } do
  box({ x, 0.24, -200 }, { 0.07, 0.14, 520 }, { color = "#9a9590", metallic = 1, roughness = 0.28, weathering = { puddles = 0 } })
end
for z = -150, 30, 0.7 do box({ 0, 0.12, z }, { 2.5, 0.12, 0.24 }, dry { between(0.05, 0.09), between(0.035, 0.05), 0.025 }) end

box({ 5.2, 0.4, -35 }, { 6.8, 0.8, 110 }, matte("#77736c"))
for z = -89.4, 19.5, 1.2 do
  local grey = between(0.3, 0.42)
  box({ 2.1, 0.79, z }, { 0.7, 0.06, 1.18 }, matte { grey, grey * 0.96, grey * 0.88 })
end
set("decals.edge", { position = { 2.75, 0.8, -35 }, size = { 0.14, 110 }, depth = 0.2, color = "#d8b020", opacity = 0.85 })
for index = 1, 24 do
  set("decals.stain" .. index, {
    position = { between(3, 8), 0.8, between(-40, 8) }, size = { between(0.6, 2.2), between(0.8, 3) }, depth = 0.2,
    round = true, edge_fade = 1, color = "#2a2824", opacity = between(0.2, 0.5),
  })
end

box({ 11.5, 3.3, -22 }, { 6, 6.6, 22 }, matte("#8a4a36"))
box({ 11.5, 6.6, -22 }, { 4.24, 4.24, 21.9 }, matte("#8a4a36"), nil, { 0, 0, 45 })
for _, side in ipairs { -1, 1 } do
  box({ 11.5 + side * 1.7, 8.05, -22 }, { 5, 0.16, 23 }, { color = "#34373c", roughness = 0.6 }, nil, { 0, 0, -45 * side })
end
box({ 6.6, 4.35, -22 }, { 4.2, 0.1, 22 }, cream, nil, { 0, 0, 6 })
box({ 4.55, 3.98, -22 }, { 0.05, 0.36, 22 }, cream)
for bay = -2, 2 do
  local z = -22 + bay * 4.4
  rod({ 5.2, 2.5, z }, 0.07, 3.4, "y", iron)
  box({ 8.48, 2.6, z }, { 0.1, 1.9, 1.3 }, cream)
  local pane = box({ 8.42, 2.6, z }, { 0.02, 1.7, 1.1 }, { color = "#101418", roughness = 0.1, emissive = "#ffc478", emissive_strength = 14 })
  box({ 8.4, 2.6, z }, { 0.03, 1.7, 0.05 }, cream)
  box({ 8.4, 2.9, z }, { 0.03, 0.05, 1.1 }, cream)
  set("lights.window" .. bay + 2, {
    type = "rectangle", position = { 8.36, 2.6, z }, direction = { -1, 0, 0 }, size = { 1.1, 1.7 }, luminance = 30, temperature = 3000,
    range = 9, dusk = true, housing = pane,
  })
end

local function bench(x, z)
  for slat = 0, 2 do
    box({ x + slat * 0.14, 1.25, z }, { 0.11, 0.035, 1.9 }, { color = "#7a5230", roughness = 0.55 })
    box({ x + 0.4 + slat * 0.02, 1.42 + slat * 0.14, z }, { 0.035, 0.11, 1.9 }, { color = "#7a5230", roughness = 0.55 })
  end
  for _, side in ipairs { -0.8, 0.8 } do
    box({ x, 1.02, z + side }, { 0.05, 0.44, 0.05 }, iron)
    box({ x + 0.43, 1.27, z + side }, { 0.05, 0.95, 0.05 }, iron)
  end
end
bench(7, -2.2)
bench(7.6, -15.4)
for z = -10, 16, 0.35 do box({ 8.5, 1.4, z }, { 0.03, 1.2, 0.1 }, cream) end
box({ 8.53, 1.7, 3 }, { 0.04, 0.08, 26.2 }, cream)

local lamps = 0
local function lamp(x, base, z, shadows)
  lamps = lamps + 1
  local name, top = "lantern" .. lamps, base + 4
  rod({ x, base + 2, z }, 0.045, 4.1, "y", iron)
  rod({ x, base + 0.45, z }, 0.085, 0.9, "y", iron)
  local reach = x > 0 and -0.7 or 0.7
  rod({ x + reach / 2, top + 0.02, z }, 0.022, 0.75, "x", iron)
  set("objects." .. name, { position = { x + reach, top - 0.1, z } })
  add("cone", { 0, 0.04, 0 }, { radius = 0.27, height = 0.16, material = iron, parent = name })
  add("sphere", { 0, -0.08, 0 }, { radius = 0.085, parent = name, material = { emissive = "#ffdcaa", emissive_strength = 900 } })
  set("lights." .. name, {
    type = "spot", parent = name, housing = name, position = { 0, -0.1, 0 }, temperature = 3600, intensity = 420, radius = 0.08,
    inner_angle = 35, outer_angle = 80, range = 22, shadows = shadows, dusk = true, glare = 2,
  })
end
for _, z in ipairs { -3, -38, -51, -64, -77, 10 } do lamp(6.3, 0.8, z, z > -40) end
for z = -8, -150, -14 do lamp(-3.4, 0, z, z > -40) end

rod({ -9, 6, -17 }, 0.09, 12, "y", iron)
local flood = box({ -8.8, 12, -17 }, { 0.3, 0.3, 0.5 }, { color = "#202020", emissive = "#d8e8ff", emissive_strength = 300 })
set("lights.flood", {
  type = "spot", position = { -8.6, 12, -17 }, target = { 1, 5, -19 }, temperature = 9000, intensity = 1500, inner_angle = 15, outer_angle = 48,
  range = 50, radius = 0.15, shadows = true, housing = flood, dusk = true, glare = 1.5,
})

rod({ -2.4, 2.4, -30 }, 0.06, 4.8, "y", iron)
box({ -2.4, 4.9, -30 }, { 0.36, 0.8, 0.2 }, iron)
add("sphere", { -2.4, 5.08, -29.88 }, { radius = 0.09, material = { emissive = "#ff1c08", emissive_strength = 200 } })
set("lights.signal", { type = "point", position = { -2.4, 5.08, -29.8 }, color = "#ff1c08", intensity = 30, range = 10, glare = 3 })

for _ = 1, 110 do
  local x, z, height = (math.random() < 0.6 and -1 or 1) * between(17, 90), between(-260, 0), between(8, 17)
  local green = dry { between(0.018, 0.035), between(0.045, 0.075), between(0.02, 0.03) }
  rod({ x, height * 0.1, z }, height * 0.02, height * 0.2, "y", matte("#4a382b"))
  for tier = 0, 5 do
    add("cone", { x, height * (0.31 + 0.11 * tier), z }, { radius = height * (0.2 - 0.027 * tier), height = height * 0.31, material = green })
  end
end
