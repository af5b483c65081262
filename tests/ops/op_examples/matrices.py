import numpy as np

import minitf as tf
from op_examples import Example, floats, ints

square, rhs = floats(2, 3, 3) + 2 * np.eye(3), floats(3, 2)


def einsum(equation, *shapes):
    return Example(
        lambda *inputs: tf.einsum(equation, *inputs),
        *[floats(*shape, seed=i) for i, shape in enumerate(shapes)],
        truth=lambda *inputs: np.einsum(equation, *inputs),
        needs_rank="..." in equation,
    )


def gram(a):
    """A positive definite matrix, which stays symmetric when `a` is nudged."""
    return tf.matmul(a, a, transpose_b=True)


def signless(parts):
    """A decomposition may negate any of its vectors."""
    return [part * part for part in parts]


def singular_parts(a):
    u, s, v_transposed = np.linalg.svd(a, full_matrices=False)
    return signless([s, u, v_transposed.swapaxes(-1, -2)])


EXAMPLES = [
    *[
        Example(lambda a, b, flips=flips: tf.matmul(a, b, *flips), square[0], square[1])
        for flips in [(False, False), (False, True), (True, False), (True, True)]
    ],
    Example(tf.matmul, floats(2, 1, 2, 3), floats(3, 3, 4), truth=np.matmul),
    Example(tf.linalg.matvec, square, floats(3), truth=np.matmul),
    einsum("bij,bkj->bki", (2, 3, 4), (2, 2, 4)),
    einsum("abc,cbd", (2, 3, 4), (4, 3, 2)),
    einsum("...ij,j...->...i", (2, 1, 2, 3), (3, 4)),
    einsum("iij,k,jk->ki", (2, 2, 3), (4,), (3, 4)),
    einsum("i,->", (3,), ()),
    einsum("ij,jk->ik", (2, 0), (0, 3)),
    Example(
        lambda a, b: tf.tensordot(a, b, [[0, -1], [1, 0]]),
        *[square, rhs],
        truth=lambda a, b: np.tensordot(a, b, [[0, -1], [1, 0]]),
        needs_rank=True,
    ),
    Example(lambda n: tf.eye(n, 2, [1]), ints(3), truth=lambda n: np.eye(n, 2)[None]),
    Example(tf.linalg.diag, floats(3), truth=np.diag),
    Example(tf.linalg.diag_part, rhs, truth=np.diag),
    Example(
        tf.linalg.set_diag,
        rhs.T,
        floats(2),
        truth=lambda a, d: np.where(np.eye(2, 3), d[:, None], a),
    ),
    Example(tf.linalg.trace, square, truth=lambda a: np.trace(a, axis1=1, axis2=2)),
    Example(tf.linalg.band_part, square, ints(1), ints(-1), truth=lambda a, *_: np.triu(a, -1)),
    Example(tf.linalg.inv, square, truth=np.linalg.inv),
    Example(
        lambda a: tf.linalg.inv(a, adjoint=True), square[0], truth=lambda a: np.linalg.inv(a.T)
    ),
    Example(tf.linalg.slogdet, -square, truth=np.linalg.slogdet),
    Example(tf.linalg.pinv, rhs, truth=np.linalg.pinv),
    Example(tf.linalg.qr, floats(2, 4, 3), truth=np.linalg.qr),
    Example(tf.linalg.lstsq, rhs, square[0], truth=lambda a, b: np.linalg.lstsq(a, b, None)[0]),
    Example(
        tf.linalg.lstsq,
        rhs,
        square[0],
        0.5,
        truth=lambda a, b, c: np.linalg.solve(a.T @ a + c * np.eye(2), a.T @ b),
    ),
    Example(tf.linalg.det, square / 2, truth=np.linalg.det),
    Example(tf.linalg.solve, square, rhs, truth=lambda a, b: np.linalg.inv(a) @ b),
    Example(
        tf.linalg.triangular_solve, square, rhs, truth=lambda a, b: np.linalg.inv(np.tril(a)) @ b
    ),
    Example(
        lambda a, b: tf.linalg.triangular_solve(a, b, lower=False, adjoint=True),
        *[square[0], rhs],
        truth=lambda a, b: np.linalg.inv(np.triu(a).T) @ b,
    ),
    Example(
        lambda a: tf.linalg.cholesky(gram(a)),
        square[0],
        truth=lambda a: np.linalg.cholesky(a @ a.T),
    ),
    Example(
        lambda a: tf.linalg.logdet(gram(a)), square, truth=lambda a: np.log(np.linalg.det(a) ** 2)
    ),
    Example(
        lambda a, b: tf.linalg.cholesky_solve(tf.linalg.cholesky(gram(a)), b),
        *[square[0], rhs],
        truth=lambda a, b: np.linalg.solve(a @ a.T, b),
    ),
    Example(
        lambda a: signless(tf.linalg.eigh(a)), square, truth=lambda a: signless(np.linalg.eigh(a))
    ),
    Example(lambda a: signless(tf.linalg.svd(a)), floats(2, 4, 2), truth=singular_parts),
    Example(lambda a: signless(tf.linalg.svd(a)), floats(2, 3), truth=singular_parts),
]
