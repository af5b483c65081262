"""`minitf run` sets a script up as `python` does, and runs a notebook's cells."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import minitf

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(minitf.__file__).parents[1])}


def python(folder, *words):
    command = [sys.executable, *words]
    return subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=120
    )


def run(folder, *words):
    return python(folder, "-m", "minitf", "run", *words)


SURROUNDINGS = """
import atexit, os, pickle, sys
class Kept: pass
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Kept()))).__name__))
def typed(x: int): pass
print(sys.argv, sys.path[0], os.getcwd() in sys.path, __file__, __name__, __spec__, __package__)
print(typed.__annotations__, type(__builtins__))
sys.exit("the reason")
"""


def test_a_script_finds_what_it_finds_under_python(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.py").write_text(SURROUNDINGS, encoding="utf-8-sig", newline="\r\n")
    words = [os.path.join("sub", "a.py"), "--", "-h", "--v1", "--"]
    ours, theirs = run(tmp_path, *words), python(tmp_path, *words)
    assert (ours.stdout, ours.stderr, ours.returncode) == (theirs.stdout, "the reason\n", 1)


LESSON = """
import os, minitf, keras, tensorflow as tf, tensorflow.compat.v2 as tf2
assert tf.__version__ >= "2.8" and tf.__version__ < "3" and keras.__version__ >= "3.2"
assert tf.keras is keras and tf.version.VERSION == tf2.__version__ == "2.21.0"
os.chdir("..")

@tf.function
def size(x):
    if x < 0:
        return -x
    return x

print(int(size(tf.constant(-3))), minitf.__version__)
"""


def test_a_script_sees_tensorflows_version_and_may_change_directory(tmp_path):
    (tmp_path / "c.py").write_text(LESSON)
    done = run(tmp_path, "c.py")
    assert done.stdout == f"3 {minitf.__version__}\n", done.stderr


WORKERS = """
import multiprocessing
import keras, tensorflow as tf

def work(n):
    return n * n, str(tf.__version__), tf.executing_eagerly(), keras.Model.__module__[:6]

if __name__ == "__main__":
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply_async(work, [3]).get(60))
"""


@pytest.mark.parametrize("options", [[], ["--v1"]])
def test_workers_import_the_same_tensorflow(tmp_path, options):
    (tmp_path / "w.py").write_text(WORKERS)
    done = run(tmp_path, *options, "w.py")
    assert set(done.stdout.splitlines()) == {f"(9, '2.21.0', {not options}, 'minitf')"}, done.stderr


def write_notebook(path, *sources):
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    cells.insert(0, {"cell_type": "markdown", "source": "# A title"})
    path.write_text(json.dumps({"cells": cells, "nbformat": 4}), encoding="utf-8-sig")


def test_a_notebooks_cells_run_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    write_notebook(
        tmp_path / "sub" / "lesson.ipynb",
        "%matplotlib inline\n!echo pip install tensorflow\nimport tensorflow as tf\ntf.abs?",
        "%%time\n@tf.function\ndef size(x):\n    return x if x > 0 else -x",
        "%time n = int(size(tf.constant(-7)))\nn = (n\n% 4)\nn",
        "%%writefile note.txt\n!kept",
        "if n:\n    !echo it's {n}'\nsaid = !echo $n\nprint(said, open('note.txt').read())\nn;",
        "%%html\n<b>",
        "1 / 0",
        "print('too far')",
    )
    done = run(tmp_path, "sub/lesson.ipynb")
    assert done.stdout.splitlines() == ["3", "its 3", "['3'] !kept"], done.stderr
    assert done.returncode == 1 and 'lesson.ipynb, cell 7", line 1' in done.stderr
    assert "skipped !echo pip install" in done.stderr and (tmp_path / "sub" / "note.txt").exists()


@pytest.mark.parametrize("text", ["<!DOCTYPE html>", '{"worksheets": []}', '{"cells": []}'])
def test_what_is_no_notebook_is_refused(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    done = run(tmp_path, "a.ipynb")
    assert done.returncode == 2 and "a.ipynb" in done.stderr
