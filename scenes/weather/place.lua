-- A country road that runs north, past a shelter and a farm, toward wooded hills.
local count = 0
local function add(shape, position, fields)
  count = count + 1
  fields.shape, fields.position = shape, position
  set("objects.part" .. count, fields)
  return "part" .. count
end
local function box(position, size, material, rotation)
  return add("box", position, { size = size, material = material, rotation = rotation })
end
local function between(least, most) return least + (most - least) * math.random() end
local function matte(color) return { color = color, roughness = 0.9 } end
local function living(color) return { color = color, roughness = 1, weathering = { wetness = 0.45, puddles = 0 } } end

local paint, steel = { color = "#d9d6cc", roughness = 0.6 }, { color = "#44484d", metallic = 1, roughness = 0.45 }
add("plane", { 0, 0.01, -580 }, { size = { 8, 1200 }, material = matte("#55545a") })
for _, side in ipairs { -1, 1 } do
  box({ side * 5.2, 0.04, -130 }, { 2.4, 0.12, 300 }, matte("#99948b"))
  add("plane", { side * 3.7, 0.014, -580 }, { size = { 0.12, 1200 }, material = paint })
end
for dash = -2, 40 do add("plane", { 0, 0.014, -dash * 8 }, { size = { 0.12, 3 }, material = paint }) end

local function house(x, z, width, length, height, wall, roof)
  box({ x, height / 2, z }, { width, height, length }, matte(wall))
  local gable = width / math.sqrt(2)
  box({ x, height, z }, { gable, gable, length - 0.02 }, matte(wall), { 0, 0, 45 })
  for _, side in ipairs { -1, 1 } do
    local slope = { x + side * (width / 4 + 0.2), height + width / 4 - 0.1, z }
    box(slope, { gable + 0.75, 0.16, length + 0.8 }, { color = roof, roughness = 0.7 }, { 0, 0, -45 * side })
    local glass = { color = "#10151a", roughness = 0.08 }
    box({ x + side * width / 4, height * 0.55, z + length / 2 }, { 1.2, 1.4, 0.06 }, paint)
    box({ x + side * width / 4, height * 0.55, z + length / 2 }, { 1, 1.2, 0.1 }, glass)
    for bay = -1, 1 do
      box({ x + side * width / 2, height * 0.55, z + bay * length / 3.3 }, { 0.06, 1.4, 1.2 }, paint)
      box({ x + side * width / 2, height * 0.55, z + bay * length / 3.3 }, { 0.1, 1.2, 1 }, glass)
    end
  end
  box({ x + 1, height + width / 2, z - 1 }, { 0.7, 1.8, 0.7 }, matte("#7b5142"))
end
house(-14, -30, 7, 11, 3.6, "#8e2f25", "#3a3a3e")
house(16, -52, 8, 12, 4.2, "#e3dccb", "#7d4434")
house(-17, -84, 8, 16, 4, "#c9a45c", "#46403c")

-- The ground under the shelter stays dry.
box({ 5.9, 2.55, -9 }, { 3.2, 0.1, 5 }, { color = "#2d5d7c", roughness = 0.4 })
box({ 7.2, 1.3, -9 }, { 0.08, 2.4, 4.6 }, matte("#86623f"))
box({ 6.85, 0.55, -9 }, { 0.45, 0.06, 3.6 }, matte("#a07a4e"))
for _, z in ipairs { -6.8, -11.2 } do add("cylinder", { 4.9, 1.3, z }, { radius = 0.045, height = 2.5, material = steel }) end
add("sphere", { -4.9, 0.6, -5 }, { radius = 0.5, material = { color = "#f2f2f2", metallic = 1, roughness = 0.04 } })
for _, z in ipairs { -2.5, -4.5 } do
  add("cone", { 3.1, 0.36, z }, { radius = 0.16, height = 0.7, material = { color = "#f2570f", roughness = 0.4 } })
end

for index = 0, 4 do
  local z = -14 - index * 26
  add("cylinder", { -4.6, 3, z }, { radius = 0.06, height = 6, material = steel })
  box({ -3.9, 6, z }, { 1.5, 0.08, 0.1 }, steel)
  box({ -3.2, 5.98, z }, { 0.6, 0.1, 0.26 }, steel)
  set("objects.bulb" .. index, { shape = "sphere", radius = 0.11, position = { -3.2, 5.88, z }, material = { color = "#ffffff" } })
end

local function spruce(x, z, height, tiers)
  local green = living { between(0.018, 0.035), between(0.045, 0.075), between(0.02, 0.03) }
  add("cylinder", { x, height * 0.1, z }, { radius = height * 0.02, height = height * 0.2, material = matte("#4a382b") })
  for tier = 0, tiers - 1 do
    local share = tier / tiers
    add("cone", { x, height * (0.16 + 0.66 * share + 0.45 / tiers ^ 0.6), z }, {
      radius = height * 0.2 * (1 - 0.8 * share), height = height * 0.9 / tiers ^ 0.6, material = green,
    })
  end
end
for _ = 1, 26 do
  local side = math.random() < 0.5 and -1 or 1
  spruce(side * between(23, 60), -between(45, 170), between(9, 16), 6)
end
for _ = 1, 150 do
  local side = math.random() < 0.5 and -1 or 1
  spruce(side * between(14, 330), -between(190, 620), between(12, 22), 2)
end

for index = 1, 16 do
  local distance = 1800 + index * 650
  local height = distance * between(0.02, 0.05)
  local place = vec(0, -height * 1.5, -distance):rotated({ 0, 1, 0 }, (index * 0.618 % 1 - 0.5) * 130)
  local scale = { distance * between(0.25, 0.45), height * 2.5, distance * 0.2 }
  add("sphere", place, { radius = 1, scale = scale, material = living("#3d5232") })
end
