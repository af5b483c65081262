"""Decompositions of TensorFlow's ops that only move elements: diagonals, and blocks of images."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Tensor, known_value


def _constant(x: Tensor, name: str) -> list[int]:
    value = known_value(x)
    if value is None:
        raise ValueError(f"minitf has it only with a constant {name}")
    return np.ravel(value).tolist()


def _main_diagonal(k: Tensor) -> None:
    if any(_constant(k, "k")):
        raise ValueError("minitf has it only for the main diagonal, k=0")


def _matrix_diag(x: Tensor, k: Tensor, rows: Tensor, columns: Tensor, padding: Tensor) -> Tensor:
    _main_diagonal(k)
    sizes = [ops.maximum(size, ops.shape(x)[-1]) for size in (rows, columns)]  # -1 if not given.
    return ops.set_diag(ops.fill(ops.concat([ops.shape(x)[:-1], sizes], 0), padding), x)


def _matrix_diag_part(x: Tensor, k: Tensor, padding: Tensor) -> Tensor:
    _main_diagonal(k)
    return ops.diag_part(x)


def _matrix_set_diag(x: Tensor, diagonal: Tensor, k: Tensor) -> Tensor:
    _main_diagonal(k)
    return ops.set_diag(x, diagonal)


def _tensor_diag(x: Tensor) -> Tensor:
    return ops.reshape(ops.diag(ops.reshape(x, [-1])), ops.tile(ops.shape(x), [2]))


def _tensor_diag_part(x: Tensor) -> Tensor:
    shape = ops.shape(x)[: ops.rank(x) // 2]
    size = ops.reduce_prod(shape)
    return ops.reshape(ops.diag_part(ops.reshape(x, [size, size])), shape)


def _sizes(x: Tensor) -> list[Any]:
    if x.shape.rank is None:
        raise ValueError("minitf has it only for an input of known rank")
    return [ops.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape)]


def _space_to_batch(x: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
    """Each place in a block becomes an image of its own. This is how a convolution is dilated."""
    block = _constant(block_shape, "block_shape")
    n, rank = len(block), len(_sizes(x))
    x = ops.pad(x, ops.pad(paddings, [[1, rank - n - 1], [0, 0]]))
    batch, *sizes = _sizes(x)
    counts, rest = [size // step for size, step in zip(sizes, block)], sizes[n:]
    x = ops.reshape(x, [batch, *(size for pair in zip(counts, block) for size in pair), *rest])
    order = [*range(2, 2 * n + 1, 2), 0, *range(1, 2 * n, 2), *range(2 * n + 1, rank + n)]
    return ops.reshape(ops.transpose(x, order), [batch * int(np.prod(block)), *counts, *rest])


def _batch_to_space(x: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
    """The reverse of `_space_to_batch`."""
    block = _constant(block_shape, "block_shape")
    n, (images, *sizes) = len(block), _sizes(x)
    batch = images // int(np.prod(block))
    x = ops.reshape(x, [*block, batch, *sizes])
    pairs = [axis for i in range(n) for axis in (n + 1 + i, i)]
    x = ops.transpose(x, [n, *pairs, *range(2 * n + 1, n + 1 + len(sizes))])
    whole = [size * step for size, step in zip(sizes, block)]
    x, crops = ops.reshape(x, [batch, *whole, *sizes[n:]]), ops.cast(crops, "int32")
    return x[(slice(None), *(slice(crops[i, 0], whole[i] - crops[i, 1]) for i in range(n)))]


def _broadcast_shapes(first: Tensor, second: Tensor) -> Tensor:
    either = ops.zeros(first, "bool") | ops.zeros(second, "bool")
    return ops.shape(either, out_type=first.dtype)


REARRANGEMENTS: dict[str, Callable[..., Any]] = {
    "BatchToSpaceND": _batch_to_space,
    "BroadcastArgs": _broadcast_shapes,
    "Diag": _tensor_diag,
    "DiagPart": _tensor_diag_part,
    "MatrixDiag": lambda x: ops.diag(x),
    "MatrixDiagPart": lambda x: ops.diag_part(x),
    "MatrixSetDiag": lambda x, diagonal: ops.set_diag(x, diagonal),
    **dict.fromkeys(["MatrixDiagV2", "MatrixDiagV3"], _matrix_diag),
    **dict.fromkeys(["MatrixDiagPartV2", "MatrixDiagPartV3"], _matrix_diag_part),
    **dict.fromkeys(["MatrixSetDiagV2", "MatrixSetDiagV3"], _matrix_set_diag),
    "Roll": lambda x, shift, axis: ops.roll(x, shift, axis),
    "SpaceToBatchND": _space_to_batch,
}
