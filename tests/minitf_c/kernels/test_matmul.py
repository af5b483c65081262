import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from minitf.errors import InvalidArgumentError

quick = settings(max_examples=120, deadline=None, derandomize=True)

# Around the edges of a vector, a tile and a block.
sizes = st.sampled_from([0, 1, 2, 3, 7, 8, 15, 16, 17, 32, 45, 64, 100, 257, 530])
floats = st.sampled_from([np.float32, np.float64])


def whole_numbers(seed, shape, dtype):
    """Sums of these are exact in any order, so results can be compared bit for bit."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(dtype)


def stored(matrix, transposed):
    return matrix.swapaxes(-1, -2) if transposed else matrix


def operands(m, n, k, transpose_a=False, transpose_b=False):
    return dict(m=m, n=n, k=k, transpose_a=transpose_a, transpose_b=transpose_b)


def layer(*sizes, addend=0, relu=False):
    return dict(operands=operands(*sizes), addend=addend, relu=relu)


@quick
@given(sizes, sizes, sizes, st.tuples(*[st.booleans()] * 3), st.integers(0, 2), floats)
def test_matmul_agrees_with_numpy(run_kernel, m, n, k, flags, addend_kind, dtype):
    transpose_a, transpose_b, relu = flags
    a, b = whole_numbers(0, (m, k), dtype), whole_numbers(1, (k, n), dtype)
    addends = [[], [whole_numbers(2, n, dtype)], [whole_numbers(2, (m, n), dtype)]][addend_kind]
    expected = a @ b + sum(addends)

    inputs = [stored(a, transpose_a), stored(b, transpose_b), *addends]
    parameters = layer(m, n, k, transpose_a, transpose_b, addend=addend_kind, relu=relu)
    result = run_kernel("matmul", inputs, parameters, (m, n))

    np.testing.assert_array_equal(result, np.maximum(expected, 0) if relu else expected)


@quick
@given(
    st.tuples(*[st.integers(0, 40)] * 3),
    st.tuples(st.booleans(), st.booleans()),
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), max_size=6),
    floats,
)
def test_batch_matmul_multiplies_the_pairs_it_is_given(run_kernel, mnk, transposes, pairs, dtype):
    m, n, k = mnk
    a, b = whole_numbers(0, (3, m, k), dtype), whole_numbers(1, (2, k, n), dtype)
    pairs = np.array(pairs, int).reshape(-1, 2)

    inputs = [stored(a, transposes[0]), stored(b, transposes[1])]
    batch = dict(operands=operands(*mnk, *transposes), count=len(pairs), pairs=pairs.flat)
    result = run_kernel("batch_matmul", inputs, batch, (len(pairs), m, n))

    np.testing.assert_array_equal(result, a[pairs[:, 0]] @ b[pairs[:, 1]])


def test_nan_passes_the_relu_and_stays_in_its_row(run_kernel):
    a, b = np.ones((3, 5), np.float32), -np.ones((5, 7), np.float32)
    a[1, 2] = np.nan

    result = run_kernel("matmul", [a, b], layer(3, 7, 5, relu=True), (3, 7))

    np.testing.assert_array_equal(result, np.repeat([[0], [np.nan], [0]], 7, axis=1))


def test_a_dot_product_of_millions_of_terms_keeps_its_digits(run_kernel):
    k = 3_000_000
    a, b = np.full((1, k), 0.1, np.float32), np.ones((k, 1), np.float32)

    result = run_kernel("matmul", [a, b], layer(1, 1, k), (1, 1))

    np.testing.assert_allclose(result, 0.1 * k, rtol=1e-5)


def test_a_parameter_that_the_struct_lacks_is_refused(run_kernel):
    a = np.ones((1, 1), np.float32)
    with pytest.raises(InvalidArgumentError, match="takes.*relu.*given.*gelu"):
        run_kernel("matmul", [a, a], dict(layer(1, 1, 1), gelu=True), (1, 1))
