-- A million triangles of rolling ground, seen by a camera or swept by a lidar.
local side, heights = 708, {}
for row = 1, side do
  heights[row] = {}
  for column = 1, side do heights[row][column] = math.sin(row / 23) * math.cos(column / 31) + 0.2 * math.sin(row * column / 900) end
end
set("objects.hills", { heightfield = { heights = heights, size = { 100, 100 } } })
set("duration", 0.5)
set("camera", { position = { 0, 4, 0 }, target = { 0, 0, -20 } })
set("lidars.roof", { position = { 0, 4, 0 }, channels = 64, columns = 2048 })
