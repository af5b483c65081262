"""Indexing: `x[1:, ::-1]` is the op StridedSlice.

A slice picks some elements and ignores the rest. So its gradient puts `g` back where those elements
came from, in an array of zeros. That is StridedSliceGrad, whose own gradient is the slice again.

A graph cannot hold Python's `slice` objects. They are spelled as three vectors (begin, end and
strides) and five bit masks, with one element and one bit for each item of the subscript.
"""

import operator
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Native,
    Node,
    Operand,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    define_op,
    dtypes,
    known_ints,
    shape_from,
)
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.native.moves import Move, Window, copy_of, moves

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_LARGEST_INDEX = 2**31 - 2  # So that its end, one further, fits in an int32.
_OPEN_SLICE, _OPEN_INDEX = "a slice that is not known yet", "an index that is not known yet"


def subscript(rank: int, begin: Any, end: Any, strides: Any, **masks: int) -> list[Any]:
    """The Python subscript that the vectors and masks stand for, with `...` written out."""
    if not len(begin) == len(end) == len(strides):
        raise ValueError("begin, end and strides must have the same length")
    key: list[Any] = []
    for i, (start, stop, step) in enumerate(zip(begin, end, strides)):
        no_start, no_stop, ellipsis, new_axis, shrink = (masks.get(m, 0) >> i & 1 for m in MASKS)
        if ellipsis or new_axis:
            key.append(... if ellipsis else None)
        elif step == 0:
            raise ValueError("the step of a slice cannot be 0")
        elif shrink:
            key.append(_OPEN_INDEX if start is None else int(start))
        elif None in (step, no_start or start, no_stop or stop):
            key.append(_OPEN_SLICE)
        else:
            key.append(
                slice(None if no_start else int(start), None if no_stop else int(stop), int(step))
            )
    used = sum(item is not None and item is not ... for item in key)
    if used > rank:
        raise ValueError(f"there are {used} indices for {rank} axes")
    if key.count(...) > 1:
        raise ValueError("there are two ellipses")
    at = key.index(...) if ... in key else len(key)
    return [*key[:at], *[slice(None)] * (rank - used), *key[at + 1 :]]


def _key_of(shape: TensorShape, bounds: list[Spec], masks: dict[str, int]) -> list[Any] | None:
    for vector in bounds:
        vector.shape.with_rank(1)
    vectors = [known_ints(vector) for vector in bounds]
    if shape.rank is None or None in vectors:
        return None
    return subscript(shape.rank, *vectors, **masks)


def sliced_shape(shape: TensorShape, bounds: list[Spec], masks: dict[str, int]) -> TensorShape:
    """What is known of the shape of a slice."""
    key = _key_of(shape, bounds, masks)
    if key is None:
        return TensorShape(None)
    dims: list[Any] = []
    axes = enumerate(shape)
    for item in key:
        axis, size = (0, 1) if item is None else next(axes)
        if item is None or item is _OPEN_SLICE:
            dims.append(1 if item is None else None)
        elif isinstance(item, slice):
            dims.append(None if size is None else len(range(size)[item]))
        elif item is not _OPEN_INDEX and size is not None and not -size <= item < size:
            raise ValueError(f"index {item} is out of range for axis {axis}, which has size {size}")
    return TensorShape(dims)


def _window(shape: TensorShape, bounds: list[Spec], masks: dict[str, int]) -> Window:
    return Window.of(tuple(shape)).cut(_key_of(shape, bounds, masks) or ())


def _slice(x: np.ndarray, *bounds: np.ndarray, **masks: int) -> np.ndarray:
    return x[(*subscript(x.ndim, *bounds, **masks), ...)]


StridedSlice = define_op(
    "StridedSlice",
    "x begin:int end:int strides:int",
    infer=lambda x, *bounds, **masks: Spec(x.dtype, sliced_shape(x.shape, [*bounds], masks)),
    reference=_slice,
    native=lambda x, *bounds, **masks: copy_of(_window(x.shape, [*bounds], masks)),
    static="begin end strides",
    moves_elements=True,
    linear_in="x",
)


