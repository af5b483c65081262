"""Other names for a module, in `import` statements too."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from minitf.core import explain_missing


def namespace(name: str, *bases: Any, **members: Any) -> Any:
    """A module `minitf.compat.v1.<name>` with the public names of `bases`, and `members`."""
    module = ModuleType(f"minitf.compat.v1.{name}", f"`tf.{name}` as TensorFlow 1 had it.")
    members = {key: getattr(base, key) for base in bases for key in base.__all__} | members
    vars(module).update(
        members, __all__=list(members), __getattr__=explain_missing(module.__name__)
    )
    sys.modules[module.__name__] = module
    return module


def importable_as(name: str, module: ModuleType, above: tuple[ModuleType, ...] = ()) -> None:
    """Let `import name` give `module`, and `import name.part` each namespace it has loaded."""
    if _PartsOfAliases not in sys.meta_path:
        sys.meta_path.insert(0, _PartsOfAliases)  # type: ignore[arg-type]
    sys.modules[name] = module
    if module in above:
        return
    for part in getattr(module, "__all__", ()):
        if isinstance(inner := vars(module).get(part), ModuleType):
            importable_as(f"{name}.{part}", inner, (*above, module))


class _PartsOfAliases:
    """Imports `keras.layers.core` as the module that minitf has, where Python would load a twin."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        alias, _, part = name.rpartition(".")
        parent = sys.modules.get(alias)
        real = getattr(parent, "__name__", alias)
        if real == alias or real.partition(".")[0] != "minitf":
            return None
        module = getattr(parent, part, None)
        if not isinstance(module, ModuleType):
            module = importlib.import_module(f"{real}.{part}")
        return ModuleSpec(name, cls, loader_state=module)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Let Python make a blank module, which `exec_module` then replaces."""

    @staticmethod
    def exec_module(blank: Any) -> None:
        importable_as(blank.__name__, blank.__spec__.loader_state)
