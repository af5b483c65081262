"""Lab 5. Each part goes into the answer cell of the exercise that it names."""

import numpy as np

from minitf.tutorial.labs import Op


# %% lab5_patches
def patches(x, kh, kw, stride):
    count, height, width, channels = x.shape
    rows, columns = (height - kh) // stride + 1, (width - kw) // stride + 1
    result = np.empty((count, rows, columns, kh, kw, channels))
    for i in range(kh):
        for j in range(kw):
            result[:, :, :, i, j] = x[:, i::stride, j::stride][:, :rows, :columns]
    return result


# %% lab5_unpatch
def unpatch(g, shape, stride):
    _, rows, columns, kh, kw, _ = g.shape
    result = np.zeros(shape)
    for i in range(kh):
        for j in range(kw):
            result[:, i::stride, j::stride][:, :rows, :columns] += g[:, :, :, i, j]
    return result


# %% lab5_conv
def conv2d(stride, pad):
    def padded(x):
        return np.pad(x, [(0, 0), (pad, pad), (pad, pad), (0, 0)])

    def forward(x, w):
        windows = patches(padded(x), *w.shape[:2], stride)
        return windows.reshape(*windows.shape[:3], -1) @ w.reshape(-1, w.shape[3])

    def backward(g, z, x, w):
        wide, filters = padded(x), w.reshape(-1, w.shape[3])
        windows = patches(wide, *w.shape[:2], stride)
        g = g.reshape(-1, w.shape[3])
        for_w = windows.reshape(len(g), -1).T @ g
        for_wide = unpatch((g @ filters.T).reshape(windows.shape), wide.shape, stride)
        for_x = for_wide[:, pad : pad + x.shape[1], pad : pad + x.shape[2]]
        return for_x, for_w.reshape(w.shape)

    return Op("conv2d", forward, backward)


# %% lab5_pool
def max_pool(size):
    def forward(x):
        return patches(x, size, size, size).max(axis=(3, 4))

    def backward(g, z, x):
        windows = patches(x, size, size, size)
        wins = windows == windows.max(axis=(3, 4), keepdims=True)
        shares = wins / wins.sum(axis=(3, 4), keepdims=True)
        return (unpatch(shares * g[:, :, :, None, None], x.shape, size),)

    return Op("max_pool", forward, backward)
