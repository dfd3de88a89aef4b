#!lua flags=allow-oom
-- Take a batch whole, once. Every check comes before the first write, since scripts do not roll back.
-- It may run at any memory use, so that a repeat is always recognised; it refuses new data itself.
-- KEYS: state, log, senders, sender_expiry, sources, answers, the total backlog, the disk's capacity, agenda.
-- ARGV: batch id, sequence number, seconds to remember the id, backlog limit, symbol limit, memory share,
--       source, its expected offset, its new offset, a random mark, then each part's item count, weight and value.
-- Returns {outcome, whether to wake a worker}.
local state = redis.call('HMGET', KEYS[1], 'acknowledged', 'backlog', 'symbols', 'woken', 'arrived', 'mark')
if not state[1] then return {'dropped', 0} end
if (tonumber(redis.call('HGET', KEYS[3], ARGV[1])) or -1) >= tonumber(ARGV[2]) then return {'repeat', 0} end
if ARGV[7] ~= '' then
  local offset = redis.call('HGET', KEYS[5], ARGV[7]) or ''
  if offset ~= ARGV[8] then return {offset == ARGV[9] and 'repeat' or 'moved', 0} end
end
if tonumber(state[2]) >= tonumber(ARGV[4]) then return {'backlog', 1} end
if tonumber(state[3]) >= tonumber(ARGV[5]) then return {'symbols', 0} end

local memory = redis.call('INFO', 'memory')
local most = tonumber(string.match(memory, '\nmaxmemory:(%d+)'))
local used = tonumber(string.match(memory, '\nused_memory:(%d+)'))
local pending = tonumber(redis.call('GET', KEYS[7])) or 0
for i = 12, #ARGV, 3 do pending = pending + tonumber(ARGV[i]) end
if most > 0 and used + pending > most * tonumber(ARGV[6]) then return {'memory', 0} end

-- A batch is written to the log, then as a segment, and then with all else when the append-only file is rewritten.
local capacity = tonumber(redis.call('GET', KEYS[8]))
if capacity then
  local file = tonumber(string.match(redis.call('INFO', 'persistence'), '\naof_current_size:(%d+)'))
  if not file or file + used + 3 * pending > capacity then return {'disk', 0} end
end

local time = redis.call('TIME')
local now, arrived = tonumber(time[1]), string.format('%s.%06d', time[1], time[2])
if tonumber(arrived) < (tonumber(state[5]) or 0) then arrived = state[5] end -- the clock was set back
redis.call('HSET', KEYS[1], 'arrived', arrived, 'mark', ARGV[10])
for i = 11, #ARGV, 3 do
  local through = redis.call('HINCRBY', KEYS[1], 'acknowledged', ARGV[i])
  redis.call('HINCRBY', KEYS[1], 'backlog', ARGV[i + 1])
  redis.call('INCRBY', KEYS[7], ARGV[i + 1])
  redis.call('XADD', KEYS[2], string.format('%d-0', through), 'batch', ARGV[i + 2], 'arrived', arrived, 'weight', ARGV[i + 1],
    'mark', ARGV[10], 'after', i == 11 and (state[6] or '') or ARGV[10])
end
if ARGV[7] ~= '' then redis.call('HSET', KEYS[5], ARGV[7], ARGV[9]) end
redis.call('HSET', KEYS[3], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[4], now + tonumber(ARGV[3]), ARGV[1])
redis.call('DEL', KEYS[6])
redis.call('ZADD', KEYS[9], 0, KEYS[1])
local wake = now > (tonumber(state[4]) or 0)
if wake then redis.call('HSET', KEYS[1], 'woken', now) end
return {'taken', wake and 1 or 0}
