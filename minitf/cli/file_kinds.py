"""Tell what a file is that people take for a graph, and how to get a picture from it."""

from __future__ import annotations

import contextlib
import zipfile
from pathlib import Path

_DRAW_MODEL = "load it with keras.models.load_model, and call minitf.viz.draw(model)."
_NO_GRAPH = "It holds values and no graph."
_CHECKPOINT = (
    f"part of a checkpoint. {_NO_GRAPH} tf.train.list_variables lists them; a Saver writes the"
    " graph to the .meta file beside it."
)
_BY_FIRST_BYTES = {
    b"\x89HDF\r\n\x1a\n": "an HDF5 file, in which Keras saves a model or its weights. It holds no"
    " graph of ops. Build the model in minitf, and call minitf.viz.draw(model).",
    b"\x93NUMPY": f"a NumPy array. {_NO_GRAPH}",
    b"model_checkpoint_path:": _CHECKPOINT,
    b"version https://git-lfs": "a Git LFS pointer, not the file itself. Run `git lfs pull`.",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
}
_BY_MEMBER = {
    "minitf.json": f"a Keras model or its weights, saved by minitf. To draw a model, {_DRAW_MODEL}",
    "config.json": f"a Keras model. To draw it, {_DRAW_MODEL}",
    "data.pkl": "a PyTorch file, which minitf does not read.",
}
_BY_SUFFIX = {
    ".index": _CHECKPOINT,
    ".onnx": "an ONNX model, which minitf does not read.",
    ".tflite": "a TensorFlow Lite model, which minitf does not read.",
    ".py": "a script. Try: minitf run --draw page.html SCRIPT",
    ".ipynb": "a notebook. Try: minitf run --draw page.html NOTEBOOK",
}


def describe(path: Path) -> str | None:
    """What `path` is, to follow "it is", if it is a known kind of file that holds no GraphDef."""
    if path.is_dir():
        return f"a folder of checkpoints. {_NO_GRAPH}" if any(path.glob("*.index")) else None
    if not path.is_file():
        return _CHECKPOINT.removeprefix("part of ") if Path(f"{path}.index").exists() else None
    with path.open("rb") as file:
        head = file.read(64)
    for start, kind in _BY_FIRST_BYTES.items():
        if head.startswith(start):
            return kind
    if path.name == "fingerprint.pb":
        return "part of a SavedModel. Show the folder that it is in."
    if head.startswith(b"PK"):
        return _describe_archive(path)
    if head[4:9] == b"\0\0\0\0{":  # The length of a JSON header, and its start.
        return f"a safetensors file. {_NO_GRAPH}"
    if head.startswith((b"\x08\x01\x12", b"saved_model_schema_version")):  # Version 1, then graphs.
        return "the graph of a SavedModel. Put it back in its folder, as saved_model.pb."
    return _CHECKPOINT if path.suffix.startswith(".data-") else _BY_SUFFIX.get(path.suffix.lower())


def _describe_archive(path: Path) -> str:
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        members = {Path(name).name for name in archive.namelist()}
        known = [kind for member, kind in _BY_MEMBER.items() if member in members]
        return known[0] if known else "a zip archive. If it holds a graph file, unpack it first."
    return "a zip archive, such as a .keras file, that is cut short or damaged."
