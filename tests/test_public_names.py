"""A public name never goes away, and its arguments keep their names and places.

public_names.txt lists them. After adding one, `make docs` brings the list up to date.
"""

import enum
import inspect
from pathlib import Path
from types import ModuleType

import minitf.tutorial

LIST = Path(__file__).with_name("public_names.txt")
ON_FIRST_USE = "autograph compat data keras summary viz".split()  # noqa: SIM905


def arguments_of(item):
    """Their names in order, with a `*` before those that can only be given by name."""
    if isinstance(item, enum.EnumMeta) or not str(getattr(item, "__module__", "")).startswith(
        "minitf"
    ):
        return []  # These are Python's, and change with it.
    try:
        parameters = inspect.signature(item).parameters.values()
    except (TypeError, ValueError):
        return []
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return ["*" * (p.kind is p.KEYWORD_ONLY) + p.name for p in named]


def public_names():
    spaces = [("tf", minitf), ("tf.tutorial", minitf.tutorial)]
    spaces += [(f"tf.{name}", getattr(minitf, name)) for name in ON_FIRST_USE]
    seen, found = {id(module) for _, module in spaces}, {}
    for path, module in spaces:
        for name in getattr(module, "__all__", ()):
            item = getattr(module, name)
            found[f"{path}.{name}"] = [] if id(item) in seen else arguments_of(item)
            if isinstance(item, ModuleType) and id(item) not in seen:
                seen.add(id(item))
                spaces.append((f"{path}.{name}", item))
    return found


def listed_names():
    return {name: arguments for name, *arguments in map(str.split, LIST.read_text().splitlines())}


def still_fits(old, new):
    in_order = [name for name in old if name[0] != "*"]
    by_name = {name.lstrip("*") for name in new}
    return new[: len(in_order)] == in_order and all(name.lstrip("*") in by_name for name in old)


def test_every_listed_name_still_takes_its_arguments():
    now = public_names()
    broken = [n for n, old in listed_names().items() if n not in now or not still_fits(old, now[n])]
    assert broken == []


def test_no_name_has_become_public_by_accident():
    assert sorted(public_names().keys() - listed_names().keys()) == []


if __name__ == "__main__":
    test_every_listed_name_still_takes_its_arguments()
    lines = [" ".join([name, *arguments]) for name, arguments in sorted(public_names().items())]
    LIST.write_text("\n".join(lines) + "\n")
