-- Takes the depth of a batch, the size of a body, "close" or "keep", and perhaps the body itself.
-- Ends with a line of JSON.
--
-- wrk overlooks a request that is never answered. So once the file that FINISH_FILE names exists,
-- each connection adds a byte to it in place of its next request, and the missing bytes show.

local function pause_when_finished(path)
  local file = io.open(path, "r+")
  if not file then return 0 end
  file:seek("end")
  file:write(".")
  file:close()
  return 3600 * 1000
end

function init(args)
  local depth = tonumber(args[1])
  if args[4] or tonumber(args[2]) > 0 then
    wrk.method = "POST"
    wrk.body = args[4] or string.rep("x", tonumber(args[2]))
  end
  if args[3] == "close" then wrk.headers["Connection"] = "close" end
  local finish_file = os.getenv("FINISH_FILE")
  if finish_file then
    delay = function() return pause_when_finished(finish_file) end
  end
  if depth > 1 then
    local batch = wrk.format():rep(depth)
    -- Defined only here: when it exists, wrk calls into Lua for every write.
    request = function() return batch end
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "duration_us": %d, "p50_us": %d, "p99_us": %d, "errors": ' ..
    '{"connect": %d, "read": %d, "write": %d, "timeout": %d, "non-2xx": %d}}',
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.connect, errors.read, errors.write, errors.timeout, errors.status))
end
