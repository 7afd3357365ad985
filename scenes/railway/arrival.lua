animate("objects.engine.position", { { 0, { 0, 0, -62 } }, { 8, { 0, 0, -8 } } }, { ease = "out" })
