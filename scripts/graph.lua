-- The table `graph`: nodes as functions, inputs as values, and arithmetic on both.
local node_names, input_names = ...
local Node = {}
graph = {}

-- The keys that a node's arguments stand for, when they are given in order.
local ORDER = { use = { "name", "set" }, mix = { "from", "to", "input" }, channel = { "input", "index" } }
for name in ("add subtract multiply divide power min max"):gmatch("%a+") do ORDER[name] = { "a", "b" } end
for name in ("abs floor sqrt sin cos clamp smoothstep"):gmatch("%a+") do ORDER[name] = { "input", "from", "to" } end
for name in ("curve gradient"):gmatch("%a+") do ORDER[name] = { "input", "points" } end

for _, name in ipairs(node_names) do
  graph[name] = function(...)
    local node, first = { node = name }, ...
    if select("#", ...) == 1 and type(first) == "table" and first.node == nil and first[1] == nil then
      for key, value in pairs(first) do node[key] = value end
    else
      for index, value in ipairs { ... } do
        node[(ORDER[name] or {})[index] or error("graph." .. name .. " takes a table of its keys", 2)] = value
      end
    end
    return setmetatable(node, Node)
  end
end

for _, name in ipairs(input_names) do graph[name] = graph.use(name) end

Node.__add, Node.__sub, Node.__mul = graph.add, graph.subtract, graph.multiply
Node.__div, Node.__pow = graph.divide, graph.power
function Node.__unm(node) return node * -1 end
