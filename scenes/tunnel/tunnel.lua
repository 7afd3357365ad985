local LENGTH = 90

local function slab(name, size, position, material)
  set("objects." .. name, { shape = "box", size = size, position = position, material = material })
end

local concrete, paint = { color = { 0.3, 0.29, 0.27 }, roughness = 0.85 }, { color = { 0.75, 0.75, 0.7 }, roughness = 0.7 }
slab("road", { 10, 0.2, 600 }, { 0, -0.1, -200 }, { color = { 0.07, 0.07, 0.075 }, roughness = 0.75 })
slab("roof", { 13, 1.6, LENGTH }, { 0, 5.8, -LENGTH / 2 }, concrete)
for side = -1, 1, 2 do
  local name = side < 0 and "left" or "right"
  slab(name .. "_wall", { 1.5, 5, LENGTH }, { side * 5.75, 2.5, -LENGTH / 2 }, concrete)
  slab(name .. "_kerb", { 0.9, 0.18, 600 }, { side * 4.55, 0.09, -200 }, concrete)
  slab(name .. "_line", { 0.14, 0.01, 600 }, { side * 3.7, 0.005, -200 }, paint)
end
for dash = 0, 50 do
  slab("dash" .. dash, { 0.14, 0.01, 3 }, { 0, 0.005, 60 - dash * 8 }, paint)
end
for bay = 1, LENGTH // 6 - 1 do
  slab("rib" .. bay, { 10, 0.35, 0.4 }, { 0, 4.83, -6 * bay + 3 }, concrete)
  for side = -1, 1, 2 do
    local name = side < 0 and "left" or "right"
    local place = { side * 3.6, 4.55, -6 * bay }
    slab(name .. "_lamp" .. bay, { 0.25, 0.08, 0.9 }, place, { emissive = { 1, 0.6, 0.25 }, emissive_strength = 4000 })
    set("lights." .. name .. bay, {
      type = "spot", position = { place[1], 4.45, place[3] }, temperature = 2600, intensity = 2200, outer_angle = 85, inner_angle = 40, range = 16,
    })
  end
end

animate("camera.position", { { 0, { 1.8, 1.3, 40 } }, { 10, { 1.8, 1.3, -140 } } })
set("camera.rotation", { 2, 0, 0 })
