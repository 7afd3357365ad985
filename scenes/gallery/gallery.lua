set("objects.arm.rotation", { 0, 35, 0 })

capture { name = "hero" }

capture {
  name = "overlays",
  set = {
    overlays = {
      title = { type = "text", text = "Overlays", font_size = 34, position = { 28, 22 }, fill = "#16171b", fill_opacity = 0.85 },
      note = {
        type = "text", anchor = "bottom-right", position = { 28, 22 }, wrap = 330, font_size = 17, align = "right",
        fill = "#16171b", fill_opacity = 0.85,
        text = "Labels follow points and objects. Guides pass behind whatever stands in front of them.",
      },
      orb = { type = "label", at = { 0.25, 1.15, 0.25 }, text = "metallic 1, roughness 0.2", offset = { 70, -70 } },
      lamp = { type = "label", at = "bulb", text = "point light", offset = { -70, 130 } },
      chosen = { type = "outline", object = "piece1" },
      behind = { type = "xray", object = "piece4" },
      box = { type = "bounds", object = "piece6" },
      grid = { type = "grid", length = 4.8, spacing = 0.6, color = "#20242c" },
      axes = { type = "axes", object = "piece2", length = 0.6 },
      pointer = { type = "arrow", from = { 170, 200 }, to = "piece5", width = 3, color = "#ffffff" },
      dial = { type = "arc", at = { 1200, 72 }, radius = 36, angles = { 0, 270 }, width = 8, color = "#3d6fd1" },
      hub = { type = "disc", at = { 1200, 72 }, radius = 22, fill = "#16171b" },
    },
  },
}

local function only(name)
  local objects = {}
  for other in pairs(get("objects")) do objects[other] = other ~= name and null or nil end
  return objects
end

capture {
  name = "roughness",
  size = { 250, 250 },
  set = {
    objects = only("orb"), lights = null, camera = null, ["objects.orb.position"] = { 0, 0.52, 0 },
    ["output.sheet"] = { setting = "objects.orb.material.roughness", values = { 0, 0.2, 0.4, 0.6, 1 }, columns = 5 },
  },
}

capture {
  name = "cutout",
  size = { 640, 360 },
  set = {
    background = "transparent", ["ground.shadow_catcher"] = true, ["camera.fov"] = 36,
    output = { format = "png", crop = { padding = 8 } },
  },
}

local finishes = {
  { color = "#a3120e", metallic = 0.7, roughness = 0.45, clearcoat = 1 },
  { color = "#1c0f33", roughness = 1, sheen_color = "#b18cff", sheen_roughness = 0.5 },
  { color = "#f3c9a8", metallic = 1, roughness = 0.25, anisotropy = 0.7 },
  { color = "#707070", metallic = 1, roughness = 0.15, iridescence = 1, iridescence_ior = 1.8 },
  { color = "#ffffff", roughness = 0, transmission = 1, thickness = 1, dispersion = 0.6 },
  { color = "#ffffff", roughness = 0.25, transmission = 1, thickness = 1, attenuation_color = "#8fe0c0", attenuation_distance = 1 },
  { color = "#e3b598", subsurface = "#ff5030" },
  { color = "#3d6fd1", roughness = 0.3, shading = "toon", toon_steps = 3 },
}
local balls = only()
for index, material in ipairs(finishes) do
  local column, row = (index - 1) % 4, (index - 1) // 4
  balls["ball" .. index] = { shape = "sphere", position = { column * 1.3 - 1.95, 0.5, row * 2.4 - 1.2 }, material = material }
end

capture {
  name = "materials",
  set = { objects = balls, lights = null, camera = { position = { 0, 4.6, 8.6 }, target = { 0, 0.35, 0.15 }, fov = 21 } },
}
