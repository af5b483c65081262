"""Which dtypes each input of an op takes."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf.core.support import dtypes
from minitf.core.support.dtypes import DType


class Role(NamedTuple):
    """One input of an op. Its `kind` says which dtypes it takes.

    "T": the dtype that all T inputs share; "int": int32 or int64; "any"; or a dtype's name.
    """

    name: str
    kind: str = "T"

    def dtype_for(self, value: Any) -> DType | None:
        """The dtype to convert plain data to, or None to let the data decide."""
        if self.kind == "int":
            wide = isinstance(value, (np.ndarray, np.generic)) and value.itemsize == 8
            return dtypes.int64 if wide else dtypes.int32
        return None if self.kind == "any" else dtypes.as_dtype(self.kind)


def check_dtypes(inputs: Sequence[Any], roles: list[Role], accepts: Sequence[DType] | None) -> None:
    """Raise TypeError unless each input fits its role, and the shared dtype is one of `accepts`."""
    shared = None
    for x, role in zip(inputs, roles):
        if role.kind != "T":
            _check_role(role, x.dtype)
        elif shared is None:
            shared = x.dtype
        elif x.dtype is not shared and x.dtype != shared:
            raise _mixed(shared, x.dtype)
    if accepts is not None and shared is not None and shared not in accepts:
        raise TypeError(
            f"it does not work on {shared.name}.\n"
            f"Use tf.cast(x, tf.{accepts[0].name}), or write 1.0 in place of 1."
        )


def _mixed(first: DType, second: DType) -> TypeError:
    hint = "Dtypes are never mixed silently. Use tf.cast on one of them."
    if {first, second} == {dtypes.float32, dtypes.float64}:
        hint = "NumPy makes float64 unless told otherwise. Use tf.cast(x, tf.float32)."
    return TypeError(
        f"the inputs must have one dtype, but {first.name} meets {second.name}.\n{hint}"
    )


def _check_role(role: Role, dtype: DType) -> None:
    allowed = ("int32", "int64") if role.kind == "int" else (role.kind,)
    if role.kind != "any" and dtype.name not in allowed:
        raise TypeError(
            f"`{role.name}` must be {' or '.join(allowed)}, not {dtype.name}.\n"
            f"Use tf.cast({role.name}, tf.{allowed[0]})."
        )


def positions_read(op_def: Any, formula: str) -> set[int]:
    """The inputs that `formula` names, and -1 for `z`. A linear op's other inputs count as read."""
    named, linear = set(re.findall(r"\w+", formula)), op_def.linear_in.split()
    names = [role.name for role in op_def.declared_roles]
    found = {i for i, name in enumerate(names) if (name not in linear if linear else name in named)}
    return (found if op_def.variadic is None else set()) | ({-1} if "z" in named else set())
