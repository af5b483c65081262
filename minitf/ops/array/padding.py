"""Adding a border, and cutting one off. Each is the gradient of the other.

A mirrored border is made of copies, so its gradient is folded back onto the originals:

>>> pad([1, 2, 3], [[2, 1]], "REFLECT").numpy()
array([3, 2, 1, 2, 3, 2], dtype=int32)
"""

from __future__ import annotations

import builtins
import itertools
import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Native,
    Node,
    Spec,
    Tensor,
    TensorLike,
    convert_to_tensor,
    define_op,
    known_ints,
)
from minitf.ops import batching
from minitf.ops.array.gathering import numbered, send_back
from minitf.ops.batching import Batch
from minitf.ops.native.moves import Move, Window, copy_of, moves

_SKIPPED = {"REFLECT": 1, "SYMMETRIC": 0}  # A reflection does not repeat the edge itself.
_MOST_MOVES = 3**5  # Listing more would take longer than the reference does.


def _slice_sizes(x: Spec, begin: Spec, size: Spec) -> list[Any] | None:
    """The sizes of the result, with each -1 worked out."""
    rank = begin.shape.with_rank(1).merge_with(size.shape).merge_with([x.shape.rank])[0]
    if rank is None:
        return None
    starts, sizes = (known_ints(vector) or [None] * rank for vector in (begin, size))
    for axis, (start, whole) in enumerate(zip(starts, x.shape.with_rank(rank))):
        wanted = sizes[axis]
        if wanted == -1:
            sizes[axis] = None if None in (start, whole) else whole - start
        first, count = start or 0, sizes[axis] or 0
        if first < 0 or count < 0 or (whole is not None and first + count > whole):
            raise ValueError(
                f"a slice of size {wanted} from {start} does not fit axis {axis} of {x.shape}"
            )
    return sizes


def _box(starts: Any, sizes: Any) -> list[Any]:
    return [builtins.slice(a, None if n == -1 else a + n) for a, n in zip(starts, sizes)]


Slice = define_op(
    "Slice",
    "x begin:int size:int",
    infer=lambda x, begin, size: Spec(x.dtype, _slice_sizes(x, begin, size)),
    reference=lambda x, begin, size: x[(*_box(begin, size), ...)],
    native=lambda x, *box: copy_of(Window.of(x.dims).cut(_box(*map(known_ints, box)))),
    static="begin size",
    moves_elements=True,
    linear_in="x",
)


