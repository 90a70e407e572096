-- SPDX-License-Identifier: GPL-2.0
-- usage: lua work.lua ROUNDS
local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for _ = 1, tonumber(arg[1]) do
  local words, counts = {}, {}
  for i = 1, 30000 do
    words[i] = string.format("%x", i * 7919 % 10007)
    counts[words[i]] = (counts[words[i]] or 0) + 1
  end
  table.sort(words)
  assert(fibonacci(27) == 196418)
end
