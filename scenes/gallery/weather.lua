local function sheet(name, size, columns, setting, values, labels, settings)
  settings["output.sheet"] = { setting = setting, values = values, labels = labels, columns = columns }
  capture { name = name, size = size, set = settings }
end

local presets = { "clear", "hazy", "overcast", "fog", "rain", "heavy_rain", "snow", "storm", "night_clear", "night_rain" }
sheet("presets", { 640, 360 }, 2, "weather", presets, presets, {})

local hours, times = { "05:55", "06:35", "07:30", "12:30", "17:45", "18:25", "18:55", "19:20", "23:00" }, {}
for index, hour in ipairs(hours) do times[index] = "2026-03-29T" .. hour .. "+01:00" end
sheet("day", { 426, 240 }, 3, "sky.time", times, hours, {
  sky = { time = times[1], latitude = 46.5, longitude = 8 },
  ["weather.clouds"] = { cumulus = 0.12, cirrus = 0.2 },
  camera = { position = { 9, 1.8, -17 }, target = { -14, 6.5, -28 }, fov = 56 },
})

local genera = {
  "cumulus", "towering_cumulus", "cumulonimbus", "stratus", "stratocumulus", "nimbostratus", "altocumulus", "altostratus", "cirrus",
}
local covers, skies = { 0.35, 0.3, 0.25, 0.85, 0.7, 1, 0.55, 0.95, 0.4 }, {}
for index, genus in ipairs(genera) do skies[index] = { [genus] = covers[index] } end
sheet("clouds", { 426, 240 }, 3, "weather.clouds", skies, genera, {
  ["sky.sun"] = { azimuth = 260, elevation = 30 },
  camera = { position = { 0, 2, -660 }, target = { 0, 48, -760 }, fov = 55 },
})

capture {
  name = "storm",
  set = { weather = { preset = "storm", lightning = { strikes = { { time = 0, position = { 260, 0, -1700 } } } } } },
}

capture {
  name = "mist",
  set = {
    ["sky.sun"] = { azimuth = 38, elevation = 7 },
    weather = { visibility = 900, clouds = { altocumulus = 0.3 }, fog = { height = 20, noise = 0.7, ground = { density = 0.025 } } },
    camera = { position = { -2, 5, 12 }, target = { 1, 5, -40 } },
  },
}

local night = { weather = { preset = "night_rain", visibility = 500 } }
for index = 0, 4 do
  night["lights.lamp" .. index] = {
    type = "spot", parent = "bulb" .. index, color = "#ffc58a", intensity = 1500, inner_angle = 30, outer_angle = 65, range = 40,
  }
  night["objects.bulb" .. index .. ".material"] = { emissive = "#ffc58a", emissive_strength = 400 }
end
capture { name = "lamps", set = night }
