capture { name = "station", time = 5.4, set = { ["camera.fov"] = 46, ["camera.target"] = { 1.2, 4.2, -20 } } }

capture {
  name = "plume",
  time = 2.9,
  set = {
    weather = { preset = "clear", visibility = 20000, glow = 0, wetness = 0, puddles = 0, clouds = { cirrus = 0.25 } },
    sky = { time = "2026-09-09T13:40+01:00", latitude = 46.5, longitude = 8 },
    render = { exposure = { ev100 = 13.9 }, tonemap = "neutral" },
    camera = { position = { -12.5, 1.9, -19.5 }, target = { 0, 5.2, -37 }, fov = 44 },
  },
}
