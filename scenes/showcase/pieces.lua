-- A ring of shapes in every finish.
local pieces = {
  { shape = "sphere", radius = 0.3, lift = 0.3, material = { color = "#b5271d", roughness = 0.12 } },
  { shape = "box", size = { 0.5, 0.5, 0.5 }, lift = 0.25, material = { color = "#2c5f9e", roughness = 0.5 } },
  { shape = "cone", radius = 0.28, height = 0.75, lift = 0.375, material = { color = "#fad0c0", metallic = 1, roughness = 0.35 } },
  { shape = "sphere", radius = 0.3, lift = 0.3, material = { color = "#f2f2f2", metallic = 1, roughness = 0.04 } },
  { shape = "capsule", radius = 0.2, height = 0.85, lift = 0.425, material = { color = "#2f8a6b", roughness = 0.3 } },
  { shape = "cylinder", radius = 0.24, height = 0.6, lift = 0.3, material = { color = "#e9b23a", roughness = 0.6 } },
  {
    shape = "sphere", radius = 0.3, lift = 0.3,
    material = { color = "#efeae0", roughness = 0.25, checker = { color = "#22252b", squares = { 12, 6 } } },
  },
}

for index, piece in ipairs(pieces) do
  local angle = 360 * (index - 0.35) / #pieces
  piece.position = vec(0, piece.lift, 1.7):rotated({ 0, 1, 0 }, angle)
  piece.rotation, piece.lift = { 0, angle + 20, 0 }, nil
  set("objects.piece" .. index, piece)
end
