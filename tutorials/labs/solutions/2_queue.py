"""Lab 2. Each part goes into the answer cell of the exercise that it names."""

from collections import deque

import numpy as np


# %% lab2_counts
def count_pending(y):
    pending, stack = {y: 0}, [y]
    while stack:
        for x in stack.pop().inputs:
            if x not in pending:
                pending[x] = 0
                stack.append(x)
            pending[x] += 1
    return pending


# %% lab2_mark
def mark(y, xs):
    users, stack = {y: []}, [y]
    while stack:
        z = stack.pop()
        for x in z.inputs:
            if x not in users:
                users[x] = []
                stack.append(x)
            users[x].append(z)

    marked, stack = set(), [x for x in xs if x in users]
    while stack:
        x = stack.pop()
        if x not in marked:
            marked.add(x)
            stack.extend(users[x])
    return marked


# %% lab2_queue
class Traversal:
    def __init__(self, y, marked):
        self.marked = marked
        self.pending = count_pending(y)
        self.grads = {y: np.ones_like(y.value)}
        self.queue = deque([y])

    def step(self):
        z = self.queue.popleft()
        if any(x in self.marked for x in z.inputs):
            partials = z.op.backward(self.grads[z], z.value, *[x.value for x in z.inputs])
            for x, partial in zip(z.inputs, partials):
                if x in self.marked:
                    self.send(x, partial)
        return z

    def send(self, x, partial):
        self.grads[x] = self.grads.get(x, 0) + partial
        self.pending[x] -= 1
        if self.pending[x] == 0:
            self.queue.append(x)


# %% lab2_gradients
def gradients(y, xs):
    traversal = Traversal(y, mark(y, xs))
    while traversal.queue:
        traversal.step()
    return [traversal.grads.get(x, np.zeros_like(x.value)) for x in xs]
