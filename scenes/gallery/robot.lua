capture { name = "rover", time = 3, sensor = "camera" }
capture { name = "panorama", time = 3, sensor = "around", set = { ["cameras.around.size"] = { 1280, 640 } } }
