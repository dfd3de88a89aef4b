#!lua
-- Give a name to a stream, unless another stream has it. Returns the id that the name now has.
-- KEYS: streams, the total backlog, agenda, then the stream's keys (an import has filled them, with an expiry).
-- ARGV: name, id, then the fields and values of its state.
if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 then
  redis.call('HSET', KEYS[4], unpack(ARGV, 3))
  redis.call('INCRBY', KEYS[2], redis.call('HGET', KEYS[4], 'backlog'))
  redis.call('ZADD', KEYS[3], 0, KEYS[4])
  for i = 4, #KEYS do redis.call('PERSIST', KEYS[i]) end
end
return redis.call('HGET', KEYS[1], ARGV[1])
