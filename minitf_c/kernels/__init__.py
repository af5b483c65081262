"""The native kernels, a file for each family.

Each file is compiled once for each instruction set. Importing this package loads the widest set
that the CPU runs, or the one that the environment variable MINITF_INSTRUCTION_SET names.
"""

import importlib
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

AVAILABLE = ["baseline", "avx2", "avx512"][: WIDEST_INSTRUCTION_SET + 1]
INSTRUCTION_SET = os.environ.get("MINITF_INSTRUCTION_SET") or AVAILABLE[-1]

if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"MINITF_INSTRUCTION_SET is {INSTRUCTION_SET!r}, but this CPU runs only {AVAILABLE}."
    )
for _family in FAMILIES:
    importlib.import_module(f"{__name__}.{INSTRUCTION_SET}.{_family}")
