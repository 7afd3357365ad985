capture { name = "fair", set = { ["weather.clouds"] = { cumulus = 0.3, cirrus = 0.3 }, ["sky.sun"] = { azimuth = 300, elevation = 12 } } }
capture { name = "mist", set = { weather = { visibility = 300, fog = { height = 20 } }, ["sky.sun"] = { azimuth = 340, elevation = 12 } } }
capture { name = "snow", set = { weather = "snow" } }
capture { name = "night", set = { weather = "night_clear" } }
capture {
  name = "storm",
  set = { weather = { preset = "storm", lightning = { strikes = { { time = 0, position = { 260, 0, -1700 } } } } } },
}
