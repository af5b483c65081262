"""The table that `test_registry.py` walks. Every module of this package is read.

A module may have two names:

    EXAMPLES = [Example(tf.add, floats(2, 3), floats(3), truth=np.add)]
    COVERED_BY = {"tests/control_flow": "Switch Merge TensorList*"}

An op is covered if an example calls it. One that only makes sense in a loop, on a list or with
state names the test file or folder that covers it instead.
"""

import importlib
import pkgutil

import numpy as np

from minitf.core import OPS


class Example:
    """A function of arrays. In a graph each array is fed; bind what must be constant in a lambda.

    `truth` computes the same with NumPy. `needs_rank` excuses it from inputs of unknown rank,
    `smooth=False` from finite differences, and `single` says that it rounds to float32.
    """

    def __init__(self, function, *inputs, truth=None, needs_rank=False, smooth=True, single=False):
        self.function, self.inputs = function, [np.asarray(x) for x in inputs]
        self.truth, self.needs_rank, self.smooth, self.single = truth, needs_rank, smooth, single

    @property
    def name(self):
        """The function's name, or for a lambda the last name that it uses."""
        name = getattr(self.function, "__name__", None) or self.function.type
        return ["lambda", *self.function.__code__.co_names][-1] if name == "<lambda>" else name


def raw(type, **attrs):
    """An op that has no public function, with its attributes."""

    def call(*inputs):
        return OPS[type](*inputs, **attrs)

    call.__name__ = type
    return call


def floats(*shape, low=-1.0, high=1.0, seed=0):
    """Float64 numbers. Another shape or `seed` gives others."""
    return np.random.default_rng([seed, len(shape), *shape]).uniform(low, high, shape)


def positive(*shape, seed=0):
    return floats(*shape, low=0.5, high=2.0, seed=seed)


def ints(values):
    return np.array(values, np.int32)


def families():
    """Each module of examples, by name."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
