"""Python's operators on symbolic tensors. Each use becomes a layer of the model."""

import operator
from collections.abc import Callable
from typing import Any

from minitf.keras.engine.layer import Layer
from minitf.keras.engine.naming import unique_name
from minitf.keras.engine.symbolic import KerasTensor

OPERATORS = {
    name: getattr(operator, name)
    for name in ("add", "sub", "mul", "truediv", "pow", "matmul", "neg", "abs", "getitem")
}


class Operator(Layer):
    """What `x + y`, `x[i]` and the like become in a functional model."""

    def __init__(self, operator: str, name: str | None = None) -> None:
        super().__init__(name=name or unique_name(operator))
        self._function = OPERATORS[operator]

    def call(self, *operands: Any) -> Any:
        """The operator's result."""
        return self._function(*operands)


def _as_layer(name: str, reflected: bool) -> Callable[..., KerasTensor]:
    return lambda *operands: Operator(name)(*(operands[::-1] if reflected else operands))


for _name in OPERATORS:
    setattr(KerasTensor, f"__{_name}__", _as_layer(_name, reflected=False))
    setattr(KerasTensor, f"__r{_name}__", _as_layer(_name, reflected=True))
