"""Functions and Python's operators on symbolic tensors. Each use becomes a layer of the model."""

import functools
import importlib
import inspect
import operator
from collections.abc import Callable
from typing import Any

from minitf.core import Tensor
from minitf.keras.engine.arguments import Function
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.naming import spelled, unique_name
from minitf.keras.engine.symbolic import KerasTensor, keras_tensors

# With the class that Keras has for each.
OPERATORS = {
    **{"add": "Add", "sub": "Subtract", "mul": "Multiply", "truediv": "TrueDivide"},
    **{"pow": "Power", "matmul": "Matmul", "neg": "Negative", "abs": "Absolute"},
    **{"getitem": "GetItem", "lt": "Less", "le": "LessEqual", "gt": "Greater"},
    "ge": "GreaterEqual",
}
# These are functions of `keras.ops`. `==` is not among them: as in Keras, it compares the objects.
_AS_FUNCTIONS = {
    **{"ne": "not_equal", "floordiv": "floor_divide", "mod": "mod"},
    **{"and": "logical_and", "or": "logical_or", "invert": "logical_not"},
}
# A function's other arguments are settings, which Keras keeps in the layer's config.
_OPERANDS = {"x", "x1", "x2", "xs", "condition", "indices", "operands", "target", "output"}


class Operator(Layer):
    """What `x + y`, `x[i]` or `keras.ops.sum(x, axis=1)` becomes in a functional model."""

    def __init__(self, operator: str, name: str | None = None, **settings: Any) -> None:
        super().__init__(name=name or unique_name(operator))
        self.operator, self.settings = operator, settings
        _function(operator)

    def call(self, *operands: Any, **more: Any) -> Any:
        """The function's result."""
        if self.operator == "getitem" and isinstance(operands[1], list):  # JSON has no tuples.
            return operands[0][tuple(operands[1])]
        if self.operator == "einsum":
            return _function("einsum")(self.settings["subscripts"], *operands)
        return _function(self.operator)(*operands, **more, **self.settings)

    def get_config(self) -> dict[str, Any]:
        """Its name and settings."""
        return {"name": self.name, **self.settings}

    def _described_as(self) -> dict[str, Any]:
        if self.operator in OPERATORS:
            module, name = "numpy", OPERATORS[self.operator]
        else:
            path = _function(self.operator).__module__
            module = path.removeprefix("minitf.keras.").removeprefix("ops.").partition(".")[0]
            name = self.operator.title().replace("_", "")
        module = {"activations": "nn"}.get(module, module)
        return {"module": f"keras.src.ops.{module}", "class_name": name, "registered_name": name}


def _ops() -> Any:
    return importlib.import_module("minitf.keras.ops")  # It lies above, and is loaded on first use.


def _function(name: str) -> Any:
    if name in OPERATORS:
        return getattr(operator, name)
    if name not in _ops().__all__:
        raise ValueError(f"minitf has no operator '{name}'.")
    return getattr(_ops(), name)


@functools.lru_cache(maxsize=256)
def class_for(keras_name: str) -> type | None:
    """A class whose `from_config` makes the `Operator` that Keras calls this, or None."""
    if (
        name := "getitem" if keras_name == "GetItem" else spelled(keras_name, _ops().__all__)
    ) is None:
        return None

    def from_config(config: dict[str, Any]) -> Operator:
        if name in OPERATORS or "dtype" not in inspect.signature(_function(name)).parameters:
            config.pop("dtype", None)  # Some versions of Keras give every operation one.
        taken = {"name", *inspect.signature(_function(name)).parameters}
        if lacking := {
            k: v for k, v in config.items() if k not in taken and v not in (None, False)
        }:
            raise NotImplementedError(f"minitf's keras.ops.{name} cannot do {lacking}.")
        return Operator(name, **{key: value for key, value in config.items() if key in taken})

    return type(keras_name, (), {"from_config": staticmethod(from_config)})


def symbolic_too(function: Function) -> Function:
    """Let a function of `keras.ops` take symbolic tensors, by becoming a layer."""

    @functools.wraps(function)
    def either(*args: Any, **kwargs: Any) -> Any:
        is_plain = len(args) == 1 and isinstance(args[0], Tensor) and not kwargs
        if is_plain or not keras_tensors([args, kwargs]):
            return function(*args, **kwargs)
        signature = inspect.signature(function)
        given = signature.bind(*args, **kwargs).arguments
        if "approximate" in signature.parameters:  # The two gelus differ in this default.
            given.setdefault("approximate", signature.parameters["approximate"].default)
        if "operands" in given:
            return Operator(function.__name__, subscripts=args[0])(*args[1:])
        operands = [given.pop(name) for name in list(given) if name in _OPERANDS]
        symbolic = {name: given.pop(name) for name in list(given) if keras_tensors(given[name])}
        return Operator(function.__name__, **given)(*operands, **symbolic)

    return either  # type: ignore[return-value]


def _as_layer(name: str, reflected: bool) -> Callable[..., KerasTensor]:
    def method(*operands: Any) -> Any:
        if name == "ne" and isinstance(operands[1], (str, type(None))):
            return NotImplemented
        if name == "getitem" and isinstance(operands[1], list):
            raise TypeError("A subscript is no list. keras.ops.take picks by a list of indices.")
        return Operator(_AS_FUNCTIONS.get(name, name))(*(operands[::-1] if reflected else operands))

    return method


for _name in OPERATORS | _AS_FUNCTIONS:
    setattr(KerasTensor, f"__{_name}__", _as_layer(_name, reflected=False))
    setattr(KerasTensor, f"__r{_name}__", _as_layer(_name, reflected=True))
