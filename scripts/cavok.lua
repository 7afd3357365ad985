---@meta
-- cavok's Lua API, for the Lua language server. Lengths are metres, times seconds, angles degrees.

---@class Vector
---@field x number
---@field y number
---@field z number
---@operator add(Point|number): Vector
---@operator sub(Point|number): Vector
---@operator mul(Point|number): Vector
---@operator div(Point|number): Vector
---@operator unm: Vector
---@field dot fun(self: Vector, other: Point): number
---@field cross fun(self: Vector, other: Point): Vector
---@field length fun(self: Vector): number
---@field distance fun(self: Vector, other: Point): number
---@field normalized fun(self: Vector): Vector
---@field lerp fun(self: Vector, other: Point, t: number): Vector
---@field rotated fun(self: Vector, axis: Point, degrees: number): Vector

---@alias Point Vector|number[]
---@alias Ease "linear"|"step"|"in"|"out"|"in-out"|"cubic"
---@alias Outside "clamp"|"repeat"|"mirror"
---@alias Sweep number|[number, number] One value, or a first and a last.

---Makes a vector from three numbers, one number or a list.
---@param x? number|Point
---@param y? number
---@param z? number
---@return Vector
function vec(x, y, z) end

---The `--arg` values. Each is JSON if it parses as JSON, or else a string.
---@type table<string, any>
args = {}

---Removes a setting, wherever a value is expected.
---@type lightuserdata
null = nil

---Changes a setting. Maps merge deeply. In `on_frame`, the change holds from that frame on.
---@param path string A dotted path, such as "objects.ball.position".
---@param value any
function set(path, value) end

---Reads a setting, defaults included. During a frame, it sees that frame's animation.
---@param path string
---@return any
function get(path) end

---@class Key
---@field [1]? number Time.
---@field [2]? any Value.
---@field time? number
---@field value? any
---@field ease? Ease From this key to the next.

---@class CurveOptions
---@field ease? Ease Default: "linear".
---@field outside? Outside Before the first key and after the last. Default: "clamp".

---Varies a setting over time.
---@param path string
---@param source Key[]|fun(time: number): any
---@param options? CurveOptions
function animate(path, source, options) end

---Calls a function for every frame from 0, in order, whichever frames are rendered.
---@param callback fun(frame: integer, time: number)
function on_frame(callback) end

---Calls a function last in each frame that is needed. Its numbers follow from the seed and the frame alone, and what
---it sets lasts for that frame. It must keep no state.
---@param callback fun(frame: integer, time: number)
function randomize(callback) end

---@class random
---@field uniform fun(low?: number|number[], high?: number|number[]): any A number, or for two lists a list.
---@field log_uniform fun(low: number, high: number): number
---@field normal fun(mean?: number, deviation?: number): number
---@field integer fun(low: integer, high: integer): integer
---@field chance fun(probability?: number): boolean
---@field choice fun(items: any[], weights?: number[]): any
---@field shuffled fun(items: any[]): any[]
---@field direction fun(): Vector
---@field orientation fun(): number[] A quaternion.
---@field color fun(): string
random = {}

---@class Luminance
---@field mean number
---@field median number
---@field p95 number
---@field clipped number The fraction of pixels with a channel at full scale.

---@class Frame A frame's entry in the report.
---@field capture string
---@field frame integer
---@field time number
---@field files table<string, string>
---@field camera table
---@field sun? {azimuth: number, elevation: number, apparent_elevation: number}
---@field moon? {azimuth: number, elevation: number, apparent_elevation: number, illuminated: number}
---@field weather? table
---@field lightning? Strike[]
---@field luminance Luminance
---@field device_ms number
---@field passes {name: string, ms: number}[]
---@field counters table<string, integer>
---@field width integer
---@field height integer
---@field histogram integer[] Pixels at each of 256 levels of luma.
---@field pixel fun(self: Frame, x: integer, y: integer): Pixel From 0, at the top left.
---@field pick fun(self: Frame, x: integer, y: integer): Picked? Needs an output of ground truth.
---@field region fun(self: Frame, x: integer, y: integer, width: integer, height: integer): Analysis

