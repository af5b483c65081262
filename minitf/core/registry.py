"""The registry: every op by its name, whether it is minitf's, a student's or a graph file's.

The core names no op, but it has to make a few: a number that meets a graph becomes a constant.
`minitf.ops` says which op `serves_as` a "constant", a "placeholder", a "stack" and an "identity".
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from minitf_c.node import Rules

Method = TypeVar("Method", bound=Callable[..., Any])

OPS: dict[str, Any] = {}  # Each is an `OpDef`.
SERVES_AS: dict[str, Any] = {}
NAMED_GRADIENTS: defaultdict[str, Rules] = defaultdict(Rules)  # From `tf.RegisterGradient`.


def method_of(owner: type) -> Callable[[Method], Method]:
    """Give a class of the core a method that needs a higher layer, as `tensor.eval()` does."""

    def attach(method: Method) -> Method:
        setattr(owner, method.__name__, method)
        return method

    return attach
