"""Masks and logits follow a tensor for as long as it lives, and keep nothing alive after that."""

import gc
import weakref

import pytest

import minitf as tf
from minitf import keras


def test_logits_live_exactly_as_long_as_their_probabilities():
    logits = tf.constant([[-50.0]]) * 2
    alive, probabilities = weakref.ref(logits), keras.activations.sigmoid(logits)
    del logits
    # From the clipped probability, the loss would be 16.
    assert float(keras.losses.binary_crossentropy([[1.0]], probabilities)[0]) == pytest.approx(100)
    del probabilities
    assert alive() is None


def test_a_graph_with_masks_and_logits_is_freed():
    with tf.Graph().as_default() as graph:
        x = keras.layers.Masking()(tf.placeholder(tf.float32, [2, 3, 4]))
        y = keras.layers.Softmax()(x)
        gc.collect()
        assert y._keras_mask.shape == (2, 3)
    alive = weakref.ref(graph)
    del graph, x, y
    gc.collect()
    assert alive() is None


def test_lessons_can_read_and_set_the_mask_of_a_tensor():
    x = keras.layers.Embedding(3, 2, mask_zero=True)(tf.constant([[1, 0]]))
    assert x._keras_mask.numpy().tolist() == [[True, False]]
    y = x + 1
    assert not hasattr(y, "_keras_mask")
    y._keras_mask = x._keras_mask
    assert keras.layers.Dense(1)(y)._keras_mask is x._keras_mask