---@class Pixel Displayed values from 0 to 1, also as [1] to [4].
---@field r number
---@field g number
---@field b number
---@field a number
---@field luminance number
---@field depth? number This and the rest come with any output of ground truth.
---@field distance? number
---@field position? Vector
---@field normal? Vector
---@field id? integer
---@field class? integer
---@field albedo? Vector With that output.

---@class Picked
---@field object string
---@field id integer
---@field class? string
---@field position Vector
---@field normal Vector
---@field depth number
---@field distance number

---@class Analysis
---@field luminance table<"mean"|"median"|"min"|"p1"|"p5"|"p25"|"p75"|"p95"|"p99"|"max"|"clipped"|"black", number>
---@field saturation {mean: number, p95: number}
---@field color Vector The mean of the displayed values.
---@field linear Vector The mean in linear light.
---@field alpha number
---@field exposure {multiplier?: number, stops?: number} The recommended change.
---@field histogram integer[]
---@field patches? {measured: Vector, expected: Vector, delta_e: number}[]
---@field correction? {gains: Vector, matrix?: Vector[], delta_e: number, delta_e_with_gains: number}

---Measures an image file, or the frame that a check was given.
---@param image string|Frame
---@param options? {region?: integer[], patches?: {region: integer[], color: string|Point}[]}
---@return Analysis
function analyze(image, options) end

---@class Capture
---@field name string
---@field time? number Makes it a still.
---@field start? number Of a sequence. Default: 0.
---@field duration? number Of a sequence. Default: to the end of the timeline.
---@field size? [integer, integer]
---@field aovs? ("depth"|"distance"|"normal"|"position"|"albedo"|"id"|"class"|"flow"|"flow_back"|"boxes"|"debug"|string)[]
---@field sensor? string The one camera or lidar to render. Default: a capture for each.
---@field set? table<string, any> Settings for this capture, keyed by dotted path.
---@field check? fun(frame: Frame): boolean?, string? Fails the run by raising an error or returning false.

---Asks for a still or a sequence. With no capture, the whole timeline is one named "main".
---@param options Capture
function capture(options) end

---Camera moves. Each holds the camera from its start until the next one cuts in.
camera = {}

---@class Orbit
---@field target? Point|string A point or an object. Default: the middle of the scene.
---@field radius? Sweep Default: as near as the framing allows.
---@field elevation? Sweep
---@field fov? Sweep
---@field from? number Azimuth: 0 is on +Z of the target, 90 on +X. Default: 0.
---@field to? number Default: one turn on from `from`.
---@field start? number
---@field duration? number Default: the rest of the scene's duration, or 4.
---@field ease? Ease
---@field outside? Outside

---@param options Orbit
function camera.orbit(options) end

---@class PathKey
---@field time? number Give it in every key, or in none to space the keys evenly.
---@field position? Point
---@field target? Point|string
---@field up? Point
---@field orientation? number[]
---@field fov? number
---@field roll? number
---@field height? number
---@field cut? boolean Jumps to this key.

---@class PathOptions
---@field start? number For keys with no time.
---@field duration? number For keys with no time.
---@field constant_speed? boolean
---@field ease? Ease Over the whole path.
---@field outside? Outside

---@class Path: PathOptions
---@field [integer] PathKey

---Flies a smooth curve through the keys.
---@param path Path
---@param options? PathOptions
function camera.path(path, options) end

---@class Follow
---@field object string
---@field offset? Point From the object to the camera. Default: framed automatically.
---@field target? Point From the object to the point looked at.
---@field rotate? boolean Whether the offsets turn with the object.
---@field fov? number
---@field start? number
---@field duration? number Makes the timeline last at least until then.

---@param options Follow
function camera.follow(options) end

---Cuts to a fixed camera.
---@param options {time: number, [string]: any} `time`, and any settings of `camera`.
function camera.cut(options) end

---The weather along the timeline. Its fields are settings, such as "weather.visibility".
weather = {}

---@alias Preset "clear"|"hazy"|"overcast"|"fog"|"rain"|"heavy_rain"|"snow"|"storm"|"night_clear"|"night_rain"

---@class Transition
---@field to Preset|table A weather. With neither a preset nor a METAR, only the fields that it gives change.
---@field start? number Default: 0.
---@field duration number
---@field ease? Ease

