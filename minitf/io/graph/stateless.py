"""TensorFlow's stateless random ops, for imported graphs only. Keras's dropout is made of them.

Their results depend on their inputs alone, so they must be TensorFlow's very numbers. Those come
from Philox (Salmon and others, 2011), which scrambles a counter of four words under a key of two.
"""

import math

import numpy as np

from minitf.core import DType, Spec, define_op, dtypes, shape_from

_PHILOX, _ANY_ALGORITHM = 1, 3
_KEY_FOR_SEEDS = 0x02461E29_3EC8F720
_WORD = 0xFFFFFFFF


def _philox(key: int, counter: np.ndarray, count: int) -> np.ndarray:
    """Four random 32-bit words for each of `count` counters, from this 128-bit one on."""
    low = counter[0] + np.arange(count, dtype=np.uint64)
    high = counter[1] + (low < counter[0]).astype(np.uint64)
    a, b, c, d = low & _WORD, low >> 32, high & _WORD, high >> 32
    first, second = key & _WORD, key >> 32
    for _ in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (q >> 32) ^ b ^ first, q & _WORD, (p >> 32) ^ d ^ second, p & _WORD
        first, second = (first + 0x9E3779B9) & _WORD, (second + 0xBB67AE85) & _WORD
    return np.stack([a, b, c, d], axis=1).ravel()


def _key_and_counter(seed: np.ndarray) -> list[np.ndarray]:
    if seed.shape != (2,):
        raise ValueError(f"the seed must have shape (2,), not {seed.shape}")
    a, b, c, d = _philox(_KEY_FOR_SEEDS, seed.astype(np.uint64), 1).tolist()
    return [np.array([b << 32 | a], np.uint64), np.array([0, d << 32 | c], np.uint64)]


def _uniform(
    shape: np.ndarray, key: np.ndarray, counter: np.ndarray, algorithm: np.ndarray, *, dtype: DType
) -> np.ndarray:
    if algorithm not in (_PHILOX, _ANY_ALGORITHM):
        raise ValueError(f"minitf has only the algorithm Philox, not number {algorithm}")
    size = math.prod(shape.tolist())
    words = _philox(int(key[0]), counter, size // 2 + 1)
    if dtype == dtypes.float32:
        fractions = words % 2**23 / 2**23
    else:
        fractions = (words[::2] << 32 | words[1::2]) % 2**52 / 2**52
    return fractions[:size].reshape(shape).astype(dtype.numpy)


def _infer_uniform(shape: Spec, *_: Spec, dtype: DType) -> Spec:
    if not dtype.is_floating:
        raise TypeError(f"it draws floats, not {dtype.name}")
    return Spec(dtype, shape_from(shape))


define_op(
    "StatelessRandomGetKeyCounter",
    "seed:int",
    infer=lambda seed: [Spec(dtypes.uint64, [1]), Spec(dtypes.uint64, [2])],
    reference=_key_and_counter,
    differentiable=False,
    defined_by="files",
)
define_op(
    "StatelessRandomUniformV2",
    "shape:int key:uint64 counter:uint64 algorithm:int",
    static="shape",
    infer=_infer_uniform,
    reference=_uniform,
    differentiable=False,
    defined_by="files",
)
