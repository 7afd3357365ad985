-- The table `random`. Every draw comes from `math.random`, which is seeded anew for each frame.
random = {}

function random.uniform(low, high)
  if low == nil then return math.random() end
  if high == nil then error("random.uniform: expected a least and a greatest value", 2) end
  if type(low) ~= "table" then return low + (high - low) * math.random() end
  local values = {}
  for index, least in ipairs(low) do values[index] = random.uniform(least, high[index]) end
  return #values == 3 and vec(values) or values
end

function random.log_uniform(low, high)
  return math.exp(random.uniform(math.log(low), math.log(high)))
end

-- Box and Muller 1958.
function random.normal(mean, deviation)
  local size = math.sqrt(-2 * math.log(1 - math.random()))
  return (mean or 0) + (deviation or 1) * size * math.cos(2 * math.pi * math.random())
end

function random.integer(low, high) return math.random(low, high) end
function random.chance(probability) return math.random() < (probability or 0.5) end

function random.choice(items, weights)
  if #items == 0 then error("random.choice: the list is empty", 2) end
  if weights == nil then return items[math.random(#items)] end
  if #weights ~= #items then error("random.choice: expected a weight for each item", 2) end
  local total = 0
  for _, weight in ipairs(weights) do total = total + weight end
  local left = total * math.random()
  for index, weight in ipairs(weights) do
    left = left - weight
    if left < 0 then return items[index] end
  end
  error("random.choice: no weight is above 0", 2)
end

function random.shuffled(items)
  local copy = table.move(items, 1, #items, 1, {})
  for last = #copy, 2, -1 do
    local other = math.random(last)
    copy[last], copy[other] = copy[other], copy[last]
  end
  return copy
end

function random.direction()
  local height, angle = random.uniform(-1, 1), random.uniform(0, 2 * math.pi)
  local across = math.sqrt(1 - height * height)
  return vec(across * math.cos(angle), height, across * math.sin(angle))
end

-- Shoemake 1992.
function random.orientation()
  local share, first, second = math.random(), random.uniform(0, 2 * math.pi), random.uniform(0, 2 * math.pi)
  local a, b = math.sqrt(1 - share), math.sqrt(share)
  return { a * math.sin(first), a * math.cos(first), b * math.sin(second), b * math.cos(second) }
end

function random.color()
  return string.format("#%06x", math.random(0, 0xffffff))
end
