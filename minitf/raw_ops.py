"""`tf.raw_ops`: any op of the registry, called with keywords, as in `Switch(data=x, pred=p)`."""

import inspect
from collections.abc import Callable
from typing import Any

from minitf.framework.hooks import OPS


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in OPS:
        raise AttributeError(
            f"minitf has no op called {name!r}. docs/ops.md lists those that it has."
        )
    op = OPS[name]

    def call(name: str | None = None, **arguments: Any) -> Any:
        parameters = inspect.signature(op.infer).parameters.values()
        attrs = {
            p.name: p.default
            for p in parameters
            if p.kind is p.KEYWORD_ONLY and p.default is not p.empty
        }
        inputs: list[Any] = []
        for i, role in enumerate(op.declared_roles):
            if role.name not in arguments:
                raise TypeError(
                    f"{op.type} takes the inputs {[role.name for role in op.declared_roles]}."
                )
            inputs += arguments.pop(role.name) if i == op.variadic else [arguments.pop(role.name)]
        arguments.pop("parallel_iterations", None)  # A hint.
        attrs.update({key: tuple(x) if isinstance(x, list) else x for key, x in arguments.items()})
        return op(*inputs, name=name, **attrs)

    return call


def __dir__() -> list[str]:
    return sorted(OPS)
