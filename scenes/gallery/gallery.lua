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
