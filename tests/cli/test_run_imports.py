"""Under `minitf run`, every path to a module leads to the one that minitf has."""

import subprocess
import sys

import pytest

SCRIPT = """
import keras, minitf
import tensorflow.compat.v2
import tensorflow.examples.tutorials.mnist.input_data as input_data
from keras.layers.core import Dense
from tensorflow.compat.v1.layers import dense
from tensorflow.compat.v1.nn.rnn_cell import LSTMCell
from tensorflow.compat.v1.train import Saver
from tensorflow.data import Dataset
from tensorflow.keras.optimizers.schedules import ExponentialDecay

assert Dense is minitf.keras.layers.Dense
assert dense is minitf.compat.v1.layers.dense
assert Saver is minitf.train.Saver
assert input_data.read_data_sets
try:
    import tensorflow.nothing
except ModuleNotFoundError:
    print("all there")
"""


@pytest.mark.parametrize("options", [[], ["--v1"]])
def test_inner_modules_are_not_loaded_twice(options, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "minitf", "run", *options, tmp_path / "script.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.strip() == "all there", done.stderr
