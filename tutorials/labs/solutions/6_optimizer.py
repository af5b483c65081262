"""Lab 6. Each part goes into the answer cell of the exercise that it names."""

import numpy as np


# %% lab6_momentum
class Momentum:
    def __init__(self, rate, beta=0.9):
        self.rate, self.beta = rate, beta
        self.velocities = None

    def step(self, values, grads):
        if self.velocities is None:
            self.velocities = [np.zeros_like(g) for g in grads]
        self.velocities = [self.beta * v + g for v, g in zip(self.velocities, grads)]
        return [value - self.rate * v for value, v in zip(values, self.velocities)]


# %% lab6_adam
class Adam:
    def __init__(self, rate, beta1=0.9, beta2=0.999):
        self.rate, self.beta1, self.beta2 = rate, beta1, beta2
        self.t, self.means, self.squares = 0, {}, {}

    def step(self, values, grads):
        self.t += 1
        moved = []
        for i, (value, g) in enumerate(zip(values, grads)):
            self.means[i] = self.beta1 * self.means.get(i, 0) + (1 - self.beta1) * g
            self.squares[i] = self.beta2 * self.squares.get(i, 0) + (1 - self.beta2) * g * g
            mean = self.means[i] / (1 - self.beta1**self.t)
            square = self.squares[i] / (1 - self.beta2**self.t)
            moved.append(value - self.rate * mean / (np.sqrt(square) + 1e-8))
        return moved


# %% lab6_clip
def clip(grads, most):
    length = np.sqrt(sum(np.sum(g * g) for g in grads))
    return [g * (most / max(length, most)) for g in grads]


# %% lab6_batches
def batches(count, size, rng):
    order = rng.permutation(count)
    return [order[start : start + size] for start in range(0, count, size)]


# %% lab6_fit
def fit(slopes, values, optimizer, x, y, epochs, size, rng):
    losses = []
    for _ in range(epochs):
        total = 0
        for batch in batches(len(x), size, rng):
            loss, grads = slopes(values, x[batch], y[batch])
            values = optimizer.step(values, grads)
            total += loss * len(batch)
        losses.append(total / len(x))
    return values, losses
