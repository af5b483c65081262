"""einsum and tensordot: sums of products over named axes.

Any such sum of two tensors is one batch of matrix products. Axes that both have and the result
keeps are the batch; those that both have and the result drops are the inner axis; and the rest are
the rows and the columns. So einsum is transposes, reshapes and matmul, and has their gradients.

>>> einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1]).numpy()
array([12, 34], dtype=int32)
"""

import functools
import operator
import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf import ops
from minitf.core import Tensor, TensorLike, axis_from_start, common_dtype, convert_to_tensor
from minitf.ops.composite import composite

# A letter for each axis; those of `...` are numbered -1, -2, ... from the right.
Labels = list[Any]

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"


class _Labelled(NamedTuple):
    tensor: Tensor
    labels: Labels

    def arranged(self, labels: Labels) -> Tensor:
        order = [self.labels.index(label) for label in labels]
        return self.tensor if order == sorted(order) else ops.transpose(self.tensor, order)

    def sizes(self, labels: Labels) -> list[Any]:
        axes = [self.labels.index(label) for label in labels]
        known = self.tensor.shape
        return [ops.shape(self.tensor)[at] if known[at] is None else known[at] for at in axes]


def _reduced(term: _Labelled, needed: Sequence[Hashable]) -> _Labelled:
    """Take the diagonal of axes that share a label, and sum over the labels that no one needs."""
    x, labels = term
    while twice := [label for label in labels if labels.count(label) > 1]:
        pair = [axis for axis, label in enumerate(labels) if label == twice[0]][:2]
        rest = [axis for axis in range(len(labels)) if axis not in pair]
        x = ops.diag_part(ops.transpose(x, rest + pair))
        labels = [labels[axis] for axis in rest] + twice[:1]
    summed = [axis for axis, label in enumerate(labels) if label not in needed]
    x = ops.reduce_sum(x, summed) if summed else x
    return _Labelled(x, [label for label in labels if label in needed])


def _product(sizes: list[Any]) -> Any:
    return functools.reduce(operator.mul, sizes) if sizes else 1


def _reshaped(x: Tensor, sizes: list[Any]) -> Tensor:
    unchanged = all(isinstance(size, int) for size in sizes) and x.dims == tuple(sizes)
    return x if unchanged else ops.reshape(x, sizes)


