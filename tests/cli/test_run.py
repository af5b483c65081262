"""`minitf run`, on scripts that know only TensorFlow."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "tutorials" / "scripts"


def run(*words):
    command = [sys.executable, "-m", "minitf", "run", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("script", "low", "high"),
    [
        ("v1_regression", 0, 0.02),
        ("tape_gan", 2.7, 3.3),
        ("char_lstm", 0.9, 1),
        ("transformer", 0.95, 1),
    ],
)
def test_a_course_script_learns(script, low, high):
    assert low <= float(run(SCRIPTS / f"{script}.py").stdout.split()[-1]) <= high


def test_a_version_1_script_gets_its_arguments_and_gives_its_status(tmp_path):
    (tmp_path / "old.py").write_text(
        "import sys, tensorflow as tf\n"
        "from tensorflow.contrib import rnn\n"
        "from tensorflow.examples.tutorials.mnist import input_data\n"
        "from keras.utils import np_utils\n"
        "print(sys.argv[1:])\n"
        "sys.exit(int(tf.Session().run(tf.constant(3))))\n"
    )
    result = run("--v1", tmp_path / "old.py", "--draw", "x")
    assert (result.stdout, result.returncode) == ("['--draw', 'x']\n", 3)


@pytest.mark.parametrize("script", ["v1_regression", "tape_gan", "transformer"])
def test_draw_saves_the_first_backward_pass_and_the_script_goes_on(script, tmp_path):
    result = run("--draw", tmp_path / "page.html", SCRIPTS / f"{script}.py")
    assert result.returncode == 0, result.stderr
    assert "<svg" in (tmp_path / "page.html").read_text()


def test_a_scripts_error_shows_its_own_line_first(tmp_path):
    (script := tmp_path / "lesson.py").write_text("open('no such file')")
    done = run(script)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1].strip() == f'File "{script}", line 1, in <module>'


def test_a_page_of_no_known_format_is_refused_before_the_script_runs(tmp_path):
    (script := tmp_path / "lesson.py").write_text("print('ran')")
    done = run("--draw", tmp_path / "page.doc", script)
    assert (done.returncode, done.stdout) == (2, "") and ".html" in done.stderr
