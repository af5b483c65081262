"""`Metric`: a number that adds up over batches, in variables, until it is reset."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import DType, Tensor, TensorLike, dtypes, init_scope, name_scope
from minitf.distribute import replicas
from minitf.distribute.all_reduce import sum_in_buckets
from minitf.keras import initializers
from minitf.keras.engine.arguments import also_in_order, check_unused
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.naming import snake_case, unique_name
from minitf.train.tracking import Trackable


def is_dtype(value: Any) -> bool:
    """Whether `value` can only be meant as a dtype, and not as a name."""
    names = ("float16", "float32", "float64", "int32", "int64")
    return isinstance(value, (DType, np.dtype, type)) or (isinstance(value, str) and value in names)


def _over_all_processes(result: Any) -> Any:
    """Each process counts its own rows. Outside a step, a result is that of the summed counts."""

    @functools.wraps(result)
    def summed(self: Metric) -> Any:
        if replicas.IN_REPLICA.get() or not any(
            map(replicas.is_mirrored, getattr(self, "variables", ()))
        ):
            return result(self)
        with replicas.as_replica():
            return self.stateless_result(sum_in_buckets(self.variables))

    return summed


class Metric(Trackable, Configurable):
    """The base of metrics. A subclass makes variables, and has `update_state` and `result`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "result" in vars(cls):
            cls.result = _over_all_processes(cls.result)  # type: ignore[method-assign]

    @also_in_order(
        "dtype name",
        when=lambda first, second: is_dtype(first) or bool(second and not is_dtype(second)),
    )
    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.dtype = dtypes.as_dtype(dtype or "float32")
        self.variables: list[ops.Variable] = []

    @also_in_order(
        "shape initializer dtype name",
        when=lambda first, *_: first is not None and not isinstance(first, str),
    )
    def add_weight(
        self,
        name: str | None = None,
        shape: Any = (),
        initializer: Any = "zeros",
        dtype: Any = None,
        **unused: Any,
    ) -> Any:
        """A variable that `reset_state` sets to zero."""
        check_unused("add_weight", unused)
        with init_scope(), name_scope(self.name.replace(" ", "_")):
            value = initializers.get(initializer or "zeros")(shape, dtype=dtype or self.dtype)
            self.variables.append(ops.Variable(value, trainable=False, name=name))
        return self.variables[-1]

    add_variable = add_weight

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        """Take a batch into account."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_state` method.")

    def result(self) -> Any:
        """The value for all batches since the last reset."""
        raise NotImplementedError(f"{type(self).__name__} needs a `result` method.")

    def reset_state(self) -> None:
        """Forget all batches."""
        for variable in self.variables:
            variable.assign(np.zeros(variable.dims, variable.dtype.name))

    def reset_states(self) -> None:
        """The older name of `reset_state`."""
        self.reset_state()

    @contextlib.contextmanager
    def _holding(self, values: Sequence[TensorLike]) -> Iterator[None]:
        own = [variable.read_value() for variable in self.variables]
        try:
            for variable, value in zip(self.variables, values, strict=True):
                variable.assign(value)
            yield
        finally:
            for variable, value in zip(self.variables, own):
                variable.assign(value)

    def stateless_update_state(
        self, metric_variables: Sequence[TensorLike], *args: Any, **kwargs: Any
    ) -> list[Tensor]:
        """What `update_state` would make of these values of its variables. Its own stay."""
        with self._holding(metric_variables):
            self.update_state(*args, **kwargs)
            return [variable.read_value() for variable in self.variables]

    def stateless_result(self, metric_variables: Sequence[TensorLike]) -> Any:
        """The `result` for these values of its variables."""
        with self._holding(metric_variables):
            result = self.result()
            return result.read_value() if isinstance(result, ops.Variable) else result

    def stateless_reset_state(self) -> list[Tensor]:
        """The values that `reset_state` would give its variables."""
        with self._holding([variable.read_value() for variable in self.variables]):
            self.reset_state()
            return [variable.read_value() for variable in self.variables]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """`update_state`, and then `result`."""
        self.update_state(*args, **kwargs)
        return self.result()