@StridedSlice.gradient("x", formula="zeros with g put back")
def _(op: Node, g: Tensor) -> Tensor:
    x, *bounds = op.inputs
    shape = ops.shape_of(x) if bounds[0].dtype is dtypes.int32 else ops.shape(x, bounds[0].dtype)
    return StridedSliceGrad(shape, *bounds, g, **op.attrs)


def _infer_put_back(
    shape: Spec, begin: Spec, end: Spec, strides: Spec, dy: Spec, **masks: int
) -> Spec:
    dy.shape.assert_is_compatible_with(
        sliced_shape(shape_from(shape), [begin, end, strides], masks)
    )
    return Spec(dy.dtype, shape_from(shape))


def _put_back(shape: np.ndarray, begin: Any, end: Any, strides: Any, dy: Any, **masks: int) -> Any:
    whole = np.zeros(shape, dy.dtype)
    _slice(whole, begin, end, strides, **masks)[...] = dy
    return whole


def _native_put_back(
    shape: Spec, begin: Spec, end: Spec, strides: Spec, dy: Spec, **masks: int
) -> Native:
    target = _window(shape_from(shape), [begin, end, strides], masks)
    return moves([Move(Window.of(dy.dims), target, input=4)], zero_first=True)


StridedSliceGrad = define_op(
    "StridedSliceGrad",
    "shape:int begin:int end:int strides:int dy",
    infer=_infer_put_back,
    reference=_put_back,
    native=_native_put_back,
    static="shape begin end strides",
    linear_in="dy",
)


@StridedSliceGrad.gradient("dy", formula="g[slice]")
def _(op: Node, g: Tensor) -> Tensor:
    return StridedSlice(g, *op.inputs[1:4], **op.attrs)


def _after_a_colon(bounds: list[Any], masks: dict[str, int]) -> tuple[list[Any], dict[str, Any]]:
    """The subscript `[:, key]`, from that of `[key]`."""
    masks = {name: masks.get(name, 0) << 1 | (name in MASKS[:2]) for name in MASKS}
    return [batching.prefixed(first, vector) for first, vector in zip((0, 0, 1), bounds)], masks