---Moves from the weather as it then is to another. Transitions may overlap.
---@param options Transition
function weather.transition(options) end

---@class Strike
---@field time number
---@field position Vector Where it lands.
---@field distance number From the camera.
---@field thunder_delay number Seconds until it is heard there.

---Calls a function in the first frame that shows each strike, before `on_frame`.
---@param callback fun(strike: Strike)
function weather.on_lightning(callback) end

---The present weather as a METAR.
---@return string
function weather.metar() end

---Reads a text file beside the script or in the scene's folder.
---@param name string
---@return string
function read_text(name) end

---Reads a JSON file beside the script or in the scene's folder.
---@param name string
---@return any
function read_json(name) end

---Reads a CSV file as a list of rows, keyed by the header's names. Cells that are numbers become numbers.
---@param name string
---@param options? {header?: boolean, delimiter?: string}
---@return table[]
function read_csv(name, options) end

---The land. Its fields are settings, such as "terrain.shape".
terrain = {}

---The height of the ground at a place on the map, or under a point.
---@param x number|number[]
---@param z? number With `up` "z", this is y.
---@return number
function terrain.height(x, z) end

---The direction that the ground faces there.
---@param x number|number[]
---@param z? number
---@return Vector
function terrain.normal(x, z) end

---@class Node
---@operator add(Graph): Node
---@operator sub(Graph): Node
---@operator mul(Graph): Node
---@operator div(Graph): Node
---@operator pow(Graph): Node
---@operator unm: Node

---@alias Graph Node|number|string|Graph[] A node, a number, a name or a colour.

---@class Octaves
---@field size Graph Metres across the largest features.
---@field seed? integer
---@field octaves? integer
---@field gain? Graph
---@field lacunarity? Graph

---@class Noise: Octaves
---@field type? "gradient"|"value"|"cellular"|"cracks"|"cells"

---@class Picture
---@field file string
---@field size number[] Metres east and south.
---@field center? number[]
---@field repeat? boolean
---@field channel? "color"|"red"|"green"|"blue"|"alpha"

---Function graphs: their nodes and inputs.
---@class graph
---@field x Node
---@field y Node
---@field z Node
---@field position Node
---@field time Node
---@field altitude Node
---@field slope Node
---@field aspect Node
---@field hollow Node
---@field shore Node
---@field base Node
---@field aerial Node
---@field color Node
---@field roughness Node
---@field noise fun(options: Noise): Node
---@field fbm fun(options: Noise): Node
---@field ridged fun(options: Noise): Node
---@field multifractal fun(options: Noise): Node
---@field erode fun(options: Octaves|{input: Graph, depth?: Graph}): Node
---@field warp fun(options: Octaves|{input: Graph, amount: Graph}): Node
---@field shift fun(options: {input: Graph, by: Graph}): Node
---@field add fun(a: Graph, b: Graph): Node
---@field subtract fun(a: Graph, b: Graph): Node
---@field multiply fun(a: Graph, b: Graph): Node
---@field divide fun(a: Graph, b: Graph): Node
---@field power fun(a: Graph, b: Graph): Node
---@field min fun(a: Graph, b: Graph): Node
---@field max fun(a: Graph, b: Graph): Node
---@field abs fun(input: Graph): Node
---@field floor fun(input: Graph): Node
---@field sqrt fun(input: Graph): Node
---@field sin fun(input: Graph): Node
---@field cos fun(input: Graph): Node
---@field clamp fun(input: Graph, from?: Graph, to?: Graph): Node
---@field smoothstep fun(input: Graph, from?: Graph, to?: Graph): Node
---@field mix fun(from: Graph, to: Graph, input: Graph): Node
---@field curve fun(input: Graph, points: [number, Graph][]): Node
---@field gradient fun(input: Graph, points: [number, Graph][]): Node
---@field channel fun(input: Graph, index: integer): Node
---@field distance fun(options: {center?: number[]}): Node
---@field image fun(options: Picture): Node
---@field heightmap fun(options: Picture): Node
---@field use fun(name: string, set?: table<string, Graph>): Node
---@field region fun(options: {input: Graph, center?: number[], radius: Graph, edge: Graph, set: table<string, Graph>}): Node
graph = {}
