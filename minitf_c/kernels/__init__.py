"""The native kernels, a file for each family.

Each file is compiled once for each instruction set. Importing this package loads the widest set
that was built and that the CPU runs, or the one that MINITF_INSTRUCTION_SET names.
"""

import importlib.util
import os

from minitf_c.kernel import KERNELS, WIDEST_INSTRUCTION_SET

__all__ = ["AVAILABLE", "INSTRUCTION_SET", "KERNELS"]

FAMILIES = [
    "matmul",
    "convolution",
    "depthwise",
    "pooling",
    "elementwise",
    "lists",
    "random",
    "rearrange",
    "reduce",
    "softmax",
    "variables",
]

_RUNS = ["baseline", "avx2", "avx512"][: WIDEST_INSTRUCTION_SET + 1]
AVAILABLE = [
    name
    for name in _RUNS
    if all(importlib.util.find_spec(f"{__name__}.{name}.{family}") for family in FAMILIES)
]
if not AVAILABLE:
    raise ImportError(f"This CPU runs {_RUNS}, and no kernels were built for it. Run `make build`.")
INSTRUCTION_SET = os.environ.get("MINITF_INSTRUCTION_SET") or AVAILABLE[-1]

if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"MINITF_INSTRUCTION_SET is {INSTRUCTION_SET!r}, but only {AVAILABLE} can run here."
    )
for _family in FAMILIES:
    importlib.import_module(f"{__name__}.{INSTRUCTION_SET}.{_family}")
