#!lua flags=allow-oom
-- Replace several sources' offsets together, if each is still the expected one or has been forgotten.
-- An empty offset is none.
-- KEYS: sources.
-- ARGV: each source, its expected offset and its new offset.
-- Returns 1 if they now have the new offsets, as they also do when the call is a repeat.
local as_expected, done = true, true
for i = 1, #ARGV, 3 do
  local offset = redis.call('HGET', KEYS[1], ARGV[i]) or ''
  as_expected, done = as_expected and (offset == ARGV[i + 1] or offset == ''), done and offset == ARGV[i + 2]
end
if not as_expected then return done and 1 or 0 end
for i = 1, #ARGV, 3 do
  if ARGV[i + 2] == '' then redis.call('HDEL', KEYS[1], ARGV[i]) else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2]) end
end
return 1
