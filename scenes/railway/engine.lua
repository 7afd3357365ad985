-- A tank engine and two coaches. It faces south, and its front is at its origin.
local parts = require("parts")
local function box(position, size, material) return parts.box(position, size, material, "engine") end
local function rod(position, radius, length, axis, material) return parts.rod(position, radius, length, axis, material, "engine") end
local function paint(color, roughness) return { color = color, roughness = roughness, weathering = { puddles = 0 } } end
local black, green, red = paint("#141416", 0.42), paint("#14452c", 0.28), paint("#8c1710", 0.4)
local brass, steel = { color = "#d8a84e", metallic = 1, roughness = 0.25 }, { color = "#b0b0b0", metallic = 1, roughness = 0.35 }

set("objects.engine", { position = { 0, 0, -20 } })
box({ 0, 1.3, -4.4 }, { 2.6, 0.1, 8.8 }, black)
box({ 0, 0.95, -4.4 }, { 1.25, 0.6, 8.6 }, black)
box({ 0, 1.1, 0 }, { 2.6, 0.46, 0.1 }, red)
rod({ 0, 2.35, -1.2 }, 0.8, 1.3, "z", black)
rod({ 0, 2.35, -3.9 }, 0.76, 4.2, "z", green)
parts.add("sphere", { 0, 2.35, -0.56 }, { radius = 0.66, scale = { 1, 1, 0.25 }, material = black, parent = "engine" })
rod({ 0, 2.35, -0.35 }, 0.05, 0.16, "z", steel)
box({ 0, 1.55, -1.2 }, { 1.1, 0.5, 1.2 }, black)
for _, z in ipairs { -1.9, -3.2, -4.5, -5.8 } do rod({ 0, 2.35, z }, 0.772, 0.06, "z", brass) end
rod({ 0, 3.45, -1.15 }, 0.21, 0.8, "y", black)
rod({ 0, 3.85, -1.15 }, 0.27, 0.1, "y", brass)
parts.add("capsule", { 0, 3.1, -3.4 }, { radius = 0.33, height = 1.1, material = brass, parent = "engine" })
box({ 0, 1.95, -7.3 }, { 2.5, 1.2, 2.8 }, green)
box({ 0, 3.05, -6.05 }, { 2.3, 1.1, 0.06 }, green)
box({ 0, 3.05, -7.9 }, { 2.3, 1.1, 0.06 }, green)
box({ 0, 3.65, -7 }, { 2.55, 0.1, 2.3 }, black)
for _, side in ipairs { -1, 1 } do
  box({ side * 0.98, 1.9, -4.3 }, { 0.55, 1.1, 3.2 }, green)
  rod({ side * 0.75, 3.25, -6.02 }, 0.2, 0.04, "z", brass)
  rod({ side * 0.75, 3.25, -6 }, 0.16, 0.04, "z", paint("#05080a", 0.05))
  rod({ side * 0.87, 1.1, 0.25 }, 0.08, 0.45, "z", black)
  rod({ side * 0.87, 1.1, 0.48 }, 0.21, 0.04, "z", steel)
  rod({ side * 1, 0.9, -1.3 }, 0.3, 0.9, "z", black)
  rod({ side * 0.86, 2.75, -3.2 }, 0.018, 5.2, "z", steel)
  box({ side * 0.88, 0.75, -4.6 }, { 0.04, 0.1, 3.5 }, steel)
  for _, z in ipairs { -2.9, -4.6, -6.3 } do
    rod({ side * 0.74, 0.96, z }, 0.66, 0.12, "x", steel)
    rod({ side * 0.76, 0.96, z }, 0.58, 0.12, "x", red)
    rod({ side * 0.78, 0.96, z }, 0.14, 0.16, "x", black)
  end
end

for index, place in ipairs { { -0.85, 1.55, -0.15 }, { 0.85, 1.55, -0.15 }, { 0, 3.3, -0.55 } } do
  local name = "headlight" .. index
  set("objects." .. name, { parent = "engine", position = place })
  parts.rod({ 0, 0, -0.13 }, 0.16, 0.26, "z", black, name)
  parts.rod({ 0, 0, 0 }, 0.125, 0.02, "z", { color = "#ffffff", roughness = 0.1, emissive = "#fff0d8", emissive_strength = 2000 }, name)
  set("lights." .. name, {
    type = "spot", beam = "high", parent = name, housing = name, position = { 0, 0, 0.03 }, direction = { 0, -0.03, 1 },
    temperature = 4300, intensity = 9000, range = 110, radius = 0.1, shadows = true, dusk = true, glare = 1.5,
  })
end

for coach = 0, 1 do
  local middle = -16.2 - coach * 14.6
  box({ 0, 2.3, middle }, { 2.6, 2.1, 14 }, paint("#5c1a18", 0.3))
  box({ 0, 0.95, middle }, { 2, 0.7, 13 }, black)
  parts.add("cylinder", { 0, 3.33, middle }, {
    radius = 1.32, height = 14.1, scale = { 1, 1, 0.35 }, rotation = { 90, 0, 0 }, material = paint("#77777a", 0.6), parent = "engine",
  })
  for bay = -4, 4 do
    box({ 0, 2.65, middle + bay * 1.45 }, { 2.62, 0.75, 1 }, { color = "#0a0d10", roughness = 0.08, emissive = "#ffc880", emissive_strength = 10 })
  end
end

set("emitters.chimney", {
  type = "steam", parent = "engine", position = { 0, 3.9, -1.15 }, rate = 170, lifetime = 6, speed = 7, growth = 1.25, size = 0.45,
  radius = 0.12, spread = 16,
})
for index, side in ipairs { -1, 1 } do
  set("emitters.cylinder" .. index, {
    type = "steam", parent = "engine", position = { side * 1.1, 0.65, -0.9 }, direction = { side, -0.05, 0.4 }, rate = 160, lifetime = 1.6,
    speed = 2.5, size = 0.12, growth = 1.1, opacity = 0.12, terminal_velocity = 0.5,
  })
end
