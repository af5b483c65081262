"""Two ways to let gradients through unchanged."""

from collections.abc import Callable, Sequence
from typing import Any

from minitf.autodiff.custom import IdentityN, custom_gradient
from minitf.core import Tensor, TensorLike, nest


def identity_n(input: Sequence[TensorLike], name: str | None = None) -> list[Tensor]:
    """The same tensors, from one op, whose gradient a `gradient_override_map` can replace."""
    return nest.flatten(IdentityN(*input, name=name))


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, with the gradient of the identity: the straight-through estimator."""

    def gradient(*upstream: Tensor, variables: Sequence[Any] | None = None) -> Any:
        return upstream if variables is None else (upstream, [None] * len(variables))

    return custom_gradient(lambda *args, **kwargs: (f(*args, **kwargs), gradient))
