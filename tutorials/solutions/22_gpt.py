"""Solutions for lesson 22."""

import numpy as np

from minitf.tutorial import check


def nucleus(chances, p):
    order = np.argsort(-chances)
    before = np.cumsum(chances[order]) - chances[order]  # What the likelier ones add up to.
    kept = chances.copy()
    kept[order[before >= p]] = 0
    return kept / kept.sum()


print(check("nucleus", nucleus))
