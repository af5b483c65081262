"""Make `import tensorflow` and `import keras` mean minitf, in this process and in its workers."""

from __future__ import annotations

import operator
import os
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import minitf

_V1_VARIABLE = "MINITF_RUN_V1"  # A spawned worker inherits the environment, and `sys.path`.
_STAND_INS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "stand_ins")


def _by_numbers(compare: Callable[[Any, Any], bool]) -> Callable[[str, Any], bool]:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", version)]

    return lambda self, other: (
        compare(numbers(self), numbers(other)) if isinstance(other, str) else NotImplemented
    )


class Version(str):
    """A version, ordered by its numbers. Books test `>= "2.8"`, which "2.21" fails as text."""

    __lt__, __le__ = _by_numbers(operator.lt), _by_numbers(operator.le)
    __gt__, __ge__ = _by_numbers(operator.gt), _by_numbers(operator.ge)


TENSORFLOW_VERSION, KERAS_VERSION = Version("2.21.0"), Version("3.16.0")


class _TensorFlow(ModuleType):
    """The module `minitf` under TensorFlow's version, so that `minitf.__version__` can stay."""

    def __getattr__(self, name: str) -> Any:
        return getattr(minitf, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(minitf, name, value)

    def __dir__(self) -> list[str]:
        return dir(minitf)


def stand_in_for_tensorflow(is_v1: bool | None = None) -> None:
    """Install the two names. By default, a worker does it the way that its parent did."""
    from minitf import compat
    from minitf.compat import v1
    from minitf.compat.aliases import importable_as

    if is_v1 is None:
        is_v1 = os.environ.get(_V1_VARIABLE) == "1"
    os.environ[_V1_VARIABLE] = str(int(is_v1))
    if _STAND_INS not in sys.path:
        sys.path.insert(1, _STAND_INS)

    version = ModuleType("minitf.version")
    vars(version)["VERSION"] = TENSORFLOW_VERSION
    v2 = _TensorFlow(minitf.__name__, minitf.__doc__)
    vars(v2).update(__spec__=minitf.__spec__, __version__=TENSORFLOW_VERSION, version=version)
    vars(v1).update(__version__=TENSORFLOW_VERSION, VERSION=TENSORFLOW_VERSION, version=version)
    vars(minitf.keras).update(__version__=KERAS_VERSION, version=lambda: KERAS_VERSION)
    vars(compat)["v2"] = v2

    importable_as("tensorflow", v1 if is_v1 else v2)
    importable_as("keras", minitf.keras)
    if is_v1:
        v1.disable_eager_execution()
    else:
        vars(minitf)["examples"] = v1.examples
