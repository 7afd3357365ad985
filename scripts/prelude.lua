-- Runs before every script: closes the sandbox, makes Lua repeatable, and adds vectors.
local host = ...
local raw_next, raw_sort, raw_load, raw_seed = next, table.sort, load, math.randomseed

null = host.null
dofile, loadfile, string.dump = nil, nil, nil

-- Bytecode is not verified, so it could escape the sandbox.
function load(chunk, name, _, ...)
  return raw_load(chunk, name, "t", ...)
end

function print(...)
  local parts = table.pack(...)
  for index = 1, parts.n do parts[index] = tostring(parts[index]) end
  host.print(table.concat(parts, "\t"))
end

-- Without a seed, Lua would take the clock.
function math.randomseed(seed, ...)
  return raw_seed(seed or 0, ...)
end

-- The time limit cannot be caught.
local function unless_expired(ok, ...)
  if not ok and host.expired() then error((...), 0) end
  return ok, ...
end
for _, entry in ipairs { { _G, "pcall" }, { _G, "xpcall" }, { coroutine, "resume" } } do
  local catch = entry[1][entry[2]]
  entry[1][entry[2]] = function(...) return unless_expired(catch(...)) end
end

-- Lua's own sort takes pivots from the clock, so equal items could swap between runs.
local function merge_sort(items, spare, first, last, less)
  if first >= last then return end
  local middle = (first + last) // 2
  merge_sort(items, spare, first, middle, less)
  merge_sort(items, spare, middle + 1, last, less)
  table.move(items, first, middle, first, spare)
  local left, right = first, middle + 1
  for index = first, last do
    if left > middle then break end
    if right <= last and less(items[right], spare[left]) then
      items[index], right = items[right], right + 1
    else
      items[index], left = spare[left], left + 1
    end
  end
end

