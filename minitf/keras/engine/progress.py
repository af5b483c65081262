"""The progress bar of `fit`, and the line that it leaves behind."""

from __future__ import annotations

import sys
import time
from typing import Any

import numpy as np

_SECONDS_BETWEEN_DRAWS = 0.1


def as_numbers(logs: Any) -> dict[str, Any]:
    """What a step returned, with Python numbers in place of scalar tensors."""
    values = {name: np.asarray(value) for name, value in (logs or {}).items()}
    return {name: value.item() if value.ndim == 0 else value for name, value in values.items()}


def _describe(logs: dict[str, Any]) -> list[str]:
    means = {name: float(np.mean(value)) for name, value in logs.items()}
    return [f"{k}: {v:.4f}" if abs(v) >= 1e-3 else f"{k}: {v:.4e}" for k, v in means.items()]


class Progress:
    """Counts steps. The bar is drawn only on a terminal or in a notebook, and not at every step."""

    def __init__(self, steps: int | None, verbose: Any, title: str = "") -> None:
        self._steps, self._verbose, self._done = steps, verbose, 0
        watched = sys.stdout.isatty() or "ipykernel" in sys.modules
        self._draws = verbose in (1, "auto") and watched
        self._bar: Any = None
        self._start = self._last_draw = time.perf_counter()
        if verbose and title:
            print(title)

    def advance(self, logs: Any) -> None:
        """One more step is done."""
        self._done += 1
        if not self._draws or time.perf_counter() - self._last_draw < _SECONDS_BETWEEN_DRAWS:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=self._steps, file=sys.stdout, leave=False, unit="step")
        self._bar.set_postfix_str(", ".join(_describe(as_numbers(logs))), refresh=False)
        self._bar.update(self._done - self._bar.n)
        self._last_draw = time.perf_counter()

    def finish(self, logs: dict[str, Any]) -> None:
        """Replace the bar with one line of results."""
        self.__exit__()
        if self._verbose:
            seconds = time.perf_counter() - self._start
            count = f"{self._done}/{self._steps or self._done}"
            print(" - ".join([count, f"{seconds:.1f}s", *_describe(logs)]), flush=True)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
