"""A position in a dataset."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from minitf.data.elements import to_tensors
from minitf_c.dispatch import current_graph

if TYPE_CHECKING:
    from minitf.data.dataset import Dataset


class Iterator:
    """One pass over a dataset."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._stream = dataset, dataset._one_pass()

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        if current_graph() is not None:
            raise RuntimeError("Python can loop over a dataset only in eager mode.")
        return to_tensors(next(self._stream))
