"""minitf's matrix products beside NumPy's BLAS, as a Markdown table.

    python benchmarks/products.py

Both are called eagerly on float32 and allocate their result, so small sizes show the cost of a
call. Each figure is the best of several rounds, in wall time, with each library's default threads.
Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE first, so that OpenBLAS picks its best kernels.
"""

import time
import timeit
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

import minitf as tf
from minitf_c.kernels import INSTRUCTION_SET

SQUARES = [(size, size, size) for size in (4, 16, 64, 128, 256, 512, 1024, 2048)]
LAYERS = [(1, 784, 256), (32, 784, 128), (128, 256, 10), (100, 300, 700), (4096, 64, 64)]
ROUNDS, SECONDS_A_ROUND = 7, 0.05


def best_time(a: Any, b: Any) -> float:
    """The least seconds for one `a @ b`."""
    time.sleep(0.3)  # The other library's threads spin for a while after their work.
    timer = timeit.Timer("a @ b", globals={"a": a, "b": b})
    calls = max(1, round(SECONDS_A_ROUND / min(timer.repeat(3, 1))))
    return min(timer.repeat(ROUNDS, calls)) / calls


def row(m: int, k: int, n: int) -> str:
    """Check that both agree on a product of (m, k) and (k, n), and time them."""
    random = np.random.default_rng(0)
    a, b = random.random((m, k), np.float32), random.random((k, n), np.float32)
    x, y = tf.constant(a), tf.constant(b)
    np.testing.assert_allclose((x @ y).numpy(), a @ b, rtol=1e-4)
    ours, theirs = best_time(x, y), best_time(a, b)
    cells = [f"{t * 1e6:,.1f} | {2e-9 * m * k * n / t:.1f}" for t in (ours, theirs)]
    return f"| {m} × {k} × {n} | {' | '.join(cells)} | {theirs / ours:.2f} |"


if __name__ == "__main__":
    print(f"minitf with {INSTRUCTION_SET}, and NumPy {np.__version__}.")
    for blas in threadpool_info():
        kernels = f"{blas['internal_api']} {blas['version']} for {blas.get('architecture')}"
        print(f"Its BLAS is {kernels}, on {blas['num_threads']} threads.")
    print("\n| m × k × n | minitf, µs | GFLOP/s | NumPy, µs | GFLOP/s | times as fast |")
    print("|---|---|---|---|---|---|")
    for sizes in SQUARES + LAYERS:
        print(row(*sizes), flush=True)
