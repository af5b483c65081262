import contextlib

from minitf_c.traversal import LoopState

from minitf import ops


class GraphLoopState(LoopState):
    def __init__(self, graph, observer):
        pass

    def active(self):
        return contextlib.nullcontext()

    def beside(self, t):
        return contextlib.nullcontext()

    def source(self, x):
        return x

    def can_pass(self, x):
        return True

    def zeros(self, x):
        return ops.zeros(x.shape, x.dtype.element) if x.dtype.is_handle else ops.zeros_like(x)

    def begin(self, m):
        pass

    def release(self, op):
        return [op]

    def needs_zeros(self, op, g):
        return None

    def enter(self, op):
        pass

    def leave(self, op):
        pass