@Slice.gradient("x", formula="pad(g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, before, _ = op.inputs
    after = ops.shape(x, before.dtype) - ops.shape(op.outputs[0], before.dtype) - before
    return Pad(g, ops.stack([before, after], axis=1))


@Slice.batch
def _(op: Node, batch: Batch) -> Any:
    x, begin, size = batch.inputs
    if batch.batched[2] or (batch.batched[1] and not op.outputs[0].shape.is_fully_defined()):
        return NotImplemented
    if not batch.batched[1]:
        return Slice(x, batching.prefixed(0, begin), batching.prefixed(-1, size))
    x = batch.spread(0)
    for axis, length in enumerate(op.outputs[0].dims):
        places = begin[:, axis, None] + ops.range(length, dtype=begin.dtype)
        x = ops.gather(x, places, axis=axis + 1, batch_dims=1)
    return x


def slice(input_: Any, begin: TensorLike, size: TensorLike, name: str | None = None) -> Tensor:
    """The box of `size` elements that starts at `begin`. A size of -1 means "to the end"."""
    return Slice(input_, begin, size, name=name)


def _borders(x: Spec, paddings: Spec) -> list[tuple[Any, Any]] | None:
    """(before, after) for each axis."""
    if not paddings.shape.is_compatible_with([x.shape.rank, 2]):
        raise ValueError(
            f"the paddings need a [before, after] pair for each axis of the shape {x.shape}, "
            f"but their own shape is {paddings.shape}"
        )
    rank = paddings.shape[0] if x.dims is None else len(x.dims)
    if rank is None:
        return None
    widths = known_ints(paddings) or [None] * (2 * rank)
    if any(width is not None and width < 0 for width in widths):
        raise ValueError(f"a padding cannot be negative, and these are {widths}")
    return list(zip(widths[::2], widths[1::2]))


def _infer_pad(x: Spec, paddings: Spec, filler: Spec | None = None) -> Spec:
    if filler is not None:
        filler.shape.with_rank(0)
    borders = _borders(x, paddings)
    if borders is None:
        return Spec(x.dtype, None)
    parts = [(x.shape[axis], *border) for axis, border in enumerate(borders)]
    return Spec(x.dtype, [None if None in sizes else sum(sizes) for sizes in parts])


def _pad(x: np.ndarray, paddings: np.ndarray, filler: Any = None) -> np.ndarray:
    filler = (b"" if x.dtype == object else 0) if filler is None else filler
    padded = np.full(paddings.sum(axis=1) + np.array(x.shape, int), filler, x.dtype)
    padded[(*_box(paddings[:, 0], x.shape), ...)] = x
    return padded


def _native_pad(x: Spec, paddings: Spec, filler: Spec | None = None) -> Native:
    whole = Window.of(_infer_pad(x, paddings).dims)
    starts = [before for before, _ in _borders(x, paddings) or ()]
    inside = Move(Window.of(x.dims), whole.cut(_box(starts, x.dims)))
    if filler is None:
        return moves([inside], zero_first=True)
    return moves([Move(Window.of(()).broadcast_to(whole.dims), whole, input=2), inside])


_PADS: dict[str, Any] = {"infer": _infer_pad, "reference": _pad, "native": _native_pad}
Pad = define_op("Pad", "x paddings:int", static="paddings", linear_in="x", **_PADS)
PadV2 = define_op(
    "PadV2",
    "x paddings:int constant_values",
    static="paddings",
    linear_in="x constant_values",
    **_PADS,
)


@Pad.gradient("x", formula="slice(g)")
@PadV2.gradient("x", formula="slice(g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, paddings = op.inputs[:2]
    return Slice(g, paddings[:, 0], ops.shape(x, paddings.dtype))


@PadV2.gradient("constant_values", formula="sum(g on the border)")
def _(op: Node, g: Tensor) -> Tensor:
    x, paddings, _ = op.inputs
    return ops.reduce_sum(ops.where(Pad(ops.ones_like(x, "bool"), paddings), 0, g))


def _infer_mirror(x: Spec, paddings: Spec, *, mode: str) -> Spec:
    for axis, border in enumerate(_borders(x, paddings) or ()):
        size, widest = x.shape[axis], max(width or 0 for width in border)
        if size is not None and widest > max(size - _SKIPPED[mode], 0):
            raise ValueError(
                f"axis {axis} has size {size}, which is too small for a {mode} border of {widest}"
            )
    return _infer_pad(x, paddings)


def _native_mirror(x: Spec, paddings: Spec, *, mode: str) -> Native | None:
    """Each axis has three stretches, and each combination of stretches is one move."""
    skipped, stretches = _SKIPPED[mode], []
    for size, (before, after) in zip(x.dims, _borders(x, paddings) or ()):
        sources = [range(skipped, skipped + before)[::-1], range(size)]
        sources.append(range(size - skipped)[::-1][:after])
        placed = zip(sources, (0, before, before + size))
        stretches.append([(_as_slice(r), builtins.slice(at, at + len(r))) for r, at in placed if r])
    if math.prod(map(len, stretches)) > _MOST_MOVES:
        return None
    source, whole = Window.of(x.dims), Window.of(_infer_pad(x, paddings).dims)
    return moves(
        Move(source.cut([pair[0] for pair in pairs]), whole.cut([pair[1] for pair in pairs]))
        for pairs in itertools.product(*stretches)
    )


def _as_slice(indices: range) -> builtins.slice:
    return builtins.slice(indices.start, None if indices.stop < 0 else indices.stop, indices.step)


MirrorPad = define_op(
    "MirrorPad",
    "x paddings:int",
    infer=_infer_mirror,
    reference=lambda x, paddings, *, mode: np.pad(x, paddings, mode.lower()) if x.ndim else x,
    native=_native_mirror,
    static="paddings",
    linear_in="x",
)


@MirrorPad.gradient("x", formula="g with its border folded back")
def _(op: Node, g: Tensor) -> Tensor:
    x, paddings = op.inputs
    return send_back(g, MirrorPad(numbered(x), paddings, **op.attrs), x)


@Pad.batch
@PadV2.batch
@MirrorPad.batch
def _(op: Node, batch: Batch) -> Any:
    x, (_, paddings, *filler) = batch.spread(0), batch.inputs
    paddings = ops.concat([ops.zeros([1, 2], paddings.dtype), paddings], 0)
    if not filler or not batch.batched[2]:
        return op.op_def(x, paddings, *filler, **op.attrs)
    fillers = ops.reshape(filler[0], [batch.size, *[1] * op.inputs[0].ndim])
    return ops.where(Pad(ops.ones_like(x, "bool"), paddings), Pad(x, paddings), fillers)


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    constant_values: TensorLike = 0,
    name: str | None = None,
) -> Tensor:
    """Add `paddings[axis] = [before, after]` elements: a CONSTANT, or a mirror image.

    The mirror stands on the edge element in REFLECT mode, and just beyond it in SYMMETRIC mode.
    """
    mode = mode.upper()
    if mode in _SKIPPED:
        return MirrorPad(tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"tf.pad takes the mode CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if isinstance(constant_values, (int, float)) and constant_values == 0:
        return Pad(tensor, paddings, name=name)
    return PadV2(convert_to_tensor(tensor), paddings, constant_values, name=name)
