import importlib
from unittest import mock

import pytest

from minitf.core import Native, OpDef, Spec
from minitf_c import kernels

_COMPILED = {}  # A module registers its kernels only on its first import.


@pytest.fixture(scope="session", params=kernels.AVAILABLE)
def run_kernel(request):
    """Call a kernel by name, as compiled for each instruction set. Declining is a failure."""
    with mock.patch.dict(kernels.KERNELS):
        for family in kernels.FAMILIES:
            importlib.import_module(f"minitf_c.kernels.{request.param}.{family}")
        compiled = _COMPILED.setdefault(request.param, dict(kernels.KERNELS))

    def run(name, inputs, parameters, shape):
        op = OpDef(
            name,
            "*inputs:any",
            infer=lambda *specs: Spec(specs[-1].dtype, shape),
            reference=lambda *arrays: pytest.fail(f"{name} declined"),
            native=lambda *specs: Native(name, parameters),
        )
        use_kernels = mock.patch("minitf.core.support.routine.USE_KERNELS", True)
        with use_kernels, mock.patch.dict(kernels.KERNELS, compiled):
            return op(*inputs).numpy()

    return run
