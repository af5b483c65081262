"""Solutions for lesson 18."""

import math

from minitf.tutorial import check


def gradient(step, back, x, g, n):
    k = math.isqrt(n)
    checkpoints, h = {}, x
    for i in range(n):
        if i % k == 0:
            checkpoints[i] = h
        h = step(h)

    for first in reversed(checkpoints):
        states = [checkpoints[first]]
        while len(states) < min(k, n - first):  # The last block may be short.
            states.append(step(states[-1]))
        while states:
            g = back(states.pop(), g)
    return g


print(check("checkpointing", gradient))
