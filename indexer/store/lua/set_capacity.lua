#!lua flags=allow-oom
-- Say how much disk Redis may count on, even if its memory is full.
-- KEYS: the disk's capacity.  ARGV: bytes, then any options of SET.
redis.call('SET', KEYS[1], unpack(ARGV))
