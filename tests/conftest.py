import pytest

import minitf as tf


@pytest.fixture
def session():
    """A fresh default graph, with a default session on it."""
    with tf.Graph().as_default(), tf.Session() as opened:
        yield opened


def pytest_ignore_collect(collection_path):
    """Doctests are for the source. Here they would import scripts that need TensorFlow."""
    is_helper = collection_path.suffix == ".py" and not collection_path.name.startswith("test_")
    return True if is_helper else None
