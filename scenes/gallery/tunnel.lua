for index, time in ipairs { 1.25, 4, 6.6 } do
  capture { name = "tunnel" .. index, time = time }
end
