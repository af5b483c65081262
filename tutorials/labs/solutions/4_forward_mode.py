"""Lab 4. Each part goes into the answer cell of the exercise that it names."""

import numpy as np

# %% lab4_rules
TANGENTS = {
    "add": lambda d, z, x, y: d[0] + d[1],
    "mul": lambda d, z, x, y: d[0] * y + x * d[1],
    "div": lambda d, z, x, y: (d[0] - z * d[1]) / y,
    "matmul": lambda d, z, x, y: d[0] @ y + x @ d[1],
    "neg": lambda d, z, x: -d[0],
    "exp": lambda d, z, x: z * d[0],
    "log": lambda d, z, x: d[0] / x,
    "tanh": lambda d, z, x: (1 - z * z) * d[0],
    "relu": lambda d, z, x: (x > 0) * d[0],
}


# %% lab4_order
def oldest_first(y):
    listed, stack = {}, [y]
    while stack:
        missing = [x for x in stack[-1].inputs if x not in listed]
        if missing:
            stack.extend(missing)
        else:
            listed[stack.pop()] = True
    return list(listed)


# %% lab4_tangent
def tangent(y, xs, directions, rules):
    tangents = dict(zip(xs, directions))
    for z in oldest_first(y):
        if z.op is not None:
            d = tuple(tangents[x] for x in z.inputs)
            tangents[z] = rules[z.op.name](d, z.value, *[x.value for x in z.inputs])
        elif z not in tangents:
            tangents[z] = np.zeros_like(z.value)
    return tangents[y]


# %% lab4_jacobian
def jacobian(push, shape):
    size = int(np.prod(shape))
    columns = [push(direction.reshape(shape)) for direction in np.eye(size)]
    return np.stack(columns, axis=-1).reshape(np.shape(columns[0]) + shape)


# %% lab4_agree
def agree(op, rule, *values):
    rng = np.random.default_rng()
    z = op.forward(*values)
    g = rng.normal(size=np.shape(z))
    d = tuple(rng.normal(size=np.shape(x)) for x in values)
    forwards = np.sum(g * rule(d, z, *values))
    backwards = sum(np.sum(partial * v) for partial, v in zip(op.backward(g, z, *values), d))
    return np.isclose(forwards, backwards, rtol=1e-6, atol=0)
