capture { name = "lit", aovs = { "id", "shadow", "ao" }, set = { budgets = { triangles = 20000, passes = 60 } } }
capture { name = "studio", set = { lights = null, environment = null, ["render.tonemap"] = "agx" } }
capture { name = "glass", set = { ["objects.orb.material"] = { metallic = 0, opacity = 0.4 }, quality = "fast" } }
capture { name = "cutout", set = { background = "transparent", ["ground.shadow_catcher"] = true } }
capture {
  name = "annotated",
  set = {
    overlays = {
      label = { type = "label", at = "orb", text = "Orb", font_size = 11, offset = { 30, -30 } },
      outline = { type = "outline", object = "piece1", width = 2 },
      xray = { type = "xray", object = "piece4" },
      bounds = { type = "bounds", object = "piece6" },
    },
  },
}
