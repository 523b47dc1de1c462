-- Chooses what haproxy.cfg hashes (txn.key), and whether only the client's own replica will do (txn.needs_home).
-- HAProxy's own matching cannot: it stops at a body's first zero byte, and multipart boundaries are random.

-- Well inside a buffer, so that the key does not depend on how much room the headers took.
local KEY_BYTES = 65536
local TENSOR_ID = "^%s*" .. string.rep("%x", 64) .. "%s*$"
local MAIN_INPUT = {["/optimize"] = "ir", ["/multiply"] = "a"}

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
        local name = body:sub(last + 1, headers_end):match('[; ]name="([^"]*)"') or ""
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
local function read_parameters(fetch, main_input)
    local parameters, body = {}, fetch:req_body()
    local content_type = fetch:req_fhdr("Content-Type")
    local media_type = content_type:lower():match("^[^; ]*")
    local has_more = tonumber(fetch:req_fhdr("Content-Length")) ~= #body
    read_form(parameters, fetch:query())
    if fetch:req_fhdr("Content-Encoding") ~= "" then
        parameters[main_input], has_more = parameters[main_input] or body, true
    elseif media_type == "multipart/form-data" then
        read_parts(parameters, body, content_type:match('boundary="?([^";]*)') or "")
        has_more = has_more and fetch:req_fhdr("Sinter-Form") ~= "files"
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
    for _, value in pairs(parameters) do
        if value:find(TENSOR_ID) then return true end
    end
    return parameters.format == "tensor"
end

local function client_key(fetch)
    local chosen, token = fetch:req_fhdr("Sinter-Affinity"), fetch:http_auth_bearer()
    return chosen ~= "" and chosen or token ~= "" and token or fetch:src()
end

-- Gives the content to hash, or nil for the client's key; and whether no other replica will do.
local function choose(fetch)
    local path = fetch:path()
    local main_input = MAIN_INPUT[path]
    if not main_input then return nil, path == "/run" or path:find("^/tensors") or path:find("^/jobs/") end
    local parameters, has_more = read_parameters(fetch, main_input)
    if path == "/multiply" and uses_stored_tensors(parameters) then return nil, true end
    if path == "/multiply" and has_more then return nil, false end
    return parameters[main_input], false
end

core.register_action("route", {"http-req"}, function(txn)
    local content, needs_home = choose(txn.sf)
    txn:set_var("txn.key", txn.sc:hex(txn.c:sha1(content and content:sub(1, KEY_BYTES) or client_key(txn.sf))))
    txn:set_var("txn.needs_home", needs_home and true or false)
end)
