"""`tf.raw_ops`: any op of the registry, called with keywords, as in `Switch(data=x, pred=p)`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from minitf.core import OPS, OpDef


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in OPS:
        raise AttributeError(
            f"minitf has no op called {name!r}. docs/ops.md lists those that it has."
        )
    return functools.partial(_call, OPS[name])


def __dir__() -> list[str]:
    return sorted(OPS)


def _call(op: OpDef, /, *, name: str | None = None, **arguments: Any) -> Any:
    inputs: list[Any] = []
    for i, role in enumerate(op.declared_roles):
        if role.name not in arguments:
            names = [role.name for role in op.declared_roles]
            raise TypeError(f"{op.type} takes the inputs {names}.")
        value = arguments.pop(role.name)
        inputs += value if i == op.variadic else [value]
    return op(*inputs, name=name, **_attributes(op, arguments))


def _attributes(op: OpDef, given: dict[str, Any]) -> dict[str, Any]:
    """The shape rule's defaults, and over them what was given."""
    from minitf.io.graph.signatures import HINTS, signatures

    parameters = inspect.signature(op.infer).parameters.values()
    declared = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    attrs = {key: value for key, value in declared.items() if value is not inspect.Parameter.empty}
    in_files = signatures().get(op.type)  # A student's own op has no signature there.
    for key, value in given.items():
        if key in declared or in_files is None or key in in_files.own:
            attrs[key] = tuple(value) if isinstance(value, list) else value
        elif key not in HINTS:
            raise TypeError(f"{op.type} has no input or attribute {key!r}.")
    return attrs
