"""Declares the Cython extensions. Everything else is in pyproject.toml."""

import os
import sys
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}

# No -ffast-math: NaN and infinity are part of the lesson. Integers wrap, as NumPy's do.
if sys.platform == "win32":
    COMMON = ["/O2", "/std:c11"]
    WIDER = {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
else:
    COMMON = ["-O3", "-g0", "-fwrapv", "-fno-math-errno", "-fno-trapping-math"]
    COMMON += ["-Wno-tautological-compare"]  # `x != x` finds NaN, in code shared with integers.
    AVX2 = ["-mavx2", "-mfma"]
    WIDER = {"avx2": AVX2, "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]}

FEATURES = {"baseline": "", "avx2": "AVX2 FMA3", "avx512": "AVX512F AVX512DQ AVX512BW AVX512VL"}
CORES = os.cpu_count() or 1


def is_for_x86_64() -> bool:
    """Whether the code will run on x86-64 alone. The machine that compiles it may be another."""
    if sys.platform == "darwin" and os.environ.get("ARCHFLAGS"):
        return set(os.environ["ARCHFLAGS"].split()) == {"-arch", "x86_64"}
    return sysconfig.get_platform().endswith(("x86_64", "amd64"))


def instruction_sets() -> dict[str, list[str]]:
    """The flags of each set to compile for: all, or with MINITF_BUILD=native this CPU's widest."""
    sets = {"baseline": []} | (WIDER if is_for_x86_64() else {})
    if os.environ.get("MINITF_BUILD") != "native":
        return sets
    from numpy._core._multiarray_umath import __cpu_features__ as has

    *_, widest = (name for name in sets if all(map(has.get, FEATURES[name].split())))
    return {widest: sets[widest]}


def extensions(folder: str, package: str, flags: list[str]) -> list[Extension]:
    """One extension in `package` for each Cython file in `folder`."""
    declared = [
        Extension(
            f"{package}.{source.stem}",
            [source.as_posix()],
            include_dirs=["minitf_c", "minitf_c/kernels", numpy.get_include()],
            depends=[header.as_posix() for header in Path("minitf_c").rglob("*.h")],
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
            extra_compile_args=COMMON + flags,
        )
        for source in sorted(Path(folder).glob("*.pyx"))
    ]
    return cythonize(
        declared, build_dir=f"build/{package}", compiler_directives=DIRECTIVES, nthreads=CORES
    )


if __name__ == "__main__":  # Cython's worker processes may import this file.
    modules = extensions("minitf_c", "minitf_c", [])
    for name, flags in instruction_sets().items():
        # The same kernels once for each set; `import minitf` picks the widest that runs.
        modules += extensions("minitf_c/kernels", f"minitf_c.kernels.{name}", flags)
    # The biggest go first, so that no core is left alone with one at the end.
    modules.sort(key=lambda module: os.path.getsize(module.sources[0]), reverse=True)
    setup(ext_modules=modules, options={"build_ext": {"parallel": CORES}})
