"""What the two files of blind answers share. They run it by its path, as tests are no package."""

import inspect
from functools import cache

import pytest

import minitf as tf

source_of = cache(inspect.getsource)


class Cases(list):
    """Answers to exercises. A case's id names its exercise, and its slip or style."""

    def add(self, exercise, **answers):
        for label, answer in answers.items():
            self.append(pytest.param(exercise, answer, id=f"{exercise}-{label}"))

    def answer(self, case):
        return next(one.values for one in self if one.id == case)


def replaced(text, *changes):
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text, old
        text = text.replace(old, new)
    return text


def edited(scope, original, *changes):
    """A function or class, or a tuple of them, after the changes `old, new, old, new, ...`."""
    parts = original if isinstance(original, tuple) else (original,)
    names = {**scope, "OPEN_TAPES": []}
    exec(replaced("".join(map(source_of, parts)), *changes), names)
    made = tuple(names[part.__name__] for part in parts)
    return made if parts is original else made[0]


def taped(function, g, *arrays):
    """Let minitf find the gradients."""
    tensors = [tf.constant(array) for array in arrays]
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        y = function(*tensors)
    return tuple(one.numpy() for one in tape.gradient(y, tensors, tf.constant(g, y.dtype)))
