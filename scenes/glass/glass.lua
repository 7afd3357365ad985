local function glass(more)
  local material = { color = { 1, 1, 1 }, roughness = 0, transmission = 1, thickness = 0.05 }
  for key, value in pairs(more) do material[key] = value end
  return material
end

-- Turns a profile of { radius, height }, from the axis around to the axis, about the vertical.
local function lathe(profile, sides, smooth)
  local positions, indices = {}, {}
  for ring, point in ipairs(profile) do
    for side = 0, sides - 1 do
      local angle = side / sides * 2 * math.pi
      positions[#positions + 1] = { point[1] * math.cos(angle), point[2], point[1] * math.sin(angle) }
      if ring > 1 then
        local here, beside = (ring - 1) * sides + side, (ring - 1) * sides + (side + 1) % sides
        for _, index in ipairs { here - sides, here, beside, here - sides, beside, beside - sides } do
          indices[#indices + 1] = index
        end
      end
    end
  end
  return { positions = positions, indices = indices, smooth = smooth }
end

-- Cuts each corner of a profile three times over, which leaves small bevels between straight runs.
local function bevelled(profile, size)
  for _ = 1, 3 do
    local cut = { profile[1] }
    for index = 2, #profile - 1 do
      for _, other in ipairs { profile[index - 1], profile[index + 1] } do
        local x, y = other[1] - profile[index][1], other[2] - profile[index][2]
        local share = math.min(0.25, size / math.sqrt(x * x + y * y))
        cut[#cut + 1] = { profile[index][1] + x * share, profile[index][2] + y * share }
      end
    end
    cut[#cut + 1] = profile[#profile]
    profile = cut
  end
  return profile
end

-- The drink reaches into the tumbler's wall, and the ice into the drink. Priorities say which fills the space.
local tumbler = { { 0, 0 }, { 0.04, 0 }, { 0.048, 0.15 }, { 0.0445, 0.15 }, { 0.037, 0.016 }, { 0, 0.016 } }
local drink = { { 0, 0.014 }, { 0.0385, 0.014 }, { 0.0435, 0.1 }, { 0, 0.1 } }
set("objects.tumbler", {
  mesh = lathe(bevelled(tumbler, 0.0012), 72, true), position = { -0.02, 0.0002, -0.03 }, material = glass { priority = 3 },
})
set("objects.drink", {
  mesh = lathe(bevelled(drink, 0.0003), 72, true), parent = "tumbler",
  material = glass { ior = 1.34, priority = 1, attenuation_color = "#f2a233", attenuation_distance = 0.08 },
})
set("objects.straw", {
  shape = "cylinder", radius = 0.0032, height = 0.2, parent = "tumbler", position = { 0.012, 0.112, 0 }, rotation = { 0, 0, -21 },
  material = { color = "#c8281e", roughness = 0.3 },
})
for index, cube in ipairs { { -0.014, 0.088, 0.012, 25, 40, 15 }, { 0.004, 0.058, -0.017, 60, 10, 35 } } do
  set("objects.ice" .. index, {
    shape = "box", size = { 0.028, 0.028, 0.028 }, parent = "tumbler", position = { cube[1], cube[2], cube[3] },
    rotation = { cube[4], cube[5], cube[6] }, material = glass { ior = 1.31, roughness = 0.12, priority = 2 },
  })
end

set("objects.marble", { shape = "sphere", radius = 0.05, segments = 96, position = { -0.15, 0.05, 0.02 }, material = glass {} })
math.randomseed(4)
for index = 1, 9 do
  local function offset() return (math.random() - 0.5) * 0.05 end
  set("objects.bubble" .. index, {
    shape = "sphere", radius = 0.001 + 0.004 * math.random() ^ 2, parent = "marble", position = { offset(), offset(), offset() },
    material = glass { ior = 1 },
  })
end

set("objects.gem", {
  mesh = lathe({ { 0, 0 }, { 0.024, 0.021 }, { 0.04, 0.035 }, { 0.04, 0.037 }, { 0.033, 0.044 }, { 0.023, 0.049 }, { 0, 0.049 } }, 12),
  position = { 0.085, 0.0003, 0.075 }, rotation = { 41, -25, 0 }, material = glass { ior = 2.42, dispersion = 0.8 },
})
set("objects.frosted", {
  shape = "sphere", radius = 0.045, position = { 0.17, 0.045, -0.07 },
  material = glass { roughness = 0.3, attenuation_color = "#3fb6c9", attenuation_distance = 0.08 },
})
