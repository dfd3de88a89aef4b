#!lua
-- Store one gap's Nettree state whole, and remove that of gaps which are no longer tracked.
-- KEYS: state, tracked.  ARGV: the edition that it was counted on, gap, value, then the gaps to remove.
if redis.call('EXISTS', KEYS[1]) == 0 then return end
if (redis.call('HGET', KEYS[1], 'edition') or '0') ~= ARGV[1] then return end
redis.call('HSET', KEYS[2], ARGV[2], ARGV[3])
for i = 4, #ARGV do redis.call('HDEL', KEYS[2], ARGV[i]) end
