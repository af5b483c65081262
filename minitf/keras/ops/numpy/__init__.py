"""The part of `keras.ops` that follows NumPy."""

from minitf.keras.ops.numpy import elementwise, making, moving, reducing
from minitf.keras.ops.numpy.elementwise import *  # noqa: F403
from minitf.keras.ops.numpy.making import *  # noqa: F403
from minitf.keras.ops.numpy.moving import *  # noqa: F403
from minitf.keras.ops.numpy.reducing import *  # noqa: F403

__all__ = [*elementwise.__all__, *making.__all__, *moving.__all__, *reducing.__all__]
