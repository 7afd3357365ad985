local TOP = 0.75

for plank = -5, 5 do
  set("objects.plank" .. plank + 5, {
    shape = "box", size = { 0.136, 0.04, 2.4 }, position = { plank * 0.14, TOP - 0.02, -0.5 },
    material = { color = { 0.2 + 0.06 * math.random(), 0.09, 0.035 }, roughness = 0.75, specular = 0.15 },
  })
end

--- A profile of radii and heights, turned about the vertical.
local function turned(profile)
  local positions, indices, sides = {}, {}, 48
  for row, point in ipairs(profile) do
    for side = 0, sides - 1 do
      local angle = side / sides * 2 * math.pi
      table.insert(positions, { point[1] * math.cos(angle), point[2], -point[1] * math.sin(angle) })
      if row > 1 then
        local here, beside = (row - 1) * sides + side, (row - 1) * sides + (side + 1) % sides
        table.move({ here - sides, beside - sides, beside, here - sides, beside, here }, 1, 6, #indices + 1, indices)
      end
    end
  end
  return { positions = positions, indices = indices, smooth = true }
end

local profile = { { 0.036, 0 }, { 0.038, 0.004 }, { 0.037, 0.012 }, { 0.031, 0.016 }, { 0.031, 0.021 }, { 0.022, 0.031 },
  { 0.015, 0.05 }, { 0.012, 0.074 }, { 0.023, 0.078 }, { 0.023, 0.082 }, { 0.011, 0.086 } }
for step = 2, 12 do
  table.insert(profile, { 0.022 * math.sin(step / 12 * math.pi) + 1e-5, 0.105 - 0.022 * math.cos(step / 12 * math.pi) })
end
local pawn = turned(profile)
local finishes = {
  { color = { 0.95, 0.68, 0.3 }, metallic = 1, roughness = 0.22 },
  { color = "#e8e0d0", roughness = 0.3, clearcoat = 1 },
  { color = "#a01818", roughness = 0.3, clearcoat = 1 },
}
for index, place in ipairs { { 0, 0 }, { -0.14, 0.34 }, { 0.17, -0.3 }, { -0.2, -0.45 }, { 0.42, -0.8 }, { -0.5, -1 }, { 0.06, -1.3 } } do
  set("objects.pawn" .. index, { mesh = pawn, position = { place[1], TOP, place[2] }, material = finishes[(index - 1) % 3 + 1] })
end

set("objects.ball", { shape = "sphere", radius = 0.028, material = { color = "#1560d0", roughness = 0.25, clearcoat = 1 } })
animate("objects.ball.position", { { 0, { 0.8, TOP + 0.028, 0.05 } }, { 0.5, { -0.5, TOP + 0.028, 0.05 } } })

for line, ends in ipairs { { -5, -7, 5, -10 }, { -7, -12, 3, -6 } } do
  local points = {}
  for bulb = 0, 24 do
    local along = bulb / 24
    local point = { ends[1] + (ends[3] - ends[1]) * along, 2.9 - 4.4 * along * (1 - along), ends[2] + (ends[4] - ends[2]) * along }
    table.insert(points, point)
    set(("objects.bulb%d_%d"):format(line, bulb), {
      shape = "sphere", radius = 0.025, position = { point[1], point[2] - 0.03, point[3] },
      material = { color = { 0, 0, 0 }, emissive = { 1, 0.5, 0.16 }, emissive_strength = 60000 },
    })
  end
  set("objects.wire" .. line, { helper = { type = "line", points = points, color = "#101010", width = 1 } })
end
