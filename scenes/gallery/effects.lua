local TIME = 0.25

--- `cells` alternates a label and the settings under `setting`. The first cell has none.
local function sheet(name, setting, columns, cells, more)
  local values, labels = { {} }, { "off" }
  for index = 1, #cells, 2 do
    table.insert(labels, cells[index])
    table.insert(values, cells[index + 1])
  end
  more = more or {}
  more["output.sheet"] = { setting = setting, values = values, labels = labels, columns = columns }
  capture { name = name, time = TIME, size = { 1440 // columns, 810 // columns }, set = more }
end

capture {
  name = "terrace", time = 0.05,
  set = {
    quality = "high", ["camera.aperture"] = 2, ["camera.blades"] = 7,
    render = { bloom = { intensity = 0.025 }, vignette = true, grain = { intensity = 0.008 }, grade = { look = "warm", contrast = 1.1 } },
  },
}
sheet("blur", "camera", 2, {
  "aperture 2", { aperture = 2 },
  "shutter_angle 180", { shutter_angle = 180 },
  "aperture 1.4, blades 5, focus pawn2", { aperture = 1.4, blades = 5, focus = "pawn2" },
})
sheet("glow", "render", 2, {
  "bloom", { bloom = true },
  "bloom with stretch and dirt", { bloom = { stretch = 8, dirt = 1 } },
  "flare", { flare = true },
  "starburst", { starburst = true },
  "shafts", { shafts = true },
})
local grades = { "temperature 10000", { temperature = 10000 }, "saturation, contrast", { saturation = 1.3, contrast = 1.3 },
  "lift, gamma, gain", { lift = { 0, 0.03, 0.1 }, gamma = 1.2, gain = { 1, 0.95, 0.85 } } }
for _, look in ipairs { "vivid", "warm", "cool", "teal_orange", "bleach_bypass", "faded", "sepia", "noir" } do
  table.move({ look, { look = look } }, 1, 2, #grades + 1, grades)
end
sheet("grades", "render.grade", 4, grades)
sheet("finishes", "render", 3, {
  "exposure auto", { exposure = "auto" },
  "vignette", { vignette = { intensity = 0.8 } },
  "aberration", { aberration = { amount = 0.015 } },
  "distortion", { distortion = { amount = 0.3 } },
  "grain", { grain = { intensity = 0.04 } },
  "sharpen", { sharpen = { amount = 1 } },
  "letterbox", { letterbox = true },
  "scale 0.5", { scale = 0.5 },
})
sheet("edges", "render", 3, { "fxaa", { fxaa = true }, "taa", { taa = true } }, { ["render.antialias"] = false })
sheet("filters", "render", 3, {
  "pixelate", { pixelate = { size = 6 } },
  "posterize", { posterize = true },
  "night_vision", { night_vision = { gain = 1 } },
  "thermal", { thermal = { objects = { "pawn1", "ball" } } },
  "scanlines", { scanlines = true },
  "heat_haze", { heat_haze = { amount = 0.006 } },
  "zoom_blur", { zoom_blur = true },
  "passes", { passes = { ink = { shader = "../terrace/ink.wgsl", params = { width = 1, paper = "#f4ecd8" } } } },
})
