capture { name = "room" }
