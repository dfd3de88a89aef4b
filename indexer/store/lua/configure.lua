#!lua flags=allow-oom
-- Set a stream's retention. The new revision stops commits that were planned under the old one.
-- KEYS: state, answers, agenda.  ARGV: fields and values, the revision among them.
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
redis.call('HSET', KEYS[1], unpack(ARGV))
redis.call('DEL', KEYS[2])
redis.call('ZADD', KEYS[3], 0, KEYS[1])
return 1
