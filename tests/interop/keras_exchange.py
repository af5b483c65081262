"""Part of `make interop`: hand Keras models to TensorFlow and back, in each kind of file.

    keras_exchange.py PYTHON_WITH_TENSORFLOW [FOLDER]

The files stay in FOLDER, if one is given. tests/keras/files/ has a copy of both sides'.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import keras_programs as programs


def write_all(tf, folder):
    for name in programs.MODELS:
        programs.write(tf, name, folder / name)


def resume_all(tf, folder):
    """The number of files that do not lead to the same predictions and steps."""
    failures = 0
    for name, kind in programs.CROSSINGS:
        try:
            programs.resume(tf, name, folder / name, kind)
            print(f"ok  {tf.__name__} trains on from {folder.name}'s {name}/{kind}")
        except Exception as error:
            failures += 1
            print(f"FAIL {tf.__name__} on {folder.name}'s {name}/{kind}: {str(error)[-400:]}")
    return failures


def tensorflow_side(folder):
    import tensorflow

    write_all(tensorflow, folder / "tensorflow")
    return resume_all(tensorflow, folder / "minitf")


def main(python, folder):
    import minitf

    write_all(minitf, folder / "minitf")
    quiet = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
    failures = subprocess.run([python, __file__, "--tensorflow", folder], env=quiet).returncode
    return failures + resume_all(minitf, folder / "tensorflow")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        where = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        sys.exit(
            tensorflow_side(where) if sys.argv[1] == "--tensorflow" else main(sys.argv[1], where)
        )
