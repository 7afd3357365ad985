local count = 0
local function add(shape, position, fields)
  count = count + 1
  fields.shape, fields.position = shape, position
  set("objects.part" .. count, fields)
end
local function box(position, size, material, rotation) add("box", position, { size = size, material = material, rotation = rotation }) end
local function between(least, most) return least + (most - least) * math.random() end
local plaster, white = { color = "#e2ddd2", roughness = 0.95 }, { color = "#ecebe6", roughness = 0.45 }
local oak, brass = { color = "#8d6238", roughness = 0.4 }, { color = "#d9b26a", metallic = 1, roughness = 0.2 }
local function cloth(color) return { color = color, roughness = 1, sheen_color = color, sheen_roughness = 0.6 } end

-- The window is in the west wall.
box({ 0, -0.11, 0 }, { 5.4, 0.2, 6.4 }, { color = "#2a1c10" })
box({ 0, 2.9, 0 }, { 5.4, 0.2, 6.4 }, plaster)
box({ 2.6, 1.4, 0 }, { 0.2, 2.8, 6.4 }, plaster)
box({ 0, 1.4, 3.1 }, { 5.4, 2.8, 0.2 }, plaster)
box({ 0, 1.4, -3.1 }, { 5.4, 2.8, 0.2 }, { color = "#a9b8ad", roughness = 0.95 })
box({ -2.6, 0.35, 0 }, { 0.2, 0.7, 6.4 }, plaster)
box({ -2.6, 2.6, 0 }, { 0.2, 0.4, 6.4 }, plaster)
for _, side in ipairs { -1, 1 } do box({ -2.6, 1.55, side * 2.2 }, { 0.2, 1.7, 2 }, plaster) end
for _, z in ipairs { -1.17, -0.39, 0.39, 1.17 } do box({ -2.62, 1.55, z }, { 0.06, 1.7, 0.06 }, white) end
for _, y in ipairs { 0.74, 1.9, 2.37 } do box({ -2.62, y, 0 }, { 0.055, 0.06, 2.4 }, white) end
box({ -2.5, 0.7, 0 }, { 0.22, 0.04, 2.6 }, white)
box({ 0, 0.06, -2.99 }, { 5, 0.12, 0.02 }, white)
box({ -2.49, 0.06, 0 }, { 0.02, 0.12, 6 }, white)

for row = 0, 27 do
  local start = -3 - between(0, 1.5)
  while start < 3 do
    local from, to, tone = math.max(start, -3), math.min(start + 1.8, 3), between(0.8, 1.15)
    box({ -2.5 + (row + 0.5) * 5 / 28, -0.01, (from + to) / 2 }, { 5 / 28 - 0.003, 0.02, math.max(to - from - 0.003, 0.001) },
      { color = { 0.42 * tone, 0.25 * tone, 0.12 * tone }, roughness = between(0.24, 0.3) })
    start = start + 1.8
  end
end
add("cylinder", { 0.2, 0.006, -1.1 }, { radius = 1.15, height = 0.012, material = cloth("#cfc6b4") })

local blue = cloth("#39597a")
box({ 0.1, 0.25, -2.5 }, { 2.2, 0.24, 0.86 }, blue)
box({ 0.1, 0.6, -2.85 }, { 2.2, 0.6, 0.2 }, blue)
for _, side in ipairs { -1, 1 } do
  box({ 0.1 + side * 1.1, 0.38, -2.5 }, { 0.18, 0.5, 0.9 }, blue)
  add("capsule", { 0.1 + side * 1.1, 0.62, -2.5 }, { radius = 0.1, height = 0.94, rotation = { 90, 0, 0 }, material = blue })
  box({ 0.1 + side * 0.5, 0.44, -2.42 }, { 0.98, 0.14, 0.72 }, blue)
  for _, z in ipairs { -2.15, -2.85 } do add("cylinder", { 0.1 + side * 1.05, 0.065, z }, { radius = 0.025, height = 0.13, material = oak }) end
end
add("sphere", { -0.62, 0.68, -2.6 }, { radius = 0.24, scale = { 1, 0.9, 0.42 }, rotation = { -20, 20, 0 }, material = cloth("#c9862c") })

add("cylinder", { 0.2, 0.41, -1.1 }, { radius = 0.5, height = 0.035, material = oak })
for leg = 0, 2 do
  local place = vec(0.33, 0.2, 0):rotated({ 0, 1, 0 }, leg * 120) + vec(0.2, 0, -1.1)
  add("cylinder", place, { radius = 0.02, height = 0.4, material = oak })
end
add("sphere", { 0.05, 0.538, -1.05 }, { radius = 0.11, material = { color = "#f0f0f0", metallic = 1, roughness = 0.03 } })
add("capsule", { 0.38, 0.55, -1.25 }, { radius = 0.065, height = 0.27, material = { color = "#b3402a", roughness = 0.12 } })

box({ 0.1, 1.72, -2.985 }, { 1.5, 0.9, 0.03 }, brass)
box({ 0.1, 1.72, -2.975 }, { 1.42, 0.82, 0.02 }, { color = "#eef2f0", metallic = 1, roughness = 0, reflection = "planar" })

for _, x in ipairs { -2.3, -1.45 } do box({ x, 0.95, -2.83 }, { 0.03, 1.9, 0.3 }, white) end
for shelf = 0, 5 do
  local y, x = 0.08 + shelf * 0.365, -2.27
  box({ -1.875, y, -2.83 }, { 0.82, 0.025, 0.3 }, white)
  while shelf < 5 and x < between(-1.75, -1.52) do
    local width, height = between(0.025, 0.05), between(0.19, 0.29)
    box({ x + width / 2, y + 0.012 + height / 2, -2.82 }, { width, height, 0.19 }, { color = { between(0.03, 0.5), between(0.03, 0.3), between(0.02, 0.3) }, roughness = 0.7 })
    x = x + width + 0.002
  end
end

for _ = 1, 30 do
  local x, z, height = -between(35, 90), between(-110, 20), between(7, 13)
  for tier = 0, 4 do
    add("cone", { x, height * (0.25 + 0.14 * tier), z }, {
      radius = height * (0.2 - 0.033 * tier), height = height * 0.36, material = { color = "#35502f", roughness = 1 },
    })
  end
end
