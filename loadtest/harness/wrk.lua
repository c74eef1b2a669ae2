-- Takes the depth of a batch, the size of a body, "close" or "keep", and perhaps the body itself.
-- Ends with a line of JSON.

function init(args)
  local depth = tonumber(args[1])
  if args[4] or tonumber(args[2]) > 0 then
    wrk.method = "POST"
    wrk.body = args[4] or string.rep("x", tonumber(args[2]))
  end
  if args[3] == "close" then wrk.headers["Connection"] = "close" end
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
