-- Chooses what haproxy.cfg hashes (txn.key), whether only one replica will do (txn.needs_home), and which
-- (txn.replica). HAProxy's own matching cannot: it stops at a body's first zero byte, and boundaries are random.

-- Well inside a buffer, so that the key does not depend on how much room the headers took.
local KEY_BYTES = 65536
local TENSOR_ID = "^%s*" .. string.rep("%x", 64) .. "%s*$"
local TENSOR_NAME = "^%s*%a[%w_.-]*%s*$"
local OPERANDS = {"a", "b", "mask"}
local MAIN_INPUT = {["/optimize"] = "ir", ["/multiply"] = "a"}
local AT_HOME = {["/run"] = true, ["/evaluate"] = true}

local QUESTIONS = "unix@" .. (os.getenv("SINTER_PROXY_FOLDER") or "/run/haproxy") .. "/questions.sock"
local QUESTION_SECONDS = 2
local SILENCE = '{"type":"about:blank","title":"Service Unavailable","status":503,"detail":"a replica did not answer"}'
local DEFAULT_PAGE_LENGTH = 100

-- By name in lower case, and "" if absent. A header sent on several lines is one list, as the daemon reads it.
local function read_headers(txn)
    local headers = setmetatable({}, {__index = function() return "" end})
    for name, lines in pairs(txn.http:req_get_headers()) do headers[name] = table.concat(lines, ", ", 0, #lines) end
    return headers
end

-- The value of `wanted` in a header such as: form-data; name=a; filename="a; name=b". Quotes are optional.
local function header_parameter(header, wanted)
    local position = 1
    while true do
        local name, start = header:match(";%s*([^=;%s]+)%s*=%s*()", position)
        if not name then return "" end
        local value, after = header:match('^"([^"]*)"()', start)
        if not value then value, after = header:match("^([^;%s]*)()", start) end
        if name:lower() == wanted then return value end
        position = after
    end
end

local function unescape(text)
    return (text:gsub("%+", " "):gsub("%%(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end))
end

local function read_form(parameters, text)
    for pair in text:gmatch("[^&]+") do
        local name, value = pair:match("^([^=]*)=(.*)")
        if name then parameters[unescape(name)] = unescape(value) end
    end
end

-- The last part may be cut short by the end of the buffer.
local function read_parts(parameters, body, boundary)
    local _, last = body:find("--" .. boundary, 1, true)
    while last do
        local _, headers_end = body:find("\r\n\r\n", last + 1, true)
        if not headers_end then return end
        local headers = body:sub(last + 1, headers_end):gsub("\r\n[ \t]", " ")
        local start = headers:lower():find("\ncontent-disposition:", 1, true)
        local name = header_parameter(start and headers:match("[^\r]*", start) or "", "name")
        local first
        first, last = body:find("\r\n--" .. boundary, headers_end, true)
        parameters[name] = body:sub(headers_end + 1, (first or 0) - 1)
    end
end

-- Only the members that are strings, since only those can name a tensor or a format. The whole text is the input.
local function read_json(parameters, body, main_input)
    for name, value in body:gmatch('"(%a+)"%s*:%s*"([^"]*)"') do parameters["." .. name] = value end
    parameters.format = parameters.format or parameters[".format"]
    parameters[main_input] = parameters[main_input] or body
end

-- Gives the parameters in sight, and whether there may be more beyond the buffer or under an encoding.
local function read_parameters(fetch, headers, main_input)
    local parameters, body = {}, fetch:req_body()
    local content_type = headers["content-type"]
    local media_type = content_type:lower():match("^[^;,%s]*")
    local has_more = tonumber(headers["content-length"]) ~= #body
    read_form(parameters, fetch:query())
    if headers["content-encoding"] ~= "" then
        parameters[main_input], has_more = parameters[main_input] or body, true
    elseif media_type == "multipart/form-data" then
        read_parts(parameters, body, header_parameter(content_type, "boundary"))
        has_more = has_more and not headers["sinter-form"]:find("%f[%w]files%f[%W]")
    elseif media_type == "application/json" then
        read_json(parameters, body, main_input)
    elseif media_type == "application/x-www-form-urlencoded" and body:find("^[%w_.]+=") then
        read_form(parameters, body)
    else
        parameters[main_input], has_more = parameters[main_input] or body, false
    end
    return parameters, has_more
end

local function uses_stored_tensors(parameters)
    for _, operand in ipairs(OPERANDS) do
        for _, value in ipairs({parameters[operand] or "", parameters["." .. operand] or ""}) do
            if value:find(TENSOR_ID) or value:find(TENSOR_NAME) then return true end
        end
    end
    return parameters.name or parameters[".name"] or (parameters.format or ""):find("^%s*tensor%s*$")
end

local function client_key(fetch, headers)
    local chosen, token = headers["sinter-affinity"], fetch:http_auth_bearer()
    return chosen ~= "" and chosen or token ~= "" and token or fetch:src()
end

-- Gives the content to hash, or nil for the client's key; and whether no other replica will do.
local function choose(fetch, headers)
    local path = fetch:path()
    local main_input = MAIN_INPUT[path]
    if not main_input then return nil, AT_HOME[path] or path:find("^/tensors") or path:find("^/jobs/") end
    local parameters, has_more = read_parameters(fetch, headers, main_input)
    -- What is out of sight may name a tensor, or ask to store one.
    if path == "/multiply" and (has_more or uses_stored_tensors(parameters)) then return nil, true end
    return parameters[main_input], false
end

core.register_action("route", {"http-req"}, function(txn)
    local headers = read_headers(txn)
    local content, needs_home = choose(txn.sf, headers)
    local key = content and content:sub(1, KEY_BYTES) or client_key(txn.sf, headers)
    txn:set_var("txn.key", txn.sc:hex(txn.c:sha1(key)))
    txn:set_var("txn.needs_home", needs_home and true or false)
end)

-- Asks haproxy.cfg's `questions` frontend. Gives the status and the body, or nil if there is no answer.
local function ask(path, headers)
    local lines = {"GET " .. path .. " HTTP/1.1", "Connection: close"}
    for name, value in pairs(headers) do table.insert(lines, name .. ": " .. value) end
    local socket = core.tcp()
    socket:settimeout(QUESTION_SECONDS)
    local is_sent = socket:connect(QUESTIONS) and socket:send(table.concat(lines, "\r\n") .. "\r\n\r\n")
    local reply = is_sent and socket:receive("*a")
    socket:close()
    local status, head, body = (reply or ""):match("^%S+ (%d+)(.-)\r\n\r\n(.*)")
    return status, body, head and head:match("\n[Ss]inter%-[Vv]ersion: *(%S+)")
end

core.register_action("find_home", {"http-req"}, function(txn)
    local status, replica = ask("/", {host = "proxy", ["sinter-key"] = txn:get_var("txn.key")})
    if status == "200" then txn:set_var("txn.replica", replica) end
end)

-- For a job that the table lacks, as after a restart or from another proxy. If no replica has it, the request goes to
-- one that could not say, so that it gets 404 only when all have denied it.
core.register_action("find_job", {"http-req"}, function(txn)
    local job, headers = txn.sf:path():match("^/jobs/([%w_-]*)"), read_headers(txn)
    for replica in pairs(core.backends.home.servers) do
        local question = {host = headers.host, authorization = headers.authorization, ["sinter-replica"] = replica}
        local status = ask("/jobs/" .. job, question)
        if status ~= "404" or not txn:get_var("txn.replica") then txn:set_var("txn.replica", replica) end
        if status == "200" then return txn:set_var("txn.found_job", job) end
    end
end)

-- Any replica may have accepted a job, so GET /jobs merges the pages of all. A job's place in the order, and so `next`,
-- is its date and then its id. A listed job has no object inside it, and no brace in a string.
local function merge_jobs(pages, limit)
    local jobs, has_more = {}, false
    for _, page in ipairs(pages) do
        for job in page:sub(2):gmatch("%b{}") do
            table.insert(jobs, {place = job:match('"created":"(.-)"') .. job:match('"id":"(.-)"'), text = job})
        end
        has_more = has_more or page:find('"next":', 1, true)
    end
    table.sort(jobs, function(left, right) return left.place > right.place end)
    local texts = {}
    for index = 1, math.min(#jobs, limit) do texts[index] = jobs[index].text end
    local next_page = (has_more or #jobs > limit) and ',"next":"' .. jobs[#texts].place .. '"' or ""
    return '{"jobs":[' .. table.concat(texts, ",") .. "]" .. next_page .. "}\n"
end

-- Clients believe only a reply that has a daemon's version.
local function reply(applet, status, content_type, body, version)
    applet:set_status(status)
    if version then applet:add_header("sinter-version", version) end
    applet:add_header("content-type", content_type)
    applet:add_header("content-length", #body)
    if status == 503 then applet:add_header("retry-after", "2") end
    if status == 401 then applet:add_header("www-authenticate", "Bearer") end
    applet:start_response()
    applet:send(body)
end

-- A list with a replica missing would pass for whole, so it is the first failure that is sent instead.
core.register_service("list_jobs", "http", function(applet)
    local question, parameters, pages = {}, {}, {}
    local status, body, version
    for _, name in ipairs({"host", "authorization", "origin", "sec-fetch-site", "sinter-version"}) do
        question[name] = applet.headers[name] and applet.headers[name][0]
    end
    read_form(parameters, applet.qs)
    for replica in pairs(core.backends.home.servers) do
        question["sinter-replica"] = replica
        status, body, version = ask("/jobs?" .. applet.qs, question)
        if status ~= "200" then
            return reply(applet, tonumber(status) or 503, "application/problem+json", body or SILENCE, version)
        end
        table.insert(pages, body)
    end
    reply(applet, 200, "application/json", merge_jobs(pages, tonumber(parameters.limit) or DEFAULT_PAGE_LENGTH), version)
end)
