"""`tf.linalg`: products, norms, linear systems and decompositions."""

from minitf.core import on_first_use as _on_first_use
from minitf.ops import (
    band_part,
    cholesky,
    cholesky_solve,
    det,
    diag,
    diag_part,
    eigh,
    eigvalsh,
    einsum,
    eye,
    global_norm,
    inv,
    l2_normalize,
    logdet,
    lstsq,
    matmul,
    matrix_transpose,
    matvec,
    norm,
    pinv,
    qr,
    set_diag,
    slogdet,
    solve,
    svd,
    tensordot,
    trace,
    triangular_solve,
)

__all__ = [name for name in dir() if not name.startswith("_")]
__getattr__ = _on_first_use(__name__, {"minitf.ops.rare": "tensor_diag"})
