#!lua flags=allow-oom
-- Redis refuses this unless it takes writes. Given a key, it makes one: WAIT covers all up to a client's last write.
-- KEYS: perhaps the key to write.
if KEYS[1] then redis.call('SET', KEYS[1], '') end
return 1
