"""Solutions for lesson 5."""

from minitf.tutorial import check


def unbroadcast(g, shape):
    g = g.sum(axis=tuple(range(g.ndim - len(shape))))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return g.sum(axis=stretched, keepdims=True)


print(check("unbroadcast", unbroadcast))
