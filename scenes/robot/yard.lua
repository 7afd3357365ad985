-- Crates, drums and cones either side of the rover's path, and trees beyond them.
for index = 1, 36 do
  local side, along = index % 2 * 2 - 1, random.uniform(-4, 14)
  local place = { along, along * along / 14 + side * random.uniform(1.4, 6) }
  if place[2] < 0 and along < 3 then place[2] = place[2] + 9 end
  local kind = ({
    { class = "crate", shape = "box", size = { 0.8, 0.6, 0.7 }, material = { color = "#a67c4a", roughness = 0.8 } },
    { class = "drum", shape = "cylinder", radius = 0.29, height = 0.88, material = { color = random.choice { "#1f4f9c", "#9c2a1f" }, roughness = 0.35 } },
    { class = "cone", shape = "cone", radius = 0.17, height = 0.5, material = { color = "#ff5a10" } },
  })[index % 3 + 1]
  kind.position, kind.rotation = { place[1], place[2], (kind.height or 0.7) / 2 }, { 0, 0, random.uniform(0, 90) }
  set("objects." .. kind.class .. index, kind)
end

local ring = {}
for index = 1, 70 do
  local radius = random.uniform(26, 42)
  ring[index] = { radius * math.cos(index * 2.4), radius * math.sin(index * 2.4) }
end
set("scatter.trees", { plant = "broadleaf", list = ring, class = "tree" })
