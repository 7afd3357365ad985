capture { name = "dawn", time = 0.75, size = { 1600, 900 } }
capture { name = "gathering", time = 4.9, size = { 800, 450 } }
capture { name = "downpour", time = 7.5, size = { 800, 450 } }
