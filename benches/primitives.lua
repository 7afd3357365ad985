-- 200 primitives on a plane under one light, with no shadows, from an orbit: a robot's view of a table.
set("up", "z")
set("quality", "fast")
set("render.shadows", false)
set("environment", { color = { 0.3, 0.3, 0.3 } })
set("lights.sun", { type = "directional", direction = { -0.4, 0.45, -0.8 }, intensity = 2 })
set("output", { format = "npy", aovs = { "depth", "id" } })
set("objects.floor", { shape = "plane", size = { 20, 20 } })
for index = 0, 199 do
  local a, b, c = table.unpack(random.uniform({ 0.08, 0.08, 0.08 }, { 0.2, 0.2, 0.2 }))
  local object = ({
    { shape = "box", size = { 2 * a, 2 * b, 2 * c } },
    { shape = "sphere", radius = a, segments = args.segments },
    { shape = "cylinder", radius = a, height = 2 * b, segments = args.segments },
    { shape = "capsule", radius = a, height = 2 * (a + b), segments = args.segments },
  })[index % 4 + 1]
  object.position, object.rotation = random.uniform({ -4, -4, 0.2 }, { 4, 4, 0.2 }), { 0, 0, random.uniform(0, 360) }
  object.material = { color = random.uniform({ 0.1, 0.1, 0.1 }, { 1, 1, 1 }) }
  set("objects.item" .. index, object)
end
set("camera.fov", 45)
camera.orbit { target = { 0, 0, 0 }, radius = 11, elevation = 35, from = 30, to = 30 + 3 * 24000, duration = 1000 }
