-- A lamp circles inside the ring while the camera glides in.
animate("objects.arm.rotation", { { 0, { 0, -60, 0 } }, { 2, { 0, 90, 0 } } })

camera.path {
  { time = 0, position = { -3.6, 3.4, 6.4 }, target = { 0, 0.3, 0 } },
  { time = 1, position = { -0.6, 2.6, 6.2 }, target = { 0, 0.35, 0 } },
  { time = 2, position = { 2.2, 2.1, 5.2 }, target = { 0, 0.4, 0 } },
  ease = "in-out",
}

capture { name = "hero", time = 1.2, set = { quality = "high" } }
capture { name = "flight", size = { 854, 480 } }
