import pytest

import minitf as tf


@pytest.fixture
def session():
    """A fresh default graph, with a default session on it."""
    with tf.Graph().as_default(), tf.Session() as opened:
        yield opened
