camera.orbit { elevation = 18, from = -20, to = 40, duration = 1, ease = "in-out" }

animate("objects.ball.position", {
  { 0, { 0, 0.5, 0 }, ease = "out" },
  { 0.5, { 0, 0.9, 0 }, ease = "in" },
  { 1, { 0, 0.5, 0 } },
})

capture { name = "hero", time = 0 }
capture { name = "bounce", start = 0, duration = 1, size = { 640, 360 } }
