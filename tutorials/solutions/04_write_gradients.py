"""Solutions for lesson 4."""

from collections import deque

import minitf as tf
from minitf.tutorial import check


def my_gradient(y, x, rule):
    pending, stack = {y.op: 0}, [y.op]
    while stack:
        for tensor in stack.pop().inputs:
            if tensor.op not in pending:
                stack.append(tensor.op)
            pending[tensor.op] = pending.get(tensor.op, 0) + 1

    partials = {y.op: [tf.ones_like(y)]}
    queue = deque([y.op])
    while queue:
        op = queue.popleft()
        for tensor, g in zip(op.inputs, rule(op, tf.add_n(partials[op]))):
            partials.setdefault(tensor.op, []).append(g)
            pending[tensor.op] -= 1
            if pending[tensor.op] == 0:
                queue.append(tensor.op)
    return tf.add_n(partials[x.op])


print(check("traversal", my_gradient))
