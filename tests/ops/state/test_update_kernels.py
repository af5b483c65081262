"""Every op that changes a variable in place, against its reference."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import minitf as tf
from minitf.core import OPS

UPDATES = sorted(name for name in OPS if name.startswith(("ResourceApply", "Assign")))
FLAGS = dict.fromkeys(["ResourceApplyMomentum", "ResourceApplyKerasMomentum"], ["use_nesterov"])


def arguments(op, shape, dtype, seed=0):
    """Variables for the op's handles, and all of its inputs."""
    random, variables, inputs = np.random.default_rng(seed), [], []
    for role in op.declared_roles:
        is_array = role.kind == "resource" or role.name in ("grad", "value")
        value = np.asarray(random.uniform(0.5, 0.6, shape if is_array else ()), dtype)
        if role.kind == "resource":
            variables.append(tf.Variable(value))
        inputs.append(variables[-1]._handle if role.kind == "resource" else tf.constant(value))
    return variables, inputs


def settings_of(type):
    flags = FLAGS.get(type, [])
    return [dict(zip(flags, on)) for on in itertools.product([False, True], repeat=len(flags))]


@pytest.mark.parametrize("type", UPDATES)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    shape=st.sampled_from([(), (0, 2), (1,), (3, 5), (67,), (300, 301)]),
    dtype=st.sampled_from(["float32", "float64"]),
)
def test_an_update_gives_its_references_values_and_spares_earlier_reads(type, shape, dtype):
    op = OPS[type]
    for attrs in settings_of(type):
        (ours, inputs), (theirs, twins) = (arguments(op, shape, dtype) for _ in range(2))
        first = ours[0].numpy()
        earlier = ours[0].read_value()

        for _ in range(2):  # Once with a shared buffer, and once in place.
            op(*inputs, **attrs)
            op.routine(attrs, len(twins)).reference(twins)

        np.testing.assert_array_equal(earlier, first)
        assert not first.size or (ours[0].numpy() != first).any()
        for variable, twin in zip(ours, theirs):
            np.testing.assert_allclose(variable.numpy(), twin.numpy(), 1e-5, 1e-6)


@pytest.mark.parametrize("type", [name for name in UPDATES if name != "AssignVariableOp"])
def test_an_update_with_one_input_of_another_size_changes_nothing(type):
    op = OPS[type]
    others = arguments(op, (2,), "float32")[1]
    for i, other in enumerate(others):
        variables, inputs = arguments(op, (500,), "float32")
        before = [variable.numpy() for variable in variables]
        inputs[i] = other if other.dtype.is_handle else tf.ones(2)

        with pytest.raises(tf.errors.InvalidArgumentError):
            op(*inputs, **settings_of(type)[0])

        np.testing.assert_array_equal([variable.numpy() for variable in variables], before)
