#!lua flags=no-writes
-- Find what the caller may not do, without doing it. Returns {the commands denied, whether workers are suspended}.
-- ARGV: the key that `rq suspend` sets, then commands with sample arguments, separated by commas.
local denied = {}
for trial in string.gmatch(ARGV[2], '[^,]+') do
  local words = {}
  for word in string.gmatch(trial, '%S+') do table.insert(words, word) end
  if not redis.acl_check_cmd(unpack(words)) then table.insert(denied, trial) end
end
return {denied, #denied == 0 and redis.call('EXISTS', ARGV[1]) or 0}
