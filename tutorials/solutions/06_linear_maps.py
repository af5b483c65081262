"""Solutions for lesson 6."""

from minitf.tutorial import check


def fold_back(g, width):
    inner = g[width:-width].copy()
    inner[1 : width + 1] += g[:width][::-1]
    inner[-width - 1 : -1] += g[-width:][::-1]
    return inner


print(check("fold_back", fold_back))