def _origins(op: Node, batch: Batch, whole: TensorShape) -> Any:
    """For `x[i]` with an `i` for each example: the place in `x` of each element that it picks."""
    vectors = [known_ints(vector) for vector in op.inputs[1:4]]
    if not whole.is_fully_defined() or None in vectors:
        return None
    key = subscript(whole.rank, *vectors, **op.attrs)
    if _OPEN_SLICE in key:
        return None
    shrunk = op.attrs["shrink_axis_mask"]
    columns = iter(
        [i for i, start in enumerate(vectors[0] or ()) if start is None and shrunk >> i & 1]
    )
    numbers = np.arange(whole.num_elements(), dtype=np.int32).reshape(whole.sizes)
    begin, first = ops.cast(batch.spread(1), dtypes.int32), ops.zeros([batch.size], dtypes.int32)
    for axis, item in enumerate(item for item in key if item is not None):
        if item is _OPEN_INDEX:  # Looking it up refuses an index that is out of range.
            index, size = begin[:, next(columns)], whole[axis]
            offsets = np.arange(size, dtype=np.int32) * (numbers.strides[axis] // 4)
            first += ops.gather(offsets, ops.where(index < 0, index + size, index))
    picked = numbers[(*[0 if item is _OPEN_INDEX else item for item in key], ...)]
    return ops.reshape(first, [batch.size, *[1] * picked.ndim]) + picked


@StridedSlice.batch
def _(op: Node, batch: Batch) -> Any:
    if not any(batch.batched[1:]):
        bounds, masks = _after_a_colon(batch.inputs[1:], op.attrs)
        return StridedSlice(batch.inputs[0], *bounds, **masks)
    whole, own = op.inputs[0].shape, batch.batched[0]
    if (origins := _origins(op, batch, whole)) is None:
        return NotImplemented
    flat = ops.reshape(batch.inputs[0], [batch.size] * own + [whole.num_elements()])
    return ops.gather(flat, origins, batch_dims=int(own))


@StridedSliceGrad.batch
def _(op: Node, batch: Batch) -> Any:
    whole = op.outputs[0].shape
    if not any(batch.batched[:4]):
        bounds, masks = _after_a_colon(batch.inputs[1:4], op.attrs)
        shape = ops.cast(batch.before(batch.inputs[0]), op.inputs[0].dtype)
        bounds = [convert_to_tensor(vector, shape.dtype) for vector in bounds]
        return StridedSliceGrad(shape, *bounds, batch.inputs[4], **masks)
    if batch.batched[0] or (origins := _origins(op, batch, whole)) is None:
        return NotImplemented
    count, column = whole.num_elements(), [batch.size, *[1] * (origins.ndim - 1)]
    origins += ops.reshape(ops.range(batch.size) * count, column)
    flat = ops.unsorted_segment_sum(batch.spread(4), origins, batch.size * count)
    return ops.reshape(flat, batch.before(whole.sizes))


def strided_slice(
    input_: Any,
    begin: TensorLike,
    end: TensorLike,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    *,
    name: str | None = None,
) -> Tensor:
    """`input_[begin:end:strides]` on several axes. Subscripts are the easy way to write it."""
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    strides = ops.ones_like(begin) if strides is None else strides
    return StridedSlice(input_, begin, end, strides, **masks, name=name)


def spell(key: Any) -> tuple[list[Any], dict[str, Any]]:
    """A Python subscript as the begin, end and strides vectors, and the masks."""
    rows, masks = [], dict.fromkeys(MASKS, 0)
    for i, item in enumerate(key if isinstance(key, tuple) else (key,)):
        if isinstance(item, slice):
            masks["begin_mask"] |= (item.start is None) << i
            masks["end_mask"] |= (item.stop is None) << i
            rows.append((_index(item.start, 0), _index(item.stop, 0), _index(item.step, 1)))
        elif item is None or item is ...:
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= 1 << i
            rows.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= 1 << i
            index = _index(item, 0)
            rows.append((index, index + 1, 1))
    return [[row[column] for row in rows] for column in range(3)], masks


def _index(item: Any, default: int) -> Any:
    if item is None:
        return default
    if isinstance(item, Operand) and item.dtype.is_integer and not item.shape.rank:
        if item.dtype.max > _LARGEST_INDEX + 1:  # A cast alone would wrap round.
            item = ops.clip_by_value(item, max(item.dtype.min, dtypes.int32.min), _LARGEST_INDEX)
        return ops.cast(item, dtypes.int32)
    if isinstance(item, (Operand, bool)) or not hasattr(item, "__index__") or np.ndim(item):
        raise TypeError(
            f"A subscript holds integers, slices, ... and None, not {item!r}.\n"
            "tf.gather and tf.gather_nd pick by a list of indices."
        )
    return max(-(2**31), min(operator.index(item), _LARGEST_INDEX))


def get_item(x: TensorLike, key: Any) -> Tensor:
    """`x[key]`."""
    if isinstance(key, (Operand, np.ndarray)) and key.dtype == dtypes.bool.numpy:
        return ops.boolean_mask(x, key)
    bounds, masks = spell(key)
    return StridedSlice(convert_to_tensor(x), *bounds, **masks, name="strided_slice")


def assign_slice(variable: Any, key: Any, value: TensorLike, name: str | None = None) -> Any:
    """`v[key].assign(value)`: put `value` in zeros, and choose between it and the old one."""
    bounds, masks = spell(key)
    old = variable.read_value()
    new = ops.broadcast_to(convert_to_tensor(value, variable.dtype), ops.shape(get_item(old, key)))
    chosen, placed = (
        StridedSliceGrad(ops.shape(old), *bounds, part, **masks)
        for part in (ops.ones_like(new, "bool"), new)
    )
    return variable.assign(ops.where(chosen, placed, old), name=name)
