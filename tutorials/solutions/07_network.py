"""Solutions for lesson 7."""

from minitf.tutorial import check


def first_layer(x, h, W2, g):
    before_relu = (g @ W2.T) * (h > 0)
    return x.T @ before_relu, before_relu.sum(axis=0)


print(check("first_layer", first_layer))