function table.sort(items, less)
  if less == nil then return raw_sort(items) end
  merge_sort(items, {}, 1, #items, less)
end

-- Lua seeds its hashes, so keys are visited in sorted order instead: numbers, strings, then the rest.
local function sorted_keys(map)
  local numbers, strings, rest = {}, {}, {}
  for key in raw_next, map do
    local kind = type(key)
    if kind ~= "boolean" then
      local list = kind == "number" and numbers or kind == "string" and strings or rest
      list[#list + 1] = key
    end
  end
  if #rest > 1 then error("keys that are tables or functions have no repeatable order; keep them in a list", 3) end
  raw_sort(numbers)
  raw_sort(strings)
  for _, flag in ipairs { false, true } do
    if rawget(map, flag) ~= nil then rest[#rest + 1] = flag end
  end
  table.move(strings, 1, #strings, #numbers + 1, numbers)
  return table.move(rest, 1, #rest, #numbers + 1, numbers)
end

local function iterator(map, keys, index)
  return function()
    while true do
      index = index + 1
      local key = keys[index]
      if key == nil then return nil end
      local value = rawget(map, key)
      if value ~= nil then return key, value end
    end
  end
end

function pairs(map)
  local meta = getmetatable(map)
  if type(meta) == "table" and meta.__pairs then return meta.__pairs(map) end
  if type(map) ~= "table" then error("bad argument #1 to 'pairs' (table expected, got " .. type(map) .. ")", 2) end
  return iterator(map, sorted_keys(map), 0), map, nil
end

local walks = setmetatable({}, { __mode = "k" })
function next(map, key)
  local walk = walks[map]
  if key == nil or walk == nil or walk.places[key] == nil then
    walk = { keys = sorted_keys(map), places = {} }
    for index, each in ipairs(walk.keys) do walk.places[each] = index end
    walks[map] = walk
  end
  return iterator(map, walk.keys, key == nil and 0 or assert(walk.places[key], "invalid key to 'next'"))()
end

local modules, LOADING = {}, {}
function require(name)
  local chunk, file = host.module(name)
  if modules[file] == LOADING then error("module '" .. name .. "' requires itself", 2) end
  if modules[file] == nil then
    modules[file] = LOADING
    local result = chunk(name)
    modules[file] = result == nil or result
  end
  return modules[file]
end

read_json, read_text = host.read_json, host.read_text

function read_csv(name, options)
  options = options or {}
  for key in pairs(options) do
    if key ~= "header" and key ~= "delimiter" then
      error("read_csv: unknown option `" .. tostring(key) .. "`; the choices are header, delimiter", 2)
    end
  end
  local rows = host.read_csv(name, options.header ~= false, options.delimiter or ",")
  -- A column in the wrong case would otherwise read as nil, and the value be lost without a word.
  local row_meta = {
    __index = function(row, key)
      for column in raw_next, row do
        if type(key) == "string" and tostring(column):lower() == key:lower() then
          error(name .. " has no column `" .. key .. "`; did you mean `" .. column .. "`?", 2)
        end
      end
    end,
  }
  for _, row in ipairs(rows) do
    if options.header ~= false then setmetatable(row, row_meta) end
  end
  return rows
end

local Vector, methods, AXES = {}, {}, { x = 1, y = 2, z = 3 }

function vec(x, y, z)
  if type(x) == "table" then
    x, y, z = x[1] or x.x, x[2] or x.y, x[3] or x.z
  elseif y == nil and z == nil then
    x = x or 0
    y, z = x, x
  end
  if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" then
    error("a vector needs three numbers", 2)
  end
  return setmetatable({ x, y, z }, Vector)
end

local function by_component(combine)
  return function(a, b)
    a, b = vec(a), vec(b)
    return vec(combine(a[1], b[1]), combine(a[2], b[2]), combine(a[3], b[3]))
  end
end

Vector.__add = by_component(function(a, b) return a + b end)
Vector.__sub = by_component(function(a, b) return a - b end)
Vector.__mul = by_component(function(a, b) return a * b end)
Vector.__div = by_component(function(a, b) return a / b end)
function Vector.__unm(a) return a * -1 end
function Vector.__eq(a, b) return a[1] == b[1] and a[2] == b[2] and a[3] == b[3] end
function Vector.__tostring(a) return string.format("vec(%g, %g, %g)", a[1], a[2], a[3]) end
function Vector.__index(a, key) return AXES[key] and rawget(a, AXES[key]) or methods[key] end
function Vector.__newindex(a, key, value) rawset(a, AXES[key] or key, value) end

function methods.dot(a, b)
  local product = a * b
  return product[1] + product[2] + product[3]
end

function methods.cross(a, b)
  b = vec(b)
  return vec(a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1])
end

function methods.length(a) return math.sqrt(a:dot(a)) end
function methods.distance(a, b) return (a - b):length() end
function methods.lerp(a, b, t) return a + (vec(b) - a) * t end

function methods.normalized(a)
  local length = a:length()
  if length == 0 then error("a vector of length 0 has no direction", 2) end
  return a / length
end

-- Rodrigues' formula.
function methods.rotated(a, axis, degrees)
  axis = vec(axis):normalized()
  local sin, cos = math.sin(math.rad(degrees)), math.cos(math.rad(degrees))
  return a * cos + axis:cross(a) * sin + axis * (axis:dot(a) * (1 - cos))
end

-- Methods work with a dot or a colon.
local function with_methods(frame, probe)
  local function method(body)
    return function(first, ...)
      if first == frame then return body(...) end
      return body(first, ...)
    end
  end
  frame.pixel = method(function(x, y)
    local pixel = probe(x, y)
    return table.move({ pixel.r, pixel.g, pixel.b, pixel.a }, 1, 4, 1, pixel)
  end)
  frame.pick = method(function(x, y)
    local pixel = probe(x, y)
    if pixel.id == nil then error("pick: the capture has no ground truth; add one, such as aovs = { \"id\" }", 3) end
    if pixel.id == 0 then return nil end
    return {
      object = frame.ids[tostring(pixel.id)], id = pixel.id, class = frame.classes[tostring(pixel.class)],
      position = pixel.position, normal = pixel.normal, depth = pixel.depth, distance = pixel.distance,
    }
  end)
  frame.region = method(function(...) return analyze(frame, { region = { ... } }) end)
  return frame
end

return Vector, with_methods
