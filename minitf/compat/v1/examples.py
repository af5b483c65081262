"""`tensorflow.examples.tutorials.mnist`, from which old lessons load their digits."""

from minitf.compat.aliases import importable_as, namespace
from minitf.compat.v1 import input_data as _input_data

__all__ = ["tutorials"]

tutorials = namespace(
    "examples.tutorials", mnist=namespace("examples.tutorials.mnist", input_data=_input_data)
)
importable_as(f"{__name__}.tutorials", tutorials)
