import unittest

import numpy as np
import pytest

from minitf.compat import v1

LABELS, SCORES, WEIGHTS = np.float32([1, 0, 1]), np.float32([0.2, 0.4, 0.9]), np.float32([2, 0, 1])
ERRORS, CHANCES = SCORES - LABELS, 1 / (1 + np.exp(-SCORES))

FORMULAS = {
    "mean_squared_error": ERRORS**2,
    "absolute_difference": abs(ERRORS),
    "huber_loss": ERRORS**2 / 2,
    "hinge_loss": 1 - (2 * LABELS - 1) * SCORES,
    "log_loss": -np.log(np.where(LABELS, SCORES, 1 - SCORES)),
    "sigmoid_cross_entropy": -np.log(np.where(LABELS, CHANCES, 1 - CHANCES)),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_loss_is_the_weighted_sum_over_the_number_of_nonzero_weights(session, name):
    getattr(v1.losses, name)(LABELS, SCORES, WEIGHTS)
    assert v1.losses.get_total_loss().eval() == pytest.approx(FORMULAS[name] @ WEIGHTS / 2, 1e-5)


def test_the_dense_and_sparse_softmax_losses_agree():
    logits = np.log(np.float32([[1, 3], [1, 1]]))
    dense = v1.losses.softmax_cross_entropy([[0, 1], [1, 0]], logits)
    sparse = v1.losses.sparse_softmax_cross_entropy([1, 0], logits)
    assert [float(dense), float(sparse)] == pytest.approx([-np.log(0.75 * 0.5) / 2] * 2)


def test_a_contrib_layer_has_a_relu_and_collects_its_penalty(session):
    layers = v1.contrib.layers
    y = layers.fully_connected(
        layers.flatten(v1.constant([[[1.0, 2.0]], [[-1.0, -2.0]]])),
        1,
        weights_initializer=v1.ones_initializer(),
        weights_regularizer=layers.l2_regularizer(0.5),
    )
    v1.global_variables_initializer().run()
    assert y.eval().tolist() == [[3], [0]] and v1.losses.get_regularization_loss().eval() == 0.5


def test_a_test_case_passes_and_fails_as_its_arrays_say():
    class Case(v1.test.TestCase):
        def test_right(self):
            with v1.Graph().as_default(), self.test_session():
                self.assertAllEqual(v1.range(2).eval(), [0, 1])

        def test_wrong(self):
            self.assertAllClose([1.0], [1.1])

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert (result.testsRun - len(result.skipped), len(result.failures), result.errors) == (
        2,
        1,
        [],
    )
