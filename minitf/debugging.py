"""`tf.debugging`: checks that stop a program where it goes wrong."""

from minitf.ops import check_numerics

__all__ = ["check_numerics"]