def _contract(a: _Labelled, b: _Labelled, needed: Labels) -> _Labelled:
    """Multiply two terms, and sum over the labels that they share and that are not `needed`."""
    batch = [label for label in a.labels if label in b.labels and label in needed]
    inner = [label for label in a.labels if label in b.labels and label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    left, right = a.arranged(batch + rows + inner), b.arranged(batch + inner + columns)
    if len(inner) > 1 and not (left.shape.is_fully_defined() and right.shape.is_fully_defined()):
        # Sizes (2, 3) and (3, 2) have one product, so matmul would not notice them.
        right = ops.broadcast_to(right, b.sizes(batch) + a.sizes(inner) + b.sizes(columns))
    left = _reshaped(left, [*a.sizes(batch), _product(a.sizes(rows)), _product(a.sizes(inner))])
    right = _reshaped(right, [*b.sizes(batch), *map(_product, [b.sizes(inner), b.sizes(columns)])])
    product = _Labelled(ops.matmul(left, right), batch)
    sizes = product.sizes(batch) + a.sizes(rows) + b.sizes(columns)
    return _Labelled(_reshaped(product.tensor, sizes), batch + rows + columns)


def _check_sizes(terms: list[_Labelled]) -> None:
    sizes: dict[Any, int] = {}
    for x, labels in terms:
        for label, size in zip(labels, x.shape.with_rank(len(labels))):
            broadcasts = isinstance(label, int) and size == 1
            if size is not None and not broadcasts and sizes.setdefault(label, size) != size:
                shapes = ", ".join(str(term.tensor.shape) for term in terms)
                raise ValueError(
                    f"Axis {label} has the sizes {sizes[label]} and {size} in the shapes {shapes}."
                )


def _as_tensors(values: Sequence[Any]) -> list[Tensor]:
    dtype = common_dtype(list(values))
    return [convert_to_tensor(value, dtype) for value in values]


def _labels_of(term: str, rank: int | None) -> Labels:
    before, dots, after = term.partition("...")
    letters = len(before + after)
    if rank is None and dots:
        raise ValueError(f"tf.einsum needs to know the rank of '{term}'. Use set_shape.")
    if rank is not None and (rank < letters or (rank > letters and not dots)):
        raise ValueError(f"tf.einsum: '{term}' does not fit a tensor of rank {rank}.")
    return [*before, *range(letters - (rank or letters), 0), *after]


def _result_labels(output: str | None, labels: Labels) -> Labels:
    """Without a `->`, the result has the axes of `...` and then the letters that occur once."""
    dotted = sorted({label for label in labels if isinstance(label, int)})
    if output is None:
        return dotted + sorted(x for x in labels if isinstance(x, str) and labels.count(x) == 1)
    before, dots, after = output.partition("...")
    result = [*before, *dotted, *after]
    if (dotted and not dots) or len(set(result)) < len(result) or not set(result) <= set(labels):
        raise ValueError(
            f"tf.einsum cannot make '{output}': each of its letters must come from the inputs, "
            "once, and it needs '...' if they have axes there."
        )
    return result


@composite
def einsum(equation: str, *inputs: Any, optimize: Any = None, name: str | None = None) -> Tensor:
    """Multiply the inputs, and sum over the letters that the result lacks: "ij,jk->ik" is matmul.

    The inputs are taken from left to right; `optimize` is only a hint.
    """
    equation = equation.replace(" ", "")
    given, arrow, output = equation.partition("->")
    if not re.fullmatch(f"{_TERM}(,{_TERM})*(->{_TERM})?", equation):
        raise ValueError(f"tf.einsum cannot read {equation!r}. It should look like 'ij,jk->ik'.")
    if len(given.split(",")) != len(inputs):
        raise ValueError(f"tf.einsum: {equation!r} does not describe {len(inputs)} inputs.")
    pairs = zip(_as_tensors(inputs), given.split(","))
    terms = [_Labelled(x, _labels_of(term, x.ndim)) for x, term in pairs]
    _check_sizes(terms)
    result = _result_labels(output if arrow else None, [x for term in terms for x in term.labels])
    total = terms[0]
    for done, term in enumerate(terms[1:], 2):
        needed = result + [label for later in terms[done:] for label in later.labels]
        total = _reduced(total, needed + term.labels)
        total = _contract(total, _reduced(term, needed + total.labels), needed)
    return _reduced(total, result).arranged(result)


@composite
def tensordot(a: TensorLike, b: TensorLike, axes: Any, name: str | None = None) -> Tensor:
    """Sum products over the last `axes` axes of `a` and the first of `b`, or two lists of axes."""
    a, b = _as_tensors([a, b])
    if a.dims is None or b.dims is None:
        raise ValueError("tf.tensordot needs to know the ranks of its inputs. Use set_shape.")
    if not isinstance(axes, (list, tuple)) and np.ndim(axes) == 0:
        if int(axes) < 0:
            raise ValueError(f"tf.tensordot cannot sum over {axes} axes.")
        axes = [range(-int(axes), 0), range(int(axes))]
    of_a, of_b = (
        [axis_from_start(at, x.ndim) for at in np.ravel(own)] for x, own in zip((a, b), axes)
    )
    if not len(of_a) == len(of_b) == len(set(of_a)) == len(set(of_b)):
        raise ValueError(f"tf.tensordot cannot pair the axes {of_a} with {of_b}.")
    partners = {theirs: f"{ours} of a" for ours, theirs in zip(of_a, of_b)}
    left = _Labelled(a, [f"{axis} of a" for axis in range(a.ndim)])
    right = _Labelled(b, [partners.get(axis, f"{axis} of b") for axis in range(b.ndim)])
    _check_sizes([left, right])
    return _contract(left, right, needed=[]).tensor


@composite
def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    *,
    name: str | None = None,
) -> Tensor:
    """A matrix times a vector. Axes before those are batches, and broadcast."""
    a, b = _as_tensors([a, b])
    return ops.squeeze(ops.matmul(a, ops.expand_dims(b, -1), transpose_a or adjoint_a), -1)
