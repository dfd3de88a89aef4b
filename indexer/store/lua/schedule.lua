#!lua flags=allow-oom
-- Say when a stream is next due: at once if it has changed, or else when it has work or a batch id to forget.
-- KEYS: state, sender_expiry, agenda.  ARGV: the revision and the items that the worker saw, the time of its work or ''.
local state = redis.call('HMGET', KEYS[1], 'revision', 'acknowledged')
if not state[1] then return end
local forgetting = redis.call('ZRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2]
local due = math.min(tonumber(ARGV[3]) or math.huge, tonumber(forgetting) or math.huge)
if state[1] ~= ARGV[1] or state[2] ~= ARGV[2] then due = 0 end
if due == math.huge then redis.call('ZREM', KEYS[3], KEYS[1]) else redis.call('ZADD', KEYS[3], due, KEYS[1]) end
