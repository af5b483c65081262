"""Datasets from a long series, or from a folder with a folder of images or texts for each class."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from minitf import image, io, ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, dtypes, errors
from minitf.data import Dataset
from minitf.io.content.in_python import as_text, for_each
from minitf.io.files import PathLike
from minitf.keras.layers.images import in_proportion

_COLOURS = {"grayscale": 1, "rgb": 3, "rgba": 4}


def timeseries_dataset_from_array(
    data: TensorLike,
    targets: TensorLike | None,
    sequence_length: int,
    sequence_stride: int = 1,
    sampling_rate: int = 1,
    batch_size: int | None = 128,
    shuffle: bool = False,
    seed: int | None = None,
    start_index: int | None = None,
    end_index: int | None = None,
) -> Dataset:
    """Batches of windows over `data`. `targets[i]` belongs to the window that starts at `i`."""
    rows = convert_to_tensor(data)
    first, end = start_index or 0, len(rows) if end_index is None else end_index
    if (
        not 0 <= first < end <= len(rows)
        or min(sequence_length, sequence_stride, sampling_rate) < 1
    ):
        raise ValueError(
            f"start_index and end_index must lie in order within the {len(rows)} rows, and"
            " sequence_length, sequence_stride and sampling_rate must be at least 1."
        )
    steps = np.arange(sequence_length) * sampling_rate
    answers = None if targets is None else convert_to_tensor(targets)
    stop = end - steps[-1] if answers is None else min(end - steps[-1], len(answers))

    def windows(starts: Tensor) -> Any:
        x = ops.gather(rows, ops.expand_dims(starts, -1) + steps)
        return x if answers is None else (x, ops.gather(answers, starts))

    starts = Dataset.from_tensor_slices(np.arange(first, stop, sequence_stride))
    return _batched(starts, batch_size, shuffle, seed).map(windows)


def _batched(dataset: Dataset, batch_size: int | None, shuffle: bool, seed: int | None) -> Dataset:
    dataset = dataset.shuffle(len(dataset) or 1, seed) if shuffle else dataset
    return dataset if batch_size is None else dataset.batch(batch_size)


@dataclasses.dataclass
class _Folder:
    """The options that images and texts share."""

    directory: PathLike
    labels: Any
    label_mode: str | None
    class_names: Sequence[str] | None
    batch_size: int | None
    shuffle: bool
    seed: int | None
    validation_split: float | None
    subset: str | None
    follow_links: bool
    verbose: bool

    def datasets(self, endings: tuple[str, ...], read: Callable[[Tensor], Tensor]) -> Any:
        if bool(self.validation_split) != (self.subset in ("training", "validation", "both")):
            raise ValueError(
                'validation_split goes with subset="training", "validation" or "both".'
            )
        if self.validation_split and self.shuffle and self.seed is None:
            raise ValueError("validation_split needs a seed, or the two subsets would overlap.")
        names, paths, labels = self._index(endings)
        if self.verbose:
            print(
                f"Found {len(paths)} files{f' belonging to {len(names)} classes' if names else ''}."
            )
        order = np.arange(len(paths))
        if self.shuffle and self.seed is not None:
            np.random.RandomState(self.seed).shuffle(order)
        cut = len(paths) - int((self.validation_split or 0) * len(paths))

        def part(rows: np.ndarray, shuffle: bool) -> Dataset:
            if not len(rows):
                raise ValueError(
                    f"No files that end with {endings} are left in '{self.directory}'."
                )
            chosen = [paths[i] for i in rows]
            if labels is None:
                dataset = _batched(
                    Dataset.from_tensor_slices(chosen), None, shuffle, self.seed
                ).map(read)
            else:
                pairs = _batched(
                    Dataset.from_tensor_slices((chosen, labels[rows])), None, shuffle, self.seed
                )
                dataset = pairs.map(lambda path, label: (read(path), label))
            dataset = _batched(dataset, self.batch_size, False, None)
            vars(dataset).update(class_names=names, file_paths=chosen)
            return dataset

        if self.subset == "both":
            return [part(order[:cut], self.shuffle), part(order[cut:], False)]
        return part(order[cut:] if self.subset == "validation" else order[:cut], self.shuffle)

    def _files(self, folder: Path, endings: tuple[str, ...]) -> list[str]:
        return [
            os.path.join(root, name)
            for root, _, names in sorted(os.walk(folder, followlinks=self.follow_links))
            for name in sorted(names)
            if name.lower().endswith(endings) and not name.startswith("._")  # Those are macOS's.
        ]

    def _index(self, endings: tuple[str, ...]) -> tuple[list[str] | None, list[str], Any]:
        """The names of the classes, the files, and their labels."""
        root = Path(self.directory)
        found = [
            name
            for name in sorted(io.gfile.listdir(root))
            if name[0] != "." and (root / name).is_dir()
        ]
        if self.labels is None or self.label_mode is None:
            return None, self._files(root, endings), None
        if not isinstance(self.labels, str):
            paths, names = self._files(root, endings), [str(x) for x in sorted(set(self.labels))]
            if len(paths) != len(self.labels):
                raise ValueError(f"'{root}' has {len(paths)} files for {len(self.labels)} labels.")
            return names, paths, self._encoded(self.labels, len(names))
        names = list(self.class_names or found)
        if self.labels != "inferred" or not set(names) <= set(found):
            raise ValueError(f'labels must be "inferred" or a list, and class_names among {found}.')
        groups = [self._files(root / name, endings) for name in names]
        numbers = [number for number, group in enumerate(groups) for _ in group]
        return (
            names,
            [path for group in groups for path in group],
            self._encoded(numbers, len(names)),
        )

    def _encoded(self, numbers: Sequence[int], count: int) -> np.ndarray:
        labels = np.array(numbers, np.int32)
        if self.label_mode == "categorical":
            return np.eye(count, dtype=np.float32)[labels]
        if self.label_mode == "binary" and count == 2:
            return labels.astype(np.float32)[:, None]
        if self.label_mode != "int":
            raise ValueError(f"label_mode={self.label_mode!r} does not suit {count} classes.")
        return labels


def image_dataset_from_directory(
    directory: PathLike,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    color_mode: str = "rgb",
    batch_size: int | None = 32,
    image_size: tuple[int, int] = (256, 256),
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    interpolation: str = "bilinear",
    follow_links: bool = False,
    crop_to_aspect_ratio: bool = False,
    *,
    verbose: bool = True,
) -> Any:
    """Batches of (images from 0 to 255, labels). Each folder in `directory` is a class."""
    if color_mode not in _COLOURS:
        raise ValueError(f"color_mode is one of {list(_COLOURS)}, not {color_mode!r}.")

    def read(path: Tensor) -> Tensor:
        try:
            pixels = io.decode_png(io.read_file(path), _COLOURS[color_mode])
        except errors.InvalidArgumentError as error:
            message = f"'{os.fsdecode(path.numpy())}': {error.message}"
            raise errors.InvalidArgumentError(None, None, message) from None
        if crop_to_aspect_ratio:
            pixels = in_proportion(pixels[None], *image_size)[0]
        return image.resize(pixels, image_size, interpolation)

    options = batch_size, shuffle, seed, validation_split, subset, follow_links, verbose
    folder = _Folder(directory, labels, label_mode, class_names, *options)
    return folder.datasets((".bmp", ".gif", ".jpeg", ".jpg", ".png"), read)


def text_dataset_from_directory(
    directory: PathLike,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    batch_size: int | None = 32,
    max_length: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    follow_links: bool = False,
    *,
    verbose: bool = True,
) -> Any:
    """Batches of (texts, labels), from `.txt` files. Each folder in `directory` is a class."""

    def read(path: Tensor) -> Tensor:
        def cut(text: bytes) -> bytes:
            return text.removeprefix(b"\xef\xbb\xbf")[:max_length]

        return for_each("read_text", cut, as_text(io.read_file(path)), dtypes.string)

    options = batch_size, shuffle, seed, validation_split, subset, follow_links, verbose
    return _Folder(directory, labels, label_mode, class_names, *options).datasets((".txt",), read)
