"""Solutions for lesson 20."""

import numpy as np

from minitf.tutorial import check


def leaky_stddev(n, leak):
    passed = (1 + leak**2) / 2  # The mean square of the slopes, 1 and leak.
    return (n * passed) ** -0.5


def normalize_gradient(h, g):
    size = np.sqrt(np.mean(h * h, axis=1, keepdims=True))
    y = h / size
    return (g - y * np.mean(g * y, axis=1, keepdims=True)) / size


print(check("leaky_stddev", leaky_stddev))
print(check("normalize_gradient", normalize_gradient))
