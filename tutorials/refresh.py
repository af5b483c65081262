"""Run notebooks from their first cell, and save their outputs and thumbnails.

    python refresh.py [NOTEBOOK ...]

A lesson's thumbnail is the picture of its cell with the tag "key". The labs have none.
"""

import base64
import io
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

HERE = Path(__file__).parent


def executed(path: Path) -> nbformat.NotebookNode:
    """The notebook after a run in an empty folder. An error in a cell is raised."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook, timeout=300, record_timing=False, resources={"metadata": {"path": folder}}
        )
        return client.execute()


def save_thumbnail(notebook: nbformat.NotebookNode, path: Path) -> None:
    """Shrink the key picture."""
    (cell,) = (cell for cell in notebook.cells if "key" in cell.metadata.get("tags", ()))
    png = next(out.data["image/png"] for out in cell.outputs if "image/png" in out.get("data", ()))
    image = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    image.thumbnail((400, 220))
    image.quantize(64).save(path)


if __name__ == "__main__":
    for path in list(map(Path, sys.argv[1:])) or sorted(
        [*HERE.glob("*.ipynb"), *HERE.glob("labs/*.ipynb")]
    ):
        start, notebook = time.perf_counter(), executed(path)
        nbformat.write(notebook, path)
        if path.resolve().parent.name != "labs":
            save_thumbnail(notebook, HERE / "thumbnails" / f"{path.stem}.png")
        print(f"{path.name}: {time.perf_counter() - start:.0f} s, {path.stat().st_size // 1000} kB")
