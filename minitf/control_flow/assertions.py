"""`Assert`, and the checks of values, shapes and dtypes that are built on it.

Eagerly they raise at once. In a graph each returns an op, which checks when it runs: a
`tf.function` always runs it, and a session does if it is fetched or a control dependency.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.control_flow.primitives import check_predicate
from minitf.core import (
    Node,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    common_dtype,
    convert_to_tensor,
    define_op,
)
from minitf.ops.batching import Batch


def _check(condition: np.ndarray, *data: np.ndarray, summarize: int) -> list[Any]:
    if condition:
        return []
    shown = []
    for value in data:
        items = [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in value.flat]
        cut = 0 <= summarize < len(items)
        shown.append("[" + " ".join(items[:summarize] if cut else items) + "..." * cut + "]")
    raise ValueError(f"assertion failed: {' '.join(shown)}")


def _infer_assert(condition: Spec, *data: Spec, summarize: int) -> list[Spec]:
    check_predicate(condition.shape)
    return []


AssertOp = define_op(
    "Assert",
    "condition:bool *data:any",
    infer=_infer_assert,
    reference=_check,
    stateful=True,
    differentiable=False,
)


@AssertOp.batch
def _(op: Node, batch: Batch) -> Any:
    return AssertOp(ops.reduce_all(batch.spread(0)), *batch.inputs[1:], **op.attrs)


def Assert(
    condition: TensorLike,
    data: Sequence[Any],
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Fail, showing `summarize` elements of each of `data`, unless `condition` holds.

    In a session it runs only if it is fetched or waited for, with `tf.control_dependencies`.
    """
    return AssertOp(condition, *data, summarize=3 if summarize is None else summarize, name=name)


def _holds(
    test: Callable[[Tensor, Tensor], Tensor],
    claim: str,
    values: list[Any],
    message: str | None,
    summarize: int | None,
    name: str | None,
) -> Any:
    dtype = common_dtype(values)
    x, y = (convert_to_tensor(value, dtype) for value in values)
    heading = f"{message or ''} Condition {claim} did not hold element-wise.".strip()
    everywhere = ops.reduce_all(test(x, y))
    return Assert(everywhere, [heading, "x =", x, "y =", y], summarize, name or "assert")


def _comparison(test: Callable[..., Tensor], symbol: str) -> Callable[..., Any]:
    def check(
        x: TensorLike,
        y: TensorLike,
        message: str | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> Any:
        return _holds(test, f"x {symbol} y", [x, y], message, summarize, name)

    check.__name__ = check.__qualname__ = f"assert_{test.__name__}"
    check.__doc__ = f"Check that x {symbol} y in every element."
    return check


assert_equal = _comparison(ops.equal, "==")
assert_less = _comparison(ops.less, "<")
assert_less_equal = _comparison(ops.less_equal, "<=")
assert_greater = _comparison(ops.greater, ">")
assert_greater_equal = _comparison(ops.greater_equal, ">=")


def assert_none_equal(
    x: TensorLike,
    y: TensorLike,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Check that x != y in every element. As in TensorFlow, `summarize` comes before `message`."""
    return _holds(ops.not_equal, "x != y", [x, y], message, summarize, name)


def _sign_check(sign: str, test: Callable[..., Tensor], symbol: str) -> Callable[..., Any]:
    def check(
        x: TensorLike,
        message: str | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> Any:
        return _holds(test, f"x {symbol} 0", [x, 0], message, summarize, name)

    check.__name__ = check.__qualname__ = f"assert_{sign}"
    check.__doc__ = f"Check that x {symbol} 0 in every element."
    return check


assert_positive = _sign_check("positive", ops.greater, ">")
assert_non_negative = _sign_check("non_negative", ops.greater_equal, ">=")
assert_negative = _sign_check("negative", ops.less, "<")
assert_non_positive = _sign_check("non_positive", ops.less_equal, "<=")


def assert_near(
    x: TensorLike,
    y: TensorLike,
    rtol: Any = None,
    atol: Any = None,
    message: str | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Check that |x - y| <= atol + rtol * |y|. Both are ten rounding errors by default."""

    def near(x: Tensor, y: Tensor) -> Tensor:
        default = 10 * float(np.finfo(x.dtype.name).eps)
        relative, absolute = (default if given is None else given for given in (rtol, atol))
        return ops.abs(x - y) <= absolute + relative * ops.abs(y)

    return _holds(near, "x close to y", [x, y], message, summarize, name)


def assert_all_finite(x: TensorLike, message: str, name: str | None = None) -> Tensor:
    """`x` itself, or an error if it holds NaN or infinity."""
    return ops.check_numerics(x, message, name)


def assert_type(
    tensor: TensorLike, tf_type: Any, message: str | None = None, name: str | None = None
) -> None:
    """Raise TypeError unless `tensor` has this dtype."""
    found, wanted = convert_to_tensor(tensor).dtype, as_dtype(tf_type)
    if found != wanted:
        raise TypeError(f"{message or ''} The dtype is {found.name}, not {wanted.name}.".strip())


def assert_rank(
    x: TensorLike, rank: int, message: str | None = None, name: str | None = None
) -> Any:
    """Check that `x` has `rank` axes: now, with a ValueError, if its rank is known."""
    x, claim = convert_to_tensor(x), f"{message or ''} The rank must be {rank}, and the shape is"
    if x.ndim not in (None, rank):
        raise ValueError(f"{claim} {x.shape}.".strip())
    return Assert(ops.equal(ops.rank(x), rank), [claim, ops.shape(x)], 12, name or "assert_rank")


def assert_shapes(shapes: Any, *, message: str | None = None, name: str | None = None) -> Any:
    """Check pairs such as `[(x, ("N", 3)), (y, ("N",))]`, in which a name stands for one size.

    None is any size, and a leading `...` any number of axes. What is known now is checked now.
    """
    named: dict[Any, Any] = {}
    checks = []
    for value, pattern in shapes.items() if isinstance(shapes, dict) else shapes:
        x, sizes = convert_to_tensor(value), list(pattern)
        if sizes[:1] in ([...], ["*"]):
            del sizes[0]
            x.shape.with_rank_at_least(len(sizes))
        else:
            checks.append(assert_rank(x, len(sizes), message))
        for axis, size in enumerate(sizes, -len(sizes)):
            if size is None or size == ".":
                continue
            found = ops.shape(x)[axis] if x.shape[axis] is None else x.shape[axis]
            wanted = named.setdefault(size, found) if isinstance(size, str) else size
            claim = f"{message or ''} The shape {x.shape} does not fit {pattern}:".strip()
            if isinstance(found, int) and isinstance(wanted, int) and found != wanted:
                raise ValueError(f"{claim} {found} is not {wanted}.")
            checks.append(Assert(ops.equal(found, wanted), [claim, found, "is not", wanted]))
    return ops.group(checks, name=name or "assert_shapes")
