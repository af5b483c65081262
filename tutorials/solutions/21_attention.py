"""Solutions for lesson 21."""

import numpy as np

from minitf.tutorial import check


def attention_gradients(q, k, v, weights, g):
    d_weights = g @ v.T
    d_scores = weights * (d_weights - np.sum(d_weights * weights, axis=1, keepdims=True))
    d_products = d_scores / np.sqrt(q.shape[1])
    return d_products @ k, d_products.T @ q, weights.T @ g


print(check("attention_gradients", attention_gradients))
