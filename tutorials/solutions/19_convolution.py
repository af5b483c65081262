"""Solutions for lesson 19."""

import numpy as np

from minitf.tutorial import check


def convolution_gradients(x, k, g):
    dx, dk = np.zeros(x.shape), np.zeros(k.shape)
    for r, s in np.ndindex(g.shape):
        window = np.s_[r : r + k.shape[0], s : s + k.shape[1]]
        dx[window] += g[r, s] * k
        dk += g[r, s] * x[window]
    return dx, dk


def pooling_gradient(x, g, size, stride):
    dx = np.zeros(x.shape)
    for r, s in np.ndindex(g.shape):
        window = np.s_[r * stride : r * stride + size, s * stride : s * stride + size]
        dx[window] += g[r, s] * (x[window] == x[window].max())
    return dx


print(check("convolution_gradients", convolution_gradients))
print(check("pooling_gradient", pooling_gradient))
