-- Shorthands for building from shapes.
local parts, count = {}, 0

function parts.add(shape, position, fields)
  count = count + 1
  fields.shape, fields.position = shape, position
  set("objects.part" .. count, fields)
  return "part" .. count
end

function parts.box(position, size, material, parent, rotation)
  return parts.add("box", position, { size = size, material = material, parent = parent, rotation = rotation })
end

-- `axis` is "x", "y" or "z".
function parts.rod(position, radius, length, axis, material, parent)
  local rotation = ({ x = { 0, 0, 90 }, z = { 90, 0, 0 } })[axis]
  return parts.add("cylinder", position, { radius = radius, height = length, rotation = rotation, material = material, parent = parent })
end

function parts.matte(color) return { color = color, roughness = 0.9 } end

return parts
