#!lua flags=allow-oom
-- Replace the manifest, only if the stream's revision and the log entries are those that the worker read.
-- KEYS: state, log, segments, set_aside, tracked, the total backlog, answers, agenda.
-- ARGV: revision, manifest, log position indexed, the change of the backlog, symbols, whether items expired,
--       the edition, the numbers of segments added, of segments removed and of batches set aside,
--       the new revision, the number of log entries consumed, the last one's mark, then
--       (id, value) for each segment added, id for each removed, (entry id, value) for each batch.
if redis.call('HGET', KEYS[1], 'revision') ~= ARGV[1] then return 0 end
if ARGV[12] ~= '0' and (ARGV[13] == '' or redis.call('HGET', KEYS[1], 'mark') ~= ARGV[13]) then
  local last = redis.call('XRANGE', KEYS[2], ARGV[3] .. '-0', ARGV[3] .. '-0')[1]
  if not last or (last[2][8] or '') ~= ARGV[13] then return 0 end -- its fourth field is the mark
end
local is_new_edition = (redis.call('HGET', KEYS[1], 'edition') or '0') ~= ARGV[7]
local at = 14
for _ = 1, tonumber(ARGV[8]) do
  redis.call('HSET', KEYS[3], ARGV[at], ARGV[at + 1])
  at = at + 2
end
for _ = 1, tonumber(ARGV[9]) do
  redis.call('HDEL', KEYS[3], ARGV[at])
  at = at + 1
end
for _ = 1, tonumber(ARGV[10]) do
  redis.call('HSET', KEYS[4], ARGV[at], ARGV[at + 1])
  at = at + 2
end
redis.call('HSET', KEYS[1], 'manifest', ARGV[2], 'symbols', ARGV[5], 'edition', ARGV[7], 'woken', 0, 'revision', ARGV[11])
redis.call('HINCRBY', KEYS[1], 'backlog', ARGV[4])
redis.call('INCRBY', KEYS[6], ARGV[4])
redis.call('ZADD', KEYS[8], 0, KEYS[1])
redis.call('XTRIM', KEYS[2], 'MINID', ARGV[3] .. '-1')
if ARGV[6] == '1' then redis.call('DEL', KEYS[5]) end
if is_new_edition then redis.call('DEL', KEYS[5], KEYS[7]) end
return 1
