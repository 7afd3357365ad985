capture { name = "glass" }
