"""The checkers of the labs, a file for each. Importing them registers them."""

from minitf.tutorial.labs.checkers import (
    convolution,
    engine,
    forward_mode,
    kernels,
    optimizers,
    passes,
    products,
    tape,
    traversal,
)

_LABS = (tape, traversal, products, forward_mode, convolution, optimizers, passes, kernels, engine)
