# SPDX-License-Identifier: GPL-2.0
"""usage: work.py ROUNDS"""
import sys


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


for _ in range(int(sys.argv[1])):
    words, counts = [], {}
    for i in range(30000):
        words.append("%x" % (i * 7919 % 10007))
        counts[words[i]] = counts.get(words[i], 0) + 1
    words.sort()
    assert fibonacci(27) == 196418
