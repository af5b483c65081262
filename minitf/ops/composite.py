"""Functions that are made of several ops.

They need no gradient rule, since the chain rule goes through their parts. In a graph the parts
share a name scope, which a picture folds into one box.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from minitf import ops
from minitf.core import GraphTensor, current_graph

Function = TypeVar("Function", bound=Callable[..., Any])


def composite(function: Function) -> Function:
    """Run `function` in a scope that is called as its `name` argument says, or else as it is.

    If a name is given, the result gets it too, so that `graph.get_tensor_by_name` finds it.
    """
    code = function.__code__
    position = code.co_varnames.index("name")

    @functools.wraps(function)
    def in_scope(*args: Any, **keywords: Any) -> Any:
        graph = current_graph()
        if graph is None:
            return function(*args, **keywords)
        by_position = position < min(len(args), code.co_argcount)
        name = args[position] if by_position else keywords.get("name")
        with graph.name_scope(name or function.__name__) as scope:
            result = function(*args, **keywords)
        return ops.identity(result, scope) if name and isinstance(result, GraphTensor) else result

    return cast(Function, in_scope)
