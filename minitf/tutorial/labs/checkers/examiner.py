"""A program that tries a student's engine, in a process that can import only NumPy.

    python examiner.py ENGINE.py QUESTIONS.npz ANSWERS.npz

It is given no held-out labels and no true gradients. `engine.py`, beside it, does the marking.
"""

import importlib.util
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

ALLOWED = {"numpy", *sys.stdlib_module_names}


class _Gate:
    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name.partition(".")[0] not in ALLOWED and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"Your engine may import only NumPy, and not {name}.")


def _examine(path: str, questions: Any) -> Iterator[tuple[str, Any]]:
    spec = importlib.util.spec_from_file_location("engine", path)
    assert spec is not None and spec.loader is not None
    engine: Any = importlib.util.module_from_spec(spec)
    sys.modules["engine"] = engine
    spec.loader.exec_module(engine)

    sine = engine.Op("sine", np.sin, lambda g, z, x: (g * np.cos(x),))
    for other in "bc":
        a, b = engine.Tensor(questions["a"]), engine.Tensor(questions[other])
        shared = engine.apply(sine, a * b + b)
        for_a, for_b = engine.gradients(shared * shared + shared, [a, b])
        yield f"a_with_{other}", for_a
        yield f"b_with_{other}", for_b

    gradients, calls = engine.gradients, list[None]()

    def counted(*arguments: Any, **named: Any) -> Any:
        calls.append(None)
        return gradients(*arguments, **named)

    engine.gradients = counted
    predict = engine.train(questions["x"], questions["labels"])
    guesses = predict(questions["held_out"])
    yield "calls", len(calls)
    yield "guesses", guesses


if __name__ == "__main__":
    sys.meta_path.insert(0, _Gate)
    answers: dict[str, Any] = {}
    try:
        for name, answer in _examine(sys.argv[1], np.load(sys.argv[2])):
            answers[name] = np.asarray(answer, float)
    finally:  # A wrong gradient says more than the crash that it leads to.
        np.savez(sys.argv[3], **answers)
