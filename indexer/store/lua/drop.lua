#!lua flags=allow-oom
-- Remove a stream and all that belongs to it.
-- KEYS: streams, the total backlog, agenda, then the stream's keys.  ARGV: name, id.
if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end
redis.call('DECRBY', KEYS[2], redis.call('HGET', KEYS[4], 'backlog') or 0)
redis.call('ZREM', KEYS[3], KEYS[4])
return redis.call('DEL', unpack(KEYS, 4))
